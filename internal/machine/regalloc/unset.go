package regalloc

import (
	"cmp"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
)

// Once registers share places, one that was never written seems to have a value. Where such a read is certain it is a
// fault here. Where it depends on the path, notes tell the emulator which lanes have written the register.

// note is one for the instruction at an index.
type note struct {
	at int32
	debuginfo.Note
}

// findUnset must run before registers are coalesced.
func (a *allocator) findUnset() {
	a.notes = a.notes[:0]
	if len(a.live.Unset) == 0 {
		return
	}
	f, skipped := a.f, skippedInLoops(a.f, a.live.Graph().Loops)
	for variable, u := range a.live.Unset {
		if first := u.Accesses[0].Index(); !skipped[first] && isNeeded(&f.Code[first], u) {
			f.Failf(f.Code[first].Site, "%v is read before anything has written it (Mov a first value there)", u.Reg)
		}
		firstUse := f.Regs.Of(u.Reg).Site
		for _, access := range u.Accesses {
			n, x := debuginfo.Note{Kind: debuginfo.Reads, Variable: int32(variable), Reg: u.Reg, Bits: u.Bytes.Bits(), FirstUse: firstUse}, &f.Code[access.Index()]
			if access.Write && x.Effects().IgnoresEXEC() {
				n.Kind = debuginfo.WritesAll
			} else if access.Write {
				n.Kind = debuginfo.Writes
			}
			if a.notes = append(a.notes, note{access.Index(), n}); x.Is(mir.Copy) && endsBlock(f, access.Index()) {
				x.Flags &^= mir.Copy // its note needs an instruction that the same lanes run
			}
		}
	}
	slices.SortStableFunc(a.notes, func(x, y note) int { return cmp.Compare(x.at, y.at) })
}

// isNeeded reports whether the first access of u, by x, is a read that surely counts. Programs copy and select
// registers that have no value yet, mask a half off, and give instructions tuples with a part that they ignore.
func isNeeded(x *mir.Inst, u liveness.Unset) bool {
	if first := u.Accesses[0]; first.Write || first.Keeps || u.Bytes != effects.Whole || x.Is(mir.Copy|mir.Indexed) {
		return false
	}
	switch x.Op() {
	case isa.V_MOV_B32, isa.V_CNDMASK_B32, isa.S_CSELECT_B32, isa.S_CSELECT_B64, isa.V_ACCVGPR_READ_B32, isa.V_ACCVGPR_WRITE_B32:
		return false
	}
	return x.Is(mir.Portable) || slices.ContainsFunc(u.Accesses, func(a liveness.Access) bool { return a.Write && a.Index() != u.Accesses[0].Index() })
}

// skippedInLoops says of each index whether a loop around it can pass it by, and so write a register before it reads.
func skippedInLoops(f *mir.Func, loops mir.Loops) []bool {
	changes := make([]int32, len(f.Code)+1)
	for i := range int32(len(f.Code)) {
		if x := &f.Code[i]; (x.Kind == mir.Branch || x.Kind == mir.Park) && f.Labels[x.Ref].At > i {
			to := f.Labels[x.Ref].At
			changes[max(i, loops.Around(to).First)]++
			changes[to]--
		}
	}
	skipped, depth := make([]bool, len(f.Code)), int32(0)
	for i := range skipped {
		depth += changes[i]
		skipped[i] = depth > 0
	}
	return skipped
}

// endsBlock reports whether only copies may lie between an index and a label that something leads to.
func endsBlock(f *mir.Func, at int32) bool {
	const farthest = 64 // keeps the time in proportion
	for _, x := range f.Code[at+1 : min(int(at)+farthest, len(f.Code))] {
		switch {
		case x.Kind == mir.LabelMark && f.Labels[x.Ref].Used || x.Kind == mir.Park:
			return true
		case x.IsReal() && !x.Is(mir.Copy):
			return false
		}
	}
	return true
}

// insertNotes puts the notes before their instructions, with the registers that have been allocated.
func (a *allocator) insertNotes() {
	f, notes := a.f, a.notes
	if len(notes) == 0 {
		return
	}
	prologue := f.Prologue
	for i, x := range f.Rewrite(len(notes)) {
		if int32(i) == prologue {
			f.Prologue = int32(len(f.Code))
		}
		for ; len(notes) > 0 && int(notes[0].at) == i; notes = notes[1:] {
			notes[0].Reg = f.Regs.Resolve(notes[0].Reg)
			f.AddNote(x.Site, notes[0].Note)
		}
		f.Code = append(f.Code, x)
	}
	f.Reindex()
}
