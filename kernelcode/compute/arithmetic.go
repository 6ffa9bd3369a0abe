package compute

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Add returns x + y. Integers wrap, and floats are rounded to the nearest.
func (x Value) Add(y Value) Value {
	return applyPacked("Add", numbers, isa.V_PK_ADD_F16, add, x, y).withExact(func(a, b int64) int64 { return a + b }, x, y)
}

// Sub returns x - y.
func (x Value) Sub(y Value) Value {
	if k := builderOf(x, y); k != nil && k.packs(x, y) {
		defer k.enter().leave()
		if xs := []Value{x, y}; k.unify("Sub", numbers, xs) != 0 {
			return xs[0].Add(xs[1].Neg())
		}
		return Value{k: k}
	}
	return apply("Sub", numbers, 0, subtract, x, y).withExact(func(a, b int64) int64 { return a - b }, x, y)
}

// Mul returns x * y.
func (x Value) Mul(y Value) Value {
	return applyPacked("Mul", numbers, isa.V_PK_MUL_F16, multiply, x, y).withExact(func(a, b int64) int64 { return a * b }, x, y)
}

// FMA returns x*y + z for floats, rounded once. For a [BF16] it is rounded to an [F32] first.
func (x Value) FMA(y, z Value) Value {
	return applyPacked("FMA", floats, isa.V_PK_FMA_F16, fusedMultiplyAdd, x, y, z)
}

// Div returns x / y. Floats are correctly rounded, and integers are truncated toward zero. An integer divided by zero
// gives an unspecified number.
func (x Value) Div(y Value) Value { return apply("Div", numbers, 0, divide, x, y) }

// Rem returns x % y for integers, with the sign of x as in Go.
func (x Value) Rem(y Value) Value {
	return apply("Rem", integers, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		return k.field(t, k.op(ssa.Sub, e[0], k.op(ssa.Mul, k.op(bySign(t, ssa.DivS, ssa.DivU), e[0], e[1]), e[1])), 0)
	}, x, y)
}

// Neg returns -x.
func (x Value) Neg() Value {
	if k := x.k; k != nil && x.typ.Elem() == F16 && x.typ.shape() != 0 {
		defer k.enter().leave()
		return x.As(U16.shaped(x.typ.shape())).Xor(Int(1 << 15)).As(x.typ)
	}
	return apply("Neg", numbers, 0, negate, x).withExact(func(a, _ int64) int64 { return -a }, x, x)
}

// Abs returns the magnitude of x. The most negative signed integer stays as it is.
func (x Value) Abs() Value {
	return apply("Abs", numbers, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		switch {
		case t.is(floats):
			return k.withSign(ssa.And, t, e[0])
		case t.is(unsigneds):
			return e[0]
		}
		return greatest(k, t, operands{e[0], negate(k, t, e)})
	}, x)
}

// Min returns the lesser of x and y. For floats, -0 is less than 0, and the result is a NaN only if both operands
// are.
func (x Value) Min(y Value) Value { return apply("Min", numbers, 0, least, x, y) }

// Max returns the greater of x and y; see [Value.Min].
func (x Value) Max(y Value) Value { return apply("Max", numbers, 0, greatest, x, y) }

// Floor rounds a float down to a whole number.
func (x Value) Floor() Value {
	return apply("Floor", floats, 0, floatOp{F32: isa.V_FLOOR_F32, F64: isa.V_FLOOR_F64}.operation, x)
}

// Ceil rounds a float up to a whole number.
func (x Value) Ceil() Value {
	return apply("Ceil", floats, 0, floatOp{F32: isa.V_CEIL_F32, F64: isa.V_CEIL_F64}.operation, x)
}

// Trunc rounds a float toward zero to a whole number.
func (x Value) Trunc() Value {
	return apply("Trunc", floats, 0, floatOp{F32: isa.V_TRUNC_F32, F64: isa.V_TRUNC_F64}.operation, x)
}

// RoundToEven rounds a float to the nearest whole number, and a tie to the even one.
func (x Value) RoundToEven() Value {
	return apply("RoundToEven", floats, 0, floatOp{F32: isa.V_RNDNE_F32, F64: isa.V_RNDNE_F64}.operation, x)
}

// Copysign returns the magnitude of the float x with the sign of y.
func (x Value) Copysign(y Value) Value {
	return apply("Copysign", floats, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		o := ssa.Operation{Op: ssa.Machine, Inst: isa.V_BFI_B32, Words: 1, Float: ssa.Float{IsFloat: true}}
		return k.withTop(e[0], k.add(o, k.word(topSign(t)-1), k.top(e[0]), k.top(e[1])))
	}, x, y)
}

// And returns x & y for integers, and x && y for booleans.
func (x Value) And(y Value) Value { return bitwise("And", ssa.And, x, y) }

// Or returns x | y for integers, and x || y for booleans.
func (x Value) Or(y Value) Value { return bitwise("Or", ssa.Or, x, y) }

// Xor returns x ^ y for integers, and x != y for booleans.
func (x Value) Xor(y Value) Value { return bitwise("Xor", ssa.Xor, x, y) }

// Not returns ^x for an integer, and !x for a boolean.
func (x Value) Not() Value {
	return apply("Not", integers|booleans, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		return k.field(t, k.with(ssa.Xor, e[0], 1<<64-1), 0)
	}, x)
}

// Shl returns x << n for integers of one type. n counts modulo the bits of that type.
func (x Value) Shl(n Value) Value {
	return apply("Shl", integers, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		return k.field(t, k.op(ssa.Shl, e[0], k.shiftCount(t, e[1])), 0)
	}, x, n)
}

// Shr returns x >> n, which keeps the sign of a signed type; see [Value.Shl].
func (x Value) Shr(n Value) Value {
	return apply("Shr", integers, 0, func(k *Builder, t Type, e operands) *ssa.Value {
		return k.op(bySign(t, ssa.ShrS, ssa.ShrU), e[0], k.shiftCount(t, e[1]))
	}, x, n)
}

// OnesCount returns how many bits of an integer are set, as a [U32].
func (x Value) OnesCount() Value {
	return apply("OnesCount", integers, U32, func(k *Builder, t Type, e operands) *ssa.Value {
		if t.bits() == 64 {
			return k.op(ssa.Add, k.op(ssa.PopCount, k.part(e[0], 0, 1)), k.op(ssa.PopCount, k.top(e[0])))
		}
		return k.op(ssa.PopCount, k.with(ssa.And, e[0], 1<<t.bits()-1))
	}, x)
}

// Eq returns the [Bool] x == y. As in Go, a NaN is unequal to everything, and neither less nor greater.
func (x Value) Eq(y Value) Value { return relate("Eq", numbers|booleans, jit.Eq, x, y) }

// Ne returns x != y.
func (x Value) Ne(y Value) Value { return relate("Ne", numbers|booleans, jit.Ne, x, y) }

// Lt returns x < y.
func (x Value) Lt(y Value) Value { return relate("Lt", numbers, jit.Lt, x, y) }

// Le returns x <= y.
func (x Value) Le(y Value) Value { return relate("Le", numbers, jit.Le, x, y) }

// Gt returns x > y.
func (x Value) Gt(y Value) Value { return relate("Gt", numbers, jit.Gt, x, y) }

// Ge returns x >= y.
func (x Value) Ge(y Value) Value { return relate("Ge", numbers, jit.Ge, x, y) }

// Select returns yes where the boolean x is true, and no elsewhere. x is a scalar, or has an element for each of
// theirs. At least one of yes and no must have a type. To get 1 or 0 from x, use [Value.To] instead.
func (x Value) Select(yes, no Value) Value {
	k, xs := builderOf(x, yes, no), []Value{yes, no}
	if k == nil {
		return postpone(anything, 0, func(xs []Value) Value { return x.Select(xs[0], xs[1]) }, yes, no)
	}
	defer k.enter().leave()
	t := k.unify("Select", anything, xs)
	if t.shape() == 0 && t != 0 && x.typ.isValid() {
		t = t.shaped(x.typ.shape())
		xs[0], xs[1] = k.coerce("Select", xs[0], t), k.coerce("Select", xs[1], t)
	}
	if t == 0 {
		return Value{k: k}
	}
	if x = k.coerce("Select", x, Bool.shaped(t.shape())); x.typ == 0 {
		return x
	}
	return k.zip(t, t.Elem(), func(k *Builder, _ Type, e operands) *ssa.Value { return k.pick(e[0], e[1], e[2]) }, x, xs[0], xs[1])
}

// Dot returns sum plus the dot product of two vectors. The sum is an F32 for vectors of F16, an I32 for those of I8,
// and a U32 for those of U8. It uses the target's dot-product instructions, so the last bits of a float differ
// between targets, and gfx90a treats denormal halves as zero.
func (x Value) Dot(y, sum Value) Value {
	k, xs := builderOf(x, y, sum), []Value{x, y}
	if k == nil {
		return postpone(anything, 0, func(xs []Value) Value { return x.Dot(y, xs[0]) }, sum)
	}
	defer k.enter().leave()
	t := k.unify("Dot", numbers, xs)
	dots := [...]struct {
		sum  Type
		inst isa.Op
	}{F16: {F32, isa.V_DOT2_F32_F16}, I8: {I32, isa.V_DOT4_I32_I8}, U8: {U32, isa.V_DOT4_U32_U8}, F64: {}}
	if t == 0 {
		return Value{k: k}
	}
	dot, done := dots[t.Elem()], 0
	if dot.sum == 0 || t.shape() == 0 || t.isTile() {
		return k.failf("Dot takes vectors of f16, i8 or u8, not %v", t)
	}
	if sum = k.coerce("Dot", sum, dot.sum); sum.typ != 0 && dot.inst.On(k.Target()) {
		a, b := k.wordsOf(xs[0]), k.wordsOf(xs[1])
		for i := range t.Size() / 4 {
			sum, done = k.scalar(dot.sum, k.opaque(dot.inst, 1, dot.sum == F32, a[i], b[i], sum.parts[0])), done+32/t.bits()
		}
	}
	for i := done; i < t.Len(); i++ {
		if a, b := xs[0].At(i).To(dot.sum), xs[1].At(i).To(dot.sum); dot.sum == F32 {
			sum = a.FMA(b, sum)
		} else {
			sum = a.Mul(b).Add(sum)
		}
	}
	return sum
}

// packs reports whether one of the values is a vector of halves, and the target computes two of those at once.
func (k *Builder) packs(xs ...Value) bool {
	for i := range xs {
		if t := xs[i].typ; t.Elem() == F16 && t.shape() != 0 && t.Len()%2 == 0 {
			return k.Target().Has(isa.PackedMath)
		}
	}
	return false
}

// applyPacked is apply for a method that has an instruction for two halves.
func applyPacked(name string, takes class, inst isa.Op, op operation, xs ...Value) Value {
	k := builderOf(xs...)
	if k == nil {
		return apply(name, takes, 0, op, xs...)
	}
	defer k.enterBelow().leave()
	if !k.packs(xs...) {
		return apply(name, takes, 0, op, xs...)
	}
	t := k.unify(name, takes, xs)
	if t == 0 {
		return Value{k: k}
	}
	var sources [3][]*ssa.Value
	for i, x := range xs {
		sources[i] = k.wordsOf(x)
	}
	words := k.newParts(len(sources[0]))
	for i := range words {
		var e operands
		for j := range xs {
			e[j] = sources[j][i]
		}
		words[i] = k.opaque(inst, 1, true, e[:len(xs)]...)
	}
	return k.fromWords(t, words)
}

// opaque returns the result of an instruction that takes its sources as they are in their registers.
func (k *Builder) opaque(inst isa.Op, words uint8, isFloat bool, sources ...*ssa.Value) *ssa.Value {
	return k.add(ssa.Operation{Op: ssa.Machine, Inst: inst, Words: words, Float: ssa.Float{IsFloat: isFloat, Opaque: true}}, sources...)
}

func bitwise(name string, op ssa.Op, x, y Value) Value {
	k, xs := builderOf(x, y), []Value{x, y}
	if k == nil {
		return postpone(anything, 0, func(xs []Value) Value { return bitwise(name, op, xs[0], xs[1]) }, x, y)
	}
	defer k.enterBelow().leave()
	t := k.unify(name, integers|booleans, xs)
	switch {
	case t == 0:
		return Value{k: k}
	case xs[0].packed || xs[1].packed:
		a, b, words := k.wordsOf(xs[0]), k.wordsOf(xs[1]), k.newParts(k.wordCount(t))
		for i := range words {
			words[i] = k.op(op, a[i], b[i])
		}
		return k.fromWords(t, words)
	}
	return k.zip(t, t.Elem(), func(k *Builder, _ Type, e operands) *ssa.Value { return k.op(op, e[0], e[1]) }, xs...)
}

func bySign[T any](t Type, signed, unsigned T) T {
	if t.is(signeds) {
		return signed
	}
	return unsigned
}

func (k *Builder) shiftCount(t Type, n *ssa.Value) *ssa.Value {
	if t.bits() < 32 {
		return k.with(ssa.And, n, uint64(t.bits()-1))
	}
	return k.part(n, 0, 1)
}

func (k *Builder) isSet(v *ssa.Value) *ssa.Value { return k.compare(jit.Ne, v, k.f.Const(v.Words, 0)) }

// top returns the word that has the sign.
func (k *Builder) top(v *ssa.Value) *ssa.Value { return k.part(v, int(v.Words)-1, 1) }

func (k *Builder) withTop(v, top *ssa.Value) *ssa.Value {
	if v.Words == 1 {
		return top
	}
	return k.pack(k.part(v, 0, 1), top)
}

func topSign(t Type) uint64 { return 1 << (min(t.bits(), 32) - 1) }

// withSign flips the sign of a float with Xor, or clears it with And.
func (k *Builder) withSign(op ssa.Op, t Type, x *ssa.Value) *ssa.Value {
	mask := topSign(t)
	if op == ssa.And {
		mask--
	}
	return k.withTop(x, k.with(op, k.top(x), mask))
}

// floatOp is an instruction for each type of float that has one. The others are computed as singles.
type floatOp [F64 + 1]isa.Op

func (o floatOp) operation(k *Builder, t Type, e operands) *ssa.Value { return k.float(&o, t, t, e) }

// float returns the result of an instruction whose sources all are floats of the type t.
func (k *Builder) float(o *floatOp, result, t Type, e operands) *ssa.Value {
	n := 0
	for n < len(e) && e[n] != nil {
		n++
	}
	if o[t] != 0 {
		return k.machine(o[t], result, t, 1<<n-1, e[:n]...)
	}
	for i := range n {
		e[i] = k.toSingle(t, e[i])
	}
	if result == Bool {
		return k.float(o, Bool, F32, e)
	}
	return k.fromSingle(t, k.float(o, F32, F32, e))
}

// machine returns the result of an instruction. Those of its sources that have a bit in floatSources are of the type t.
func (k *Builder) machine(inst isa.Op, result, t Type, floatSources uint8, sources ...*ssa.Value) *ssa.Value {
	f := ssa.Float{Sources: floatSources, IsFloat: result.is(floats)}
	if t == F16 {
		f.Half = floatSources
	}
	return k.add(ssa.Operation{Op: ssa.Machine, Inst: inst, Words: result.words(), Float: f}, sources...)
}

func add(k *Builder, t Type, e operands) *ssa.Value {
	if t.is(integers) {
		return k.field(t, k.op(ssa.Add, e[0], e[1]), 0)
	}
	return k.float(&floatOp{F16: isa.V_ADD_F16, F32: isa.V_ADD_F32, F64: isa.V_ADD_F64}, t, t, e)
}

func subtract(k *Builder, t Type, e operands) *ssa.Value {
	switch {
	case t.is(integers):
		return k.field(t, k.op(ssa.Sub, e[0], e[1]), 0)
	case t == F64:
		return add(k, t, operands{e[0], k.withSign(ssa.Xor, t, e[1])})
	}
	return k.float(&floatOp{F16: isa.V_SUB_F16, F32: isa.V_SUB_F32}, t, t, e)
}

func negate(k *Builder, t Type, e operands) *ssa.Value {
	if t.is(floats) {
		return k.withSign(ssa.Xor, t, e[0])
	}
	return subtract(k, t, operands{k.f.Const(t.words(), 0), e[0]})
}

func multiply(k *Builder, t Type, e operands) *ssa.Value {
	if t.is(integers) {
		return k.field(t, k.op(ssa.Mul, e[0], e[1]), 0)
	}
	return k.float(&floatOp{F16: isa.V_MUL_F16, F32: isa.V_MUL_F32, F64: isa.V_MUL_F64}, t, t, e)
}

func fusedMultiplyAdd(k *Builder, t Type, e operands) *ssa.Value {
	o := floatOp{F16: isa.V_FMA_F16, F32: isa.V_FMA_F32, F64: isa.V_FMA_F64}
	if t == F16 && !o[F16].On(k.Target()) {
		o[F16] = isa.V_FMA_LEGACY_F16
	}
	return k.float(&o, t, t, e)
}

// divide takes narrow floats through singles, which have enough bits that rounding twice does no harm.
func divide(k *Builder, t Type, e operands) *ssa.Value {
	switch {
	case t.is(integers):
		return k.field(t, k.op(bySign(t, ssa.DivS, ssa.DivU), e[0], e[1]), 0)
	case t.bits() == 16:
		return k.fromSingle(t, divide(k, F32, operands{k.toSingle(t, e[0]), k.toSingle(t, e[1])}))
	}
	return k.add(ssa.Operation{Op: ssa.FloatDiv, Words: t.words(), Float: ssa.Float{IsFloat: true}}, e[0], e[1])
}

var (
	floatMin = floatOp{F16: isa.V_MIN_F16, F32: isa.V_MIN_F32, F64: isa.V_MIN_F64}
	floatMax = floatOp{F16: isa.V_MAX_F16, F32: isa.V_MAX_F32, F64: isa.V_MAX_F64}
)

func least(k *Builder, t Type, e operands) *ssa.Value {
	return k.extreme(t, &floatMin, bySign(t, ssa.MinS, ssa.MinU), jit.Lt, e)
}

func greatest(k *Builder, t Type, e operands) *ssa.Value {
	return k.extreme(t, &floatMax, bySign(t, ssa.MaxS, ssa.MaxU), jit.Gt, e)
}

func (k *Builder) extreme(t Type, ofFloats *floatOp, ofWords ssa.Op, wins jit.Relation, e operands) *ssa.Value {
	switch {
	case t == BF16:
		return k.with(ssa.ShrU, k.extreme(F32, ofFloats, ofWords, wins, operands{k.toSingle(t, e[0]), k.toSingle(t, e[1])}), 16)
	case t.is(floats):
		return k.float(ofFloats, t, t, operands{k.quiet(t, e[0]), k.quiet(t, e[1])})
	case t.bits() == 64:
		return k.pick(k.holds(t, wins, e), e[0], e[1])
	}
	return k.op(ofWords, e[0], e[1])
}

// quiet returns a float that is no signaling NaN, which before gfx12 would win a minimum. Arithmetic never gives one.
func (k *Builder) quiet(t Type, x *ssa.Value) *ssa.Value {
	isResult := x.Op == ssa.Machine && x.IsFloat && x.Sources != 0 && t != F16 && x.Half == 0 && x.Inst != isa.V_CVT_F16_F32 || t == F32 && x.Inst == isa.V_CVT_F32_F16
	if isResult || x.Op == ssa.Const && !math.IsNaN(t.Float(x.Imm)) || isa.V_MINIMUM_F32.On(k.Target()) {
		return x
	}
	return k.float(&floatMax, t, t, operands{x, x})
}

var floatRelations = [...]floatOp{
	jit.Eq: {F16: isa.V_CMP_EQ_F16, F32: isa.V_CMP_EQ_F32, F64: isa.V_CMP_EQ_F64},
	jit.Ne: {F16: isa.V_CMP_NEQ_F16, F32: isa.V_CMP_NEQ_F32, F64: isa.V_CMP_NEQ_F64},
	jit.Lt: {F16: isa.V_CMP_LT_F16, F32: isa.V_CMP_LT_F32, F64: isa.V_CMP_LT_F64},
	jit.Le: {F16: isa.V_CMP_LE_F16, F32: isa.V_CMP_LE_F32, F64: isa.V_CMP_LE_F64},
	jit.Gt: {F16: isa.V_CMP_GT_F16, F32: isa.V_CMP_GT_F32, F64: isa.V_CMP_GT_F64},
	jit.Ge: {F16: isa.V_CMP_GE_F16, F32: isa.V_CMP_GE_F32, F64: isa.V_CMP_GE_F64},
}

func relate(name string, takes class, r jit.Relation, x, y Value) Value {
	k, xs := builderOf(x, y), []Value{x, y}
	if k == nil {
		return postpone(takes, Bool, func(xs []Value) Value { return relate(name, takes, r, xs[0], xs[1]) }, x, y)
	}
	defer k.enterBelow().leave()
	t := k.unify(name, takes, xs)
	if t == 0 {
		return Value{k: k}
	}
	return k.zip(Bool.shaped(t.shape()), t.Elem(), func(k *Builder, t Type, e operands) *ssa.Value { return k.holds(t, r, e) }, xs...)
}

// holds compares two scalars. The relation is a signed one, whatever the type.
func (k *Builder) holds(t Type, r jit.Relation, e operands) *ssa.Value {
	switch {
	case t.is(floats):
		return k.float(&floatRelations[r], Bool, t, e)
	case t == Bool && r == jit.Ne:
		return k.op(ssa.Xor, e[0], e[1])
	case t == Bool:
		return k.with(ssa.Xor, k.op(ssa.Xor, e[0], e[1]), 1)
	case t.is(unsigneds) && r >= jit.Lt:
		r += jit.LtU - jit.Lt
	}
	return k.compare(r, e[0], e[1])
}
