// Package kernelcode reads and writes what tells the hardware how to start a kernel.
//
// [Descriptor] is the 64 bytes that a dispatch points to in a code object of version 3 or later.
// Its methods do the arithmetic that differs by generation: register granules, the
// layout of the initial SGPRs and, with [Usage], occupancy.
//
// [AMDKernelCode] is amd_kernel_code_t, the 256 bytes before each kernel of a
// version 2 code object. It converts to and from those bytes, the assembler's
// .amd_kernel_code_t block, and a Descriptor.
//
// The words that the hardware itself reads are types of their own, with a getter
// and a setter for each bitfield: [ComputePgmRsrc1], [ComputePgmRsrc2], [ComputePgmRsrc3],
// [CodeProperties] and [DescriptorProperties]. A setter changes no other bit, and never truncates its value.
package kernelcode
