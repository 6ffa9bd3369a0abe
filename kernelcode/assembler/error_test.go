package assembler_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
)

const (
	descriptorStart = ".amdhsa_kernel k | .amdhsa_next_free_vgpr 1 | .amdhsa_next_free_sgpr 1 | "
	descriptorEnd   = " | .end_amdhsa_kernel"
)

// faults has sources for gfx900, with the place and some words of their only error.
var faults = []struct{ lines, place, words string }{
	{"s_nop 0 | l: v_mov_b32 v0, v999", "2:18", "v999"},
	{".bogus", "1:1", "no directive and no macro"},
	{"a: | a:", "2:1", "a is defined already"},
	{"a: | a = 1", "2:1", "a is defined already"},
	{"a = 1 | .equiv a, 2", "2:1", "defined already"},
	{".: s_nop 0", "1:1", "cannot be a label"},
	{"5 s_nop", "1:1", "expected a label"},
	{"s_nop 0 /* a", "1:9", "no closing */"},
	{"s_nop 0 | \x00", "2:1", "zero byte"},
	{".text 1", "1:7", "subsection"},
	{".byte\u00a01", "1:6", `found "\u00a0"`},
	{".byte 1 2", "1:9", "the end of the line"},
	{"V_ADD_F32 v0, V1, v2", "1:15", "V1 is no register"},
	{"v_mov_b32 v0, inf", "1:15", "no register or number"},
	{"s_mov_b32 s0, VCC_LO", "1:15", "lower case"},
	{".amd_kernel_code_t | workgroup_group_segment_byte_size = -4 | .end_amd_kernel_code_t", "2:37", "-4"},
	{".amd_kernel_code_t | kernarg_segment_byte_size = 4 - 8 | .end_amd_kernel_code_t", "2:29", "-4"},
	{`.amdgcn_target "amdgcn-amd-amdpal--gfx900"`, "1:16", "amdpal"},
	{`.amdgcn_target "amdgpu9.0a-amd-amdhsa-unknown-gfx900"`, "1:16", "no processor of amdgpu9.0a"},
	{".long instprefsize(4)", "1:7", "gfx11"},
	{".long occupancy(1, 0)", "1:7", "occupancy takes"},
	// Expressions.
	{"s_branch nowhere", "1:10", "nowhere is not defined"},
	{"s_branch 1b", "1:10", "no label 1:"},
	{"s_branch 1f", "1:10", "no label with this number follows"},
	{"s_branch a | .zero 131072 | a:", "1:10", "a branch reaches 128 KiB"},
	{"s_branch a | .byte 0 | a:", "1:10", "no multiple of 4"},
	{"s_branch a@rel32@lo | a:", "1:10", "without an @"},
	{"s_movk_i32 s0, n | n = 1", "1:16", "n is not defined"},
	{"v_mov_b32 v[n], 0", "1:13", `"n"`},
	{"s_add_u32 s0, a, 0x1234", "1:18", "second literal"},
	{"s_add_u32 s0, a, b", "1:18", "one literal"},
	{".long 1/0", "1:8", "divides by zero"},
	{".long 1/n | n = 0", "1:7", "divides by zero"},
	{"a: .long a*2", "1:10", "a is an address"},
	{".long a-b | a: | .data | b:", "1:7", "can subtract b"},
	{".long .Lnone", "1:7", ".Lnone is not defined"},
	{".long a@rel", "1:8", "@rel is no relocation"},
	{".long a@rel64", "1:7", "does not fit in 32 bits"},
	{".short a", "1:8", "does not fit in 16 bits"},
	{"a = b | b = a+1 | .long a", "3:7", "in terms of itself"},
	{"s_nop 0 | .globl a | a = b*2", "3:5", "b is not defined"},
	{".size f, g | f:", "1:10", "g is not defined"},
	{".long " + strings.Repeat("(", 300), "1:208", "nests more than"},
	// Data.
	{".byte 256", "1:7", "does not fit in 8 bits"},
	{".byte n | n = -129", "1:7", "does not fit in 8 bits"},
	{`.ascii "a\q"`, "1:10", "expected an escape"},
	{`.ascii "\400"`, "1:9", "one byte"},
	{".float 1e39", "1:8", "32 bits"},
	{".zero -1", "1:7", "cannot be negative"},
	{".fill 1, 8, -1", "1:13", "from 0 to"},
	{".balign 3", "1:9", "no power of two"},
	{".byte 0 | .p2alignl 3, 0", "2:1", "cannot be filled"},
	{".long 0 | .org 1", "2:6", "3 bytes back"},
	{".bss | .byte 1", "2:1", "only zeros"},
	{".bss | s_nop 0", "2:1", "only zeros"},
	{`.section .a,"q"`, "1:13", "flags are among"},
	{`.section .a,"a" | .section .a,"aw"`, "2:1", "first described otherwise"},
	{".section .symtab,\"\",@2", "1:21", "expected a type"},
	{".popsection", "1:1", "no .pushsection"},
	{".reloc 0, R_AMDGPU_ABS64, a", "1:27", "beyond the end"},
	{".weak a | .globl a", "2:1", "STB_WEAK already"},
	{".subsection 1", "1:1", "unsupported"},
	{`.base64 "*"`, "1:9", "base64"},
	{".loc 1 1", "1:6", "no .file before this has the number 1"},
	{`.file 2 "a.c"`, "1:1", "no .file has the number 1"},
	{`.file 1 "a.c" | .file 1 "b.c"`, "2:1", "has this number"},
	{`.file 1 "a.c" | .loc 1 1 1 is_stmt 2`, "2:20", "from 0 to 1"},
	{`.file 1 "a.c" | .section .debug_line,"",@nobits`, "1:1", "must take room"},
	{`.section .note,"",@nobits | .hsa_code_object_isa`, "1:1", "only zeros"},
	{".amd_amdgpu_pal_metadata 1, 2", "1:1", "only for the PAL runtime"},
	// The macro language.
	{".if 1", "1:1", "no .endif"},
	{".if x | bad | .else | bad | .endif", "1:5", "x is not defined"},
	{".if 1 | .else | .else | .endif", "3:1", "after the .else"},
	{".endif", "1:1", "no .if"},
	{".macro m | bad", "1:1", "no .endm"},
	{".macro m a, a | bad | .endm", "1:13", "two parameters"},
	{".macro m | .endm | .macro m | .endm", "3:8", "defined already"},
	{".macro m a:req | .endm | m", "3:1", "needs a value for its parameter a"},
	{".macro m a | .endm | m 1 2", "3:5", "too many arguments"},
	{".macro m a | .endm | m b=2", "3:3", "no parameter b"},
	{".macro m a | .endm | m (1", "3:5", "')'"},
	{".rept -1 | bad | .endr", "1:7", "at least 0"},
	{".rept 1 | bad", "1:1", "no .endr"},
	{".endr", "1:1", "closes nothing"},
	{".exitm", "1:1", "in no macro"},
	{`.error "too wide"`, "1:1", "too wide"},
	{`.include "none"`, "1:10", "does not exist"},
	{`.include "dir"`, "1:10", "not a regular file"},
	// Code objects.
	{`.amdgcn_target "amdgcn-amd-amdhsa--gfx906"`, "1:16", "the source is for gfx906"},
	{".amdhsa_code_object_version 7", "1:1", "no code object version 7"},
	{".amdhsa_code_object_version 5 | .hsa_code_object_isa", "2:1", "this is version 5"},
	{".hsa_code_object_isa | " + descriptorStart + descriptorEnd, "2:1", "this is version 2"},
	{".amdhsa_kernel k" + descriptorEnd, "1:1", "needs .amdhsa_next_free_vgpr"},
	{descriptorStart, "1:1", "no .end_amdhsa_kernel"},
	{descriptorStart + "s_nop 0" + descriptorEnd, "4:1", "expected a setting"},
	{descriptorStart + ".amdhsa_next_free_vgpr 1" + descriptorEnd, "4:1", "given twice"},
	{descriptorStart + ".amdhsa_speed 1" + descriptorEnd, "4:1", "no setting"},
	{descriptorStart + ".amdhsa_tg_split 1" + descriptorEnd, "4:1", "gfx900 has no .amdhsa_tg_split"},
	{descriptorStart + ".amdhsa_ieee_mode n" + descriptorEnd + " | n = 2", "4:19", "holds 0 to 1, not 2"},
	{descriptorStart + ".amdhsa_ieee_mode n" + descriptorEnd, "4:19", "n is not defined"},
	{descriptorStart + ".amdhsa_reserve_xnack_mask 0" + descriptorEnd, "4:28", "must be 1"},
	{descriptorStart + ".amdhsa_user_sgpr_count 1 | .amdhsa_user_sgpr_queue_ptr 1" + descriptorEnd, "1:1", "asks for 2 user SGPRs"},
	{".amdhsa_ieee_mode 1", "1:1", "belongs between"},
	{".amd_kernel_code_t | priv = 2 | .end_amd_kernel_code_t", "2:8", "priv holds 0 to 1"},
	{".amd_kernel_code_t | speed = 2 | .end_amd_kernel_code_t", "2:1", "unknown key"},
	{".amdgpu_metadata | amdhsa.version: [1, 2] | # a | amdhsa.kernels: 3 | .end_amdgpu_metadata", "4:1", "metadata"},
	{".amdgpu_metadata | a: 1", "1:1", "no .end_amdgpu_metadata"},
}

func TestFaults(t *testing.T) {
	for _, c := range faults {
		var reported []string
		options := assembler.Options{FS: files("dir/file", ""), Report: func(e *assembler.Error) {
			if !e.Warning {
				reported = append(reported, e.Error())
			}
		}}
		o, err := assembler.Assemble(isa.GFX900, "k.s", sample{lines: c.lines}.source(), options)
		if o != nil || len(reported) != 1 || err.Error() != reported[0] || !strings.HasPrefix(reported[0], "k.s:"+c.place+": ") || !strings.Contains(reported[0], c.words) {
			t.Errorf("%.100s\n got %q\nwant %s and %q", c.lines, reported, c.place, c.words)
		}
	}
}

func TestErrorShowsWhereItWasExpanded(t *testing.T) {
	options := assembler.Options{FS: files("lib.inc", "; library\n.macro clear r\n.irp i, 0\n  v_mov_b32 \\r, \\i\n.endr\n.endm\n", "use.inc", "\n clear s1")}
	_, err := assembler.Assemble(isa.GFX900, "k.s", ".include \"lib.inc\"\n.include \"use.inc\"", options)
	var got *assembler.Error
	if !errors.As(err, &got) || !errors.As(err, new(*encoding.Error)) {
		t.Fatalf("got %v", err)
	}
	at := func(file string, line, column int, text string) assembler.Position {
		return assembler.Position{File: file, Line: line, Column: column, Text: text}
	}
	want := assembler.Error{Position: at("lib.inc", 4, 13, "  v_mov_b32 s1, 0"), Calls: []assembler.Call{
		{Position: at("lib.inc", 3, 1, ".irp i, 0"), Name: ".irp"},
		{Position: at("use.inc", 2, 2, " clear s1"), Name: "clear"},
		{Position: at("k.s", 2, 1, `.include "use.inc"`), Name: ".include"},
	}}
	if got.Err = nil; !cmp.Equal(want, *got) {
		t.Errorf("(-want +got):\n%s", cmp.Diff(want, *got))
	}
}

func TestCauses(t *testing.T) {
	for source, want := range map[string]error{
		`.include "none"`:                                       fs.ErrNotExist,
		"v_mfma_f32_4x4x1f32 a0, v0, v1, 0":                     encoding.ErrUnsupported,
		descriptorStart + ".amdhsa_ieee_mode 2" + descriptorEnd: kernelcode.ErrRange,
	} {
		if _, err := assembler.Assemble(isa.GFX900, "k.s", sample{lines: source}.source(), assembler.Options{FS: files()}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", source, err, want)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for want, c := range map[string]struct {
		target  isa.Target
		source  string
		options assembler.Options
	}{
		"no processor is named":    {0, "s_nop 0\ns_nop 0", assembler.Options{}},
		"start the source with":    {0, ".byte 0", assembler.Options{}},
		"is no target":             {0xfff, "", assembler.Options{}},
		"no code object version 1": {isa.GFX900, "", assembler.Options{Version: 1}},
		"no file system":           {isa.GFX900, `.include "assembler.go"`, assembler.Options{}},
	} {
		_, err := assembler.Assemble(c.target, "k.s", c.source, c.options)
		for _, err := range []error{err, assembler.List(io.Discard, c.target, "k.s", c.source, c.options)} {
			if strings.Count(fmt.Sprint(err), want) != 1 {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestMessagesComeOnce(t *testing.T) {
	var got []string
	options := assembler.Options{
		Report: func(e *assembler.Error) { got = append(got, fmt.Sprint(e.Line, " ", e.Warning)) },
		Print:  func(text string) { got = append(got, text) },
	}
	assemble(t, isa.GFX900, ".print \"hello\"\n.warning \"odd\"\n.zero n\nn = 4\n.cfi_undefined 1\n.cfi_undefined 2\n.byte 0\ns_nop 0\ns_nop 0", options)
	if diff := cmp.Diff([]string{"hello", "2 true", "5 true", "8 true"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func FuzzAssemble(f *testing.F) {
	for _, source := range allSources() {
		f.Add(source, uint8(0))
	}
	for i, c := range faults {
		f.Add(sample{lines: c.lines}.source(), uint8(i))
	}
	f.Add("n = 0\na: .zero (c-a+3)&7\n.p2align 3\nb: .uleb128 c-b\n.rept 3\nn = n+1\ns_nop n\n.endr\n.if n > 2\n.rept 2\n.byte 1\n.endr\n.endif\nc:", uint8(0))
	f.Fuzz(func(t *testing.T, source string, processor uint8) {
		assembler.CheckForesight(t, source)
		target := append([]isa.Target{isa.GFX900, 0}, generations...)[int(processor)%(2+len(generations))]
		options := assembler.Options{FS: files("i", source), Report: func(e *assembler.Error) {
			if e.Line < 1 || e.Column < 1 || e.Column > len(e.Text)+1 {
				t.Errorf("%v is not in %q", e, e.Text)
			}
		}}
		listErr := assembler.List(io.Discard, target, "k.s", source, options)
		o, err := assembler.Assemble(target, "k.s", source, options)
		if err != nil {
			if !errors.As(err, new(*assembler.Error)) {
				t.Fatalf("%v has no place", err)
			}
			return
		}
		if _, err := o.AppendRelocatable(nil); err != nil || listErr != nil {
			t.Fatalf("it assembles, but writing gives %v, and listing %v", err, listErr)
		}
	})
}

func TestErrataCanBeWarnings(t *testing.T) {
	const (
		line     = "v_dual_mov_b32 v1, s0 :: v_dual_and_b32 v0, 0xffff, v1\n"
		released = "// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1201 -mattr=+real-true16 -filetype=obj\n"
	)
	for _, c := range []struct {
		source      string
		allow, pass bool
	}{
		{line, false, false},
		{line, true, true},
		{released + line, false, true},
		{released + "// Exact listing, format 2.\n" + line, false, false},
		{"v_dual_mov_b32 v1, v4 :: v_dual_and_b32 v0, v8, v1", true, false}, // the banks are no erratum
	} {
		warned := false
		options := assembler.Options{AllowErrata: c.allow, Report: func(e *assembler.Error) { warned = warned || e.Warning }}
		if _, err := assembler.Assemble(isa.GFX1201, "k.s", c.source, options); err == nil != c.pass || warned != c.pass {
			t.Errorf("%+v: got %v, and a warning is %v", c, err, warned)
		}
	}
}
