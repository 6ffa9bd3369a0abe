package compute_test

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// scene has what the mistakes are made of.
type scene struct {
	k        *compute.Builder
	id, x    value
	out, lds compute.Buffer
}

func newScene(target isa.Target) scene {
	k := compute.New(jit.Config{Target: target, Name: "k", WorkgroupSize: [3]int{128}})
	return scene{k, k.GlobalID(compute.X), k.Arg("x", compute.F32), k.Buffer("out", compute.F32), k.LDS(compute.F16, 512)}
}

// Each mistake is one line, which the error must name.
var mistakes = map[string]func(s scene){
	"two types, u32 and f32":           func(s scene) { s.k.Store(s.out, s.id, s.id.Add(s.x).Exp()) },
	"two types, f32x2 and f32x4":       func(s scene) { s.out.LoadVector(s.id, 2).Mul(s.out.LoadVector(s.id, 4)) },
	"has u32 where it needs f32":       func(s scene) { s.k.Store(s.out, s.id, s.id) },
	"takes floats of 16 bits or more":  func(s scene) { s.id.Sin() },
	"not f8e4m3":                       func(s scene) { s.x.To(compute.F8E4M3).Add(num(1)) },
	"takes integers or booleans":       func(s scene) { s.x.And(s.x) },
	"-1 does not fit u32":              func(s scene) { s.id.Lt(num(-1)) },
	"16777217 does not fit f32":        func(s scene) { s.x.Gt(num(1<<24 + 1)) },
	"Float(0.5) cannot have":           func(s scene) { s.id.Mul(compute.Float(0.5)) },
	"too large for f16":                func(s scene) { s.k.Store(s.lds, s.id, compute.Float(1e6)) },
	"one bool, not u32":                func(s scene) { s.k.If(s.id, s.k.Return) },
	"Break is outside":                 func(s scene) { s.k.If(s.id.Eq(num(0)), s.k.Break) },
	"carry it out in a Var":            func(s scene) { s.k.If(s.id.Eq(num(0)), func() { s.x = s.x.Neg() }); s.x.Abs() },
	"does not suit its arguments":      func(s scene) { s.k.Printf("%d", s.x) },
	"Assert has u32":                   func(s scene) { s.k.Assert(s.id, "") },
	"zero Value":                       func(s scene) { s.x.Add(value{}) },
	"as in k.Const(I32, Int(1)))":      func(s scene) { s.id.Lt(num(4)).Select(num(1), num(0)) },
	"as in k.Const(F32, Float(0.5))":   func(s scene) { s.k.Var(compute.Float(0.5)) },
	"To converts the other operands":   func(s scene) { s.k.For(num(-2), s.id, num(1), nil) },
	"call Get":                         func(s scene) { s.k.Printf("%v", s.k.Var(s.x)) },
	"pass each Value by itself":        func(s scene) { s.k.Assert(s.id.Lt(num(4)), "%v", []value{s.x}) },
	"print what Load gives":            func(s scene) { s.k.Printf("%v", &s.out) },
	"zero Buffer":                      func(s scene) { s.k.Store(compute.Buffer{}, num(0), num(1)) },
	"is the zero Buffer":               func(s scene) { s.k.Atomic(jit.AtomicAdd, compute.Buffer{}.From(num(1)), num(0), num(1)) },
	"Buffer is the zero":               func(s scene) { s.k.StoreTile(compute.Buffer{}, num(0), num(16), num(1)) },
	"make one with Builder.Buffer":     func(s scene) { s.k.CompareSwap(compute.Buffer{}, num(0), s.id, num(1)) },
	"zero Var":                         func(s scene) { s.k.Set(compute.Var{}, num(1)) },
	"make one with Builder.Var":        func(s scene) { s.k.Set(compute.Var{}, s.x) },
	"Shl takes integers":               func(s scene) { s.x.Mul(num(1).Shl(num(2))) },
	"300 does not fit u8":              func(s scene) { s.id.To(compute.U8).Add(num(300).Shr(num(1))) },
	"as in k.Const(t, c)":              func(s scene) { s.k.Var(num(1).Add(num(2))) },
	"has f32 where it needs u32":       func(s scene) { s.k.Shuffle(s.x, num(1).To(compute.F32)) },
	"is computed from one":             func(s scene) { s.x.Add(num(1).Add(value{})) },
	"at 512 is outside":                func(s scene) { s.lds.Load(num(511).Add(num(1))) },
	"the step -1":                      func(s scene) { s.k.For(num(0), s.id, num(1).Neg(), nil) },
	"another Builder":                  func(s scene) { s.x.Add(newScene(isa.GFX900).x) },
	"cannot tell the type":             func(s scene) { s.k.Var(num(0)) },
	"Set has u32":                      func(s scene) { s.k.Set(s.k.Var(s.x), s.id) },
	"does not count up":                func(s scene) { s.k.For(num(9), num(0), num(-1), nil) },
	"takes an integer":                 func(s scene) { s.out.Load(s.x) },
	"outside the array's 512":          func(s scene) { s.lds.LoadVector(num(510), 4) },
	"read-only":                        func(s scene) { s.k.Store(s.out.ReadOnly(), s.id, s.x) },
	"that a kernel can have":           func(s scene) { s.k.LDS(compute.F64, 1<<30) },
	"size differs":                     func(s scene) { s.x.As(compute.F16) },
	"have 1 elements from number 2":    func(s scene) { s.out.LoadVector(s.id, 2).At(2) },
	"Type is not valid":                func(s scene) { s.k.Const(compute.F32.Vector(33), num(0)) },
	"use Exp":                          func(s scene) { s.x.To(compute.F64).FastExp() },
	"reach this barrier apart":         func(s scene) { s.k.For(num(0), s.id, num(1), func(value) { s.k.Barrier() }); s.k.Barrier() },
	"needs all lanes":                  func(s scene) { s.k.If(s.id.Lt(num(9)), func() { s.k.StoreTile(s.out, num(0), num(16), s.x) }) },
	"or have returned":                 func(s scene) { s.k.If(s.id.Lt(num(9)), s.k.Return); s.k.GroupReduce(compute.Sum, s.x) },
	"may differ between the lanes":     func(s scene) { s.k.Store(s.out.Bounded(s.id), s.id, s.x) },
	"and then one from LoadB":          func(s scene) { a := s.lds.LoadA(num(0), num(16), 16, compute.RowMajor); s.k.MulAdd(a, a, num(0)) },
	"use Inline":                       func(s scene) { s.k.Instruction(isa.V_READFIRSTLANE_B32, compute.U32, s.id) },
	"source 1 of v_ldexp_f32 cannot":   func(s scene) { s.k.Instruction(isa.V_LDEXP_F32, compute.F32, s.x, s.id.To(compute.U64)) },
	"AtomicFloat takes":                func(s scene) { s.k.Atomic(jit.AtomicXor, s.out, s.id, s.x) },
	"one number of 32 or 64 bits":      func(s scene) { s.k.Atomic(jit.AtomicAdd, s.lds, s.id, num(1)) },
	"nested deeper than 200":           func(s scene) { var f func(); f = func() { s.k.If(s.id.Eq(num(0)), f) }; f() },
	"Build is called inside a branch ": func(s scene) { s.k.Loop(func() { _, _ = s.k.Build() }) },
}

func TestMistakesAreErrorsAtTheirLines(t *testing.T) {
	for words, mistake := range mistakes {
		s := newScene(isa.GFX942)
		mistake(s)
		err := s.k.Err()
		if err == nil {
			_, err = s.k.Build()
		}
		f := runtime.FuncForPC(reflect.ValueOf(mistake).Pointer())
		_, line := f.FileLine(f.Entry())
		var fault *jit.Error
		if !errors.As(err, &fault) || !strings.HasPrefix(err.Error(), fmt.Sprintf("errors_test.go:%d: ", line)) ||
			!strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %q alone, at line %d", err, words, line)
		}
	}
}

func TestBadConfigurations(t *testing.T) {
	for words, c := range map[string]jit.Config{
		"unsupported target": {Name: "k"}, "not for gfx700": {Name: "k", Target: isa.GFX700}, "no Name": {Target: isa.GFX900},
		"FlushF32": {Name: "k", Target: isa.GFX900, FlushF32: true}, "MaxVGPRs is -1": {Name: "k", Target: isa.GFX900, MaxVGPRs: -1},
		"a work-group has 1 to": {Name: "k", Target: isa.GFX900, WorkgroupSize: [3]int{1 << 30, -4}},
		"out of registers":      {Name: "k", Target: isa.GFX900, MaxVGPRs: 1},
	} {
		k := compute.New(c)
		id := k.GlobalID(compute.X)
		k.Store(k.Buffer("out", compute.F64), id, k.WaveReduce(compute.Sum, id.To(compute.F64).Exp()))
		if _, err := k.Build(); !strings.HasPrefix(fmt.Sprint(err), "errors_test.go:") || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestSourcesOfYourOwnAreNamed(t *testing.T) {
	kernel := build(t, jit.Config{Target: isa.GFX1100}, func(k builder) {
		out := k.Buffer("out", compute.U32)
		k.SetPosition("sum.lang", 4)
		k.Store(out, num(100), num(1))
	})
	var gpu emulator.Device
	if _, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{1}}, gpu.Alloc(4)); !strings.HasPrefix(fmt.Sprint(err), "sum.lang:4: ") {
		t.Errorf("got %v", err)
	}
}
