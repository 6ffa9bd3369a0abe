package ir

import "slices"

// findDominators is the iteration of Cooper, Harvey and Kennedy.
func (g *Graph) findDominators() {
	entry := g.Blocks[0]
	entry.idom = entry
	for changed := true; changed; {
		changed = false
		for _, b := range g.Blocks[1:] {
			var idom *Block
			// From the last, each step up the tree is short even where many blocks jump to one.
			for _, p := range slices.Backward(b.Preds) {
				switch {
				case p.idom == nil:
				case idom == nil:
					idom = p
				default:
					idom = commonDominator(idom, p)
				}
			}
			changed = changed || b.idom != idom
			b.idom = idom
		}
	}
	for _, b := range g.Blocks[1:] {
		b.idom.children = append(b.idom.children, b)
	}
	entry.number(0)
}

func commonDominator(a, b *Block) *Block {
	for a != b {
		if a.Index > b.Index {
			a = a.idom
		} else {
			b = b.idom
		}
	}
	return a
}

func (b *Block) number(next int32) int32 {
	b.pre, b.end = next, next+1
	for _, child := range b.children {
		b.end = child.number(b.end)
	}
	return b.end
}

func (b *Block) dominates(other *Block) bool { return b.pre <= other.pre && other.pre < b.end }

// frontiers returns, for each block, those where its dominance ends.
func (g *Graph) frontiers() [][]*Block {
	frontiers := make([][]*Block, len(g.Blocks))
	for _, b := range g.Blocks {
		for _, p := range b.Preds {
			for ; p != b.idom; p = p.idom {
				f := &frontiers[p.Index]
				if len(*f) > 0 && (*f)[len(*f)-1] == b {
					break
				}
				g.Spend(1)
				*f = append(*f, b)
			}
		}
	}
	return frontiers
}
