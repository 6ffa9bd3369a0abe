package assembler

import (
	"errors"
	"strconv"
	"strings"
)

// The escapes of a string that are one letter, and what they stand for.
const escapeLetters, escapedBytes = `bfnrt"\`, "\b\f\n\r\t\"\\"

// stringLiteral reads a string, and resolves its escapes.
func (a *assembler) stringLiteral() (string, error) {
	at := a.s.Start() + 1
	text, err := a.s.Quoted()
	if !strings.Contains(text, `\`) {
		return text, err
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		b, size := text[i], 1
		if b == '\\' {
			if b, size, err = unescape(text[i:]); err != nil {
				return "", placedError{a.at(at + i), err}
			}
		}
		out, i = append(out, b), i+size
	}
	return string(out), nil
}

// unescape reads the escape at the start of text, which has two bytes or more.
func unescape(text string) (b byte, size int, err error) {
	if i := strings.IndexByte(escapeLetters, text[1]); i >= 0 {
		return escapedBytes[i], 2, nil
	}
	first, base, digits := 1, 8, "01234567"
	if text[1]|0x20 == 'x' {
		first, base, digits = 2, 16, "0123456789abcdefABCDEF"
	} else {
		text = text[:min(len(text), len(`\377`))]
	}
	size = len(text) - len(strings.TrimLeft(text[first:], digits))
	n, err := strconv.ParseUint(text[first:size], base, 8)
	if err != nil {
		return 0, 0, errors.New(`expected an escape such as \n, \377 or \xff that stands for one byte`)
	}
	return byte(n), size, nil
}

func quoteString(text string) string {
	out := []byte{'"'}
	for _, b := range []byte(text) {
		if i := strings.IndexByte(escapedBytes, b); i >= 0 {
			out = append(out, '\\', escapeLetters[i])
		} else if b < ' ' || b > '~' {
			out = append(out, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		} else {
			out = append(out, b)
		}
	}
	return string(out) + `"`
}
