package jit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// A monkey calls a Builder's methods with arguments of the right Go types, and no more care than that.
type monkey struct {
	*rand.Rand
	b     *jit.Builder
	seen  map[reflect.Type][]reflect.Value // what the calls have returned, and some odd values
	calls int
}

var (
	anyType = reflect.TypeFor[operand.Any]()
	// ownMethods are the indices of those that name no instruction.
	ownMethods = func() (all []int) {
		for i, t := 0, reflect.TypeFor[*jit.Builder](); i < t.NumMethod(); i++ {
			if _, emits := reflect.TypeFor[*jit.Instructions]().MethodByName(t.Method(i).Name); !emits {
				all = append(all, i)
			}
		}
		return all
	}()
)

func (m *monkey) note(values ...any) {
	for _, x := range values {
		v := reflect.ValueOf(x)
		if v.CanConvert(anyType) {
			v = v.Convert(anyType)
		}
		m.seen[v.Type()] = append(m.seen[v.Type()], v)
	}
}

func (m *monkey) value(t reflect.Type) reflect.Value {
	seen, v := m.seen[t], reflect.New(t).Elem()
	if anyType.ConvertibleTo(t) && t.Kind() == reflect.Struct {
		seen = m.seen[anyType]
	}
	switch {
	case m.IntN(30) == 0:
	case len(seen) > 0:
		return seen[len(seen)-1-m.IntN(1+m.IntN(len(seen)))].Convert(t)
	case t.Kind() == reflect.Func:
		return reflect.MakeFunc(t, func([]reflect.Value) (results []reflect.Value) {
			if m.call(); t.NumOut() > 0 {
				results = append(results, m.value(t.Out(0)))
			}
			return results
		})
	case t == reflect.TypeFor[isa.Op]():
		v.SetUint(m.Uint64N(4000))
	case t == reflect.TypeFor[encoding.Instruction]():
		structs := []any{encoding.VOP3{}, encoding.SOPP{}, encoding.SOPK{}, encoding.DPP16{}, encoding.SDWA{}, encoding.VOPD{}, encoding.MIMG{}, encoding.FLAT{}}
		return m.value(reflect.TypeOf(structs[m.IntN(len(structs))]))
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if v.Field(i).CanSet() && (i == 0 || m.IntN(3) == 0) {
				v.Field(i).Set(m.value(t.Field(i).Type))
			}
		}
	case t.Kind() == reflect.Slice:
		for range m.IntN(2) * m.IntN(5) {
			v = reflect.Append(v, m.value(t.Elem()))
		}
	case v.CanUint():
		v.SetUint(m.Uint64N(1 + m.Uint64N(16)))
	}
	return v
}

func (m *monkey) call() {
	if m.calls++; m.calls > 20 {
		return
	}
	b := reflect.ValueOf(m.b)
	method := b.Method(ownMethods[m.IntN(len(ownMethods))])
	if m.IntN(5) == 0 {
		method = b.Method(m.IntN(b.NumMethod()))
	}
	args := make([]reflect.Value, method.Type().NumIn())
	for i := range args {
		args[i] = m.value(method.Type().In(i))
	}
	call := method.Call
	if method.Type().IsVariadic() {
		call = method.CallSlice
	}
	for _, result := range call(args) {
		if a, ok := result.Interface().(jit.Address); ok {
			m.note(a, a.Index(m.value(anyType).Interface().(operand.Any), int(m.value(reflect.TypeFor[int]()).Int())))
		} else if result.Kind() == reflect.Struct {
			m.note(result.Interface())
		}
	}
}

func misuse(t *testing.T, seed uint64) {
	m := monkey{Rand: rand.New(rand.NewPCG(seed, 0)), seen: map[reflect.Type][]reflect.Value{}}
	c := jit.Config{Target: targets[m.IntN(len(targets))], Name: "monkey"}
	if all := isa.Targets(); m.IntN(4) == 0 {
		c = jit.Config{Target: all[m.IntN(len(all))], Name: "monkey", Hazards: jit.HazardMode(m.IntN(3)), Version: object.Version(m.IntN(7))}
	}
	b := jit.New(c)
	m.b = b
	m.note(math.MinInt, math.MaxInt, -1, 0, 256, 3, 16, 4, 2, 1, "", "a\n", "name", &jit.Data{Name: "data", Size: 4}, b.Label(),
		jit.Offset(-4), jit.Clamp(), jit.OffEn(), jit.Offset(4), jit.Flat.At(operand.VRange(0, 1)), jit.Scratch.At(num(0)), b.LDS(64, 4), b.Buffer("buffer"),
		newBuilder(isa.GFX900).VGPR(), operand.V(-1), operand.V(255), operand.VRange(1, 40), operand.SRange(1, 2), operand.S(105), operand.TTMP(0),
		operand.Null, operand.SharedBase, operand.M0, operand.EXEC, operand.VCC, operand.SCC, operand.Neg(operand.V(0)), operand.Lit32(1),
		operand.F16(1), operand.F32(0.1), operand.F64(0.1), operand.Int(math.MinInt64), num(-1), num(0), num(7),
		b.Compare(b.LaneID(), jit.Lt, num(3)), b.Mov(b.SGPRs(2), num(1)), b.Mov(b.VGPRs(2), num(1)), b.WorkgroupID(jit.X), b.WorkitemID(jit.X))
	for range 1 + m.IntN(4) {
		m.call()
	}
	var placed *jit.Error
	switch k, err := b.Build(); {
	case err == nil && c.Hazards != jit.IgnoreHazards:
		if hazards, err := jit.Check(k.Target, k.Code); err != nil || len(hazards) > 0 {
			t.Errorf("seed %d: %v %v\n%s", seed, hazards, err, instructions(k))
		}
		fallthrough
	case err == nil:
		if _, err := jit.Listing(k); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	case errors.As(err, &placed) && placed.Position.Line == 0 && placed.Position.File == "":
		t.Errorf("seed %d: %v has no position", seed, err)
	}
	m.call() // on a Builder that has built
}

func TestMisuseNeverPanics(t *testing.T) {
	for seed := range uint64(3000) {
		misuse(t, seed)
	}
}

func FuzzMisuse(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(misuse)
}
