package mir

import (
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Origins remembers the virtual registers of a program, which the passes replace. It knows them by their units.
type Origins struct {
	// table has three numbers for each entry of the code, and then the first unit of each virtual register.
	table   []int32
	entries int
}

// NoUnit stands for what is no virtual register.
const NoUnit = -1

// MarkOrigins numbers the entries of the code, for [Inst.Origin], and notes the registers that each writes.
func (f *Func) MarkOrigins() Origins {
	o := Origins{make([]int32, 3*len(f.Code)+len(f.Regs.Virtuals)), len(f.Code)}
	units := o.table[3*len(f.Code):]
	for id := range units {
		r, offset := f.Regs.Root(id)
		units[id] = r.Unit + int32(offset)
	}
	for i := range f.Code {
		x, row := &f.Code[i], (*[3]int32)(o.table[3*i:])
		x.origin, *row = [3]byte{byte(i + 1), byte((i + 1) >> 8), byte((i + 1) >> 16)}, [3]int32{NoUnit, NoUnit, NoUnit}
		if !x.IsReal() || !x.Is(HasVirtuals) {
			continue
		}
		shape, _ := engine.ShapeOf(x.Raw)
		operands, n := f.Operands(x), 0
		for j, role := range shape.Operands[:len(operands)] {
			if role.Is(layout.Written|layout.Returns) && n < 2 {
				row[n] = o.Unit(operands[j])
				n++
			}
		}
		if x.Is(Copy) {
			row[2] = o.Unit(operands[1])
		}
	}
	return o
}

// Origin returns the index that x had at [Func.MarkOrigins], or -1 if a pass has added it since.
func (x *Inst) Origin() int {
	return int(x.origin[0]) + int(x.origin[1])<<8 + int(x.origin[2])<<16 - 1
}

// Unit returns the first unit of a virtual register of the program.
func (o *Origins) Unit(v value.Value) int32 {
	if !v.IsVirtual() || 3*o.entries+v.VirtualID() >= len(o.table) {
		return NoUnit
	}
	return o.table[3*o.entries+v.VirtualID()] + int32(v.VirtualPart())
}

// Units returns the first unit of each virtual register.
func (o *Origins) Units() []int32 { return o.table[3*o.entries:] }

// Results returns the first units of the operands that an entry can write, in their order.
func (o *Origins) Results(origin int) []int32 { return o.table[3*origin:][:2] }

// Copied returns the first unit of the source of a [Copy].
func (o *Origins) Copied(origin int) int32 { return o.table[3*origin+2] }
