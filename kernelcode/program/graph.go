package program

import (
	"cmp"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/mir"
)

// findBlocks makes the public form of the function's graph.
func (f *Function) findBlocks() {
	w := writers.Get().(*writer)
	defer w.release()
	w.write(f, nil)
	g := &w.graph
	g.Build(&w.Func, mir.WavePath)
	insts, blocks := make([]Inst, 0, len(f.code.Insts)), make([]*Block, len(g.Blocks))
	for i, span := range g.Blocks {
		b, first := &Block{Function: f, Index: len(f.Blocks)}, len(insts)
		for _, x := range w.Code[span.First : span.Last+1] {
			if isOriginal(&x) {
				in := &f.code.Insts[x.Site]
				insts = append(insts, Inst{in.Raw, f.absolute(int64(in.Offset)), b, x.Site})
			}
		}
		if b.Insts = slices.Clip(insts[first:]); len(b.Insts) > 0 {
			b.Address, blocks[i], f.Blocks = b.Insts[0].Address, b, append(f.Blocks, b)
		}
	}
	for i, b := range blocks {
		if b == nil {
			continue
		}
		for next := range g.Succs(int32(i), mir.WavePath) {
			if to := blocks[next]; to != nil && (len(to.Predecessors) == 0 || to.Predecessors[len(to.Predecessors)-1] != b) {
				b.Successors, to.Predecessors = append(b.Successors, to), append(to.Predecessors, b)
			}
		}
	}
}

// Loop is a set of blocks, each of which can reach every other without leaving the set.
type Loop struct {
	// Header is the block at which it is entered. If there are several, it is the first.
	Header *Block
	// Blocks has those of the loops within it too, in the order of their addresses.
	Blocks []*Block
	// Parent is the loop around it, or nil. Depth is 1 for a loop that has none.
	Parent *Loop
	Depth  int
}

// Loops returns the function's loops, each before those within it. A subroutine makes no loop by returning.
func (f *Function) Loops() []*Loop {
	if f.loops == nil {
		f.loops = []*Loop{}
		finder := loopFinder{f: f, numbers: make([]int, len(f.Blocks))}
		finder.search(nil, f.Blocks)
	}
	return f.loops
}

// Loop returns the innermost loop that has the block, or nil.
func (b *Block) Loop() *Loop {
	b.Function.Loops()
	return b.loop
}

// loopFinder finds strongly connected components by Tarjan's method, and again within each once its header is cut off.
type loopFinder struct {
	f       *Function
	numbers []int // by block: 0 before its visit, and done after its component is complete
	count   int
	stack   []*Block
	found   [][]*Block
}

const done = int(^uint(0) >> 1)

func (l *loopFinder) search(parent *Loop, blocks []*Block) {
	for _, b := range blocks {
		l.numbers[b.Index] = 0
	}
	l.found = nil
	for _, b := range blocks {
		if l.numbers[b.Index] == 0 {
			l.visit(parent, b)
		}
	}
	found := l.found
	for _, members := range found {
		slices.SortFunc(members, func(a, b *Block) int { return a.Index - b.Index })
	}
	slices.SortFunc(found, func(a, b []*Block) int { return cmp.Compare(a[0].Index, b[0].Index) })
	for _, members := range found {
		loop := &Loop{Header: members[0], Blocks: members, Parent: parent, Depth: 1}
		if parent != nil {
			loop.Depth += parent.Depth
		}
		for _, b := range members {
			b.loop = loop
		}
		for _, b := range members {
			if b.Index == 0 || slices.ContainsFunc(b.Predecessors, func(from *Block) bool { return from.loop != loop && !from.returns() }) {
				loop.Header = b
				break
			}
		}
		l.f.loops = append(l.f.loops, loop)
		l.search(loop, members)
	}
}

// returns reports whether the block ends a subroutine.
func (b *Block) returns() bool {
	j := b.Function.code.JumpFrom(b.Insts[len(b.Insts)-1].index)
	return j != nil && j.Returns
}

func (l *loopFinder) visit(within *Loop, b *Block) (lowest int) {
	l.count++
	l.numbers[b.Index], lowest = l.count, l.count
	start, repeats := len(l.stack), false
	l.stack = append(l.stack, b)
	for _, next := range b.Successors {
		switch {
		case next.loop != within || within != nil && next == within.Header || b.returns():
		case l.numbers[next.Index] == 0:
			lowest = min(lowest, l.visit(within, next))
		default:
			lowest, repeats = min(lowest, l.numbers[next.Index]), repeats || next == b
		}
	}
	if lowest == l.numbers[b.Index] {
		members := l.stack[start:]
		for _, m := range members {
			l.numbers[m.Index] = done
		}
		if l.stack = l.stack[:start]; repeats || len(members) > 1 {
			l.found = append(l.found, slices.Clone(members))
		}
	}
	return lowest
}
