package jit

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// The limits of a kernel.
const (
	// maxInstructions is the most instructions, labels or registers that a [Builder] takes.
	maxInstructions = 1 << 22
	// maxArgBytes is the size of the largest block of arguments.
	maxArgBytes = 1 << 16
	// maxWorkgroupSize is the most work-items of a work-group.
	maxWorkgroupSize = 1024
)

// Config describes a kernel. Only Target and Name are needed.
type Config struct {
	// Target is the processor, with its wave size.
	Target isa.Target
	// Name is the name by which a runtime finds the kernel. It is any UTF-8 without control characters
	// and @, that neither starts with a dot nor ends in .kd. An argument's name may be any UTF-8.
	Name string
	// Version is that of the code object. Zero is [object.V5], or [object.V6] for a generic target.
	Version object.Version
	// Hazards says who sees to waits and wait states.
	Hazards HazardMode
	// Rules chooses which rules report an [ErrHazard]; see [emulator.ParseRules]. The waits that the builder inserts
	// always follow every rule.
	Rules emulator.Rules
	// WorkgroupSize, unless it is all zero, is the only size that the kernel may be launched with.
	// An axis that is left out has size 1. A work-group has at most 1,024 work-items.
	WorkgroupSize [3]int
	// MaxVGPRs, MaxAGPRs and MaxSGPRs are the budget of numbered registers. Zero is all that the target has.
	MaxVGPRs, MaxAGPRs, MaxSGPRs int
	// FlushF32 makes single-precision arithmetic flush denormal inputs and results to zero.
	// FlushF64 does so for double and half precision.
	FlushF32, FlushF64 bool
}

// Builder collects a kernel. Its methods return no errors: those collect, each with the file and line of the call,
// and [Builder.Build] returns them. Make one with [New], and use it from one goroutine at a time. It takes up to
// 4,194,304 instructions, and as many labels and registers.
//
// Keep it in a named field: for each struct that embeds it, the compiler generates thousands of methods.
//
// The instruction methods, which are named in capitals and come from [Instructions], emit the instruction of that
// name. The other methods are portable: they emit what the target needs. Their destination comes first and is
// returned. It may be one of the sources, and it decides whether the scalar or the vector unit works, and on how many
// bits. A source of 32 bits is extended to 64 by its sign if it is known to be signed, and otherwise with zeros.
// Their arithmetic is on integers, unless the name ends in Float.
//
// Code made of portable methods and control flow gives each work-item the result that it would get alone, or Build
// fails. The portable methods therefore refuse a lane mask as a number, a number as a condition, and a float as an
// integer; where you mean that, cast with [Builder.Convert]. The instruction methods take any register as it is, and
// the scalar ones act on the whole wave.
type Builder struct {
	Instructions
	holder

	config Config
	cpu    *arch.CPU
	f      *mir.Func  // the program
	closed bool       // it takes no more instructions
	work   *workspace // nil once it has built

	calls    siteList
	site     mir.Site           // of the call in progress
	flags    mir.Flags          // what the instructions of that call get
	within   mir.Site           // the site whose callback is running
	position Position           // replaces the caller's, if it has a file
	helpers  *debuginfo.Helpers // nil until there is one

	data        []*Data
	relocations int // how many moves of sources are under way, one for the other
	loops       []loopLabels
	scalings    []mir.Site        // of the output modifiers that depend on the float mode
	flatScalars []mir.Site        // of the loads from flat addresses into scalar registers
	reducing    [2][2]operand.Any // the registers of reductions, by their width
	abi         abi
	debugging
}

// Instructions has a method for each instruction, named as its constant in package isa is. It is
// part of a [Builder].
//
// The operands are those of the assembly text, in its order: a carry or a comparison's result is
// given even if it is VCC, and "off" is [Off]. A method returns the register that its first operand
// writes. It picks the shortest encoding once the registers are known, and moves a source that no
// encoding takes in place to a register first. SDWA, DPP and VOPD go through [Builder.Emit].
type Instructions struct{ b *Builder }

// holder lets the library's own compilers reach a builder's program.
type holder = mir.Holder[Data]

var owners atomic.Uint32

// A workspace is the memory of one build, which the next one takes over. A [Kernel] may keep none of it.
type workspace struct {
	program mir.Func
	args    []argument
	kinds   kinds
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// New starts a kernel. A fault in c is among the errors of [Builder.Build].
func New(c Config) *Builder {
	w := workspaces.Get().(*workspace)
	b := &Builder{config: c, cpu: arch.Target(c.Target).CPU(), work: w, f: &w.program, calls: siteList{sites: make([]site, 0, 16)}}
	b.Instructions, b.holder, b.abi.args = Instructions{b}, mir.Hold(b.f, (*fragmenter)(b)), w.args[:0]
	w.kinds.reset()
	b.f.Reset(c.Target, owners.Add(1))
	b.f.Locator = &b.calls
	b.enter()
	if err := b.config.complete(); err != nil {
		b.fail(err)
		b.closed = true
	}
	b.f.Target = b.config.Target // the version may have settled its xnack
	b.f.Regs.Budget = [...]int{b.config.MaxVGPRs, b.config.MaxAGPRs, b.config.MaxSGPRs}
	return b
}

// recycle closes b, whose caller may still hold it, and gives its memory to another.
func (b *Builder) recycle() {
	const largestKept = 1 << 14 // in instructions, and in units of registers
	f, w := b.f, b.work
	w.args, f.Locator, f.ReserveSpills = b.abi.args, nil, nil
	b.f, b.work, b.abi.args, b.closed = &mir.Func{Target: f.Target, Faults: f.Faults}, nil, nil, true
	b.holder = mir.Hold(b.f, (*fragmenter)(b))
	if len(f.Code) <= largestKept && f.Regs.Units <= largestKept {
		workspaces.Put(w)
	}
}

// Target returns the target that the kernel is for.
func (b *Builder) Target() isa.Target { return b.config.Target }

// complete checks c, and fills in its defaults.
func (c *Config) complete() error {
	t := c.Target
	switch {
	case !t.Valid():
		return fmt.Errorf("%w: %v (use a constant of package isa, or isa.ParseTarget)", ErrTarget, t)
	case c.Name == "":
		return errors.New("the kernel has no Name")
	case c.Hazards > IgnoreHazards:
		return fmt.Errorf("%d is no HazardMode", c.Hazards)
	case c.Hazards != IgnoreHazards && hazard.Supported(t) != nil:
		return fmt.Errorf("%w; with Hazards: IgnoreHazards you may write them yourself", unknownHazards(t))
	case c.Version != 0 && (c.Version < object.V2 || c.Version > object.V6):
		return fmt.Errorf("%d is no version of code object (there are object.V2 to object.V6)", c.Version)
	case c.Version == 0 && t.Has(isa.Generic):
		c.Version = object.V6
	case c.Version == 0:
		c.Version = object.V5
	}
	var err error
	if c.Target, err = c.Version.Target(t); err != nil {
		c.Target = t
		return fmt.Errorf("%w: %w", ErrTarget, err)
	}
	for _, budget := range [...]struct {
		name string
		n    *int
		most int
	}{{"MaxVGPRs", &c.MaxVGPRs, t.VGPRs()}, {"MaxAGPRs", &c.MaxAGPRs, t.AGPRs()}, {"MaxSGPRs", &c.MaxSGPRs, usableSGPRs(t)}} {
		switch {
		case *budget.n < 0:
			return fmt.Errorf("%s is %d", budget.name, *budget.n)
		case *budget.n == 0 || *budget.n > budget.most:
			*budget.n = budget.most
		}
	}
	return errors.Join(checkSymbolName("kernel", c.Name), c.completeWorkgroupSize())
}

func (c *Config) completeWorkgroupSize() error {
	if c.WorkgroupSize == [3]int{} {
		return nil
	}
	total := 1
	for axis, n := range c.WorkgroupSize {
		if n < 0 || n > maxWorkgroupSize || total*max(n, 1) > maxWorkgroupSize {
			return fmt.Errorf("%w: a work-group has 1 to %d work-items, and WorkgroupSize is %v", ErrLimit, maxWorkgroupSize, c.WorkgroupSize)
		}
		c.WorkgroupSize[axis] = max(n, 1)
		total *= max(n, 1)
	}
	return nil
}

// usableSGPRs leaves room for VCC and its kin where they come out of the same allocation.
func usableSGPRs(t isa.Target) int {
	switch cpu := arch.Target(t).CPU(); {
	case t.Processor() == isa.GFX802 || t.Processor() == isa.GFX805:
		return 90
	case cpu.Gen < arch.GFX8:
		return 100
	}
	return t.SGPRs()
}
