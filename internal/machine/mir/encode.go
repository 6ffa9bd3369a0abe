package mir

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// MaxOperands bounds the operands of an instruction that is not given as a struct.
const MaxOperands = 6

// standInAlignment is the most that any operand asks for.
const standInAlignment = 4

// standIns fills dst with the operands, where each virtual register has a physical one that the
// encoder treats as it will the real one: as aligned, and different from all the others.
func (f *Func) standIns(dst, operands []value.Value) {
	var next [NumFiles]int
	for i, v := range operands {
		if dst[i] = v; v.IsVirtual() && f.Regs.Of(v).Is(Pinned) {
			dst[i] = f.Regs.Resolve(v)
		}
	}
	for i, v := range operands {
		if !dst[i].IsVirtual() {
			continue
		}
		file := FileOf(v)
		var reg value.Value
		for taken := true; taken; {
			first := next[file] + v.VirtualPart()%standInAlignment
			reg, next[file] = value.Reg(v.Kind(), first, v.Count()), (first+v.Count()+standInAlignment-1)&^(standInAlignment-1)
			taken = slices.ContainsFunc(dst, reg.Overlaps)
		}
		for j := i; j < len(operands); j++ {
			if operands[j].WithMods(0) == v.WithMods(0) {
				dst[j] = reg.WithMods(operands[j].Mods())
			}
		}
	}
}

// A pattern is all of a request that decides its encoding with stand-ins: it tells virtual registers apart only
// within the instruction. Programs have few, and search for the same encodings again and again.
type pattern struct {
	bits   [MaxOperands]uint64
	tags   [MaxOperands]uint32
	target isa.Target
	op     isa.Op
	count  uint32
}

type fit struct {
	raw    engine.Raw
	misfit engine.Misfit
}

var fits reuse.Memo[pattern, fit]

// Fit returns an encoding of an operation whose registers may be virtual, or else what keeps it from having one.
func (f *Func) Fit(op isa.Op, operands []value.Value, settings []engine.Setting) (engine.Raw, engine.Misfit) {
	if len(settings) > 0 {
		return f.search(op, operands, settings)
	}
	p := pattern{target: f.Target, op: op, count: uint32(len(operands))}
	hash := uint64(f.Target)<<16 | uint64(op)
	for i, v := range operands {
		switch {
		case !v.IsVirtual():
		case f.Regs.Of(v).Is(Pinned):
			v = f.Regs.Resolve(v)
		default:
			first := 0
			for operands[first].Bits() != v.Bits() || operands[first].WithMods(0) != v.WithMods(0) {
				first++
			}
			v = value.Tagged(v.Tag(), value.Virtual(v.Kind(), 0, first, 0).Bits()+uint64(v.VirtualPart()%standInAlignment))
		}
		p.bits[i], p.tags[i], hash = v.Bits(), v.Tag(), reuse.Mix(hash, v.Bits()+uint64(v.Tag())<<32)
	}
	if known := fits.Get(hash, &p); known != nil {
		return known.raw, known.misfit
	}
	raw, misfit := f.search(op, operands, nil)
	fits.Put(hash, &p, &fit{raw, misfit})
	return raw, misfit
}

func (f *Func) search(op isa.Op, operands []value.Value, settings []engine.Setting) (engine.Raw, engine.Misfit) {
	var buf [MaxOperands]value.Value
	request := engine.Request{Target: f.Target, Op: op, Operands: buf[:len(operands)], Settings: settings}
	f.standIns(request.Operands, operands)
	return request.Fit()
}

// Explain says why [Func.Fit] has failed, in terms of the virtual registers.
func (f *Func) Explain(op isa.Op, operands []value.Value, settings []engine.Setting) error {
	standIns := make([]value.Value, len(operands))
	f.standIns(standIns, operands)
	request := engine.Request{Target: f.Target, Op: op, Operands: standIns, Settings: slices.Clone(settings)}
	return nameVirtuals((*encoding.Error)(request.Explain()), standIns, operands)
}

func nameVirtuals(err *encoding.Error, standIns, operands []value.Value) error {
	for i, v := range operands {
		if v.IsVirtual() {
			err.Reason = strings.Replace(err.Reason, " "+standIns[i].String()+" ", " "+v.String()+" ", 1)
		}
	}
	return err
}

// CheckOwner returns an error if v is a virtual register of another program.
func (f *Func) CheckOwner(v value.Value) error {
	if !f.Regs.IsForeign(v) {
		return nil
	}
	return fmt.Errorf("%v is a register of another Builder", v)
}

// FitStruct returns the encoding of a struct whose registers may be virtual, and its operands in the order of the text.
func (f *Func) FitStruct(x encoding.Instruction) (engine.Raw, []value.Value, error) {
	editable, fields := operandFields(x)
	given, standIns := make([]value.Value, len(fields)), make([]value.Value, len(fields))
	isDual := x.Family() == isa.FamilyVOPD || x.Family() == isa.FamilyVOPD3
	for i, field := range fields {
		v := value.Value(*field)
		if err := f.CheckOwner(v); err != nil {
			return engine.Raw{}, nil, err
		}
		if given[i] = v; isDual && v.IsVirtual() && v.Kind() == value.VGPR && !f.Regs.Of(v).Is(Pinned) {
			return engine.Raw{}, nil, fmt.Errorf("%v is not pinned, and the banks of its registers decide whether a %s is legal (use Pin first)", v, x.Family())
		}
	}
	f.standIns(standIns, given)
	for i, field := range fields {
		*field = operand.Value(standIns[i])
	}
	raw, err := encodeEdited(f.Target, editable)
	if cause := (*encoding.Error)(nil); errors.As(err, &cause) {
		return raw, nil, nameVirtuals(cause, standIns, given)
	}
	return raw, inTextOrder(raw, given), nil
}

// Encode gives x its encoding, once its operands are physical.
func (f *Func) Encode(x *Inst) {
	if x.Kind != Struct {
		request := engine.Request{Target: f.Target, Op: x.Op(), Operands: f.Operands(x), Settings: f.Settings(x)}
		if raw, _ := request.Fit(); raw.Len() != 0 {
			x.Raw = raw
		} else {
			f.Fail(x.Site, (*encoding.Error)(request.Explain()))
		}
		return
	}
	editable, fields := operandFields(f.Structs[x.Ref])
	for _, field := range fields {
		*field = operand.Value(f.Regs.Resolve(value.Value(*field)))
	}
	if raw, err := encodeEdited(f.Target, editable); err == nil {
		x.Raw = raw
	} else {
		f.Fail(x.Site, err)
	}
}

// Rename puts a virtual register in the place of operand i, which is as wide and keeps its modifiers.
func (f *Func) Rename(x *Inst, i int, to value.Value) {
	v := &f.Operands(x)[i]
	if *v = to.WithMods(v.Mods()); x.Kind == Struct {
		editable, fields := operandFields(f.Structs[x.Ref])
		*fields[x.Effects().Shape.Operands[i].Slot] = operand.Value(*v)
		f.Structs[x.Ref], _ = editable.Interface().(encoding.Instruction)
	}
}

// inTextOrder returns the operands of raw's text, from the operand fields of its struct.
func inTextOrder(raw engine.Raw, fields []value.Value) []value.Value {
	shape, _ := engine.ShapeOf(raw)
	operands := make([]value.Value, len(shape.Operands))
	for i, o := range shape.Operands {
		switch {
		case o.Place == layout.ImplicitMask || o.Is(layout.OrVCC) && fields[o.Slot].IsZero():
			operands[i] = value.VCCLo.Reg(int(o.Regs))
		case o.Place <= layout.InLiteral:
			operands[i] = fields[o.Slot]
		}
	}
	return operands
}

func encodeEdited(t isa.Target, editable reflect.Value) (engine.Raw, error) {
	x, _ := editable.Interface().(encoding.Instruction)
	raw, err := encoding.EncodeRaw(t, x)
	return engine.Raw(raw), err
}

// operandFields returns a copy of x, and its operands in the order of its fields, which is that of their slots.
func operandFields(x encoding.Instruction) (reflect.Value, []*operand.Value) {
	editable := reflect.New(reflect.TypeOf(x)).Elem()
	editable.Set(reflect.ValueOf(x))
	fields := make([]*operand.Value, 0, MaxOperands)
	add := func(v reflect.Value) {
		if v.Kind() == reflect.Struct && v.NumField() == 1 && v.Field(0).Type() == reflect.TypeFor[operand.Value]() {
			field, _ := v.Field(0).Addr().Interface().(*operand.Value)
			fields = append(fields, field)
		}
	}
	for i := range editable.NumField() {
		field := editable.Field(i)
		if field.Kind() != reflect.Array {
			add(field)
			continue
		}
		for j := range field.Len() {
			add(field.Index(j))
		}
	}
	return editable, fields
}
