// Package engine decodes, encodes, validates, prints and parses instructions by reading the generated tables.
// Packages encoding and asm are its public faces.
//
// Its inner functions return a reason, which is "" for success, and note what they blame in the
// instruction. Only errors.go formats anything.
package engine

import (
	"encoding/binary"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// MaxSize is the length in bytes of the longest instruction.
const MaxSize = 20

// Raw is an instruction's bits, with its target and its entry. With four scalar fields it travels in registers.
type Raw struct {
	lo, hi uint64
	top    uint32
	head   uint32 // from the low end: the target, the size in words, the entry
}

const (
	sizeShift  = 13
	entryShift = 16
)

func newRaw(t arch.Target, entry uint16, size uint8, b *layout.Bits) Raw {
	return Raw{b[0], b[1], uint32(b[2]), newHead(t, entry, size)}
}

// newHead takes a size in bytes that is a multiple of 4.
func newHead(t arch.Target, entry uint16, size uint8) uint32 {
	return uint32(t) | uint32(size)<<(sizeShift-2) | uint32(entry)<<entryShift
}

func (r Raw) target() arch.Target  { return arch.Target(r.head & (1<<sizeShift - 1)) }
func (r Raw) index() uint16        { return uint16(r.head >> entryShift) }
func (r Raw) entry() *layout.Entry { return table.Entry(r.index()) }
func (r Raw) bits() layout.Bits    { return layout.Bits{r.lo, r.hi, uint64(r.top)} }

// literal32 returns the literal, if it has 32 bits and follows one word or two.
func (r Raw) literal32() (uint64, bool) {
	size, literal := r.entry().Shape.Size, r.hi
	if size == 4 {
		literal = r.lo >> 32
	}
	return literal, size <= 8 && r.Len() == int(size)+4
}

// Target returns the target that r is for.
func (r Raw) Target() isa.Target { return isa.Target(r.target()) }

// Len returns r's length in bytes.
func (r Raw) Len() int { return int(r.head >> sizeShift & 7 * 4) }

// Op returns r's operation.
func (r Raw) Op() isa.Op { return isa.Op(r.entry().Op) }

// OpY returns the second operation of a VOPD, or 0.
func (r Raw) OpY() isa.Op {
	if r.head == 0 {
		return 0
	}
	return isa.Op(r.entry().Shape.OpY)
}

// FamilyOf returns the number of r's family, or 0 for the zero Raw.
func FamilyOf(r Raw) layout.Family {
	if r.head == 0 {
		return 0
	}
	return r.entry().Shape.Family
}

// Append appends r's bytes.
func (r Raw) Append(dst []byte) []byte {
	switch r.Len() {
	case 4:
		return binary.LittleEndian.AppendUint32(dst, uint32(r.lo))
	case 8:
		return binary.LittleEndian.AppendUint64(dst, r.lo)
	}
	var buf [MaxSize]byte
	binary.LittleEndian.PutUint64(buf[:], r.lo)
	binary.LittleEndian.PutUint64(buf[8:], r.hi)
	binary.LittleEndian.PutUint32(buf[16:], r.top)
	return append(dst, buf[:r.Len()]...)
}

// inst is an instruction that is being read or built. It lives on the stack.
type inst struct {
	bits    layout.Bits
	shape   *layout.Shape
	cpu     *arch.CPU
	target  arch.Target
	index   uint16
	literal uint8 // the bytes of its literal

	// While it is built:
	scalars  uint8              // no fewer than the values on its constant bus
	doubtful bool               // an operand may not be legal
	given    [maxOperands]uint8 // the widths of operands whose own depends on other fields
	written  layout.Bits        // in a Shared shape, the bits that have their values

	// After a failure, what is to blame:
	culprit         *layout.Operand
	culpritModifier *layout.Modifier
	culpritValue    value.Value
	rule            string
}

// maxOperands bounds the operands of a shape, and the slots of a struct of either sort.
const maxOperands, maxSlots = layout.MaxOperands, layout.MaxSlots

func (x *inst) load(r Raw) {
	x.bits, x.index, x.shape = r.bits(), r.index(), r.entry().Shape
	x.target = r.target()
	x.cpu = x.target.CPU()
	x.literal, x.doubtful = uint8(r.Len())-x.shape.Size, true
}

// start makes x the entry with every field at its default.
func (x *inst) start(index uint16) {
	e := table.Entry(index)
	s := e.Shape
	x.index, x.shape, x.literal, x.scalars, x.doubtful = index, s, 0, s.BusTaken, false
	if x.bits = (layout.Bits{e.Bits}); s.Size > 8 {
		x.bits[1], x.bits[2] = s.Template[1], s.Template[2]
	}
	if s.Is(layout.Shared | layout.Sized) {
		x.written, x.given = layout.Bits{s.Mask[0], s.Mask[1], s.Mask[2]}, [maxOperands]uint8{}
	}
}

func (x *inst) entry() *layout.Entry { return table.Entry(x.index) }

// isQuiet reports whether it is plain to see that an instruction has no modifier, on itself or on an operand.
func isQuiet(e *layout.Entry, bits uint64) bool {
	return e.Shape.Is(layout.Quiet) && (bits^e.Bits)&e.Shape.Remarks == 0
}

func (x *inst) isQuiet() bool { return x.shape.Is(layout.Quiet) && isQuiet(x.entry(), x.bits[0]) }

func (x *inst) raw() Raw { return newRaw(x.target, x.index, x.shape.Size+x.literal, &x.bits) }

// literalBits returns the literal, which follows the instruction's own words.
func (x *inst) literalBits() uint64 {
	word := x.shape.Size / 8 & 1
	if x.shape.Size%8 == 0 {
		return x.bits[word]
	}
	return x.bits[word]>>32 | x.bits[word+1]<<32
}

func (x *inst) putLiteralBits(bits uint64, size uint8) {
	word := x.shape.Size / 8 & 1
	x.literal = size
	if x.shape.Size%8 == 0 {
		x.bits[word] = bits
		return
	}
	x.bits[word] |= bits << 32
	x.bits[word+1] = bits >> 32
}
