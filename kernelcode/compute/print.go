package compute

import (
	"math"
	"reflect"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// Printf makes each work-item that gets here print a line in the emulator; see [jit.Builder.Printf]. A [Value] among the
// arguments prints as a Go value of its type would, a vector as a slice, and a tile as the elements that the lane has.
// On a GPU it prints nothing, but the values are still computed, so the code can be slower.
func (k *Builder) Printf(format string, args ...any) {
	defer k.enter().leave()
	k.message(nil, args, func(b *jit.Builder, _ []operand.Any, args []any) { b.Printf(format, args...) })
}

// Assert stops the emulator at a work-item that gets here and whose condition is false; see [jit.Builder.Assert].
// The text is as for [Builder.Printf].
func (k *Builder) Assert(cond Value, format string, args ...any) {
	defer k.enter().leave()
	k.message([]Value{k.coerce("Assert", cond, Bool)}, args, func(b *jit.Builder, registers []operand.Any, args []any) {
		b.Assert(b.Compare(registers[0], jit.Ne, operand.Int(0)), format, args...)
	})
}

// message hands a function the registers of some values, and the arguments as package jit takes them.
func (k *Builder) message(values []Value, args []any, emit func(b *jit.Builder, registers []operand.Any, args []any)) {
	type span struct{ arg, first, end int }
	var spans []span
	args = slices.Clone(args)
	for i, arg := range args {
		x, isValue := arg.(Value)
		if wayOut := unprintable(arg); !isValue && wayOut != "" {
			k.failf("argument %d is a %T, which cannot be printed (%s)", i+1, arg, wayOut)
			return
		} else if !isValue {
			continue
		}
		if !k.typed("a message", &x) {
			return
		}
		t, first := x.typ, len(values)
		if t.is(floats) && t.bits() < 32 || t.is(storageFloats) {
			x = x.To(F32)
		}
		for j := range k.length(t) {
			values = append(values, k.at(x, j))
		}
		spans, args[i] = append(spans, span{i, first, len(values)}), debuginfo.Typed{Value: decoder(x.typ)}
	}
	at := k.f.Positions[k.f.Line]
	k.Inline(0, func(b *jit.Builder, _ operand.Any, registers []operand.Any) {
		for _, s := range spans {
			typed := args[s.arg].(debuginfo.Typed)
			for _, r := range registers[s.first:s.end] {
				typed.Regs = append(typed.Regs, value.Value(r.Value))
			}
			args[s.arg] = typed
		}
		b.SetPosition(at.File, at.Line)
		emit(b, registers, args)
	}, values...)
}

// unprintable returns what to do about an argument that is or holds a part of the kernel, or "" if it is none.
func unprintable(arg any) string {
	const deepest = 4 // a type can be its own element
	t := reflect.TypeOf(arg)
	for i := 0; i < deepest && t != nil && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()); i++ {
		t = t.Elem()
	}
	switch t {
	case reflect.TypeFor[Value]():
		return "pass each Value by itself"
	case reflect.TypeFor[Var]():
		return "call Get"
	case reflect.TypeFor[Buffer](), reflect.TypeFor[Fragment]():
		return "print what Load gives"
	}
	return ""
}

// decoder returns the function that makes a Go value of the elements of a type.
func decoder(t Type) func([]debuginfo.Value) any {
	return func(elements []debuginfo.Value) any {
		all, unused := make([]any, len(elements)), 64-t.bits()
		for i, e := range elements {
			switch {
			case t.is(booleans):
				all[i] = e.Bits != 0
			case t.Elem() == F32:
				all[i] = math.Float32frombits(uint32(e.Bits))
			case t.Elem() == F64:
				all[i] = math.Float64frombits(e.Bits)
			case t.is(signeds):
				all[i] = int64(e.Bits<<unused) >> unused
			default:
				all[i] = e.Bits << unused >> unused
			}
		}
		if t.shape() == 0 {
			return all[0]
		}
		return all
	}
}
