package compute

import "math"

// format describes a float of 16 bits or fewer.
type format struct {
	fraction, bias int
	largest, nan   uint64 // the bits of the largest number, and of a NaN
	hasInfinity    bool   // its bits follow the largest number's
}

var formats = [...]format{
	F16: {10, 15, 0x7bff, 0x7e00, true}, BF16: {7, 127, 0x7f7f, 0x7fc0, true},
	F8E4M3: {3, 7, 0x7e, 0x7f, false}, F8E5M2: {2, 15, 0x7b, 0x7e, true},
	F8E4M3FNUZ: {3, 8, 0x7f, 0x80, false}, F8E5M2FNUZ: {2, 16, 0x7f, 0x80, false},
}

func (t Type) signBit() uint64 { return 1 << (t.bits() - 1) }

// Bits returns the bits of x as a float of t's element type. It rounds to the nearest, just as [Value.To] does: a
// 16-bit float overflows to infinity, and an 8-bit float saturates. If the element type is not a float, it returns 0.
func (t Type) Bits(x float64) uint64 {
	switch t = t.Elem(); {
	case !t.isValid() || !t.is(floats|storageFloats):
		return 0
	case t == F64:
		return math.Float64bits(x)
	case t == F32:
		return uint64(math.Float32bits(float32(x)))
	case math.IsNaN(x):
		return formats[t].nan
	}
	f, magnitude := &formats[t], min(math.Abs(x), 0x1p128)
	exponent := max(math.Ilogb(magnitude), 1-f.bias)
	// The hidden bit, and a carry out of the fraction, add themselves to the exponent.
	bits := uint64(exponent+f.bias-1)<<f.fraction + uint64(math.RoundToEven(math.Ldexp(magnitude, f.fraction-exponent)))
	if t.is(storageFloats) {
		bits = min(bits, f.largest)
	}
	if bits = min(bits, f.largest+1); math.Signbit(x) && bits|t.signBit() != f.nan {
		bits |= t.signBit()
	}
	return bits
}

// Float is the inverse of [Type.Bits]: it returns the number that the low bits stand for as a float of t's element
// type. If that is not a float, it returns a NaN.
func (t Type) Float(bits uint64) float64 {
	switch t = t.Elem(); {
	case !t.isValid() || !t.is(floats|storageFloats):
		return math.NaN()
	case t == F64:
		return math.Float64frombits(bits)
	case t == F32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	f, sign, magnitude := &formats[t], bits&t.signBit(), bits&(t.signBit()-1)
	exponent := max(int(magnitude>>f.fraction), 1)
	x := math.Ldexp(float64(magnitude-uint64(exponent-1)<<f.fraction), exponent-f.bias-f.fraction)
	switch {
	case f.hasInfinity && magnitude == f.largest+1:
		x = math.Inf(1)
	case magnitude > f.largest || sign|magnitude == f.nan:
		return math.NaN()
	}
	if sign != 0 {
		return -x
	}
	return x
}
