package assembler

import (
	"errors"
	"math"
	"slices"
	"strings"
)

// debugInfo is what .file and .loc have said about the lines of the program that the source was compiled from.
type debugInfo struct {
	// files is by their number. Only DWARF 5 has a file 0, whose directory is the compiler's.
	files map[int64]debugFile
	// next is the last .loc. If it is pending, it gets its address from the next instruction or datum.
	next    lineRow
	pending bool
	// sections are those that have rows, in the order of their first.
	sections []*section
}

type debugFile struct {
	directory, name string
	md5             []byte
	source          *string
	place           place
}

// lineRow says which line the code from an offset on belongs to.
type lineRow struct {
	offset                                 int64
	file, line, column, discriminator, isa uint32
	notStatement                           bool
	basicBlock, prologueEnd, epilogueBegin bool
}

// file reads the name of the source, or with a number that of a file which .loc can name.
func (a *assembler) file() error {
	if a.s.Peek() != '"' {
		return a.listAsWritten(a.numberedFile())
	}
	name, err := a.fileName()
	if err == nil {
		a.symbols.files = append(a.symbols.files, name)
		a.listf("\t.file\t%s\n", quoteString(name))
	}
	return err
}

func (a *assembler) fileName() (string, error) {
	at := a.s.Start()
	name, err := a.stringLiteral()
	if strings.Contains(name, "\x00") {
		return "", a.s.Errorf(at, "the string has a zero byte")
	}
	return name, err
}

func (a *assembler) numberedFile() error {
	s, f := &a.s, debugFile{place: a.at(a.start)}
	number, err := a.integerIn(0, math.MaxUint32, "the file's number")
	if err == nil {
		f.name, err = a.fileName()
	}
	if err == nil && s.Peek() == '"' {
		f.directory = f.name
		f.name, err = a.fileName()
	}
	for err == nil && !s.AtEnd() {
		switch {
		case s.AcceptIdent("md5"):
			f.md5, err = a.number128()
		case s.AcceptIdent("source"):
			f.source = new(string)
			*f.source, err = a.fileName()
		default:
			err = s.Expected("md5 or source")
		}
	}
	if _, taken := a.debug.files[number]; err == nil && taken {
		err = errors.New("an earlier .file has this number")
	}
	if err == nil {
		a.countRecords(1)
		a.debug.files[number] = f
	}
	return err
}

// loc reads a file's number, a line, a column and their attributes.
func (a *assembler) loc() (err error) {
	s, d := &a.s, &a.debug
	row := lineRow{notStatement: d.next.notStatement}
	number := func(most int64) uint32 {
		var n int64
		if err == nil {
			n, err = a.integerIn(0, most, "the number")
		}
		return uint32(n)
	}
	at := s.Start()
	row.file = number(math.MaxUint32)
	if _, known := d.files[int64(row.file)]; err == nil && !known {
		return s.Errorf(at, "no .file before this has the number %d", row.file)
	}
	for _, field := range [...]*uint32{&row.line, &row.column} {
		if s.Peek()-'0' < 10 {
			*field = number(math.MaxUint32)
		}
	}
	for err == nil && !s.AtEnd() {
		switch at := s.Pos; s.Ident() {
		case "basic_block":
			row.basicBlock = true
		case "prologue_end":
			row.prologueEnd = true
		case "epilogue_begin":
			row.epilogueBegin = true
		case "is_stmt":
			row.notStatement = number(1) == 0
		case "isa":
			row.isa = number(math.MaxUint32)
		case "discriminator":
			row.discriminator = number(math.MaxUint32)
		default:
			s.Pos = at
			return s.Expected("is_stmt, prologue_end, epilogue_begin, basic_block, discriminator or isa")
		}
	}
	if err == nil && a.listing == nil {
		a.placeLoc()
		d.next, d.pending = row, true
	}
	return a.listAsWritten(err)
}

// placeLoc gives a pending .loc the current place.
func (a *assembler) placeLoc() {
	d, s := &a.debug, a.sections.current
	if !d.pending {
		return
	}
	if s.lines == nil {
		d.sections = append(d.sections, s)
	}
	a.countRecords(1)
	d.next.offset, d.pending = s.size(), false
	s.lines = append(s.lines, d.next)
}

// callFrame skips a .cfi_ directive. Nothing is lost with those that state no rule, which are all that LLVM 22 writes.
func (a *assembler) callFrame() error {
	statesRule := !slices.Contains([]string{".cfi_sections", ".cfi_startproc", ".cfi_endproc"}, a.directive)
	if statesRule && a.listing == nil && !a.warnedOfCallFrames {
		a.warnedOfCallFrames = true
		a.warn(a.at(a.start), "the object gets no call frames: .cfi_* is skipped")
	}
	return a.ignore()
}
