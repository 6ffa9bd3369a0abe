package engine

import (
	"slices"
	"strconv"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

func appendMnemonic(dst []byte, e *layout.Entry) []byte {
	return append(append(dst, table.Mnemonics[e.Name].Text...), e.Shape.Shows.String()...)
}

type printer struct {
	inst
	forceLiteral bool // write the literal so that it assembles to the same bits
}

func (p *printer) appendText(dst []byte) []byte {
	return p.appendFrom(appendMnemonic(dst, p.entry()), 0)
}

// appendFrom appends the text from operand i on.
func (p *printer) appendFrom(dst []byte, i int) []byte {
	s := p.shape
	changed, comma := p.bits[0]^p.entry().Bits, i > 0
	for ; i < len(s.Operands); i++ {
		o := s.Operands[i]
		if text := table.TextAt(o.Text.Index(p.bits[0])); comma && text[0] != 0 && changed&o.Remarks == 0 {
			dst = append(dst, text[:text[layout.TextSize-1]]...)
			continue
		}
		mark := len(dst)
		switch {
		case comma && !o.Is(layout.NoComma):
			dst = append(dst, ',', ' ')
		case o.Is(layout.Gap):
			dst = append(dst, ' ', ' ')
		default:
			dst = append(dst, ' ')
		}
		start := len(dst)
		switch {
		case o.Is(layout.OpensList):
			dst, i = p.appendList(dst, i)
		case o.Place < layout.Immediate:
			dst = p.appendOperand(dst, o)
		case o.Place == layout.SecondName:
			dst, comma = append(append(dst[:mark], " :: "...), table.Mnemonics[s.NameY].Text...), false
			continue
		default:
			if v := o.Number.Get(&p.bits); v != 0 || !o.Is(layout.Optional) || o.Number.Is(layout.Always) {
				dst = p.appendNumber(dst, o.Number, v)
			}
		}
		if len(dst) == start {
			dst = dst[:mark]
		} else {
			comma = true
		}
	}
	if p.isQuiet() {
		return dst
	}
	for _, m := range s.Modifiers {
		if s.Is(layout.Quiet) && changed&m.Remarks == 0 {
			continue
		}
		if v := m.Get(&p.bits); (v != m.Default || m.Is(layout.Always) || m.Is(layout.Pinned) && v != 0) && !m.Is(layout.Hidden) && !p.isSaidByHalves(m) {
			if !comma && p.param(table.ParamGap) != 0 {
				dst, comma = append(dst, ' '), true
			}
			dst = p.appendModifier(dst, m, v)
		}
	}
	return dst
}

// isSaidByHalves reports whether m is an op_sel that LLVM does not print, and that the .l and .h of VGPRs make needless.
func (p *printer) isSaidByHalves(m *layout.Modifier) bool {
	return m.Key == table.KeyOpSel && p.param(table.ParamQuietOpSel) != 0 && !slices.ContainsFunc(p.shape.Operands, func(o *layout.Operand) bool {
		code, _ := p.code(o)
		return code < layout.CodeVGPR && p.bits.Has(o.Sel)
	})
}

// appendList appends the operands from i to the end of their list, and returns the index of the last.
// A list of one has no brackets.
func (p *printer) appendList(dst []byte, i int) ([]byte, int) {
	operands, start, n := p.shape.Operands, len(dst), 0
	for dst = append(dst, '['); ; i++ {
		o := operands[i]
		if _, present := p.code(o); present && p.regs(o) != 0 {
			dst = append(p.appendOperand(dst, o), ',', ' ')
			n++
		}
		if o.Is(layout.ClosesList) || i+1 == len(operands) {
			break
		}
	}
	if n > 1 {
		return append(dst[:len(dst)-2], ']'), i
	}
	return append(dst[:start], dst[start+1:max(len(dst)-2, start+1)]...), i
}

func (p *printer) appendOperand(dst []byte, o *layout.Operand) []byte {
	code, present := p.code(o)
	regs := p.regs(o)
	if !present || regs == 0 {
		if o.Is(layout.Omitted) {
			return dst
		}
		return append(dst, "off"...)
	}
	if o.Neg|o.Abs|o.Sext != 0 && !o.Is(layout.NegInList) && (p.bits.Has(o.Neg) || p.bits.Has(o.Abs) || p.bits.Has(o.Sext)) {
		return p.appendModified(dst, o, code, regs)
	}
	return p.appendPlain(dst, o, code, regs)
}

func (p *printer) appendModified(dst []byte, o *layout.Operand, code uint32, regs int) []byte {
	neg, abs := p.bits.Has(o.Neg), p.bits.Has(o.Abs)
	before, after := "-", ""
	switch {
	case p.bits.Has(o.Sext):
		before, after = "sext(", ")"
	case neg && abs:
		before, after = "-|", "|"
	case abs:
		before, after = "|", "|"
	case p.isConstant(code) && (p.forceLiteral || !p.showsAsLiteral(o, code) || p.readsUpperHalf(o)): // -1 would be another constant
		before, after = "neg(", ")"
	}
	return append(p.appendPlain(append(dst, before...), o, code, regs), after...)
}

func (p *printer) appendPlain(dst []byte, o *layout.Operand, code uint32, regs int) []byte {
	if code >= layout.CodeVGPR {
		file := byte('v')
		if p.vectorFile(o) == value.AGPR {
			file = 'a'
		}
		dst = appendRange(append(dst, file), code-layout.CodeVGPR, regs)
		switch {
		case !o.Is(layout.Halves) || p.printsWhole():
			return dst
		case p.isHigh(o):
			return append(dst, '.', 'h')
		}
		return append(dst, '.', 'l')
	}
	if int(code) < p.cpu.SGPRs() {
		return appendRange(append(dst, 's'), code, regs)
	}
	switch id := table.SpecialAt(p.cpu.Gen, code); {
	case id != value.NoSpecial:
		return append(dst, id.Text(regs)...)
	case code < layout.CodeZero:
		return appendRange(append(dst, "ttmp"...), code-layout.FirstTTMP(p.cpu), regs)
	case code <= layout.CodeInv2Pi:
		return appendInline(dst, o.Spelt, code)
	}
	return p.appendLiteral(dst, o)
}

// printsWhole reports whether low halves go without their .l, as LLVM has them when an unused bit of op_sel is set.
func (p *printer) printsWhole() bool {
	unused := p.unusedOpSel()
	return p.bits[0]&unused != 0 && p.bits[0]&opSelBits&^unused == 0
}

// showsAsLiteral reports whether a constant is printed inside lit().
func (p *printer) showsAsLiteral(o *layout.Operand, code uint32) bool {
	var buf [32]byte
	return code > layout.CodeInv2Pi && p.appendLiteral(buf[:0], o)[0] == 'l'
}

func appendInline(dst []byte, t layout.Type, code uint32) []byte {
	switch {
	case code <= layout.CodeZero+64:
		return appendSmall(dst, code-layout.CodeZero)
	case code <= layout.CodeLastInt:
		return appendSmall(append(dst, '-'), uint32(-layout.InlineInt(code)))
	case t.IsSplat(): // a float in the text fills only the low half
		return appendHex(dst, readings[t].floats[code-layout.CodeFirstFloat]*bothHalves)
	case t.Is64() && code == layout.CodeInv2Pi:
		return append(dst, "0.15915494309189532"...)
	}
	return append(dst, layout.InlineFloatTexts[code-layout.CodeFirstFloat]...)
}

func appendForced(dst []byte, literal uint64, size uint8) []byte {
	if size == 8 {
		return append(appendHex(append(dst, "lit64("...), literal), ')')
	}
	return append(appendHex(append(dst, "lit("...), literal), ')')
}

func (p *printer) appendLiteral(dst []byte, o *layout.Operand) []byte {
	t, literal := o.Spelt, p.literalBits()
	n := literal
	if t == layout.F64 && p.literal == 4 {
		n <<= 32
	}
	if !t.Is64() { // of a 64-bit literal it reads the low half
		n = uint64(uint32(n))
	}
	inline := SpeltInline(p.cpu, t, n)
	switch {
	case p.forceLiteral, p.literal == 8 && literal>>32 == 0, p.readsUpperHalf(o):
		return appendForced(dst, literal, p.literal)
	case t == layout.F64 && p.literal == 4 && literal-1 < 64: // as a plain number it would be the inline integer
		return appendForced(dst, literal, p.literal)
	case o.Const == layout.I64 && p.literal == 4 && int32(literal) < 0 && TakesLiteral64(p.cpu, o): // likewise a positive one
		return appendForced(dst, uint64(int32(literal)), p.literal)
	case o.Place == layout.InLiteral && t.IsFloat():
	case t == layout.PackedF16 && inline != 0 && inline <= layout.CodeLastInt && o.Place == layout.InField && !o.Codes.Has(inline):
		return appendInline(dst, t, inline)
	case inline == 0 || o.Place == layout.InField && !o.Codes.Has(inline):
		if t.Is16() && t != layout.BF16 {
			n &= 0xffff
		}
	case o.Place == layout.InLiteral || t == layout.F64 || p.literal == 8:
		return appendInline(dst, t, inline)
	default:
		return appendForced(dst, literal, p.literal)
	}
	if t == layout.F64 && uint32(n) == 0 {
		n >>= 32
	}
	return appendHex(dst, n)
}

// readsUpperHalf reports whether a 16-bit operand reads bits of its literal that LLVM's text leaves out.
func (p *printer) readsUpperHalf(o *layout.Operand) bool {
	return o.Spelt.Is16() && canReadUpperHalf(o) && p.literal == 4 && p.literalBits()>>16 != 0 &&
		(p.bits.Has(o.Sel) || o.Is(layout.Mixed) && !p.bits.Has(o.SelHi))
}

func (p *printer) appendModifier(dst []byte, m *layout.Modifier, v uint32) []byte {
	switch {
	case m.Notation == layout.Flag && v == 0:
		return dst
	case m.Notation == layout.Flag:
		return append(append(dst, ' '), m.Name...)
	case m.Kind != 0 && m.Kind.OwnsKeyword():
		return m.Kind.Append(append(dst, ' '), p.cpu, v)
	}
	return p.appendNumber(append(append(append(dst, ' '), m.Name...), ':'), m, v)
}

func (p *printer) appendNumber(dst []byte, m *layout.Modifier, v uint32) []byte {
	switch {
	case m.Kind.IsHint():
		return m.Kind.AppendHint(dst, v, p.mod(table.KeyScope))
	case m.Notation == layout.Symbolic:
		return m.Kind.Append(dst, p.cpu, v)
	case m.Notation == layout.List:
		dst = append(dst, '[')
		for i := range m.Width {
			dst = append(dst, byte('0'+v>>i&1), ',')
		}
		dst[len(dst)-1] = ']'
		return dst
	}
	return appendPlainNumber(dst, m, v)
}

func appendPlainNumber(dst []byte, m *layout.Modifier, v uint32) []byte {
	n := uint64(v)
	if signed := m.Number(v); signed < 0 && m.Is(layout.PrintSigned) {
		dst, n = append(dst, '-'), uint64(-signed)
	}
	switch {
	case m.Notation == layout.Hex, m.Notation == layout.Small && n > 64, m.Notation == layout.Table && n > 10:
		return appendHex(dst, n)
	case n < 1000:
		return appendSmall(dst, uint32(n))
	}
	return strconv.AppendUint(dst, n, 10)
}
