package listing

import (
	"encoding/binary"
	"fmt"
)

var le = binary.LittleEndian

// appendNumbers appends a directive for data: words if they are whole, else bytes.
func appendNumbers(text, data []byte) []byte {
	if len(data)%4 != 0 {
		for i, c := range data {
			text = fmt.Appendf(text, "%s0x%02x", [...]string{".byte ", ", "}[min(i, 1)], c)
		}
		return text
	}
	for separator := ".long 0x"; len(data) > 0; data, separator = data[4:], ", 0x" {
		const lowerCase = 0x2020202020202020 // digits have this bit already
		text = binary.BigEndian.AppendUint64(append(text, separator...), hexDigits(le.Uint32(data))|lowerCase)
	}
	return text
}

// commentColumn is where the comment starts, unless the text is longer.
const commentColumn = 59

// commentRoom is the most that appendComment writes of a comment, with its padding, before it checks for room again.
const commentRoom = commentColumn + len("// 0123456789AB: 01234567 01234567")

// appendComment pads the text that starts at start, and appends the address and the bytes.
func appendComment(text []byte, start int, address uint64, code []byte) []byte {
	const blanks = "                                                                "
	pad := uint(max(commentColumn-(len(text)-start), 0))
	if len(code) < 4 || address>>32 != 0 || cap(text)-len(text) < commentRoom || pad > commentColumn {
		text = fmt.Appendf(text, "%s// %012X:", blanks[:pad], address)
		if len(code) < 4 {
			return fmt.Appendf(text, " % X", code)
		}
	} else {
		// It writes the blanks and a second word in any case, since a branch on a length is seldom predicted.
		room := (*[commentRoom]byte)(text[len(text):cap(text)])
		*(*[len(blanks)]byte)(room[:]) = [len(blanks)]byte([]byte(blanks))
		comment, size := (*[commentRoom - commentColumn]byte)(room[pad:]), min(len(code), 8)&^3
		copy(comment[:], "// 0000")
		binary.BigEndian.PutUint64(comment[7:], hexDigits(uint32(address)))
		comment[15], comment[16], comment[25] = ':', ' ', ' '
		binary.BigEndian.PutUint64(comment[17:], hexDigits(le.Uint32(code)))
		binary.BigEndian.PutUint64(comment[26:], hexDigits(le.Uint32(code[size-4:])))
		text, code = text[:len(text)+int(pad)+16+size/4*9], code[size:]
	}
	for ; len(code) >= 4; code = code[4:] {
		text = binary.BigEndian.AppendUint64(append(text, ' '), hexDigits(le.Uint32(code)))
	}
	return text
}

// hexDigits returns the eight digits of a word in upper case, one in each byte.
func hexDigits(word uint32) uint64 {
	const each = 0x0101010101010101
	x := uint64(word)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & (0xf * each)
	letters := (x + 6*each) >> 4 & each
	return x + '0'*each + letters*('A'-'9'-1)
}
