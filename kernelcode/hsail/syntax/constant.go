package syntax

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
)

var (
	u32 = Type{Kind: Unsigned, Bits: 32}
	u64 = Type{Kind: Unsigned, Bits: 64}
	b1  = Type{Kind: Bit, Bits: 1}
)

// number takes an integer or a float with its sign. An integer's type is u64.
func (p *parser) number() (uint64, Type) {
	negative := p.token.kind == '-'
	if negative || p.token.kind == '+' {
		p.next()
	}
	t := p.take(tokenNumber, "a number")
	bits, kind, err := parseNumber(t.text)
	switch {
	case errors.Is(err, strconv.ErrRange):
		p.fail(t.pos, "%v does not fit in %v", t, kind)
	case err != nil:
		p.fail(t.pos, "%v is not a number", t)
	case negative && kind.Kind == Float:
		bits ^= 1 << (kind.Bits - 1)
	case negative:
		bits = -bits
	}
	return bits, kind
}

func parseNumber(text string) (uint64, Type, error) {
	if strings.Contains(text, "_") {
		return 0, u64, strconv.ErrSyntax
	}
	if len(text) < 3 || text[0] != '0' || !isLetter(text[1]) || text[1]|0x20 == 'e' {
		if strings.ContainsAny(text, ".eE") {
			return parseFloat(text)
		}
		base := 10
		if text[0] == '0' {
			base = 8
		}
		bits, err := strconv.ParseUint(text, base, 64)
		return bits, u64, err
	}
	t, isBits := floatType(text[1])
	switch {
	case isBits && len(text) == 2+2*t.Size():
	case text[1]|0x20 != 'x':
		return 0, u64, strconv.ErrSyntax
	case strings.ContainsAny(text, "pP"):
		return parseFloat(text)
	default:
		t = u64
	}
	bits, err := strconv.ParseUint(text[2:], 16, 64)
	return bits, t, err
}

// floatType returns the type that the letter h, f or d stands for, and f64 for any other.
func floatType(letter byte) (Type, bool) {
	if i := strings.IndexByte("hfd", letter|0x20); i >= 0 {
		return Type{Kind: Float, Bits: 16 << i}, true
	}
	return Type{Kind: Float, Bits: 64}, false
}

func parseFloat(text string) (uint64, Type, error) {
	t, hasSuffix := floatType(text[len(text)-1])
	if hasSuffix {
		text = text[:len(text)-1]
	}
	if t.Bits == 32 {
		value, err := strconv.ParseFloat(text, 32)
		return uint64(math.Float32bits(float32(value))), t, err
	}
	value, err := strconv.ParseFloat(text, 64)
	if t.Bits == 64 || err != nil {
		return math.Float64bits(value), t, err
	}
	// The hidden bit of a normal number, or a carry out of the rounding, adds itself to the exponent.
	const lowest, infinity = -14, 0x7c00
	exponent := max(math.Ilogb(value), lowest)
	half := uint64(exponent-lowest)<<10 + uint64(math.RoundToEven(math.Ldexp(value, 10-exponent)))
	if half >= infinity {
		err = strconv.ErrRange
	}
	return half, t, err
}

// integer takes a whole number from least to most.
func (p *parser) integer(what string, least, most uint64) uint64 {
	pos := p.token.pos
	n, t := p.number()
	if t != u64 || n < least || n > most {
		p.fail(pos, "%s must be an integer from %d to %d", what, least, most)
	}
	return n
}

// alignment takes the parenthesis that follows the word align.
func (p *parser) alignment() int {
	p.expect('(')
	pos := p.token.pos
	n := p.integer("an alignment", 1, 256)
	if n&(n-1) != 0 {
		p.fail(pos, "an alignment must be a power of two")
	}
	p.expect(')')
	return int(n)
}

func appendBits(dst []byte, bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, bits)[:len(dst)+size]
}

func (p *parser) constant() *Constant {
	c := &Constant{Pos: p.token.pos}
	switch {
	case p.acceptWord("WAVESIZE"):
		c.Form, c.Type = WaveSize, u64
	case p.token.kind == tokenWord:
		c.Form, c.Type = p.typed(c)
	case p.accept('{'):
		c.Form, c.Type = Aggregate, Type{Kind: Bit, Bits: 8}
		p.list('}', func() {
			if p.acceptWord("align") {
				c.Bytes = append(c.Bytes, make([]byte, -len(c.Bytes)&(p.alignment()-1))...)
			} else {
				p.typed(c)
			}
			if len(c.Bytes) > limit.Text { // align makes many bytes of little text
				p.failWith(ErrLimit, c.Pos, "the aggregate is larger than the limit of %d MiB", limit.Text>>20)
			}
		})
		if len(c.Bytes) == 0 {
			p.fail(c.Pos, "the aggregate has no value")
		}
	default:
		bits, t := p.number()
		c.Form, c.Type, c.Bytes = Literal, t, appendBits(nil, bits, t.Size())
	}
	return c
}

func (p *parser) constantType() Type {
	t, ok := parseType(strings.TrimPrefix(p.token.text, "_"))
	if !ok || t.Kind == Bit {
		p.unexpected("a constant with its type, such as u32(1)")
	}
	p.next()
	return t
}

// typed takes a typed constant or an array of them, and appends its value to c.
func (p *parser) typed(c *Constant) (Form, Type) {
	t := p.constantType()
	if !p.accept('[') {
		p.typedValue(c, t)
		return Typed, t
	}
	p.expect(']')
	p.expect('(')
	p.list(')', func() {
		if p.token.kind != tokenWord && t.Lanes == 0 && t.Kind <= Float {
			c.Bytes = p.element(c.Bytes, t)
			return
		}
		pos := p.token.pos
		if found := p.constantType(); found != t {
			p.fail(pos, "an array of %v cannot hold a constant of type %v", t, found)
		}
		p.typedValue(c, t)
	})
	return Array, t
}

func (p *parser) typedValue(c *Constant, t Type) {
	pos, start := p.token.pos, len(c.Bytes)
	p.expect('(')
	switch {
	case t.Kind == Signal:
		c.Bytes = appendBits(c.Bytes, p.integer("a signal", 0, 0), t.Size())
		p.expect(')')
	case t.Kind > Signal:
		c.Properties = append(c.Properties, p.properties())
		c.Bytes = appendBits(c.Bytes, 0, t.Size())
	default:
		p.list(')', func() { c.Bytes = p.element(c.Bytes, t) })
		value, size := c.Bytes[start:], int(t.Bits)/8
		if len(value) != t.Size() {
			p.fail(pos, "%v takes %d values, and has %d", t, t.Size()/size, len(value)/size)
		}
		// The text starts with the most significant element.
		slices.Reverse(value)
		for element := range slices.Chunk(value, size) {
			slices.Reverse(element)
		}
	}
}

// element takes a number for one element of t.
func (p *parser) element(dst []byte, t Type) []byte {
	pos := p.token.pos
	bits, found := p.number()
	t.Lanes = 0
	if found != t && (found != u64 || !t.isInteger()) {
		p.mismatch(&Constant{Pos: pos, Form: Literal, Type: found}, t)
	}
	return appendBits(dst, bits, t.Size())
}

func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	p.list(')', func() {
		key := p.take(tokenWord, "a property")
		p.expect('=')
		if _, seen := properties[key.text]; seen {
			p.fail(key.pos, "the property %v is given twice", key)
		}
		if p.token.kind != tokenWord && p.token.kind != tokenNumber {
			p.unexpected("the property's value")
		}
		properties[key.text] = p.next().text
	})
	return properties
}

// checkScalar fails unless c can be one value of type t.
func (p *parser) checkScalar(c *Constant, t Type) {
	var fits bool
	switch {
	case c.Form == Array || c.Form == Aggregate:
	case c.Form != Typed && c.Type == u64:
		fits = t.isInteger() || t.Kind == Bit && t.Bits <= 64
	case t.Kind == Bit:
		fits = c.Type.Kind <= Float && c.Type.Size() == t.Size()
	default:
		fits = c.Type == t
	}
	if !fits {
		p.mismatch(c, t)
	}
}

func (p *parser) mismatch(c *Constant, t Type) {
	found := "a constant of type " + c.Type.String()
	switch {
	case c.Form == Array || c.Form == Aggregate:
		found = "a list of values"
	case c.Form != Typed && c.Type == u64:
		found = "an integer"
	}
	hint := ""
	if t.Kind == Float && t.Lanes == 0 {
		hint = " (write it as in 1.0" + string("hfd"[t.Bits/32]) + ")"
	}
	p.fail(c.Pos, "expected a value of type %v%s, found %s", t, hint, found)
}
