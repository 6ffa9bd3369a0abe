// Package lines reads and writes the line tables of DWARF, which tie instructions to their source.
package lines

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

var le = binary.LittleEndian

// Row says where the code from its address on, up to the next row's, comes from.
type Row struct {
	Address      uint64
	File         string
	Line, Column int
	// IsStatement marks a place for a breakpoint. Ends says that no source is known from here on.
	IsStatement, Ends bool
}

// Table is rows in the order of their addresses.
type Table []Row

// Address returns the address that a file's table gives a place. In a relocatable file that tells the sections apart.
func Address(f *object.File, section object.SectionID, offset uint64) uint64 {
	if s := &f.Sections[section-1]; f.Loadable || s.Flags&elf.SHF_ALLOC == 0 {
		return s.Address + offset
	}
	return uint64(section)<<32 + offset
}

// At returns the row for an address.
func (t Table) At(address uint64) (Row, bool) {
	i := sort.Search(len(t), func(i int) bool { return t[i].Address > address })
	if i == 0 || t[i-1].Ends {
		return Row{}, false
	}
	return t[i-1], true
}

// IsDebugging reports whether a section is one of DWARF's.
func IsDebugging(s *object.Section) bool {
	return s.Flags&elf.SHF_ALLOC == 0 && strings.HasPrefix(s.Name, ".debug") || s.Name == ".eh_frame" || s.Name == ".eh_frame_hdr"
}

// Read returns a file's table, which is empty if the file has none.
func Read(f *object.File) (Table, error) {
	if f.Section(".debug_line") == nil {
		return nil, nil
	}
	r := newReader(f)
	if r.readUnits(); r.err != nil {
		return nil, r.err
	}
	return r.table.sorted(), nil
}

// sorted lets the end of one sequence give way to the start of another.
func (t Table) sorted() Table {
	rank := func(r Row) int {
		if r.Ends {
			return 0
		}
		return 1
	}
	order := func(a, b Row) int { return cmp.Or(cmp.Compare(a.Address, b.Address), rank(a)-rank(b)) }
	if !slices.IsSortedFunc(t, order) {
		slices.SortStableFunc(t, order)
	}
	return t
}

// contents returns a section's bytes with its relocations applied, or nil.
func contents(f *object.File, name string) []byte {
	s := f.Section(name)
	if s == nil {
		return nil
	}
	if len(s.Relocations) == 0 {
		return s.Data
	}
	data := slices.Clone(s.Data)
	for _, r := range s.Relocations {
		if r.Symbol == object.NoSymbol || f.Symbols[r.Symbol].Section <= 0 || r.Offset+uint64(r.Type.Size()) > uint64(len(data)) {
			continue
		}
		symbol := f.Symbols[r.Symbol]
		switch address := Address(f, symbol.Section, symbol.Value) + uint64(r.Addend); r.Type {
		case object.Abs64:
			le.PutUint64(data[r.Offset:], address)
		case object.Abs32:
			le.PutUint32(data[r.Offset:], uint32(address))
		}
	}
	return data
}
