// Package amdgpu is the tour of a module that exposes the AMD GPU instruction set, gfx600 to gfx1251, as a typed API.
// It has no code of its own; its examples show one job each.
//
// # One instruction
//
//   - [github.com/amdgpu/amdgpu/operand] has registers, constants and source modifiers.
//   - [github.com/amdgpu/amdgpu/isa] has the targets and the operations, and says what each reads and writes.
//   - [github.com/amdgpu/amdgpu/encoding] has a struct for each encoding family, and encodes, decodes, validates
//     and retargets them.
//   - [github.com/amdgpu/amdgpu/encoding/asm] prints and parses LLVM's text.
//   - [github.com/amdgpu/amdgpu/encoding/fuzz] generates legal and nearly legal instructions, and compares
//     another tool's answers with this module's.
//
// # Whole kernels
//
//   - [github.com/amdgpu/amdgpu/kernelcode] has amd_kernel_code_t and the kernel descriptor.
//   - [github.com/amdgpu/amdgpu/kernelcode/object] reads and writes code objects, and finds them in libraries.
//   - [github.com/amdgpu/amdgpu/kernelcode/assembler] assembles source files.
//   - [github.com/amdgpu/amdgpu/kernelcode/emulator] runs a kernel on the CPU, and stops at its mistakes.
//     [github.com/amdgpu/amdgpu/kernelcode/emulator/profile] writes its counts for pprof.
//   - [github.com/amdgpu/amdgpu/kernelcode/device] launches kernels in the emulator or, through
//     [github.com/amdgpu/amdgpu/kernelcode/device/hip], on a GPU.
//     [github.com/amdgpu/amdgpu/kernelcode/device/difftest] compares a device with the emulator.
//   - [github.com/amdgpu/amdgpu/kernelcode/jit] builds a kernel from the instructions that you choose.
//   - [github.com/amdgpu/amdgpu/kernelcode/compute] builds a kernel from typed values, and optimizes it.
//   - [github.com/amdgpu/amdgpu/kernelcode/program] lifts compiled kernels to blocks, and inserts code in them.
//   - [github.com/amdgpu/amdgpu/kernelcode/hsail] compiles HSAIL.
//
// A wrong bit hangs a GPU silently, so nothing is truncated, dropped or guessed: what cannot be encoded is an error
// that names the field and the rule. The module is checked against LLVM 22. None of it has run on a GPU.
package amdgpu

//go:generate go run ./internal/gen -processors
//go:generate go run ./internal/gen
