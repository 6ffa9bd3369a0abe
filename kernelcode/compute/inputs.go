package compute

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// The axes of the grid.
const (
	X = jit.X
	Y = jit.Y
	Z = jit.Z
)

// Arg declares the kernel's next argument, which is a number, and returns it. A launch passes a BF16 as the uint16 of
// its bits, and an 8-bit float as a uint8; see [Type.Bits].
func (k *Builder) Arg(name string, t Type) Value {
	defer k.enter().leave()
	if !k.isType(t) {
		return Value{k: k}
	}
	if t.shape() != 0 || t == Bool {
		return k.failf("an argument is one number, not %v", t)
	}
	return k.arg(name, t, scalars[t].jit)
}

func (k *Builder) arg(name string, t Type, as jit.Type) Value {
	size := t.Size()
	offset := (k.argBytes + size - 1) / size * size
	k.argBytes, k.f.Args = offset+size, append(k.f.Args, ssa.Arg{Name: name, Type: as, Line: k.f.Line})
	v := k.scalar(t, k.field(t, k.f.Input(ssa.KernargWord, offset&^3, t.words()), 8*(offset&3)))
	if size >= 4 {
		v.scope = nil // it is there from the start
	}
	return v
}

// input returns a U32 along an axis.
func (k *Builder) input(axis jit.Axis, of func(axis int) *ssa.Value) Value {
	defer k.enterBelow().leave()
	if axis > Z || k.closed {
		return k.failf("%d is no Axis", axis)
	}
	return k.scalar(U32, of(int(axis)))
}

// WorkitemID returns each work-item's index in its work-group, as a [U32].
func (k *Builder) WorkitemID(axis jit.Axis) Value { return k.input(axis, k.workitemID) }

// WorkgroupID returns the work-group's index in the grid, as a [U32].
func (k *Builder) WorkgroupID(axis jit.Axis) Value { return k.input(axis, k.workgroupID) }

// WorkgroupSize returns the number of work-items in a whole work-group along an axis, as a U32. The last work-group
// may have fewer.
func (k *Builder) WorkgroupSize(axis jit.Axis) Value { return k.input(axis, k.workgroupSize) }

// GridSize returns the number of work-items in the grid along an axis, as a U32.
func (k *Builder) GridSize(axis jit.Axis) Value { return k.input(axis, k.gridSize) }

// GlobalID returns each work-item's index in the grid, as a [U32].
func (k *Builder) GlobalID(axis jit.Axis) Value {
	return k.input(axis, func(axis int) *ssa.Value { return k.op(ssa.Add, k.firstID(axis), k.workitemID(axis)) })
}

// LaneID returns each work-item's number in its wave, as a [U32]. A wave has Target().WaveSize() lanes.
func (k *Builder) LaneID() Value { return k.input(X, func(int) *ssa.Value { return k.laneID() }) }

// WaveID returns the wave's number in its work-group, as a U32. The optimizer knows that it is the same in all lanes.
func (k *Builder) WaveID() Value {
	return k.input(X, func(int) *ssa.Value {
		id := k.workitemID(2)
		for axis := 1; axis >= 0; axis-- {
			id = k.op(ssa.Add, k.op(ssa.Mul, id, k.presentSize(axis)), k.workitemID(axis))
		}
		return k.with(ssa.ShrU, k.op(ssa.FirstLane, id), uint64(bits.TrailingZeros(uint(k.Target().WaveSize()))))
	})
}

// fixedSize returns the work-group's size along an axis, or 0 if the launch chooses it.
func (k *Builder) fixedSize(axis int) int {
	if size := k.f.Config.WorkgroupSize; size != [3]int{} {
		return max(size[axis], 1)
	}
	return 0
}

// fixedItems returns the work-items of a whole work-group, or 0 if the launch chooses them.
func (k *Builder) fixedItems() int { return k.fixedSize(0) * k.fixedSize(1) * k.fixedSize(2) }

func (k *Builder) laneID() *ssa.Value {
	lanes := uint64(k.Target().WaveSize())
	if k.fixedSize(1) == 1 && k.fixedSize(2) == 1 {
		return k.with(ssa.And, k.workitemID(0), lanes-1)
	}
	return k.add(ssa.Operation{Op: ssa.LaneRank, Words: 1, Imm: lanes}, k.f.Const(2, 1<<64-1))
}

func (k *Builder) workitemID(axis int) *ssa.Value {
	if k.fixedSize(axis) == 1 {
		return k.word(0)
	}
	return k.f.Input(ssa.WorkitemID, axis, 1)
}

func (k *Builder) workgroupID(axis int) *ssa.Value { return k.f.Input(ssa.WorkgroupID, axis, 1) }

func (k *Builder) workgroupSize(axis int) *ssa.Value {
	if n := k.fixedSize(axis); n != 0 {
		return k.word(uint64(n))
	}
	at := ssa.PacketWorkgroupSize + 2*axis
	return k.field(U16, k.f.Input(ssa.DispatchWord, at&^3, 1), 8*(at&3))
}

func (k *Builder) gridSize(axis int) *ssa.Value {
	return k.f.Input(ssa.DispatchWord, ssa.PacketGridSize+4*axis, 1)
}

func (k *Builder) firstID(axis int) *ssa.Value {
	return k.op(ssa.Mul, k.workgroupID(axis), k.workgroupSize(axis))
}

// presentSize returns the size of this work-group, which may be the last.
func (k *Builder) presentSize(axis int) *ssa.Value {
	if k.fixedSize(axis) == 1 {
		return k.word(1)
	}
	return k.op(ssa.MinU, k.op(ssa.Sub, k.gridSize(axis), k.firstID(axis)), k.workgroupSize(axis))
}
