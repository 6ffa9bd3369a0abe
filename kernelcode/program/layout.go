package program

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/text/amdhsa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// Nothing that the object has ever moves, so that no address of data can go wrong, however the code has made it.
// New code and new data go after it all.

var le = binary.LittleEndian

const pageSize = 0x1000

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func sizeOf(s *object.Section) uint64 { return max(s.Size, uint64(len(s.Data))) }

// layOut gives the bodies and the new data their addresses, and their sections.
func (b *builder) layOut() error {
	b.sections = slices.Clone(b.File.Sections)
	b.moved, b.headers, b.data = map[object.SectionID]object.SectionID{}, map[*part]uint64{}, map[*jit.Data]uint64{}
	end := uint64(0)
	for i := range b.sections {
		s := &b.sections[i]
		if s.Flags&elf.SHF_ALLOC != 0 {
			end = max(end, s.Address+sizeOf(s))
			s.Data = slices.Clone(s.Data)
		}
	}
	if !b.moves {
		for f, body := range b.bodies {
			body.address, body.bytes = f.Address, b.sections[f.part.Section-1].Data[f.part.Offset:][:f.Size]
		}
		return nil
	}
	b.keeps, b.oldEnd = b.needsOldCode(), end
	if err := b.checkPrefetchRoom(); err != nil {
		return err
	}
	for parts := b.parts; len(parts) > 0; {
		n := 1
		for n < len(parts) && parts[n].Section == parts[0].Section {
			n++
		}
		end, parts = b.moveCode(parts[:n], alignUp(end, pageSize)), parts[n:]
	}
	return b.placeData(end)
}

// prefetchRoom returns the padding after a function that prefetches its code: as much memory must follow as did.
func (b *builder) prefetchRoom(p *part) uint64 {
	return max(alignUp(b.oldEnd, pageSize), p.address) - p.address
}

// checkPrefetchRoom refuses the padding that a large image would need. The functions of a section share theirs.
func (b *builder) checkPrefetchRoom() error {
	const limit = 256 << 20
	total, padded := uint64(0), false
	for i, p := range b.parts {
		padded = padded && p.Section == b.parts[i-1].Section
		if body := b.bodies[p.function]; body != nil && body.f.code.Prefetches && !padded {
			if total, padded = total+b.prefetchRoom(p), true; total > limit {
				const format = "%w: it prefetches its code, so %d MiB of padding would have to stand for the memory that followed it; the limit is %d"
				return &Error{body.f.Name, 0, fmt.Errorf(format, object.ErrLimit, total>>20, limit>>20)}
			}
		}
	}
	return nil
}

// needsOldCode reports whether anything in the sections of instructions cannot move.
func (b *builder) needsOldCode() bool {
	for i, part := range b.parts {
		if f := part.function; f != nil && f.Err != nil || f == nil && !b.isHeader(i) && (part.IsData || !isPadding(part)) {
			return true
		}
	}
	stays := func(address uint64) bool {
		_, moves := b.find(address)
		return !moves && b.partAt(address) != nil
	}
	for _, f := range b.Functions {
		if slices.ContainsFunc(f.code.Refs, func(r flow.Ref) bool { return r.Form != flow.Operand && stays(f.absolute(r.To)) }) {
			return true
		}
	}
	return slices.ContainsFunc(b.sections, func(s object.Section) bool {
		return slices.ContainsFunc(s.Relocations, func(r object.Relocation) bool {
			to, ok := b.relocatedTo(r)
			return ok && stays(to)
		})
	})
}

// isHeader reports whether a part is the amd_kernel_code_t of the kernel that follows it.
func (b *builder) isHeader(i int) bool {
	if i+1 == len(b.parts) || b.parts[i+1].function == nil || b.parts[i+1].function.Err != nil || len(b.parts[i].Bytes) != kernelcode.AMDKernelCodeSize {
		return false
	}
	return slices.ContainsFunc(b.parts[i+1].Kernels, func(k object.Kernel) bool { return k.Header != nil && k.DescriptorAddress == b.parts[i].address })
}

func isPadding(p *part) bool {
	for word := range slices.Chunk(p.Bytes, 4) {
		raw, _ := encoding.DecodeRaw(p.Target, word) // zeros need not decode
		if op := raw.Op(); op != isa.S_NOP && op != isa.S_CODE_END && slices.Max(word) != 0 {
			return false
		}
	}
	return true
}

// moveCode makes a section of the functions of an old one, and returns where it ends.
func (b *builder) moveCode(parts []*part, address uint64) uint64 {
	s := b.sections[parts[0].Section-1]
	filler, line, guard := amdhsa.CodePadding(b.File.Target)
	s.Address, s.Align, s.Data, s.Relocations = address, kernelcode.EntryAlignment, nil, nil
	size := line + guard
	for _, p := range parts {
		if body := b.bodies[p.function]; body != nil {
			size += len(body.bytes) + kernelcode.EntryAlignment
		}
	}
	s.Data = make([]byte, 0, size)
	pad := func(size uint64) {
		for s.Data = append(s.Data, make([]byte, -len(s.Data)&3)...); uint64(len(s.Data)) < size; {
			s.Data = le.AppendUint32(s.Data, filler)
		}
	}
	add := func(p *part, bytes []byte) uint64 {
		pad(alignUp(uint64(len(s.Data)), min(p.address&-p.address, kernelcode.EntryAlignment)))
		s.Data = append(s.Data, bytes...)
		return address + uint64(len(s.Data)-len(bytes))
	}
	for _, p := range parts {
		if body := b.bodies[p.function]; body != nil {
			body.address = add(p, body.bytes)
		} else if b.isHeader(b.partIndex(p.address)) {
			b.headers[p] = add(p, p.Bytes)
		}
	}
	pad(alignUp(uint64(len(s.Data)), uint64(line)) + uint64(guard))
	for _, p := range parts {
		if body := b.bodies[p.function]; body != nil && body.f.code.Prefetches {
			pad(body.address - address + uint64(len(body.bytes)) + b.prefetchRoom(p))
		}
	}
	for _, p := range parts {
		if body := b.bodies[p.function]; body != nil {
			body.bytes = s.Data[body.address-address:][:len(body.bytes)]
		}
	}
	b.sections = append(b.sections, s)
	b.moved[parts[0].Section] = object.SectionID(len(b.sections))
	return address + uint64(len(s.Data))
}

// placeData puts the data of the inserted code in sections of its own, from an address on.
func (b *builder) placeData(end uint64) error {
	var all []*jit.Data
	names := map[string]bool{}
	for _, s := range b.File.Symbols {
		names[s.Name] = true
	}
	for _, f := range b.Functions {
		for i := 0; b.bodies[f] != nil && i < len(b.bodies[f].references); i++ {
			d := b.bodies[f].references[i].data
			if _, known := b.data[d]; known {
				continue
			}
			if names[d.Name] {
				return fmt.Errorf("the data %q has the name of one of the object's symbols, or of other data (to share data, give each piece the same *jit.Data)", d.Name)
			}
			b.data[d], names[d.Name], all = 0, true, append(all, d)
		}
	}
	const writable = elf.SHF_ALLOC | elf.SHF_WRITE
	for _, s := range [...]object.Section{
		{Name: ".rodata.added", Type: elf.SHT_PROGBITS, Flags: elf.SHF_ALLOC},
		{Name: ".data.added", Type: elf.SHT_PROGBITS, Flags: writable},
		{Name: ".bss.added", Type: elf.SHT_NOBITS, Flags: writable},
	} {
		const usualAlign = 16
		s.Address = alignUp(end, pageSize)
		for _, d := range all {
			if d.Writable != (s.Flags == writable) || d.Writable && (len(d.Bytes) == 0) != (s.Type == elf.SHT_NOBITS) {
				continue
			}
			align, size := uint64(cmp.Or(d.Align, usualAlign)), uint64(max(d.Size, len(d.Bytes)))
			start := alignUp(sizeOf(&s), align)
			if s.Align = max(s.Align, align); s.Type == elf.SHT_NOBITS {
				s.Size = start + size
			} else {
				s.Data = append(s.Data, make([]byte, start+size-uint64(len(s.Data)))...)
				copy(s.Data[start:], d.Bytes)
			}
			b.data[d], b.symbols = s.Address+start, append(b.symbols, object.Symbol{
				Name: d.Name, Section: object.SectionID(len(b.sections) + 1), Value: start, Size: size,
				Type: elf.STT_OBJECT, Bind: elf.STB_GLOBAL, Visibility: elf.STV_PROTECTED,
			})
		}
		if sizeOf(&s) > 0 {
			b.sections, end = append(b.sections, s), s.Address+sizeOf(&s)
		}
	}
	return nil
}

// find returns where control goes that went to an address, and whether that is the start of an instruction in a body.
// Any other address stays as it is.
func (b *builder) find(address uint64) (uint64, bool) {
	p := b.partAt(address)
	if p == nil || b.bodies[p.function] == nil {
		return address, false
	}
	body := b.bodies[p.function]
	switch i, found := body.f.code.Index(int64(address - p.address)); {
	case !found || !body.f.code.Insts[i].Reached:
		return address, false
	case i == 0 && body.f.Kernel == nil:
		return body.address, true
	default:
		return body.address + uint64(body.start(i)), true
	}
}

// patch fills in the distances.
func (b *builder) patch() error {
	for _, f := range b.Functions {
		body := b.bodies[f]
		if body == nil {
			continue
		}
		for _, r := range body.references {
			distance := b.data[r.data] - body.address - uint64(r.from)
			le.PutUint32(body.bytes[r.low:], uint32(distance))
			le.PutUint32(body.bytes[r.high:], uint32(distance>>32))
		}
		for _, r := range f.code.Refs {
			if err := b.patchRef(body, r); err != nil {
				return f.errorAt(r.Low, err)
			}
		}
	}
	return nil
}

func (b *builder) patchRef(body *body, r flow.Ref) error {
	f := body.f
	if body.gone[r.Low] {
		return nil
	}
	base := f.code.Insts[r.Base]
	from := body.address + uint64(body.place(r.Base)) + uint64(base.Raw.Len())
	if op := base.Raw.Op(); r.Form != flow.Operand && op != isa.S_GETPC_B64 && !op.Is(isa.Call) { // it is another sum
		from, _ = b.find(f.absolute(r.From))
	}
	to, _ := b.find(f.absolute(r.To))
	distance := int64(to - from)
	if body.places == nil && distance == r.To-r.From {
		return nil
	}
	if r.Subtracts {
		distance = -distance
	}
	low, high := f.code.Insts[r.Low].Raw, f.code.Insts[r.High].Raw
	switch x := low.Instruction().(type) {
	case encoding.SOP2:
		if err := body.put(r.Low, withAddend(low, r.Swapped[0], operand.Lit32(uint32(distance)))); err != nil {
			return err
		}
		return body.put(r.High, withAddend(high, r.Swapped[1], operand.Lit32(uint32(distance>>32))))
	case encoding.SMEM:
		if x.Offset = distance; body.put(r.Low, x) != nil { // a prefetch is a hint, so one that cannot reach fetches what follows it
			x.Offset = 0
		}
		return body.put(r.Low, x)
	case encoding.SOPP:
		x.Offset = int(distance)
		return body.putBranch(r.Low, x, distance)
	case encoding.SOPK:
		x.Offset = int(distance)
		return body.putBranch(r.Low, x, distance)
	}
	return fmt.Errorf("%v cannot be given another distance", low)
}

func (b *body) put(i int32, x encoding.Instruction) error {
	raw, err := encoding.EncodeRaw(b.f.Target, x)
	if err == nil {
		raw.Append(b.bytes[b.place(i):b.place(i)])
	}
	return err
}

func (b *body) putBranch(i int32, x encoding.Instruction, distance int64) error {
	if b.put(i, x) != nil {
		return fmt.Errorf("%w: %v leads to another function, which is now %d bytes away, and reaches 128 KiB", mir.ErrLimit, x.Opcode(), distance)
	}
	return nil
}
