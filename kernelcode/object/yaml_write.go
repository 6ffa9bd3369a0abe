package object

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"
)

// yamlSink writes YAML with the spacing and quotes of LLVM, which in V2 are the bytes of the note.
type yamlSink struct {
	out  []byte
	v2   bool
	open []yamlLevel
	// gap is the blanks between a key and a value on its line.
	gap int
	// afterDash says that the line has only a list's dash so far.
	afterDash bool
	// garbled is the first text that is not UTF-8, which YAML cannot hold.
	garbled string
}

type yamlLevel struct {
	isList, oneLine bool
	count           int
}

func (s *yamlSink) newLine() {
	if s.afterDash {
		s.out, s.afterDash = append(s.out, ' '), false
		return
	}
	s.out = append(s.out, '\n')
	for range len(s.open) - 1 {
		s.out = append(s.out, "  "...)
	}
}

// beginValue writes what a value needs before it in its list, if it is in one.
func (s *yamlSink) beginValue() {
	if len(s.open) == 0 || !s.open[len(s.open)-1].isList {
		return
	}
	list := &s.open[len(s.open)-1]
	s.gap = 1
	switch list.count++; {
	case !list.oneLine:
		s.newLine()
		s.out, s.afterDash = append(s.out, '-'), true
	case list.count > 1:
		s.out = append(s.out, ',')
	}
}

// word writes text on the line of its key or dash.
func (s *yamlSink) word(text string) {
	for range s.gap {
		s.out = append(s.out, ' ')
	}
	s.out, s.afterDash = append(s.out, text...), false
}

func (s *yamlSink) beginMapping(size int) {
	s.beginValue()
	if size == 0 {
		s.word("{}")
	}
	s.open = append(s.open, yamlLevel{})
}

func (s *yamlSink) beginList(size int, short bool) {
	s.beginValue()
	oneLine := short && s.v2 && size > 0
	if oneLine {
		s.word("[")
	} else if size == 0 {
		s.word("[]")
	}
	s.open = append(s.open, yamlLevel{isList: true, oneLine: oneLine})
}

func (s *yamlSink) end() {
	if s.open[len(s.open)-1].oneLine {
		s.out = append(s.out, " ]"...)
	}
	s.open = s.open[:len(s.open)-1]
}

func (s *yamlSink) key(name string) {
	text := s.quote(name)
	if strings.HasPrefix(text, "...") { // at the start of a line, it could end the document
		text = "'" + text + "'"
	}
	s.writeKey(text)
}

func (s *yamlSink) numberKey(n int64) { s.writeKey(strconv.FormatInt(n, 10)) }

func (s *yamlSink) writeKey(text string) {
	const valueColumn = 16
	if s.newLine(); len(text) > longestImplicitKey {
		s.out = append(append(s.out, "? "...), text...)
		s.newLine()
	} else {
		s.out = append(s.out, text...)
	}
	s.out, s.gap = append(s.out, ':'), max(valueColumn-len(text), 1)
}

func (s *yamlSink) value(text string) {
	s.beginValue()
	s.word(text)
}

func (s *yamlSink) integer(n int64) { s.value(strconv.FormatInt(n, 10)) }

func (s *yamlSink) text(text string) {
	if s.v2 { // the key tells the type
		s.value(s.quote(text))
		return
	}
	s.scalar(text)
}

func (s *yamlSink) scalar(value any) bool {
	switch v := value.(type) {
	case nil:
		s.value("!nil ''")
	case string:
		text := s.quote(v)
		if _, isText := untagged(v).(string); !isText || v == "" || parseBool(v) != nil { // older LLVM reads y as true
			text = "!str " + text
		}
		s.value(text)
	case bool:
		s.value(strconv.FormatBool(v))
	case uint64:
		s.value(strconv.FormatUint(v, 10))
	case []byte:
		s.value("!!binary '" + base64.StdEncoding.EncodeToString(v) + "'")
	case float64:
		text := strconv.FormatFloat(v, 'g', -1, 64)
		if parseInteger(text) != nil {
			text = "!float " + text
		}
		s.value(text)
	default:
		return false
	}
	return true
}

func (s *yamlSink) quote(text string) string {
	if s.garbled == "" && !utf8.ValidString(text) {
		s.garbled = text
	}
	return quoteYAML(text)
}

// quoteYAML returns text as a scalar, with quotes unless it is a plain word that can be nothing but a string.
func quoteYAML(text string) string {
	plain := text != "" && !strings.ContainsAny(text[:1], "-, \t") && !isBlank(text[len(text)-1]) && !looksTyped(text)
	for i := range len(text) {
		switch c := text[i]; {
		case c < ' ' && c != '\t' || c > '~':
			return strconv.Quote(text)
		case c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9', strings.IndexByte("_-^., \t", c) >= 0:
		default:
			plain = false
		}
	}
	if plain {
		return text
	}
	// llvm-mc looks for comments and strings between single quotes too.
	if strings.ContainsAny(text, `;"`) || strings.Contains(text, "//") || strings.Contains(text, "/*") {
		return strconv.Quote(text)
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// looksTyped reports whether standard YAML reads text as something other than a string.
func looksTyped(text string) bool {
	switch text {
	case "null", "Null", "NULL", "true", "True", "TRUE", "false", "False", "FALSE",
		".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "...":
		return true
	}
	startsNumber := text[0] >= '0' && text[0] <= '9' || text[0] == '.' && len(text) > 1 && text[1] >= '0' && text[1] <= '9'
	return startsNumber && (parseInteger(text) != nil || parseFloat(text) != nil)
}
