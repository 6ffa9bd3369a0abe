package emulator

import (
	"math"
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Most matrix instructions multiply 16-bit floats of ordinary size into singles. For those there is a short way, which
// gives the bits of the general way or declines. It leaves out all that is for the ends of the range, and works on
// strips: in every layout, 16 neighbouring rows of A, columns of B or elements of a row of C lie in 16 lanes of one register.

const (
	stripSize = 16

	// These bound the exponents of the factors and of C, so that every sum and grid lies among the normal singles.
	factorRange = 31
	addendRange = 90
)

// A strip is the factors that 16 rows of A, or columns of B, have at one place along k.
type strip struct {
	values [stripSize]float32
	powers [stripSize]power // each with half of the bias, so that two add up to that of their product
	signs  [stripSize]uint8
}

// zeroPower is the power of a zero, which no other factor brings up to leastPower.
const zeroPower = -one

// A quickMatmul is the short way of a matmul.
type quickMatmul struct {
	addStep func(sums *stripOfSums, left, right []strip, row uint)
	spread  int // how far the exponents of two products may lie apart
	*halfDecoder
}

// A halfDecoder turns 16-bit floats into factors.
type halfDecoder struct {
	place uint32        // moves the fraction to where a single has it
	byTop [512]struct { // by the top nine bits
		scale     float32
		power     power
		exponents exponentSet
	}
}

// An exponentSet has a bit for each exponent within factorRange, and one for all others.
type exponentSet uint64

const outOfRange exponentSet = 1 << 63

func (s exponentSet) spread() int {
	return max(bits.Len64(uint64(s))-1-bits.TrailingZeros64(uint64(s)), 0)
}

// quickMatmul returns the short way of x, or nil.
func (t *translator) quickMatmul(x *matmul, p *part) *quickMatmul {
	if !x.a.isFloat || x.a.width != 16 || x.c.typ != layout.F32 || x.m%stripSize != 0 || x.n%stripSize != 0 || x.negates != [2]bool{} ||
		x.addendMods&(value.Neg|value.NegHi) != 0 || p.src[0].file != vectorFile || p.src[1].file != vectorFile {
		return nil
	}
	q := &quickMatmul{spread: 4 * factorRange}
	switch {
	case t.floatGen() >= arch.GFX12:
		q.addStep, q.spread = addStepAsRDNA4, pairSpread
	case t.floatGen() == arch.GFX11:
		q.addStep = addStepAsRDNA3
	case t.target.Processor() == isa.GFX90A && x.step == 4:
		q.addStep = addStepAsCDNA2
	case arch.Target(t.target).CPU().IsCDNA3() && x.depth%8 == 0:
		q.addStep = addStepAsCDNA3
	default:
		return nil
	}
	shared := &t.halfDecoders[bit32(x.a.typ == layout.BF16)]
	if *shared == nil {
		*shared = newHalfDecoder(x)
	}
	q.halfDecoder = *shared
	return q
}

func newHalfDecoder(x *matmul) *halfDecoder {
	d := &halfDecoder{place: 1 << (23 - formatOf(x.a.typ).Fraction)}
	for top := range uint32(len(d.byTop)) {
		e, sample := &d.byTop[top], top<<7|1
		f := x.factor(x.a.decode(uint64(sample)), x.a.leastExponent)
		switch e.scale = float32(f.value / float64(math.Float32frombits(sample&0x7fff*d.place))); {
		case f.value == 0:
			e.power = zeroPower
		case f.exponent < -factorRange || f.exponent > factorRange:
			e.exponents = outOfRange
		default:
			e.power, e.exponents = power(f.exponent)*binade+one/2, 1<<(f.exponent+factorRange)
		}
	}
	return d
}

// decode fills a strip from the low or the high halves of the words.
func (d *halfDecoder) decode(s *strip, words *[stripSize]uint32, shift uint8) (all exponentSet) {
	place, byTop := d.place, &d.byTop
	for i, word := range words[:] {
		half := word >> (shift % 32) & 0xffff
		size, e := half&0x7fff, &byTop[half>>7]
		power, exponents := e.power, e.exponents
		if size == 0 {
			power, exponents = zeroPower, 0
		}
		s.values[i], s.powers[i], s.signs[i] = math.Float32frombits(size*place)*e.scale, power, uint8(half>>15)
		all |= exponents
	}
	return all
}

// read returns the strips of A, or of B if side is 1.
func (q *quickMatmul) read(w *wave, m *matrix, p *part, side, depth int) (strips []strip, all exponentSet) {
	strips = resize(&w.strips[side], len(m.cells)/stripSize)
	for first := 0; first < len(strips); first += depth {
		for k, at := range m.cells[first*stripSize:][:depth] {
			all |= q.decode(&strips[first+k], (*[stripSize]uint32)(w.v[p.src[side].reg+int(at.item)/2][at.lane:]), at.item%2*16)
		}
	}
	return strips, all
}

// readOrdinary copies singles, and reports whether each is zero or within addendRange.
func (w *wave) readOrdinary(dst []lanes, f *field) bool {
	for i := range dst {
		words := dst[i][:w.size]
		if f.file == vectorFile {
			copy(words, w.v[f.reg+i][:])
		} else {
			fill(words, w.word(f, i, 0))
		}
		for _, word := range words {
			if word<<1-(127-addendRange)<<24 >= 2*addendRange<<24 && word<<1 != 0 {
				return false
			}
		}
	}
	return true
}

// run reports whether it has done the instruction. If not, it has changed no register.
func (q *quickMatmul) run(w *wave, x *matmul, p *part) bool {
	sums := resize(&w.stripSums, p.dst.words)
	a, inA := q.read(w, &x.a, p, 0, x.depth)
	b, inB := q.read(w, &x.b, p, 1, x.k)
	if (inA|inB)&outOfRange != 0 || inA.spread()+inB.spread() > q.spread || !w.readOrdinary(sums, x.addends(p)) {
		return false
	}
	for block := range x.blocks {
		for row := block * x.m; row < (block+1)*x.m; row++ {
			for column := 0; column < x.n; column += stripSize {
				at, columns := x.c.cells[row*x.n+column], b[(block*x.n+column)/stripSize*x.k:]
				if x.sparse {
					chosen := resize(&w.strips[2], x.depth)
					for i := range chosen {
						chosen[i] = columns[x.position(w, p, row, i)]
					}
					columns = chosen
				}
				own, left := (*stripOfSums)(sums[at.item][at.lane:]), a[row/stripSize*x.depth:][:x.depth]
				for k, step := 0, x.step; k < len(left); k += step {
					q.addStep(own, left[k:], columns[k:], uint(row))
				}
			}
		}
	}
	for i := range sums {
		copy(w.v[p.dst.reg+i][:w.size], sums[i][:])
	}
	return true
}
