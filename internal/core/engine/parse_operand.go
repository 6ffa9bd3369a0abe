package engine

import (
	"math"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/symbolic"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// failOperand notes that the text at operand i does not fit it.
func (p *parser) failOperand(i int, v value.Value, why string) string {
	p.culprit, p.culpritValue = p.shape.Operands[i], v
	return p.fail(int(p.starts[i]), why)
}

// readList reads the operands from i to the end of their list, and returns the index of the last.
func (p *parser) readList(i int) (int, string) {
	s, operands := &p.scanner, p.shape.Operands
	more, bracketed := true, s.Accept('[')
	for ; ; i++ {
		o := operands[i]
		p.starts[i] = int32(s.Start())
		if more {
			if why := p.readSource(i, o); why != "" {
				return i, why
			}
			more = bracketed && s.Accept(',')
		} else if why := p.putAbsent(o); why != "" {
			return i, p.failOperand(i, value.Value{}, why)
		}
		if o.Is(layout.ClosesList) || i+1 == len(operands) {
			break
		}
	}
	if more || bracketed && !s.Accept(']') {
		return i, p.fail(s.Start(), "expected ] after the last address register that this form has room for")
	}
	return i, ""
}

func (p *parser) readOperand(i int, o *layout.Operand) string {
	s := &p.scanner
	if o.Is(layout.Optional | layout.Omitted | layout.AfterFormat) {
		if o.Is(layout.AfterFormat) {
			if why := p.readSplitFormat(); why != "" {
				return why
			}
			p.starts[i] = int32(s.Start())
		}
		if o.Is(layout.Optional) && p.skipMasks || o.Is(layout.Omitted) && !p.atRegister() {
			if o.Place == layout.ImplicitMask || o.Is(layout.OrVCC) || p.putAbsent(o) == "" {
				return ""
			}
			return p.failOperand(i, value.Value{}, missing)
		}
	}
	if s.Peek() == 'o' && s.AcceptIdent("off") {
		if o.Place != layout.InField || p.putAbsent(o) != "" {
			return p.failOperand(i, value.Value{}, missing)
		}
		return ""
	}
	return p.readSource(i, o)
}

// readSplitFormat reads the older spellings of a buffer format, which stand before soffset.
func (p *parser) readSplitFormat() string {
	bits, found, err := symbolic.ParseSplitFormat(&p.scanner, p.cpu)
	if err != nil {
		return p.failScan(err)
	}
	for j, m := range p.shape.Modifiers {
		if found && m.Kind == symbolic.Format {
			m.Put(&p.bits, bits)
			p.seen |= 1 << j
		}
	}
	return ""
}

// readSource reads a register or a constant with its modifiers.
func (p *parser) readSource(i int, o *layout.Operand) string {
	s := &p.scanner
	var mods value.Mods
	var closers string
	v, found, why := p.readRegister(o)
	if !found {
		if mods, closers, why = p.readOpeners(o); why != "" {
			return why
		}
		if mods != 0 {
			v, found, why = p.readRegister(o)
		}
	}
	if why != "" {
		return why
	}
	var c textConstant
	if !found {
		if s.AtEnd() {
			return p.failOperand(i, value.Value{}, missing)
		}
		if c, why = p.readConstant(strings.HasPrefix(closers, "|")); why != "" {
			return why
		}
		v = c.value()
	}
	for j := range len(closers) {
		if err := s.Expect(closers[j]); err != nil {
			return p.failScan(err)
		}
	}
	v = v.WithMods(v.Mods() | mods)
	if why = p.putSource(i, o, v, c); why != "" {
		return p.failOperand(i, v, why)
	}
	return ""
}

func (p *parser) putSource(i int, o *layout.Operand, v value.Value, c textConstant) string {
	if o.Is(layout.AnySext) {
		v = v.WithMods(v.Mods() &^ value.Sext)
	}
	mods := v.Mods()
	var why string
	switch {
	case o.Place == layout.ImplicitMask:
		if v != value.VCCLo.Reg(int(o.Regs)) {
			return notAllowed
		}
		return ""
	case o.Is(layout.HasOff) && v == value.Null.Reg(1) && layout.SpecialCode(p.cpu.Gen, value.Null) == uint32(o.Off) && !p.shape.Is(layout.Sized):
		return p.putAbsent(o)
	case v.IsReg():
		why = p.putRegister(i, o, v)
	default:
		if o.Is(layout.FoldsMods) && mods&value.Sext == 0 {
			c.mods, mods = mods, 0
		}
		var s stored
		if c.late {
			s, why = p.storeLate(o, c)
		} else {
			s, why = storeText(p.cpu, o, c)
		}
		if why == "" {
			why = p.putConstant(i, o, s)
		}
		if s.size != 0 && c.isFloat && o.Is(layout.Mixed) {
			p.mixedFloats |= 1 << i
		}
		if why == "" && s.size != 0 && mods&(value.Neg|value.Abs) != 0 && o.Spelt == layout.F64 && !c.isFloat {
			why = "is an integer, whose sign as a double is ambiguous (write it as a float)"
		}
	}
	if o.Is(layout.Halves) && v.Kind() == value.VGPR {
		if mods&(value.Lo|value.Hi) != 0 {
			p.halves |= 1 << i
		} else {
			p.wholes |= 1 << i
		}
	}
	switch {
	case why != "" || mods == 0:
		return why
	case mods&(value.Lo|value.Hi) != 0 && p.halves>>i&1 == 0, o.Is(layout.NegInList):
		return "has a modifier that this form does not take in that spelling"
	}
	return p.putMods(o, v)
}

// readOpeners reads the source modifiers before an operand, and returns what must close them.
func (p *parser) readOpeners(o *layout.Operand) (mods value.Mods, closers, why string) {
	s := &p.scanner
	parentheses := 0
	call := func(name string, mod value.Mods) {
		if at := s.Pos; s.AcceptIdent(name) && s.Accept('(') {
			mods |= mod
			parentheses++
		} else {
			s.Pos = at
		}
	}
	switch at := s.Start(); s.Peek() {
	case 's':
		call("sext", value.Sext)
		return mods, "))"[:parentheses], ""
	case 'n':
		call("neg", value.Neg)
	case '-':
		s.Pos++
		switch {
		case s.Peek() == '-' && (o.Neg != 0 && !o.Is(layout.NegInList) || o.Is(layout.FoldsMods)):
			return 0, "", p.fail(at, "two minus signs are ambiguous: write neg(-…)")
		case s.Peek() != '|' && s.PeekIdent() != "abs" && !p.atRegister():
			s.Pos = at // it is the sign of a number
			return 0, "", ""
		}
		mods = value.Neg
	}
	if s.Accept('|') {
		return mods | value.Abs, "|)"[:1+parentheses], ""
	}
	call("abs", value.Abs)
	return mods, "))"[:parentheses], ""
}

// atRegister reports whether a register is next.
func (p *parser) atRegister() bool {
	at := p.scanner.Pos
	_, found, _ := p.readRegister(&layout.Operand{})
	p.scanner.Pos = at
	return found
}

// readRegister reads a register, if one is next.
func (p *parser) readRegister(o *layout.Operand) (v value.Value, found bool, why string) {
	s := &p.scanner
	c := s.Peek()
	if c == '[' {
		v, why = p.readRegisterList(o)
		return v, true, why
	}
	if c < 'a' {
		return value.Value{}, false, ""
	}
	at := s.Pos
	name := s.Ident()
	if strings.HasPrefix(s.Text[s.Pos:], "@") { // a symbol with a relocation, whatever its name
		s.Pos = at
		return value.Value{}, false, ""
	}
	kind, rest := value.None, name[min(1, len(name)):]
	switch {
	case c == 'v':
		kind = value.VGPR
	case c == 's':
		kind = value.SGPR
	case c == 'a':
		kind, rest = value.AGPR, strings.TrimPrefix(rest, "cc")
	case strings.HasPrefix(name, "ttmp"):
		kind, rest = value.TTMP, name[len("ttmp"):]
	}
	if kind != value.None {
		if rest == "" && s.Accept('[') {
			v, why = p.readRange(kind)
			return v, true, why
		}
		if v, found = numberedRegister(kind, rest); found {
			return v, true, ""
		}
	}
	if v, found = value.SpecialByName(name); !found {
		s.Pos = at
	}
	return v, found, ""
}

// numberedRegister reads what follows a register file's letter: a number, and perhaps a half.
func numberedRegister(kind value.Kind, text string) (value.Value, bool) {
	n, i := 0, 0
	for ; i < len(text) && text[i]-'0' < 10; i++ {
		n = min(n*10+int(text[i]-'0'), math.MaxInt32/10)
	}
	v := value.Reg(kind, n, 1)
	switch text[i:] {
	case "":
	case ".l":
		v = v.WithMods(value.Lo)
	case ".h":
		v = v.WithMods(value.Hi)
	default:
		return v, false
	}
	return v, i > 0
}

// readRange reads what follows the bracket of v[4:7] or v[4].
func (p *parser) readRange(kind value.Kind) (value.Value, string) {
	s := &p.scanner
	at := s.Pos
	first, err := s.Int()
	last := first
	if err == nil && s.Accept(':') {
		last, err = s.Int()
	}
	if err == nil {
		err = s.Expect(']')
	}
	if err != nil {
		return value.Value{}, p.failScan(err)
	}
	if first < 0 || last < first || last > math.MaxInt16 {
		return value.Value{}, p.fail(at, "this is no range of registers")
	}
	v := value.Reg(kind, int(first), int(last-first+1))
	if s.Pos < len(s.Text) && s.Text[s.Pos] == '.' && first == last {
		if s.AcceptIdent(".l") {
			v = v.WithMods(value.Lo)
		} else if s.AcceptIdent(".h") {
			v = v.WithMods(value.Hi)
		}
	}
	return v, ""
}

// readRegisterList reads a tuple that is written as [s4,s5].
func (p *parser) readRegisterList(o *layout.Operand) (value.Value, string) {
	s := &p.scanner
	var tuple value.Value
	for s.Pos++; ; {
		at := s.Start()
		if s.Peek() == '[' {
			return tuple, p.fail(at, "a list of registers cannot hold another")
		}
		v, found, why := p.readRegister(o)
		switch {
		case why != "":
			return tuple, why
		case !found || v.Mods() != 0 || v.Count() != 1 && v.Kind() != value.Special && !o.Is(layout.NoRegList):
			return tuple, p.fail(at, "expected a single register in the list")
		case tuple.IsZero():
			tuple = v
		case o.Is(layout.NoRegList):
			return tuple, p.fail(at, "this form has no room for a list of registers")
		case v.Kind() != tuple.Kind() || v.Bits() != tuple.Bits()+uint64(tuple.Count()) ||
			v.Kind() == value.Special && (tuple.Count() != 1 || !value.SpecialID(tuple.Bits()).IsPairStart()):
			return tuple, p.fail(at, "the registers of a list must follow each other")
		default:
			tuple = value.Reg(tuple.Kind(), int(tuple.Bits()), tuple.Count()+1)
		}
		if s.Accept(']') {
			return tuple, ""
		}
		if err := s.Expect(','); err != nil {
			return tuple, p.failScan(err)
		}
	}
}
