package jit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/operand"
)

// HazardMode says who sees to what the hardware does not: waits for memory, wait states between
// instructions, and workarounds. In every mode the arguments are there when the kernel's own code starts.
type HazardMode uint8

// The modes.
const (
	// FixHazards adds what is missing. An instruction that no wait can mend, and that it may not replace, is an [ErrHazard].
	FixHazards HazardMode = iota
	// CheckHazards makes what is missing an [ErrHazard]. It adds only what one portable method needs between its own instructions.
	CheckHazards
	// IgnoreHazards does neither, and so works on every target.
	IgnoreHazards
)

// Hazard is an instruction that comes too early, or that the hardware gets wrong. As an error it matches [ErrHazard].
type Hazard struct { //nolint:errname // it is a finding of Check first, and an error second
	// Rule names the rule that it breaks, as [emulator.ParseRules] spells it.
	Rule string
	// Inst is the instruction, and Cause the earlier one that it does not wait for. If no single one is to blame,
	// Cause is zero and has the place of Inst.
	Inst, Cause encoding.Raw
	// Offset and CauseOffset are their places in the code, in bytes.
	Offset, CauseOffset int
	// Reg is the register at stake, if there is one.
	Reg operand.Any
	// Remedy is what to put before Inst. It is empty if Inst itself must change.
	Remedy []encoding.Raw

	message string
}

// Error says what is wrong, and how to mend it.
func (h *Hazard) Error() string { return h.message }

// Is makes h match [ErrHazard].
func (h *Hazard) Is(target error) bool { return target == ErrHazard }

func newHazard(v *hazard.Violation, offset, causeOffset int, message string) *Hazard {
	return &Hazard{
		Rule: v.Rule.String(), Inst: v.Inst, Cause: v.Cause, Offset: offset, CauseOffset: causeOffset,
		Reg: v.Reg, Remedy: v.Remedy, message: message,
	}
}

// Check returns the hazards on any path through machine code, in order. The code may come from
// anywhere: one kernel, as in [object.Kernel], or a whole section of kernels and functions.
// The error is for code that does not decode, or an [ErrTarget].
func Check(t isa.Target, code []byte) ([]*Hazard, error) { return CheckWith(t, code, emulator.Rules{}) }

// CheckWith is [Check] with a choice of rules, which [emulator.ParseRules] makes.
func CheckWith(t isa.Target, code []byte, rules emulator.Rules) ([]*Hazard, error) {
	if hazard.Supported(t) != nil {
		return nil, unknownHazards(t)
	}
	violations, err := hazard.CheckBytes(t, code, hazard.Rules(rules))
	var all []*Hazard
	for i := range violations {
		v := &violations[i]
		all = append(all, newHazard(v, v.At, v.CauseAt, v.Error()))
	}
	return all, err
}

func unknownHazards(t isa.Target) error {
	return fmt.Errorf("%w: the waits and hazards of %v are not known (they are for gfx8, gfx9, gfx103x, gfx11 and gfx120x)", ErrTarget, t)
}

// resolveHazards is the pass that does what the HazardMode says.
func (b *Builder) resolveHazards(f *mir.Func) {
	f.FlatIsGlobal = !f.UsesLDS && !f.Target.Has(isa.Global) // there FLAT stands in for the global instructions
	rules := hazard.Rules(b.config.Rules)
	switch b.config.Hazards {
	case FixHazards:
		hasErrata := hazard.Insert(f)
		if f.Failed() && errors.Is(f.Faults[0].Err, errors.ErrUnsupported) {
			f.Faults[0].Err = fmt.Errorf("%w: %w", ErrTarget, f.Faults[0].Err)
		} else if hasErrata {
			violations, _ := hazard.Check(f, rules) // New has checked the target
			reportHazards(f, violations)
		}
	case CheckHazards:
		mendWithinCalls(f, rules.WithAllWaitStates())
		reportHazards(f, mendWithinCalls(f, rules))
	}
}

// mendWithinCalls adds what the program cannot: it can put nothing between the instructions of one call, nor into the prologue.
// It returns the violations that are left.
func mendWithinCalls(f *mir.Func, rules hazard.Rules) []hazard.Violation {
	for {
		violations, _ := hazard.Check(f, rules) // New has checked the target
		var insertions []hazard.Insertion
		for i := range violations {
			v := &violations[i]
			if isWithinCall := f.Code[v.CauseAt].Site == f.Code[v.At].Site && v.CauseAt < v.At; isWithinCall || v.CauseAt < int(f.Prologue) {
				for _, r := range v.Remedy {
					insertions = append(insertions, hazard.Insertion{Before: v.At, Inst: r})
				}
			}
		}
		if len(insertions) == 0 {
			return violations
		}
		hazard.Apply(f, insertions)
	}
}

// reportHazards fails for each violation.
func reportHazards(f *mir.Func, violations []hazard.Violation) {
	if len(violations) == 0 {
		return
	}
	offsets := make([]int, len(f.Code)+1)
	for i := range f.Code {
		if offsets[i+1] = offsets[i]; f.Code[i].IsReal() {
			offsets[i+1] += f.Code[i].Raw.Len()
		}
	}
	for i := range violations {
		v := &violations[i]
		message := v.Explain(func(i int) string { return cmp.Or(f.Where(f.Code[i].Site), "the start") })
		f.Fail(f.Code[v.At].Site, newHazard(v, offsets[v.At], offsets[v.CauseAt], message))
	}
}
