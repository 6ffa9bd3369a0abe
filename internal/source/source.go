// Package source cuts a file of LLVM assembly into statements, and finds places in it.
package source

import (
	"errors"
	"iter"
	"strings"
)

// ErrOpenComment is the error of a statement with a /* that is never closed.
var ErrOpenComment = errors.New("the comment has no closing */")

// ErrNotText is the error of a file with a zero byte.
var ErrNotText = errors.New("a zero byte: the input must be UTF-8 text, not UTF-16 or a binary file")

// Statement is one line, or several that a block comment joins.
type Statement struct {
	// Text has its comments, but not the line's end.
	Text string
	// Offset is where Text starts in the file, and Line the number of its first line, from 1.
	Offset, Line int
	// OpenComment says that a /* follows Text and is never closed.
	OpenComment bool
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
		for offset, line := 0, 1; offset < len(text); line++ {
			rest := text[offset:]
			if strings.HasPrefix(strings.TrimLeft(rest, " \t"), "#") {
				offset += nextLine(rest, lineEnd(rest, 0))
				continue
			}
			end, joined, openComment := statementEnd(rest)
			if !yield(Statement{rest[:end], offset, line, openComment}) || openComment {
				return
			}
			offset += nextLine(rest, end)
			line += joined
		}
	}
}

// statementEnd returns the length of the first statement, and how many line ends lie inside it.
func statementEnd(text string) (end, joined int, openComment bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\n', '\r':
			return i, joined, false
		case ';':
			return lineEnd(text, i), joined, false
		case '"', '\'':
			i = quoteEnd(text, i)
		case '/':
			if strings.HasPrefix(text[i:], "//") {
				return lineEnd(text, i), joined, false
			}
			if strings.HasPrefix(text[i:], "/*") {
				comment, _, closed := strings.Cut(text[i+len("/*"):], "*/")
				if !closed {
					return i, joined, true
				}
				joined += countLineEnds(comment)
				i += len(comment) + len("/**/") - 1
			}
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
	for i < len(text) && text[i] != '\n' && text[i] != '\r' {
		i++
	}
	return i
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
