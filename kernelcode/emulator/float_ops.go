package emulator

import (
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
)

func ofOne(f func(float64) float64) floatFunc {
	return func(_ *floatEnv, a, _, _ float64) float64 { return f(a) }
}

// legacyFactors applies DirectX 9's rule that zero times anything is zero.
func legacyFactors(a, b float64) (float64, float64) {
	if a == 0 || b == 0 {
		return 0, 0
	}
	return a, b
}

func arithmeticOp(op isa.Op, p *part) floatOp {
	switch op {
	case isa.V_ADD_F32, isa.V_ADD_F16, isa.V_ADD_F64, isa.V_PK_ADD_F16, isa.V_PK_ADD_F32, isa.V_DUAL_ADD_F32, isa.S_ADD_F32, isa.S_ADD_F16:
		return floatOp{
			f:     func(e *floatEnv, a, b, _ float64) float64 { return e.sum(a, b) },
			quick: quickFor(p, addSingles, addDoubles),
		}
	case isa.V_SUBREV_F32, isa.V_SUBREV_F16, isa.V_DUAL_SUBREV_F32:
		return floatOp{
			f: func(e *floatEnv, a, b, _ float64) float64 { return e.sum(-a, b) }, ownNaN: true,
			quick: quickFor(p, subtractSinglesReversed, nil),
		}
	case isa.V_SUB_F32, isa.V_SUB_F16, isa.V_DUAL_SUB_F32, isa.S_SUB_F32, isa.S_SUB_F16:
		return floatOp{f: func(e *floatEnv, a, b, _ float64) float64 { return e.sum(a, -b) }, ownNaN: true, quick: quickFor(p, subtractSingles, nil)}
	case isa.V_MUL_F32, isa.V_MUL_F16, isa.V_MUL_F64, isa.V_PK_MUL_F16, isa.V_PK_MUL_F32, isa.V_DUAL_MUL_F32, isa.S_MUL_F32, isa.S_MUL_F16:
		return floatOp{
			f:     func(e *floatEnv, a, b, _ float64) float64 { return e.mul(a, b) },
			quick: quickFor(p, multiplySingles, multiplyDoubles),
		}
	case isa.V_MUL_LEGACY_F32, isa.V_DUAL_MUL_DX9_ZERO_F32:
		return floatOp{f: func(e *floatEnv, a, b, _ float64) float64 { return e.mul(legacyFactors(a, b)) }}
	case isa.V_FMA_F32, isa.V_FMA_F16, isa.V_FMA_F64, isa.V_FMA_LEGACY_F16, isa.V_FMA_MIX_F32, isa.V_PK_FMA_F16, isa.V_PK_FMA_F32,
		isa.V_FMAC_F32, isa.V_FMAC_F16, isa.V_FMAC_F64, isa.V_PK_FMAC_F16, isa.V_DUAL_FMAC_F32, isa.S_FMAC_F32, isa.S_FMAC_F16,
		isa.V_FMAAK_F32, isa.V_FMAAK_F16, isa.V_DUAL_FMAAK_F32, isa.S_FMAAK_F32,
		isa.V_FMAMK_F32, isa.V_FMAMK_F16, isa.V_DUAL_FMAMK_F32, isa.S_FMAMK_F32:
		return floatOp{f: (*floatEnv).fused, ownNaN: true, quick: quickFor(p, fuseSingles, fuseDoubles)}
	case isa.V_FMA_MIXLO_F16, isa.V_FMA_MIXHI_F16:
		return floatOp{f: (*floatEnv).fused, ownNaN: true, quiets: true}
	case isa.V_FMA_LEGACY_F32, isa.V_FMAC_LEGACY_F32:
		return floatOp{flushing: alwaysFlush, ownNaN: true, f: func(e *floatEnv, a, b, c float64) float64 {
			a, b = legacyFactors(a, b)
			return e.fused(a, b, c)
		}}
	case isa.V_MAD_F32, isa.V_MAC_F32, isa.V_MADAK_F32, isa.V_MADMK_F32, isa.V_MAD_MIX_F32, isa.V_MAD_MIXLO_F16, isa.V_MAD_MIXHI_F16:
		return floatOp{f: unfused(layout.F32), flushing: alwaysFlush, ownNaN: true}
	case isa.V_MAD_F16, isa.V_MAD_LEGACY_F16, isa.V_MAC_F16, isa.V_MADAK_F16, isa.V_MADMK_F16:
		return floatOp{f: unfused(layout.F16), flushing: alwaysFlush, ownNaN: true}
	case isa.V_MAD_LEGACY_F32, isa.V_MAC_LEGACY_F32:
		mad := unfused(layout.F32)
		return floatOp{flushing: alwaysFlush, ownNaN: true, f: func(e *floatEnv, a, b, c float64) float64 {
			a, b = legacyFactors(a, b)
			return mad(e, a, b, c)
		}}
	case isa.V_LDEXP_F32, isa.V_LDEXP_F16, isa.V_LDEXP_F64:
		return floatOp{f: scaleByPowerOfTwo}
	}
	return floatOp{}
}

// unfused returns a multiply-add that rounds its product, and knows no denormal numbers.
func unfused(typ layout.Type) floatFunc {
	return func(e *floatEnv, a, b, c float64) float64 {
		if r := e.rounded(typ, e.fma(e.rounded(typ, a*b), 1, c)); !math.IsNaN(r) {
			return r
		}
		return multiplyAddNaN(a, b, c)
	}
}

func scaleByPowerOfTwo(e *floatEnv, a, n, _ float64) float64 {
	if !e.wide {
		return math.Ldexp(a, int(min(max(n, -400), 400))) // as far as any narrow result can tell
	}
	scale := int(min(max(n, -2200), 2200))
	if r := math.Ldexp(a, scale); a == 0 || isFinite(r) && math.Abs(r) > smallestNormal(layout.F64) {
		return r
	}
	return e.scaledFMA(a, 1, 0, scale)
}

// orderOp has the operations that choose a source, which they do not flush again. Those of gfx8 flush nothing.
func (t *translator) orderOp(op isa.Op, p *part) floatOp {
	o := floatOp{flushing: flushSourcesOnly, ownNaN: true}
	if t.gen == arch.GFX8 {
		o.flushing = neverFlush
	}
	switch op {
	case isa.V_MIN_F32, isa.V_MIN_F16, isa.V_MIN_F64, isa.V_PK_MIN_F16, isa.V_DUAL_MIN_F32, isa.S_MIN_F32, isa.S_MIN_F16:
		o.f = func(e *floatEnv, a, b, _ float64) float64 { return e.min(a, b) }
		o.quick = quickFor(p, func(v *alu) { v.orderSingles(0) }, nil)
	case isa.V_MAX_F32, isa.V_MAX_F16, isa.V_MAX_F64, isa.V_PK_MAX_F16, isa.V_DUAL_MAX_F32, isa.S_MAX_F32, isa.S_MAX_F16:
		o.f = func(e *floatEnv, a, b, _ float64) float64 { return e.max(a, b) }
		o.quick = quickFor(p, func(v *alu) { v.orderSingles(-1) }, nil)
	case isa.V_MIN3_F32, isa.V_MIN3_F16:
		o.f = func(e *floatEnv, a, b, c float64) float64 { return e.min(e.min(a, b), c) }
	case isa.V_MAX3_F32, isa.V_MAX3_F16:
		o.f = func(e *floatEnv, a, b, c float64) float64 { return e.max(e.max(a, b), c) }
	case isa.V_MINMAX_F32, isa.V_MINMAX_F16:
		o.f = func(e *floatEnv, a, b, c float64) float64 { return e.max(e.min(a, b), c) }
	case isa.V_MAXMIN_F32, isa.V_MAXMIN_F16:
		o.f = func(e *floatEnv, a, b, c float64) float64 { return e.min(e.max(a, b), c) }
	case isa.V_MED3_F32, isa.V_MED3_F16:
		o.f = func(e *floatEnv, a, b, c float64) float64 {
			if m := max(min(a, b), min(max(a, b), c)); !math.IsNaN(m) {
				return m
			}
			return e.min(e.min(a, b), c)
		}
	default:
		return floatOp{f: extremum(op), flushing: flushSourcesOnly, quiets: true}
	}
	return o
}

// extremum has IEEE 754's minimum and maximum, which are Go's min and max.
func extremum(op isa.Op) floatFunc {
	switch op {
	case isa.V_MINIMUM_F32, isa.V_MINIMUM_F16, isa.V_MINIMUM_F64, isa.V_PK_MINIMUM_F16, isa.S_MINIMUM_F32, isa.S_MINIMUM_F16:
		return func(_ *floatEnv, a, b, _ float64) float64 { return min(a, b) }
	case isa.V_MAXIMUM_F32, isa.V_MAXIMUM_F16, isa.V_MAXIMUM_F64, isa.V_PK_MAXIMUM_F16, isa.S_MAXIMUM_F32, isa.S_MAXIMUM_F16:
		return func(_ *floatEnv, a, b, _ float64) float64 { return max(a, b) }
	case isa.V_MINIMUM3_F32, isa.V_MINIMUM3_F16, isa.V_PK_MINIMUM3_F16:
		return func(_ *floatEnv, a, b, c float64) float64 { return min(a, b, c) }
	case isa.V_MAXIMUM3_F32, isa.V_MAXIMUM3_F16, isa.V_PK_MAXIMUM3_F16:
		return func(_ *floatEnv, a, b, c float64) float64 { return max(a, b, c) }
	case isa.V_MINIMUMMAXIMUM_F32, isa.V_MINIMUMMAXIMUM_F16:
		return func(_ *floatEnv, a, b, c float64) float64 { return max(min(a, b), c) }
	case isa.V_MAXIMUMMINIMUM_F32, isa.V_MAXIMUMMINIMUM_F16:
		return func(_ *floatEnv, a, b, c float64) float64 { return min(max(a, b), c) }
	}
	return nil
}

func roundingOp(op isa.Op, p *part) (o floatOp) {
	switch op {
	case isa.V_CEIL_F32, isa.V_CEIL_F16, isa.V_CEIL_F64, isa.S_CEIL_F32, isa.S_CEIL_F16:
		o.f = ofOne(math.Ceil)
	case isa.V_FLOOR_F32, isa.V_FLOOR_F16, isa.V_FLOOR_F64, isa.S_FLOOR_F32, isa.S_FLOOR_F16:
		o.f = ofOne(math.Floor)
	case isa.V_TRUNC_F32, isa.V_TRUNC_F16, isa.V_TRUNC_F64, isa.S_TRUNC_F32, isa.S_TRUNC_F16:
		o.f = ofOne(math.Trunc)
	case isa.V_RNDNE_F32, isa.V_RNDNE_F16, isa.V_RNDNE_F64, isa.S_RNDNE_F32, isa.S_RNDNE_F16:
		o.f = ofOne(math.RoundToEven)
	case isa.V_CVT_FLR_I32_F32, isa.V_CVT_RPI_I32_F32:
		offset := 0.5 * float64(bit32(op == isa.V_CVT_RPI_I32_F32))
		o.f = ofOne(func(a float64) float64 {
			if math.IsNaN(a) { // unlike the other conversions, these saturate it
				return math.Copysign(math.Inf(1), a)
			}
			return math.Floor(a + offset)
		})
	case isa.V_FRACT_F32, isa.V_FRACT_F16, isa.V_FRACT_F64:
		belowOne := 1 - math.Ldexp(1, -1-int(formatOf(p.dst.typ).Fraction))
		if p.dst.typ == layout.F64 {
			belowOne = math.Nextafter(1, 0)
		}
		o.f = func(e *floatEnv, a, _, _ float64) float64 { return math.Abs(min(e.sum(a, -math.Floor(a)), belowOne)) }
	case isa.V_FREXP_MANT_F32, isa.V_FREXP_MANT_F16, isa.V_FREXP_MANT_F64:
		o.f = ofOne(func(a float64) float64 {
			fraction, _ := math.Frexp(a)
			return fraction
		})
	case isa.V_FREXP_EXP_I32_F32, isa.V_FREXP_EXP_I16_F16, isa.V_FREXP_EXP_I32_F64:
		o.f = ofOne(func(a float64) float64 {
			_, exponent := math.Frexp(a)
			return float64(exponent)
		})
	}
	return o
}

// transcendentalOp has the operations that hardware approximates. Here they are as exact as Go's package math.
func transcendentalOp(op isa.Op, p *part) floatOp {
	o := floatOp{flushing: flushSingles, toNearest: true}
	switch op {
	case isa.V_RCP_F32, isa.V_RCP_F16, isa.V_RCP_F64, isa.V_RCP_IFLAG_F32, isa.V_S_RCP_F32, isa.V_S_RCP_F16:
		o.f = func(_ *floatEnv, a, _, _ float64) float64 { return 1 / a }
		o.quick = quickFor(p, invertSingles, nil)
	case isa.V_RSQ_F32, isa.V_RSQ_F16, isa.V_RSQ_F64, isa.V_S_RSQ_F32, isa.V_S_RSQ_F16:
		o.f = func(_ *floatEnv, a, _, _ float64) float64 { return 1 / math.Sqrt(a) }
	case isa.V_SQRT_F32, isa.V_SQRT_F16, isa.V_SQRT_F64, isa.V_S_SQRT_F32, isa.V_S_SQRT_F16:
		o.f = func(_ *floatEnv, a, _, _ float64) float64 { return math.Sqrt(a) }
	case isa.V_EXP_F32, isa.V_EXP_F16, isa.V_EXP_LEGACY_F32, isa.V_S_EXP_F32, isa.V_S_EXP_F16:
		o.f = ofOne(math.Exp2)
	case isa.V_LOG_F32, isa.V_LOG_F16, isa.V_LOG_LEGACY_F32, isa.V_S_LOG_F32, isa.V_S_LOG_F16:
		o.f = ofOne(math.Log2)
	case isa.V_SIN_F32, isa.V_SIN_F16:
		o.f, o.flushing = ofOne(sineOfTurns), byMode
	case isa.V_COS_F32, isa.V_COS_F16:
		o.f = ofOne(func(a float64) float64 { return sineOfTurns(0.25 - math.Abs(a-math.Round(a))) })
	}
	if f := o.f; f != nil && p.dst.typ == layout.F16 {
		o.f = func(e *floatEnv, a, b, c float64) float64 {
			r := f(e, a, b, c)
			if math.IsInf(r, 0) && isFinite(a) { // a pole counts as an overflow, which FP16_OVFL saturates
				return math.Copysign(math.MaxFloat32, r)
			}
			return r
		}
	}
	return o
}

// sineOfTurns reduces its argument exactly, so that the zeros are exact.
func sineOfTurns(turns float64) float64 {
	if turns == 0 {
		return turns
	}
	if turns -= math.Round(turns); math.Abs(turns) > 0.25 {
		turns = math.Copysign(0.5, turns) - turns
	}
	return math.Sin(2 * math.Pi * turns)
}

func same(_ *floatEnv, a, _, _ float64) float64 { return a }

// conversionOp has the conversions, most of which the types of their operands describe.
func conversionOp(op isa.Op, p *part) floatOp {
	switch op {
	case isa.V_CVT_F32_F16, isa.V_CVT_F32_BF16, isa.V_CVT_F32_F64,
		isa.V_CVT_F16_F32, isa.V_CVT_F16_I16, isa.V_CVT_F16_U16, isa.V_CVT_F64_F32, isa.V_CVT_F64_I32, isa.V_CVT_F64_U32,
		isa.V_CVT_I32_F32, isa.V_CVT_I32_F64, isa.V_CVT_U32_F32, isa.V_CVT_U32_F64, isa.V_CVT_I16_F16, isa.V_CVT_U16_F16,
		isa.V_CVT_PK_I16_F32, isa.V_CVT_PK_U16_F32, isa.V_CVT_PK_F16_F32,
		isa.S_CVT_F32_I32, isa.S_CVT_F32_U32, isa.S_CVT_I32_F32, isa.S_CVT_U32_F32, isa.S_CVT_F16_F32, isa.S_CVT_F32_F16, isa.S_CVT_HI_F32_F16:
		return floatOp{f: same, quiets: p.dst.typ == layout.F16 || p.src[0].typ == layout.F64} // narrowing always does
	case isa.V_CVT_F32_I32:
		return floatOp{f: same, quick: convertSigned}
	case isa.V_CVT_F32_U32:
		return floatOp{f: same, quick: convertUnsigned}
	case isa.V_PACK_B32_F16:
		return floatOp{f: same, flushing: flushSourcesOnly}
	case isa.V_CVT_PK_BF16_F32:
		return floatOp{f: same, quiets: true, toNearest: true}
	case isa.V_CVT_PKRTZ_F16_F32, isa.S_CVT_PK_RTZ_F16_F32:
		return floatOp{f: same, quiets: true, truncates: true}
	case isa.V_CVT_F32_UBYTE0, isa.V_CVT_F32_UBYTE1, isa.V_CVT_F32_UBYTE2, isa.V_CVT_F32_UBYTE3:
		shift := 8 * slices.Index([]isa.Op{isa.V_CVT_F32_UBYTE0, isa.V_CVT_F32_UBYTE1, isa.V_CVT_F32_UBYTE2, isa.V_CVT_F32_UBYTE3}, op)
		return floatOp{f: ofOne(func(a float64) float64 { return float64(uint32(a) >> shift & 0xff) })}
	case isa.V_CVT_OFF_F32_I4:
		return floatOp{f: ofOne(func(a float64) float64 { return float64(signExtend(uint64(int64(a)), 4)) / 16 })}
	case isa.V_CVT_NORM_I16_F16, isa.V_CVT_NORM_U16_F16,
		isa.V_CVT_PKNORM_I16_F16, isa.V_CVT_PKNORM_I16_F32, isa.V_CVT_PKNORM_U16_F16, isa.V_CVT_PKNORM_U16_F32:
		_, one := rangeOf(p.dst.typ)
		return floatOp{f: ofOne(func(a float64) float64 { return math.RoundToEven(max(a, -1) * float64(one)) })}
	case isa.V_CVT_PK_U8_F32, isa.V_CVT_PKACCUM_U8_F32:
		return floatOp{f: func(e *floatEnv, a, place, old float64) float64 {
			shift := uint32(place) & 3 * 8
			return float64(insert(0xff<<shift, uint32(saturate(e.toIntegral(a), 0, 0xff))<<shift, uint32(old)))
		}}
	}
	return floatOp{}
}

func (e *floatEnv) toIntegral(x float64) float64 {
	switch e.round {
	case kernelcode.RoundUp:
		return math.Ceil(x)
	case kernelcode.RoundDown:
		return math.Floor(x)
	case kernelcode.RoundTowardZero:
		return math.Trunc(x)
	}
	return math.RoundToEven(x)
}

// cubeFace returns the face of a cube map that a direction points to, the coordinates on it, and its own axis.
// It compares without denormal numbers, but copies the coordinates as they are.
func cubeFace(x, y, z float64) (face, s, t, major float64) {
	size := func(axis float64) float64 { return math.Abs(flush(axis, 0x1p-126)) }
	negative := func(axis float64) bool { return axis <= -0x1p-126 }
	switch onZ, onY := size(z) >= size(x) && size(z) >= size(y), size(y) >= size(x); {
	case onZ && negative(z):
		return 5, -x, -y, z
	case onZ:
		return 4, x, -y, z
	case onY && negative(y):
		return 3, x, -z, y
	case onY:
		return 2, x, z, y
	case negative(x):
		return 1, z, -y, x
	}
	return 0, -z, -y, x
}

func graphicsOp(op isa.Op, _ *part) (o floatOp) {
	switch op {
	case isa.V_CUBEID_F32, isa.V_CUBESC_F32, isa.V_CUBETC_F32, isa.V_CUBEMA_F32:
		o.flushing, o.ownNaN, o.alwaysScales = neverFlush, true, true
		o.f = func(e *floatEnv, x, y, z float64) float64 {
			switch face, s, t, major := cubeFace(x, y, z); op {
			case isa.V_CUBEID_F32:
				return face
			case isa.V_CUBESC_F32:
				return s
			case isa.V_CUBETC_F32:
				return t
			default:
				return e.fused(flush(major, 0x1p-126), 2, 0)
			}
		}
	case isa.V_MULLIT_F32:
		o.f = func(e *floatEnv, a, b, c float64) float64 {
			if b > -math.MaxFloat32 && c > 0 {
				return e.mul(legacyFactors(a, b))
			}
			return -math.MaxFloat32
		}
	}
	return o
}
