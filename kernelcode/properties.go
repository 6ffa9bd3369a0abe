package kernelcode

// CodeProperties is the field code_properties: the user SGPRs that a kernel wants, which are
// filled in the order of their bits, and facts about its code. Bits 11 to 15 and 23 to 31 are
// reserved.
type CodeProperties uint32

const (
	enableSGPRPrivateSegmentBuffer bitfield = 1 << 0
	enableSGPRDispatchPtr          bitfield = 1 << 1
	enableSGPRQueuePtr             bitfield = 1 << 2
	enableSGPRKernargSegmentPtr    bitfield = 1 << 3
	enableSGPRDispatchID           bitfield = 1 << 4
	enableSGPRFlatScratchInit      bitfield = 1 << 5
	enableSGPRPrivateSegmentSize   bitfield = 1 << 6
	enableSGPRGridWorkgroupCountX  bitfield = 1 << 7
	enableSGPRGridWorkgroupCountY  bitfield = 1 << 8
	enableSGPRGridWorkgroupCountZ  bitfield = 1 << 9
	enableWavefrontSize32          bitfield = 1 << 10
	enableOrderedAppendGDS         bitfield = 1 << 16
	privateElementSize             bitfield = 0x3 << 17
	isPtr64                        bitfield = 1 << 19
	isDynamicCallstack             bitfield = 1 << 20
	isDebugEnabled                 bitfield = 1 << 21
	isXNACKEnabled                 bitfield = 1 << 22
)

// EnableSGPRPrivateSegmentBuffer reports whether four SGPRs hold the buffer resource for scratch
// memory.
func (p CodeProperties) EnableSGPRPrivateSegmentBuffer() bool {
	return isSet(p, enableSGPRPrivateSegmentBuffer)
}

// SetEnableSGPRPrivateSegmentBuffer sets bit 0.
func (p *CodeProperties) SetEnableSGPRPrivateSegmentBuffer(on bool) {
	setFlag(p, enableSGPRPrivateSegmentBuffer, on)
}

// EnableSGPRDispatchPtr reports whether two SGPRs hold the address of the dispatch packet.
func (p CodeProperties) EnableSGPRDispatchPtr() bool { return isSet(p, enableSGPRDispatchPtr) }

// SetEnableSGPRDispatchPtr sets bit 1.
func (p *CodeProperties) SetEnableSGPRDispatchPtr(on bool) { setFlag(p, enableSGPRDispatchPtr, on) }

// EnableSGPRQueuePtr reports whether two SGPRs hold the address of the queue.
func (p CodeProperties) EnableSGPRQueuePtr() bool { return isSet(p, enableSGPRQueuePtr) }

// SetEnableSGPRQueuePtr sets bit 2.
func (p *CodeProperties) SetEnableSGPRQueuePtr(on bool) { setFlag(p, enableSGPRQueuePtr, on) }

// EnableSGPRKernargSegmentPtr reports whether two SGPRs hold the address of the kernel's
// arguments.
func (p CodeProperties) EnableSGPRKernargSegmentPtr() bool {
	return isSet(p, enableSGPRKernargSegmentPtr)
}

// SetEnableSGPRKernargSegmentPtr sets bit 3.
func (p *CodeProperties) SetEnableSGPRKernargSegmentPtr(on bool) {
	setFlag(p, enableSGPRKernargSegmentPtr, on)
}

// EnableSGPRDispatchID reports whether two SGPRs hold the number of the dispatch.
func (p CodeProperties) EnableSGPRDispatchID() bool { return isSet(p, enableSGPRDispatchID) }

// SetEnableSGPRDispatchID sets bit 4.
func (p *CodeProperties) SetEnableSGPRDispatchID(on bool) { setFlag(p, enableSGPRDispatchID, on) }

// EnableSGPRFlatScratchInit reports whether two SGPRs hold what the kernel needs to set up
// flat_scratch.
func (p CodeProperties) EnableSGPRFlatScratchInit() bool { return isSet(p, enableSGPRFlatScratchInit) }

// SetEnableSGPRFlatScratchInit sets bit 5.
func (p *CodeProperties) SetEnableSGPRFlatScratchInit(on bool) {
	setFlag(p, enableSGPRFlatScratchInit, on)
}

// EnableSGPRPrivateSegmentSize reports whether an SGPR holds the size of a work-item's scratch
// memory.
func (p CodeProperties) EnableSGPRPrivateSegmentSize() bool {
	return isSet(p, enableSGPRPrivateSegmentSize)
}

// SetEnableSGPRPrivateSegmentSize sets bit 6.
func (p *CodeProperties) SetEnableSGPRPrivateSegmentSize(on bool) {
	setFlag(p, enableSGPRPrivateSegmentSize, on)
}

// EnableSGPRGridWorkgroupCountX reports whether an SGPR holds the number of work-groups along x.
func (p CodeProperties) EnableSGPRGridWorkgroupCountX() bool {
	return isSet(p, enableSGPRGridWorkgroupCountX)
}

// SetEnableSGPRGridWorkgroupCountX sets bit 7.
func (p *CodeProperties) SetEnableSGPRGridWorkgroupCountX(on bool) {
	setFlag(p, enableSGPRGridWorkgroupCountX, on)
}

// EnableSGPRGridWorkgroupCountY reports whether an SGPR holds the number of work-groups along y.
func (p CodeProperties) EnableSGPRGridWorkgroupCountY() bool {
	return isSet(p, enableSGPRGridWorkgroupCountY)
}

// SetEnableSGPRGridWorkgroupCountY sets bit 8.
func (p *CodeProperties) SetEnableSGPRGridWorkgroupCountY(on bool) {
	setFlag(p, enableSGPRGridWorkgroupCountY, on)
}

// EnableSGPRGridWorkgroupCountZ reports whether an SGPR holds the number of work-groups along z.
func (p CodeProperties) EnableSGPRGridWorkgroupCountZ() bool {
	return isSet(p, enableSGPRGridWorkgroupCountZ)
}

// SetEnableSGPRGridWorkgroupCountZ sets bit 9.
func (p *CodeProperties) SetEnableSGPRGridWorkgroupCountZ(on bool) {
	setFlag(p, enableSGPRGridWorkgroupCountZ, on)
}

// EnableWavefrontSize32 reports whether waves have 32 lanes instead of 64 (gfx10 and later).
func (p CodeProperties) EnableWavefrontSize32() bool { return isSet(p, enableWavefrontSize32) }

// SetEnableWavefrontSize32 sets bit 10.
func (p *CodeProperties) SetEnableWavefrontSize32(on bool) { setFlag(p, enableWavefrontSize32, on) }

// EnableOrderedAppendGDS reports whether waves are numbered for the GDS's ordered append.
func (p CodeProperties) EnableOrderedAppendGDS() bool { return isSet(p, enableOrderedAppendGDS) }

// SetEnableOrderedAppendGDS sets bit 16.
func (p *CodeProperties) SetEnableOrderedAppendGDS(on bool) { setFlag(p, enableOrderedAppendGDS, on) }

// PrivateElementSize returns n, where the lanes' scratch memory is interleaved in pieces of 2<<n
// bytes.
func (p CodeProperties) PrivateElementSize() int { return get(p, privateElementSize) }

// SetPrivateElementSize sets bits 17 to 18, or returns [ErrRange].
func (p *CodeProperties) SetPrivateElementSize(n int) error {
	return set(p, privateElementSize, "PrivateElementSize", n)
}

// IsPtr64 reports whether global addresses have 64 bits.
func (p CodeProperties) IsPtr64() bool { return isSet(p, isPtr64) }

// SetIsPtr64 sets bit 19.
func (p *CodeProperties) SetIsPtr64(on bool) { setFlag(p, isPtr64, on) }

// IsDynamicCallstack reports whether the stack's size is unknown until the kernel runs.
func (p CodeProperties) IsDynamicCallstack() bool { return isSet(p, isDynamicCallstack) }

// SetIsDynamicCallstack sets bit 20.
func (p *CodeProperties) SetIsDynamicCallstack(on bool) { setFlag(p, isDynamicCallstack, on) }

// IsDebugEnabled reports whether the code has what a debugger needs.
func (p CodeProperties) IsDebugEnabled() bool { return isSet(p, isDebugEnabled) }

// SetIsDebugEnabled sets bit 21.
func (p *CodeProperties) SetIsDebugEnabled(on bool) { setFlag(p, isDebugEnabled, on) }

// IsXNACKEnabled reports whether the code survives the replay of a memory access after a page
// fault.
func (p CodeProperties) IsXNACKEnabled() bool { return isSet(p, isXNACKEnabled) }

// SetIsXNACKEnabled sets bit 22.
func (p *CodeProperties) SetIsXNACKEnabled(on bool) { setFlag(p, isXNACKEnabled, on) }
