package lines

import (
	"bytes"
	"fmt"
)

// A cursor reads the fields of DWARF. After a fault of any cursor of its reader it gives zeros, and has no more.
type cursor struct {
	*reader
	data []byte
	// These are a unit's.
	version, offsetSize, addressSize uint64
}

func (c *cursor) more() bool { return len(c.data) > 0 && c.err == nil }

func (c *cursor) take(n uint64) (field []byte) {
	if n > uint64(len(c.data)) {
		c.fail("it is cut short")
	}
	if c.err == nil {
		field, c.data = c.data[:n], c.data[n:]
	}
	return field
}

// part takes so many bytes as a cursor of their own.
func (c *cursor) part(n uint64) cursor {
	part := *c
	part.data = c.take(n)
	return part
}

// at returns a cursor for a section from an offset on.
func (c *cursor) at(section []byte, offset uint64) *cursor {
	rest := cursor{reader: c.reader, data: section}
	rest.take(offset)
	return &rest
}

// unit takes what a length precedes, and its version. One that is empty pads.
func (c *cursor) unit() cursor {
	const longForm = 0xffffffff
	length := c.fixed(4)
	if c.offsetSize = 4; length == longForm {
		length, c.offsetSize = c.fixed(8), 8
	}
	u := c.part(length)
	if u.more() {
		if u.version = u.fixed(2); u.version < 2 || u.version > 5 {
			c.fail(fmt.Sprintf("DWARF has no version %d", u.version))
		}
	}
	return u
}

func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return le.Uint64(word[:])
}

// leb reads a number in LEB128, and tells how many bits it has.
func (c *cursor) leb() (n uint64, bits int) {
	for more := true; more; bits += 7 {
		b := c.fixed(1)
		n, more = n|b&0x7f<<bits, b&0x80 != 0
	}
	return n, bits
}

func (c *cursor) unsigned() uint64 {
	n, _ := c.leb()
	return n
}

func (c *cursor) signed() int64 {
	n, bits := c.leb()
	unused := max(64-bits, 0)
	return int64(n) << unused >> unused
}

func (c *cursor) text() []byte {
	text := c.take(uint64(bytes.IndexByte(c.data, 0)))
	c.take(1)
	c.spend(len(text))
	return text
}

// value reads an attribute of a unit up to version 4, or a field of a file in version 5.
func (c *cursor) value(form uint64) (n uint64, text []byte) {
	switch form {
	case 0x01: // addr
		n = c.fixed(c.addressSize)
	case 0x08: // string
		text = c.text()
	case 0x0e: // strp
		text = c.at(c.strings, c.fixed(c.offsetSize)).text()
	case 0x1f: // line_strp
		text = c.at(c.lineStrings, c.fixed(c.offsetSize)).text()
	case 0x17: // sec_offset
		n = c.fixed(c.offsetSize)
	case 0x0b, 0x0c: // data1, flag
		n = c.fixed(1)
	case 0x05: // data2
		n = c.fixed(2)
	case 0x06: // data4
		n = c.fixed(4)
	case 0x07: // data8
		n = c.fixed(8)
	case 0x1e: // data16
		c.take(16)
	case 0x0d, 0x0f, 0x1f01, 0x1f02: // sdata, udata, and GNU's indices of an address and of a string
		n = c.unsigned()
	case 0x09, 0x18: // block, exprloc
		c.take(c.unsigned())
	case 0x19: // flag_present
	default:
		c.fail(fmt.Sprintf("the form %#x is not known", form))
	}
	c.spend(1)
	return n, text
}
