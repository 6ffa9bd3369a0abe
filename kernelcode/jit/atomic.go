package jit

import (
	"cmp"

	memory "github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// AtomicOp is what an atomic operation does to a number in memory.
type AtomicOp uint8

// The operations. Those that end in U are for unsigned numbers.
const (
	AtomicAdd  AtomicOp = AtomicOp(memory.Add)
	AtomicSub  AtomicOp = AtomicOp(memory.Sub)
	AtomicAnd  AtomicOp = AtomicOp(memory.And)
	AtomicOr   AtomicOp = AtomicOp(memory.Or)
	AtomicXor  AtomicOp = AtomicOp(memory.Xor)
	AtomicMin  AtomicOp = AtomicOp(memory.Min)
	AtomicMax  AtomicOp = AtomicOp(memory.Max)
	AtomicMinU AtomicOp = AtomicOp(memory.MinU)
	AtomicMaxU AtomicOp = AtomicOp(memory.MaxU)
	AtomicSwap AtomicOp = AtomicOp(memory.Swap)
	// AtomicInc adds one, but stores zero if the old value is at least the operand.
	AtomicInc AtomicOp = AtomicOp(memory.Inc)
	// AtomicDec subtracts one, but stores the operand if the old value is zero or above the operand.
	AtomicDec   AtomicOp = AtomicOp(memory.Dec)
	compareSwap AtomicOp = AtomicOp(memory.CompareSwap)
)

// atomics is by operation, and then by width.
var atomics = [...][2]struct{ global, flat, lds, ldsReturning isa.Op }{
	AtomicAdd: {
		{isa.GLOBAL_ATOMIC_ADD, isa.FLAT_ATOMIC_ADD, isa.DS_ADD_U32, isa.DS_ADD_RTN_U32},
		{isa.GLOBAL_ATOMIC_ADD_X2, isa.FLAT_ATOMIC_ADD_X2, isa.DS_ADD_U64, isa.DS_ADD_RTN_U64},
	},
	AtomicSub: {
		{isa.GLOBAL_ATOMIC_SUB, isa.FLAT_ATOMIC_SUB, isa.DS_SUB_U32, isa.DS_SUB_RTN_U32},
		{isa.GLOBAL_ATOMIC_SUB_X2, isa.FLAT_ATOMIC_SUB_X2, isa.DS_SUB_U64, isa.DS_SUB_RTN_U64},
	},
	AtomicAnd: {
		{isa.GLOBAL_ATOMIC_AND, isa.FLAT_ATOMIC_AND, isa.DS_AND_B32, isa.DS_AND_RTN_B32},
		{isa.GLOBAL_ATOMIC_AND_X2, isa.FLAT_ATOMIC_AND_X2, isa.DS_AND_B64, isa.DS_AND_RTN_B64},
	},
	AtomicOr: {
		{isa.GLOBAL_ATOMIC_OR, isa.FLAT_ATOMIC_OR, isa.DS_OR_B32, isa.DS_OR_RTN_B32},
		{isa.GLOBAL_ATOMIC_OR_X2, isa.FLAT_ATOMIC_OR_X2, isa.DS_OR_B64, isa.DS_OR_RTN_B64},
	},
	AtomicXor: {
		{isa.GLOBAL_ATOMIC_XOR, isa.FLAT_ATOMIC_XOR, isa.DS_XOR_B32, isa.DS_XOR_RTN_B32},
		{isa.GLOBAL_ATOMIC_XOR_X2, isa.FLAT_ATOMIC_XOR_X2, isa.DS_XOR_B64, isa.DS_XOR_RTN_B64},
	},
	AtomicMin: {
		{isa.GLOBAL_ATOMIC_SMIN, isa.FLAT_ATOMIC_SMIN, isa.DS_MIN_I32, isa.DS_MIN_RTN_I32},
		{isa.GLOBAL_ATOMIC_SMIN_X2, isa.FLAT_ATOMIC_SMIN_X2, isa.DS_MIN_I64, isa.DS_MIN_RTN_I64},
	},
	AtomicMax: {
		{isa.GLOBAL_ATOMIC_SMAX, isa.FLAT_ATOMIC_SMAX, isa.DS_MAX_I32, isa.DS_MAX_RTN_I32},
		{isa.GLOBAL_ATOMIC_SMAX_X2, isa.FLAT_ATOMIC_SMAX_X2, isa.DS_MAX_I64, isa.DS_MAX_RTN_I64},
	},
	AtomicMinU: {
		{isa.GLOBAL_ATOMIC_UMIN, isa.FLAT_ATOMIC_UMIN, isa.DS_MIN_U32, isa.DS_MIN_RTN_U32},
		{isa.GLOBAL_ATOMIC_UMIN_X2, isa.FLAT_ATOMIC_UMIN_X2, isa.DS_MIN_U64, isa.DS_MIN_RTN_U64},
	},
	AtomicMaxU: {
		{isa.GLOBAL_ATOMIC_UMAX, isa.FLAT_ATOMIC_UMAX, isa.DS_MAX_U32, isa.DS_MAX_RTN_U32},
		{isa.GLOBAL_ATOMIC_UMAX_X2, isa.FLAT_ATOMIC_UMAX_X2, isa.DS_MAX_U64, isa.DS_MAX_RTN_U64},
	},
	AtomicSwap: {
		{isa.GLOBAL_ATOMIC_SWAP, isa.FLAT_ATOMIC_SWAP, 0, isa.DS_WRXCHG_RTN_B32},
		{isa.GLOBAL_ATOMIC_SWAP_X2, isa.FLAT_ATOMIC_SWAP_X2, 0, isa.DS_WRXCHG_RTN_B64},
	},
	AtomicInc: {
		{isa.GLOBAL_ATOMIC_INC, isa.FLAT_ATOMIC_INC, isa.DS_INC_U32, isa.DS_INC_RTN_U32},
		{isa.GLOBAL_ATOMIC_INC_X2, isa.FLAT_ATOMIC_INC_X2, isa.DS_INC_U64, isa.DS_INC_RTN_U64},
	},
	AtomicDec: {
		{isa.GLOBAL_ATOMIC_DEC, isa.FLAT_ATOMIC_DEC, isa.DS_DEC_U32, isa.DS_DEC_RTN_U32},
		{isa.GLOBAL_ATOMIC_DEC_X2, isa.FLAT_ATOMIC_DEC_X2, isa.DS_DEC_U64, isa.DS_DEC_RTN_U64},
	},
	compareSwap: {
		{isa.GLOBAL_ATOMIC_CMPSWAP, isa.FLAT_ATOMIC_CMPSWAP, isa.DS_CMPST_B32, isa.DS_CMPST_RTN_B32},
		{isa.GLOBAL_ATOMIC_CMPSWAP_X2, isa.FLAT_ATOMIC_CMPSWAP_X2, isa.DS_CMPST_B64, isa.DS_CMPST_RTN_B64},
	},
}

// Atomic applies an operation to the integer at a, which has the width of x: 32 or 64 bits. It sets dst to the old
// value, unless dst is [Off]. It orders no other access: see [Builder.Release]. With the scope [System], any
// operation but adding, subtracting and swapping becomes a loop of compare-and-swap, since PCIe has no other atomics.
func (b *Builder) Atomic(op AtomicOp, dst operand.VReg, a Address, x operand.Any) operand.VReg {
	b.enter()
	switch onBits := op == AtomicSwap || op >= AtomicAnd && op <= AtomicXor; {
	case op < AtomicAdd || op >= compareSwap:
		b.failf("%d is no AtomicOp", op)
	case x.Kind() == operand.KindFloat && !onBits:
		b.failf("%v is no integer (use AtomicFloat)", x)
	default:
		how := asInteger
		switch {
		case onBits:
			how = asBits
		case op == AtomicMin || op == AtomicMax:
			how = asSigned
		}
		b.atomic(op, dst, a, b.atomicSource(x, how, dst.Count()), Off)
	}
	return b.setKind(dst, number|b.kindOf(x)&(signed|unsigned))
}

// atomicSource checks an operand of an atomic operation. A constant gets as many registers as the others have.
func (b *Builder) atomicSource(x operand.Any, how reading, others int) operand.Any {
	if how != asBits {
		b.require(x, looksFloat)
	}
	x, _ = b.source(x, how, cmp.Or(x.Count(), others, 1))
	return x
}

// floatAtomics has the arithmetic of AtomicFloat, in single and in double precision.
var floatAtomics = map[AtomicOp][2]isa.Op{
	AtomicAdd: {isa.V_ADD_F32, isa.V_ADD_F64},
	AtomicMin: {isa.V_MIN_F32, isa.V_MIN_F64},
	AtomicMax: {isa.V_MAX_F32, isa.V_MAX_F64},
}

// AtomicFloat is [Builder.Atomic] with [AtomicAdd], [AtomicMin] or [AtomicMax] for a float: a double if dst
// or x is a pair or x is an [operand.F64], and else a single. x may have modifiers. It repeats a compare-and-swap
// until that succeeds, since few targets have such instructions for all memory. So let few lanes meet at one address.
func (b *Builder) AtomicFloat(op AtomicOp, dst operand.VReg, a Address, x operand.Any) operand.VReg {
	b.enter()
	ops, ok := floatAtomics[op]
	if !ok {
		b.failf("AtomicFloat takes AtomicAdd, AtomicMin or AtomicMax")
		return dst
	}
	f := floats{b, 1}
	if max(dst.Count(), x.Count()) > 1 || is64(x) {
		f.count = 2
	}
	if !dst.IsZero() && (!b.canCompute(dst, 2) || !b.holds(dst, F32+Type(f.count-1))) || !b.isWritable(&a) {
		return dst
	}
	x = f.plain(b.floatOperand(x))
	b.repeatSwap(dst, a, f.count, func(old operand.Any) operand.Any { return f.do(ops[0], ops[1], x, old) })
	return b.setKind(dst, F32.kind())
}

// repeatSwap replaces so many registers' worth at a by what next makes of them, with a compare-and-swap that it
// repeats until that succeeds.
func (b *Builder) repeatSwap(dst operand.Any, a Address, count int, next func(old operand.Any) operand.Any) {
	a.scope = cmp.Or(a.scope, Device)
	a = b.addressOf(b.register(mir.Vector, a.space.width()), a)
	old, again := b.register(mir.Vector, count), b.newLabel()
	b.load(old, a, 0)
	b.bind(again)
	expected := b.mov(b.register(mir.Vector, count), old)
	b.atomic(compareSwap, old, a, next(expected), expected)
	b.jump(b.compare(old, Ne, expected), false, again)
	if !dst.IsZero() {
		b.mov(dst, old)
	}
}

// CompareSwap stores x at a if the integer there equals expected; see [Builder.Atomic].
func (b *Builder) CompareSwap(dst operand.VReg, a Address, expected, x operand.Any) operand.VReg {
	b.enter()
	count := max(dst.Count(), expected.Count(), x.Count())
	b.atomic(compareSwap, dst, a, b.atomicSource(x, asBits, count), b.atomicSource(expected, asBits, count))
	return b.setKind(dst, number)
}

func (b *Builder) atomic(op AtomicOp, dst operand.Any, a Address, x, expected operand.Any) {
	if !b.isWritable(&a) || !dst.IsZero() && !b.canCompute(dst, 2) {
		return
	}
	if a.space == Scratch || !a.resource.IsZero() || isScalar(dst) {
		b.failf("an atomic operation needs a plain address in global, flat or LDS memory, and a vector register for its result")
		return
	}
	count := min(max(dst.Count(), x.Count(), expected.Count(), 1), 2)
	x, ok := b.datum(x, count)
	if ok && op == compareSwap {
		expected, ok = b.datum(expected, count)
	}
	if !ok || !dst.IsZero() && !b.holds(dst, [...]Type{U32, U64}[count-1]) {
		return
	}
	b.updateSafely(op, dst, a, x, expected)
}

// update emits the one instruction of an atomic operation on vector registers.
func (b *Builder) update(op AtomicOp, dst operand.Any, a Address, x, expected operand.Any) {
	count := x.Count()
	p, ops, result := b.locate(a, 4), &atomics[op][count-1], dst
	if !dst.IsZero() {
		result = b.resultFor(dst)
	}
	switch {
	case p.unit == ldsUnit:
		b.atomicInLDS(op, p, result, x, expected)
	case op == compareSwap:
		both := b.register(mir.Vector, 2*count)
		b.move(both.Slice(0, count), x)
		b.move(both.Slice(count, count), expected)
		x = both
		fallthrough
	default:
		b.access([...]isa.Op{globalUnit: ops.global, flatUnit: ops.flat}[p.unit], p, b.cacheFor(&a, updating), result, x)
	}
	if !dst.IsZero() {
		b.move(dst, result)
	}
}

func (b *Builder) atomicInLDS(op AtomicOp, p place, result, x, expected operand.Any) {
	ops := atomics[op][x.Count()-1]
	data := []operand.Any{x}
	switch {
	case op != compareSwap:
	case b.has(ops.lds):
		data = []operand.Any{expected, x}
	case x.Count() == 1: // gfx11 has renamed them, and swapped their operands
		data, ops.lds, ops.ldsReturning = []operand.Any{x, expected}, isa.DS_CMPSTORE_B32, isa.DS_CMPSTORE_RTN_B32
	default:
		data, ops.lds, ops.ldsReturning = []operand.Any{x, expected}, isa.DS_CMPSTORE_B64, isa.DS_CMPSTORE_RTN_B64
	}
	if result.IsZero() && ops.lds != 0 {
		b.access(ops.lds, p, Modifier{}, Off, data...)
		return
	}
	if result.IsZero() {
		result = b.register(mir.Vector, x.Count())
	}
	b.access(ops.ldsReturning, p, Modifier{}, result, data...)
}
