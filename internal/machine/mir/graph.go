package mir

import (
	"iter"
	"slices"
	"sort"

	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// Paths says who can go along an edge. A scalar register lives along the wave's paths, and a vector
// register along those of single lanes: a write leaves the lanes that wait elsewhere alone.
type Paths uint8

// The paths.
const (
	WavePath Paths = 1 << iota
	LanePath
	BothPaths = WavePath | LanePath
)

// None is the index of nothing.
const None = -1

// Span is the indices of the code from First to Last, both included.
type Span struct{ First, Last int32 }

// A Block is a run of code that is entered only at its start.
type Block struct {
	Span
	in, out int32 // its first edges
}

type edge struct {
	from, to        int32
	nextIn, nextOut int32
	paths           Paths
}

// Graph is the control-flow graph of a program, at any stage. The zero Graph is ready for [Graph.Build].
type Graph struct {
	Blocks []Block
	// BlockAt gives the block of each index of the code.
	BlockAt []int32
	Loops   Loops

	edges   []edge
	returns []int32 // the indices that follow a call of a label
}

// Build makes g the graph of f, and keeps its memory. With [LanePath] among the paths, a block also has one EXEC.
// Without, blocks are as long as the wave's branches allow.
func (g *Graph) Build(f *Func, paths Paths) {
	g.split(f, paths)
	// An edge goes to the front of its lists, so that these end up with falling through first, and the branches in order.
	g.edges, g.Loops = reuse.Emptied(g.edges, 2*len(g.Blocks)), g.Loops[:0]
	for i := len(g.Blocks) - 1; i >= 0; i-- {
		g.linkBranch(f, g.Blocks[i].Last, paths)
	}
	for _, e := range slices.Backward(g.edges) {
		if e.to <= e.from {
			g.Loops = g.Loops.Add(g.Blocks[e.to].First, g.Blocks[e.from].Last)
		}
	}
	for i := 1; i < len(g.Blocks); i++ {
		switch last := g.Blocks[i-1].Last; {
		case f.Code[last].Is(ParksAll):
			g.link(last, last+1, WavePath)
		case f.Code[last].Kind == Jump && f.Condition(&f.Code[last]).IsZero():
		case f.Code[last].FallsThrough():
			g.link(last, last+1, paths)
		}
	}
}

func (g *Graph) split(f *Func, paths Paths) {
	g.Blocks, g.BlockAt, g.returns = reuse.Emptied(g.Blocks, 2*len(f.Labels)), reuse.Zeroed(g.BlockAt, len(f.Code)), g.returns[:0]
	lanes := paths&LanePath != 0
	if !lanes { // a label that nothing leads to starts no block
		for i := range f.Code {
			if x := &f.Code[i]; x.Kind == Branch || x.Kind == Jump {
				g.BlockAt[f.Labels[x.Ref].At] = 1
			} else if x.Kind == Indirect {
				for _, l := range f.Targets[x.Ref] {
					g.BlockAt[f.Labels[l].At] = 1
				}
			}
		}
	}
	code, blockAt := f.Code, g.BlockAt[:len(f.Code)]
	var block *Block
	current, ended, filled := int32(None), true, false
	for i := range code {
		x := &code[i]
		if ended || x.Kind == LabelMark && (lanes || filled && blockAt[i] != 0) {
			g.Blocks, filled = append(g.Blocks, Block{Span{First: int32(i)}, None, None}), false
			current++
			block = &g.Blocks[current]
		}
		block.Last, blockAt[i] = int32(i), current
		ended = x.Kind == Jump || lanes && (x.Kind == Park || x.Is(WidensEXEC))
		if filled = filled || x.IsReal(); x.IsReal() && x.Op().IsAny(isa.Branch|isa.End) {
			if ended = true; x.Kind == Branch && x.Op().Is(isa.Call) && i+1 < len(code) {
				g.returns = append(g.returns, int32(i+1))
			}
		}
	}
}

// linkBranch adds the edges from the end of a block, but for falling through.
func (g *Graph) linkBranch(f *Func, last int32, paths Paths) {
	switch x := &f.Code[last]; {
	case x.Kind == Park:
		g.link(last, f.Labels[x.Ref].At, paths&LanePath)
	case x.Is(WaveOnly):
		g.link(last, f.Labels[x.Ref].At, WavePath)
	case x.Kind == Branch || x.Kind == Jump:
		g.link(last, f.Labels[x.Ref].At, paths)
	case x.Kind == Indirect:
		for _, l := range slices.Backward(f.Targets[x.Ref]) {
			g.link(last, f.Labels[l].At, paths)
		}
	case x.IsReal() && x.Op() == isa.S_SETPC_B64:
		for _, to := range slices.Backward(g.returns) {
			g.link(last, to, paths)
		}
	}
}

func (g *Graph) link(from, to int32, paths Paths) {
	if paths == 0 {
		return
	}
	source, target := &g.Blocks[g.BlockAt[from]], &g.Blocks[g.BlockAt[to]]
	g.edges = append(g.edges, edge{g.BlockAt[from], g.BlockAt[to], target.in, source.out, paths})
	target.in, source.out = int32(len(g.edges)-1), int32(len(g.edges)-1)
}

// Preds yields the blocks that lead to one along some of the paths.
func (g *Graph) Preds(block int32, paths Paths) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for e := g.Blocks[block].in; e != None; e = g.edges[e].nextIn {
			if g.edges[e].paths&paths != 0 && !yield(g.edges[e].from) {
				return
			}
		}
	}
}

// Succs yields the blocks that one leads to along some of the paths.
func (g *Graph) Succs(block int32, paths Paths) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for e := g.Blocks[block].out; e != None; e = g.edges[e].nextOut {
			if g.edges[e].paths&paths != 0 && !yield(g.edges[e].to) {
				return
			}
		}
	}
}

// IsExit reports whether no edge leaves b.
func (b *Block) IsExit() bool { return b.out == None }

// Loops are the parts of the code that lie between a backward branch and its label, in order. Those that overlap are one.
type Loops []Span

// Add takes the backward branches in order.
func (s Loops) Add(head, branch int32) Loops {
	for len(s) > 0 && s[len(s)-1].Last >= head {
		head, s = min(head, s[len(s)-1].First), s[:len(s)-1]
	}
	return append(s, Span{head, branch})
}

// Around returns the loops around an index, or else that index alone.
func (s Loops) Around(at int32) Span {
	if i := sort.Search(len(s), func(i int) bool { return s[i].Last >= at }); i < len(s) && s[i].First <= at {
		return s[i]
	}
	return Span{at, at}
}
