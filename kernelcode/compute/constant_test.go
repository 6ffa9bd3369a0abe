package compute_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Each method of Values gives for constants alone what it gives if they have the type, or fails if it does then.
func TestConstantsAloneComputeInTheTypeOfTheirUse(t *testing.T) {
	config := jit.Config{Target: isa.GFX942, Name: "k"}
	for _, typ := range []compute.Type{compute.U8, compute.I32, compute.U64, compute.F16, compute.F32} {
		kernel := build(t, config, func(k builder) {
			for m := range reflect.TypeFor[value]().NumMethod() {
				method := reflect.TypeFor[value]().Method(m)
				if method.Type.Out(0) != reflect.TypeFor[value]() || method.Type.In(method.Type.NumIn()-1) != reflect.TypeFor[value]() {
					continue
				}
				call := func(wrap func(value) value) value {
					var args []reflect.Value
					for _, n := range []int{3, 100, 7}[:method.Type.NumIn()] {
						args = append(args, reflect.ValueOf(wrap(num(n))))
					}
					return method.Func.Call(args)[0].Interface().(value)
				}
				alone, trial := call(func(c value) value { return c }), compute.New(config)
				result := call(func(c value) value { return trial.Const(typ, c) }).Type()
				if result != 0 {
					k.Printf(method.Name+" %v", k.Const(result, alone))
					k.Printf(method.Name+" %v", call(func(c value) value { return k.Const(typ, c) }))
				} else if trial = compute.New(config); trial.Const(typ, alone).Type() != 0 && alone.Type() != typ || trial.Err() == nil {
					t.Errorf("%s takes constants as %v", method.Name, typ)
				}
			}
		})
		lines := run(t, kernel, new(emulator.Device), 1)[0]
		for pair := range slices.Chunk(lines, 2) {
			if pair[0] != pair[1] {
				t.Errorf("as %v: got %s, want %s", typ, pair[0], pair[1])
			}
		}
		if len(lines) < 40 {
			t.Errorf("as %v: only %d lines", typ, len(lines))
		}
	}
}

func TestConstantsAloneServeWhereverValuesDo(t *testing.T) {
	half := num(1).Div(num(2))
	for name, c := range map[string]struct {
		f    func(k builder, id value) value
		want int
	}{
		"wrapping":  {func(_ builder, id value) value { return id.Or(num(1).Neg()) }, -1},
		"the least": {func(k builder, _ value) value { return k.Const(compute.I32, num(1<<31).Neg()) }, -1 << 31},
		"two types": {func(k builder, _ value) value {
			return k.Const(compute.F32, half).Mul(num(8)).To(compute.U32).Add(half)
		}, 4},
		"To":     {func(k builder, _ value) value { return k.Var(compute.Float(6.25).Sqrt().To(compute.U32)).Get() }, 2},
		"As":     {func(_ builder, _ value) value { return num(0x40400000).As(compute.F32).To(compute.I32).Neg() }, -3},
		"Select": {func(k builder, _ value) value { return k.Const(compute.U32, num(1).Lt(half).Select(num(5), num(6))) }, 6},
		"a byte": {func(k builder, _ value) value { return k.Const(compute.F8E4M3, half).To(compute.F32) }, 0x3f000000},
		"a vector": {func(k builder, _ value) value {
			return k.Const(compute.U8.Vector(4), num(15).Not())
		}, -0x0f0f0f10},
		"a reduction": {func(k builder, _ value) value { return k.WaveReduce(compute.Sum, num(3).To(compute.U32)) }, 6},
		"branches and loops": {func(k builder, _ value) value {
			sum, seven, own := k.Var(num(0).To(compute.U32)), num(14).Shr(num(1)), k.Scratch(compute.U32, 8)
			k.If(num(1).Lt(num(2)), func() { k.Set(sum, seven) })
			k.Store(own, seven, seven)
			k.For(num(0), seven.To(compute.U32), num(3).Sub(num(2)), func(value) { k.Set(sum, sum.Get().Add(own.Load(seven.To(compute.I32)))) })
			return sum.Get().Add(seven)
		}, 63},
		"shared operands": {func(k builder, _ value) value {
			x := num(9)
			for range 200 {
				x = x.Max(x)
			}
			return k.Const(compute.U32, x)
		}, 9},
	} {
		wantEach(t, name, jit.Config{Target: isa.GFX1100}, 2, c.f, func(int) int { return c.want })
	}
}

func TestLongChainsOfConstants(t *testing.T) {
	k, sum, least := compute.New(jit.Config{Target: isa.GFX942, Name: "k"}), num(0), num(0)
	for range 20_000 {
		sum, least = sum.Add(num(1)), least.Min(num(1))
	}
	if k.Const(compute.U32, sum); k.Err() != nil {
		t.Error(k.Err())
	}
	if k.Const(compute.U32, least); !errors.Is(k.Err(), jit.ErrLimit) {
		t.Errorf("got %v", k.Err())
	}
}

func TestTheLimitOfOperations(t *testing.T) {
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "k"})
	x := k.GlobalID(compute.X).To(compute.F64)
	for range 1 << 14 {
		x = x.Log()
	}
	if _, err := k.Build(); !errors.Is(err, jit.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
