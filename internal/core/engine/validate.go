package engine

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Errata are the rules that LLVM's assembler lacks, so that sources which it takes can break them.
var Errata = [...]string{"DualOrder", "FactorOverlap", "ResultOverlap", "BroadcastBlocks", "NoInline", "UpperConstant", "NoVCCResult"}

// Validate applies the rules that decoding does not.
func Validate(r Raw) *Error {
	if r.head == 0 {
		return noInstruction(0)
	}
	var x inst
	x.load(r)
	return x.validate()
}

func (x *inst) validate() *Error {
	if why := x.brokenRule(); why != "" {
		return x.fault(why, ErrIllegal)
	}
	return nil
}

// note keeps count, as operands are stored, of what validation would have to look at.
func (x *inst) note(o *layout.Operand, code uint32) {
	if o.Is(layout.OnBus) && code < layout.CodeVGPR && !layout.IsInline(code) {
		x.scalars++
	}
	if o.Legal != nil && !o.Legal.Has(code) || x.cpu.Gen == arch.GFX8 {
		x.doubtful = true
	}
}

// isSurelyLegal reports whether the notes on x's operands make validation needless.
func (x *inst) isSurelyLegal() bool {
	return !x.doubtful && x.scalars <= x.shape.Bus && !x.shape.Is(layout.Shared|layout.Dynamic|layout.Narrowed|layout.Ruled)
}

func (x *inst) brokenRule() string {
	s := x.shape
	x.culprit, x.culpritModifier, x.culpritValue = nil, nil, value.Value{}
	if why := x.checkLegal(); why != "" {
		return why
	}
	if s.Bus != 0 {
		if why := x.checkBus(); why != "" {
			x.rule = "ruleConstantBus"
			return why
		}
	}
	if s.Is(layout.Ruled) {
		return x.runHooks(&s.Hooks.Rules)
	}
	return ""
}

func (x *inst) checkLegal() string {
	// gfx8 has the codes of xnack_mask whether or not the processor has the register.
	lacksXNACK := x.cpu.Gen == arch.GFX8 && !x.cpu.Has(arch.XNACK)
	for _, o := range x.shape.Operands {
		if o.Number != nil {
			if why := x.checkModifier(o.Number); why != "" {
				return why
			}
		} else if o.Legal != nil || lacksXNACK {
			code, present := x.code(o)
			if present && o.Place == layout.InField && (!o.Allowed().Has(code) || lacksXNACK && x.isXNACKMask(code)) && x.regs(o) != 0 {
				x.rule = "ruleOperandClass"
				return x.blame(o, notAllowed)
			}
		}
	}
	if !x.shape.Is(layout.Narrowed) {
		return ""
	}
	for _, m := range x.shape.Modifiers {
		if m.Is(layout.Bounded | layout.Restricted) {
			if why := x.checkModifier(m); why != "" {
				return why
			}
		}
	}
	return ""
}

func (x *inst) isXNACKMask(code uint32) bool {
	return code&^1 == layout.SpecialCode(x.cpu.Gen, value.XNACKMaskLo)
}

// forbidden returns why the bits of a modifier are not legal, or "".
func forbidden(cpu *arch.CPU, m *layout.Modifier, v uint32) string {
	if n := m.Number(v); m.Is(layout.Bounded) && (n < int64(m.Min) || n > int64(m.Max)) {
		return outOfRange
	} else if m.Is(layout.Restricted) {
		return m.Kind.Legal(cpu, v)
	}
	return ""
}

func (x *inst) checkModifier(m *layout.Modifier) string {
	why := forbidden(x.cpu, m, m.Get(&x.bits))
	if why == "" {
		return ""
	}
	if why == outOfRange {
		x.culpritValue = value.Const(value.Int, uint64(x.number(m)))
	}
	x.rule = "ruleModifierValue"
	return x.blameModifier(m, why)
}

// checkBus counts the scalar values that a vector instruction reads. A value counts once, however often it is named.
func (x *inst) checkBus() string {
	s := x.shape
	var carried [2]uint32 // each a code with its width
	n := uint8(0)
	if s.BusCode != 0 {
		carried[0], n = uint32(s.BusCode)|uint32(s.BusRegs)<<16, 1
	}
	for _, o := range s.Operands {
		if !o.Is(layout.OnBus) {
			continue
		}
		code, _ := x.code(o)
		if code >= layout.CodeVGPR || layout.IsInline(code) {
			continue
		}
		key := code | uint32(o.Regs)<<16
		switch id := table.SpecialAt(x.cpu.Gen, code); {
		case id == value.Null || id == value.LDSDirect:
			continue
		case id.IsSizeless():
			key = code
		case o.Place == layout.ImplicitMask: // all of VCC, at either wave size
			key = code | 2<<16
		case id == value.NoSpecial && code == layout.CodeLiteral64:
			key = layout.CodeLiteral | 2<<16
		case code == layout.CodeLiteral && o.Type == layout.PackedB32: // both halves read the same 32 bits
			key = code | 1<<16
		}
		switch {
		case key == carried[0] || key == carried[1]:
		case n >= s.Bus && x.param(table.ParamFreeM0) != 0 && code == layout.SpecialCode(x.cpu.Gen, value.M0) && o.Name == "src1":
		case n >= s.Bus:
			return x.blame(o, overBus[s.Bus&1])
		default:
			carried[n&1] = key
			n++
		}
	}
	return ""
}

var overBus = [2]string{
	"is a third scalar source; the constant bus carries two (move it to a VGPR)",
	"is a second scalar source; the constant bus carries one (move it to a VGPR)",
}
