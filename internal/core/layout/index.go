package layout

import "github.com/amdgpu/amdgpu/internal/core/arch"

// Set is one distinct instruction set: processors and wave sizes that have the same entries share it.
type Set struct {
	Bit uint64
	// Prefixes splits on the top nine bits of the first word.
	Prefixes *[512]Prefix
	// Heads is where decoding starts. They are the set's own.
	Heads  []Head
	Number uint8 // its place among all sets, and that of its Bit
	Gen    arch.Gen
}

// Prefix says which bits of the first word lead to the candidates for an instruction.
type Prefix struct {
	Base  uint16
	Mask  uint16
	Shift uint8
	Size  uint16 // that of the shortest candidate
}

// Place returns the index, among a set's Heads, for a first word that has the prefix.
func (p *Prefix) Place(word uint32) uint16 { return p.Base + uint16(word>>(p.Shift&31))&p.Mask }

// Head has the number of the entry that decoding tries first in its upper half, and that of its Screen in the lower.
type Head uint32

// Entry returns the number of the entry, or 0 if there is no candidate.
func (h Head) Entry() uint16 { return uint16(h >> 16) }

// Screen returns the number of the screen. Screen 0 passes nothing.
func (h Head) Screen() uint16 { return uint16(h) }

// Screen is what is left to test of an entry once its Head is found, in a form that needs no branch.
// What passes is that entry, with the size of its Prefix. What does not pass may still be.
type Screen struct {
	Mask, Value uint64
	Fields      [4]Sieve
}

// Sieve judges a field among the first 64 bits.
type Sieve struct {
	Factor   uint64 // moves the field to the top, which is faster than a shift by a variable
	Verdicts *Verdicts
}

// Verdicts has a verdict for each value of the top SieveWidth bits: Refused, or the size of the literal that it asks for.
type Verdicts [1 << SieveWidth]uint8

// SieveWidth is the width of the widest field that a Sieve takes.
const SieveWidth = 9

// Refused is the verdict on a value that may not decode, or asks for a 64-bit literal.
const Refused = 0x80

// Verdict returns the verdict on an instruction's field.
func (s *Sieve) Verdict(bits uint64) uint8 { return s.Verdicts[bits*s.Factor>>(64-SieveWidth)] }
