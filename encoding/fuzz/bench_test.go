package fuzz_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
)

// BenchmarkVersusAssembler compares the stream with llvm-mc assembling its instructions. Each side counts its fastest pass.
func BenchmarkVersusAssembler(b *testing.B) {
	const count, llvmRounds = 20_000, 5
	for _, target := range []isa.Target{isa.GFX803, isa.GFX90A, isa.GFX1030, isa.GFX1201} {
		b.Run(target.String(), func(b *testing.B) {
			g, fastest := generator(b, target, fuzz.Filter{}), time.Duration(math.MaxInt64)
			for b.Loop() {
				start, left := time.Now(), count
				for range g.Stream(1) {
					if left--; left == 0 {
						break
					}
				}
				fastest = min(fastest, time.Since(start))
			}
			theirs, err := llvmtest.TimeAssemble(target, linesThatLLVMTakes(b, g, count), llvmRounds)
			llvmtest.Check(b, err)
			ours := float64(fastest) / count
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "ns/instruction")
			b.ReportMetric(theirs.Nanoseconds(), "llvm-ns/instruction")
			b.ReportMetric(theirs.Nanoseconds()/ours, "x-llvm")
		})
	}
}

func linesThatLLVMTakes(b *testing.B, g *fuzz.Generator, count int) (taken []string) {
	var lines []string
	for _, r := range first(count, g.Stream(1)) {
		lines = append(lines, r.String())
	}
	answers, err := llvmtest.Assemble(g.Target(), lines)
	llvmtest.Check(b, err)
	for i, a := range answers {
		if a.OK() {
			taken = append(taken, lines[i])
		}
	}
	return taken
}

func BenchmarkScaleRun(b *testing.B) {
	g := generator(b, isa.GFX1100, fuzz.Filter{})
	for _, count := range []int{fuzz.DefaultCount, 10 * fuzz.DefaultCount} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := fuzz.Run(b.Context(), g, fuzz.Library(), fuzz.Options{Count: count, Jobs: 1}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
