// Package hsail compiles HSAIL 1.0 text to a code object, as AMD's finalizer once did.
//
// It takes the compute core in the large model: arithmetic on integers, floats and packed data; loads, stores
// and atomics in every segment; the queries of the dispatch; barriers and fences; calls, which it inlines; and
// any control flow. What is left out is refused by name, with its line, but only where a kernel uses it.
// Package [syntax] has the parser alone. The guide is docs/hsail.md.
package hsail

import (
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Options are the choices of a compilation. The zero value suits most.
type Options struct {
	// Version is that of the code object; see [jit.Config]. In [object.V2] an amd_kernel_code_t precedes each
	// kernel; that version ends with gfx906 and gfx90c.
	Version object.Version
	// MaxVGPRs is the budget of vector registers. Zero is all that the target has.
	// A kernel that needs more spills registers.
	MaxVGPRs int
	// Progress, if it is set, is called as the work goes on. Each kernel is a few of the total's steps.
	Progress func(done, total int64)
}

// Program is a compiled module.
type Program struct {
	// Object is a loadable code object with all the kernels, and the variables that they use.
	Object []byte
	// Kernels are in the order of the text. Their names, as those of variables and arguments, lack the
	// first character, and their positions are lines of the HSAIL.
	Kernels []*jit.Kernel
}

// Listing returns the program as a source file for llvm-mc. Comments name the line of HSAIL that each instruction comes from.
func (p *Program) Listing() (string, error) { return jit.Listing(p.Kernels...) }

// Source returns the line of HSAIL that the instruction at an offset in a kernel comes from, as in "k.hsail:12", or "".
// It fits the field of that name in the emulator's Program.
func (p *Program) Source(kernel string, offset int) string {
	for _, k := range p.Kernels {
		if k.Name == kernel {
			return k.Position(offset).String()
		}
	}
	return ""
}

// CodeObject returns p.Object. Together with [Program.Load], it implements the interface Compiled of package device.
func (p *Program) CodeObject() []byte { return p.Object }

// Load loads the program into an emulated device. Its faults name lines of the HSAIL.
func (p *Program) Load(device *emulator.Device) (*emulator.Program, error) {
	loaded, err := device.Load(p.Object)
	if err == nil {
		loaded.Source = p.Source
	}
	return loaded, err
}

// Compile compiles all kernels of a module for a target of package jit. The name is the file's, and serves only
// for messages. A fault in the text is a [*syntax.Error]. It is safe for concurrent use.
//
// Beside the limits of [syntax.Parse] and of package jit, loops nest up to 256 deep, the kernels use up to 256 MiB
// of variables, and with their calls inlined they have up to 2²¹ operations, of which an instruction makes about four.
// Beyond any of them the error matches [syntax.ErrLimit].
func Compile(t isa.Target, name, text string, options Options) (*Program, error) {
	return compile(t, name, text, options, ssa.Options{})
}
