package assembler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/text/source"
)

// macro is the lines of a .macro, or of a repetition.
type macro struct {
	name       string
	parameters []parameter
	body, file string
	// line is the number of the body's first line, and lines how many it has.
	line, lines int
	// calls is the value of \+.
	calls int64
	// mayExit says that the body has an .exitm.
	mayExit bool
	// outermost is the index of the frame of the last call from outside the macro, and recursions counts the calls since.
	outermost, recursions int
}

type parameter struct {
	name, fallback   string
	required, vararg bool
}

func (m *macro) parameter(name string) int {
	for i := range m.parameters {
		if m.parameters[i].name == name {
			return i
		}
	}
	return -1
}

// repetition is a .rept, an .irp or an .irpc that is under way.
type repetition struct {
	macro
	// values has the parameter's value for each round; a .rept has none.
	values      []string
	done, count int64
}

func macroDirective(name string) directive {
	switch name {
	case ".macro":
		return (*assembler).defineMacro
	case ".purgem":
		return (*assembler).purgeMacro
	case ".exitm":
		return (*assembler).exitMacro
	case ".rept", ".rep", ".irp", ".irpc":
		return (*assembler).repeat
	case ".altmacro", ".noaltmacro":
		return func(a *assembler) error {
			a.altMacro = a.directive == ".altmacro"
			return nil
		}
	case ".endm", ".endmacro", ".endr":
		return func(a *assembler) error { return fmt.Errorf("this %s closes nothing", a.directive) }
	}
	return nil
}

func macroNesting(name string) int {
	switch name {
	case ".macro":
		return 1
	case ".endm", ".endmacro":
		return -1
	}
	return 0
}

func repetitionNesting(name string) int {
	switch name {
	case ".rept", ".rep", ".irp", ".irpc":
		return 1
	case ".endr":
		return -1
	}
	return 0
}

// readBody reads m's lines, up to the directive that closes them. It does so even after an error in
// their first statement, which it then returns: the lines mean nothing on their own.
func (a *assembler) readBody(m *macro, end string, nesting func(string) int, headError error) error {
	head, top := a.at(a.start), a.top()
	if scanned := (*scan.Error)(nil); errors.As(headError, &scanned) {
		headError = placedError{a.at(scanned.Pos), errors.New(scanned.Msg)}
	} else if headError != nil && !errors.As(headError, &placedError{}) {
		headError = placedError{head, headError}
	}
	start := top.reader.Offset
	m.file, m.line = top.in.file, top.reader.Line
	for depth := 1; depth > 0; {
		if !a.nextStatement() {
			return head.errorf("these lines have no %s", end)
		}
		if a.s.Peek() == '.' {
			name := strings.ToLower(a.s.Ident())
			depth += nesting(name)
			m.mayExit = m.mayExit || name == ".exitm"
		}
	}
	m.body, m.lines = top.in.text[start:a.statement.Offset], a.statement.Line-m.line
	return headError
}

func (a *assembler) defineMacro() error {
	m := new(macro)
	if err := a.readBody(m, ".endm", macroNesting, a.macroHead(m)); err != nil {
		return err
	}
	if a.macros == nil {
		a.macros = map[string]*macro{}
	}
	a.countRecords(1 + len(m.parameters))
	a.macros[m.name] = m
	a.listBlankLine()
	return nil
}

// macroHead reads a macro's name and parameters.
func (a *assembler) macroHead(m *macro) (err error) {
	s := &a.s
	at := s.Start()
	if m.name = s.Ident(); m.name == "" {
		return s.Expected("the macro's name")
	}
	if a.macros[m.name] != nil {
		return s.Errorf(at, "the macro %.64s is defined already (.purgem removes it)", m.name)
	}
	for s.Accept(','); !s.AtEnd(); s.Accept(',') {
		at, p := s.Start(), parameter{name: s.Ident()}
		switch n := len(m.parameters); {
		case p.name == "":
			return s.Expected("a parameter's name")
		case m.parameter(p.name) >= 0:
			return s.Errorf(at, "two parameters are named %.64s", p.name)
		case n > 0 && m.parameters[n-1].vararg:
			return s.Errorf(at, "no parameter can follow one with :vararg")
		case n == maxParameters:
			return placedError{a.at(at), overLimit("a macro has at most %d parameters", maxParameters)}
		}
		if s.Accept(':') {
			if p.required = s.AcceptIdent("req"); !p.required {
				if p.vararg = s.AcceptIdent("vararg"); !p.vararg {
					return s.Expected("req or vararg")
				}
			}
		}
		if s.Accept('=') {
			if p.fallback, err = a.plainArgument(); err != nil {
				return err
			}
		}
		m.parameters = append(m.parameters, p)
	}
	return nil
}

func (a *assembler) purgeMacro() error {
	name := a.s.PeekIdent()
	if a.macros[name] == nil {
		return a.s.Expected("the name of a macro")
	}
	delete(a.macros, a.s.Ident())
	return nil
}

// exitMacro leaves the innermost macro or repetition.
func (a *assembler) exitMacro() error {
	for i, f := range slices.Backward(a.frames[1:]) {
		if f.in.name != includeName {
			a.frames, a.conditions = a.frames[:1+i], a.conditions[:min(f.conditions, len(a.conditions))]
			return nil
		}
	}
	return errors.New("this .exitm is in no macro")
}

func (a *assembler) callMacro(m *macro) error {
	var few [8]string
	args, err := a.arguments(m, few[:0])
	if err != nil {
		return err
	}
	text, err := a.substitute(m, args)
	if err == nil {
		err = cmp.Or(a.spendCall(m), a.spendExpansion(1, m.lines, max(len(text), len(m.body))))
	}
	if err != nil {
		return err
	}
	a.calls++
	return a.push(&input{text: text, file: m.file, line: m.line, name: m.name}, a.at(a.start), m, nil)
}

func (a *assembler) repeat() error {
	call, r := a.at(a.start), &repetition{macro: macro{name: a.directive}}
	if err := a.readBody(&r.macro, ".endr", repetitionNesting, a.thenEnd(a.repetitionHead(r))); err != nil {
		return err
	}
	if err := a.spendExpansion(r.count, r.lines, len(r.body)); err != nil {
		return placedError{call, err}
	}
	if a.skipsRepetition(r) {
		return nil
	}
	return a.push(&input{file: r.file, line: r.line, name: r.name}, call, &r.macro, r)
}

func (a *assembler) repetitionHead(r *repetition) (err error) {
	s := &a.s
	if r.name != ".irp" && r.name != ".irpc" {
		r.count, err = a.integerFrom(0, "the count")
		return err
	}
	if r.parameters = []parameter{{name: s.Ident()}}; r.parameters[0].name == "" {
		return s.Expected("a parameter's name")
	}
	if err := s.Expect(','); err != nil {
		return err
	}
	for ; !s.AtEnd(); s.Accept(',') {
		value, err := a.argument()
		if err != nil {
			return err
		}
		if r.name == ".irpc" {
			if err := a.spent.addText(int64(len(value)), 0, 0); err != nil {
				return err
			}
			r.values = strings.Split(value, "")
			break
		}
		r.values = append(r.values, value)
	}
	r.count = int64(len(r.values))
	return nil
}

// repeatAgain starts the next round of a repetition.
func (a *assembler) repeatAgain(f *frame) error {
	r := f.repetition
	var args []string
	if r.values != nil {
		args = r.values[r.done:][:1]
	}
	r.done++
	text, err := a.substitute(&r.macro, args)
	if growth := len(text) - len(r.body); growth > 0 {
		err = a.spent.addText(1, 0, growth)
	}
	if err != nil {
		return placedError{f.in.call, err}
	}
	if text != f.in.text {
		in := *f.in // places keep the old one
		in.text, f.in = text, &in
	}
	f.reader = source.NewReader(text, f.in.line)
	return nil
}
