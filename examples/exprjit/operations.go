package main

import (
	"math"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// An operation has one meaning, written twice: for Go and for the GPU. One of arity 1 ignores y.
type operation struct {
	name  string
	arity int
	eval  func(x, y float32) float32
	emit  func(b *jit.Builder, x, y operand.Any) operand.Any
}

const summary = "+, -, *, /, abs(a), floor(a), sqrt(a), min(a, b) and max(a, b)"

var operations = []operation{
	{"+", 2, func(x, y float32) float32 { return x + y }, instruction(isa.V_ADD_F32)},
	{"-", 2, func(x, y float32) float32 { return x - y }, instruction(isa.V_SUB_F32)},
	{"*", 2, func(x, y float32) float32 { return x * y }, instruction(isa.V_MUL_F32)},
	{"/", 2, func(x, y float32) float32 { return x / y }, func(b *jit.Builder, x, y operand.Any) operand.Any { return b.DivFloat(b.VGPR(), x, y) }},
	{"min", 2, ignoringNaN(math.Min), instruction(isa.V_MIN_F32)},
	{"max", 2, ignoringNaN(math.Max), instruction(isa.V_MAX_F32)},
	// These two cost nothing: the next instruction applies them to its source.
	{"-", 1, func(x, _ float32) float32 { return -x }, func(_ *jit.Builder, x, _ operand.Any) operand.Any { return operand.Neg(x) }},
	{"abs", 1, inDouble(math.Abs), func(_ *jit.Builder, x, _ operand.Any) operand.Any { return operand.Abs(x) }},
	{"floor", 1, inDouble(math.Floor), func(b *jit.Builder, x, _ operand.Any) operand.Any { return b.V_FLOOR_F32(b.VGPR(), x) }},
	{"sqrt", 1, inDouble(math.Sqrt), func(b *jit.Builder, x, _ operand.Any) operand.Any { return b.SqrtFloat(b.VGPR(), x) }},
}

func instruction(op isa.Op) func(b *jit.Builder, x, y operand.Any) operand.Any {
	return func(b *jit.Builder, x, y operand.Any) operand.Any {
		dst := b.VGPR()
		b.Op(op, dst, x, y)
		return dst
	}
}

func inDouble(f func(float64) float64) func(x, _ float32) float32 {
	return func(x, _ float32) float32 { return float32(f(float64(x))) }
}

// ignoringNaN gives the other operand if one is NaN, as C's fmin and the hardware do.
func ignoringNaN(f func(x, y float64) float64) func(x, y float32) float32 {
	return func(x, y float32) float32 {
		switch {
		case math.IsNaN(float64(x)):
			return y
		case math.IsNaN(float64(y)):
			return x
		}
		return float32(f(float64(x), float64(y)))
	}
}
