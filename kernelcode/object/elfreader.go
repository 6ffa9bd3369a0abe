package object

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"strings"
)

func corruptf(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrCorrupt}, args...)...)
}

// readAt returns size bytes of r. If r does not have them, the error calls them what.
func readAt(r *io.SectionReader, offset, size uint64, what string) ([]byte, error) {
	if err := checkRange(offset, size, uint64(r.Size()), what); err != nil {
		return nil, err
	}
	if size > maxSize {
		return nil, fmt.Errorf("%w: %s has %d bytes; the limit is %d", ErrLimit, what, size, maxSize)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(r, int64(offset), int64(size)), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	return data, nil
}

func checkRange(offset, size, limit uint64, what string) error {
	if !within(offset, size, limit) {
		return corruptf("%s has %d bytes at %#x, beyond the end at %#x", what, size, offset, limit)
	}
	return nil
}

// openELF is elf.NewFile for a file whose sections are all there.
func openELF(r *io.SectionReader) (*elf.File, error) {
	if err := checkSectionTable(r); err != nil {
		return nil, err
	}
	file, err := elf.NewFile(r)
	if err != nil {
		return nil, corruptf("%v", err)
	}
	for _, s := range file.Sections {
		if s.Type != elf.SHT_NOBITS && s.Type != elf.SHT_NULL && !within(s.Offset, s.FileSize, uint64(r.Size())) {
			return nil, checkRange(s.Offset, s.FileSize, uint64(r.Size()), fmt.Sprintf("section %.100q", s.Name))
		}
	}
	return file, nil
}

// checkSectionTable refuses the files on which debug/elf would spend memory out of proportion:
// it inflates the table of the sections' names, and copies each name however many share their bytes.
func checkSectionTable(r *io.SectionReader) error {
	h, err := readAt(r, 0, fileHeaderSize, "the ELF header")
	if err != nil {
		return err
	}
	if elf.Class(h[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return fmt.Errorf("%w: the ELF file is not 64-bit and little-endian", ErrFormat)
	}
	start, count, namesIndex := le.Uint64(h[40:]), uint64(le.Uint16(h[60:])), uint64(le.Uint16(h[62:]))
	if start == 0 {
		return fmt.Errorf("%w: the ELF file has no section headers", ErrFormat)
	}
	if size := le.Uint16(h[58:]); size != sectionHeaderSize {
		return corruptf("a section header has %d bytes, not %d", sectionHeaderSize, size)
	}
	const what = "the table of sections"
	if count == 0 { // what the header has no room for is in the first entry
		first, err := readAt(r, start, sectionHeaderSize, what)
		if err != nil {
			return err
		}
		if count = min(le.Uint64(first[32:]), maxSize); namesIndex == uint64(elf.SHN_XINDEX) {
			namesIndex = uint64(le.Uint32(first[40:]))
		}
	}
	table, err := readAt(r, start, count*sectionHeaderSize, what)
	if err != nil {
		return err
	}
	if namesIndex >= count {
		return corruptf("the sections' names are in section %d of %d", namesIndex, count)
	}
	entry := table[namesIndex*sectionHeaderSize:]
	data, err := readAt(r, le.Uint64(entry[24:]), le.Uint64(entry[32:]), "the table of the sections' names")
	if err != nil {
		return err
	}
	names := newNameTable(data)
	for ; len(table) > 0 && namesIndex > 0; table = table[sectionHeaderSize:] {
		if _, err := names.at(le.Uint32(table)); err != nil {
			return err
		}
	}
	if name, _ := names.at(le.Uint32(entry)); elf.SectionFlag(le.Uint64(entry[8:]))&elf.SHF_COMPRESSED != 0 || strings.HasPrefix(name, ".zdebug") {
		return corruptf("the table of the sections' names is compressed")
	}
	return nil
}

// sectionInflater reads the sections that -gz has compressed. Their symbols and relocations count the inflated bytes.
type sectionInflater struct{ limit, used uint64 }

func newSectionInflater(fileSize int) sectionInflater {
	const ratio, slack = 64, 16 << 20
	return sectionInflater{limit: min(ratio*uint64(fileSize)+slack, maxSize)}
}

func (z *sectionInflater) inflate(s *elf.Section) ([]byte, error) {
	if s.Type != elf.SHT_PROGBITS || s.Flags&(elf.SHF_ALLOC|elf.SHF_EXECINSTR) != 0 {
		return nil, corruptf("it is compressed, which only data that is not loaded can be")
	}
	if !within(z.used, s.Size, z.limit) {
		return nil, fmt.Errorf("%w: it inflates to %d bytes; the limit for this file is %d in all", ErrLimit, s.Size, z.limit)
	}
	z.used += s.Size
	data, err := io.ReadAll(io.LimitReader(s.Open(), int64(s.Size)+1))
	switch {
	case err != nil:
		return nil, corruptf("inflating it: %v", err)
	case uint64(len(data)) != s.Size:
		return nil, corruptf("it does not inflate to the %d bytes that it claims", s.Size)
	}
	return data, nil
}

// nameTable reads a section of type SHT_STRTAB. All names share one copy of it.
type nameTable struct {
	text string
	// budget is the bytes that further names may have together. Names can overlap.
	budget int64
}

func newNameTable(data []byte) nameTable {
	const reuse, slack = 16, 16 << 20
	return nameTable{text: string(data), budget: reuse*int64(len(data)) + slack}
}

func (t *nameTable) at(offset uint32) (string, error) {
	if offset == 0 {
		return "", nil
	}
	name, _, ended := strings.Cut(t.text[min(uint64(offset), uint64(len(t.text))):], "\x00")
	if !ended {
		return "", corruptf("the name at %#x runs past the %#x bytes of its table", offset, len(t.text))
	}
	if t.budget -= int64(len(name)); t.budget < 0 {
		return "", fmt.Errorf("%w: the names in a table of %d bytes overlap more than 16 times", ErrLimit, len(t.text))
	}
	return name, nil
}

func isELF(start []byte) bool { return bytes.HasPrefix(start, []byte(elf.ELFMAG)) }

// machineEnd is the number of bytes that isCodeObject looks at.
const machineEnd = 20

func isCodeObject(start []byte) bool {
	return isELF(start) && len(start) >= machineEnd && elf.Machine(le.Uint16(start[machineEnd-2:])) == elf.EM_AMDGPU
}
