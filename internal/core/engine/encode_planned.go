package engine

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Draft is an instruction that is being filled in by its shape's Plan, but for its first 64 bits, which the caller keeps
// in a register. It ends as what the general way would give, and legal, or else as nothing: then that way has to decide.
type Draft struct {
	shape  *layout.Shape // that of its entry
	head   uint32        // as a Raw has it
	last   uint32        // the literal, or the third word
	room   int8          // the places left on the constant bus; it is negative once the draft is given up
	strict bool          // as its plan is
}

// Begin returns the plan for an operation in a family, or nil, and the bits to start from. The draft must be zero.
func (d *Draft) Begin(t isa.Target, family layout.Family, op, opY isa.Op) (*layout.Plan, uint64) {
	for i := table.FirstOf(arch.Target(t), uint16(op)); i != 0; i = nextForm(arch.Target(t), i) {
		if e := table.Entry(i); e.Shape.Family == family && e.Shape.OpY == uint16(opY) {
			if plan := e.Shape.Plan; plan != nil && !e.Shadowed {
				return plan, d.start(e, plan, newHead(arch.Target(t), i, e.Shape.Size))
			}
			break
		}
	}
	return nil, 0
}

// nextForm returns the number of the target's next entry for the same operation, or 0.
func nextForm(t arch.Target, after uint16) uint16 {
	for i := int(after) + 1; i < len(table.Entries) && table.Entries[i].Op == table.Entries[i-1].Op; i++ {
		if table.Entries[i].Sets&table.BitOf(t) != 0 {
			return uint16(i)
		}
	}
	return 0
}

func (d *Draft) start(e *layout.Entry, plan *layout.Plan, head uint32) uint64 {
	d.shape, d.head, d.room, d.strict = e.Shape, head, plan.Room, plan.Strict
	return e.Bits | plan.Bits
}

// Next is Begin for the case after that of a plan.
func (d *Draft) Next(plan *layout.Plan) (*layout.Plan, uint64) {
	if plan.Next == nil {
		return nil, 0
	}
	r := Raw{head: d.head}
	d.last = 0
	return plan.Next, d.start(r.entry(), plan.Next, newHead(r.target(), r.index(), d.shape.Size))
}

func (d *Draft) giveUp() uint64 {
	d.room = -1
	return 0
}

func (d *Draft) cpu() *arch.CPU { return Raw{head: d.head}.target().CPU() }

// Operand stores what is not a slot's usual content.
func (d *Draft) Operand(bits uint64, slot *layout.Slot, v value.Value) uint64 {
	switch n := v.Bits(); {
	case v.Tag() == slot.Tag|uint32(value.SGPR) && slot.Turn&layout.TakesSGPRs != 0 && n < layout.CommonSGPRs && uint32(n)&(slot.Tag>>17) == 0:
		d.room -= int8(slot.Vector())
		return slot.PutScalar(bits, uint32(n))
	case v.Tag() == uint32(value.Int) && slot.Turn&layout.TakesInts != 0 && n <= 64:
		return slot.PutScalar(bits, layout.CodeZero+uint32(n))
	}
	o, n := table.OperandAt(slot), v.Bits()
	if slot.Tag != layout.NoUsual && v.Tag() == slot.Tag|uint32(value.Neg)<<8 && n&^uint64(slot.Numbers) == 0 && o.Mods&value.Neg != 0 {
		return bits | slot.Put(v) | 1<<(o.Neg.Field().Pos&63)
	}
	if isPlainLiteral(o, v) {
		return d.putConstant(bits, o, literal32(n))
	}
	return d.rareOperand(bits, o, v)
}

// isPlainLiteral reports whether v is a number of the operand's own 32-bit type for which no inline constant can stand.
func isPlainLiteral(o *layout.Operand, v value.Value) bool {
	n := v.Bits()
	isFloat := v.Tag() == uint32(value.F32) && o.Const == layout.F32
	isInt := v.Tag() == uint32(value.Int) && o.Const >= layout.B32 && o.Const <= layout.U32 && fits(int64(n), 32)
	return (isFloat || isInt) && uint32(n)+16 > 16+64 && n&(1<<23-1) != 0 && n != inlineF32[layout.CodeInv2Pi-layout.CodeFirstFloat]
}

// putCode stores a legal code.
func (d *Draft) putCode(bits uint64, o *layout.Operand, code uint32) uint64 {
	if code < layout.CodeVGPR && !layout.IsInline(code) {
		d.room -= o.Bus
	}
	if o.Field.Pos >= 64 {
		d.last |= uint32(o.Placed(code))
		return bits
	}
	return o.Replace(bits, code)
}

func (d *Draft) rareOperand(bits uint64, o *layout.Operand, v value.Value) uint64 {
	if o.Regs == 0 {
		return d.giveUp()
	}
	if mods := v.Mods(); mods != 0 {
		if mods&^(o.Mods&(value.Neg|value.Abs)) != 0 {
			return d.giveUp()
		}
		bits |= uint64(mods/value.Neg&1)<<(o.Neg.Field().Pos&63) | uint64(mods/value.Abs&1)<<(o.Abs.Field().Pos&63)
		v = v.WithMods(0)
	}
	switch id := value.SpecialID(v.Bits()); {
	case v.Kind() == value.Special:
		code := layout.SpecialCode(d.cpu().Gen, id)
		if code != 0 && (v.Count() == int(o.Regs) || id.IsSizeless()) && id != value.XNACKMaskLo && id != value.XNACKMaskHi && o.Allowed().Has(code) {
			return d.putCode(bits, o, code)
		}
	case v.Kind() == value.TTMP:
		code := layout.FirstTTMP(d.cpu()) + uint32(v.Bits())
		if v.Count() == 1 && o.Regs == 1 && v.Bits() < uint64(d.cpu().TTMPs()) && o.Allowed().Has(code) {
			return d.putCode(bits, o, code)
		}
	case !v.IsConst():
		code := v.Code(o.Regs)
		if o.Simple.Has(code) {
			return d.putCode(bits, o, code)
		}
		if o.Opposite != 0 && code >= layout.CodeVGPR && o.Allowed().Has(code) && (bits>>(o.Opposite.Field().Pos&63)^uint64(code))&1 != 0 {
			return bits | o.Placed(code&^1)
		}
	case !isOneForTwo(o, v):
		if c, why := storeValue(d.cpu(), o, v); why == "" {
			return d.putConstant(bits, o, c)
		}
	}
	return d.giveUp()
}

func (d *Draft) putConstant(bits uint64, o *layout.Operand, c stored) uint64 {
	if size := d.shape.Size; c.size == 4 && size <= 8 && (Raw{head: d.head}).Len() == int(size) {
		d.last, d.head = uint32(c.literal), d.head+1<<sizeShift
	} else if c.size != 0 {
		return d.giveUp()
	}
	if !o.Allowed().Has(c.code) {
		return d.giveUp()
	}
	return d.putCode(bits, o, c.code)
}

// Modifier stores a modifier or an immediate that is not zero.
func (d *Draft) Modifier(bits uint64, slot uint8, packed uint64) uint64 {
	m := d.shape.ModifierIn(slot)
	if m == nil {
		return d.giveUp()
	}
	if n := int64(packed) >> (m.Scale & 63); m.IsPlain(n) && n<<(m.Scale&63) == int64(packed) {
		return bits | m.Placed(n)
	}
	v, why := unpacked(d.cpu(), m, packed)
	if why != "" {
		return d.giveUp()
	}
	return d.putModifier(bits, m, v)
}

func (d *Draft) putModifier(bits uint64, m *layout.Modifier, v uint32) uint64 {
	f := m.Parts[0]
	if m.NumParts != 1 || f.Width == 0 || m.Opposite != 0 || m.Is(layout.Pinned) ||
		m.Is(layout.Checked) && !m.Kind.Valid(d.cpu(), v) || m.Is(layout.Bounded|layout.Restricted) && forbidden(d.cpu(), m, v) != "" {
		return d.giveUp()
	}
	if f.Pos >= 64 {
		d.last |= v << (f.Pos & 31)
		return bits
	}
	return bits&^(f.Max()<<f.Pos) | uint64(v)<<f.Pos
}

// Done reports whether the draft is surely an instruction.
func (d *Draft) Done() bool { return d.room >= 0 && !d.strict }

// Settles reports whether a draft that is not Done is an instruction all the same.
func (d *Draft) Settles(plan *layout.Plan, bits uint64, validate bool) bool {
	if d.room < 0 || !plan.Case.Holds(bits) {
		return false
	}
	if !validate || !d.shape.Is(layout.Ruled) {
		return true
	}
	var x inst
	x.load(d.Raw(bits))
	return x.runHooks(&x.shape.Hooks.Rules) == ""
}

// Raw returns the instruction.
func (d *Draft) Raw(bits uint64) Raw {
	if d.head>>sizeShift&7 == 3 {
		return Raw{lo: bits, hi: uint64(d.last), head: d.head}
	}
	return Raw{lo: bits | uint64(d.last)<<32, head: d.head}
}

// planOf returns the plan for r's case, or nil.
func planOf(r Raw, s *layout.Shape) *layout.Plan {
	plan := s.Plan
	for plan != nil && r.lo&plan.Case.Mask^plan.Case.Value|r.hi&uint64(plan.Clear) != 0 {
		plan = plan.Next
	}
	return plan
}

// PlanToUnpack returns the plan for r, or nil, and the bits that its slots read. If r's struct has nothing but operands,
// it may say so with bare.
func PlanToUnpack(r Raw) (plan *layout.Plan, changes uint64, bare bool) {
	e := r.entry()
	if plan = planOf(r, e.Shape); plan == nil || e.Shape.Is(layout.Ambiguous) {
		return nil, 0, false
	}
	return plan, plan.Changes(e, r.lo), plan.Bare && (r.lo^e.Bits)&e.Shape.Remarks == 0
}

// IsUsual reports whether a slot has its usual content, given the bits from PlanToUnpack.
func IsUsual(slot *layout.Slot, changes uint64) bool {
	return changes&table.OperandAt(slot).Unusual == 0
}

// Unusual returns what is in a slot that does not have its usual content.
func Unusual(r Raw, slot *layout.Slot) value.Value {
	o := table.OperandAt(slot)
	code := o.CodeIn(r.lo)
	if o.Field.Pos >= 64 {
		code = o.CodeIn(r.hi)
	}
	if o.Remarks == 0 || (r.lo^r.entry().Bits)&o.Remarks == 0 {
		switch {
		case o.IsNumbered(code):
			return value.FromCode(code, o.Regs)
		case code-layout.CodeZero <= layout.CodeLastInt-layout.CodeZero && o.Const.IsWideInt():
			return value.Const(value.Int, uint64(layout.InlineInt(code)))
		case code < layout.CodeZero:
			return scalarValue(r.target().CPU(), code, int(o.Regs))
		case code == layout.CodeLiteral:
			if v := literalValue(r, o); isPlainLiteral(o, v) {
				return v
			}
		}
	}
	var x inst
	x.load(r)
	return x.value(o)
}

// literalValue returns r's literal as an operand of 32 bits reads it, or nothing.
func literalValue(r Raw, o *layout.Operand) value.Value {
	switch literal, ok := r.literal32(); {
	case !ok:
		return value.Value{}
	case o.Const == layout.F32:
		return value.Const(value.F32, literal)
	case o.Const == layout.I32:
		return value.Const(value.Int, uint64(int32(literal)))
	default:
		return value.Const(value.Int, literal)
	}
}

// UnpackModifiers is Unpack for the fields that are no operands.
func UnpackModifiers(r Raw, modifiers []uint64) {
	e, bits := r.entry(), r.bits()
	getModifiers(r.target().CPU(), e, &bits, modifiers)
}
