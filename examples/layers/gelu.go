package main

import (
	"math"

	"github.com/amdgpu/amdgpu/kernelcode/compute"
)

// The coefficients of GELU's approximation by tanh, written as a sigmoid.
const cubic, linear = -0.0713548163, -1.5957691216

// gelu sets y to GELU(x), with four numbers for each work-item.
func gelu(k *compute.Builder) {
	x, y, n := k.Buffer("x", compute.F32), k.Buffer("y", compute.F32), k.Arg("n", compute.U32)
	activate := func(x value) value {
		return x.Div(x.Mul(x).FMA(compute.Float(cubic), compute.Float(linear)).Mul(x).Exp().Add(num(1)))
	}
	i := k.GlobalID(compute.X).Mul(num(4))
	k.IfElse(i.Add(num(4)).Le(n), func() {
		k.Store(y, i, activate(x.LoadVector(i, 4)))
	}, func() {
		k.For(i, n, num(1), func(j value) { k.Store(y, j, activate(x.Load(j))) })
	})
}

func geluTrial(d dice) trial {
	const n = 1027
	x, xs := d.singles(n)
	y, want := make([]float32, n), make([]float64, n)
	for i, x := range xs {
		want[i] = x / (1 + math.Exp(x*(cubic*x*x+linear)))
	}
	return trial{groups: [2]int{2, 1}, args: []any{x, y, n}, got: y, want: want}
}
