package hazard_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
)

// wander follows a Tracker along one random path through k, and returns where it stops.
func wander(k kernel, facts []hazard.Facts, random *rand.Rand) *hazard.Violation {
	var tracker hazard.Tracker
	tracker.Reset(k.Target, hazard.Rules{})
	for at, left := 0, 8*len(k.Code); at < len(k.Code) && left > 0; left-- {
		if v := tracker.Step(&facts[at]); v != nil && v.Kind == hazard.Erratum {
			return nil
		} else if v != nil {
			return v
		}
		if i := slices.IndexFunc(k.Branches, func(b mir.Edge) bool { return b.From == at }); i >= 0 && random.IntN(2) == 0 {
			at = k.Branches[i].To
		} else {
			at++
		}
	}
	return nil
}

// TestLaws holds the three users of the rules to each other, on random kernels with loops.
func TestLaws(t *testing.T) {
	for _, target := range targetsNamed(t, chips) {
		t.Run(target.String(), func(t *testing.T) {
			v := newVocabulary(t, target, *seed)
			stops := 0
			for _, k := range v.kernels(t, assemble(t, target, "a: s_cbranch_scc0 a; s_cbranch_vccz a").Code, 4**longest) {
				found := mustCheck(t, k)
				if stop := wander(k, describe(k), v.random); stop != nil {
					if stops++; len(found) == 0 {
						t.Errorf("Check misses %v, in\n%s", stop, listing(k, nil, nil))
					}
				}
				whole := apply(k, mustInsert(t, k))
				if more := mustInsert(t, whole); len(more) > 0 {
					t.Errorf("a second Insert adds more:\n%s", listing(whole, more, nil))
				}
				facts := describe(whole)
				for range 4 {
					if stop := wander(whole, facts, v.random); stop != nil {
						t.Errorf("after Insert: %v, in\n%s", stop, listing(whole, nil, nil))
					}
				}
			}
			if stops < *kernelCount/4 {
				t.Errorf("only %d kernels lack anything", stops)
			}
		})
	}
}

// TestEveryForm puts each form of each operation, and what a few flipped bits make of it, where much is pending.
func TestEveryForm(t *testing.T) {
	for _, target := range targetsNamed(t, chips) {
		g, err := fuzz.New(target, fuzz.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		start := assemble(t, target, "flat_load_dwordx4 v[0:3], v[4:5]; v_rcp_f32 v255, v4; v_cmpx_eq_u32_e32 "+
			map[bool]string{true: "vcc, "}[target.WaveSizes()[0] == 64]+"v4, v5").Code
		random, left := rand.New(rand.NewPCG(*seed, 0)), g.Period()
		for r := range g.Stream(*seed) {
			if left--; left < 0 {
				break
			}
			code := r.Append(nil)
			for range 2 {
				if r, err := encoding.DecodeRaw(target, code); err == nil && !r.Op().Is(isa.Branch) {
					mend(t, kernel{Target: target, Code: append(slices.Clip(start), r, r)})
				}
				for range 3 {
					code[random.IntN(len(code))] ^= 1 << random.IntN(8)
				}
			}
		}
	}
}

// TestPatterns describes each form, and then what one flipped bit makes of it, which is often of the same pattern.
func TestPatterns(t *testing.T) {
	for _, target := range targetsNamed(t, chips) {
		g, err := fuzz.New(target, fuzz.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		random, left := rand.New(rand.NewPCG(*seed, 0)), g.Period()
		for r := range g.Stream(*seed) {
			if left--; left < 0 {
				break
			}
			code := r.Append(nil)
			for range *flips {
				if r, err := encoding.DecodeRaw(target, code); err == nil && !hazard.DescribesAlike(r) {
					t.Fatalf("%v: the pattern of %v gives other facts", target, r)
				}
				code = r.Append(code[:0])
				code[random.IntN(len(code))] ^= 1 << random.IntN(8)
			}
		}
	}
}

var flips = flag.Int("flips", 3, "how many variants of each form TestPatterns tries")

// mend wants a remedy for all that is wrong with k, unless Insert names an instruction that has none.
func mend(t *testing.T, k kernel) {
	for _, v := range mustCheck(t, k) {
		if len(v.Remedy) == 0 {
			t.Errorf("no remedy for %v", &v)
		}
	}
	if _, err := insert(k); err == nil || !errors.Is(err, errors.ErrUnsupported) && !strings.Contains(err.Error(), "cannot stand in a clause") {
		mustInsert(t, k)
	}
}

func FuzzInsert(f *testing.F) {
	targets := targetsNamed(f, chips)
	for _, c := range readRuleCases(f) {
		if i := slices.IndexFunc(targets, func(t isa.Target) bool { return t.Processor() == c.whole.Target.Processor() }); i >= 0 {
			f.Add(uint8(i), bytesOf(without(c.whole, func(at int) bool { return c.marks[at] != "" })))
		}
	}
	f.Fuzz(func(t *testing.T, target uint8, code []byte) {
		if k, err := decode(targets[int(target)%len(targets)], code); err == nil {
			mend(t, k)
		}
	})
}
