// Package ssa is the optimizer and the back end that front ends share. A front end builds a [Func] from blocks, values
// and variables. [Func.Optimize] runs the passes over it, and [Func.Emit] hands the result to the kernel builder.
//
// The passes rely on how a wave runs the blocks: of all its lanes, those at the earliest block run,
// and the others wait until the wave gets to theirs.
package ssa

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// The limits of a function.
const (
	// MaxOperations bounds its values, blocks and operands of phis.
	MaxOperations = 1 << 21
	// MaxLoopDepth is how deep its loops can be nested.
	MaxLoopDepth = 256
)

// Error says that a function is too large, or needs a uniformity that it lacks. The methods that build one panic
// with it: see [Recover].
type Error struct {
	Line    int32
	Reason  string
	IsLimit bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Recover turns a panic with an [*Error] into an error. Defer it.
func Recover(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}

// Func is one kernel. While it is built, a value serves only its own block, and a [Variable] carries it to others.
// In a structured one it serves all the blocks that its own dominates.
type Func struct {
	// Config is for the builder. The function decides the float mode, and may lower the budget.
	Config jit.Config
	// Blocks starts with the entry. After [Func.Optimize] it is in the order of the code.
	Blocks []*Block
	// File and Start are where the kernel is. Line is given to new values and blocks.
	File        string
	Start, Line int32
	// Positions, if there are any, are what the lines stand for.
	Positions []jit.Position

	Args []Arg
	Data []*jit.Data
	// Inlines emit code of their own. They get the arguments, and set the result, in vector registers.
	Inlines []func(b *jit.Builder, result operand.Any, args []operand.Any)
	// The kernel's own memory in these spaces lies from address 0 on.
	LDSBytes, ScratchBytes int
	// Arrays, if there are any, are all of that memory. Each follows the last of its space at a multiple of 16 bytes.
	Arrays []Array
	// MaxWorkgroupSize is the largest work-group that the registers must leave room for, or zero.
	MaxWorkgroupSize int
	// Structured says that lanes which leave a loop meet again just at the block that has EndsLoop.
	// Otherwise they do at the first block that all of them pass.
	Structured bool
	// OnlyCounts makes a function that serves for [Func.Spent] alone. Its results say only how wide they are.
	OnlyCounts bool

	form          form
	isFlat        bool
	needsAllLanes bool
	loops         []*loop // outer ones first
	variables     []variable
	constants     map[constantKey]*Value
	standIns      []*Value // by their words; see OnlyCounts
	pool          []Value
	argPool       []*Value
	numValues     int32
	size          int
}

// Array is a part of LDS or of scratch memory. The emulator holds the accesses that are meant for it to its bytes.
type Array struct {
	Space jit.Space
	Bytes int
	Line  int32
}

// Arg is an argument of the kernel. Each follows the last at its alignment. One without a type is plain bytes.
type Arg struct {
	Name        string
	Type        jit.Type
	Size, Align int
	Line        int32
}

// Block is a run of values, and the jump that ends it.
type Block struct {
	// Succs is empty at the kernel's end. If it has two blocks, the first is taken where Cond holds.
	Succs []*Block
	Cond  *Value
	Line  int32 // of the jump
	// EndsLoop marks the block after a loop; see Func.Structured.
	EndsLoop bool

	phis, values []*Value
	preds        []*Block // in the order of the phis' arguments
	index        int      // in Func.Blocks
	loop         *loop    // the innermost
	idom         *Block
	children     []*Block    // in the dominator tree
	depth        int32       // in that tree
	pre, end     int32       // the range of its subtree in a walk of that tree
	joins        bool        // lanes may come to it at different times
	waiting      Convergence // the least need that is not met there, or 0
	isFunnel     bool        // the layout has made it
	last         int32       // the program point of the jump
	search       search
}

// loop is a run of blocks whose last, and no other, jumps back to its first.
// Other blocks than the first may be entered from outside.
type loop struct {
	preheader, header, latch *Block
	parent                   *loop
	// firstJoin is the earliest block where lanes that have left the loop wait for the others, or nil.
	firstJoin *Block
}

func (l *loop) contains(b *Block) bool { return l.header.index <= b.index && b.index <= l.latch.index }

// encloses reports whether another block is in all the loops that b is in.
func (b *Block) encloses(other *Block) bool { return b.loop == nil || b.loop.contains(other) }

// loopNests yields the blocks of each outermost loop, and each block outside the loops, in their order. Nothing flows from
// one to an earlier one, so a pass that has to be repeated can settle each by itself, while it is in the cache.
func (f *Func) loopNests() iter.Seq[[]*Block] {
	return func(yield func([]*Block) bool) {
		for first := 0; first < len(f.Blocks); {
			last := first
			for l := f.Blocks[first].loop; l != nil; l = l.parent {
				last = l.latch.index
			}
			if !yield(f.Blocks[first : last+1]) {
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

// Spent returns how much counts towards [MaxOperations].
func (f *Func) Spent() int { return f.size }

// Spend counts n towards [MaxOperations].
func (f *Func) Spend(n int) {
	if f.size += n; f.size > MaxOperations {
		panic(&Error{f.Line, fmt.Sprintf("the code has more than the limit of %d operations", MaxOperations), true})
	}
}

// NewBlock returns an empty block, which can be jumped to before it begins.
func (f *Func) NewBlock() *Block {
	f.Spend(1)
	return &Block{Line: f.Line}
}

// Begin adds a block after the others. Where the jumps leave a choice, the code keeps this order.
func (f *Func) Begin(b *Block) { b.index, f.Blocks = len(f.Blocks), append(f.Blocks, b) }

// chunk is how many values are allocated at once.
const chunk = 64

func (f *Func) newValue(o Operation, args ...*Value) *Value {
	if len(f.pool) == 0 {
		f.pool = make([]Value, chunk)
	}
	v := &f.pool[0]
	v.Operation, v.id, v.line, v.width = o, f.numValues, f.Line, sizeOf(o.Words)
	v.Args, f.pool = f.newArgs(len(args)), f.pool[1:]
	copy(v.Args, args)
	f.numValues++
	return v
}

func (f *Func) newArgs(n int) []*Value {
	if len(f.argPool) < n {
		f.argPool = make([]*Value, max(2*chunk, n))
	}
	args := f.argPool[:n:n]
	f.argPool = f.argPool[n:]
	return args
}

// Append adds a value to the end of a block.
func (f *Func) Append(b *Block, o Operation, args ...*Value) *Value {
	f.Spend(1)
	if f.OnlyCounts && o.Op != get && o.Op != set {
		return f.standIn(o.Words)
	}
	return b.add(f.newValue(o, args...))
}

// standIn returns the one value that stands for all results of a width.
func (f *Func) standIn(words uint8) *Value {
	for int(words) >= len(f.standIns) {
		f.standIns = append(f.standIns, &Value{Operation: Operation{Op: Machine, Words: uint8(len(f.standIns))}})
	}
	return f.standIns[words]
}

func (b *Block) add(v *Value) *Value {
	v.block = b
	b.values = append(b.values, v)
	return v
}

// takeValues empties a block that is to be rebuilt, and returns its values in the buffer.
func (b *Block) takeValues(buffer []*Value) []*Value {
	buffer, b.values = append(buffer[:0], b.values...), b.values[:0]
	return buffer
}

// Const returns a constant of so many words. It is in no block.
func (f *Func) Const(words uint8, n uint64) *Value {
	return f.leaf(Const, words, n&allOnes(words))
}

// Input returns what a wave is given at its start. It is in no block.
func (f *Func) Input(kind InputKind, index int, words uint8) *Value {
	return f.leaf(Input, words, uint64(kind)<<32|uint64(index))
}

func (f *Func) leaf(op Op, words uint8, imm uint64) *Value {
	key := constantKey{op, words, imm}
	v := f.constants[key]
	if v == nil {
		if f.constants == nil {
			f.constants = make(map[constantKey]*Value, 32)
		}
		v = f.newValue(Operation{Op: op, Words: words, Imm: imm})
		v.findKnownBits()
		if kind, axis := v.input(); op == Input && kind == WorkitemID {
			if v.uniformity = divergent; f.Config.WorkgroupSize[axis] > 0 {
				v.width = min(v.width, uint8(bits.Len(uint(f.Config.WorkgroupSize[axis]-1))))
			}
		}
		f.constants[key] = v
	}
	return v
}
