package main

import (
	"math"
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// planCases returns the first of the shape's plans, or nil.
func (r *resolver) planCases() (first *layout.Plan) {
	s := &r.shape
	if s.Size > 12 || r.template[1] != 0 || s.Constant != 0 || s.Is(layout.Shared) || s.BusTaken > s.Bus ||
		s.Hooks != nil && s.Hooks.Checks[0] != 0 || !isPlanned(r.family.Name) || slices.ContainsFunc(r.modifiers, r.needsValue) {
		return nil
	}
	for _, c := range slices.Backward(r.cases()) {
		plan, ok := r.plan(c)
		if !ok {
			return nil
		}
		plan.Next = first
		first = intern(r.plans, plan)
	}
	return first
}

// planCase is one way in which the fields that have a say in others can be.
type planCase struct {
	layout.Condition        // of the flags
	preset           uint64 // the bits that no field of a struct gives
	off              bool   // the operand that can be off is
}

// cases returns the usual cases, the commonest first. Of the flags that add a register, at most one is set, and only to
// make an operand present.
func (r *resolver) cases() []planCase {
	cases := []planCase{{}}
	split := func(ways func(planCase) []planCase) {
		var all []planCase
		for _, c := range cases {
			all = append(all, ways(c)...)
		}
		cases = all
	}
	for _, o := range r.operands {
		if bit := o.Enable.Field(); o.Enable != 0 {
			split(func(c planCase) []planCase {
				c.Mask |= 1 << bit.Pos
				on := c
				on.Value, on.preset = c.Value|1<<bit.Pos, c.preset|1<<bit.Pos
				return []planCase{on, c}
			})
		}
		if off := r.isOff(); o.Is(layout.HasOff) {
			split(func(c planCase) []planCase {
				return []planCase{{layout.Condition{Mask: c.Mask | off.Mask, Value: c.Value | off.Value}, c.preset | off.Value, true}, c}
			})
		}
		if o.Sizing != nil && len(o.Sizing.More) > 0 && o.Sizing.More[0] != r.isOff() {
			split(func(c planCase) (ways []planCase) {
				for _, flag := range o.Sizing.More {
					c.Mask |= flag.Mask
				}
				for _, flag := range o.Sizing.More {
					if set := c; o.Sizing.Least == 0 {
						set.Value |= flag.Value
						ways = append(ways, set)
					}
				}
				return append(ways, c)
			})
		}
	}
	return cases
}

func (r *resolver) plan(c planCase) (layout.Plan, bool) {
	s := &r.shape
	plan := layout.Plan{
		Bits: c.preset, Room: int8(s.Bus - s.BusTaken), Bare: s.Is(layout.Quiet), Strict: s.Is(layout.Ruled) || c.Mask != 0,
	}
	spare := layout.Bits{s.Ignored[0], s.Ignored[1]}
	for _, o := range r.operands {
		switch {
		case o.Place == layout.ImplicitMask, o.Place == layout.SecondName:
			continue
		case o.Number != nil && !r.needsValue(o.Number):
			plan.Bare = false
			continue
		case o.Place != layout.InField || o.Is(layout.OrVCC) || o.Sizer != 0 && o.Sizing == nil || o.Enable.Field().Pos >= 64 && o.Enable != 0:
			return plan, false
		}
		o = r.inCase(*o, c)
		if o.Regs == 0 {
			spare.Cover(o.Field)
			spare[0] |= o.Remarks
			continue
		}
		if !o.Simple.Has(0) && !o.Simple.Has(layout.CodeVGPR) && o.Opposite == 0 {
			return plan, false
		}
		plan.Slots[o.Slot] = slotFor(o)
		plan.Slots[o.Slot].Operand = r.numberOperand(*o)
		if o.Simple.Has(layout.CodeVGPR) {
			if o.Field.Pos < 64 {
				plan.Bits |= o.Placed(layout.CodeVGPR)
			} else if o.Base != layout.CodeVGPR {
				return plan, false
			}
		} else if o.Is(layout.OnBus) {
			if plan.Room == 0 {
				return plan, false
			}
			plan.Room--
		}
	}
	plan.Case = layout.Condition{Mask: c.Mask | spare[0], Value: c.Value | r.bits&spare[0]&^c.Mask}
	plan.Clear = uint32(spare[1])
	return plan, r.bits&c.Mask == 0
}

// inCase returns an operand whose width and presence are settled. An absent one has no registers.
func (r *resolver) inCase(o layout.Operand, c planCase) *layout.Operand {
	if o.Sizing == nil && o.Enable == 0 && !o.Is(layout.HasOff) {
		return &o
	}
	if o.Sizing != nil {
		// Where a case leaves the operand that can be off open, its field is 0 here, which never stands for off.
		o.Regs = uint8(o.Sizing.Regs(c.Value))
	}
	if o.Enable != 0 && c.Value>>o.Enable.Field().Pos&1 == 0 || o.Is(layout.HasOff) && c.off {
		o.Regs = 0
	}
	narrow := func(codes *layout.CodeSet) *layout.CodeSet {
		narrowed := layout.CodeSet{}
		for code := range uint32(layout.NumCodes) {
			if codes.Has(code) && (code < layout.CodeVGPR || fitsTuple(&o, code, uint32(o.Regs))) {
				narrowed.Add(code)
			}
		}
		return intern(r.codeSets, narrowed)
	}
	o.Codes, o.Legal = narrow(o.Codes), narrow(o.Allowed())
	o.Sizer, o.Sizing, o.Enable, o.Flags = 0, nil, 0, o.Flags&^layout.HasOff
	if _, quiet := r.operandRemarks(&o); quiet {
		o.Simple, o.Text = r.simpleCodes(&o), textProbe(&o)
	}
	addUsual(&o)
	return &o
}

// fitsTuple reports whether so many vector registers can start at a code.
func fitsTuple(o *layout.Operand, code, regs uint32) bool {
	return code+regs <= layout.NumCodes && (regs <= 1 || code%2 == 0 || !o.Is(layout.Aligned))
}

// needsValue reports whether a modifier that a struct leaves zero, or a line out, is other than legal and as the
// template has it.
func (r *resolver) needsValue(m *layout.Modifier) bool {
	n := m.Number(m.Default)
	return m.Slot != layout.NoSlot && !r.packsToZero(m) || m.Is(layout.NoDefault|layout.Required) || m.Get(&r.template) != m.Default ||
		m.Is(layout.Pinned) && m.Default != 0 || m.Is(layout.Checked) && !m.Kind.Valid(r.cpu, m.Default) ||
		m.Is(layout.Bounded) && (n < int64(m.Min) || n > int64(m.Max)) || m.Is(layout.Restricted) && m.Kind.Legal(r.cpu, m.Default) != ""
}

// slotFor returns an operand's slot, but for its number.
func slotFor(o *layout.Operand) layout.Slot {
	kind, first := value.SGPR, uint32(0)
	if o.Simple.Has(layout.CodeVGPR) {
		kind, first = value.VGPR, layout.CodeVGPR
	}
	if !o.Simple.Has(first) || o.Field.Pos >= 64 {
		return layout.Slot{Tag: layout.NoUsual}
	}
	numbers := freeBits(uint64(layout.CodeZero+first/2-1), func(n uint32) bool { return o.Simple.Has(first + n) })
	return layout.Slot{Tag: value.Reg(kind, 0, int(o.Regs)).Tag(), Numbers: uint8(numbers), Turn: o.Turn | scalarsOf(o, first)}
}

// scalarsOf returns what else a slot takes, if its usual content starts at the code first.
func scalarsOf(o *layout.Operand, first uint32) (takes uint8) {
	all := func(from, to, step uint32) bool {
		for code := from; code < to; code += step {
			if !o.Simple.Has(code) {
				return false
			}
		}
		return true
	}
	if o.Base != 0 || o.Regs != 1 && o.Regs != 2 {
		return 0
	}
	if all(0, layout.CommonSGPRs, uint32(o.Regs)) && (first == 0 || o.Is(layout.OnBus)) {
		takes |= layout.TakesSGPRs
	}
	if all(layout.CodeZero, layout.CodeZero+65, 1) && o.Const.IsWideInt() {
		takes |= layout.TakesInts
	}
	return takes
}

// addUsual derives from an operand's Simple codes what its slot needs of it.
func addUsual(o *layout.Operand) {
	if o.Unusual = math.MaxUint64; o.Simple.Has(layout.CodeVGPR) {
		o.Bus = int8(o.Flags / layout.OnBus & 1)
	}
	if slot := slotFor(o); slot.Tag != layout.NoUsual {
		o.Unusual = bits.RotateLeft64(uint64(o.Span&^uint16(slot.Numbers)), int(o.Turn)) | o.Remarks
	}
}

// plainRange returns the numbers of a struct that go into a modifier's one field as they are, and are legal there.
func plainRange(m *layout.Modifier) (least, beyond int32) {
	if m.Kind != 0 || m.NumParts != 1 || m.Parts[0].Width == 0 || m.Parts[0].Pos >= 64 || m.Width+m.Scale > 30 || m.Default != 0 ||
		m.Opposite != 0 || m.Is(layout.Pinned) {
		return 0, 0
	}
	lo, hi := m.Range()
	if m.Is(layout.Bounded) {
		lo, hi = max(lo, int64(m.Min)), min(hi, int64(m.Max))
	}
	return int32(lo), int32(hi + 1)
}
