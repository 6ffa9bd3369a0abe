// Package kernelcode reads and writes what tells the hardware how to start a kernel.
//
// [AMDKernelCode] is amd_kernel_code_t, the 256 bytes before each kernel of a
// version 2 code object. It converts to and from those bytes, and to and from
// the assembler's .amd_kernel_code_t block.
//
// The words that the hardware itself reads are types of their own, with a getter
// and a setter for each bitfield: [ComputePgmRsrc1], [ComputePgmRsrc2] and
// [CodeProperties]. A setter changes no other bit, and never truncates its value.
package kernelcode
