package object

import "strings"

// standardYAML rewrites what LLVM's parser takes and the standard does not, and leaves each token on its line.
// AMD's hand-written kernels have "- item" lists between braces, and no comma at the end of a line:
//
//	{ Kernels:
//	    - { Name: k, Attrs: { … }
//	        Args: … } }
//
// Tabs between tokens become spaces, and the marks around the document may be indented.
func standardYAML(text string, read *tally) ([]byte, error) {
	r := yamlRewriter{rest: text, out: make([]byte, 0, len(text)+len(text)/16)}
	for r.skipSpace(); r.rest != ""; r.skipSpace() {
		if c := r.rest[0]; c != ',' && (c != ':' || !r.afterValue) {
			if err := read.addToken(); err != nil {
				return nil, err
			}
		}
		r.token()
		r.startsLine = false
	}
	return append(r.out, r.space...), nil
}

type yamlRewriter struct {
	rest string
	out  []byte
	// space is the blanks and comments after the last token. Punctuation is inserted before them.
	space []byte
	// open has the brackets that are open, and a dash for a list of "- item".
	open []byte
	// afterValue says that the last token ended a value.
	afterValue, startsLine bool
	// indent is that of the current line.
	indent int
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// blankAt reports whether text has a blank or its end at i.
func blankAt(text string, i int) bool { return i >= len(text) || isBlank(text[i]) }

func lineLength(text string) int {
	if n := strings.IndexAny(text, "\r\n"); n >= 0 {
		return n
	}
	return len(text)
}

func (r *yamlRewriter) skipSpace() {
	if len(r.out) == 0 {
		r.startsLine = true
	}
	for r.rest != "" {
		switch c := r.rest[0]; c {
		case '#':
			r.rest = r.rest[lineLength(r.rest):]
			continue
		case ' ', '\t':
			r.space = append(r.space, ' ')
			if r.startsLine {
				r.indent++
			}
		case '\n', '\r':
			r.space, r.startsLine, r.indent = append(r.space, c), true, 0
		default:
			return
		}
		r.rest = r.rest[1:]
	}
}

// emit writes a token in place of the next n bytes.
func (r *yamlRewriter) emit(token string, n int, endsValue bool) {
	r.out = append(append(r.out, r.space...), token...)
	r.rest, r.space, r.afterValue = r.rest[n:], r.space[:0], endsValue
}

func (r *yamlRewriter) copy(n int, endsValue bool) { r.emit(r.rest[:n], n, endsValue) }

func (r *yamlRewriter) inDashes() bool { return len(r.open) > 0 && r.open[len(r.open)-1] == '-' }

func (r *yamlRewriter) closeDashes() {
	if r.inDashes() {
		r.out, r.open = append(r.out, ']'), r.open[:len(r.open)-1]
	}
}

func (r *yamlRewriter) token() {
	inFlow := len(r.open) > 0
	switch c := r.rest[0]; {
	case c == '{' || c == '[':
		if inFlow && r.afterValue {
			r.out = append(r.out, ',')
		}
		r.open = append(r.open, c)
		r.copy(1, false)
	case inFlow && (c == '}' || c == ']'):
		r.closeDashes()
		r.open = r.open[:len(r.open)-1]
		r.copy(1, true)
	case inFlow && c == ',':
		r.comma()
	case inFlow && c == '-' && blankAt(r.rest, 1):
		r.dash()
	case (c == '-' || c == ':' || c == '?') && blankAt(r.rest, 1), c == ':' && r.afterValue:
		r.copy(1, false)
	case c == '!' || c == '&':
		r.copy(r.wordLength(), false)
	case !inFlow && (c == '|' || c == '>'):
		r.copy(r.blockScalarLength(), true)
	default:
		r.scalar(inFlow)
	}
}

func (r *yamlRewriter) comma() {
	r.closeDashes()
	if last := r.out[len(r.out)-1]; !r.afterValue && last != ':' { // there is nothing to separate
		r.emit(" ", 1, false)
		return
	}
	r.copy(1, false)
}

func (r *yamlRewriter) dash() {
	if r.inDashes() {
		r.emit(",", 1, false)
		return
	}
	r.open = append(r.open, '-')
	r.emit("[", 1, false)
}

func (r *yamlRewriter) scalar(inFlow bool) {
	n := r.plainLength(inFlow)
	if c := r.rest[0]; c == '\'' || c == '"' {
		n = quotedLength(r.rest)
	}
	if token := r.rest[:n]; !inFlow && r.startsLine && (token == "---" || token == "...") {
		r.space = r.space[:len(r.space)-r.indent]
	}
	if inFlow && r.afterValue && strings.HasPrefix(strings.TrimLeft(r.rest[n:], " \t"), ":") { // a key
		r.closeDashes()
		r.out = append(r.out, ',')
	}
	r.copy(n, true)
}

func (r *yamlRewriter) wordLength() (n int) {
	for !blankAt(r.rest, n) {
		n++
	}
	return n
}

// plainLength returns the length of the unquoted scalar that starts the rest, within its line.
func (r *yamlRewriter) plainLength(inFlow bool) int {
	end := 1
	for i := 1; i < len(r.rest); i++ {
		switch c := r.rest[i]; c {
		case ' ', '\t':
			continue
		case '\n', '\r':
			return end
		case ':':
			if blankAt(r.rest, i+1) {
				return end
			}
		case '#':
			if end < i {
				return end
			}
		case ',', '[', ']', '{', '}':
			if inFlow {
				return end
			}
		}
		end = i + 1
	}
	return end
}

// quotedLength returns the length of the quoted scalar that starts text.
func quotedLength(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

// blockScalarLength returns the length of the current line and those after it that are indented further.
func (r *yamlRewriter) blockScalarLength() int {
	n := lineLength(r.rest)
	for n < len(r.rest) {
		line := r.rest[n+1:][:lineLength(r.rest[n+1:])]
		if content := strings.TrimLeft(line, " "); content != "" && len(line)-len(content) <= r.indent {
			break
		}
		n += 1 + len(line)
	}
	return n
}
