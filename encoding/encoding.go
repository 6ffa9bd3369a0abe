// Package encoding turns AMD GPU instructions into bytes and back.
//
// An instruction has two representations. The family structs, such as [VOP2] and
// [MUBUF], are what programs write and change: one struct serves a family on every
// generation, and a field that the target lacks must be zero. Write them with keyed
// literals, since fields can be added. [Raw] is the instruction's own bits, and is
// what programs that read a lot of code use.
//
// Nothing is ever truncated or dropped: what an encoding cannot hold is an error.
// Decoding accepts all that is representable; [Validate] applies the hardware's
// further rules, and encoding validates unless told not to.
//
// Every function is safe for concurrent use, and takes no lock.
package encoding

import (
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Instruction is any of the family structs, held by value. Instructions compare with ==.
type Instruction interface {
	// Opcode returns the operation; for a VOPD, the first. It is the field Op, whose name a method cannot share.
	Opcode() isa.Op
	// Family returns the name of the struct.
	Family() isa.Family

	sealed()
}

// Spare holds the bits of a decoded instruction that the hardware ignores, so that it encodes
// back to the same bytes. It is zero in anything that a program writes itself. An encoder refuses
// spare bits that the operation does not ignore on its target: clear the field, or use [Canonical].
type Spare engine.Spare

// IsZero reports whether there are no spare bits.
func (s Spare) IsZero() bool { return s == Spare{} }

// Equal reports whether s == t. It lets go-cmp compare instructions.
func (s Spare) Equal(t Spare) bool { return s == t }

// GoString lets %#v print a struct without spare bits as a literal that compiles.
func (s Spare) GoString() string {
	if s.IsZero() {
		return "encoding.Spare{}"
	}
	return "encoding.Spare{ /* not zero */ }"
}

// Decode returns the instruction that b starts with, and its length in bytes.
// The error is [ErrTruncated] if more bytes might make one, and [ErrInvalid] if none would.
func Decode(t isa.Target, b []byte) (Instruction, int, error) {
	r, err := DecodeRaw(t, b)
	return r.Instruction(), r.Len(), err
}

// Encode returns the bytes of x, which it validates.
func Encode(t isa.Target, x Instruction) ([]byte, error) { return Append(nil, t, x) }

// Append appends the bytes of x, which it validates. It allocates only to grow dst.
// On an error it returns dst as it was.
func Append(dst []byte, t isa.Target, x Instruction) ([]byte, error) {
	r, err := encodeStruct(t, x, true)
	if err != nil {
		return dst, (*Error)(err)
	}
	return r.Append(dst), nil
}

// AppendUnchecked is [Append] without the rules of [Validate]. It still refuses what the encoding cannot hold.
// It gives back the very bytes that x was decoded from.
func AppendUnchecked(dst []byte, t isa.Target, x Instruction) ([]byte, error) {
	r, err := wrap(encodeStruct(t, x, false))
	return r.Append(dst), err
}

// AppendOp appends op in the shortest encoding that legally holds the operands, with every modifier at its default.
//
// The operands are those of the assembly text, in its order: a carry or a comparison's
// result is given even if it is VCC, "off" is operand.Any{}, and a plain immediate or a branch
// offset is an [operand.Int] in the unit of the struct's field. SDWA, DPP and VOPD need their structs.
func AppendOp(dst []byte, t isa.Target, op isa.Op, operands ...operand.Any) ([]byte, error) {
	r, err := wrap(engine.EncodeOp(t, op, operands))
	return r.Append(dst), err
}

// Validate reports whether x can be encoded for t and is legal there. A broken rule, such as
// the limit of the constant bus or VOPD's register banks, is [ErrIllegal].
func Validate(t isa.Target, x Instruction) error {
	_, err := EncodeRaw(t, x)
	return err
}

// Normalize returns x as decoding its bytes gives it. Where two spellings share their bytes, such
// as V(1) and Lo(V(1)), or Int(-1) and Int(0xffffffff), it picks the one that [Decode] does.
func Normalize(t isa.Target, x Instruction) (Instruction, error) {
	r, err := wrap(encodeStruct(t, x, false))
	return r.Instruction(), err
}

// Canonical returns x, an instruction for t, normalized and without its [Spare] bits.
func Canonical(t isa.Target, x Instruction) (Instruction, error) {
	r, err := wrap(encodeStruct(t, x, false))
	return r.Canonical().Instruction(), err
}

// Retarget returns the instruction that does on the target to what x does on from; see [Raw.Retarget].
func Retarget(from, to isa.Target, x Instruction) (Instruction, error) {
	r, err := wrap(encodeStruct(from, x, false))
	if err == nil {
		r, err = r.Retarget(to)
	}
	return r.Instruction(), err
}
