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
	set, at := table.SetOf(arch.Target(t)), 0
	for at < len(text) && (text[at] == '\t' || text[at] == ' ') {
		at++
	}
	if text = text[at:]; set == nil || len(text) >= mostUsual {
		return Raw{}
	}
	var l usualLine
	copy(l.padded[:], text)
	l.scanner.Text, l.scanner.Symbols = text, symbols
	meaning, suffix, body := l.mnemonic(set, 0)
	if meaning == nil {
		return Raw{}
	}
	var partner uint16
	i, last := table.EntriesOf(set, meaning.Op)
	for ; ; i++ {
		if i >= last {
			return Raw{}
		}
		e := table.Entry(i)
		s := e.Shape
		if e.Sets&set.Bit == 0 || s.Own&meaning.Suffixes == 0 || suffix != 0 && s.Takes&suffix == 0 {
			continue
		}
		if s.OpY != 0 && partner == 0 {
			if partner = l.partner(set); partner == 0 {
				return Raw{}
			}
		}
		if s.OpY != partner {
			continue
		}
		if s.Plan == nil || e.Shadowed {
			return Raw{}
		}
		l.bits = l.start(e, s.Plan, newHead(arch.Target(t), i, s.Size))
		break
	}
	for plan := l.plan; plan != nil; plan, l.bits = l.Next() {
		if at = l.operands(body); at != len(text) && at != 0 {
			at = l.modifiers(at)
		}
		if at == len(text) && (l.Done() || l.Settles(l.bits, validate)) {
			return l.Raw(l.bits)
		}
	}
	return Raw{}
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

func (l *usualLine) operands(at int) int {
	comma := false
	for _, o := range l.entry.Shape.Operands {
		if o.Place == layout.SecondName {
			if !strings.HasPrefix(l.scanner.Text[at:], pairing) {
				return 0
			}
			at, comma = l.nameEnd(at+len(pairing)), false
			continue
		}
		if comma {
			if l.from(at)[0] != ',' {
				return 0
			}
			at++
		}
		t := l.from(at)
		if comma = true; t[0] != ' ' || o.Is(layout.AfterFormat|layout.Omitted) {
			return 0
		}
		if o.Place == layout.InField {
			o = l.plan.Slots[o.Slot%layout.MostPlanned]
			if t[1] == 'v' && o.Tag == oneVGPR {
				if n, end := t.number(2); n&^uint32(o.Numbers) == 0 {
					l.bits, at = l.bits|uint64(n)*o.Factor, at+int(end)
					continue
				}
			}
		}
		if at = l.operand(o, at+1); at == 0 || l.fault {
			return 0
		}
	}
	return at
}

const oneVGPR = uint32(value.VGPR) | 1<<16

func (l *usualLine) operand(o *layout.Operand, at int) int {
	t := l.from(at)
	if o.Place == layout.Immediate {
		return l.number(o.Number, at)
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
	case o.Holds(v):
		l.bits |= o.Put(v)
	default:
		l.bits = l.Operand(l.bits, o, v)
	}
	return at
}

func (l *usualLine) constant(o *layout.Operand, at int) int {
	if o.Place != layout.InField || o.Simple == nil {
		return 0
	}
	t := l.from(at)
	if n, end := t.number(0); n <= 64 && t[end%32] <= ',' && o.Simple.Has(layout.CodeZero) && !o.Spelt.Is64() {
		l.bits = l.putCode(l.bits, o, layout.CodeZero+n)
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
			v, ok = spelt(m, n)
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

// modifiers reads those that stand in the order in which they are printed.
func (l *usualLine) modifiers(at int) int {
	text := l.scanner.Text
	for _, m := range l.entry.Shape.Modifiers {
		end := at + 1 + len(m.Name)
		if end > len(text) || text[at] != ' ' || text[at+1:end] != m.Name || m.Is(layout.Hidden) {
			continue
		}
		if c := l.from(end)[0]; m.Notation == layout.Flag && c <= ' ' {
			l.bits, at = l.putModifier(l.bits, m, 1), end
		} else if m.Notation != layout.Flag && c == ':' {
			if at = l.number(m, end+1); at == 0 {
				return 0
			}
		}
	}
	return at
}
