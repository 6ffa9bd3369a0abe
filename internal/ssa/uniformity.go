package ssa

import (
	"slices"

	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// findUniformity finds how far the lanes agree on each value.
//
// They disagree on what is computed from their ids, on a phi where they arrive at different times, and,
// outside a loop that they leave at different times, on all that was computed in it.
func (f *Func) findUniformity() {
	var waits waitSet
	for nest := range f.loopNests() {
		// Each sweep takes divergence once more round the loops. Rather than sweep without end, assume the worst.
		const maxSweeps = 24
		entering := waits.upTo(nest[len(nest)-1])
		for sweeps := 1; f.sweep(nest, &waits) && nest[0].loop != nil; sweeps++ {
			waits = append(waits, entering...)
			if sweeps == maxSweeps {
				f.assumeDivergence(nest[0])
			}
		}
	}
}

// findConstantLoads marks the loads of global memory that no store or fence can precede. The scalar cache may serve them.
func (f *Func) findConstantLoads() {
	var loads []*Value // those since the outermost loop began
	commit := func() {
		for _, v := range loads {
			v.Space = jit.Constant
		}
		loads = loads[:0]
	}
	for _, b := range f.Blocks {
		for _, v := range b.values {
			switch {
			case v.orders(jit.Global):
				return
			case v.Op.isLoad() && v.Space == jit.Global:
				loads = append(loads, v)
			}
			if b.loop == nil {
				commit()
			}
		}
		if l := b.loop; l != nil && l.parent == nil && l.latch == b {
			commit()
		}
	}
}

// orders reports whether a load from a space must stay after v.
func (v *Value) orders(space jit.Space) bool {
	switch {
	case !v.Op.hasEffect() || space == jit.Constant || v.Op == WaveBarrier && v.Needs != 0:
		return false
	case v.Op == Store || v.Op == StoreRecord || v.Op == Barrier && v.Space != 0:
		return v.Space == space || v.Space == jit.Flat || space == jit.Flat
	}
	return true
}

// checkConvergence fails where lanes may be missing, or disagree, and must not.
func (f *Func) checkConvergence() {
	const wayOut = "(make the branches and loops around it depend only on arguments, the work-group, WaveID and FirstLane)"
	for _, b := range f.Blocks {
		for _, v := range b.values {
			switch f.needsAllLanes = f.needsAllLanes || v.Needs == AllLanes; {
			case v.Op == Resource && v.uniformity != scalar:
				panic(&Error{Line: v.line, Reason: "the start or the length of a bounded buffer may differ between the lanes of a wave (put what differs in the index)"})
			case (v.Op == LoadRecord || v.Op == StoreRecord) && v.Args[0].divergesInTime(b):
				panic(&Error{Line: v.line, Reason: "lanes leave the loop that has made this bounded buffer in different rounds (make it before the loop)"})
			case b.waiting == 0 || v.Needs < b.waiting:
			case v.Needs >= PresentLanes:
				panic(&Error{Line: v.line, Reason: "this needs all lanes of a wave, and some may be elsewhere or have returned " + wayOut})
			default:
				panic(&Error{Line: v.line, Reason: "the lanes of a wave may reach this barrier apart " + wayOut})
			}
		}
	}
}

// assumeDivergence takes lanes to part wherever they can, from a block on.
func (f *Func) assumeDivergence(first *Block) {
	for _, b := range f.Blocks[first.index:] {
		b.joins = true
	}
	for _, l := range f.loops {
		if l.header.index >= first.index {
			l.firstJoin = f.Blocks[min(l.latch.index+1, len(f.Blocks)-1)]
		}
	}
}

// sweep spreads divergence in one pass over the blocks, and reports whether another pass could spread it further.
func (f *Func) sweep(blocks []*Block, waits *waitSet) (changed bool) {
	raise := func(v *Value) {
		if u := v.leastUniformity(); u > v.uniformity {
			v.uniformity, changed = u, true
		}
	}
	for _, b := range blocks {
		waits.reach(b)
		if l := b.loop; l != nil && l.header == b && l.firstJoin != nil {
			waits.add(l.firstJoin)
		}
		if end := f.Blocks[len(f.Blocks)-1]; waits.anyBefore(end) || len(*waits) > 0 && end.has(Op.hasEffect) {
			b.waiting = RunningLanes
		} else if len(*waits) > 0 {
			b.waiting = PresentLanes
		}
		for _, phi := range b.phis {
			raise(phi)
		}
		for _, v := range b.values {
			raise(v)
		}
		parts := b.Cond != nil && b.Cond.uniformityIn(b) == divergent
		for _, s := range b.Succs {
			isLater := parts && s.index >= max(b.Succs[0].index, b.Succs[1].index)
			if s.index > b.index && (isLater || waits.anyBefore(s)) {
				waits.add(s)
				changed = b.leaveFor(s) || changed
			}
		}
	}
	return changed
}

// leaveFor notes that lanes from b may wait at s, and reports whether a loop learns something from that.
func (b *Block) leaveFor(s *Block) (changed bool) {
	s.joins = true
	for l := b.loop; l != nil && !l.contains(s); l = l.parent {
		if l.firstJoin == nil || s.index < l.firstJoin.index {
			l.firstJoin, changed = s, true
		}
	}
	return changed
}

// waitSet holds the indexes of the blocks where lanes may be waiting, negated and sorted: the nearest is last.
type waitSet []int

func (w *waitSet) add(b *Block) {
	if i, found := slices.BinarySearch(*w, -b.index); !found {
		*w = slices.Insert(*w, i, -b.index)
	}
}

func (w *waitSet) reach(b *Block) {
	for len(*w) > 0 && -(*w)[len(*w)-1] <= b.index {
		*w = (*w)[:len(*w)-1]
	}
}

// upTo returns a copy of what [waitSet.reach] would remove.
func (w *waitSet) upTo(b *Block) waitSet {
	i, _ := slices.BinarySearch(*w, -b.index)
	return slices.Clone((*w)[i:])
}

func (w *waitSet) anyBefore(b *Block) bool { return len(*w) > 0 && -(*w)[len(*w)-1] < b.index }

// divergesInTime reports whether v may be computed anew while a lane waits to use it in b.
func (v *Value) divergesInTime(b *Block) bool {
	if v.block == nil {
		return false
	}
	for l := v.block.loop; l != nil && !l.contains(b); l = l.parent {
		if l.firstJoin != nil {
			return true
		}
	}
	return false
}

func (v *Value) uniformityIn(b *Block) uniformity {
	if v.divergesInTime(b) {
		return divergent
	}
	return v.uniformity
}

// leastUniformity returns the lowest uniformity that the operation and the arguments of v allow.
func (v *Value) leastUniformity() uniformity {
	u := scalar
	for _, arg := range v.Args {
		u = max(u, arg.uniformityIn(v.block))
	}
	switch {
	case v.Op == Ballot, v.Op == Clock, v.Op == FirstLane, v.Op == Reduce, v.Op == Resource && u != divergent,
		v.Op == Shuffle && v.Args[1].uniformityIn(v.block) == scalar:
		return scalar
	case v.Op == Phi && v.block.joins, v.Op == LaneRank, v.Op.crossesLanes(), v.Op.isAtomic(), v.Op == Inline,
		v.Op == Load && (v.Space == jit.Flat || v.Space == jit.Scratch):
		return divergent
	case u == divergent:
		return divergent
	case v.Op == Load && v.isScalarLoad():
		return scalar
	case v.IsFloat:
		return uniform
	case v.Op.isLoad(), v.Op == Machine, v.Op == Convert, v.Words == 0:
		return scalar
	}
	return u
}

// isScalarLoad reports whether the scalar unit can make the load v.
func (v *Value) isScalarLoad() bool {
	address := v.Args[0]
	return v.Space == jit.Constant && v.Bytes >= 4 && v.Align >= 4 && v.Imm%4 == 0 && address.uniformityIn(v.block) == scalar
}

// insertLaneCopies gives each lane its own copy of a value that is in scalar registers, and diverges in time.
func (f *Func) insertLaneCopies() {
	kept := map[*Value]*Value{}
	keep := func(v *Value, user, at *Block) *Value {
		if !v.needsLaneCopy(user) {
			return v
		}
		f.Line = v.line
		if kept[v] == nil {
			kept[v] = f.perLaneCopy(v)
		}
		if v.Words > 0 {
			return kept[v]
		}
		c := f.newValue(Operation{Op: Compare, Relation: jit.Ne}, kept[v], f.Const(1, 0))
		c.uniformity = divergent
		return at.add(c)
	}
	var values []*Value
	for _, b := range f.Blocks {
		for _, phi := range b.phis {
			for i, arg := range phi.Args {
				phi.Args[i] = keep(arg, b, nil)
			}
		}
		values = b.takeValues(values)
		for _, v := range values {
			for i, arg := range v.Args {
				v.Args[i] = keep(arg, b, b)
			}
			b.add(v)
		}
		if b.Cond != nil {
			b.Cond = keep(b.Cond, b, b)
		}
	}
}

func (v *Value) needsLaneCopy(user *Block) bool {
	return v.divergesInTime(user) && !v.isInVectorRegisters()
}

func (v *Value) isInVectorRegisters() bool {
	if v.Op == Part {
		return v.Args[0].isInVectorRegisters()
	}
	if v.Op == Pack {
		return !slices.ContainsFunc(v.Args, func(arg *Value) bool { return arg.Op != Const && !arg.isInVectorRegisters() })
	}
	return v.Words > 0 && v.uniformity != scalar && v.Op != scalarBase
}

// perLaneCopy adds the copy at the end of v's block, which lies before all its users.
func (f *Func) perLaneCopy(v *Value) *Value {
	var c *Value
	if v.Words == 0 {
		c = f.newValue(Operation{Op: Select, Words: 1}, v, f.Const(1, 1), f.Const(1, 0))
	} else {
		c = f.newValue(Operation{Op: laneCopy, Words: v.Words}, v)
	}
	c.uniformity = divergent
	return v.block.add(c)
}
