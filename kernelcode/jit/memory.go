package jit

import (
	"cmp"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/operand"
)

// Load fills dst, of any width, from an address that is a multiple of 4. A scalar dst needs an
// address in scalar registers, outside scratch memory. It gets a scalar load if the address is [Constant],
// and its offset and its stride are multiples of 4 or it is [Address.Aligned].
func (b *Builder) Load(dst operand.Any, a Address) operand.Any {
	b.enter()
	if b.load(dst, a, 0); b.hasTrait(dst, mir.LaneMask) {
		return b.setKind(dst, laneMask)
	}
	return b.setKind(dst, number|loaded)
}

// LoadAs is [Builder.Load] for one number. It extends one of 8 or 16 bits to the 32 of dst, as its type says.
func (b *Builder) LoadAs(t Type, dst operand.Any, a Address) operand.Any {
	b.enter()
	if b.holds(dst, t) {
		b.load(dst, a, t)
	}
	return b.setKind(dst, t.kind())
}

// Store writes src, of any width, to an address that is a multiple of 4. A constant has 32 bits unless it is an [operand.F64].
func (b *Builder) Store(a Address, src operand.Any) {
	b.enter()
	count := max(src.Count(), 1)
	if is64(src) {
		count = 2
	}
	b.store(a, src, count, 0)
}

// StoreAs is [Builder.Store] for one number, which may have 8 or 16 bits. A constant must have its value in that type.
func (b *Builder) StoreAs(t Type, a Address, src operand.Any) {
	b.enter()
	if src.IsConst() && b.isType(t) {
		b.store(a, b.constantAs(t, src), t.registers(), t)
	} else if b.holds(src, t) {
		b.checkStored(src, t)
		b.store(a, src, t.registers(), t)
	}
}

func (b *Builder) holds(x operand.Any, t Type) bool {
	if b.isType(t) && x.Count() != t.registers() {
		b.failf("%v takes %d bits of registers, which %v does not have", t, 32*t.registers(), x)
		return false
	}
	return t.isValid()
}

// unit is the kind of instruction that reaches some memory.
type unit uint8

const (
	globalUnit unit = iota
	flatUnit
	scratchUnit
	bufferUnit // of scratch memory
	ldsUnit
	recordUnit
)

// transfer has the instructions that move one amount of data, by unit.
type transfer [ldsUnit + 1]isa.Op

func (t *transfer) of(u unit) isa.Op {
	if u == recordUnit {
		u = bufferUnit
	}
	return t[u]
}

var (
	loads = [...]transfer{
		1: {isa.GLOBAL_LOAD_DWORD, isa.FLAT_LOAD_DWORD, isa.SCRATCH_LOAD_DWORD, isa.BUFFER_LOAD_DWORD, isa.DS_READ_B32},
		2: {isa.GLOBAL_LOAD_DWORDX2, isa.FLAT_LOAD_DWORDX2, isa.SCRATCH_LOAD_DWORDX2, isa.BUFFER_LOAD_DWORDX2, isa.DS_READ_B64},
		3: {isa.GLOBAL_LOAD_DWORDX3, isa.FLAT_LOAD_DWORDX3, isa.SCRATCH_LOAD_DWORDX3, isa.BUFFER_LOAD_DWORDX3, isa.DS_READ_B96},
		4: {isa.GLOBAL_LOAD_DWORDX4, isa.FLAT_LOAD_DWORDX4, isa.SCRATCH_LOAD_DWORDX4, isa.BUFFER_LOAD_DWORDX4, isa.DS_READ_B128},
	}
	stores = [...]transfer{
		1: {isa.GLOBAL_STORE_DWORD, isa.FLAT_STORE_DWORD, isa.SCRATCH_STORE_DWORD, isa.BUFFER_STORE_DWORD, isa.DS_WRITE_B32},
		2: {isa.GLOBAL_STORE_DWORDX2, isa.FLAT_STORE_DWORDX2, isa.SCRATCH_STORE_DWORDX2, isa.BUFFER_STORE_DWORDX2, isa.DS_WRITE_B64},
		3: {isa.GLOBAL_STORE_DWORDX3, isa.FLAT_STORE_DWORDX3, isa.SCRATCH_STORE_DWORDX3, isa.BUFFER_STORE_DWORDX3, isa.DS_WRITE_B96},
		4: {isa.GLOBAL_STORE_DWORDX4, isa.FLAT_STORE_DWORDX4, isa.SCRATCH_STORE_DWORDX4, isa.BUFFER_STORE_DWORDX4, isa.DS_WRITE_B128},
	}
	// narrowLoads is by size, and then by whether the type is signed.
	narrowLoads = [...][2]transfer{
		1: {
			{isa.GLOBAL_LOAD_UBYTE, isa.FLAT_LOAD_UBYTE, isa.SCRATCH_LOAD_UBYTE, isa.BUFFER_LOAD_UBYTE, isa.DS_READ_U8},
			{isa.GLOBAL_LOAD_SBYTE, isa.FLAT_LOAD_SBYTE, isa.SCRATCH_LOAD_SBYTE, isa.BUFFER_LOAD_SBYTE, isa.DS_READ_I8},
		},
		2: {
			{isa.GLOBAL_LOAD_USHORT, isa.FLAT_LOAD_USHORT, isa.SCRATCH_LOAD_USHORT, isa.BUFFER_LOAD_USHORT, isa.DS_READ_U16},
			{isa.GLOBAL_LOAD_SSHORT, isa.FLAT_LOAD_SSHORT, isa.SCRATCH_LOAD_SSHORT, isa.BUFFER_LOAD_SSHORT, isa.DS_READ_I16},
		},
	}
	narrowStores = [...]transfer{
		1: {isa.GLOBAL_STORE_BYTE, isa.FLAT_STORE_BYTE, isa.SCRATCH_STORE_BYTE, isa.BUFFER_STORE_BYTE, isa.DS_WRITE_B8},
		2: {isa.GLOBAL_STORE_SHORT, isa.FLAT_STORE_SHORT, isa.SCRATCH_STORE_SHORT, isa.BUFFER_STORE_SHORT, isa.DS_WRITE_B16},
	}
	scalarLoads = [...]isa.Op{1: isa.S_LOAD_DWORD, 2: isa.S_LOAD_DWORDX2, 4: isa.S_LOAD_DWORDX4, 8: isa.S_LOAD_DWORDX8, 16: isa.S_LOAD_DWORDX16}
)

// place is an address as the operands of an instruction.
type place struct {
	unit           unit
	vector, scalar operand.Any
	offset, most   int // the instruction's own offset, and the largest that it can have
	widest         int // in registers
	flags          mir.Flags
}

// locate emits what an access of so many bytes needs in order to reach a.
func (b *Builder) locate(a Address, bytes int) place {
	if !a.resource.IsZero() {
		return b.locateRecord(a, bytes)
	}
	p, least := b.unitFor(&a)
	if a.offset >= int64(least) && a.offset <= int64(p.most-max(bytes-4, 0)) {
		p.offset, a.offset = int(a.offset), 0
	}
	switch {
	case p.unit != globalUnit || isVector(a.base):
	case !isVector(a.index):
		p.scalar, p.vector = b.scalarPair(b.pointer(a)), b.inVGPRs(integer(0), 1)
		return p
	case a.stride == 1 && a.index.Count() == 1 && !a.signedIndex:
		p.scalar, p.vector = b.scalarPair(b.offsetBy(a.base, a.offset)), b.inVGPRs(a.index, 1)
		return p
	}
	p.vector = b.inVGPRs(b.pointer(a), a.space.width())
	return p
}

func (b *Builder) scalarPair(x operand.Any) operand.Any {
	if x.IsConst() {
		return b.mov(b.register(mir.Scalar, 2), x)
	}
	return b.wide(x)
}

// unitFor chooses the instructions for a, and also returns their least offset. Those of flat and scratch
// memory get none: the hardware checks the address without it.
func (b *Builder) unitFor(a *Address) (p place, least int) {
	t := b.config.Target
	switch {
	case a.space == LDS:
		b.f.UsesLDS = true
		return place{unit: ldsUnit, most: 1<<16 - 1, widest: max(a.align/4, 1)}, 0
	case a.space == Scratch && kernelcode.HasArchitectedFlatScratch(t):
		return place{unit: scratchUnit, widest: 4}, 0
	case a.space == Scratch: // its words are interleaved between lanes
		return place{unit: bufferUnit, widest: 1}, 0
	case a.space == Flat && b.cpu.Gen <= arch.GFX8:
		b.f.UsesLDS = true
		return place{unit: flatUnit, widest: 1, flags: mir.AnySpace}, 0
	case a.space == Flat:
		return place{unit: flatUnit, widest: max(a.align/4, 1), flags: mir.AnySpace}, 0
	case !t.Has(isa.Global):
		return place{unit: flatUnit, widest: 4}, 0
	}
	reach := 1 << 12
	if b.cpu.Gen == arch.GFX10 {
		reach = 1 << 11
	} else if b.cpu.Gen >= arch.GFX12 {
		reach = 1 << 23
	}
	return place{unit: globalUnit, most: reach - 1, widest: 4}, -reach
}

// after returns the place so many bytes after p.
func (b *Builder) after(p place, bytes int) place {
	switch {
	case p.offset+bytes <= p.most:
		p.offset += bytes
	case p.scalar.IsZero():
		p.vector = b.offsetBy(p.vector, int64(bytes))
	default:
		p.scalar = b.offsetBy(p.scalar, int64(bytes))
	}
	return p
}

// access emits a memory instruction. An absent result or datum is left out.
func (b *Builder) access(op isa.Op, p place, cache Modifier, result operand.Any, data ...operand.Any) {
	var buf [mir.MaxOperands]operand.Any
	operands, mods := buf[:0], [...]Modifier{Offset(p.offset), cache, {}}
	if !result.IsZero() {
		operands = append(operands, result)
	}
	switch p.unit {
	case bufferUnit:
		operands, mods[2] = append(append(operands, data...), p.vector, b.input(scratchBuffer), integer(0)), OffEn()
	case recordUnit:
		operands, mods[2] = append(append(operands, data...), p.vector, p.scalar, b.noOffset()), IdxEn()
	case globalUnit, scratchUnit:
		operands = append(append(append(operands, p.vector), data...), p.scalar)
	default:
		operands = append(append(operands, p.vector), data...)
	}
	b.opWith(op, mods[:], operands...).Flags |= p.flags
}

func (b *Builder) load(dst operand.Any, a Address, t Type) {
	if !b.isAddress(&a) || !b.canTake(dst, &a, max(dst.Count(), 1)) {
		return
	}
	isNarrow := t != 0 && t.Size() < 4
	switch {
	case !isScalar(dst):
	case a.space == Constant && !isNarrow && !a.mayBeOdd() && a.resource.IsZero():
		b.loadScalars(dst, a)
		return
	case a.space == Scratch:
		b.failf("each work-item has scratch memory of its own, and %v is scalar (load into a VGPR)", dst)
	case a.space == Flat && !b.f.Trusted:
		b.flatScalars = append(b.flatScalars, b.site)
	}
	b.checkAlignment(&a, t)
	b.noteScope(&a)
	count := dst.Count()
	p, result := b.locate(a, cmp.Or(t.Size(), 4*count)), dst
	if inner(dst).Kind() != value.VGPR || count > 1 && (!b.isPair(dst) || count > p.widest && dst.Overlaps(p.vector)) {
		result = b.register(mir.Vector, count)
	}
	for done := 0; done < count; done += p.widest {
		n := min(count-done, p.widest)
		ops := &loads[n]
		if isNarrow {
			ops = &narrowLoads[t.Size()][t.signBit()]
		}
		b.access(ops.of(p.unit), b.after(p, 4*done), b.cacheFor(&a, loading), result.Slice(done, n))
	}
	b.moveUniform(dst, result)
}

// checkFlatScalars fails for the loads that may make one scalar of each work-item's own memory.
func (b *Builder) checkFlatScalars() {
	for _, site := range b.flatScalars {
		if b.abi.scratch > 0 {
			b.failfAt(site, "a flat address may be in scratch memory, of which each work-item has its own (load into a VGPR)")
		}
	}
}

// checkAlignment fails for a place in LDS or scratch memory that is surely misaligned. Some targets drop the low bits there.
func (b *Builder) checkAlignment(a *Address, t Type) {
	size := int64(min(cmp.Or(t.Size(), 4), 4))
	if a.space.width() == 1 && a.base.IsConst() && a.stride%size == 0 && a.offset%size != 0 && !b.f.Trusted {
		b.failf("the offset %d in %v memory is no multiple of %d (LoadAs and StoreAs move single bytes)", a.offset, a.space, size)
	}
}

func (b *Builder) loadScalars(dst operand.Any, a Address) {
	const reach = 1 << 10 // gfx6 has no more, and it is plenty
	offset, count := 0, dst.Count()
	if a.offset >= 0 && a.offset%4 == 0 && a.offset < reach-int64(4*count) {
		offset, a.offset = int(a.offset), 0
	}
	base, result := b.scalarPair(b.pointer(a)), dst
	if dst.Kind() != operand.KindSGPR || dst.Overlaps(base) || !isAligned(dst, mir.ScalarAlignment(count)) {
		result = b.register(mir.Scalar, count)
	}
	for done := 0; done < count; {
		n := len(scalarLoads) - 1
		for n > count-done {
			n /= 2
		}
		b.op(scalarLoads[n], result.Slice(done, n), base, integer(offset+4*done))
		done += n
	}
	b.move(dst, result)
}

func (b *Builder) store(a Address, src operand.Any, count int, t Type) {
	if !b.isWritable(&a) {
		return
	}
	src, _ = b.source(src, asBits, cmp.Or(src.Count(), count))
	data, ok := b.datum(src, count)
	if !ok {
		return
	}
	b.checkAlignment(&a, t)
	b.noteScope(&a)
	p := b.locate(a, cmp.Or(t.Size(), 4*count))
	for done := 0; done < count; done += p.widest {
		n := min(count-done, p.widest)
		ops := &stores[n]
		if t != 0 && t.Size() < 4 {
			ops = &narrowStores[t.Size()]
		}
		b.access(ops.of(p.unit), b.after(p, 4*done), b.cacheFor(&a, storing), Off, data.Slice(done, n))
	}
}

func (b *Builder) isWritable(a *Address) bool {
	if a.space == Constant {
		b.failf("the address is constant, so nothing may write there")
		return false
	}
	return b.isAddress(a)
}

// datum returns what is to be stored, in vector registers.
func (b *Builder) datum(x operand.Any, count int) (operand.Any, bool) {
	if inner(x).Mods() != 0 {
		b.failf("%v cannot be stored: %s", x, hasModifier)
		return Off, false
	}
	if x.IsZero() || count > mir.FileSize || x.IsConst() && !fitsIn(x, count) || x.IsReg() && x.Count() != count {
		b.failf("%v is no plain value of %d bits", x, 32*count)
		return Off, false
	}
	if !b.owns(inner(x)) {
		return Off, false
	}
	return b.inVGPRs(x, count), true
}
