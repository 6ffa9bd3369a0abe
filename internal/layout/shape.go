package layout

import "github.com/amdgpu/amdgpu/internal/value"

// Family is the number of an encoding family, and so of its Go struct.
type Family uint8

// FamilyInfo names the parts of a family's struct, for messages and for moving between families.
type FamilyInfo struct {
	Name      string
	Operands  []string
	Modifiers []string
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

// Suffixes lists the suffixes' texts, each before those that it ends in.
var Suffixes = [...]struct {
	Text   string
	Suffix Suffix
}{{"_e64_dpp", E64DPP}, {"_e32", E32}, {"_e64", E64}, {"_sdwa", SDWA}, {"_dpp", DPP}}

// Check is a test of one field that decoding makes.
type Check struct {
	Values   *CodeSet // the numbers that it may hold
	Field    Field
	Literals uint8 // how many of the codes up to CodeLiteral ask for a literal
	Selects  bool  // it is part of what identifies the form, as the Mask is
}

// Shape is the layout that the instructions of one form and one operand list share.
type Shape struct {
	Mask     [3]uint64 // the bits that identify the instruction
	Checks   []Check
	Size     uint8 // in bytes, without a literal
	Constant uint8 // the bytes of a literal that always follows
	Traits   Traits
	Family   Family
	Bus      uint8  // how many scalar values the constant bus carries, or 0 for no limit
	BusCode  uint8  // the code of a scalar register that it always reads, or 0
	BusRegs  uint8  // and its width
	Operand  uint32 // the operand slots of the struct that it has, a bit each
	Modifier uint32 // likewise the modifier slots

	Operands  []*Operand  // in the order of the text
	Modifiers []*Modifier // in the order of the text, after the operands
	Template  [3]uint64   // every field at its default; Entry.Bits replaces the first element
	Ignored   [3]uint64   // bits that are spare whatever the others are

	Suffix     string // printed after the mnemonic
	Own, Takes Suffix // the suffix of its form, and those that the assembler takes for it
	Form       uint8  // the number of its layout
	OpY, NameY uint16 // the second operation of a VOPD
	Hooks      *Hooks
}

// Traits tell the engine which of its slower steps a shape needs.
type Traits uint8

// The traits.
const (
	Dynamic  Traits = 1 << iota // decoding needs more than Checks
	Narrowed                    // some operand or modifier is not legal in all that decodes
	Loose                       // there can be spare bits outside Ignored, or an earlier shape can hold the same struct
	Shared                      // fields overlap each other or the Mask
	Sized                       // some operand has a Sizer
	Skips                       // the text may leave out a register
)

// Is reports whether the shape has any of the traits.
func (s *Shape) Is(t Traits) bool { return s.Traits&t != 0 }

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

// Set is one distinct instruction set: processors and wave sizes that have the same entries share it.
type Set struct {
	Bit uint64
	// Prefixes splits on the top nine bits of the first word.
	Prefixes *[512]Prefix
	// Heads holds the entries that decoding tries first.
	Heads []uint16
	// ByOp gives each operation's first entry; the next operation's first ends them.
	ByOp []uint16
}

// Prefix says which bits of the first word lead to the candidates for an instruction.
type Prefix struct {
	Base  uint16
	Mask  uint16
	Shift uint8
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

// Meaning ties a mnemonic to an operation on some instruction sets.
type Meaning struct {
	Sets     uint64
	Op       uint16
	Suffixes Suffix // the forms for which it is a name
}

// Mnemonic is a name of operations.
type Mnemonic struct {
	Text        string
	First, Last uint16 // its meanings, Last excluded
}

// HashSize is the number of slots in the table of mnemonics.
const HashSize = 1 << 14

// Hash returns the slot at which the search for a mnemonic starts.
func Hash(name string) uint32 {
	h := uint64(len(name))
	for ; len(name) >= 8; name = name[8:] {
		h = (h ^ (uint64(name[0]) | uint64(name[1])<<8 | uint64(name[2])<<16 | uint64(name[3])<<24 |
			uint64(name[4])<<32 | uint64(name[5])<<40 | uint64(name[6])<<48 | uint64(name[7])<<56)) * hashFactor
		h ^= h >> 32
	}
	for i := range len(name) {
		h ^= uint64(name[i]) << (8 * i)
	}
	return uint32(h * hashFactor >> 50)
}

const hashFactor = 0x9e3779b97f4a7c15
