package emulator

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/value"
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

// A footprint is the registers that an instruction of an ALU uses.
type footprint struct {
	vReads   []vectorUse // with the bits of a result that is written in part
	vWrites  []int       // those that the active lanes write as a whole
	vChanges []int       // all that it writes
	sReads   []scalarReg
	sWrites  []scalarReg
	// crossesLanes says that it reads or writes other lanes than the active ones.
	crossesLanes bool
	compares     bool
	readsZeroes  bool // VCCZ or EXECZ
	steers       bool // it writes EXEC or MODE
}

type vectorUse struct {
	reg  int
	bits uint32
}

func (in *inst) findFootprint() {
	in.footprint = footprint{crossesLanes: in.crossesLanes, compares: in.compares}
	halves := len(in.parts) == 2 && in.parts[0].dst.reg == in.parts[1].dst.reg
	for i := range in.parts {
		p := &in.parts[i]
		for j := range p.sources {
			in.read(&p.src[j])
		}
		in.read(&p.condition)
		in.write(&p.dst, p.keepsRest && !halves || in.crossesLanes)
		in.write(&p.flags, false)
		in.write(&p.exec, false)
		if p.swaps {
			in.write(&p.src[0], true)
		}
	}
}

func (fp *footprint) read(f *field) {
	for i := range f.words {
		switch r := f.sreg() + scalarReg(i); f.file {
		case vectorFile:
			fp.vReads = append(fp.vReads, vectorUse{f.reg + i, f.slice.mask()})
		case scalarFile:
			fp.sReads = append(fp.sReads, r)
			fp.readsZeroes = fp.readsZeroes || r == regVCCZ || r == regExecZ
		}
	}
}

func (fp *footprint) write(f *field, inPart bool) {
	for i := range f.words {
		switch r := f.sreg() + scalarReg(i); {
		case f.file == scalarFile:
			fp.sWrites = append(fp.sWrites, r)
			fp.steers = fp.steers || r == regExec || r == regExec+1 || r == regMode
		case f.file != vectorFile || slices.Contains(fp.vChanges, f.reg+i):
		case inPart:
			fp.vChanges, fp.vReads = append(fp.vChanges, f.reg+i), append(fp.vReads, vectorUse{f.reg + i, f.slice.mask()})
		default:
			fp.vChanges, fp.vWrites = append(fp.vChanges, f.reg+i), append(fp.vWrites, f.reg+i)
		}
	}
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
			w.probeUndefined(in, seen)
			return
		}
	}
	for _, u := range in.vReads {
		if s := &w.shadows[u.reg]; s.lanes&seen != 0 && s.bits&u.bits != 0 {
			w.probeUndefined(in, seen)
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

// probeBuffers is the memory that probeUndefined works in.
type probeBuffers struct {
	vectors []vectorProbe
	scalars []scalarProbe
}

type vectorProbe struct {
	reg                            int
	changes                        bool
	value, undefined, first, delta lanes
}

type scalarProbe struct {
	reg                            scalarReg
	changes                        bool
	value, undefined, first, delta uint32
}

// filling returns what stands in for the undefined bits of a register in a trial. Beside the extremes there are two
// that differ from register to register, and that as floats are a large number and a small negative one.
func filling(trial, reg int) uint32 {
	mixed := uint32(reg+1)*0x9e3779b1&0x0fff0fff | 0x40004000
	return [...]uint32{allBits, mixed, ^mixed, 0}[trial&3]
}

const trials = 4

func (w *wave) gatherProbes(in *inst) (vectors []vectorProbe, scalars []scalarProbe) {
	vectors, scalars = w.probe.vectors[:0], w.probe.scalars[:0]
	addVector := func(reg int, changes bool) {
		for i := range vectors {
			if vectors[i].reg == reg {
				return
			}
		}
		vectors = slices.Grow(vectors, 1)[:len(vectors)+1]
		p := &vectors[len(vectors)-1]
		p.reg, p.changes, p.value, p.delta = reg, changes, w.v[reg], lanes{}
		for lane := range w.size {
			p.undefined[lane] = w.undefinedInLane(reg, lane)
		}
	}
	for _, reg := range in.vChanges {
		addVector(reg, true)
	}
	for _, u := range in.vReads {
		if w.shadows[u.reg].lanes != 0 {
			addVector(u.reg, false)
		}
	}
	for _, r := range in.sWrites {
		scalars = append(scalars, scalarProbe{reg: r, changes: true, value: w.s[r], undefined: w.sUndefined[r]})
	}
	for _, r := range in.sReads {
		scalars = append(scalars, scalarProbe{reg: r, value: w.s[r], undefined: w.sUndefined[r]})
	}
	w.probe = probeBuffers{vectors, scalars}
	return vectors, scalars
}

// probeUndefined runs an instruction that reads bits without a value, and finds those of its results that depend on them.
func (w *wave) probeUndefined(in *inst, seen uint64) {
	from := w.originOfSources(in, seen)
	vectors, scalars := w.gatherProbes(in)
	first := 0
	if in.compares {
		first = -1
	}
	for trial := first; trial < trials; trial++ {
		for i := range vectors {
			p := &vectors[i]
			reg, pattern := &w.v[p.reg], filling(trial, p.reg)
			for lane, u := range p.undefined[:w.size] {
				reg[lane] = p.value[lane]&^u | pattern&u
			}
		}
		for _, p := range scalars {
			w.s[p.reg] = p.value&^p.undefined | filling(trial, int(p.reg)+len(w.v))&p.undefined
		}
		if trial < 0 {
			w.makeEqual(&in.parts[0].src[0], &in.parts[0].src[1], seen)
			w.makeEqual(&in.parts[0].src[1], &in.parts[0].src[0], seen)
		}
		in.run(w, in)
		w.compareTrial(trial == first)
	}
	w.keepProbes(from)
	if in.steers {
		w.requireScalars("decides which lanes run", regExec, w.size/32)
		w.requireScalars("decides the mode", regMode, 1)
	}
}

// makeEqual gives the undefined bits of one side of a comparison the values of the other, which no filling would hit.
func (w *wave) makeEqual(f, other *field, active uint64) {
	for i := range min(f.words, other.words) {
		for lane := range w.size {
			u, v := w.undefinedBits(f, i, lane), w.word(other, i, lane)>>other.slice.shift<<f.slice.shift
			if f.file == vectorFile {
				w.v[f.reg+i][lane] ^= (w.v[f.reg+i][lane] ^ v) & u
			} else if r := f.sreg() + scalarReg(i); f.file == scalarFile && lane == lowest(active) {
				w.s[r] ^= (w.s[r] ^ v) & u
			}
		}
	}
}

func (w *wave) compareTrial(isFirst bool) {
	for i := range w.probe.vectors {
		switch p := &w.probe.vectors[i]; {
		case !p.changes:
		case isFirst:
			p.first = w.v[p.reg]
		default:
			for lane, v := range w.v[p.reg][:w.size] {
				p.delta[lane] |= v ^ p.first[lane]
			}
		}
	}
	for i := range w.probe.scalars {
		p := &w.probe.scalars[i]
		if isFirst {
			p.first = w.s[p.reg]
		}
		p.delta |= w.s[p.reg] ^ p.first
	}
}

func (w *wave) keepProbes(from origin) {
	for i := range w.probe.vectors {
		p := &w.probe.vectors[i]
		if !p.changes {
			continue
		}
		s := shadow{origin: from}
		for lane, d := range p.delta[:w.size] {
			s.lanes, s.bits = s.lanes|bit64(d != 0)<<lane, s.bits|d
		}
		s.partial = s.lanes
		w.shadows[p.reg], w.vUndefined[p.reg] = s, p.delta
	}
	for _, p := range w.probe.scalars {
		if p.changes {
			w.sUndefined[p.reg], w.sOrigins[p.reg] = p.delta, from
		}
	}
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
		w.fail(ErrUninitialized, lane, "%v %s and is uninitialised", name, use).
			because(from.reader, "it comes from memory that was never given a value, through")
	case from.reader == w.at:
		w.fail(ErrUninitialized, lane, "%v %s, and %v was never written", name, use, w.registerAt(from.file, int(from.reg)))
	default:
		w.fail(ErrUninitialized, lane, "%v %s and is uninitialised", name, use).
			because(from.reader, "it comes from %v, which nothing had written, through", w.registerAt(from.file, int(from.reg)))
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
