package engine

import (
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// EncodeOp returns the first form of op that holds the operands, which are in the order of the text.
// The forms are tried from the shortest on.
func EncodeOp(t isa.Target, op isa.Op, operands []operand.Any) (Raw, *Error) {
	set := table.SetOf(arch.Target(t))
	if set == nil {
		return Raw{}, BadTarget(t)
	}
	x := inst{target: arch.Target(t), cpu: arch.Target(t).CPU()}
	var fallback uint16
	for i, last := table.EntriesOf(set, uint16(op)); i < last; i++ {
		e := table.Entry(i)
		if e.Sets&set.Bit == 0 || e.Shape.Own > layout.E64 || e.Shape.OpY != 0 || !takesCount(e.Shape, len(operands)) {
			continue
		}
		x.start(i)
		if x.putInOrder(operands) == "" && (x.isSurelyLegal() || x.brokenRule() == "") {
			return x.raw(), nil
		}
		if fallback == 0 || e.Shape.Own == layout.E64 {
			fallback = i
		}
	}
	if fallback == 0 {
		return Raw{}, wrongCount(t, op, len(operands))
	}
	x = inst{target: x.target, cpu: x.cpu}
	x.start(fallback)
	if why := x.putInOrder(operands); why != "" {
		return Raw{}, x.fault(why, ErrInvalid)
	}
	return Raw{}, x.validate()
}

// takesCount reports whether n operands can fill a shape: those at the end may be left out if they can be absent.
func takesCount(s *layout.Shape, n int) bool {
	return n <= len(s.Operands) && !slices.ContainsFunc(s.Operands[n:], func(o *layout.Operand) bool {
		return !o.Is(layout.Omitted) && (o.Place != layout.Immediate || !o.Is(layout.Optional))
	})
}

func wrongCount(t isa.Target, op isa.Op, n int) *Error {
	if err := lacksOp(t, op); err != nil {
		return err
	}
	form := op.Forms(t)[0]
	var names []string
	for _, o := range form.Operands {
		if o.Field != "" || o.Name != o.Implicit.String() {
			names = append(names, o.Name)
		}
	}
	err := &Error{Target: t, Op: op, Mnemonic: op.Mnemonic(t), Reason: fmt.Sprintf("has the operands %v, and %d are given", names, n), Err: ErrInvalid}
	if form.Partner != 0 {
		err.Reason = "is half of a pair (use the VOPD struct)"
	}
	return err
}

func (x *inst) putInOrder(operands []operand.Any) string {
	for i, o := range x.shape.Operands {
		var v value.Value
		if i < len(operands) {
			v = value.Value(operands[i].Value)
		}
		if why := x.putOperand(i, o, v); why != "" {
			return why
		}
	}
	for _, m := range x.shape.Modifiers {
		if m.Is(layout.NoDefault) {
			return x.blameModifier(m, "has no default (use the family's struct)")
		}
	}
	return x.finish()
}

// putOperand stores any operand of the text: an implicit VCC too, and a plain immediate as an Int.
func (x *inst) putOperand(i int, o *layout.Operand, v value.Value) string {
	why := notAllowed
	switch {
	case o.Place <= layout.InLiteral:
		return x.putValue(i, o, v)
	case o.Place == layout.ImplicitMask:
		if v == value.VCCLo.Reg(int(o.Regs)) {
			return ""
		}
	case o.Number.Kind != 0:
		why = "has named parts (use the family's struct)"
	case v == value.Const(value.Int, v.Bits()) || v.IsZero() && o.Is(layout.Optional):
		return x.putPacked(o.Number, v.Bits())
	default:
		why = "must be an Int"
	}
	x.culprit, x.culpritValue = o, v
	return why
}

// Retarget returns the instruction that does on t what r does on its own target.
// It keeps the family if it can, and else takes the first form that holds all of r's fields.
func Retarget(r Raw, t isa.Target) (Raw, *Error) {
	if r.head == 0 {
		return Raw{}, noInstruction(t)
	}
	var from inst
	from.load(r)
	v := from.view()
	if err := from.checkMasks(t); err != nil {
		return Raw{}, err
	}
	same, err := v.encode(r, t, from.shape.Family, true)
	if err == nil || !r.Op().On(t) {
		return same, err
	}
	set := table.SetOf(arch.Target(t))
	for i, last := table.EntriesOf(set, uint16(r.Op())); i < last; i++ {
		e := table.Entry(i)
		// SDWA and DPP mean more than their fields: only a form of the same sort will do.
		if e.Sets&set.Bit == 0 || e.Shape.Family == from.shape.Family || isa.Op(e.Shape.OpY) != r.OpY() || sortOf(e.Shape) != sortOf(from.shape) {
			continue
		}
		moved, ok := from.moveTo(e.Shape, &v)
		if !ok {
			continue
		}
		other, otherErr := moved.encode(r, t, e.Shape.Family, true)
		if otherErr == nil {
			return other, nil
		}
		if err.Err == ErrUnsupported { //nolint:errorlint // it is the sentinel itself
			err = otherErr
		}
	}
	return Raw{}, err
}

// checkMasks refuses to change the width of a lane mask: the registers around it would change their meaning.
func (x *inst) checkMasks(t isa.Target) *Error {
	if !t.Valid() || arch.Target(t).IsWave64() == x.target.IsWave64() {
		return nil
	}
	for _, o := range x.shape.Operands {
		if o.Type == layout.LaneMask && o.Place == layout.InField && x.plainValue(o) != value.Null.Reg(1) {
			err := x.fault(x.blame(o, fmt.Sprintf("is a lane mask for wave%d (give the target that wave size)", isa.Target(x.target).WaveSize())), ErrInvalid)
			err.Target = t
			return err
		}
	}
	return nil
}

// sortOf tells the plain forms, SDWA, DPP16 and DPP8 apart.
func sortOf(s *layout.Shape) layout.Key {
	for _, m := range s.Modifiers {
		if m.Key == table.KeyDppCtrl || m.Key == table.KeyDpp8 || m.Key == table.KeySrc0Sel {
			return m.Key
		}
	}
	return 0
}

// moveTo returns x's fields as another family's struct holds them, if that has them all.
func (x *inst) moveTo(to *layout.Shape, v *view) (moved view, ok bool) {
	for _, o := range x.shape.Operands {
		i := slices.IndexFunc(to.Operands, func(other *layout.Operand) bool { return other.Name == o.Name })
		switch {
		case i < 0:
			return moved, false
		case o.Place >= layout.Immediate:
		case to.Operands[i].Place != layout.ImplicitMask:
			moved.operands[to.Operands[i].Slot] = x.value(o)
		case x.value(o) != value.VCCLo.Reg(int(to.Operands[i].Regs)):
			return moved, false
		}
	}
	for slot, name := range table.Families[x.shape.Family].Modifiers {
		i := slices.Index(table.Families[to.Family].Modifiers, name)
		if i >= 0 {
			moved.modifiers[i] = v.modifiers[slot]
		} else if v.modifiers[slot] != 0 {
			return moved, false
		}
	}
	return moved, true
}
