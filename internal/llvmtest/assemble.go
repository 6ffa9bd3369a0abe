package llvmtest

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
)

// Assembled is llvm-mc's answer to one line.
type Assembled struct {
	Bytes   []byte // nil if the line was refused, crashed or needs a relocation
	Text    string // the instruction as the assembler prints it
	Error   string // the first error message
	Warning string // the first warning
	Fixup   bool   // the line names a symbol, so that its bytes are not known
	Crashed bool
}

// OK reports whether the line assembled to known bytes without a warning.
func (a Assembled) OK() bool { return a.Bytes != nil && a.Warning == "" }

// Assemble gives each line, which holds one instruction, to llvm-mc-22. A crash costs only the line that caused it.
func Assemble(t isa.Target, lines []string) ([]Assembled, error) { return assemble(Flags(t), lines) }

// AssembleWithoutTrue16 is Assemble for text that writes 16-bit operands as whole registers (v1, not v1.l).
func AssembleWithoutTrue16(t isa.Target, lines []string) ([]Assembled, error) {
	return assemble(flags(t, false), lines)
}

// AssembleText assembles a source file, and returns its .text section.
func AssembleText(t isa.Target, source string) ([]byte, error) {
	object, err := output("llvm-mc-22", []byte(source), append(Flags(t), "-filetype=obj")...)
	if err != nil {
		return nil, err
	}
	return CodeObject{Target: t, ELF: object}.Text()
}

// linePrefix starts the label that ties each answer to its line.
const linePrefix = "line_"

// crashWindow is more lines than fit in the output buffer that a crash loses.
const crashWindow = 256

func assemble(args, lines []string) ([]Assembled, error) {
	answers := make([]Assembled, 0, len(lines))
	window := len(lines)
	for len(answers) < len(lines) {
		batch := lines[len(answers):]
		batch = batch[:min(window, len(batch))]
		got, crashed, err := assembleBatch(args, batch)
		if err != nil {
			return nil, err
		}
		answers = append(answers, got...)
		switch {
		case !crashed && len(got) == 0:
			return nil, fmt.Errorf("llvm-mc-22 %v gave no answer to %q", args, batch[0])
		case !crashed:
			if window > crashWindow {
				window = len(lines)
			}
			window = min(2*window, len(lines))
		case len(batch) == 1:
			answers = append(answers, Assembled{Crashed: true})
			window = len(lines)
		default:
			window = max(1, min(len(batch)-len(got), crashWindow)/4)
		}
	}
	return answers, nil
}

// assembleBatch answers a prefix of lines: all of them, unless llvm-mc crashes or an error swallows the next line.
func assembleBatch(args, lines []string) (answers []Assembled, crashed bool, err error) {
	var source bytes.Buffer
	for i, line := range lines {
		if strings.ContainsAny(line, "\r\n") {
			return nil, false, fmt.Errorf("%q is more than one line", line)
		}
		fmt.Fprintf(&source, "%s%d: %s\n", linePrefix, i, line)
	}
	stdout, stderr, crashed, err := runAssembler(source.Bytes(), args)
	if err != nil {
		return nil, false, err
	}
	answers = readEncodings(stdout)
	if crashed && len(answers) > 0 {
		answers = answers[:len(answers)-1]
	}
	readDiagnostics(stderr, answers)
	return answers, crashed, nil
}

func runAssembler(source []byte, args []string) (stdout, stderr string, crashed bool, err error) {
	cmd, err := command("llvm-mc-22", source, append([]string{"-show-encoding"}, args...)...)
	if err != nil {
		return "", "", false, err
	}
	// Diagnostics come in a dozen small writes each, which cost far less to a file than to a pipe.
	log, err := os.CreateTemp("", "llvm-mc-*.log")
	if err != nil {
		return "", "", false, err
	}
	defer func() { err = errors.Join(err, log.Close(), os.Remove(log.Name())) }()
	cmd.Stderr = log
	out, err := cmd.Output()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) {
		return "", "", false, err
	}
	diagnostics, err := os.ReadFile(log.Name())
	crashed = exit != nil && (exit.ExitCode() != 1 || bytes.Contains(diagnostics, []byte("LLVM ERROR")))
	return string(out), string(diagnostics), crashed, err
}

var byteListCleaner = strings.NewReplacer("0x", "", ",", "", "]", "")

func readEncodings(stdout string) []Assembled {
	var answers []Assembled
	for line := range strings.SplitSeq(stdout, "\n") {
		if label, ok := strings.CutPrefix(line, linePrefix); ok {
			if number, _, _ := strings.Cut(label, ":"); number != strconv.Itoa(len(answers)) {
				break
			}
			answers = append(answers, Assembled{})
			continue
		}
		text, list, ok := strings.Cut(line, "; encoding: [")
		if !ok || len(answers) == 0 {
			continue
		}
		answer := &answers[len(answers)-1]
		answer.Text = strings.TrimSpace(text)
		if code, err := hex.DecodeString(byteListCleaner.Replace(list)); err == nil && !strings.Contains(list, "A") {
			answer.Bytes = code
		} else {
			answer.Fixup = true
		}
	}
	return answers
}

func readDiagnostics(stderr string, answers []Assembled) {
	for line := range strings.SplitSeq(stderr, "\n") {
		rest, ok := strings.CutPrefix(line, "<stdin>:")
		if !ok {
			continue
		}
		number, rest, _ := strings.Cut(rest, ":")
		n, err := strconv.Atoi(number)
		if err != nil || n < 1 || n > len(answers) {
			continue
		}
		answer := &answers[n-1]
		if _, message, ok := strings.Cut(rest, ": error: "); ok && answer.Error == "" {
			answer.Error, answer.Bytes = message, nil
		} else if _, message, ok := strings.Cut(rest, ": warning: "); ok && answer.Warning == "" {
			answer.Warning = message
		}
	}
}
