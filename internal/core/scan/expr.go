package scan

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// MaxDepth is how deeply brackets, calls and unary operators may nest in an expression.
const MaxDepth = 200

// Int consumes an absolute expression, with the operators and precedences of llvm-mc.
//
// Values have 64 bits, which may be read as signed or unsigned. A number, product or shift that
// fits neither way is an error, where llvm-mc would wrap it. A true comparison is -1, and >> shifts
// zeros in.
func (s *Scanner) Int() (int64, error) {
	if !isDigit(s.Peek()) {
		return s.expression(0)
	}
	n, end := int64(s.Text[s.Pos]-'0'), s.Pos+1
	if next := s.at(end); isDigit(next) && n != 0 {
		n, end = 10*n+int64(next-'0'), end+1
	}
	if endsExpression(s.at(end)) { // most numbers are this short, and stand alone
		s.Pos = end
		return n, nil
	}
	n, err := s.number()
	if err != nil || endsExpression(s.at(s.Pos)) {
		return n, err
	}
	return s.operations(n, 1, 0)
}

func endsExpression(c byte) bool { return c == ',' || c == ']' || c == ')' || c == ':' || c == 0 }

// Primary consumes one term of an expression, with its unary operators.
func (s *Scanner) Primary() (int64, error) { return s.primary(0) }

func (s *Scanner) expression(depth int) (int64, error) {
	n, err := s.primary(depth)
	if err != nil {
		return 0, err
	}
	return s.operations(n, 1, depth)
}

func (s *Scanner) primary(depth int) (int64, error) {
	c := s.Peek()
	if depth > MaxDepth {
		return 0, s.Errorf(s.Pos, "the expression nests more than %d deep", MaxDepth)
	}
	switch c {
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		return s.number()
	case '\'':
		return s.character()
	case '(':
		return s.enclosed(')', depth)
	case '[':
		return s.enclosed(']', depth)
	case '+', '-', '~', '!':
		s.Pos++
		if pos := s.Start(); s.acceptCall() != "" {
			return 0, s.Errorf(pos, "after a unary operator, llvm-mc needs parentheses around a call")
		}
		n, err := s.primary(depth + 1)
		return Unary(c, n), err
	}
	return s.named(depth)
}

// Unary applies one of + - ~ and !.
func Unary(op byte, n int64) int64 {
	switch op {
	case '-':
		return -n
	case '~':
		return ^n
	case '!':
		return truth(n == 0)
	}
	return n
}

func (s *Scanner) enclosed(closer byte, depth int) (int64, error) {
	s.Pos++
	n, err := s.expression(depth + 1)
	if err != nil {
		return 0, err
	}
	return n, s.Expect(closer)
}

// named consumes a symbol or a call.
func (s *Scanner) named(depth int) (int64, error) {
	start := s.Pos
	name := s.Ident()
	if name == "" {
		return 0, s.Expected("an integer")
	}
	if IsFunction(name) && s.Accept('(') {
		return s.call(name, start, depth+1)
	}
	if s.Symbols != nil {
		if n, ok := s.Symbols(name); ok {
			return n, nil
		}
	}
	if n, ok := Predefined(name); ok {
		return n, nil
	}
	return 0, s.Errorf(start, "expected an integer, found %q, which is no symbol with an absolute value", name)
}

// Predefined gives the symbols of s_version, which llvm-mc knows in every expression.
func Predefined(name string) (int64, bool) {
	switch name {
	case "UC_VERSION_GFX7":
		return 0, true
	case "UC_VERSION_GFX10":
		return 4, true
	case "UC_VERSION_GFX11":
		return 6, true
	case "UC_VERSION_GFX12":
		return 9, true
	case "UC_VERSION_W64_BIT":
		return 1 << 13, true
	case "UC_VERSION_W32_BIT":
		return 1 << 14, true
	case "UC_VERSION_MDP_BIT":
		return 1 << 15, true
	}
	return 0, false
}

// acceptCall consumes the name and the parenthesis of a function that the AMDGPU target adds, and
// returns the name; or it consumes nothing.
func (s *Scanner) acceptCall() string {
	start := s.Pos
	if name := s.Ident(); IsFunction(name) && s.Accept('(') {
		return name
	}
	s.Pos = start
	return ""
}

// call consumes a function's arguments.
func (s *Scanner) call(name string, start, depth int) (int64, error) {
	args := make([]int64, 0, 4)
	for more := true; more; more = s.Accept(',') {
		arg, err := s.expression(depth)
		if err != nil {
			return 0, err
		}
		args = append(args, arg)
	}
	n, why := Call(name, args)
	if why != "" {
		return 0, s.Errorf(start, "%s", why)
	}
	return n, s.Expect(')')
}

// IsFunction reports whether [Call] has a function of that name.
func IsFunction(name string) bool { return name == "max" || name == "or" || name == "alignto" }

// Call applies a function to one argument or more, or says why it cannot.
func Call(name string, args []int64) (n int64, why string) {
	switch {
	case name == "max":
		return slices.Max(args), ""
	case name == "or":
		for _, arg := range args {
			n |= arg
		}
		return n, ""
	case len(args) != 2:
		return 0, "alignto takes two arguments"
	case args[0] < 0 || args[1] <= 0:
		return 0, "alignto needs a value that is not negative and a positive alignment"
	}
	return args[0] + (args[1]-args[0]%args[1])%args[1], ""
}

// Operator returns the binary operator that is next and how tightly it binds, or 0 for none.
func (s *Scanner) Operator() (op string, precedence int) {
	c := s.Peek()
	if c == 0 || c == ',' || c == ':' || c == ']' || classes[c] != 0 {
		return "", 0
	}
	switch op = s.Text[s.Pos:min(s.Pos+2, len(s.Text))]; op {
	case "||":
		return op, 1
	case "&&":
		return op, 2
	case "==", "!=", "<>", "<=", ">=":
		return op, 3
	case "<<", ">>":
		return op, 6
	}
	switch op = op[:1]; c {
	case '<', '>':
		return op, 3
	case '+', '-':
		return op, 4
	case '|', '!', '^', '&':
		return op, 5
	case '*', '/', '%':
		return op, 6
	}
	return "", 0
}

// operations applies to left the operators that follow and bind at least as tightly as least.
func (s *Scanner) operations(left int64, least, depth int) (int64, error) {
	for {
		op, precedence := s.Operator()
		if precedence < least {
			return left, nil
		}
		pos := s.Pos
		s.Pos += len(op)
		right, err := s.primary(depth)
		if err == nil {
			right, err = s.operations(right, precedence+1, depth)
		}
		if err != nil {
			return 0, err
		}
		if left, err = Binary(op, left, right); err != nil {
			return 0, s.Errorf(pos, "%v", err)
		}
	}
}

// Binary applies an operator that [Scanner.Operator] has found.
func Binary(op string, a, b int64) (int64, error) {
	n, why := apply(op, a, b)
	if why != "" {
		return 0, fmt.Errorf("%d %s %d %s", a, op, b, why)
	}
	return n, nil
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func apply(op string, a, b int64) (n int64, why string) {
	switch op {
	case "||":
		return truth(a != 0 || b != 0), ""
	case "&&":
		return truth(a != 0 && b != 0), ""
	case "==":
		return -truth(a == b), ""
	case "!=", "<>":
		return -truth(a != b), ""
	case "<":
		return -truth(a < b), ""
	case "<=":
		return -truth(a <= b), ""
	case ">":
		return -truth(a > b), ""
	case ">=":
		return -truth(a >= b), ""
	case "|":
		return a | b, ""
	case "!":
		return a | ^b, ""
	case "^":
		return a ^ b, ""
	case "&":
		return a & b, ""
	case "/", "%":
		return divide(op, a, b)
	case "<<", ">>":
		return shift(op, a, b)
	}
	return arithmetic(op, a, b)
}

const overflows = "does not fit in 64 bits"

func divide(op string, a, b int64) (n int64, why string) {
	switch {
	case b == 0:
		return 0, "divides by zero"
	case a == math.MinInt64 && b == -1:
		return 0, overflows
	case op == "/":
		return a / b, ""
	}
	return a % b, ""
}

func shift(op string, a, b int64) (n int64, why string) {
	switch {
	case b < 0 || b > 63:
		return 0, "shifts by a count outside 0 to 63"
	case op == ">>":
		return int64(uint64(a) >> b), ""
	case a<<b>>b != a && uint64(a)<<b>>b != uint64(a):
		return 0, overflows
	}
	return a << b, ""
}

// arithmetic adds, subtracts or multiplies. A sum or a difference is always exact for some reading
// of its operands as signed or unsigned, so only a product can overflow.
func arithmetic(op string, a, b int64) (n int64, why string) {
	switch op {
	case "+":
		return a + b, ""
	case "-":
		return a - b, ""
	}
	hi, lo := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	if hi != 0 || (a < 0) != (b < 0) && lo > 1<<63 {
		return 0, overflows
	}
	return a * b, ""
}
