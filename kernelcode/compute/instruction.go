package compute

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// rowOf returns what the tables say of an operation's most general plain form, or nil if the target lacks it.
func (k *Builder) rowOf(op isa.Op) (row *layout.Behavior, shape *layout.Shape, implicit []layout.Implicit) {
	if !op.On(k.Target()) {
		return nil, nil, nil
	}
	set := table.SetOf(arch.Target(k.Target()))
	for i, end := table.EntriesOf(set, uint16(op)); i < end; i++ {
		if e := table.Entry(i); e.Sets&set.Bit != 0 && (shape == nil || e.Shape.Own == layout.E64) {
			shape, implicit = e.Shape, table.Implicits[e.Implicit]
		}
	}
	return table.BehaviorOf(uint16(op), arch.Target(k.Target())), shape, implicit
}

// Instruction emits a vector instruction, and returns its result as a value of the given type. The instruction must
// compute one result from up to three sources, in each lane independently, so that the optimizer may share it, move
// it or drop it. Each value must have the width of its operand, and a lane mask is a Bool. For any other instruction
// use [Builder.Inline].
func (k *Builder) Instruction(op isa.Op, result Type, sources ...Value) Value {
	defer k.enter().leave()
	if !k.isType(result) {
		return Value{k: k}
	}
	row, shape, implicit := k.rowOf(op)
	switch {
	case row == nil:
		return k.failf("%w: %v has no %v", jit.ErrTarget, k.Target(), op)
	case !isPure(row, shape, implicit):
		return k.failf("%v does more than compute one result from up to three sources (use Inline)", op)
	case len(sources) != len(shape.Operands)-1:
		return k.failf("%v takes %d sources, and has %d", op, len(shape.Operands)-1, len(sources))
	case !k.fills(result, shape.Operands[0]):
		return k.failf("the result of %v cannot have the type %v", op, result)
	}
	args := make([]*ssa.Value, len(sources))
	for i, x := range sources {
		switch {
		case !k.typed("Instruction", &x):
			return Value{k: k}
		case !k.fills(x.typ, shape.Operands[1+i]):
			return k.failf("source %d of %v cannot have the type %v", i, op, x.typ)
		case x.typ == Bool:
			args[i] = x.parts[0]
		default:
			args[i] = k.pack(k.wordsOf(x)...)
		}
	}
	if result == Bool {
		return k.scalar(Bool, k.opaque(op, 0, false, args...))
	}
	return k.fromWords(result, k.split(k.opaque(op, uint8(k.wordCount(result)), true, args...)))
}

func isPure(row *layout.Behavior, shape *layout.Shape, implicit []layout.Implicit) bool {
	if !row.Unit.IsVectorALU() || row.Unit >= layout.WMMA || row.Lanes != 0 || row.Index != 0 || row.Part != 0 || shape.OpY != 0 ||
		len(shape.Operands) < 2 || len(shape.Operands) > 4 {
		return false
	}
	for i, o := range shape.Operands {
		if o.Is(layout.Written) != (i == 0) || o.Is(layout.Read) == (i == 0) || o.Place != layout.InField {
			return false
		}
	}
	for _, reg := range implicit {
		if reg.Flags&layout.Written != 0 || reg.ID != value.EXECLo && reg.ID != value.Mode {
			return false
		}
	}
	return true
}

func (k *Builder) fills(t Type, o *layout.Operand) bool {
	if o.Type == layout.LaneMask || t.is(booleans) {
		return o.Type == layout.LaneMask && t == Bool
	}
	return !t.isTile() && k.wordCount(t) == int(o.Regs) && (t.Size() <= 2 || !o.Type.Is16())
}

// Inline lets the function emit add any instructions with package jit, and returns their result as a value of type t.
//
// emit gets each argument in vector registers that it may change, laid out as in memory; a Bool is 0 or 1 in a
// register. It must set result, which has as many registers as t needs. For no result, pass 0 for t; result is then
// [jit.Off].
//
// emit is called during [Builder.Build], if at all. Its code stays in order with all accesses to memory. It must
// leave EXEC and the float mode as they were, and declare no arguments, LDS or scratch memory.
func (k *Builder) Inline(t Type, emit func(b *jit.Builder, result operand.Any, args []operand.Any), args ...Value) Value {
	defer k.enter().leave()
	if emit == nil {
		return k.failf("Inline has no function")
	}
	if k.closed || t != 0 && !k.isType(t) {
		return Value{k: k}
	}
	tuples := make([]*ssa.Value, len(args))
	for i, x := range args {
		if !k.typed("Inline", &x) {
			return Value{k: k}
		}
		tuples[i] = k.pack(k.wordsOf(x)...)
	}
	k.f.Inlines = append(k.f.Inlines, emit)
	v := k.add(ssa.Operation{Op: ssa.Inline, Words: uint8(k.wordCount(t)), Imm: uint64(len(k.f.Inlines) - 1)}, tuples...)
	if t == 0 {
		return Value{}
	}
	return k.fromWords(t, k.split(v))
}
