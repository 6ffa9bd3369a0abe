package engine

import (
	"encoding/binary"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// TextRoom is the spare capacity with which AppendText is fastest.
const TextRoom = mostUsual + layout.TextSize

// AppendText appends r as LLVM's disassembler prints it.
func AppendText(dst []byte, r Raw) []byte {
	if cap(dst)-len(dst) < TextRoom {
		return appendCopy(dst, r)
	}
	return appendUsual(dst, r)
}

func appendCopy(dst []byte, r Raw) []byte {
	var room [2 * TextRoom]byte
	return append(dst, appendUsual(room[:0], r)...)
}

// suffixWords has the text of each suffix as a word, and its length.
var suffixWords = [2 * layout.E64DPP]struct {
	text [8]byte
	size uint
}{
	layout.E32: {[8]byte{'_', 'e', '3', '2'}, 4}, layout.E64: {[8]byte{'_', 'e', '6', '4'}, 4},
	layout.SDWA: {[8]byte{'_', 's', 'd', 'w', 'a'}, 5}, layout.DPP: {[8]byte{'_', 'd', 'p', 'p'}, 4},
	layout.E64DPP: {[8]byte{'_', 'e', '6', '4', '_', 'd', 'p', 'p'}, 8},
}

// appendUsual is AppendText where dst has TextRoom. It writes whole words, since a branch on a length is seldom predicted.
func appendUsual(dst []byte, r Raw) []byte {
	if r.head == 0 {
		return dst
	}
	e, line := r.entry(), (*[TextRoom]byte)(dst[len(dst):cap(dst)])
	s, m := e.Shape, &table.Mnemonics[e.Name]
	n := uint(len(m.Text))
	if n > layout.WordsSize {
		return appendRest(appendMnemonic(dst, e), r, 0)
	}
	suffix := &suffixWords[s.Shows%layout.Suffix(len(suffixWords))]
	binary.LittleEndian.PutUint64(line[:], m.Words[0])
	binary.LittleEndian.PutUint64(line[8:], m.Words[1])
	binary.LittleEndian.PutUint64(line[16:], m.Words[2])
	*(*[8]byte)(line[n:]) = suffix.text

	// The first operand's comma goes over the last letter, which is then put back.
	n = (n + suffix.size - 1) % mostUsual
	last, changed := line[n], r.lo^e.Bits
	at, i := putTexts(line, n, s.Operands, 0, r.lo, changed)
	if i == uint(len(s.Operands)) && s.Is(layout.Quiet) && changed&s.Remarks == 0 {
		line[n] = last
		return dst[:len(dst)+int(max(at, n+1))]
	}
	for i < uint(len(s.Operands)) && at < mostUsual {
		size := putOther((*[layout.TextSize]byte)(line[at:]), r, s.Operands[i])
		if size == 0 {
			break
		}
		at, i = putTexts(line, at+size, s.Operands, i+1, r.lo, changed)
	}
	line[n] = last
	return appendRest(dst[:len(dst)+int(max(at, n+1))], r, int(i))
}

// putTexts writes the operands from i on with their commas, for as long as the table has them. It returns where they
// end, and the first that it has left.
func putTexts(line *[TextRoom]byte, at uint, operands []*layout.Operand, i uint, bits, changed uint64) (end, next uint) {
	for ; i < uint(len(operands)) && at < mostUsual; i++ {
		o := operands[i]
		text := table.TextAt(o.Text.Index(bits))
		size := text[layout.TextSize-1]
		if *(*[layout.TextSize]byte)(line[at:]) = *text; size == 0 || changed&o.Remarks != 0 {
			break
		}
		at += uint(size)
	}
	return at, i
}

// putOther writes a comma and an operand that the table does not have as it is, and returns their length. That is 0 if
// it leaves the operand to the general way. The table's text for the operand's field is in room already.
func putOther(room *[layout.TextSize]byte, r Raw, o *layout.Operand) uint {
	const spelling = layout.Optional | layout.NoComma | layout.Gap | layout.Omitted | layout.OpensList
	e := r.entry()
	changed, size := (r.lo^e.Bits)&o.Remarks, uint(room[layout.TextSize-1])
	switch m, code := o.Number, o.CodeIn(r.lo); {
	case o.Is(spelling) && (m == nil || !m.Is(layout.Always) || o.Is(spelling&^layout.Optional)):
	case m != nil:
		if bits := r.bits(); m.Notation <= layout.Table {
			return uint(len(appendPlainNumber(append(room[:0], ", "...), m, m.Get(&bits))))
		}
	case changed != 0:
		if changed == 1<<(o.Neg.Field().Pos&63) && size != 0 && code/layout.CodeZero != 1 && !o.Is(layout.NegInList) {
			copy(room[len(", -"):], room[len(", "):])
			room[len(", ")] = '-'
			return size + 1
		}
	case o.Text.Mask == 0:
		if o.IsDynamic() || o.Is(layout.HasOff) {
			return putPlanned(room, r, o)
		}
	case code == layout.CodeLiteral:
		if literal, ok := hexLiteral(r, o); ok {
			return uint(len(appendHex(append(room[:0], ", "...), literal)))
		}
	case code < layout.CodeZero:
		if id := table.SpecialAt(r.target().CPU().Gen, code); id == value.Null || id == value.M0 {
			return uint(2 + copy(room[copy(room[:], ", "):], id.Text(1)))
		}
	}
	return 0
}

// putPlanned is putOther for an operand whose width or presence depends on other fields.
func putPlanned(room *[layout.TextSize]byte, r Raw, o *layout.Operand) uint {
	plan := planOf(r, r.entry().Shape)
	if plan == nil {
		return 0
	}
	if o = table.OperandAt(&plan.Slots[o.Slot%layout.MostPlanned]); o.Regs == 0 {
		return uint(copy(room[:], ", off"))
	}
	*room = *table.TextAt(o.Text.Index(r.lo))
	return uint(room[layout.TextSize-1])
}

// hexLiteral returns the literal if it has 32 bits, as the operand does, and no inline constant could stand for it.
func hexLiteral(r Raw, o *layout.Operand) (uint64, bool) {
	literal, ok := r.literal32()
	return literal, ok && o.Spelt >= layout.B32 && o.Spelt <= layout.F32 && InlineCode(r.target().CPU(), o.Spelt, literal) == 0
}

// appendRest appends the text from operand i on. Wait counts, flags and offsets need no printer.
func appendRest(dst []byte, r Raw, i int) []byte {
	e, bits := r.entry(), r.bits()
	switch s, changed := e.Shape, r.lo^e.Bits; {
	case !s.Is(layout.Quiet):
	case i == len(s.Operands) && changed&s.Remarks == 0:
		return dst
	case i == 0 && len(s.Operands) == 1 && changed&s.Remarks == 0:
		if o := s.Operands[0]; o.Number != nil && o.Number.Kind != 0 && !o.Is(layout.Optional|layout.Gap) {
			return o.Number.Kind.Append(append(dst, ' '), r.target().CPU(), o.Number.Get(&bits))
		}
	case i > 0 && i == len(s.Operands):
		if text, ok := appendPlainModifiers(dst, s.Modifiers, &bits, changed); ok {
			return text
		}
	}
	var p printer
	p.load(r)
	return p.appendFrom(dst, i)
}

func appendPlainModifiers(dst []byte, modifiers []*layout.Modifier, bits *layout.Bits, changed uint64) ([]byte, bool) {
	for _, m := range modifiers {
		if changed&m.Remarks == 0 {
			continue
		}
		if m.Notation > layout.Table || m.Default != 0 || m.Is(layout.Hidden) {
			return nil, false
		}
		if dst = append(append(dst, ' '), m.Name...); m.Notation != layout.Flag {
			dst = appendPlainNumber(append(dst, ':'), m, m.Get(bits))
		}
	}
	return dst, true
}
