package hazard

import (
	"errors"
	"fmt"
	"sync"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// chips is a set of the groups of processors whose rules differ.
type chips uint16

const (
	gcn3 chips = 1 << iota // gfx8
	vega                   // gfx900 to gfx90c, without CDNA
	cdna1
	cdna2
	cdna3
	cdna4
	rdna2
	rdna3
	rdna35
	rdna4m // gfx117x
	rdna4

	gfx94 = cdna3 | cdna4
	gfx9  = vega | cdna1 | cdna2 | gfx94
	gcn   = gcn3 | gfx9
	gfx11 = rdna3 | rdna35 | rdna4m
	rdna  = rdna2 | gfx11 | rdna4
)

func chipOf(cpu *arch.CPU) chips {
	switch {
	case cpu.Gen == arch.GFX8:
		return gcn3
	case cpu.IsCDNA3() && cpu.Minor == 5:
		return cdna4
	case cpu.IsCDNA3():
		return cdna3
	case cpu.Gen == arch.GFX9 && cpu.IsCDNA2():
		return cdna2
	case cpu.Has(arch.AGPRs):
		return cdna1
	case cpu.Gen == arch.GFX9:
		return vega
	case cpu.Gen == arch.GFX10 && cpu.IsRDNA2OrLater():
		return rdna2
	case cpu.Gen == arch.GFX11 && !cpu.IsRDNA3():
		return rdna4m
	case cpu.Gen == arch.GFX11 && cpu.Minor == 5:
		return rdna35
	case cpu.Gen == arch.GFX11:
		return rdna3
	case cpu.Gen == arch.GFX12:
		return rdna4
	}
	return 0
}

// Supported returns an error that wraps [errors.ErrUnsupported] unless the rules of t are known.
func Supported(t isa.Target) error {
	if !t.Valid() || chipOf(arch.Target(t).CPU()) == 0 {
		return fmt.Errorf("%w: the waits and hazards of %v are not known (they are for gfx8, gfx9, gfx103x, gfx11 and gfx120x)",
			errors.ErrUnsupported, t)
	}
	return nil
}

func cpuOf(t isa.Target) *arch.CPU { return arch.Target(t).CPU() }

func mayBeCDNA4(cpu *arch.CPU) bool {
	chip := chipOf(cpu)
	return chip == cdna4 || chip == cdna3 && cpu.Has(arch.Generic)
}

// A model is the rules that apply to one target. It is safe for concurrent use.
type model struct {
	target isa.Target
	cpu    *arch.CPU
	chip   chips
	chosen Rules
	on     [numRules]bool // the same, for speed
	// inserts says that what is missing is added, so that it does not matter which rule asks for it.
	inserts bool
	// replays says that a page fault can make a clause of memory instructions run again.
	replays bool
	// cautions says that some rule wants waits that an instruction's own registers do not show.
	cautions bool
	wave64   bool

	counterOf [numQueues]counter
	queuesOf  [numCounters]queues
	most      [numCounters]uint8
	rows      []*row
	// opensBy and closesBy give the rows that a trait can be the first or the second instruction of.
	opensBy, closesBy [64]rowSet
	aboutResults      rowSet // of MFMAs
	aboutEXEC         rowSet

	templates reuse.Memo[pattern, template]
}

type modelKey struct {
	target  isa.Target
	rules   Rules
	inserts bool
}

var models = struct {
	sync.RWMutex
	of map[modelKey]*model
}{of: map[modelKey]*model{}}

// checking returns the model that checks code for t. That of an unsupported target has no rules for wait states.
func checking(t isa.Target, chosen Rules) *model { return modelKey{t, chosen, false}.model() }

// inserting returns the model that mends code for t.
func inserting(t isa.Target) *model { return modelKey{t, allRules, true}.model() }

func (k modelKey) model() *model {
	models.RLock()
	m := models.of[k]
	models.RUnlock()
	if m == nil {
		m = newModel(k)
		models.Lock()
		models.of[k] = m
		models.Unlock()
	}
	return m
}

func newModel(k modelKey) *model {
	t, cpu := k.target, cpuOf(k.target)
	m := &model{target: t, cpu: cpu, chip: chipOf(cpu), chosen: k.rules, inserts: k.inserts, wave64: t.WaveSize() == 64}
	for r := range numRules {
		m.on[r] = k.rules.Has(r)
	}
	if mayBeCDNA4(cpu) && m.on[mfmaOutputStrict] {
		m.chip = cdna4 // generic code must run there too
	}
	m.replays = m.is(gcn) && cpu.Has(arch.XNACK) &&
		(t.XNACK() == isa.SettingOn && m.on[xnackClause] || t.XNACK() != isa.SettingOff && m.on[xnackClauseStrict])
	m.cautions = m.on[drainWait] || m.on[ldsCopyWait] || m.on[indexedWait]
	m.chooseCounters()
	m.chooseRows(stateRules)
	m.chooseRows(matrixRules)
	return m
}

func (m *model) is(c chips) bool { return m.chip&c != 0 }

// mayBeRDNA35 reports whether the code can run on gfx115x.
func (m *model) mayBeRDNA35() bool { return m.is(rdna35) || m.is(rdna3) && m.cpu.Has(arch.Generic) }

// blame returns the rule to report, of one that has been broken and its strict one, or noRule if neither is chosen.
func (m *model) blame(r Rule) Rule {
	if m.on[r] {
		return r
	}
	return r.strict().onlyIf(m.on[r.strict()])
}
