package engine

import (
	"encoding/binary"
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// padded is a line of fewer than mostUsual bytes with zeros after it, so that reading it needs no bounds.
type padded [mostUsual + len(token{})]byte

const mostUsual = 128

// token is a line from some place on.
type token [32]byte

func (p *padded) from(at int) *token { return (*token)(p[uint(at)%mostUsual:]) }

func (t *token) word(at int) uint64 { return binary.LittleEndian.Uint64(t[at:]) }

// nameMasks covers the Words of a name of each length.
var nameMasks = [32]layout.Words{
	{}, {1<<8 - 1}, {1<<16 - 1}, {1<<24 - 1}, {1<<32 - 1}, {1<<40 - 1}, {1<<48 - 1}, {1<<56 - 1},
	{all}, {all, 1<<8 - 1}, {all, 1<<16 - 1}, {all, 1<<24 - 1}, {all, 1<<32 - 1}, {all, 1<<40 - 1}, {all, 1<<48 - 1}, {all, 1<<56 - 1},
	{all, all}, {all, all, 1<<8 - 1}, {all, all, 1<<16 - 1}, {all, all, 1<<24 - 1}, {all, all, 1<<32 - 1}, {all, all, 1<<40 - 1},
	{all, all, 1<<48 - 1}, {all, all, 1<<56 - 1}, {all, all, all},
}

const all = 1<<64 - 1

// nameEnd returns where the next blank or control character is, or else a place that is beyond every usual name.
func (p *padded) nameEnd(at int) int {
	const ones = 0x0101010101010101
	t := p.from(at)
	for i := 0; i < len(t); i += 8 {
		w := t.word(i & 24)
		if low := (w - '!'*ones) &^ w & (0x80 * ones); low != 0 {
			return at + i + bits.TrailingZeros64(low)/8
		}
	}
	return at + len(t)
}

// mnemonic returns what the name at a place of the text means first in a set, or nil, and where the name ends.
func (p *padded) mnemonic(set *layout.Set, at int) (meaning *layout.Meaning, suffix layout.Suffix, end int) {
	const e32, e64 = '_' | 'e'<<8 | '3'<<16 | '2'<<24, '_' | 'e'<<8 | '6'<<16 | '4'<<24
	end = p.nameEnd(at)
	n, last := end-at, uint32(p.from(end-len("_e32")).word(0))
	if last == e32 {
		n, suffix = n-len("_e32"), layout.E32
	}
	if last == e64 {
		n, suffix = n-len("_e64"), layout.E64
	}
	t, mask := p.from(at), &nameMasks[n&31]
	if m := table.FindWords(t.word(0)&mask[0], t.word(8)&mask[1], t.word(16)&mask[2], n); m != nil && n <= layout.WordsSize {
		for i := m.First; i < m.Last; i++ {
			if meaning = &table.Meanings[i]; meaning.Sets&set.Bit != 0 {
				return meaning, suffix, end
			}
		}
	}
	return nil, 0, 0
}

// register returns the register that t starts with and the length of its name, or 0. For off it returns the zero Value.
func (t *token) register() (value.Value, int) {
	const (
		vcc  = 'v' | 'c'<<8 | 'c'<<16
		exec = 'e' | 'x'<<8 | 'e'<<16 | 'c'<<24
		null = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
		ttmp = 't' | 't'<<8 | 'm'<<16 | 'p'<<24
		off  = 'o' | 'f'<<8 | 'f'<<16
		low  = '_' | 'l'<<8 | 'o'<<16
	)
	kind := value.VGPR
	switch w := t.word(0); {
	case w&(1<<48-1) == vcc|low<<24:
		return value.VCCLo.Reg(1), len("vcc_lo")
	case w&(1<<24-1) == vcc:
		return value.VCCLo.Reg(2), len("vcc")
	case w&(1<<56-1) == exec|low<<32:
		return value.EXECLo.Reg(1), len("exec_lo")
	case uint32(w) == exec:
		return value.EXECLo.Reg(2), len("exec")
	case uint32(w) == null:
		return value.Null.Reg(1), len("null")
	case w&(1<<24-1) == off:
		return value.Value{}, len("off")
	case uint32(w) == ttmp: // gfx12 has a work-group's ids there
		if n, end := t.number(uint(len("ttmp"))); n != noNumber {
			return value.Reg(value.TTMP, int(n), 1), int(end)
		}
		return value.Value{}, 0
	case t[0] == 's':
		kind = value.SGPR
	case t[0] == 'a':
		kind = value.AGPR
	case t[0] != 'v':
		return value.Value{}, 0
	}
	if n, end := t.number(1); n != noNumber {
		return value.Reg(kind, int(n), 1), int(end)
	}
	first, last, end := t.numbers(1)
	if last < first {
		return value.Value{}, 0
	}
	return value.Reg(kind, int(first), int(last-first+1)), int(end)
}

// numbers reads two numbers in brackets. Without them, the first is noNumber and the last 0.
func (t *token) numbers(at uint) (first, last uint32, end uint) {
	if t[at%8] != '[' {
		return noNumber, 0, 0
	}
	first, colon := t.number(at%8 + 1)
	last, end = t.number(colon%16 + 1)
	if t[colon%32] != ':' || t[end%32] != ']' || last == noNumber {
		return noNumber, 0, 0
	}
	return first, last, end + 1
}

// noNumber is beyond every register.
const noNumber = 1 << 16

// number reads up to three digits, but stops after a leading 0, which may make them octal.
func (t *token) number(at uint) (n uint32, end uint) {
	if n = uint32(t[at] - '0'); n > 9 {
		return noNumber, at
	}
	d, e := uint32(t[at+1]-'0'), uint32(t[at+2]-'0')
	if d > 9 || n == 0 {
		return n, at + 1
	}
	if n = n*10 + d; e > 9 {
		return n, at + 2
	}
	return n*10 + e, at + 3
}
