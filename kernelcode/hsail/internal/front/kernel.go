// Package front translates an HSAIL kernel, with the functions that it calls, into a function of package ssa.
package front

import (
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Module is a parsed module, and what the translations of its kernels share.
type Module struct {
	*syntax.Module
	Config jit.Config
	// Spent is what the earlier kernels count towards [ssa.MaxOperations].
	Spent int

	data      map[*syntax.Variable]*jit.Data
	dataBytes int
}

// NewModule returns a module whose kernels are to be translated with a configuration.
func NewModule(m *syntax.Module, c jit.Config) *Module {
	return &Module{Module: m, Config: c, data: map[*syntax.Variable]*jit.Data{}}
}

type translator struct {
	*ssa.Func
	module *Module
	block  *ssa.Block
	pos    syntax.Pos
	frame  *frame
	choice ssa.Variable // the index of an sbr or scall

	running         map[*syntax.Function]bool
	addressed       map[*syntax.Variable]bool // see findAddressed
	scanned         map[*syntax.Function]bool
	offsets         map[*syntax.Variable]int // in its segment, or in Data
	allocas         map[*syntax.Instruction]int
	sizes           map[*syntax.Function]int // of those that were inlined; nil except in CheckSize
	accessesPrivate bool
}

func (m *Module) newTranslator(kernel *syntax.Function) *translator {
	t := &translator{
		Func: &ssa.Func{Config: m.Config, File: m.File, Start: kernel.Line}, module: m,
		running: map[*syntax.Function]bool{}, addressed: map[*syntax.Variable]bool{}, scanned: map[*syntax.Function]bool{},
		offsets: map[*syntax.Variable]int{}, allocas: map[*syntax.Instruction]int{},
	}
	t.Config.Name = kernel.Name[1:]
	t.at(kernel.Pos)
	t.Spend(m.Spent)
	t.begin(t.NewBlock())
	t.choice = t.NewVariable(1)
	return t
}

// Translate returns a kernel, optimized. A fault of the text is a [*syntax.Error].
func (m *Module) Translate(kernel *syntax.Function, options ssa.Options) (_ *ssa.Func, err error) {
	defer m.catch(&err)
	defer ssa.Recover(&err)
	t := m.newTranslator(kernel)
	t.placeArgs(kernel)
	t.inline(kernel, map[*syntax.Variable]*storage{})
	if t.accessesPrivate { // code for pointers of any segment does so even without variables, and the builder wants some memory
		t.ScratchBytes = max(t.ScratchBytes, 4)
	}
	return t.Func, t.Optimize(options)
}

// catch, when deferred, makes an error of the text from a limit, or from the panic that stops a translation.
func (m *Module) catch(err *error) {
	var tooLarge *ssa.Error
	if errors.As(*err, &tooLarge) {
		*err = &syntax.Error{File: m.File, Pos: syntax.Pos{Line: tooLarge.Line, Column: 1}, Reason: "with its calls inlined, " + tooLarge.Reason, Err: syntax.ErrLimit}
	}
	switch fault := recover().(type) {
	case nil:
	case *syntax.Error:
		*err = fault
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
		t.Args = append(t.Args, ssa.Arg{Name: v.Name[1:], Type: argType(v), Size: v.Size(), Align: v.Align, Line: v.Line})
	}
}

// argType returns the builder's type for an argument that is a plain number, and otherwise 0.
func argType(v *syntax.Variable) jit.Type {
	switch size := v.Type.Size(); {
	case v.Type.Lanes > 0 || v.Array || v.Align != size:
		return 0
	case v.Type.Kind == syntax.Signed:
		return [...]jit.Type{1: jit.I8, 2: jit.I16, 4: jit.I32, 8: jit.I64}[size]
	case v.Type.Kind == syntax.Float:
		return [...]jit.Type{2: jit.F16, 4: jit.F32, 8: jit.F64}[size]
	default:
		return [...]jit.Type{1: jit.U8, 2: jit.U16, 4: jit.U32, 8: jit.U64, 16: 0}[size]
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
		t.MaxWorkgroupSize = int(min(t.bitsOf(c.Values[0]), tooMany))
	case "requiredworkgroupsize":
		var size [3]int
		for axis, value := range c.Values {
			size[axis] = int(min(t.bitsOf(value), tooMany))
		}
		if t.Config.WorkgroupSize != [3]int{} && t.Config.WorkgroupSize != size {
			t.fail(syntax.ErrInvalid, "the work-group size %v is already required", t.Config.WorkgroupSize)
		}
		t.Config.WorkgroupSize = size
	}
}
