package compute

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// scope is the body of a branch or a loop.
type scope struct {
	line     int32
	depth    int
	hasEnded bool
}

// loop has the blocks that Continue and Break lead to.
type loop struct{ next, end *ssa.Block }

// Var is a variable, of which each work-item has its own copy. It can be used until the end of the branch or the loop
// body in which it was made.
type Var struct {
	first Value
	cells []ssa.Variable
}

// Var returns a new variable, with the type and the value of x.
func (k *Builder) Var(x Value) Var {
	defer k.enter().leave()
	if !k.typed("Var", &x) {
		return Var{first: Value{k: k}}
	}
	v := Var{first: k.value(x.typ, nil)}
	for _, cell := range k.cellsOf(x) {
		v.cells = append(v.cells, k.f.NewVariable(cell.Words))
		k.f.Set(k.block, v.cells[len(v.cells)-1], cell)
	}
	return v
}

// cellsOf returns what the variables of the optimizer hold of x. The sums of matrices stay in one tuple of registers.
func (k *Builder) cellsOf(x Value) []*ssa.Value {
	switch {
	case x.typ == F32.Tile():
		return []*ssa.Value{k.pack(x.parts...)}
	case x.typ.bits() == 64:
		return x.parts
	}
	return k.wordsOf(x)
}

// Get returns what the variable holds now.
func (v Var) Get() Value {
	k, t := v.first.k, v.first.typ
	if k == nil {
		return Value{}
	}
	defer k.enter().leave()
	if !k.owns(v.first) {
		return Value{k: k}
	}
	cells := k.newParts(len(v.cells))
	for i, cell := range v.cells {
		cells[i] = k.f.Get(k.block, cell)
	}
	switch {
	case t == F32.Tile():
		return k.value(t, k.split(cells[0]))
	case t.bits() == 64 || t.shape() == 0 && t != Bool:
		return k.value(t, cells)
	}
	return k.fromWords(t, cells)
}

// Set gives a variable a new value, which must have its type.
func (k *Builder) Set(v Var, x Value) {
	defer k.enter().leave()
	if v.first.k == nil {
		k.failf("the Var is the zero Var (make one with Builder.Var)")
	}
	if !k.owns(v.first) {
		return
	}
	if x = k.coerce("Set", x, v.first.typ); x.typ != 0 {
		for i, cell := range k.cellsOf(x) {
			k.f.Set(k.block, v.cells[i], cell)
		}
	}
}

func (k *Builder) begin(b *ssa.Block) {
	k.block = b
	k.f.Begin(b)
}

// fallInto ends the block with a jump to b, and goes on there.
func (k *Builder) fallInto(b *ssa.Block) {
	k.block.Succs, k.block.Line = []*ssa.Block{b}, k.f.Line
	k.begin(b)
}

// jump goes to b. Nothing reaches what follows.
func (k *Builder) jump(b *ssa.Block) {
	k.block.Succs, k.block.Line = []*ssa.Block{b}, k.f.Line
	k.begin(k.f.NewBlock())
}

// jumpUnless goes to b where a condition does not hold. One that has failed is taken to be true.
func (k *Builder) jumpUnless(name string, cond Value, b *ssa.Block) {
	if cond.typ.isValid() && cond.typ != Bool {
		k.failf("the condition of %s is one bool, not %v (compare it)", name, cond.typ)
	} else if cond = k.coerce(name, cond, Bool); cond.typ != 0 {
		next := k.f.NewBlock()
		k.block.Cond, k.block.Succs, k.block.Line = cond.parts[0], []*ssa.Block{next, b}, k.f.Line
		k.begin(next)
	}
}

// nested runs a body in a scope of its own, and reports whether the builder still takes operations.
func (k *Builder) nested(body func()) bool {
	outer := k.scope
	if outer.depth >= maxNesting+k.depth-1 { // this package's own branches may go deeper
		k.failf("%w: branches and loops are nested deeper than %d", jit.ErrLimit, maxNesting)
		k.closed = true
	}
	if k.closed || body == nil {
		return !k.closed
	}
	depth, line := k.depth, k.f.Line
	if k.scope = (&scope{line: line, depth: outer.depth + 1}); depth == 1 {
		k.depth = 0 // the body is the user's
	}
	body()
	k.scope.hasEnded, k.scope, k.depth, k.f.Line = true, outer, depth, line
	return !k.closed
}

// If runs body for the work-items whose condition, a [Bool], is true.
func (k *Builder) If(cond Value, body func()) {
	defer k.enter().leave()
	k.ifElse(cond, body, nil)
}

// IfElse runs then for the work-items whose condition is true, and otherwise for the rest.
func (k *Builder) IfElse(cond Value, then, otherwise func()) {
	defer k.enter().leave()
	k.ifElse(cond, then, otherwise)
}

func (k *Builder) ifElse(cond Value, then, otherwise func()) {
	if k.closed {
		return
	}
	other, end := k.f.NewBlock(), k.f.NewBlock()
	if k.jumpUnless("If", cond, other); !k.nested(then) {
		return
	}
	k.block.Succs, k.block.Line = []*ssa.Block{end}, k.f.Line
	if k.begin(other); k.nested(otherwise) {
		k.fallInto(end)
	}
}

// Loop repeats body until each work-item has left through [Builder.Break] or [Builder.Return].
func (k *Builder) Loop(body func()) {
	defer k.enter().leave()
	k.loop(nil, func(loop) {
		if body != nil {
			body()
		}
	}, nil)
}

// While repeats body as long as a condition holds, which cond computes before each round.
func (k *Builder) While(cond func() Value, body func()) {
	defer k.enter().leave()
	if cond == nil {
		k.failf("While has no condition (use Loop)")
		return
	}
	line := k.f.Line
	k.loop(nil, func(l loop) {
		if met := cond(); !k.closed {
			k.f.Line = line
			k.jumpUnless("While", met, l.end)
		}
		if body != nil {
			body()
		}
	}, nil)
}

// For is Go's "for i := from; i < limit; i += step" on integers of one type, and wraps as Go does. If all three are
// untyped constants, i has the first of U32, I32 and I64 that holds them. It only counts up: for any other loop use
// [Builder.While].
func (k *Builder) For(from, limit, step Value, body func(i Value)) {
	defer k.enter().leave()
	xs := []Value{from, limit, step}
	if n, isKnown := step.integer(); isKnown && n <= 0 {
		xs[2] = k.failf("the step %d does not count up (use While)", n)
	}
	if areUntyped(xs) {
		xs[0] = k.coerce("For", from, counterType(xs))
	}
	t := k.unify("For", integers, xs)
	if t.shape() != 0 {
		t = k.failf("For counts scalars, not %v", t).typ
	}
	if t == 0 {
		xs[0] = Value{k: k}
	}
	from, limit, step = xs[0], xs[1], xs[2]
	i := k.Var(from)
	var guard func() Value
	if t == 0 || from.parts[0].Op != ssa.Const || limit.parts[0].Op != ssa.Const || from.parts[0].Imm >= limit.parts[0].Imm || limit.parts[0].Imm>>31 != 0 {
		guard = func() Value { return from.Lt(limit) }
	}
	k.loop(guard, func(loop) {
		if body != nil {
			body(k.quietly(i.Get))
		}
	}, func() Value {
		k.Set(i, i.Get().Add(step))
		return i.Get().Lt(limit)
	})
}

// counterType returns the type that a loop with constant bounds counts in.
func counterType(constants []Value) Type {
	var least, most int64
	for _, c := range constants {
		n, isKnown := c.integer()
		if !isKnown {
			return I64
		}
		least, most = min(least, n), max(most, n)
	}
	switch {
	case least == 0 && most <= math.MaxUint32:
		return U32
	case least >= math.MinInt32 && most <= math.MaxInt32:
		return I32
	}
	return I64
}

// quietly calls a public method from within a body, as a part of the call that has led there.
func (k *Builder) quietly(method func() Value) Value {
	k.depth++
	defer k.leave()
	return method()
}

// loop has a test before its first round, and one after each. Either may be nil.
func (k *Builder) loop(enters func() Value, body func(loop), repeats func() Value) {
	if k.closed {
		return
	}
	top, l := k.f.NewBlock(), loop{next: k.f.NewBlock(), end: k.f.NewBlock()}
	if l.end.EndsLoop = true; enters != nil {
		k.jumpUnless("For", enters(), l.end)
	}
	k.fallInto(top)
	k.loops = append(k.loops, l)
	isOpen := k.nested(func() { body(l) })
	if k.loops = k.loops[:len(k.loops)-1]; !isOpen {
		return
	}
	if k.fallInto(l.next); repeats != nil {
		k.jumpUnless("For", repeats(), l.end)
	}
	k.block.Succs, k.block.Line = []*ssa.Block{top}, k.f.Line
	k.begin(l.end)
}

// Break makes the work-items that get here leave the innermost loop: k.If(done, k.Break).
func (k *Builder) Break() { k.leaveLoop("Break", func(l loop) *ssa.Block { return l.end }) }

// Continue sends the work-items that get here to the next round of the innermost loop.
func (k *Builder) Continue() { k.leaveLoop("Continue", func(l loop) *ssa.Block { return l.next }) }

func (k *Builder) leaveLoop(name string, to func(loop) *ssa.Block) {
	defer k.enterBelow().leave()
	if len(k.loops) == 0 || k.closed {
		k.failf("%s is outside Loop, While and For", name)
		return
	}
	k.jump(to(k.loops[len(k.loops)-1]))
}

// Return ends the kernel for the work-items that get here. The end of the kernel needs none.
func (k *Builder) Return() {
	defer k.enter().leave()
	if !k.closed {
		k.jump(k.exit)
	}
}

// Barrier waits until all work-items of the work-group that have not ended are here. Whatever any of them wrote to
// memory before it, all of them can read after it. It is an error if the lanes of one wave might not get here
// together.
func (k *Builder) Barrier() { k.effect(ssa.Operation{Op: ssa.Barrier, Needs: ssa.RunningLanes}) }

// BarrierLDS is [Builder.Barrier] for LDS alone. Loads from global memory stay in flight across it.
func (k *Builder) BarrierLDS() {
	k.effect(ssa.Operation{Op: ssa.Barrier, Needs: ssa.RunningLanes, Access: ssa.Access{Space: jit.LDS}})
}

// Release makes earlier accesses visible within a scope before any later write; see [jit.Builder.Release].
func (k *Builder) Release(within jit.Scope) {
	k.effect(ssa.Operation{Op: ssa.Fence, Access: ssa.Access{Scope: within, Release: true}})
}

// Acquire makes later loads see what others have released within a scope; see [jit.Builder.Acquire].
func (k *Builder) Acquire(within jit.Scope) {
	k.effect(ssa.Operation{Op: ssa.Fence, Access: ssa.Access{Scope: within, Acquire: true}})
}

func (k *Builder) effect(o ssa.Operation) {
	defer k.enterBelow().leave()
	if !k.closed {
		k.add(o)
	}
}
