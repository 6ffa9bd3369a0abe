package compute_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/twin"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// These kernels have their twins in testdata. All take an input, an output and a size.
var twins = []struct {
	name     string
	write    func(builder)
	items, n int
}{{"blur", blur, 1024, 30}, {"gravity", gravity, 256, 200}, {"histogram", histogram, 1024, 8000}}

const twinGroup = 256

func blur(k builder) {
	in, out, n := k.Buffer("in", compute.U8), k.Buffer("out", compute.U8), k.Arg("n", compute.I32)
	i := k.GlobalID(compute.X).To(compute.I32)
	y := i.To(compute.U32).Div(n.To(compute.U32)).To(compute.I32)
	x, sum := i.Sub(y.Mul(n)), k.Const(compute.I32, num(8))
	k.If(y.Ge(n), k.Return)
	clamp := func(x value) value { return x.Max(num(0)).Min(n.Sub(num(1))) }
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			pixel := in.Load(clamp(y.Add(num(dy))).Mul(n).Add(clamp(x.Add(num(dx)))))
			sum = sum.Add(pixel.To(compute.I32).Mul(num((2 - dy*dy) * (2 - dx*dx))))
		}
	}
	k.Store(out, i, sum.Shr(num(4)).To(compute.U8))
}

func gravity(k builder) {
	body := compute.F32.Vector(4)
	in, out, n := k.Buffer("in", body), k.Buffer("out", body), k.Arg("n", compute.U32)
	i, zero := k.GlobalID(compute.X), k.Const(compute.F32, num(0))
	k.If(i.Ge(n), k.Return)
	own, pull := in.Load(i).Slice(0, 3), k.Var(k.Vector(zero, zero, zero))
	k.For(num(0), n, num(1), func(j value) {
		other := in.Load(j)
		d, square := other.Slice(0, 3).Sub(own), compute.Float(0.01)
		for c := range 3 {
			square = d.At(c).FMA(d.At(c), square)
		}
		r := square.FastRsqrt()
		k.Set(pull, d.FMA(other.At(3).Mul(r).Mul(r.Mul(r)), pull.Get()))
	})
	k.Store(out, i, k.Vector(pull.Get().At(0), pull.Get().At(1), pull.Get().At(2), zero))
}

func histogram(k builder) {
	in, out, n := k.Buffer("in", compute.U32), k.Buffer("out", compute.U32), k.Arg("n", compute.U32)
	counts, item := k.LDS(compute.U32, 256), k.WorkitemID(compute.X)
	k.Store(counts, item, num(0))
	k.Barrier()
	k.For(k.GlobalID(compute.X), n, num(1024), func(i value) {
		word := in.Load(i)
		for b := range 4 {
			k.Atomic(jit.AtomicAdd, counts, word.Shr(num(8*b)).And(num(255)), num(1))
		}
	})
	k.Barrier()
	k.Atomic(jit.AtomicAdd, out, item, counts.Load(item))
}

func TestTheCodeIsAsGoodAsClangs(t *testing.T) {
	in, r := make([]uint32, 8000), rand.New(rand.NewPCG(1, 2))
	for i := range in {
		in[i] = math.Float32bits(r.Float32())
	}
	for _, c := range twins {
		for _, target := range twin.Targets {
			t.Run(c.name+"/"+target.String(), func(t *testing.T) {
				kernel := build(t, jit.Config{Target: target, WorkgroupSize: [3]int{twinGroup}}, c.write)
				got, want, grid := make([]uint32, 1024), make([]uint32, 1024), [3]int{c.items}
				twin.Hold(t, twin.Measure(t, kernel.Object, grid, twinGroup, in, got, c.n), twin.Measure(t, twin.Compile(t, target, c.name), grid, twinGroup, in, want, c.n))
				if !slices.Equal(got, want) {
					t.Error("the results differ")
				}
			})
		}
	}
}

func BenchmarkVersusClang(b *testing.B) {
	for _, c := range twins {
		for _, target := range twin.Targets {
			b.Run(c.name+"/"+target.String(), func(b *testing.B) {
				twin.Race(b, target, c.name, func() { build(b, jit.Config{Target: target, WorkgroupSize: [3]int{twinGroup}}, c.write) })
			})
		}
	}
}

// BenchmarkScale builds kernels of growing size. The time and the memory for each operation should stay the same.
func BenchmarkScale(b *testing.B) {
	const perStep = 10
	for _, shape := range []struct {
		name string
		live int
		wrap func(k builder, cond value, step func())
	}{
		{"straight", 8, func(_ builder, _ value, step func()) { step() }},
		{"spilled", 300, func(_ builder, _ value, step func()) { step() }},
		{"branches", 8, builder.If},
		{"loops", 8, func(k builder, cond value, step func()) {
			k.For(num(0), cond.To(compute.U32), num(1), func(value) { step() })
		}},
	} {
		for _, operations := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(shape.name, "/", operations), func(b *testing.B) {
				var before, after runtime.MemStats
				for runtime.ReadMemStats(&before); b.Loop(); {
					build(b, jit.Config{Target: isa.GFX1100}, func(k builder) {
						data, vars := k.Buffer("data", compute.F32).From(k.GlobalID(compute.X)), make([]compute.Var, shape.live)
						for i := range vars {
							vars[i] = k.Var(data.Load(num(64 * i)))
						}
						for i := range operations / perStep {
							x, y := vars[i%len(vars)], vars[(7*i+3)%len(vars)].Get()
							shape.wrap(k, y.Gt(num(i)), func() {
								z := x.Get().FMA(y, data.Load(num(64*i))).Abs().FastSqrt()
								k.Set(x, z.Mul(y).Add(num(i)).Max(z).Sub(y))
							})
						}
						for i, v := range vars {
							k.Store(data, num(64*i), v.Get())
						}
					})
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*operations), "ns/operation")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*operations), "B/operation")
			})
		}
	}
}
