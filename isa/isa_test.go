package isa_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

func Example() {
	target, _ := isa.ParseTarget("gfx1100:wave64")
	op, _ := isa.Lookup(target, "global_load_b32")
	fmt.Printf("%#v is %s on %v\n", op, op.Mnemonic(isa.GFX900), isa.GFX900)
	fmt.Println(op.Is(isa.Load), op.Families(target), target.LaneMask(), target.Has(isa.WMMA))
	// Output:
	// isa.GLOBAL_LOAD_DWORD is global_load_dword on gfx900
	// true [FLAT] vcc true
}

func ExampleOp_Forms() {
	for _, o := range isa.S_ADDC_U32.Forms(isa.GFX900)[0].Operands {
		fmt.Println(o.Name, o.Type, o.Read, o.Written)
	}
	// Output:
	// dst u32 false true
	// src0 u32 true false
	// src1 u32 true false
	// src_scc b32 true true
}

func TestTargetNamesRoundTrip(t *testing.T) {
	for _, target := range isa.Targets() {
		for _, lanes := range target.WaveSizes() {
			sized, _ := target.WithWaveSize(lanes)
			if again, err := isa.ParseTarget(sized.String()); again != sized || again.WaveSize() != lanes || again.Processor() != target {
				t.Errorf("%v parses as %v, %v", sized, again, err)
			}
		}
	}
	for name, want := range map[string]isa.Target{"tahiti": isa.GFX600, "fiji": isa.GFX803, "gfx1100:wave32": isa.GFX1100, "gfx90a:wave64": isa.GFX90A} {
		if got, err := isa.ParseTarget(name); got != want {
			t.Errorf("%s parses as %v, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "gfx", "gfx900:wave32", "gfx1100:xnack+", "gfx90a:xnack+:xnack-", "gfx90a:"} {
		if got, err := isa.ParseTarget(name); err == nil {
			t.Errorf("%q parses as %v", name, got)
		}
	}
}

func TestEveryOperationIsFoundByItsMnemonic(t *testing.T) {
	for _, target := range isa.Targets() {
		for _, op := range isa.Ops(target) {
			name := op.Mnemonic(target)
			if found, _ := isa.Lookup(target, strings.ToUpper(name)); found != op || len(op.Families(target)) == 0 {
				t.Errorf("%v: %s stands for %v, not %v, or has no family", target, name, found, op)
			}
		}
	}
}

func TestReusedNameResolvesByTarget(t *testing.T) {
	for target, want := range map[isa.Target]isa.Op{isa.GFX803: isa.V_ADD_CO_U32, isa.GFX900: isa.V_ADD_U32} {
		if got, _ := isa.Lookup(target, "v_add_u32"); got != want {
			t.Errorf("v_add_u32 on %v is %v, want %v", target, got, want)
		}
	}
}

// TestClassesFollowTheNames checks the classes, which are given row by row, against AMD's habits in naming.
func TestClassesFollowTheNames(t *testing.T) {
	words := map[string]isa.Class{
		"branch": isa.Branch, "s_endpgm": isa.End, "_atomic_": isa.Atomic, "_load_": isa.Load, "_store_": isa.Store,
		"ds_read": isa.Load, "mfma_f": isa.Matrix, "wmma_f": isa.Matrix, "s_barrier_wait": isa.Barrier,
	}
	for _, target := range isa.Targets() {
		for _, op := range isa.Ops(target) {
			for word, class := range words {
				if strings.Contains(op.String(), word) && !op.IsAny(class|isa.Atomic) {
					t.Fatalf("%v is %q, not %v", op, op.Class(), class)
				}
			}
		}
	}
}

func TestInvalidValuesHaveNothing(t *testing.T) {
	for _, target := range []isa.Target{0, 200, 0xffff, isa.GFX900 | 1<<8} {
		if _, found := isa.Lookup(target, "s_nop"); found || target.Valid() || isa.Ops(target) != nil || isa.S_NOP.Forms(target) != nil {
			t.Errorf("%v has instructions", target)
		}
	}
	for _, op := range []isa.Op{0, 0xffff} {
		if op.Class() != 0 || op.Mnemonic(isa.GFX900) != "" || slices.ContainsFunc(isa.Targets(), op.On) {
			t.Errorf("%v is an operation", op)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("gfx90a:sramecc+:xnack-")
	f.Fuzz(func(t *testing.T, name string) {
		if target, err := isa.ParseTarget(name); err == nil {
			if again, err := isa.ParseTarget(target.String()); again != target || !target.Valid() {
				t.Errorf("%q parses as %v, which parses as %v, %v", name, target, again, err)
			}
		}
	})
}

// TestReleasedNumbersStay pins the numbers of the operations, which programs may have stored. New ones follow them.
func TestReleasedNumbersStay(t *testing.T) {
	const released, want = 2019, "e970f349fea53680bf39e00089853626c2fd250803feca80079f6498ba82aa0b"
	sum := sha256.New()
	for op := isa.Op(1); op <= released; op++ {
		sum.Write([]byte(op.String() + "\n"))
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want {
		t.Errorf("the first %d operations have the sum %s, want %s: one has moved or changed its name", released, got, want)
	}
}

func TestEachFamilyHasTheUnitOfItsMnemonics(t *testing.T) {
	prefixes := map[isa.Unit]*regexp.Regexp{
		isa.UnitControl: regexp.MustCompile("^s_"), isa.UnitScalarALU: regexp.MustCompile("^s_"), isa.UnitScalarMemory: regexp.MustCompile("^s_"),
		isa.UnitVectorALU: regexp.MustCompile("^v_"), isa.UnitLDS: regexp.MustCompile("^l?ds_"), isa.UnitExport: regexp.MustCompile("^exp"),
		isa.UnitVectorMemory: regexp.MustCompile("^(t?buffer|image|flat|global|scratch|cluster|tensor)_"),
	}
	for _, target := range []isa.Target{isa.GFX600, isa.GFX950, isa.GFX1030, isa.GFX1100, isa.GFX1250} {
		for _, op := range isa.Ops(target) {
			for _, f := range op.Families(target) {
				if prefix := prefixes[f.Unit()]; prefix == nil || !prefix.MatchString(op.String()) {
					t.Errorf("%v is in %s, whose unit is %q", op, f, f.Unit())
				}
			}
		}
	}
}

func TestClassesAreAskedForTogetherOrApart(t *testing.T) {
	const both = isa.Branch | isa.Conditional
	if isa.S_BRANCH.Is(both) || !isa.S_BRANCH.IsAny(both) || !isa.S_CBRANCH_SCC0.Is(both) || isa.S_NOP.IsAny(both) {
		t.Error("Is must ask for all classes, and IsAny for one")
	}
}

func TestSetsPrintTheirNames(t *testing.T) {
	got := fmt.Sprint(isa.Class(0), isa.XNACK|isa.WMMA, isa.TakesVGPR|isa.TakesLiteral, isa.SettingOff, operand.KindSGPR)
	if want := "none XNACK|WMMA VGPR|Literal off SGPR"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTargetsGoThroughJSON(t *testing.T) {
	const text = `["gfx90a:xnack-","","gfx1100:wave64"]`
	var targets []isa.Target
	if err := json.Unmarshal([]byte(text), &targets); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(targets); string(again) != text || targets[0].Processor() != isa.GFX90A {
		t.Errorf("%v gives %s, %v", targets, again, err)
	}
	if json.Unmarshal([]byte(`["gfx9000"]`), &targets) == nil {
		t.Error("an unknown target passes")
	}
}
