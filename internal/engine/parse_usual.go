package engine

import (
	"github.com/amdgpu/amdgpu/internal/layout"
	"github.com/amdgpu/amdgpu/internal/value"
)

// readUsual reads an operand, with its comma, that is written as a compiler writes it: numbered registers, VCC,
// EXEC or an integer, and nothing else. If it reports false, the scanner has not moved and the general way decides.
func (p *parser) readUsual(i int, o *layout.Operand) bool {
	const spelling = layout.Halves | layout.OpensList | layout.Omitted | layout.AfterFormat
	text, at := p.scanner.Text, p.scanner.Pos+1
	if at >= len(text) || text[at-1] != ' ' && text[at-1] != '\t' || o.Is(spelling) || p.skipMasks || o.Place >= layout.Immediate {
		return false
	}
	c := text[at]
	if c != 'v' && c != 's' {
		return p.readUsualOther(i, o, at)
	}
	first, end := smallNumber(text, at+1)
	last := first
	if end == at+1 {
		if byteAt(text, end) != '[' {
			return p.readUsualOther(i, o, at)
		}
		var colon int
		first, colon = smallNumber(text, end+1)
		last, end = smallNumber(text, colon+1)
		if byteAt(text, colon) != ':' || byteAt(text, end) != ']' {
			return false
		}
		end++
	}
	isVector := uint32(c>>2) & 1 // v has this bit, and s does not
	code := first | isVector*layout.CodeVGPR
	if first>>isVector >= layout.CodeZero || last-first+1 != uint32(o.Regs) || !o.Simple.Has(code) || !p.endsOperand(end) {
		return false
	}
	p.starts[i] = int32(at)
	p.putNumbered(o, code)
	return true
}

func (p *parser) readUsualOther(i int, o *layout.Operand, at int) bool {
	s := &p.scanner
	before, ok := s.Pos, false
	p.starts[i], s.Pos = int32(at), at
	if c := s.Text[at]; c-'0' < 10 || c == '-' {
		if n, isInt := s.PlainInt(); isInt && p.endsOperand(s.Pos) {
			stored, why := p.storeText(o, textConstant{bits: uint64(n)})
			ok = why == "" && o.Place != layout.ImplicitMask && p.putConstant(i, o, stored) == ""
		}
	} else if c >= 'a' {
		v, found := value.SpecialByName(s.Ident())
		ok = found && p.endsOperand(s.Pos) && p.putSource(i, o, v, textConstant{}) == ""
	}
	if !ok {
		s.Pos = before
	}
	return ok
}

// endsOperand reports whether a comma or the end of the line is at end, and if so moves the scanner past it.
func (p *parser) endsOperand(end int) bool {
	if text := p.scanner.Text; uint(end) < uint(len(text)) {
		if text[end] != ',' {
			return false
		}
		end++
	}
	p.scanner.Pos = end
	return true
}

func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// noNumber is beyond every register.
const noNumber = 1 << 16

// smallNumber reads up to three digits, but stops after a leading 0, which may make them octal.
func smallNumber(text string, i int) (n uint32, end int) {
	if n = uint32(byteAt(text, i)) - '0'; n > 9 {
		return noNumber, i
	}
	d := uint32(byteAt(text, i+1)) - '0'
	if d > 9 || n == 0 {
		return n, i + 1
	}
	if e := uint32(byteAt(text, i+2)) - '0'; e <= 9 {
		return n*100 + d*10 + e, i + 3
	}
	return n*10 + d, i + 2
}
