package compute

import (
	"cmp"
	"iter"
	"math"

	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Buffer is an array in memory, whose elements are numbers or vectors. Read it with [Buffer.Load], and write it with
// [Builder.Store]. An index has any integer type, and counts elements. On a GPU nothing checks it unless the buffer is
// [Buffer.Bounded].
//
// If the index is a vector or a tile, each of its elements selects one element of the buffer, as in a gather or a
// scatter.
type Buffer struct {
	base     Value // a U64, or a U32 in LDS and scratch memory
	count    Value // of a bounded one
	where    Value
	resource *ssa.Value
	length   int // where it is known, or 0
	extent
	array    uint16 // as in [ssa.Access]
	elem     Type
	align    uint8 // of a global address
	space    jit.Space
	scope    jit.Scope
	isMasked bool
}

// Buffer declares the kernel's next argument as the address of an array in global memory.
func (k *Builder) Buffer(name string, elem Type) Buffer {
	defer k.enter().leave()
	if !k.isElement(elem) {
		return k.noBuffer()
	}
	return k.BufferAt(k.arg(name, U64, jit.Pointer), elem)
}

// BufferAt returns the array in global memory at an address. The address is a U64, and must be a multiple of the size
// of elem's scalar type.
func (k *Builder) BufferAt(address Value, elem Type) Buffer {
	defer k.enter().leave()
	if address = k.coerce("BufferAt", address, U64); address.typ == 0 || !k.isElement(elem) {
		return k.noBuffer()
	}
	return Buffer{base: address, extent: extent{region: k.region(regionKey{start: address.parts[0]})}, elem: elem, align: uint8(elem.Elem().Size()), space: jit.Global}
}

// LDS returns a new array of n elements, which the work-items of a work-group share. They start with no value.
func (k *Builder) LDS(elem Type, n int) Buffer { return k.reserve(jit.LDS, &k.f.LDSBytes, elem, n) }

// Scratch returns a new array of n elements, which each work-item has to itself. They start with no value.
func (k *Builder) Scratch(elem Type, n int) Buffer {
	return k.reserve(jit.Scratch, &k.f.ScratchBytes, elem, n)
}

func (k *Builder) reserve(space jit.Space, used *int, elem Type, n int) Buffer {
	defer k.enterBelow().leave()
	limit := mir.MaxScratch
	if !k.isElement(elem) {
		return k.noBuffer()
	}
	if space == jit.LDS {
		limit = kernelcode.MaxLDS(k.Target())
	}
	start := (*used + widestAccess - 1) / widestAccess * widestAccess
	if n < 1 {
		k.failf("an array cannot have %d elements", n)
		return k.noBuffer()
	}
	if n > (limit-start)/elem.Size() {
		k.failf("%w: %d elements of %v after %d bytes are more than the %d bytes of %v that a kernel can have", jit.ErrLimit, n, elem, start, limit, space)
		return k.noBuffer()
	}
	*used, k.f.Arrays = start+n*elem.Size(), append(k.f.Arrays, ssa.Array{Space: space, Bytes: n * elem.Size(), Line: k.f.Line})
	return Buffer{base: k.scalar(U32, k.word(uint64(start))), array: uint16(len(k.f.Arrays)), length: n, elem: elem, align: 1, space: space}
}

// Data adds a table or a variable to the kernel's code object, and returns it as an array.
func (k *Builder) Data(d *jit.Data, elem Type) Buffer {
	defer k.enter().leave()
	if d == nil {
		k.failf("the Data is nil")
	}
	if d == nil || !k.isElement(elem) {
		return k.noBuffer()
	}
	b := Buffer{length: max(d.Size, len(d.Bytes)) / elem.Size(), elem: elem, align: 1, space: jit.Constant}
	if d.Writable {
		b.space, b.region = jit.Global, k.region(regionKey{data: d})
	}
	o := ssa.Operation{Op: ssa.Address, Words: 2, Imm: uint64(len(k.f.Data)), Access: ssa.Access{Align: uint8(min(cmp.Or(d.Align, widestAccess), widestAccess))}}
	b.base, k.f.Data = k.scalar(U64, k.add(o)), append(k.f.Data, d)
	return b
}

// widestAccess is the most bytes that one instruction moves.
const widestAccess = 16

func (k *Builder) noBuffer() Buffer { return Buffer{base: Value{k: k}} }

func (k *Builder) isElement(t Type) bool {
	if k.isType(t) && (t.is(booleans) || t.isTile()) {
		k.failf("the elements of an array are numbers or vectors of them, not %v", t)
		return false
	}
	return t.isValid() && !k.closed
}

// Elem returns the type of the buffer's elements.
func (b Buffer) Elem() Type { return b.elem }

// use is a public method of a buffer. It runs only if b can be used.
func (b *Buffer) use(method func(k *Builder), operands ...Value) {
	k := cmp.Or(b.base.k, builderOf(operands...))
	if k == nil {
		return
	}
	defer k.enterBelow().leave()
	if k.canUse(b) {
		method(k)
	}
}

// canUse reports whether b can be used here, and fails if not.
func (k *Builder) canUse(b *Buffer) bool {
	if b.base.k == nil {
		k.failf("the Buffer is the zero Buffer (make one with Builder.Buffer, LDS or Scratch)")
		return false
	}
	return k.owns(b.base) && (!b.isMasked || k.owns(b.where))
}

// view is a public method that returns b with a change, unless that fails.
func (b *Buffer) view(change func(k *Builder) bool) Buffer {
	result := Buffer{base: Value{k: b.base.k}}
	b.use(func(k *Builder) {
		if change(k) {
			result = *b
		}
	})
	return result
}

func (k *Builder) isUnbounded(name string, b *Buffer) bool {
	if b.resource != nil {
		k.failf("%s cannot change a bounded buffer (call it before Bounded)", name)
	}
	return b.resource == nil
}

// From returns the part of the buffer from element i on.
func (b Buffer) From(i Value) Buffer {
	return b.view(func(k *Builder) bool {
		if i = k.index("From", i); i.typ.shape() != 0 {
			i = k.failf("From takes one index, not %v", i.typ)
		}
		if i.typ == 0 || !k.isUnbounded("From", &b) {
			return false
		}
		b.base, b.length = k.scalar(b.base.typ, k.address(&b, i)), 0
		if start := i.parts[0]; b.space == jit.Global && (start.Op != ssa.Const || start.Imm != 0) {
			b.region = k.region(regionKey{whole: b.region, start: start, stride: b.elem.Size()})
		}
		return true
	})
}

// As returns the same memory with elements of another type. This is the fastest way to access vectors in LDS, since
// their addresses are then known to be aligned.
func (b Buffer) As(elem Type) Buffer {
	return b.view(func(k *Builder) bool {
		if !k.isElement(elem) || !k.isUnbounded("As", &b) {
			return false
		}
		b.length, b.elem, b.align = b.length*b.elem.Size()/elem.Size(), elem, min(b.align, uint8(elem.Elem().Size()))
		return true
	})
}

// ReadOnly promises that nothing writes a buffer in global memory while the kernel runs. Its loads can then move past
// stores and barriers, and use the scalar cache. It is an error to load through the result in a kernel that also
// writes through b, or through a part of b. If only a part is read-only, select it first with [Buffer.From] or
// [Buffer.Bounded].
func (b Buffer) ReadOnly() Buffer {
	if b.space == jit.Global {
		b.space, b.promisesPart = jit.Constant, b.resource != nil
	}
	return b
}

// Coherent returns the buffer with loads and stores that bypass the caches which are not shared within a scope; see
// [jit.Address.Coherent]. They must be of numbers with 32 or 64 bits.
func (b Buffer) Coherent(within jit.Scope) Buffer {
	b.scope = within
	return b
}

// Bounded returns the first n elements of a buffer in global memory, and has the hardware check each index: outside
// those elements a load gives zero, and a store does nothing. n and the buffer's start must be the same in all lanes
// of a wave. The bound is at most 2³¹ elements, and on gfx8 at most 4 GiB.
func (b Buffer) Bounded(n Value) Buffer {
	return b.view(func(k *Builder) bool {
		switch n = k.index("Bounded", n); {
		case n.typ == 0 || !k.isUnbounded("Bounded", &b):
			return false
		case n.typ.shape() != 0 || b.base.typ != U64:
			k.failf("Bounded takes one length, and a buffer in global memory")
			return false
		case n.typ.is(signeds):
			n = n.Max(Int(0))
		}
		if n.typ.bits() < 64 {
			n = n.To(U32)
		}
		b.count, b.length = n.Min(Int(1<<31)).To(U32), 0
		b.resource = k.add(ssa.Operation{Op: ssa.Resource, Words: 4, Imm: uint64(b.elem.Size())}, b.base.parts[0], b.count.parts[0])
		b.base.scope = k.scope
		return true
	})
}

// Where returns the buffer with a condition on each access: where that is false, a load gives zero, and a store does
// nothing. The condition is one Bool, or has a Bool for each element of the index. On a [Buffer.Bounded] buffer it
// costs no branch.
func (b Buffer) Where(cond Value) Buffer {
	return b.view(func(k *Builder) bool {
		if cond = k.coerce("Where", cond, Bool.shaped(cond.typ.shape())); b.isMasked {
			cond = cond.And(b.where)
		}
		b.where, b.isMasked = cond, true
		return cond.typ != 0
	})
}

// index checks an index, and gives a constant a type.
func (k *Builder) index(name string, i Value) Value {
	switch n, isKnown := i.integer(); {
	case isKnown && n >= 0 && n <= math.MaxUint32:
		return k.coerce(name, i, U32)
	case i.typ == untypedInt:
		return k.coerce(name, i, I64)
	case !k.owns(i):
		return Value{k: k}
	case !i.typ.is(integers):
		return k.failf("%s takes an integer, not %v", name, i.typ)
	}
	return k.resolve(name, i, i.typ)
}

// address returns that of the element with a scalar index.
func (k *Builder) address(b *Buffer, i Value) *ssa.Value {
	base, index, size := b.base.parts[0], i.parts[0], uint64(b.elem.Size())
	if base.Words == 2 && index.Words == 1 && (size > 1 || i.typ.is(signeds)) {
		return k.add(ssa.Operation{Op: bySign(i.typ, ssa.MadWideS, ssa.MadWideU), Words: 2}, index, k.word(size), base)
	}
	return k.op(ssa.Add, base, k.with(ssa.Mul, k.resize(index, base.Words, false), size))
}

// Load returns the element at an index.
func (b Buffer) Load(i Value) Value {
	if k := b.base.k; k != nil {
		defer k.enter().leave() // here the caller is found soonest
	}
	return b.LoadVector(i, 1)
}

// LoadVector returns the vector of the n elements that start at an index. Unless n is 1, the elements of the buffer
// must be scalars.
func (b Buffer) LoadVector(i Value, n int) Value {
	result := Value{k: cmp.Or(b.base.k, i.k)}
	b.use(func(k *Builder) {
		t := b.elem
		if n != 1 {
			t = t.Vector(n)
		}
		if i, t = k.reach("Load", &b, i, t); t == 0 {
			return
		}
		if i.typ.shape() == 0 {
			result = k.loadWhere(&b, i, t, b.where)
			return
		}
		result = k.each(t, func(j int) *ssa.Value { return k.loadWhere(&b, k.at(i, j), b.elem, k.at(b.where, j)).parts[0] })
	}, i)
	return result
}

// Store writes x to the element at an index. If x is a vector and the elements are scalars, it fills consecutive
// elements from that index on.
func (k *Builder) Store(b Buffer, i, x Value) {
	defer k.enter().leave()
	if !k.canUse(&b) {
		return
	}
	t := b.elem
	if x.typ.Elem() == t && !x.typ.isTile() && i.typ.shape() == 0 {
		t = x.typ
	}
	if i, t = k.reach("Store", &b, i, t); t == 0 || !k.isWritable(&b) {
		return
	}
	switch x = k.coerce("Store", x, t); {
	case x.typ == 0:
	case i.typ.shape() == 0:
		k.storeWhere(&b, i, x, b.where)
	default:
		for j := range k.length(t) {
			k.storeWhere(&b, k.at(i, j), k.at(x, j), k.at(b.where, j))
		}
	}
}

// at returns a lane's element j of a vector or a tile. A scalar stands for each, and an absent value stays so.
func (k *Builder) at(x Value, j int) Value {
	if x.typ.shape() == 0 {
		return x
	}
	return k.scalar(x.typ.Elem(), k.element(&x, j))
}

func (k *Builder) isWritable(b *Buffer) bool {
	if b.space == jit.Constant {
		k.failf("the buffer is read-only")
		return false
	}
	k.noteWrite(b.region)
	return true
}

// reach checks an access of a type. It returns the index, and the type of all that is accessed, or 0.
func (k *Builder) reach(name string, b *Buffer, i Value, t Type) (Value, Type) {
	constant, isConstant := i.integer()
	if i = k.index(name, i); i.typ == 0 || !k.isType(t) {
		return i, 0
	}
	count := t.Size() / b.elem.Size()
	if count > 1 && i.typ.shape() == 0 && (b.resource != nil || b.where.typ.shape() != 0) { // each element has its own check
		first := i.To(bySign(i.typ, I64, U64))
		i, t = k.each(first.typ.shaped(t.shape()), func(j int) *ssa.Value { return k.with(ssa.Add, first.parts[0], uint64(j)) }), b.elem
	}
	switch {
	case isConstant && b.length > 0 && (constant < 0 || constant > int64(b.length-count)):
		k.failf("%s of %v at %d is outside the array's %d elements", name, t, constant, b.length)
	case i.typ.shape() != 0 && t.shape() != 0:
		k.failf("an index of %v reaches one number for each of its elements, not %v", i.typ, t)
	case b.where.typ.shape() != 0 && b.where.typ.shape() != i.typ.shape():
		k.failf("the buffer's condition is %v, and the index %v", b.where.typ, i.typ)
	case b.scope != 0 && (t.shape() != 0 || t.bits() < 32 || b.resource != nil):
		k.failf("a coherent access is of one number with 32 or 64 bits, in a buffer that is not bounded")
	case i.typ.shape() != 0:
		return i, t.shaped(i.typ.shape())
	default:
		return i, t
	}
	return i, 0
}

// place is where an access goes: an address, or a resource and an index.
type place struct {
	*Buffer
	args [2]*ssa.Value
}

// locate applies the condition of a bounded buffer, by an index that is out of its range.
func (k *Builder) locate(b *Buffer, i, where Value) place {
	if b.resource == nil {
		return place{b, [2]*ssa.Value{k.address(b, i)}}
	}
	index, outside := i.parts[0], k.word(math.MaxUint32)
	if index.Words == 2 {
		index = k.pick(k.isSet(k.top(index)), outside, k.part(index, 0, 1))
	}
	if b.isMasked {
		index = k.pick(where.parts[0], index, outside)
	}
	return place{b, [2]*ssa.Value{b.resource, index}}
}

// access loads so many bytes from an offset on, or stores data there.
func (k *Builder) access(p place, t Type, offset, bytes int, data *ssa.Value) *ssa.Value {
	o := ssa.Operation{Access: ssa.Access{Space: p.space, Bytes: uint8(bytes), Align: p.align, Scope: p.scope, Array: p.array}}
	ops, args := [...]ssa.Op{ssa.LoadRecord, ssa.StoreRecord}, append(make([]*ssa.Value, 0, 3), p.args[:]...)
	switch {
	case p.resource != nil:
		o.Imm = uint64(offset)
	case p.scope != 0:
		ops, args = [...]ssa.Op{ssa.AtomicLoad, ssa.AtomicStore}, args[:1]
	default:
		if ops, args = [...]ssa.Op{ssa.Load, ssa.Store}, args[:1]; offset != 0 {
			args[0] = k.with(ssa.Add, args[0], uint64(offset))
		}
	}
	if o.Op = ops[1]; data != nil {
		return k.add(o, append(args, data)...)
	}
	if p.space == jit.Constant {
		k.noteReadOnlyLoad(p.extent)
	}
	o.Op, o.Words, o.IsFloat, o.Signed = ops[0], uint8(bytes+3)/4, !t.is(integers) || t.shape() != 0, t == I8 || t == I16
	return k.add(o, args...)
}

// pieces yields the offset and the size of each access that so many bytes take.
func pieces(bytes int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < bytes; {
			size := min(bytes-at, widestAccess) &^ 3
			if size == 0 {
				size = min(bytes-at, 2)
			}
			if !yield(at, size) {
				return
			}
			at += size
		}
	}
}

func (k *Builder) loadWhere(b *Buffer, i Value, t Type, where Value) Value {
	p := k.locate(b, i, where)
	if !b.isMasked || b.resource != nil {
		return k.load(p, t)
	}
	result := k.Var(k.Const(t, Int(0)))
	k.If(where, func() { k.Set(result, k.load(p, t)) })
	return result.Get()
}

func (k *Builder) load(p place, t Type) Value {
	if t.shape() == 0 {
		return k.scalar(t, k.access(p, t, 0, t.Size(), nil))
	}
	words := k.newParts(k.wordCount(t))
	for at, size := range pieces(t.Size()) {
		if v := k.access(p, t, at, size, nil); at%4 == 0 {
			copy(words[at/4:], k.split(v))
		} else {
			words[at/4] = k.op(ssa.Or, words[at/4], k.with(ssa.Shl, v, 16))
		}
	}
	return k.fromWords(t, words)
}

func (k *Builder) storeWhere(b *Buffer, i, x, where Value) {
	p := k.locate(b, i, where)
	if !b.isMasked || b.resource != nil {
		k.store(p, x)
	} else {
		k.If(where, func() { k.store(p, x) })
	}
}

func (k *Builder) store(p place, x Value) {
	if x.typ.shape() == 0 {
		k.access(p, x.typ, 0, x.typ.Size(), x.parts[0])
		return
	}
	words := k.wordsOf(x)
	for at, size := range pieces(x.typ.Size()) {
		data := k.pack(words[at/4 : (at+size+3)/4]...)
		if at%4 != 0 {
			data = k.with(ssa.ShrU, data, 16)
		}
		k.access(p, x.typ, at, size, data)
	}
}

// Atomic applies an operation to the element at an index, and returns the old value of that element. Integers of 32
// or 64 bits take every operation, and [jit.AtomicMin] and [jit.AtomicMax] are signed if the type is. An F32 or an
// F64 takes those two, [jit.AtomicAdd] and [jit.AtomicSwap]. An atomic orders no other access: see [Builder.Release].
func (k *Builder) Atomic(op jit.AtomicOp, b Buffer, i, x Value) Value {
	switch t := b.elem; {
	case t.is(unsigneds) && op == jit.AtomicMin:
		op = jit.AtomicMinU
	case t.is(unsigneds) && op == jit.AtomicMax:
		op = jit.AtomicMaxU
	}
	return k.atomic("Atomic", &b, ssa.Operation{Op: ssa.Atomic, Access: ssa.Access{Update: op}, Float: ssa.Float{IsFloat: b.elem.is(floats) && op != jit.AtomicSwap}}, i, x)
}

// CompareSwap stores x at an index if the element there has the bits of expected, and returns the old value of that
// element; see [Builder.Atomic].
func (k *Builder) CompareSwap(b Buffer, i, expected, x Value) Value {
	return k.atomic("CompareSwap", &b, ssa.Operation{Op: ssa.CompareSwap}, i, x, expected)
}

func (k *Builder) atomic(name string, b *Buffer, o ssa.Operation, i Value, xs ...Value) Value {
	defer k.enterBelow().leave()
	if !k.canUse(b) {
		return Value{k: k}
	}
	t := b.elem
	if i = k.index(name, i); i.typ == 0 || !k.isWritable(b) {
		return Value{k: k}
	}
	if t.shape()|i.typ.shape()|b.where.typ.shape() != 0 || t.bits() < 32 || b.space == jit.Scratch {
		return k.failf("%s takes one number of 32 or 64 bits, in global memory or LDS", name)
	}
	args := []*ssa.Value{k.address(b, i)}
	for _, x := range xs {
		if x = k.coerce(name, x, t); x.typ == 0 {
			return Value{k: k}
		}
		args = append(args, x.parts[0])
	}
	o.Words, o.Space, o.Bytes, o.Scope, o.Array = t.words(), b.space, uint8(t.Size()), cmp.Or(b.scope, jit.Device), b.array
	if !b.isMasked && b.resource == nil {
		return k.scalar(t, k.add(o, args...))
	}
	old, where := k.Var(k.Const(t, Int(0))), b.where
	if b.resource != nil {
		where = k.scalar(Bool, k.compare(jit.LtU, k.locate(b, i, b.where).args[1], b.count.parts[0]))
	}
	k.If(where, func() { k.Set(old, k.scalar(t, k.add(o, args...))) })
	return old.Get()
}
