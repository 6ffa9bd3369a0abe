package kernelcode

// ComputePgmRsrc2 is the value of the register COMPUTE_PGM_RSRC2: what the hardware puts in
// registers before a wave starts, its LDS, and its exceptions. Bit 31 has no accessor.
type ComputePgmRsrc2 uint32

const (
	enableSGPRPrivateSegmentWaveByteOffset bitfield = 1 << 0
	userSGPRCount                          bitfield = 0x1f << 1
	enableTrapHandler                      bitfield = 1 << 6
	enableSGPRWorkgroupIDX                 bitfield = 1 << 7
	enableSGPRWorkgroupIDY                 bitfield = 1 << 8
	enableSGPRWorkgroupIDZ                 bitfield = 1 << 9
	enableSGPRWorkgroupInfo                bitfield = 1 << 10
	enableVGPRWorkitemID                   bitfield = 0x3 << 11
	enableExceptionMSB                     bitfield = 0x3 << 13
	enableExceptionAddressWatch            bitfield = 1 << 13
	enableExceptionMemoryViolation         bitfield = 1 << 14
	granulatedLDSSize                      bitfield = 0x1ff << 15
	enableException                        bitfield = 0x7f << 24
	enableExceptionFPInvalidOperation      bitfield = 1 << 24
	enableExceptionFPDenormalSource        bitfield = 1 << 25
	enableExceptionFPDivisionByZero        bitfield = 1 << 26
	enableExceptionFPOverflow              bitfield = 1 << 27
	enableExceptionFPUnderflow             bitfield = 1 << 28
	enableExceptionFPInexact               bitfield = 1 << 29
	enableExceptionIntDivisionByZero       bitfield = 1 << 30
)

// EnableSGPRPrivateSegmentWaveByteOffset reports whether a wave gets scratch memory, and with it
// an SGPR that holds its offset there.
func (r ComputePgmRsrc2) EnableSGPRPrivateSegmentWaveByteOffset() bool {
	return isSet(r, enableSGPRPrivateSegmentWaveByteOffset)
}

// SetEnableSGPRPrivateSegmentWaveByteOffset sets bit 0.
func (r *ComputePgmRsrc2) SetEnableSGPRPrivateSegmentWaveByteOffset(on bool) {
	setFlag(r, enableSGPRPrivateSegmentWaveByteOffset, on)
}

// UserSGPRCount returns how many SGPRs the command processor fills, from s0 on. It must cover
// those that [CodeProperties] asks for.
func (r ComputePgmRsrc2) UserSGPRCount() int { return get(r, userSGPRCount) }

// SetUserSGPRCount sets bits 1 to 5, or returns [ErrRange].
func (r *ComputePgmRsrc2) SetUserSGPRCount(n int) error {
	return set(r, userSGPRCount, "UserSGPRCount", n)
}

// EnableTrapHandler reports whether a trap handler is present.
func (r ComputePgmRsrc2) EnableTrapHandler() bool { return isSet(r, enableTrapHandler) }

// SetEnableTrapHandler sets bit 6.
func (r *ComputePgmRsrc2) SetEnableTrapHandler(on bool) { setFlag(r, enableTrapHandler, on) }

// EnableSGPRWorkgroupIDX reports whether an SGPR holds the work-group's x index.
func (r ComputePgmRsrc2) EnableSGPRWorkgroupIDX() bool { return isSet(r, enableSGPRWorkgroupIDX) }

// SetEnableSGPRWorkgroupIDX sets bit 7.
func (r *ComputePgmRsrc2) SetEnableSGPRWorkgroupIDX(on bool) { setFlag(r, enableSGPRWorkgroupIDX, on) }

// EnableSGPRWorkgroupIDY reports whether an SGPR holds the work-group's y index.
func (r ComputePgmRsrc2) EnableSGPRWorkgroupIDY() bool { return isSet(r, enableSGPRWorkgroupIDY) }

// SetEnableSGPRWorkgroupIDY sets bit 8.
func (r *ComputePgmRsrc2) SetEnableSGPRWorkgroupIDY(on bool) { setFlag(r, enableSGPRWorkgroupIDY, on) }

// EnableSGPRWorkgroupIDZ reports whether an SGPR holds the work-group's z index.
func (r ComputePgmRsrc2) EnableSGPRWorkgroupIDZ() bool { return isSet(r, enableSGPRWorkgroupIDZ) }

// SetEnableSGPRWorkgroupIDZ sets bit 9.
func (r *ComputePgmRsrc2) SetEnableSGPRWorkgroupIDZ(on bool) { setFlag(r, enableSGPRWorkgroupIDZ, on) }

// EnableSGPRWorkgroupInfo reports whether an SGPR describes the wave's place in its work-group.
func (r ComputePgmRsrc2) EnableSGPRWorkgroupInfo() bool { return isSet(r, enableSGPRWorkgroupInfo) }

// SetEnableSGPRWorkgroupInfo sets bit 10.
func (r *ComputePgmRsrc2) SetEnableSGPRWorkgroupInfo(on bool) {
	setFlag(r, enableSGPRWorkgroupInfo, on)
}

// EnableVGPRWorkitemID returns which of a work-item's indices start in VGPRs: 0 for x, 1 for x and
// y, 2 for all three.
func (r ComputePgmRsrc2) EnableVGPRWorkitemID() int { return get(r, enableVGPRWorkitemID) }

// SetEnableVGPRWorkitemID sets bits 11 to 12, or returns [ErrRange].
func (r *ComputePgmRsrc2) SetEnableVGPRWorkitemID(n int) error {
	return set(r, enableVGPRWorkitemID, "EnableVGPRWorkitemID", n)
}

// EnableExceptionMSB returns the address-watch and memory-violation flags as one number.
func (r ComputePgmRsrc2) EnableExceptionMSB() int { return get(r, enableExceptionMSB) }

// SetEnableExceptionMSB sets bits 13 to 14, or returns [ErrRange].
func (r *ComputePgmRsrc2) SetEnableExceptionMSB(n int) error {
	return set(r, enableExceptionMSB, "EnableExceptionMSB", n)
}

// EnableExceptionAddressWatch reports whether an access to a watched address traps.
func (r ComputePgmRsrc2) EnableExceptionAddressWatch() bool {
	return isSet(r, enableExceptionAddressWatch)
}

// SetEnableExceptionAddressWatch sets bit 13.
func (r *ComputePgmRsrc2) SetEnableExceptionAddressWatch(on bool) {
	setFlag(r, enableExceptionAddressWatch, on)
}

// EnableExceptionMemoryViolation reports whether a forbidden memory access traps.
func (r ComputePgmRsrc2) EnableExceptionMemoryViolation() bool {
	return isSet(r, enableExceptionMemoryViolation)
}

// SetEnableExceptionMemoryViolation sets bit 14.
func (r *ComputePgmRsrc2) SetEnableExceptionMemoryViolation(on bool) {
	setFlag(r, enableExceptionMemoryViolation, on)
}

// GranulatedLDSSize returns a work-group's LDS, in blocks. Under HSA the size comes from the
// dispatch packet, and this is 0.
func (r ComputePgmRsrc2) GranulatedLDSSize() int { return get(r, granulatedLDSSize) }

// SetGranulatedLDSSize sets bits 15 to 23, or returns [ErrRange].
func (r *ComputePgmRsrc2) SetGranulatedLDSSize(n int) error {
	return set(r, granulatedLDSSize, "GranulatedLDSSize", n)
}

// EnableException returns the seven flags for arithmetic exceptions as one number.
func (r ComputePgmRsrc2) EnableException() int { return get(r, enableException) }

// SetEnableException sets bits 24 to 30, or returns [ErrRange].
func (r *ComputePgmRsrc2) SetEnableException(n int) error {
	return set(r, enableException, "EnableException", n)
}

// EnableExceptionFPInvalidOperation reports whether an invalid floating-point operation traps.
func (r ComputePgmRsrc2) EnableExceptionFPInvalidOperation() bool {
	return isSet(r, enableExceptionFPInvalidOperation)
}

// SetEnableExceptionFPInvalidOperation sets bit 24.
func (r *ComputePgmRsrc2) SetEnableExceptionFPInvalidOperation(on bool) {
	setFlag(r, enableExceptionFPInvalidOperation, on)
}

// EnableExceptionFPDenormalSource reports whether a denormal source traps.
func (r ComputePgmRsrc2) EnableExceptionFPDenormalSource() bool {
	return isSet(r, enableExceptionFPDenormalSource)
}

// SetEnableExceptionFPDenormalSource sets bit 25.
func (r *ComputePgmRsrc2) SetEnableExceptionFPDenormalSource(on bool) {
	setFlag(r, enableExceptionFPDenormalSource, on)
}

// EnableExceptionFPDivisionByZero reports whether a floating-point division by zero traps.
func (r ComputePgmRsrc2) EnableExceptionFPDivisionByZero() bool {
	return isSet(r, enableExceptionFPDivisionByZero)
}

// SetEnableExceptionFPDivisionByZero sets bit 26.
func (r *ComputePgmRsrc2) SetEnableExceptionFPDivisionByZero(on bool) {
	setFlag(r, enableExceptionFPDivisionByZero, on)
}

// EnableExceptionFPOverflow reports whether a floating-point overflow traps.
func (r ComputePgmRsrc2) EnableExceptionFPOverflow() bool { return isSet(r, enableExceptionFPOverflow) }

// SetEnableExceptionFPOverflow sets bit 27.
func (r *ComputePgmRsrc2) SetEnableExceptionFPOverflow(on bool) {
	setFlag(r, enableExceptionFPOverflow, on)
}

// EnableExceptionFPUnderflow reports whether a floating-point underflow traps.
func (r ComputePgmRsrc2) EnableExceptionFPUnderflow() bool {
	return isSet(r, enableExceptionFPUnderflow)
}

// SetEnableExceptionFPUnderflow sets bit 28.
func (r *ComputePgmRsrc2) SetEnableExceptionFPUnderflow(on bool) {
	setFlag(r, enableExceptionFPUnderflow, on)
}

// EnableExceptionFPInexact reports whether an inexact floating-point result traps.
func (r ComputePgmRsrc2) EnableExceptionFPInexact() bool { return isSet(r, enableExceptionFPInexact) }

// SetEnableExceptionFPInexact sets bit 29.
func (r *ComputePgmRsrc2) SetEnableExceptionFPInexact(on bool) {
	setFlag(r, enableExceptionFPInexact, on)
}

// EnableExceptionIntDivisionByZero reports whether v_rcp_iflag_f32 of zero traps.
func (r ComputePgmRsrc2) EnableExceptionIntDivisionByZero() bool {
	return isSet(r, enableExceptionIntDivisionByZero)
}

// SetEnableExceptionIntDivisionByZero sets bit 30.
func (r *ComputePgmRsrc2) SetEnableExceptionIntDivisionByZero(on bool) {
	setFlag(r, enableExceptionIntDivisionByZero, on)
}
