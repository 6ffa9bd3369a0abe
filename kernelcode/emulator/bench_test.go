package emulator_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

// timeRun returns how long a launch takes, by [llvmtest.Time].
func timeRun(b *testing.B, p *emulator.Program, l emulator.Launch) (took time.Duration, stats emulator.Stats) {
	var err error
	took = llvmtest.Time(func() { stats, err = p.Run(b.Context(), l) })
	if err != nil {
		b.Fatal(err)
	}
	return took, stats
}

// fastestRun returns the time of the fastest run.
func fastestRun(b *testing.B, p *emulator.Program, l emulator.Launch) time.Duration {
	fastest, instructions := time.Duration(math.MaxInt64), uint64(0)
	for b.Loop() {
		took, stats := timeRun(b, p, l)
		fastest, instructions = min(fastest, took), stats.Instructions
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

// nativeProduct prints the least processor time of a product of matrices, in nanoseconds. It keeps TILE×TILE sums in
// registers. With 1 it is the plain loop, in which each addition waits for the last.
const nativeProduct = `#include <stdio.h>
#include <time.h>
#define EACH _Pragma("unroll") for (int y = 0; y < TILE; y++) _Pragma("unroll") for (int x = 0; x < TILE; x++)
float a[N + TILE][N], b[N + TILE][N], c[N + TILE][N + TILE];
int main(void) {
	for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) a[i][j] = i + j, b[i][j] = i - j;
	clock_t least = 0;
	for (int round = 0; round < 3; round++) {
		clock_t start = clock();
		for (int i = 0; i < N; i += TILE) for (int j = 0; j < N; j += TILE) {
			float sum[TILE][TILE] = {};
			for (int k = 0; k < N; k++) EACH sum[y][x] += a[i + y][k] * b[j + x][k];
			EACH c[i + y][j + x] = sum[y][x];
		}
		clock_t took = clock() - start;
		if (round == 0 || took < least) least = took;
	}
	printf("%.0f", least * 1e9 / CLOCKS_PER_SEC);
}`

const gemmSide = 512

// gemmForGFX12 ports the kernel to a WMMA whose lanes hold half a row each, and eight neighbours of a column of the result.
var gemmForGFX12 = strings.NewReplacer("h16 frag", "h8 frag", "_f16_w32", "_f16_w32_gfx12", "grp * 8 : 0", "grp * 8 : grp * 16",
	"grp * 4 : grp)", "grp * 4 : grp * 8)", "W == 64 ? 1 : 2", "1")

func gemmLaunch(b *testing.B, target isa.Target, workers int) (*emulator.Program, emulator.Launch) {
	path := llvmtest.Shared(b, "kernels", "gemm.c")
	source := readFile(b, path)
	if target == isa.GFX1201 {
		source = []byte(gemmForGFX12.Replace(string(source)))
	}
	dev, p := load(b, compile(b, build{target, []string{"-I" + filepath.Dir(path)}}, source))
	halves, n, r := make([]uint16, 2*gemmSide*gemmSide), emulator.Value(uint32(gemmSide)), rand.New(rand.NewPCG(1, 2))
	for i := range halves { // of both signs, so that the host cannot predict a branch on them
		bits, _ := value.Half.Narrow(math.Float64bits(r.NormFloat64()))
		halves[i] = uint16(bits)
	}
	args := []emulator.Arg{emulator.Upload(dev, halves[:len(halves)/2]), emulator.Upload(dev, halves[len(halves)/2:]), dev.Alloc(len(halves)), n, n, n}
	return p, emulator.Launch{Grid: [3]int{gemmSide / 128 * 256, gemmSide / 128}, Group: [3]int{256}, Args: args, Workers: workers}
}

// BenchmarkVersusNativeGEMM reports how many times as long as a scalar product in float a GEMM takes, with all checks, in
// processor time on one core. It also reports the time that passes with the default number of workers. All take turns,
// and count their fastest.
func BenchmarkVersusNativeGEMM(b *testing.B) {
	peers := map[string]string{}
	for unit, tile := range map[string]int{"x-plain-time": 1, "x-tiled-time": 3} {
		peers[unit] = compileNatively(b, []byte(nativeProduct), "-O2", "-fno-vectorize", "-fno-slp-vectorize", fmt.Sprint("-DN=", gemmSide), fmt.Sprint("-DTILE=", tile))
	}
	for _, target := range []isa.Target{isa.GFX90A, isa.GFX942, isa.GFX1100, isa.GFX1201} {
		b.Run(target.String(), func(b *testing.B) {
			p, l := gemmLaunch(b, target, 0)
			var onOne, onAll []time.Duration
			theirs := map[string][]time.Duration{}
			for b.Loop() {
				for unit, peer := range peers {
					var took time.Duration
					text, err := exec.Command(peer).Output()
					if _, scanErr := fmt.Sscan(string(text), &took); err != nil || scanErr != nil {
						b.Fatal(err, scanErr)
					}
					theirs[unit] = append(theirs[unit], took)
				}
				l.Workers = 1
				took, _ := timeRun(b, p, l)
				l.Workers = 0
				start := time.Now()
				timeRun(b, p, l)
				onOne, onAll = append(onOne, took), append(onAll, time.Since(start))
			}
			for unit, times := range theirs {
				b.ReportMetric(float64(slices.Min(onOne))/float64(slices.Min(times)), unit)
			}
			b.ReportMetric(slices.Min(onOne).Seconds(), "cpu-s/run")
			b.ReportMetric(slices.Min(onAll).Seconds(), "s/default-run")
		})
	}
}

// BenchmarkRaceCheck reports how many times as long a kernel takes with the check for races as without, in processor time.
func BenchmarkRaceCheck(b *testing.B) {
	const items = 1 << 22
	for _, target := range []isa.Target{isa.GFX942, isa.GFX1100} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("%v/saxpy/workers=%d", target, workers), func(b *testing.B) {
				p, l := saxpyLaunch(b, target, items)
				l.Workers = workers
				costOfRaces(b, p, l)
			})
			b.Run(fmt.Sprintf("%v/gemm/workers=%d", target, workers), func(b *testing.B) {
				p, l := gemmLaunch(b, target, workers)
				costOfRaces(b, p, l)
			})
		}
	}
}

func saxpyLaunch(b *testing.B, target isa.Target, items int) (*emulator.Program, emulator.Launch) {
	dev, p := load(b, compile(b, build{target: target}, []byte(`__attribute__((amdgpu_kernel)) void saxpy(unsigned n, float a, float *x, float *y) {
		unsigned i = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
		if (i < n) y[i] = __builtin_fmaf(a, x[i], y[i]);
	}`)))
	x, y := dev.Alloc(4*items), dev.Alloc(4*items)
	for i := range items {
		x.Bytes()[4*i+3], y.Bytes()[4*i+3] = 0x3f, 0x40
	}
	return p, emulator.Launch{Grid: [3]int{items}, Group: [3]int{256}, Args: []emulator.Arg{emulator.Value(uint32(items)), emulator.Value(float32(2)), x, y}}
}

// costOfRaces lets the two take turns. The time includes that of collecting the garbage.
func costOfRaces(b *testing.B, p *emulator.Program, l emulator.Launch) {
	fastest := map[emulator.Checks]time.Duration{0: math.MaxInt64, emulator.CheckRaces: math.MaxInt64}
	for b.Loop() {
		for l.Skip = range fastest {
			runtime.GC()
			took, _ := timeRun(b, p, l)
			fastest[l.Skip] = min(fastest[l.Skip], took)
		}
	}
	b.ReportMetric(float64(fastest[0])/float64(fastest[emulator.CheckRaces]), "x-unchecked-time")
	b.ReportMetric(fastest[0].Seconds(), "cpu-s/run")
}

// BenchmarkRaceMemory runs saxpy over 1 GiB of buffers, and reports all the memory that the process has then taken.
func BenchmarkRaceMemory(b *testing.B) {
	p, l := saxpyLaunch(b, isa.GFX1100, 1<<27)
	fastestRun(b, p, l)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<30), "GiB")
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
