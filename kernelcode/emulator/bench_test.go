//go:build unix

package emulator_test

import (
	"fmt"
	"math"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

// cpuTime returns the processor time that this process has used, which leaves out that of the others.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// fastestRun returns the processor time of the fastest run.
func fastestRun(b *testing.B, p *emulator.Program, l emulator.Launch) time.Duration {
	fastest, instructions := time.Duration(math.MaxInt64), uint64(0)
	for b.Loop() {
		start := cpuTime(b)
		stats, err := p.Run(b.Context(), l)
		if err != nil {
			b.Fatal(err)
		}
		fastest, instructions = min(fastest, cpuTime(b)-start), stats.Instructions
	}
	b.ReportMetric(float64(fastest)/float64(instructions), "ns/instruction")
	return fastest
}

// BenchmarkVersusNative reports how many times as long as its scalar native build a kernel takes, on one core, with all checks.
func BenchmarkVersusNative(b *testing.B) {
	source := readFile(b, "testdata/arithmetic.c")
	native := compileNatively(b, source, "-O2", "-fno-vectorize", "-fno-slp-vectorize")
	for _, target := range []isa.Target{isa.GFX900, isa.GFX942, isa.GFX1100} {
		dev, p := load(b, compile(b, build{target: target}, source))
		for i, name := range []string{"integers", "singles", "doubles", "wide", "divides"} {
			b.Run(target.String()+"/"+name, func(b *testing.B) {
				var theirs time.Duration
				var sum uint32
				text, err := exec.Command(native, fmt.Sprint(i)).Output()
				if _, scanErr := fmt.Sscan(string(text), &theirs, &sum); err != nil || scanErr != nil {
					b.Fatal(err, scanErr)
				}
				out := dev.Alloc(4 * 128)
				ours := fastestRun(b, p, emulator.Launch{Kernel: name + "_kernel", Grid: [3]int{128}, Group: [3]int{128}, Args: []emulator.Arg{out}, Workers: 1})
				for _, v := range emulator.Download[uint32](out) {
					sum -= v
				}
				if sum != 0 {
					b.Error("the results differ")
				}
				b.ReportMetric(float64(ours)/float64(theirs), "x-native-time")
			})
		}
	}
}

// BenchmarkScaleGrid runs a kernel that only moves memory, on grids of two sizes and on one and two cores.
// ns/item is processor time, and ns/op the time that passes.
func BenchmarkScaleGrid(b *testing.B) {
	dev, p := load(b, assembleKernel(b, isa.GFX900, getBuffer+"v_lshl_add_u32 v2, s2, 8, v0; v_lshlrev_b32 v2, 2, v2;"+
		"global_load_dword v1, v2, s[20:21]; s_waitcnt vmcnt(0); v_add_u32 v1, 1, v1"+store))
	for _, c := range []struct{ items, workers int }{{100_000, 1}, {1_000_000, 1}, {1_000_000, 2}} {
		b.Run(fmt.Sprintf("items=%d/workers=%d", c.items, c.workers), func(b *testing.B) {
			b.ReportAllocs()
			fastest := fastestRun(b, p, emulator.Launch{Grid: [3]int{c.items}, Group: [3]int{256}, Args: []emulator.Arg{dev.Alloc(4 * c.items)}, Workers: c.workers})
			b.ReportMetric(float64(fastest)/float64(c.items), "ns/item")
		})
	}
}
