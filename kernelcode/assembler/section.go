package assembler

import (
	"debug/elf"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// sectionKey tells sections apart: several may have one name.
type sectionKey struct {
	name, group string
	// linked is the symbol whose section one with SHF_LINK_ORDER describes.
	linked *symbol
	// unique is one more than the number after "unique", or 0.
	unique int64
}

type section struct {
	object.Section
	key sectionKey
	id  object.SectionID
	// symbolIndex is one more than the index of the section's own symbol in the object, or 0.
	symbolIndex int
	place       place
	lines       []lineRow
	// shift is how much the section has grown so far, in a forecast.
	shift int64
}

type sectionTable struct {
	all               []*section
	byKey             map[sectionKey]*section
	current, previous *section
	// stack has the current and the previous section at each .pushsection.
	stack [][2]*section
}

func (s *section) size() int64 { return int64(len(s.Data)) + int64(s.Size) }

// grow makes room for n more bytes. It doubles: append would copy a large section five times over.
func (s *section) grow(n int) {
	if size := len(s.Data); n > cap(s.Data)-size {
		s.Data = append(make([]byte, 0, size+max(n, size)), s.Data...)
	}
}

func (a *assembler) text() *section { return a.sections.all[0] }

func sectionDirective(name string) directive {
	switch name {
	case ".text", ".data", ".rodata", ".bss":
		return (*assembler).standardSection
	case ".section", ".pushsection":
		return (*assembler).section
	case ".popsection":
		return (*assembler).popSection
	case ".previous":
		return (*assembler).previousSection
	case ".align", ".balign", ".balignw", ".balignl", ".p2align", ".p2alignw", ".p2alignl":
		return (*assembler).align
	case ".org":
		return (*assembler).org
	}
	return nil
}

// sectionDefaults returns the type and the flags that a name implies.
func sectionDefaults(name string) object.Section {
	is := func(prefix string) bool { return strings.HasPrefix(name+".", prefix+".") }
	s := object.Section{Name: name, Type: elf.SHT_PROGBITS, Flags: elf.SHF_ALLOC | elf.SHF_WRITE, Align: 1}
	switch {
	case is(".text") || name == ".init" || name == ".fini":
		s.Flags = elf.SHF_ALLOC | elf.SHF_EXECINSTR
	case is(".rodata") || name == ".rodata1":
		s.Flags = elf.SHF_ALLOC
	case is(".data") || name == ".data1":
	case is(".bss"):
		s.Type = elf.SHT_NOBITS
	case is(".init_array"):
		s.Type = elf.SHT_INIT_ARRAY
	case is(".fini_array"):
		s.Type = elf.SHT_FINI_ARRAY
	case is(".preinit_array"):
		s.Type = elf.SHT_PREINIT_ARRAY
	case strings.HasPrefix(name, ".note"):
		s.Type, s.Flags = elf.SHT_NOTE, 0
	default:
		s.Flags = 0
	}
	return s
}

// sectionNamed finds or adds a section that its name tells all about.
func (a *assembler) sectionNamed(name string) *section {
	return a.findSection(sectionKey{name: name}, sectionDefaults(name))
}

// stringSection finds or adds a section of strings that a linker may merge.
func (a *assembler) stringSection(name string) *section {
	header := sectionDefaults(name)
	header.Flags, header.EntrySize = elf.SHF_MERGE|elf.SHF_STRINGS, 1
	return a.findSection(sectionKey{name: name}, header)
}

func (a *assembler) findSection(key sectionKey, header object.Section) *section {
	t := &a.sections
	s := t.byKey[key]
	if s == nil {
		s = &section{Section: header, key: key, id: object.SectionID(len(t.all) + 1), place: a.at(a.start)}
		t.byKey[key], t.all = s, append(t.all, s)
	}
	return s
}

// defineSectionNames lets a section's name stand for its start, unless the source has given it another meaning.
func (a *assembler) defineSectionNames() {
	for _, s := range a.sections.all {
		if sym := a.symbols.byName[s.Name]; sym != nil && sym.kind == undefined && !sym.bound {
			sym.kind, sym.section, sym.typ = label, s, uint8(elf.STT_SECTION)
		}
	}
}

func (a *assembler) switchTo(s *section) {
	t := &a.sections
	if a.listing != nil && (s != t.current || t.previous == nil) {
		a.listf("\t%v\n", s)
	}
	t.previous, t.current = t.current, s
}

func (a *assembler) standardSection() error {
	a.switchTo(a.sectionNamed(a.directive))
	if a.s.AtEnd() {
		return nil
	}
	_, err := a.integerIn(0, 0, "the subsection")
	return err
}

func (a *assembler) popSection() error {
	t := &a.sections
	if len(t.stack) == 0 {
		return errors.New("there is no .pushsection before this .popsection")
	}
	saved := t.stack[len(t.stack)-1]
	a.switchTo(saved[0])
	t.previous, t.stack = saved[1], t.stack[:len(t.stack)-1]
	a.listBlankLine()
	return nil
}

func (a *assembler) previousSection() error {
	if a.sections.previous == nil {
		return errors.New("there is no section before this one")
	}
	a.switchTo(a.sections.previous)
	a.listBlankLine()
	return nil
}

func (a *assembler) section() error {
	t := &a.sections
	name, err := a.sectionName()
	if err != nil {
		return err
	}
	header, key := sectionDefaults(name), sectionKey{name: name}
	described := a.s.Accept(',')
	if described {
		if err := a.sectionAttributes(&header, &key); err != nil {
			return err
		}
	}
	s := a.findSection(key, header)
	if len(t.all) > maxSections {
		return overLimit("the source has more than %d sections", maxSections)
	}
	if described && (s.Type != header.Type || s.Flags != header.Flags || s.EntrySize != header.EntrySize) {
		return fmt.Errorf("the section was first described otherwise: %v", s)
	}
	if a.directive == ".pushsection" {
		t.stack = append(t.stack, [2]*section{t.current, t.previous})
	}
	a.switchTo(s)
	return nil
}

// sectionName reads a name in quotes, or any bytes up to a blank or a comma.
func (a *assembler) sectionName() (string, error) {
	s := &a.s
	if s.Peek() == '"' {
		return a.symbolName()
	}
	start := s.Start()
	for s.Pos < len(s.Text) && s.Text[s.Pos] != ',' && s.Text[s.Pos] > ' ' && !strings.HasPrefix(s.Text[s.Pos:], "/*") {
		s.Pos++
	}
	if s.Pos == start {
		return "", s.Expected("the section's name")
	}
	return s.Text[start:s.Pos], nil
}

// sectionFlags is in the order that llvm-mc prints.
var sectionFlags = [...]struct {
	letter byte
	word   string // after #, as LLVM printed them until version 16
	flag   elf.SectionFlag
}{
	{'a', "alloc", elf.SHF_ALLOC}, {'e', "exclude", 1 << 31}, {'x', "execinstr", elf.SHF_EXECINSTR}, {'w', "write", elf.SHF_WRITE},
	{'M', "", elf.SHF_MERGE}, {'S', "", elf.SHF_STRINGS}, {'T', "tls", elf.SHF_TLS}, {'o', "", elf.SHF_LINK_ORDER},
	{'G', "", elf.SHF_GROUP}, {'R', "", 1 << 21},
}

var sectionTypes = [...]struct {
	name string
	typ  elf.SectionType
}{
	{"progbits", elf.SHT_PROGBITS}, {"note", elf.SHT_NOTE}, {"nobits", elf.SHT_NOBITS},
	{"init_array", elf.SHT_INIT_ARRAY}, {"fini_array", elf.SHT_FINI_ARRAY}, {"preinit_array", elf.SHT_PREINIT_ARRAY},
	{"llvm_odrtab", 0x6fff4c00}, {"llvm_linker_options", 0x6fff4c01}, {"llvm_dependent_libraries", 0x6fff4c04},
	{"llvm_sympart", 0x6fff4c05}, {"llvm_bb_addr_map", 0x6fff4c0a}, {"llvm_offloading", 0x6fff4c0b},
	{"llvm_lto", 0x6fff4c0c}, {"llvm_jt_sizes", 0x6fff4c0d},
}

// sectionAttributes reads the flags, the type, and what the flags call for.
func (a *assembler) sectionAttributes(header *object.Section, key *sectionKey) (err error) {
	s := &a.s
	flags, err := a.sectionFlags()
	if err != nil {
		return err
	}
	if header.Flags |= flags; s.Accept(',') {
		if header.Type, err = a.sectionType(); err != nil {
			return err
		}
	}
	if flags&elf.SHF_MERGE != 0 {
		var size int64
		if err = s.Expect(','); err == nil {
			size, err = a.integerIn(1, math.MaxInt32, "the size of an entry")
		}
		header.EntrySize = uint64(size)
	}
	if flags&elf.SHF_LINK_ORDER != 0 && err == nil {
		if err = s.Expect(','); err == nil && !s.Accept('0') {
			key.linked, err = a.namedSymbol()
		}
	}
	if flags&elf.SHF_GROUP != 0 && err == nil {
		if err = s.Expect(','); err == nil {
			key.group, err = a.symbolName()
		}
		// Any other group only tells a linker to drop its sections together, so the object does without it.
		if before := s.Pos; s.Accept(',') && s.AcceptIdent("comdat") {
			header.Group = key.group
		} else {
			s.Pos = before
		}
	}
	if err != nil || !s.Accept(',') {
		return err
	}
	if !s.AcceptIdent("unique") || !s.Accept(',') {
		return s.Expected("unique and a number")
	}
	key.unique, err = a.integerIn(0, math.MaxUint32, "the number")
	key.unique++
	return err
}

func (a *assembler) sectionFlags() (flags elf.SectionFlag, err error) {
	s := &a.s
	at, known := s.Start(), true
	add := func(letter byte, word string) {
		for _, f := range sectionFlags {
			if f.letter == letter || word != "" && f.word == word {
				flags |= f.flag
				return
			}
		}
		known = false
	}
	if s.Peek() == '#' {
		for s.Accept('#') {
			add(0, s.Ident())
			s.Accept(',')
		}
	} else {
		letters, err := s.Quoted()
		if err != nil {
			return 0, err
		}
		if n, err := strconv.ParseUint(letters, 0, 32); err == nil {
			return elf.SectionFlag(n), nil
		}
		for i := range len(letters) {
			add(letters[i], "")
		}
	}
	if !known {
		return 0, s.Errorf(at, "a section's flags are among aexwMSToGR")
	}
	return flags, nil
}

func (a *assembler) sectionType() (elf.SectionType, error) {
	at := a.s.Start()
	name, err := a.typeName()
	n, numberErr := strconv.ParseUint(name, 0, 32)
	for _, known := range sectionTypes {
		if name == known.name || n == uint64(known.typ) {
			return known.typ, err
		}
	}
	// Of the standard types, the others are tables that only a writer of the whole file can make.
	if numberErr == nil && n >= uint64(elf.SHT_LOOS) && n != uint64(elf.SHT_GNU_HASH) {
		return elf.SectionType(n), nil
	}
	a.s.Pos = at
	return 0, a.s.Expected("a type such as @progbits, @nobits or @note")
}

// String returns the directive that switches to the section.
func (s *section) String() string {
	if s.key == (sectionKey{name: ".text"}) || s.key == (sectionKey{name: ".data"}) {
		return s.Name
	}
	text := []byte(".section\t" + scan.QuoteName(s.Name) + `,"`)
	for _, f := range sectionFlags {
		if s.Flags&f.flag != 0 {
			text = append(text, f.letter)
		}
	}
	typeName := fmt.Sprintf("%#x", uint32(s.Type))
	for _, known := range sectionTypes {
		if known.typ == s.Type {
			typeName = known.name
		}
	}
	text = append(append(text, `",@`...), typeName...)
	if s.Flags&elf.SHF_MERGE != 0 {
		text = fmt.Appendf(text, ",%d", s.EntrySize)
	}
	if s.key.linked != nil {
		text = fmt.Appendf(text, ",%v", s.key.linked)
	} else if s.Flags&elf.SHF_LINK_ORDER != 0 {
		text = append(text, ",0"...)
	}
	if s.key.group != "" {
		text = append(append(text, ','), scan.QuoteName(s.key.group)...)
	}
	if s.Group != "" {
		text = append(text, ",comdat"...)
	}
	if s.key.unique != 0 {
		text = fmt.Appendf(text, ",unique,%d", s.key.unique-1)
	}
	return string(text)
}
