package front

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
)

// These are the terms in which instructions are written. They fold nothing: the simplifier does.

func (t *translator) add(o ir.Operation, args ...*ir.Value) *ir.Value {
	return t.Append(t.block, o, args...)
}

// op returns an operation that is as wide as its first argument.
func (t *translator) op(op ir.Op, args ...*ir.Value) *ir.Value {
	return t.add(ir.Operation{Op: op, Words: args[0].Words}, args...)
}

// opWith is op with a constant second argument.
func (t *translator) opWith(op ir.Op, a *ir.Value, n int64) *ir.Value {
	return t.op(op, a, t.like(a, n))
}

func (t *translator) shift(op ir.Op, a *ir.Value, n int) *ir.Value { return t.op(op, a, t.word(n)) }

// machine returns a word from an integer instruction.
func (t *translator) machine(inst isa.Op, args ...*ir.Value) *ir.Value {
	return t.add(ir.Operation{Op: ir.Machine, Inst: inst, Words: 1}, args...)
}

func (t *translator) word(n int) *ir.Value { return t.Const(1, uint64(n)) }

func (t *translator) like(v *ir.Value, n int64) *ir.Value { return t.Const(v.Words, uint64(n)) }

func (t *translator) not(v *ir.Value) *ir.Value { return t.opWith(ir.Xor, v, -1) }

func (t *translator) negate(v *ir.Value) *ir.Value { return t.op(ir.Sub, t.like(v, 0), v) }

func (t *translator) compare(r ir.Relation, a, b *ir.Value) *ir.Value {
	return t.add(ir.Operation{Op: ir.Compare, Imm: uint64(r)}, a, b)
}

func (t *translator) isSet(v *ir.Value) *ir.Value { return t.compare(ir.NotEqual, v, t.like(v, 0)) }

func (t *translator) isNegative(v *ir.Value) *ir.Value {
	return t.compare(ir.Less|ir.Signed, t.top(v), t.word(0))
}

// pick returns yes where c holds, and no elsewhere.
func (t *translator) pick(c, yes, no *ir.Value) *ir.Value {
	switch yes.Words {
	case 0:
		return t.op(ir.Or, t.op(ir.And, c, yes), t.op(ir.And, t.not(c), no))
	case 4:
		return t.gather(4, func(i int) *ir.Value { return t.pick(c, t.part(yes, i), t.part(no, i)) })
	}
	return t.add(ir.Operation{Op: ir.Select, Words: yes.Words}, c, yes, no)
}

func (t *translator) oneIf(c *ir.Value, words uint8) *ir.Value {
	return t.pick(c, t.Const(words, 1), t.Const(words, 0))
}

func (t *translator) part(v *ir.Value, i int) *ir.Value {
	if v.Words == 1 {
		return v
	}
	return t.add(ir.Operation{Op: ir.Part, Words: 1, Imm: uint64(i)}, v)
}

func (t *translator) low(v *ir.Value) *ir.Value { return t.part(v, 0) }

// top returns the word that has the sign.
func (t *translator) top(v *ir.Value) *ir.Value { return t.part(v, int(v.Words)-1) }

// withTop returns v with another top word.
func (t *translator) withTop(v, top *ir.Value) *ir.Value {
	if v.Words == 1 {
		return top
	}
	return t.pack(t.low(v), top)
}

func (t *translator) pack(words ...*ir.Value) *ir.Value {
	if len(words) == 1 {
		return words[0]
	}
	return t.add(ir.Operation{Op: ir.Pack, Words: uint8(len(words))}, words...)
}

func (t *translator) gather(words int, word func(int) *ir.Value) *ir.Value {
	var all [4]*ir.Value
	for i := range words {
		all[i] = word(i)
	}
	return t.pack(all[:words]...)
}

// resize cuts v to one word, or extends it to two.
func (t *translator) resize(v *ir.Value, words uint8, signed bool) *ir.Value {
	switch {
	case v.Words == words:
		return v
	case words == 1:
		return t.low(v)
	case signed:
		return t.pack(v, t.shift(ir.ShrS, v, 31))
	}
	return t.pack(v, t.word(0))
}

// field returns so many bits of a word from an offset on, extended to a word.
func (t *translator) field(v *ir.Value, offset, bits int, signed bool) *ir.Value {
	switch {
	case bits >= 32:
		return v
	case signed:
		return t.shift(ir.ShrS, t.shift(ir.Shl, v, 32-offset-bits), 32-bits)
	}
	return t.opWith(ir.And, t.shift(ir.ShrU, v, offset), 1<<bits-1)
}

// withField returns a word in which the low bits of v replace those from an offset on.
func (t *translator) withField(word, v *ir.Value, offset, bits int) *ir.Value {
	kept := t.opWith(ir.And, word, ^((1<<bits - 1) << offset))
	return t.op(ir.Or, kept, t.shift(ir.Shl, t.field(v, 0, bits, false), offset))
}

// blend returns the bits of a where the mask has ones, and those of b elsewhere.
func (t *translator) blend(mask, a, b *ir.Value) *ir.Value {
	return t.op(ir.Or, t.op(ir.And, a, mask), t.op(ir.And, b, t.not(mask)))
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
