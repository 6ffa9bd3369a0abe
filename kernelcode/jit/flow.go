package jit

import "github.com/amdgpu/amdgpu/isa"

// pathSet says who can go along an edge. A scalar register lives along the wave's paths, and a vector
// register along those of single lanes: a write leaves the lanes that wait elsewhere alone.
type pathSet uint8

const (
	wavePath pathSet = 1 << iota
	lanePath
	bothPaths = wavePath | lanePath
)

// A block is a run of instructions with one entry and one EXEC.
type block struct {
	span
	preds int32 // its first edge in flow.edges, or none
	// widens says that it ends in the program's own write of EXEC, which may switch lanes on.
	widens bool
}

type edge struct {
	from, next int32
	paths      pathSet
}

// flow is the control-flow graph of lowered code.
type flow struct {
	blocks  []block
	edges   []edge
	blockAt []int32
	cycles  loopSpans
}

func (b *Builder) newFlow() flow {
	w := b.work
	f := flow{blockAt: zeroed(&w.blockAt, len(b.code)), blocks: emptied(&w.blocks, 2*len(b.labels)), edges: emptied(&w.edges, 4*len(b.labels))}
	var returns []int32 // the instructions that follow a call
	for i, ended := 0, true; i < len(b.code); i++ {
		x := &b.code[i]
		if ended || x.kind == labelMark {
			f.blocks = append(f.blocks, block{span: span{first: int32(i)}, preds: none})
		}
		current := &f.blocks[len(f.blocks)-1]
		current.last, current.widens, f.blockAt[i] = int32(i), x.flags&widensEXEC != 0, int32(len(f.blocks)-1)
		ended = current.widens || x.kind == laneMark || x.isReal() && x.raw.Op().IsAny(isa.Branch|isa.End)
		if x.kind == branchInst && x.raw.Op().Is(isa.Call) {
			returns = append(returns, int32(i+1))
		}
	}
	for i := range f.blocks {
		b.linkBlock(&f, f.blocks[i].last, returns)
	}
	return f
}

// linkBlock adds the edges from the instruction that ends a block.
func (b *Builder) linkBlock(f *flow, last int32, returns []int32) {
	x, onward := &b.code[last], bothPaths
	switch {
	case x.kind == laneMark:
		if f.link(last, b.labels[x.ref].at, lanePath); x.flags&noLaneStays != 0 {
			onward = wavePath
		}
	case x.flags&isWaveOnly != 0:
		f.link(last, b.labels[x.ref].at, wavePath)
	case x.kind == branchInst:
		f.link(last, b.labels[x.ref].at, bothPaths)
	case x.isReal() && x.raw.Op() == isa.S_SETPC_B64:
		for _, to := range returns {
			f.link(last, to, bothPaths)
		}
	}
	if int(last)+1 < len(b.code) && (!x.isReal() || fallsThrough(x.raw.Op())) {
		f.link(last, last+1, onward)
	}
}

func (f *flow) link(from, to int32, paths pathSet) {
	target := &f.blocks[f.blockAt[to]]
	f.edges = append(f.edges, edge{f.blockAt[from], target.preds, paths})
	target.preds = int32(len(f.edges) - 1)
	if to <= from {
		f.cycles = f.cycles.add(to, from)
	}
}
