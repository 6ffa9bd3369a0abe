package compute_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

func TestAccessStaysInItsArray(t *testing.T) {
	const length = 4
	accesses := map[string]func(k builder, b, out compute.Buffer, i value){
		"store": func(k builder, b, _ compute.Buffer, i value) { k.Store(b, i, i) },
		"load":  func(k builder, b, out compute.Buffer, i value) { k.Store(out, num(0), b.Load(i)) },
		"view":  func(k builder, b, _ compute.Buffer, i value) { k.Store(b.From(i).As(compute.U8), num(3), num(1)) },
		"swap":  func(k builder, b, _ compute.Buffer, i value) { k.Atomic(jit.AtomicSwap, b, i, i) },
	}
	for _, target := range []isa.Target{isa.GFX803, isa.GFX942, isa.GFX1201} {
		for space, reserve := range map[string]func(builder, compute.Type, int) compute.Buffer{"LDS": (*compute.Builder).LDS, "scratch": (*compute.Builder).Scratch} {
			for name, access := range accesses {
				if name == "swap" && space == "scratch" {
					continue
				}
				kernel := build(t, jit.Config{Target: target}, func(k builder) {
					var arrays [3]compute.Buffer
					for i := range arrays {
						k.SetPosition("array", i)
						arrays[i] = reserve(k, compute.I32, length)
						k.Store(arrays[i], num(0), k.Const(compute.I32.Vector(length), num(7)))
					}
					access(k, arrays[1], k.Buffer("out", compute.I32), k.Arg("i", compute.I32))
				})
				for _, i := range []int{-1, 0, length - 1, length} {
					var gpu emulator.Device
					_, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{1}}, gpu.Alloc(4), i)
					isCaught := errors.Is(err, emulator.ErrOutOfBounds) && strings.Contains(err.Error(), "of the array of array:1, which has 16 bytes")
					if isInside := i >= 0 && i < length; isInside && err != nil || !isInside && !isCaught {
						t.Errorf("%v: %s at %d in %s: got %v", target, name, i, space, err)
					}
				}
			}
		}
	}
}

func TestWhatIsReadOnlyIsNotWritten(t *testing.T) {
	type buffer = compute.Buffer
	data := &jit.Data{Name: "d", Size: 64, Writable: true}
	for name, c := range map[string]struct {
		views   func(k builder, b buffer, n value) (read, written buffer)
		isWrong bool
	}{
		"the same":      {func(_ builder, b buffer, _ value) (_, _ buffer) { return b.ReadOnly(), b }, true},
		"a part of it":  {func(_ builder, b buffer, n value) (_, _ buffer) { return b.ReadOnly().From(n), b.From(n).From(n) }, true},
		"the same part": {func(_ builder, b buffer, n value) (_, _ buffer) { return b.From(n).ReadOnly(), b.From(n) }, true},
		"bounded":       {func(_ builder, b buffer, n value) (_, _ buffer) { return b.Bounded(n).ReadOnly(), b.As(compute.F32) }, true},
		"the same data": {func(k builder, _ buffer, _ value) (_, _ buffer) {
			return k.Data(data, compute.U32).ReadOnly(), k.Data(data, compute.U32)
		}, true},
		"the part behind": {func(_ builder, b buffer, n value) (_, _ buffer) { return b.From(n).ReadOnly(), b }, false},
		"the part before": {func(_ builder, b buffer, n value) (_, _ buffer) { return b.Bounded(n).ReadOnly(), b.From(n) }, false},
		"another":         {func(k builder, b buffer, _ value) (_, _ buffer) { return b.ReadOnly(), k.Buffer("c", compute.U32) }, false},
	} {
		for order := range 4 {
			k := compute.New(jit.Config{Target: isa.GFX942, Name: "k"})
			read, written := c.views(k, k.Buffer("b", compute.U32), k.Arg("n", compute.U32))
			steps := []func(){func() { read.Load(num(0)) }, func() { k.Store(written, num(0), num(1)) }}
			if order >= 2 {
				steps[1] = func() { k.Atomic(jit.AtomicSwap, written, num(0), num(1)) }
			}
			steps[order%2]()
			steps[1-order%2]()
			if _, err := k.Build(); c.isWrong != (err != nil) || c.isWrong && !strings.Contains(err.Error(), "leave ReadOnly out") {
				t.Errorf("%s, in order %d: got %v", name, order, err)
			}
		}
	}
}

func TestConstantBoundsChooseTheCounter(t *testing.T) {
	for from, want := range map[int64]compute.Type{0: compute.U32, 1 << 31: compute.U32, -2: compute.I32, 1 << 32: compute.I64, -1 << 40: compute.I64} {
		wantEach(t, fmt.Sprint("from ", from), jit.Config{Target: isa.GFX1100}, 1, func(k builder, _ value) value {
			sum := k.Var(k.Const(compute.I32, num(0)))
			k.For(compute.Int(from), compute.Int(from+4), num(1), func(i value) {
				if k.Set(sum, sum.Get().Add(i.Sub(compute.Int(from)).To(compute.I32))); i.Type() != want {
					t.Errorf("from %d it counts in %v, want %v", from, i.Type(), want)
				}
			})
			return sum.Get()
		}, func(int) int { return 0 + 1 + 2 + 3 })
	}
}

// The values are all live at once, so most of them are spilled, beside an array in the same scratch memory.
func TestMessagesSeeSpilledValues(t *testing.T) {
	const items, count, failing = 70, 48, 66
	types := []compute.Type{compute.I32, compute.F64, compute.F16, compute.I64, compute.U8, compute.F32.Vector(2)}
	for _, target := range []isa.Target{isa.GFX803, isa.GFX908, isa.GFX942, isa.GFX1100, wave64(isa.GFX1201)} {
		kernel := build(t, jit.Config{Target: target, MaxVGPRs: 24, MaxSGPRs: 40}, func(k builder) {
			in, limit, id, own := k.Buffer("in", compute.I32), k.Arg("limit", compute.U32), k.GlobalID(compute.X), k.Scratch(compute.I32, 1)
			var values, shared [count]value
			for i := range values {
				values[i], shared[i] = k.Const(types[i%len(types)], num(0)).Add(in.Load(id.Add(num(i))).To(types[i%len(types)].Elem())), in.Load(num(i))
			}
			k.Barrier()
			for i, x := range values {
				k.Store(own, num(0), shared[i])
				k.If(id.And(num(1)).Eq(num(i%2)), func() { k.Printf("%v %v %v %v", x, shared[i], own.Load(num(0)), id.Lt(num(i))) })
			}
			k.Assert(id.Ne(limit), "with %v and %v", values[1], shared[5])
		})
		if kernel.Stats.Scratch <= 4 {
			t.Errorf("%v: nothing is spilled to memory", target)
		}
		var gpu emulator.Device
		numbers := make([]int32, items+count)
		for i := range numbers {
			numbers[i] = int32(i + 100)
		}
		in := emulator.Upload(&gpu, numbers)
		printed := run(t, kernel, &gpu, items, in, items)
		for id := range items {
			var want []string
			for i := id % 2; i < count; i += 2 {
				var x any = numbers[id+i]
				if types[i%len(types)].Len() == 2 {
					x = []any{x, x}
				}
				want = append(want, fmt.Sprintf("%v %v %v %v", x, numbers[i], numbers[i], id < i))
			}
			if got := printed[id]; !slices.Equal(got, want) {
				t.Fatalf("%v: work-item %d prints\n%q, want\n%q", target, id, got, want)
			}
		}
		_, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{items}, Output: new(strings.Builder)}, in, failing)
		if want := fmt.Sprintf("with %d and %d", numbers[failing+1], numbers[5]); !errors.Is(err, emulator.ErrAssert) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", target, err, want)
		}
	}
}

func TestAccessOutsideDataNamesIt(t *testing.T) {
	table, counts := &jit.Data{Name: "table", Bytes: make([]byte, 64)}, &jit.Data{Name: "counts", Size: 32, Writable: true}
	kernel := build(t, jit.Config{Target: isa.GFX942}, func(k builder) {
		from, to := k.Arg("from", compute.I32), k.Arg("to", compute.I32)
		k.Store(k.Data(counts, compute.U32), to, k.Data(table, compute.U32).Load(from))
	})
	for want, args := range map[string][]any{
		`offset 32 of the variable "counts"`: {0, 8}, `offset 4000 of the variable "counts"`: {0, 1000}, `offset 1200 of the variable "table"`: {300, 0},
	} {
		_, err := kernel.Emulate(t.Context(), new(emulator.Device), emulator.Launch{Grid: [3]int{1}}, args...)
		if !errors.Is(err, emulator.ErrOutOfBounds) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestProfilesNameTheGoFunction(t *testing.T) {
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "k"})
	k.Store(k.Buffer("out", compute.U32), num(0), k.GlobalID(compute.X))
	kernel, err := k.Build()
	if err != nil {
		t.Fatal(err)
	}
	var gpu emulator.Device
	var counts emulator.Profile
	if _, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{1}, Profile: &counts}, gpu.Alloc(4)); err != nil || len(counts.Samples) == 0 {
		t.Fatal(len(counts.Samples), err)
	}
	for _, s := range counts.Samples {
		if !strings.HasSuffix(s.Function, "."+t.Name()) {
			t.Errorf("%v is of the function %s, at %s", s.Inst, s.Function, s.Source)
		}
	}
}

func TestHelpersNameTheirCaller(t *testing.T) {
	mismatch := func(k builder) {
		k.Helper()
		k.GlobalID(compute.X).Add(k.Arg("x", compute.F32))
	}
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "k"})
	_, _, line, _ := runtime.Caller(0)
	mismatch(k)
	var fault *jit.Error
	if _, err := k.Build(); !errors.As(err, &fault) || fault.Position.Line != line+1 {
		t.Errorf("got %v, want an error at line %d", err, line+1)
	}
}
