// Package back emits a graph through the kernel builder.
package back

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/front"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

type emitter struct {
	b         *jit.Builder
	data      map[*syntax.Variable]*jit.Data
	kernel    *front.Kernel
	target    isa.Target
	registers []operand.Any // by the values' IDs
	labels    []jit.Label   // by the blocks' indexes
	// usualMode is what the MODE register holds between blocks.
	usualMode, mode uint8
}

// Emit returns a builder that has all of a kernel. It adds what the kernel decides to the configuration. The data are
// the module's variables.
func Emit(k *front.Kernel, config jit.Config, data map[*syntax.Variable]*jit.Data) *jit.Builder {
	mode := usualMode(k.Graph)
	config.WorkgroupSize = k.WorkgroupSize
	config.FlushF32, config.FlushF64 = mode&ir.DenormalsSingle == 0, mode&ir.DenormalsDouble == 0
	e := emitter{
		b: jit.New(config), data: data, kernel: k, target: config.Target, usualMode: mode, mode: mode,
		registers: make([]operand.Any, k.NumValues()), labels: make([]jit.Label, len(k.Blocks)),
	}
	e.at(k.Start)
	e.declare()
	e.at(k.Start)
	e.inputs()
	for i := range e.labels {
		e.labels[i] = e.b.Label()
	}
	for _, b := range k.Blocks {
		e.block(b)
	}
	return e.b
}

func (e *emitter) at(line int32) { e.b.SetPosition(e.kernel.File, int(line)) }

// declare makes the first and only reservations, which therefore start at address 0.
func (e *emitter) declare() {
	const widestAccess = 16
	if n := e.kernel.GroupBytes; n > 0 {
		e.b.LDS(n, widestAccess)
	}
	if n := e.kernel.PrivateBytes; n > 0 {
		e.b.Scratch(n, widestAccess)
	}
	for _, arg := range e.kernel.Args {
		e.at(arg.Line)
		if t := argType(arg.Type); t != 0 && !arg.Array && arg.Align == t.Size() {
			e.b.ArgInMemory(arg.Name[1:], t)
		} else {
			e.b.ArgBytes(arg.Name[1:], arg.Size(), arg.Align)
		}
	}
}

// argType returns the builder's type for a number, or 0 if it has none.
func argType(t syntax.Type) jit.Type {
	if t.Lanes > 0 {
		return 0
	}
	switch t.Kind {
	case syntax.Signed:
		return [...]jit.Type{1: jit.I8, 2: jit.I16, 4: jit.I32, 8: jit.I64}[t.Size()]
	case syntax.Float:
		return [...]jit.Type{2: jit.F16, 4: jit.F32, 8: jit.F64}[t.Size()]
	}
	return [...]jit.Type{1: jit.U8, 2: jit.U16, 4: jit.U32, 8: jit.U64, 16: 0}[t.Size()]
}

func (e *emitter) inputs() {
	for inputs := e.kernel.Inputs(); len(inputs) > 0; inputs = inputs[1:] {
		reg := &e.registers[inputs[0].ID]
		switch kind, index := inputs[0].Input(); kind {
		case ir.WorkitemID:
			*reg = e.b.WorkitemID(jit.Axis(index))
		case ir.WorkgroupID:
			*reg = e.b.WorkgroupID(jit.Axis(index))
		case ir.KernargPointer:
			*reg = e.b.KernargPointer()
		case ir.DispatchID:
			*reg = e.b.DispatchID()
		case ir.Aperture:
			pair := e.b.SGPRs(2)
			e.b.FlatAddress(pair, spaces[index].At(operand.Int(0)))
			*reg = pair.At(1)
		case ir.KernargWord:
			inputs = inputs[e.loadNeighbours(e.b.KernargPointer(), inputs)-1:]
		case ir.DispatchWord:
			inputs = inputs[e.loadNeighbours(e.b.DispatchPointer(), inputs)-1:]
		}
	}
}

// loadNeighbours loads the first inputs together, and returns how many.
func (e *emitter) loadNeighbours(base operand.Any, inputs []*ir.Value) int {
	const mostWords, widestGap = 16, 2
	kind, offset := inputs[0].Input()
	first, end, n := offset/4, offset/4, 0
	for ; n < len(inputs); n++ {
		k, offset := inputs[n].Input()
		at, words := offset/4, int(inputs[n].Words)
		if k != kind || at > end+widestGap || at+words > first&^1+mostWords {
			break
		}
		if end = max(end, at+words); words == 2 {
			first &^= 1 // a pair starts at an even register
		}
	}
	all := e.b.Load(e.b.SGPRs(end-first), jit.Constant.At(base).Plus(4*first))
	for _, v := range inputs[:n] {
		_, offset := v.Input()
		e.registers[v.ID] = all.Slice(offset/4-first, int(v.Words))
	}
	return n
}
