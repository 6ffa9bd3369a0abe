package main

import "github.com/amdgpu/amdgpu/kernelcode/compute"

// A work-group makes a block of the product, from strips of both factors that pass through LDS.
const (
	block  = 128
	depth  = 32               // of a strip
	piece  = 8                // the halves that a work-item moves at once
	pitch  = depth + piece    // of a strip's rows in LDS, which spreads them over its banks
	strip  = block * pitch    // in halves
	moving = groupSize / 4    // the rows that the work-group moves at once
	across = block / 2 / tile // a wave has half of the block's columns
)

// gemm sets C to A·Bᵀ, in halves. A has M rows and B has N, of K numbers each, which is a multiple of 8.
func gemm(k *compute.Builder) {
	pieces := compute.F16.Vector(piece)
	a, b, c := k.Buffer("a", pieces), k.Buffer("b", pieces), k.Buffer("c", compute.F16)
	m, n, length := k.Arg("M", compute.U32), k.Arg("N", compute.U32), k.Arg("K", compute.U32).Div(num(piece))
	a, b, c = a.Bounded(m.Mul(length)), b.Bounded(n.Mul(length)), c.Bounded(m.Mul(n))
	top, left := k.WorkgroupID(compute.Y).Mul(num(block)), k.WorkgroupID(compute.X).Mul(num(block))

	// There are two stages, each with a strip of A and one of B. One is filled while the other is multiplied.
	lds, stage := k.LDS(compute.F16, 4*strip), k.Var(k.Const(compute.U32, num(0)))
	row, column := k.WorkitemID(compute.X).Shr(num(2)), k.WorkitemID(compute.X).And(num(3))
	fetch := func(at value) (fetched []value) {
		for _, factor := range []struct {
			compute.Buffer
			first value
		}{{a, top}, {b, left}} {
			for r := 0; r < block; r += moving {
				own := factor.first.Add(row).Add(num(r)).Mul(length).Add(column)
				fetched = append(fetched, factor.Where(column.Add(at).Lt(length)).Load(own.Add(at)))
			}
		}
		return fetched
	}
	put := func(fetched []value) {
		own := row.Mul(num(pitch)).Add(column.Mul(num(piece))).Add(stage.Get())
		for i, x := range fetched {
			k.Store(lds, own.Add(num(i*moving*pitch)), x)
		}
		k.BarrierLDS()
	}

	down := block / tile / (groupSize / k.Target().WaveSize() / 2) // the tiles of a wave
	ownRow, ownColumn := k.WaveID().Shr(num(1)).Mul(num(down*tile)), k.WaveID().And(num(1)).Mul(num(across*tile))
	sums := make([]compute.Var, down*across)
	for i := range sums {
		sums[i] = k.Var(k.Const(compute.F32.Tile(), num(0)))
	}

	put(fetch(num(0)))
	k.For(num(0), length, num(depth/piece), func(at value) {
		next := fetch(at.Add(num(depth / piece)))
		ofA, ofB := ownRow.Mul(num(pitch)).Add(stage.Get()), ownColumn.Mul(num(pitch)).Add(stage.Get())
		var columns [across]compute.Fragment
		for j := range columns {
			columns[j] = lds.LoadB(ofB.Add(num(strip+j*tile*pitch)), num(pitch), depth, compute.ColumnMajor)
		}
		for i := range down {
			rows := lds.LoadA(ofA.Add(num(i*tile*pitch)), num(pitch), depth, compute.RowMajor)
			for j, sum := range sums[i*across:][:across] {
				k.Set(sum, k.MulAdd(rows, columns[j], sum.Get()))
			}
		}
		k.Set(stage, num(2*strip).Sub(stage.Get()))
		put(next)
	})

	// The bound of C clips the rows. A column that is too far goes beyond that bound too.
	top, left = top.Add(ownRow), left.Add(ownColumn)
	for j := range across {
		first := left.Add(k.TileColumns()).Add(num(j*tile)).Lt(n).Select(top.Mul(n).Add(left).Add(num(j*tile)), compute.Int(1<<31))
		for i := range down {
			k.StoreTile(c, first.Add(n.Mul(num(i*tile))), n, sums[i*across+j].Get().To(compute.F16))
		}
	}
}

func gemmTrial(d dice) trial {
	const m, n, k = 35, 135, 40
	a, as := d.halves(m * k)
	b, bs := d.halves(n * k)
	c, want := make([]uint16, m*n), make([]float64, m*n)
	for i := range want {
		want[i] = dot(as[i/n*k:][:k], bs[i%n*k:][:k])
	}
	return trial{groups: [2]int{2, 1}, args: []any{a, b, c, m, n, k}, got: c, want: want}
}
