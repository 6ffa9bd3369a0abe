package kernelcode

import (
	"errors"
	"fmt"
	"math"

	"github.com/amdgpu/amdgpu/isa"
)

// ErrNoCounterpart is the cause of an error about a request that the other format cannot make.
var ErrNoCounterpart = errors.New("the other format has no such field")

// sharedProperties are the bits that mean the same in [CodeProperties] and [DescriptorProperties].
const sharedProperties = userSGPRRequests | enableWavefrontSize32

// Descriptor returns the descriptor that starts the kernel in the same state. What only describes the
// code, such as versions, alignments and exact register counts, is left behind. A request that a
// descriptor cannot make is [ErrNoCounterpart], and the result has all the rest.
// KernelCodeEntryByteOffset is copied as it is.
func (k AMDKernelCode) Descriptor() (Descriptor, error) {
	const gridCounts = enableSGPRGridWorkgroupCountX | enableSGPRGridWorkgroupCountY | enableSGPRGridWorkgroupCountZ
	lost := ""
	switch {
	case isSet(k.CodeProperties, gridCounts):
		lost = "the SGPRs with the grid's work-group counts"
	case k.EnableOrderedAppendGDS() || k.GDSSegmentByteSize != 0:
		lost = "GDS"
	case k.KernargSegmentByteSize > math.MaxUint32:
		lost = "4 GiB of arguments"
	}
	d := Descriptor{
		GroupSegmentFixedSize:     k.WorkgroupGroupSegmentByteSize,
		PrivateSegmentFixedSize:   k.WorkitemPrivateSegmentByteSize,
		KernargSize:               uint32(k.KernargSegmentByteSize),
		KernelCodeEntryByteOffset: k.KernelCodeEntryByteOffset,
		ComputePgmRsrc1:           k.ComputePgmRsrc1,
		ComputePgmRsrc2:           k.ComputePgmRsrc2,
		DescriptorProperties:      DescriptorProperties(k.CodeProperties & CodeProperties(sharedProperties)),
	}
	d.SetUsesDynamicStack(k.IsDynamicCallstack())
	if lost != "" {
		return d, fmt.Errorf("amd_kernel_code_t asks for %s: %w", lost, ErrNoCounterpart)
	}
	return d, nil
}

// AMDKernelCode returns the header that starts the kernel in the same state, for code that follows
// the header at once. Its register counts are those allocated. A header has no COMPUTE_PGM_RSRC3 and
// cannot preload arguments: either is [ErrNoCounterpart].
func (d Descriptor) AMDKernelCode(t isa.Target) (AMDKernelCode, error) {
	k, err := NewAMDKernelCode(t)
	if err != nil {
		return k, err
	}
	lost := ""
	switch {
	case cpuOf(t).IsCDNA2():
		lost = "an AccumOffset"
	case bitfield(d.ComputePgmRsrc3)&^instPrefSize(t) != 0: // prefetching is only a hint
		lost = "a COMPUTE_PGM_RSRC3"
	case d.KernargPreload != 0:
		lost = "preloaded arguments"
	}
	if lost != "" {
		return AMDKernelCode{}, fmt.Errorf("the descriptor for %v has %s: %w", t, lost, ErrNoCounterpart)
	}
	const elementsOf4Bytes = 1
	k.ComputePgmRsrc1, k.ComputePgmRsrc2 = d.ComputePgmRsrc1, d.ComputePgmRsrc2
	k.CodeProperties = CodeProperties(privateElementSize.insert(uint64(d.DescriptorProperties)&uint64(sharedProperties), elementsOf4Bytes))
	k.SetIsPtr64(true)
	k.SetIsDynamicCallstack(d.UsesDynamicStack())
	k.SetIsXNACKEnabled(t.Has(isa.XNACK) && t.XNACK() != isa.SettingOff)
	k.WorkgroupGroupSegmentByteSize = d.GroupSegmentFixedSize
	k.WorkitemPrivateSegmentByteSize = d.PrivateSegmentFixedSize
	k.KernargSegmentByteSize = uint64(d.KernargSize)
	k.WavefrontSGPRCount, k.WorkitemVGPRCount = uint16(d.AllocatedSGPRs(t)), uint16(d.AllocatedVGPRs(t))
	k.WavefrontSize = 6
	if d.EnableWavefrontSize32() {
		k.WavefrontSize = 5
	}
	return k, nil
}
