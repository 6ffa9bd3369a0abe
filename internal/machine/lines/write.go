package lines

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

const version, addressSize = 4, 8

// unitAbbreviation describes a compile unit without children. Its attributes, each with its form, are the name, the
// offset of the line table, the first address and the size.
var unitAbbreviation = []byte{1, 0x11, 0, 0x03, 0x08, 0x10, 0x17, 0x11, 0x01, 0x12, 0x07, 0, 0, 0}

// withLength appends what fill appends, after its length.
func withLength(dst []byte, fill func([]byte) []byte) []byte {
	start := len(dst)
	dst = fill(le.AppendUint32(dst, 0))
	le.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(append(dst, strings.ReplaceAll(text, "\x00", "")...), 0)
}

func appendUnit(info []byte, name string, lines uint32, first, end uint64) []byte {
	return withLength(info, func(b []byte) []byte {
		b = append(le.AppendUint32(le.AppendUint16(b, version), 0), addressSize, 1)
		return le.AppendUint64(le.AppendUint64(le.AppendUint32(appendText(b, name), lines), first), end-first)
	})
}

// Sections returns those of DWARF for a loadable file: the table, and one unit that leads to it. It sorts t.
func (t Table) Sections() []object.Section {
	first := slices.IndexFunc(t.sorted(), func(r Row) bool { return !r.Ends })
	if first < 0 {
		return nil
	}
	return []object.Section{
		{Name: ".debug_abbrev", Type: elf.SHT_PROGBITS, Data: unitAbbreviation},
		{Name: ".debug_info", Type: elf.SHT_PROGBITS, Data: appendUnit(nil, t[first].File, 0, t[first].Address, t[len(t)-1].Address)},
		{Name: ".debug_line", Type: elf.SHT_PROGBITS, Data: withLength(nil, t.appendProgram)},
	}
}

// The opcodes of a line table, and those that follow the extended one.
const (
	opExtended = iota
	opCopy
	opAdvancePC
	opAdvanceLine
	opSetFile
	opSetColumn
	opNegateStatement
	_
	opConstAddPC
	opFixedAdvancePC

	opEndSequence, opSetAddress, opDefineFile = 1, 2, 3
)

func (t Table) appendProgram(b []byte) []byte {
	files := map[string]uint64{}
	b = withLength(le.AppendUint16(b, version), func(b []byte) []byte {
		b = append(b, 1, 1, 1, 0, 1, 13)                  // addresses count bytes, and no special opcode is used
		b = append(b, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1) // how many operands each standard opcode has
		b = append(b, 0)                                  // there are no directories
		for _, r := range t {
			if _, known := files[r.File]; !known && !r.Ends {
				name := r.File
				if files[name] = uint64(len(files) + 1); name == "" { // that would end the list
					name = "<unknown>"
				}
				b = append(appendText(b, name), 0, 0, 0)
			}
		}
		return append(b, 0)
	})
	last := Row{Ends: true}
	for _, r := range t {
		switch {
		case r.Ends && last.Ends:
			continue
		case last.Ends:
			b = le.AppendUint64(append(b, opExtended, 1+addressSize, opSetAddress), r.Address)
			last = Row{Line: 1, IsStatement: true}
			b = binary.AppendUvarint(append(b, opSetFile), files[r.File])
		default:
			if b = binary.AppendUvarint(append(b, opAdvancePC), r.Address-last.Address); !r.Ends && r.File != last.File {
				b = binary.AppendUvarint(append(b, opSetFile), files[r.File])
			}
		}
		if r.Ends {
			b, last = append(b, opExtended, 1, opEndSequence), r
			continue
		}
		b = binary.AppendUvarint(append(appendSigned(append(b, opAdvanceLine), int64(r.Line-last.Line)), opSetColumn), uint64(r.Column))
		if r.IsStatement != last.IsStatement {
			b = append(b, opNegateStatement)
		}
		b, last = append(b, opCopy), r
	}
	return b
}

// appendSigned appends a number in signed LEB128.
func appendSigned(b []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}
