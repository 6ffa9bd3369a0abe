package fuzz

import (
	"context"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
)

// conclude turns the classes of a run into findings.
// If the tool cannot be asked any more, it makes do with the inputs that it has.
func (r *run) conclude(ctx context.Context) []Finding {
	groups := r.minimalGroups(ctx)
	findings := make([]Finding, len(groups))
	for i, lines := range r.suggest(ctx, groups) {
		findings[i] = r.newFinding(groups[i], lines)
	}
	return findings
}

// minimalGroups returns the groups of the classes that the user's list lacks, each with a minimal class first.
func (r *run) minimalGroups(ctx context.Context) [][]*class {
	classes := absorbEchoes(r.findCauses(ctx))
	for {
		classes = slices.DeleteFunc(classes, r.silence)
		var leads []*class
		groups := group(classes)
		for _, g := range groups {
			if !g[0].minimal {
				leads = append(leads, g[0])
			}
		}
		if len(leads) == 0 {
			return groups
		}
		r.refine(ctx, leads)
		slices.SortStableFunc(classes, compareClasses)
	}
}

// silence reports whether the user's list has a class, and counts it if so.
func (r *run) silence(c *class) bool {
	isListed := r.acceptedByCause.lists(c)
	if isListed {
		r.report.Silenced += c.hits
	}
	return isListed
}

// refine minimizes classes. That can show a crash to have another cause than it seemed.
func (r *run) refine(ctx context.Context, classes []*class) {
	hits := make([]*hit, len(classes))
	for i, c := range classes {
		hits[i] = c.simplest
	}
	for i, minimal := range r.minimize(ctx, hits) {
		refined := r.newClass(minimal)
		refined.hits, refined.minimal = classes[i].hits, true
		*classes[i] = *refined
	}
}

// absorbEchoes removes what follows from another class: once an operation goes wrong with any operands, so do its
// near misses.
func absorbEchoes(classes []*class) []*class {
	type place struct {
		Direction
		site
	}
	broken := map[place]*class{}
	return slices.DeleteFunc(classes, func(c *class) bool {
		at := place{c.direction, c.site}
		if cause := broken[at]; cause != nil && c.flaw != "" && (c.simplest.got.failure == nil || c.kind == cause.kind) {
			cause.hits += c.hits
			return true
		}
		if c.isUnconditional() {
			broken[at] = c
		}
		return false
	})
}

// group joins the classes that seem to have one cause. It keeps their order.
func group(classes []*class) [][]*class {
	// Classes of one symptom and cause belong together. But where the cause is just the operation, it takes more:
	// the same operation, or the same change to the answer in one family. Across families, a refusal's words say too little.
	type tie struct {
		symptom
		cause, signature string
		op               isa.Op
		family           isa.Family
	}
	singles := make([][]*class, len(classes))
	for i := range classes {
		singles[i] = classes[i : i+1]
	}
	groups := join(singles, func(g []*class) []tie {
		c := g[0]
		if !c.isUnconditional() {
			return []tie{{symptom: c.symptom, cause: c.cause}}
		}
		ties := []tie{{symptom: c.symptom, signature: signature(c.simplest), family: c.family}}
		for _, op := range c.ops {
			if op != 0 {
				ties = append(ties, tie{symptom: c.symptom, op: op})
			}
		}
		return ties
	})
	// All that goes wrong in one operation alone is taken for one fault.
	groups = join(groups, commonOps)
	for _, g := range groups {
		slices.SortFunc(g, compareClasses)
	}
	return groups
}

// commonOps returns the operations that all of some classes have.
func commonOps(classes []*class) []isa.Op {
	ops := classes[0].ops
	return slices.DeleteFunc(ops[:], func(op isa.Op) bool {
		return op == 0 || slices.ContainsFunc(classes, func(c *class) bool { return c.ops[0] != op && c.ops[1] != op })
	})
}

// join merges the groups that share a tie, or are linked by others that do.
func join[Tie comparable](groups [][]*class, ties func([]*class) []Tie) [][]*class {
	parent, first := make([]int, len(groups)), map[Tie]int{}
	root := func(i int) int {
		for parent[i] != i {
			parent[i], i = parent[parent[i]], parent[i]
		}
		return i
	}
	for i, g := range groups {
		parent[i] = i
		for _, tie := range ties(g) {
			if _, seen := first[tie]; !seen {
				first[tie] = i
			}
			a, b := root(i), root(first[tie])
			parent[max(a, b)] = min(a, b)
		}
	}
	joined := make([][]*class, len(groups))
	for i, g := range groups {
		joined[root(i)] = append(joined[root(i)], g...)
	}
	return slices.DeleteFunc(joined, func(g []*class) bool { return g == nil })
}

// particulars matches what differs between two messages of one fault: mnemonics and numbers.
var particulars = regexp.MustCompile(`\w+_\w+|0x[0-9a-f]+|\d+`)

// signature describes how an answer differs from the library's, in a way that does not depend on the operation.
func signature(h *hit) string {
	switch h.kind {
	case OtherBytes:
		want, flipped := h.raw.Append(nil), slices.Clone(h.got.Code)
		if len(want) != len(flipped) {
			return "another length"
		}
		for i := range flipped {
			flipped[i] ^= want[i]
		}
		return hex.EncodeToString(flipped)
	case OtherText:
		want, got := h.text, oneLine(h.got.Text)
		same := commonPrefix(want, got)
		want, got = want[same:], got[same:]
		for want != "" && got != "" && want[len(want)-1] == got[len(got)-1] {
			want, got = want[:len(want)-1], got[:len(got)-1]
		}
		return "-" + firstWord(want) + " +" + firstWord(got)
	case RefusesLegal:
		return "refused: " + particulars.ReplaceAllString(strings.ReplaceAll(h.got.Message, firstWord(h.text), ""), "")
	}
	return particulars.ReplaceAllString(h.got.failure.Error(), "")
}

func firstWord(text string) string {
	word, _ := cutWord(text)
	return word
}
