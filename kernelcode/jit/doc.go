// Package jit builds a kernel from Go, and returns a loadable code object in microseconds.
//
// Make a [Builder] with [New], call its methods, and call [Builder.Build]. Its layers each stand alone:
//
//   - Instructions: a method for each, in [Instructions], and [Builder.Emit] for any struct of package encoding.
//   - Registers: physical ones from package operand, or virtual ones from [Builder.VGPR] and its kin.
//   - Control flow: [Builder.If], [Builder.While], [Builder.For] and [Builder.Jump], which see to EXEC.
//   - Portable methods: [Builder.Add], [Builder.Div], [Builder.Load], [Builder.Barrier] and others emit what each target needs.
//   - The ABI: [Builder.Arg], [Builder.LDS] and [Builder.GlobalID]. The descriptor and the metadata follow from them.
//   - Waits and hazards: inserted, checked or left alone, as [HazardMode] says. [Check] takes any machine code.
//
// Mistakes collect, each with the file and line of its call. [Kernel.Emulate] runs the result without a GPU.
// The guide is docs/jit.md.
package jit
