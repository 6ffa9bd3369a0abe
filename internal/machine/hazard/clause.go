package hazard

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/isa"
)

// A clause is a run of scalar memory instructions, or of vector memory ones. With XNACK a page fault runs all of it
// again, so if it has two or more, none may overwrite a source of any. Any other instruction ends it.
type clause struct {
	last          *Facts
	length        int
	reads, writes registerSet
}

type registerSet [regLDS / 64]uint64

func (s *registerSet) add(f *Facts, how role) {
	for _, u := range f.all() {
		if u.role&how == 0 {
			continue
		}
		for n, end := u.first/2, (u.end+1)/2; n < end; n++ {
			s[n/64%uint16(len(s))] |= 1 << (n % 64)
		}
	}
}

func (c *clause) continuedBy(f *Facts) bool { return c.last != nil && f.is(c.last.traits&(smem|vmem)) }

// llvmReach is how far back in a clause LLVM looks. The manuals set no limit.
const llvmReach = 5

func (c *clause) advance(m *model, f *Facts) {
	if c.last != nil && (!c.continuedBy(f) || c.length == llvmReach && !m.on[xnackClauseStrict]) {
		*c = clause{}
	}
	if f.is(smem | vmem) {
		c.last, c.length = f, c.length+1
		c.reads.add(f, read|kept)
		c.writes.add(f, written)
	}
}

// missingBreak reports whether the clause must end before f.
func (c *clause) missingBreak(m *model, f *Facts) (problem, bool) {
	if !c.continuedBy(f) || c.writes == (registerSet{}) {
		return problem{}, false
	}
	p := problem{kind: MissingWaitStates, rule: xnackClauseStrict, cause: c.last, states: 1, why: "is both read and written in a clause that XNACK can replay"}
	longer := *c
	longer.advance(m, f)
	for i := range longer.reads {
		if both := longer.reads[i] & longer.writes[i]; both != 0 {
			p.span = registers(64*i+bits.TrailingZeros64(both), 1)
			if m.target.XNACK() == isa.SettingOn && c.length <= llvmReach {
				p.rule = m.blame(xnackClause)
			}
			return p, true
		}
	}
	p.why = "follows loads in a clause that XNACK can replay"
	return p, m.on[xnackClauseStrict] && f.is(stores|toLDS) // it might change what the loads before it would read again
}

// merge takes the clause of another path. Only the path that falls through can have one, since a branch ends it.
func (c *clause) merge(other *clause) bool {
	if other.last == nil || *c == *other {
		return false
	}
	*c = *other
	return true
}
