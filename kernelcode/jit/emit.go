package jit

import (
	"reflect"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

//go:generate go run ./internal/gen

// emit is behind the generated methods. It returns the first operand.
func (i *Instructions) emit(op isa.Op, mods []Modifier, operands ...operand.Any) operand.Any {
	i.b.enterAt(2, 0)
	i.b.opWith(op, mods, operands...)
	if len(operands) == 0 {
		return Off
	}
	return operands[0]
}

// emitOptional is emit for an operation that has forms without the first operand.
func (i *Instructions) emitOptional(op isa.Op, mods []Modifier, operands ...operand.Any) operand.Any {
	i.b.enterAt(2, 0)
	i.b.opOptional(op, mods, operands...)
	return operands[0]
}

func (i *Instructions) emitStruct(x encoding.Instruction) {
	i.b.enterAt(2, 0)
	i.b.exactly(x)
}

func (i *Instructions) emitBranch(op isa.Op, to Label, operands ...operand.Any) {
	i.b.enterAt(2, 0)
	if id, ok := i.b.labelOf(to); ok {
		i.b.branch(op, id, operands...)
	}
}

// Op emits an operation that is chosen at run time, as its method in [Instructions] would.
// A plain immediate is an [operand.Int].
func (b *Builder) Op(op isa.Op, operands ...operand.Any) {
	b.enterAt(1, 0)
	b.anyOp(op, nil, operands)
}

// OpWith is [Builder.Op] with modifiers.
func (b *Builder) OpWith(op isa.Op, mods []Modifier, operands ...operand.Any) {
	b.enterAt(1, 0)
	b.anyOp(op, mods, operands)
}

func (b *Builder) anyOp(op isa.Op, mods []Modifier, operands []operand.Any) {
	switch {
	case needsLabel(op):
		b.failf("%v needs a label (use the method of its name)", op)
	case len(operands) > mir.MaxOperands:
		b.failf("%v is given %d operands (use Emit with the family's struct)", op, len(operands))
	case len(operands) > 0 && hasOptionalResult(op):
		b.opOptional(op, mods, operands...)
	default:
		b.opWith(op, mods, operands...)
	}
}

func needsLabel(op isa.Op) bool { return op.Is(isa.Branch) && !op.Is(isa.Indirect) }

// Comment puts a line of text in the listing.
func (b *Builder) Comment(text string) {
	if b.enter(); b.hasRoom() {
		b.f.Mark(b.site, mir.Comment, int32(len(b.f.Comments)))
		b.f.Comments = append(b.f.Comments, text)
	}
}

// op emits an operation for the call in progress, and returns its first operand.
func (b *Builder) op(op isa.Op, operands ...operand.Any) operand.Any {
	b.opWith(op, nil, operands...)
	if len(operands) == 0 {
		return Off
	}
	return operands[0]
}

func (b *Builder) opOptional(op isa.Op, mods []Modifier, operands ...operand.Any) {
	if operands[0].IsZero() {
		operands = operands[1:]
	}
	b.opWith(op, mods, operands...)
}

// opWith returns the instruction, which is valid until the next is emitted.
func (b *Builder) opWith(op isa.Op, mods []Modifier, operands ...operand.Any) *mir.Inst {
	if !b.hasRoom() {
		return new(mir.Inst)
	}
	var buf [mir.MaxOperands]value.Value
	values := buf[:len(operands)]
	for i, x := range operands {
		if values[i] = inner(x); !b.owns(values[i]) {
			return new(mir.Inst)
		}
	}
	var settings []engine.Setting
	if len(mods) > 0 {
		var room [4]engine.Setting
		settings = appendSettings(room[:0], mods)
	}
	raw, ok := b.legalizeSafely(op, values, settings)
	if !ok {
		return new(mir.Inst)
	}
	x := b.f.Append(b.site, b.flags, raw, values, settings)
	b.note(x)
	return x
}

// note follows what an instruction that has been emitted needs and gives.
func (b *Builder) note(x *mir.Inst) {
	if b.noteABI(x.Raw, b.f.Operands(x)); !x.Is(mir.Portable) {
		b.noteResults(x)
		b.checkModifiers(x)
	}
}

func (b *Builder) branch(op isa.Op, to mir.Label, operands ...operand.Any) {
	var buf [2]operand.Any
	x := b.opWith(op, nil, append(append(buf[:0], operands...), operand.Int(0))...)
	x.Kind, x.Ref = mir.Branch, to
	b.f.Use(b.site, to)
	b.noteJump(to)
}

// noteABI records what an instruction needs of the prologue and the descriptor.
func (b *Builder) noteABI(raw engine.Raw, operands []value.Value) {
	for _, v := range operands {
		if v.Kind() == value.Special && inner(operand.FlatScratch).Overlaps(v) {
			b.abi.namesFlatScratch = true
		}
	}
	b.abi.usesFlat = b.abi.usesFlat || engine.FamilyOf(raw) == table.FamilyFLAT && effects.Of(raw).Space != access.Global
}

// Emit emits x in just the encoding of its struct, so nothing is moved to make it fit. Its
// registers may be virtual; those of a VOPD must be pinned, since their numbers decide whether it
// is legal. A branch needs a label, and so the method of its name.
func (b *Builder) Emit(x encoding.Instruction) {
	b.enterAt(1, 0)
	b.exactly(x)
}

func (b *Builder) exactly(x encoding.Instruction) {
	if !b.hasRoom() {
		return
	}
	if x == nil || reflect.TypeOf(x).Kind() != reflect.Struct {
		b.fail((*encoding.Error)(engine.NotAStruct(b.config.Target)))
		return
	}
	if needsLabel(x.Opcode()) {
		b.failf("%v needs a label (use the method of its name)", x.Opcode())
		return
	}
	raw, operands, err := b.f.FitStruct(x)
	if err != nil {
		b.fail(err)
		return
	}
	b.note(b.f.AppendStruct(b.site, b.flags, raw, operands, x))
}
