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
	Clear  uint32            // likewise the bits of the third word, which are all 0
	Room   int8              // the places left on the constant bus while each slot has its usual content
	Bare   bool              // the shape is Quiet and has no immediate
	Strict bool              // encoding must test the Case, or apply the shape's rules
	Slots  [MostPlanned]Slot // as the struct has them
	Next   *Plan             // that for another case, or nil
}

// MostPlanned is the most operands of a struct that has plans.
const MostPlanned = 8

// Slot is an operand of a struct. Its usual content is VGPRs if it takes any, else SGPRs, and nothing if it is absent.
// All that such content needs is here, since encoding a struct is as fast as its chain of loads is short.
type Slot struct {
	Tag     uint32 // that of the usual content, or NoUsual
	Numbers uint8  // the bits that the number of its first register may have
	Turn    uint8  // rotates that number to its place. Rotating ignores its upper bits, which are TakesSGPRs and TakesInts
	// Operand is the number, for table.OperandAt, of the operand with its width in the plan's case. Operand 0 is absent.
	Operand uint16
}

// What else a slot takes as plainly as its usual content; see Slot.PutScalar.
const (
	TakesSGPRs = 1 << 6 // those below CommonSGPRs, at a multiple of the usual width
	TakesInts  = 1 << 7 // those from 0 to 64
)

// CommonSGPRs is how many SGPRs every target has.
const CommonSGPRs = 102

// NoUsual is the Tag of a slot that always needs its operand.
const NoUsual = 1<<32 - 1

// Holds reports whether v is the usual content.
func (s *Slot) Holds(v value.Value) bool {
	return v.Tag() == s.Tag && v.Bits()&uint64(s.Numbers) == v.Bits()
}

// Put returns the bits for usual content.
func (s *Slot) Put(v value.Value) uint64 { return bits.RotateLeft64(v.Bits(), int(s.Turn)) }

// Vector is 1 if the usual content is VGPRs, and 0 if it is SGPRs.
func (s *Slot) Vector() uint32 { return ^s.Tag >> 1 & 1 }

// PutScalar stores a scalar code in a slot that takes it. The slot must still have its bits of the plan.
func (s *Slot) PutScalar(word uint64, code uint32) uint64 {
	return word ^ bits.RotateLeft64(uint64(code|s.Vector()*CodeVGPR), int(s.Turn))
}

// Get returns the usual content, given what Plan.Changes returns.
func (s *Slot) Get(changes uint64) value.Value {
	return value.Tagged(s.Tag, bits.RotateLeft64(changes, -int(s.Turn))&uint64(s.Numbers))
}

// Changes returns the bits in which an instruction differs from its entry with register 0 in each slot. One bit of the
// opcode is set too, so that Operand.Unusual can rule everything out.
func (p *Plan) Changes(e *Entry, instruction uint64) uint64 {
	return instruction ^ e.Bits ^ p.Bits | 1<<31
}
