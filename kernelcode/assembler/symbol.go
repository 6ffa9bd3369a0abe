package assembler

import (
	"debug/elf"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
)

type symbolKind uint8

const (
	undefined symbolKind = iota
	label
	variable
	common
	lds
)

// symbol is one meaning of a name. A variable that is set again while an expression holds it becomes a new symbol.
type symbol struct {
	name string
	// section and offset place a label. For common and LDS symbols, offset is the alignment.
	section *section
	offset  int64
	// value is that of a variable. If it is no number, origin is where it was written.
	value  expr
	origin *place
	memo   *memo
	size   *placedExpr
	// order is its index in the symbol table's list, and index one more than that in the object, or 0.
	order, index int

	kind                  symbolKind
	typ, bind, visibility uint8 // as in ELF
	// bound says that a directive gave the binding, and referenced that an expression holds the symbol.
	bound, referenced bool
	// numbered marks a label such as 1:, whose name is made up.
	numbered bool
}

// placedExpr is an expression that is evaluated after its statement.
type placedExpr struct {
	expr
	place place
}

func (a *assembler) placedExpression() (placedExpr, error) {
	at := a.at(a.s.Start())
	e, err := a.expression()
	return placedExpr{e, at}, err
}

type symbolTable struct {
	byName map[string]*symbol
	// all is in the order of first mention.
	all []*symbol
	// numbered has, for each label such as 1:, the last definition and the next.
	numbered    map[int64][2]*symbol
	temporaries int
	// listed has the names of temporary symbols in a listing.
	listed map[string]bool
	// here is the last symbol that a dot stood for.
	here  *symbol
	files []string
}

const (
	temporaryPrefix = ".L"
	madeUpPrefix    = temporaryPrefix + "tmp"
)

// isTemporary reports whether the symbol is left out of the object unless something needs it there.
func (sym *symbol) isTemporary() bool { return strings.HasPrefix(sym.name, temporaryPrefix) }

func (sym *symbol) binding() elf.SymBind {
	switch {
	case sym.bound:
		return elf.SymBind(sym.bind)
	case sym.kind == label || sym.kind == variable:
		return elf.STB_LOCAL
	}
	return elf.STB_GLOBAL
}

func (sym *symbol) setBinding(bind elf.SymBind) { sym.bind, sym.bound = uint8(bind), true }

// bindOnce refuses to change a binding: assemblers disagree on which directive would win.
func (sym *symbol) bindOnce(bind elf.SymBind) error {
	if sym.bound && sym.binding() != bind {
		return fmt.Errorf("%.64v has the binding %v already", sym, sym.binding())
	}
	sym.setBinding(bind)
	return nil
}

// String returns the name, in quotes if it needs them.
func (sym *symbol) String() string { return scan.QuoteName(sym.name) }

// symbolName reads an identifier, or any name in quotes.
func (a *assembler) symbolName() (string, error) {
	s := &a.s
	if name := s.Ident(); name != "" {
		return name, nil
	}
	at := s.Start()
	if s.Peek() != '"' {
		return "", s.Expected("a symbol's name")
	}
	name, err := s.Quoted()
	if err == nil && name == "" {
		return "", s.Errorf(at, "a symbol's name cannot be empty")
	}
	if strings.Contains(name, `\`) {
		name = strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(name)
	}
	return name, err
}

// symbol finds or adds a symbol.
func (a *assembler) symbol(name string) *symbol {
	t := &a.symbols
	sym := t.byName[name]
	if sym == nil {
		if a.in != nil && a.in.depth > 0 {
			name = strings.Clone(name) // or it would keep its whole expansion alive
		}
		a.countRecords(1)
		sym = &symbol{name: a.listedName(name), order: len(t.all)}
		t.byName[name], t.all = sym, append(t.all, sym)
	}
	return sym
}

// namedSymbol reads a symbol's name.
func (a *assembler) namedSymbol() (*symbol, error) {
	name, err := a.symbolName()
	if err != nil {
		return nil, err
	}
	return a.symbol(name), nil
}

// temporary returns a symbol that no name leads to.
func (a *assembler) temporary() *symbol {
	a.countRecords(1)
	a.symbols.temporaries++
	return &symbol{name: a.listedName(madeUpPrefix + strconv.Itoa(a.symbols.temporaries-1))}
}

// listedName keeps a name that is made up and one of the source apart in a listing: compilers make up the same.
func (a *assembler) listedName(name string) string {
	if t := &a.symbols; a.listing != nil && strings.HasPrefix(name, madeUpPrefix) {
		for wanted, i := name, 0; t.listed[name]; i++ {
			name = wanted + strconv.Itoa(i)
		}
		t.listed[name] = true
	}
	return name
}

// here returns a label for the current place.
func (a *assembler) here() *symbol {
	t, current := &a.symbols, a.sections.current
	if t.here == nil || t.here.section != current || t.here.offset != current.size() {
		t.here = a.temporary()
		a.placeLabel(t.here)
	}
	return t.here
}

func (a *assembler) placeLabel(sym *symbol) {
	sym.kind, sym.section, sym.offset = label, a.sections.current, a.sections.current.size()
	if a.layout.addLabel(sym); a.listing != nil {
		a.listf("%v:\n", sym)
	}
}

func (sym *symbol) checkUndefined() error {
	if sym.kind != undefined {
		return fmt.Errorf("%.64v is defined already", sym)
	}
	return nil
}

func (a *assembler) label(name string) error {
	if name == "." {
		return errors.New("a dot is the current place, and cannot be a label")
	}
	sym := a.symbol(name)
	if err := sym.checkUndefined(); err != nil {
		return err
	}
	a.placeLabel(sym)
	return nil
}

// numberedLabel reads a label such as 1:, which may be defined many times.
func (a *assembler) numberedLabel() error {
	n, err := a.s.Primary()
	if err != nil || !a.s.Accept(':') {
		a.s.Pos = a.start
		return a.s.Expected("a label, a directive or an instruction")
	}
	sym := a.nextNumbered(n)
	a.symbols.numbered[n] = [2]*symbol{sym, nil}
	a.placeLabel(sym)
	return nil
}

func (a *assembler) nextNumbered(n int64) *symbol {
	t := &a.symbols
	pair := t.numbered[n]
	if pair[1] == nil {
		if t.numbered == nil {
			t.numbered = map[int64][2]*symbol{}
		}
		pair[1] = a.temporary()
		pair[1].numbered, t.numbered[n] = true, pair
	}
	return pair[1]
}

// atNumberedLabel reports whether text, which starts with a digit, starts with a reference such as 1b or 1f.
func atNumberedLabel(text string) bool {
	i := 1
	for i < len(text) && text[i]-'0' < 10 {
		i++
	}
	return i < len(text) && (text[i] == 'b' || text[i] == 'f') && (i+1 == len(text) || !scan.IsWordByte(text[i+1]))
}

func (a *assembler) numberedReference() (expr, error) {
	at, word := a.s.Start(), a.s.Word()
	n, err := strconv.ParseInt(word[:len(word)-1], 10, 64)
	switch last := a.symbols.numbered[n][0]; {
	case err != nil:
	case strings.HasSuffix(word, "f"):
		return a.nextNumbered(n).expr(), nil
	case last != nil:
		return last.expr(), nil
	}
	return expr{}, a.s.Errorf(at, "there is no label %.64s: before this", word[:len(word)-1])
}

// assignment reads the value of a variable.
func (a *assembler) assignment(name string) error {
	if name == "." {
		return a.org()
	}
	if counter := a.registerCounter(name); counter != nil {
		n, err := a.integerIn(0, maxRegisterCount, name)
		*counter = int(n)
		a.listf(".set %s, %d\n", name, n)
		return err
	}
	start := a.s.Start()
	e, err := a.expression()
	if err != nil {
		return err
	}
	sym := a.symbol(name)
	if sym.kind != variable {
		if err := sym.checkUndefined(); err != nil {
			return err
		}
	} else if sym.referenced {
		again := *sym
		sym, again.referenced = &again, false
		a.symbols.byName[name], a.symbols.all[sym.order] = sym, sym
	}
	sym.kind, sym.value, sym.memo = variable, e, nil
	if e.node != nil {
		origin := a.at(start)
		sym.origin = &origin
	}
	if a.listing != nil {
		a.listf(".set %v, %v\n", sym, e)
	}
	return nil
}

// isDefined is the test of .ifdef.
func (a *assembler) isDefined(name string) bool {
	sym := a.symbols.byName[name]
	if sym == nil || sym.kind == undefined {
		_, ok := a.predefined(name)
		return ok && a.hasPredefined(name)
	}
	if sym.kind != variable {
		return true
	}
	v, _ := a.valueOf(sym) // one that fails for another cause is defined
	return !v.waits()
}
