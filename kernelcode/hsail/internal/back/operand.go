package back

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func (e *emitter) newRegister(v *ir.Value) operand.Any {
	switch {
	case v.Words == 0:
		return e.b.Mask()
	case v.Level == ir.Scalar:
		return e.b.SGPRs(int(v.Words))
	}
	return e.b.VGPRs(int(v.Words))
}

// register returns the register of a value that has one.
func (e *emitter) register(v *ir.Value) operand.Any {
	reg := &e.registers[v.Register().ID]
	if reg.IsZero() {
		*reg = e.newRegister(v)
	}
	return *reg
}

// operand returns a value as a constant or a register. It may emit instructions, which leave SCC alone unless v is a condition.
func (e *emitter) operand(v *ir.Value) operand.Any {
	switch {
	case v.Op == ir.Const && v.Words == 0:
		return operand.Int(-int64(v.Imm))
	case v.Op == ir.Const:
		return operand.Int(v.Int())
	case v.Op == ir.Part:
		return e.operand(v.Args[0]).Slice(int(v.Imm), int(v.Words))
	case v.Op == ir.Pack:
		tuple := e.newRegister(v)
		e.fill(tuple, v)
		return tuple
	case v.IsScalarCompare():
		return e.compare(v)
	}
	return e.register(v)
}

// fill copies a value to registers that it does not overlap.
func (e *emitter) fill(dst operand.Any, v *ir.Value) {
	if v.Op != ir.Pack {
		e.b.Mov(dst, e.operand(v))
		return
	}
	for i, word := range v.Args {
		e.b.Mov(dst.At(i), e.operand(word))
	}
}

// number is operand for the builder's portable methods, which extend a single register with zeros.
func (e *emitter) number(v *ir.Value) operand.Any {
	if v.Op == ir.Pack && v.Fits(32) && v.Args[0].Op != ir.Const {
		return e.operand(v.Args[0])
	}
	return e.operand(v)
}

func (e *emitter) inVGPRs(v *ir.Value) operand.Any {
	if v.Level != ir.Scalar {
		return e.operand(v)
	}
	tuple := e.b.VGPRs(int(v.Words))
	e.fill(tuple, v)
	return tuple
}

func (e *emitter) compare(v *ir.Value) operand.Any {
	const signed, orEqual = ir.Signed, ir.Equal
	relations := [...]jit.Relation{
		ir.Equal: jit.Eq, ir.NotEqual: jit.Ne,
		ir.Less: jit.LtU, ir.Less | orEqual: jit.LeU, ir.Greater: jit.GtU, ir.Greater | orEqual: jit.GeU,
		signed | ir.Less: jit.Lt, signed | ir.Less | orEqual: jit.Le, signed | ir.Greater: jit.Gt, signed | ir.Greater | orEqual: jit.Ge,
	}
	return e.b.Compare(e.operand(v.Args[0]), relations[v.Imm], e.operand(v.Args[1]))
}

// activeLanes returns a new mask of the active lanes where a condition holds, and sets SCC if there are any.
func (e *emitter) activeLanes(c *ir.Value) operand.Any {
	and, mask := isa.S_AND_B64, e.b.Mask()
	if e.target.WaveSize() == 32 {
		and = isa.S_AND_B32
	}
	e.b.Op(and, mask, e.operand(c), e.target.ExecMask())
	return mask
}
