package jit_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/hiptest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func saxpy(target isa.Target) *jit.Builder {
	return emitSaxpy(jit.New(jit.Config{Target: target, Name: "saxpy"}))
}

func emitSaxpy(b *jit.Builder) *jit.Builder {
	n, a := b.Arg("n", jit.U32), b.Arg("a", jit.F32)
	x, y := b.Buffer("x"), b.Buffer("y")
	i := b.GlobalID(jit.X)
	b.If(b.Compare(i, jit.LtU, n), func() {
		xi := b.Load(b.VGPR(), x.Index(i, 4))
		yi := b.Load(b.VGPR(), y.Index(i, 4))
		b.V_FMA_F32(yi, a, xi, yi)
		b.Store(y.Index(i, 4), yi)
	})
	return b
}

func BenchmarkSaxpy(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := saxpy(isa.GFX90A).Build(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkVersusComgr compares saxpy, from nothing to a loadable object, with comgr on its listing.
func BenchmarkVersusComgr(b *testing.B) {
	for _, target := range []isa.Target{isa.GFX90A, isa.GFX1100} {
		b.Run(target.String(), func(b *testing.B) {
			hiptest.RaceComgr(b, target, "saxpy.s", build(b, saxpy(target)).Listing(), 500, func() {
				if _, err := saxpy(target).Build(); err != nil {
					b.Fatal(err)
				}
			})
		})
	}
}

// shapes emit about ten instructions on 64 live values.
var shapes = []struct {
	name string
	step func(b *jit.Builder, data jit.Address, x, y operand.Any)
}{
	{"straight", func(b *jit.Builder, data jit.Address, x, y operand.Any) {
		b.Add(x, x, b.Load(b.VGPR(), data.Index(y, 4)))
		for range 6 {
			b.V_MAD_U32_U24(x, x, y, x)
		}
	}},
	{"branches", func(b *jit.Builder, data jit.Address, x, y operand.Any) {
		b.If(b.Compare(x, jit.Lt, y), func() { b.Add(x, y, b.Load(b.VGPR(), data.Index(y, 4))) })
	}},
	{"loops", func(b *jit.Builder, data jit.Address, x, y operand.Any) {
		b.While(func() operand.SReg { return b.Compare(x, jit.Lt, y) }, func() { b.Load(x, data.Index(x, 4)) })
	}},
}

// forgetPooledMemory makes a small kernel pay for its memory as a large one does. A pool outlives one collection.
func forgetPooledMemory(b *testing.B) {
	b.StopTimer()
	runtime.GC()
	runtime.GC()
	b.StartTimer()
}

// BenchmarkScale shows that time and memory grow in proportion to the kernel, which is all inside one loop.
func BenchmarkScale(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range []int{1000, 10_000, 100_000, 1_000_000} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				b.ReportAllocs()
				var stats jit.Stats
				for b.Loop() {
					forgetPooledMemory(b)
					kb := newBuilder(isa.GFX942)
					data, values := kb.Buffer("data"), make([]operand.Any, 64)
					for i := range values {
						values[i] = kb.GlobalID(jit.X)
					}
					kb.For(kb.SGPR(), num(0), kb.Arg("rounds", jit.U32), num(1), func() {
						for i := range size / 9 {
							shape.step(kb, data, values[i%64], values[(7*i+1)%64])
						}
					})
					k, err := kb.Build()
					if err != nil {
						b.Fatal(err)
					}
					stats = k.Stats
				}
				b.ReportMetric(float64(stats.Instructions), "instructions")
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*stats.Instructions), "ns/instruction")
			})
		}
	}
}
