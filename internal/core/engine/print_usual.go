package engine

import (
	"encoding/binary"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
)

// AppendText appends r as LLVM's disassembler prints it.
func AppendText(dst []byte, r Raw) []byte {
	if r.head == 0 {
		return dst
	}
	e := r.entry()
	s, m, room := e.Shape, &table.Mnemonics[e.Name], dst[len(dst):cap(dst)]
	n := len(m.Text)
	if n > layout.WordsSize || s.Shows > layout.E64 || len(room) < 32 {
		return appendRest(appendMnemonic(dst, e), r, 0)
	}
	binary.LittleEndian.PutUint64(room[:8], m.Words[0])
	binary.LittleEndian.PutUint64(room[8:16], m.Words[1])
	binary.LittleEndian.PutUint64(room[16:24], m.Words[2])
	if s.Shows != 0 {
		*(*[4]byte)(room[n : n+4]) = shortSuffixes[s.Shows]
		n += 4
	}
	if !isQuiet(e, r.lo) {
		return appendRest(dst[:len(dst)+n], r, 0)
	}
	// The first operand's comma goes over the last letter, which is then put back.
	last, at := room[n-1], n-1
	for i, o := range s.Operands {
		size := putText(room, at, o, r.lo)
		if size == 0 {
			room[n-1] = last
			return appendRest(dst[:len(dst)+max(at, n)], r, i)
		}
		at += size
	}
	room[n-1] = last
	return dst[:len(dst)+max(at, n)]
}

var shortSuffixes = [...][4]byte{layout.E32: {'_', 'e', '3', '2'}, layout.E64: {'_', 'e', '6', '4'}}

// putText writes a comma and an operand without modifiers, and returns their length. That is 0 if the table lacks the
// text or room lacks the space.
func putText(room []byte, at int, o *layout.Operand, bits uint64) int {
	const size = layout.TextSize
	if at < 0 || at > len(room)-size {
		return 0
	}
	text := &table.Texts[o.Text.Index(bits)]
	*(*[size]byte)(room[at : at+size]) = *text
	return int(text[size-1])
}

// appendRest appends the text from operand i on. Plain numbers, and what follows them, need no printer.
func appendRest(dst []byte, r Raw, i int) []byte {
	if e := r.entry(); isQuiet(e, r.lo) {
		for s := e.Shape; i < len(s.Operands); i++ {
			o, comma := s.Operands[i], ", "[1-min(i, 1):]
			if size := putText(dst[:cap(dst)], len(dst), o, r.lo); size != 0 && i > 0 {
				dst = dst[:len(dst)+size]
			} else if literal, ok := hexLiteral(s, o, r); ok {
				dst = appendHex(append(dst, comma...), literal)
			} else if m := o.Number; m != nil && m.Notation <= layout.Table && !o.Is(layout.Optional|layout.NoComma|layout.Gap) {
				bits := r.bits()
				dst = appendPlainNumber(append(dst, comma...), m, m.Get(&bits))
			} else {
				break
			}
		}
		if i == len(e.Shape.Operands) {
			return dst
		}
	}
	var p printer
	p.load(r)
	return p.appendFrom(dst, i)
}

// hexLiteral returns the literal if the operand is one of 32 bits that no inline constant could stand for.
func hexLiteral(s *layout.Shape, o *layout.Operand, r Raw) (uint64, bool) {
	if o.Text.Mask == 0 || o.CodeIn(r.lo) != layout.CodeLiteral || o.Spelt < layout.B32 || o.Spelt > layout.F32 ||
		s.Size > 8 || r.Len() != int(s.Size)+4 {
		return 0, false
	}
	literal := r.hi
	if s.Size == 4 {
		literal = r.lo >> 32
	}
	return literal, InlineCode(r.target().CPU(), o.Spelt, literal) == 0
}
