package compute

import (
	"cmp"
	"slices"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// On every target, each 16 lanes of a wave form a group, and a lane has a part of one column of a tile: that of its
// number in its group. Which rows a group has is the target's choice.

const (
	tileSize = 16
	maxDepth = 128
)

// Order says how a matrix lies in memory. Its stride counts the elements from one row to the next in RowMajor order,
// and from one column to the next in ColumnMajor order.
type Order uint8

// The orders.
const (
	RowMajor Order = iota + 1
	ColumnMajor
)

// Fragment is a factor of a matrix product, which the lanes of a wave hold together. [Buffer.LoadA] and
// [Buffer.LoadB] make one, for [Builder.MulAdd].
type Fragment struct {
	// Its parts are what each instruction takes or, without such instructions, the words of a whole row or column.
	value Value
	depth int
	isB   bool
}

// matrixUnit is how a target multiplies matrices of some type.
type matrixUnit struct {
	inst  isa.Op // 0 if it has no instruction
	depth int    // of one instruction
	words int    // of each factor
}

func (k *Builder) matrixUnit(t Type, depth int) matrixUnit {
	var choices []isa.Op
	switch t {
	case F16:
		choices = []isa.Op{isa.V_MFMA_F32_16X16X32_F16, isa.V_MFMA_F32_16X16X16_F16, isa.V_WMMA_F32_16X16X16_F16}
	case BF16:
		choices = []isa.Op{isa.V_MFMA_F32_16X16X32_BF16, isa.V_MFMA_F32_16X16X16_BF16, isa.V_WMMA_F32_16X16X16_BF16}
	default:
		choices = []isa.Op{isa.V_MFMA_F32_16X16X4_F32}
	}
	for _, inst := range choices {
		if row, shape, _ := k.rowOf(inst); row != nil && depth%int(row.K) == 0 {
			return matrixUnit{inst, int(row.K), int(shape.Operands[1].Regs)}
		}
	}
	return matrixUnit{}
}

// groups returns how many groups of lanes a wave has.
func (k *Builder) groups() int { return k.Target().WaveSize() / tileSize }

// isReplicated reports whether each group holds all of both factors, as on gfx110x. The groups then take turns at the rows.
func (k *Builder) isReplicated() bool {
	u := k.matrixUnit(F16, tileSize)
	return u.words == tileSize/2
}

// tileRows returns the first row that each lane has of a tile, and the distance to its next.
func (k *Builder) tileRows() (first Value, step int) {
	group := k.LaneID().Shr(Int(4))
	switch {
	case k.isReplicated():
		return group, k.groups()
	case k.Target().Has(isa.WMMA) && k.groups() == 4: // the groups start at rows 0, 8, 4 and 12
		return group.And(Int(1)).Shl(Int(3)).Or(group.And(Int(2)).Shl(Int(1))), 1
	}
	return group.Mul(Int(int64(tileSize / k.groups()))), 1
}

// hasAllLanes makes it an error if lanes may be missing here, and reports whether the builder can go on.
func (k *Builder) hasAllLanes() bool {
	if k.closed {
		return false
	}
	if items := k.fixedItems(); items == 0 || items%k.Target().WaveSize() != 0 {
		k.failf("matrices need whole waves (set WorkgroupSize in the configuration, to a multiple of %d)", k.Target().WaveSize())
		return false
	}
	if k.convergent != k.block {
		k.convergent = k.block
		k.add(ssa.Operation{Op: ssa.WaveBarrier, Needs: ssa.AllLanes})
	}
	return true
}

// TileRows returns the tile of [U32] whose elements are the numbers of their rows, from 0 to 15.
func (k *Builder) TileRows() Value {
	defer k.enter().leave()
	if k.closed {
		return Value{k: k}
	}
	first, step := k.tileRows()
	return k.each(U32.Tile(), func(i int) *ssa.Value { return k.with(ssa.Add, first.parts[0], uint64(i*step)) })
}

// TileColumns returns the tile of [U32] whose elements are the numbers of their columns.
func (k *Builder) TileColumns() Value {
	defer k.enter().leave()
	return k.coerce("TileColumns", k.LaneID().And(Int(tileSize-1)), U32.Tile())
}

// ReduceRows returns the tile in which each element is the reduction of its row of x; see [Builder.WaveReduce].
func (k *Builder) ReduceRows(r jit.Reduction, x Value) Value {
	return k.reduction("ReduceRows", r, x, func(x Value) Value {
		if !k.hasAllLanes() {
			return Value{k: k}
		}
		// Once the lanes of a block agree, a mirror reaches the next block, and needs no trip through LDS.
		for _, mask := range [...]uint8{1, 2, 7, 15} {
			x = combine(r, x, k.each(x.typ, func(i int) *ssa.Value { return k.swizzle(x.parts[i], allLanes, 0, mask) }))
		}
		return x
	})
}

// corner checks where a matrix starts and its stride, and returns them with one type. That is 0 if it fails.
func (k *Builder) corner(name string, b *Buffer, first, stride Value) (_, _ Value) {
	xs := []Value{first, stride}
	if areUntyped(xs) {
		xs[0] = k.index(name, first)
	}
	switch t := k.unify(name, integers, xs); {
	case t == 0 || !k.hasAllLanes():
	case b.elem.shape() != 0 || t.bits() < 32 || stride.typ.shape() != 0 || t.shape() != 0 && !t.isTile():
		k.failf("%s takes an array of numbers, and an index and a stride of 32 or 64 bits", name)
	default:
		return k.coerce(name, first, t.shaped(first.typ.shape())), k.coerce(name, stride, t.Elem())
	}
	return Value{k: k}, Value{k: k}
}

// tileIndex returns the index of each element of a tile, with the rows' distances last, where accesses can absorb them.
func (k *Builder) tileIndex(name string, b *Buffer, first, stride Value) Value {
	if first, stride = k.corner(name, b, first, stride); first.typ == 0 {
		return first
	}
	t := stride.typ
	row, step := k.tileRows()
	own := first.Add(row.To(t).Mul(stride).Add(k.LaneID().And(Int(tileSize - 1)).To(t)))
	return own.Add(k.each(t.Tile(), func(i int) *ssa.Value { return k.with(ssa.Mul, stride.parts[0], uint64(i*step)) }))
}

// LoadTile returns the tile whose element in row r and column c is at the index first + r*stride + c. If first is a
// tile, each element has its own. Like all methods for matrices, it needs all lanes of the wave to be active.
func (b Buffer) LoadTile(first, stride Value) Value {
	result := Value{k: cmp.Or(b.base.k, first.k)}
	b.use(func(k *Builder) { result = b.Load(k.tileIndex("LoadTile", &b, first, stride)) }, first, stride)
	return result
}

// StoreTile writes a tile; see [Buffer.LoadTile].
func (k *Builder) StoreTile(b Buffer, first, stride, x Value) {
	defer k.enter().leave()
	if k.canUse(&b) {
		k.Store(b, k.tileIndex("StoreTile", &b, first, stride), x)
	}
}

// LoadA loads the left factor for [Builder.MulAdd]: a matrix of 16 rows and depth columns, which starts at the index
// first. The depth is a multiple of 16, up to 128, and [Order] explains the stride. The elements are F16, BF16 or
// F32. RowMajor is the faster order.
func (b Buffer) LoadA(first, stride Value, depth int, order Order) Fragment {
	return b.fragment("LoadA", false, first, stride, depth, order)
}

// LoadB loads the right factor: a matrix of depth rows and 16 columns; see [Buffer.LoadA]. ColumnMajor is the faster
// order.
func (b Buffer) LoadB(first, stride Value, depth int, order Order) Fragment {
	return b.fragment("LoadB", true, first, stride, depth, order)
}

// fragment gives each lane one run of a row of A, or of a column of B. The sum does not depend on which instruction
// takes which of its terms, as long as A and B agree, and so a lane's run can be one access.
func (b *Buffer) fragment(name string, isB bool, first, stride Value, depth int, order Order) Fragment {
	f := Fragment{value: Value{k: cmp.Or(b.base.k, first.k)}, depth: depth, isB: isB}
	b.use(func(k *Builder) {
		switch first, stride = k.corner(name, b, first, stride); {
		case first.typ == 0:
			return
		case b.elem != F16 && b.elem != BF16 && b.elem != F32 || first.typ.isTile() || b.where.typ.shape() != 0:
			k.failf("%s takes an array of f16, bf16 or f32, with one index and at most one condition", name)
			return
		case depth < tileSize || depth > maxDepth || depth%tileSize != 0 || order != RowMajor && order != ColumnMajor:
			k.failf("%s takes a depth that is a multiple of %d up to %d, and RowMajor or ColumnMajor", name, tileSize, maxDepth)
			return
		}
		u, lane := k.matrixUnit(b.elem, depth), k.LaneID()
		line, start, run := lane.And(Int(tileSize-1)), k.Const(U32, Int(0)), depth
		if u.inst != 0 && !k.isReplicated() {
			run /= k.groups()
			start = lane.Shr(Int(4)).Mul(Int(int64(run)))
		} else if u.inst == 0 && !isB { // the group's rows, for its lanes to pass round
			row, step := k.tileRows()
			line = lane.And(Int(int64(tileSize/k.groups() - 1))).Mul(Int(int64(step))).Add(row)
		}
		line, start = line.To(first.typ), start.To(first.typ)
		var words []*ssa.Value
		switch {
		case (order == RowMajor) == isB:
			words = k.gather(b, first.Add(start.Mul(stride).Add(line)), stride, run)
		case b.resource != nil || b.isMasked || b.scope != 0:
			words = k.gather(b, first.Add(line.Mul(stride).Add(start)), k.Const(first.typ, Int(1)), run)
		default:
			f.value = k.value(b.elem, k.loadRun(k.locate(b, first.Add(line.Mul(stride).Add(start)), Value{}), run*b.elem.Size(), max(u.words, 1)))
			return
		}
		var parts []*ssa.Value
		for operand := range slices.Chunk(words, max(u.words, 1)) {
			parts = append(parts, k.op(ssa.Copy, k.pack(operand...)))
		}
		f.value = k.value(b.elem, parts)
	}, first, stride)
	return f
}

// gather returns the words of n elements that lie a step apart.
func (k *Builder) gather(b *Buffer, first, step Value, n int) (words []*ssa.Value) {
	const atOnce = 4
	for done := 0; done < n; done += atOnce {
		index := k.each(first.typ.Vector(atOnce), func(i int) *ssa.Value {
			return k.op(ssa.Add, first.parts[0], k.with(ssa.Mul, step.parts[0], uint64(done+i)))
		})
		if x := b.Load(index); x.typ != 0 {
			words = append(words, k.wordsOf(x)...)
		}
	}
	return words
}

// loadRun returns so many bytes in parts of so many words, each of which is in one tuple of registers from the start.
func (k *Builder) loadRun(p place, bytes, words int) (parts []*ssa.Value) {
	for at := 0; at < bytes; {
		size := min(max(widestAccess, 4*words), bytes-at)
		v := k.access(p, p.elem, at, size, nil)
		for i := 0; i < size/4; i += words {
			parts = append(parts, k.part(v, i, uint8(words)))
		}
		at += size
	}
	return parts
}

// MulAdd returns a*b + sum, as a tile of F32. The two factors must have the same type and depth. It uses the target's
// MFMA or WMMA instructions, and plain arithmetic where there are none. The order of the terms and their rounding are
// the target's, so the last bits differ between targets.
//
// It is an error if some lanes of the wave might not get here. A kernel with matrices traps if the grid leaves it a
// partial wave.
func (k *Builder) MulAdd(a, b Fragment, sum Value) Value {
	defer k.enter().leave()
	if sum = k.coerce("MulAdd", sum, F32.Tile()); sum.typ == 0 || !k.owns(a.value) || !k.owns(b.value) || !k.hasAllLanes() {
		return Value{k: k}
	}
	t := a.value.typ
	switch {
	case a.isB || !b.isB:
		return k.failf("MulAdd takes a factor from LoadA, and then one from LoadB")
	case t != b.value.typ || a.depth != b.depth:
		return k.failf("MulAdd has factors of %v with a depth of %d, and of %v with a depth of %d", t, a.depth, b.value.typ, b.depth)
	}
	u := k.matrixUnit(t, a.depth)
	if u.inst == 0 {
		return k.multiplyPlainly(a.value, b.value, sum)
	}
	tuple := k.pack(sum.parts...)
	for i, left := range a.value.parts {
		tuple = k.add(ssa.Operation{Op: ssa.Matrix, Inst: u.inst, Words: tuple.Words}, left, b.value.parts[i], tuple)
	}
	return k.value(sum.typ, k.split(tuple))
}

// multiplyPlainly takes each of a lane's rows of A from the lane of its group that has loaded it.
func (k *Builder) multiplyPlainly(a, b, sum Value) Value {
	t := a.typ
	for i, word := range a.parts {
		rows := k.each(U32.Tile(), func(r int) *ssa.Value { return k.swizzle(word, allLanes&^(tileSize-1), uint8(r), 0) })
		for at := 0; at < 32; at += t.bits() {
			single := func(word *ssa.Value) *ssa.Value { return k.convert(F32, t, k.field(t, word, at)) }
			sum = k.each(F32.Tile(), func(r int) *ssa.Value { return single(rows.parts[r]) }).FMA(k.scalar(F32, single(b.parts[i])), sum)
		}
	}
	return sum
}
