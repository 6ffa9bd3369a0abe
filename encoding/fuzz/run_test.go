package fuzz_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/batch"
	"github.com/amdgpu/amdgpu/isa"
)

// planted is this library with a fault. Each function, which can be nil, may change an answer, or fail.
type planted struct {
	assemble    func(ctx context.Context, line string, a *fuzz.Answer) error
	disassemble func(ctx context.Context, r encoding.Raw, a *fuzz.Answer) error
	// buffers says that a failure loses the answers before it.
	buffers bool
}

func (p planted) Assemble(ctx context.Context, t isa.Target, lines []string) ([]fuzz.Answer, error) {
	answers, err := fuzz.Library().Assemble(ctx, t, lines)
	for i := 0; i < len(answers) && p.assemble != nil; i++ {
		if err := p.assemble(ctx, lines[i], &answers[i]); err != nil {
			return p.kept(answers[:i]), err
		}
	}
	return answers, err
}

func (p planted) Disassemble(ctx context.Context, t isa.Target, codes [][]byte) ([]fuzz.Answer, error) {
	answers, err := fuzz.Library().Disassemble(ctx, t, codes)
	for i := 0; i < len(answers) && p.disassemble != nil; i++ {
		r, _ := encoding.DecodeRaw(t, codes[i])
		if err := p.disassemble(ctx, r, &answers[i]); err != nil {
			return p.kept(answers[:i]), err
		}
	}
	return answers, err
}

func (p planted) kept(answers []fuzz.Answer) []fuzz.Answer {
	if p.buffers {
		return nil
	}
	return answers
}

// onLines plants a fault in the lines that have all of some words.
func onLines(fault func(context.Context, *fuzz.Answer) error, words ...string) planted {
	return planted{assemble: func(ctx context.Context, line string, a *fuzz.Answer) error {
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			return nil
		}
		return fault(ctx, a)
	}}
}

func onOp(op isa.Op, fault func(context.Context, *fuzz.Answer) error) planted {
	return planted{disassemble: func(ctx context.Context, r encoding.Raw, a *fuzz.Answer) error {
		if r.Op() != op && r.OpY() != op {
			return nil
		}
		return fault(ctx, a)
	}}
}

func flipBit(_ context.Context, a *fuzz.Answer) error {
	if a.Code != nil {
		a.Code[1] ^= 2
	}
	return nil
}

func refuse(_ context.Context, a *fuzz.Answer) error {
	*a = fuzz.Answer{Message: "no"}
	return nil
}

func crash(context.Context, *fuzz.Answer) error { return fuzz.ErrCrashed }

func replace(old, with string) func(context.Context, *fuzz.Answer) error {
	return func(_ context.Context, a *fuzz.Answer) error {
		a.Text = strings.ReplaceAll(a.Text, old, with)
		return nil
	}
}

func mustRun(t *testing.T, g *fuzz.Generator, tool fuzz.Tool, options fuzz.Options) *fuzz.Report {
	t.Helper()
	report, err := fuzz.Run(t.Context(), g, tool, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func summaries(report *fuzz.Report) (lines []string) {
	for _, f := range report.Findings {
		lines = append(lines, f.Title()+": "+f.Input)
	}
	return lines
}

func TestLibraryAgreesWithItself(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX700, isa.GFX942, isa.GFX1250} {
		report := mustRun(t, generator(t, target, fuzz.Filter{}), fuzz.Library(), fuzz.Options{Seed: 1})
		if len(report.Findings) > 0 || report.Coverage.Missing() != nil || report.Assembled < batch.DefaultCount/2 || report.Disassembled < batch.DefaultCount/2 {
			t.Error(report)
		}
	}
}

func TestPlantedFaultIsOneMinimalFinding(t *testing.T) {
	g := generator(t, isa.GFX1100, fuzz.Filter{})
	buffered := onOp(isa.V_XOR_B32, crash)
	buffered.buffers = true
	for want, tool := range map[string]planted{
		"assembler: other bytes: any operands: v_xor_b32_e32 v0, v0, v0":                    onLines(flipBit, "v_xor_b32"),
		"assembler: refuses the legal: any operands: ds_max_u64 v0, v[0:1]":                 onLines(refuse, "ds_max_u64"),
		"assembler: other bytes: glc: s_load_b64 s[0:1], s[0:1], 0x1 glc":                   onLines(flipBit, "s_load_b64", "glc"),
		"assembler: other bytes: literal: s_sub_u32 s0, s0, 0x":                             onLines(flipBit, "s_sub_u32", ", 0x"),
		"assembler: other bytes: clamp: v_":                                                 onLines(flipBit, "clamp"),
		"assembler: crash: any operands: s_bitset0_b64 s[0:1], s0":                          onLines(func(context.Context, *fuzz.Answer) error { panic("no") }, "s_bitset0_b64"),
		"disassembler: crash: any operands: 0001003a":                                       buffered,
		"disassembler: other text: any operands: 00010010":                                  onOp(isa.V_MUL_F32, replace("v_mul", "v_add")),
		"disassembler: other text: any operands, another spelling: 00010010":                onOp(isa.V_MUL_F32, replace("v_mul", "V_MUL")),
		"disassembler: refuses the legal: any operands: 000124c":                            onOp(isa.V_DUAL_AND_B32, refuse),
		"disassembler: drops bits: ignored bits":                                            {disassemble: dropSpareBits},
		"assembler: accepts the illegal: an out-of-range offset, emits another instruction": {assemble: truncateOffsets},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			report := mustRun(t, g, tool, fuzz.Options{Seed: 1, Count: 2 * g.Period()})
			if got := summaries(report); len(got) != 1 || !strings.HasPrefix(got[0], want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func dropSpareBits(_ context.Context, r encoding.Raw, a *fuzz.Answer) error {
	if r.Family() == "DS" && r.Validate() == nil && r.Op() != isa.DS_SWIZZLE_B32 {
		a.Text = r.String()
	}
	return nil
}

func truncateOffsets(ctx context.Context, line string, a *fuzz.Answer) error {
	if a.Code != nil || !strings.HasPrefix(line, "ds_") || !strings.Contains(line, "offset:65536") {
		return nil
	}
	answers, err := fuzz.Library().Assemble(ctx, isa.GFX1100, []string{strings.Replace(line, "offset:65536", "offset:0", 1)})
	*a = answers[0]
	return err
}

var someOps = only(isa.V_XOR_B32, isa.V_OR_B32, isa.V_MUL_F32, isa.S_MOV_B32, isa.DS_ADD_U32)

func twoFaults() planted {
	return planted{assemble: onLines(flipBit, "v_xor_b32").assemble, disassemble: onOp(isa.DS_ADD_U32, crash).disassemble}
}

func TestFindingsDependOnTheSeedAlone(t *testing.T) {
	g := generator(t, isa.GFX900, someOps)
	describe := func(jobs int) string {
		report := mustRun(t, g, twoFaults(), fuzz.Options{Seed: 7, Count: 16000, Jobs: jobs})
		if len(report.Findings) != 2 || report.Skipped == 0 {
			t.Error(report)
		}
		return fmt.Sprint(report, report.Findings)
	}
	if diff := cmp.Diff(describe(1), describe(8)); diff != "" {
		t.Error(diff)
	}
}

func TestEachFindingSaysHowToSilenceIt(t *testing.T) {
	g, options := generator(t, isa.GFX900, someOps), fuzz.Options{Count: 1000}
	all := mustRun(t, g, twoFaults(), options)
	for i, f := range all.Findings {
		var err error
		if options.Accepted, err = fuzz.ParseAccepted(strings.Join(f.Accept, "\n")); err != nil {
			t.Fatal(err)
		}
		rest := mustRun(t, g, twoFaults(), options)
		if diff := cmp.Diff(slices.Delete(summaries(all), i, i+1), summaries(rest)); diff != "" || rest.Accepted != f.Hits {
			t.Errorf("%q accepts %d of %d hits:\n%s", f.Accept, rest.Accepted, f.Hits, diff)
		}
	}
}

func TestAcceptedPatterns(t *testing.T) {
	g := generator(t, isa.GFX803, only(isa.V_ADD_CO_U32))
	for list, silences := range map[string]bool{
		"assembler": true,
		"\ufeff# mine\r\n\r\n\tAssembler :  Other   Bytes # why": true,
		"*: other *: any operands | v_or_b32, v_add_co_*":        true,
		"* | v_add_u32 | gfx8*":                                  true, // its mnemonic there
		"":                                                       false,
		"disassembler":                                           false,
		"*: crash":                                               false,
		"*: *: literal":                                          false,
		"* | v_or_b32":                                           false,
		"* | * | * | V_ADD_U32_*":                                true,
		"* | * | * | *_sdwa *":                                   false, // the other forms are left
		"disassembler | * | * | v_*":                             false,
		"* | | gfx9*":                                            false,
	} {
		accepted, err := fuzz.ParseAccepted(list)
		if err != nil {
			t.Fatal(err)
		}
		report := mustRun(t, g, onLines(flipBit, "v_add"), fuzz.Options{Count: 50, Accepted: accepted})
		if (len(report.Findings) == 0) != silences {
			t.Errorf("%q: %v", list, report)
		}
	}
}

// A line with a text hides no other fault of the same operation, not even by being what that is minimized to.
func TestAcceptedTextLeavesTheRest(t *testing.T) {
	accepted, err := fuzz.ParseAccepted("assembler: other bytes | * | * | *, |lit(*\nassembler: other bytes | * | * | * v0, v0, v0")
	if err != nil {
		t.Fatal(err)
	}
	g, options := generator(t, isa.GFX1030, only(isa.V_MUL_F32)), fuzz.Options{Count: 4000, Accepted: accepted}
	if report := mustRun(t, g, onLines(flipBit, ", |lit("), options); len(report.Findings) > 0 || report.Accepted == 0 {
		t.Error(report)
	}
	report := mustRun(t, g, onLines(flipBit, "_e32 "), options)
	if len(report.Findings) != 1 || strings.HasSuffix(report.Findings[0].Input, " v0, v0, v0") {
		t.Error(report)
	}
}

// An assembler that is being written knows a few operations, and lacks whole sorts of operand.
func TestPartialAssembler(t *testing.T) {
	g := generator(t, isa.GFX900, only(isa.S_ADD_U32, isa.S_SUB_U32, isa.S_OR_B32))
	tool := planted{assemble: func(ctx context.Context, line string, a *fuzz.Answer) error {
		if name, _, _ := strings.Cut(line, " "); strings.Contains(line, "ttmp") || name != "s_add_u32" && name != "s_sub_u32" && name != "s_or_b32" {
			return refuse(ctx, a)
		}
		return nil
	}}
	if got := summaries(mustRun(t, g, tool, fuzz.Options{Count: 4000})); len(got) != 1 || !strings.HasPrefix(got[0], "assembler: refuses the legal: ttmp: ") {
		t.Errorf("got %q", got)
	}
}

func TestBadLists(t *testing.T) {
	for list, want := range map[string]string{
		"\nasembler":         `line 2: "asembler" is no direction`,
		"assembler: crashes": `line 1: "crashes" is no kind`,
		"* | v_[":            `line 1: "v_[": syntax error`,
		"* | * | * | v[":     `line 1: "v[": syntax error`,
	} {
		if _, err := fuzz.ParseAccepted(list); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}

func FuzzParseAccepted(f *testing.F) {
	f.Add("*: crash: a misplaced literal | v_* | gfx9* # why\r\n")
	f.Fuzz(func(t *testing.T, list string) {
		if _, err := fuzz.ParseAccepted(list); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}

func TestBaseline(t *testing.T) {
	report := mustRun(t, generator(t, isa.GFX900, someOps), twoFaults(), fuzz.Options{Count: 1000, Baseline: onOp(isa.DS_ADD_U32, crash)})
	if diff := cmp.Diff([]string{"assembler: other bytes: any operands: v_xor_b32_e32 v0, v0, v0"}, summaries(report)); diff != "" {
		t.Error(diff)
	}
}

func TestHang(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	defer close(never)
	for name, hang := range map[string]func(context.Context, *fuzz.Answer) error{
		"until its time is up": func(ctx context.Context, _ *fuzz.Answer) error { <-ctx.Done(); return ctx.Err() },
		"for ever":             func(context.Context, *fuzz.Answer) error { <-never; return nil },
	} {
		g := generator(t, isa.GFX900, only(isa.S_BARRIER, isa.S_ENDPGM))
		report := mustRun(t, g, onLines(hang, "s_barrier"), fuzz.Options{Count: 6, LegalOnly: true, Timeout: 500 * time.Millisecond})
		if diff := cmp.Diff([]string{"assembler: hang: any operands: s_barrier"}, summaries(report)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// batchTool is an assembler alone.
type batchTool func(lines []string) ([]fuzz.Answer, error)

func (b batchTool) Assemble(_ context.Context, _ isa.Target, lines []string) ([]fuzz.Answer, error) {
	return b(lines)
}

func (batchTool) Disassemble(context.Context, isa.Target, [][]byte) ([]fuzz.Answer, error) {
	return nil, errors.ErrUnsupported
}

func TestCrashThatTakesSeveralInputs(t *testing.T) {
	tool := batchTool(func(lines []string) ([]fuzz.Answer, error) {
		if len(lines) > 2 {
			return nil, fuzz.ErrCrashed
		}
		return fuzz.Library().Assemble(t.Context(), isa.GFX900, lines)
	})
	report := mustRun(t, generator(t, isa.GFX900, someOps), tool, fuzz.Options{Count: 50})
	if got := summaries(report); len(got) != 1 || !strings.HasPrefix(got[0], "assembler: crash: several inputs together") ||
		strings.Count(got[0], "\n") < 2 || report.Disassembled != 0 {
		t.Errorf("%v\n%q", report, got)
	}
}

func TestRunsThatCannotFinish(t *testing.T) {
	g := generator(t, isa.GFX900, someOps)
	for want, tool := range map[string]fuzz.Tool{
		"needs a generator and a tool":           nil,
		"the assembler answers nothing for gfx9": batchTool(func([]string) ([]fuzz.Answer, error) { return nil, fuzz.ErrCrashed }),
		"neither assembles nor disassembles":     batchTool(func([]string) ([]fuzz.Answer, error) { return nil, errors.ErrUnsupported }),
		"gives 2 answers to 1 inputs":            batchTool(func([]string) ([]fuzz.Answer, error) { return make([]fuzz.Answer, 2), nil }),
		"the disk is full":                       onLines(func(context.Context, *fuzz.Answer) error { return errors.New("the disk is full") }, "v_xor_b32"),
	} {
		if _, err := fuzz.Run(t.Context(), g, tool, fuzz.Options{Count: 100}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := fuzz.Run(ctx, g, fuzz.Library(), fuzz.Options{Progress: func(int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v from a run that was cancelled", err)
	}
}
