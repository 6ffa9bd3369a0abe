package hazard

import (
	"fmt"
	"math/bits"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
)

// A block is a run of instructions that is entered only at its start.
type block struct {
	first, end   int
	preds, succs []int32
	// afterCall says that the block before it ends in a call of unknown code.
	afterCall bool
	// looped is what backward branches have brought here. It only grows, which makes the search end.
	looped *state
	out    *state // nil until the block has been walked

	insertions []Insertion
	violations []Violation
}

// A graph carries the rules' state along all paths of a kernel.
type graph struct {
	model  *model
	facts  []Facts
	blocks []block

	state state
}

func newGraph(k Kernel, cautious bool) (*graph, error) {
	if err := Supported(k.Target); err != nil {
		return nil, err
	}
	g := &graph{model: modelOf(k.Target, cautious), facts: make([]Facts, len(k.Code))}
	var closed ruleSet
	for i, r := range k.Code {
		if r.Target() != k.Target {
			return nil, fmt.Errorf("instruction %d is not for %v", i, k.Target)
		}
		g.model.describe(&g.facts[i], r, i, k.GlobalFlat)
		closed |= g.facts[i].closes
	}
	for i := range g.facts {
		if f := &g.facts[i]; !f.is(mfma | accRead | accWrite) { // these can matter as the instruction between two others
			f.opens &= closed
		}
	}
	return g, g.split(k)
}

// split finds the blocks and their edges.
func (g *graph) split(k Kernel) error {
	const start, known = 1, 2
	marks := make([]uint8, len(k.Code)+1)
	for _, b := range k.Branches {
		if b.From < 0 || b.From >= len(k.Code) || b.To < 0 || b.To > len(k.Code) || !k.Code[b.From].Op().Is(isa.Branch) {
			return fmt.Errorf("there can be no branch from instruction %d to %d", b.From, b.To)
		}
		marks[b.From] |= known
		marks[b.To] |= start
	}
	blockAt := make([]int32, len(k.Code))
	g.blocks = make([]block, 0, 2*len(k.Branches)+1)
	for i, r := range k.Code {
		if i == 0 || marks[i]&start != 0 {
			g.blocks = append(g.blocks, block{first: i})
		}
		blockAt[i], g.blocks[len(g.blocks)-1].end = int32(len(g.blocks)-1), i+1
		switch op := r.Op(); {
		case !op.Is(isa.Branch | isa.End):
			continue
		case marks[i]&known != 0 && !op.Is(isa.Call):
			g.facts[i].traits &^= leaves
		case !op.Is(isa.Call | isa.Indirect | isa.End):
			return fmt.Errorf("instruction %d: nothing says where %v leads", i, r)
		}
		marks[i+1] |= start
	}
	for i := 1; i < len(g.blocks); i++ {
		op := k.Code[g.blocks[i].first-1].Op()
		if !op.Is(isa.Branch|isa.End) || op.Is(isa.Conditional|isa.Call) {
			g.link(int32(i-1), int32(i))
			g.blocks[i].afterCall = op.Is(isa.Call)
		}
	}
	for _, b := range k.Branches {
		if b.To < len(k.Code) {
			g.link(blockAt[b.From], blockAt[b.To])
		}
	}
	return nil
}

func (g *graph) link(from, to int32) {
	g.blocks[from].succs = append(g.blocks[from].succs, to)
	if from < to {
		g.blocks[to].preds = append(g.blocks[to].preds, from)
	}
}

// solve walks the blocks in order, and again those whose start has changed, until none has.
func (g *graph) solve() {
	dirty, count := make([]uint64, (len(g.blocks)+63)/64), 0
	soil := func(i int) {
		count += int(^dirty[i/64] >> (i % 64) & 1)
		dirty[i/64] |= 1 << (i % 64)
	}
	for i := range g.blocks {
		soil(i)
	}
	for i, restart := 0, len(g.blocks); count > 0; {
		if i >= len(g.blocks) {
			i, restart = restart, len(g.blocks)
		}
		rest := dirty[i/64] >> (i % 64)
		if rest == 0 {
			i = i&^63 + 64
			continue
		}
		i += bits.TrailingZeros64(rest)
		dirty[i/64] &^= 1 << (i % 64)
		count--
		if b := &g.blocks[i]; g.walk(i) {
			for _, next := range b.succs {
				if int(next) > i {
					soil(int(next))
				} else if g.loopBack(&g.blocks[next], b.out) {
					soil(int(next))
					restart = min(restart, int(next))
				}
			}
		}
		i++
	}
}

func (g *graph) loopBack(head *block, s *state) bool {
	if head.looped == nil {
		head.looped = new(state)
	}
	return head.looped.merge(g.model, s)
}

// walk runs a block from what its predecessors leave, and reports whether what it leaves has changed.
func (g *graph) walk(index int) bool {
	b, s := &g.blocks[index], &g.state
	s.reset()
	for _, pred := range b.preds {
		if out := g.blocks[pred].out; b.afterCall && int(pred) == index-1 {
			g.returnTo(s, out)
		} else {
			s.merge(g.model, out)
		}
	}
	if b.looped != nil {
		s.merge(g.model, b.looped)
	}
	b.insertions, b.violations = b.insertions[:0], b.violations[:0]
	for i := b.first; i < b.end; i++ {
		g.run(b, &g.facts[i], i)
	}
	if len(b.succs) == 0 {
		return false
	}
	s.recent.settle(g.model)
	if b.out == nil {
		b.out = new(state)
	} else if b.out.equal(s) {
		return false
	}
	b.out.set(s)
	return true
}

// returnTo adds to s what is left of the state at a call when it returns.
func (g *graph) returnTo(s, atCall *state) {
	s.outstanding.busy |= atCall.outstanding.busy & (1 << vectorStores)
	s.workarounds.watched.merge(atCall.workarounds.watched)
	if g.model.cautious && g.model.is(rdna4) {
		s.workarounds.watched = scalarSet{^uint64(0), ^uint64(0)}
	}
}

// run takes the state past f, and past whatever must come before it.
func (g *graph) run(b *block, f *Facts, at int) {
	m, s := g.model, &g.state
	for s.mayLack(f) || m.cautious && s.outstanding.busy != 0 {
		p, found := s.problem(m, f)
		if !found {
			break
		}
		if !m.cautious && f == &g.facts[at] {
			b.violations = append(b.violations, m.violation(f, &p))
		}
		var buf [4]encoding.Raw
		for _, r := range m.appendRemedy(buf[:0], f, &p) {
			g.run(b, g.describeRemedy(r, at), at)
			if m.cautious {
				b.insertions = append(b.insertions, Insertion{at, r})
			}
		}
	}
	s.advance(m, f)
}

func (g *graph) describeRemedy(r encoding.Raw, at int) *Facts {
	f := new(Facts)
	g.model.describe(f, r, at, false)
	return f
}
