package assembler

import (
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// substitute returns m's body with the arguments in place of the parameters.
func (a *assembler) substitute(m *macro, args []string) (string, error) {
	bare := len(args) > 0 && a.mayHaveBareNames()
	calls, body, out := m.calls, m.body, a.scratch[:0]
	m.calls++
	for {
		i := strings.IndexByte(body, '\\')
		if bare {
			i = nextWord(body)
		}
		if i < 0 {
			break
		}
		out = append(out, body[:i]...)
		out, body = a.substituteOne(out, body[i:], m, args, calls)
		if len(out) > len(m.body)+maxGrowth {
			return "", overLimit("the arguments of %s add more than %d MiB of text", m.name, maxGrowth>>20)
		}
	}
	if len(body) == len(m.body) {
		return body, nil
	}
	out = append(out, body...)
	a.scratch = out
	return string(out), nil
}

// nextWord returns the index of the first backslash or identifier, or -1.
func nextWord(text string) int {
	for i := range len(text) {
		if text[i] == '\\' || scan.IsWordByte(text[i]) {
			return i
		}
	}
	return -1
}

// substituteOne appends what the escape or the word at the start of text stands for, and returns the rest.
func (a *assembler) substituteOne(out []byte, text string, m *macro, args []string, calls int64) ([]byte, string) {
	start := 0
	if text[0] == '\\' {
		switch start = 1; {
		case strings.HasPrefix(text, `\@`) && m.name != ".rept" && m.name != ".rep":
			return strconv.AppendInt(out, a.calls, 10), text[len(`\@`):]
		case strings.HasPrefix(text, `\+`):
			return strconv.AppendInt(out, calls, 10), text[len(`\+`):]
		case strings.HasPrefix(text, `\()`):
			return out, text[len(`\()`):]
		}
	}
	end := start
	for end < len(text) && scan.IsWordByte(text[end]) {
		end++
	}
	i := m.parameter(text[start:end])
	if i < 0 || start == 0 && !a.replacesBareName(m, text[:end], text[end:]) {
		return append(out, text[:end]...), text[end:]
	}
	if text = text[end:]; a.mayHaveBareNames() {
		text = strings.TrimPrefix(text, "&")
	}
	return append(out, args[i]...), text
}

// dialect says what a parameter's name without a backslash means after .altmacro. LLVM 22 replaces it,
// and LLVM 14 does not. Much of AMD's own code is written for the older rule.
type dialect uint8

const (
	undecided dialect = iota
	// deciding is for the trial pass, which follows the newer rule until that must fail.
	deciding
	bareNames
	backslashOnly
)

// mayHaveBareNames is false for code object version 2, which only the older LLVM takes.
func (a *assembler) mayHaveBareNames() bool {
	return a.altMacro && a.version != object.V2 && a.job.dialect != backslashOnly
}

// replacesBareName decides on the dialect when a source first needs that. One rule holds for all of a source,
// as a mixture would give code that neither LLVM gives. It is the older if the newer would replace
// a keyword, as in vmcnt(\vmcnt) or offset:\offset.
func (a *assembler) replacesBareName(m *macro, name, after string) bool {
	switch a.job.dialect {
	case undecided:
		a.job.dialect = deciding
		trial := newAssembler(a.job, a.options.silent())
		if trial.read(a.source.file, a.source.text); a.job.dialect == deciding {
			a.job.dialect = bareNames
		}
	case deciding:
		if strings.HasPrefix(after, "(") && strings.Contains(m.body, `\`+name) || strings.HasPrefix(after, `:\`+name) {
			a.job.dialect, a.stopped = backslashOnly, true
		}
	}
	return a.job.dialect != backslashOnly
}
