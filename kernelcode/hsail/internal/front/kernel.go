// Package front translates an HSAIL kernel, with the functions that it calls, into a graph.
package front

import (
	"fmt"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// Thrift says what speed is given up to save registers.
type Thrift struct {
	// Frugal keeps nothing in a register that the text does not, and next to nothing in scalar ones.
	Frugal bool
	// Spills keeps most of the text's registers in private memory.
	Spills bool
	// Flattens makes the wave pass every block, so that waiting lanes need only one mask.
	Flattens bool
}

// Options are the choices of a translation.
type Options struct {
	WaveSize int
	// CanPermute says that a lane can read from any other of its wave.
	CanPermute bool
	Thrift
	// KeptWords is how many words of the text's registers are not spilled.
	KeptWords int
	// Earlier is what the module's earlier kernels count towards [limit.Operations].
	Earlier int
}

// Kernel is a kernel's optimized graph, and what it needs.
type Kernel struct {
	*ir.Graph
	// File and Start are where the kernel is.
	File  string
	Start int32
	Args  []Arg
	// Data are the variables that [ir.Address] counts.
	Data []*syntax.Variable
	// The variables of these segments lie from address 0 on.
	GroupBytes, PrivateBytes int
	// WorkgroupSize is zero unless the kernel requires one.
	WorkgroupSize [3]int
	// MostItems is the largest work-group that the kernel says it is launched with, or zero.
	MostItems int
}

// Arg is a kernel's argument.
type Arg struct {
	*syntax.Variable
	Offset int
}

type translator struct {
	Options
	Kernel
	module *syntax.Module
	block  *ir.Block
	pos    syntax.Pos
	frame  *frame
	choice cell // the index of an sbr or scall

	running         map[*syntax.Function]bool
	addressed       map[*syntax.Variable]bool // see findAddressed
	scanned         map[*syntax.Function]bool
	offsets         map[*syntax.Variable]int // in its segment, or in Data
	allocas         map[*syntax.Instruction]int
	spilled         map[spillKey]cell
	sizes           map[*syntax.Function]int // of those that were inlined; nil except in CheckCalls
	registerWords   int                      // so far
	accessesPrivate bool
}

func newTranslator(m *syntax.Module, kernel *syntax.Function, options Options) *translator {
	t := &translator{
		Options: options, Kernel: Kernel{Graph: &ir.Graph{}, File: m.File, Start: kernel.Line}, module: m,
		running: map[*syntax.Function]bool{}, addressed: map[*syntax.Variable]bool{}, scanned: map[*syntax.Function]bool{},
		offsets: map[*syntax.Variable]int{}, allocas: map[*syntax.Instruction]int{}, spilled: map[spillKey]cell{},
	}
	t.at(kernel.Pos)
	t.Spend(options.Earlier)
	t.begin(t.NewBlock())
	t.choice = t.newCell(1)
	return t
}

// Translate returns the graph of a kernel. Its error is a [*syntax.Error].
func Translate(m *syntax.Module, kernel *syntax.Function, options Options) (_ *Kernel, err error) {
	defer catch(m, &err)
	t := newTranslator(m, kernel, options)
	t.placeArgs(kernel)
	t.inline(kernel, map[*syntax.Variable]*storage{})
	if t.accessesPrivate { // code for pointers of any segment does so even without variables, and the builder wants some memory
		t.PrivateBytes = max(t.PrivateBytes, 4)
	}
	t.Optimize(t.Frugal, t.Flattens)
	return &t.Kernel, nil
}

// catch, when deferred, turns the panic that stops a translation into an error.
func catch(m *syntax.Module, err *error) {
	switch fault := recover().(type) {
	case nil:
	case *syntax.Error:
		*err = fault
	case *ir.LimitError:
		*err = &syntax.Error{File: m.File, Pos: syntax.Pos{Line: fault.Line, Column: 1}, Reason: fault.Reason, Err: syntax.ErrLimit}
	default:
		panic(fault)
	}
}

func (t *translator) at(pos syntax.Pos) { t.pos, t.Line = pos, pos.Line }

func (t *translator) fail(sort error, format string, args ...any) {
	panic(&syntax.Error{File: t.module.File, Pos: t.pos, Reason: fmt.Sprintf(format, args...), Err: sort})
}

// refuse stops at something that is left out.
func (t *translator) refuse(name, what string) {
	t.fail(syntax.ErrUnsupported, "%s: %s not supported", name, what)
}

func (t *translator) placeArgs(kernel *syntax.Function) {
	end := 0
	for _, v := range kernel.Inputs {
		t.at(v.Pos)
		t.checkType(v.Name, v.Type)
		t.offsets[v] = t.allocate(&end, v.Size(), v.Align)
		t.Args = append(t.Args, Arg{v, t.offsets[v]})
	}
}

// allocate takes bytes from the end of a segment. The builder knows the target's own, lower limits.
func (t *translator) allocate(end *int, size, align int) int {
	offset := (*end + align - 1) &^ (align - 1)
	if *end = offset + size; *end > limit.Data {
		t.fail(syntax.ErrLimit, "the variables of one segment take more than the limit of %d MiB", limit.Data>>20)
	}
	return offset
}

func (t *translator) checkType(name string, of syntax.Type) {
	switch of.Kind {
	case syntax.Signal:
		t.refuse(name, "signals are")
	case syntax.Sampler, syntax.ReadOnlyImage, syntax.WriteOnlyImage, syntax.ReadWriteImage:
		t.refuse(name, "images and samplers are")
	case syntax.FBarrier:
		t.refuse(name, "fine-grain barriers are")
	}
}

func (t *translator) control(c *syntax.Control) {
	const exceptions, tooMany = 0x1f, 1 << 16
	switch c.Name {
	case "enablebreakexceptions", "enabledetectexceptions":
		if t.bitsOf(c.Values[0])&exceptions != 0 {
			t.refuse(c.Name, "exceptions are")
		}
	case "maxflatworkgroupsize":
		t.MostItems = int(min(t.bitsOf(c.Values[0]), tooMany))
	case "requiredworkgroupsize":
		var size [3]int
		for axis, value := range c.Values {
			size[axis] = int(min(t.bitsOf(value), tooMany))
		}
		if t.WorkgroupSize != [3]int{} && t.WorkgroupSize != size {
			t.fail(syntax.ErrInvalid, "the work-group size %v is already required", t.WorkgroupSize)
		}
		t.WorkgroupSize = size
	}
}
