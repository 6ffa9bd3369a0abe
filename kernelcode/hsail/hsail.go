// Package hsail compiles HSAIL 1.0 text to a code object, as AMD's finalizer once did.
//
// It takes the compute core in the large model: arithmetic on integers, floats and packed data; loads, stores
// and atomics in every segment; the queries of the dispatch; barriers and fences; calls, which it inlines; and
// any control flow. What is left out is refused by name, with its line, but only where a kernel uses it.
// Package [syntax] has the parser alone. The guide is docs/hsail.md.
package hsail

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/back"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/front"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Options are the choices of a compilation. The zero value suits most.
type Options struct {
	// Version is that of the code object; see [jit.Config]. In [object.V2] an amd_kernel_code_t precedes each
	// kernel; gfx90a and later CDNA lack that version.
	Version object.Version
	// MaxVGPRs is the budget of vector registers. Zero is all that the target has.
	// A kernel that needs more keeps registers in private memory.
	MaxVGPRs int
	// Progress, if it is set, is called after each kernel, with how many of the module's statements are done.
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

// Compile compiles all kernels of a module for a target of package jit. The name is the file's, and serves only
// for messages. A fault in the text is a [*syntax.Error]. It is safe for concurrent use.
//
// Beside the limits of [syntax.Parse] and of package jit, loops nest up to 256 deep, the kernels use up to 256 MiB
// of variables, and with their calls inlined they have up to 2²¹ operations, of which an instruction makes about four.
// Beyond any of them the error matches [syntax.ErrLimit].
func Compile(t isa.Target, name, text string, options Options) (*Program, error) {
	return compile(t, name, text, options, thrifts)
}

func compile(t isa.Target, name, text string, options Options, thrifts []front.Thrift) (*Program, error) {
	c := compiler{
		Config:  jit.Config{Target: t, Name: "k", Version: options.Version, MaxVGPRs: options.MaxVGPRs},
		thrifts: thrifts, data: map[*syntax.Variable]*jit.Data{},
	}
	err := c.checkConfig()
	if err == nil {
		c.module, err = syntax.Parse(cmp.Or(name, "hsail"), text)
	}
	if err != nil {
		return nil, err
	}
	return c.program(options.Progress)
}

type compiler struct {
	jit.Config
	thrifts   []front.Thrift
	module    *syntax.Module
	data      map[*syntax.Variable]*jit.Data
	dataBytes int
	spent     int // of limit.Operations
}

// checkConfig tells a fault of the target or the options from those of the text.
func (c *compiler) checkConfig() error {
	var fault *jit.Error
	switch {
	case !errors.As(jit.New(c.Config).Err(), &fault):
		return nil
	case c.Target.Valid() && jit.New(jit.Config{Target: c.Target, Name: c.Name}).Err() != nil:
		return fmt.Errorf("%w: HSAIL cannot be compiled for %v, whose waits and hazards are not known", jit.ErrTarget, c.Target)
	}
	return fault.Err
}

func (c *compiler) failAt(pos syntax.Pos, sort error, format string, args ...any) error {
	return &syntax.Error{File: c.module.File, Pos: pos, Reason: fmt.Sprintf(format, args...), Err: sort}
}

func (c *compiler) program(progress func(done, total int64)) (*Program, error) {
	if c.module.Small {
		return nil, c.failAt(c.module.Pos, syntax.ErrUnsupported, "$small: the small model is not supported")
	}
	var p Program
	for i, s := range c.module.Statements {
		if f, ok := s.(*syntax.Function); ok && f.Kind == syntax.Kernel && !f.Decl {
			k, err := c.kernel(f)
			if err != nil {
				return nil, err
			}
			p.Kernels = append(p.Kernels, k)
			if progress != nil {
				progress(int64(i+1), int64(len(c.module.Statements)))
			}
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

// thrifts are the ways to translate a kernel, from that with the fastest code to that with the fewest registers.
var thrifts = []front.Thrift{
	{},
	{Frugal: true},
	{Frugal: true, Spills: true},
	{Frugal: true, Flattens: true},
	{Frugal: true, Spills: true, Flattens: true},
}

// kernel tries ever more thrift until the registers suffice.
func (c *compiler) kernel(f *syntax.Function) (*jit.Kernel, error) {
	major, _, _ := c.Target.Version()
	options := front.Options{WaveSize: c.Target.WaveSize(), CanPermute: major < 10 || c.Target.WaveSize() == 32, Spent: c.spent}
	var failure error
	for _, options.Thrift = range c.thrifts {
		graph, err := front.Translate(c.module, f, options)
		if err == nil {
			err = c.addData(graph.Data)
		}
		if err != nil {
			return nil, err
		}
		config := c.Config
		config.Name, config.MaxVGPRs, c.spent = f.Name[1:], c.budget(graph), graph.Spent()
		k, err := back.Emit(graph, config, c.data)
		if err == nil {
			return k, nil
		}
		if failure = err; !errors.Is(err, jit.ErrRegisters) {
			break
		}
		// The rest of the budget is for what single instructions need.
		const headroom = 32
		options.KeptWords = (config.MaxVGPRs - headroom) / 2
	}
	return nil, c.explain(f.Pos, f.Name, failure)
}

// budget returns the most vector registers with which the kernel's largest work-group fits a compute unit.
func (c *compiler) budget(k *front.Kernel) int {
	const simds, granule, mostItems = 4, 4, 1024
	n, items := min(cmp.Or(c.MaxVGPRs, c.Target.VGPRs()), c.Target.VGPRs()), min(k.MostItems, mostItems)
	if size := k.WorkgroupSize; size[0] != 0 {
		items = int(min(int64(size[0])*int64(size[1])*int64(size[2]), mostItems))
	}
	for (kernelcode.Usage{VGPRs: n}).Occupancy(c.Target).ByVGPRs*simds*c.Target.WaveSize() < items {
		n = (n - 1) / granule * granule
	}
	return n
}

func (c *compiler) addData(variables []*syntax.Variable) error {
	for _, v := range variables {
		if c.data[v] != nil {
			continue
		}
		if c.dataBytes += v.Size(); c.dataBytes > limit.Data {
			return c.failAt(v.Pos, syntax.ErrLimit, "the variables take more than the limit of %d MiB", limit.Data>>20)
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
