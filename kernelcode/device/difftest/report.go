package difftest

import (
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
)

// Report is the result of a [Run].
type Report struct {
	// Target and Seed are those of the run, and Device is the device's name.
	Target isa.Target `json:"target"`
	Device string     `json:"device"`
	Seed   uint64     `json:"seed"`
	// Instructions is how many were tried. Skipped counts those of them that the emulator or the device does not run.
	Instructions int `json:"instructions"`
	Skipped      int `json:"skipped"`
	// Approximate counts those whose reciprocal, root, exponential, logarithm, sine or cosine differs by no more than the
	// manuals allow. That is no finding.
	Approximate int `json:"approximate"`
	// Reached lists the operations that were compared, and Missed the generator's other operations of the ALUs.
	Reached []isa.Op `json:"-"`
	Missed  []isa.Op `json:"-"`
	// Findings has the gravest first.
	Findings []Finding `json:"findings"`
}

// String returns a summary: two lines for each finding, and the totals.
func (r Report) String() string {
	const opsShown = 3
	var text strings.Builder
	for i, f := range r.Findings {
		names := strings.Join(opNames(f.Ops[:min(len(f.Ops), opsShown)]), ", ")
		if len(f.Ops) > opsShown {
			names += fmt.Sprintf(" and %d more", len(f.Ops)-opsShown)
		}
		fmt.Fprintf(&text, "%3d. %s\n     %v  (%s)\n", i+1, f.Title(), f.Inst, strings.TrimSuffix(count(f.Hits, "hit")+" in "+names, " in "))
	}
	fmt.Fprintf(&text, "%v on %s, seed %d: %s in %s (%d of %d operations); %d skipped, %d approximate",
		r.Target, r.Device, r.Seed, count(len(r.Findings), "finding"), count(r.Instructions, "instruction"),
		len(r.Reached), len(r.Reached)+len(r.Missed), r.Skipped, r.Approximate)
	return text.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
