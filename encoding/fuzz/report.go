package fuzz

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/tool/verdict"
	"github.com/amdgpu/amdgpu/isa"
)

// Report is the result of a [Run].
type Report struct {
	// Target and Seed are those of the run.
	Target isa.Target
	Seed   uint64
	// Instructions is how many were tried, near misses included.
	Instructions int
	// Assembled and Disassembled count the inputs that the tool has answered. Zero means that it lacks the direction.
	Assembled, Disassembled int
	// Skipped counts the inputs that it has skipped, or was spared because others like them had made it crash or hang.
	Skipped int
	// Silenced counts the inputs whose difference is in [Options.Accepted], or is that of [Options.Baseline] too.
	Silenced int
	// Coverage says which operations and forms the legal instructions reached.
	Coverage *Coverage
	// Findings has first those of legal instructions, and then those of near misses, each with the gravest first.
	Findings []Finding
}

// String returns a summary: two lines for each finding, and the totals.
func (r Report) String() string {
	const opsShown = 3
	var text strings.Builder
	for i, f := range r.Findings {
		names := verdict.Abridge(opNames(f.Ops), opsShown)
		input, _, _ := strings.Cut(f.Input, "\n")
		fmt.Fprintf(&text, "%3d. %s\n     %s  (%s)\n", i+1, f.Title(), input, strings.TrimSuffix(verdict.Count(f.Hits, "hit")+" in "+names, " in "))
	}
	_, forms := r.shares()
	fmt.Fprintf(&text, "%v, seed %d: %s in %s (%d of %d forms); %d inputs assembled, %d disassembled, %d skipped, %d silenced",
		r.Target, r.Seed, verdict.Count(len(r.Findings), "finding"), verdict.Count(r.Instructions, "instruction"), forms.Reached, forms.Total,
		r.Assembled, r.Disassembled, r.Skipped, r.Silenced)
	return text.String()
}

type share struct {
	Reached int `json:"reached"`
	Total   int `json:"total"`
}

func (r Report) shares() (ops, forms share) {
	if r.Coverage != nil {
		ops.Reached, ops.Total = r.Coverage.Ops()
		forms.Reached, forms.Total = r.Coverage.Forms()
	}
	return ops, forms
}

// MarshalJSON returns an object with the fields' names in lower case.
func (r Report) MarshalJSON() ([]byte, error) {
	ops, forms := r.shares()
	return json.Marshal(struct {
		Target       isa.Target       `json:"target"`
		Seed         uint64           `json:"seed"`
		Instructions int              `json:"instructions"`
		Assembled    int              `json:"assembled"`
		Disassembled int              `json:"disassembled"`
		Skipped      int              `json:"skipped"`
		Silenced     int              `json:"silenced"`
		Coverage     map[string]share `json:"coverage"`
		Findings     []Finding        `json:"findings"`
	}{
		r.Target, r.Seed, r.Instructions, r.Assembled, r.Disassembled, r.Skipped, r.Silenced,
		map[string]share{"ops": ops, "forms": forms}, r.Findings,
	})
}

// UnmarshalJSON is the inverse of [Report.MarshalJSON], but that Coverage is nil: the JSON has only its totals.
func (r *Report) UnmarshalJSON(data []byte) error {
	type fields Report
	r.Coverage = nil
	return json.Unmarshal(data, &struct {
		*fields
		Coverage map[string]share
	}{fields: (*fields)(r)})
}
