package program

import (
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// A snippet is inserted code that has no registers yet.
type snippet struct {
	mir.Fragment[jit.Data]
	// Hidden is what the kernel can see of it.
	liveness.Hidden
	// changes has all the physical registers that it writes and does not restore itself, and pinned the places
	// of its pinned ones.
	changes, pinned liveness.Set
	// outputs has the registers that the instruction which it replaces writes.
	outputs  liveness.Set
	replaced encoding.Raw

	setsSCC      bool // with an instruction in capitals
	togglesMode  bool // with a portable method
	fallsThrough bool
}

func newSnippet(fragment mir.Fragment[jit.Data]) (*snippet, error) {
	s := &snippet{Fragment: fragment, fallsThrough: true}
	seesAllLanes := false
	for i := range s.Code {
		x := &s.Code[i]
		if x.Kind == mir.LabelMark && s.Labels[x.Ref].Used {
			s.fallsThrough = true
		}
		if !x.IsReal() {
			continue
		}
		if x.Op().Is(isa.Indirect) || x.Op() == isa.S_GETPC_B64 && !x.Is(mir.Portable) {
			return nil, fmt.Errorf("%s: inserted code cannot use %v, since it does not know where it will be (use labels, and Data)", s.Where(x.Site), x.Op())
		}
		does := effects.Of(x.Raw)
		s.fallsThrough, seesAllLanes = x.FallsThrough(), seesAllLanes || x.Is(mir.WidensEXEC) || does.CrossesLanes()
		for n, v := range s.Operands(x) {
			if v.IsReg() && !v.IsVirtual() {
				u := does.Operand(n)
				s.note(x, v, u.Read != 0, u.Written != 0)
			}
		}
		for _, r := range does.Implicit() {
			s.note(x, r.On(s.MaskWidth() == 2), r.Flags&layout.Read != 0 && r.ID != value.SCC, r.Flags&layout.Written != 0)
		}
	}
	for i := mir.VCCID + 1; i < len(s.Regs.Virtuals); i++ {
		if r := &s.Regs.Virtuals[i]; r.Is(mir.Pinned) {
			s.pinned.Add(mir.Physical(r.File, int(r.Place), int(r.Count)))
		}
	}
	if s.pinned.Overlaps(vcc) {
		s.pinned.Remove(vcc)
		s.changes.Add(vcc)
	}
	if s.ReadsSCC {
		s.Reads.Add(scc)
	}
	if seesAllLanes {
		s.ReadsAllLanes = s.Reads
	}
	s.Writes = s.changes
	for _, kept := range [...]value.Value{scc, vcc, exec, m0} {
		s.Writes.Remove(kept)
	}
	return s, nil
}

func (s *snippet) note(x *mir.Inst, v value.Value, reads, writes bool) {
	if reads {
		s.Reads.Add(v)
	}
	if writes && !x.Is(mir.Inserted) { // that marks the writes of Once, which undo each other
		s.changes.Add(v)
		s.setsSCC = s.setsSCC || v == scc && !x.Is(mir.Portable)
		s.togglesMode = s.togglesMode || v == value.Mode.Reg(1) && x.Is(mir.Portable)
	}
}

// replaces makes the snippet stand for an instruction.
func (s *snippet) replaces(raw encoding.Raw) {
	var reads liveness.Set
	s.replaced = raw
	liveness.Uses(engine.Raw(raw), &reads, &s.outputs)
	s.Writes.Union(&s.outputs)
}

// countsAs reports whether the snippet is sure to raise the counters of a memory instruction, as its like does.
func (s *snippet) countsAs(raw encoding.Raw) bool {
	const kinds = isa.Load | isa.Store | isa.Atomic
	old, found := effects.Of(engine.Raw(raw)), false
	for i := range s.Code {
		x := &s.Code[i]
		if x.Kind == mir.Branch {
			return false
		}
		found = found || x.IsReal() && old.Space != 0 && raw.Op().Class()&kinds == x.Op().Class()&kinds && !x.Op().Is(isa.Atomic) &&
			x.Effects().Unit == old.Unit && x.Effects().Space == old.Space
	}
	return found
}
