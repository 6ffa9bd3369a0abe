package ir

import "slices"

// buildSSA replaces the variables by values and phis, by the method of Cytron and others.
func (g *Graph) buildSSA() {
	g.placePhis()
	r := renamer{Graph: g, current: make([]*Value, len(g.variables))}
	r.rename(g.Blocks[0])
	g.removeTrivialPhis()
}

// placePhis makes the phis block by block, so that they lie in memory as the passes meet them.
func (g *Graph) placePhis() {
	for i, variables := range g.mergedVariables() {
		b := g.Blocks[i]
		g.Line, b.Phis = b.Line, g.newArgs(len(variables))
		for j, x := range variables {
			phi := g.newValue(Operation{Op: Phi, Words: g.variables[x].words, Imm: uint64(x)})
			phi.Args, phi.block, b.Phis[j] = g.newArgs(len(b.Preds)), b, phi
		}
	}
}

// mergedVariables returns, for each block, the variables that need a phi there.
func (g *Graph) mergedVariables() [][]Variable {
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
	frontiers, merged := g.frontiers(), make([][]Variable, len(g.Blocks))
	for x, work := range setIn {
		for i := 0; crosses[x] && i < len(work); i++ {
			for _, b := range frontiers[work[i].Index] {
				if m := merged[b.Index]; len(m) == 0 || m[len(m)-1] != Variable(x) {
					g.Line = b.Line
					g.Spend(len(b.Preds))
					merged[b.Index], work = append(m, Variable(x)), append(work, b)
				}
			}
		}
	}
	return merged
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
	for nest := range g.nests() {
		for round, changed := 0, true; changed && round < rounds; round++ {
			changed = false
			for _, b := range nest {
				changed = b.removeTrivialPhis() || changed
			}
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
