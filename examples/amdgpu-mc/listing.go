package main

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/cli"
	"github.com/amdgpu/amdgpu/internal/source"
)

const (
	// textWidth is what llvm-mc pads an instruction to before its comment.
	textWidth = 40
	// maxExcerpt is the longest line of the input that a message repeats.
	maxExcerpt = 300
)

// listing prints instructions to the output, and faults to the messages.
type listing struct {
	options
	out, messages *bufio.Writer
	buffer        []byte
	failed        bool

	// Faults come in the order of the input, so one pass over it finds their lines.
	name       string
	lineNumber int
	line       string
	nextLine   func() (int, string, bool)
	stopLines  func()
}

func newListing(opts options, name, text string, out, messages io.Writer) *listing {
	l := &listing{options: opts, name: name, out: bufio.NewWriterSize(out, 64<<10), messages: bufio.NewWriter(messages)}
	l.nextLine, l.stopLines = iter.Pull2(source.Lines(text))
	return l
}

// write leaves an error for finish to find: a bufio.Writer keeps its first.
func (l *listing) write(text []byte) { _, _ = l.out.Write(text) }

func (l *listing) instruction(raw encoding.Raw) {
	text := append(l.buffer[:0], '\t')
	if l.exact {
		text = asm.AppendExact(text, raw)
	} else {
		text = asm.AppendRaw(text, raw)
	}
	if l.showEncoding {
		if l.disassemble && !l.exact {
			raw = raw.Canonical()
		}
		text = appendEncoding(text, raw)
	}
	l.buffer = append(text, '\n')
	l.write(l.buffer)
}

func appendEncoding(text []byte, raw encoding.Raw) []byte {
	const digits = "0123456789abcdef"
	for len(text) < textWidth {
		text = append(text, ' ')
	}
	text = append(text, " ; encoding: ["...)
	for _, b := range raw.Append(make([]byte, 0, longestInstruction)) {
		text = append(text, '0', 'x', digits[b>>4], digits[b&15], ',')
	}
	text[len(text)-1] = ']'
	return text
}

// fault reports an error, with its line and a mark under its column.
func (l *listing) fault(line, column int, cause error) {
	l.failed = true
	fmt.Fprintf(l.messages, "%s:%d:%d: error: %v\n", l.name, line, column, cause)
	for more := true; more && l.lineNumber < line; {
		l.lineNumber, l.line, more = l.nextLine()
	}
	unprintable := func(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) }
	if l.lineNumber != line || len(l.line) > maxExcerpt || strings.ContainsFunc(l.line, unprintable) {
		return
	}
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, l.line[:min(column-1, len(l.line))])
	fmt.Fprintf(l.messages, "%s\n%s^\n", l.line, indent)
}

// finish writes what is pending, and returns cli.ErrReported if there was a fault.
func (l *listing) finish() error {
	l.stopLines()
	err := l.out.Flush()
	_ = l.messages.Flush()
	if err == nil && l.failed {
		return cli.ErrReported
	}
	return err
}
