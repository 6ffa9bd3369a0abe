package kernelcode

// DescriptorProperties is the field kernel_code_properties of a [Descriptor]. The bits that it shares
// with [CodeProperties] are in the same places. Bits 7 to 9 and 12 to 15 are reserved.
type DescriptorProperties uint16

// KernargPreload says which of a kernel's arguments start in user SGPRs; see [HasKernargPreload].
type KernargPreload uint16

const (
	userSGPRRequests bitfield = 0x7f
	usesDynamicStack bitfield = 1 << 11

	kernargPreloadLength bitfield = 0x7f << 0
	kernargPreloadOffset bitfield = 0x1ff << 7
)

// EnableSGPRPrivateSegmentBuffer reports whether four SGPRs hold the buffer resource for scratch
// memory.
func (p DescriptorProperties) EnableSGPRPrivateSegmentBuffer() bool {
	return isSet(p, enableSGPRPrivateSegmentBuffer)
}

// SetEnableSGPRPrivateSegmentBuffer sets bit 0.
func (p *DescriptorProperties) SetEnableSGPRPrivateSegmentBuffer(on bool) {
	setFlag(p, enableSGPRPrivateSegmentBuffer, on)
}

// EnableSGPRDispatchPtr reports whether two SGPRs hold the address of the dispatch packet.
func (p DescriptorProperties) EnableSGPRDispatchPtr() bool { return isSet(p, enableSGPRDispatchPtr) }

// SetEnableSGPRDispatchPtr sets bit 1.
func (p *DescriptorProperties) SetEnableSGPRDispatchPtr(on bool) {
	setFlag(p, enableSGPRDispatchPtr, on)
}

// EnableSGPRQueuePtr reports whether two SGPRs hold the address of the queue.
func (p DescriptorProperties) EnableSGPRQueuePtr() bool { return isSet(p, enableSGPRQueuePtr) }

// SetEnableSGPRQueuePtr sets bit 2.
func (p *DescriptorProperties) SetEnableSGPRQueuePtr(on bool) { setFlag(p, enableSGPRQueuePtr, on) }

// EnableSGPRKernargSegmentPtr reports whether two SGPRs hold the address of the kernel's arguments.
func (p DescriptorProperties) EnableSGPRKernargSegmentPtr() bool {
	return isSet(p, enableSGPRKernargSegmentPtr)
}

// SetEnableSGPRKernargSegmentPtr sets bit 3.
func (p *DescriptorProperties) SetEnableSGPRKernargSegmentPtr(on bool) {
	setFlag(p, enableSGPRKernargSegmentPtr, on)
}

// EnableSGPRDispatchID reports whether two SGPRs hold the number of the dispatch.
func (p DescriptorProperties) EnableSGPRDispatchID() bool { return isSet(p, enableSGPRDispatchID) }

// SetEnableSGPRDispatchID sets bit 4.
func (p *DescriptorProperties) SetEnableSGPRDispatchID(on bool) { setFlag(p, enableSGPRDispatchID, on) }

// EnableSGPRFlatScratchInit reports whether two SGPRs hold what the kernel needs to set up
// flat_scratch.
func (p DescriptorProperties) EnableSGPRFlatScratchInit() bool {
	return isSet(p, enableSGPRFlatScratchInit)
}

// SetEnableSGPRFlatScratchInit sets bit 5.
func (p *DescriptorProperties) SetEnableSGPRFlatScratchInit(on bool) {
	setFlag(p, enableSGPRFlatScratchInit, on)
}

// EnableSGPRPrivateSegmentSize reports whether an SGPR holds the size of a work-item's scratch
// memory.
func (p DescriptorProperties) EnableSGPRPrivateSegmentSize() bool {
	return isSet(p, enableSGPRPrivateSegmentSize)
}

// SetEnableSGPRPrivateSegmentSize sets bit 6.
func (p *DescriptorProperties) SetEnableSGPRPrivateSegmentSize(on bool) {
	setFlag(p, enableSGPRPrivateSegmentSize, on)
}

// EnableWavefrontSize32 reports whether waves have 32 lanes instead of 64 (gfx10 and later).
func (p DescriptorProperties) EnableWavefrontSize32() bool { return isSet(p, enableWavefrontSize32) }

// SetEnableWavefrontSize32 sets bit 10.
func (p *DescriptorProperties) SetEnableWavefrontSize32(on bool) {
	setFlag(p, enableWavefrontSize32, on)
}

// UsesDynamicStack reports whether the stack's size is unknown until the kernel runs (code object
// v5 and later).
func (p DescriptorProperties) UsesDynamicStack() bool { return isSet(p, usesDynamicStack) }

// SetUsesDynamicStack sets bit 11.
func (p *DescriptorProperties) SetUsesDynamicStack(on bool) { setFlag(p, usesDynamicStack, on) }

// KernargPreloadLength returns how many 32-bit words of the arguments are preloaded.
func (p KernargPreload) KernargPreloadLength() int { return get(p, kernargPreloadLength) }

// SetKernargPreloadLength sets bits 0 to 6, or returns [ErrRange].
func (p *KernargPreload) SetKernargPreloadLength(n int) error {
	return set(p, kernargPreloadLength, "KernargPreloadLength", n)
}

// KernargPreloadOffset returns the first preloaded word's index in the arguments.
func (p KernargPreload) KernargPreloadOffset() int { return get(p, kernargPreloadOffset) }

// SetKernargPreloadOffset sets bits 7 to 15, or returns [ErrRange].
func (p *KernargPreload) SetKernargPreloadOffset(n int) error {
	return set(p, kernargPreloadOffset, "KernargPreloadOffset", n)
}
