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
	for _, o := range r.operands {
		o.Simple, o.Text = r.simpleCodes(o), textProbe(o)
		if o.Is(layout.OnBus) && (o.Place == layout.ImplicitMask || o.Is(layout.HasOff|layout.Optional|layout.Omitted)) {
			s.BusTaken++
		}
	}
	if remarks, quiet := r.remarks(); quiet {
		s.Remarks, s.Traits = remarks, s.Traits|layout.Quiet
	}
	s.Plan = r.plan()
}

func (r *resolver) plan() *layout.Plan {
	s := &r.shape
	plan := layout.Plan{Room: s.Bus - s.BusTaken, Bare: s.Is(layout.Quiet)}
	if s.Size > 8 || s.Constant != 0 || s.Is(layout.Shared|layout.Dynamic|layout.Sized|layout.Ruled) || s.BusTaken > s.Bus ||
		!slices.Contains(plannedFamilies, r.family.Name) || slices.ContainsFunc(r.modifiers, r.needsValue) {
		return nil
	}
	for _, o := range r.operands {
		switch {
		case o.Place == layout.ImplicitMask:
			continue
		case o.Number != nil && !r.needsValue(o.Number):
			plan.Bare = false
			continue
		case !o.Simple.Has(0) && !o.Simple.Has(layout.CodeVGPR) || o.Is(layout.HasOff) || int(o.Slot) >= len(plan.Slots):
			return nil
		}
		slot, first := usualContent(o)
		slot.Operand = intern(r.operandPool, *o)
		plan.Slots[o.Slot] = slot
		plan.Bits |= uint64(first-uint32(o.Base)) << o.Field.Pos
		if first == 0 && o.Is(layout.OnBus) {
			if plan.Room == 0 {
				return nil
			}
			plan.Room--
		}
	}
	return intern(r.plans, plan)
}

// needsValue reports whether a modifier that a struct leaves zero is other than legal and as the template has it.
func (r *resolver) needsValue(m *layout.Modifier) bool {
	n := m.Number(m.Default)
	return m.Slot != layout.NoSlot && !r.packsToZero(m) || m.Is(layout.NoDefault) || m.Get(&r.template) != m.Default ||
		m.Is(layout.Bounded) && (n < int64(m.Min) || n > int64(m.Max)) || m.Is(layout.Restricted) && m.Kind.Legal(r.cpu, m.Default) != ""
}

// usualContent returns an operand's slot, and the code of register 0 of its usual file.
func usualContent(o *layout.Operand) (slot layout.Slot, first uint32) {
	kind := value.SGPR
	if o.Simple.Has(layout.CodeVGPR) {
		kind, first = value.VGPR, layout.CodeVGPR
	}
	slot = layout.Slot{Tag: value.Reg(kind, 0, int(o.Regs)).Tag(), Mask: uint16(o.Field.Max() << o.Shift), Pos: (o.Field.Pos - o.Shift) % 64}
	if o.Field.Pos < o.Shift { // no factor moves a number down
		return slot, first
	}
	slot.Factor = 1 << slot.Pos
	slot.Numbers = uint8(freeBits(uint64(layout.CodeZero+first/2-1), func(n uint32) bool { return o.Simple.Has(first + n) }))
	return slot, first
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

// remarks returns the bits of all modifiers, and whether the shape is Quiet.
func (r *resolver) remarks() (uint64, bool) {
	var bits layout.Bits
	for _, o := range r.operands {
		for _, b := range [...]layout.Bit{o.Neg, o.Abs, o.Sext, o.Sel, o.SelHi, o.NegHi, o.Acc} {
			if r.template.Has(b) != (b != 0 && b == o.SelHi && !o.Is(layout.Mixed)) {
				return 0, false
			}
			bits.Cover(b.Field())
		}
	}
	for _, m := range r.modifiers {
		if m.Is(layout.Always|layout.Required|layout.NoDefault) || m.Get(&r.template) != m.Default || !r.packsToZero(m) {
			return 0, false
		}
		for _, part := range m.Parts {
			bits.Cover(part)
		}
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
	first := uint16(slices.Index(textWidths[:], o.Regs) * layout.NumCodes)
	switch {
	case !slices.Contains(textWidths[:], o.Regs) || o.Is(spelling):
	case o.Place == layout.ImplicitMask:
		return layout.Probe{First: 1 + first + layout.CodeVCC}
	case o.Place == layout.InField && o.Is(layout.Plain) && !o.IsDynamic() && o.Shift == 0 && o.Field.Pos < 64 &&
		(o.Is(layout.TakesVGPR) || !o.Is(layout.TakesAGPR)):
		return layout.Probe{First: 1 + first + o.Base, Mask: uint16(o.Field.Max()), Pos: o.Field.Pos}
	}
	return layout.Probe{}
}

// operandTexts returns table.Texts: an empty element, and then one for each code at each width.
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
	}
	return ""
}
