package syntax

import (
	"math"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/source"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
)

type parser struct {
	scanner
	module  *Module
	globals map[string][]Statement // the declarations and the definition of each name, in their order
	body    body
	// mnemonics has those of one word that have been read, since a text repeats few.
	mnemonics map[string]*knownMnemonic
	// The commonest nodes come from arrays, which saves most of the allocations.
	registers    []Register
	instructions []Instruction
	operands     []Operand
}

// MaxText returns the length in bytes of the longest text that [Parse] takes. Later releases may raise it.
func MaxText() int { return limit.Text }

// Parse reads one module. It stops at the first fault, which it returns as an [*Error] with the file's name.
// A text of more than [MaxText] bytes, or a variable of more than 256 MiB, is an [ErrLimit].
func Parse(name, text string) (m *Module, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			m, err = nil, fault
		default:
			panic(fault)
		}
	}()
	p := parser{scanner: scanner{file: name, line: 1}, module: &Module{File: name}, globals: map[string][]Statement{}, mnemonics: map[string]*knownMnemonic{}}
	if len(text) > limit.Text {
		p.failWith(ErrLimit, p.here(), "the text is longer than the limit of %d MiB", limit.Text>>20)
	}
	p.text = source.TrimBOM(text)
	switch {
	case strings.HasPrefix(p.text, "HSA BRIG"), strings.HasPrefix(p.text, "\x7fELF"):
		p.failWith(ErrUnsupported, p.here(), "BRIG and other binary files are not supported: give the HSAIL text")
	case strings.HasPrefix(p.text, "\xff\xfe"), strings.HasPrefix(p.text, "\xfe\xff"):
		p.fail(p.here(), "the file is in UTF-16: save it as UTF-8")
	}
	p.next()
	for s := p.annotation(); s != nil; s = p.annotation() {
		p.module.Statements = append(p.module.Statements, s)
	}
	p.header()
	for p.token.kind != tokenEnd {
		p.module.Statements = append(p.module.Statements, p.moduleStatement())
	}
	return p.module, nil
}

func (p *parser) header() {
	m := p.module
	if m.Pos = p.token.pos; !p.acceptWord("module") {
		p.unexpected("a header, such as module &m:1:0:$full:$large:$default;")
	}
	m.Name = p.take('&', "the module's name").text
	p.expect(':')
	m.Major = int(p.integer("a version", 0, math.MaxInt32))
	p.expect(':')
	m.Minor = int(p.integer("a version", 0, math.MaxInt32))
	if m.Major != 1 || m.Minor != 0 {
		p.failWith(ErrUnsupported, m.Pos, "HSAIL %d.%d is not supported: only 1.0 is", m.Major, m.Minor)
	}
	m.Base = p.choice("$full", "$base") == 1
	m.Small = p.choice("$large", "$small") == 1
	m.Rounding = []Rounding{NoRounding, Near, Zero}[p.choice("$default", "$near", "$zero")]
	p.expect(';')
}

// choice takes a colon and one of the words, whose index it returns.
func (p *parser) choice(words ...string) int {
	p.expect(':')
	i := slices.Index(words, p.token.text)
	if i < 0 {
		p.unexpected(strings.Join(words, " or "))
	}
	p.next()
	return i
}

// annotation takes a pragma or a loc, or returns nil.
func (p *parser) annotation() Statement {
	pos := p.token.pos
	switch {
	case p.acceptWord("pragma"):
		pragma := &Pragma{Pos: pos}
		p.list(';', func() { pragma.Operands = append(pragma.Operands, p.pragmaOperand()) })
		return pragma
	case p.acceptWord("loc"):
		loc := &Location{Pos: pos, SourceLine: uint32(p.integer("a line", 1, math.MaxUint32)), SourceColumn: 1}
		if p.token.kind == tokenNumber {
			loc.SourceColumn = uint32(p.integer("a column", 1, math.MaxUint32))
		}
		if p.token.kind == '"' {
			loc.SourceFile = p.stringValue()
		}
		p.expect(';')
		return loc
	}
	return nil
}

func (p *parser) pragmaOperand() Operand {
	switch t := p.token; t.kind {
	case '"':
		return &String{t.pos, p.stringValue()}
	case '$':
		return p.register()
	case '&', '%', '@':
		p.next()
		return &Name{t.pos, t.text, p.lookup(t.text)}
	}
	return p.constant()
}

func (p *parser) moduleStatement() Statement {
	if s := p.annotation(); s != nil {
		return s
	}
	pos := p.token.pos
	if p.acceptWord("extension") {
		extension := &Extension{pos, p.stringValue()}
		p.expect(';')
		return extension
	}
	f := &Function{Pos: pos, Decl: p.acceptWord("decl"), Prog: p.acceptWord("prog")}
	switch {
	case p.acceptWord("kernel"):
		f.Kind = Kernel
	case p.acceptWord("function"):
		f.Kind = Direct
	case p.acceptWord("signature"):
		f.Kind = Signature
	case p.acceptWord("indirect"):
		if f.Kind = Indirect; !p.acceptWord("function") {
			p.unexpected(`"function"`)
		}
	case p.atVariable():
		v := p.variable(&Variable{Pos: pos, Decl: f.Decl, Prog: f.Prog}, '&', Global, ReadOnly, Group, Private)
		p.declareGlobal(v.Name, v)
		return v
	default:
		p.unexpected("a kernel, a function, a variable or a directive")
	}
	p.function(f)
	return f
}

func (p *parser) function(f *Function) {
	f.Name = p.take('&', "a name that starts with &").text
	if f.Kind == Kernel {
		f.Inputs = p.formals(f, Kernarg)
	} else {
		f.Outputs = p.formals(f, Arg)
		f.Inputs = p.formals(f, Arg)
	}
	if len(f.Outputs) > 1 {
		p.fail(f.Outputs[1].Pos, "a function has at most one output")
	}
	for i, v := range slices.Concat(f.Outputs, f.Inputs) {
		if v.Count == 0 && (f.Kind == Kernel || i+1 < len(f.Outputs)+len(f.Inputs) || len(f.Inputs) == 0) {
			p.fail(v.Pos, "only the last input of a function can be an array without a size")
		}
	}
	p.declareGlobal(f.Name, f)
	if !f.Decl && f.Kind != Signature {
		p.codeBlock(f)
	}
	p.expect(';')
}

func (p *parser) formals(f *Function, segment Segment) []*Variable {
	var formals []*Variable
	if p.expect('('); p.accept(')') {
		return nil
	}
	p.list(')', func() {
		v := &Variable{Pos: p.token.pos}
		p.qualifiedType(v, segment)
		if f.Kind != Signature || p.token.kind == '%' {
			v.Name = p.take('%', "a name that starts with %").text
		}
		p.dimension(v)
		v.Definition = v
		formals = append(formals, v)
	})
	return formals
}

// declareGlobal adds a variable or a function to the module, and ties it to the earlier ones of its name.
func (p *parser) declareGlobal(name string, s Statement) {
	earlier := p.globals[name]
	if len(earlier) > 0 && !agree(earlier[len(earlier)-1], s) {
		p.fail(s.Position(), "%s is already declared or defined otherwise, at line %d", name, earlier[0].Position().Line)
	}
	all := append(earlier, s) //nolint:gocritic // all takes the place of earlier
	p.globals[name] = all
	switch s := s.(type) {
	case *Variable:
		link(all, s, s.Decl, func(v *Variable) **Variable { return &v.Definition })
	case *Function:
		link(all, s, s.Decl, func(f *Function) **Function { return &f.Definition })
	}
}

// link makes all that share a name point to their definition, once there is one.
func link[T Statement](all []Statement, last T, declared bool, definition func(T) *T) {
	if declared {
		*definition(last) = *definition(all[0].(T))
		return
	}
	for _, s := range all {
		*definition(s.(T)) = last
	}
}

// agree reports whether the later statement can declare or define what the earlier one does.
func agree(earlier, later Statement) bool {
	switch a := earlier.(type) {
	case *Variable:
		b, ok := later.(*Variable)
		return ok && (a.Definition == nil || b.Decl) && a.Segment == b.Segment && a.Type == b.Type &&
			a.Array == b.Array && (a.Count == b.Count || a.Count == 0 || b.Count == 0)
	case *Function:
		b, ok := later.(*Function)
		return ok && (a.Definition == nil || b.Decl) && a.Kind == b.Kind &&
			slices.EqualFunc(a.Inputs, b.Inputs, sameShape) && slices.EqualFunc(a.Outputs, b.Outputs, sameShape)
	}
	return false
}

func sameShape(a, b *Variable) bool {
	return a.Type == b.Type && a.Array == b.Array && a.Count == b.Count
}

// fresh returns n zero elements from the front of a pool, which it refills when they run out.
func fresh[T any](pool *[]T, n int) []T {
	if len(*pool) < n {
		*pool = make([]T, max(n, 64))
	}
	taken := (*pool)[:n:n]
	*pool = (*pool)[n:]
	return taken
}
