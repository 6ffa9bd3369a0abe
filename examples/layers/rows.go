package main

import (
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/kernelcode/compute"
)

const epsilon = 1e-5

// rmsnorm scales each row of n halves to a root mean square of 1, and multiplies it by w. A work-group takes a row.
// n is a multiple of 8.
func rmsnorm(k *compute.Builder) {
	const width = 8
	x, w, y := k.Buffer("x", compute.F16), k.Buffer("w", compute.F16), k.Buffer("y", compute.F16)
	n := k.Arg("n", compute.U32)
	row := k.WorkgroupID(compute.X).To(compute.U64).Mul(n.To(compute.U64))
	x, y = x.From(row), y.From(row)
	share := func(body func(i value)) {
		k.For(k.WorkitemID(compute.X).Mul(num(width)), n, num(width*groupSize), body)
	}

	squares := k.Var(k.Const(compute.F32, num(0)))
	share(func(i value) {
		p := x.LoadVector(i, width).To(compute.F32)
		for j := range width {
			k.Set(squares, p.At(j).FMA(p.At(j), squares.Get()))
		}
	})
	scale := k.GroupReduce(compute.Sum, squares.Get()).FastDiv(n.To(compute.F32)).Add(compute.Float(epsilon)).FastRsqrt()
	share(func(i value) {
		p, weights := x.LoadVector(i, width).To(compute.F32), w.LoadVector(i, width).To(compute.F32)
		k.Store(y, i, p.Mul(scale).Mul(weights).To(compute.F16))
	})
}

func rmsnormTrial(d dice) trial {
	const rows, n = 2, 2056
	x, xs := d.halves(rows * n)
	w, ws := d.halves(n)
	y, want := make([]uint16, rows*n), []float64(nil)
	for row := range slices.Chunk(xs, n) {
		for i, scale := 0, 1/math.Sqrt(dot(row, row)/n+epsilon); i < n; i++ {
			want = append(want, row[i]*scale*ws[i])
		}
	}
	return trial{groups: [2]int{rows, 1}, args: []any{x, w, y, n}, got: y, want: want}
}

// softmax turns each row of n singles into probabilities. A work-group takes a row.
func softmax(k *compute.Builder) {
	x, y, n := k.Buffer("x", compute.F32), k.Buffer("y", compute.F32), k.Arg("n", compute.U32)
	row := k.WorkgroupID(compute.X).To(compute.U64).Mul(n.To(compute.U64))
	x, y = x.From(row), y.From(row)
	share := func(body func(i value)) { k.For(k.WorkitemID(compute.X), n, num(groupSize), body) }

	most, sum := k.Var(k.Const(compute.F32, compute.Float(math.Inf(-1)))), k.Var(k.Const(compute.F32, num(0)))
	share(func(i value) { k.Set(most, most.Get().Max(x.Load(i))) })
	peak := k.GroupReduce(compute.Max, most.Get())
	share(func(i value) { k.Set(sum, sum.Get().Add(x.Load(i).Sub(peak).Exp())) })
	scale := num(1).Div(k.GroupReduce(compute.Sum, sum.Get()))
	share(func(i value) { k.Store(y, i, x.Load(i).Sub(peak).Exp().Mul(scale)) })
}

func softmaxTrial(d dice) trial {
	const rows, n = 2, 300
	x, xs := d.singles(rows * n)
	y, want := make([]float32, rows*n), []float64(nil)
	for row := range slices.Chunk(xs, n) {
		want = append(want, probabilities(row)...)
	}
	return trial{groups: [2]int{rows, 1}, args: []any{x, y, n}, got: y, want: want}
}

func probabilities(scores []float64) []float64 {
	p, sum := make([]float64, len(scores)), 0.0
	for i, score := range scores {
		p[i] = math.Exp(score)
		sum += p[i]
	}
	for i := range p {
		p[i] /= sum
	}
	return p
}
