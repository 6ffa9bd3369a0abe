package hazard

import (
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
)

// A Kernel is code with its control flow. It starts at its first instruction, with nothing outstanding, and so does
// any part that no branch leads to.
type Kernel struct {
	Target isa.Target
	Code   []encoding.Raw
	// Branches says where the branches lead; their own offsets are ignored. Every direct branch needs one, and an
	// indirect one may have any number. A call without one is taken to return with its loads waited for.
	Branches []Branch
	// GlobalFlat promises that no flat address is in LDS, which saves waits.
	GlobalFlat bool
}

// A Branch is an edge between two indices of [Kernel.Code]. To may be its length.
type Branch struct{ From, To int }

// An Insertion is an instruction that belongs before the one with the given index, and after any label there.
type Insertion struct {
	Before int
	Inst   encoding.Raw
}

// Insert returns the waits, wait states and workarounds that k lacks, in order. It orders the uses of registers,
// not those of memory: see [Drain].
func Insert(k Kernel) ([]Insertion, error) {
	g := graphs.Get().(*graph)
	defer graphs.Put(g)
	if err := g.load(k, true); err != nil {
		return nil, err
	}
	for i := range g.facts {
		if f := &g.facts[i]; f.is(ldsParameter) || f.is(export) && g.model.is(rdna35) {
			return nil, fmt.Errorf("%w: instruction %d: the hazards of %v are not known", errors.ErrUnsupported, i, f.raw)
		}
	}
	g.solve()
	count := 0
	for i := range g.blocks {
		count += len(g.blocks[i].insertions)
	}
	all := make([]Insertion, 0, count)
	for i := range g.blocks {
		all = append(all, g.blocks[i].insertions...)
	}
	return all, nil
}

// Check returns what is wrong on any path through k, in order. After each violation it goes on as if the remedy were
// in place. The places are indices of [Kernel.Code].
func Check(k Kernel) ([]Violation, error) {
	g := graphs.Get().(*graph)
	defer graphs.Put(g)
	if err := g.load(k, false); err != nil {
		return nil, err
	}
	g.solve()
	var all []Violation
	for i := range g.blocks {
		all = append(all, g.blocks[i].violations...)
	}
	return all, nil
}

// CheckBytes is [Check] for machine code: a kernel, or a section of kernels and functions. The places are byte offsets.
func CheckBytes(t isa.Target, code []byte) ([]Violation, error) {
	k, offsets, err := Decode(t, code)
	if err != nil {
		return nil, err
	}
	all, err := Check(k)
	for i := range all {
		v := &all[i]
		v.At, v.CauseAt = offsets[v.At], offsets[v.CauseAt]
	}
	return all, err
}
