// Package compute builds kernels from typed values, and optimizes them. You say what each work-item computes. The
// package chooses the instructions and the registers, scalar or vector, and spills what does not fit.
//
// Make a [Builder] with [New], declare the kernel's arguments with [Builder.Arg] and [Builder.Buffer], compute with
// the methods of [Value], and call [Builder.Build]. The result is a [jit.Kernel], which package device launches.
//
// A Value carries its [Type] at run time. Methods return no errors: Build returns them all, each with the file and
// line of its call. No optimization changes a result, so nothing is fused or reordered unless a method says so.
//
// To choose each instruction yourself, use package jit. The guide is docs/compute.md.
package compute

//go:generate go run ./internal/gen
