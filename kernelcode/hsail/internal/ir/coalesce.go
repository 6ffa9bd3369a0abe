package ir

import "slices"

// class is a set of values that share a register, so that a phi among them needs no copy.
type class struct {
	members []*Value  // in the order of their lives, which do not overlap
	first   [1]*Value // their storage while there is one, which saves an allocation
}

// coalesce joins each phi with those of its arguments that are never live together with it.
//
// A life is one range of positions in the code. That covers what any lane needs of a vector register, and
// what the wave needs of a scalar one while some of its lanes wait.
func (g *Graph) coalesce() {
	g.findLives()
	// The later edges of the later blocks come first: the jump that closes a loop is taken most often.
	for _, b := range slices.Backward(g.Blocks) {
		for _, phi := range b.Phis {
			for _, arg := range slices.Backward(phi.Args) {
				if arg.block != nil && !arg.IsVirtual() && (arg.Level == Scalar) == (phi.Level == Scalar) {
					join(phi.ownClass(), arg.ownClass())
				}
			}
		}
	}
}

func (g *Graph) findLives() {
	position := int32(0)
	for _, b := range g.Blocks {
		position++
		for _, phi := range b.Phis {
			phi.from, phi.to = position, position+1
		}
		for _, v := range b.Values {
			position++
			v.from, v.to = position, position+1
		}
		position += 2
		b.last = position - 1
	}
	for _, b := range g.Blocks {
		for _, phi := range b.Phis {
			for i, arg := range phi.Args {
				arg.liveUntil(b.Preds[i], b.Preds[i].last+1)
			}
		}
		for _, v := range b.Values {
			for _, arg := range v.Args {
				arg.liveUntil(b, v.from)
			}
		}
		if b.Cond != nil {
			b.Cond.liveUntil(b, b.last+1)
		}
	}
}

func (v *Value) liveUntil(b *Block, position int32) {
	if v.block == nil {
		return
	}
	if v.IsVirtual() {
		for _, arg := range v.Args {
			arg.liveUntil(b, position)
		}
		return
	}
	for l := b.loop; l != nil && !l.contains(v.block); l = l.parent {
		position = l.latch.last + 1
	}
	v.to = max(v.to, position)
}

func (v *Value) ownClass() *class {
	if v.class == nil {
		v.class = &class{first: [1]*Value{v}}
		v.class.members = v.class.first[:]
	}
	return v.class
}

// overlap returns where a life would go among the members, and whether one of them is live during it.
func (c *class) overlap(from, to int32) (int, bool) {
	i, _ := slices.BinarySearchFunc(c.members, from+1, func(m *Value, end int32) int { return int(m.to - end) })
	return i, i < len(c.members) && c.members[i].from < to
}

func join(large, small *class) {
	if len(large.members) < len(small.members) {
		large, small = small, large
	}
	// Inserting at the front of a long list is slow, and one copy in so many costs little.
	const most = 1024
	if large == small || len(large.members) > most || slices.ContainsFunc(small.members, func(v *Value) bool {
		_, overlaps := large.overlap(v.from, v.to)
		return overlaps
	}) {
		return
	}
	for _, v := range small.members {
		i, _ := large.overlap(v.from, v.to)
		large.members, v.class = slices.Insert(large.members, i, v), large
	}
}

// Register returns the value that stands for all that share v's register.
func (v *Value) Register() *Value {
	if v.class == nil {
		return v
	}
	return v.class.members[0]
}

// IsFreeAtEnd reports whether the register of a phi can be written before the jump that ends b.
func (v *Value) IsFreeAtEnd(b *Block) bool {
	_, live := v.ownClass().overlap(b.last, b.last+1)
	return !live
}
