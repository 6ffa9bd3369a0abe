package hsail_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/hsailtest"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

func wantError(t *testing.T, text string, sort error, line int32, words string) {
	t.Helper()
	_, err := hsail.Compile(wave64(isa.GFX1100), "k.hsail", text, hsail.Options{})
	var fault *syntax.Error
	if !errors.As(err, &fault) || !errors.Is(err, sort) || line != 0 && fault.Line != line || !strings.Contains(fault.Reason, words) {
		t.Errorf("%.200q:\ngot %v\nwant %q at line %d (%v)", text, err, words, line, sort)
	}
}

func TestWhatIsLeftOutIsRefusedByName(t *testing.T) {
	const declarations = `extension "IMAGE"; extension "amd:gcn"; decl prog function &abort()(); decl global_u32 &elsewhere;
		signature &s()(); function &unused()() { { call &unused()(); } cuid_u32 $s0; }; fbarrier &f; global_samp &sampler;`
	mustCompile(t, hsailtest.Header+declarations+"kernel &k() { ret; };", isa.GFX803)
	for body, words := range map[string]string{
		"ldimage_v4_2d_f32_roimg_u32 ($s0,$s1,$s2,$s3), $d0, ($s4,$s5);": "roimg_u32: images",
		"ld_global_samp $d0, [&sampler];":                                "samplers",
		"signal_ld_rlx_b64_sig64 $d0, $d1;":                              "signal_ld_rlx_b64_sig64: signals",
		"ldqueuereadindex_global_rlx_u64 $d0, [$d1];":                    "queues",
		"initfbar &f;":                            "fine-grain barriers",
		"gcn_min3_u32 $s0, $s1, $s2, $s3;":        "gcn_min3_u32: the instructions of vendor extensions",
		"{ call &abort()(); }":                    "&abort: calls to functions of other modules",
		"ld_global_u32 $s0, [&elsewhere];":        "&elsewhere: variables of other modules",
		"{ icall_u64 $d0 ()() &s; }":              "indirect calls",
		"dim_u32 $s0; alloca_u32 $s0, $s0;":       "alloca: a size that is not a constant",
		"@l: alloca_u32 $s0, 8;\ncbr_b1 $c0, @l;": "alloca: memory that grows in a loop",
		"cuid_u32 $s0;":                           "cuid",
		"enabledetectexceptions 1;":               "exceptions",
	} {
		wantError(t, hsailtest.Header+declarations+"kernel &k() {\n"+body+"\n};", syntax.ErrUnsupported, 4, words)
	}
	wantError(t, hsailtest.Header+declarations+"kernel &k() {\n{ call &unused()(); } };", syntax.ErrUnsupported, 3, "&unused: recursion")
	wantError(t, hsailtest.Header+"kernel &k(\nkernarg_rwimg %i) { ret; };", syntax.ErrUnsupported, 3, "%i: images")
	wantError(t, "\nmodule &m:1:0:$full:$small:$default; kernel &k() { ret; };", syntax.ErrUnsupported, 2, "small model")
	wantError(t, "HSA BRIG\x01\x00\x00\x00", syntax.ErrUnsupported, 1, "BRIG")
	wantError(t, hsailtest.Header+declarations, syntax.ErrInvalid, 1, "no kernel")
}

// nested returns a kernel with loops to a depth.
func nested(depth int) string {
	var heads, tails string
	for i := range depth {
		heads += fmt.Sprintf("@l%d: add_u32 $s0, $s0, 1;\n", i)
		tails = fmt.Sprintf("cmp_lt_b1_u32 $c0, $s0, %d; cbr_b1 $c0, @l%[1]d;\n", i) + tails
	}
	return hsailtest.Header + "kernel &k() {\n" + heads + tails + "};"
}

func TestLimits(t *testing.T) {
	mustCompile(t, nested(ssa.MaxLoopDepth), isa.GFX900)
	wantError(t, nested(ssa.MaxLoopDepth+1), syntax.ErrLimit, 0, "nested deeper")

	wantError(t, hsailtest.Header+"global_b8 &v[] = {"+strings.Repeat("u8(1), align(256), ", limit.Text/256)+"u8(1)};", syntax.ErrLimit, 2, "aggregate")
	wantError(t, hsailtest.Header+fmt.Sprintf("kernel &k() { group_u8 %%a[%d]; group_u8 %%b;\nst_group_u8 0, [%%a];\nst_group_u8 0, [%%b]; };", limit.Data),
		syntax.ErrLimit, 4, "one segment")

	data, uses := hsailtest.Header, ""
	for i := range limit.Data/limit.Text + 1 {
		data += fmt.Sprintf("global_u8 &v%d[%d];\n", i, limit.Text)
		uses += fmt.Sprintf("st_global_u8 0, [&v%d];", i)
	}
	wantError(t, data+"kernel &k() {"+uses+"};", syntax.ErrLimit, 18, "256 MiB")

	for body, words := range map[string]string{
		"group_u32 %a[20000]; st_group_u32 0, [%a];":     "LDS",
		"private_u32 %a[40000]; st_private_u32 0, [%a];": "scratch",
		"requiredworkgroupsize 64, 64, 1;":               "work-group",
	} {
		wantError(t, hsailtest.Header+"kernel &k() {"+body+"};", syntax.ErrLimit, 2, words)
	}
	wantError(t, hsailtest.Header+"kernel &k(kernarg_u8 %a[70000]) { ret; };", syntax.ErrLimit, 2, "arguments")
}

// doubling returns functions of which &fN has 2^N copies of a body.
func doubling(body string) string {
	return hsailtest.Header + "function &f0()() {" + body + "};\n" + repeat(60, "function &f%[2]d()() { { call &f%[1]d()(); } { call &f%[1]d()(); } };")
}

// Allocation stands in for time, which a test cannot rely on.
func TestInliningIsRefusedBeforeItIsDone(t *testing.T) {
	const heavy = "shuffle_u8x8 $d0, $d1, $d2, $s0;"
	for name, text := range map[string]string{
		"empty functions":      doubling("") + "kernel &k() { { call &f60()(); } };",
		"few heavy statements": doubling(heavy) + "kernel &k() { { call &f13()(); } };",
		"many kernels":         doubling(heavy) + repeat(16, "kernel &k%d_%d() { { scall_u32 0 ()() [&f8, &f8]; } };"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		wantError(t, text, syntax.ErrLimit, 0, "with its calls inlined")
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > ssa.MaxOperations {
			t.Errorf("%s: the refusal allocates %d bytes", name, bytes)
		}
	}
	mustCompile(t, doubling(heavy)+"kernel &k() { { call &f3()(); } };", isa.GFX900)
}

func TestLongKernelsAreRefusedBeforeAnyIsCompiled(t *testing.T) {
	body := strings.Repeat("shuffle_u8x8 $d0, $d1, $d2, $s0;\n", 4000)
	text := hsailtest.Header + repeat(12, "kernel &k%d_%d() {"+body+"};")
	_, err := hsail.Compile(isa.GFX900, "k", text, hsail.Options{Progress: func(int64, int64) { t.Fatal("a kernel is compiled") }})
	if !errors.Is(err, syntax.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

// Without calls, the limit is soonest reached by phis: each register needs an operand for each jump.
func TestOperandsOfPhisCount(t *testing.T) {
	text := "kernel &k() {" + repeat(1100, "add_u32 $s%d, $s%d, 1; cbr_b1 $c0, @end;") + repeat(1100, "st_global_u32 %d, [%d]; cbr_b1 $c0, @end;") +
		"@end:" + repeat(1100, "st_global_u32 $s%d, [%d];") + "};"
	wantError(t, hsailtest.Header+text, syntax.ErrLimit, 0, "operations")
}

// FuzzCompile checks that a text is compiled, or refused for a reason of its own and not by the builder.
func FuzzCompile(f *testing.F) {
	for i, p := range kernels(f) {
		f.Add(p.Source(), uint8(i))
	}
	for i, o := range hsailtest.Operations() {
		if i%25 == 0 {
			p := o.Table(hsailtest.Form(i%3), 1)
			f.Add(p.Source(), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, text string, target uint8) {
		_, err := hsail.CompileVerified(targets[int(target)%len(targets)], "k.hsail", text, 0)
		var fault *syntax.Error
		if err == nil || errors.Is(err, syntax.ErrLimit) || strings.Contains(err.Error(), `.kd" cannot name`) {
			return
		}
		if !errors.As(err, &fault) || fault.Line < 1 || errors.Unwrap(fault) != syntax.ErrInvalid && errors.Unwrap(fault) != syntax.ErrUnsupported { //nolint:errorlint // a wrapped one is the builder's
			t.Fatal(err)
		}
	})
}
