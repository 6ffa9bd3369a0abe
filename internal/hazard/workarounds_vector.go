package hazard

// How many vector instructions may lie between the steps of a sequence that goes wrong.
const (
	// gfx110x does not wait for the result of a transcendental operation.
	transReach, transReachInTrans = 5, 1
	// gfx11 in wave64 forwards half of a wave only, when an instruction reads two fresh results, and the
	// scalar ALU wrote EXEC between them.
	betweenResults, afterResults = 2, 4
)

// followVectors follows the sequences of gfx11 and gfx12 that start with the result of a vector instruction.
// Besides those above, a WMMA cannot take its A, B or index from the vector instruction just before it if that is
// a WMMA too, and v_permlane cannot come just after a v_cmpx.
func (w *workarounds) followVectors(m *model, f *Facts) {
	switch {
	case f.is(memory): // it waits for all vector results
		w.drop(func(k *mark) bool { return k.counter == vaVDst })
	case f.is(valu):
		if len(w.marks) > 0 {
			w.ageVectors(f)
		}
		w.startVectors(m, f)
	case f.writes&exec != 0:
		for i := range w.marks {
			if k := &w.marks[i]; k.stage == beforeExec {
				k.stage = acrossExec
			}
		}
	}
}

func (w *workarounds) ageVectors(f *Facts) {
	for _, k := range w.marks {
		if k.stage != acrossExec {
			continue
		}
		for _, u := range f.all() {
			if u.role.matches(written|vgpr) && !u.covers(k.reg) {
				// The loop below counts f itself, and so takes valus round to zero.
				w.marks = append(w.marks, mark{by: k.by, reg: k.reg, other: u.span, stage: aroundExec, valus: 0xff, counter: vaVDst})
			}
		}
	}
	w.drop(func(k *mark) bool {
		switch k.stage {
		case scalarResult:
			return false
		case wmmaResult:
			return true
		case execCompared:
			return !f.is(vectorNop)
		}
		k.valus++
		if k.stage == transResult {
			if f.is(transcendental) {
				k.transcendentals++
			}
			return k.valus > transReach || k.transcendentals > transReachInTrans
		}
		if f.overwrites(k.reg) || k.stage == aroundExec && k.valus > 0 && f.overwrites(k.other) {
			return true
		}
		return k.valus > afterResults || k.stage != aroundExec && k.valus > betweenResults
	})
}

// readsApart reports whether f reads the two in different operands.
func (f *Facts) readsApart(first, second span) bool {
	const source = named | kept | vgpr
	for _, a := range f.all() {
		for _, b := range f.all() {
			if a.span != b.span && a.overlaps(first) && b.overlaps(second) && a.role.matches(source) && b.role.matches(source) {
				return true
			}
		}
	}
	return false
}

func (f *Facts) overwrites(s span) bool {
	u, ok := f.meets(written|^anyUse, s)
	return ok && u.span == s && !f.is(indexed)
}

func (w *workarounds) startVectors(m *model, f *Facts) {
	if f.writes&exec != 0 && f.is(compares) {
		w.add(mark{by: f, reg: f.find(written | exec), stage: execCompared})
	}
	trans, forwards := m.is(rdna3) && f.is(transcendental), m.is(gfx11) && m.wave64
	if !trans && !forwards && !f.is(wmma) {
		return
	}
	for _, u := range f.all() {
		if !u.role.matches(written | vgpr) {
			continue
		}
		if f.is(wmma) {
			w.add(mark{by: f, reg: u.span, stage: wmmaResult})
		}
		if trans {
			w.add(mark{by: f, reg: u.span, stage: transResult, counter: vaVDst})
		}
		if forwards {
			w.add(mark{by: f, reg: u.span, stage: beforeExec, counter: vaVDst})
		}
	}
}
