package ir

// flatten rebuilds a graph that is laid out, so that lanes never wait in more than one place. Each such
// place costs a mask in scalar registers, and a tangled graph can have more of them than there are registers.
//
// Each lane keeps the number of its next block in a variable. The whole wave passes every block, and
// only the lanes that are due there enter it. It goes round a loop as long as any lane does.
func (g *Graph) flatten() {
	blocks, next := g.Blocks, g.NewVariable(1)
	number := func(n int) *Value { return g.Const(1, uint64(n)) }
	compare := func(b *Block, r Relation, x *Value, n int) *Value {
		return g.Append(b, Operation{Op: Compare, Imm: uint64(r)}, x, number(n))
	}
	goesBackTo := map[*Block]int{}
	for _, l := range g.loops {
		goesBackTo[l.latch] = l.header.Index
	}
	for _, b := range blocks {
		g.Line = b.Line
		switch len(b.Succs) {
		case 0:
			g.Set(b, next, number(len(blocks)))
		case 1:
			g.Set(b, next, number(b.Succs[0].Index))
		default:
			g.Set(b, next, g.Append(b, Operation{Op: Select, Words: 1}, b.Cond, number(b.Succs[0].Index), number(b.Succs[1].Index)))
		}
	}

	g.Blocks, g.loops = nil, nil
	guards, guard := make([]*Block, len(blocks)), g.NewBlock()
	for i, b := range blocks {
		g.Line = b.Line
		after := g.NewBlock()
		g.Begin(guard)
		guards[i], guard.Cond, guard.Succs = guard, compare(guard, Equal, g.Get(guard, next), i), []*Block{b, after}
		*b = Block{Values: b.Values, Succs: []*Block{after}, Line: b.Line}
		g.Begin(b)
		guard = after
		if header, isLatch := goesBackTo[b]; isLatch {
			g.Begin(after)
			guard = g.NewBlock()
			due := g.Append(after, Operation{Op: Ballot, Words: 2}, compare(after, Equal, g.Get(after, next), header))
			after.Cond, after.Succs = g.Append(after, Operation{Op: Compare, Imm: uint64(NotEqual)}, due, g.Const(2, 0)), []*Block{guards[header], guard}
		}
	}
	g.Begin(guard)
}
