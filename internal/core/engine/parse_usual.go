package engine

import (
	"math"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// usualLine is a line that may be written as a compiler writes it, on its way into a Draft. Its methods take a place and
// return the one after what they have read, or 0 if that is not usual.
type usualLine struct {
	padded
	Draft
	scanner scan.Scanner
	bits    uint64
}

// parseUsual is the short way of parsing, for the lines whose first form has a plan that holds them. For any other it
// returns the zero Raw.
func parseUsual(t isa.Target, text string, symbols func(string) (int64, bool), validate bool) Raw {
	set := table.SetOf(arch.Target(t))
	for text != "" && (text[0] == '\t' || text[0] == ' ') {
		text = text[1:]
	}
	if set == nil || text == "" || len(text) >= mostUsual {
		return Raw{}
	}
	var l usualLine
	copy(l.padded[:], text)
	l.scanner.Text, l.scanner.Symbols = text, symbols
	meaning, suffix, body := l.mnemonic(set, 0)
	if meaning == nil {
		return Raw{}
	}
	i := l.firstForm(set, meaning, suffix)
	if i == 0 {
		return Raw{}
	}
	e := table.Entry(i)
	s, plan := e.Shape, e.Shape.Plan
	if plan == nil || e.Shadowed {
		return Raw{}
	}
	for l.bits = l.start(e, plan, newHead(arch.Target(t), i, s.Size)); plan != nil; plan, l.bits = l.Next(plan) {
		at := l.operands(s.Operands, plan, body)
		if at != len(text) && at != 0 {
			at = l.modifiers(s.Modifiers, at)
		}
		if at == len(text) && (l.Done() || l.Settles(plan, l.bits, validate)) {
			return l.Raw(l.bits)
		}
	}
	return Raw{}
}

// firstForm returns the entry that the general way would try first, or 0.
func (l *usualLine) firstForm(set *layout.Set, meaning *layout.Meaning, suffix layout.Suffix) uint16 {
	var partner uint16
	for i, last := table.EntriesOf(set, meaning.Op); i < last; i++ {
		e := table.Entry(i)
		if partner != 0 && e.Shape.OpY != partner || !isSpelt(e, set, meaning, suffix) {
			continue
		}
		if e.Shape.OpY != 0 && partner == 0 {
			if partner = l.partner(set); partner == 0 {
				break
			}
		}
		if e.Shape.OpY == partner {
			return i
		}
	}
	return 0
}

// partner returns the second operation of a pair, or 0.
func (l *usualLine) partner(set *layout.Set) uint16 {
	text := l.scanner.Text
	if at := strings.Index(text, pairing); at >= 0 {
		if meaning, suffix, _ := l.mnemonic(set, at+len(pairing)); meaning != nil && suffix == 0 {
			return meaning.Op
		}
	}
	return 0
}

const pairing = " :: "

func (l *usualLine) operands(operands []*layout.Operand, plan *layout.Plan, at int) int {
	if len(operands) == 0 || at == len(l.scanner.Text) && len(operands) == 1 && operands[0].Number != nil && operands[0].Is(layout.Optional) {
		return at
	}
	// The first operand has no comma, so it gets one in place of the mnemonic's last letter.
	at--
	l.from(at)[0] = ','
	for _, o := range operands {
		t := l.from(at)
		if t[0] != ',' || t[1] != ' ' || o.Is(layout.AfterFormat|layout.Omitted) {
			if o.Place != layout.SecondName || !strings.HasPrefix(l.scanner.Text[at:], pairing) {
				return 0
			}
			at = l.nameEnd(at+len(pairing)) - 1
			l.from(at)[0] = ','
			continue
		}
		slot := &plan.Slots[o.Slot%layout.MostPlanned]
		if o.Place == layout.InField {
			n, end, regs := uint32(noNumber), uint(0), slot.Tag>>16
			if regs == 1 {
				n, end = t.number(3)
			} else if first, last, past := t.numbers(3); last-first+1 == regs {
				n, end = first, past
			}
			if t[2] == 'v' && value.Kind(slot.Tag) == value.VGPR && n&^uint32(slot.Numbers) == 0 {
				l.bits, at = l.bits|slot.Put(value.Tagged(0, uint64(n))), at+int(end)
				continue
			}
			if o = table.OperandAt(slot); t[2] == 's' && n < layout.CodeZero && o.Simple.Has(n) {
				l.bits, l.room, at = o.Replace(l.bits, n), l.room-o.Bus, at+int(end)
				continue
			}
		}
		if at = l.operand(o, slot, at+len(", ")); at == 0 || l.room < 0 {
			return 0
		}
	}
	return at
}

// operand reads any other. The slot counts only if the operand is in a field.
func (l *usualLine) operand(o *layout.Operand, slot *layout.Slot, at int) int {
	t := l.from(at)
	if o.Place == layout.Immediate {
		return l.number(o.Number, at)
	}
	if o.Place == layout.SecondName {
		return 0
	}
	if t[0] < 'a' && (t[0] != '-' || t[1] < 'a') {
		return l.constant(o, at)
	}
	var mods value.Mods
	if t[0] == '-' {
		mods, at = value.Neg, at+1
	}
	if l.from(at)[0] == '|' {
		mods, at = mods|value.Abs, at+1
	}
	v, length := l.from(at).register()
	if at += length; mods != 0 {
		if mods&value.Abs != 0 {
			if at++; l.from(at - 1)[0] != '|' {
				return 0
			}
		}
		if v = v.WithMods(mods); o.Is(layout.NegInList) {
			return 0
		}
	}
	switch {
	case length == 0:
		return 0
	case o.Place == layout.ImplicitMask:
		if v != value.VCCLo.Reg(int(o.Regs)) {
			return 0
		}
	case slot.Holds(v):
		l.bits |= slot.Put(v)
	default:
		l.bits = l.Operand(l.bits, slot, v)
	}
	return at
}

func (l *usualLine) constant(o *layout.Operand, at int) int {
	if o.Place != layout.InField || o.Regs == 0 {
		return 0
	}
	t := l.from(at)
	if n, end := t.number(0); n <= 64 && t[end%32] <= ',' && o.Field.Pos < 64 && o.Simple.Has(layout.CodeZero) {
		l.bits = o.Replace(l.bits, layout.CodeZero+n)
		return at + int(end)
	}
	s := &l.scanner
	s.Pos = at
	n, ok := s.PlainInt()
	c := textConstant{bits: uint64(n)}
	if ok && l.from(s.Pos)[0] == '.' && !o.Is(layout.Mixed) {
		if s.Pos = at; t[0] == '-' {
			s.Pos++
		}
		f, isFloat, err := s.Float()
		if t[0] == '-' {
			f = -f
		}
		c, ok = textConstant{bits: math.Float64bits(f), isFloat: true}, isFloat && err == nil
	}
	if !ok {
		return 0
	}
	stored, why := storeText(l.cpu(), o, c)
	if why != "" {
		return 0
	}
	l.bits = l.putConstant(l.bits, o, stored)
	return s.Pos
}

// number reads an immediate, or the value of a modifier.
func (l *usualLine) number(m *layout.Modifier, at int) int {
	s := &l.scanner
	var v uint32
	ok := false
	switch s.Pos = at; {
	case m.Notation < layout.List:
		var n int64
		if n, ok = s.PlainInt(); ok {
			if v, ok = spelt(m, n); ok && m.IsPlain(m.Number(v)) {
				l.bits |= m.Placed(int64(v))
				return s.Pos
			}
		}
	case m.Notation == layout.Symbolic && !m.Kind.IsHint() && !m.Kind.OwnsKeyword():
		var err error
		v, err = m.Kind.Parse(s, l.cpu())
		ok = err == nil && uint64(v)>>m.Width == 0 && m.Kind.Valid(l.cpu(), v)
	}
	if !ok {
		return 0
	}
	l.bits = l.putModifier(l.bits, m, v)
	return s.Pos
}

// list reads the bits of packed math, such as [0,1,1].
func (l *usualLine) list(m *layout.Modifier, at int) int {
	t, v, n := l.from(at), uint32(0), 0
	for separator := byte('['); n < 4 && t[2*n] == separator && t[2*n+1]&^1 == '0'; n, separator = n+1, ',' {
		v |= uint32(t[2*n+1]&1) << n
	}
	bits := layout.Bits{l.bits}
	if m.Put(&bits, v); n == 0 || t[2*n] != ']' || m.Get(&bits) != v || l.shape.Family != table.FamilyVOP3P {
		return 0
	}
	l.bits = bits[0]
	return at + 2*n + 1
}

// modifiers reads those that stand in the order in which they are printed, and any comment after them.
func (l *usualLine) modifiers(modifiers []*layout.Modifier, at int) int {
	text := l.scanner.Text
	for _, m := range modifiers {
		end := at + 1 + len(m.Name)
		if end > len(text) || text[at] != ' ' || text[at+1:end] != m.Name || m.Is(layout.Hidden) {
			continue
		}
		switch c := l.from(end)[0]; {
		case m.Notation == layout.Flag && c <= ' ':
			l.bits, at = l.putModifier(l.bits, m, 1), end
		case m.Notation == layout.Flag || c != ':':
		case m.Notation == layout.List:
			at = l.list(m, end+1)
		default:
			at = l.number(m, end+1)
		}
		if at == len(text) || at == 0 {
			return at
		}
	}
	if l.scanner.Pos = at; l.scanner.AtEnd() || text[l.scanner.Pos:] == "\n" {
		return len(text)
	}
	return 0
}
