package engine

import (
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

func (p *parser) failModifier(at int, m *layout.Modifier, why string) string {
	return p.fail(at, p.blameModifier(m, why))
}

func (p *parser) readImmediate(o *layout.Operand) string {
	s, m := &p.scanner, o.Number
	at := s.Start()
	if o.Is(layout.Optional) && (s.AtEnd() || s.Peek() >= 'a' && (p.findModifier(s.PeekIdent(), 0) >= 0 || p.atRegister())) {
		return ""
	}
	switch {
	case s.AtEnd():
		return p.failModifier(at, m, missing)
	case m.Kind == 0 && p.atRegister():
		return p.failModifier(at, m, "expected a number")
	}
	return p.readValue(at, m)
}

// findModifier returns the index of the modifier that an identifier starts, or -1. It looks from the likely one on.
func (p *parser) findModifier(name string, likely int) int {
	for n := range p.shape.Modifiers {
		i := likely + n
		if i >= len(p.shape.Modifiers) {
			i -= len(p.shape.Modifiers)
		}
		m := p.shape.Modifiers[i]
		switch {
		case m.Is(layout.Hidden) || name == "":
		case m.Kind != 0 && m.Kind.OwnsKeyword():
			if m.Kind.HasKeyword(name) {
				return i
			}
		case name == m.Name || name == m.Alias:
			return i
		case m.Notation == layout.Flag && strings.HasPrefix(name, "no") && name[len("no"):] == m.Name:
			return i
		}
	}
	return -1
}

func (p *parser) readModifiers() string {
	s, modifiers := &p.scanner, p.shape.Modifiers
	for next := 0; !s.AtEnd(); s.Accept(',') {
		at, name := s.Pos, s.PeekIdent()
		i := p.findModifier(name, next)
		if i < 0 {
			return p.fail(at, unexpected)
		}
		m := modifiers[i]
		switch {
		case p.seen>>i&1 != 0:
			return p.failModifier(at, m, "is given twice")
		case i < next && m.Flags&modifiers[next-1].Flags&layout.AnyOrder == 0:
			return p.failModifier(at, m, "is out of order: it must come earlier")
		}
		p.seen, next = p.seen|1<<i, max(next, i+1)
		if why := p.readModifier(at, name, m); why != "" {
			return why
		}
	}
	return p.checkModifiers()
}

// checkModifiers finds those that the form needs and the text lacks, and those that contradict the form.
func (p *parser) checkModifiers() string {
	shape, end := p.shape, len(p.scanner.Text)
	if shape.Traits&(layout.Quiet|layout.Shared) == layout.Quiet && p.scopes == 0 {
		return ""
	}
	for i, m := range shape.Modifiers {
		if p.seen>>i&1 != 0 || m.Is(layout.Hidden|layout.OnOperands) {
			continue
		}
		if m.Is(layout.Required) || m.Is(layout.Pinned) && m.Default != 0 || shape.Is(layout.Shared) && m.Get(&p.bits) != m.Default {
			return p.failModifier(end, m, missing)
		}
	}
	if p.scopes != 0 && !p.scopes.Has(p.mod(table.KeyScope)) {
		return p.failModifier(end, p.modifierFor(table.KeyTh), wrongScope)
	}
	if shape.Is(layout.Shared) && (p.bits[0]^p.entry().Bits)&shape.Mask[0]|(p.bits[1]^shape.Template[1])&shape.Mask[1] != 0 {
		return p.fail(end, "the modifiers contradict the operands")
	}
	return ""
}

func (p *parser) readModifier(at int, name string, m *layout.Modifier) string {
	s := &p.scanner
	if m.Kind != 0 && m.Kind.OwnsKeyword() {
		return p.readValue(at, m)
	}
	s.Pos += len(name)
	if m.Notation == layout.Flag {
		if name == m.Name || name == m.Alias {
			return p.putNumber(at, m, 1)
		}
		return p.putNumber(at, m, 0)
	}
	if err := s.Expect(':'); err != nil {
		return p.failScan(err)
	}
	return p.readValue(at, m)
}

// readValue reads the value of a modifier or an immediate.
func (p *parser) readValue(at int, m *layout.Modifier) string {
	s := &p.scanner
	switch m.Notation {
	case layout.List:
		return p.readBitList(at, m)
	case layout.Symbolic:
		var v uint32
		var err error
		if m.Kind.IsHint() {
			v, p.scopes, err = m.Kind.ParseHint(s)
		} else {
			v, err = m.Kind.Parse(s, p.cpu)
		}
		if err != nil {
			return p.failScan(err)
		}
		if uint64(v)>>m.Width != 0 || !m.Kind.Valid(p.cpu, v) {
			return p.failModifier(at, m, "has a value that its field cannot hold")
		}
		return p.putNumber(at, m, v)
	}
	n, err := p.readNumber(m)
	if err != nil {
		return p.failScan(err)
	}
	v, ok := spelt(m, n)
	if lo, hi := speltRange(m); !ok {
		return p.failScan(s.Errorf(at, "%s %d is not from %d to %d", m.Name, n, lo, hi))
	}
	return p.putNumber(at, m, v)
}

// spelt returns the bits for a number of the text, and whether it is in range.
func spelt(m *layout.Modifier, n int64) (uint32, bool) {
	lo, hi := speltRange(m)
	if m.Is(layout.ZeroIsOne) {
		return 1, n >= lo && n <= hi
	}
	return uint32(n & (1<<(m.Width&63) - 1)), n >= lo && n <= hi
}

func speltRange(m *layout.Modifier) (lo, hi int64) {
	if m.Is(layout.Either) {
		return -1 << (m.Width - 1), 1<<m.Width - 1
	} else if m.Is(layout.PrintSigned) {
		return m.Range()
	}
	return 0, 1<<m.Width - 1
}

func (p *parser) putNumber(at int, m *layout.Modifier, v uint32) string {
	if m.Is(layout.Pinned) && v != m.Default {
		return p.failModifier(at, m, notPinned)
	}
	m.Put(&p.bits, v)
	return ""
}

// readBitList reads [0,1,1]. As in LLVM, it may have up to four entries whatever the number of operands.
func (p *parser) readBitList(at int, m *layout.Modifier) string {
	const longest = 4
	s := &p.scanner
	var v uint32
	err := s.Expect('[')
	for i := 0; err == nil; i++ {
		var n int64
		if n, err = s.Int(); err == nil && (n&^1 != 0 || i == longest) {
			return p.failModifier(at, m, "takes up to four entries, each 0 or 1")
		}
		v |= uint32(n) << i
		if err != nil || s.Accept(']') {
			break
		}
		err = s.Expect(',')
	}
	if err != nil {
		return p.failScan(err)
	}
	if v == 0 && p.halves != 0 && m.Default == 0 && m.Is(layout.OnOperands) {
		return "" // .h wins over a list of zeros
	}
	before := p.bits
	if why := p.putNumber(at, m, v); why != "" {
		return why
	}
	if m.Get(&p.bits) != v {
		return p.failModifier(at, m, "has a 1 for an operand that cannot have it")
	}
	for i, o := range p.shape.Operands {
		if p.halves>>i&1 != 0 && before.Has(o.Sel) != p.bits.Has(o.Sel) {
			p.bits = before
			return p.failOperand(i, value.Value{}, "names another half than op_sel does")
		}
	}
	return ""
}
