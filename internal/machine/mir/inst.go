package mir

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
)

// Inst is an instruction, or a mark between instructions.
type Inst struct {
	// Raw is its encoding, with stand-ins for virtual registers until they are allocated.
	Raw      engine.Raw
	operands int32 // where they start in Func.operands
	settings int32 // likewise in Func.settings
	Site     Site
	Ref      int32 // as its Kind says
	Flags    Flags
	Kind     Kind

	numOperands, numSettings uint8
	origin                   [3]byte // see Origin; it fills what would be padding
}

// Kind says what an [Inst] is.
type Kind uint8

// The kinds. Instructions come before marks.
const (
	Plain    Kind = iota // it takes the shortest encoding
	Struct               // it keeps the encoding of Func.Structs[Ref]
	Branch               // it leads to the label Ref
	Indirect             // it leads, through a register, to one of the labels Func.Targets[Ref]
	DataRef              // its literal is a half of the distance to the builder's data number Ref

	LabelMark // the label Ref
	Comment   // Func.Comments[Ref]
	Jump      // the lanes for which its operand holds, or all if that is absent, go to the label Ref
	Park      // the lanes that were just switched off resume at the label Ref
	Note      // Func.Notes[Ref], which is about the next instruction
	Dead      // nothing
)

// Flags are the yes-or-no properties of an [Inst].
type Flags uint16

// The flags.
const (
	HasVirtuals Flags = 1 << iota
	Copy              // it may go if its two operands share their place
	Portable          // the library chose it, and not the program
	Inserted          // a wait, a workaround or a hop of a far branch
	NamesVCC
	WidensEXEC // the program's own write of EXEC, which may switch lanes on
	Indexed    // M0 chooses among the registers of its tuples
	Divergent  // a Jump that the whole wave cannot take
	Negated    // a Jump for the lanes whose condition does not hold
	WaveOnly   // a Branch that only a wave without active lanes takes
	ParksAll   // a Park after which no lane is active

	// These are for portable instructions.

	ReadsSCC         // it reads the SCC that the program has set
	UniformSources   // its call makes one scalar of a vector result, so all lanes must have the same sources
	UniformCondition // all lanes must agree on its second operand, a mask
	AnySpace         // its flat address need not be a global one, or its resource is not that of scratch memory
	WholeWave        // it runs with all lanes switched on, also those that wait
)

// IsReal reports whether x is an instruction.
func (x *Inst) IsReal() bool { return x.Kind <= DataRef }

// Is reports whether x has any of the flags.
func (x *Inst) Is(flags Flags) bool { return x.Flags&flags != 0 }

// Op returns the operation of an instruction.
func (x *Inst) Op() isa.Op { return x.Raw.Op() }

// Effects says what an instruction reads, writes and keeps.
func (x *Inst) Effects() *effects.Inst {
	does := effects.Of(x.Raw)
	return &does
}

// FallsThrough reports whether the wave can go on to what follows x.
func (x *Inst) FallsThrough() bool {
	return !x.IsReal() || !x.Op().IsAny(isa.Branch|isa.End) || x.Op().IsAny(isa.Conditional|isa.Call)
}

// Operands returns those of x, in the order of the text. An instruction that was decoded, or inserted as bits, has none.
func (f *Func) Operands(x *Inst) []value.Value {
	return f.operands[x.operands : x.operands+int32(x.numOperands)]
}

// Settings returns the modifiers that x was given.
func (f *Func) Settings(x *Inst) []engine.Setting {
	return f.settings[x.settings : x.settings+int32(x.numSettings)]
}

// Condition returns the operand of a [Jump].
func (f *Func) Condition(jump *Inst) value.Value { return f.operands[jump.operands] }

// IsSCC reports whether v is the scalar condition code.
func IsSCC(v value.Value) bool { return v == value.SCC.Reg(1) }

// IsUniformConstant reports whether v is a constant with the same bit for every lane.
func (f *Func) IsUniformConstant(v value.Value) bool {
	n := int64(v.Bits())
	return v.Kind() == value.Int && (n == 0 || n == -1 || n == math.MaxUint32 && f.MaskWidth() == 1)
}

// IsUniform reports whether all active lanes are known to agree on a condition.
func (f *Func) IsUniform(cond value.Value) bool {
	if !cond.IsVirtual() {
		return cond.IsZero() || IsSCC(cond)
	}
	r := f.Regs.Of(cond)
	return r.Is(UniformMask) && r.Writes == 1
}

// CopiesInput reports whether x copies a register that only the prologue writes. If that is all that writes
// its result, the two share one place, so the result has its value everywhere.
func (f *Func) CopiesInput(x *Inst) bool {
	return x.Is(Copy) && f.Operands(x)[1].IsVirtual() && f.Regs.Of(f.Operands(x)[1]).Is(Constant)
}

// IsFreshFromSCC reports whether the last instruction made a uniform mask, so that SCC still says the same.
func (f *Func) IsFreshFromSCC(mask value.Value) bool {
	if len(f.Code) == 0 || !mask.IsVirtual() || !f.IsUniform(mask) {
		return false
	}
	last := &f.Code[len(f.Code)-1]
	return last.Kind == Plain && last.Op() == f.ForMask(isa.S_CSELECT_B32, isa.S_CSELECT_B64) && f.Operands(last)[0] == mask
}

// Int returns an integer constant.
func Int(n int) value.Value { return value.Const(value.Int, uint64(int64(n))) }
