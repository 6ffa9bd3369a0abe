package assembler

import (
	"errors"
	"fmt"
)

// ErrLimit is the cause of an error about a source that is past one of the limits. It ends the assembly.
var ErrLimit = errors.New("over the limit")

const (
	// maxNesting bounds the macros, repetitions and included files that are open at once. LLVM allows 20 macros.
	maxNesting = 256
	// maxLines and maxText bound all that those three add to a source.
	maxLines = 1 << 24
	maxText  = 256 << 20
	// maxCalls bounds the calls of macros, which cost far more than a line each.
	maxCalls = 1 << 20
	// maxRecursions bounds how often one call of a macro leads to that macro again. A recursion that
	// branches stays shallow, and its arguments grow, so it would take seconds to reach any other limit.
	maxRecursions = 1 << 16
	// maxRecords bounds the symbols, macros, settings, line numbers and terms with a later value that expansions add:
	// each takes far more memory than its text.
	maxRecords = 1 << 19
	// maxGrowth bounds what arguments add to the text of one expansion.
	maxGrowth = 16 << 20
	// maxData bounds the data and the padding of all sections.
	maxData = 256 << 20
	// maxZeroed bounds a section that takes no room in the file.
	maxZeroed   = 1 << 40
	maxSections = 60000
	// maxTerms bounds the operators of one expression that wait for a later value, and the depth of symbols in symbols.
	maxTerms = 1 << 16
	// maxSteps bounds the terms that are evaluated after they were read.
	maxSteps  = 1 << 25
	maxPasses = 32
	// maxParameters bounds those of one macro.
	maxParameters = 1024

	maxReturnedErrors = 100
	maxExpandedErrors = 1000
)

var (
	errTooMuchData = overLimit("the sections have more than %d MiB of data and padding", maxData>>20)
	errUnsettled   = overLimit("this size still changes after %d passes", maxPasses)
)

// spending is how much of each limit a pass has used.
type spending struct {
	lines, text, records, data, steps int64
	// statements counts those of expansions that have been read, and output the instructions and data among them.
	statements, output int64
	// overrun is a limit that was passed where an error may be dropped: in a test of .ifdef, or in an
	// operand, which the instruction parser tries in several ways.
	overrun error
}

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

// overrun is overLimit for a limit that fails the statement even if its error is dropped.
func (a *assembler) overrun(format string, args ...any) error {
	if a.spent.overrun == nil {
		a.spent.overrun = overLimit(format, args...)
	}
	return a.spent.overrun
}

// recurrences returns how often the repetitions that are under way will still reach the current statement,
// with this time. It leaves out those from which a conditional or an .exitm may keep it.
func (a *assembler) recurrences() int64 {
	top := a.top()
	switch r := top.repetition; {
	case top.macro != nil && top.macro.mayExit || len(a.conditions) > top.conditions:
		return 1
	case r != nil:
		return top.recurrences * (r.count - r.done + 1)
	}
	return top.recurrences
}

// spendExpansion accounts for count copies of a text that the current statement brings in. It also
// wants room for the statement's recurrences, so that nested repetitions are refused before they run.
func (a *assembler) spendExpansion(count int64, lines, size int) error {
	if err := a.spent.checkText(min(count, maxLines+1)*a.recurrences(), lines, size); err != nil {
		return err
	}
	return a.spent.addText(count, lines, size)
}

func (s *spending) checkText(count int64, lines, size int) error {
	switch {
	case count > maxLines || count*int64(lines+1) > maxLines-s.lines: // an empty text costs time too
		return overLimit("macros, repetitions and included files give more than %d lines", maxLines)
	case count*int64(size) > maxText-s.text:
		return overLimit("macros, repetitions and included files give more than %d MiB of text", maxText>>20)
	}
	return nil
}

// addText accounts for count copies of a text, before they are made.
func (s *spending) addText(count int64, lines, size int) error {
	err := s.checkText(count, lines, size)
	if err == nil {
		s.lines += count * int64(lines+1)
		s.text += count * int64(size)
	}
	return err
}

// spendCall accounts for a call of m.
func (a *assembler) spendCall(m *macro) error {
	if m.recursions++; !a.isUnderWay(m) {
		m.outermost, m.recursions = len(a.frames), 0
	}
	switch {
	case m.recursions > maxRecursions:
		return overLimit("one call of the macro %s leads to more than %d further calls of it", m.name, maxRecursions)
	case a.calls+a.recurrences() > maxCalls:
		return overLimit("macros are called more than %d times", maxCalls)
	}
	return nil
}

func (a *assembler) isUnderWay(m *macro) bool {
	return m.outermost < len(a.frames) && a.frames[m.outermost].macro == m
}

// countRecords accounts for things that are kept to the end. The size of the source bounds those outside expansions.
// Past the limit, it sets the overrun.
func (a *assembler) countRecords(n int) {
	if a.in == nil || a.in.depth == 0 {
		return
	}
	if a.spent.records += int64(n); a.spent.records > maxRecords {
		_ = a.overrun("macros, repetitions and included files give more than %d symbols, references to them and the like", maxRecords)
	}
}

func (a *assembler) spendData(count, size int64) error {
	if size > 0 && count > (maxData-a.spent.data)/size {
		return errTooMuchData
	}
	a.spent.data += count * size
	return nil
}
