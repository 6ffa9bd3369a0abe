package main

import "github.com/amdgpu/amdgpu/kernelcode/compute"

// q4 sets y to Q·x, with a wave for each row. A row of Q has nb blocks of 32 weights, and each block has a scale.
// A weight has four bits, which hold it plus 8. Weights 2e and 2e+1 of a word are nibble e of its two halves.
func q4(k *compute.Builder) {
	q, scales := k.Buffer("q", compute.U32.Vector(4)), k.Buffer("s", compute.F16)
	x, y, nb := k.Buffer("x", compute.F16.Vector(32)), k.Buffer("y", compute.F32), k.Arg("nb", compute.U32)
	row, lane := k.WorkgroupID(compute.X), k.WorkitemID(compute.X)
	first := row.To(compute.U64).Mul(nb.To(compute.U64))
	q, scales = q.From(first), scales.From(first)

	zero := k.Const(compute.F32, num(0))
	sum := k.Var(zero)
	k.For(lane, nb, k.WorkgroupSize(compute.X), func(i value) {
		words, xs, part := q.Load(i), x.Load(i), zero
		for pair := range 16 {
			// With these upper bits, a half is 1024 plus its lowest ones.
			biased := words.At(pair / 4).Shr(num(pair % 4 * 4)).And(num(0x000f000f)).Or(num(0x64006400))
			part = biased.As(compute.F16.Vector(2)).Add(num(-1024-8)).Dot(xs.Slice(2*pair, 2), part)
		}
		k.Set(sum, part.FMA(scales.Load(i).To(compute.F32), sum.Get()))
	})
	total := k.WaveReduce(compute.Sum, sum.Get())
	k.If(lane.Eq(num(0)), func() { k.Store(y, row, total) })
}

func q4Trial(d dice) trial {
	const rows, nb = 3, 70
	s, scales := d.halves(rows * nb)
	x, xs := d.halves(32 * nb)
	q, y, want := make([]uint32, 4*rows*nb), make([]float32, rows), make([]float64, rows)
	for i := range q {
		q[i] = d.Uint32()
		for e := range 8 {
			weight := float64(q[i]>>(e/2*4+e%2*16)&15) - 8
			want[i/4/nb] += weight * scales[i/4] * xs[i%(4*nb)*8+e]
		}
	}
	return trial{groups: [2]int{rows, 1}, args: []any{q, s, x, y, nb}, got: y, want: want}
}
