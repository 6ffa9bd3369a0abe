package emulator

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// maxSources is reached by a scaled MFMA.
const maxSources = 5

// A part is one operation of an ALU with its operands.
type part struct {
	kernel    kernel
	dst       field
	src       [maxSources]field
	sources   int
	condition field // the lane mask or the SCC that it reads
	flags     field // the one that it writes
	exec      field // EXEC, if it writes that too
	dpp       *shuffle

	clamp       bool
	omod        uint8
	keepsRest   bool // of the register, where dst is a slice
	accumulates bool // the last source is dst
	swaps       bool // the first source is written too
	isPlain     bool // its sources are constants, and vector registers as they are
	uniform     bool // it works on scalars, whatever EXEC is
}

func (p *part) addSource(f field) {
	if f.file != absent {
		p.src[p.sources] = f
		p.sources++
	}
}

// A kernel computes the lanes of an alu from alu.from up to alu.to, active or not. Its sources have their modifiers
// applied and are extended to 32 bits. The result may be the register of a source.
type kernel func(*alu)

// A column is an operand in every lane. hi is only for one of 64 bits.
type column struct{ lo, hi *lanes }

// alu is what a kernel works on.
type alu struct {
	from, to  int
	src       [3]column
	dst       column
	condition uint64
	flags     uint64
	mode      uint32
	part      *part

	sourceBuffers [3][2]lanes
	scalars       [3][8][2]lanes // the last values of the scalar sources, in every lane, by the low bits of the register
	resultBuffers [2][2]lanes
	unflushed     [2]lanes
	dotFactors    [2][4]factor
	floats        [4][maxLanes]float64
	env           floatEnv
}

// window returns the lanes that the kernel computes.
func (v *alu) window() uint64 { return lowBits(v.to) &^ lowBits(v.from) }

// The slices in these loops spare each lane a test for nil and a bounds check.

func (v *alu) each1(f func(a uint32) uint32) {
	d, a := v.dst.lo[:v.to], v.src[0].lo[:]
	for i := uint(v.from); i < uint(len(d)); i++ {
		d[i] = f(a[i])
	}
}

func (v *alu) each2(f func(a, b uint32) uint32) {
	d, a, b := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:]
	for i := uint(v.from); i < uint(len(d)); i++ {
		d[i] = f(a[i], b[i])
	}
}

func (v *alu) each3(f func(a, b, c uint32) uint32) {
	d, s := v.dst.lo[:v.to], v.src // more slices would make it too large to inline
	for i := uint(v.from); i < uint(len(d)); i++ {
		d[i] = f(s[0].lo[i], s[1].lo[i], s[2].lo[i])
	}
}

// The kernels that these return call f for every lane. Those of common operations are written out, so that f is inlined.
func monadic(f func(a uint32) uint32) kernel       { return func(v *alu) { v.each1(f) } }
func dyadic(f func(a, b uint32) uint32) kernel     { return func(v *alu) { v.each2(f) } }
func triadic(f func(a, b, c uint32) uint32) kernel { return func(v *alu) { v.each3(f) } }

func (c column) at(i int) uint64 { return join(c.lo[i&63], c.hi[i&63]) }

func (c column) set(i int, v uint64) { c.lo[i&63], c.hi[i&63] = uint32(v), uint32(v>>32) }

// words returns both halves as slices, for a loop.
func (c column) words() (lo, hi []uint32) { return c.lo[:], c.hi[:] }

// runVector runs an instruction of one part.
func runVector(w *wave, in *inst) {
	p, active := &in.parts[0], w.exec()
	if p.uniform {
		active = 1
	}
	v := &w.alu
	if v.flags = 0; active != 0 {
		active = w.fetch(p, active)
		if p.dst.direct && (active == w.allLanes || active == v.window()) {
			v.dst = w.columnOf(&p.dst)
			p.kernel(v)
		} else {
			v.dst = column{&v.resultBuffers[0][0], &v.resultBuffers[0][1]}
			p.kernel(v)
			w.commit(p, v.dst, active)
		}
	}
	w.setScalar(&p.flags, v.flags&active)
	w.setScalar(&p.exec, v.flags&active)
}

// runParts runs an instruction of two parts, both of which read before either writes.
func runParts(w *wave, in *inst) {
	exec := w.exec()
	if in.parts[0].uniform {
		exec = 1
	} else if exec == 0 {
		return
	}
	v := &w.alu
	var active uint64
	for i := range in.parts {
		active = w.fetch(&in.parts[i], exec)
		v.dst = column{&v.resultBuffers[i][0], &v.resultBuffers[i][1]}
		in.parts[i].kernel(v)
	}
	for i := range in.parts {
		w.commit(&in.parts[i], column{&v.resultBuffers[i][0], &v.resultBuffers[i][1]}, active)
	}
}

func (w *wave) columnOf(f *field) column {
	return column{&w.v[f.reg], &w.v[f.reg+f.words-1]}
}

// fetch sets up the alu for p, and returns the lanes that are to be written.
func (w *wave) fetch(p *part, active uint64) uint64 {
	v := &w.alu
	if v.from, v.to, v.part = 0, w.size, p; active != w.allLanes {
		v.from, v.to = lowest(active), bits.Len64(active)
	}
	v.mode, v.condition = w.s[regMode], w.scalar(&p.condition)
	for i := range min(p.sources, len(v.src)) {
		switch f := &p.src[i]; f.file {
		case vectorFile:
			v.src[i] = w.columnOf(f)
		case constant:
			v.src[i] = column{f.splat[0], f.splat[1]}
		}
	}
	if !p.isPlain {
		return w.prepareSources(p, active)
	}
	return active
}

// prepareSources is the rest of fetch, for scalar registers, DPP and modifiers.
func (w *wave) prepareSources(p *part, active uint64) uint64 {
	v := &w.alu
	for i := range min(p.sources, len(v.src)) {
		switch f, c := &p.src[i], &v.src[i]; f.file {
		case scalarFile:
			lo, hi := f.modify(w.s[f.sreg()], w.word(f, 1, 0))
			last := &v.scalars[i][f.sreg()%8]
			*c = column{broadcast(&last[0], lo), broadcast(&last[1], hi)}
		case vectorFile:
			if i == 0 && p.dpp != nil {
				active = p.dpp.gather(c, &v.sourceBuffers[i], active)
			}
			if !f.direct {
				f.modifyColumn(c, &v.sourceBuffers[i], v.from, v.to)
			}
		}
	}
	return active
}

// broadcast gives the lanes, which are all equal, another value.
func broadcast(l *lanes, v uint32) *lanes {
	if l[0] != v {
		row := [8]uint32{v, v, v, v, v, v, v, v}
		for i := 0; i < maxLanes; i += len(row) {
			*(*[8]uint32)(l[i:]) = row
		}
	}
	return l
}

// modifiers returns how to turn a word into the value of a source: shift it left and then right, with or without its
// sign, clear some bits, and flip some. For 64 bits it is the high word.
func (f *field) modifiers() (left, right uint8, signed bool, keep, flip uint32) {
	if s := f.slice; s.width != 0 {
		left, right, signed = 32-s.shift-s.width, 32-s.width, s.signed
	}
	sign := uint32(1) << 31
	if keep = allBits; f.typ.Is16() && f.typ != layout.I16 {
		sign, keep = 1<<15, 0xffff
	}
	if f.mods&value.Abs != 0 {
		keep &^= sign
	}
	if f.mods&value.Neg != 0 {
		flip = sign
	}
	return left, right, signed, keep, flip
}

// modify returns the value of a source whose registers hold lo and hi.
func (f *field) modify(lo, hi uint32) (uint32, uint32) {
	if f.direct {
		return lo, hi
	}
	left, right, signed, keep, flip := f.modifiers()
	switch {
	case f.width() > 32:
		return lo, hi&keep ^ flip
	case signed:
		return uint32(int32(lo<<left)>>right)&keep ^ flip, 0
	}
	return lo<<left>>right&keep ^ flip, 0
}

func (f *field) modifyColumn(c *column, buffers *[2]lanes, from, to int) {
	left, right, signed, keep, flip := f.modifiers()
	word, buffer := &c.lo, &buffers[0]
	if f.words > 1 {
		word, buffer = &c.hi, &buffers[1]
	}
	in := (*word)[from:to]
	out := buffer[from:to][:len(in)]
	switch *word = buffer; {
	case f.slice.width == 0:
		for i, x := range in {
			out[i] = x&keep ^ flip
		}
	case signed:
		for i, x := range in {
			out[i] = uint32(int32(x<<(left&31))>>(right&31))&keep ^ flip
		}
	default:
		for i, x := range in {
			out[i] = x<<(left&31)>>(right&31)&keep ^ flip
		}
	}
}

// commit writes a result to the active lanes.
func (w *wave) commit(p *part, result column, active uint64) {
	dst, s := &p.dst, p.dst.slice
	mask, keep, spare := s.mask(), uint32(0), (32-s.width)&31
	if p.keepsRest {
		keep = ^mask
	}
	switch {
	case dst.file == scalarFile:
		w.s[dst.sreg()] = w.s[dst.sreg()]&keep | result.lo[0]<<s.shift&mask
	case dst.file == absent:
	case s.width == 0:
		copyLanes(&w.v[dst.reg], result.lo, active)
		if dst.words > 1 {
			copyLanes(&w.v[dst.reg+1], result.hi, active)
		}
	case s.signed:
		for reg, m := &w.v[dst.reg], active; m != 0; m &= m - 1 {
			reg[lowest(m)] = uint32(int32(result.lo[lowest(m)]<<spare)>>spare) << s.shift
		}
	default:
		for reg, m := &w.v[dst.reg], active; m != 0; m &= m - 1 {
			i := lowest(m)
			reg[i] = reg[i]&keep | result.lo[i]<<(s.shift&31)&mask
		}
	}
}

func copyLanes(dst, src *lanes, active uint64) {
	if active&(active+1) == 0 {
		copy(dst[:bits.Len64(active)], src[:])
		return
	}
	for m := active; m != 0; m &= m - 1 {
		dst[lowest(m)] = src[lowest(m)]
	}
}
