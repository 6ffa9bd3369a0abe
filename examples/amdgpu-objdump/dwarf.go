package main

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
)

// span is a range of a file.
type span struct{ offset, size uint64 }

// bytesWithoutDWARF is Bytes with zeros for the longest stretch that no listing of code looks at. DWARF is most of an
// object that has it, and memory that is never written costs no time.
func (in input) bytesWithoutDWARF() ([]byte, error) {
	if in.Compressed || in.Size > 1<<30 {
		return in.Bytes()
	}
	r, size := io.NewSectionReader(in.from, in.Offset, in.Size), uint64(in.Size)
	var gap span
	reached, needed := uint64(0), neededSpans(r)
	slices.SortFunc(needed, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	for _, s := range needed {
		if s.offset > size || s.size > size-s.offset {
			return in.Bytes() // Parse says what is wrong
		}
		if s.offset > reached+gap.size {
			gap = span{reached, s.offset - reached}
		}
		reached = max(reached, s.offset+s.size)
	}
	data, rest := make([]byte, size), gap.offset+gap.size
	if _, err := io.ReadFull(r, data[:gap.offset]); err != nil {
		return nil, err
	}
	_, err := io.ReadFull(io.NewSectionReader(r, int64(rest), in.Size), data[rest:])
	return data, err
}

// neededSpans returns where the headers of an ELF file are, and its sections but for plain data that is not loaded.
// It returns nothing if it cannot tell.
func neededSpans(r *io.SectionReader) []span {
	const headerSize, sectionSize = 64, 64
	var h elf.Header64
	if binary.Read(io.NewSectionReader(r, 0, headerSize), binary.LittleEndian, &h) != nil {
		return nil
	}
	sections := make([]elf.Section64, h.Shnum)
	if h.Shnum == 0 || binary.Read(io.NewSectionReader(r, int64(h.Shoff), r.Size()), binary.LittleEndian, sections) != nil {
		return nil
	}
	spans := []span{{0, headerSize}, {h.Phoff, uint64(h.Phnum) * uint64(h.Phentsize)}, {h.Shoff, uint64(h.Shnum) * sectionSize}}
	for _, s := range sections {
		const used = elf.SHF_ALLOC | elf.SHF_EXECINSTR | elf.SHF_COMPRESSED
		if typ := elf.SectionType(s.Type); typ != elf.SHT_NOBITS && (typ != elf.SHT_PROGBITS || elf.SectionFlag(s.Flags)&used != 0) {
			spans = append(spans, span{s.Off, s.Size})
		}
	}
	return spans
}
