package fuzz_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
)

// script returns the path of a shell script, which has a blank and a quote in it.
func script(t *testing.T, body string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell")
	}
	path := filepath.Join(t.TempDir(), "user's tool")
	// A shell writes it, since a file that any process has open for writing cannot be run.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, path)
	write.Stdin = strings.NewReader("#!/bin/sh\n" + body + "\n")
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommandIsolatesACrash(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	tool := fuzz.Command(script(t, `exec "$@"`), self, serveFlag)
	report := mustRun(t, generator(t, isa.GFX900, someOps), tool, fuzz.Options{Count: 500})
	if diff := cmp.Diff([]string{"disassembler: crash: any operands: 000000d800000000"}, summaries(report)); diff != "" {
		t.Fatal(diff)
	}
	var exit *exec.ExitError
	if err := exec.Command("sh", "-c", report.Findings[0].Command).Run(); !errors.As(err, &exit) || exit.ExitCode() != 3 {
		t.Errorf("%s: got %v, want the crash", report.Findings[0].Command, err)
	}
}

func TestCommandEndsWhatHangs(t *testing.T) {
	t.Parallel()
	tool := fuzz.Command(script(t, `while read -r verb target input; do
		case $verb$input in dis*) echo unsupported;; asms_barrier) sleep 600;; *) echo ok 00 00 81 bf;; esac
	done`))
	report := mustRun(t, generator(t, isa.GFX900, only(isa.S_BARRIER)), tool, fuzz.Options{Count: 1, Timeout: 2 * time.Second})
	if diff := cmp.Diff([]string{"assembler: hang: any operands: s_barrier"}, summaries(report)); diff != "" {
		t.Error(diff)
	}
}

func TestCommandReadsAnswers(t *testing.T) {
	for output, want := range map[string]string{
		`\357\273\277ok 0000 81BF\r\n\r\nerror\tno such thing`: "[000081bf refused: no such thing]",
		`ok 00 # odd\nerror\n`:                                 "[00 (warning: odd) refused]",
		`ok 00\n`:                                              "crashed (exit status 0)",
		`ok 00\nok 0\n`:                                        `answers "ok 0" to "asm gfx900 b": encoding/hex: odd length`,
		`hello\n`:                                              `answers "hello" to "asm gfx900 a": an answer is`,
		`error\nerror\nerror\n`:                                "more answers than the 2 requests",
		`skip\nok 00\n`:                                        "[skipped 00]",
		`unsupported\n`:                                        errors.ErrUnsupported.Error(),
	} {
		answers, err := fuzz.Command(script(t, `printf "$1"`), output).Assemble(t.Context(), isa.GFX900, []string{"a", "b"})
		if got := fmt.Sprint(answers, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", output, got, want)
		}
	}
}

func TestServe(t *testing.T) {
	for requests, want := range map[string]string{
		"\ufeffasm gfx900 s_endpgm\r\n\r\ndis\tgfx1100:wave64  00 00 b0 bf": "ok 000081bf\nok s_endpgm\n<nil>",
		"dis gfx900 ff02007e":        "error v_mov_b32_e32 on gfx900: needs 8 bytes",
		"\nrun gfx900 s_endpgm":      `request 2: "run" is neither asm nor dis`,
		"dis gfx900 xyz":             "request 1: encoding/hex",
		"asm gfx1 s_endpgm":          "request 1: ",
		strings.Repeat("asm", 1<<16): "request 1 is too long: over a limit of 64 KiB",
	} {
		var answers strings.Builder
		err := fuzz.Serve(t.Context(), fuzz.Library(), strings.NewReader(requests), &answers)
		if got := fmt.Sprint(answers.String(), err); !strings.HasPrefix(got, want) {
			t.Errorf("%.80q: got %q, want %q", requests, got, want)
		}
	}
}

func TestServePassesOnASkip(t *testing.T) {
	var answers strings.Builder
	if err := fuzz.Serve(t.Context(), skipping("s_nop"), strings.NewReader("asm gfx900 s_nop 0"), &answers); err != nil || answers.String() != "skip\n" {
		t.Errorf("got %q, %v", &answers, err)
	}
}

func FuzzServe(f *testing.F) {
	f.Add("asm gfx900 v_mov_b32 v0, 1\ndis gfx1250 000081bf\n")
	f.Fuzz(func(t *testing.T, requests string) {
		var answers strings.Builder
		_ = fuzz.Serve(t.Context(), fuzz.Library(), strings.NewReader(requests), &answers)
		for answer := range strings.Lines(answers.String()) {
			if !strings.HasPrefix(answer, "ok ") && !strings.HasPrefix(answer, "error ") {
				t.Errorf("%q is no answer", answer)
			}
		}
	})
}

func TestServeRefusesALongRequest(t *testing.T) {
	var answers strings.Builder
	request := strings.NewReader("asm gfx900 " + strings.Repeat("a", 64<<10))
	if err := fuzz.Serve(t.Context(), fuzz.Library(), request, &answers); !errors.Is(err, fuzz.ErrLimit) {
		t.Errorf("got %v", err)
	}
}
