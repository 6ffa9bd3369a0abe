package assembler

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"maps"
	"path"
	"slices"
	"strings"
)

// The opcodes of a DWARF line program. The last three are extended ones.
const (
	lineCopy             = 1
	lineAdvancePC        = 2
	lineAdvanceLine      = 3
	lineSetFile          = 4
	lineSetColumn        = 5
	lineNegateStatement  = 6
	lineSetBasicBlock    = 7
	lineConstAddPC       = 8
	lineSetPrologueEnd   = 10
	lineSetEpilogueBegin = 11
	lineSetISA           = 12

	lineEndSequence      = 1
	lineSetAddress       = 2
	lineSetDiscriminator = 4
)

// The opcodes from firstSpecial on advance both the address and the line, the latter by lineBase or up to lineRange-1 more.
const (
	firstSpecial = 13
	lineBase     = -5
	lineRange    = 14
	// constAddWords is how far lineConstAddPC advances.
	constAddWords = (255 - firstSpecial) / lineRange
)

// lineTable writes .debug_line, as llvm-mc does.
type lineTable struct {
	*assembler
	out *section
	// place is that of a .file.
	place place
	// names has the offsets of the strings in .debug_line_str.
	names map[string]int64
}

// addLineTable adds the table for the source's .file and .loc directives, if it has any.
func (a *assembler) addLineTable() error {
	var files []debugFile
	first, numbers := int64(1), slices.Sorted(maps.Keys(a.debug.files))
	if slices.Contains(numbers, 0) {
		first = 0
	}
	for i, number := range numbers {
		if files = append(files, a.debug.files[number]); number != first+int64(i) {
			return files[i].place.errorf("no .file has the number %d", first+int64(i))
		}
	}
	if files == nil {
		return nil
	}
	t := lineTable{a, a.sectionNamed(".debug_line"), files[0].place, map[string]int64{}}
	if t.out.Type == elf.SHT_NOBITS || t.hasNoBitsNames() {
		return t.place.errorf("the sections of the line table must take room in the file")
	}
	endUnit := t.length()
	t.header(files, first == 0)
	for _, s := range a.debug.sections {
		t.sequence(s)
	}
	endUnit()
	return nil
}

const lineNamesSection = ".debug_line_str"

func (t *lineTable) hasNoBitsNames() bool {
	s := t.sections.byKey[sectionKey{name: lineNamesSection}]
	return s != nil && s.Type == elf.SHT_NOBITS
}

func (t *lineTable) bytes(data ...byte) { t.out.Data = append(t.out.Data, data...) }
func (t *lineTable) number(n int64)     { t.out.Data = binary.AppendUvarint(t.out.Data, uint64(n)) }
func (t *lineTable) text(text string)   { t.out.Data = append(append(t.out.Data, text...), 0) }

// length makes room for the size of what follows, up to the call of end.
func (t *lineTable) length() (end func()) {
	t.bytes(0, 0, 0, 0)
	start := len(t.out.Data)
	return func() { le.PutUint32(t.out.Data[start-4:], uint32(len(t.out.Data)-start)) }
}

// address adds that of an offset in a section.
func (t *lineTable) address(s *section, offset int64, size uint8) {
	sym := &symbol{name: s.Name, kind: label, section: s, offset: offset}
	t.fixups = append(t.fixups, fixup{placedExpr: placedExpr{sym.expr(), t.place}, section: t.out, offset: t.out.size(), size: size})
	t.bytes(make([]byte, size)...)
}

// name adds a reference to a string in .debug_line_str.
func (t *lineTable) name(name string) {
	s := t.stringSection(lineNamesSection)
	if _, found := t.names[name]; !found {
		t.names[name], s.Data = s.size(), append(append(s.Data, name...), 0)
	}
	t.address(s, t.names[name], 4)
}

func (t *lineTable) header(files []debugFile, isVersion5 bool) {
	if isVersion5 {
		t.bytes(5, 0, 8, 0) // with the sizes of an address and of a segment
	} else {
		t.bytes(4, 0)
	}
	endHeader := t.length()
	t.bytes(wordSize, 1, 1, 256+lineBase, lineRange, firstSpecial)
	t.bytes(0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1) // how many operands each standard opcode has
	directories, indexOf := indexDirectories(files, isVersion5)
	if isVersion5 {
		t.filesOfVersion5(files, directories, indexOf)
	} else {
		for _, directory := range directories[1:] {
			t.text(directory)
		}
		t.bytes(0)
		for _, f := range files {
			t.text(f.name)
			t.number(indexOf[f.directory])
			t.bytes(0, 0) // its time and size are unknown
		}
		t.bytes(0)
	}
	endHeader()
}

// indexDirectories moves the directories out of the files' names, and numbers them. The first is the compiler's.
func indexDirectories(files []debugFile, hasRoot bool) (directories []string, indexOf map[string]int64) {
	directories, indexOf = []string{""}, map[string]int64{"": 0}
	if hasRoot {
		directories[0], indexOf[files[0].directory], files = files[0].directory, 0, files[1:]
	}
	for i := range files {
		f := &files[i]
		if f.directory == directories[0] {
			f.directory = ""
		}
		if directory, name := path.Split(f.name); f.directory == "" && directory != "" && name != "" {
			f.directory, f.name = cmp.Or(strings.TrimRight(directory, "/"), "/"), name
		}
		f.name = cmp.Or(f.name, "<stdin>") // an empty one would end the list
		if _, found := indexOf[f.directory]; !found {
			indexOf[f.directory], directories = int64(len(directories)), append(directories, f.directory)
		}
	}
	return directories, indexOf
}

func (t *lineTable) filesOfVersion5(files []debugFile, directories []string, indexOf map[string]int64) {
	// Each is what a column holds, and in which form.
	const pathColumn, directoryColumn, md5Column, sourceColumn = "\x01\x1f", "\x02\x0f", "\x05\x1e", "\x81\x40\x1f"
	columns := func(columns ...string) {
		t.number(int64(len(columns)))
		t.bytes([]byte(strings.Join(columns, ""))...)
	}
	columns(pathColumn)
	t.number(int64(len(directories)))
	for _, directory := range directories {
		t.name(directory)
	}
	hasMD5 := !slices.ContainsFunc(files, func(f debugFile) bool { return f.md5 == nil })
	hasSource := slices.ContainsFunc(files, func(f debugFile) bool { return f.source != nil })
	present := []string{pathColumn, directoryColumn}
	if hasMD5 {
		present = append(present, md5Column)
	}
	if hasSource {
		present = append(present, sourceColumn)
	}
	columns(present...)
	t.number(int64(len(files)))
	for _, f := range files {
		t.name(f.name)
		t.number(indexOf[f.directory])
		if hasMD5 {
			t.bytes(f.md5...)
		}
		if hasSource {
			t.name(*cmp.Or(f.source, new(string)))
		}
	}
}

// sequence adds the rows of one section.
func (t *lineTable) sequence(s *section) {
	last := lineRow{offset: s.lines[0].offset, file: 1, line: 1}
	setNumber := func(opcode byte, old, n uint32) {
		if n != old {
			t.bytes(opcode)
			t.number(int64(n))
		}
	}
	setFlag := func(opcode byte, set bool) {
		if set {
			t.bytes(opcode)
		}
	}
	for i, row := range s.lines {
		setNumber(lineSetFile, last.file, row.file)
		setNumber(lineSetColumn, last.column, row.column)
		if row.discriminator != 0 {
			operation := binary.AppendUvarint([]byte{lineSetDiscriminator}, uint64(row.discriminator))
			t.bytes(append([]byte{0, byte(len(operation))}, operation...)...)
		}
		setNumber(lineSetISA, last.isa, row.isa)
		setFlag(lineNegateStatement, row.notStatement != last.notStatement)
		setFlag(lineSetBasicBlock, row.basicBlock)
		setFlag(lineSetPrologueEnd, row.prologueEnd)
		setFlag(lineSetEpilogueBegin, row.epilogueBegin)
		if i == 0 {
			t.bytes(0, 1+8, lineSetAddress)
			t.address(s, row.offset, 8)
		}
		t.addRow(int64(row.line)-int64(last.line), row.offset/wordSize-last.offset/wordSize)
		last = row
	}
	switch words := s.size()/wordSize - last.offset/wordSize; {
	case words == constAddWords:
		t.bytes(lineConstAddPC)
	case words != 0:
		t.bytes(lineAdvancePC)
		t.number(words)
	}
	t.bytes(0, 1, lineEndSequence)
}

// addRow advances the line and the address in the shortest way, and adds a row there.
func (t *lineTable) addRow(lines, words int64) {
	far := lines < lineBase || lines >= lineBase+lineRange
	if far {
		t.out.Data, lines = appendSLEB128(append(t.out.Data, lineAdvanceLine), lines), 0
	}
	special := firstSpecial + lines - lineBase
	switch {
	case lines == 0 && words == 0:
		t.bytes(lineCopy)
	case special+words*lineRange <= 255:
		t.bytes(byte(special + words*lineRange))
	case special+(words-constAddWords)*lineRange <= 255:
		t.bytes(lineConstAddPC, byte(special+(words-constAddWords)*lineRange))
	default:
		if far {
			special = lineCopy
		}
		t.bytes(lineAdvancePC)
		t.number(words)
		t.bytes(byte(special))
	}
}
