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
)

func compile(t isa.Target, name, text string, options Options, thrifts []front.Thrift) (*Program, error) {
	c := compiler{
		Config:  jit.Config{Target: t, Name: "k", Version: options.Version, MaxVGPRs: options.MaxVGPRs},
		thrifts: thrifts, progress: options.Progress, data: map[*syntax.Variable]*jit.Data{},
	}
	err := c.checkConfig()
	if err == nil {
		c.module, err = syntax.Parse(cmp.Or(name, "hsail"), text)
	}
	if err != nil {
		return nil, err
	}
	return c.program()
}

type compiler struct {
	jit.Config
	thrifts   []front.Thrift
	progress  func(done, total int64)
	module    *syntax.Module
	kernels   []*syntax.Function
	data      map[*syntax.Variable]*jit.Data
	dataBytes int
	spent     int // of limit.Operations
	done      int // of the steps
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

// reach reports a step of the kernel with an index, unless an attempt with less thrift has done so.
func (c *compiler) reach(index, step int) {
	if done := index*built + step; done > c.done && c.progress != nil {
		c.done = done
		c.progress(int64(done), int64(len(c.kernels)*built))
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
	err := front.CheckCalls(c.module, c.kernels, c.frontOptions())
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

func (c *compiler) frontOptions() front.Options {
	major, _, _ := c.Target.Version()
	return front.Options{WaveSize: c.Target.WaveSize(), CanPermute: major < 10 || c.Target.WaveSize() == 32, Earlier: c.spent}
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
func (c *compiler) kernel(index int) (*jit.Kernel, error) {
	f, options := c.kernels[index], c.frontOptions()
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
		c.reach(index, translated)
		b := back.Emit(graph, config, c.data)
		c.reach(index, emitted)
		k, err := b.Build()
		if err == nil {
			c.reach(index, built)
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
