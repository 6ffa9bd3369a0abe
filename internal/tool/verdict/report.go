package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
)

// Title names a finding, in the words that a list of accepted differences matches.
func Title(d Direction, k Kind, cause string) string { return fmt.Sprintf("%s: %s: %s", d, k, cause) }

// Finding is a difference as a report shows it. An empty field is left out.
type Finding struct {
	Title, Target, Input string
	Library, Tool        string // their answers
	Command, Go          string // how to give each of them the input
	Hits                 int
	SeenIn, Silence      string
}

// String returns the title, and a line for each other field.
func (f Finding) String() string {
	var text strings.Builder
	text.WriteString(f.Title + "\n")
	for _, row := range [...]struct{ label, value string }{
		{"target", f.Target}, {"input", f.Input}, {"library", f.Library}, {"tool", f.Tool}, {"command", f.Command},
		{"go", f.Go}, {"hits", fmt.Sprint(f.Hits)}, {"seen in", f.SeenIn}, {"silence", f.Silence},
	} {
		if row.value != "" {
			fmt.Fprintf(&text, "  %-8s %s\n", row.label+":", strings.ReplaceAll(row.value, "\n", "\n           "))
		}
	}
	return text.String()
}

// Abridge lists the first few names, and counts the others.
func Abridge(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Count returns a number with its noun, in the plural if need be.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OpsNamed returns the operations of a target that a stored report names.
func OpsNamed(t isa.Target, names []string) (ops []isa.Op, err error) {
	all := isa.Ops(t)
	for _, name := range names {
		i := slices.IndexFunc(all, func(op isa.Op) bool { return op.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("%.80q is no operation of %v", name, t)
		}
		ops = append(ops, all[i])
	}
	return ops, nil
}
