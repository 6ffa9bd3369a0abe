package jit

import (
	"math"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Reduction is a way to combine the numbers of many lanes.
type Reduction uint8

// The reductions. The last three are for integers.
const (
	ReduceAdd Reduction = iota + 1
	ReduceMin
	ReduceMax
	ReduceAnd
	ReduceOr
	ReduceXor
)

// Identity returns the bits of r's identity element for a type of 32 or 64 bits: the value to give a lane that should
// not count. For the minimum and the maximum of floats it is a NaN.
func (r Reduction) Identity(t Type) uint64 {
	ones := uint64(math.MaxUint64) >> (64 - 8*t.Size())
	switch sign := ones - ones>>1; {
	case t.isFloat() && r == ReduceAdd, r == ReduceMax && t.signBit() == 1:
		return sign
	case t.isFloat(), r == ReduceMin && t.signBit() == 1:
		return ones >> 1
	case r == ReduceMin || r == ReduceAnd:
		return ones
	}
	return 0
}

// WaveReduce sets dst to the reduction of x over the active lanes. The type has 32 or 64 bits, and dst may be scalar.
// Floats are added as a balanced tree over the lanes. Their minimum and maximum are those of V_MIN_… and V_MAX_….
func (b *Builder) WaveReduce(r Reduction, t Type, dst, x operand.Any) operand.Any {
	b.enter()
	w, ok := b.startReduction(r, t, dst, x)
	if !ok {
		return dst
	}
	for _, control := range [...]encoding.DPPCtrl{encoding.QuadPerm(1, 0, 3, 2), encoding.QuadPerm(2, 3, 0, 1), encoding.RowHalfMirror(), encoding.RowMirror()} {
		w.step(control, allRows, true)
	}
	switch {
	case b.cpu.Gen < arch.GFX10:
		w.step(encoding.RowBcast15(), 0b1010, false)
		w.step(encoding.RowBcast31(), 0b1100, false)
	case b.f.MaskWidth() == 1:
		w.combine(w.sum, w.lane(w.sum, 0), w.sum)
	default:
		w.combine(w.other, w.lane(w.sum, 0), w.sum)
		w.combine(w.sum, w.lane(w.sum, 2*rowLanes), w.sum)
		w.combine(w.sum, w.lane(w.other, rowLanes), w.sum)
	}
	total := w.lane(w.sum, b.config.Target.WaveSize()-1)
	w.finish()
	b.move(dst, total)
	return b.setKind(dst, t.kind())
}

// WaveScan is an inclusive scan: in each lane it sets dst to the [Builder.WaveReduce] of the active lanes up to and
// including that one.
func (b *Builder) WaveScan(r Reduction, t Type, dst operand.VReg, x operand.Any) operand.VReg {
	b.enter()
	if isScalar(dst) {
		b.failf("the destination %v is no vector register", dst)
		return dst
	}
	w, ok := b.startReduction(r, t, dst, x)
	if !ok {
		return dst
	}
	for distance := 1; distance < rowLanes; distance *= 2 {
		w.step(encoding.RowShr(distance), allRows, false)
	}
	for first := rowLanes; first < b.config.Target.WaveSize(); first += rowLanes {
		row := b.register(mir.Scalar, b.f.MaskWidth())
		w.combine(w.other, w.lane(w.sum, first-1), w.sum)
		b.move(row, operand.Int(int64(uint64(1<<rowLanes-1)<<first)))
		b.choose(w.sum, row, w.other, w.sum)
	}
	w.finish()
	result := b.resultFor(dst)
	w.copy(result, w.sum)
	b.move(dst, result)
	return b.setKind(dst, t.kind())
}

// DPP works on rows of lanes.
const rowLanes, allRows = 16, 0b1111

// wholeWave is a reduction under way. Lanes that are switched off could pass nothing on, so it switches them on, with
// the identity for their number. The registers that it writes then can share no place with those of lanes that wait.
type wholeWave struct {
	b          *Builder
	r          Reduction
	t          Type
	sum, other operand.Any
	active     operand.Any
}

func (b *Builder) startReduction(r Reduction, t Type, dst, x operand.Any) (wholeWave, bool) {
	if r < ReduceAdd || r > ReduceXor || t < I32 || t > F64 || t == F16 || t.isFloat() && r >= ReduceAnd {
		b.failf("there is no Reduction %d of %v (the type has 32 or 64 bits, and floats have only sums, minima and maxima)", r, t)
		return wholeWave{}, false
	}
	if _, ok := b.laneSource(dst, x); !ok || !b.holds(dst, t) {
		return wholeWave{}, false
	}
	switch {
	case x.IsConst():
		x = b.constantAs(t, x)
	case t.isFloat():
		b.floatOperand(x)
	case r < ReduceAnd:
		b.require(x, float)
	}
	// All reductions share their registers, since each is held for long where lanes wait.
	n := t.registers()
	if b.reducing[n-1][0].IsZero() {
		b.reducing[n-1] = [...]operand.Any{b.register(mir.Vector, n), b.register(mir.Vector, n)}
	}
	w := wholeWave{b, r, t, b.reducing[n-1][0], b.reducing[n-1][1], b.register(mir.Scalar, b.f.MaskWidth())}
	w.copy(w.sum, x)
	w.setEXEC(isa.S_OR_SAVEEXEC_B32, isa.S_OR_SAVEEXEC_B64, w.active, integer(-1))
	b.flags |= mir.WholeWave
	for i := range n {
		identity := word(w.identity(), i)
		if !isInline(int64(identity.Bits())) && !b.config.Target.Has(isa.VOP3Literal) {
			identity = b.op(isa.V_MOV_B32, w.other.At(i), identity)
		}
		b.op(isa.V_CNDMASK_B32, w.sum.At(i), identity, w.sum.At(i), w.active)
	}
	return w, true
}

func (w *wholeWave) finish() {
	w.b.flags &^= mir.WholeWave
	w.setEXEC(isa.S_MOV_B32, isa.S_MOV_B64, w.b.config.Target.ExecMask(), w.active)
}

// setEXEC hides its write from the passes, for which the same lanes are active before and after a reduction.
func (w *wholeWave) setEXEC(narrow, wide isa.Op, operands ...operand.Any) {
	diverges := w.b.f.Diverges
	w.b.opWith(w.b.f.ForMask(narrow, wide), nil, operands...).Flags &^= mir.WidensEXEC
	w.b.f.Diverges = diverges
}

func (w *wholeWave) identity() operand.Any { return operand.Int(int64(w.r.Identity(w.t))) }

// copy is a move that the allocator may not coalesce.
func (w *wholeWave) copy(dst, x operand.Any) {
	for i := range dst.Count() {
		w.b.op(isa.V_MOV_B32, dst.At(i), word(x, i))
	}
}

func (w *wholeWave) lane(x operand.Any, lane int) operand.Any {
	result := w.b.scalarFor(x)
	for i := range x.Count() {
		w.b.op(isa.V_READLANE_B32, result.At(i), x.At(i), integer(lane))
	}
	return result
}

// operation returns what combines two integers, and the instruction that combines two numbers if there is one.
func (w *wholeWave) operation() (operation, isa.Op) {
	if w.t.isFloat() {
		return 0, floatAtomics[[...]AtomicOp{ReduceAdd: AtomicAdd, ReduceMin: AtomicMin, ReduceMax: AtomicMax}[w.r]][w.t-F32]
	}
	o := [...]operation{ReduceAdd: adding, ReduceMin: leastUnsigned, ReduceMax: mostUnsigned, ReduceAnd: anding, ReduceOr: oring, ReduceXor: xoring}[w.r]
	switch {
	case o == adding:
		return o, isa.V_ADD_U32
	case o >= leastUnsigned && w.t.signBit() == 1:
		o -= leastUnsigned - leastSigned
	}
	return o, forms[o].vector
}

func (w *wholeWave) combine(dst, x, y operand.Any) {
	if o, op := w.operation(); w.t.isFloat() {
		w.b.op(op, dst, x, y)
	} else {
		w.b.compute(o, dst, x, y)
	}
}

// step combines each lane of some rows with the one that DPP chooses. Unless it is total, some lanes have none.
func (w *wholeWave) step(control encoding.DPPCtrl, rows uint8, isTotal bool) {
	x := encoding.DPP16{Op: isa.V_MOV_B32, Ctrl: control, RowMask: encoding.MaskOf(rows), BoundCtrl: isTotal}
	if _, op := w.operation(); w.sum.Count() == 1 && w.b.has(op) {
		x.Op, x.Dst, x.Src0, x.Src1 = op, w.sum, w.sum, w.sum
		w.b.exactly(x)
		return
	}
	if !isTotal {
		w.copy(w.other, w.identity())
	}
	for i := range w.sum.Count() {
		x.Dst, x.Src0 = w.other.At(i), w.sum.At(i)
		w.b.exactly(x)
	}
	w.combine(w.sum, w.other, w.sum)
}
