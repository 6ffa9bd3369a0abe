package engine

import (
	"github.com/amdgpu/amdgpu/internal/layout"
	"github.com/amdgpu/amdgpu/internal/table"
	"github.com/amdgpu/amdgpu/internal/value"
	"github.com/amdgpu/amdgpu/operand"
)

// Registers yields the registers that r uses in the given way: layout.Read or layout.Written.
func Registers(r Raw, use layout.OperandFlags, yield func(operand.Any) bool) {
	if r.head == 0 {
		return
	}
	var x inst
	x.load(r)
	if use == layout.Written && x.returns() {
		use |= layout.Returns
	}
	for _, o := range x.shape.Operands {
		if !o.Is(use) || o.Place >= layout.Immediate {
			continue
		}
		if v := x.plainValue(o); v.IsReg() && v != value.Null.Reg(1) && !yield(operand.Any{Value: operand.Value(v)}) {
			return
		}
	}
	for _, reg := range table.Implicits[x.entry().Implicit] {
		if reg.Flags&use != 0 && !yield(operand.Any{Value: operand.Value(reg.On(x.target.IsWave64()))}) {
			return
		}
	}
}

// returns reports whether x is an atomic that puts the old value in its data operand.
func (x *inst) returns() bool {
	for _, m := range x.shape.Modifiers {
		if m.Is(layout.SaysReturn) {
			return m.Get(&x.bits) != 0
		}
	}
	return false
}

// BranchOffset returns the distance of a direct branch, in bytes from the next instruction.
func BranchOffset(r Raw) (int, bool) {
	if r.head == 0 {
		return 0, false
	}
	bits := r.bits()
	for _, o := range r.entry().Shape.Operands {
		if m := o.Number; m != nil && m.Is(layout.Branch) {
			return int(m.Number(m.Get(&bits)) << m.Scale), true
		}
	}
	return 0, false
}
