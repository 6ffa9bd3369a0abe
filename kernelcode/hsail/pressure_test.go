package hsail_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/hsailtest"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// repeat formats a line with each number below n, and the one after it.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

// computing returns a kernel that starts with the work-item's id in $s0 and $s1, and stores $s1.
func computing(name, body string) hsailtest.Program {
	return hsailtest.Program{Name: name, Grid: [3]int{70}, Group: [3]int{64}, OutputBytes: 70 * 4, Text: "prog kernel &" + name +
		"(kernarg_u64 %out, kernarg_u64 %in) {\nworkitemabsid_u32 $s0, 0; mov_u32 $s1, $s0;\n" + body +
		"ld_kernarg_u64 $d0, [%out]; workitemabsid_u64 $d1, 0; mad_u64 $d0, $d1, 4, $d0; st_global_u32 $s1, [$d0];\n};\n"}
}

// crowded returns a loop that keeps n registers alive.
func crowded(start string, n int) string {
	return start + " $s10, 0; mov_u32 $s0, 0;\n" + repeat(n, "mad_u32 $s1%03[2]d, $s1%03[1]d, 3, $s10;") +
		"@again: mov_u32 $s1000, $s10;\n" + repeat(n, "add_u32 $s1%03[2]d, $s1%03[2]d, $s1%03[1]d;") +
		fmt.Sprintf("shr_u32 $s10, $s1%03d, 3; add_u32 $s0, $s0, 1; cmp_lt_b1_u32 $c0, $s0, 3; cbr_b1 $c0, @again; mov_u32 $s1, $s10;\n", n)
}

// Each of these kernels needs more registers of some kind than a wave has.
func TestRegisterPressure(t *testing.T) {
	const n, start = 120, "mov_u32 $s1000, 1; "
	ladder := func(jumps string) string { return jumps + repeat(n, "@l%d: mad_u32 $s1, $s1, 3, %d;") }
	programs := []hsailtest.Program{
		computing("many_scalars", crowded(start+"workgroupid_u32", 150)),
		computing("many_vectors", crowded(start+"workitemid_u32", 300)),
		computing("many_conditions", repeat(n, "cmp_lt_b1_u32 $c%d, $s0, %d;")+repeat(n, "cmov_b32 $s2, $c%d, %d, 7; mad_u32 $s1, $s1, 3, $s2;")),
		computing("falls_through", ladder("sbr_u32 $s0 ["+repeat(n-1, "@l%[1]d,")+"@l119];\n")),
		computing("nested_branches", repeat(n, "cmp_lt_b1_u32 $c0, $s0, %d; cbr_b1 $c0, @e%[1]d; add_u32 $s1, $s1, %[2]d;")+
			reversed(repeat(n, "@e%d: mad_u32 $s1, $s1, 3, %d;"))),
		computing("nested_loops", "mov_u32 $s2, 0;"+repeat(n, "@h%d: mad_u32 $s1, $s1, 3, %d;")+
			reversed(repeat(n, "add_u32 $s2, $s2, 1; cmp_eq_b1_u32 $c0, $s2, $s0; cbr_b1 $c0, @h%[1]d;"))),
		computing("all_at_once", crowded(start+"workitemid_u32", 0)+"workitemabsid_u32 $s0, 0;"+repeat(300, "mad_u32 $s1%03[2]d, $s1%03[1]d, 5, $s0;")+
			ladder(repeat(n, "cmp_eq_b1_u32 $c0, $s0, %d; cbr_b1 $c0, @l%[1]d;"))+repeat(300, "mad_u32 $s1, $s1, 3, $s1%03[2]d;")),
	}
	for i, want := range answers(t, "pressure.txt", programs) {
		for _, target := range someTargets(i, 1) {
			if want != nil && isDue(i, 4) {
				check(t, &programs[i], build{Target: target}, want)
			}
		}
	}
}

func reversed(lines string) (text string) {
	for line := range strings.Lines(lines) {
		text = line + text
	}
	return text
}

func TestLargestWorkgroupFits(t *testing.T) {
	for directive, target := range map[string]isa.Target{"requiredworkgroupsize 32, 32, 1;": isa.GFX942, "maxflatworkgroupsize 768;": isa.GFX803} {
		p := computing("k", crowded("workitemid_u32", 150))
		k := mustCompile(t, strings.Replace(p.Source(), "{", "{"+directive, 1), target).Kernels[0]
		if k.Metadata.MaxFlatWorkgroupSize < 768 {
			t.Errorf("%s on %v: %d VGPRs leave room for %d work-items", directive, target, k.Stats.VGPRs, k.Metadata.MaxFlatWorkgroupSize)
		}
	}
}

func TestBudget(t *testing.T) {
	for _, k := range kernels(t) {
		p, err := hsail.Compile(isa.GFX90A, k.Name, k.Source(), hsail.Options{MaxVGPRs: 24})
		if err != nil || p.Kernels[0].Stats.VGPRs > 24 {
			t.Errorf("%s does not keep to its budget (%v)", k.Name, err)
		}
	}
	if _, err := hsail.Compile(isa.GFX90A, "k", kernels(t)[0].Source(), hsail.Options{MaxVGPRs: 2}); !errors.Is(err, syntax.ErrLimit) {
		t.Errorf("a budget of 2 gives %v", err)
	}
}
