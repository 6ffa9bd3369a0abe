package syntax

import (
	"slices"
	"strconv"
	"strings"
)

func (p *parser) instruction() *Instruction {
	in := &fresh(&p.instructions, 1)[0]
	in.Pos = p.token.pos
	letters := p.mnemonic(in)
	switch {
	case letters == "*":
		if !p.accept(';') {
			p.list(';', func() { in.Operands = append(in.Operands, p.anyOperand()) })
		}
		return in
	case in.Operation == "ld":
		letters = "da"
	case in.Operation == "cas":
		letters = "dass"
	}
	in.Operands = fresh(&p.operands, len(letters))
	for i := range len(letters) {
		if i > 0 {
			p.expect(',')
		}
		in.Operands[i] = p.operand(in, letters[i])
	}
	switch in.Opcode {
	case "sbr":
		in.Operands = append(in.Operands, p.names('@', '[', ']'))
	case "call", "scall", "icall":
		p.call(in)
	case "ret":
		if p.body.block != nil {
			p.fail(in.Pos, "ret cannot stand in an arg block")
		}
	}
	p.expect(';')
	return in
}

// operand takes what a letter of opcode.operands stands for.
func (p *parser) operand(in *Instruction, letter byte) Operand {
	switch letter {
	case 'd':
		return p.destination(in.Type)
	case 's':
		return p.source(in.Type)
	case 't':
		return p.source(in.SourceType)
	case 'u':
		return p.source(u32)
	case 'c':
		return p.source(b1)
	case 'm':
		if in.Type.Lanes == 0 {
			return p.source(b1)
		}
		return p.source(Type{Unsigned, in.Type.Bits, in.Type.Lanes})
	case 'D':
		return p.vector(in, in.Type, true)
	case 'V':
		return p.vector(in, in.Type, false)
	case 'W':
		return p.vector(in, in.SourceType, false)
	case 'a':
		return p.addressIn(in)
	case 'l':
		return p.nameWith('@')
	}
	pos := p.token.pos
	c, ok := p.source(u32).(*Constant)
	if !ok || c.Form == WaveSize || uint32(c.Uint64()) > uint32(letter-'0') {
		p.fail(pos, "%s needs a constant from 0 to %c here", in.Opcode, letter)
	}
	return c
}

const registerLetters = "csdq"

var (
	registerBits = [...]int{1, 32, 64, 128}
	// HSAIL has 128 control registers, and 2048 words for the others.
	registerCounts = [...]uint64{128, 2048, 1024, 512}
)

func (p *parser) register() *Register {
	t := p.take('$', "a register")
	class := strings.IndexByte(registerLetters, t.text[1])
	number, err := strconv.ParseUint(t.text[2:], 10, 64)
	if class < 0 || err != nil {
		p.fail(t.pos, "%v is not a register", t)
	}
	if number >= registerCounts[class] {
		p.fail(t.pos, "the last $%c register is $%[1]c%d", t.text[1], registerCounts[class]-1)
	}
	r := &fresh(&p.registers, 1)[0]
	*r = Register{t.pos, registerBits[class], int(number)}
	return r
}

func (p *parser) destination(t Type) *Register {
	text := p.token.text
	r := p.register()
	if want := t.RegisterBits(); r.Bits != want {
		p.fail(r.Pos, "%v needs a $%c register, not %s", t, registerLetters[slices.Index(registerBits[:], want)], text)
	}
	return r
}

func (p *parser) source(t Type) Operand {
	switch p.token.kind {
	case '$':
		return p.destination(t)
	case tokenNumber, tokenWord, '-', '+':
	default:
		p.unexpected("a register or a constant")
	}
	c := p.constant()
	p.checkScalar(c, t)
	return c
}

// vector takes as many values as the mnemonic says, in either kind of bracket.
func (p *parser) vector(in *Instruction, t Type, written bool) Operand {
	item := func() Operand {
		if written {
			return p.destination(t)
		}
		return p.source(t)
	}
	if in.Vector == 0 {
		return item()
	}
	list := &List{Pos: p.token.pos}
	closing := byte(']')
	if !p.accept('[') {
		p.expect('(')
		closing = ')'
	}
	p.list(closing, func() {
		next := item()
		if written && slices.ContainsFunc(list.Items, func(earlier Operand) bool {
			return earlier.(*Register).Number == next.(*Register).Number
		}) {
			p.fail(next.Position(), "the register is written twice")
		}
		if list.Items = append(list.Items, next); len(list.Items) > int(in.Vector) {
			p.fail(next.Position(), "v%d takes only %[1]d values", in.Vector)
		}
	})
	if len(list.Items) < int(in.Vector) {
		p.fail(list.Pos, "v%d takes %[1]d values, and has %d", in.Vector, len(list.Items))
	}
	return list
}

func (p *parser) address() *Address {
	a := &Address{Pos: p.take('[', "an address in brackets").pos}
	if p.token.kind == '&' || p.token.kind == '%' {
		name := p.name()
		if a.Variable, _ = name.Target.(*Variable); a.Variable == nil {
			p.fail(name.Pos, "%s is not a variable", name.Name)
		}
		if p.expect(']'); !p.accept('[') {
			return a
		}
	}
	if p.token.kind == '$' {
		a.Base = p.register()
	}
	if a.Base == nil || p.token.kind == '+' || p.token.kind == '-' {
		a.Offset = int64(p.integer("an offset", 0, 1<<64-1))
	}
	p.expect(']')
	return a
}

func (p *parser) addressIn(in *Instruction) *Address {
	a := p.address()
	if v := a.Variable; v != nil && v.Segment != in.Segment {
		p.fail(a.Pos, "%s is in the %v segment, and the instruction's is %v", v.Name, v.Segment, in.Segment)
	}
	bits := p.addressBits(in.Segment)
	if a.Base != nil && a.Base.Bits != bits {
		p.fail(a.Base.Pos, "a %v address needs a register of %d bits", in.Segment, bits)
	}
	if bits == 32 {
		a.Offset = int64(int32(a.Offset))
	}
	// Runtimes put arguments of their own behind those that a kernel declares.
	if v := a.Variable; v != nil && a.Base == nil && v.Count > 0 && in.Opcode != "lda" && in.Segment != Kernarg {
		if size := in.Type.Size() * int(max(in.Vector, 1)); a.Offset < 0 || a.Offset > int64(v.Size()-size) {
			p.fail(a.Pos, "%d bytes at offset %d do not lie within the %d of %s", size, a.Offset, v.Size(), v.Name)
		}
	}
	if in.Segment == Arg || in.Segment == Spill {
		if a.Variable == nil {
			p.fail(a.Pos, "an address in the %v segment needs a variable", in.Segment)
		}
		if in.Opcode == "st" && p.body.isInput(a.Variable) {
			p.fail(a.Pos, "%s is an input, and cannot be written", a.Variable.Name)
		}
	}
	return a
}

// anyOperand takes an operand of an instruction that the table of opcodes does not describe.
func (p *parser) anyOperand() Operand {
	value := func() Operand {
		if p.token.kind == '$' {
			return p.register()
		}
		return p.constant()
	}
	closing := byte(')')
	switch p.token.kind {
	case '&', '%', '@':
		return p.name()
	case '[':
		ahead := p.scanner
		ahead.next()
		if ahead.next(); ahead.token.kind != ',' {
			return p.address()
		}
		closing = ']'
	case '(':
	default:
		return value()
	}
	list := &List{Pos: p.next().pos}
	p.list(closing, func() { list.Items = append(list.Items, value()) })
	return list
}
