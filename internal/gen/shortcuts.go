package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// addShortcuts derives from a finished shape what lets the engine skip its general steps in the usual case.
func (r *resolver) addShortcuts() {
	s := &r.shape
	s.BusTaken = min(s.BusCode, 1)
	remarks, allQuiet := r.modifierRemarks()
	s.Remarks = remarks
	for _, o := range r.operands {
		var quiet bool
		if o.Remarks, quiet = r.operandRemarks(o); quiet {
			o.Simple, o.Text = r.simpleCodes(o), textProbe(o)
		} else {
			o.Simple, allQuiet = intern(r.codeSets, layout.CodeSet{}), false
		}
		addUsual(o)
		s.Remarks |= o.Remarks
		if o.Is(layout.OnBus) && (o.Place == layout.ImplicitMask || o.Is(layout.HasOff|layout.Optional|layout.Omitted)) {
			s.BusTaken++
		}
	}
	if allQuiet {
		s.Traits |= layout.Quiet
	}
	s.Plan = r.planCases()
}

func (r *resolver) simpleCodes(o *layout.Operand) *layout.CodeSet {
	var simple layout.CodeSet
	if o.Place == layout.InField && o.Is(layout.Plain) && o.Sizer|o.Widths == 0 && o.Enable == 0 && r.standsAlone(o) {
		simple = *o.Allowed()
		usual := r.usualCodes(o.Is(layout.TakesVGPR))
		for i := range simple {
			simple[i] &= usual[i]
		}
	}
	return intern(r.codeSets, simple)
}

// standsAlone reports whether an operand's field, and its choice of VGPRs over AGPRs, are its own and start out clear.
func (r *resolver) standsAlone(o *layout.Operand) bool {
	return r.overlaps.Get(o.Field)|r.overlaps.Get(o.Acc.Field())|r.template.Get(o.Field)|r.template.Get(o.Acc.Field()) == 0
}

func (r *resolver) usualCodes(withVGPRs bool) (usual layout.CodeSet) {
	for code := range uint32(layout.CodeVGPR) {
		if int(code) < r.cpu.SGPRs() || layout.IsInline(code) {
			usual.Add(code)
		}
	}
	for i := layout.CodeVGPR / 64; withVGPRs && i < len(usual); i++ {
		usual[i] = math.MaxUint64
	}
	return usual
}

// operandRemarks returns the bits of an operand's modifiers, and whether they are among the first 64 and start out as none.
func (r *resolver) operandRemarks(o *layout.Operand) (uint64, bool) {
	var bits layout.Bits
	for _, b := range [...]layout.Bit{o.Neg, o.Abs, o.Sext, o.Sel, o.SelHi, o.NegHi, o.Acc} {
		if r.template.Has(b) != (b != 0 && b == o.SelHi && !o.Is(layout.Mixed)) {
			return 0, false
		}
		bits.Cover(b.Field())
	}
	return bits[0], bits[1]|bits[2] == 0
}

// modifierRemarks is the same for the shape's own modifiers.
func (r *resolver) modifierRemarks() (uint64, bool) {
	var bits layout.Bits
	for _, m := range r.modifiers {
		if m.Is(layout.Always|layout.Required|layout.NoDefault) || m.Get(&r.template) != m.Default || !r.packsToZero(m) {
			return 0, false
		}
		var own layout.Bits
		for _, part := range m.Parts {
			bits.Cover(part)
			own.Cover(part)
		}
		m.Remarks = own[0]
	}
	return bits[0], bits[1]|bits[2] == 0
}

// packsToZero reports whether a struct holds a modifier's default as zero, and the text leaves it out.
func (r *resolver) packsToZero(m *layout.Modifier) bool {
	switch {
	case m.Is(layout.Pinned) && m.Default != 0:
		return false
	case m.Kind != 0:
		bits, why := m.Kind.Encode(r.cpu, 0)
		return why == "" && bits == m.Default && m.Kind.Decode(r.cpu, bits) == 0
	}
	return m.Default == 0 || m.Slot == layout.NoSlot || m.Is(layout.Inverted)
}

// textWidths are the widths of the operands that have their texts in the table.
var textWidths = [...]uint8{1, 2, 4}

func textProbe(o *layout.Operand) layout.Probe {
	const spelling = layout.Halves | layout.HasOff | layout.OpensList | layout.NoComma | layout.Gap
	first := uint32(slices.Index(textWidths[:], o.Regs) * layout.NumCodes)
	switch {
	case !slices.Contains(textWidths[:], o.Regs) || o.Is(spelling) || o.Spelt.IsSplat():
	case o.Place == layout.ImplicitMask:
		return layout.Probe{First: 1 + first + layout.CodeVCC}
	case o.Place == layout.InField && o.Is(layout.Plain) && !o.IsDynamic() && o.Shift == 0 && o.Field.Pos < 64 &&
		(o.Is(layout.TakesVGPR) || !o.Is(layout.TakesAGPR)):
		return layout.Probe{First: 1 + first + uint32(o.Base), Mask: uint32(o.Field.Max()), Pos: o.Field.Pos}
	}
	return layout.Probe{}
}

// operandTexts returns the table of operands' texts: an empty element, and then one for each code at each width.
func operandTexts() [][layout.TextSize]byte {
	texts := [][layout.TextSize]byte{{}}
	for _, regs := range textWidths {
		for code := range uint32(layout.NumCodes) {
			var element [layout.TextSize]byte
			if text := operandText(code, int(regs)); text != "" {
				element[len(element)-1] = byte(copy(element[:], ", "+text))
			}
			texts = append(texts, element)
		}
	}
	return texts
}

// operandText returns the text that a code has on every processor and in every type, or "".
func operandText(code uint32, regs int) string {
	const fewestSGPRs = 102
	switch {
	case code >= layout.CodeVGPR:
		return value.Reg(value.VGPR, int(code-layout.CodeVGPR), regs).String()
	case code < fewestSGPRs:
		return value.Reg(value.SGPR, int(code), regs).String()
	case code&^1 == layout.CodeVCC || code&^1 == layout.CodeEXEC:
		return layout.SpecialAt(arch.GFX6, code).Text(regs)
	case code >= layout.CodeZero && code <= layout.CodeLastInt:
		return fmt.Sprint(layout.InlineInt(code))
	case code >= layout.CodeFirstFloat && code < layout.CodeInv2Pi:
		return layout.InlineFloatTexts[code-layout.CodeFirstFloat]
	}
	return ""
}
