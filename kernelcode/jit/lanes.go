package jit

import (
	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Ballot sets dst, a pair of scalar registers, to a bit for each active lane that meets a condition; see [Builder.If].
func (b *Builder) Ballot(dst, cond operand.SReg) operand.SReg {
	b.enter()
	if !b.isCondition(cond) || !b.holds(dst, U64) || !b.canCompute(dst, 2) {
		return dst
	}
	if !isScalar(dst) {
		b.failf("the destination %v is no scalar register", dst)
		return dst
	}
	if isSCC(cond) {
		cond = b.maskOfSCC(mir.ReadsSCC)
	}
	lanes := b.register(mir.Scalar, b.f.MaskWidth())
	b.move(dst, b.op(b.f.ForMask(isa.S_AND_B32, isa.S_AND_B64), lanes, cond, b.config.Target.ExecMask()))
	return b.setKind(dst, U64.kind())
}

// FirstLane sets dst, of any width, to the value that x has in the first active lane.
func (b *Builder) FirstLane(dst, x operand.Any) operand.Any {
	b.enter()
	if k, ok := b.laneSource(dst, x); ok {
		first := b.scalarFor(dst)
		b.moveUniform(first, x)
		b.move(dst, first)
		b.setKind(dst, k)
	}
	return dst
}

// laneSource checks the operands of a method that moves x between lanes, and returns the kind of x.
func (b *Builder) laneSource(dst, x operand.Any) (kind, bool) {
	if !b.canCompute(dst, mir.FileSize) || !b.canCompute(b.register(mir.Vector, dst.Count()), mir.FileSize, x) {
		return 0, false
	}
	if x.IsReg() && x.Count() != dst.Count() {
		b.failf("%v and %v differ in width", dst, x)
		return 0, false
	}
	return b.require(x, laneMask), true
}

func (b *Builder) scalarFor(dst operand.Any) operand.Any { return b.register(mir.Scalar, dst.Count()) }

// Shuffle sets dst, of any width, to the value that x has in another lane. The lane counts modulo the size of the
// wave, and one that is not active gives zero. If the lane is a scalar or a constant, this is a broadcast, and dst
// may be scalar. In wave64 on gfx10 and gfx11, it loops once for each distinct lane that is named.
func (b *Builder) Shuffle(dst, x, lane operand.Any) operand.Any {
	b.enter()
	k, ok := b.laneSource(dst, x)
	if !ok || !b.canCompute(b.like(dst, 1), 1, lane) || !b.areIntegers(lane, lane) {
		return dst
	}
	lane, _ = b.source(lane, asInteger, 1)
	b.shuffle(dst, b.inVGPRs(x, dst.Count()), lane)
	return b.setKind(dst, k)
}

func (b *Builder) shuffle(dst, x, lane operand.Any) {
	result := b.register(mir.Vector, dst.Count())
	switch {
	case !isVector(lane):
		result = b.broadcast(x, lane)
	case b.f.MaskWidth() == 2 && (b.cpu.Gen == arch.GFX10 || b.cpu.Gen == arch.GFX11): // each half permutes by itself
		b.shuffleInTurns(result, x, lane)
	default:
		address := b.fresh(shiftLeft, lane, lane, integer(2))
		for i := range dst.Count() {
			b.op(isa.DS_BPERMUTE_B32, result.At(i), address, x.At(i))
		}
	}
	b.move(dst, result)
}

// broadcast returns scalar registers with x as one lane has it.
func (b *Builder) broadcast(x, lane operand.Any) operand.Any {
	if lane.IsConst() {
		lane = integer(int(lane.Bits()) & (b.config.Target.WaveSize() - 1))
	}
	result := b.scalarFor(x)
	for i := range x.Count() {
		b.op(isa.V_READLANE_B32, result.At(i), x.At(i), lane)
	}
	b.op(b.f.ForMask(isa.S_BITCMP1_B32, isa.S_BITCMP1_B64), b.config.Target.ExecMask(), lane)
	for i := range x.Count() {
		b.op(isa.S_CSELECT_B32, result.At(i), result.At(i), integer(0))
	}
	return result
}

// shuffleInTurns serves, in each round, all the lanes that name the same one as the first that is left.
func (b *Builder) shuffleInTurns(dst, x, lane operand.Any) {
	left, again := b.register(mir.Scalar, 2), b.newLabel()
	b.move(left, b.config.Target.ExecMask())
	b.move(dst, integer(0))
	b.bind(again)
	named := b.op(isa.V_READLANE_B32, b.SGPR(), lane, b.op(isa.S_FF1_I32_B64, b.SGPR(), left))
	value, served := b.broadcast(x, named), b.compare(named, Eq, lane)
	b.choose(dst, served, value, dst)
	b.op(isa.S_ANDN2_B64, left, left, served)
	b.jump(b.maskOfSCC(0), false, again)
}

// Swizzle is [Builder.Shuffle] from the lane (LaneID & and | or) ^ xor, for masks from 0 to 63. It is faster than
// Shuffle.
func (b *Builder) Swizzle(dst operand.VReg, x operand.Any, and, or, xor int) operand.VReg {
	b.enter()
	const everyLane = 63
	k, ok := b.laneSource(dst, x)
	switch {
	case (and|or|xor)&^everyLane != 0:
		b.failf("the masks %d, %d and %d are not all from 0 to %d", and, or, xor, everyLane)
	case isScalar(dst):
		b.failf("the destination %v is no vector register", dst)
	case ok:
		last := b.config.Target.WaveSize() - 1
		b.swizzle(dst, b.inVGPRs(x, dst.Count()), last&^(and&^or), (or^xor)&last)
	}
	return b.setKind(dst, k)
}

// swizzle reads the lane own &^ cleared ^ flipped.
func (b *Builder) swizzle(dst, x operand.Any, cleared, flipped int) {
	const half = 32
	if cleared|flipped >= half {
		lane := b.laneID()
		b.shuffle(dst, x, b.fresh(xoring, lane, b.fresh(clearing, lane, lane, integer(cleared)), integer(flipped)))
		return
	}
	result := b.register(mir.Vector, dst.Count())
	control, isDPP := b.rowControl(cleared, flipped)
	for i := range dst.Count() {
		if isDPP {
			b.exactly(encoding.DPP16{Op: isa.V_MOV_B32, Dst: result.At(i), Src0: x.At(i), Ctrl: control, BoundCtrl: true})
		} else {
			b.exactly(encoding.DS{Op: isa.DS_SWIZZLE_B32, Dst: result.At(i), Addr: x.At(i), Swizzle: encoding.SwizzleMasks((half-1)&^cleared, 0, flipped)})
		}
	}
	b.move(dst, result)
}

// rowControl returns the control of DPP for a swizzle, if there is one.
func (b *Builder) rowControl(cleared, flipped int) (encoding.DPPCtrl, bool) {
	from := func(lane int) int { return lane&^cleared ^ flipped }
	switch isRDNA := b.cpu.Gen >= arch.GFX10; {
	case cleared|flipped < 4:
		return encoding.QuadPerm(from(0), from(1), from(2), from(3)), true
	case cleared == 0 && flipped == 7:
		return encoding.RowHalfMirror(), true
	case cleared == 0 && flipped == 15:
		return encoding.RowMirror(), true
	case cleared == 0 && flipped < 16 && isRDNA:
		return encoding.RowXMask(flipped), true
	case cleared == 15 && flipped < 16 && isRDNA:
		return encoding.RowShare(flipped), true
	}
	return encoding.DPPCtrl{}, false
}
