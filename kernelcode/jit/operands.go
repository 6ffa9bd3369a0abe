package jit

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// This file holds the portable methods to the kinds of their sources, and works out the kinds of their results.

// reading is how a method takes a source.
type reading uint8

const (
	asBits    reading = iota
	asInteger         // of either sign
	asSigned
	asUnsigned
)

// source checks a number that is to have so many registers. It returns it as the instructions can take it, with its kind.
func (b *Builder) source(x operand.Any, how reading, count int) (operand.Any, kind) {
	switch {
	case x.IsConst():
		return b.constant(x, how, count)
	case isSCC(x): // the method's own instructions may overwrite it
		return b.op(isa.S_MOV_B32, b.SGPR(), x), number | integral
	}
	rulesOut, isNarrow := laneMask, x.Count() == 1 && count == 2
	if how != asBits {
		rulesOut |= float
	}
	extendsSign := isNarrow && (how == asInteger || how == asSigned) && b.isSigned(x)
	switch {
	case extendsSign:
		rulesOut |= b.signConflict(x)
	case isNarrow && how == asSigned:
		b.failf("%v has 32 bits, and this signed operation has 64 (for unsigned numbers, such as ids, use the name that ends in U; or Convert it from I32 or U32)", x)
	case isNarrow:
		rulesOut |= signed
	}
	k := b.require(x, rulesOut)
	if extendsSign {
		x = b.signExtended(x)
	}
	return x, k
}

// isSigned reports whether 32 bits are extended by their sign.
func (b *Builder) isSigned(x operand.Any) bool {
	k := b.kindOf(x)
	return k&signed != 0 || k&(looksSigned|unsigned) == looksSigned
}

// signConflict returns the kind that makes it wrong to take x for signed, as far as x was declared so.
func (b *Builder) signConflict(x operand.Any) kind {
	if b.kindOf(x)&signed != 0 {
		return unsigned
	}
	return 0
}

func (b *Builder) signExtended(x operand.Any) operand.Any {
	pair := b.like(x, 2)
	if inner(x).Mods() == 0 {
		b.resizeInteger(pair, I64, x, I32)
	}
	return pair
}

func (b *Builder) constant(c operand.Any, how reading, count int) (operand.Any, kind) {
	n, isInt := c.Int()
	switch {
	case b.f.Trusted || inner(c).Mods() != 0:
	case inner(c).Kind() == value.Lit32 && count == 2:
		c = operand.Int(int64(c.Bits()))
	case c.Kind() == operand.KindFloat && how == asBits && count == 2 && !is64(c):
		b.failf("%v has fewer than the 64 bits that are needed (use operand.F64, or an operand.Int of its bits)", c)
	case isInt && how == asSigned && count == 1 && n > math.MaxInt32 && n <= math.MaxUint32:
		b.failf("%v is no signed number of 32 bits (use the method or the Relation that ends in U, or write %d)", c, int32(n))
	}
	if c.Bits() > math.MaxInt32 && c.Bits() <= math.MaxUint32 && count == 1 && how != asBits {
		return c, number | integral | unsigned
	}
	return c, number | integral
}

// sumKind is the kind of a sum, a difference or a product.
func sumKind(x, y kind) kind {
	k := number | large | (x|y)&(signed|looksSigned|unsigned) | x&y&integral
	if k&unsigned != 0 {
		k &^= looksSigned
	}
	return k
}

// isSmall reports whether a source is far from 2³¹, as the id of a work-item in its group is.
func isSmall(x operand.Any, k kind) bool {
	const far = 1 << 15
	n, _ := x.Int()
	return k == number|integral && n > -far && n < far
}

func isNegative(x operand.Any) bool {
	n, _ := x.Int()
	return n < 0
}

// resultKind is the kind of a minimum, a quotient or the like, which says itself whether it is signed.
func resultKind(how reading, x, y kind) kind {
	k := number | large | x&y&integral
	switch {
	case how == asUnsigned:
		return k
	case (x|y)&signed != 0:
		return k | signed
	}
	return k | looksSigned
}

// integers checks the sources of an operation on two integers.
func (b *Builder) integers(x, y operand.Any, how reading, count int) (_, _ operand.Any, xKind, yKind kind) {
	first, xKind := b.source(x, how, count)
	second, yKind := b.source(y, how, count)
	// With an integer, the result of a floating-point instruction may well be in a trick on its bits.
	switch {
	case how == asBits:
	case xKind&looksFloat != 0 && yKind&(looksFloat|loaded) != 0:
		b.refuseKind(b.site, x, looksFloat)
	case yKind&looksFloat != 0 && xKind&loaded != 0:
		b.refuseKind(b.site, y, looksFloat)
	}
	return first, second, xKind, yKind
}

// factors is integers for a product or a quotient, which no trick makes of a float.
func (b *Builder) factors(x, y operand.Any, how reading, count int) (_, _ operand.Any, xKind, yKind kind) {
	for _, v := range [...]operand.Any{x, y} {
		if b.kindOf(v)&looksFloat != 0 {
			b.refuseKind(b.site, v, looksFloat)
		}
	}
	return b.integers(x, y, how, count)
}

// arithmetic is compute for the program's own operands, where they are two integers.
func (b *Builder) arithmetic(o operation, how reading, dst, x, y operand.Any) operand.Any {
	if !b.canCompute(dst, 2, x, y) {
		return dst
	}
	check := b.integers
	if o == multiplying {
		check = b.factors
	} else if how != asInteger {
		b.checkCompared(x, y)
	}
	first, second, xKind, yKind := check(x, y, how, dst.Count())
	if b.compute(o, dst, first, second); how == asInteger {
		k := sumKind(xKind, yKind)
		if isSmall(x, xKind) && isSmall(y, yKind) && (o == subtracting || isNegative(x) || isNegative(y)) {
			k |= looksSigned // as for the left neighbour of a work-item
		}
		return b.derive(dst, k, signed, x, y)
	}
	return b.setKind(dst, resultKind(how, xKind, yKind))
}

// shifted is compute for the program's own operands of a shift, which may work on the bits of a float.
func (b *Builder) shifted(o operation, how reading, dst, x, n operand.Any) operand.Any {
	if !b.canCompute(dst, 2, x, n) {
		return dst
	}
	if dst.Count() == max(x.Count(), 1) && !x.IsConst() || b.kindOf(x)&float != 0 && how != asSigned {
		how = asBits
	}
	x, k := b.source(x, how, dst.Count())
	n, _ = b.source(n, asInteger, 1)
	switch b.compute(o, dst, x, n); o {
	case shiftLeft:
		return b.derive(dst, sumKind(k, 0), signed, x, Off)
	case shiftSigned:
		return b.setKind(dst, resultKind(asSigned, k, k))
	}
	return b.setKind(dst, number)
}

// bitwise is compute for the program's own operands, where they are two numbers or two lane masks.
func (b *Builder) bitwise(o operation, dst, x, y operand.Any) operand.Any {
	if !b.canCompute(dst, 2, x, y) {
		return dst
	}
	if b.areMasks(dst, x, y) {
		x, y = b.maskSource(x), b.maskSource(y)
		return b.setKind(b.compute(o, dst, x, y), laneMask)
	}
	first, xKind := b.source(x, asBits, dst.Count())
	second, yKind := b.source(y, asBits, dst.Count())
	k := (xKind | yKind) & (signed | unsigned)
	isPositive := func(c operand.Any) bool { return c.IsConst() && c.Bits() <= math.MaxInt32 }
	switch {
	case o == anding && (isPositive(x) || isPositive(y)):
		k = 0
	case k&signed != 0 && xKind&yKind&integral == 0: // as in a hash
		k |= unsigned
	}
	if (b.kindOf(x)|b.kindOf(y))&number != 0 {
		k |= number
	}
	return b.derive(b.compute(o, dst, first, second), k, laneMask|number, x, y)
}

// isMask reports whether x is the whole of a [Builder.Mask].
func (b *Builder) isMask(x operand.Any) bool {
	return b.hasTrait(x, mir.LaneMask) && x.Count() == b.f.MaskWidth()
}

// areMasks reports whether a method that sets dst from x and y works on lane masks.
func (b *Builder) areMasks(dst, x, y operand.Any) bool {
	return isScalar(dst) && dst.Count() == b.f.MaskWidth() &&
		((b.kindOf(x)|b.kindOf(y))&laneMask != 0 || b.isMask(dst) && !b.f.Trusted)
}

// maskSource checks what is to be combined with a lane mask.
func (b *Builder) maskSource(x operand.Any) operand.Any {
	switch {
	case isSCC(x):
		return b.maskOfSCC(mir.ReadsSCC)
	case b.f.IsUniformConstant(inner(x)):
	case x.IsConst():
		b.failf("%v is no truth for all lanes (that is 0 or -1; Mov a constant with a bit for each lane to a Mask)", x)
	case x.Count() != b.f.MaskWidth():
		b.refuseKind(b.site, x, number)
	default:
		b.require(x, number)
	}
	return x
}

// copied checks what Mov or Select puts in dst, and returns it as the instructions can take it, with its kind.
func (b *Builder) copied(dst, src operand.Any) (operand.Any, kind) {
	switch {
	case src.IsConst():
		return src, constantKind(src)
	case isScalar(dst) && b.kindOf(src)&laneMask != 0:
		return src, b.kindOf(src)
	case src.Count() == 1 && dst.Count() == 2 && b.kindOf(src)&float == 0:
		return b.source(src, asInteger, 2)
	}
	return b.source(src, asBits, src.Count())
}

// floatOperand fails for what is known to be no single or double.
func (b *Builder) floatOperand(x operand.Any) operand.Any {
	if n, isInt := x.Int(); isInt && n != 0 {
		b.failf("%v is an integer, and no float (use operand.F32 or operand.F64)", x)
	}
	b.require(x, laneMask|integral|half)
	return x
}

// checkStored fails for a register that is known to hold no value of a type, nor the bits of one.
func (b *Builder) checkStored(x operand.Any, t Type) {
	rulesOut := wideFloat
	if t.Size() >= 4 {
		rulesOut = 0
	}
	if t.isFloat() {
		rulesOut |= integral
	}
	if t == F32 {
		rulesOut |= half
	}
	b.require(x, rulesOut)
}

// checkCompared fails for the result of a floating-point instruction beside a plain integer. Tricks on a float's
// bits compare it with 0, or with the bits of another.
func (b *Builder) checkCompared(x, y operand.Any) {
	kindOf := func(v operand.Any) kind { return b.kindOf(v) | constantKind(v) }
	for _, pair := range [...][2]operand.Any{{x, y}, {y, x}} {
		if b.kindOf(pair[0])&looksFloat != 0 && kindOf(pair[1])&integral != 0 {
			b.refuseKind(b.site, pair[0], looksFloat)
		}
	}
}
