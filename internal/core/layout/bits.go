// Package layout defines the types of the generated tables: how the bits of an
// instruction divide into operands and modifiers.
package layout

import "math/bits"

// Bits holds an instruction, bit 0 of its first word lowest. The longest has 160
// bits; the last element stays zero, so that no position needs a bounds check.
type Bits [4]uint64

// Field is a run of bits. None crosses a multiple of 64.
type Field struct{ Pos, Width uint8 }

// Max returns the greatest number that f holds.
func (f Field) Max() uint64 { return 1<<(f.Width&63) - 1 }

// Get returns the number in f.
func (b *Bits) Get(f Field) uint32 { return uint32(b[f.Pos>>6] >> (f.Pos & 63) & f.Max()) }

// Put replaces the number in f with the low bits of v.
func (b *Bits) Put(f Field, v uint32) {
	b[f.Pos>>6] = b[f.Pos>>6]&^(f.Max()<<(f.Pos&63)) | (uint64(v)&f.Max())<<(f.Pos&63)
}

// Bit is the position of one bit, complemented so that zero means no bit. No bit reads as clear.
type Bit uint8

// BitAt returns the Bit at pos.
func BitAt(pos uint8) Bit { return Bit(^pos) }

// Field returns the bit as a field, which is empty for no bit.
func (p Bit) Field() Field { return Field{^uint8(p), min(uint8(p), 1)} }

// Has reports whether bit p is set.
func (b *Bits) Has(p Bit) bool { return b[^uint8(p)>>6]>>(^uint8(p)&63)&1 != 0 }

// Set sets or clears bit p.
func (b *Bits) Set(p Bit, on bool) {
	var v uint32
	if on {
		v = 1
	}
	b.Put(p.Field(), v)
}

// Cover sets every bit of f.
func (b *Bits) Cover(f Field) { b[f.Pos>>6] |= f.Max() << (f.Pos & 63) }

// CodeSet is a set of numbers below 512: source codes, or the values of a field.
type CodeSet [8]uint64

// Has reports whether code is in the set.
func (s *CodeSet) Has(code uint32) bool { return s[code>>6&7]>>(code&63)&1 != 0 }

// Add puts code in the set.
func (s *CodeSet) Add(code uint32) { s[code>>6] |= 1 << (code & 63) }

// First returns the position of the lowest set bit.
func (b *Bits) First() int {
	i := 0
	for i < len(b)-1 && b[i] == 0 {
		i++
	}
	return 64*i + bits.TrailingZeros64(b[i])
}

// Count returns how many bits are set.
func (b *Bits) Count() int {
	return bits.OnesCount64(b[0]) + bits.OnesCount64(b[1]) + bits.OnesCount64(b[2])
}
