package fuzz

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/known"
	"github.com/amdgpu/amdgpu/internal/source"
	"github.com/amdgpu/amdgpu/isa"
)

// Accepted is a list of differences that are no news. The zero value is empty.
type Accepted struct{ rules []rule }

type rule struct {
	title        []string // patterns for the direction, the kind and the cause
	ops, targets []string
	text         string // a pattern for the instruction, or ""
}

// ParseAccepted reads a list. Each line is the title of a finding, and can go on with operations, with targets,
// and with the text of the instruction:
//
//	# A comment.
//	disassembler: drops bits: ignored bits
//	assembler: refuses the legal: * | v_mfma_* v_accvgpr_*
//	*: crash: a misplaced literal | * | gfx9*
//	assembler: other bytes | * | * | *, |lit(*
//
// Each part is a pattern of [path.Match], in any letter case. A part that is left out matches everything. An operation
// matches by its name in package isa or its mnemonic, and a VOPD by either of its two.
//
// A line without a text is held against the minimal inputs. One with a text is held against each input as it comes, so its
// cause should start with a star. The text of bytes is what this library prints, or else what the tool does.
func ParseAccepted(text string) (Accepted, error) {
	var a Accepted
	for number, line := range source.Lines(source.TrimBOM(text)) {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		r, err := parseRule(line)
		if err != nil {
			return Accepted{}, fmt.Errorf("line %d: %w", number, err)
		}
		a.rules = append(a.rules, r)
	}
	return a, nil
}

func splitTitle(title string) []string {
	parts := strings.SplitN(strings.ToLower(title), ":", 3)
	for i := range parts {
		parts[i] = oneLine(parts[i])
	}
	return parts
}

func parseRule(line string) (rule, error) {
	columns := append(strings.SplitN(strings.ToLower(line), "|", 4), "", "", "") // the last can have bars
	words := func(column string) []string { return strings.Fields(strings.ReplaceAll(column, ",", " ")) }
	r := rule{splitTitle(columns[0]), words(columns[1]), words(columns[2]), oneLine(columns[3])}
	for _, pattern := range slices.Concat(r.title, r.ops, r.targets, []string{r.text}) {
		if _, err := path.Match(pattern, ""); err != nil {
			return rule{}, fmt.Errorf("%.80q: %w", pattern, err)
		}
	}
	switch {
	case !matchesAny(r.title[:1], directions...):
		return rule{}, fmt.Errorf("%.80q is no direction (there are %q)", r.title[0], directions)
	case len(r.title) > 1 && !matchesAny(r.title[1:2], kinds...):
		return rule{}, fmt.Errorf("%.80q is no kind (there are %q)", r.title[1], kinds)
	}
	return r, nil
}

// matchesAny reports whether any pattern matches any name, or there is no pattern.
func matchesAny[Name ~string](patterns []string, names ...Name) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name Name) bool {
			matches, _ := path.Match(pattern, string(name))
			return matches
		})
	})
}

// KnownInLLVM returns the differences of llvm-mc 22, which docs/llvm-differences.md explains.
func KnownInLLVM() Accepted {
	var lines []string
	for _, d := range known.Differences {
		lines = append(lines, d.Findings...)
	}
	a, err := ParseAccepted(strings.Join(lines, "\n"))
	if err != nil {
		panic(err) // the table is part of the program
	}
	return a
}

// And returns a list with the differences of both.
func (a Accepted) And(b Accepted) Accepted { return Accepted{slices.Concat(a.rules, b.rules)} }

// noOp stands in a list for the operation of bytes that have none.
const noOp = "none"

// about returns the rules that can concern a target: those with a text, and those without.
func (a Accepted) about(t isa.Target) (byText, byCause Accepted) {
	for _, r := range a.rules {
		switch {
		case !matchesAny(r.targets, t.String(), t.Processor().String()):
		case r.text != "":
			byText.rules = append(byText.rules, r)
		default:
			byCause.rules = append(byCause.rules, r)
		}
	}
	return byText, byCause
}

// lists reports whether a rule matches a class. It leaves the targets to [Accepted.about].
func (a Accepted) lists(c *class) bool {
	h, names := c.simplest, []string{noOp}
	if c.ops[0] != 0 {
		names = []string{c.ops[0].String(), c.ops[0].Mnemonic(h.target())}
	}
	if c.ops[1] != 0 {
		names = append(names, c.ops[1].String(), c.ops[1].Mnemonic(h.target()))
	}
	parts := [...]string{string(c.direction), string(c.kind), strings.ToLower(c.cause)}
	return slices.ContainsFunc(a.rules, func(r rule) bool {
		for i := range r.title {
			if !matchesAny(r.title[i:i+1], parts[i]) {
				return false
			}
		}
		return matchesAny(r.ops, names...) && (r.text == "" || matchesText(r.text, cmp.Or(h.text, h.got.Text)))
	})
}

// matchesText is path.Match for text, in which a slash is a letter like any other.
func matchesText(pattern, text string) bool {
	hide := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	matches, _ := path.Match(hide(pattern), hide(strings.ToLower(oneLine(text))))
	return matches
}

// acceptLine returns the line that silences a title. It names the operations if they are few.
func acceptLine(title string, ops []isa.Op, t isa.Target) string {
	const few = 8
	names := opNames(ops)
	if i := slices.Index(ops, 0); i >= 0 {
		names[i] = noOp
	}
	// "Any operands" says nothing without the operations.
	if len(ops) > few && !strings.Contains(title, causeAnyOperands) {
		names = []string{"*"}
	}
	return title + " | " + strings.Join(names, " ") + " | " + t.Processor().String()
}
