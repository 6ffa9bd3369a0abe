package device_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func testBadObjects(t *testing.T, dev *device.Device) {
	whole := build(t, jit.Config{Target: dev.Target()}, step).Object
	for size := 0; size < len(whole); size += 7 {
		_, err := dev.Load(whole[:size])
		refused(t, err, device.ErrObject, "")
	}
	// Package object reads each of these, and HIP crashes on it.
	headers := must.Get(elf.NewFile(bytes.NewReader(whole)))
	section := func(kind elf.SectionType) int {
		const tableOffset, headerSize = 0x28, 64
		return int(binary.LittleEndian.Uint64(whole[tableOffset:])) + headerSize*slices.IndexFunc(headers.Sections, func(s *elf.Section) bool { return s.Type == kind })
	}
	const codeSegment, segmentAddress, sectionType, sectionOffset = 64 + 2*56, 16, 4, 24
	for message, at := range map[string]int{
		"does not follow":        codeSegment + segmentAddress + 2,
		"no segment puts":        codeSegment + segmentAddress + 1,
		"section 0":              section(elf.SHT_NULL) + sectionOffset + 3,
		"the file ends":          section(elf.SHT_NOBITS) + sectionOffset + 3,
		"do not strip":           section(elf.SHT_SYMTAB) + sectionType + 3,
		"disagree":               bytes.LastIndex(whole, []byte("k.kd")),
		"the usual string table": bytes.LastIndex(whole, []byte(".strtab")),
	} {
		damaged := slices.Clone(whole)
		damaged[at] ^= 1
		_, err := dev.Load(damaged)
		refused(t, err, device.ErrObject, message)
	}
	_, err := dev.Load(build(t, jit.Config{Target: isa.GFX906}, step).Object)
	refused(t, err, device.ErrTarget, "for gfx906, and the device is "+dev.Target().String())

	_, err = dev.LoadCompiled((*jit.Kernel)(nil))
	refused(t, err, device.ErrObject, "nil")

	// The device has a copy of its own.
	scribbled := slices.Clone(whole)
	m, x := must.Get(dev.Load(scribbled)), must.Get(dev.Alloc(4))
	clear(scribbled)
	ok(t, m.Launch(t.Context(), "k", items(1), x, 1))

	launch := func(replacements ...string) error {
		m, err := dev.Load(withMetadata(t, dev.Target(), replacements...))
		if err != nil {
			return err
		}
		return m.Launch(t.Context(), "k", items(1), int32(1))
	}
	ok(t, launch())
	for message, replacements := range map[string][]string{
		"":                        {".amdgpu_metadata", ".if 0", ".end_amdgpu_metadata", ".endif"},
		"the metadata only 4":     {".group_segment_fixed_size: 16", ".group_segment_fixed_size: 4"},
		"the alignment 3":         {".kernarg_segment_align: 8", ".kernarg_segment_align: 3"},
		"the version 1.7":         {"[1, 2]", "[1, 7]"},
		"ends at byte 12":         {".offset: 0", ".offset: 8"},
		`"absent" is not defined`: {".rodata", ".data\n.quad absent\n.rodata"},
	} {
		refused(t, launch(replacements...), device.ErrObject, message)
	}
	refused(t, launch(".private_segment_fixed_size: 0", ".private_segment_fixed_size: 131072"), device.ErrLimit, "scratch memory")
	refused(t, launch(".group_segment_fixed_size: 16", ".group_segment_fixed_size: 1048576"), device.ErrLimit, "LDS")
}

func testBadLaunches(t *testing.T, dev *device.Device) {
	m := loadBuilt(t, dev, jit.Config{WorkgroupSize: [3]int{64}}, step)
	x, other := must.Get(dev.Alloc(4*64)), must.Get(device.Emulator(isa.GFX900))
	for message, args := range map[string][]any{
		`2 arguments, not 1: ["x" "n"]`:   {x},
		"2 arguments, not 3":              {x, 1, 2},
		`"x", takes pointer, not int(1)`:  {1, x},
		"takes pointer, not uint64":       {x.Address(), 1},
		"takes pointer, not []uint32":     {[]uint32{1}, 1},
		"takes pointer, not <nil>":        {nil, 1},
		"takes pointer, not device.LDS":   {device.LDS(4), 1},
		"Address(0)":                      {(*device.Buffer)(nil), 1},
		"another device":                  {must.Get(other.Alloc(4)), 1},
		"not memory of this device":       {new(emulator.Device).Alloc(4), 1},
		`"n", takes u32, not int(-1)`:     {x, -1},
		"takes u32, not float64(1.5)":     {x, 1.5},
		"takes u32, not *device.Buffer":   {x, x},
		"takes u32, not device.Address(1": {x, device.Address(1)},
	} {
		refused(t, m.Launch(t.Context(), "k", items(64), args...), device.ErrLaunch, message)
	}
	s := must.Get(dev.NewStream())
	for message, l := range map[string]device.Launch{
		"the kernel requires [64 1 1]": {Grid: [3]int{64}, Group: [3]int{32}},
		"0 work-items along x":         {},
		"-2 work-items along z":        {Grid: [3]int{1, 1, -2}},
		"the limit is 1024":            {Grid: [3]int{64}, Group: [3]int{64, 32}},
		"bytes of LDS":                 {Grid: [3]int{64}, DynamicLDS: 1 << 20},
		"DynamicLDS is -1":             {Grid: [3]int{64}, DynamicLDS: -1},
	} {
		refused(t, m.Launch(t.Context(), "k", l, x, 1), device.ErrLaunch, message)
		refused(t, s.Launch(m, "k", l, x, 1), device.ErrLaunch, message)
	}
	err := m.Launch(t.Context(), "q", items(64), x, 1)
	refused(t, err, device.ErrNotFound, `has 1: ["k"]`)
	refused(t, err, object.ErrNoKernel, "")
	refused(t, must.Get(other.NewStream()).Launch(m, "k", items(64), x, 1), device.ErrLaunch, "another device's")
	holds(t, x, make([]uint32, 64))
	ok(t, other.Close())
}

func testEnds(t *testing.T, dev *device.Device) {
	m, s := loadBuilt(t, dev, jit.Config{}, step), must.Get(dev.NewStream())
	x, kept := must.Get(dev.Alloc(256)), must.Get(dev.Alloc(256))
	part := must.Get(x.Slice(0, 4))

	// Neither may go while a queued launch needs it.
	for range 20 {
		ok(t, s.Launch(m, "k", items(64), x, 1))
	}
	ok(t, x.Free())
	ok(t, x.Free())
	for _, b := range []*device.Buffer{x, part} {
		refused(t, m.Launch(t.Context(), "k", items(1), b, 1), device.ErrClosed, "argument 1: the buffer was freed")
		refused(t, device.Write(b, []uint8{1}), device.ErrClosed, "freed")
	}
	for range 3 {
		ok(t, s.Launch(m, "k", items(64), kept, 1))
	}
	ok(t, m.Unload())
	ok(t, m.Unload())
	refused(t, s.Launch(m, "k", items(1), kept, 1), device.ErrClosed, "unloaded")
	ok(t, s.Close())
	refused(t, s.Wait(t.Context()), device.ErrClosed, "stream")
	holds(t, kept, slices.Repeat([]uint32{13}, 64))

	m, s = loadBuilt(t, dev, jit.Config{}, step), must.Get(dev.NewStream())
	ok(t, s.Launch(m, "k", items(64), kept, 1))
	ok(t, dev.Close())
	refused(t, m.Launch(t.Context(), "k", items(1), kept, 1), device.ErrClosed, "")
	refused(t, s.Launch(m, "k", items(1), kept, 1), device.ErrClosed, "")
	_, downloadErr := device.Download[uint8](kept)
	_, allocErr := dev.Alloc(1)
	_, streamErr := dev.NewStream()
	_, loadErr := dev.Load(withMetadata(t, dev.Target()))
	for _, err := range []error{downloadErr, allocErr, streamErr, loadErr} {
		refused(t, err, device.ErrClosed, "")
	}
}
