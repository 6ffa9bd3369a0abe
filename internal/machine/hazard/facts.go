package hazard

import (
	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
)

// maxUses is reached by an image sample with 13 separate addresses.
const maxUses = 18

// Facts is what the rules need to know of one instruction. It never changes, so waves can share it.
type Facts struct {
	touches       sketch
	opens, closes rowSet // the rows that it can be the first and the second instruction of
	traits        traits
	queues        queues // those that it joins
	states        uint8  // how many wait states it takes
	slack         uint8  // how many more it is sure to last: see [model.slackOf]
	erratum       Rule   // that it breaks by itself
	suspect       bool   // a load that is not outstanding on some path of the graph: see [paths]
	eventful      bool   // it changes more than the list of recent instructions
	reads, writes role   // the files
	passes        uint8  // of an MFMA
	hwreg         uint8
	numUses       uint8
	settles       aluCounters
	waitsFor      waitList
	uses          [maxUses]use
	raw           encoding.Raw
	at            int
}

// Describe returns the facts of r, whose target must be [Supported], for a [Tracker] with the same rules. A [Violation]
// refers to r by at. The wave has so many vector registers of both kinds, or 0 if that is not known.
func (s Rules) Describe(r encoding.Raw, at, vgprs int) Facts {
	var f Facts
	m := checking(r.Target(), s)
	m.describe(&f, r, at, !m.on[flatWait])
	f.allocate(vgprs)
	return f
}

func (f *Facts) is(t traits) bool { return f.traits&t != 0 }
func (f *Facts) all() []use       { return f.uses[:f.numUses] }

func (f *Facts) add(s span, r role) {
	f.uses[f.numUses] = use{s, r}
	f.numUses++
	f.touches = f.touches.with(s.sketch())
	if r&(read|kept) != 0 {
		f.reads |= r &^ anyUse
	}
	if r&written != 0 {
		f.writes |= r &^ anyUse
	}
}

// find returns the first register that has the role, or the empty span.
func (f *Facts) find(pattern role) span {
	for _, u := range f.all() {
		if u.role.matches(pattern) {
			return u.span
		}
	}
	return span{}
}

// meets returns the first use that has the role and overlaps s, cut down to s.
func (f *Facts) meets(pattern role, s span) (use, bool) {
	for _, u := range f.all() {
		if u.overlaps(s) && u.role.matches(pattern) {
			return use{u.common(s), u.role}, true
		}
	}
	return use{}, false
}

func (f *Facts) modifier(key layout.Key) uint32 {
	bits, _ := engine.ModifierBits(engine.Raw(f.raw), key)
	return bits
}

// immediate returns the 16 bits of a SOPP or a SOPK.
func (f *Facts) immediate() uint32 { return uint32(uint16(engine.FirstWords(engine.Raw(f.raw)))) }

// derive is [model.describe] from scratch. It returns the operand of each use that has one.
func (m *model) derive(f *Facts, r encoding.Raw, at int, globalFlat bool) (operands [maxUses]*layout.Operand) {
	f.raw, f.at, f.states = r, at, 1
	x := effects.Of(engine.Raw(r))
	f.traits = traitsOf(&x, r.Op())
	m.describeRegisters(f, &x, &operands)
	switch {
	case f.is(valu):
		m.describeVectorALU(f, &x)
	case f.is(salu | control):
		m.describeScalar(f)
	default:
		m.describeMemory(f, x.Shape.Family)
	}
	if globalFlat && f.is(flatAddress) {
		f.traits ^= flatAddress | flatGlobal
	}
	m.findErratum(f, &x)
	f.slack = m.slackOf(f, &x)
	f.queues = m.queuesJoinedBy(f)
	f.opens, f.closes = m.rowsOf(f)
	f.eventful = m.isEventful(f)
	return operands
}

func (m *model) findErratum(f *Facts, x *effects.Inst) {
	r := m.erratumOf(f, x)
	f.erratum = r.onlyIf(m.on[r])
}

func (m *model) isEventful(f *Facts) bool {
	return f.queues != 0 || f.is(waits|leaves|memory|feedsDual) || f.waitsFor != waitList{} || m.startsWorkaround(f)
}

// slackOf returns how many wait states f lasts beyond those that the manuals credit it with. AMD's kernels for
// gfx942 and gfx950 count on this much after an MFMA: the matrix core takes one instruction at a time, packed
// arithmetic on singles does not run beside it, and all but s_nop take more than the least time.
func (m *model) slackOf(f *Facts, x *effects.Inst) uint8 {
	switch {
	case m.inserts || !m.is(gfx94) || f.raw.Op() == isa.S_NOP:
		return 0
	case f.is(mfma):
		return f.passes - 1
	case f.is(barrier) || f.raw.Op().Is(isa.Branch) || isPackedF32(x):
		return 3
	}
	return 1
}

func (m *model) describeRegisters(f *Facts, x *effects.Inst, operands *[maxUses]*layout.Operand) {
	var room [effects.MaxRegisters]effects.Register
	all := x.AppendRegisters(room[:0])
	for i := range all {
		u := &all[i]
		s, r := locate(u.Value)
		if r == 0 {
			switch u.Value {
			case value.VCCZ.Reg(1), value.EXECZ.Reg(1):
				f.traits |= readsZeroFlag
			case value.LDSDirect.Reg(1):
				f.traits |= addressesM0
				f.add(registers(regM0, 1), read|m0)
			}
			continue
		}
		// Where the row ties a result, the rules take it for a source; where only the form does, some of them do.
		if u.Read != 0 || u.Tied && x.Part != 0 {
			r |= read
		}
		if u.Written != 0 {
			r |= written
		}
		if m.inserts && u.MayKeep && x.Part != 0 && f.is(memory) && !f.is(formatted) { // as a half with its status
			r |= kept
		}
		if u.Operand != nil {
			operands[f.numUses] = u.Operand
			s, r = m.describeOperand(f, u, s, r)
		} else if r&vcc != 0 && f.is(divFMAS) {
			r |= laneMask
		}
		f.add(s, r)
	}
}

func (m *model) describeOperand(f *Facts, u *effects.Register, s span, r role) (span, role) {
	o := u.Operand
	if r&read != 0 {
		r |= named | roleOf(o, f.traits)
	}
	if u.Tied && r&vgpr != 0 {
		r |= kept
	}
	switch touched := u.Read | u.Written; {
	case f.is(indexed):
		if m.on[indexedWait] && r&(vgpr|sgpr) != 0 { // M0 can lead to any later register
			s.end = 2 * regA0
			if r&sgpr != 0 {
				s.end = max(s.first+2, 2*regVCC)
			}
		}
	case r&vectors == 0 || touched == effects.Whole:
	case m.inserts:
		if u.Written != 0 && f.is(memory) && !f.is(formatted) {
			r |= kept
		}
	case f.is(memory), o.Is(layout.Halves) && m.cpu.Has(arch.True16):
		s = s.half(touched&effects.HighHalf != 0)
	}
	return s, r
}

// roleOf returns the part that a register plays as an operand that is read.
func roleOf(o *layout.Operand, t traits) role {
	if o.Type == layout.LaneMask {
		return laneMask
	}
	switch o.Name {
	case "src0":
		return srcA
	case "src1", "scale0", "scale1":
		return srcB
	case "src2":
		if t&sparse != 0 {
			return srcB
		}
		return srcC
	case "dst":
		return srcC
	case "data", "data0", "data1":
		return payload
	}
	return 0
}

func (m *model) describeVectorALU(f *Facts, x *effects.Inst) {
	const (
		lowestByte, lowWord, wholeDword = 0, 4, 6

		dstOpSel    = 1 << 14
		src2OpSel   = 1 << 13
		src0OpSelHi = 1 << 59
	)
	words := engine.FirstWords(engine.Raw(f.raw))
	if m.is(rdna3|rdna35) && !m.wave64 {
		f.traits |= feedsDual.onlyIf(m.on[vopdParityStrict] || m.on[vopdParity] && f.is(dpp))
		if f.is(dual) {
			f.markLikeSources()
		}
	}
	switch family := x.Shape.Family; {
	case f.is(mfma):
		f.passes = x.MatrixPasses()
	case family == table.FamilyVINTERP:
		f.waitsFor.lower(expCount, f.modifier(table.KeyWaitExp), m)
	case family == table.FamilySDWA:
		if sel, ok := engine.ModifierBits(engine.Raw(f.raw), table.KeyDstSel); ok && sel != wholeDword {
			f.traits |= movesResult | movesNothing.onlyIf(sel == lowestByte || sel == lowWord)
		}
	case !m.is(gfx94):
	case family == table.FamilyVOP3:
		if _, ok := engine.ModifierBits(engine.Raw(f.raw), table.KeyOpSel); !ok {
			break
		}
		if words&dstOpSel != 0 || x.Part == layout.ChosenByte && words&src2OpSel != 0 {
			f.traits |= movesResult
		}
	case family == table.FamilyVOP3P && !f.is(accRead|accWrite):
		moves, seems := x.Part == layout.HighPart, words&src0OpSelHi != 0
		if moves && seems {
			f.traits |= movesResult
		} else if moves || seems {
			f.traits |= likeMoved
		}
	}
}

func (m *model) describeScalar(f *Facts) {
	const hwregMode, vskipBit, geometryDone = 1, 28, 3
	switch imm := f.immediate(); {
	case f.is(waits):
		m.describeWait(f)
	case f.is(setsHWReg | getsHWReg):
		f.hwreg = uint8(imm & 63)
		offset, size := imm>>6&31, imm>>11+1
		if f.is(setsHWReg) && f.hwreg == hwregMode && offset <= vskipBit && vskipBit < offset+size {
			f.traits |= setsVSkip
		}
	case f.is(setsVSkip):
		f.hwreg = hwregMode
	case f.is(sendsM0) && imm&15 == geometryDone && m.is(gcn|rdna2):
		f.traits |= awaitsLoads
	case f.raw.Op() == isa.S_NOP:
		f.states = uint8(imm)&(m.longestNop()-1) + 1
	}
}

func (m *model) describeMemory(f *Facts, family layout.Family) {
	if f.is(ds) && f.modifier(table.KeyGds) != 0 {
		f.traits |= gds | sendsM0
	}
	if !f.is(vmem) {
		return
	}
	if f.find(payload|vectors).count() <= 2 || family == table.FamilyMIMG && (!m.is(gcn3) || f.modifier(table.KeyR128) == 0) {
		return
	}
	// An offset in a register delays a buffer store by one state.
	scalarSources := 0
	for _, u := range f.all() {
		if u.role.matches(named | scalars) {
			scalarSources++
		}
	}
	if family == table.FamilyFLAT || scalarSources < 2 {
		f.traits |= wideStore
	} else {
		f.traits |= offsetStore
	}
}
