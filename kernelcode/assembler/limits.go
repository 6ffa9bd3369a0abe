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
	// maxRecords bounds the symbols, macros, settings, line numbers and terms with a later value that they add:
	// each takes far more memory than its text.
	maxRecords = 1 << 21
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
	maxSteps  = 1 << 26
	maxPasses = 32
	// maxParameters bounds those of one macro.
	maxParameters = 1024

	maxReturnedErrors = 100
	maxExpandedErrors = 1000
)

// spending is how much of each limit a pass has used.
type spending struct{ lines, text, records, data, steps int64 }

// spendText accounts for count copies of a text, before they are made.
func (a *assembler) spendText(count int64, lines, size int) error {
	lines++ // an empty text costs time too
	switch {
	case count > (maxLines-a.spent.lines)/int64(lines):
		return fmt.Errorf("%w: macros, repetitions and included files give more than %d lines", ErrLimit, maxLines)
	case count*int64(size) > maxText-a.spent.text:
		return fmt.Errorf("%w: macros, repetitions and included files give more than %d MiB of text", ErrLimit, maxText>>20)
	}
	a.spent.lines += count * int64(lines)
	a.spent.text += count * int64(size)
	return nil
}

// countRecords accounts for things that are kept to the end. The size of the source bounds those outside expansions.
func (a *assembler) countRecords(n int) {
	if a.in != nil && a.in.depth > 0 {
		a.spent.records += int64(n)
	}
}

func (a *assembler) checkRecords() error {
	if a.spent.records > maxRecords {
		return fmt.Errorf("%w: macros, repetitions and included files give more than %d symbols, references to them and the like", ErrLimit, maxRecords)
	}
	return nil
}

func (a *assembler) spendData(count, size int64) error {
	if size > 0 && count > (maxData-a.spent.data)/size {
		return fmt.Errorf("%w: the sections have more than %d MiB of data and padding", ErrLimit, maxData>>20)
	}
	a.spent.data += count * size
	return nil
}
