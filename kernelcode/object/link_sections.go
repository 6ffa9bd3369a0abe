package object

import (
	"cmp"
	"debug/elf"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode"
)

// The sections that the linker makes.
const (
	dynsym = iota
	gnuHash
	sysvHash
	dynstr
	relaDyn
	dynamic
	got
	relroPadding
	symtab
	shstrtab
	strtab
	madeSections
)

const pageSize = 0x1000

const writable = elf.SHF_ALLOC | elf.SHF_WRITE

var madeHeaders = [madeSections]outputSection{
	dynsym:       {name: ".dynsym", typ: elf.SHT_DYNSYM, flags: elf.SHF_ALLOC, align: 8, entrySize: symbolSize, info: 1},
	gnuHash:      {name: ".gnu.hash", typ: elf.SHT_GNU_HASH, flags: elf.SHF_ALLOC, align: 8},
	sysvHash:     {name: ".hash", typ: elf.SHT_HASH, flags: elf.SHF_ALLOC, align: 4, entrySize: 4},
	dynstr:       {name: ".dynstr", typ: elf.SHT_STRTAB, flags: elf.SHF_ALLOC},
	relaDyn:      {name: ".rela.dyn", typ: elf.SHT_RELA, flags: elf.SHF_ALLOC, align: 8, entrySize: relaSize},
	dynamic:      {name: ".dynamic", typ: elf.SHT_DYNAMIC, flags: writable, align: 8, entrySize: dynamicSize},
	got:          {name: ".got", typ: elf.SHT_PROGBITS, flags: writable, align: 8},
	relroPadding: {name: ".relro_padding", typ: elf.SHT_NOBITS, flags: writable},
	symtab:       {name: ".symtab", typ: elf.SHT_SYMTAB, align: 8, entrySize: symbolSize},
	shstrtab:     {name: ".shstrtab", typ: elf.SHT_STRTAB},
	strtab:       {name: ".strtab", typ: elf.SHT_STRTAB},
}

// draft is a section of the file before the sections are sorted. Until then, indices of sections are those of drafts.
type draft struct {
	outputSection
	final int
}

// outputName returns the section that one is merged into: .text.foo goes to .text.
func outputName(name string) string {
	for _, family := range [...]string{".text", ".rodata", ".data.rel.ro", ".data", ".bss.rel.ro", ".bss", ".init_array", ".fini_array"} {
		if rest, ok := strings.CutPrefix(name, family); ok && (rest == "" || rest[0] == '.') {
			return family
		}
	}
	return name
}

// initPriority returns the number in a name like .init_array.100, by which constructors are sorted.
func initPriority(s *Section) int {
	if s.Type == elf.SHT_INIT_ARRAY || s.Type == elf.SHT_FINI_ARRAY {
		if n, err := strconv.Atoi(s.Name[strings.LastIndexByte(s.Name, '.')+1:]); err == nil {
			return n
		}
	}
	return math.MaxInt
}

// maxLoadedSections bounds the search for a section by its name.
const maxLoadedSections = 1 << 12

func (l *linker) findDraft(name string) int {
	for i := 1; i < len(l.drafts); i++ {
		if l.drafts[i].name == name {
			return i
		}
	}
	return 0
}

// draftFor returns the draft that s belongs to, and makes it fit s.
func (l *linker) draftFor(s *Section) int {
	name, flags := outputName(s.Name), s.Flags&^(elf.SHF_GROUP|elf.SHF_LINK_ORDER)
	i := slices.IndexFunc(l.drafts[1:], func(d draft) bool { return d.name == name && d.address == 0 }) + 1 // a placed one cannot grow
	if i == 0 {
		l.drafts = append(l.drafts, draft{outputSection: outputSection{name: name, typ: s.Type, flags: flags, entrySize: s.EntrySize}})
		i = len(l.drafts) - 1
	}
	d := &l.drafts[i]
	d.flags |= flags
	d.align = max(d.align, s.Align)
	if d.typ != s.Type {
		d.typ = elf.SHT_PROGBITS
	}
	if d.entrySize != s.EntrySize {
		d.entrySize = 0
	}
	if d.entrySize == 0 {
		d.flags &^= elf.SHF_MERGE | elf.SHF_STRINGS
	}
	return i
}

// reserve returns the place of size more bytes in a draft.
func (l *linker) reserve(section int, size, align uint64) place {
	d := &l.drafts[section]
	p := place{section: section, offset: alignUp(d.size, align)}
	d.size = p.offset + size
	return p
}

func (l *linker) gatherSections() error {
	const excluded elf.SectionFlag = 1 << 31
	sections := l.object.Sections
	l.drafts = append(l.drafts, draft{})
	l.places = append(l.places, make([]place, len(sections)+1)...)
	for i := range sections {
		s := &sections[i]
		switch {
		case s.Flags&excluded != 0 || s.Name == ".note.GNU-stack":
			continue
		case s.Flags&elf.SHF_TLS != 0:
			return fmt.Errorf("section %q: a thread-local section cannot be linked", s.Name)
		}
		if l.places[i+1].section = l.draftOf(i); l.places[i+1].section > maxLoadedSections {
			return fmt.Errorf("%w: a loadable object has at most %d sections", ErrLimit, maxLoadedSections)
		}
		l.order = append(l.order, i)
	}
	l.gatherSymbols()
	slices.SortStableFunc(l.order, func(a, b int) int { return cmp.Compare(initPriority(&sections[a]), initPriority(&sections[b])) })
	hasKernels := slices.ContainsFunc(l.object.Symbols, Symbol.IsDescriptor)
	for _, i := range l.order {
		d, align := &l.drafts[l.places[i+1].section], sections[i].Align
		// A kernel at the start of its section is aligned even where the source forgot to say so.
		if hasKernels && sections[i].Name == ".text" && sections[i].size() > 0 {
			align = max(align, kernelcode.EntryAlignment)
			d.align = max(d.align, align)
		}
		l.places[i+1] = l.reserve(l.places[i+1].section, sections[i].size(), align)
	}
	return nil
}

// draftTables adds the sections that the linker makes.
func (l *linker) draftTables() {
	var sizes [madeSections]uint64
	l.sizeSymbolTables(&sizes)
	sizes[relaDyn] = uint64(len(l.dynamic)) * relaSize
	sizes[got] = uint64(len(l.got)) * addressSize
	for kind := range madeHeaders {
		if sizes[kind] == 0 && (kind == relaDyn || kind == got) {
			continue
		}
		l.made[kind] = len(l.drafts)
		l.drafts = append(l.drafts, draft{outputSection: madeHeaders[kind]})
		l.drafts[l.made[kind]].size = sizes[kind]
	}
}

// The ranks of sections, in the order of their addresses.
const (
	rankNote = iota
	rankTable
	rankReadOnly
	rankReadOnlyZeros
	rankCode
	rankWritableCode
	rankRelro // written by the loader alone
	rankRelroZeros
	rankData
	rankZeros
	rankUnloaded
)

func rank(s *outputSection) int {
	zeros := 0
	if s.typ == elf.SHT_NOBITS {
		zeros = 1
	}
	switch {
	case s.flags&elf.SHF_ALLOC == 0:
		return rankUnloaded
	case s.flags&elf.SHF_EXECINSTR != 0 && s.flags&elf.SHF_WRITE != 0:
		return rankWritableCode
	case s.flags&elf.SHF_EXECINSTR != 0:
		return rankCode
	case s.flags&elf.SHF_WRITE != 0 && isRelro(s):
		return rankRelro + zeros
	case s.flags&elf.SHF_WRITE != 0:
		return rankData + zeros
	case s.typ == elf.SHT_NOTE:
		return rankNote
	case s.typ == elf.SHT_PROGBITS || zeros == 1:
		return rankReadOnly + zeros
	}
	return rankTable
}

func isRelro(s *outputSection) bool {
	switch s.name {
	case ".dynamic", ".got", ".relro_padding", ".data.rel.ro", ".bss.rel.ro", ".init_array", ".fini_array":
		return true
	}
	return false
}

// sortSections turns the drafts into the file's sections, and renumbers what refers to them.
func (l *linker) sortSections() {
	const indexBits = 16
	l.order = l.order[:0]
	for i := 1; i < len(l.drafts); i++ {
		d := &l.drafts[i]
		d.rank = rank(&d.outputSection)
		l.order = append(l.order, d.rank<<indexBits|i)
	}
	slices.Sort(l.order)
	l.add(outputSection{})
	for _, key := range l.order {
		d := &l.drafts[key&(1<<indexBits-1)]
		d.final = l.add(d.outputSection)
	}
	for i := range l.places {
		l.places[i].section = l.drafts[l.places[i].section].final
	}
	for i := range l.symbols {
		l.symbols[i].place.section = l.drafts[l.symbols[i].place.section].final
	}
	for i := range l.made {
		l.made[i] = l.drafts[l.made[i]].final
	}
	l.symbols[len(l.symbols)-1].place.section = l.made[dynamic]

	for _, link := range [...][2]int{{dynsym, dynstr}, {gnuHash, dynsym}, {sysvHash, dynsym}, {relaDyn, dynsym}, {dynamic, dynstr}, {symtab, strtab}} {
		l.sections[l.made[link[0]]].link = l.made[link[1]]
	}
	l.sections[l.made[symtab]].info = 1 + l.countSymbols(true)
	l.sections[l.made[shstrtab]].size = 1 + l.sectionNamesSize()
	var entries [maxDynamicEntries]elf.Dyn64
	l.sections[l.made[dynamic]].size = uint64(len(l.appendDynamicEntries(entries[:0]))) * dynamicSize
}

func (l *linker) writeSections() error {
	for i := range l.object.Sections {
		s, p := &l.object.Sections[i], l.places[i+1]
		if p.section == 0 || len(s.Data) == 0 {
			continue
		}
		data := l.contents(p.section)[p.offset:]
		copy(data, s.Data)
		for _, r := range s.Relocations {
			if err := l.apply(data[r.Offset:], l.address(p)+r.Offset, s, r); err != nil {
				return l.relocationError(s, r, err)
			}
		}
	}
	return nil
}
