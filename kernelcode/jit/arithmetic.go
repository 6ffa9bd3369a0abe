package jit

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Add sets dst to x + y for integers of 32 or 64 bits. Floats have instructions, such as [Instructions.V_ADD_F32].
func (b *Builder) Add(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(adding, asInteger, dst, x, y)
}

// Sub sets dst to x - y for integers of 32 or 64 bits.
func (b *Builder) Sub(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(subtracting, asInteger, dst, x, y)
}

// Mul sets dst to x * y for integers of 32 or 64 bits. A pair takes the whole product of two 32-bit numbers.
func (b *Builder) Mul(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(multiplying, asInteger, dst, x, y)
}

// MulHi sets dst to the upper half of the product of x and y, in 32 or 64 bits. Like [Builder.Mul], it serves both
// signs. The product is signed if a source was declared signed or, in 32 bits, is a negative constant. Otherwise it
// is unsigned.
func (b *Builder) MulHi(dst, x, y operand.Any) operand.Any {
	b.enter()
	if !b.canCompute(dst, 2, x, y) {
		return dst
	}
	if (b.kindOf(x)|b.kindOf(y))&signed == 0 && (dst.Count() == 2 || !isNegative(x) && !isNegative(y) || b.f.Trusted) {
		x, y, _, _ = b.factors(x, y, asUnsigned, dst.Count())
		return b.setKind(b.compute(multiplyingHigh, dst, x, y), number)
	}
	x, y, xKind, yKind := b.factors(x, y, asSigned, dst.Count())
	if (xKind|yKind)&unsigned != 0 || xKind&(signed|integral) == 0 || yKind&(signed|integral) == 0 {
		b.failf("one source is signed, and the other may not be (Convert both to one type)")
	}
	b.signedHighProduct(dst, x, y)
	return b.setKind(dst, number|integral|signed)
}

// And sets dst to x & y, in 32 or 64 bits. It serves for lane masks too, as do Or, Xor and AndNot.
func (b *Builder) And(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.bitwise(anding, dst, x, y)
}

// Or sets dst to x | y, in 32 or 64 bits.
func (b *Builder) Or(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.bitwise(oring, dst, x, y)
}

// Xor sets dst to x ^ y, in 32 or 64 bits.
func (b *Builder) Xor(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.bitwise(xoring, dst, x, y)
}

// AndNot sets dst to x &^ y, in 32 or 64 bits.
func (b *Builder) AndNot(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.bitwise(clearing, dst, x, y)
}

// Shl sets dst to x << n, in 32 or 64 bits. As in all shifts, n counts modulo that width.
func (b *Builder) Shl(dst, x, n operand.Any) operand.Any {
	b.enter()
	return b.shifted(shiftLeft, asInteger, dst, x, n)
}

// ShrU sets dst to x >> n for an unsigned x, in 32 or 64 bits.
func (b *Builder) ShrU(dst, x, n operand.Any) operand.Any {
	b.enter()
	return b.shifted(shiftUnsigned, asUnsigned, dst, x, n)
}

// Shr sets dst to x >> n for a signed x, in 32 or 64 bits.
func (b *Builder) Shr(dst, x, n operand.Any) operand.Any {
	b.enter()
	return b.shifted(shiftSigned, asSigned, dst, x, n)
}

// Min sets dst to the lesser of two signed numbers, in 32 or 64 bits.
func (b *Builder) Min(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(leastSigned, asSigned, dst, x, y)
}

// Max sets dst to the greater of two signed numbers, in 32 or 64 bits.
func (b *Builder) Max(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(mostSigned, asSigned, dst, x, y)
}

// MinU sets dst to the lesser of two unsigned numbers, in 32 or 64 bits.
func (b *Builder) MinU(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(leastUnsigned, asUnsigned, dst, x, y)
}

// MaxU sets dst to the greater of two unsigned numbers, in 32 or 64 bits.
func (b *Builder) MaxU(dst, x, y operand.Any) operand.Any {
	b.enter()
	return b.arithmetic(mostUnsigned, asUnsigned, dst, x, y)
}

// operation is a portable operation on two integers.
type operation uint8

const (
	adding operation = iota
	subtracting
	multiplying
	multiplyingHigh
	anding
	oring
	xoring
	clearing
	shiftLeft
	shiftUnsigned
	shiftSigned
	leastSigned
	mostSigned
	leastUnsigned
	mostUnsigned
)

// forms holds the instructions of the operations that have one.
var forms = [...]struct{ scalar, scalar64, vector, vector64 isa.Op }{
	anding:        {isa.S_AND_B32, isa.S_AND_B64, isa.V_AND_B32, 0},
	oring:         {isa.S_OR_B32, isa.S_OR_B64, isa.V_OR_B32, 0},
	xoring:        {isa.S_XOR_B32, isa.S_XOR_B64, isa.V_XOR_B32, 0},
	clearing:      {isa.S_ANDN2_B32, isa.S_ANDN2_B64, 0, 0},
	shiftLeft:     {isa.S_LSHL_B32, isa.S_LSHL_B64, isa.V_LSHLREV_B32, isa.V_LSHLREV_B64},
	shiftUnsigned: {isa.S_LSHR_B32, isa.S_LSHR_B64, isa.V_LSHRREV_B32, isa.V_LSHRREV_B64},
	shiftSigned:   {isa.S_ASHR_I32, isa.S_ASHR_I64, isa.V_ASHRREV_I32, isa.V_ASHRREV_I64},
	leastSigned:   {isa.S_MIN_I32, 0, isa.V_MIN_I32, 0},
	mostSigned:    {isa.S_MAX_I32, 0, isa.V_MAX_I32, 0},
	leastUnsigned: {isa.S_MIN_U32, 0, isa.V_MIN_U32, 0},
	mostUnsigned:  {isa.S_MAX_U32, 0, isa.V_MAX_U32, 0},
}

func (b *Builder) compute(o operation, dst, x, y operand.Any) operand.Any {
	if !b.canCompute(dst, 2, x, y) || (o < anding || o > clearing) && !b.areIntegers(x, y) {
		return dst
	}
	if dst.Count() == 1 {
		x, y = word(x, 0), word(y, 0)
	}
	result := b.resultFor(dst)
	if dst.Count() == 2 && (dst != x && dst.Overlaps(x) || dst != y && dst.Overlaps(y)) {
		result = b.like(dst, 2)
	}
	switch o {
	case adding:
		b.sum(result, x, y)
	case subtracting:
		b.difference(result, x, y)
	case multiplying:
		b.product(result, x, y)
	case multiplyingHigh:
		b.highProduct(result, x, y)
	case shiftLeft, shiftUnsigned, shiftSigned:
		b.shift(o, result, x, y)
	case leastSigned, mostSigned, leastUnsigned, mostUnsigned:
		b.extreme(o, result, x, y)
	default:
		b.logic(o, result, x, y)
	}
	b.move(dst, result)
	return dst
}

// areIntegers fails for a floating-point constant: the program has taken this for arithmetic on floats.
func (b *Builder) areIntegers(x, y operand.Any) bool {
	if y.Kind() == operand.KindFloat {
		x = y
	}
	if x.Kind() == operand.KindFloat {
		b.failf("%v is no integer (for floats use the instructions, such as V_ADD_F32 and V_CMP_LT_F32)", x)
	}
	return x.Kind() != operand.KindFloat
}

// fresh computes into a new register of x's sort.
func (b *Builder) fresh(o operation, like, x, y operand.Any) operand.Any {
	return b.compute(o, b.like(like, like.Count()), x, y)
}

// commuted orders the sources of a commutative operation for the short encoding, whose second is a VGPR.
func commuted(x, y operand.Any) (first, second operand.Any) {
	if isVector(y) || x.IsConst() && !isVector(x) && !y.IsConst() {
		return x, y
	}
	return y, x
}

func (b *Builder) has(op isa.Op) bool { return op.On(b.config.Target) }

// noCarry returns a place for a carry that nothing reads.
func (b *Builder) noCarry() operand.Any {
	if b.config.Target.Has(isa.VOP3Literal) {
		return operand.Null
	}
	return b.Mask()
}

func (b *Builder) sum(dst, x, y operand.Any) {
	switch x, y = commuted(x, y); {
	case isZero(x) && !y.IsConst():
		b.move(dst, y)
	case dst.Count() == 1 && isScalar(dst):
		b.op(isa.S_ADD_I32, dst, y, x)
	case isScalar(dst):
		b.op(isa.S_ADD_U32, dst.At(0), word(y, 0), word(x, 0))
		b.op(isa.S_ADDC_U32, dst.At(1), word(y, 1), word(x, 1))
	case dst.Count() == 1 && b.has(isa.V_ADD_U32):
		b.op(isa.V_ADD_U32, dst, x, y)
	case dst.Count() == 1:
		b.op(isa.V_ADD_CO_U32, dst, b.noCarry(), x, y)
	case b.has(isa.V_LSHL_ADD_U64) && x.Count() != 1 && y.Count() != 1:
		b.op(isa.V_LSHL_ADD_U64, dst, b.wide(y), integer(0), b.wide(x))
	default:
		carry := b.Mask()
		b.op(isa.V_ADD_CO_U32, dst.At(0), carry, word(x, 0), word(y, 0))
		x, y = commuted(word(x, 1), word(y, 1))
		b.op(isa.V_ADDC_CO_U32, dst.At(1), carry, x, y, carry)
	}
}

func (b *Builder) difference(dst, x, y operand.Any) {
	narrow, low, high := isa.V_SUB_U32, isa.V_SUB_CO_U32, isa.V_SUBB_CO_U32
	if isVector(x) && !isVector(y) {
		x, y, narrow, low, high = y, x, isa.V_SUBREV_U32, isa.V_SUBREV_CO_U32, isa.V_SUBBREV_CO_U32
	}
	switch {
	case dst.Count() == 1 && isScalar(dst):
		b.op(isa.S_SUB_I32, dst, x, y)
	case isScalar(dst):
		b.op(isa.S_SUB_U32, dst.At(0), word(x, 0), word(y, 0))
		b.op(isa.S_SUBB_U32, dst.At(1), word(x, 1), word(y, 1))
	case dst.Count() == 1 && b.has(narrow):
		b.op(narrow, dst, x, y)
	case dst.Count() == 1:
		b.op(low, dst, b.noCarry(), x, y)
	default:
		borrow := b.Mask()
		b.op(low, dst.At(0), borrow, word(x, 0), word(y, 0))
		b.op(high, dst.At(1), borrow, word(x, 1), word(y, 1), borrow)
	}
}

// log2 returns n if x is the constant 2ⁿ in so many registers.
func log2(x operand.Any, count int) (int, bool) {
	n := x.Bits()
	if count == 1 {
		n = uint64(uint32(n))
	}
	return bits.TrailingZeros64(n), bits.OnesCount64(n) == 1
}

func (b *Builder) product(dst, x, y operand.Any) {
	if y.IsConst() {
		x, y = y, x
	}
	n, isPower := log2(x, dst.Count())
	switch {
	case isPower:
		b.shift(shiftLeft, dst, y, integer(n))
	case dst.Count() == 1 && isScalar(dst):
		b.op(isa.S_MUL_I32, dst, y, x)
	case dst.Count() == 1:
		b.op(isa.V_MUL_LO_U32, dst, y, x)
	default:
		result := b.resultFor(dst, x, y)
		b.multiplyAdd(result, word(x, 0), word(y, 0), integer(0))
		for _, cross := range [...][2]operand.Any{{word(x, 0), word(y, 1)}, {word(x, 1), word(y, 0)}} {
			if !isZero(cross[0]) && !isZero(cross[1]) {
				b.sum(result.At(1), result.At(1), b.fresh(multiplying, result.At(1), cross[0], cross[1]))
			}
		}
		b.move(dst, result)
	}
}

// multiplyAdd sets a pair, which is none of the sources, to the unsigned product of two words plus a 64-bit number.
func (b *Builder) multiplyAdd(dst, x, y, addend operand.Any) {
	if !isScalar(dst) {
		b.op(isa.V_MAD_U64_U32, dst, b.noCarry(), x, y, b.wide(addend))
		return
	}
	b.highProduct(dst.At(1), x, y)
	b.op(isa.S_MUL_I32, dst.At(0), x, y)
	if !isZero(addend) {
		b.sum(dst, dst, addend)
	}
}

func (b *Builder) highProduct(dst, x, y operand.Any) {
	switch {
	case dst.Count() == 2:
		// No sum overflows: (2³²-1)² + 2·(2³²-1) is 2⁶⁴-1.
		low, first, second, high := b.like(dst, 1), b.like(dst, 2), b.like(dst, 2), b.like(dst, 2)
		b.highProduct(low, word(x, 0), word(y, 0))
		b.multiplyAdd(first, word(x, 1), word(y, 0), low)
		b.multiplyAdd(second, word(x, 0), word(y, 1), first.At(0))
		b.multiplyAdd(high, word(x, 1), word(y, 1), first.At(1))
		b.sum(dst, high, second.At(1))
	case !isScalar(dst):
		b.op(isa.V_MUL_HI_U32, dst, x, y)
	case b.has(isa.S_MUL_HI_U32):
		b.op(isa.S_MUL_HI_U32, dst, x, y)
	default:
		b.moveUniform(dst, b.op(isa.V_MUL_HI_U32, b.VGPR(), x, y))
	}
}

func (b *Builder) signedHighProduct(dst, x, y operand.Any) {
	if dst.Count() == 1 && !isScalar(dst) && b.areIntegers(x, y) {
		b.move(dst, b.op(isa.V_MUL_HI_I32, b.VGPR(), word(x, 0), word(y, 0)))
		return
	}
	// Taken as unsigned, a negative factor adds the other one to the upper half.
	high, last := b.fresh(multiplyingHigh, dst, x, y), integer(32*dst.Count()-1)
	for _, f := range [...][2]operand.Any{{x, y}, {y, x}} {
		b.compute(subtracting, high, high, b.fresh(anding, dst, b.fresh(shiftSigned, dst, f[0], last), f[1]))
	}
	b.move(dst, high)
}

func (b *Builder) logic(o operation, dst, x, y operand.Any) {
	switch {
	case dst.Count() == 2 && isScalar(dst) && isWhole(x) && isWhole(y):
		b.op(forms[o].scalar64, dst, b.wide(x), b.wide(y))
	case dst.Count() == 2:
		b.logic(o, dst.At(0), word(x, 0), word(y, 0))
		b.logic(o, dst.At(1), word(x, 1), word(y, 1))
	case o == clearing && y.IsConst():
		b.logic(anding, dst, x, bits32(^uint32(y.Bits())))
	case o == clearing && !isScalar(dst):
		b.op(isa.V_BFI_B32, dst, y, integer(0), x)
	case o != anding && isZero(y) || o == anding && y == integer(-1):
		b.move(dst, x)
	case o == anding && isZero(y):
		b.move(dst, y)
	case isScalar(dst):
		b.op(forms[o].scalar, dst, x, y)
	default:
		x, y = commuted(x, y)
		b.op(forms[o].vector, dst, x, y)
	}
}

func (b *Builder) extreme(o operation, dst, x, y operand.Any) {
	switch x, y = commuted(x, y); {
	case dst.Count() == 2:
		x, y = b.wide(x), b.wide(y)
		b.choose(dst, b.compare(x, [...]Relation{Lt, Gt, LtU, GtU}[o-leastSigned], y), x, y)
	case isScalar(dst):
		b.op(forms[o].scalar, dst, x, y)
	default:
		b.op(forms[o].vector, dst, x, y)
	}
}

// isWhole reports whether a 64-bit operand can take x without a move.
func isWhole(x operand.Any) bool {
	n, isInt := x.Int()
	return x.Count() == 2 || isInt && isInline(n)
}

func (b *Builder) shift(o operation, dst, x, n operand.Any) {
	if n = word(n, 0); n.IsConst() {
		n = integer(int(n.Bits() % uint64(32*dst.Count())))
	}
	switch f := forms[o]; {
	case isZero(n) && !x.IsConst():
		b.move(dst, x)
	case dst.Count() == 1 && isScalar(dst):
		b.op(f.scalar, dst, x, n)
	case dst.Count() == 1:
		b.op(f.vector, dst, n, x)
	case isScalar(dst):
		b.op(f.scalar64, dst, b.wide(x), n)
	default:
		b.op(f.vector64, dst, n, b.wide(x))
	}
}
