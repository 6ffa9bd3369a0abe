package layout

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Probe makes an index of a field among the first 64 bits. The zero Probe always gives 0.
type Probe struct {
	First, Mask uint32 // the index for the field's value 0, and its greatest value
	Pos         uint8
}

// Index returns the index for an instruction.
func (p *Probe) Index(bits uint64) uint32 { return p.First + uint32(bits>>(p.Pos&63))&p.Mask }

// TextSize is the size of what table.TextAt returns: a comma, a blank, the operand, and in its last byte the length
// of all that. That is 0 where the text depends on more than the code and the width.
const TextSize = 16

// Plan takes the fields of a struct, or the words of a line, to the bits of a shape in straight-line code, and back.
// No field of it has a say in another. Where one of the shape has, each of the usual cases has a plan of its own.
type Plan struct {
	Bits uint64 // the bits that say "a VGPR", "off", or that an operand is there
	// Case is what the instructions have in common that the plan is for. None of them has spare bits.
	Case   Condition
	Clear  uint32 // likewise the bits of the third word, which are all 0
	Room   int8   // the places left on the constant bus while each slot has its usual content
	Bare   bool   // the shape is Quiet and has no immediate
	Strict bool   // encoding must test the Case, or apply the shape's rules
	// Slots has the operands as the struct has them, each with its width in this case. An absent one is all zero.
	Slots [MostPlanned]*Operand
	Next  *Plan // that for another case, or nil
}

// MostPlanned is the most operands of a struct that has plans.
const MostPlanned = 8

// Usual describes an operand's usual content: VGPRs if it takes any, else SGPRs.
type Usual struct {
	Factor  uint64 // moves the number of the first register to its place
	Others  uint64 // the bits that are 0 while it has that content, without modifiers
	Tag     uint32 // that of the content
	Numbers uint8  // the bits that the number may have
	Bus     int8   // the places on the constant bus that a scalar takes beyond that content
	Turn    uint8  // rotates a code, less Base, to its place in the field's word
}

// Holds reports whether v is the usual content.
func (u *Usual) Holds(v value.Value) bool {
	return v.Tag() == u.Tag && v.Bits()&uint64(u.Numbers) == v.Bits()
}

// Put returns the bits for usual content.
func (u *Usual) Put(v value.Value) uint64 { return v.Bits() * u.Factor }

// Get returns the content if it is the usual. The bits are those that Plan.Changes returns.
func (u *Usual) Get(changes uint64) (value.Value, bool) {
	return value.Tagged(u.Tag, bits.RotateLeft64(changes, -int(u.Turn))&uint64(u.Numbers)), changes&u.Others == 0
}

// Changes returns the bits in which an instruction differs from its entry with register 0 in each slot. One bit of the
// opcode is set too, so that Others can rule everything out.
func (p *Plan) Changes(e *Entry, instruction uint64) uint64 {
	return instruction ^ e.Bits ^ p.Bits | 1<<31
}
