package main

import (
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
)

// block is instructions that run one after the other.
type block struct {
	address      uint64
	instructions []instruction
	// next is where control goes on without a branch, and taken where a branch leads. Either can be nil.
	next, taken *block
	// leaves says that the last instruction jumps out of the kernel, or to an address in a register.
	leaves bool
	liveIn registerSet
}

type instruction struct {
	encoding.Raw
	address uint64
	// pressure counts the registers that hold a value while it runs.
	pressure pressure
}

// jumps reports whether an operation can go elsewhere for good. A call comes back.
func jumps(op isa.Op) bool { return op.IsAny(isa.Branch|isa.End) && !op.Is(isa.Call) }

// buildGraph returns the blocks of code that is at an address, in their order.
func buildGraph(t isa.Target, code []byte, address uint64) ([]*block, error) {
	var all []instruction
	starts := map[uint64]*block{address: {}}
	pc := address
	for raw, err := range encoding.Scan(t, code) {
		if err != nil {
			return nil, err
		}
		all = append(all, instruction{Raw: raw, address: pc})
		if target, direct := raw.BranchTarget(pc); direct && jumps(raw.Op()) {
			starts[target] = new(block)
		}
		if pc += uint64(raw.Len()); jumps(raw.Op()) {
			starts[pc] = new(block)
		}
	}

	var blocks []*block
	for _, in := range all {
		if b := starts[in.address]; b != nil {
			b.address, blocks = in.address, append(blocks, b)
		}
		last := blocks[len(blocks)-1]
		last.instructions = append(last.instructions, in)
	}

	for i, b := range blocks {
		last := b.instructions[len(b.instructions)-1]
		if (!jumps(last.Op()) || last.Op().Is(isa.Conditional)) && i+1 < len(blocks) {
			b.next = blocks[i+1]
		}
		switch target, direct := last.BranchTarget(last.address); {
		case !jumps(last.Op()) || last.Op().Is(isa.End):
		case !direct || target < address || target >= pc:
			b.leaves = true
		case len(starts[target].instructions) == 0:
			return nil, fmt.Errorf("the branch at %#x leads into the middle of an instruction", last.address)
		default:
			b.taken = starts[target]
		}
	}
	return blocks, nil
}
