package compute

import (
	"cmp"
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Int returns an untyped constant. It takes the type of the other operands, which must hold it exactly. As a U64, a
// negative n stands for its bits.
func Int(n int64) Value { return Value{typ: untypedInt, constant: uint64(n)} }

// Float returns an untyped constant. It takes the type of the other operands, which must be a float, and is rounded
// to that.
func Float(x float64) Value { return Value{typ: untypedFloat, constant: math.Float64bits(x)} }

// Const gives a type to an untyped constant. For a vector or a tile, each element gets that value. A Bool takes 0 or 1.
func (k *Builder) Const(t Type, c Value) Value {
	defer k.enter().leave()
	if !k.isType(t) {
		return Value{k: k}
	}
	return k.coerce("Const", c, t)
}

// integer returns the number of an untyped integer, if that is known before it has a type.
func (x Value) integer() (int64, bool) {
	return int64(x.constant), x.typ == untypedInt && (x.pending == nil || x.pending.isExact)
}

// holds reports whether a scalar type has n among its values.
func (t Type) holds(n int64) bool {
	switch unused := 64 - t.bits(); {
	case t.is(floats | storageFloats):
		return t.Float(t.Bits(float64(n))) == float64(n) && float64(n) < 0x1p63 && int64(float64(n)) == n
	case t.is(signeds) || unused == 0:
		return n<<unused>>unused == n
	}
	return uint64(n)>>max(t.bits(), 1) == 0
}

// constant returns an [Int] or a [Float] as a scalar, or fails and returns nil.
func (k *Builder) constant(c Value, t Type) *ssa.Value {
	n, x := int64(c.constant), math.Float64frombits(c.constant)
	switch isFloat := t.is(floats | storageFloats); {
	case c.typ == untypedFloat && isFloat:
		if bits := t.Bits(x); math.IsInf(x, 0) || !math.IsInf(t.Float(bits), 0) {
			return k.f.Const(t.words(), bits)
		}
		k.failf("the constant %v is too large for %v", x, t)
	case c.typ == untypedFloat:
		k.failf("the constant Float(%v) cannot have the type %v (use Int)", x, t)
	case !t.holds(n):
		k.failf("the constant %d does not fit %v (use a type that holds it: To converts the other operands)", n, t)
	case isFloat:
		return k.f.Const(t.words(), t.Bits(float64(n)))
	default:
		return k.f.Const(t.words(), c.constant)
	}
	return nil
}

// A pending call is one of a method on constants alone, which lead to no Builder. It is made where its result is used.
type pending struct {
	method   func(xs []Value) Value
	operands []Value
	// typ is that of the operands, or 0 if it is the one in which the result is used.
	typ Type
	// isExact says that the Value has the result as an integer, which serves wherever the type holds it.
	isExact bool
}

// postpone returns the result of a method that has found no Builder. That has the operands' type if result is 0.
func postpone(takes class, result Type, method func(xs []Value) Value, xs ...Value) Value {
	t := untypedInt
	if takes == floats {
		t = untypedFloat
	}
	for _, x := range xs {
		if x.typ == 0 {
			return Value{}
		} else if x.typ.isValid() || x.typ == untypedFloat && t == untypedInt {
			t = x.typ
		}
	}
	p := &pending{method: method, operands: slices.Clone(xs)}
	switch {
	case t.isValid():
		p.typ = t
	case result != 0 && t == untypedInt:
		p.typ = I64
	case result != 0:
		p.typ = F64
	}
	if result = cmp.Or(result, t); !result.isUntyped() && (!result.isValid() || result.shape() != 0) {
		result = untypedInt // only scalars are pending under their own type
	}
	return Value{typ: result, pending: p}
}

// withExact gives a pending sum, difference or product of integers its result. So an index that is counted up in
// constants remains one that can be checked, and costs nothing however often it has been counted.
func (x Value) withExact(op func(a, b int64) int64, left, right Value) Value {
	const most = 1 << 31 // no product overflows
	if x.pending != nil {
		a, isLeft := left.integer()
		b, isRight := right.integer()
		x.constant, x.pending.isExact = uint64(op(a, b)), isLeft && isRight && min(a, b) >= -most && max(a, b) <= most
	}
	return x
}

type pendingKey struct {
	call *pending
	typ  Type
}

// resolve makes the call that x waits for, if there is one. An untyped result takes the scalar type t.
func (k *Builder) resolve(name string, x Value, t Type) Value {
	p := x.pending
	if p == nil {
		return x
	}
	if n, isKnown := x.integer(); isKnown && t.holds(n) {
		return k.coerce(name, Int(n), t)
	}
	if p.typ == 0 && t.is(storageFloats) {
		return k.resolve(name, x, F32).To(t)
	}
	key := pendingKey{p, cmp.Or(p.typ, t)}
	if known, ok := k.resolved[key]; ok && (known.scope == nil || !known.scope.hasEnded) {
		return known
	}
	if k.checkSize(); k.resolving == maxPending {
		k.failf("%w: methods on constants alone are nested deeper than %d (give one a type with Const)", jit.ErrLimit, maxPending)
		k.closed = true
	}
	k.resolving++
	xs := make([]Value, len(p.operands))
	for i, operand := range p.operands {
		xs[i] = k.coerce(name, operand, key.typ)
	}
	result := p.method(xs)
	if k.resolving--; k.resolved == nil {
		k.resolved = map[pendingKey]Value{}
	}
	k.resolved[key] = result
	return result
}

// scalarOfSize returns the type that an untyped constant has if its bits are taken for so many bytes.
func scalarOfSize(x Value, bytes int) Type {
	n, isKnown := x.integer()
	types := [...]Type{U8, U16, U32, U64}
	switch {
	case x.typ == untypedFloat:
		types = [...]Type{F16, F16, F32, F64}
	case isKnown && n < 0:
		types = [...]Type{I8, I16, I32, I64}
	}
	return types[max(slices.IndexFunc(types[:], func(t Type) bool { return t.Size() == bytes }), 0)]
}
