package back

import (
	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/operand"
)

// usualMode returns the MODE that the kernel starts in: it rounds to nearest, and flushes where most operations do.
func usualMode(g *ir.Graph) uint8 {
	var mode uint8
	for _, field := range [...]uint8{ir.DenormalsSingle, ir.DenormalsDouble} {
		votes := 0
		for _, b := range g.Blocks {
			for _, v := range b.Values {
				if v.Mode.Bits&field != 0 {
					votes++
				} else if v.Mode.Care&field != 0 {
					votes--
				}
			}
		}
		if votes >= 0 {
			mode |= field
		}
	}
	return mode
}

func (e *emitter) require(m ir.Mode) { e.setMode(e.mode&^m.Care | m.Bits) }

func (e *emitter) setMode(mode uint8) {
	changed := e.mode ^ mode
	if changed == 0 {
		return
	}
	if e.mode = mode; !isa.S_ROUND_MODE.On(e.target) {
		e.S_SETREG_IMM32_B32(encoding.HWReg{ID: encoding.HWRegMode, Size: 8}, operand.Int(int64(mode)))
		return
	}
	if changed&0xf != 0 {
		e.S_ROUND_MODE(int(mode & 0xf))
	}
	if changed>>4 != 0 {
		e.S_DENORM_MODE(int(mode >> 4))
	}
}

func (e *emitter) machine(v *ir.Value) {
	var buf [3]operand.Any
	sources := buf[:len(v.Args)]
	for i, arg := range v.Args {
		sources[i] = e.source(v, i, arg)
	}
	e.vector(v, v.Inst, sources...)
}

// source returns an instruction's source, with the type and the modifiers that it has there.
func (e *emitter) source(v *ir.Value, i int, arg *ir.Value) operand.Any {
	x := e.operand(arg)
	switch {
	case arg.Op != ir.Const:
	case v.Inst == isa.V_CVT_F32_F16:
		x = operand.F16Bits(uint16(arg.Imm))
	case v.Sources>>i&1 == 0:
	case arg.Words == 1:
		x = operand.F32Bits(uint32(arg.Imm))
	default:
		x = operand.F64Bits(arg.Imm)
	}
	if v.Abs>>i&1 != 0 {
		x = operand.Abs(x)
	}
	if v.Neg>>i&1 != 0 {
		x = operand.Neg(x)
	}
	return x
}

// floatDivide refines a reciprocal by Newton's method, between the instructions that the hardware has for the extremes.
func (e *emitter) floatDivide(v *ir.Value) {
	ops := [...]struct {
		scale, reciprocal, mul, fma, last, fixUp isa.Op
		one                                      operand.Any
	}{
		{isa.V_DIV_SCALE_F32, isa.V_RCP_F32, isa.V_MUL_F32, isa.V_FMA_F32, isa.V_DIV_FMAS_F32, isa.V_DIV_FIXUP_F32, operand.F32(1)},
		{isa.V_DIV_SCALE_F64, isa.V_RCP_F64, isa.V_MUL_F64, isa.V_FMA_F64, isa.V_DIV_FMAS_F64, isa.V_DIV_FIXUP_F64, operand.F64(1)},
	}[v.Words-1]
	compute := func(op isa.Op, sources ...operand.Any) operand.Any {
		result := e.VGPRs(int(v.Words))
		e.Op(op, append([]operand.Any{result}, sources...)...)
		return result
	}
	x, y := e.inVGPRs(v.Args[0]), e.inVGPRs(v.Args[1])
	divisor := compute(ops.scale, e.Mask(), y, y, x)
	inverse := compute(ops.reciprocal, divisor)
	dividend := compute(ops.scale, e.target.LaneMask(), x, y, x)
	residue := func(of, factor operand.Any) operand.Any { return compute(ops.fma, operand.Neg(divisor), factor, of) }
	for range v.Words {
		inverse = compute(ops.fma, residue(ops.one, inverse), inverse, inverse)
	}
	quotient := compute(ops.mul, dividend, inverse)
	if v.Words == 1 {
		quotient = compute(ops.fma, residue(dividend, quotient), inverse, quotient)
	}
	e.vector(v, ops.fixUp, compute(ops.last, residue(dividend, quotient), inverse, quotient), y, x)
}
