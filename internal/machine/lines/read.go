package lines

import (
	"fmt"
	"path"
	"strings"

	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// A reader reads the line tables of one file. Package debug/dwarf cannot serve: on a damaged table it panics, or
// allocates whatever a count says.
type reader struct {
	line, info, abbrev, strings, lineStrings []byte
	// budget is the bytes of names and attributes that may still be read or made. Many can refer to one long one.
	budget int64
	table  Table
	err    error
}

func newReader(f *object.File) *reader {
	r := &reader{
		line: contents(f, ".debug_line"), info: contents(f, ".debug_info"), abbrev: contents(f, ".debug_abbrev"),
		strings: contents(f, ".debug_str"), lineStrings: contents(f, ".debug_line_str"),
	}
	r.budget = 64*int64(len(r.line)+len(r.info)) + 16<<20
	return r
}

func (r *reader) fail(reason string) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: its line table: %s", object.ErrCorrupt, reason)
	}
}

func (r *reader) spend(n int) {
	if r.budget -= int64(n); r.budget < 0 && r.err == nil {
		r.err = fmt.Errorf("%w: the names in its line table take more than 64 times its size, plus 16 MiB", object.ErrLimit)
	}
}

func (r *reader) readUnits() {
	directories := r.compileDirectories()
	for c := (cursor{reader: r, data: r.line}); c.more(); {
		directory := directories[uint64(len(r.line)-len(c.data))]
		if p := (program{cursor: c.unit()}); p.more() {
			p.readHeader(directory)
			p.run()
		}
	}
}

// compileDirectories returns where each line table was compiled, by its offset. From version 5 on a table says so itself.
func (r *reader) compileDirectories() map[uint64]string {
	const stmtList, compDir = 0x10, 0x1b
	found := map[uint64]string{}
	for c := (cursor{reader: r, data: r.info}); c.more(); {
		u := c.unit()
		if !u.more() || u.version >= 5 {
			continue
		}
		abbreviations := u.at(r.abbrev, u.fixed(u.offsetSize))
		if u.addressSize = u.fixed(1); !u.more() || !abbreviations.seek(u.unsigned()) {
			continue
		}
		offset, directory := ^uint64(0), ""
		for name, form := abbreviations.attribute(); name != 0; name, form = abbreviations.attribute() {
			switch n, text := u.value(form); name {
			case stmtList:
				offset = n
			case compDir:
				directory = string(text)
			}
		}
		found[offset] = directory
	}
	return found
}

// seek goes to the attributes of the abbreviation that has a code.
func (c *cursor) seek(code uint64) bool {
	for own := c.unsigned(); own != 0; own = c.unsigned() {
		c.attribute() // its tag, and whether it has children
		if own == code {
			return true
		}
		for name, _ := c.attribute(); name != 0; {
			name, _ = c.attribute()
		}
	}
	return false
}

func (c *cursor) attribute() (name, form uint64) {
	before := len(c.data)
	name, form = c.unsigned(), c.unsigned()
	c.spend(before - len(c.data))
	return name, form
}

// A program is one line table.
type program struct {
	cursor
	instructionSize, lineRange uint64
	lineBase                   int
	isStatement                bool
	// operands has a count for each standard opcode from 1 on.
	operands           []byte
	directories, files []string
}

func (p *program) readHeader(compiledIn string) {
	if p.version >= 5 {
		p.take(2) // the sizes of an address and of a segment
	}
	h := p.part(p.fixed(p.offsetSize))
	if p.instructionSize = h.fixed(1); p.version >= 4 {
		h.take(1) // the operations in an instruction
	}
	p.isStatement, p.lineBase, p.lineRange = h.fixed(1) != 0, int(int8(h.fixed(1))), h.fixed(1)
	if p.operands = h.take(h.fixed(1) - 1); p.lineRange == 0 {
		p.fail("its range of lines is zero")
	}
	if p.version >= 5 {
		p.directories = p.entries(&h)
		p.files = p.entries(&h)
		return
	}
	p.directories, p.files = []string{compiledIn}, []string{""}
	for name := h.text(); len(name) > 0; name = h.text() {
		p.directories = append(p.directories, p.join(0, name))
	}
	for name := h.text(); len(name) > 0; name = h.text() {
		p.addFile(&h, name)
	}
}

func (p *program) addFile(c *cursor, name []byte) {
	p.files = append(p.files, p.join(c.unsigned(), name))
	c.unsigned() // its time
	c.unsigned() // and its size
}

// entries reads the directories or the files of version 5.
func (p *program) entries(h *cursor) (names []string) {
	const pathField, directoryField = 1, 2
	fields := make([][2]uint64, h.fixed(1))
	for i := range fields {
		fields[i][0], fields[i][1] = h.attribute()
	}
	count := h.unsigned()
	if count > uint64(len(h.data)) {
		p.fail(fmt.Sprintf("it claims %d names in %d bytes", count, len(h.data)))
	}
	for ; count > 0 && p.err == nil; count-- {
		var name []byte
		directory, hasDirectory := uint64(0), false
		for _, field := range fields {
			switch n, text := h.value(field[1]); field[0] {
			case pathField:
				name = text
			case directoryField:
				directory, hasDirectory = n, true
			}
		}
		if hasDirectory {
			names = append(names, p.join(directory, name))
		} else {
			names = append(names, string(name))
		}
	}
	return names
}

func (p *program) join(directory uint64, text []byte) string {
	name := string(text)
	switch {
	case strings.IndexAny(name, `/\`) == 0 || strings.IndexByte(name, ':') == 1: // it is absolute, on Unix or on Windows
	case directory >= uint64(len(p.directories)):
		p.fail(fmt.Sprintf("it has no directory %d", directory))
	case p.directories[directory] != "":
		p.spend(len(p.directories[directory]))
		return path.Join(p.directories[directory], name)
	}
	return name
}

func (p *program) run() {
	start := Row{Line: 1, IsStatement: p.isStatement}
	row, file, firstSpecial := start, uint64(1), uint64(len(p.operands)+1)
	for p.more() {
		switch op := p.fixed(1); {
		case op >= firstSpecial:
			row.Address += (op - firstSpecial) / p.lineRange * p.instructionSize
			row.Line += p.lineBase + int((op-firstSpecial)%p.lineRange)
			p.emit(row, file)
		case op == opExtended:
			switch operands := p.part(p.unsigned()); operands.fixed(1) {
			case opEndSequence:
				row.Ends = true
				p.emit(row, file)
				row, file = start, 1
			case opSetAddress:
				row.Address = operands.fixed(uint64(len(operands.data)))
			case opDefineFile:
				p.addFile(&operands, operands.text())
			}
		case op == opCopy:
			p.emit(row, file)
		case op == opAdvancePC:
			row.Address += p.unsigned() * p.instructionSize
		case op == opAdvanceLine:
			row.Line += int(p.signed())
		case op == opSetFile:
			file = p.unsigned()
		case op == opSetColumn:
			row.Column = int(p.unsigned())
		case op == opNegateStatement:
			row.IsStatement = !row.IsStatement
		case op == opConstAddPC:
			row.Address += (255 - firstSpecial) / p.lineRange * p.instructionSize
		case op == opFixedAdvancePC:
			row.Address += p.fixed(2)
		default:
			for range p.operands[op-1] {
				p.unsigned()
			}
		}
	}
}

func (p *program) emit(row Row, file uint64) {
	if row.Ends = row.Ends || file >= uint64(len(p.files)) || file == 0 && p.version < 5; !row.Ends {
		row.File = p.files[file]
	}
	t := p.table
	for n := len(t); n > 0 && t[n-1].Address == row.Address && !t[n-1].Ends; n-- { // it covers nothing
		t = t[:n-1]
	}
	p.table = append(reuse.Grown(t, 1), row)
}
