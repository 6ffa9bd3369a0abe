package program

import (
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// Access is a place in memory that an instruction is about to use. Its fields are virtual registers of the inserted
// code that has called [Inst.Accesses]. [encoding.Raw.MemoryAccess] gives the space and the size of the access.
type Access struct {
	// Address is a pair of registers: scalar ones for a scalar access, and else vector ones. In LDS, GDS and scratch
	// memory it is the offset there. Through a buffer resource it is the global address that the resource gives.
	Address operand.Any
	// InRange is a lane mask, for [jit.Builder.If]. It is false where a buffer resource drops the access.
	InRange operand.SReg
}

// HasAddress reports whether the instruction accesses memory at addresses that [Inst.Accesses] can compute. It is
// false for image instructions, which have coordinates instead.
func (i Inst) HasAddress() bool {
	switch x := effects.Of(engine.Raw(i.Raw)); i.Family() {
	case isa.FamilySMEM:
		m, ok := i.MemoryAccess()
		return ok && m.Space != isa.SpaceScratch
	case isa.FamilyDS, isa.FamilyFLAT, isa.FamilyMUBUF, isa.FamilyMTBUF:
		_, ok := i.MemoryAccess()
		return ok && x.Address != layout.SecondLDS
	}
	return false
}

// Accesses emits code that computes the addresses which the instruction is about to use. There is one, or two for an
// instruction such as ds_read2_b32. Call it inside the function that you give to [Inst.Before] or [Inst.Replace], and
// outside [Once]. Unless [Inst.HasAddress] is true, it returns nil and makes [Program.Build] fail.
func (i Inst) Accesses(b *jit.Builder) []Access {
	if !i.HasAddress() {
		i.fail(fmt.Errorf("%v has no address that can be computed (see HasAddress)", i.Raw))
		return nil
	}
	if b == nil {
		i.failf("the builder is nil (pass Accesses the one that the code is given)")
		return nil
	}
	if next := i.Block.Function.program.next; next.Block != i.Block || next.index != i.index {
		i.failf("the addresses of %v are known only just before it (call Accesses in its Before)", i.Raw)
	}
	a := addresser{b, effects.Of(engine.Raw(i.Raw))}
	switch x := i.Instruction().(type) {
	case encoding.SMEM:
		return []Access{a.scalar(x)}
	case encoding.FLAT:
		return []Access{a.everywhere(a.flat(x))}
	case encoding.MUBUF:
		return []Access{a.buffer(x)}
	case encoding.MTBUF:
		return []Access{a.buffer(encoding.MUBUF{Addr: x.Addr, Rsrc: x.Rsrc, SOffset: x.SOffset, Offset: x.Offset, IdxEn: x.IdxEn, OffEn: x.OffEn})}
	case encoding.DS:
		if a.does.Address == layout.Pair {
			return []Access{a.everywhere(a.shared(x, x.Offset0)), a.everywhere(a.shared(x, x.Offset1))}
		}
		return []Access{a.everywhere(a.shared(x, x.Offset))}
	}
	return nil
}

// addresser emits the arithmetic of the memory units.
type addresser struct {
	b    *jit.Builder
	does effects.Inst
}

func number(n int) operand.Any { return operand.Int(int64(n)) }

func (a addresser) gen() arch.Gen { return cpuOf(a.b.Target()).Gen }

// everywhere is an access without bounds.
func (a addresser) everywhere(address operand.Any) Access {
	return Access{address, a.b.Target().ExecMask()}
}

// orZero makes 0 of an operand that is off or null, and a number of the bits of any other constant.
func orZero(x operand.Any) operand.Any {
	switch {
	case x.IsZero() || x.Overlaps(operand.Null):
		return number(0)
	case x.IsConst():
		return operand.Int(int64(uint32(x.Bits())))
	}
	return x
}

// extend returns a new pair with an unsigned number of 32 bits.
func (a addresser) extend(pair, x operand.Any) operand.Any {
	a.b.Mov(pair.At(0), x)
	a.b.Mov(pair.At(1), number(0))
	return pair
}

// plus adds a constant to a register.
func (a addresser) plus(x operand.Any, n int64) operand.Any {
	if n != 0 {
		a.b.Add(x, x, operand.Int(n))
	}
	return x
}

func (a addresser) laneBytes() operand.Any { return a.b.Shl(a.b.VGPR(), a.b.LaneID(), number(2)) }

func (a addresser) flat(x encoding.FLAT) operand.Any {
	b, base, own := a.b, orZero(x.SAddr), orZero(x.Addr)
	if a.does.Address == layout.ByLane {
		own = a.laneBytes()
	}
	address := b.VGPRs(2)
	switch {
	case a.does.Space == access.Scratch:
		return a.extend(address, a.plus(b.Add(b.VGPR(), base, own), int64(x.Offset)))
	case own.Count() == 2:
		b.Mov(address, own)
	default:
		b.Add(address, a.extend(address, own), base)
	}
	return a.plus(address, int64(x.Offset))
}

func (a addresser) shared(x encoding.DS, offset int) operand.Any {
	b, start := a.b, a.b.VGPR()
	switch a.does.Address {
	case layout.ByLane:
		b.Add(start, b.And(b.SGPR(), operand.M0, number(0xffff)), a.laneBytes())
	case layout.Counter:
		b.Mov(start, b.And(b.SGPR(), operand.M0, number(0xffff)))
	default:
		b.Mov(start, orZero(x.Addr))
	}
	return a.extend(b.VGPRs(2), a.plus(start, int64(offset)))
}

// bits returns a field of a word of a buffer resource.
func (a addresser) bits(word operand.Any, first, count int) operand.Any {
	return a.b.S_BFE_U32(a.b.SGPR(), word, number(count<<16|first))
}

func (a addresser) base(resource operand.Any) operand.Any {
	base := a.b.SGPRs(2)
	a.b.Mov(base.At(0), resource.At(0))
	a.b.And(base.At(1), resource.At(1), number(0xffff))
	return base
}

func (a addresser) scalar(x encoding.SMEM) Access {
	b := a.b
	offset := a.plus(a.extend(b.SGPRs(2), orZero(x.SOffset)), x.Offset)
	result, base := a.everywhere(b.SGPRs(2)), x.Base
	if base.Count() > 2 {
		size := a.extend(b.SGPRs(2), x.Base.At(2))
		if base = a.base(x.Base); a.gen() > arch.GFX8 {
			b.Mul(size, size, b.MaxU(b.SGPR(), a.bits(x.Base.At(1), 16, 14), number(1)))
		}
		result.InRange = b.Compare(offset, jit.LtU, size)
	}
	b.Add(result.Address, base, offset)
	b.And(result.Address.At(0), result.Address.At(0), number(-min(max(int(a.does.Size), 1), 4))) // the hardware ignores the low bits
	return result
}

// resource is the fields of a buffer resource, each in a scalar register.
type resource struct{ words, stride, swizzled, addsLane operand.Any }

func (a addresser) buffer(x encoding.MUBUF) Access {
	b, last := a.b, x.Rsrc.At(3)
	r := resource{x.Rsrc, a.bits(x.Rsrc.At(1), 16, 14), a.bits(x.Rsrc.At(1), 31, 1), a.bits(last, 23, 1)}
	elementMask := number(3) // one less than the bytes of a record that stay together when it is swizzled
	if a.gen() == arch.GFX8 || a.gen() >= arch.GFX11 {
		size := a.bits(last, 19, 2)
		if a.gen() >= arch.GFX11 {
			r.swizzled = a.bits(x.Rsrc.At(1), 30, 2)
			size = r.swizzled
		}
		elementMask = a.plus(b.Shl(b.SGPR(), number(2), size), -1)
	}
	index, offset := b.V_MUL_U32_U24(b.VGPR(), r.addsLane, b.LaneID()), b.Mov(b.VGPR(), number(x.Offset))
	if x.IdxEn {
		b.Add(index, index, x.Addr.At(0))
	}
	if x.OffEn {
		b.Add(offset, offset, x.Addr.At(x.Addr.Count()-1))
	}
	inRange := a.inRange(r, x.IdxEn, index, offset, orZero(x.SOffset))

	// Swizzling interleaves the elements of 1<<shift records. Without it the shift is 0, and the same sum holds.
	shift := b.Select(b.SGPR(), b.Compare(r.swizzled, jit.Ne, number(0)), a.plus(a.bits(last, 21, 2), 3), number(0))
	address, group := b.VGPRs(2), b.ShrU(b.VGPR(), index, shift)
	b.V_MAD_U64_U32(address, b.Mask(), group, r.stride, a.extend(b.VGPRs(2), b.AndNot(b.VGPR(), offset, elementMask)))
	b.Shl(address, address, shift)
	b.Sub(index, index, b.Shl(group, group, shift))
	b.V_MAD_U32_U24(offset, index, b.Add(b.SGPR(), elementMask, number(1)), b.And(offset, offset, elementMask))
	base := a.base(x.Rsrc)
	b.Add(address, b.Add(address, address, a.extend(b.VGPRs(2), offset)), b.Add(base, base, a.extend(b.SGPRs(2), orZero(x.SOffset))))
	b.And(address.At(1), address.At(1), number(0xffff))
	return Access{address, inRange}
}

// inRange applies a resource's bounds to the first word of an access.
func (a addresser) inRange(r resource, indexed bool, index, offset, scalarOffset operand.Any) operand.SReg {
	b, records := a.b, r.words.At(2)
	isSet := func(x operand.Any) operand.Any { return b.Compare(x, jit.Ne, number(0)) }
	either := func(cond, x, y operand.Any) operand.Any {
		return b.Or(b.Mask(), b.And(b.Mask(), cond, x), b.AndNot(b.Mask(), y, cond))
	}
	// below reports whether x is less than what is left of a limit after some of it has been taken.
	below := func(x, limit operand.Any, taken ...operand.Any) operand.Any {
		for _, n := range taken {
			limit = b.Sub(b.SGPR(), limit, b.MinU(b.SGPR(), limit, n))
		}
		return b.Compare(x, jit.LtU, limit)
	}
	if a.gen() >= arch.GFX10 {
		const structured, byIndex, unchecked = 0, 1, 2
		rule, rest := a.bits(r.words.At(3), 28, 2), number(min(max(int(a.does.Size), 1), 4)-1)
		if a.does.Atomic != 0 {
			rest = number(int(a.does.Size) - 1)
		}
		is := func(n int) operand.Any { return b.Compare(rule, jit.Eq, number(n)) }
		inRecord := b.Or(b.Mask(), is(structured), b.And(b.Mask(), isSet(r.swizzled), isSet(r.stride)))
		in := either(inRecord, b.And(b.Mask(), below(index, records), below(offset, r.stride, rest)), below(offset, records, scalarOffset, rest))
		return either(is(unchecked), isSet(records), either(is(byIndex), below(index, records), in))
	}
	in := below(offset, records, scalarOffset)
	if indexed {
		in = either(isSet(r.stride), below(index, records), in)
	}
	if a.gen() == arch.GFX8 {
		end := b.VGPRs(2)
		b.V_MAD_U64_U32(end, b.Mask(), index, r.stride, a.extend(b.VGPRs(2), offset))
		b.Add(end, end, a.extend(b.SGPRs(2), scalarOffset))
		in = either(isSet(r.swizzled), in, b.Compare(end, jit.LtU, a.extend(b.SGPRs(2), records)))
	}
	if !indexed {
		in = b.Or(b.Mask(), in, isSet(r.addsLane))
	}
	return in
}
