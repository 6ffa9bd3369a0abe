package engine

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// plainValue returns a register or constant without its modifiers, or the zero Value if it is absent.
func (x *inst) plainValue(o *layout.Operand) value.Value {
	code, present := x.code(o)
	regs := x.regs(o)
	switch {
	case !present || regs == 0:
		return value.Value{}
	case code >= layout.CodeVGPR:
		return value.Reg(x.vectorFile(o), int(code-layout.CodeVGPR), regs)
	case x.isConstant(code):
		return x.constantValue(o, code)
	}
	return scalarValue(x.cpu, code, regs)
}

func (x *inst) vectorFile(o *layout.Operand) value.Kind {
	if !o.Is(layout.TakesVGPR) || x.bits.Has(o.Acc) {
		return value.AGPR
	}
	return value.VGPR
}

func (x *inst) isConstant(code uint32) bool {
	return code >= layout.CodeZero && code < layout.CodeVGPR && table.SpecialAt(x.cpu.Gen, code) == value.NoSpecial
}

func scalarValue(cpu *arch.CPU, code uint32, regs int) value.Value {
	if int(code) < cpu.SGPRs() {
		return value.Reg(value.SGPR, int(code), regs)
	}
	switch id := table.SpecialAt(cpu.Gen, code); {
	case id == value.NoSpecial:
		return value.Reg(value.TTMP, int(code-layout.FirstTTMP(cpu)), regs)
	case id.IsSizeless():
		return id.Reg(1)
	default:
		return id.Reg(regs)
	}
}

// value returns an operand as a struct holds it.
func (x *inst) value(o *layout.Operand) value.Value {
	v := x.plainValue(o)
	if o.Mods&^value.Lo != 0 && !v.IsZero() {
		v = v.WithMods(x.mods(o))
	}
	if v.IsConst() && isOneForTwo(o, v) {
		return v.WithMods(v.Mods() | ownHalves)
	}
	return v
}

// mods returns an operand's source modifiers and its choice of halves.
func (x *inst) mods(o *layout.Operand) value.Mods {
	var mods value.Mods
	b := &x.bits
	if b.Has(o.Neg) {
		mods |= value.Neg
	}
	if b.Has(o.Abs) {
		mods |= value.Abs
	}
	if b.Has(o.Sext) {
		mods |= value.Sext
	}
	if b.Has(o.NegHi) {
		mods |= value.NegHi
	}
	return mods | x.halves(o)
}

// HalfBit is the bit of a short VGPR field that chooses the half.
const HalfBit = 0x80

func (x *inst) isHigh(o *layout.Operand) bool {
	if o.Is(layout.HalfInField) {
		const highVGPR = layout.CodeVGPR | HalfBit
		return (x.bits.Get(o.Field)+uint32(o.Base))&highVGPR == highVGPR
	}
	return x.bits.Has(o.Sel)
}

// halves returns an operand's choice of halves. The default is no choice.
func (x *inst) halves(o *layout.Operand) value.Mods {
	high, upper := x.isHigh(o), x.bits.Has(o.SelHi)
	switch {
	case o.SelHi != 0 && !upper && high:
		return value.Hi | value.UpperLo
	case o.Is(layout.Mixed) && upper && !high:
		return value.Lo
	case o.Is(layout.Mixed) || o.SelHi == 0:
		if high {
			return value.Hi
		}
	case high:
		return value.Hi | value.UpperHi
	case !upper:
		return value.Lo | value.UpperLo
	}
	return 0
}

// putSimple stores the code of an operand whose field, which is still clear, says all.
func (x *inst) putSimple(o *layout.Operand, code uint32) {
	x.bits[o.Field.Pos>>6] |= o.Placed(code)
}

// putNumbered stores a VGPR or an SGPR that is Simple.
func (x *inst) putNumbered(o *layout.Operand, code uint32) {
	x.putSimple(o, code)
	x.scalars += uint8(uint32(o.Flags/layout.OnBus) &^ (code / layout.CodeVGPR) & 1)
}

// putValue stores operand i as a struct gives it.
func (x *inst) putValue(i int, o *layout.Operand, v value.Value) string {
	var why string
	given := v
	if v.IsConst() && isPacked(o.Const) {
		v, why = splat(o, v)
	}
	switch {
	case why != "":
	case v.IsReg():
		why = x.putRegister(i, o, v)
	case v.Kind() == value.None:
		why = x.putAbsent(o)
	default:
		var c stored
		if c, why = storeValue(x.cpu, o, v); why == "" {
			why = x.putConstant(i, o, c)
		}
	}
	if why == "" && v.Mods() != 0 {
		why = x.putMods(o, v)
	}
	if why != "" {
		x.culprit, x.culpritValue = o, given
	}
	return why
}

// Reasons that errors.go completes.
const (
	notAllowed = "is not allowed"
	wrongWidth = "has the wrong width"
	missing    = "is missing"
	noSuchMod  = "has a modifier"
	outOfRange = "is out of range"
)

func (x *inst) putAbsent(o *layout.Operand) string {
	switch {
	case o.Is(layout.HasOff):
		x.bits.Put(o.Field, uint32(o.Off))
	case o.Sizer == 0 && (o.Enable == 0 || o.Is(layout.OrVCC)):
		return missing
	}
	return ""
}

func (x *inst) putRegister(i int, o *layout.Operand, v value.Value) string {
	if o.Place != layout.InField {
		return notAllowed
	}
	n, count, kind := v.Bits(), v.Count(), v.Kind()
	code, limit := uint32(n), uint64(layout.CodeVGPR)
	switch kind {
	case value.VGPR, value.AGPR:
		if o.Flags&(layout.TakesVGPR<<(kind-value.VGPR)) == 0 {
			return notAllowed
		}
		code += layout.CodeVGPR
	case value.SGPR:
		limit = uint64(x.cpu.SGPRs())
	case value.TTMP:
		code, limit = code+layout.FirstTTMP(x.cpu), uint64(x.cpu.TTMPs())
	default:
		id := value.SpecialID(n)
		if code = layout.SpecialCode(x.cpu.Gen, id); code == 0 {
			return notAllowed
		}
		if id.IsSizeless() {
			count = int(o.Regs)
		}
	}
	if n >= limit || !o.Codes.Has(code) {
		return notAllowed
	}
	if o.Sizer|o.Widths != 0 && count > 0 {
		x.given[i] = uint8(min(count, givenConstant-1))
	} else if count != int(o.Regs) {
		return wrongWidth
	}
	x.note(o, code)
	if o.Flags&layout.Plain != 0 && o.Acc|o.Enable == 0 && !x.shape.Is(layout.Shared) {
		x.bits.Put(o.Field, (code-uint32(o.Base))>>(o.Shift&7))
		return ""
	}
	return x.putCode(o, code, kind == value.AGPR)
}

// givenConstant stands for a constant among the widths in inst.given.
const givenConstant = 0xff

func (x *inst) putConstant(i int, o *layout.Operand, c stored) string {
	if c.size != 0 {
		if x.literal != 0 && (x.literal != c.size || x.literalBits() != c.literal) {
			return "is a second literal; an instruction has room for one (move one to a register)"
		}
		x.putLiteralBits(c.literal, c.size)
	}
	x.note(o, c.code)
	if o.Place == layout.InLiteral {
		return ""
	}
	if !o.Codes.Has(c.code) {
		return notAllowed
	}
	if o.Simple.Has(layout.CodeZero) {
		x.putSimple(o, c.code)
		return ""
	}
	x.given[i] = givenConstant
	return x.putCode(o, c.code, false)
}

// putCode stores a source code with the other bits that go with it.
func (x *inst) putCode(o *layout.Operand, code uint32, isAGPR bool) string {
	if o.Is(layout.OrVCC) && code == layout.CodeVCC {
		return ""
	}
	isVector := code >= layout.CodeVGPR
	if !x.put(o.Field, (code-uint32(o.Base))>>o.Shift&uint32(o.Field.Max())) {
		return "differs from the operand whose field it shares"
	}
	x.bits.Set(o.Enable, true)
	x.bits.Set(o.Scalar, !isVector)
	if o.Opposite != 0 && x.bits.Has(o.Opposite) != (code&1 == 0) {
		return "must be even if the other result is odd, and odd if it is even"
	}
	if isVector && o.Acc != 0 && !x.putBit(o.Acc, isAGPR) {
		return "must be in the same register file as the instruction's other data: all VGPRs or all AGPRs"
	}
	return ""
}

// put stores a field, unless another operand has given its bits other values.
func (x *inst) put(f layout.Field, v uint32) bool {
	if x.shape.Is(layout.Shared) {
		if (x.bits.Get(f)^v)&x.written.Get(f) != 0 {
			return false
		}
		x.written.Cover(f)
	}
	x.bits.Put(f, v)
	return true
}

func (x *inst) putBit(p layout.Bit, on bool) bool {
	if on {
		return x.put(p.Field(), 1)
	}
	return x.put(p.Field(), 0)
}

func (x *inst) putMods(o *layout.Operand, v value.Value) string {
	mods, b := v.Mods(), &x.bits
	if mods&^o.Mods != 0 || v.Kind() == value.None {
		return noSuchMod
	}
	b.Set(o.Neg, mods&value.Neg != 0)
	b.Set(o.Abs, mods&value.Abs != 0)
	b.Set(o.Sext, mods&value.Sext != 0)
	b.Set(o.NegHi, mods&value.NegHi != 0)
	if mods&(value.Lo|value.Hi) != 0 {
		b.Set(o.SelHi, mods&value.UpperLo == 0)
	}
	switch {
	case mods&value.Hi == 0:
	case !o.Is(layout.HalfInField):
		b.Set(o.Sel, true)
	case v.Kind() == value.VGPR:
		b.Put(o.Field, b.Get(o.Field)|HalfBit)
	default:
		return noSuchMod
	}
	return ""
}

// checkWidths compares the widths that operands were given with those that the other fields ask for.
func (x *inst) checkWidths() string {
	for i, o := range x.shape.Operands {
		if o.Sizer|o.Widths == 0 {
			continue
		}
		given, want := int(x.given[i]), x.regs(o)
		code, present := x.code(o)
		if !present {
			want = 0
		}
		if given == want || given == givenConstant && want != 0 {
			continue
		}
		isAllowed := o.Widths != 0 && x.callSizer(o.Widths, o)>>given&1 != 0
		x.culprit = o
		if given == 0 && !isAllowed {
			x.culpritValue = value.Value{}
			return missing
		}
		x.culpritValue = value.Reg(x.vectorFile(o), int(code)-layout.CodeVGPR, given)
		if code < layout.CodeVGPR {
			x.culpritValue = scalarValue(x.cpu, code, given)
		}
		if !isAllowed {
			return wrongWidth
		}
		if why := x.checkTuple(o, code, given); why != "" {
			return why
		}
		x.culprit, x.culpritValue = nil, value.Value{}
	}
	return ""
}
