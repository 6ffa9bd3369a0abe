package ir

import "slices"

// bypassEmptyBlocks drops the arms of branches that only chose the arguments of phis. Each would cost a mask of waiting lanes.
func (g *Graph) bypassEmptyBlocks() {
	dropped := make([]bool, len(g.Blocks))
	for _, b := range g.Blocks {
		moved := false
		for i, p := range b.Preds {
			if p.isEmptyArm() && b.Index > p.Index && (b.loop == nil || b.loop.header != b) {
				p.Preds[0].redirect(p, b)
				b.Preds[i], dropped[p.Index], moved = p.Preds[0], true, true
			}
		}
		if moved {
			b.sortPreds()
		}
	}
	g.Blocks = slices.DeleteFunc(g.Blocks, func(b *Block) bool { return dropped[b.Index] })
	for i, b := range g.Blocks {
		b.Index = i
	}
}

func (b *Block) isEmptyArm() bool {
	return len(b.Values)+len(b.Phis) == 0 && len(b.Preds) == 1 && len(b.Succs) == 1 && !slices.Contains(b.Preds[0].Succs, b.Succs[0])
}

// sortPreds restores the order that [Block.PredIndex] relies on.
func (b *Block) sortPreds() {
	old := slices.Clone(b.Preds)
	slices.SortFunc(b.Preds, func(p, q *Block) int { return p.Index - q.Index })
	for _, phi := range b.Phis {
		for i, arg := range slices.Clone(phi.Args) {
			phi.Args[b.PredIndex(old[i])] = arg
		}
	}
}
