package syntax

import (
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/limit"
)

// atVariable reports whether a variable starts at the next token.
func (p *parser) atVariable() bool {
	first, _, _ := strings.Cut(p.token.text, "_")
	switch first {
	case "alloc", "align", "const", "fbarrier", "global", "readonly", "kernarg", "group", "private", "spill", "arg":
		return true
	}
	return false
}

// variable takes the rest of v's declaration or definition, whose name must start with the sigil.
func (p *parser) variable(v *Variable, sigil byte, segments ...Segment) *Variable {
	if p.acceptWord("fbarrier") {
		v.Segment, v.Type, v.Align = Group, Type{Kind: FBarrier, Bits: 64}, 8
	} else {
		p.qualifiedType(v, segments...)
	}
	v.Name = p.take(sigil, "a name that starts with "+string(rune(sigil))).text
	p.dimension(v)
	if p.accept('=') {
		v.Init = p.constant()
		p.checkInit(v)
	}
	switch {
	case v.Decl:
	case v.Count == 0:
		p.fail(v.Pos, "the array %s needs a size or an initializer", v.Name)
	case v.Const && v.Init == nil:
		p.fail(v.Pos, "the constant %s needs an initializer", v.Name)
	}
	p.expect(';')
	return v
}

// qualifier takes one that v does not have yet, and reports whether there was any.
func (p *parser) qualifier(v *Variable) bool {
	switch {
	case !v.Agent && p.acceptWord("alloc"):
		if p.expect('('); !p.acceptWord("agent") {
			p.unexpected(`"agent"`)
		}
		p.expect(')')
		v.Agent = true
	case v.Align == 0 && p.acceptWord("align"):
		v.Align = p.alignment()
	case !v.Const && p.acceptWord("const"):
		v.Const = true
	default:
		return false
	}
	return true
}

func (p *parser) qualifiedType(v *Variable, segments ...Segment) {
	for more := true; more; {
		more = p.qualifier(v)
	}
	segment, typeName, _ := strings.Cut(p.token.text, "_")
	var isSegment, isType bool
	v.Segment, isSegment = valueOf[Segment](segmentNames[:], segment)
	v.Type, isType = parseType(typeName)
	switch {
	case !isSegment || !isType || v.Type == b1:
		p.unexpected("a segment and a type, such as " + segments[0].String() + "_u32")
	case !slices.Contains(segments, v.Segment):
		p.fail(p.token.pos, "a variable of the %v segment cannot stand here", v.Segment)
	case v.Align == 0:
		v.Align = v.Type.Size()
	case v.Align < v.Type.Size():
		p.fail(v.Pos, "%v needs an alignment of at least %d", v.Type, v.Type.Size())
	}
	p.next()
}

func (p *parser) dimension(v *Variable) {
	if v.Array = p.accept('['); !v.Array {
		v.Count = 1
		return
	}
	if p.token.kind != ']' {
		pos := p.token.pos
		count := p.integer("an array's size", 1, 1<<64-1)
		if count > uint64(limit.Data/v.Type.Size()) {
			p.failWith(ErrLimit, pos, "%s is larger than the limit of %d MiB", v.Name, limit.Data>>20)
		}
		v.Count = int(count)
	}
	p.expect(']')
}

func (p *parser) checkInit(v *Variable) {
	c := v.Init
	switch {
	case v.Decl || v.Segment != Global && v.Segment != ReadOnly:
		p.fail(c.Pos, "only the definition of a global or readonly variable can have an initializer")
	case c.Form == WaveSize:
		p.fail(c.Pos, "WAVESIZE cannot initialize a variable")
	case !v.Array:
		p.checkScalar(c, v.Type)
		c.Bytes = c.Bytes[:v.Size()]
	case v.Type.Kind == Bit && c.Form != Aggregate:
		p.fail(c.Pos, "an array of %v needs an aggregate, such as {u8(1), u8(2)}", v.Type)
	case v.Type.Kind != Bit && (c.Form != Array || c.Type != v.Type):
		p.fail(c.Pos, "an array of %v needs an initializer of the form %v[](...)", v.Type, v.Type)
	case v.Count == 0:
		v.Count = (len(c.Bytes) + v.Type.Size() - 1) / v.Type.Size()
	}
	if len(c.Bytes) != v.Size() {
		p.fail(c.Pos, "%s has %d bytes, and its initializer has %d", v.Name, v.Size(), len(c.Bytes))
	}
}
