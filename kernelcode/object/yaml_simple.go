package object

import (
	"errors"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/source"
)

// simpleYAML is the short way through the YAML that compilers and people write: mappings and lists of scalars that
// each take one line of ASCII. It builds no tree, so the limits count its values as they come. It gives what
// [yamlSource] would, or declines.
type simpleYAML struct {
	document string
	// at is where the next token starts, line where its line does, and last where the one before it did.
	at, line, last int
	// startsLine says that only blanks precede the next token on its line, and afterKey that a key does.
	startsLine, afterKey bool
	// indent is the column of the innermost mapping or list without brackets. brackets counts the open ones.
	indent, brackets int
	// isRough is for counting: a quoted value is then taken as it is written, whatever it holds.
	isRough bool
}

// longestImplicitKey is safely below YAML's limit for a key without a question mark: 1024, with the blanks after it.
const longestImplicitKey = 1000

var errDeclined = errors.New("it needs the parser")

func newSimpleYAML(standard string) *simpleYAML {
	s := &simpleYAML{document: strings.TrimSuffix(strings.TrimRight(standard, " \r\n"), "\n..."), indent: -1}
	if s.skip(0); s.column() == 0 && strings.HasPrefix(s.rest(), "---") && blankAt(s.rest(), 3) {
		if s.skip(3); !s.startsLine {
			s.at = s.last // nothing starts with those dashes
		}
	}
	s.startsLine = true
	return s
}

func (s *simpleYAML) rest() string { return s.document[s.at:] }
func (s *simpleYAML) atEnd() bool  { return s.at == len(s.document) }
func (s *simpleYAML) column() int  { return s.at - s.line }

func (s *simpleYAML) next() byte {
	if s.atEnd() {
		return 0
	}
	return s.document[s.at]
}

func (s *simpleYAML) atMark(mark byte) bool { return s.next() == mark && blankAt(s.document, s.at+1) }

// skip takes a token of n bytes, and the blanks after it.
func (s *simpleYAML) skip(n int) {
	s.last, s.startsLine, s.afterKey = s.at, false, false
	at := s.at + n
	for ; at < len(s.document); at++ {
		if c := s.document[at]; c == '\n' || c == '\r' {
			s.line, s.startsLine = at+1, true
		} else if c != ' ' {
			break
		}
	}
	s.at = at
}

func (s *simpleYAML) errorf(format string, args ...any) *MetadataError {
	line, column := source.Position(s.document, s.last)
	return &MetadataError{Line: line, Column: column, Reason: fmt.Sprintf(format, args...)}
}

// isEmpty reports whether the value that is due has been left out. A list may start in the column of its key.
func (s *simpleYAML) isEmpty() bool {
	return s.brackets == 0 && s.indent >= 0 &&
		(s.atEnd() || s.startsLine && (s.column() < s.indent || s.column() == s.indent && (!s.afterKey || !s.atMark('-'))))
}

func (s *simpleYAML) peek() (isMapping, isList bool) {
	switch c := s.next(); {
	case s.isEmpty():
		return false, false
	case c == '{' || c == '[' || s.brackets > 0:
		return c == '{', c == '['
	case s.atMark('-'):
		return false, true
	}
	ahead := *s
	_, _, err := ahead.token()
	return err == nil && !ahead.startsLine && ahead.atMark(':'), false
}

func (s *simpleYAML) mapping(each func(key any) error) error {
	return s.collection('{', '}', func() bool { return true }, func() error {
		start := s.at
		name, isPlain, err := s.token()
		if err != nil || s.startsLine || !s.atMark(':') || s.at-start > longestImplicitKey {
			return errDeclined
		}
		var key any = name
		if number, ok := parseInteger(name).(int64); ok && isPlain {
			key = number
		}
		s.skip(1)
		s.afterKey = true
		return each(key)
	})
}

func (s *simpleYAML) list(each func() error) error {
	return s.collection('[', ']', func() bool { return s.atMark('-') }, func() error {
		if s.brackets == 0 {
			s.skip(1)
		}
		return each()
	})
}

// collection calls entry at the start of each. Without brackets, atEntry tells whether one starts a line.
func (s *simpleYAML) collection(opening, closing byte, atEntry func() bool, entry func() error) error {
	switch {
	case s.isEmpty():
		return nil
	case s.next() == opening:
		return s.bracketed(closing, entry)
	case s.brackets > 0 || s.afterKey && !s.startsLine || !atEntry():
		return errDeclined
	}
	outer, own := s.indent, s.column()
	for more := true; more; more = !s.atEnd() && s.column() == own && atEntry() {
		s.indent = own
		if err := entry(); err != nil {
			return err
		}
		if !s.atEnd() && (!s.startsLine || s.column() > own) {
			return errDeclined
		}
	}
	s.indent = outer
	return nil
}

func (s *simpleYAML) bracketed(closing byte, entry func() error) error {
	s.brackets++
	for s.skip(1); s.next() != closing; {
		if err := entry(); err != nil {
			return err
		}
		if s.next() == ',' {
			s.skip(1)
		} else if s.next() != closing {
			return errDeclined
		}
	}
	s.brackets--
	s.skip(1)
	return nil
}

func (s *simpleYAML) text() (string, error) {
	text, _, err := s.tagged()
	return text, err
}

func (s *simpleYAML) scalar() (any, error) {
	text, isString, err := s.tagged()
	if isString {
		return text, err
	}
	return untagged(text), err
}

// tagged takes a scalar, and the one tag that LLVM writes.
func (s *simpleYAML) tagged() (text string, isString bool, err error) {
	const tag = "!str "
	if s.isEmpty() {
		return "", false, nil
	}
	if isString = strings.HasPrefix(s.rest(), tag); isString {
		if s.skip(len(tag)); s.startsLine {
			return "", false, errDeclined
		}
	}
	text, _, err = s.token()
	return text, isString, err
}

// wordBytes has the bytes that mean nothing to YAML within a scalar.
var wordBytes = func() (set [256]bool) {
	for c := byte('!'); c <= '~'; c++ {
		set[c] = !strings.ContainsAny(string(c), `#,:?[]{}`)
	}
	return set
}()

// token takes a scalar.
func (s *simpleYAML) token() (text string, isPlain bool, err error) {
	rest, first := s.rest(), s.next()
	if first == '\'' || first == '"' {
		n := quotedLength(rest)
		isOdd := func(c rune) bool { return c < ' ' || c > '~' || c == '\\' && first == '"' }
		if n < 2 || rest[n-1] != first || (!s.isRough || strings.HasPrefix(strings.TrimLeft(rest[n:], " "), ":")) && strings.ContainsFunc(rest[:n], isOdd) {
			return "", false, errDeclined
		}
		if text = rest[1 : n-1]; first == '\'' {
			if text = strings.ReplaceAll(text, "''", "\x00"); strings.Contains(text, "'") {
				return "", false, errDeclined
			}
			text = strings.ReplaceAll(text, "\x00", "'")
		}
		s.skip(n)
		return text, false, nil
	}
	isNegative := first == '-' && len(rest) > 1 && rest[1]-'0' < 10
	if first|0x20-'a' >= 26 && first-'0' >= 10 && first != '_' && first != '$' && !isNegative && (first != '.' || strings.HasPrefix(rest, "...")) {
		return "", false, errDeclined
	}
	n := 0
	for i := range len(rest) {
		if c := rest[i]; wordBytes[c] || c == ':' && s.brackets == 0 && !blankAt(rest, i+1) {
			n = i + 1
		} else if c != ' ' {
			break
		}
	}
	s.skip(n) // whoever takes the next token declines if the scalar would have gone on
	return rest[:n], true, nil
}
