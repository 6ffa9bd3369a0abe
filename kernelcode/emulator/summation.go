package emulator

import (
	"math"
	"math/big"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/isa"
)

// Dot products and matrix cores do not add as IEEE 754 does. They take a few products in each step, line them up on a
// grid below the largest, cut off what lies below that, and round the sum. Each generation does so in its own way.
// docs/emulator-arithmetic.md describes the models and names their sources.

// A factor is an element, with the exponent by which the hardware lines its products up.
type factor struct {
	value    float64
	exponent int32
}

const (
	// A product has noExponent or less if it is zero, and more than -noExponent if a factor is not finite.
	noExponent      = -600
	zeroExponent    = 2 * noExponent
	specialExponent = -4 * noExponent

	singleExponent = -126 // the least
	gridBits       = 24   // how far the grid lies below the largest product's exponent
)

// exponentOf returns the exponent of x in a format whose least is given.
func exponentOf(x float64, least int32) int32 {
	switch field := int32(math.Float64bits(x) >> 52 & 0x7ff); field {
	case 0:
		return zeroExponent
	case 0x7ff:
		return specialExponent
	default:
		return max(field-1023, least)
	}
}

// twoTo returns 2^n, which must be a normal double.
func twoTo(n int32) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// topExponent returns the largest exponent among the products.
func topExponent(a, b []factor) int32 {
	top, b := int32(noExponent), b[:len(a)]
	for i := range a {
		top = max(top, a[i].exponent+b[i].exponent)
	}
	return top
}

// A summation is a way to add products up.
type summation struct {
	step int // how many products it takes at a time
	// add returns c plus the products of one step, rounded. saturates is FP16_OVFL, or clamp for integers.
	add func(a, b []factor, c float64, saturates bool) float64
	// flush, if set, is applied to the factors and the first addend.
	flush func(x, smallest float64) float64
}

func (s *summation) factor(x float64, leastExponent int32) factor {
	if s.flush != nil {
		x = s.flush(x, twoTo(leastExponent))
	}
	return factor{x, exponentOf(x, leastExponent)}
}

func (s *summation) sum(a, b []factor, c float64, saturates bool) float64 {
	if s.flush != nil {
		c = s.flush(c, 0x1p-126)
	}
	for ; len(a) > s.step; a, b = a[s.step:], b[s.step:] {
		c = s.add(a[:s.step], b[:s.step], c, saturates)
	}
	return s.add(a, b, c, saturates)
}

func flushToPositive(x, smallest float64) float64 {
	if math.Abs(x) < smallest {
		return 0
	}
	return x
}

// dotSummation returns how floats of a format are summed by a dot product, or by a WMMA whose steps have so many.
func (t *translator) dotSummation(format layout.Format, result layout.Type, step int) summation {
	is8 := format == layout.FormatFP8 || format == layout.FormatBF8
	switch {
	case t.floatGen() >= arch.GFX12 || is8:
		return summation{step: step, add: rdnaSum{result, is8}.addAsRDNA4}
	case t.floatGen() == arch.GFX11 && format == layout.FormatBF16:
		return summation{step: 2, add: rdnaSum{result: result}.addAsRDNA3, flush: flush}
	case t.floatGen() == arch.GFX11:
		return summation{step: 2, add: rdnaSum{result: result}.addAsRDNA3}
	case t.target.Processor() == isa.GFX90A:
		return summation{step: step, add: addExactly, flush: flushToPositive}
	}
	return summation{step: step, add: addExactly}
}

// matrixSummation returns how x sums the depth products of each element. perLane of them lie in one lane of A.
func (t *translator) matrixSummation(x *matmul, depth, perLane int) summation {
	formats, width := t.does.Formats(), x.a.width
	isWMMA := t.in.unit == layout.WMMA
	switch processor := t.target.Processor(); {
	case !x.a.isFloat && isWMMA && t.floatGen() == arch.GFX11 && x.clamps:
		return summation{step: 16 / width, add: addIntegers}
	case !x.a.isFloat && isWMMA:
		return summation{step: depth / 2, add: addIntegers}
	case !x.a.isFloat:
		return summation{step: depth, add: addIntegers}
	case isWMMA:
		return t.dotSummation(formats[1], x.c.typ, 64/width)
	case formats[1] == layout.FormatF64:
		return summation{step: depth, add: fuseDoublesInTurn}
	case formats[1] == layout.FormatF32:
		return summation{step: depth, add: fuseSinglesInTurn}
	case processor == isa.GFX908:
		return summation{step: perLane, add: addExactly}
	case processor == isa.GFX90A:
		return summation{step: perLane, add: addAsCDNA2, flush: flushToPositive}
	case width <= 8:
		return summation{step: 16, add: addBytesAsCDNA3}
	}
	return summation{step: 128 / width, add: addAsCDNA3}
}

func addIntegers(a, b []factor, c float64, saturates bool) float64 {
	var sum float64 // exact
	for i := range a {
		sum += a[i].value * b[i].value
	}
	if saturates {
		return min(max(c+sum, math.MinInt32), math.MaxInt32)
	}
	return c + sum
}

func fuseDoublesInTurn(a, b []factor, c float64, _ bool) float64 {
	for i := range a {
		c = math.FMA(a[i].value, b[i].value, c)
	}
	return canonical(c)
}

func fuseSinglesInTurn(a, b []factor, c float64, _ bool) float64 {
	var env floatEnv
	for i := range a {
		sum := a[i].value*b[i].value + c
		if !roundsAsOnce(sum) {
			sum = env.fma(a[i].value, b[i].value, c)
		}
		c = float64(float32(sum))
	}
	return canonical(c)
}

// addExactly rounds once, to a single.
func addExactly(a, b []factor, c float64, _ bool) float64 {
	const allDigits = 600 // from the top of the largest product to the bottom of the smallest
	sum, isExact := c, true
	for i := range a {
		before, product := sum, a[i].value*b[i].value
		sum += product
		isExact = isExact && sum-before == product && sum-product == before
	}
	if isExact || !isFinite(sum) {
		return canonical(float64(float32(sum)))
	}
	exact := big.NewFloat(c).SetPrec(allDigits)
	for i := range a {
		exact.Add(exact, big.NewFloat(a[i].value*b[i].value))
	}
	rounded, _ := exact.Float32()
	return float64(rounded)
}
