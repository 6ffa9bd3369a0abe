package emulator

import (
	"math"
	"math/big"
	"sync"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/isa"
)

// division has the figures by which the steps of a division keep their terms in range. The rules are those measured
// on gfx1100 and gfx1201; the manuals' pseudocode does not divide correctly.
type division struct {
	typ      layout.Type
	bias     int
	scale    int // the power of two that terms are scaled by
	hugeGap  int // between the exponents, from which on the quotient is scaled
	tinyGap  int // below which the quotient underflows
	tinyTerm int // the biased exponent up to which a remainder could be denormal
}

func divisionOp(op isa.Op, p *part) floatOp {
	d := division{p.dst.typ, 127, 64, 96, -150, 24}
	if p.dst.typ == layout.F64 {
		d = division{layout.F64, 1023, 128, 768, -1075, 53}
	}
	switch op {
	case isa.V_DIV_SCALE_F32, isa.V_DIV_SCALE_F64:
		return floatOp{
			f: d.scaled, ownNaN: true,
			flag: func(_, denominator, numerator float64) bool {
				ofDenominator, ofNumerator := d.powers(denominator, numerator)
				return ofDenominator != ofNumerator
			},
			quick: passOrdinary(false).run,
		}
	case isa.V_DIV_FMAS_F32, isa.V_DIV_FMAS_F64:
		fuse := quickFor(p, fuseSingles, fuseDoubles)
		return floatOp{f: (*floatEnv).fused, ifSet: d.unscaled, flushing: flushResultsOnly, ownNaN: true, quiets: true, quick: func(v *alu) {
			if v.condition&v.window() == 0 {
				fuse(v)
			}
		}}
	case isa.V_DIV_FIXUP_F32, isa.V_DIV_FIXUP_F64, isa.V_DIV_FIXUP_F16, isa.V_DIV_FIXUP_LEGACY_F16:
		return floatOp{f: d.fixUp, flushing: neverFlush, ownNaN: true, quiets: true, quick: quickFor(p, passOrdinary(true).run, passOrdinary(true).run)}
	case isa.V_TRIG_PREOP_F64:
		return floatOp{f: segmentOfTwoOverPi, truncates: true}
	}
	return floatOp{}
}

// passOrdinary is the quick kernel of the first and the last step, which leave numbers of ordinary size as they are.
// If it is true, the result gets the sign of the quotient.
type passOrdinary bool

func (signs passOrdinary) run(v *alu) {
	// Within 2^±32, or 2^±256 for doubles, no term comes near the ends of the range.
	least, span := uint32(127-32)<<24, uint32(64)<<24
	isWide, sign := v.part.dst.words > 1, bit32(bool(signs))<<31
	d, a, b, c := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], v.src[2].lo[:]
	if isWide {
		least, span = (1023-256)<<21, 512<<21
		d, a, b, c = v.dst.hi[:v.to], v.src[0].hi[:], v.src[1].hi[:], v.src[2].hi[:]
	}
	i, a, b, c := uint(v.from), a[:maxLanes], b[:maxLanes], c[:maxLanes]
	for ; i < uint(len(d)) && (a[i]<<1-least)|(b[i]<<1-least)|(c[i]<<1-least) < span; i++ {
		top := insert(sign, b[i]^c[i], a[i]) // first, since the result's low word may be a source's high one
		if isWide {
			v.dst.lo[i] = v.src[0].lo[i]
		}
		d[i] = top
	}
	v.from = int(i)
}

// exponent returns the biased exponent of x in the division's type.
func (d division) exponent(x float64) int {
	if !isFinite(x) {
		return 2*d.bias + 1
	}
	return max(int(math.Float64bits(x)>>52&0x7ff)-1023+d.bias, 0)
}

// powers returns the powers of two that the terms are scaled by. If they differ, the quotient is scaled too.
func (d division) powers(denominator, numerator float64) (ofDenominator, ofNumerator int) {
	below, above := d.exponent(denominator), d.exponent(numerator)
	hugeDenominator, tinyQuotient := below >= 2*d.bias-1, above-below <= -d.hugeGap
	switch {
	case above-below >= d.hugeGap:
		return d.scale, 0
	case hugeDenominator && tinyQuotient:
		return -d.scale, 0
	case hugeDenominator:
		return -d.scale, -d.scale
	case tinyQuotient:
		return 0, d.scale
	case below == 0 || above <= d.tinyTerm:
		return d.scale, d.scale
	}
	return 0, 0
}

// scaled scales x, which is the numerator or the denominator.
func (d division) scaled(e *floatEnv, x, denominator, numerator float64) float64 {
	ofDenominator, power := d.powers(denominator, numerator)
	switch {
	case numerator == 0 || denominator == 0:
		return firstNaN()
	case !isFinite(x):
		return x
	case x == denominator:
		power = ofDenominator
	}
	return scaleByPowerOfTwo(e, x, float64(power), 0)
}

// unscaled is the last refinement of a quotient c that was scaled: a large one was scaled down, and a small one up.
func (d division) unscaled(e *floatEnv, a, b, c float64) float64 {
	scale := d.scale
	if math.Abs(c) < 2 {
		scale = -scale
	}
	switch r := e.fused(a, b, c); {
	case math.IsNaN(r):
		return r
	case e.wide:
		return e.scaledFMA(a, b, c, scale)
	default:
		return math.Ldexp(r, scale)
	}
}

// fixUp flushes its terms as the mode says, but never the quotient that it is given.
func (d division) fixUp(e *floatEnv, quotient, denominator, numerator float64) float64 {
	flushesTerms, flushesResult := flushes(e.mode, d.typ, byMode)
	if flushesTerms {
		denominator, numerator = flush(denominator, smallestNormal(d.typ)), flush(numerator, smallestNormal(d.typ))
	}
	sign := math.Copysign(1, numerator) * math.Copysign(1, denominator)
	switch underflows := d.exponent(numerator)-d.exponent(denominator) < d.tinyGap; {
	case math.IsNaN(numerator / denominator):
		return firstNaN(numerator, denominator)
	case numerator == 0 || denominator == 0 || !isFinite(numerator) || !isFinite(denominator):
		return numerator / denominator
	case underflows && flushesResult:
		quotient = 0
	case underflows: // to zero, unless the mode rounds away from it
		return scaleByPowerOfTwo(e, sign, float64(2*d.tinyGap), 0)
	case !isFinite(quotient):
		return e.overflow(d.typ, sign)
	}
	return math.Copysign(quotient, sign)
}

const twoOverPiBits = 1201

// twoOverPi returns the first bits of 2/π as an integer. π is 16 atan(1/5) - 4 atan(1/239).
var twoOverPi = sync.OnceValue(func() *big.Int {
	const precision = twoOverPiBits + 64
	one, pi := new(big.Int).Lsh(big.NewInt(1), precision), new(big.Int)
	for _, arctangent := range [...]struct{ factor, inverse int64 }{{16, 5}, {-4, 239}} {
		power := new(big.Int).Mul(one, big.NewInt(arctangent.factor))
		power.Quo(power, big.NewInt(arctangent.inverse))
		for n := int64(1); power.Sign() != 0; n += 2 {
			pi.Add(pi, new(big.Int).Quo(power, big.NewInt(n)))
			power.Quo(power, big.NewInt(-arctangent.inverse*arctangent.inverse))
		}
	}
	return one.Quo(one.Lsh(one, twoOverPiBits+1), pi)
})

// segmentOfTwoOverPi returns 53 bits of 2/π, from the first that matter to the reduction of x on.
func segmentOfTwoOverPi(e *floatEnv, x, segment, _ float64) float64 {
	const digits, firstLarge, firstRescaled = 53, 1077, 1968
	exponent := int(math.Float64bits(x) >> 52 & 0x7ff)
	end := int(uint32(segment)&31)*digits + max(exponent-firstLarge, 0) + digits
	var bits uint64
	for i := end - digits; i < end; i++ {
		if bits <<= 1; i < twoOverPiBits {
			bits |= uint64(twoOverPi().Bit(twoOverPiBits - 1 - i))
		}
	}
	return scaleByPowerOfTwo(e, float64(bits), float64(128*int(bit32(exponent >= firstRescaled))-end), 0)
}
