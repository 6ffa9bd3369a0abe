package syntax_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

const header = "module &m:1:0:$full:$large:$default;\n"

func parse(t *testing.T, text string) []syntax.Statement {
	t.Helper()
	m, err := syntax.Parse("k.hsail", header+text)
	if err != nil {
		t.Fatal(err)
	}
	return m.Statements
}

func TestConstants(t *testing.T) {
	for declaration, want := range map[string]string{
		"u8 &v = 255":                   "ff",
		"s16 &v = -2":                   "feff",
		"u32 &v = 017":                  "0f000000",
		"u32 &v = +0XaB":                "ab000000",
		"u64 &v = 18446744073709551615": "ffffffffffffffff",
		"u16 &v = u16(0x12345)":         "4523",
		"f16 &v = 1.5h":                 "003e",
		"f16 &v = 6e-8h":                "0100",
		"f16 &v = 0H7c00":               "007c",
		"f32 &v = -.5f":                 "000000bf",
		"f32 &v = 0x1.8p+1f":            "00004040",
		"f32 &v = -0F3f800000":          "000080bf",
		"f64 &v = 1e0":                  "000000000000f03f",
		"f64 &v = 2.d":                  "0000000000000040",
		"f64 &v = 0D8000000000000001":   "0100000000000080",
		"b32 &v = 1.0f":                 "0000803f",
		"u8x4 &v = u8x4(1, 2, 3, 4)":    "04030201",
		"b64 &v = f32x2(1.0f, 2.0f)":    "000000400000803f",
		"sig64 &v = sig64(0)":           "0000000000000000",
		"u16 &v[] = u16[](1, u16(2))":   "01000200",
		"b8 &v[] = {u8(1), align(4), s16[](-1, 2), f16(1.0h)}":                      "01000000ffff0200003c",
		"samp &v = samp(coord = normalized, filter = nearest, addressing = repeat)": "0000000000000000",
	} {
		if v := parse(t, "global_"+declaration+";")[0].(*syntax.Variable); fmt.Sprintf("%x", v.Init.Bytes) != want || v.Size() != len(want)/2 {
			t.Errorf("%s: %x in %d bytes, want %s", declaration, v.Init.Bytes, v.Size(), want)
		}
	}
}

func TestInstructions(t *testing.T) {
	s := func(n int) syntax.Operand { return &syntax.Register{Bits: 32, Number: n} }
	d0, f32 := &syntax.Register{Bits: 64}, syntax.Type{Kind: syntax.Float, Bits: 32}
	load := &syntax.Instruction{
		Opcode: "ld", Type: f32, Segment: syntax.Global, Vector: 2, Align: 8, Const: true, Equiv: 3, Width: syntax.WidthAll,
		Operands: []syntax.Operand{&syntax.List{Items: []syntax.Operand{s(1), s(2)}}, &syntax.Address{Base: d0, Offset: -8}},
	}
	for text, want := range map[string]*syntax.Instruction{
		"ld_v2_global_align(8)_const_equiv(3)_width(all)_f32 ($s1, $s2), [$d0-8]":  load,
		"ld_v2_global_align(8)_const_equiv(3)_width(all)_f32 [$s1,$s2], [$d0 - 8]": load,
		"cvt_ftz_sdowni_sat_s8_f32 $s0, $s1": {
			Opcode: "cvt", Type: syntax.Type{Kind: syntax.Signed, Bits: 8}, SourceType: f32, FTZ: true, Signaling: true,
			Rounding: syntax.Down, Saturate: true, Operands: []syntax.Operand{s(0), s(1)},
		},
		"atomicnoret_wrapinc_group_scar_wg_u32 [$s1+4], $s2": {
			Opcode: "atomicnoret", Operation: "wrapinc", Type: syntax.Type{Kind: syntax.Unsigned, Bits: 32}, Segment: syntax.Group,
			Order: syntax.AcquireRelease, Scope: syntax.WorkGroup,
			Operands: []syntax.Operand{&syntax.Address{Base: s(1).(*syntax.Register), Offset: 4}, s(2)},
		},
	} {
		got := parse(t, "kernel &k() {"+text+";};")[0].(*syntax.Function).Body[0]
		if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(syntax.Pos{}), cmpopts.IgnoreFields(syntax.Instruction{}, "Mnemonic")); diff != "" {
			t.Errorf("%s: (-want +got)\n%s", text, diff)
		}
	}
}

func TestDirectivesAndNames(t *testing.T) {
	all := parse(t, `extension "amd:gcn"; pragma "a\tb\x41\101", 1, &f; loc 7 2 "k.cl";
		decl function &f()(); function &f()() { @l: br @l; };`)
	declared, defined := all[3].(*syntax.Function), all[4].(*syntax.Function)
	target := defined.Body[1].(*syntax.Instruction).Operands[0].(*syntax.Name).Target
	got := []any{
		all[0].(*syntax.Extension).Name, all[1].(*syntax.Pragma).Operands[0].(*syntax.String).Value, all[2].(*syntax.Location).SourceColumn,
		declared.Definition == defined, target == defined.Body[0], defined.Pos,
	}
	if diff := cmp.Diff([]any{"amd:gcn", "a\tbAA", uint32(2), true, true, syntax.Pos{Line: 3, Column: 25}}, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// In each case, ^ stands before the place of the error.
func TestErrors(t *testing.T) {
	inKernel := func(body string) string { return header + "kernel &k() {\n\t" + body + "\n};" }
	for marked, want := range map[string]string{
		"^":                                                    "expected a header",
		"^\xff\xfem\x00":                                       "UTF-16",
		"^module &m:1:1:$full:$large:$default;":                "HSAIL 1.1 is not supported",
		"module &m:1:0:$full:^$huge:$default;":                 "$large or $small",
		header + "^/* open":                                    "no closing */",
		header + "pragma ^\"open\n;":                           "no closing quote",
		header + "pragma ^“x”;":                                `"\u201c"`,
		header + "global_u32 &v = ^09;":                        "not a number",
		header + "global_f32 &v = ^1e39f;":                     "does not fit",
		header + "global_f32 &v = ^1.0;":                       "1.0f",
		header + "global_u8 &v[2] = ^u8[](1);":                 "has 2 bytes",
		header + "group_u32 &v = ^1;":                          "initializer",
		header + "global_u64 &v[^40000000];":                   "limit of 256 MiB",
		inKernel("requireddim ^4;"):                            "from 1 to 3",
		inKernel("requiredworkgroupsize 1, ^0, 1;"):            "from 1 to",
		inKernel("group_u32 %a[2]; st_group_u64 0, ^[%a][4];"): "8 bytes at offset 4 do not lie within the 8 of %a",
		header + "global_u8 &v; ^global_u8 &v;":                "already declared",
		header + "kernel &k() { ret;^":                         "the end of the file",
		inKernel("^ADD_U32 $s0, $s1, $s2;"):                    "lower case",
		inKernel("^add_b32 $s0, $s1, $s2;"):                    "does not take the type b32",
		inKernel("^add_ftz_u32 $s0, $s1, $s2;"):                "only floats",
		inKernel("add_u64 $d0, ^$s1, $d2;"):                    "u64 needs a $d register",
		inKernel("add_u32 $s0, $s1^;"):                         `expected ","`,
		inKernel("mov_b32 ^$s2048, 0;"):                        "$s2047",
		inKernel("^cvt_near_u32_f32 $s0, $s1;"):                "neari",
		inKernel("^st_kernarg_u32 $s0, [0];"):                  "cannot be written",
		inKernel("ld_v2_u32 ($s0, ^$s0), [0];"):                "written twice",
		inKernel("ld_group_u32 $s0, [^%none];"):                "not declared",
		header + "function &f(arg_u32 %r)(arg_u32 %a) { st_arg_u32 0, [%r]; { arg_u32 %a; arg_u32 %b; st_arg_u32 0, [%a]; call &f(%b)(%a); } st_arg_u32 0, ^[%a]; };": "is an input",
		inKernel("br ^@none;"):                   "has no label",
		inKernel("@l: ^@l:"):                     "already defined",
		inKernel("^{ nop; }"):                    "exactly one call",
		inKernel("workitemid_u32 $s0, ^3;"):      "from 0 to 2",
		inKernel("^atomic_add_u32 $s0, [0], 1;"): "an order and a scope",
	} {
		before, after, _ := strings.Cut(marked, "^")
		place := fmt.Sprintf("k.hsail:%d:%d: ", 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n"))
		if _, err := syntax.Parse("k.hsail", before+after); err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\ngot  %v\nwant %s…%s…", marked, err, place, want)
		}
	}
	if _, err := syntax.Parse("k.hsail", strings.Repeat(" ", limit.Text+1)); !errors.Is(err, syntax.ErrLimit) {
		t.Errorf("a text beyond the limit gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	files, _ := filepath.Glob("../testdata/*.hsail")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Add(header + `pragma "\x41", {u8(1), align(2), f16[](1.0h)}; global_roimg &i = roimg(geometry = 2d, width = 5);`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := syntax.Parse("k.hsail", text)
		var fault *syntax.Error
		if (m == nil) == (err == nil) || err != nil && (!errors.As(err, &fault) || fault.Line < 1 || fault.Column < 1) {
			t.Fatalf("got %v and %v", m, err)
		}
	})
}
