// Package syntax parses HSAIL 1.0 text into a typed tree.
//
// [Parse] takes the whole language, also the parts that package hsail does not compile. It resolves names, and
// checks the modifiers and the operands of each instruction against its opcode.
package syntax

import "encoding/binary"

// Pos is a place in the text. Both parts count from 1, and columns are bytes.
type Pos struct{ Line, Column int32 }

// Position returns p. Every node has this method, since each embeds a Pos.
func (p Pos) Position() Pos { return p }

// Module is one file.
type Module struct {
	Pos
	File         string // the name that errors give
	Name         string // with its &, as every name keeps its first character
	Major, Minor int
	Base         bool     // $base instead of $full
	Small        bool     // $small instead of $large
	Rounding     Rounding // Near, Zero, or NoRounding for $default
	Statements   []Statement
}

// Statement is an [*Extension], [*Pragma], [*Location], [*Variable], [*Function], [*Control], [*Label],
// [*ArgBlock] or [*Instruction].
type Statement interface {
	Position() Pos
	statement()
}

// Extension announces opcodes and types beyond the core.
type Extension struct {
	Pos
	Name string
}

// Pragma is a note to a tool.
type Pragma struct {
	Pos
	Operands []Operand
}

// Location is a loc directive: the place in another language's source that what follows came from.
type Location struct {
	Pos
	SourceFile               string // empty if it is that of the Location before
	SourceLine, SourceColumn uint32
}

// Variable declares or defines a variable, a formal argument or an fbarrier.
type Variable struct {
	Pos
	Name    string // empty only in a signature
	Segment Segment
	Type    Type
	Align   int  // in bytes; the type's own if the text gives none
	Array   bool // whether the name has brackets
	Count   int  // the number of elements: 1 for what is no array, and 0 for an array of unknown size
	Decl    bool // declared here, and defined elsewhere
	Prog    bool // visible to other modules
	Const   bool
	Agent   bool      // alloc(agent)
	Init    *Constant // nil if there is none; its Bytes have the variable's size
	// Definition is the variable itself, or what a declaration declares. It is nil if the module lacks that.
	Definition *Variable
}

// Size returns the size in bytes.
func (v *Variable) Size() int { return v.Count * v.Type.Size() }

// Function declares or defines a kernel, a function or a signature.
type Function struct {
	Pos
	Kind    FunctionKind
	Name    string
	Decl    bool // declared here, and defined elsewhere
	Prog    bool // visible to other modules
	Outputs []*Variable
	Inputs  []*Variable
	Body    []Statement
	// Definition is the function itself, or what a declaration declares. It is nil if the module lacks that.
	Definition *Function
}

// FunctionKind tells the sorts of [Function] apart.
type FunctionKind uint8

// The kinds of function.
const (
	Kernel FunctionKind = iota + 1
	Direct
	Indirect
	Signature
)

// Control is a promise about the dispatch, such as requiredworkgroupsize.
type Control struct {
	Pos
	Name   string
	Values []*Constant
}

// Label is a place to branch to.
type Label struct {
	Pos
	Name string
}

// ArgBlock holds one call with its actual arguments.
type ArgBlock struct {
	Pos
	Body []Statement
}

// Instruction is an opcode with its modifiers and operands. A modifier that the text leaves out is zero.
type Instruction struct {
	Pos
	Mnemonic string // the opcode and its modifiers as written: "cmp_lt_b1_u32"
	Opcode   string // "cmp"
	// Operation is the relation of a cmp ("lt"), or what an atomic does ("add").
	Operation string
	// Packing is the control of packed arithmetic: "p", "s", "pp", "ps", "sp" or "ss".
	Packing string
	// Type is the first type in the mnemonic, and SourceType the second.
	Type, SourceType Type
	Segment          Segment
	Rounding         Rounding
	Order            Order
	Scope            Scope
	Vector           uint8 // 2, 3 or 4
	Equiv            uint8
	FTZ              bool
	Saturate         bool
	Signaling        bool // the s before a relation or an integer rounding mode
	Const            bool
	NoNull           bool
	Align            int
	Width            Width
	// Operands are in the order of the text. A call always has its output list and its input list.
	Operands []Operand
}

func (*Extension) statement()   {}
func (*Pragma) statement()      {}
func (*Location) statement()    {}
func (*Variable) statement()    {}
func (*Function) statement()    {}
func (*Control) statement()     {}
func (*Label) statement()       {}
func (*ArgBlock) statement()    {}
func (*Instruction) statement() {}

// Operand is a [*Register], [*Constant], [*Address], [*List], [*Name] or [*String].
type Operand interface {
	Position() Pos
	operand()
}

// Register is a $c, $s, $d or $q register.
type Register struct {
	Pos
	Bits   int // 1, 32, 64 or 128
	Number int
}

// Constant is a value in any of its spellings.
type Constant struct {
	Pos
	Form Form
	// Type is that of the value, or of an array's elements: u64 for a plain integer and b8 for an aggregate.
	Type Type
	// Bytes is the value as it lies in memory. An image's or a sampler's handle is zero.
	Bytes []byte
	// Properties are those of the images or samplers, one map for each handle.
	Properties []map[string]string
}

// Uint64 returns the first eight bytes, or as many as there are, as a number.
func (c *Constant) Uint64() uint64 {
	var word [8]byte
	copy(word[:], c.Bytes)
	return binary.LittleEndian.Uint64(word[:])
}

// Form is the way in which a [Constant] is written.
type Form uint8

// The forms of constant.
const (
	Literal   Form = iota + 1 // 12, 1.5f, 0F3fc00000
	Typed                     // u8(12), u16x2(1, 2), sig64(0), samp(...)
	Array                     // u8[](1, 2)
	Aggregate                 // {u8(1), align(4), f32(1.5f)}
	WaveSize                  // WAVESIZE, which has no Bytes
)

// Address is the sum of a variable's address, a register and an offset. The first two may be nil.
type Address struct {
	Pos
	Variable *Variable
	Base     *Register
	Offset   int64
}

// List is a vector operand, the arguments of a call, or the targets of an sbr or scall.
type List struct {
	Pos
	Items []Operand
}

// Name refers to a [*Label], [*Variable] or [*Function]. Target is nil only in a pragma.
type Name struct {
	Pos
	Name   string
	Target Statement
}

// String is a pragma's text, with its escapes resolved.
type String struct {
	Pos
	Value string
}

func (*Register) operand() {}
func (*Constant) operand() {}
func (*Address) operand()  {}
func (*List) operand()     {}
func (*Name) operand()     {}
func (*String) operand()   {}
