package emulator

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/layout"
)

// runQuickly reports whether the quick kernel has done every lane. Else alu.from is the first that is left.
func (o *floatOp) runQuickly(v *alu) bool {
	sources, results := flushes(v.mode, v.part.dst.typ, o.flushing)
	if sources && v.hasDenormalSource() {
		return false
	}
	if !results {
		o.quick(v)
		return v.from == v.to
	}
	from, dst := v.from, v.dst
	v.dst = column{&v.unflushed[0], &v.unflushed[1]}
	o.quick(v)
	v.dst = dst
	v.from = v.flushResults(from, v.from)
	return v.from == v.to
}

// flushResults copies lanes from alu.unflushed to the result, and returns the first that is left. That is one with the
// smallest normal number, which may have been tiny before it was rounded.
func (v *alu) flushResults(from, to int) int {
	const sign = 1 << 31
	lo, hi := v.unflushed[0][:to], v.unflushed[1][:to]
	if v.part.dst.words > 1 {
		for i := from; i < to; i++ {
			bits := join(lo[i], hi[i])
			if bits<<1 == 1<<53 {
				return i
			} else if bits<<1 < 1<<53 {
				bits &= sign << 32
			}
			v.dst.set(i, bits)
		}
		return to
	}
	for i, d := uint(from), v.dst.lo[:len(lo)]; i < uint(len(lo)); i++ {
		bits := lo[i]
		if bits<<1 == 1<<24 {
			return int(i)
		} else if bits<<1 < 1<<24 {
			bits &= sign
		}
		d[i] = bits
	}
	return to
}

func (v *alu) hasDenormalSource() bool {
	for i := range v.part.sources {
		c := v.src[i]
		if v.part.src[i].words > 1 {
			for j := v.from; j < v.to; j++ {
				if c.at(j)<<1-1 < 1<<53-1 {
					return true
				}
			}
			continue
		}
		for _, bits := range c.lo[v.from:v.to] {
			if bits<<1-1 < 1<<24-1 {
				return true
			}
		}
	}
	return false
}

// The quick kernels. A NaN stops them, since its bits depend on the host.

func addSingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) + math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

func subtractSingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) - math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

func subtractSinglesReversed(v *alu) {
	v.src[0], v.src[1] = v.src[1], v.src[0]
	subtractSingles(v)
	v.src[0], v.src[1] = v.src[1], v.src[0]
}

func multiplySingles(v *alu) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], uint(v.from)
	for ; i < uint(len(d)); i++ {
		r := math.Float32bits(math.Float32frombits(a[i]) * math.Float32frombits(b[i]))
		if isNaN32(r) {
			break
		}
		d[i] = r
	}
	v.from = int(i)
}

// roundsAsOnce reports whether a rounded double is sure to give the single that its exact value would. That goes wrong
// only if the first rounding lands halfway between two singles, which for denormal ones is at other bits.
func roundsAsOnce(x float64) bool {
	const below, halfway, smallest, infinity = 1<<29 - 1, 1 << 28, (1023 - 126) << 21, 0x7ff << 21
	lo, hi := split(x)
	return lo&below != halfway && hi<<1-smallest < infinity-smallest
}

func fuseSingles(v *alu) {
	d, a, b, c, i := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], v.src[2].lo[:], uint(v.from)
	for ; i < uint(len(d)); i++ {
		product, addend := float64(math.Float32frombits(a[i]))*float64(math.Float32frombits(b[i])), float64(math.Float32frombits(c[i]))
		sum := product + addend
		if !roundsAsOnce(sum) && (sum-product != addend || sum-addend != product) {
			break
		}
		d[i] = math.Float32bits(float32(sum))
	}
	v.from = int(i)
}

func double(lo, hi uint32) float64 { return math.Float64frombits(join(lo, hi)) }

func split(x float64) (lo, hi uint32) {
	return uint32(math.Float64bits(x)), uint32(math.Float64bits(x) >> 32)
}

func addDoubles(v *alu) {
	aLo, aHi := v.src[0].words()
	bLo, bHi := v.src[1].words()
	dLo, dHi, i := v.dst.lo[:v.to], v.dst.hi[:], uint(v.from)
	for ; i < uint(len(dLo)); i++ {
		r := double(aLo[i], aHi[i]) + double(bLo[i], bHi[i])
		if math.IsNaN(r) {
			break
		}
		dLo[i], dHi[i] = split(r)
	}
	v.from = int(i)
}

func multiplyDoubles(v *alu) {
	aLo, aHi := v.src[0].words()
	bLo, bHi := v.src[1].words()
	dLo, dHi, i := v.dst.lo[:v.to], v.dst.hi[:], uint(v.from)
	for ; i < uint(len(dLo)); i++ {
		r := double(aLo[i], aHi[i]) * double(bLo[i], bHi[i])
		if math.IsNaN(r) {
			break
		}
		dLo[i], dHi[i] = split(r)
	}
	v.from = int(i)
}

func fuseDoubles(v *alu) {
	aLo, aHi := v.src[0].words()
	bLo, bHi := v.src[1].words()
	cLo, cHi := v.src[2].words()
	dLo, dHi, i := v.dst.lo[:v.to], v.dst.hi[:], uint(v.from)
	for ; i < uint(len(dLo)); i++ {
		r := math.FMA(double(aLo[i], aHi[i]), double(bLo[i], bHi[i]), double(cLo[i], cHi[i]))
		if math.IsNaN(r) {
			break
		}
		dLo[i], dHi[i] = split(r)
	}
	v.from = int(i)
}

// orderSingles returns the lesser source or, if flip is all ones, the greater.
func (v *alu) orderSingles(flip int32) {
	d, a, b, i := v.dst.lo[:v.to], v.src[0].lo[:], v.src[1].lo[:], uint(v.from)
	for ; i < uint(len(d)) && !isNaN32(a[i]) && !isNaN32(b[i]); i++ {
		d[i] = uint32(ranked(min(ranked(int32(a[i]))^flip, ranked(int32(b[i]))^flip) ^ flip))
	}
	v.from = int(i)
}

// ranked turns the bits of a single into an integer that orders as it does, and back.
func ranked(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

func invertSingles(v *alu) {
	d, a, i := v.dst.lo[:v.to], v.src[0].lo[:], uint(v.from)
	for ; i < uint(len(d)) && !isNaN32(a[i]); i++ {
		d[i] = math.Float32bits(1 / math.Float32frombits(a[i]))
	}
	v.from = int(i)
}

func convertSigned(v *alu) {
	v.each1(func(a uint32) uint32 { return math.Float32bits(float32(int32(a))) })
	v.from = v.to
}

func convertUnsigned(v *alu) {
	v.each1(func(a uint32) uint32 { return math.Float32bits(float32(float64(a))) })
	v.from = v.to
}

// quickFor picks the quick kernel for the type that all of p's operands have, if there is one.
func quickFor(p *part, singles, doubles kernel) kernel {
	for i := range p.sources {
		if p.src[i].typ != p.dst.typ {
			return nil
		}
	}
	switch p.dst.typ {
	case layout.F32:
		return singles
	case layout.F64:
		return doubles
	}
	return nil
}
