package main

import (
	"math"

	"github.com/amdgpu/amdgpu/kernelcode/compute"
)

// head is the length of a query, a key and a value.
const head = 32

// attention sets O to softmax(Q·Kᵀ/√head)·V, in halves, where no query sees a later key. The matrices have a multiple
// of 16 rows. A wave takes 16 queries, and goes through the keys once, with a running maximum and sum for each query.
func attention(k *compute.Builder) {
	q, keys, v, o := k.Buffer("q", compute.F16), k.Buffer("k", compute.F16), k.Buffer("v", compute.F16), k.Buffer("o", compute.F16)
	top, stride, hidden := k.WorkgroupID(compute.X).Mul(num(tile)), num(head), compute.Float(math.Inf(-1))
	queries := q.LoadA(top.Mul(stride), stride, head, compute.RowMajor)
	weights := k.LDS(compute.F16, tile*tile) // where a tile becomes a factor

	zero := k.Const(compute.F32.Tile(), num(0))
	peak, sum := k.Var(k.Const(compute.F32.Tile(), hidden)), k.Var(zero)
	var outputs [head / tile]compute.Var
	for j := range outputs {
		outputs[j] = k.Var(zero)
	}
	k.For(num(0), top.Add(num(tile)), num(tile), func(first value) {
		scores := k.MulAdd(queries, keys.LoadB(first.Mul(stride), stride, head, compute.ColumnMajor), zero)
		scores = scores.Mul(compute.Float(math.Log2E / math.Sqrt(head)))
		scores = k.TileColumns().Add(first).Le(k.TileRows().Add(top)).Select(scores, hidden)

		newPeak := peak.Get().Max(k.ReduceRows(compute.Max, scores))
		p, fade := scores.Sub(newPeak).FastExp2(), peak.Get().Sub(newPeak).FastExp2()
		k.Set(peak, newPeak)
		k.Set(sum, sum.Get().FMA(fade, p))

		k.StoreTile(weights, num(0), num(tile), p.To(compute.F16))
		k.BarrierLDS()
		factor := weights.LoadA(num(0), num(tile), tile, compute.RowMajor)
		k.BarrierLDS()
		for j, output := range outputs {
			values := v.LoadB(first.Mul(stride).Add(num(j*tile)), stride, tile, compute.RowMajor)
			k.Set(output, k.MulAdd(factor, values, output.Get().Mul(fade)))
		}
	})
	total := k.ReduceRows(compute.Sum, sum.Get())
	for j, output := range outputs {
		k.StoreTile(o, top.Mul(stride).Add(num(j*tile)), stride, output.Get().FastDiv(total).To(compute.F16))
	}
}

func attentionTrial(d dice) trial {
	const n = 3 * tile
	q, qs := d.halves(n * head)
	k, ks := d.halves(n * head)
	v, vs := d.halves(n * head)
	o, want := make([]uint16, n*head), make([]float64, n*head)
	for i := range n {
		scores := make([]float64, i+1)
		for j := range scores {
			scores[j] = dot(qs[i*head:][:head], ks[j*head:][:head]) / math.Sqrt(head)
		}
		for j, p := range probabilities(scores) {
			for c := range head {
				want[i*head+c] += p * vs[j*head+c]
			}
		}
	}
	return trial{groups: [2]int{n / tile, 1}, args: []any{q, k, v, o}, got: o, want: want}
}
