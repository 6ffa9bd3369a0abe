package jit

import (
	"slices"

	"github.com/amdgpu/amdgpu/isa"
)

// A branch reaches 128 KiB each way. One that needs more hops from island to island: runs of s_branch
// that the code around them steps over. Unlike s_setpc_b64 that takes no register and keeps SCC, and it only
// ever adds to the distance between two instructions, so the waits stay right.
const (
	branchReach    = 1<<17 - 4
	islandDistance = 96 << 10
	mostHops       = (branchReach - islandDistance - 4<<10) / 4 // of one island
)

// measure sets each label's place to its offset in bytes, and returns the size of the code.
func (b *Builder) measure() int {
	size := 0
	for i := range b.code {
		if x := &b.code[i]; x.kind == labelMark {
			b.labels[x.ref].at = int32(size)
		} else if x.isReal() {
			size += x.raw.Len()
		}
	}
	return size
}

// eachBranch calls f with the index of each branch, and its distance from the next instruction.
func (b *Builder) eachBranch(f func(i, distance int)) {
	next := 0
	for i := range b.code {
		if x := &b.code[i]; x.isReal() {
			if next += x.raw.Len(); x.kind == branchInst {
				f(i, int(b.labels[x.ref].at)-next)
			}
		}
	}
}

// resolveBranches encodes the distances, and returns the size of the code.
func (b *Builder) resolveBranches() int {
	size := b.measure()
	reaches := true
	b.eachBranch(func(_, distance int) { reaches = reaches && distance <= branchReach && distance >= -branchReach-4 })
	if !reaches {
		b.relax()
		size = b.measure()
	}
	b.eachBranch(func(i, distance int) {
		x := &b.code[i]
		b.operandsOf(x)[x.count-1] = inner(integer(distance))
		b.encode(x)
	})
	return size
}

// island is the hops that stand before an instruction.
type island struct {
	before int
	hops   []hop
	byGoal map[int32]int32 // the label of the hop that leads on to a label
}

type hop struct{ label, to, site int32 }

func (b *Builder) relax() {
	islands, segments := b.placeIslands()
	// Islands lengthen the branches that cross them, so those near the limit hop too.
	far := func(i, distance int) bool {
		return segments[b.code[i].ref] != islandsBefore(islands, i) && max(distance, -distance) > islandDistance/2
	}
	b.eachBranch(func(i, distance int) {
		if x := &b.code[i]; far(i, distance) {
			x.ref = b.route(islands, islandsBefore(islands, i), segments[x.ref], x)
		}
	})
	source, done := b.code, 0
	b.code = make([]inst, 0, len(source)+len(source)/8)
	for _, is := range islands {
		if len(is.hops) == 0 {
			continue
		}
		b.code, done = append(b.code, source[done:is.before]...), is.before
		b.site = source[done].site
		if len(is.hops) > mostHops {
			b.failf("%w: more than %d far branches pass here", ErrLimit, mostHops)
		}
		past := b.newLabel()
		b.branch(isa.S_BRANCH, past).flags |= isInserted
		for _, h := range is.hops {
			b.site = h.site
			b.mark(labelMark, h.label)
			b.branch(isa.S_BRANCH, h.to).flags |= isInserted
		}
		b.mark(labelMark, past)
	}
	b.code = append(b.code, source[done:]...)
}

func islandsBefore(islands []island, i int) int {
	n, _ := slices.BinarySearchFunc(islands, i+1, func(is island, i int) int { return is.before - i })
	return n
}

// placeIslands also returns, for each label, how many islands come before it.
func (b *Builder) placeIslands() (islands []island, segments []int) {
	const longestClause = 64
	segments = make([]int, len(b.labels))
	size, tied := 0, 0
	for i := range b.code {
		switch x := &b.code[i]; {
		case x.kind == labelMark:
			segments[x.ref] = len(islands)
		case x.isReal():
			if size >= islandDistance && (tied <= 0 || size >= islandDistance+2<<10) {
				islands, size = append(islands, island{before: i, byGoal: map[int32]int32{}}), 0
			}
			size, tied = size+x.raw.Len(), tied-1
			if op := x.raw.Op(); op == isa.S_CLAUSE || op == isa.S_DELAY_ALU || op == isa.S_GETPC_B64 {
				tied = longestClause // what follows belongs to it
			}
		}
	}
	return islands, segments
}

// route returns the first hop of the way from one segment of code to a branch's label in another.
func (b *Builder) route(islands []island, from, to int, x *inst) int32 {
	next := x.ref
	for to != from {
		at := to
		if to > from {
			at, to = to-1, to-1
		} else {
			to++
		}
		is := &islands[at]
		label, exists := is.byGoal[x.ref]
		if !exists {
			label = b.newLabel()
			is.byGoal[x.ref], is.hops = label, append(is.hops, hop{label, next, x.site})
		}
		next = label
	}
	return next
}
