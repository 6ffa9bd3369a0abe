package ir

import (
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// Op is what a value computes. Unless it says otherwise, the arguments are as wide as the result.
type Op uint8

// The operations. Those from Load on stay where they are, and those from Store on stay even if they are unused.
const (
	Const Op = iota + 1 // Imm
	Input               // see [Value.Input]
	get                 // the variable Imm
	set                 // the variable Imm becomes the argument
	Phi
	Part // the argument's words from Imm on
	Pack // one word from each argument

	Add
	Mul // from here to MaxS on one word only
	MulHiU
	MulHiS
	MinU
	MinS
	MaxU
	MaxS
	And // these three take conditions too
	Or
	Xor
	Sub
	DivU
	DivS
	Shl // by the low 5 or 6 bits of one word
	ShrU
	ShrS
	MadWideU // a word times a word, plus two words
	MadWideS
	PopCount // these four on one word only
	Reverse
	FirstBit // the leading zeros, or -1
	LastBit  // the trailing zeros, or -1
	Compare  // integers, by the Relation in Imm
	Select   // the second argument where the first holds, or else the third
	Machine  // the vector instruction Inst
	FloatDiv
	FloatSqrt
	LaneRank // the bits of two words that are below the lane's own
	Address  // that of the datum Imm

	Load    // at the address plus Imm
	Keep    // a copy for each lane, which stays as it is while the lane waits
	Ballot  // two words with a bit for each active lane where the condition holds
	Permute // the second argument, as the lane that the first names has it

	Store  // the second argument, at the first plus Imm
	Atomic // likewise; a compare-and-swap has the expected value third
	Fence
	Barrier
	WaveBarrier
	Clock
	Trap

	NumOps
)

func (op Op) isPure() bool        { return op >= Part && op < Load }
func (op Op) hasEffect() bool     { return op >= Store }
func (op Op) isCommutative() bool { return op >= Add && op <= Xor }

// Operation is all of a value but its arguments.
type Operation struct {
	Imm   uint64
	Inst  isa.Op
	Op    Op
	Words uint8 // of the result; a condition has none
	Float
	Access
}

// Float is what a floating-point operation needs.
type Float struct {
	Mode Mode
	// Sources has a bit for each argument that is a float, and Neg and Abs have one for each that is so modified.
	Sources, Neg, Abs uint8
	// IsFloat says that the result is one, which the scalar unit has no use for.
	IsFloat bool
}

// Mode is what an operation needs of the wave's MODE register: the bits of Care must be as in Bits.
type Mode struct{ Bits, Care uint8 }

// The fields of a [Mode]. Those for doubles serve halves too.
const (
	RoundSingle     = 0x03
	RoundDouble     = 0x0c
	DenormalsSingle = 0x30
	DenormalsDouble = 0xc0
)

// Access describes a load, a store, an atomic or a fence.
type Access struct {
	Space    Space
	Bytes    uint8
	Align    uint8 // as far as it is known, up to 16
	Signed   bool
	Constant bool // nothing writes the memory before it is read
	Update   Update
	Order    syntax.Order
	Scope    syntax.Scope
}

// Space is a kind of memory.
type Space uint8

// The spaces.
const (
	Global Space = iota
	Flat
	Group
	Private
)

// Update is what an atomic does.
type Update uint8

// The updates.
const (
	AtomicLoad Update = iota
	AtomicStore
	AtomicAdd
	AtomicSub
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicMin
	AtomicMax
	AtomicInc
	AtomicDec
	AtomicSwap
	AtomicCompareSwap
)

// Relation is a set of the outcomes of a comparison.
type Relation uint8

// The outcomes, and the bit that makes a comparison of integers signed.
const (
	Less Relation = 1 << iota
	Equal
	Greater
	Signed

	NotEqual = Less | Greater
)

// Not returns the relation that holds where r does not.
func (r Relation) Not() Relation { return r ^ (Less | Equal | Greater) }

func (r Relation) swapped() Relation { return r&(Equal|Signed) | r&Less<<2 | r&Greater>>2 }

// InputKind is a sort of [Input].
type InputKind uint8

// The inputs. The index of an id is its axis, that of an aperture its Space, and that of a word its offset.
const (
	WorkitemID InputKind = iota + 1
	WorkgroupID
	KernargPointer
	KernargWord
	DispatchWord
	DispatchID
	Aperture // the high word of the flat addresses of a space
)

// Level says how far the lanes of a wave agree on a value.
type Level uint8

// The levels.
const (
	Scalar  Level = iota // they agree, and it is in a scalar register
	Uniform              // they agree, and it is in a vector register
	Divergent
)

// Value is the result of an operation.
type Value struct {
	Operation
	Args  []*Value
	ID    int32
	Line  int32
	Level Level

	width, zeros uint8 // no bit is set from width up, or below zeros
	live         bool
	from, to     int32 // the positions between which it needs its register
	block        *Block
	replacement  *Value
	class        *class
}

// Input returns which input v is.
func (v *Value) Input() (kind InputKind, index int) {
	return InputKind(v.Imm >> 32), int(uint32(v.Imm))
}

// Fits reports whether v is known to be below 2 to the power of bits.
func (v *Value) Fits(bits uint8) bool { return v.width <= bits }

// IsVirtual reports whether v has no register of its own, since each user gets it from its arguments.
func (v *Value) IsVirtual() bool { return v.Op == Part || v.Op == Pack || v.IsScalarCompare() }

// IsScalarCompare reports whether v is a comparison of scalars. It is made again for each user, since SCC does not last.
func (v *Value) IsScalarCompare() bool {
	return v.Op == Compare && v.Args[0].Level == Scalar && v.Args[1].Level == Scalar
}

func (v *Value) is(bits uint64) bool { return v.Op == Const && v.Imm == bits }

// current returns what has taken v's place.
func (v *Value) current() *Value {
	last := v
	for last.replacement != nil {
		last = last.replacement
	}
	for v != last {
		v.replacement, v = last, v.replacement
	}
	return last
}

func (v *Value) updateArgs() {
	for i, arg := range v.Args {
		v.Args[i] = arg.current()
	}
}

func allOnes(words uint8) uint64 { return 1<<max(32*uint(words), 1) - 1 }
