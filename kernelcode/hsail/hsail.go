// Package hsail compiles HSAIL 1.0 text to a code object, as AMD's finalizer once did.
//
// It takes the compute core in the large model: arithmetic on integers, floats and packed data; loads, stores
// and atomics in every segment; the queries of the dispatch; barriers and fences; calls, which it inlines; and
// any control flow. What is left out is refused by name, with its line, but only where a kernel uses it.
// Package [syntax] has the parser alone.
package hsail

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/back"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/front"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// The limits of a module, beside [syntax.MaxSize] and those of package jit.
const (
	// MaxOperations bounds all kernels together, with their calls inlined. An instruction makes about four.
	MaxOperations = ir.MaxValues
	// MaxLoopDepth is how deep loops can be nested.
	MaxLoopDepth = ir.MaxLoopDepth
	// MaxDataSize is the size in bytes of the global and readonly variables that the kernels use, together.
	MaxDataSize = 16 * syntax.MaxSize
)

// Config says what to compile for. Only Target is needed.
type Config struct {
	// Target is the processor, with its wave size. It must be one that package jit knows the hazards of.
	Target isa.Target
	// Version is that of the code object; see [jit.Config]. In [object.V2] an amd_kernel_code_t precedes each
	// kernel; gfx90a and its successors lack that version.
	Version object.Version
	// MaxVGPRs is the budget of vector registers. Zero is all that the target has.
	// A kernel that needs more keeps registers in private memory.
	MaxVGPRs int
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

// Compile compiles all kernels of a module. The file's name serves only for messages.
// A fault in the text is a [*syntax.Error]. It is safe for concurrent use.
func Compile(file string, text []byte, c Config) (*Program, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	m, err := syntax.Parse(cmp.Or(file, "hsail"), text)
	if err != nil {
		return nil, err
	}
	compiler := compiler{Config: c, module: m, data: map[*syntax.Variable]*jit.Data{}}
	return compiler.program()
}

func (c Config) builder(name string) jit.Config {
	return jit.Config{Target: c.Target, Name: name, Version: c.Version, MaxVGPRs: c.MaxVGPRs}
}

// check tells a fault of the configuration from those of the text.
func (c Config) check() error {
	var fault *jit.Error
	switch {
	case !errors.As(jit.New(c.builder("k")).Err(), &fault):
		return nil
	case c.Target.Valid() && jit.New(jit.Config{Target: c.Target, Name: "k"}).Err() != nil:
		return fmt.Errorf("%w: HSAIL cannot be compiled for %v, whose waits and hazards are not known", jit.ErrTarget, c.Target)
	}
	return fault.Err
}

type compiler struct {
	Config
	module    *syntax.Module
	data      map[*syntax.Variable]*jit.Data
	dataBytes int
	spent     int // of MaxOperations
}

func (c *compiler) failAt(pos syntax.Pos, sort error, format string, args ...any) error {
	return &syntax.Error{File: c.module.File, Pos: pos, Reason: fmt.Sprintf(format, args...), Err: sort}
}

func (c *compiler) program() (*Program, error) {
	if c.module.Small {
		return nil, c.failAt(c.module.Pos, syntax.ErrUnsupported, "$small: the small model is not supported")
	}
	var p Program
	for _, s := range c.module.Statements {
		if f, ok := s.(*syntax.Function); ok && f.Kind == syntax.Kernel && !f.Decl {
			k, err := c.kernel(f)
			if err != nil {
				return nil, err
			}
			p.Kernels = append(p.Kernels, k)
		}
	}
	var err error
	switch len(p.Kernels) {
	case 0:
		return nil, c.failAt(c.module.Pos, syntax.ErrInvalid, "the module %s defines no kernel", c.module.Name)
	case 1:
		p.Object = p.Kernels[0].Object
	default:
		if p.Object, err = jit.Link(p.Kernels...); err != nil {
			return nil, c.explain(c.module.Pos, c.module.Name, err)
		}
	}
	return &p, nil
}

// kernel tries ever more thrift until the registers suffice.
func (c *compiler) kernel(f *syntax.Function) (*jit.Kernel, error) {
	major, _, _ := c.Target.Version()
	options := front.Options{WaveSize: c.Target.WaveSize(), CanPermute: major < 10 || c.Target.WaveSize() == 32, Spent: c.spent}
	// The rest of the budget is for what single instructions need.
	const headroom = 32
	options.KeptWords = (min(cmp.Or(c.MaxVGPRs, c.Target.VGPRs()), c.Target.VGPRs()) - headroom) / 2
	for ; ; options.Thrift++ {
		graph, err := front.Translate(c.module, f, options)
		if err == nil {
			err = c.addData(graph.Data)
		}
		if err != nil {
			return nil, err
		}
		c.spent = graph.Spent()
		k, err := back.Emit(graph, c.builder(f.Name[1:]), c.data)
		if err == nil {
			return k, nil
		}
		if !errors.Is(err, jit.ErrRegisters) || options.Thrift == front.Spilling {
			return nil, c.explain(f.Pos, f.Name, err)
		}
	}
}

func (c *compiler) addData(variables []*syntax.Variable) error {
	for _, v := range variables {
		if c.data[v] != nil {
			continue
		}
		if c.dataBytes += v.Size(); c.dataBytes > MaxDataSize {
			return c.failAt(v.Pos, syntax.ErrLimit, "the variables take more than the limit of %d MiB", MaxDataSize>>20)
		}
		// The host may set a readonly variable between launches, unless it is const.
		d := &jit.Data{Name: v.Name[1:], Size: v.Size(), Align: v.Align, Writable: !v.Const}
		if v.Name[0] == '%' { // other functions may have one of this name, and no name in HSAIL has a $
			d.Name = fmt.Sprintf("%s$%d", d.Name, len(c.data))
		}
		if v.Init != nil {
			d.Bytes = v.Init.Bytes
		}
		c.data[v] = d
	}
	return nil
}

// explain returns the builder's first error as one of the text.
func (c *compiler) explain(pos syntax.Pos, name string, err error) error {
	sort := syntax.ErrUnsupported
	var fault *jit.Error
	if errors.As(err, &fault) {
		if err = fault.Err; fault.Position.File == c.module.File {
			pos = syntax.Pos{Line: int32(fault.Position.Line), Column: 1}
		}
	}
	if errors.Is(err, jit.ErrLimit) || errors.Is(err, jit.ErrRegisters) {
		sort = syntax.ErrLimit
	}
	return c.failAt(pos, errors.Join(sort, err), "%s: %v", name, err)
}
