package emulator

import (
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// A matrix says where its elements are, block by block and row by row.
type matrix struct {
	elementKind
	cells   []cell
	factors *[256]factor // by an element's bits, or nil
}

type cell struct{ lane, item uint8 }

func (m *matrix) place(blocks, rows, columns int, at func(block, row, column int) (lane, item int)) {
	m.cells = make([]cell, blocks*rows*columns)
	for i := range m.cells {
		lane, item := at(i/columns/rows, i/columns%rows, i%columns)
		m.cells[i] = cell{uint8(lane), uint8(item)}
	}
}

// indicesPerLane is how many positions of a sparse A's elements a register holds.
const indicesPerLane = 16

// placeMFMA lays out an MFMA, each of whose lanes holds perLane elements of A.
func (t *translator) placeMFMA(x *matmul, p *part, perLane int) {
	broadcasts := t.does.Elements[1] != layout.FormatChosen && x.a.width < 64 && !x.sparse
	group, source, pattern := maxLanes, 0, 0
	cbsz, abid := t.number(table.KeyCbsz), t.number(table.KeyAbid)
	x.blocks = maxLanes * perLane / (x.m * x.depth)
	if x.sparse && cbsz&3 == 0 {
		x.firstIndex = abid * perLane % indicesPerLane
	} else if broadcasts {
		if 1<<cbsz > x.blocks || cbsz != 0 && abid >= 1<<cbsz {
			t.refuse(&problem{ErrIllegal, fmt.Sprintf("cbsz and abid choose among more than the operation's %d blocks", x.blocks)})
		}
		group, source, pattern = x.m<<cbsz, abid&(1<<cbsz-1)*x.m, t.number(table.KeyBlgp)
	}
	for side, key := range [...]layout.Key{table.KeyScaleByteA, table.KeyScaleByteB} {
		x.scaleBytes[side] = t.number(key)
		if scale := &p.src[3+side]; scale.inline { // it is a single, whose exponent counts
			x.scaleBytes[side], scale.bits = 0, scale.bits>>23
		}
	}
	// A lane holds a run of neighbours along k. Of 32 bytes, it holds two runs.
	place := func(f *field, width, rows, block, row, k int) (lane, item int) {
		run := 32 * f.words / width
		if f.words == 8 {
			run /= 2
		}
		runs := maxLanes / (rows * x.blocks)
		return row + rows*(block+x.blocks*(k/run%runs)), k%run + k/run/runs*run
	}
	x.a.place(x.blocks, x.m, x.depth, func(block, row, k int) (int, int) {
		lane, item := place(&p.src[0], x.a.width, x.m, block, row, k)
		if broadcasts {
			lane = (lane/group*group + source + lane%x.m) % maxLanes
		}
		return lane, item
	})
	x.b.place(x.blocks, x.n, x.k, func(block, column, k int) (int, int) {
		lane, item := place(&p.src[1], x.b.width, x.n, block, column, k)
		return [...]int{lane, lane % 32, lane%32 + 32, (lane + 16) % 64, lane % 16, lane%16 + 16, lane%16 + 32, lane%16 + 48}[pattern], item
	})
	x.c.place(x.blocks, x.m, x.n, x.placeMFMAResult)
}

// placeMFMAResult deals out the rows, four at a time, to the groups of n lanes.
func (x *matmul) placeMFMAResult(block, row, column int) (lane, item int) {
	groups := maxLanes / x.n
	if x.c.width == 64 { // one at a time, and the blocks side by side
		at := row*x.blocks + block
		return column + x.n*(at%groups), at / groups
	}
	at := (block*x.m + row) / 4
	return column + x.n*(at%groups), at/groups*4 + row%4
}

// placeWMMA lays out a WMMA or a SWMMAC. The order along k is the one in which the hardware sums.
func (t *translator) placeWMMA(x *matmul, p *part, perLane int) {
	groups := t.size / 16
	x.blocks, x.replicated = 1, perLane == x.depth
	x.firstIndex = t.number(table.KeyIndexKey) * perLane % indicesPerLane
	input := func(m *matrix, f *field, depth int) {
		perLane, quarter, half := 32*f.words/m.width, depth/4, depth/2
		m.place(1, x.m, depth, func(_, row, k int) (int, int) {
			switch {
			case x.replicated:
				return row, k
			case m.width == 16: // the groups of 16 lanes take a quarter each, in turn
				return row + 16*(k/quarter%groups), k/quarter/groups*quarter + k%quarter
			}
			// The first two groups take a half each. The other two have what does not fit there.
			return row + 16*(k/half) + 32*(k%half/perLane), k % half % perLane
		})
	}
	input(&x.a, &p.src[0], x.depth)
	input(&x.b, &p.src[1], x.k)
	half := int(bit32(p.src[2].mods&value.Hi != 0))
	x.c.place(1, x.m, x.n, func(_, row, column int) (int, int) {
		switch {
		case x.replicated && x.c.width == 16: // one half of each register
			return column + 16*(row%groups), row/groups*2 + half
		case x.replicated:
			return column + 16*(row%groups), row / groups
		case t.size == maxLanes:
			return column + 16*(row/8) + 32*(row/4%2), row % 4
		}
		return column + 16*(row/8), row % 8
	})
}
