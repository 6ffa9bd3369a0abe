package assembler

import (
	"fmt"
	"math"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// expr is the number n, or else a node that depends on an address or on a later symbol.
type expr struct {
	n    int64
	node *node
}

type nodeKind uint8

const (
	reference nodeKind = iota // to symbol
	prefix
	infix
	call
	specified // operands[0]@op
	offsetIn  // operands[0], less symbol if it is an address; no source can write it
)

type node struct {
	kind     nodeKind
	op       string
	symbol   *symbol
	operands []expr
}

// specifier returns the relocation that the text after an @ asks for, or none.
func specifier(name string) object.RelocationType {
	switch name {
	case "rel32@lo":
		return object.Rel32Lo
	case "rel32@hi":
		return object.Rel32Hi
	case "rel64":
		return object.Rel64
	case "abs32@lo":
		return object.Abs32Lo
	case "abs32@hi":
		return object.Abs32Hi
	case "abs64":
		return object.Abs64
	case "gotpcrel":
		return object.GOTPCRel
	case "gotpcrel32@lo":
		return object.GOTPCRel32Lo
	case "gotpcrel32@hi":
		return object.GOTPCRel32Hi
	}
	return object.NoRelocation
}

func (sym *symbol) expr() expr {
	sym.referenced = true
	return expr{node: &node{symbol: sym}}
}

func difference(x, y expr) expr {
	return expr{node: &node{kind: infix, op: "-", operands: []expr{x, y}}}
}

// expression reads an expression. What is constant in it is folded, and allocates nothing.
func (a *assembler) expression() (expr, error) {
	s := &a.s
	start := s.Start()
	if n, ok := s.PlainInt(); ok && (s.Pos == len(s.Text) || s.Text[s.Pos] == ',') { // most data is this
		return expr{n: n}, nil
	}
	s.Pos, a.terms = start, 0
	e, err := a.operations(1, 0)
	if err != nil || e.node == nil {
		return e, err
	}
	if s.Peek() == '@' { // as in a+4@rel32@lo
		return a.specify(e)
	}
	a.countRecords(1)
	return e, a.spent.overrun
}

// integer reads an expression whose value must be known now.
func (a *assembler) integer() (int64, error) {
	at := a.s.Start()
	e, err := a.expression()
	if err != nil || e.node == nil {
		return e.n, err
	}
	n, err := a.absolute(e)
	if err != nil {
		return 0, placedError{a.at(at), err}
	}
	return n, nil
}

// integerIn is integer for a value from least to most.
func (a *assembler) integerIn(least, most int64, what string) (int64, error) {
	at := a.s.Start()
	n, err := a.integer()
	switch {
	case err != nil:
		return 0, err
	case n >= least && n <= most:
		return n, nil
	case most == math.MaxInt64:
		return 0, a.s.Errorf(at, "%s is %d, and must be at least %d", what, n, least)
	}
	return 0, a.s.Errorf(at, "%s is %d, and must be from %d to %d", what, n, least, most)
}

func (a *assembler) integerFrom(least int64, what string) (int64, error) {
	return a.integerIn(least, math.MaxInt64, what)
}

// operations reads a term and the operators after it that bind at least as tightly as least.
func (a *assembler) operations(least, depth int) (expr, error) {
	s := &a.s
	left, err := a.term(depth)
	for err == nil {
		op, precedence := s.Operator()
		if precedence < least {
			break
		}
		at := s.Pos
		s.Pos += len(op)
		var right expr
		if right, err = a.operations(precedence+1, depth); err != nil {
			break
		}
		if left.node != nil || right.node != nil {
			left, err = a.newNode(infix, op, left, right)
		} else if left.n, err = scan.Binary(op, left.n, right.n); err != nil {
			err = s.Errorf(at, "%v", err)
		}
	}
	return left, err
}

func (a *assembler) newNode(kind nodeKind, op string, operands ...expr) (expr, error) {
	if a.terms++; a.terms > maxTerms {
		return expr{}, a.s.Errorf(a.s.Pos, "the expression has more than %d operators", maxTerms)
	}
	a.countRecords(len(operands))
	return expr{node: &node{kind: kind, op: op, operands: operands}}, a.spent.overrun
}

func (a *assembler) term(depth int) (e expr, err error) {
	s := &a.s
	c := s.Peek()
	switch at := s.Pos; {
	case depth > scan.MaxDepth:
		return e, s.Errorf(at, "the expression nests more than %d deep", scan.MaxDepth)
	case c == '+' || c == '-' || c == '~' || c == '!':
		s.Pos++
		if e, err = a.term(depth + 1); err != nil || e.node == nil {
			return expr{n: scan.Unary(c, e.n)}, err
		}
		return a.newNode(prefix, s.Text[at:at+1], e)
	case c == '(' || c == '[':
		s.Pos++
		if e, err = a.operations(1, depth+1); err == nil {
			err = s.Expect(")]"[strings.IndexByte("([", c)])
		}
	case c-'0' < 10 && atNumberedLabel(s.Text[at:]):
		e, err = a.numberedReference()
	case c-'0' < 10 || c == '\'':
		e.n, err = s.Primary()
		return e, err
	default:
		e, err = a.named(depth)
	}
	if err != nil || s.Pos == len(s.Text) || s.Text[s.Pos] != '@' {
		return e, err
	}
	return a.specify(e)
}

// specify reads the @rel32@lo or the like after a term.
func (a *assembler) specify(e expr) (expr, error) {
	s := &a.s
	at := s.Pos
	for s.Pos < len(s.Text) && s.Text[s.Pos] == '@' {
		s.Pos++
		s.Word()
	}
	name := strings.ToLower(s.Text[at+1 : s.Pos])
	if specifier(name) == object.NoRelocation {
		return e, s.Errorf(at, "@%.64s is no relocation (there are @rel32@lo, @rel32@hi, @rel64, "+
			"@abs32@lo, @abs32@hi, @abs64, @gotpcrel, @gotpcrel32@lo and @gotpcrel32@hi)", name)
	}
	return a.newNode(specified, name, e)
}

// named reads a symbol or a function's call.
func (a *assembler) named(depth int) (expr, error) {
	s := &a.s
	at := s.Pos
	name := s.Ident()
	switch {
	case name == ".":
		return a.here().expr(), nil
	case isFunction(name) && s.Accept('('):
		return a.call(name, at, depth)
	case name == "" && s.Peek() != '"':
		return expr{}, s.Expected("an integer or a symbol")
	case name == "":
		var err error
		if name, err = a.symbolName(); err != nil {
			return expr{}, err
		}
	}
	sym := a.symbols.byName[name]
	if sym == nil || sym.kind == undefined {
		if n, ok := a.predefined(name); ok {
			return expr{n: n}, nil
		}
		return a.symbol(name).expr(), nil
	}
	if sym.kind == variable {
		if v, err := a.valueOf(sym); err == nil && v.isAbsolute() && !v.measured {
			return expr{n: v.n}, nil
		}
	}
	return sym.expr(), nil
}

func (a *assembler) call(name string, at, depth int) (expr, error) {
	var args []expr
	constant := true
	for more := true; more; more = a.s.Accept(',') {
		arg, err := a.operations(1, depth+1)
		if err != nil {
			return arg, err
		}
		args, constant = append(args, arg), constant && arg.node == nil
	}
	e, err := a.newNode(call, name, args...)
	if err == nil {
		err = a.s.Expect(')')
	}
	if err != nil || !constant {
		return e, err
	}
	n, err := a.absolute(e)
	if err != nil {
		return e, placedError{a.at(at), err}
	}
	return expr{n: n}, nil
}

// isRelative reports whether a literal holds e less the literal's own address. In LLVM it does for an
// expression that has a symbol, unless it subtracts or asks for an absolute relocation.
func (e expr) isRelative() bool {
	switch n := e.node; {
	case n == nil || n.kind == call || n.kind == infix && n.op == "-":
		return false
	case n.kind == specified:
		return !strings.HasPrefix(n.op, "abs")
	case n.kind == infix:
		return n.operands[0].isRelative() || n.operands[1].isRelative()
	case n.kind == prefix:
		return n.operands[0].isRelative()
	}
	return true
}

// String returns the expression as llvm-mc prints it.
func (e expr) String() string { return string(e.appendTo(nil, loose)) }

// How tightly the surroundings bind an expression that is printed. Only a sum to the left of another goes bare.
const (
	loose = iota
	leftOfSum
	tight
)

func (e expr) appendTo(dst []byte, binding int) []byte {
	n := e.node
	switch {
	case n == nil:
		return fmt.Append(dst, e.n)
	case n.kind == reference:
		return append(dst, n.symbol.String()...)
	case n.kind == prefix:
		return n.operands[0].appendTo(append(dst, n.op...), tight)
	case n.kind == specified && n.operands[0].node == nil:
		return fmt.Appendf(dst, "(%d)@%s", n.operands[0].n, n.op)
	case n.kind == specified:
		return append(append(n.operands[0].appendTo(dst, tight), '@'), n.op...)
	case n.kind == call:
		dst = append(append(dst, n.op...), '(')
		for _, arg := range n.operands {
			dst = append(arg.appendTo(dst, loose), ", "...)
		}
		return append(dst[:len(dst)-len(", ")], ')')
	}
	left, right, isSum := tight, n.operands[1], n.op == "+" || n.op == "-"
	if binding == tight || binding == leftOfSum && !isSum {
		return append(e.appendTo(append(dst, '('), loose), ')')
	}
	if isSum {
		left = leftOfSum
	}
	if dst = n.operands[0].appendTo(dst, left); n.op != "+" || right.node != nil || right.n >= 0 {
		dst = append(dst, n.op...)
	}
	return right.appendTo(dst, tight)
}
