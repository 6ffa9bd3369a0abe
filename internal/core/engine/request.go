package engine

import (
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Setting gives a modifier, by the name of its field in a family's struct, a packed value.
type Setting struct {
	Field string
	Value uint64
}

// Request is an operation with operands in the order of the text, for which any plain form will do.
// The target must be valid.
type Request struct {
	Target   isa.Target
	Op       isa.Op
	Operands []value.Value
	Settings []Setting
}

// Misfit is the operand that keeps a Request from being encoded.
type Misfit struct {
	Index   int             // among the request's operands
	Operand *layout.Operand // nil if no operand is to blame
}

// Fit returns the shortest legal encoding of r. Without one it returns the zero Raw, and what
// the most general form refuses. It never allocates.
func (r *Request) Fit() (Raw, Misfit) {
	var x inst
	if r.search(&x) {
		return x.raw(), Misfit{}
	}
	if x.shape == nil || x.culprit == nil {
		return Raw{}, Misfit{}
	}
	return Raw{}, Misfit{slices.Index(x.shape.Operands, x.culprit), x.culprit}
}

// Explain says why Fit failed.
func (r *Request) Explain() *Error {
	var x inst
	if r.search(&x); x.shape == nil {
		return wrongCount(r.Target, r.Op, len(r.Operands))
	}
	x = inst{target: x.target, cpu: x.cpu, index: x.index}
	x.start(x.index)
	switch why := x.putRequest(r); why {
	case "":
		return x.validate()
	case lacksSetting:
		return x.faultIn(strings.Clone(x.rule), why)
	default:
		return x.fault(why, ErrInvalid)
	}
}

// lacksSetting follows the name of a field, which is left in inst.rule.
const lacksSetting = " is set, but this operation has no such modifier on this target"

// search leaves x as the first form that holds r, or else as the most general form, at its failure.
func (r *Request) search(x *inst) bool {
	x.target = arch.Target(r.Target)
	x.cpu = x.target.CPU()
	set := table.SetOf(x.target)
	var general uint16
	for i, last := table.EntriesOf(set, uint16(r.Op)); i < last; i++ {
		e := table.Entry(i)
		if e.Sets&set.Bit == 0 || e.Shape.Own > layout.E64 || e.Shape.OpY != 0 || !takesCount(e.Shape, len(r.Operands)) {
			continue
		}
		if x.start(i); x.putRequest(r) == "" && (x.isSurelyLegal() || x.brokenRule() == "") {
			return true
		}
		if general == 0 || e.Shape.Own == layout.E64 {
			general = i
		}
	}
	if general != 0 {
		x.start(general)
		x.culprit = nil
		if x.putRequest(r) == "" {
			x.brokenRule()
		}
	}
	return false
}

func (x *inst) putRequest(r *Request) string {
	s := x.shape
	for i, o := range s.Operands {
		var v value.Value
		if i < len(r.Operands) {
			v = r.Operands[i]
		}
		if code := v.Code(o.Regs); o.Simple.Has(code) {
			x.putNumbered(o, code)
		} else if why := x.putOperand(i, o, v); why != "" {
			return why
		}
	}
	if len(r.Settings) == 0 && x.needsNoFinish() {
		return ""
	}
	names, taken := table.Families[s.Family].Modifiers, 0
	for _, m := range s.Modifiers {
		if m.Slot == layout.NoSlot {
			continue
		}
		var packed uint64
		for i, setting := range r.Settings {
			if setting.Field == names[m.Slot] {
				packed, taken = setting.Value, taken|1<<i
			}
		}
		if packed != 0 || m.Is(layout.NoDefault|layout.Pinned) {
			if why := x.putPacked(m, packed); why != "" {
				return why
			}
		}
	}
	for i, setting := range r.Settings {
		if taken>>i&1 == 0 && setting.Value != 0 {
			x.culprit, x.culpritModifier = nil, nil
			x.rule = setting.Field
			return lacksSetting
		}
	}
	return x.finish()
}

// ShapeOf returns the layout of r's operands, and the registers that it uses without naming them.
func ShapeOf(r Raw) (*layout.Shape, []layout.Implicit) {
	e := r.entry()
	return e.Shape, table.Implicits[e.Implicit]
}

// ConstantBits returns what a register must hold for o to read the constant v from it, if o can be given v at all.
// The register keeps v's modifiers. Both elements of a packed operand get a float, so a pair of singles has 64 bits.
func ConstantBits(o *layout.Operand, v value.Value) (uint64, bool) {
	switch v.Kind() {
	case value.Lit32:
		return v.Bits(), !o.Const.Is64() // how it would be extended depends on the operand
	case value.Lit64, value.InlineFloat:
		return 0, false
	}
	bits, why := bitsFor(constantType(o, v.Mods()), v)
	switch {
	case !isOneForTwo(o, v):
	case v.Kind() == value.Int:
		return 0, false
	case o.Const == layout.PackedF32:
		bits |= bits << 32
	default:
		bits |= bits << 16
	}
	return bits, why == ""
}
