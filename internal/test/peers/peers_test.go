package peers

import (
	"math"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
)

// race runs both sides in turn, and reports each one's least [llvmtest.Time] for a unit of work, and their ratio.
func race(b *testing.B, unit string, units int, ours, theirs func()) {
	fastest := [2]time.Duration{math.MaxInt64, math.MaxInt64}
	for b.Loop() {
		for side, run := range [...]func(){ours, theirs} {
			fastest[side] = min(fastest[side], llvmtest.Time(run))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(fastest[0])/float64(units), "ns/"+unit)
	b.ReportMetric(float64(fastest[1])/float64(units), "mgpusim-ns/"+unit)
	b.ReportMetric(float64(fastest[1])/float64(fastest[0]), "x-mgpusim")
}
