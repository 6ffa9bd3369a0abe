package assembler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// value is plus - minus + n, where the symbols stand for their addresses and may be nil.
type value struct {
	n           int64
	plus, minus *symbol
	relocation  object.RelocationType
	// measured says that the distance between two labels went into n. LLVM learns that only after it
	// has encoded the instructions, so such a number is a literal even if it is small.
	measured bool
}

func (v value) isAbsolute() bool {
	return v.plus == nil && v.minus == nil && v.relocation == object.NoRelocation
}

// isAddress reports whether v is a place in a section.
func (v value) isAddress() bool {
	return v.plus != nil && v.plus.kind == label && v.minus == nil && v.relocation == object.NoRelocation
}

// waitsFor returns the symbols of v that are not defined yet.
func (v value) waitsFor() (symbols [2]*symbol) {
	for i, sym := range [...]*symbol{v.plus, v.minus} {
		if sym != nil && sym.kind == undefined {
			symbols[i] = sym
		}
	}
	return symbols
}

func (v value) waits() bool { return v.waitsFor() != [2]*symbol{} }

// errNotAbsolute comes with a value that has the symbols to blame.
var errNotAbsolute = errors.New("the expression has no value that is a number")

// blame returns the failure of an operation that x and y are no operands for.
func blame(x, y value) (value, error) {
	if y.waits() && !x.waits() || x.isAbsolute() {
		x = y
	}
	return x, errNotAbsolute
}

// explain puts the symbol to blame into the error of an evaluation.
func explain(v value, err error) error {
	if !errors.Is(err, errNotAbsolute) {
		return err
	}
	if waits := v.waitsFor(); v.waits() {
		return fmt.Errorf("expected a number, but %.64v is not defined", cmp.Or(waits[0], waits[1]))
	}
	if sym := cmp.Or(v.plus, v.minus); sym != nil {
		return fmt.Errorf("expected a number, but %.64v is an address (only the distance between two labels of one section is a number)", sym)
	}
	return err
}

// absolute evaluates an expression that must be a number.
func (a *assembler) absolute(e expr) (int64, error) {
	v, err := a.evaluate(e)
	if err == nil && !v.isAbsolute() {
		err = errNotAbsolute
	}
	a.use(v)
	return v.n, explain(v, err)
}

func (a *assembler) evaluate(e expr) (value, error) {
	if e.node == nil {
		return value{n: e.n}, nil
	}
	if a.spent.steps++; a.spent.steps > maxSteps {
		return value{}, a.overrun("the expressions take more than %d steps", maxSteps)
	}
	if a.depth > 2*maxTerms {
		return value{}, a.overrun("symbols are defined by other symbols more than %d deep", maxTerms)
	}
	a.depth++
	v, err := a.evaluateNode(e.node)
	a.depth--
	return v, err
}

func (a *assembler) evaluateNode(n *node) (value, error) {
	switch n.kind {
	case reference:
		return a.valueOf(n.symbol)
	case call:
		return a.evaluateCall(n)
	}
	x, err := a.evaluate(n.operands[0])
	switch {
	case err != nil:
		return x, err
	case n.kind == offsetIn && x.isAbsolute():
		return x, nil
	case n.kind == offsetIn:
		return add(x, value{minus: n.symbol})
	case n.kind == specified && x.relocation == object.NoRelocation:
		x.relocation = specifier(n.op)
		return x, nil
	case n.kind == specified:
		return x, errors.New("the expression asks for two relocations")
	case n.kind == prefix && (n.op == "-" || n.op == "+"):
		return operate(n.op, value{}, x)
	case n.kind == prefix && !x.isAbsolute():
		return x, errNotAbsolute
	case n.kind == prefix:
		x.n = scan.Unary(n.op[0], x.n)
		return x, nil
	}
	y, err := a.evaluate(n.operands[1])
	if err != nil {
		return y, err
	}
	return operate(n.op, x, y)
}

// memo is what a variable's expression gave. It holds until one of the symbols that it waits for is defined.
type memo struct {
	value    value
	err      error
	waitsFor [2]*symbol
	// busy marks an evaluation that is under way.
	busy bool
}

func (a *assembler) valueOf(sym *symbol) (value, error) {
	switch m := sym.memo; {
	case sym.kind == label:
		a.dependOnOutput()
		fallthrough
	case sym.kind != variable:
		return value{plus: sym}, nil
	case sym.value.node == nil:
		return value{n: sym.value.n}, nil
	case m == nil:
	case m.busy:
		return value{}, fmt.Errorf("%.64v is defined in terms of itself", sym)
	case !slices.ContainsFunc(m.waitsFor[:], func(s *symbol) bool { return s != nil && s.kind != undefined }):
		return m.value, m.err
	}
	if a.layout.active {
		a.layout.memos = append(a.layout.memos, sym)
	}
	sym.memo = &memo{busy: true}
	v, err := a.evaluate(sym.value)
	*sym.memo = memo{value: v, err: err, waitsFor: v.waitsFor()}
	return v, err
}

func operate(op string, x, y value) (v value, err error) {
	switch {
	case x.isAbsolute() && y.isAbsolute():
		v.n, err = scan.Binary(op, x.n, y.n)
		v.measured = x.measured || y.measured
		return v, err
	case op == "+":
		return add(x, y)
	case op == "-" && y.relocation == object.NoRelocation:
		return add(x, value{n: -y.n, plus: y.minus, minus: y.plus, measured: y.measured})
	case slices.Contains([]string{"==", "!=", "<>", "<", "<=", ">", ">="}, op):
		if v, err = operate("-", x, y); err == nil && v.isAbsolute() {
			return operate(op, v, value{})
		}
	}
	return blame(x, y)
}

func add(x, y value) (value, error) {
	if x.relocation != object.NoRelocation && y.relocation != object.NoRelocation {
		return blame(x, y)
	}
	sum := value{n: x.n + y.n, relocation: x.relocation | y.relocation, measured: x.measured || y.measured}
	cancel := func(p, m *value) {
		if p.plus == nil || m.minus == nil || p.relocation != object.NoRelocation {
			return
		}
		if p.plus == m.minus || p.plus.section != nil && p.plus.section == m.minus.section {
			sum.n, sum.measured = sum.n+p.plus.offset-m.minus.offset, true
			p.plus, m.minus = nil, nil
		}
	}
	cancel(&x, &y)
	cancel(&y, &x)
	if x.plus != nil && y.plus != nil || x.minus != nil && y.minus != nil {
		return blame(x, y)
	}
	sum.plus, sum.minus = cmp.Or(x.plus, y.plus), cmp.Or(x.minus, y.minus)
	return sum, nil
}
