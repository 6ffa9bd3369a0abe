package engine

import (
	"encoding/binary"
	"fmt"
)

// AppendExact appends text that assembles back to r's very bytes: the usual text,
// that with its literal forced, or else the words as data with the text as a comment.
func AppendExact(dst []byte, r Raw) []byte {
	if r.head == 0 {
		return dst
	}
	var p printer
	p.load(r)
	if p.brokenRule() == "" {
		for _, p.forceLiteral = range [...]bool{false, true} {
			text := p.appendText(dst)
			if again, _ := Parse(r.Target(), string(text[len(dst):]), nil, false); again == r {
				return text
			}
		}
	}
	dst = append(dst, ".long"...)
	var buf [MaxSize]byte
	for b, separator := r.Append(buf[:0]), " "; len(b) > 0; b, separator = b[4:], ", " {
		dst = fmt.Appendf(dst, "%s0x%08x", separator, binary.LittleEndian.Uint32(b))
	}
	return AppendText(append(dst, " ; "...), r)
}
