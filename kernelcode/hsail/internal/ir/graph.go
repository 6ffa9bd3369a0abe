// Package ir is the middle of the HSAIL compiler: a control-flow graph of values, and the passes
// that order it, put it in SSA form, simplify it, find what is uniform and give phis their registers.
//
// The passes rely on how a wave runs the blocks: of all its lanes, those at the earliest block run,
// and the others wait until the wave gets to theirs.
package ir

import (
	"fmt"
	"iter"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
)

// LimitError is what the package panics with when a kernel is too large.
type LimitError struct {
	Line   int32
	Reason string
}

// Graph is one kernel.
type Graph struct {
	// Blocks starts with the entry. After [Graph.Optimize] it is in the order of the code.
	Blocks []*Block
	// Line is given to new values and blocks.
	Line int32

	loops     []*Loop // outer ones first
	variables []variable
	constants map[constantKey]*Value
	pool      []Value
	argPool   []*Value
	values    int32
	size      int
}

// Block is a run of values, and the jump that ends it.
type Block struct {
	Phis, Values []*Value
	// Succs is empty at the kernel's end. If it has two blocks, the first is taken where Cond holds.
	Succs []*Block
	Cond  *Value
	Preds []*Block // in the order of the phis' arguments
	Index int      // in Graph.Blocks
	Line  int32    // of the jump

	loop     *Loop // the innermost
	idom     *Block
	children []*Block // in the dominator tree
	pre, end int32    // the range of its subtree in a walk of that tree
	joins    bool     // lanes may come to it at different times
	last     int32    // the position of the jump, among those of the values
	search   search
}

// Loop is a run of blocks whose last, and no other, jumps back to its first.
// Other blocks than the first may be entered from outside.
type Loop struct {
	preheader, header, latch *Block
	parent                   *Loop
	// firstWait is the earliest block where lanes that have left the loop wait for the others, or nil.
	firstWait *Block
}

func (l *Loop) contains(b *Block) bool { return l.header.Index <= b.Index && b.Index <= l.latch.Index }

// nests yields the blocks of each outermost loop, and each block outside the loops, in their order. Nothing flows from
// one to an earlier one, so a pass that has to be repeated can settle each by itself, while it is in the cache.
func (g *Graph) nests() iter.Seq[[]*Block] {
	return func(yield func([]*Block) bool) {
		for first := 0; first < len(g.Blocks); {
			last := first
			for l := g.Blocks[first].loop; l != nil; l = l.parent {
				last = l.latch.Index
			}
			if !yield(g.Blocks[first : last+1]) {
				return
			}
			first = last + 1
		}
	}
}

type constantKey struct {
	op    Op
	words uint8
	imm   uint64
}

// Spent returns how much counts towards [limit.Operations].
func (g *Graph) Spent() int { return g.size }

// Spend counts n towards [limit.Operations].
func (g *Graph) Spend(n int) {
	if g.size += n; g.size > limit.Operations {
		panic(&LimitError{g.Line, fmt.Sprintf("with its calls inlined, the module has more than the limit of %d operations", limit.Operations)})
	}
}

// NewBlock returns an empty block, which can be jumped to before it begins.
func (g *Graph) NewBlock() *Block {
	g.Spend(1)
	return &Block{Line: g.Line}
}

// Begin adds a block after the others. Where the jumps leave a choice, the code keeps this order.
func (g *Graph) Begin(b *Block) { b.Index, g.Blocks = len(g.Blocks), append(g.Blocks, b) }

// NumValues returns a bound for the IDs of the values.
func (g *Graph) NumValues() int { return int(g.values) }

// chunk is how many values are allocated at once.
const chunk = 64

func (g *Graph) newValue(o Operation, args ...*Value) *Value {
	if len(g.pool) == 0 {
		g.pool = make([]Value, chunk)
	}
	v := &g.pool[0]
	v.Operation, v.ID, v.Line, v.width = o, g.values, g.Line, 32*o.Words
	v.Args, g.pool = g.newArgs(len(args)), g.pool[1:]
	copy(v.Args, args)
	g.values++
	return v
}

func (g *Graph) newArgs(n int) []*Value {
	if len(g.argPool) < n {
		g.argPool = make([]*Value, max(2*chunk, n))
	}
	args := g.argPool[:n:n]
	g.argPool = g.argPool[n:]
	return args
}

// Append adds a value to the end of a block.
func (g *Graph) Append(b *Block, o Operation, args ...*Value) *Value {
	g.Spend(1)
	return b.add(g.newValue(o, args...))
}

func (b *Block) add(v *Value) *Value {
	v.block = b
	b.Values = append(b.Values, v)
	return v
}

// takeValues empties a block that is to be rebuilt, and returns its values in the buffer.
func (b *Block) takeValues(buffer []*Value) []*Value {
	buffer, b.Values = append(buffer[:0], b.Values...), b.Values[:0]
	return buffer
}

// Const returns a constant of so many words. It is in no block.
func (g *Graph) Const(words uint8, bits uint64) *Value {
	return g.leaf(Const, words, bits&allOnes(words))
}

// Input returns what a wave is given at its start. It is in no block.
func (g *Graph) Input(kind InputKind, index int, words uint8) *Value {
	return g.leaf(Input, words, uint64(kind)<<32|uint64(index))
}

func (g *Graph) leaf(op Op, words uint8, imm uint64) *Value {
	key := constantKey{op, words, imm}
	v := g.constants[key]
	if v == nil {
		if g.constants == nil {
			g.constants = make(map[constantKey]*Value, 32)
		}
		v = g.newValue(Operation{Op: op, Words: words, Imm: imm})
		v.findKnownBits()
		if kind, _ := v.Input(); op == Input && kind == WorkitemID {
			v.Level = Divergent
		}
		g.constants[key] = v
	}
	return v
}

// Optimize readies a graph for emission. If frugal is set, it lengthens no value's life to save work.
// If flat is set, lanes wait in only one place at a time.
func (g *Graph) Optimize(frugal, flat bool) {
	if g.layOut(); flat {
		g.flatten()
		g.layOut()
	}
	g.findDominators()
	g.buildSSA()
	g.simplify(frugal)
	g.removeDead()
	g.bypassEmptyBlocks()
	g.findLevels(frugal)
	g.coalesce()
}
