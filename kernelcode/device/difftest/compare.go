package difftest

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/isa"
)

// A hit is a trial, with one state, on which the device differs.
type hit struct {
	*trial
	op   isa.Op
	kind Kind
	// register and lane are where, unless there is an error instead.
	register  *register
	lane      int
	want, got uint32
	err       error
}

func (h *hit) state() []uint32 { return h.states[0] }

// compare returns the gravest difference between two states after a launch, or nil.
func (t *trial) compare(before, want, got []uint32, err error) (worst *hit, isApproximate bool) {
	found := func(h hit) {
		if worst == nil || h.kind.gravity() < worst.kind.gravity() {
			h.trial, h.op = &trial{t.subject, t.mode, [][]uint32{before}, t.isControl}, t.blame(h.register)
			worst = &h
		}
	}
	if err != nil {
		found(hit{kind: Failure, err: err})
		return worst, false
	}
	for i := range t.registers {
		r := &t.registers[i]
		for lane, w := range r.in(want) {
			if g := r.in(got)[lane]; (g^w)&r.compared != 0 {
				if kind := t.classify(r, lane, want, got); kind == "" {
					isApproximate = true
				} else {
					found(hit{kind: kind, register: r, lane: lane, want: w, got: g})
				}
			}
		}
	}
	return worst, isApproximate
}

// blame returns the operation that writes a register: of a VOPD's two, the second has the later result.
func (s *subject) blame(r *register) isa.Op {
	first := slices.IndexFunc(s.registers, func(r register) bool { return r.isResult && r.lanes > 1 })
	if s.inst.OpY() != 0 && r != nil && r.isResult && r.operand != s.registers[first].operand {
		return s.inst.OpY()
	}
	return s.inst.Op()
}

// classify returns "" for a difference that the manuals allow an approximation.
func (t *trial) classify(r *register, lane int, want, got []uint32) Kind {
	width, fraction := elementBits(r.typ()), fractionBits(r.typ())
	if !r.isResult || fraction == 0 || t.isControl {
		return OtherResult
	}
	w, g := uint64(r.in(want)[lane]), uint64(r.in(got)[lane])
	switch width {
	case 16:
		low, high := t.classifyFloat(w&0xffff, g&0xffff, width, fraction), t.classifyFloat(w>>16, g>>16, width, fraction)
		return slices.MinFunc([]Kind{low, high}, func(a, b Kind) int { return a.gravity() - b.gravity() })
	case 64:
		i := slices.IndexFunc(t.registers, func(other register) bool { return other.operand == r.operand && other.index == r.index^1 })
		if i < 0 {
			return OtherResult
		}
		own, others := 32*(r.index%2), 32*(1-r.index%2)
		w, g = w<<own|uint64(t.registers[i].in(want)[lane])<<others, g<<own|uint64(t.registers[i].in(got)[lane])<<others
	}
	return t.classifyFloat(w, g, width, fraction)
}

func (t *trial) classifyFloat(want, got uint64, width, fraction int) Kind {
	sign := uint64(1) << (width - 1)
	smallestNormal := uint64(1) << fraction
	infinity := sign - smallestNormal
	isNormal := func(x uint64) bool { return x&^sign >= smallestNormal && x&^sign < infinity }
	// The manuals promise one unit in the last place, or for a double 2^29, and the emulator's own rounding adds to that.
	allowed := uint64(2)
	if width == 64 {
		allowed = 1<<29 + 1
	}
	switch distance := max(want, got) - min(want, got); {
	case distance == 0:
		return ""
	case want&^sign > infinity && got&^sign > infinity:
		return OtherNaN
	case !isNormal(want) || !isNormal(got):
		return OtherResult
	case t.does.Unit == layout.Transcendental && distance <= allowed:
		return ""
	case distance == 1:
		return LastPlace
	}
	return OtherResult
}
