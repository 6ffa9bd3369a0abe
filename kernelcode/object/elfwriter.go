package object

import (
	"debug/elf"
	"fmt"
)

// The sizes of the records of a 64-bit ELF file.
const (
	fileHeaderSize    = 64
	programHeaderSize = 56
	sectionHeaderSize = 64
	symbolSize        = 24
	relaSize          = 24
	relSize           = 16
	dynamicSize       = 16
	addressSize       = 8
)

const sectionIndexLDS = 0xff00

// outputSection is a section of a file that is being written.
type outputSection struct {
	name                                    string
	typ                                     elf.SectionType
	flags                                   elf.SectionFlag
	address, offset, size, align, entrySize uint64
	link, info                              int
	// rank is for the linker, which sorts by it.
	rank int
}

func (s *outputSection) fileSize() uint64 {
	if s.typ == elf.SHT_NOBITS {
		return 0
	}
	return s.size
}

// output is a file that is being written. Its size is known before its first byte is,
// so that every part goes straight to its place.
type output struct {
	// sections starts with the null section, so that indices are those of the file.
	sections    []outputSection
	headerTable uint64
	image       []byte
}

func (w *output) add(s outputSection) int {
	w.sections = append(w.sections, s)
	return len(w.sections) - 1
}

func (w *output) contents(section int) []byte {
	s := &w.sections[section]
	return w.image[s.offset:][:s.fileSize()]
}

// sectionNamesSize returns the bytes that the sections' names take in a string table.
func (w *output) sectionNamesSize() (size uint64) {
	for i := range w.sections {
		size += stringSize(w.sections[i].name)
	}
	return size
}

// allocate places the sections from first on after offset, and appends the whole file to dst as zeros.
func (w *output) allocate(dst []byte, first int, offset uint64) ([]byte, error) {
	if len(w.sections) >= int(elf.SHN_LORESERVE) {
		return dst, fmt.Errorf("%w: the object needs %d sections; the limit is %d", ErrLimit, len(w.sections), int(elf.SHN_LORESERVE)-1)
	}
	for i := first; i < len(w.sections); i++ {
		s := &w.sections[i]
		s.offset = alignUp(offset, s.align)
		offset = s.offset + s.fileSize()
	}
	w.headerTable = alignUp(offset, addressSize)
	size := w.headerTable + uint64(len(w.sections))*sectionHeaderSize
	if size > maxSize {
		return dst, fmt.Errorf("%w: the object would have %d bytes; the limit is %d", ErrLimit, size, maxSize)
	}
	start := len(dst)
	dst = append(dst, make([]byte, size)...)
	w.image = dst[start:]
	return dst, nil
}

// writeHeaders writes the file's header and the sections', whose names go to names.
func (w *output) writeHeaders(id identity, typ elf.Type, segments, namesSection int, names *stringTable) {
	h := w.image[:fileHeaderSize]
	copy(h, elf.ELFMAG)
	h[elf.EI_CLASS], h[elf.EI_DATA], h[elf.EI_VERSION] = byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)
	h[elf.EI_OSABI], h[elf.EI_ABIVERSION] = byte(id.osABI), id.abiVersion
	le.PutUint16(h[16:], uint16(typ))
	le.PutUint16(h[18:], uint16(elf.EM_AMDGPU))
	le.PutUint32(h[20:], uint32(elf.EV_CURRENT))
	le.PutUint64(h[40:], w.headerTable)
	le.PutUint32(h[flagsOffset:], id.flags)
	le.PutUint16(h[52:], fileHeaderSize)
	if segments > 0 {
		le.PutUint64(h[32:], fileHeaderSize)
		le.PutUint16(h[54:], programHeaderSize)
		le.PutUint16(h[56:], uint16(segments))
	}
	le.PutUint16(h[58:], sectionHeaderSize)
	le.PutUint16(h[60:], uint16(len(w.sections)))
	le.PutUint16(h[62:], uint16(namesSection))

	for i := 1; i < len(w.sections); i++ {
		s, b := &w.sections[i], w.image[w.headerTable+uint64(i)*sectionHeaderSize:][:sectionHeaderSize]
		le.PutUint32(b[0:], names.add(s.name))
		le.PutUint32(b[4:], uint32(s.typ))
		le.PutUint64(b[8:], uint64(s.flags))
		le.PutUint64(b[16:], s.address)
		le.PutUint64(b[24:], s.offset)
		le.PutUint64(b[32:], s.size)
		le.PutUint32(b[40:], uint32(s.link))
		le.PutUint32(b[44:], uint32(s.info))
		le.PutUint64(b[48:], max(s.align, 1))
		le.PutUint64(b[56:], s.entrySize)
	}
}

// flagsOffset is the place of e_flags, which debug/elf does not read.
const flagsOffset = 48

// stringTable fills a zeroed section of type SHT_STRTAB.
type stringTable struct {
	data []byte
	used uint32
}

// stringSize returns the bytes that a name adds to a table. Every table starts with the empty one.
func stringSize(name string) uint64 {
	if name == "" {
		return 0
	}
	return uint64(len(name)) + 1
}

func (t *stringTable) add(name string) uint32 {
	if name == "" {
		return 0
	}
	offset := t.used + 1
	t.used = offset + uint32(copy(t.data[offset:], name))
	return offset
}

// putSymbol writes entry i of a symbol table. s.Section is an index in the file, if it is positive.
func putSymbol(table []byte, i int, name uint32, s *Symbol) {
	index := uint16(s.Section)
	switch s.Section {
	case Absolute:
		index = uint16(elf.SHN_ABS)
	case Common:
		index = uint16(elf.SHN_COMMON)
	case LDS:
		index = sectionIndexLDS
	}
	b := table[i*symbolSize:][:symbolSize]
	le.PutUint32(b, name)
	b[4], b[5] = elf.ST_INFO(s.Bind, s.Type), byte(s.Visibility)
	le.PutUint16(b[6:], index)
	le.PutUint64(b[8:], s.Value)
	le.PutUint64(b[16:], s.Size)
}

// putRelocation writes entry i of a section of type SHT_RELA. r.Symbol is an index in the file.
func putRelocation(table []byte, i int, r Relocation) {
	b := table[i*relaSize:][:relaSize]
	le.PutUint64(b, r.Offset)
	le.PutUint64(b[8:], elf.R_INFO(uint32(r.Symbol), uint32(r.Type)))
	le.PutUint64(b[16:], uint64(r.Addend))
}
