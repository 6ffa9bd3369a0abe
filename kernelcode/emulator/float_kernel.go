package emulator

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/arch"
	"github.com/amdgpu/amdgpu/internal/layout"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
)

type floatFunc func(e *floatEnv, a, b, c float64) float64

// A floatOp is an operation on floats of any width, or a conversion.
type floatOp struct {
	f        floatFunc
	flushing flushing
	// quick, if set, computes lanes from alu.from on in the default modes, and stops before the first that needs more care.
	quick kernel
	// flag, if set, gives the lane's bit of the flags.
	flag func(a, b, c float64) bool
	// ifSet, if set, takes the place of f in the lanes of the condition.
	ifSet      floatFunc
	ownNaN     bool // else a NaN result is the first NaN among the sources
	truncates  bool // it rounds toward zero in every mode
	toNearest  bool // it rounds to nearest in every mode
	hasIEEEBit bool // the target has the IEEE and DX10_CLAMP modes
}

func (t *translator) floatKernel(op isa.Op, p *part) kernel {
	var o floatOp
	for _, find := range [...]func(isa.Op, *part) floatOp{arithmeticOp, orderOp, roundingOp, transcendentalOp, conversionOp, divisionOp, graphicsOp} {
		if o = find(op, p); o.f != nil {
			o.hasIEEEBit = t.gen < arch.GFX12
			if p.clamp || p.omod != 0 {
				o.quick = nil
			}
			return o.run
		}
	}
	return nil
}

func (o *floatOp) run(v *alu) {
	p := v.part
	typ := p.dst.typ
	round := roundingOf(v.mode, typ)
	if o.quick != nil && round == kernelcode.RoundNearestEven && o.runQuickly(v) {
		return
	}
	if o.truncates {
		round = kernelcode.RoundTowardZero
	} else if o.toNearest {
		round = kernelcode.RoundNearestEven
	}
	v.env = floatEnv{
		wide: typ == layout.F64, round: round,
		quietsSignals: o.hasIEEEBit && v.mode&modeIEEE != 0, saturatesHalves: v.mode&modeFP16Overflow != 0,
	}
	for i := range p.sources {
		v.widen(i, o.flushing)
	}
	as, bs, cs, results := &v.floats[0], &v.floats[1], &v.floats[2], &v.floats[3]
	for i := v.from; i < v.to; i++ {
		a, b, c, f := as[i&63], bs[i&63], cs[i&63], o.f
		if o.ifSet != nil && has(v.condition, i) {
			f = o.ifSet
		}
		r := f(&v.env, a, b, c)
		if math.IsNaN(r) && !o.ownNaN {
			r = firstNaN([]float64{a, b, c}[:p.sources])
		}
		if results[i&63] = r; o.flag != nil && o.flag(a, b, c) {
			v.flags |= 1 << i
		}
	}
	how := o.flushing
	if typ.IsFloat() && (p.omod != 0 || p.clamp) {
		how = o.modifyResults(v, results[v.from:v.to])
	}
	v.narrow(results, how)
}

// runQuickly reports whether the quick kernel has done every lane. Else alu.from is the first that is left.
func (o *floatOp) runQuickly(v *alu) bool {
	sources, results := flushes(v.mode, v.part.dst.typ, o.flushing)
	if sources && v.hasDenormalSource() {
		return false
	}
	from, to := v.from, v.to
	o.quick(v)
	if reached := v.from; results {
		v.from, v.to = from, reached
		v.flushResults()
		v.from, v.to = reached, to
	}
	return v.from == to
}

func (v *alu) hasDenormalSource() bool {
	for i := range v.part.sources {
		c := v.src[i]
		if v.part.src[i].words > 1 {
			for j := v.from; j < v.to; j++ {
				if c.at(j)<<1-1 < 1<<53-1 {
					return true
				}
			}
			continue
		}
		for _, bits := range c.lo[v.from:v.to] {
			if bits<<1-1 < 1<<24-1 {
				return true
			}
		}
	}
	return false
}

func firstNaN(sources []float64) float64 {
	for _, x := range sources {
		if math.IsNaN(x) {
			return quiet(x)
		}
	}
	return math.Float64frombits(invalidBits)
}

// modifyResults applies omod and clamp, and returns how the results are to be flushed.
func (o *floatOp) modifyResults(v *alu, results []float64) flushing {
	p, how := v.part, o.flushing
	// Before gfx12 omod counts only outside IEEE mode, and where results are flushed.
	if _, flushed := flushes(v.mode, p.dst.typ, how); p.omod != 0 && (!o.hasIEEEBit || flushed && v.mode&modeIEEE == 0) {
		how = alwaysFlush
		for i, x := range results {
			if x == 0 {
				results[i] = 0
			} else if !math.IsNaN(x) {
				results[i] = x * [...]float64{1, 2, 4, 0.5}[p.omod]
			}
		}
	}
	for i, x := range results {
		switch {
		case !p.clamp, math.IsNaN(x) && o.hasIEEEBit && v.mode&modeDX10Clamp == 0:
		case x > 0:
			results[i] = min(x, 1)
		default:
			results[i] = 0
		}
	}
	return how
}

// The quick kernels. A NaN stops them, since its bits depend on the host.

func addSingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo, v.src[1].lo, uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) + math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

func subtractSingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo, v.src[1].lo, uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) - math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

func multiplySingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo, v.src[1].lo, uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) * math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

// fuseSingles rounds twice, to a double and then to a single. That goes wrong only if the first rounding lands
// halfway between two singles, which for denormal ones is at other bits.
func fuseSingles(v *alu) {
	const below, halfway, smallest, infinity = 1<<29 - 1, 1 << 28, (1023 - 126) << 53, 0x7ff << 53
	d, a, b, c, i := v.dst.lo[:v.to], v.src[0].lo, v.src[1].lo, v.src[2].lo, uint(v.from)
	for ; i < uint(len(d)); i++ {
		product, addend := float64(math.Float32frombits(a[i]))*float64(math.Float32frombits(b[i])), float64(math.Float32frombits(c[i]))
		sum := product + addend
		if bits := math.Float64bits(sum); bits&below == halfway || bits<<1-smallest >= infinity-smallest {
			if sum-product != addend || sum-addend != product {
				break
			}
		}
		d[i] = math.Float32bits(float32(sum))
	}
	v.from = int(i)
}

func quickDoubles(f func(a, b float64) float64) kernel {
	return func(v *alu) {
		for a, b, d := v.src[0], v.src[1], v.dst; v.from < v.to; v.from++ {
			r := f(math.Float64frombits(a.at(v.from)), math.Float64frombits(b.at(v.from)))
			if math.IsNaN(r) {
				return
			}
			d.set(v.from, math.Float64bits(r))
		}
	}
}

func fuseDoubles(v *alu) {
	a, b, c, d, i := v.src[0], v.src[1], v.src[2], v.dst, v.from
	for to := v.to; i < to; i++ {
		r := math.FMA(math.Float64frombits(a.at(i)), math.Float64frombits(b.at(i)), math.Float64frombits(c.at(i)))
		if math.IsNaN(r) {
			break
		}
		d.set(i, math.Float64bits(r))
	}
	v.from = i
}

// quickFor picks the quick kernel for the type that all of p's operands have, if there is one.
func quickFor(p *part, singles, doubles kernel) kernel {
	for i := range p.sources {
		if p.src[i].typ != p.dst.typ {
			return nil
		}
	}
	switch p.dst.typ {
	case layout.F32:
		return singles
	case layout.F64:
		return doubles
	}
	return nil
}
