package emulator

import "github.com/amdgpu/amdgpu/internal/machine/hazard"

// Rules is a selection of the rules for waits and hazards, which docs/hazards.md lists by name. Make one with
// [ParseRules]. The zero value is the default: the rules that have evidence behind them, and that no shipped code
// contradicts.
type Rules hazard.Rules

// ParseRules reads a list of names between commas, from left to right. A name is that of a rule, or one of the groups
// "waits", "wait-states", "workarounds", "errata" and "default", which stand for their default rules, or "all" or "none".
// After a minus it removes. A list that starts with a sign changes the default, and any other starts from no rule:
//
//	waits                 only the waits for counters
//	-dpp-source           the default, less one rule
//	+flat-wait            the default, and one of the rules that are there on request
//	all,-wait-states      all that the kernel builder follows, less every rule for wait states
func ParseRules(list string) (Rules, error) {
	r, err := hazard.ParseRules(list)
	return Rules(r), err
}

// String returns a list that [ParseRules] turns into r.
func (r Rules) String() string { return hazard.Rules(r).String() }

// MarshalText is [Rules.String].
func (r Rules) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText is [ParseRules]. After an error r is unchanged.
func (r *Rules) UnmarshalText(list []byte) error {
	parsed, err := ParseRules(string(list))
	if err == nil {
		*r = parsed
	}
	return err
}
