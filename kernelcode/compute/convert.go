package compute

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// To converts x, or each of its elements, to a scalar type:
//
//   - An integer becomes another as in Go: it is extended by its own sign, or cut short.
//   - A float becomes an integer by rounding toward zero. That saturates, and a NaN gives 0.
//   - Any number becomes a float by rounding once, to the nearest; see [Type.Bits].
//   - A number becomes the [Bool] that says whether it is other than zero, and a Bool becomes 0 or 1.
func (x Value) To(t Type) Value {
	k := x.k
	if k == nil {
		return postpone(anything, t, func(xs []Value) Value { return xs[0].To(t) }, x)
	}
	defer k.enter().leave()
	switch {
	case !k.owns(x) || !k.isType(t):
		return Value{k: k}
	case t.shape() != 0 && t.shape() != x.typ.shape():
		return k.failf("To cannot make %v of %v (it converts element by element)", t, x.typ)
	case t.Elem() == x.typ.Elem():
		return x
	}
	to := t.Elem()
	return k.zip(to.shaped(x.typ.shape()), x.typ.Elem(), func(k *Builder, from Type, e operands) *ssa.Value { return k.convert(to, from, e[0]) }, x)
}

func (k *Builder) convert(to, from Type, x *ssa.Value) *ssa.Value {
	switch {
	case to == from:
		return x
	case from == Bool:
		return k.pick(x, k.constant(Int(1), to), k.constant(Int(0), to))
	case from.is(integers) && to == Bool:
		return k.isSet(x)
	case from.is(integers) && to.is(integers):
		return k.field(to, k.resize(x, to.words(), from.is(signeds)), 0)
	case from.is(integers):
		return k.integerToFloat(to, from, x)
	case from.bits() < 32:
		return k.convert(to, F32, k.toSingle(from, x))
	case to == Bool:
		return k.holds(from, jit.Ne, operands{x, k.f.Const(x.Words, 0)})
	case to.is(integers):
		return k.floatToInteger(to, from, x)
	case to == F64:
		return k.machine(isa.V_CVT_F64_F32, to, from, 1, x)
	case to == F32:
		return k.machine(isa.V_CVT_F32_F64, to, from, 1, x)
	case from == F64:
		x = roundToOdd(k.scalar(F64, x)).parts[0]
	}
	return k.fromSingle(to, x)
}

func (k *Builder) resize(x *ssa.Value, words uint8, signed bool) *ssa.Value {
	switch {
	case x.Words >= words:
		return k.part(x, 0, words)
	case signed:
		return k.pack(x, k.with(ssa.ShrS, x, 31))
	}
	return k.pack(x, k.word(0))
}

// roundToOdd returns a double as the bits of a single, whose last says whether any were lost.
// Rounding that again is like rounding once.
func roundToOdd(x Value) Value {
	single := x.To(F32)
	back, bits := single.To(F64), single.As(U32)
	bits = back.Abs().Gt(x.Abs()).Select(bits.Sub(Int(1)), bits)
	return back.Ne(x).Select(bits.Or(Int(1)), bits)
}

// portable is a conversion that package jit has a sequence for.
func (k *Builder) portable(to, from Type, x *ssa.Value) *ssa.Value {
	return k.add(ssa.Operation{Op: ssa.Convert, Words: to.words(), Type: scalars[from].jit, Imm: uint64(scalars[to].jit), Float: ssa.Float{IsFloat: to.is(floats)}}, x)
}

func (k *Builder) integerToFloat(to, from Type, x *ssa.Value) *ssa.Value {
	switch {
	case to == BF16 && from.bits() == 64: // past 53 bits the last 11 are rounded to odd, so that the double is exact
		const lost = 1<<11 - 1
		n := k.scalar(from, x)
		odd := n.Or(n.And(Int(lost)).Add(Int(lost))).Shr(Int(11)).Shl(Int(11))
		x = n.Abs().As(U64).Gt(Int(1<<53)).Select(odd, n).parts[0]
		fallthrough
	case to == BF16 && from.bits() == 32:
		return k.convert(to, F64, k.integerToFloat(F64, from, x))
	case to.bits() < 32: // what a single cannot hold exactly is far past the largest of these
		return k.fromSingle(to, k.integerToFloat(F32, from, x))
	case from.bits() == 64:
		return k.portable(to, from, x)
	}
	o := bySign(from, floatOp{F32: isa.V_CVT_F32_I32, F64: isa.V_CVT_F64_I32}, floatOp{F32: isa.V_CVT_F32_U32, F64: isa.V_CVT_F64_U32})
	return k.machine(o[to], to, from, 0, x)
}

// floatToInteger takes a single or a double. The hardware saturates at 32 bits, and gives 0 for a NaN.
func (k *Builder) floatToInteger(to, from Type, x *ssa.Value) *ssa.Value {
	if to.bits() == 64 {
		return k.portable(to, from, x)
	}
	o := bySign(to, floatOp{F32: isa.V_CVT_I32_F32, F64: isa.V_CVT_I32_F64}, floatOp{F32: isa.V_CVT_U32_F32, F64: isa.V_CVT_U32_F64})
	switch n := k.machine(o[from], to, from, 1, x); {
	case to.bits() == 32:
		return n
	case to.is(signeds):
		return k.with(ssa.MinS, k.with(ssa.MaxS, n, -to.signBit()), to.signBit()-1)
	default:
		return k.with(ssa.MinU, n, 1<<to.bits()-1)
	}
}

// toSingle widens a narrow float, which is exact.
func (k *Builder) toSingle(from Type, x *ssa.Value) *ssa.Value {
	switch from {
	case F16:
		return k.machine(isa.V_CVT_F32_F16, F32, F16, 1, x)
	case BF16:
		return k.with(ssa.Shl, x, 16)
	}
	wanted := [...]layout.Format{layout.FormatFP8, layout.FormatBF8, layout.FormatFP8FNUZ, layout.FormatBF8FNUZ}[from-F8E4M3]
	for _, inst := range [...]isa.Op{isa.V_CVT_F32_FP8, isa.V_CVT_F32_BF8} {
		if inst.On(k.Target()) && table.BehaviorOf(uint16(inst), arch.Target(k.Target())).Elements[1] == wanted {
			return k.opaque(inst, 1, true, x)
		}
	}
	if from == F8E5M2 { // the upper byte of a half
		return k.toSingle(F16, k.with(ssa.Shl, x, 8))
	}
	// In the place of a single's, the bits are right but for the bias, also where they are denormal.
	f, bits := &formats[from], k.scalar(U32, x)
	magnitude := bits.And(Int(0x7f))
	moved := magnitude.Shl(Int(int64(23 - f.fraction))).Or(bits.And(Int(0x80)).Shl(Int(24)))
	if f.nan == from.signBit() {
		magnitude = bits.And(Int(0xff))
	}
	return magnitude.Eq(Int(int64(f.nan))).Select(Float(math.NaN()), moved.As(F32).Mul(Float(math.Ldexp(1, 127-f.bias)))).parts[0]
}

// fromSingle rounds a single to a narrow float.
func (k *Builder) fromSingle(to Type, single *ssa.Value) *ssa.Value {
	switch {
	case to == F16:
		return k.machine(isa.V_CVT_F16_F32, F16, F32, 1, single)
	case to == BF16 && isa.V_CVT_PK_BF16_F32.On(k.Target()):
		return k.opaque(isa.V_CVT_PK_BF16_F32, 1, true, single, single)
	}
	f, x := &formats[to], k.scalar(F32, single)
	lost := Int(int64(23 - f.fraction))
	rounded := func(bits Value) Value {
		return bits.Add(bits.Shr(lost).And(Int(1))).Add(Int(1<<lost.constant/2 - 1)).Shr(lost)
	}
	if to == BF16 {
		return x.Ne(x).Select(Int(int64(f.nan)), rounded(x.As(U32))).parts[0]
	}
	// Scaled down to the format's bias, a denormal number would be rounded twice. Adding to it rounds it once.
	magnitude, leastNormal := x.Abs().Min(Float(to.Float(f.largest))), math.Ldexp(1, 1-f.bias)
	denormal := magnitude.Add(Float(math.Ldexp(leastNormal, 23-f.fraction))).As(U32).And(Int(0xff))
	bits := magnitude.Lt(Float(leastNormal)).Select(denormal, rounded(magnitude.As(U32).Sub(Int(int64(127-f.bias)<<23))))
	signed := bits.Or(x.As(U32).Shr(Int(24)).And(Int(0x80)))
	if f.nan == to.signBit() {
		signed = bits.Eq(Int(0)).Select(bits, signed)
	}
	return x.Ne(x).Select(Int(int64(f.nan)), signed).parts[0]
}
