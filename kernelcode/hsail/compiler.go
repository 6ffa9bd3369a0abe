package hsail

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/front"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

func compile(t isa.Target, name, text string, options Options, passes ssa.Options) (*Program, error) {
	c := compiler{
		Config: jit.Config{Target: t, Name: "k", Version: options.Version, MaxVGPRs: options.MaxVGPRs},
		passes: passes, progress: options.Progress,
	}
	if err := c.checkConfig(); err != nil {
		return nil, err
	}
	module, err := syntax.Parse(cmp.Or(name, "hsail"), text)
	if err != nil {
		return nil, err
	}
	c.module = front.NewModule(module, c.Config)
	return c.program()
}

type compiler struct {
	jit.Config
	passes   ssa.Options
	progress func(done, total int64)
	module   *front.Module
	kernels  []*syntax.Function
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

// The steps of a kernel. One large kernel is the usual long job, so its progress has to show too.
const (
	translated = iota + 1
	emitted
	built
)

// reach reports a step of the kernel with an index.
func (c *compiler) reach(index, step int) {
	if c.progress != nil {
		c.progress(int64(index*built+step), int64(len(c.kernels)*built))
	}
}

func (c *compiler) program() (*Program, error) {
	for _, s := range c.module.Statements {
		if f, ok := s.(*syntax.Function); ok && f.Kind == syntax.Kernel && !f.Decl {
			c.kernels = append(c.kernels, f)
		}
	}
	switch {
	case c.module.Small:
		return nil, c.failAt(c.module.Pos, syntax.ErrUnsupported, "$small: the small model is not supported")
	case len(c.kernels) == 0:
		return nil, c.failAt(c.module.Pos, syntax.ErrInvalid, "the module %s defines no kernel", c.module.Name)
	}
	err := c.module.CheckSize(c.kernels)
	if err != nil {
		return nil, err
	}
	p := &Program{Kernels: make([]*jit.Kernel, len(c.kernels))}
	for i := range c.kernels {
		if p.Kernels[i], err = c.kernel(i); err != nil {
			return nil, err
		}
	}
	if len(p.Kernels) == 1 {
		p.Object = p.Kernels[0].Object
	} else if p.Object, err = jit.Link(p.Kernels...); err != nil {
		return nil, c.explain(c.module.Pos, c.module.Name, err)
	}
	return p, nil
}

func (c *compiler) kernel(index int) (*jit.Kernel, error) {
	kernel := c.kernels[index]
	f, err := c.module.Translate(kernel, c.passes)
	if err != nil {
		return nil, err
	}
	c.reach(index, translated)
	b := f.Emit()
	c.reach(index, emitted)
	k, err := b.Build()
	if err != nil {
		return nil, c.explain(kernel.Pos, kernel.Name, err)
	}
	c.module.Spent = f.Spent()
	c.reach(index, built)
	return k, nil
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
