package ir

import "slices"

// findLevels finds how far the lanes agree on each value.
//
// They disagree on what is computed from their ids, on a phi where they arrive at different times, and,
// outside a loop that they leave at different times, on all that was computed in it.
func (g *Graph) findLevels(frugal bool) {
	g.findConstantLoads(frugal)
	var waits waitSet
	for nest := range g.nests() {
		// Each sweep takes divergence once more round the loops. Rather than sweep without end, assume the worst.
		const patience = 24
		entering := waits.upTo(nest[len(nest)-1])
		for sweeps := 1; sweep(nest, &waits, frugal) && nest[0].loop != nil; sweeps++ {
			waits = append(waits, entering...)
			if sweeps == patience {
				g.assumeDivergence(nest[0])
			}
		}
	}
	g.keepForWaitingLanes()
}

// findConstantLoads marks the loads of global memory that no store or fence can precede. The scalar cache may serve them.
func (g *Graph) findConstantLoads(frugal bool) {
	var loads []*Value // those since the outermost loop began
	commit := func() {
		for _, v := range loads {
			v.Constant = true
		}
		loads = loads[:0]
	}
	for _, b := range g.Blocks {
		for _, v := range b.Values {
			switch {
			case frugal, v.Op.hasEffect() && (v.Op != Store || v.Space <= Flat):
				return
			case v.Op == Load && v.Space == Global:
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

// assumeDivergence takes lanes to part wherever they can, from a block on.
func (g *Graph) assumeDivergence(first *Block) {
	for _, b := range g.Blocks[first.Index:] {
		b.joins = true
	}
	for _, l := range g.loops {
		if l.header.Index >= first.Index {
			l.firstWait = g.Blocks[min(l.latch.Index+1, len(g.Blocks)-1)]
		}
	}
}

// sweep raises the levels in one pass over the blocks, and reports whether another pass could raise more.
func sweep(blocks []*Block, waits *waitSet, frugal bool) (changed bool) {
	raise := func(v *Value) {
		level := v.level()
		if frugal && level == Scalar && v.Words > 0 && !v.IsVirtual() {
			level = Uniform
		}
		if level > v.Level {
			v.Level, changed = level, true
		}
	}
	for _, b := range blocks {
		waits.reach(b)
		if l := b.loop; l != nil && l.header == b && l.firstWait != nil {
			waits.add(l.firstWait)
		}
		for _, phi := range b.Phis {
			raise(phi)
		}
		for _, v := range b.Values {
			raise(v)
		}
		parts := b.Cond != nil && b.Cond.levelIn(b) == Divergent
		for _, s := range b.Succs {
			isLater := parts && s.Index >= max(b.Succs[0].Index, b.Succs[1].Index)
			if s.Index > b.Index && (isLater || waits.anyBefore(s)) {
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
		if l.firstWait == nil || s.Index < l.firstWait.Index {
			l.firstWait, changed = s, true
		}
	}
	return changed
}

// waitSet holds the indexes of the blocks where lanes may be waiting, negated and sorted: the nearest is last.
type waitSet []int

func (w *waitSet) add(b *Block) {
	if i, found := slices.BinarySearch(*w, -b.Index); !found {
		*w = slices.Insert(*w, i, -b.Index)
	}
}

func (w *waitSet) reach(b *Block) {
	for len(*w) > 0 && -(*w)[len(*w)-1] <= b.Index {
		*w = (*w)[:len(*w)-1]
	}
}

// upTo returns a copy of what [waitSet.reach] would remove.
func (w *waitSet) upTo(b *Block) waitSet {
	i, _ := slices.BinarySearch(*w, -b.Index)
	return slices.Clone((*w)[i:])
}

func (w *waitSet) anyBefore(b *Block) bool { return len(*w) > 0 && -(*w)[len(*w)-1] < b.Index }

// isStaleIn reports whether v may be computed anew while a lane waits to use it in b.
func (v *Value) isStaleIn(b *Block) bool {
	if v.block == nil {
		return false
	}
	for l := v.block.loop; l != nil && !l.contains(b); l = l.parent {
		if l.firstWait != nil {
			return true
		}
	}
	return false
}

func (v *Value) levelIn(b *Block) Level {
	if v.isStaleIn(b) {
		return Divergent
	}
	return v.Level
}

func (v *Value) level() Level {
	level := Scalar
	for _, arg := range v.Args {
		level = max(level, arg.levelIn(v.block))
	}
	switch {
	case v.Op == Ballot, v.Op == Clock:
		return Scalar
	case v.Op == Phi && v.block.joins, v.Op == LaneRank, v.Op == Permute, v.Op == Atomic,
		v.Op == Load && (v.Space == Flat || v.Space == Private):
		return Divergent
	case level == Divergent:
		return Divergent
	case v.Op == Load && v.IsScalarLoad():
		return Scalar
	case v.IsFloat:
		return Uniform
	case v.Op == Load, v.Op == Machine, v.Words == 0:
		return Scalar
	}
	return level
}

// IsScalarLoad reports whether the scalar unit can make the load v.
func (v *Value) IsScalarLoad() bool {
	address := v.Args[0]
	return v.Constant && v.Space == Global && v.Bytes >= 4 && v.Align >= 4 && v.Imm%4 == 0 && address.levelIn(v.block) == Scalar
}

// keepForWaitingLanes gives each lane its own copy of a value that is in scalar registers, and would be stale at a use.
func (g *Graph) keepForWaitingLanes() {
	kept := map[*Value]*Value{}
	keep := func(v *Value, user, at *Block) *Value {
		if !v.isStaleIn(user) || v.isInVectorRegisters() {
			return v
		}
		g.Line = v.Line
		if kept[v] == nil {
			kept[v] = g.perLaneCopy(v)
		}
		if v.Words > 0 {
			return kept[v]
		}
		c := g.newValue(Operation{Op: Compare, Imm: uint64(NotEqual)}, kept[v], g.Const(1, 0))
		c.Level = Divergent
		return at.add(c)
	}
	var values []*Value
	for _, b := range g.Blocks {
		for _, phi := range b.Phis {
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

func (v *Value) isInVectorRegisters() bool {
	if v.Op == Pack {
		return !slices.ContainsFunc(v.Args, func(arg *Value) bool { return arg.Op != Const && !arg.isInVectorRegisters() })
	}
	return v.Words > 0 && v.Level != Scalar
}

// perLaneCopy adds the copy at the end of v's block, which lies before all its users.
func (g *Graph) perLaneCopy(v *Value) *Value {
	var c *Value
	if v.Words == 0 {
		c = g.newValue(Operation{Op: Select, Words: 1}, v, g.Const(1, 1), g.Const(1, 0))
	} else {
		c = g.newValue(Operation{Op: Keep, Words: v.Words}, v)
	}
	c.Level = Divergent
	return v.block.add(c)
}
