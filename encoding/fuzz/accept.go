package fuzz

import (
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
}

// ParseAccepted reads a list. Each line is the title of a finding, and can go on with operations and with targets:
//
//	# A comment.
//	disassembler: drops bits: ignored bits
//	assembler: refuses the legal: * | v_mfma_* v_accvgpr_*
//	*: crash: a misplaced literal | * | gfx9*
//
// Each part is a pattern of [path.Match], in any letter case. A part that is left out matches everything. An operation
// matches by its name in package isa or its mnemonic, and a VOPD by either of its two.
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
	columns := strings.Split(strings.ToLower(line), "|")
	if len(columns) > 3 {
		return rule{}, fmt.Errorf("it has %d columns; there are a title, operations and targets", len(columns))
	}
	columns = append(columns, "", "")
	words := func(column string) []string { return strings.Fields(strings.ReplaceAll(column, ",", " ")) }
	r := rule{splitTitle(columns[0]), words(columns[1]), words(columns[2])}
	for _, pattern := range slices.Concat(r.title, r.ops, r.targets) {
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

func (a Accepted) lists(title string, ops opPair, t isa.Target) bool {
	names := []string{noOp}
	if ops[0] != 0 {
		names = []string{ops[0].String(), ops[0].Mnemonic(t)}
	}
	if ops[1] != 0 {
		names = append(names, ops[1].String(), ops[1].Mnemonic(t))
	}
	parts := splitTitle(title)
	return slices.ContainsFunc(a.rules, func(r rule) bool {
		for i := range r.title {
			if !matchesAny(r.title[i:i+1], parts[i]) {
				return false
			}
		}
		return matchesAny(r.ops, names...) && matchesAny(r.targets, t.String(), t.Processor().String())
	})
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
