package front

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// Halves are computed as wider floats, which have enough bits that rounding twice does no harm.

const (
	halfSign     = 0x8000
	halfExponent = 0x7c00
)

func (t *translator) isTinyHalf(x *ir.Value) *ir.Value {
	return t.not(t.isSet(t.opWith(ir.And, x, halfExponent)))
}

func (t *translator) flushHalfIf(ftz bool, x *ir.Value) *ir.Value {
	if !ftz {
		return x
	}
	return t.pick(t.isTinyHalf(x), t.opWith(ir.And, x, halfSign), x)
}

func (t *translator) widenHalf(x *ir.Value, ftz bool) *ir.Value {
	x = t.flushHalfIf(ftz, t.field(x, 0, 16, false))
	f := ir.Float{Mode: mode(2, syntax.NoRounding, false), IsFloat: true}
	return t.add(ir.Operation{Op: ir.Machine, Inst: isa.V_CVT_F32_F16, Words: 1, Float: f}, x)
}

// narrowToHalf takes a single or a double.
func (t *translator) narrowToHalf(x *ir.Value, r syntax.Rounding, ftz bool) *ir.Value {
	if x.Words == 2 {
		// Rounding to odd keeps what the second rounding needs to know.
		cut := t.narrow(x, syntax.Zero)
		x = t.op(ir.Or, cut, t.oneIf(t.holds(ir.NotEqual, exact(x), t.widen(cut), x), 1))
	}
	return t.flushHalfIf(ftz, t.field(t.fromFloat(isa.V_CVT_F16_F32, 1, true, bothModes(r), x), 0, 16, false))
}

func (t *translator) half(in *syntax.Instruction, s []*ir.Value) *ir.Value {
	switch in.Opcode {
	case "abs":
		return t.opWith(ir.And, s[0], halfSign-1)
	case "neg":
		return t.opWith(ir.Xor, s[0], halfSign)
	case "copysign":
		return t.blend(t.word(halfSign), s[1], s[0])
	}
	wide := *in
	wide.Type.Bits, wide.FTZ = 32, false
	for i := range s {
		if s[i] = t.widenHalf(s[i], in.FTZ); len(s) == 3 {
			s[i], wide.Type.Bits = t.widen(s[i]), 64
		}
	}
	result := t.narrowToHalf(t.float(&wide, s), t.rounding(in), in.FTZ)
	if in.Opcode == "fract" {
		const one = 0x3c00
		result = t.pick(t.compare(ir.Equal, result, t.word(one)), t.word(one-1), result)
	}
	return result
}

func (t *translator) classify(x *ir.Value, of syntax.Type, classes *ir.Value) *ir.Value {
	if of.Bits != 16 {
		return t.isClass(x, classes)
	}
	// A conversion would change the class of a subnormal number or a signaling NaN. This single has the half's.
	exponent := t.opWith(ir.And, x, halfExponent)
	isSpecial := t.compare(ir.Equal, exponent, t.word(halfExponent))
	single := t.op(ir.Or, t.shift(ir.Shl, t.field(x, 0, 15, false), 13), t.shift(ir.Shl, t.opWith(ir.And, x, halfSign), 16))
	return t.isClass(t.pick(isSpecial, t.opWith(ir.Or, single, 0x7f800000), single), classes)
}
