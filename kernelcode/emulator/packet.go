package emulator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// aqlPacket is hsa_kernel_dispatch_packet_t.
type aqlPacket struct {
	Header, Setup    uint16
	Group            [3]uint16
	_                uint16
	Grid             [3]uint32
	Scratch, LDS     uint32
	Kernel, Kernargs uint64
	_, _             uint64
}

func init() { launch.RunPacket = runPacket } //nolint:gochecknoinits // one store, in place of an exported function that only tests need

// runPacket is [launch.RunPacket]. Like a GPU it only runs, with no check that can be left out: HIP builds its kernels
// for copying with an older LLVM, which knows fewer hazards. A [Fault] has addresses on the GPU.
func runPacket(t isa.Target, packet [64]byte, memory map[uint64][]byte) error {
	if err := Supported(t); err != nil {
		return err
	}
	var q aqlPacket
	_, _ = binary.Decode(packet[:], binary.LittleEndian, &q) // the sizes are equal
	p := &Program{device: new(Device), file: new(object.File)}
	for address, data := range memory {
		p.text = append(p.text, &region{address: address, data: data, name: "mapping"})
	}
	sortRegions(p.text)
	k, err := kernelAt(t, q.Kernel, memoryFrom(p.text, q.Kernel))
	if err != nil {
		return fmt.Errorf("%w: the kernel at %#x: %w", ErrLaunch, q.Kernel, err)
	}
	p.kernels = []object.Kernel{*k}

	l := Launch{Skip: ^Checks(0)}
	for axis := range q.Grid {
		l.Grid[axis], l.Group[axis] = int(q.Grid[axis]), int(q.Group[axis])
	}
	l.DynamicLDS = int(q.LDS) - int(k.Descriptor.GroupSegmentFixedSize)
	l.StackSize = int(q.Scratch) - int(k.Descriptor.PrivateSegmentFixedSize)
	d := &dispatch{Launch: l, code: newCode(p, k, hazard.Rules(l.Rules))}
	if err := d.prepare(); err != nil {
		return launch.Refuse(k, err)
	}
	d.dimensions = int(q.Setup & 3)
	block := memoryFrom(p.text, q.Kernargs)
	block = block[:min(len(block), cmp.Or(int(k.Descriptor.KernargSize), pageSize))] // before version 4 the size is not stated
	d.kernarg = kernargSegment(block, len(block))
	d.regions = append([]*region{d.packet(), queue(), d.kernarg}, p.text...)
	sortRegions(d.regions)
	_, err = d.execute(context.Background())
	return err
}

func sortRegions(regions []*region) {
	slices.SortFunc(regions, func(a, b *region) int { return cmp.Compare(a.address, b.address) })
}

// memoryFrom returns the bytes from an address to the end of its region.
func memoryFrom(regions []*region, address uint64) []byte {
	if r := regionBelow(regions, address); r != nil && r.holds(address, 1) {
		return r.data[address-r.address:]
	}
	return nil
}

// kernelAt reads the descriptor, or the header of version 2, that data starts with.
func kernelAt(t isa.Target, address uint64, data []byte) (*object.Kernel, error) {
	k := &object.Kernel{Name: "kernel", Target: t, DescriptorAddress: address}
	// A header starts with its version, 1, and has the machine's kind, 1, at byte 8. A descriptor that began so would
	// have one byte of LDS and an odd size of arguments.
	if len(data) >= kernelcode.AMDKernelCodeSize && bytes.HasPrefix(data, []byte{1, 0, 0, 0}) && data[8] == 1 {
		k.Header = new(kernelcode.AMDKernelCode)
		if err := k.Header.UnmarshalBinary(data[:kernelcode.AMDKernelCodeSize]); err != nil {
			return nil, err
		}
		k.Descriptor, _ = k.Header.Descriptor() // Header has what is lost
	} else if err := k.Descriptor.UnmarshalBinary(data[:min(len(data), kernelcode.DescriptorSize)]); err != nil {
		return nil, err
	}
	if t.Has(isa.Wave32 | isa.Wave64) {
		k.Target, _ = t.WithWaveSize(k.Descriptor.WaveSize()) // it has both
	}
	k.Address = address + uint64(k.Descriptor.KernelCodeEntryByteOffset)
	return k, nil
}
