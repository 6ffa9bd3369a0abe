package main

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// A work-group of 2×2 waves computes a tile of C, and each wave a block of that. They take the
// rows of A and the columns of B through LDS, a slice of depth numbers at a time.
const (
	block, tile, depth = 16, 32, 16
	waves              = 4
	rowBytes           = 2 * depth // of a slice, in half precision
)

func num(n int) operand.Const { return operand.Int(int64(n)) }

// matmul builds C = A·B, where A has m rows of k halves, B n columns of k halves, and C m rows of
// n floats. m and n are multiples of tile, and k of depth.
func matmul(target isa.Target) (*jit.Kernel, error) {
	items := waves * target.WaveSize()
	b := jit.New(jit.Config{Target: target, Name: "matmul", WorkgroupSize: [3]int{items}})
	matA, matB, matC := b.Buffer("a"), b.Buffer("b"), b.Buffer("c")
	n, k := b.Arg("n", jit.U32), b.Arg("k", jit.U32)
	item := b.WorkitemID(jit.X)
	top, left := b.Mul(b.SGPR(), b.WorkgroupID(jit.Y), num(tile)), b.Mul(b.SGPR(), b.WorkgroupID(jit.X), num(tile))

	// Each work-item copies a few bytes of both slices.
	share := tile * rowBytes / items
	line, part := b.DivU(b.VGPR(), item, num(rowBytes/share)), b.RemU(b.VGPR(), item, num(rowBytes/share))
	source := func(matrix jit.Address, first operand.Any) jit.Address {
		element := b.Mul(b.VGPRs(2), b.Add(b.VGPR(), first, line), k)
		b.Add(element, element, b.Mul(b.VGPR(), part, num(share/2)))
		return b.AddressOf(b.VGPRs(2), matrix.Index(element, 2))
	}
	fromA, fromB := source(matA, top), source(matB, left)
	sliceA, sliceB := b.LDS(tile*rowBytes, 16), b.LDS(tile*rowBytes, 16)

	// The lanes of a wave form groups of 16, with one lane for each row or column of its block.
	wave, lane := b.DivU(b.VGPR(), item, num(target.WaveSize())), b.LaneID()
	w := lanes{b: b, group: b.DivU(b.VGPR(), lane, num(block)), index: b.RemU(b.VGPR(), lane, num(block))}
	blockTop := b.Mul(b.VGPR(), b.DivU(b.VGPR(), wave, num(2)), num(block))
	blockLeft := b.Mul(b.VGPR(), b.RemU(b.VGPR(), wave, num(2)), num(block))
	rows, columns := b.AddressOf(b.VGPR(), sliceA.Index(blockTop, rowBytes)), b.AddressOf(b.VGPR(), sliceB.Index(blockLeft, rowBytes))

	unit := w.chooseUnit()
	b.Mov(unit.sums, num(0))
	done := b.SGPR()
	b.ForU(done, num(0), k, num(depth), func() {
		nextA, nextB := b.Load(b.VGPRs(share/4), fromA.Index(done, 2)), b.Load(b.VGPRs(share/4), fromB.Index(done, 2))
		b.Barrier() // all waves are done with the last slices
		b.Store(sliceA.Index(item, share), nextA)
		b.Store(sliceB.Index(item, share), nextB)
		b.Barrier()
		unit.accumulate(rows, columns)
	})

	row := b.Add(b.VGPR(), b.Add(b.VGPR(), top, blockTop), unit.firstRow)
	column := b.Add(b.VGPR(), b.Add(b.VGPR(), left, blockLeft), w.index)
	for r := range unit.sums.Count() {
		element := b.Mul(b.VGPRs(2), b.Add(b.VGPR(), row, num(r*unit.rowStep)), n)
		b.Store(matC.Index(b.Add(element, element, column), 4), unit.sums.At(r))
	}
	return b.Build()
}
