package hazard

import (
	"cmp"
	"math/bits"
	"slices"
)

// A rowSet has a bit for each of a model's rows.
type rowSet uint64

func (m *model) chooseRows(table []row) {
	for i := range table {
		r := &table[i]
		if !m.is(r.on) || m.blame(r.rule) == noRule {
			continue
		}
		for trait := range m.opensBy {
			m.opensBy[trait] |= rowSet(r.first.is>>trait&1) << len(m.rows)
			m.closesBy[trait] |= rowSet(r.second.is>>trait&1) << len(m.rows)
		}
		if r.first == mfmaResult {
			m.aboutResults |= 1 << len(m.rows)
		}
		if r.rule == laneEXEC {
			m.aboutEXEC |= 1 << len(m.rows)
		}
		m.rows = append(m.rows, r)
	}
}

func (m *model) rowsOf(f *Facts) (opens, closes rowSet) {
	for t := uint64(f.traits); t != 0; t &= t - 1 {
		trait := bits.TrailingZeros64(t)
		opens, closes = opens|m.opensBy[trait], closes|m.closesBy[trait]
	}
	for rest := opens; rest != 0; rest &= rest - 1 {
		if i := rest.lowest(); !m.rows[i].first.fits(f) {
			opens &^= 1 << i
		}
	}
	for rest := closes; rest != 0; rest &= rest - 1 {
		if i := rest.lowest(); !m.rows[i].second.fits(f) {
			closes &^= 1 << i
		}
	}
	return opens, closes
}

func (s rowSet) lowest() int { return bits.TrailingZeros64(uint64(s)) }

func (s *side) fits(f *Facts) bool {
	var files role
	if s.role&written != 0 {
		files = f.writes
	}
	if s.role&anyUse&^written != 0 {
		files |= f.reads
	}
	return !f.is(s.isNot) && (s.role == 0 || files&s.role != 0)
}

// A demand is a number of wait states, and the register that needs them.
type demand struct {
	states int
	about  use
}

// between returns what the row wants between two instructions that fit it: by its strictest source, and by default.
func (r *row) between(m *model, first, second *Facts) (all, least demand) {
	consider := func(p *pair, about use) {
		n := int(r.states)
		if r.count != nil {
			n = r.count(*p)
		}
		if n > all.states {
			all = demand{n, about}
		}
		if r.least != nil && !m.inserts {
			n = min(n, r.least(*p))
		}
		if n > least.states {
			least = demand{n, about}
		}
	}
	if r.second.role == 0 {
		consider(&pair{m: m, first: first, second: second}, use{first.find(r.first.role), read})
		return all, least
	}
	if !first.touches.meets(second.touches) {
		return all, least
	}
	for _, a := range first.all() {
		if !a.role.matches(r.first.role) || !a.sketch().meets(second.touches) {
			continue
		}
		for _, b := range second.all() {
			if !a.overlaps(b.span) || !b.role.matches(r.second.role) {
				continue
			}
			about := use{a.common(b.span), b.role}
			if r.second.role&anyUse == written {
				about.role = written
			}
			consider(&pair{m, first, second, a, b}, about)
		}
	}
	return all, least
}

// longestRule is the most wait states that any rule asks for.
const longestRule = 20

// A past instruction is one that may still need wait states after it.
type past struct {
	facts *Facts
	end   int64  // the clock just after it
	slack int64  // and the slack
	opens rowSet // those of its rows that still count
	// replaced says that it wrote EXEC, and that the scalar ALU has written EXEC since.
	replaced bool
}

// recent holds the instructions that opened a rule, the latest last.
type recent struct {
	clock int64  // counts wait states
	slack int64  // counts the time that they last beyond that
	open  rowSet // the rows that they opened, less some that have run out
	list  []past
}

func (h *recent) advance(m *model, f *Facts) {
	h.clock, h.slack = h.clock+int64(f.states), h.slack+int64(f.slack)
	if h.open&m.aboutEXEC != 0 && f.writes&exec != 0 && f.is(salu) && !m.inserts {
		for i := range h.list {
			h.list[i].replaced = h.list[i].opens&m.aboutEXEC != 0
		}
	}
	if f.opens != 0 {
		if len(h.list) == cap(h.list) {
			h.makeRoom()
		}
		if f.is(mfma) {
			h.overwrite(m, f)
		}
		h.open |= f.opens
		h.list = append(h.list, past{})
		p := &h.list[len(h.list)-1] // to copy a literal, the host would wait for its stores
		p.facts, p.end, p.slack, p.opens = f, h.clock, h.slack, f.opens
	}
}

// overwrite ends the rules about the results that f replaces, since MFMAs finish in order.
func (h *recent) overwrite(m *model, f *Facts) {
	for i := len(h.list) - 1; i >= 0 && h.clock-h.list[i].end < longestRule; i-- {
		if p := &h.list[i]; p.facts.is(mfma) && f.uses[0].covers(p.facts.uses[0].span) {
			p.opens &^= m.aboutResults
		}
	}
}

func (h *recent) makeRoom() {
	first := len(h.list)
	for first > 0 && h.clock-h.list[first-1].end < longestRule {
		first--
	}
	h.list = h.list[:copy(h.list, h.list[first:])]
	h.list = slices.Grow(h.list, 3*len(h.list))
}

// missingStates returns the wait states that f lacks.
func (h *recent) missingStates(m *model, f *Facts) (p problem, found bool) {
	for rest := f.closes & h.open; rest != 0; rest &= rest - 1 {
		number := rest.lowest()
		r, live := m.rows[number], false
		for i := len(h.list) - 1; i >= 0; i-- {
			first, passed := h.list[i].facts, int(min(h.clock-h.list[i].end, longestRule))
			if passed >= int(r.states) {
				break
			}
			if h.list[i].opens>>number&1 == 0 {
				continue
			}
			live = true
			all, least := r.between(m, first, f)
			if all.states-passed <= p.states || r.after != 0 && (passed == 0 || !h.justRan(r.after)) {
				continue
			}
			rule, about := m.blame(r.rule), least.about
			slack := when(r.timed, int(min(h.slack-h.list[i].slack, longestRule)))
			if least.states <= passed+slack+min(slack, 1) || r.rule == laneEXEC && h.list[i].replaced {
				rule, about = r.rule.strict(), all.about
			}
			if m.on[rule] {
				p = problem{kind: MissingWaitStates, rule: rule, cause: first, use: about, states: all.states - passed, needed: all.states}
			}
		}
		if !live {
			h.open &^= 1 << number
		}
	}
	return p, p.states > 0
}

// justRan reports whether the last instruction can have one of the traits.
func (h *recent) justRan(t traits) bool {
	for i := len(h.list) - 1; i >= 0 && h.list[i].end == h.clock; i-- {
		if h.list[i].facts.is(t) {
			return true
		}
	}
	return false
}

// settle drops what has run out and sets the clock to zero, so that paths can be compared.
func (h *recent) settle(m *model) {
	left := h.list[:0]
	h.open = 0
	for _, p := range h.list {
		p.end, p.slack = p.end-h.clock, max(p.slack-h.slack, -longestRule)
		if open := m.stillOpen(p); open != 0 {
			left, h.open = append(left, p), h.open|open
		}
	}
	h.list, h.clock, h.slack = left, 0, 0
}

func (m *model) stillOpen(p past) (open rowSet) {
	for rest := p.opens; rest != 0 && p.end > -longestRule; rest &= rest - 1 {
		if i := rest.lowest(); int64(m.rows[i].states) > -p.end {
			open |= 1 << i
		}
	}
	return open
}

// merge adds the instructions of another settled path, and reports whether any is new.
func (h *recent) merge(m *model, other *recent) bool {
	grew := false
	for _, p := range other.list {
		open := m.stillOpen(p)
		covers := func(q past) bool {
			return q.end >= p.end && q.slack >= p.slack && (p.replaced || !q.replaced) && open&^q.opens == 0 && m.standsFor(q.facts, p.facts, open)
		}
		if !slices.ContainsFunc(h.list, covers) {
			at, _ := slices.BinarySearchFunc(h.list, p.end+1, func(q past, end int64) int { return cmp.Compare(q.end, end) })
			h.list, h.open, grew = slices.Insert(h.list, at, p), h.open|open, true
		}
	}
	return grew
}

// standsFor reports whether the rules ask as much after f as after g. It bounds the list where many paths meet.
func (m *model) standsFor(f, g *Facts, rows rowSet) bool {
	if f == g {
		return true
	}
	if f.passes != g.passes || f.hwreg != g.hwreg || !m.inserts && (f.traits^g.traits)&(selectsLane|permutesLanes|movesNothing) != 0 ||
		g.is(dot|mfma|setsVSkip) && (f.raw.Op() != g.raw.Op() || f.raw.Family() != g.raw.Family()) {
		return false
	}
	for ; rows != 0; rows &= rows - 1 {
		pattern := m.rows[rows.lowest()].first.role
		for _, u := range g.all() {
			if u.role.matches(pattern) && !slices.Contains(f.all(), u) {
				return false
			}
		}
	}
	return true
}
