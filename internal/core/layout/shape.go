package layout

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Family is the number of an encoding family, and so of its Go struct.
type Family uint8

// FamilyInfo names the parts of a family's struct, for messages and for moving between families.
type FamilyInfo struct {
	Name      string
	Operands  []string
	Modifiers []string
}

// FieldOf returns the name of the field that holds an operand, or "" if none does.
func (f *FamilyInfo) FieldOf(o *Operand) string {
	switch {
	case o.Place <= InLiteral:
		return f.Operands[o.Slot]
	case o.Place == Immediate && o.Number.Slot != NoSlot:
		return f.Modifiers[o.Number.Slot]
	}
	return ""
}

// Hook is the number of one of the engine's functions that the tables name.
type Hook uint8

// Suffix is what follows a mnemonic to choose among its forms.
type Suffix uint8

// The suffixes.
const (
	E32 Suffix = 1 << iota
	E64
	SDWA
	DPP
	E64DPP
)

// Suffixes lists the suffixes, each before those that it ends in.
var Suffixes = [...]Suffix{E64DPP, E32, E64, SDWA, DPP}

// String returns the text of a single suffix, or "" for none.
func (s Suffix) String() string { return suffixTexts[bits.Len8(uint8(s))] }

var suffixTexts = [9]string{"", "_e32", "_e64", "_sdwa", "_dpp", "_e64_dpp"}

// Check is a test of one field that decoding makes.
type Check struct {
	Values   *CodeSet // the numbers that it may hold
	Field    Field
	Literals uint8 // how many of the codes up to CodeLiteral ask for a literal
	Selects  bool  // it is part of what identifies the form, as the Mask is
}

// The bounds on the operands of a shape, and on the operands or the modifiers of a struct.
const (
	MaxOperands = 16
	MaxSlots    = 32
)

// Shape is the layout that the instructions of one form and one operand list share. What the short ways read comes
// first, so that it shares a cache line.
type Shape struct {
	Plan     *Plan      // nil if it has none
	Operands []*Operand // in the order of the text
	Traits   Traits
	Size     uint8 // in bytes, without a literal
	Family   Family
	Bus      uint8 // how many scalar values the constant bus carries, or 0 for no limit
	BusCode  uint8 // the code of a scalar register that it always reads, or 0
	BusRegs  uint8 // and its width
	BusTaken uint8 // how many places can be taken by what a struct or a line does not name

	OpY, NameY uint16 // the second operation of a VOPD
	Own, Takes Suffix // the suffix of its form, and those that the assembler takes for it
	Shows      Suffix // the one that is printed, or 0
	Form       uint8  // the number of its layout

	// Remarks covers the bits, among the first 64, of its modifiers and of its operands' modifiers.
	// An instruction of a Quiet shape that has them at their defaults has no modifier.
	Remarks   uint64
	Operand   uint32      // the operand slots of the struct that it has, a bit each
	Modifier  uint32      // likewise the modifier slots
	Modifiers []*Modifier // in the order of the text, after the operands
	Hooks     *Hooks
	*Frame
}

// Frame says which bit patterns a shape has. Many shapes share one.
type Frame struct {
	Mask     [3]uint64 // the bits that identify the instruction
	Template [3]uint64 // every field at its default; Entry.Bits replaces the first element
	Ignored  [3]uint64 // bits that are spare whatever the others are
	Checks   []Check
	Constant uint8 // the bytes of a literal that always follows
}

// Traits tell the engine which of its slower steps a shape needs.
type Traits uint16

// The traits.
const (
	Dynamic   Traits = 1 << iota // decoding needs more than Checks
	Narrowed                     // some modifier is not legal in all that decodes
	Loose                        // there can be spare bits outside Ignored, or an earlier shape can hold the same struct
	Ambiguous                    // it is Loose by more than the fields of absent operands
	Shared                       // fields overlap each other or the Mask
	Sized                        // some operand has a Sizer
	Skips                        // the text may leave out a register
	Quiet                        // a modifier at its default is in neither the text nor the struct, and Remarks covers them all
	Ruled                        // its Hooks have rules
)

// Is reports whether the shape has any of the traits.
func (s *Shape) Is(t Traits) bool { return s.Traits&t != 0 }

// ModifierIn returns the modifier or immediate that a slot of the struct holds, or nil.
func (s *Shape) ModifierIn(slot uint8) *Modifier {
	for _, m := range s.Modifiers {
		if m.Slot == slot {
			return m
		}
	}
	for _, o := range s.Operands {
		if o.Number != nil && o.Number.Slot == slot {
			return o.Number
		}
	}
	return nil
}

// Hooks are the engine's functions that apply to a shape, and what they need to know of it.
type Hooks struct {
	Checks, Rules [8]Hook // each list ends at the first zero
	Params        [32]uint8
}

// Param is an index of Hooks.Params. Package table names them.
type Param uint8

// Entry is one form of one operation, on the instruction sets of one generation that have it so.
type Entry struct {
	Bits     uint64 // the first 64 bits, with every field at its default
	Sets     uint64 // a bit for each Set
	Shape    *Shape
	Op       uint16
	Name     uint16 // the index of its mnemonic
	Next     uint16 // the entry that decoding tries after it, or 0
	Implicit uint8  // the index of its implicit operands
	Shadowed bool   // an entry that decoding tries first takes some of its bit patterns
}

// Implicit is a register that an instruction uses although no operand names it.
type Implicit struct {
	ID    value.SpecialID
	Regs  uint8 // 0 for a lane mask
	Flags OperandFlags
}

// On returns the register at a wave size.
func (r Implicit) On(wave64 bool) value.Value {
	if r.Regs == 0 && wave64 {
		return r.ID.Reg(2)
	}
	return r.ID.Reg(max(int(r.Regs), 1))
}

// Class is a set of things that an operation is or does.
type Class uint16

// ClassNames are the classes' names in the tables, in the order of their bits.
var ClassNames = [...]string{"branch", "cond", "call", "indirect", "end", "load", "store", "atomic", "barrier", "matrix"}

// The classes.
const (
	Branches Class = 1 << iota
	Conditional
	Calls
	Indirect
	Ends
	Loads
	Stores
	Atomic
	Barrier
	Matrix
)

// Op describes an operation on all targets.
type Op struct {
	Sets  uint64
	Name  uint16
	Class Class
}
