package compute_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/monkey"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// misused builds what a monkey makes of a configuration, and prints each value so that none is dropped.
func misused(t *testing.T, c jit.Config, m *monkey.Monkey) *jit.Kernel {
	k := compute.New(c)
	id, out, other := k.GlobalID(compute.X), k.Buffer("out", compute.F32), newScene(isa.GFX900)
	x, halves := out.Load(id), out.As(compute.F16)
	m.Note(other.x, other.out, value{}, compute.Buffer{}, compute.Var{}, compute.Fragment{}, compute.Type(0), compute.Type(99), isa.S_NOP,
		math.MinInt, math.MaxInt, 1<<30, -1, 0, 3, 32, 1, 2, 16, math.NaN(), "", "a\n", "%v", "name", &jit.Data{Name: "data", Size: 64}, isa.V_ADD_F32, isa.V_BFE_U32,
		compute.Bool, compute.F8E4M3, compute.I8, compute.U16, compute.F32.Tile(), compute.BF16.Vector(3), compute.F64, compute.U64, compute.F16, compute.I32,
		halves.LoadA(num(0), num(16), 16, compute.RowMajor), halves.LoadB(num(0), num(16), 16, compute.ColumnMajor), k.Var(x), k.Var(id),
		k.LDS(compute.U32, 512), halves, out.As(compute.U32), out, k, compute.Int(math.MinInt64), compute.Float(math.Inf(1)), compute.Float(0.5), num(0), num(16),
		num(3).Div(num(2)), num(3).To(compute.U32), num(1).Lt(num(2)), num(1).As(compute.F16.Vector(2)), compute.Float(2).Sqrt(),
		k.TileRows(), halves.LoadVector(id, 4), id.To(compute.I64), k.WorkgroupID(compute.X), id.Lt(num(4)), x, id)
	m.Failed = func() bool { return k.Err() != nil || m.Calls[len(m.Calls)-1].Name == "Build" }
	m.After = func(c monkey.Call) {
		for _, result := range c.Results {
			if v, ok := result.Interface().(value); ok && v.Type().Len() > 0 {
				k.Printf("%v", v)
			}
		}
	}
	m.Play(k, k, k, x, x, x, out, compute.Var{}, compute.F32)
	kernel, err := k.Build()
	if (kernel == nil) == (err == nil) || err != nil && !errors.As(err, new(*jit.Error)) && !m.Called("Build") {
		t.Fatalf("%v: got %v after %v", c.Target, err, m.Calls)
	}
	return kernel
}

// printedBy returns the lines of a kernel that ends well. What a kernel does can be wrong, but not how it is compiled.
func printedBy(t *testing.T, kernel *jit.Kernel, m *monkey.Monkey) (lines []string, ok bool) {
	if kernel == nil {
		return nil, false
	}
	var gpu emulator.Device
	var output strings.Builder
	var args []any
	for _, a := range kernel.Metadata.Args {
		if a.ValueKind == "global_buffer" {
			args = append(args, emulator.Upload(&gpu, slices.Repeat([]float32{1, -2.5, 0, 3e9, 7}, 400)))
		} else if !strings.HasPrefix(a.ValueKind, "hidden") {
			args = append(args, emulator.Bytes(make([]byte, a.Size), 1))
		}
	}
	_, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{kernel.Target.WaveSize()}, Output: &output, MaxSteps: 3000}, args...)
	for _, kind := range []error{emulator.ErrMissingWait, emulator.ErrHazard, emulator.ErrRegister, emulator.ErrIllegal, emulator.ErrLaunch} {
		if errors.Is(err, kind) && !errors.Is(err, emulator.ErrLimit) {
			t.Fatalf("%v: %v after %v", kernel.Target, err, m.Calls)
		}
	}
	return slices.Sorted(strings.Lines(output.String())), err == nil
}

// Whatever is called, Build gives a kernel or an error with a place, and the kernel does the same with few registers.
func FuzzMisuse(f *testing.F) {
	for seed := range uint64(24) {
		f.Add(uint8(seed), monkey.Script(seed, 12))
	}
	f.Fuzz(func(t *testing.T, which uint8, script []byte) {
		target := targets()[int(which)%len(targets())]
		var results [][]string
		var last *monkey.Monkey
		for _, budget := range []int{0, 24} {
			var kernel *jit.Kernel
			monkey.Persist(script, func(m *monkey.Monkey) {
				kernel, last = misused(t, jit.Config{Target: target, Name: "k", WorkgroupSize: [3]int{target.WaveSize()}, MaxVGPRs: budget}, m), m
			})
			lines, ok := printedBy(t, kernel, last)
			if !ok {
				return
			}
			results = append(results, lines)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("%v: %.500q, and with few registers %.500q, after %v", target, results[0], results[1], last.Calls)
		}
	})
}
