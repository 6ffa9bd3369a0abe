package emulator

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
)

var matrixRounds = flag.Int("matrices", 12, "how often TestQuickMatricesAreExact runs each instruction")

// A floatSource makes the bits of floats whose exponents lie in a band, with some of every awkward kind.
type floatSource struct {
	*rand.Rand
	exponentBits, fractionBits int
	least, spread              int  // of the biased exponents
	zeros, specials            int  // of 1024
	digits                     int  // few make sums cancel, and tie
	atEnds                     bool // of the band
}

func newFloatSource(r *rand.Rand, exponentBits, fractionBits int) floatSource {
	oneOf := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	bias, spread := 1<<(exponentBits-1)-1, oneOf(1, 1, 4, 16, 24, 30, 80)
	least := oneOf(bias-spread/2, bias-spread/2, bias-31, bias+31-spread, bias-90, bias+90-spread, r.IntN(2*bias))
	return floatSource{
		r, exponentBits, fractionBits, min(max(least, 0), 2*bias+1-min(spread, 2*bias)), min(spread, 2*bias),
		oneOf(0, 0, 100, 900, 1024), oneOf(0, 0, 0, 0, 0, 0, 0, 4), oneOf(0, 2, fractionBits, fractionBits), r.IntN(3) == 0,
	}
}

func (s floatSource) next() uint32 {
	exponent, fraction := s.least+s.IntN(s.spread), s.Uint32()>>(32-s.digits)<<(s.fractionBits-s.digits)
	if s.atEnds {
		exponent = s.least + s.IntN(2)*(s.spread-1)
	}
	switch n := s.IntN(1024); {
	case n < s.specials: // a denormal number, an infinity or a NaN
		exponent = s.IntN(2) * (1<<s.exponentBits - 1)
	case n < s.zeros:
		exponent, fraction = 0, 0
	}
	return uint32(s.IntN(2)<<s.exponentBits|exponent)<<s.fractionBits | fraction
}

// fillOperand gives an operand floats of so many bits, or else any bits.
func fillOperand(r *rand.Rand, w *wave, f *field, kind elementKind, replicated bool) {
	next := r.Uint32
	switch {
	case kind.isFloat && kind.width == 32:
		next = newFloatSource(r, 8, 23).next
	case kind.isFloat && kind.width == 16:
		format := formatOf(kind.typ)
		s := newFloatSource(r, int(format.Exponent), int(format.Fraction))
		next = func() uint32 { return s.next()<<16 | s.next() }
	}
	for reg := f.reg; f.file == vectorFile && reg < f.reg+f.words; reg++ {
		for lane := range w.size {
			if w.v[reg][lane] = w.v[reg][lane%16]; lane < 16 || !replicated {
				w.v[reg][lane] = next()
			}
		}
	}
}

// TestQuickMatricesAreExact runs each matrix instruction that has a short way in both ways.
func TestQuickMatricesAreExact(t *testing.T) {
	const forms = 2
	r := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1100:wave64", "gfx1201", "gfx1201:wave64"} {
		target, err := isa.ParseTarget(name)
		if err != nil {
			t.Fatal(err)
		}
		g, err := fuzz.New(target, fuzz.Filter{Classes: isa.Matrix})
		if err != nil {
			t.Fatal(err)
		}
		c := &code{target: target, gen: generation(target), size: target.WaveSize(), sgprs: target.SGPRs(), vgprs: 256, agprs: target.AGPRs()}
		w := &wave{group: &group{schedule: &schedule{dispatch: &dispatch{code: c}}}, v: make([]lanes, 512)}
		n, outcomes := 0, map[bool]int{}
		for raw := range g.Stream(1) {
			if n++; n > forms*g.Period() {
				break
			}
			var in inst
			if c.translate(&in, raw) != nil || in.product.quick == nil {
				continue
			}
			x, p := in.product, &in.parts[0]
			for range *matrixRounds {
				fillOperand(r, w, &p.src[2], elementKind{}, false) // the positions, if it is sparse
				fillOperand(r, w, x.addends(p), x.c.elementKind, false)
				fillOperand(r, w, &p.src[0], x.a.elementKind, x.replicated)
				fillOperand(r, w, &p.src[1], x.b.elementKind, x.replicated)
				w.s[regMode] = r.Uint32()
				result := w.v[p.dst.reg:][:p.dst.words]
				before := slices.Clone(result)
				isTaken := x.quick.run(w, x, p)
				got := slices.Clone(result)
				if copy(result, before); isTaken {
					x.run(w, p)
				}
				if outcomes[isTaken]++; !slices.Equal(got, result) {
					t.Fatalf("%v on %v differs from the general way", raw, target)
				}
			}
		}
		if min(outcomes[true], outcomes[false]) < *matrixRounds/2 {
			t.Errorf("on %v the short way took %d cases and declined %d", target, outcomes[true], outcomes[false])
		}
	}
}
