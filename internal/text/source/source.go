// Package source cuts a file of LLVM assembly into statements, and finds places in it.
package source

import (
	"encoding/binary"
	"errors"
	"iter"
	"math/bits"
	"strings"
)

// ErrOpenComment is the error of a statement with a /* that is never closed.
var ErrOpenComment = errors.New("the comment has no closing */")

// ErrNotText is the error of a file with a zero byte.
var ErrNotText = errors.New("a zero byte: the input must be UTF-8 text, not UTF-16 or a binary file")

// Statement is one line, or several that a block comment joins.
type Statement struct {
	// Text has its block comments, but neither a comment that runs to the end of the line nor that end.
	Text string
	// Offset is where Text starts in the file, and Line the number of its first line, from 1.
	Offset, Line int
	// OpenComment says that a /* follows Text and is never closed, and LineComment that a ; or a // does.
	OpenComment, LineComment bool
}

// TrimBOM removes the byte order mark that some editors put before UTF-8 text.
func TrimBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }

// Lines yields the lines of text, without their ends and with their numbers from 1. LF, CRLF and CR end a line.
func Lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for offset, line := 0, 1; offset < len(text); line++ {
			end := lineEnd(text, offset)
			if !yield(line, text[offset:end]) {
				return
			}
			offset = nextLine(text, end)
		}
	}
}

// Statements yields the statements of text, empty ones too. A line that starts with # is none.
func Statements(text string) iter.Seq[Statement] {
	return func(yield func(Statement) bool) {
		var s Statement
		for r := NewReader(text, 1); r.Next(&s); {
			if !yield(s) {
				return
			}
		}
	}
}

// Reader reads one statement after another.
type Reader struct {
	text string
	// Offset is where the next line starts, and Line is its number.
	Offset, Line int
	// Indent is how many blanks the last statement is known to start with.
	Indent int
}

// NewReader returns a Reader of text whose first line has the given number.
func NewReader(text string, line int) Reader { return Reader{text: text, Line: line} }

// Next fills s with the next statement, as [Statements] yields it, and reports whether there is one.
func (r *Reader) Next(s *Statement) bool {
	for r.Offset < len(r.text) {
		rest, indent := r.text[r.Offset:], 0
		for indent < len(rest)-1 && (rest[indent] == ' ' || rest[indent] == '\t') {
			indent++
		}
		s.Offset, s.Line = r.Offset, r.Line
		r.Line++
		if rest[indent] == '#' {
			r.Offset += nextLine(rest, lineEnd(rest, indent))
			continue
		}
		end, joined, openComment := codeEnd(rest, indent)
		s.Text, s.OpenComment, r.Indent = rest[:end], openComment, indent
		s.LineComment = end < len(rest) && rest[end] > '\r' && !openComment
		switch {
		case openComment:
			end = len(rest)
		case s.LineComment:
			end = lineEnd(rest, end)
		}
		r.Offset = min(r.Offset+nextLine(rest, end), len(r.text))
		r.Line += joined
		return true
	}
	return false
}

// special has the bytes that may end a statement, or hide its end.
var special = [256]uint8{'\n': 1, '\r': 1, ';': 1, '"': 1, '\'': 1, '/': 1}

// skipOrdinary moves i on towards the next special byte, eight bytes at a time.
func skipOrdinary(text string, i int) int {
	const ones = 0x0101010101010101
	for ; i >= 0 && i <= len(text)-8; i += 8 {
		// One test serves all control characters, and one both quotes, with # and &.
		w := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		quotes, slashes, semicolons := (w|5*ones)^'\''*ones, w^'/'*ones, w^';'*ones
		if found := ((w - ' '*ones) | (quotes - ones) | (slashes - ones) | (semicolons - ones)) &^ w & (0x80 * ones); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return i
}

// codeEnd returns where the statement that holds text[i] ends, and how many line ends lie before that.
func codeEnd(text string, i int) (end, joined int, openComment bool) {
	for i = skipOrdinary(text, i); uint(i) < uint(len(text)); i++ {
		switch c := text[i]; {
		case special[c] == 0:
		case c == '"' || c == '\'':
			i = quoteEnd(text, i)
		case c != '/' || strings.HasPrefix(text[i:], "//"):
			return i, joined, false
		case strings.HasPrefix(text[i:], "/*"):
			comment, _, closed := strings.Cut(text[i+len("/*"):], "*/")
			if !closed {
				return i, joined, true
			}
			joined += countLineEnds(comment)
			i += len(comment) + len("/**/") - 1
		}
	}
	return len(text), joined, false
}

// quoteEnd returns the index of the last byte of the string or character constant at start.
// One that is not closed stops with its line.
func quoteEnd(text string, start int) int {
	escaped := false
	for i := start + 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' || c == '\r':
			return i - 1
		case c == text[start] && !escaped:
			return i
		default:
			escaped = c == '\\' && !escaped
		}
	}
	return len(text) - 1
}

// lineEnd returns where the line that holds text[i] ends.
func lineEnd(text string, i int) int {
	// A window keeps the search for one kind of line end short in a file that has only the other.
	const window = 256
	for ; i < len(text); i += window {
		part := text[i:min(i+window, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := strings.IndexByte(part, '\r'); cr >= 0 {
			return i + cr
		}
		if end >= 0 {
			return i + end
		}
	}
	return len(text)
}

func nextLine(text string, end int) int {
	if strings.HasPrefix(text[end:], "\r\n") {
		return end + 2
	}
	return end + 1
}

func countLineEnds(text string) int {
	return strings.Count(text, "\n") + strings.Count(text, "\r") - strings.Count(text, "\r\n")
}

// Position returns the line and the column of text[offset]. Both count from 1, and columns are bytes.
func Position(text string, offset int) (line, column int) {
	before := text[:min(max(offset, 0), len(text))]
	return countLineEnds(before) + 1, len(before) - strings.LastIndexAny(before, "\r\n")
}

// Position returns the line and the column in the file of s.Text[offset].
func (s Statement) Position(offset int) (line, column int) {
	line, column = Position(s.Text, offset)
	return s.Line + line - 1, column
}

// LineAt returns the line that holds text[offset], without its end.
func LineAt(text string, offset int) string {
	return text[strings.LastIndexAny(text[:offset], "\r\n")+1 : lineEnd(text, offset)]
}
