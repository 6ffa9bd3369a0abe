package program

import (
	"cmp"
	"slices"
	"sort"
)

// Addresses maps the addresses of instructions between the original object and the one that [Program.Build] has
// returned. It is safe for concurrent use.
type Addresses struct {
	// Both are in the order of their addresses: the old ones, and the new ones.
	before, after []*body
}

func (b *builder) addresses() *Addresses {
	a := new(Addresses)
	for _, f := range b.Functions {
		moved := b.bodies[f]
		if moved == nil {
			moved = &body{f: f, address: f.Address, bytes: f.part.Bytes}
		}
		a.before = append(a.before, moved)
	}
	a.after = slices.SortedFunc(slices.Values(a.before), func(x, y *body) int { return cmp.Compare(x.address, y.address) })
	return a
}

// New returns the new address of the instruction at an old one. That is the instruction's own address, after any code
// that was inserted before it. It reports false if no instruction started at the old address, or if the instruction
// is gone because it was removed, replaced, unreachable, or a hint such as s_clause that an edit made wrong.
func (a *Addresses) New(old uint64) (address uint64, ok bool) {
	n := sort.Search(len(a.before), func(i int) bool { return a.before[i].f.Address > old })
	if n == 0 {
		return 0, false
	}
	b := a.before[n-1]
	i, found := b.f.code.Index(int64(min(old-b.f.Address, uint64(b.f.Size))))
	if !found || b.gone[i] {
		return 0, false
	}
	return b.address + uint64(b.place(i)), true
}

// Old returns the original address for a new one, such as the address of a fault or of a sample. For inserted code it
// reports inserted, and returns the address of the instruction at which the code was inserted. ok is false for an
// address that is in no function.
func (a *Addresses) Old(address uint64) (old uint64, inserted, ok bool) {
	n := sort.Search(len(a.after), func(i int) bool { return a.after[i].address > address })
	if n == 0 || address-a.after[n-1].address >= uint64(len(a.after[n-1].bytes)) {
		return 0, false, false
	}
	b := a.after[n-1]
	offset := int32(address - b.address)
	i := int32(max(sort.Search(len(b.f.code.Insts), func(i int) bool { return b.start(int32(i)) > offset })-1, 0))
	x := &b.f.code.Insts[i]
	// A sum can have grown by a literal, in which no instruction starts.
	return b.f.absolute(int64(x.Offset)), b.gone[i] || offset < b.place(i) || offset >= b.place(i)+x.End()-x.Offset, true
}
