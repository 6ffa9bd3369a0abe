package compute

import (
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// The reductions, for [Builder.WaveReduce] and its kin. The last three are for integers and booleans.
const (
	Sum = jit.ReduceAdd
	Min = jit.ReduceMin
	Max = jit.ReduceMax
	And = jit.ReduceAnd
	Or  = jit.ReduceOr
	Xor = jit.ReduceXor
)

// moveWords is a public method that takes each word of x from some lane.
func (k *Builder) moveWords(name string, x Value, move func(word *ssa.Value) *ssa.Value) Value {
	if !k.typed(name, &x) {
		return Value{k: k}
	}
	if x.typ.isTile() {
		return k.failf("%s cannot take a tile, which the lanes hold together", name)
	}
	words := k.newParts(k.wordCount(x.typ))
	for i, word := range k.wordsOf(x) {
		words[i] = move(word)
	}
	return k.fromWords(x.typ, words)
}

// Shuffle returns the value that x has in another lane of the wave. The lane is a U32, modulo the size of the wave.
// If all lanes name the same one, this is a broadcast. A lane that is not active gives zero. The active lanes are
// those that have taken the same branches, and are in the same iteration of each loop.
func (k *Builder) Shuffle(x, lane Value) Value {
	defer k.enter().leave()
	if lane = k.coerce("Shuffle", lane, U32); lane.typ == 0 {
		return lane
	}
	return k.moveWords("Shuffle", x, func(word *ssa.Value) *ssa.Value { return k.op(ssa.Shuffle, word, lane.parts[0]) })
}

// ShuffleXor is [Builder.Shuffle] from the lane LaneID ^ mask, and is faster.
func (k *Builder) ShuffleXor(x Value, mask int) Value {
	defer k.enter().leave()
	if lanes := k.Target().WaveSize(); mask < 0 || mask >= lanes {
		return k.failf("the mask %d names no lane of a wave of %d", mask, lanes)
	}
	return k.moveWords("ShuffleXor", x, func(word *ssa.Value) *ssa.Value { return k.swizzle(word, allLanes, 0, uint8(mask)) })
}

const allLanes = 63

func (k *Builder) swizzle(v *ssa.Value, and, or, xor uint8) *ssa.Value {
	return k.add(ssa.Operation{Op: ssa.Swizzle, Words: v.Words, Imm: ssa.SwizzleMasks(and, or, xor)}, v)
}

// FirstLane returns the value that x has in the first active lane. The optimizer knows that the result is the same in
// all lanes.
func (k *Builder) FirstLane(x Value) Value {
	defer k.enter().leave()
	return k.moveWords("FirstLane", x, func(word *ssa.Value) *ssa.Value { return k.op(ssa.FirstLane, word) })
}

// Ballot returns a [U64] with a bit for each active lane whose condition is true.
func (k *Builder) Ballot(cond Value) Value {
	defer k.enter().leave()
	if cond = k.coerce("Ballot", cond, Bool); cond.typ == 0 {
		return cond
	}
	return k.scalar(U64, k.add(ssa.Operation{Op: ssa.Ballot, Words: 2}, cond.parts[0]))
}

// WaveReduce combines x over the active lanes of the wave, and gives each lane the result. A vector is reduced
// element by element. Floats are added as a balanced tree over the lanes; 16-bit floats are added in single precision
// and rounded at the end.
func (k *Builder) WaveReduce(r jit.Reduction, x Value) Value {
	return k.reduction("WaveReduce", r, x, func(x Value) Value { return k.acrossWave(ssa.Reduce, r, x) })
}

// WaveScan is an inclusive scan: it gives each lane the [Builder.WaveReduce] of the active lanes up to and including
// itself.
func (k *Builder) WaveScan(r jit.Reduction, x Value) Value {
	return k.reduction("WaveScan", r, x, func(x Value) Value { return k.acrossWave(ssa.Scan, r, x) })
}

// GroupReduce is [Builder.WaveReduce] over the whole work-group, whose size must be fixed by the WorkgroupSize of the
// configuration. All of its work-items must get here, of which the last work-group of a grid may have fewer.
// It uses a little LDS, and a [Builder.BarrierLDS].
func (k *Builder) GroupReduce(r jit.Reduction, x Value) Value {
	return k.reduction("GroupReduce", r, x, func(x Value) Value {
		totals := k.waveTotals(r, x)
		if len(totals) == 0 {
			return Value{k: k}
		}
		for _, next := range totals[1:] {
			totals[0] = combine(r, totals[0], next)
		}
		return totals[0]
	})
}

// GroupScan is [Builder.WaveScan] over the work-group, in the order of its waves; see [Builder.GroupReduce].
func (k *Builder) GroupScan(r jit.Reduction, x Value) Value {
	return k.reduction("GroupScan", r, x, func(x Value) Value {
		before, wave, totals := k.identity(r, x.typ), k.WaveID(), k.waveTotals(r, x)
		for i, total := range totals[:max(len(totals)-1, 0)] {
			before = wave.Gt(Int(int64(i))).Select(combine(r, before, total), before)
		}
		return combine(r, before, k.acrossWave(ssa.Scan, r, x))
	})
}

// reduction is a public method that reduces. The work gets numbers of 32 or 64 bits.
func (k *Builder) reduction(name string, r jit.Reduction, x Value, work func(Value) Value) Value {
	defer k.enterBelow().leave()
	takes := numbers
	if r >= And {
		takes = integers | booleans
	}
	xs := []Value{x}
	t := k.unify(name, takes, xs)
	switch x = xs[0]; {
	case t == 0:
		return Value{k: k}
	case r < Sum || r > Xor:
		return k.failf("%d is no Reduction", r)
	case t.isTile() != (name == "ReduceRows"):
		return k.failf("ReduceRows needs a tile, and no other reduction takes one; %s has %v", name, t)
	case t.bits() >= 32:
		return work(x)
	case t.is(floats):
		return work(x.To(F32)).To(t)
	default:
		return work(x.To(bySign(t, I32, U32))).To(t)
	}
}

func (k *Builder) acrossWave(op ssa.Op, r jit.Reduction, x Value) Value {
	return k.zip(x.typ, x.typ.Elem(), func(k *Builder, t Type, e operands) *ssa.Value {
		if t.is(floats) && r != Sum {
			e[0] = k.quiet(t, e[0])
		}
		return k.add(ssa.Operation{Op: op, Words: t.words(), Type: scalars[t].jit, Imm: uint64(r)}, e[0])
	}, x)
}

func combine(r jit.Reduction, x, y Value) Value {
	return [...]func(x, y Value) Value{Sum: Value.Add, Min: Value.Min, Max: Value.Max, And: Value.And, Or: Value.Or, Xor: Value.Xor}[r](x, y)
}

func (k *Builder) identity(r jit.Reduction, t Type) Value {
	c := k.f.Const(t.words(), r.Identity(scalars[t.Elem()].jit))
	return k.each(t, func(int) *ssa.Value { return c })
}

// waveTotals returns the reduction of each wave of the work-group. The last work-group may lack some, which get the identity.
func (k *Builder) waveTotals(r jit.Reduction, x Value) []Value {
	const largest = 1024
	items, lanes := k.fixedItems(), k.Target().WaveSize()
	if items < 1 || items > largest {
		k.failf("a reduction over the work-group needs to know its size (set WorkgroupSize in the configuration)")
		return nil
	}
	own, waves := k.acrossWave(ssa.Reduce, r, x), (items+lanes-1)/lanes
	if waves == 1 {
		return []Value{own}
	}
	slots, wave := k.LDS(x.typ, waves), k.WaveID()
	k.Store(slots, wave, own)
	present := k.scalar(U32, k.op(ssa.Mul, k.op(ssa.Mul, k.presentSize(0), k.presentSize(1)), k.presentSize(2)))
	k.If(present.Le(Int(int64((waves-1)*lanes))), func() {
		k.If(wave.Add(Int(1)).Mul(Int(int64(lanes))).Ge(present), func() {
			k.For(wave.Add(Int(1)), Int(int64(waves)), Int(1), func(i Value) { k.Store(slots, i, k.identity(r, x.typ)) })
		})
	})
	// A wave whose lanes have all returned would leave its slot without a value.
	k.add(ssa.Operation{Op: ssa.Barrier, Needs: ssa.PresentLanes, Access: ssa.Access{Space: jit.LDS}})
	totals := make([]Value, waves)
	for i := range totals {
		totals[i] = slots.Load(Int(int64(i)))
	}
	if len(k.loops) > 0 { // the next round writes the slots again
		k.BarrierLDS()
	}
	return totals
}
