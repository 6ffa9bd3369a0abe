// Package value is the representation behind package operand, open to the rest of this module.
package value

// Kind says what a Value is.
type Kind uint8

// The kinds. Registers come before constants.
const (
	None Kind = iota
	VGPR
	AGPR
	SGPR
	TTMP
	Special
	Int
	F16
	BF16
	F32
	F64
	InlineFloat // an inline float constant, by its float32 bits, whatever reads it
	Lit32
	Lit64
	Pattern    // bits of the operand's own width, as assembly text gives them
	Overflowed // a float32 that was too large for the 16-bit type asked for
)

// Mods are the source modifiers of a Value.
type Mods uint8

// The modifiers. Lo and Hi choose the half that is read, or that feeds the low
// result of packed math; UpperLo and UpperHi choose for the high result.
const (
	Neg Mods = 1 << iota
	Abs
	Sext
	NegHi
	Lo
	Hi
	UpperLo
	UpperHi
)

// Value is a register or a constant with its modifiers. Zero is absent.
type Value struct {
	bits uint64 // a register's number or a constant's bits
	tag  uint32 // the kind, then the modifiers, then the number of registers
}

// MaxCount is where a register count saturates; no operand is as wide.
const MaxCount = 0xffff

// Reg returns count registers from first on.
func Reg(k Kind, first, count int) Value {
	return Value{uint64(int64(first)), uint32(k) | uint32(min(max(count, 0), MaxCount))<<16}
}

// Const returns a constant.
func Const(k Kind, bits uint64) Value { return Value{bits, uint32(k)} }

// Tagged returns the value with a Tag and Bits.
func Tagged(tag uint32, bits uint64) Value { return Value{bits, tag} }

// Kind returns what v is.
func (v Value) Kind() Kind { return Kind(v.tag) }

// Mods returns v's modifiers.
func (v Value) Mods() Mods { return Mods(v.tag >> 8) }

// Count returns the number of registers, or 0 for a constant.
func (v Value) Count() int { return int(v.tag >> 16) }

// Bits returns a constant's bits or the number of the first register.
func (v Value) Bits() uint64 { return v.bits }

// Tag returns all of v but its Bits. It is 0 if v is absent.
func (v Value) Tag() uint32 { return v.tag }

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.tag == 0 }

// IsReg reports whether v is a register.
func (v Value) IsReg() bool { return v.Kind()-1 < Special }

// IsConst reports whether v is a constant.
func (v Value) IsConst() bool { return v.Kind() > Special }

// WithMods returns v with exactly the modifiers m.
func (v Value) WithMods(m Mods) Value {
	return Value{v.bits, v.tag&^0xff00 | uint32(m)<<8}
}

// Code returns the source code of v if it is count VGPRs or SGPRs without modifiers, and else that of a literal.
func (v Value) Code(count uint8) uint32 {
	const apart, literal = uint32(VGPR ^ SGPR), 255
	isVector := ^v.tag / apart & 1
	if v.tag|apart != uint32(SGPR)|uint32(count)<<16 || v.bits>>isVector >= 128 {
		return literal
	}
	return uint32(v.bits) | isVector<<8
}

// FromCode is the inverse of Code.
func FromCode(code uint32, count uint8) Value {
	return Value{uint64(code & 0xff), uint32(SGPR) - code>>8*uint32(SGPR-VGPR) | uint32(count)<<16}
}

// Overlaps reports whether v and w have a 32-bit register in common.
func (v Value) Overlaps(w Value) bool {
	return v.IsReg() && v.Kind() == w.Kind() &&
		int64(v.bits) < int64(w.bits)+int64(w.Count()) && int64(w.bits) < int64(v.bits)+int64(v.Count())
}
