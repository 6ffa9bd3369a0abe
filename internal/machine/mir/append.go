package mir

import (
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// Mark appends a mark. Like each Inst that a method returns, it is valid until the next is appended.
func (f *Func) Mark(site Site, kind Kind, ref int32) *Inst {
	x := reuse.Next(&f.Code)
	x.Kind, x.Ref, x.Site = kind, ref, site
	return x
}

// AddNote appends a note about the next instruction.
func (f *Func) AddNote(site Site, n debuginfo.Note) {
	f.Mark(site, Note, int32(len(f.Notes)))
	f.Notes = append(f.Notes, n)
}

// Jump appends a jump of the lanes for which cond holds. An absent condition always does.
func (f *Func) Jump(site Site, cond value.Value, flags Flags, to Label) {
	f.Use(site, to)
	x := f.Mark(site, Jump, to)
	x.operands, x.numOperands, x.Flags = int32(len(f.operands)), 1, flags
	f.operands = append(f.operands, cond)
	if f.ReadsSCC = f.ReadsSCC || IsSCC(cond); cond.IsVirtual() {
		// Its instructions come later than the passes that ask whether it is read. A uniform mask may need none.
		if r := f.Regs.Of(cond); !r.Is(UniformMask) {
			r.Name(site)
			r.Reads++
		}
	}
	if f.Labels[to].At != Unbound {
		f.Bind(site, f.NewLabel()) // where the lanes that do not go back wait
	}
}

// Emit appends an operation that a pass has chosen. It is a fault if no encoding takes the operands.
func (f *Func) Emit(site Site, op isa.Op, operands ...value.Value) *Inst {
	return f.EmitWith(site, op, nil, operands...)
}

// EmitWith is [Func.Emit] with modifiers.
func (f *Func) EmitWith(site Site, op isa.Op, settings []engine.Setting, operands ...value.Value) *Inst {
	raw, _ := f.Fit(op, operands, settings)
	if raw.Len() == 0 {
		f.Fail(site, f.Explain(op, operands, settings))
		return new(Inst)
	}
	return f.Append(site, Portable, raw, operands, settings)
}

// EmitBranch is [Func.Emit] for a branch that has no other operand than its label.
func (f *Func) EmitBranch(site Site, op isa.Op, to Label) *Inst {
	x := f.Emit(site, op, Int(0))
	x.Kind, x.Ref = Branch, to
	f.Use(site, to)
	return x
}

// MaskOfSCC returns a new mask whose bits all equal SCC. The flags are [ReadsSCC], or none.
func (f *Func) MaskOfSCC(site Site, flags Flags) value.Value {
	mask := f.NewMask()
	f.Emit(site, f.ForMask(isa.S_CSELECT_B32, isa.S_CSELECT_B64), mask, Int(-1), Int(0)).Flags |= flags
	f.Regs.Of(mask).Traits |= UniformMask
	f.ReadsSCC = f.ReadsSCC || flags&ReadsSCC != 0
	return mask
}

// Replace gives a plain instruction another operation or other sources, or a jump another condition.
// It reports whether they have an encoding, and changes nothing if not.
func (f *Func) Replace(x *Inst, op isa.Op, operands []value.Value) bool {
	if x.IsReal() {
		raw, _ := f.Fit(op, operands, f.Settings(x))
		if raw.Len() == 0 {
			return false
		}
		x.Raw = raw
	}
	for i, v := range operands {
		if v != f.Operands(x)[i] && v.IsVirtual() {
			f.Regs.Of(v).Reads++
			x.Flags |= HasVirtuals
		}
	}
	copy(f.Operands(x), operands)
	return true
}

// Shorten gives an allocated instruction another operation, with no more operands, if that makes it shorter.
func (f *Func) Shorten(x *Inst, op isa.Op, operands ...value.Value) {
	if raw, _ := f.Fit(op, operands, nil); raw.Len() != 0 && raw.Len() < x.Raw.Len() {
		x.Raw, x.numOperands = raw, uint8(copy(f.Operands(x), operands))
	}
}

// AppendStruct is [Func.Append] for a struct, of which [Func.FitStruct] has given the encoding and the operands.
func (f *Func) AppendStruct(site Site, flags Flags, raw engine.Raw, operands []value.Value, s encoding.Instruction) *Inst {
	x := f.Append(site, flags, raw, operands, nil)
	x.Kind, x.Ref = Struct, int32(len(f.Structs))
	f.Structs = append(f.Structs, s)
	return x
}

// Append appends an instruction whose encoding [Func.Fit] has given, and notes what it does to its registers.
func (f *Func) Append(site Site, flags Flags, raw engine.Raw, operands []value.Value, settings []engine.Setting) *Inst {
	x := reuse.Next(&f.Code)
	x.Raw, x.Site, x.Flags, x.operands, x.numOperands = raw, site, flags, int32(len(f.operands)), uint8(len(operands))
	if len(settings) > 0 {
		x.settings, x.numSettings, f.settings = int32(len(f.settings)), uint8(len(settings)), append(f.settings, settings...)
	}
	op, does := raw.Op(), effects.Of(raw)
	if f.indexing = op == isa.S_SET_GPR_IDX_ON || f.indexing && op != isa.S_SET_GPR_IDX_OFF; f.indexing || does.IsIndexed() {
		x.Flags |= Indexed
	}
	for i, v := range operands {
		switch {
		case v.IsVirtual():
			x.Flags |= HasVirtuals
			f.noteUse(x, &does, operands, i)
		case v.IsReg():
			f.notePhysical(x, v, does.Shape.Operands[i].Flags, operands)
		}
	}
	for _, reg := range does.Implicit() {
		f.notePhysical(x, reg.On(f.MaskWidth() == 2), reg.Flags, operands)
	}
	f.operands = append(reuse.Grown(f.operands, len(operands)), operands...)
	return x
}

// noteUse records what an instruction does with its operand i, a virtual register.
func (f *Func) noteUse(x *Inst, does *effects.Inst, operands []value.Value, i int) {
	o, v := does.Shape.Operands[i], operands[i]
	r := f.Regs.Of(v)
	r.Name(x.Site)
	if o.Is(layout.Read) {
		r.Reads++
	}
	if o.Is(layout.Written | layout.Returns) {
		r.Writes++
		if !r.Is(Defined) && !dependsOnItself(does.Shape, operands, i) {
			r.Traits |= Defined
		}
	}
	switch {
	case r.File != Scalar:
		if !x.Is(Portable) && does.SeesInactiveLanes() && (!f.Trusted || !does.IsMatrix()) { // a compiler multiplies with all lanes
			r.Traits |= CrossesLanes
		}
	case o.Type == layout.LaneMask && int(r.Count) == f.MaskWidth() && hasShortForm(f.Target, x.Op()):
		r.Traits |= PrefersVCC
	}
}

// dependsOnItself reports whether the result that is operand i is also among the other operands, as a source.
func dependsOnItself(shape *layout.Shape, operands []value.Value, i int) bool {
	for j, v := range operands {
		if j != i && v.Overlaps(operands[i]) && shape.Operands[j].Is(layout.Read) {
			return true
		}
	}
	return false
}

// notePhysical records what an instruction does with a physical register.
func (f *Func) notePhysical(x *Inst, v value.Value, how layout.OperandFlags, operands []value.Value) {
	f.Regs.Reserve(v)
	switch _, count := f.Regs.UnitsOf(v); {
	case count > 0:
		x.Flags |= NamesVCC
	case how&layout.Read != 0 && IsSCC(v):
		f.ReadsSCC = f.ReadsSCC || !x.Is(Portable) || x.Is(ReadsSCC) || slices.Contains(operands, v)
	case how&layout.Written == 0:
	case v == value.M0.Reg(1):
		f.Regs.WritesM0 = true
	case v == value.Mode.Reg(1):
		f.Regs.WritesMode = f.Regs.WritesMode || !x.Is(Portable)
	case IsEXEC(v):
		if f.Diverges = true; !onlyNarrows(x, v, operands) {
			x.Flags |= WidensEXEC
		}
	}
}

// IsEXEC reports whether v is EXEC, or a half of it.
func IsEXEC(v value.Value) bool { return value.EXECLo.Reg(2).Overlaps(v) }

// onlyNarrows reports whether an instruction that writes EXEC can switch no lane on.
func onlyNarrows(x *Inst, exec value.Value, operands []value.Value) bool {
	switch x.Op() {
	case isa.S_AND_SAVEEXEC_B32, isa.S_AND_SAVEEXEC_B64:
		return true
	case isa.S_AND_B32, isa.S_AND_B64:
		return slices.Contains(operands[1:], exec)
	case isa.S_ANDN2_B32, isa.S_ANDN2_B64:
		return operands[1] == exec
	}
	return x.Effects().IsCompare()
}

// hasShortForm reports whether an operation with a lane mask can leave it unnamed.
func hasShortForm(t isa.Target, op isa.Op) bool {
	switch op {
	case isa.V_MAD_U64_U32, isa.V_MAD_I64_I32, isa.V_DIV_SCALE_F32, isa.V_DIV_SCALE_F64, isa.V_CNDMASK_B16:
		return false
	case isa.V_ADD_CO_U32, isa.V_SUB_CO_U32, isa.V_SUBREV_CO_U32:
		return !t.Has(isa.VOP3Literal) // from gfx10 on; the carry still leads to a short v_add_co_ci_u32
	}
	return true
}
