package front

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// The hardware only approximates quotients and square roots. These are correctly rounded.

func (t *translator) divide(a, b *ir.Value, r syntax.Rounding) *ir.Value {
	q := t.add(ir.Operation{Op: ir.FloatDiv, Words: a.Words, Float: ir.Float{Mode: nearest(a), IsFloat: true}}, a, b)
	if r == syntax.Near {
		return q
	}
	// With the exponents taken out, the remainder cannot underflow.
	scaled := t.scale(t.magnitude(q), t.op(ir.Sub, t.exponent(b), t.exponent(a)))
	return t.redirect(q, t.residue(t.mantissa(a), scaled, t.mantissa(b)), r)
}

func (t *translator) exponent(x *ir.Value) *ir.Value {
	return t.fromFloat(floatExponent.of(x), 1, false, exact(x), x)
}

func (t *translator) mantissa(x *ir.Value) *ir.Value {
	return t.arithmetic(floatMantissa, exact(x), t.magnitude(x))
}

func (t *translator) fma(a, b, c *ir.Value) *ir.Value {
	return t.arithmetic(floatFMA, nearest(a), a, b, c)
}

// residue returns x - a*b.
func (t *translator) residue(x, a, b *ir.Value) *ir.Value { return t.fma(t.minus(a), b, x) }

// redirect turns the nearest result into that of another rounding. The residue is positive if the true magnitude is larger.
func (t *translator) redirect(x, residue *ir.Value, r syntax.Rounding) *ir.Value {
	away, zero := t.Const(0, 0), t.like(x, 0)
	if r != syntax.Zero {
		away = t.opWith(ir.Xor, t.isNegative(x), either[int64](r == syntax.Up, 1, 0))
	}
	larger := t.pick(t.holds(ir.Greater, exact(x), residue, zero), t.opWith(ir.Add, x, 1), x)
	smaller := t.pick(t.holds(ir.Less, exact(x), residue, zero), t.opWith(ir.Add, x, -1), x)
	return t.pick(away, larger, smaller)
}

func (t *translator) squareRoot(x *ir.Value, r syntax.Rounding) *ir.Value {
	// A small number is scaled up, so that the residues below are not subnormal.
	least, boost := either(x.Words == 1, 0x1p-64, 0x1p-512), either(x.Words == 1, 48, 256)
	isSmall := t.holds(ir.Less, anyMode, x, t.floatLike(x, least))
	y := t.scale(x, t.pick(isSmall, t.word(2*boost), t.word(0)))
	root := either(x.Words == 1, t.singleRoot, t.doubleRoot)(y)
	if r != syntax.Near {
		root = t.redirect(root, t.residue(y, root, root), r)
	}
	root = t.scale(root, t.pick(isSmall, t.word(-boost), t.word(0)))
	return t.pick(t.isClass(x, t.word(classZero|classPlusInf)), x, root)
}

// singleRoot corrects the hardware's root, which is off by at most one place, by Tuckerman's test.
func (t *translator) singleRoot(x *ir.Value) *ir.Value {
	root, zero := t.native("nsqrt", []*ir.Value{x}), t.word(0)
	below, above := t.opWith(ir.Add, root, -1), t.opWith(ir.Add, root, 1)
	lower := t.pick(t.holds(ir.Less|ir.Equal, exact(x), t.residue(x, below, root), zero), below, root)
	return t.pick(t.holds(ir.Greater, exact(x), t.residue(x, above, root), zero), above, lower)
}

// doubleRoot refines the reciprocal root by one step of Goldschmidt's and two of Newton's.
func (t *translator) doubleRoot(x *ir.Value) *ir.Value {
	estimate, oneHalf := t.arithmetic(floatOp{1: isa.V_RSQ_F64}, anyMode, x), t.floatLike(x, 0.5)
	root, halfInverse := t.arithmetic(floatMul, nearest(x), x, estimate), t.arithmetic(floatMul, nearest(x), estimate, oneHalf)
	off := t.residue(oneHalf, halfInverse, root)
	root, halfInverse = t.fma(root, off, root), t.fma(halfInverse, off, halfInverse)
	for range 2 {
		root = t.fma(t.residue(x, root, root), halfInverse, root)
	}
	return root
}
