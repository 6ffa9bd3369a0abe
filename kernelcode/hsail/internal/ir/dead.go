package ir

import (
	"cmp"
	"slices"
)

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
