package regalloc

import (
	"cmp"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// simplify drops the uniform masks that only served for a branch, and the copy that is a
// register's only write if its source never changes either.
func simplify(f *mir.Func) {
	s := &f.Regs
	for i := range f.Code {
		x := &f.Code[i]
		if !x.Is(mir.Portable) || x.Kind != mir.Plain {
			continue
		}
		operands := f.Operands(x)
		if len(operands) == 0 || !operands[0].IsVirtual() || s.Of(operands[0]).Writes != 1 {
			continue
		}
		r := s.Of(operands[0])
		isShared := f.CopiesInput(x) && int(r.Count) == operands[0].Count() && s.Embed(r, operands[1])
		if isShared {
			r.Traits |= mir.Constant
		}
		if isShared || r.Traits&(mir.UniformMask|mir.Pinned) == mir.UniformMask && r.Reads == 0 {
			x.Kind, x.Flags = mir.Dead, 0
		}
	}
}

// longestMerge keeps the cost of coalescing in proportion. Longer ranges get a hint instead.
const longestMerge = 32

// coalesce gives both sides of a copy one place where their ranges allow, so that the copy can go.
// Unless it merges them, they only get hints.
func (a *allocator) coalesce(merges bool) {
	s := &a.f.Regs
	a.isShared = reuse.Zeroed(a.isShared, int(s.Units))
	for i := range a.f.Code {
		if a.f.Code[i].Flags&mir.Copy == 0 {
			continue
		}
		dst, src := a.f.Operands(&a.f.Code[i])[0], a.f.Operands(&a.f.Code[i])[1]
		if !dst.IsVirtual() || !src.IsVirtual() {
			continue
		}
		r, at := s.Root(dst.VirtualID())
		host, hostAt := s.Root(src.VirtualID())
		offset := hostAt + src.VirtualPart() - at - dst.VirtualPart()
		if r.Count > host.Count {
			r, host, offset = host, r, -offset
		}
		if r != host && (!merges || !a.merge(r, host, offset, int32(i))) {
			a.suggest(r, host, offset)
			a.suggest(host, r, -offset)
		}
	}
}

// suggestAddends puts the result of a multiply-add where its addend was, for which there is a shorter instruction.
func (a *allocator) suggestAddends() {
	for i := range a.f.Code {
		x := &a.f.Code[i]
		if operands := a.f.Operands(x); x.Kind == mir.Plain && x.Op() == isa.V_FMA_F32 && operands[0].IsVirtual() && operands[3].IsVirtual() {
			r, at := a.f.Regs.Root(operands[0].VirtualID())
			addend, addendAt := a.f.Regs.Root(operands[3].VirtualID())
			a.suggest(r, addend, addendAt+operands[3].VirtualPart()-at-operands[0].VirtualPart())
		}
	}
}

// A hint says that a register would best start so many registers after another, if that is not 0.
type hint struct{ register, offset int32 }

func (a *allocator) suggest(r, other *mir.Virtual, offset int) {
	if h := &a.hints[r.ID]; h.register == 0 {
		*h = hint{other.ID, int32(offset)}
	}
}

func (a *allocator) merge(r, host *mir.Virtual, offset int, copyAt int32) bool {
	if !r.FitsIn(host, offset) {
		return false
	}
	own, hosts := a.live.Of(r), a.live.Of(host)[offset:]
	isPlain := (r.Traits|host.Traits)&mir.CrossesLanes == 0 && r.HeldUntil|host.HeldUntil == 0
	for i, t := range own {
		if len(t)+len(hosts[i]) > longestMerge ||
			t.Overlaps(hosts[i]) && (!isPlain || !a.stayEqual(r.Unit+int32(i), host.Unit+int32(offset+i), copyAt)) {
			return false
		}
	}
	for i, t := range own {
		hosts[i], a.isShared[host.Unit+int32(offset+i)] = union(hosts[i], t), true
	}
	host.Traits |= r.Traits & mir.PrefersVCC
	if h := a.hints[r.ID]; h.register != 0 {
		a.suggest(host, &a.f.Regs.Virtuals[h.register], int(h.offset)-offset)
	}
	return r.EmbedIn(host, offset)
}

// stayEqual reports whether a copy between two units is the only write of either while the other is live.
func (a *allocator) stayEqual(x, y, copyAt int32) bool {
	copies := false
	for _, pair := range [...][2]int32{{x, y}, {y, x}} {
		accesses, other := a.live.Accesses(pair[0]), a.live.Ranges[pair[1]]
		if a.isShared[pair[0]] || len(accesses) > longestMerge {
			return false
		}
		for _, access := range accesses {
			switch at := access.Index(); {
			case !access.Write:
			case at == copyAt:
				copies = true
			case other.Has(2*at) || other.Has(2*at+1):
				return false
			}
		}
	}
	return copies
}

func union(x, y liveness.Range) liveness.Range {
	all := slices.Concat(x, y)
	slices.SortFunc(all, func(x, y liveness.Segment) int { return cmp.Compare(x.From, y.From) })
	joined := all[:0]
	for _, s := range all {
		if n := len(joined); n > 0 && s.From < joined[n-1].To {
			joined[n-1].To = max(joined[n-1].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
