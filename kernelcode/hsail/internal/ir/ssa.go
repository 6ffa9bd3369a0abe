package ir

import (
	"cmp"
	"slices"
)

// buildSSA replaces the variables by values and phis, by the method of Cytron and others.
func (g *Graph) buildSSA() {
	g.placePhis()
	r := renamer{Graph: g, current: make([]*Value, len(g.variables))}
	r.rename(g.Blocks[0])
	g.removeTrivialPhis()
}

func (g *Graph) placePhis() {
	setIn := make([][]*Block, len(g.variables))
	crosses := make([]bool, len(g.variables)) // some block reads it before it sets it
	for _, b := range g.Blocks {
		for _, v := range b.Values {
			switch v.Op {
			case get:
				crosses[v.Imm] = true
			case set:
				setIn[v.Imm] = append(setIn[v.Imm], b)
			}
		}
	}
	frontiers := g.frontiers()
	for variable, work := range setIn {
		for i := 0; crosses[variable] && i < len(work); i++ {
			for _, b := range frontiers[work[i].Index] {
				if len(b.Phis) > 0 && b.Phis[len(b.Phis)-1].Imm == uint64(variable) {
					continue
				}
				g.Line = b.Line
				g.Spend(len(b.Preds))
				phi := g.newValue(Operation{Op: Phi, Words: g.variables[variable].words, Imm: uint64(variable)})
				phi.Args, phi.block = make([]*Value, len(b.Preds)), b
				b.Phis, work = append(b.Phis, phi), append(work, b)
			}
		}
	}
}

// PredIndex returns the place of a block among b's predecessors.
func (b *Block) PredIndex(pred *Block) int {
	i, _ := slices.BinarySearchFunc(b.Preds, pred, func(p, q *Block) int { return p.Index - q.Index })
	return i
}

type renamer struct {
	*Graph
	current []*Value // of each variable
	undo    []binding
}

type binding struct {
	variable uint64
	value    *Value
}

func (r *renamer) get(variable uint64) *Value {
	if v := r.current[variable]; v != nil {
		return v
	}
	return r.Const(r.variables[variable].words, 0)
}

func (r *renamer) set(variable uint64, v *Value) {
	r.undo = append(r.undo, binding{variable, r.current[variable]})
	r.current[variable] = v
}

func (r *renamer) rename(b *Block) {
	mark := len(r.undo)
	for _, phi := range b.Phis {
		r.set(phi.Imm, phi)
	}
	// All gets see the start of the block, and all sets are for its end.
	for _, v := range b.Values {
		if v.Op == get {
			v.replacement = r.get(v.Imm)
		}
	}
	b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool {
		if v.Op == set {
			r.set(v.Imm, v.Args[0].current())
		}
		return v.Op == get || v.Op == set
	})
	for _, s := range b.Succs {
		i := s.PredIndex(b)
		for _, phi := range s.Phis {
			phi.Args[i] = r.get(phi.Imm)
		}
	}
	for _, child := range b.children {
		r.rename(child)
	}
	for _, old := range slices.Backward(r.undo[mark:]) {
		r.current[old.variable] = old.value
	}
	r.undo = r.undo[:mark]
}

// removeTrivialPhis drops the phis that have one value to choose from. Each round frees one more level of loops.
func (g *Graph) removeTrivialPhis() {
	const rounds = 8
	for round, changed := 0, true; changed && round < rounds; round++ {
		changed = false
		for _, b := range g.Blocks {
			changed = b.removeTrivialPhis() || changed
		}
	}
}

func (b *Block) removeTrivialPhis() bool {
	before := len(b.Phis)
	b.Phis = slices.DeleteFunc(b.Phis, func(phi *Value) bool {
		phi.updateArgs()
		var only *Value
		for _, arg := range phi.Args {
			if arg != phi && only != nil && arg != only {
				return false
			} else if arg != phi {
				only = arg
			}
		}
		phi.replacement = only
		return true
	})
	return len(b.Phis) < before
}

// removeDead drops the values that nothing with an effect depends on.
func (g *Graph) removeDead() {
	var work []*Value
	mark := func(v *Value) {
		if !v.live {
			v.live, work = true, append(work, v)
		}
	}
	for _, b := range g.Blocks {
		if b.Cond != nil {
			mark(b.Cond)
		}
		for _, v := range b.Values {
			if v.Op.hasEffect() {
				mark(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		v.updateArgs()
		for _, arg := range v.Args {
			mark(arg)
		}
	}
	isDead := func(v *Value) bool { return !v.live }
	for _, b := range g.Blocks {
		b.Phis, b.Values = slices.DeleteFunc(b.Phis, isDead), slices.DeleteFunc(b.Values, isDead)
	}
}

// Inputs returns the inputs that the kernel uses, in the order of their kinds and indexes.
func (g *Graph) Inputs() []*Value {
	var inputs []*Value
	for _, v := range g.constants {
		if v.Op == Input && v.live {
			inputs = append(inputs, v)
		}
	}
	slices.SortFunc(inputs, func(a, b *Value) int { return cmp.Compare(a.Imm, b.Imm) })
	return inputs
}
