package program

import (
	"errors"
	"fmt"
	"sync"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/lines"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Program is a code object that has been lifted. Its fields, and the answers of its functions, blocks and instructions,
// describe the object as it was: edits show only in what [Program.Build] returns. Change none of the fields, and use a
// Program from one goroutine at a time.
type Program struct {
	// File is the object, linked if it was relocatable. All addresses are this file's.
	File *object.File
	// Functions are the kernels and the functions, in the order of their addresses.
	Functions []*Function

	parts []*part           // all of the sections of instructions, in order
	slots map[uint64]uint64 // the functions in the global offset table, by their places there
	lines func() (lines.Table, error)
	// pointedTo are the functions that a call through a pointer can lead to.
	pointedTo []*Function
	crossings *crossings // without the edits
	next      Inst       // the instruction that follows the code which is being written, if that is known
	errs      []error    // of the edits
}

// part is a function, or other bytes of a section of instructions.
type part struct {
	flow.Extent
	address  uint64
	function *Function
}

func (p *part) end() uint64 { return p.address + uint64(len(p.Bytes)) }

// Function is a kernel, or a function that kernels call. Subroutines without a symbol, as Tensile has them, are blocks
// of the function that they lie in.
type Function struct {
	// Name is that of its symbol. A function that has lost its symbol is named for its address, as in "sub_1a00".
	Name string
	// Address is that of its first instruction, and Size counts its bytes.
	Address uint64
	Size    int
	// Target is the object's target, with this function's wave size.
	Target isa.Target
	// Kernel is nil unless the function is a kernel.
	Kernel *object.Kernel
	// Blocks are those that can be reached, in the order of their addresses. The first is the entry. A kernel with
	// preloaded arguments can also start at its second entry, 256 bytes on.
	Blocks []*Block
	// Callees are the functions that it calls or whose address it takes.
	Callees []*Function
	// CallsUnknown says that it also calls through a pointer, which can lead to any function whose address is taken.
	CallsUnknown bool
	// Err, unless it is nil, says what could not be proved about it. It is an [*Error] that matches [ErrUnproven].
	// The function then has no blocks, and is written as it is.
	Err error

	program *Program
	part    *part
	code    *flow.Code
	// kernels are those that can run it, and reached, for a kernel, the functions that it can run. Each list has itself.
	kernels, reached []*Function
	isAddressTaken   bool

	named *namedRegisters
	room  *room
	live  []liveness.Set // before each instruction
	loops []*Loop
	edits map[int32]*edit
}

// String returns the function's name.
func (f *Function) String() string { return f.Name }

// Block is a basic block: a run of instructions that the wave enters only at its start, and that ends at a branch or
// a call. Lanes diverge through EXEC, and a change of EXEC does not start a new block.
type Block struct {
	Function *Function
	// Index is its place in Function.Blocks.
	Index int
	// Address is that of its first instruction.
	Address uint64
	// Insts are its instructions, of which there is at least one.
	Insts []Inst
	// Successors are the blocks of its function that can run next: first the one that it falls through or that its call
	// returns to, and then those that it branches to. Predecessors are those that have it as a successor.
	Successors, Predecessors []*Block

	loop *Loop
}

// String returns the block's place, as in "saxpy+0x40".
func (b *Block) String() string {
	return fmt.Sprintf("%s+%#x", b.Function.Name, b.Address-b.Function.Address)
}

// Inst is an instruction of a [Block]. A copy stands for the same instruction.
type Inst struct {
	encoding.Raw
	Address uint64
	Block   *Block

	index int32 // in the function's code
}

// ErrUnproven says that it cannot be proved where a function's branches lead, or what it does with the program counter.
var ErrUnproven = errors.New("cannot be lifted")

// Error is a problem with an instruction, or with the code that was inserted there.
type Error struct {
	// Function and Offset are the place, in bytes from the function's first instruction.
	Function string
	Offset   int
	// Err is what is wrong. It can match [ErrUnproven] and the errors of package jit.
	Err error
}

// Error returns the message, after the place.
func (e *Error) Error() string { return fmt.Sprintf("%.200q+%#x: %v", e.Function, e.Offset, e.Err) }

// Unwrap returns e.Err.
func (e *Error) Unwrap() error { return e.Err }

func (f *Function) errorAt(index int32, err error) *Error {
	return &Error{f.Name, int(f.code.Insts[index].Offset), err}
}

// Function returns the function or the kernel of a name, or nil.
func (p *Program) Function(name string) *Function {
	for _, f := range p.Functions {
		for _, k := range f.part.Kernels {
			if k.Name == name || k.Metadata != nil && k.Metadata.Name == name {
				return f
			}
		}
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Line is a place in a source file.
type Line struct {
	File string
	// Line and Column count from 1. A compiler gives 0 for what it has made of several lines, or of none.
	Line, Column int
}

// String returns the file and the line, as in "saxpy.c:12".
func (l Line) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// Line returns the source of the instruction, if the object has a line table for it, as it does with clang's -g.
func (i Inst) Line() (Line, bool) {
	table, _ := i.Block.Function.program.lines() // Build reports a damaged one
	row, ok := table.At(i.Address)
	return Line{row.File, row.Line, row.Column}, ok
}

func linesOf(f *object.File) func() (lines.Table, error) {
	return sync.OnceValues(func() (lines.Table, error) { return lines.Read(f) })
}
