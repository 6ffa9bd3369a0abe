package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A token's kind is its own character for punctuation, and its first character for a name or a string.
const (
	tokenEnd    = 0
	tokenWord   = 'a'
	tokenNumber = '0'
)

type token struct {
	kind   byte
	text   string
	offset int
	pos    Pos
}

func (t token) String() string {
	if t.kind == tokenEnd {
		return "the end of the file"
	}
	return quote(t.text)
}

// quote shortens a piece of the input and makes it safe to print.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(text[:most]) + "..."
	}
	return strconv.Quote(text)
}

// scanner cuts the text into tokens. It reports a fault by panicking with an *Error, which Parse recovers.
type scanner struct {
	file      string
	text      string
	offset    int
	line      int32
	lineStart int
	token     token // the next one to be taken
}

func (s *scanner) failWith(sort error, pos Pos, format string, args ...any) {
	panic(&Error{File: s.file, Pos: pos, Reason: fmt.Sprintf(format, args...), Err: sort})
}

func (s *scanner) fail(pos Pos, format string, args ...any) {
	s.failWith(ErrInvalid, pos, format, args...)
}

func (s *scanner) here() Pos { return Pos{s.line, int32(s.offset-s.lineStart) + 1} }

func (s *scanner) at(offset int) byte {
	if offset < len(s.text) {
		return s.text[offset]
	}
	return 0
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 || c == '_' }

// next returns the current token, and scans the one after it.
func (s *scanner) next() token {
	taken := s.token
	s.skipBlanks()
	start, pos := s.offset, s.here()
	kind := s.at(start)
	switch {
	case start == len(s.text):
	case isLetter(kind):
		kind = tokenWord
		s.skipName()
	case kind == '$' || kind == '%' || kind == '&' || kind == '@':
		if s.offset++; !isLetter(s.at(s.offset)) {
			s.fail(pos, "a letter or _ must follow %c", kind)
		}
		s.skipName()
	case isDigit(kind) || kind == '.' && isDigit(s.at(start+1)):
		kind = tokenNumber
		s.skipNumber()
	case kind == '"':
		s.skipString(pos)
	case strings.IndexByte(",;[]():+-{}=", kind) >= 0:
		s.offset++
	default:
		_, size := utf8.DecodeRuneInString(s.text[start:])
		s.fail(pos, "unexpected character %+q", s.text[start:start+size])
	}
	s.token = token{kind, s.text[start:s.offset], start, pos}
	return taken
}

func (s *scanner) skipBlanks() {
	for {
		switch c := s.at(s.offset); {
		case c == ' ' || c == '\t' || c == '\v' || c == '\f':
			s.offset++
		case c == '\n' || c == '\r':
			s.step()
		case c == '/' && s.at(s.offset+1) == '/':
			for s.offset < len(s.text) && s.text[s.offset] != '\n' && s.text[s.offset] != '\r' {
				s.offset++
			}
		case c == '/' && s.at(s.offset+1) == '*':
			length := strings.Index(s.text[s.offset+2:], "*/")
			if length < 0 {
				s.fail(s.here(), "the comment has no closing */")
			}
			for range length + len("/**/") {
				s.step()
			}
		default:
			return
		}
	}
}

// step passes one byte, which may end a line.
func (s *scanner) step() {
	c := s.text[s.offset]
	s.offset++
	if c == '\n' || c == '\r' && s.at(s.offset) != '\n' {
		s.line++
		s.lineStart = s.offset
	}
}

func (s *scanner) skipName() {
	end := s.offset
	for end < len(s.text) && (isLetter(s.text[end]) || isDigit(s.text[end]) || s.text[end] == '.') {
		end++
	}
	s.offset = end
}

func (s *scanner) skipNumber() {
	exponent := byte('e')
	if second := s.at(s.offset+1) | 0x20; s.at(s.offset) == '0' && strings.IndexByte("xhfd", second) >= 0 {
		exponent = 'p'
	}
	s.skipName()
	if sign := s.at(s.offset); (sign == '+' || sign == '-') && s.text[s.offset-1]|0x20 == exponent {
		s.offset++
		s.skipName()
	}
}

func (s *scanner) skipString(pos Pos) {
	escaped := false
	for s.offset++; s.offset < len(s.text); s.offset++ {
		c := s.text[s.offset]
		if c == '\n' || c == '\r' {
			break
		}
		if c == '"' && !escaped {
			s.offset++
			return
		}
		escaped = c == '\\' && !escaped
	}
	s.fail(pos, "the string has no closing quote")
}

func (s *scanner) accept(kind byte) bool {
	if s.token.kind != kind {
		return false
	}
	s.next()
	return true
}

func (s *scanner) acceptWord(word string) bool {
	return s.token.text == word && s.accept(s.token.kind)
}

func (s *scanner) unexpected(wanted string) {
	s.fail(s.token.pos, "expected %s, found %v", wanted, s.token)
}

func (s *scanner) take(kind byte, wanted string) token {
	if s.token.kind != kind {
		s.unexpected(wanted)
	}
	return s.next()
}

func (s *scanner) expect(punctuation byte) {
	if !s.accept(punctuation) {
		s.unexpected(quote(string(rune(punctuation))))
	}
}

// list calls item for each of one or more items between commas, and takes the closing bracket.
func (s *scanner) list(closing byte, item func()) {
	for item(); s.accept(','); {
		item()
	}
	s.expect(closing)
}

// stringValue takes a string, whose escapes are those of C.
func (s *scanner) stringValue() string {
	t := s.take('"', "a string")
	text := t.text[1 : len(t.text)-1]
	if !strings.Contains(text, `\`) {
		return text
	}
	var value []byte
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if value = append(value, plain...); !found {
			return string(value)
		}
		c, length := unescape(rest)
		if length == 0 {
			s.fail(t.pos, "the string has a bad escape at %s", quote(`\`+rest))
		}
		value, text = append(value, c), rest[length:]
	}
}

// unescape reads what follows a backslash. The length is 0 if that is no escape.
func unescape(text string) (c byte, length int) {
	if i := strings.IndexByte(`\'"?abfnrtv`, text[0]); i >= 0 {
		return "\\'\"?\a\b\f\n\r\t\v"[i], 1
	}
	start, base, digits, most := 0, 8, "01234567", 3
	if text[0]|0x20 == 'x' {
		start, base, digits, most = 1, 16, "0123456789abcdefABCDEF", len(text)
	}
	end := start
	for end < min(most, len(text)) && strings.IndexByte(digits, text[end]) >= 0 {
		end++
	}
	n, err := strconv.ParseUint(text[start:end], base, 8)
	if err != nil {
		return 0, 0
	}
	return byte(n), end
}
