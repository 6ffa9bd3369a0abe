package assembler_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// A refusal is a source that is past a limit, and some words of its error.
type refusal struct{ lines, words string }

func refusals() []refusal {
	const deep = "x = u | .rept 100000 | x = x+1 | .endr | u = 0 | "
	manyParameters, chain, settled := "", ".macro m0 | .endm", "x = max(u0"
	for i := range 30 {
		chain += fmt.Sprintf(" | .macro m%d | m%d | m%[2]d | .endm", i+1, i)
	}
	for i := range 10000 {
		settled += fmt.Sprint(",u", i)
	}
	for i := range 1025 {
		manyParameters += fmt.Sprint(" p", i)
	}
	return []refusal{
		{".macro m | m | m | .endm | m", "the macro m calls itself"},
		{`.include "a"`, "includes itself"},
		{".rept 4000000000 | s_nop 0 | .endr", "lines"},
		{".rept 0x7fffffffffffffff | .endr", "lines"},
		{".rept 100000 | .rept 100000 | .exitm | .endr | .endr", "lines"},
		{".rept 1000000 | ;" + strings.Repeat("x", 1000) + " | .endr", "MiB of text"},
		{`.macro m a | m ` + strings.Repeat(`\a\()`, 1000) + " | .endm | m x", "MiB of text"},
		{".rept 100000 | bad | .endr", "errors"},
		{".rept 1000 | x = max(" + strings.Repeat("u,", 5000) + "u) | .endr", "symbols, references"},
		{".macro m " + manyParameters + " | .endm", "parameters"},
		{".zero 1<<40", "MiB of data"},
		{".fill 1<<62, 8, 1", "MiB of data"},
		{".p2align 30", "MiB of data"},
		{".bss | .zero 1<<41", "TiB"},
		{`.rept 70000 | .section .s\+ | .endr`, "sections"},
		{"a: .zero b-a+1 | b:", "passes"},
		{deep + ".long x", "deep"},
		{deep + ".ifdef x | .endif", "deep"},
		{deep + "s_movk_i32 s0, x", "deep"},
		{settled + `) | .rept 10000 | u\+ = 0 | .ifdef x | .endif | .endr`, "steps"},
		{`.macro m n | .if \n | m \n-1 | m \n-1 | .endif | .endm | m 30`, "65536 further calls"},
		{chain + " | m30", "called more than 1048576 times"},
		{".rept 300 | .zero 1<<20 | .endr", "MiB of data"},
		{`.incbin "huge"`, "huge has more than 256 MiB"},
		{`.rept 100000 | .if \+ >= 0 | .rept 100000 | v_mov_b32 v[\+ % 8], 0 | .endr | .endif | .endr`, "16777216 lines"},
	}
}

func (c refusal) check(t testing.TB) {
	fsys := withHugeFile{files("a", `.include "b"`, "b", `.include "a"`, "huge", "")}
	_, err := assembler.Assemble(isa.GFX900, "k.s", sample{lines: c.lines}.source(), assembler.Options{FS: fsys})
	if !errors.Is(err, assembler.ErrLimit) || !strings.Contains(err.Error(), c.words) || len(err.Error()) > 20000 {
		t.Errorf("%.100s: got %.300v, want %q", c.lines, err, c.words)
	}
}

func TestLimits(t *testing.T) {
	doubling := "a0 = u\n"
	for i := range 70 {
		doubling += fmt.Sprintf("a%d = a%d - a%d + u\n", i+1, i, i)
	}
	if o := assemble(t, isa.GFX900, doubling+".byte a70\nu = 7", assembler.Options{}); o.Sections[0].Data[0] != 7 {
		t.Errorf("got %x", o.Sections[0].Data)
	}
	for _, c := range refusals() {
		t.Run(c.words, func(t *testing.T) { c.check(t) })
	}
}

// BenchmarkRefusal also has those that come only after the most work.
func BenchmarkRefusal(b *testing.B) {
	const long = ".rept 1000000 | s_nop 0 | .endr | "
	hidden := func(body string) string {
		return "i = 0 | n = 0 | .rept 100000 | .if n >= 0 | .rept 10000 | " + body + " | .endr | .endif | .endr"
	}
	for _, c := range append(refusals(), []refusal{
		{hidden("s_nop 0"), "lines"},
		{hidden(".long n"), "lines"},
		{hidden("i = i+1"), "lines"},
		{hidden("n = n+1"), "lines"},
		{hidden("n = n+1 | v_mov_b32 v[n & 7], n"), "lines"},
		{hidden(".if n | .endif"), "lines"},
		{".rept 100000 | .if 0 | .exitm | .endif | .rept 100000 | s_nop 0 | .endr | .endr", "lines"},
		{".macro m | " + strings.Repeat("v_mov_b32 v[n], n | ", 9) + ".endm | " + hidden("m"), "called"},
		{long + "a: .zero b-a+1 | b:", "passes"},
		{"a: .zero 2*(b-a)+4 | .p2align 2 | b: | " + long + ".end", "MiB of data"},
	}...) {
		b.Run(c.words, func(b *testing.B) { llvmtest.ReportProcessorTime(b, func() { c.check(b) }) })
	}
}

// withHugeFile overstates the size of the file "huge".
type withHugeFile struct{ fstest.MapFS }

type hugeInfo struct{ fs.FileInfo }

func (hugeInfo) Size() int64 { return 256<<20 + 1 }

func (f withHugeFile) Stat(name string) (fs.FileInfo, error) {
	info, err := f.MapFS.Stat(name)
	if name == "huge" {
		info = hugeInfo{info}
	}
	return info, err
}

func TestNestedRepetitionsAreRefusedBeforeTheyRun(t *testing.T) {
	const work = `.print "ran"`
	for _, lines := range []string{
		".rept 100000 | .rept 100000 | " + work + " | .endr | .endr",
		"n = 300 | .rept n | .rept n | .rept n | " + work + " | .endr | .endr | .endr",
		".macro m | .rept 5000 | " + work + " | .endr | .endm | .irpc c, 0123456789 | .rept 500 | m | .endr | .endr",
		".macro m | " + work + " | .endm | .rept 2000000 | m | .endr",
		`.rept 1000000 | .include "long" | .endr`,
	} {
		options := assembler.Options{FS: files("long", strings.Repeat(work+"\n", 20)), Print: func(string) { t.Fatalf("%s has run", lines) }}
		if _, err := assembler.Assemble(isa.GFX900, "k.s", sample{lines: lines}.source(), options); !errors.Is(err, assembler.ErrLimit) {
			t.Errorf("%s: got %v", lines, err)
		}
	}
}

func TestWithinTheLimits(t *testing.T) {
	const inner = ".rept 10000 | .byte 0 | .endr"
	for lines, want := range map[string]int{
		`.rept 10000 | .if \+ == 0 | ` + inner + " | .endif | .endr":                                10000,
		`.rept 10000 | .if \+ == 1 | .EXITM | .endif | ` + inner + " | .endr":                       10000,
		`.macro m n | .if \n | .exitm | .endif | ` + inner + ` | .endm | .rept 1000 | m \+ | .endr`: 10000,
		// Each call from outside has the whole allowance for its recursion.
		`.macro m n | .byte 0 | .if \n | m \n-1 | .endif | .endm | .rept 40000 | m 2 | .endr`: 120000,
		`.rept 59999 | .section .s\+ | .endr | .section .text | .byte 0`:                      1,
	} {
		if got := len(assemble(t, isa.GFX900, sample{lines: lines}.source(), assembler.Options{}).Sections[0].Data); got != want {
			t.Errorf("%s: got %d bytes, want %d", lines, got, want)
		}
	}
}

func TestLimitsOfOtherKinds(t *testing.T) {
	_, err := assembler.Assemble(isa.GFX900, "k.s", ".long u"+strings.Repeat("+u", 1<<16+1), assembler.Options{})
	if !strings.Contains(fmt.Sprint(err), "more than 65536 operators") {
		t.Errorf("got %.300v", err)
	}
	_, err = assembler.Assemble(isa.GFX900, "k.s", strings.Repeat("bad\n", 101), assembler.Options{})
	if got := strings.Count(fmt.Sprint(err), "k.s:"); got != 100 {
		t.Errorf("got %d errors, want the first 100", got)
	}
	nested := strings.Repeat("[", 70) + strings.Repeat("]", 70)
	if _, err = assembler.Assemble(isa.GFX900, "k.s", ".amdgpu_metadata\nx: "+nested+"\n.end_amdgpu_metadata", assembler.Options{}); !errors.Is(err, object.ErrLimit) {
		t.Errorf("got %.300v", err)
	}
}
