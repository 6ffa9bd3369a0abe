package layout

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Type says how an operand's bits are read; for a tuple, how each element is.
type Type uint8

// The types. B is untyped bits.
const (
	B16 Type = iota + 1
	I16
	U16
	F16
	BF16
	B32
	I32
	U32
	F32
	PackedI16
	PackedU16
	PackedF16
	PackedBF16
	SplatF16 // PackedF16, where an inline constant fills both halves; only ever an Operand.Const
	PackedB32
	PackedF32
	B64
	I64
	U64
	F64
	LaneMask
	SplatBF16 // as SplatF16. The numbers of the types before it are public
	NumTypes
)

// TypeNames are the types' names in the tables.
var TypeNames = [NumTypes]string{
	B16: "b16", I16: "i16", U16: "u16", F16: "f16", BF16: "bf16",
	B32: "b32", I32: "i32", U32: "u32", F32: "f32",
	PackedI16: "pk_i16", PackedU16: "pk_u16", PackedF16: "pk_f16", PackedBF16: "pk_bf16", SplatF16: "splat_f16", SplatBF16: "splat_bf16",
	PackedB32: "pk_b32", PackedF32: "pk_f32",
	B64: "b64", I64: "i64", U64: "u64", F64: "f64", LaneMask: "mask",
}

// Is16 reports whether t takes half a register.
func (t Type) Is16() bool { return t <= BF16 }

// Is64 reports whether t takes two registers for one value.
func (t Type) Is64() bool { return t >= B64 && t <= F64 }

// IsWideInt reports whether t is an integer, or untyped bits, of 32 or 64 bits.
func (t Type) IsWideInt() bool { return 1<<t&(1<<B32|1<<I32|1<<U32|1<<B64|1<<I64|1<<U64) != 0 }

// IsSplat reports whether an inline constant fills both halves of t.
func (t Type) IsSplat() bool { return t == SplatF16 || t == SplatBF16 }

// IsFloat reports whether t is a floating-point type, packed or not.
func (t Type) IsFloat() bool {
	return 1<<t&(1<<F16|1<<BF16|1<<F32|1<<F64|1<<PackedF16|1<<PackedBF16|1<<SplatF16|1<<SplatBF16|1<<PackedF32) != 0
}

// Place says where an operand is kept.
type Place uint8

// The places.
const (
	InField      Place = iota
	InLiteral          // a constant that always follows the instruction
	ImplicitMask       // VCC, which the text shows and no bit stores
	Immediate          // a number among the operands; see Operand.Number
	SecondName         // the mnemonic of a VOPD's second operation
)

// OperandFlags are the yes-or-no properties of an operand.
type OperandFlags uint32

// The flags.
const (
	Read OperandFlags = 1 << iota
	Written
	Returns     // it is written only if the atomic returns
	TakesVGPR   // the vector codes may name VGPRs
	TakesAGPR   // the vector codes may name AGPRs
	Halves      // it is written v1.l or v1.h
	HalfInField // the top bit of a VGPR's number chooses the half
	Mixed       // SelHi says that it is an f16, not which half feeds the high result
	NegInList   // Neg prints in the neg_lo list
	FoldsMods   // the text may negate a constant although no bit does
	HasOff      // the code Off means that it is absent
	OrVCC       // where Enable is clear it is VCC, not absent
	Omitted     // when absent it is left out, not written "off"
	Optional    // the text may leave it out
	Aligned     // a tuple of vector registers starts at an even number
	OnBus       // a scalar value in it takes a place on the constant bus
	OpensList   // the text has [ before it
	ClosesList  // the text has ] after it
	NoComma     // the text has no comma before it
	Gap         // the text has two blanks before it
	AnySext     // the text may give it a sign extension that no bit stores
	NoLit       // the text cannot force a literal in it
	NoRegList   // [v0,v1] means two operands here, not a tuple
	AfterFormat // the text may give a buffer format before it
	LongLiteral // a constant of 64 bits always follows the instruction, so any other literal is that one
	Plain       // its field alone says what it is: no other bit takes part, but for source modifiers
)

// Operand describes one operand of a Shape. What the short ways read comes first, so that it shares a cache line.
type Operand struct {
	// Simple holds the legal codes for which the field says all: VGPRs, numbered SGPRs and inline constants.
	// It is empty where other fields or operands have a say.
	Simple *CodeSet
	// Remarks covers the bits of its modifiers. If it is Simple or has a Text, it has none while they are at their defaults.
	Remarks uint64
	// Unusual covers the bits that are clear while a Slot for it has its usual content.
	Unusual uint64

	Flags OperandFlags
	Base  uint16 // the code of field value 0
	Span  uint16 // the bits of a code, less Base, that the field holds
	// Text finds the operand's text with table.TextAt, if it has no modifier.
	Text  Probe
	Field Field
	Turn  uint8 // rotates a code, less Base, to its place in the field's word
	Bus   int8  // the places on the constant bus that a scalar takes beyond a Slot's usual content
	Place Place
	Slot  uint8 // its index among the operands of the family's struct
	Type  Type
	Const Type  // the type as which it reads a constant
	Spelt Type  // the type as which LLVM's text spells one, which is not always the same
	Regs  uint8 // how many registers wide it is, unless Sizer says
	Shift uint8 // how many low bits of the code the field leaves out
	Sizer Hook
	Off   uint8

	Widths Hook // if the bits do not store its width, the others that it may be given

	Acc, Scalar, Enable               Bit
	Opposite                          Bit // the low bit of its number is the complement of this one
	Neg, Abs, Sext, Sel, SelHi, NegHi Bit
	Mods                              value.Mods // those that it can be given

	Codes  *CodeSet  // the codes that decode
	Legal  *CodeSet  // those of them that are legal, or nil if all are
	Number *Modifier // for an Immediate
	Sizing *Sizing   // for the Sizer that only counts
	Name   string    // its role in the row
}

// Sizing is a width that a few of the first 64 bits decide.
type Sizing struct {
	More  []Condition // each that holds adds a register, up to two
	Least uint8
}

// Condition says that some of the first 64 bits have certain values.
type Condition struct{ Mask, Value uint64 }

// Holds reports whether an instruction meets the condition.
func (c Condition) Holds(bits uint64) bool { return bits&c.Mask == c.Value }

// Regs returns the width in an instruction.
func (s *Sizing) Regs(bits uint64) int {
	more := 0
	for _, c := range s.More {
		if c.Holds(bits) {
			more++
		}
	}
	return int(s.Least) + min(more, 2)
}

// Is reports whether the operand has any of the flags.
func (o *Operand) Is(f OperandFlags) bool { return o.Flags&f != 0 }

// Code returns the source code that b gives an operand InField, without the bit that chooses a half.
func (o *Operand) Code(b *Bits) uint32 {
	code := o.FieldCode(b)
	if o.Flags&Plain != 0 {
		return code
	}
	return o.adjust(b, code)
}

// FieldCode is Code for a Plain operand.
func (o *Operand) FieldCode(b *Bits) uint32 { return o.CodeIn(b[o.Field.Pos>>6]) }

// CodeIn is FieldCode, given the word that has the field.
func (o *Operand) CodeIn(word uint64) uint32 {
	return uint32(bits.RotateLeft64(word, -int(o.Turn)))&uint32(o.Span) + uint32(o.Base)
}

// Replace returns the word that has the field, with a code in it.
func (o *Operand) Replace(word uint64, code uint32) uint64 {
	return bits.RotateLeft64(bits.RotateLeft64(word, -int(o.Turn))&^uint64(o.Span)|uint64(code-uint32(o.Base)), int(o.Turn))
}

// Placed is the inverse of CodeIn, for a code that the field holds whole.
func (o *Operand) Placed(code uint32) uint64 {
	return bits.RotateLeft64(uint64(code-uint32(o.Base)), int(o.Turn))
}

func (o *Operand) adjust(b *Bits, code uint32) uint32 {
	switch {
	case b.Has(o.Scalar):
		return code - CodeVGPR
	case o.Opposite != 0 && !b.Has(o.Opposite):
		return code | 1
	case o.Flags&HalfInField != 0 && code >= CodeVGPR:
		return code &^ 0x80
	}
	return code
}

// IsNumbered reports whether code is Simple, and no constant.
func (o *Operand) IsNumbered(code uint32) bool { return o.Simple.Has(code) && code/CodeZero != 1 }

// IsDynamic reports whether other bits than its field decide what the operand may hold.
func (o *Operand) IsDynamic() bool { return o.Sizer != 0 || o.Scalar|o.Enable|o.Opposite != 0 }

// Sorts is a set of the sorts of thing that an operand can be.
type Sorts uint8

// The sorts.
const (
	SortVGPR Sorts = 1 << iota
	SortAGPR
	SortScalar
	SortInline
	SortLiteral
)

// Allowed returns the codes that are legal in an operand InField.
func (o *Operand) Allowed() *CodeSet {
	if o.Legal != nil {
		return o.Legal
	}
	return o.Codes
}

// Takes returns what a register or constant operand can legally be.
func (o *Operand) Takes() Sorts {
	if o.Place == InLiteral {
		return SortLiteral
	}
	var sorts Sorts
	codes := o.Allowed()
	for i, has := range [...]bool{
		codes.Has(CodeVGPR) && o.Is(TakesVGPR), codes.Has(CodeVGPR) && o.Is(TakesAGPR),
		codes[0]|codes[1] != 0, codes.Has(CodeZero), codes.Has(CodeLiteral),
	} {
		if has {
			sorts |= 1 << i
		}
	}
	return sorts
}
