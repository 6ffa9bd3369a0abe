package compute

import (
	"fmt"
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
)

// Value is a number, a boolean, a vector or a tile that a kernel computes. It never changes; for a variable, use a
// [Var]. It can be used until the end of the branch or the loop body in which it was made.
//
// The operands of a method must have the same type, except that a scalar can be combined with a vector or a tile of
// its type, and then applies to each element. A constant from [Int] or [Float] takes the type of the other operands.
//
// A method on constants alone gives another untyped constant, which is computed in the type that it takes where it is
// used: Int(1).Div(Int(2)) is 0 as an integer, and 0.5 as a float. Where the result has a type of its own, as that of
// a comparison or of [Value.To] does, the constants are computed as [I64], or as [F64] if one is a Float.
type Value struct {
	k     *Builder
	scope *scope
	// parts are the lane's elements, unless packed says that they are the words that those have in memory. An integer
	// is extended to its word as its type says, and the upper bits of a narrow float are anything.
	parts    []*ssa.Value
	constant uint64   // of one without a type
	pending  *pending // of one that is computed from constants alone
	typ      Type
	packed   bool
}

// Type returns the type of x. It is 0 for the result of a call that has failed.
func (x Value) Type() Type { return x.typ }

func (k *Builder) isType(t Type) bool {
	if !t.isValid() {
		k.failf("the Type is not valid (a vector has 2 to %d scalars)", maxLength)
	}
	return t.isValid() && !k.closed
}

// length returns how many elements of a type each lane has.
func (k *Builder) length(t Type) int {
	if t.isTile() {
		return t.Len() / k.Target().WaveSize()
	}
	return t.Len()
}

func (k *Builder) value(t Type, elements []*ssa.Value) Value {
	return Value{k: k, scope: k.scope, parts: elements, typ: t}
}

// each returns the value whose elements a function gives.
func (k *Builder) each(t Type, element func(i int) *ssa.Value) Value {
	parts := k.newParts(k.length(t))
	for i := range parts {
		parts[i] = element(i)
	}
	return k.value(t, parts)
}

func (k *Builder) scalar(t Type, v *ssa.Value) Value {
	parts := k.newParts(1)
	parts[0] = v
	return k.value(t, parts)
}

// owns reports whether x can be used here, and fails if not.
func (k *Builder) owns(x Value) bool {
	switch {
	case k.closed:
	case x.typ.isUntyped() || x.pending != nil:
		return true
	case x.k == nil:
		k.failf("a Value is the zero Value, or is computed from one")
	case x.k != k:
		k.failf("a Value is of another Builder")
	case x.scope != nil && x.scope.hasEnded:
		k.failf("a Value is used after the end of the branch or the loop at %v, where it was made (carry it out in a Var)", k.f.Positions[x.scope.line])
	default:
		return x.typ != 0
	}
	return false
}

// typed reports whether x can be used here and has a type of its own, and fails if not. It resolves x.
func (k *Builder) typed(name string, x *Value) bool {
	if x.typ.isUntyped() {
		example := fmt.Sprintf("I32, Int(%d)", int64(x.constant))
		if x.pending != nil {
			example = "t, c"
		} else if x.typ == untypedFloat {
			example = fmt.Sprintf("F32, Float(%v)", math.Float64frombits(x.constant))
		}
		k.failf("%s cannot tell the type of %v (give it one, as in k.Const(%s))", name, x.typ, example)
		return false
	}
	*x = k.resolve(name, *x, x.typ)
	return k.owns(*x)
}

// coerce returns x as a value of a type, which it is already, or which it stands for as a scalar or a constant.
func (k *Builder) coerce(name string, x Value, t Type) Value {
	switch {
	case !k.owns(x):
		return Value{k: k}
	case x.pending != nil:
		return k.coerce(name, k.resolve(name, x, t.Elem()), t)
	case x.typ == t:
		return x
	case x.typ.isUntyped():
		c := k.constant(x, t.Elem())
		if c == nil {
			return Value{k: k}
		}
		return k.each(t, func(int) *ssa.Value { return c })
	case x.typ == t.Elem():
		return k.each(t, func(int) *ssa.Value { return x.parts[0] })
	}
	return k.failf("%s has %v where it needs %v (convert it with To)", name, x.typ, t)
}

// builderOf returns the builder of the first value that has one, or nil.
func builderOf(xs ...Value) *Builder {
	for i := range xs {
		if xs[i].k != nil {
			return xs[i].k
		}
	}
	return nil
}

// areUntyped reports whether none of the values has a type.
func areUntyped(xs []Value) bool {
	return !slices.ContainsFunc(xs, func(x Value) bool { return !x.typ.isUntyped() })
}

// unify gives the operands of a method one type, of a class, and returns it. It returns 0 if it fails.
func (k *Builder) unify(name string, takes class, xs []Value) (t Type) {
	for i := range xs {
		switch other := xs[i].typ; {
		case !k.owns(xs[i]):
			return 0
		case other.isUntyped() || other == t || other == t.Elem():
		case t == 0 || t == other.Elem():
			t = other
		default:
			k.failf("%s has operands of two types, %v and %v (convert one with To)", name, t, other)
			return 0
		}
	}
	switch {
	case t == 0:
		k.typed(name, &xs[0])
		return 0
	case !t.is(takes):
		k.failf("%s takes %v, not %v", name, takes, t)
		return 0
	}
	for i := range xs {
		if xs[i].typ != t || xs[i].pending != nil {
			if xs[i] = k.coerce(name, xs[i], t); xs[i].typ == 0 {
				return 0
			}
		}
	}
	return t
}

// operands are an element of each operand of a method.
type operands [3]*ssa.Value

// operation computes an element of a result from those of the operands, which have the scalar type t.
type operation func(k *Builder, t Type, e operands) *ssa.Value

// apply is a public method that goes element by element. The elements of its result have the operands' type if result is 0.
func apply(name string, takes class, result Type, op operation, xs ...Value) Value {
	k := builderOf(xs...)
	if k == nil {
		return postpone(takes, result, func(xs []Value) Value { return apply(name, takes, result, op, xs...) }, xs...)
	}
	defer k.enterBelow().leave()
	t := k.unify(name, takes, xs)
	if t == 0 {
		return Value{k: k}
	}
	if result == 0 {
		result = t
	}
	return k.zip(result.shaped(t.shape()), t.Elem(), op, xs...)
}

// zip applies an operation to values of one shape. Where their elements repeat, so does the result.
func (k *Builder) zip(result, t Type, op operation, xs ...Value) Value {
	var last operands
	parts := k.newParts(k.length(result))
	for i := range parts {
		var e operands
		for j := range xs {
			e[j] = k.element(&xs[j], i)
		}
		if i > 0 && e == last {
			parts[i] = parts[i-1]
		} else {
			parts[i], last = op(k, t, e), e
		}
	}
	return k.value(result, parts)
}

func (k *Builder) element(x *Value, i int) *ssa.Value {
	if !x.packed {
		return x.parts[i]
	}
	at := i * x.typ.bits()
	return k.field(x.typ.Elem(), x.parts[at/32], at%32)
}

// field returns the scalar that a word has from a bit on.
func (k *Builder) field(t Type, word *ssa.Value, at int) *ssa.Value {
	bits := uint64(t.bits())
	switch {
	case bits >= 32 || t == Bool:
		return word
	case t.is(signeds):
		return k.with(ssa.ShrS, k.with(ssa.Shl, word, 32-bits-uint64(at)), 32-bits)
	case at > 0:
		word = k.with(ssa.ShrU, word, uint64(at))
	}
	if t.is(unsigneds) {
		return k.with(ssa.And, word, 1<<bits-1)
	}
	return word
}

// wordsOf returns a lane's elements as they lie in memory. A Bool takes a word, which is 0 or 1.
func (k *Builder) wordsOf(x Value) []*ssa.Value {
	bits := x.typ.bits()
	if x.packed || bits == 32 {
		return x.parts
	}
	words := k.newParts(k.wordCount(x.typ))
	for i := range words {
		switch bits {
		case 0:
			words[i] = k.pick(x.parts[i], k.word(1), k.word(0))
		case 64:
			words[i] = k.part(x.parts[i/2], i%2, 1)
		default:
			words[i] = k.packWord(x.parts[i*32/bits:min((i+1)*32/bits, len(x.parts))], uint64(bits))
		}
	}
	return words
}

func (k *Builder) wordCount(t Type) int {
	if t.is(booleans) {
		return k.length(t)
	}
	return (k.length(t)*t.bits() + 31) / 32
}

func (k *Builder) packWord(elements []*ssa.Value, bits uint64) *ssa.Value {
	if len(elements) == 2 && bits == 16 {
		o := ssa.Operation{Op: ssa.Machine, Inst: isa.V_PERM_B32, Words: 1, Float: ssa.Float{IsFloat: true}}
		return k.add(o, elements[1], elements[0], k.word(ssa.LowHalves))
	}
	word := elements[len(elements)-1]
	for _, e := range slices.Backward(elements[:len(elements)-1]) {
		word = k.op(ssa.Or, k.with(ssa.Shl, word, bits), k.with(ssa.And, e, 1<<bits-1))
	}
	return word
}

// fromWords is the inverse of wordsOf.
func (k *Builder) fromWords(t Type, words []*ssa.Value) Value {
	switch bits := t.bits(); {
	case bits == 0:
		return k.each(t, func(i int) *ssa.Value { return k.isSet(words[i]) })
	case bits == 64:
		return k.each(t, func(i int) *ssa.Value { return k.pack(words[2*i], words[2*i+1]) })
	case bits < 32 && t.shape() == 0:
		return k.scalar(t, k.field(t, words[0], 0))
	}
	x := k.value(t, words)
	x.packed = t.bits() < 32
	return x
}

// split returns each word of v.
func (k *Builder) split(v *ssa.Value) []*ssa.Value {
	words := k.newParts(int(v.Words))
	for i := range words {
		words[i] = k.part(v, i, 1)
	}
	return words
}

// Vector returns the vector of 2 to 32 scalars.
func (k *Builder) Vector(elements ...Value) Value {
	defer k.enter().leave()
	if len(elements) < 2 || len(elements) > maxLength {
		return k.failf("a vector has 2 to %d elements, and not %d", maxLength, len(elements))
	}
	elements = slices.Clone(elements)
	switch t := k.unify("Vector", anything, elements); {
	case t == 0:
		return Value{k: k}
	case t.shape() != 0:
		return k.failf("the elements of a vector are scalars, not %v", t)
	default:
		return k.each(t.Vector(len(elements)), func(i int) *ssa.Value { return elements[i].parts[0] })
	}
}

// At returns element i of a vector.
func (x Value) At(i int) Value { return x.Slice(i, 1) }

// Slice returns n elements of a vector from the first on. One element is a scalar.
func (x Value) Slice(first, n int) Value {
	k := x.k
	if k == nil {
		return postpone(anything, 0, func(xs []Value) Value { return xs[0].Slice(first, n) }, x)
	}
	defer k.enter().leave()
	switch bits := x.typ.bits(); {
	case !k.owns(x):
		return Value{k: k}
	case x.typ.isTile():
		return k.failf("where the elements of a tile lie depends on the target (see TileRows and TileColumns)")
	case first < 0 || n < 1 || n > x.typ.Len()-first:
		return k.failf("%v does not have %d elements from number %d on", x.typ, n, first)
	case x.packed && n > 1 && first*bits%32 == 0:
		return k.fromWords(x.typ.Elem().Vector(n), x.parts[first*bits/32:((first+n)*bits+31)/32])
	}
	return k.each(x.typ.Elem().Vector(n), func(i int) *ssa.Value { return k.element(&x, first+i) })
}

// As returns the bits of x as another type of the same size. The first element of a vector has the lowest bits.
func (x Value) As(t Type) Value {
	k := x.k
	if k == nil {
		bits := postpone(anything, t, func(xs []Value) Value { return xs[0].As(t) }, x)
		if x.typ.isUntyped() {
			bits.pending.typ = scalarOfSize(x, t.Size())
		}
		return bits
	}
	defer k.enter().leave()
	switch {
	case !k.owns(x) || !k.isType(t):
		return Value{k: k}
	case t.Size() != x.typ.Size() || t.Size() == 0 || t.isTile() != x.typ.isTile():
		return k.failf("As cannot take the bits of %v for those of %v, whose size differs (To converts the number)", x.typ, t)
	case t.bits() == 64 && x.typ.bits() == 64:
		return k.value(t, x.parts)
	}
	return k.fromWords(t, k.wordsOf(x))
}
