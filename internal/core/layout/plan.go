package layout

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Probe makes an index of a field among the first 64 bits. The zero Probe always gives 0.
type Probe struct {
	First, Mask uint16 // the index for the field's value 0, and its greatest value
	Pos         uint8
}

// Index returns the index for an instruction.
func (p *Probe) Index(bits uint64) uint16 { return p.First + uint16(bits>>(p.Pos&63))&p.Mask }

// TextSize is the size of an element of table.Texts: a comma, a blank, the operand, and in its last byte the length
// of all that. That is 0 where the text depends on more than the code and the width.
const TextSize = 16

// Plan takes the fields of a struct to the bits of a shape, in straight-line code. A shape has one if it has up
// to 8 bytes, no field has a say in another, and no rule but that of the constant bus applies.
type Plan struct {
	Slots [5]Slot // as the struct has them
	Bits  uint64  // the bits of the fields that say "a VGPR"
	Bare  bool    // the shape is Quiet and has no immediate
	Room  uint8   // the places left on the constant bus while each slot has its usual content
}

// Slot is an operand of a struct. Its usual content is VGPRs if it takes any, else SGPRs, and nothing if it has no Operand.
type Slot struct {
	Operand *Operand
	Factor  uint64 // moves the number of the first register to its place
	Tag     uint32 // that of its usual content
	Numbers uint8  // the bits that the number may have
	Pos     uint8  // its place, modulo 64
	Mask    uint16 // the bits of the field, counted from Pos
}

// Holds reports whether v is the slot's usual content.
func (s *Slot) Holds(v value.Value) bool {
	return v.Tag() == s.Tag && v.Bits()&uint64(s.Numbers) == v.Bits()
}

// Place returns the bits for usual content.
func (s *Slot) Place(v value.Value) uint64 { return v.Bits() * s.Factor }

// Usual returns the slot's content if it is the usual. The bits are the instruction's, XOR those of the plan.
func (s *Slot) Usual(instruction uint64) (value.Value, bool) {
	n := bits.RotateLeft64(instruction, -int(s.Pos)) & uint64(s.Mask)
	return value.Tagged(s.Tag, n), n&^uint64(s.Numbers) == 0
}
