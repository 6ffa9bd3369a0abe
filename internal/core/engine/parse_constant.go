package engine

import (
	"math"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// textConstant is a constant as the text gives it. An integer stands for bits, whatever the operand's type.
type textConstant struct {
	bits    uint64
	isFloat bool
	late    bool       // its value comes later
	force   uint8      // the size that lit() or lit64() asks for
	mods    value.Mods // to fold into it
}

func (c textConstant) value() value.Value {
	if c.isFloat {
		return value.Const(value.F64, c.bits)
	}
	if n := int64(c.bits); n >= -4096 && n <= 4096 {
		return value.Const(value.Int, c.bits)
	}
	return value.Const(value.Pattern, c.bits)
}

// readConstant reads a number or an expression. Between bars it reads one term, since | is also an operator.
func (p *parser) readConstant(inBars bool) (c textConstant, why string) {
	s := &p.scanner
	if at := s.Pos; s.Peek() == 'l' {
		if s.AcceptIdent("lit") {
			c.force = 4
		} else if s.AcceptIdent("lit64") {
			c.force = 8
		}
		if !s.Accept('(') {
			c.force, s.Pos = 0, at
		}
	}
	at := s.Start()
	if s.Symbols == nil && s.Peek() >= 'A' && s.PeekIdent() != "" && !strings.Contains(s.Text[at:], "(") {
		return c, p.fail(at, unexpected) // spares the scanner's error, which allocates, while forms are being tried
	}
	negative := s.Accept('-')
	f, isFloat, err := s.Float()
	n := int64(math.Float64bits(f))
	switch {
	case isFloat && negative:
		n ^= math.MinInt64
	case isFloat || err != nil:
	case inBars && c.force == 0:
		s.Pos = at
		n, err = s.Primary()
	case p.file != nil && c.force == 0:
		s.Pos = at
		n, c.late, err = p.evaluate(InSource)
	default:
		s.Pos = at
		n, err = s.Int()
	}
	if err == nil && c.force != 0 {
		err = s.Expect(')')
	}
	if err != nil {
		return c, p.failScan(err)
	}
	c.bits, c.isFloat = uint64(n), isFloat
	return c, ""
}

// signed applies the folded modifiers to the sign bit of a number of the given width.
func (c textConstant) signed(width uint8) uint64 {
	bits, sign := c.bits, uint64(1)<<(width-1)
	if c.mods&value.Abs != 0 {
		bits &^= sign
	}
	if c.mods&value.Neg != 0 {
		bits ^= sign
	}
	return bits
}

// canReadUpperHalf reports whether a 16-bit operand can read all of a literal, or its upper half.
func canReadUpperHalf(o *layout.Operand) bool { return o.Sel != 0 && o.Place == layout.InField }

const doesNotFit = "does not fit the operand's width"

// storeText picks the inline constant or literal for a constant of the text, as LLVM's assembler does.
func storeText(cpu *arch.CPU, o *layout.Operand, c textConstant) (stored, string) {
	t := o.Spelt
	if c.isFloat && o.Const == layout.F16 { // LLVM takes some for integers, and would store a single
		t = o.Const
	}
	if c.force == 8 && !cpu.Has(arch.Literal64) {
		return stored{}, "asks for a 64-bit literal, which this processor lacks"
	}
	if c.force != 0 && o.Is(layout.NoLit) {
		return stored{}, "cannot be written with lit() in this operation"
	}
	if t.Is64() {
		return storeText64(cpu, o, c)
	}
	return storeText32(cpu, o, t, c)
}

// narrow returns a float in the format of t, and whether it is in range.
func (c textConstant) narrow(t layout.Type) (bits uint64, inRange bool) {
	const inv2PiAsPrinted = 0x3fc45f306725feed // rounds up in bfloat16, where the inline constant is rounded down
	r := readings[t]
	narrow, rounding := r.format.Narrow(c.signed(64))
	if isInt16(t) || t == layout.BF16 {
		_, rounding = value.Half.Narrow(c.bits)
	}
	if r.kind == value.BF16 && c.signed(64) == inv2PiAsPrinted {
		narrow = uint32(inlineBF16[layout.CodeInv2Pi-layout.CodeFirstFloat])
	}
	return uint64(narrow), rounding < value.Underflow
}

// isWholeLiteral reports whether lit() gives both halves of a literal.
func (c textConstant) isWholeLiteral() bool {
	return c.force == 4 && c.mods == 0 && c.bits>>16 != 0 && c.bits>>32 == 0
}

func storeText32(cpu *arch.CPU, o *layout.Operand, t layout.Type, c textConstant) (stored, string) {
	r, width := readings[t], uint8(32)
	if t.Is16() {
		width = 16
	}
	bits := c.signed(width)
	if isPacked16(t) {
		bits = c.signed(16)
	}
	switch {
	case c.isFloat:
		var inRange bool
		if bits, inRange = c.narrow(t); !inRange {
			return stored{}, "is out of the range of the operand's floating-point type"
		}
	case width == 16 && canReadUpperHalf(o) && c.isWholeLiteral():
		return literal32(c.bits), ""
	case !fits(int64(c.bits), width):
		return stored{}, doesNotFit
	}
	s, isInline := inline(o, SpeltInline(cpu, t, bits))
	if s.code >= layout.CodeFirstFloat && !c.isFloat && o.Const.IsSplat() && !t.IsSplat() {
		isInline = false // the bits have a zero where the inline constant would have a second copy
	}
	if isInline && c.force == 0 {
		return s, ""
	}
	if c.isFloat && r.width == 32 && r.kind == value.F32 && (o.Const.Is16() || isPacked16(o.Const)) {
		return stored{}, "would be stored as a single, which this operand of 16-bit values does not read as one (write its bits)"
	}
	if r.width == 16 && o.Place == layout.InField {
		bits &= math.MaxUint16
	}
	return literal32(bits), ""
}

func storeText64(cpu *arch.CPU, o *layout.Operand, c textConstant) (stored, string) {
	bits, isDouble, narrow := c.signed(64), o.Spelt == layout.F64, fits(int64(c.bits), 32)
	s, isInline := inline(o, SpeltInline(cpu, o.Spelt, bits))
	if isInline && c.force == 0 && (c.isFloat || c.mods == 0) {
		return s, ""
	}
	canBeLong := TakesLiteral64(cpu, o) || isDouble && cpu.Has(arch.Literal64)
	switch {
	case c.isFloat && !isDouble:
		return stored{}, "is a float that is no inline constant, in a 64-bit integer operand"
	case !c.isFloat && c.mods != 0:
		return stored{}, noSuchMod
	case c.force == 8, o.Place == layout.InLiteral && !narrow:
		return literal64(bits), ""
	case c.isFloat:
	case !narrow && (c.force == 4 || !canBeLong):
		return stored{}, "does not fit a 32-bit literal"
	case isDouble && narrow && !o.Is(layout.NoLit): // it gives the upper half
		bits <<= 32
		if s, isInline = inline(o, SpeltInline(cpu, o.Spelt, bits)); isInline && c.force == 0 {
			return s, ""
		}
	case isDouble:
	case canBeLong && (c.force == 4 && int64(bits) >= 0 || c.force == 0 && bits > math.MaxInt32):
		return literal64(bits), ""
	default:
		return literal32(bits), ""
	}
	return storeTextDouble(cpu, o, c, bits)
}

// storeTextDouble refuses lit() around a double that needs all of its 64 bits.
func storeTextDouble(cpu *arch.CPU, o *layout.Operand, c textConstant, bits uint64) (stored, string) {
	if c.force == 4 && uint32(bits) != 0 && o.Place == layout.InField {
		return stored{}, "does not fit a 32-bit literal"
	}
	return storeDouble(cpu, o, bits)
}
