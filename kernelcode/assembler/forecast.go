package assembler

import "debug/elf"

// forecast is what the first pass keeps, from its first guess on, to tell what later passes would find without reading
// the source again. A layout that never settles is then refused in the time of one pass.
type forecast struct {
	marks []mark
	// memos has the variables whose values hold only for the present places of labels.
	memos []*symbol
	// active is false before the first guess, and after anything that the marks cannot follow.
	active bool
	// reviewing says that the source has been read.
	reviewing bool
}

// A mark is a label, or bytes whose number depends on their offset or on a guess.
type mark struct {
	section      *section
	offset, size int64
	label        *symbol
	// sizeFor returns the number of the bytes, or a negative one if that would be an error.
	sizeFor func(offset, guess int64) int64
	// guess is an index in the layout's sizes, or -1. That of an .org counts from the offset.
	guess int
	isOrg bool
}

// use notes that a number may decide more than a guess does.
func (a *assembler) use(v value) {
	if v.measured && !a.layout.reviewing {
		a.layout.active = false
	}
}

func (f *forecast) addLabel(sym *symbol) {
	if f.active {
		f.marks = append(f.marks, mark{section: sym.section, offset: sym.offset, label: sym})
	}
}

// stretch marks the bytes that the statement is about to add. They follow the last guess if that is of e.
func (a *assembler) stretch(e expr, isOrg bool, sizeFor func(offset, guess int64) int64) {
	l, s := &a.layout, a.sections.current
	m := mark{section: s, offset: s.size(), sizeFor: sizeFor, guess: len(l.sizes) - 1, isOrg: isOrg}
	if e.node == nil || l.sizes[m.guess].node != e.node {
		m.guess = -1
	}
	// Other sections have further ways to grow.
	if m.guess < 0 && isOrg || m.guess >= 0 && (s.Type != elf.SHT_PROGBITS || s.Flags&elf.SHF_ALLOC == 0) {
		l.active = false
	}
	if m.guess >= 0 || e.node == nil {
		m.size, a.symbols.here = sizeFor(m.offset, 0), nil
		l.marks = append(l.marks, m)
	}
}

// times is the size of so many values.
func times(size int64) func(_, count int64) int64 {
	return func(_, count int64) int64 {
		if count < 0 {
			return -1
		}
		return min(count, maxData+1) * size
	}
}

// foresee reports the limit that later passes would run into, if they start with these sizes. It moves the labels.
func (a *assembler) foresee(sizes []int64) {
	l := &a.layout
	marked := 0
	for _, m := range l.marks {
		if m.label == nil && m.guess >= 0 {
			marked++
		}
	}
	if !l.active || len(l.branches) > 0 || marked < len(sizes) {
		return
	}
	moved := make([]int64, len(sizes))
	var changed *place
	for pass := 2; pass <= maxPasses; pass++ {
		if !a.moveMarks(sizes, moved) {
			return
		}
		for _, sym := range l.memos {
			sym.memo = nil
		}
		changed, l.memos, a.spent.steps = nil, l.memos[:0], 0
		for i := range l.sizes {
			n, err := a.absolute(l.sizes[i].expr)
			if err != nil {
				return
			}
			if n -= moved[i]; n != sizes[i] {
				sizes[i], changed = n, &l.sizes[i].place
			}
		}
		if changed == nil {
			return
		}
	}
	a.report(*changed, errUnsettled)
}

// moveMarks places the labels for some sizes, and notes how far each .org moves. It fails where a pass would.
func (a *assembler) moveMarks(sizes, moved []int64) bool {
	for _, s := range a.sections.all {
		s.shift = 0
	}
	data := a.spent.data
	for i := range a.layout.marks {
		m := &a.layout.marks[i]
		offset, guess := m.offset+m.section.shift, int64(0)
		switch {
		case m.label != nil:
			m.label.offset = offset
			continue
		case m.isOrg:
			moved[m.guess] = m.section.shift
			fallthrough
		case m.guess >= 0:
			guess = sizes[m.guess]
		}
		size := m.sizeFor(offset, guess)
		if size > maxData && m.guess >= 0 {
			a.report(a.layout.sizes[m.guess].place, errTooMuchData)
		}
		if size < 0 || size > maxData {
			return false
		}
		m.section.shift, data = m.section.shift+size-m.size, data+size-m.size
	}
	return data <= maxData
}
