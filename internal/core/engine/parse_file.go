package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Site is the sort of place that an expression has in an instruction.
type Site uint8

// The sites.
const (
	// InField is a number that must be known now.
	InField Site = iota
	// InSource is a constant, which becomes a literal if its value comes later.
	InSource
	// InBranch is the distance of a branch in words, or else its destination.
	InBranch
)

// File parses the instructions of a source file, whose expressions may name labels and symbols
// that are defined later.
type File struct {
	Target isa.Target
	// Symbols gives the values of names in register ranges and in fields with named parts.
	Symbols func(name string) (int64, bool)
	// Evaluate reads the expression at line[pos:] and returns where it ends. If its value comes
	// later, it says so with late, which it must not do InField. An error is a *scan.Error.
	Evaluate func(line string, pos int, site Site) (n int64, end int, late bool, err error)

	// AllowErrata lets an instruction break one of the Errata. Erratum then says how the last one did.
	AllowErrata bool
	Erratum     *Error

	// Hole is the place that the last instruction has for a late value.
	Hole Hole
	// VGPRs, SGPRs and AGPRs grow to one more than the highest register that an instruction names.
	VGPRs, SGPRs, AGPRs int
	// Last is the same for the last instruction alone.
	Last Registers
}

// Registers is one more than the highest register of each file that an instruction names, or 0.
type Registers struct{ vgprs, sgprs, agprs uint16 }

// Use counts the registers of an instruction that was parsed before.
func (f *File) Use(r Registers) {
	f.Last = r
	f.VGPRs, f.SGPRs, f.AGPRs = max(f.VGPRs, int(r.vgprs)), max(f.SGPRs, int(r.sgprs)), max(f.AGPRs, int(r.agprs))
}

// Hole is a place in an instruction for a value that comes later. Its Size is 0 if there is none.
type Hole struct {
	// Pos is where the expression starts in the line.
	Pos int
	// Offset and Size count bytes. A branch has a Size of 2.
	Offset, Size int
}

// IsBranch reports whether the hole is for the distance of a branch.
func (h Hole) IsBranch() bool { return h.Size == branchSize }

// ParseUsual is Parse for a line as a compiler writes it. For any other, right or wrong, it returns the zero Raw.
func (f *File) ParseUsual(line string) Raw {
	r := parseUsual(f.Target, line, f.Symbols, true)
	if r.head != 0 {
		var x inst
		x.load(r)
		f.Hole = Hole{}
		f.Use(x.registers())
	}
	return r
}

// Parse reads and validates one instruction.
func (f *File) Parse(line string) (Raw, *TextError) {
	if r := f.ParseUsual(line); r.head != 0 {
		return r, nil
	}
	var p parser
	p.file = f
	r, err := p.parse(f.Target, line, f.Symbols, true)
	if err != nil && f.AllowErrata && slices.Contains(Errata[:], err.Err.Rule) {
		f.Erratum, p = err.Err, parser{file: f}
		r, err = p.parse(f.Target, line, f.Symbols, false)
	}
	if f.Hole = p.hole; err != nil {
		return r, err
	}
	if f.Use(p.registers()); f.Hole.Size > branchSize && p.literals() > 1 {
		p.culprit = nil
		return Raw{}, &TextError{f.Hole.Pos, p.fault("has room for one literal, which an expression that is not constant cannot share", ErrInvalid)}
	}
	return r, nil
}

// literals returns how many operands read the literal.
func (x *inst) literals() (n int) {
	for _, o := range x.shape.Operands {
		if code, present := x.code(o); present && (code == layout.CodeLiteral || code == layout.CodeLiteral64) {
			n++
		}
	}
	return n
}

func (x *inst) registers() (used Registers) {
	for i, o := range x.shape.Operands {
		if o.Place != layout.InField {
			continue
		}
		if code, present := x.code(o); present {
			used.count(x, i, o, int(code))
		}
	}
	return used
}

func (r *Registers) count(x *inst, i int, o *layout.Operand, code int) {
	regs := x.regs(o)
	if o.Widths != 0 {
		regs = int(x.given[i])
	}
	switch {
	case regs == 0:
	case code < layout.CodeVGPR:
		if code < x.cpu.SGPRs() {
			r.sgprs = max(r.sgprs, uint16(code+regs))
		}
	case x.vectorFile(o) == value.AGPR:
		r.agprs = max(r.agprs, uint16(code-layout.CodeVGPR+regs))
	default:
		r.vgprs = max(r.vgprs, uint16(code-layout.CodeVGPR+regs))
	}
}

const branchSize = 2

// evaluate reads an expression with the file's help.
func (p *parser) evaluate(site Site) (n int64, late bool, err error) {
	s := &p.scanner
	at := s.Start()
	if name := s.PeekIdent(); site != InBranch && (name == "off" || name != "" && p.findModifier(name, 0) >= 0) {
		site = InField // no symbol that is yet to come has such a name
	}
	n, end, late, err := p.file.Evaluate(s.Text, at, site)
	if err == nil {
		s.Pos = end
	}
	if late {
		p.hole.Pos = at
	}
	if text := strings.TrimSpace(s.Text[at:max(end, at)]); late && site == InSource && looksLikeOperand(text) {
		return 0, false, &scan.Error{Pos: at, Msg: text + " is no register or number, and no symbol so far (write a register in lower case, and a float as digits or bits)"}
	}
	return n, late, err
}

// looksLikeOperand reports whether an expression would name a register if it were in lower case, or is a word for a float.
func looksLikeOperand(text string) bool {
	v, err := value.ParseStored(text)
	_, notFloat := strconv.ParseFloat(text, 64) // inf and nan
	return err == nil && !v.IsConst() || notFloat == nil
}

// readNumber reads the value of a modifier or an immediate.
func (p *parser) readNumber(m *layout.Modifier) (int64, error) {
	s := &p.scanner
	at := s.Pos
	if n, ok := s.PlainInt(); ok && (s.Pos == len(s.Text) || startsModifier(s.Text[s.Pos:])) {
		return n, nil
	}
	if s.Pos = at; p.file == nil {
		return s.Int()
	}
	site := InField
	if m.Is(layout.Branch) {
		site = InBranch
	}
	n, late, err := p.evaluate(site)
	if late {
		p.hole.Size = branchSize
	}
	return n, err
}

// startsModifier reports whether a text is a blank and then a name, which ends an expression.
func startsModifier(text string) bool { return len(text) > 1 && text[0] == ' ' && text[1]-'a' < 26 }

// storeLate makes room for a literal whose value comes later.
func (p *parser) storeLate(o *layout.Operand, c textConstant) (stored, string) {
	s := literal32(0)
	switch t := o.Spelt; {
	case c.mods != 0:
		return s, noSuchMod
	case t.Is64() && t != layout.F64 && TakesLiteral64(p.cpu, o):
		s = literal64(0)
	case t.Is64() || t.Is16():
		return s, "must be a constant here: only 32-bit operands, and integers with a 64-bit literal, take a label or a later symbol"
	}
	p.hole.Offset, p.hole.Size = int(p.shape.Size), int(s.size)
	return s, ""
}
