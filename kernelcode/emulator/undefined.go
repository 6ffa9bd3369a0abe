package emulator

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Compiled code moves and combines bits that have no value all the time: the other half of a register, the lanes of a
// mask that are not active yet, a callee's saved registers. So they are followed bit by bit, and are a fault only where
// they leave the ALUs. No operation needs a rule for that. One whose sources have such bits is run several times, with
// other values in their place, and the bits of its results that differ have no value in turn.

// A shadow says which bits of a vector register have no value.
type shadow struct {
	lanes   uint64 // those that have any such bit
	partial uint64 // those of them for which wave.vUndefined says which; in the others, all bits
	bits    uint32 // at least the bits that any of the lanes has
	origin  origin
}

// An origin says where a value that is undefined comes from. Zero is a register that nothing has written.
type origin struct {
	reader *node
	reg    int16
	file   file // absent if the reader is a load
}

func (d *dispatch) tracksUndefined() bool { return d.Skip&CheckUninitialized == 0 }

// compute runs an instruction of an ALU, and notes which bits of its results have no value.
func (w *wave) compute(in *inst) {
	if in.readsZeroes {
		w.refreshZeroFlags()
	}
	active := w.exec()
	seen := active
	if in.crossesLanes {
		seen = w.allLanes
	}
	for _, r := range in.sReads {
		if w.sUndefined[r] != 0 {
			w.computeUndefined(in, seen)
			return
		}
	}
	for _, u := range in.vReads {
		if s := &w.shadows[u.reg]; s.lanes&seen != 0 && s.bits&u.bits != 0 {
			w.computeUndefined(in, seen)
			return
		}
	}
	in.run(w, in)
	for _, r := range in.sWrites {
		w.sUndefined[r] = 0
	}
	for _, r := range in.vWrites {
		w.shadows[r].lanes &^= active
	}
}

// computeUndefined runs an instruction that reads bits without a value. Compilers do that in loops with a few
// operations, which have rules of their own for speed.
func (w *wave) computeUndefined(in *inst, seen uint64) {
	p := &in.parts[0]
	switch in.op {
	case isa.V_MAD_U64_U32, isa.V_MAD_I64_I32: // as a multiply-add of 32 bits
		if !p.clamp && !in.steers && w.undefinedLanes(&p.src[0], 0)&seen|w.undefinedLanes(&p.src[1], 0)&seen|w.undefinedLanes(&p.src[2], 0)&seen == 0 {
			w.spoilHighWord(in, seen)
			return
		}
	case isa.V_READLANE_B32, isa.V_WRITELANE_B32: // to spill scalars
		if w.undefinedLanes(&p.src[1], 0) == 0 && !in.steers {
			w.moveLane(in)
			return
		}
	}
	w.probeUndefined(in, seen)
}

func (w *wave) undefinedLanes(f *field, i int) uint64 {
	if f.file == vectorFile {
		return w.shadows[f.reg+i].lanes
	}
	return -bit64(w.undefinedBits(f, i, 0) != 0)
}

// spoilHighWord runs a wide multiply-add whose addend has no high word, so that its result has none either.
func (w *wave) spoilHighWord(in *inst, active uint64) {
	p := &in.parts[0]
	spoilt, from := w.undefinedLanes(&p.src[2], 1)&active, w.originOfSources(in, active)
	in.run(w, in)
	low, high := &w.shadows[p.dst.reg], &w.shadows[p.dst.reg+1]
	low.lanes &^= active
	*high = shadow{lanes: high.lanes&^active | spoilt, partial: high.partial &^ active, bits: allBits, origin: from}
	for i, r := range in.sWrites {
		w.sUndefined[r], w.sOrigins[r] = uint32(spoilt>>(32*i)), from
	}
}

func (w *wave) moveLane(in *inst) {
	p := &in.parts[0]
	lane := w.chosenLane(p)
	undefined, from := w.undefinedBits(&p.src[0], 0, lane), w.originOf(p.src[0].file, p.src[0].reg)
	if in.run(w, in); p.dst.file == scalarFile {
		w.sUndefined[p.dst.sreg()], w.sOrigins[p.dst.sreg()] = undefined, from
	} else if w.setUndefined(p.dst.reg, lane, undefined); undefined != 0 {
		w.shadows[p.dst.reg].origin = from
	}
}

// refreshZeroFlags brings VCCZ and EXECZ up to date.
func (w *wave) refreshZeroFlags() {
	undefined := join(w.sUndefined[regVCC], w.sUndefined[regVCC+1]) & w.allLanes
	isZero := w.pair(regVCC)&w.allLanes&^undefined == 0
	w.define(regVCCZ, bit32(isZero), bit32(w.exec() == 0))
	if isZero && undefined != 0 {
		w.sUndefined[regVCCZ], w.sOrigins[regVCCZ] = 1, w.originOf(scalarFile, int(regVCC)+lowest(undefined)/32)
	}
}

func (w *wave) undefinedInLane(reg, lane int) uint32 {
	switch s := &w.shadows[reg]; {
	case !has(s.lanes, lane):
		return 0
	case has(s.partial, lane):
		return w.vUndefined[reg][lane]
	}
	return allBits
}

// undefinedBits returns the bits without a value of one register of f in a lane.
func (w *wave) undefinedBits(f *field, i, lane int) uint32 {
	switch f.file {
	case vectorFile:
		return w.undefinedInLane(f.reg+i, lane)
	case scalarFile:
		return w.sUndefined[f.sreg()+scalarReg(i)]
	}
	return 0
}

// setUndefined says which bits of a vector register have no value in a lane.
func (w *wave) setUndefined(reg, lane int, bits uint32) {
	s := &w.shadows[reg]
	if s.lanes &^= 1 << lane; bits == 0 {
		return
	}
	if s.lanes == 0 {
		s.bits = 0
	}
	s.lanes, s.partial, s.bits = s.lanes|1<<lane, s.partial|1<<lane, s.bits|bits
	w.vUndefined[reg][lane] = bits
}

// originOf returns where the undefined bits of a register come from, as the current instruction reads it.
func (w *wave) originOf(file file, reg int) origin {
	o := w.sOrigins[scalarReg(reg)]
	if file == vectorFile {
		o = w.shadows[reg].origin
	}
	if o.reader == nil {
		return origin{w.at, int16(reg), file}
	}
	return o
}

func (w *wave) originOfSources(in *inst, seen uint64) origin {
	var last origin
	for _, u := range in.vReads {
		if s := &w.shadows[u.reg]; s.lanes&seen != 0 && s.bits&u.bits != 0 {
			if last = w.originOf(vectorFile, u.reg); !slices.Contains(in.vChanges, u.reg) {
				return last
			}
		}
	}
	for _, r := range in.sReads {
		if w.sUndefined[r] != 0 {
			return w.originOf(scalarFile, int(r))
		}
	}
	return last
}

// requireScalars fails unless count scalar registers have values. use says what they are needed for.
func (w *wave) requireScalars(use string, first scalarReg, count int) bool {
	for r := first; r < first+scalarReg(count); r++ {
		if w.sUndefined[r] != 0 {
			w.failUndefined(use, scalarFile, int(r), noLane)
			return false
		}
	}
	return true
}

// require fails unless an operand, or its slice, has a value in the given lanes.
func (w *wave) require(use string, f *field, active uint64) bool {
	if f.file == scalarFile {
		return w.requireScalars(use, f.sreg(), f.words)
	}
	for reg := f.reg; f.file == vectorFile && reg < f.reg+f.words; reg++ {
		for m := w.shadows[reg].lanes & active; m != 0; m &= m - 1 {
			if w.undefinedInLane(reg, lowest(m))&f.slice.mask() != 0 {
				w.failUndefined(use, vectorFile, reg, lowest(m))
				return false
			}
		}
	}
	return true
}

func (w *wave) failUndefined(use string, file file, reg, lane int) {
	name, from := w.registerAt(file, reg), w.originOf(file, reg)
	switch {
	case from.file == absent:
		f := w.fail(ErrUninitialized, lane, "%v %s and is uninitialised", name, use)
		f.because(from.reader, "it comes from memory that was never given a value, through")
		f.fromMemory = true
	case from.reader == w.at:
		w.fail(ErrUninitialized, lane, "%v %s, and %v was never written", name, use, w.registerAt(from.file, int(from.reg))).advice = w.unsetAdvice(from)
	default:
		f := w.fail(ErrUninitialized, lane, "%v %s and is uninitialised", name, use)
		f.because(from.reader, "it comes from %v, which nothing had written, through", w.registerAt(from.file, int(from.reg)))
		f.advice = w.unsetAdvice(from)
	}
}

// registerAt is the inverse of [code.register].
func (c *code) registerAt(file file, reg int) value.Value {
	switch {
	case file == vectorFile && reg >= c.vgprs:
		return value.Reg(value.AGPR, reg-c.vgprs, 1)
	case file == vectorFile:
		return value.Reg(value.VGPR, reg, 1)
	case reg >= int(regSpecial):
		return value.SpecialID(reg - int(regSpecial)).Reg(1)
	case reg >= int(regTTMP):
		return value.Reg(value.TTMP, reg-int(regTTMP), 1)
	}
	return value.Reg(value.SGPR, reg, 1)
}
