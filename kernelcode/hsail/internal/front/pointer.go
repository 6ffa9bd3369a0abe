package front

import (
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

func spaceOf(s syntax.Segment) ir.Space {
	switch s {
	case syntax.Flat:
		return ir.Flat
	case syntax.Global, syntax.ReadOnly, syntax.Kernarg:
		return ir.Global
	case syntax.Group:
		return ir.Group
	}
	return ir.Private
}

// pointer returns the result of an instruction that makes, converts or tests an address.
// Null is all ones in the group and private segments, where 0 is an address like any other.
func (t *translator) pointer(in *syntax.Instruction) *ir.Value {
	switch in.Opcode {
	case "lda":
		return t.address(in.Segment, in.Operands[1].(*syntax.Address))
	case "nullptr":
		return either(in.Segment.AddressBits() == 32, t.word(-1), t.Const(2, 0))
	case "kernargbaseptr":
		return t.Input(ir.KernargPointer, 0, 2)
	case "groupbaseptr":
		return t.word(0)
	}
	p := t.other(in, 1)
	isNull := t.Const(0, 0)
	if !in.NoNull {
		isNull = t.compare(ir.Equal, p, t.like(p, either[int64](p.Words == 1, -1, 0)))
	}
	aperture := func(s ir.Space) *ir.Value { return t.Input(ir.Aperture, int(s), 1) }
	isIn := func(s ir.Space) *ir.Value { return t.compare(ir.Equal, t.top(p), aperture(s)) }
	switch {
	case in.Opcode == "stof":
		return t.pick(isNull, t.Const(2, 0), t.pack(p, aperture(spaceOf(in.Segment))))
	case in.Opcode == "ftos":
		return t.pick(isNull, t.word(-1), t.low(p))
	case in.Segment == syntax.Global:
		return t.not(t.op(ir.Or, isIn(ir.Group), isIn(ir.Private)))
	}
	return t.op(ir.Or, isNull, isIn(spaceOf(in.Segment)))
}
