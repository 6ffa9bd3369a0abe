package hazard

import (
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
)

// Sort returns a key that instructions share if the rules see little difference between them.
func Sort(r encoding.Raw) [2]uint64 {
	f := Rules{}.Describe(r, 0, 0)
	return [2]uint64{uint64(f.traits), uint64(f.writes&^sgpr)<<32 | uint64(f.queues)<<8 | uint64(f.passes)}
}

// Names returns the name of each rule, and whether it is there only on request.
func Names() map[string]bool {
	names := map[string]bool{}
	for r := vmemWait; r < numRules; r++ {
		names[r.String()] = rules[r].onRequest
	}
	return names
}

// All is every rule.
var All = allRules

// WithoutEachRule yields a name for each row of the tables of wait states, while that row is out of force.
func WithoutEachRule(yield func(string) bool) {
	for name, table := range map[string][]row{"stateRules": stateRules, "matrixRules": matrixRules} {
		for i, r := range table {
			table[i].on = 0
			clear(models.of)
			more := yield(fmt.Sprintf("%s[%d]", name, i))
			table[i] = r
			clear(models.of)
			if !more {
				return
			}
		}
	}
}

// DescribesAlike reports whether the facts of r are the same from its pattern as from scratch, for inserting and checking.
func DescribesAlike(r encoding.Raw) bool {
	for _, m := range []*model{inserting(r.Target()), checking(r.Target(), Rules{}), checking(r.Target(), allRules)} {
		var described, derived Facts
		m.describe(&described, r, 1, false)
		if m.derive(&derived, r, 1, false); described != derived {
			return false
		}
	}
	return true
}
