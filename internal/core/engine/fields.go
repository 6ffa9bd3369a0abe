package engine

import (
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Field is an operand that an instruction has, with its modifiers. An immediate is a value.Int.
type Field struct {
	Operand *layout.Operand
	Value   value.Value
}

// AppendFields appends the operands of r in the order of the text, without the absent ones.
// Between the two operations of a VOPD stands one whose Place is SecondName.
func AppendFields(dst []Field, r Raw) []Field {
	var x inst
	x.load(r)
	for _, o := range x.shape.Operands {
		switch o.Place {
		case layout.SecondName:
			dst = append(dst, Field{Operand: o})
		case layout.Immediate:
			dst = append(dst, Field{o, value.Const(value.Int, uint64(x.number(o.Number)))})
		default:
			if v := x.value(o); !v.IsZero() {
				dst = append(dst, Field{o, v})
			}
		}
	}
	return dst
}

// AppendValues appends a value for each operand of r's shape: a register or a constant without its modifiers, or else
// the zero Value.
func AppendValues(dst []value.Value, r Raw) []value.Value {
	var x inst
	x.load(r)
	for _, o := range x.shape.Operands {
		var v value.Value
		if code := o.FieldCode(&x.bits); o.IsNumbered(code) && !x.bits.Has(o.Acc) {
			v = value.FromCode(code, o.Regs)
		} else if o.Place < layout.Immediate {
			v = x.plainValue(o)
		}
		dst = append(dst, v)
	}
	return dst
}

// FirstWords returns the first 64 bits of r.
func FirstWords(r Raw) uint64 { return r.lo }

// HasBit reports whether one of r's bits is set.
func HasBit(r Raw, bit layout.Bit) bool {
	bits := r.bits()
	return bits.Has(bit)
}

// IsHigh reports whether o, a 16-bit operand of r, names the high half.
func IsHigh(r Raw, o *layout.Operand) bool {
	x := inst{bits: r.bits()}
	return x.isHigh(o)
}

// Returns reports whether r is an atomic that puts the old value in its data operand.
func Returns(r Raw) bool {
	bits := r.bits()
	for _, m := range r.entry().Shape.Modifiers {
		if m.Is(layout.SaysReturn) {
			return m.Get(&bits) != 0
		}
	}
	return false
}

// ModifierBits returns the bits of r's modifier with the given key, or false if it has none.
func ModifierBits(r Raw, key layout.Key) (uint32, bool) {
	bits := r.bits()
	for _, m := range r.entry().Shape.Modifiers {
		if m.Key == key {
			return m.Get(&bits), true
		}
	}
	return 0, false
}

func (x *inst) number(m *layout.Modifier) int64 { return m.Number(m.Get(&x.bits)) << m.Scale }

// ModifierNumber returns r's modifier with the given key, signed and scaled, or 0 if it has none.
func ModifierNumber(r Raw, key layout.Key) int64 {
	var x inst
	x.load(r)
	for _, m := range x.shape.Modifiers {
		if m.Key == key {
			return x.number(m)
		}
	}
	return 0
}

// IsInline reports whether a source that is a constant is an inline one.
func IsInline(r Raw, o *layout.Operand) bool {
	var x inst
	x.load(r)
	code, _ := x.code(o)
	return code <= layout.CodeInv2Pi
}

// ConstantAs returns what the hardware reads from o, a constant of r, as the type t.
func ConstantAs(r Raw, o *layout.Operand, t layout.Type) uint64 {
	var x inst
	x.load(r)
	code, _ := x.code(o)
	var bits uint64
	switch {
	case code <= layout.CodeLastInt:
		bits = uint64(layout.InlineInt(code))
	case code <= layout.CodeInv2Pi:
		bits = readings[t].floats[code-layout.CodeFirstFloat]
	case x.literal == 4 && t == layout.F64:
		return x.literalBits() << 32
	case x.literal == 4 && t == layout.I64:
		return uint64(int32(x.literalBits()))
	default:
		return x.literalBits()
	}
	switch {
	case t.IsSplat():
		return bits&0xffff | bits&0xffff<<16
	case !t.Is64() && t != layout.LaneMask:
		return uint64(uint32(bits))
	}
	return bits
}
