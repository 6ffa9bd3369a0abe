// Package scan reads the tokens and absolute expressions of one line of LLVM assembly.
// Nothing allocates unless it fails.
package scan

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Scanner is a position in a line. To look ahead, save Pos and restore it.
type Scanner struct {
	Text string
	Pos  int
	// Symbols gives the values of names in expressions. It may be nil.
	Symbols func(name string) (int64, bool)
}

// Error is a fault at a byte offset of the line.
type Error struct {
	Pos int
	Msg string
}

// Error returns the message with its column, counted from 1.
func (e *Error) Error() string { return fmt.Sprintf("column %d: %s", e.Pos+1, e.Msg) }

// Errorf returns an *Error at pos.
func (s *Scanner) Errorf(pos int, format string, args ...any) error {
	return &Error{Pos: pos, Msg: fmt.Sprintf(format, args...)}
}

// Expected returns an *Error which says that the next token is not what.
func (s *Scanner) Expected(what string) error {
	if s.AtEnd() {
		return s.Errorf(s.Pos, "expected %s at the end of the line", what)
	}
	_, size := utf8.DecodeRuneInString(s.Text[s.Pos:])
	end := max(s.wordEnd(s.Pos), s.Pos+size)
	return s.Errorf(s.Pos, "expected %s, found %.64q", what, s.Text[s.Pos:end])
}

// Peek skips blanks and block comments and returns the next byte, or 0 at the end of the line or
// at a comment that runs to it.
func (s *Scanner) Peek() (c byte) {
	if s.Pos < len(s.Text) {
		if c = s.Text[s.Pos]; mayBeSkipped[c] {
			c = s.skip()
		}
	}
	return
}

// mayBeSkipped has the blanks, all that starts a comment, and the zero byte.
var mayBeSkipped = [256]bool{' ': true, '\t': true, '\r': true, ';': true, '/': true, 0: true}

func (s *Scanner) skip() byte {
	for s.Pos < len(s.Text) {
		switch c := s.Text[s.Pos]; c {
		case ' ', '\t', '\r':
			s.Pos++
		case ';':
			return 0
		case 0:
			return 0xff // no token starts with it, and it must not pass for the end
		case '/':
			switch s.at(s.Pos + 1) {
			case '/':
				return 0
			case '*':
				if n := strings.Index(s.Text[s.Pos+2:], "*/"); n >= 0 {
					s.Pos += n + len("/**/")
					continue
				}
			}
			return c
		default:
			return c
		}
	}
	return 0
}

// at returns the byte at i, or 0 beyond the end.
func (s *Scanner) at(i int) byte {
	if uint(i) < uint(len(s.Text)) {
		return s.Text[i]
	}
	return 0
}

// Start returns the position of the next token.
func (s *Scanner) Start() int {
	s.Peek()
	return s.Pos
}

// AtEnd reports whether only blanks and comments are left.
func (s *Scanner) AtEnd() bool { return s.Peek() == 0 }

// Accept consumes c, which must not be 0, if it is next.
func (s *Scanner) Accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.Pos++
	return true
}

// Expect consumes c or fails.
func (s *Scanner) Expect(c byte) error {
	if s.Accept(c) {
		return nil
	}
	return s.Expected(fmt.Sprintf("%q", c))
}

// The classes of bytes.
const (
	digit  = 1
	letter = 2 // with all else that can start an identifier
)

var classes = [256]uint8{
	'0': digit, digit, digit, digit, digit, digit, digit, digit, digit, digit,
	'A': letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter,
	'N': letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter,
	'a': letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter,
	'n': letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter, letter,
	'_': letter, '.': letter, '$': letter,
}

func isDigit(c byte) bool { return c-'0' < 10 }

// IsWordByte reports whether c can be part of an identifier.
func IsWordByte(c byte) bool { return classes[c] != 0 }

// wordEnd returns where the run of identifier bytes that starts at i ends.
func (s *Scanner) wordEnd(i int) int {
	text := s.Text
	for uint(i) < uint(len(text)) && classes[text[i]] != 0 {
		i++
	}
	return i
}

// PeekIdent returns the identifier that is next, or "".
func (s *Scanner) PeekIdent() string {
	c := s.Peek()
	if classes[c] != letter || c == '.' && s.floatEnd() > s.Pos {
		return ""
	}
	return s.Text[s.Pos:s.wordEnd(s.Pos+1)]
}

// Ident consumes and returns the identifier that is next, or returns "".
func (s *Scanner) Ident() string {
	name := s.PeekIdent()
	s.Pos += len(name)
	return name
}

// AcceptIdent consumes the next identifier if it is name.
func (s *Scanner) AcceptIdent(name string) bool {
	if name == "" || s.Peek() != name[0] || !strings.HasPrefix(s.Text[s.Pos:], name) || classes[s.at(s.Pos+len(name))] != 0 {
		return false
	}
	s.Pos += len(name)
	return true
}

// IndexOfStart returns the index among names of the identifier that a text starts with, or -1.
func IndexOfStart(text string, names []string) int {
	for i, name := range names {
		// Names of one list tend to differ at their ends.
		if n := len(name); n > 0 && n <= len(text) && text[n-1] == name[n-1] && (n == len(text) || classes[text[n]] == 0) && text[:n] == name {
			return i
		}
	}
	return -1
}

// Word consumes and returns a run of identifier bytes, which may start with a digit, as in 2D_ARRAY.
func (s *Scanner) Word() string {
	start := s.Start()
	s.Pos = s.wordEnd(start)
	return s.Text[start:s.Pos]
}

// Quoted consumes a string and returns what stands between its quotes, with any escapes as written.
func (s *Scanner) Quoted() (string, error) {
	if s.Peek() != '"' {
		return "", s.Expected("a string")
	}
	start := s.Pos
	for i := start + 1; i < len(s.Text); i++ {
		switch s.Text[i] {
		case '\\':
			i++
		case '"':
			s.Pos = i + 1
			return s.Text[start+1 : i], nil
		}
	}
	return "", s.Errorf(start, "the string has no closing quote")
}

// QuoteName returns the name of a symbol or a section as a source has it: in quotes, unless it is an identifier.
func QuoteName(name string) string {
	if s := (Scanner{Text: name}); name != "" && s.Ident() == name {
		return name
	}
	return `"` + strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), `"`, `\"`) + `"`
}
