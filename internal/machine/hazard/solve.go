package hazard

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// A solver carries the rules' state along all paths of the wave through a program.
type solver struct {
	f      *mir.Func
	graph  mir.Graph
	model  *model
	facts  []Facts // of the instructions, without the marks between them
	blocks []block // one for each of the graph's

	paths      *paths // nil unless some are known to be impossible
	state      state
	remedies   map[remedyKey][]Facts
	dirty      []uint64
	insertions []Insertion
	mendsOld   bool // something is missing between two instructions that are not flagged as inserted
}

// A block is what the solver knows of one of the graph's.
type block struct {
	first, end int // in the facts
	// looped is what backward branches have brought here. It only grows, which makes the search end.
	looped state
	out    state
	walked bool

	insertions []Insertion
	violations []Violation
}

// solvers keeps their memory, since allocating it would take half of a small kernel's time.
var solvers = sync.Pool{New: func() any { return &solver{remedies: map[remedyKey][]Facts{}} }}

func (g *solver) release() {
	g.f = nil
	solvers.Put(g)
}

func (g *solver) load(f *mir.Func, m *model) {
	g.f, g.model, g.facts = f, m, reuse.Emptied(g.facts, len(f.Code))
	g.graph.Build(f, mir.WavePath)
	g.blocks = reuse.Emptied(g.blocks, len(g.graph.Blocks))[:len(g.graph.Blocks)]
	var closed rowSet
	var present traits
	isGlobal := f.FlatIsGlobal || !m.on[flatWait] && !namesAperture(f)
	for i := range g.blocks {
		b, span := &g.blocks[i], &g.graph.Blocks[i]
		b.first, b.walked = len(g.facts), false
		b.looped.reset()
		for at := span.First; at <= span.Last; at++ {
			if x := &f.Code[at]; x.IsReal() {
				facts := reuse.Next(&g.facts)
				g.model.describe(facts, encoding.Raw(x.Raw), int(at), isGlobal)
				present |= facts.traits
				if closed |= facts.closes; at == span.Last && !span.IsExit() && !x.Op().Is(isa.Call) {
					facts.traits &^= leaves // it is known where it leads
				}
			}
		}
		b.end = len(g.facts)
	}
	vgprs := -1
	for i := range g.facts {
		f := &g.facts[i]
		if !f.is(mfma | accRead | accWrite) { // these can matter as the instruction between two others
			f.opens &= closed
		}
		if f.is(feedsDual) && present&likeSources == 0 {
			f.traits &^= feedsDual
			f.eventful = m.isEventful(f)
		}
		if f.erratum == shiftAmount {
			if vgprs < 0 {
				vgprs = leastAllocation(g.facts)
			}
			f.allocate(vgprs)
		}
	}
}

// namesAperture reports whether the code can make a flat address of LDS, and has a flat instruction.
func namesAperture(f *mir.Func) bool {
	isFlat := func(x mir.Inst) bool {
		return x.IsReal() && x.Op().IsAny(isa.Load|isa.Atomic) && x.Effects().Space == access.Flat
	}
	return slices.ContainsFunc(f.Code, isFlat) && slices.ContainsFunc(f.Code, func(x mir.Inst) bool {
		var room [effects.MaxRegisters]value.Value
		return x.IsReal() && slices.ContainsFunc(engine.AppendValues(room[:0], x.Raw), func(v value.Value) bool {
			return v.Kind() == value.Special && value.SpecialID(v.Bits()) == value.SharedBase
		})
	})
}

// solve walks the blocks in order, and again those whose start has changed, until none has.
func (g *solver) solve() {
	g.dirty = reuse.Zeroed(g.dirty, (len(g.blocks)+63)/64)
	dirty, count := g.dirty, 0
	markDirty := func(i int) {
		count += int(^dirty[i/64] >> (i % 64) & 1)
		dirty[i/64] |= 1 << (i % 64)
	}
	for i := range g.blocks {
		markDirty(i)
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
		if b := &g.blocks[i]; g.walk(int32(i)) {
			for next := range g.graph.Succs(int32(i), mir.WavePath) {
				if int(next) > i {
					markDirty(int(next))
				} else if g.blocks[next].looped.merge(g.model, &b.out) {
					markDirty(int(next))
					restart = min(restart, int(next))
				}
			}
		}
		i++
	}
}

// walk runs a block from what its predecessors leave, and reports whether what it leaves has changed.
func (g *solver) walk(index int32) bool {
	b, s := &g.blocks[index], &g.state
	s.reset()
	for pred := range g.graph.Preds(index, mir.WavePath) {
		switch from := &g.blocks[pred]; {
		case pred >= index:
		case pred == index-1 && from.end > 0 && g.facts[from.end-1].raw.Op().Is(isa.Call):
			g.returnTo(s, &from.out)
		default:
			s.merge(g.model, &from.out)
		}
	}
	s.merge(g.model, &b.looped)
	if g.paths != nil {
		g.paths.prune(&s.outstanding, index)
	}
	b.insertions, b.violations = b.insertions[:0], b.violations[:0]
	for i := b.first; i < b.end; i++ {
		if g.model.inserts && g.facts[i].is(startsClause) {
			for member := i + 1; member < g.clauseEnd(i); member++ { // no wait may stand inside
				g.prepare(b, &g.facts[member], i)
			}
		}
		g.run(b, &g.facts[i], i)
	}
	if g.graph.Blocks[index].IsExit() {
		return false
	}
	s.recent.settle(g.model)
	if b.walked && b.out.equal(s) {
		return false
	}
	b.walked = true
	b.out.set(s)
	return true
}

// returnTo adds to s what is left of the state at a call when it returns.
func (g *solver) returnTo(s, atCall *state) {
	s.outstanding.busy |= atCall.outstanding.busy & (1 << vectorStores)
	s.workarounds.watched.merge(atCall.workarounds.watched)
	if g.model.on[sgprWriteStrict] && g.model.is(rdna4) {
		s.workarounds.watched = scalarSet{^uint64(0), ^uint64(0)}
	}
}

// run takes the state past f, and past whatever must come before it.
func (g *solver) run(b *block, f *Facts, at int) {
	g.prepare(b, f, at)
	if f.erratum != noRule {
		b.violations = append(b.violations, erratum(f, f.erratum))
	}
	g.state.advance(g.model, f)
}

// prepare takes the state past whatever must come before f, and puts that before the instruction with the index at.
func (g *solver) prepare(b *block, f *Facts, at int) {
	m, s := g.model, &g.state
	for s.mayLack(m, f) {
		p, found := s.problem(m, f)
		if !found {
			break
		}
		if !m.inserts && f == &g.facts[at] {
			b.violations = append(b.violations, m.violation(f, &p))
		}
		g.mendsOld = g.mendsOld || f == &g.facts[at] && g.isOld(f) && (p.cause == nil || g.isOld(p.cause))
		remedy := g.remedy(f, &p)
		for i := range remedy {
			g.run(b, &remedy[i], at)
			if m.inserts {
				b.insertions = append(b.insertions, Insertion{g.facts[at].at, remedy[i].raw})
			}
		}
	}
}

// isOld reports whether f is an instruction of the code that nothing has inserted. A remedy is none.
func (g *solver) isOld(f *Facts) bool {
	return f.at < len(g.f.Code) && encoding.Raw(g.f.Code[f.at].Raw) == f.raw && !g.f.Code[f.at].Is(mir.Inserted)
}

// clauseEnd returns the index after the last instruction of the clause that the s_clause at i starts.
func (g *solver) clauseEnd(i int) int {
	const lengthBits = 63
	return min(i+2+int(g.facts[i].immediate()&lengthBits), len(g.facts))
}

// A remedyKey holds all that decides a wait or a run of s_nop.
type remedyKey struct {
	model  *model
	wait   waitList
	states uint8
	settle aluCounters
}

// remedy describes the instructions that solve f's problem.
func (g *solver) remedy(f *Facts, p *problem) []Facts {
	key := remedyKey{model: g.model, wait: p.wait, states: uint8(p.states), settle: p.settle}
	all, known := g.remedies[key]
	if known {
		return all
	}
	code := g.model.appendRemedy(nil, f, p)
	all = make([]Facts, len(code))
	for i, r := range code {
		g.model.describe(&all[i], r, f.at, false)
	}
	if key != (remedyKey{model: g.model}) { // a move can cause a violation, and so needs its own place
		g.remedies[key] = all
	}
	return all
}
