package jit

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Resource is an array of records in global memory, whose bounds the hardware checks: outside them a load gives zero,
// and a store does nothing. It takes four scalar registers.
type Resource struct {
	words  operand.Any
	stride int
	space  Space
}

// maxStride is the size of the largest record, in bytes.
const maxStride = 1<<14 - 1

// Resource returns a bounds-checked array of count records that starts at a, each of stride bytes. The address and
// the count, which is unsigned, must be scalars or constants. On gfx8, records past 4 GiB count as out of bounds.
func (b *Builder) Resource(a Address, stride int, count operand.Any) Resource {
	b.enter()
	r := Resource{b.register(mir.Scalar, 4), stride, a.space}
	switch {
	case stride < 1 || stride > maxStride:
		b.failf("a record has 1 to %d bytes, and not %d", maxStride, stride)
	case a.space != Global && a.space != Constant || !a.resource.IsZero():
		b.failf("a Resource starts at a plain address in global memory")
	case b.isAddress(&a) && b.canTake(r.words.Slice(0, 2), &a, 2) && b.canCompute(r.words.At(2), 1, count) && b.areIntegers(count, count):
		const addressBits = 0xffff // of the second word
		base := b.pointer(a)
		b.move(r.words.At(0), word(base, 0))
		b.compute(oring, r.words.At(1), b.compute(anding, b.SGPR(), word(base, 1), integer(addressBits)), integer(stride<<16))
		if count, _ = b.source(count, asUnsigned, 1); b.cpu.Gen <= arch.GFX8 { // it counts bytes
			count = b.compute(multiplying, b.SGPR(), b.compute(leastUnsigned, b.SGPR(), count, lastIndex(stride)), integer(stride))
		}
		b.move(r.words.At(2), count)
		b.move(r.words.At(3), integer(b.resourceFormat()))
	}
	return r
}

// lastIndex returns the largest index whose record ends below 4 GiB.
func lastIndex(stride int) operand.Any { return bits32(math.MaxUint32/uint32(stride) - 1) }

// resourceFormat returns the last word of a resource. An untyped access still needs a format other than 0, and from
// gfx10 on the word says that the index is to be checked.
func (b *Builder) resourceFormat() int {
	const checksIndex, resourceLevel = 1 << 28, 1 << 24
	switch {
	case b.cpu.Gen == arch.GFX10:
		return checksIndex | resourceLevel | 20<<12
	case b.cpu.Gen > arch.GFX10:
		return checksIndex | 4<<12
	}
	return 4 << 15
}

// Record returns the address of the record with an unsigned index, for [Builder.Load], [Builder.Store] and their kin.
// [Address.Plus] reaches the rest of that record.
func (r Resource) Record(index operand.Any) Address {
	return Address{space: r.space, resource: r.words, base: integer(0), index: index, stride: int64(r.stride), indices: 1}
}

// isRecord reports whether the address of a record can be used, and fails if not.
func (b *Builder) isRecord(a *Address) bool {
	if a.indices > 1 {
		b.failf("the address of a record has one index")
		return false
	}
	if !b.owns(inner(a.resource)) || !b.canCompute(b.VGPR(), 1, a.index) || !b.areIntegers(a.index, a.index) {
		return false
	}
	a.index, _ = b.source(a.index, asInteger, 1)
	return true
}

// locateRecord is [Builder.locate] for a record.
func (b *Builder) locateRecord(a Address, bytes int) place {
	const reach = 1 << 12
	if a.offset < 0 || a.offset+int64(bytes) > min(a.stride, reach) {
		b.failf("%d bytes at the offset %d are not within a record of %d, or past the first %d", bytes, a.offset, a.stride, reach)
	}
	index := a.index
	if b.cpu.Gen <= arch.GFX8 { // it checks the product, which must not wrap
		index = b.compute(leastUnsigned, b.VGPR(), index, lastIndex(int(a.stride)))
	}
	return place{unit: recordUnit, vector: b.inVGPRs(index, 1), scalar: a.resource, offset: int(a.offset), most: reach - 1, widest: 4, flags: mir.AnySpace}
}

// noOffset returns the scalar offset of a buffer instruction that needs none.
func (b *Builder) noOffset() operand.Any {
	if b.has(isa.S_WAIT_KMCNT) { // gfx12 takes no constant there
		return operand.Null
	}
	return integer(0)
}
