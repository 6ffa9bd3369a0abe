package fuzz_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
)

// The laws of legal instructions, and that each form is reached, are tested in internal/laws.

func generator(tb testing.TB, t isa.Target, filter fuzz.Filter) *fuzz.Generator {
	tb.Helper()
	g, err := fuzz.New(t, filter)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

func only(ops ...isa.Op) fuzz.Filter { return fuzz.Filter{Ops: ops} }

func first[T any](n int, all iter.Seq[T]) (some []T) {
	for x := range all {
		if some = append(some, x); len(some) == n {
			break
		}
	}
	return some
}

func TestSeedDecidesTheStream(t *testing.T) {
	digest := func(seed uint64) [32]byte {
		g := generator(t, isa.GFX1100, fuzz.Filter{})
		return sha256.Sum256(fmt.Append(nil, first(500, g.Stream(seed)), first(500, g.NearMisses(seed))))
	}
	if a, again, b := digest(1), digest(1), digest(2); a != again || a == b {
		t.Errorf("seed 1 gives %x and %x, seed 2 %x", a, again, b)
	}
}

func TestFilters(t *testing.T) {
	for name, c := range map[string]struct {
		filter fuzz.Filter
		passes func(encoding.Raw) bool
	}{
		"family":           {fuzz.Filter{Families: []isa.Family{"DS"}}, func(r encoding.Raw) bool { return r.Family() == "DS" }},
		"second of a pair": {only(isa.V_DUAL_AND_B32), func(r encoding.Raw) bool { return r.OpY() == isa.V_DUAL_AND_B32 }},
		"class and family": {
			fuzz.Filter{Classes: isa.Atomic, Families: []isa.Family{"MUBUF"}},
			func(r encoding.Raw) bool { return r.Op().Is(isa.Atomic) && r.Family() == "MUBUF" },
		},
	} {
		g := generator(t, isa.GFX1100, c.filter)
		coverage := g.NewCoverage()
		if _, total := coverage.Forms(); len(coverage.Missing()) != total {
			t.Errorf("%s: a new coverage misses only %q", name, coverage.Missing())
		}
		for _, r := range first(g.Period(), g.Stream(1)) {
			if !c.passes(r) || !coverage.Add(r) {
				t.Errorf("%s: got %v", name, r)
			}
		}
		if missing := coverage.Missing(); missing != nil {
			t.Errorf("%s: a round misses %q", name, missing)
		}
	}
}

func TestBadFilters(t *testing.T) {
	for want, c := range map[string]struct {
		target isa.Target
		filter fuzz.Filter
	}{
		"is no target":        {0, fuzz.Filter{}},
		"is not on gfx900":    {isa.GFX900, only(isa.V_DUAL_AND_B32)},
		`no family "VOPD" (i`: {isa.GFX900, fuzz.Filter{Families: []isa.Family{"VOPD"}}},
		"passes the filter":   {isa.GFX900, fuzz.Filter{Classes: isa.Matrix}},
	} {
		if _, err := fuzz.New(c.target, c.filter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEdgesAreFavoured(t *testing.T) {
	texts := fmt.Sprint(first(200, generator(t, isa.GFX900, only(isa.GLOBAL_LOAD_DWORDX4)).Stream(1)))
	for _, edge := range []string{"v[0:3]", "v[252:255]", "s[100:101]", "off", "offset:4095", "offset:-4096", "glc", "slc"} {
		if !strings.Contains(texts, edge) {
			t.Errorf("200 loads have no %s", edge)
		}
	}
}

// lastFailure records the instruction that rapid has shrunk a failure to.
type lastFailure struct{ testing.TB }

func (lastFailure) Errorf(string, ...any) {}
func (lastFailure) Logf(string, ...any)   {}
func (lastFailure) Failed() bool          { return false }

func TestRapidShrinks(t *testing.T) {
	var last string
	g := generator(t, isa.GFX900, only(isa.BUFFER_LOAD_DWORDX2))
	rapid.Check(lastFailure{t}, func(t *rapid.T) {
		if text, _ := asm.Format(isa.GFX900, g.Rapid().Draw(t, "x")); strings.Contains(text, "slc") {
			last = text
			t.Fatal(text)
		}
	})
	if want := "buffer_load_dwordx2 v[0:1], off, s[0:3], s0 slc"; last != want {
		t.Errorf("got %q, want %q", last, want)
	}
}

func TestFromBytesReachesEveryForm(t *testing.T) {
	g := generator(t, isa.GFX1201, fuzz.Filter{})
	coverage := g.NewCoverage()
	for i := range g.Period() {
		coverage.Add(g.FromBytes([]byte{byte(i), byte(i >> 8)}))
	}
	if missing := coverage.Missing(); missing != nil {
		t.Errorf("it misses %q", missing)
	}
}

// isAsLabelled says that a near miss is what its mutation promises.
func isAsLabelled(m fuzz.NearMiss) bool {
	target := m.From.Target()
	r, decodeErr := encoding.DecodeRaw(target, m.Code)
	_, parseErr := asm.ParseRaw(target, m.Text)
	switch m.Mutation {
	case fuzz.BrokenRule:
		var broken *encoding.Error
		return errors.As(r.Validate(), &broken) && broken.Rule == m.Rule && errors.Is(broken, encoding.ErrIllegal) && m.Text == r.String()
	case fuzz.WrongOperand, fuzz.ReservedValue:
		return errors.Is(decodeErr, encoding.ErrInvalid) && parseErr != nil && m.Field != ""
	case fuzz.OutOfRange:
		return m.Code == nil && parseErr != nil && m.Field != ""
	case fuzz.SpareBits:
		return r != m.From && r.Canonical() == m.From.Canonical()
	case fuzz.OddConstant:
		return r.Validate() == nil && r.Op() == m.From.Op()
	case fuzz.Truncation:
		return errors.Is(decodeErr, encoding.ErrTruncated) && bytes.HasPrefix(m.From.Append(nil), m.Code)
	}
	flipped, original := 0, m.From.Append(nil)
	for i := range min(len(original), len(m.Code)) {
		for x := original[i] ^ m.Code[i]; x != 0; x &= x - 1 {
			flipped++
		}
	}
	return m.Mutation == fuzz.BitFlip && flipped == 1
}

func TestNearMissesAreAsLabelled(t *testing.T) {
	mutations, rules := map[fuzz.Mutation]bool{}, map[string]bool{}
	for _, target := range []isa.Target{isa.GFX600, isa.GFX803, isa.GFX950, isa.GFX1030, isa.GFX1250} {
		for _, m := range first(4000, generator(t, target, fuzz.Filter{}).NearMisses(1)) {
			if mutations[m.Mutation], rules[m.Rule] = true, true; !isAsLabelled(m) {
				t.Errorf("%v: %v, from %v", target, m, m.From)
			}
		}
	}
	if len(mutations) != 8 {
		t.Errorf("there are only %v", mutations)
	}
	for _, rule := range []string{"ConstantBus", "DualBanks", "OperandClass", "ModifierValue", "AddendOverlap", "ImageWidths"} {
		if !rules[rule] {
			t.Errorf("no near miss breaks %s", rule)
		}
	}
}

func TestMutate(t *testing.T) {
	g := generator(t, isa.GFX900, only(isa.V_FMA_F32, isa.S_BARRIER))
	got := map[string]bool{}
	for _, line := range []string{"v_fma_f32 v0, s1, v2, v3", "s_barrier", "v_mad_f32 v0, s1, v2, v3"} {
		r, err := asm.ParseRaw(isa.GFX900, line)
		if err != nil {
			t.Fatal(err)
		}
		got[line] = slices.ContainsFunc([]uint64{1, 2, 3, 4}, func(seed uint64) bool {
			m, ok := g.Mutate(r, fuzz.BrokenRule, seed)
			return ok && isAsLabelled(m)
		})
	}
	want := map[string]bool{"v_fma_f32 v0, s1, v2, v3": true, "s_barrier": false, "v_mad_f32 v0, s1, v2, v3": false}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzNearMiss(f *testing.F) {
	g := generator(f, isa.GFX1250, fuzz.Filter{})
	for _, r := range first(32, g.Stream(1)) {
		f.Add(r.Append(r.Append(nil)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m := g.NearMissFromBytes(data); !isAsLabelled(m) {
			t.Errorf("%v, from %v", m, m.From)
		}
	})
}
