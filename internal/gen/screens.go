package main

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/symbolic"
)

// screenOf returns a screen for an entry, of whose bits the known ones need no test. It is false if there is none.
func (m *model) screenOf(e *entry, known uint64) (layout.Screen, bool) {
	screen, ok := m.screenCache[e.Shape]
	if !ok {
		screen = m.shapeScreen(e.Shape, m.cpu(e.where.First()))
		m.screenCache[e.Shape] = screen
	}
	if screen == nil {
		return layout.Screen{}, false
	}
	return layout.Screen{Fields: screen.Fields, Mask: screen.Mask &^ known, Value: e.Bits & e.Shape.Mask[0] &^ known}, true
}

func (m *model) shapeScreen(s *layout.Shape, cpu *arch.CPU) *layout.Screen {
	checks, ok := dynamicChecks(s, cpu)
	if !ok || s.Size > 8 || s.Constant > 4 {
		return nil
	}
	screen := &layout.Screen{Mask: s.Mask[0]}
	room := len(screen.Fields) - int(s.Constant/4)
	for checks = append(checks, s.Checks...); len(checks) > room; checks = checks[1:] {
		// A check that finds no sieve narrows the mask, to the values that pass it whatever their other bits are.
		c := checks[0]
		if c.Literals != 0 || !c.Values.Has(0) || c.Field.Width > 8 {
			return nil
		}
		screen.Mask |= c.Field.Max() &^ uint64(freeBits(c.Field.Max(), c.Values.Has)) << c.Field.Pos
	}
	var always layout.Verdicts
	for i := range always {
		always[i] = s.Constant
	}
	for i := range screen.Fields {
		if screen.Fields[i].Verdicts = intern(m.verdicts, always); i < len(checks) {
			f := checks[i].Field
			screen.Fields[i] = layout.Sieve{Factor: 1 << (64 - f.Pos - f.Width), Verdicts: intern(m.verdicts, verdictsOn(checks[i]))}
		}
	}
	return screen
}

// freeBits returns some of the bits of limit, the lowest first, of which every combination is good.
func freeBits(limit uint64, good func(uint32) bool) (free uint32) {
	for bit := uint32(1); uint64(bit) <= limit; bit *= 2 {
		all := true
		for n := range free | bit + 1 {
			all = all && (n&^(free|bit) != 0 || good(n))
		}
		if all {
			free |= bit
		}
	}
	return free
}

// dynamicChecks returns checks of single fields that pass only what engine's checkDynamic does, or false if there are none.
func dynamicChecks(s *layout.Shape, cpu *arch.CPU) (checks []layout.Check, ok bool) {
	if s.Hooks != nil && s.Hooks.Checks[0] != 0 || slices.ContainsFunc(s.Modifiers, func(m *layout.Modifier) bool { return m.Is(layout.Checked) }) {
		return nil, false
	}
	for _, o := range s.Operands {
		switch m := o.Number; {
		case o.Sizer != 0 && o.Sizing == nil:
			return nil, false
		case o.IsDynamic():
			checks = append(checks, alwaysValid(o))
		case m == nil || !m.Is(layout.Checked):
		case m.Kind == symbolic.DelayALU:
			checks = append(checks, delayChecks(m, cpu)...)
		default:
			return nil, false
		}
	}
	return checks, true
}

// alwaysValid returns the values of an operand's field that decode whatever the other fields make of them.
func alwaysValid(o *layout.Operand) layout.Check {
	widest := uint32(o.Regs)
	if o.Sizing != nil {
		widest = uint32(int(o.Sizing.Least) + min(len(o.Sizing.More), 2))
	}
	check := layout.Check{Values: new(layout.CodeSet), Field: o.Field}
	for v := range uint32(o.Field.Max()) + 1 {
		valid := true
		for others := range 4 {
			var bits layout.Bits
			bits.Put(o.Field, v)
			bits.Set(o.Scalar, others&1 != 0)
			bits.Set(o.Opposite, others&2 != 0)
			switch code := o.Code(&bits); {
			case o.Is(layout.HasOff) && code == uint32(o.Off):
			case code >= layout.NumCodes || !o.Codes.Has(code):
				valid = false
			case code >= layout.CodeVGPR:
				valid = valid && fitsTuple(o, code, widest)
			}
		}
		if valid {
			check.Values.Add(v)
		}
	}
	return check
}

// delayChecks tests the immediate of s_delay_alu, which is a tenth of compiled code. It is too wide for one sieve, but its
// parts are valid each by itself.
func delayChecks(m *layout.Modifier, cpu *arch.CPU) (checks []layout.Check) {
	for _, part := range [...]layout.Field{{Pos: 0, Width: 7}, {Pos: 7, Width: 9}} {
		values := new(layout.CodeSet)
		for v := range uint32(1) << part.Width {
			if m.Kind.Valid(cpu, v<<part.Pos) {
				values.Add(v)
			}
		}
		part.Pos += m.Parts[0].Pos
		checks = append(checks, layout.Check{Values: values, Field: part})
	}
	return checks
}

func verdictsOn(c layout.Check) (verdicts layout.Verdicts) {
	for top := range uint32(len(verdicts)) {
		v := top >> (layout.SieveWidth - c.Field.Width)
		switch below := layout.CodeLiteral - v; {
		case !c.Values.Has(v), below == 1 && c.Literals == 2:
			verdicts[top] = layout.Refused
		case below == 0 && c.Literals != 0:
			verdicts[top] = 4
		}
	}
	return verdicts
}
