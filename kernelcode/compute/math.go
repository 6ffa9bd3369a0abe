package compute

import (
	"math"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
)

// The functions take singles and doubles, and floats of 16 bits as singles whose result is rounded. Their special values
// are those of C. The hardware's v_exp_f32, v_log_f32, v_rcp_f32 and v_rsq_f32 are good to one unit in the last place,
// and know no denormal numbers. Its reciprocals of doubles have about 23 good bits.

// Exp returns eˣ, within 3 units in the last place.
func (x Value) Exp() Value { return function("Exp", func(x, _ Value) Value { return exp(x, nil) }, x) }

// Exp2 returns 2ˣ, within 3 units in the last place.
func (x Value) Exp2() Value { return function("Exp2", exp2, x) }

// Log returns the natural logarithm, within 3 units in the last place.
func (x Value) Log() Value { return function("Log", log, x) }

// Log2 returns the binary logarithm, within 3 units in the last place.
func (x Value) Log2() Value { return function("Log2", log2, x) }

// Pow returns xʸ, within 16 units in the last place.
func (x Value) Pow(y Value) Value { return function("Pow", pow, x, y) }

// Sin returns the sine of x radians, within 4 units in the last place for any x.
func (x Value) Sin() Value { return function("Sin", func(x, _ Value) Value { return sine(x, 0) }, x) }

// Cos returns the cosine of x radians, within 4 units in the last place for any x.
func (x Value) Cos() Value { return function("Cos", func(x, _ Value) Value { return sine(x, 1) }, x) }

// Tanh returns the hyperbolic tangent, within 5 units in the last place.
func (x Value) Tanh() Value { return function("Tanh", tanh, x) }

// Erf returns the error function, within 16 units in the last place.
func (x Value) Erf() Value { return function("Erf", erf, x) }

// Sqrt returns the square root, correctly rounded.
func (x Value) Sqrt() Value {
	return function("Sqrt", func(x, _ Value) Value {
		return x.k.scalar(x.typ, x.k.add(ssa.Operation{Op: ssa.FloatSqrt, Words: x.typ.words(), Float: ssa.Float{IsFloat: true}}, x.parts[0]))
	}, x)
}

// Rsqrt returns 1/√x, within 2 units in the last place.
func (x Value) Rsqrt() Value { return function("Rsqrt", rsqrt, x) }

// FastExp2 is the hardware's approximation of [Value.Exp2]. Like all the fast forms, it is for floats of up to 32
// bits, and flushes denormal sources and results to zero.
func (x Value) FastExp2() Value {
	return fast("FastExp2", func(x, _ Value) Value { return x.do(isa.V_EXP_F32, 0) }, x)
}

// FastExp is [Value.FastExp2] of x·log₂e. Its error is about |x| units in the last place.
func (x Value) FastExp() Value {
	return fast("FastExp", func(x, _ Value) Value { return x.Mul(Float(math.Log2E)).FastExp2() }, x)
}

// FastLog2 is the hardware's [Value.Log2].
func (x Value) FastLog2() Value {
	return fast("FastLog2", func(x, _ Value) Value { return x.do(isa.V_LOG_F32, 0) }, x)
}

// FastLog is [Value.FastLog2] times ln 2.
func (x Value) FastLog() Value {
	return fast("FastLog", func(x, _ Value) Value { return x.FastLog2().Mul(Float(math.Ln2)) }, x)
}

// FastPow is [Value.FastExp2] of y times [Value.FastLog2], for a positive x.
func (x Value) FastPow(y Value) Value {
	return fast("FastPow", func(x, y Value) Value { return x.FastLog2().Mul(y).FastExp2() }, x, y)
}

// FastSin is the hardware's [Value.Sin]. Its error is absolute, and grows with x.
func (x Value) FastSin() Value {
	return fast("FastSin", func(x, _ Value) Value { return turns(x).do(isa.V_SIN_F32, 0) }, x)
}

// FastCos is the hardware's [Value.Cos]; see [Value.FastSin].
func (x Value) FastCos() Value {
	return fast("FastCos", func(x, _ Value) Value { return turns(x).do(isa.V_COS_F32, 0) }, x)
}

// FastSqrt is the hardware's [Value.Sqrt], within one unit in the last place.
func (x Value) FastSqrt() Value {
	return fast("FastSqrt", func(x, _ Value) Value { return x.do(isa.V_SQRT_F32, 0) }, x)
}

// FastRsqrt is the hardware's [Value.Rsqrt].
func (x Value) FastRsqrt() Value {
	return fast("FastRsqrt", func(x, _ Value) Value { return x.do(isa.V_RSQ_F32, 0) }, x)
}

// FastDiv is x times the hardware's reciprocal of y, which is zero if y is above 2¹²⁶.
func (x Value) FastDiv(y Value) Value {
	return fast("FastDiv", func(x, y Value) Value { return x.Mul(y.do(isa.V_RCP_F32, 0)) }, x, y)
}

// turns returns an angle as the hardware counts it. Before gfx10 it takes at most 256 turns.
func turns(x Value) Value {
	x = x.Mul(Float(1 / (2 * math.Pi)))
	return x.Sub(x.RoundToEven())
}

// function is a public method for which f gives the result of one or two singles or doubles.
func function(name string, f func(x, y Value) Value, xs ...Value) Value {
	k := builderOf(xs...)
	if k == nil {
		return postpone(floats, 0, func(xs []Value) Value { return function(name, f, xs...) }, xs...)
	}
	defer k.enterBelow().leave()
	t := k.unify(name, floats, xs)
	if t == 0 {
		return Value{k: k}
	}
	return k.zip(t, t.Elem(), func(k *Builder, t Type, e operands) *ssa.Value {
		var wide [2]Value
		for i := range xs {
			wide[i] = k.scalar(t, e[i]).To(max(t, F32))
		}
		return f(wide[0], wide[1]).To(t).parts[0]
	}, xs...)
}

func fast(name string, f func(x, y Value) Value, xs ...Value) Value {
	k := builderOf(xs...)
	if k == nil {
		return postpone(floats, 0, func(xs []Value) Value { return fast(name, f, xs...) }, xs...)
	}
	defer k.enterBelow().leave()
	if slices.ContainsFunc(xs, func(x Value) bool { return x.typ.Elem() == F64 }) {
		return k.failf("%s is for floats of up to 32 bits (use %s)", name, strings.TrimPrefix(name, "Fast"))
	}
	return function(name, f, xs...)
}

// do returns the result of an instruction on a single or a double.
func (x Value) do(single, double isa.Op) Value {
	return x.k.scalar(x.typ, x.k.machine(choose(x, single, double), x.typ, x.typ, 1, x.parts[0]))
}

// choose returns what suits the precision of x.
func choose[T any](x Value, single, double T) T {
	if x.typ == F32 {
		return single
	}
	return double
}

// ldexp returns x·2ⁿ for an I32.
func (x Value) ldexp(n Value) Value {
	return x.k.scalar(x.typ, x.k.machine(choose(x, isa.V_LDEXP_F32, isa.V_LDEXP_F64), x.typ, x.typ, 1, x.parts[0], n.parts[0]))
}

// either returns one of two constants of a type.
func (x Value) either(t Type, yes, no Value) Value { return x.Select(x.k.Const(t, yes), no) }

// series are the terms of a polynomial, the constant first, or the parts of a number, the largest first.
type series struct{ single, double []float64 }

func (s *series) part(x Value, i int) Value { return Float(choose(x, s.single, s.double)[i]) }

func (s *series) at(x Value) Value {
	terms := choose(x, s.single, s.double)
	sum := Float(terms[len(terms)-1])
	for _, term := range slices.Backward(terms[:len(terms)-1]) {
		sum = x.FMA(sum, Float(term))
	}
	return sum
}

// exponentOf returns the whole number nearest to a single, within a range that any result leaves by overflow or underflow.
func exponentOf(x Value) Value {
	const widest = 192
	k := x.k
	limit := k.Const(F32, Float(widest)).parts[0]
	o := ssa.Operation{Op: ssa.Machine, Inst: isa.V_MED3_F32, Words: 1, Float: ssa.Float{Sources: 0b111, Neg: 0b010, IsFloat: true}}
	return k.scalar(F32, k.add(o, x.parts[0], limit, limit)).RoundToEven()
}

// widestExponent is the same for doubles, whether their base is 2 or e.
const widestExponent = 1100

func clampExponent(x Value) Value {
	return x.Abs().Gt(Float(widestExponent)).Select(Float(widestExponent).Copysign(x), x)
}

// exp takes the sum of x and a tail, which may be nil.
func exp(x Value, tail *Value) Value {
	if x.typ == F32 { // an infinity or a NaN goes through the fraction, since both parts of the factor are positive
		n := exponentOf(x.Mul(log2e.part(x, 0)))
		fraction := x.FMA(log2e.part(x, 1), x.FMA(log2e.part(x, 0), n.Neg()))
		if tail != nil {
			fraction = tail.FMA(log2e.part(x, 0), fraction)
		}
		return fraction.FastExp2().ldexp(n.To(I32))
	}
	x = clampExponent(x)
	n := x.Mul(Float(math.Log2E)).RoundToEven()
	rest := n.Neg().FMA(ln2.part(x, 1), n.Neg().FMA(ln2.part(x, 0), x))
	if tail != nil {
		rest = rest.Add(*tail)
	}
	return scaledExp(rest, n)
}

// scaledExp returns eˣ·2ⁿ for a double of at most ln(2)/2.
func scaledExp(x, n Value) Value {
	return x.FMA(x.FMA(expSeries.at(x), Float(1)), Float(1)).ldexp(n.To(I32))
}

func exp2(x, _ Value) Value {
	if x.typ == F32 {
		n := exponentOf(x)
		return x.Sub(n).FastExp2().ldexp(n.To(I32))
	}
	x = clampExponent(x)
	n := x.RoundToEven()
	fraction := x.Sub(n)
	return scaledExp(fraction.FMA(ln2.part(x, 0), fraction.Mul(ln2.part(x, 1))), n)
}

const leastNormalSingle = 0x1p-126

func log2(x, _ Value) Value {
	if x.typ == F32 {
		const boost = 32
		isTiny := x.Lt(Float(leastNormalSingle))
		return x.ldexp(isTiny.either(I32, Int(boost), Int(0))).FastLog2().Sub(isTiny.either(F32, Int(boost), Int(0)))
	}
	exponent, high, low := logOfMantissa(x, false)
	return logAtEdges(x, high.FMA(log2e.part(x, 0), low.FMA(log2e.part(x, 0), high.Mul(log2e.part(x, 1)))).Add(exponent))
}

func log(x, _ Value) Value {
	if x.typ == F32 {
		binary := x.Log2()
		return binary.FMA(ln2.part(x, 0), binary.Mul(ln2.part(x, 1)))
	}
	exponent, high, low := logOfMantissa(x, false)
	return logAtEdges(x, exponent.FMA(ln2.part(x, 0), high.Add(exponent.FMA(ln2.part(x, 1), low))))
}

// logAtEdges returns the result for a positive and finite x, and what any logarithm gives for the others.
func logAtEdges(x, result Value) Value {
	result = x.Lt(Float(math.Inf(1))).Select(result, x)
	return x.Le(Int(0)).Select(x.Eq(Int(0)).either(x.typ, Float(math.Inf(-1)), Float(math.NaN())), result)
}

// logOfMantissa splits x into a power of two and a mantissa m near 1, and returns log(m) as a sum. That is
// 2·atanh(s) with s = (m-1)/(m+1). If it is precise, its second term is exact too, which gives about six more bits.
func logOfMantissa(x Value, precise bool) (exponent, high, low Value) {
	k, m := x.k, x.do(isa.V_FREXP_MANT_F32, isa.V_FREXP_MANT_F64)
	doubles := m.Lt(Float(math.Sqrt2 / 2)).To(I32)
	exponent = k.scalar(I32, k.machine(choose(x, isa.V_FREXP_EXP_I32_F32, isa.V_FREXP_EXP_I32_F64), I32, x.typ, 1, x.parts[0])).Sub(doubles).To(x.typ)
	m = m.ldexp(doubles)

	above, below := m.Sub(Int(1)), m.Add(Int(1))
	r := below.do(isa.V_RCP_F32, isa.V_RCP_F64)
	for range choose(x, 0, 2) {
		r = below.Neg().FMA(r, Int(1)).FMA(r, r)
	}
	s := above.Mul(r)
	sLow := s.Neg().FMA(m.Sub(below.Sub(Int(1))), s.Neg().FMA(below, above)).Mul(r)
	square, squareLow := product(s, s)
	cube, cubeLow := product(s, square)
	if !precise {
		return exponent, s.Add(s), cube.FMA(square.FMA(atanhSeries.at(square), twoThirds.part(x, 0)), sLow.Add(sLow))
	}
	cubeLow = square.Mul(Int(3)).FMA(sLow, s.FMA(squareLow, cubeLow))
	term, termLow := product(cube, twoThirds.part(x, 0))
	termLow = cube.FMA(square.FMA(atanhSeries.at(square), twoThirds.part(x, 1)), cubeLow.FMA(twoThirds.part(x, 0), termLow))
	high, low = orderedSum(s.Add(s), term)
	return exponent, high, low.Add(sLow.FMA(Int(2), termLow))
}

// product returns x*y, and what its rounding has lost.
func product(x, y Value) (high, low Value) {
	high = x.Mul(y)
	return high, x.FMA(y, high.Neg())
}

// orderedSum returns x+y, and what its rounding has lost. x must be the larger, or zero.
func orderedSum(x, y Value) (high, low Value) {
	high = x.Add(y)
	return high, y.Sub(high.Sub(x))
}

// exactSum is orderedSum for any two numbers.
func exactSum(x, y Value) (high, low Value) {
	high = x.Add(y)
	ofY := high.Sub(x)
	return high, x.Sub(high.Sub(ofY)).Add(y.Sub(ofY))
}

func pow(x, y Value) Value {
	base := x.Abs()
	exponent, high, low := logOfMantissa(base, true)
	whole, wholeLow := product(exponent, ln2.part(x, 0))
	high, lost := orderedSum(whole, high)
	high, low = orderedSum(high, lost.Add(low.Add(exponent.FMA(ln2.part(x, 1), wholeLow))))

	power, tail := product(y, logAtEdges(base, high))
	tail = power.Abs().Lt(Float(widestExponent)).Select(y.FMA(low, tail), Int(0))
	result := base.Eq(Int(1)).Select(Int(1), exp(power, &tail))

	half, isWhole := y.Mul(Float(0.5)), y.Trunc().Eq(y)
	result = isWhole.And(half.Trunc().Ne(half)).Select(result.Copysign(x), result)
	result = x.Lt(Int(0)).And(x.Gt(Float(math.Inf(-1)))).And(isWhole.Not()).Select(Float(math.NaN()), result)
	return y.Eq(Int(0)).Select(Int(1), result)
}

func rsqrt(x, _ Value) Value {
	if x.typ == F32 {
		const boost = 12
		half := x.Lt(Float(leastNormalSingle)).either(I32, Int(boost), Int(0))
		return x.ldexp(half.Add(half)).FastRsqrt().ldexp(half)
	}
	// One step of the third order takes 23 good bits past 53.
	y := x.do(0, isa.V_RSQ_F64)
	miss := x.Mul(y).Neg().FMA(y, Int(1))
	return miss.Eq(miss).Select(y.Mul(miss).FMA(miss.FMA(Float(0.375), Float(0.5)), y), y)
}

func tanh(x, _ Value) Value {
	a, square := x.Abs(), x.Mul(x)
	sum := a.Add(a).Exp().Add(Int(1))
	var large Value
	if x.typ == F32 {
		large = sum.do(isa.V_RCP_F32, 0).FMA(Int(-2), Int(1))
	} else {
		large = Int(1).Sub(Int(2).Div(sum))
	}
	return a.Lt(Float(tanhSeriesEnd)).Select(a.Mul(square).FMA(tanhSeries.at(square), a), large).Copysign(x)
}

func erf(x, _ Value) Value {
	a := x.Abs()
	large := Int(1).Sub(logErfcSeries.at(a.Sub(Int(1)).Min(choose(x, Float(erfcSpanSingle), Float(erfcSpanDouble)))).Exp())
	return a.Ge(Int(1)).Select(large, a.Mul(erfSeries.at(x.Mul(x)))).Copysign(x)
}

// sine returns the sine of x plus so many quarter turns, 0 or 1.
func sine(x Value, quarters int64) Value {
	k, a := x.k, x.Abs()
	n := a.Mul(Float(2 / math.Pi)).RoundToEven()
	near := a
	for i := range 3 { // the first step is exact, and three parts of π/2 outlast any cancellation in this range
		near = n.Neg().FMA(halfPi.part(x, i), near)
	}
	rest, quadrant := k.Var(near), k.Var(n.To(I32))
	k.If(a.Ge(choose(x, Float(0x1p16), Float(0x1p30))), func() {
		far, n := reduceLarge(a.To(F64))
		k.Set(rest, far.To(x.typ))
		k.Set(quadrant, n)
	})
	r, q := rest.Get(), quadrant.Get().Add(Int(quarters))
	square := r.Mul(r)
	y := q.And(Int(1)).Eq(Int(0)).Select(r.Mul(square).FMA(sinSeries.at(square), r), square.FMA(cosSeries.at(square), Int(1)))
	sign := k.with(ssa.Shl, q.parts[0], 30)
	if quarters == 0 {
		sign = k.op(ssa.Xor, sign, k.top(x.parts[0]))
	}
	return k.scalar(x.typ, k.withTop(y.parts[0], k.op(ssa.Xor, k.top(y.parts[0]), k.with(ssa.And, sign, 1<<31))))
}

// reduceLarge returns a positive double less a whole number of quarter turns, and that number modulo 4. It is the method
// of Payne and Hanek: v_trig_preop_f64 gives 2/π in pieces of 53 bits, without those that would add only whole turns.
func reduceLarge(x Value) (rest, quadrant Value) {
	k := x.k
	scaled := x.ldexp(x.Ge(Float(0x1p945)).either(I32, Int(-128), Int(0))) // there the pieces are scaled up, or they would underflow
	var high, low [4]Value
	for i := range high {
		high[i], low[i] = product(scaled, k.scalar(F64, k.machine(isa.V_TRIG_PREOP_F64, F64, F64, 1, x.parts[0], k.word(uint64(i)))))
	}
	sum, first := exactSum(high[0].Mul(Float(0.25)).RoundToEven().FMA(Int(-4), high[0]), low[0])
	sum, second := exactSum(sum, high[1])
	n := sum.RoundToEven()
	// What is left can be as small as 2⁻⁶², so the small terms are added exactly too.
	sum, tail := sum.Sub(n), low[2].Add(high[3])
	for _, term := range [...]Value{first, second, low[1], high[2]} {
		var lost Value
		sum, lost = exactSum(sum, term)
		tail = tail.Add(lost)
	}
	return sum.FMA(halfPi.part(x, 0), sum.FMA(halfPi.part(x, 1), tail.Mul(halfPi.part(x, 0)))), n.To(I32)
}
