package emulator

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
)

func (t *translator) vectorALU() {
	in := t.in
	switch in.op {
	case isa.V_NOP, isa.V_PIPEFLUSH, isa.V_CLREXCP:
		in.run = doNothing
		return
	case isa.V_ILLEGAL:
		in.run = doNothing
		t.refuse(&problem{ErrIllegal, "the wave has run into zeros"})
		return
	}
	in.computes = true
	if y := slices.IndexFunc(t.fields, func(f engine.Field) bool { return f.Operand.Place == layout.SecondName }); y >= 0 {
		in.parts = []part{t.vectorPart(t.fields[:y]), t.vectorPart(t.fields[y+1:])}
		t.finishParts(in.op, in.raw.OpY())
		return
	}
	in.parts = []part{t.vectorPart(t.fields)}
	if t.laneOperation() || t.matrix() || t.wideOperation() {
		return
	}
	t.splitParts()
	t.finishParts(in.op, in.op)
}

// wideOperation translates the operations on tuples, and reports whether the instruction is one.
func (t *translator) wideOperation() bool {
	switch t.in.op {
	case isa.V_QSAD_PK_U16_U8, isa.V_MQSAD_PK_U16_U8, isa.V_MQSAD_U32_U8:
		t.in.run = quadDifferences
		return true
	}
	return t.scaledConversion()
}

// scalarFloat translates the float operations of the scalar unit, which are those of the vector unit in one lane.
func (t *translator) scalarFloat() bool {
	in, p := t.in, &t.in.parts[0]
	if !p.dst.typ.IsFloat() && !p.src[0].typ.IsFloat() {
		return false
	}
	if t.does.Elements[1] == layout.FormatF16 { // these read a constant as 32 bits, and then take a half
		p.src[0].typ, p.src[0].use.Read = layout.F16, effects.LowHalf<<(2*bit32(in.op == isa.S_CVT_HI_F32_F16))
	}
	p.uniform, in.computes = true, true
	t.sliceOperands(p)
	t.splitParts()
	t.finishParts(in.op, in.op)
	return true
}

func (t *translator) vectorPart(fields []engine.Field) part {
	p := t.sortOperands(fields)
	if p.condition.file == absent {
		p.condition = t.implicit(value.VCCLo, layout.Read)
	}
	p.exec = t.implicit(value.EXECLo, layout.Written)
	p.clamp, p.omod = t.flag(table.KeyClamp), uint8(t.number(table.KeyOmod))
	p.uniform = p.dst.file == scalarFile
	t.sliceOperands(&p)
	p.dpp = t.dpp()
	return p
}

// sliceOperands finds the parts of their registers that 16-bit operands, and those of SDWA, stand for.
func (t *translator) sliceOperands(p *part) {
	const whole, signExtends = 6, 1
	selects := func(key layout.Key) bool { return t.has(key) && t.number(key) < whole }
	for i := range p.sources {
		f, isSelected := &p.src[i], i < 2 && selects([...]layout.Key{table.KeySrc0Sel, table.KeySrc1Sel}[i])
		if f.typ.Is16() || isSelected {
			f.slice = sliceOf(f.use.Read)
			f.slice.signed = isSelected && f.mods&value.Sext != 0 || f.slice.width == 16 && f.typ == layout.I16
		}
	}
	p.dst.slice, p.keepsRest = sliceOf(p.dst.use.Written), p.dst.use.Kept != 0
	p.dst.slice.signed = selects(table.KeyDstSel) && t.number(table.KeyDstUnused) == signExtends
}

// elementOf returns the type of each half of a packed type, or 0.
func elementOf(typ layout.Type) layout.Type {
	return [layout.NumTypes]layout.Type{
		layout.PackedI16: layout.I16, layout.PackedU16: layout.U16, layout.PackedF16: layout.F16, layout.PackedBF16: layout.BF16,
		layout.PackedF32: layout.F32, layout.PackedB32: layout.B32,
	}[typ]
}

// element returns one half of a packed operand.
func (f field) element(high bool) field {
	f.typ = elementOf(f.typ)
	switch {
	case f.typ.Is16():
		f.slice = halfSlice(high)
		f.slice.signed = f.typ == layout.I16
	case high && f.file == scalarFile && f.words == 1: // a flag such as SCC
		f.file, f.bits = constant, 0
	case high:
		f.reg, f.bits = f.reg+1, f.bits>>32
	}
	f.words = 1
	return f
}

// splitParts turns an operation that has a packed result into one for each half.
func (t *translator) splitParts() {
	in := t.in
	whole := in.parts[0]
	if elementOf(whole.dst.typ) == 0 {
		return
	}
	if t.does.Part != 0 { // it has one half to fill
		in.parts[0].dst.typ = elementOf(whole.dst.typ)
		return
	}
	in.parts = []part{whole, whole}
	for i := range in.parts {
		p, high := &in.parts[i], i == 1
		p.dst, p.keepsRest, p.omod = whole.dst.element(high), true, 0
		p.dst.slice.signed = false
		switch first := whole.src[0]; {
		case in.op == isa.V_PK_MOV_B32:
			p.src[0], p.sources = packedSource(whole.src[i], false), 1
		case elementOf(first.typ) != 0:
			for j := range p.sources {
				p.src[j] = packedSource(whole.src[j], high)
			}
		case whole.sources == 1: // two bytes, each of which makes one half
			p.src[0].slice = slice{shift: first.slice.shift + 8*uint8(i), width: 8}
		default: // each source makes one half
			p.src[0], p.sources = whole.src[i], 1
		}
	}
}

// packedSource returns what a source of packed math feeds to one half of the result.
func packedSource(f field, forHigh bool) field {
	high, negated := f.mods&value.Hi != 0, f.mods&value.Neg != 0
	if forHigh {
		high, negated = f.mods&value.UpperLo == 0, f.mods&value.NegHi != 0
	}
	f = f.element(high)
	if f.mods &= value.Abs; negated && f.typ.IsFloat() {
		f.mods |= value.Neg
	}
	return f
}

// finishParts gives each part the kernel of its operation, and prepares its operands.
func (t *translator) finishParts(ops ...isa.Op) {
	in := t.in
	for i := range in.parts {
		p := &in.parts[i]
		if p.kernel = t.kernelFor(ops[i], p); p.kernel == nil {
			return
		}
		p.dst.direct = p.dst.file == vectorFile && p.dst.slice.width == 0
		p.isPlain = p.dpp == nil
		for j := range p.sources {
			f := &p.src[j]
			f.direct = f.slice.width == 0 && f.mods&(value.Neg|value.Abs) == 0
			p.isPlain = p.isPlain && (f.file == constant || f.file == vectorFile && f.direct)
			if f.file == constant {
				lo, hi := f.modify(uint32(f.bits), uint32(f.bits>>32))
				f.splat = [2]*lanes{t.splat(lo), t.splat(hi)}
			}
		}
	}
	if in.run = runVector; len(in.parts) > 1 {
		in.run = runParts
	}
}

func (t *translator) kernelFor(op isa.Op, p *part) kernel {
	if t.in.compares {
		return t.comparison(p)
	}
	if k := t.floatKernel(op, p); k != nil {
		return k
	}
	if k := t.dotKernel(op, p); k != nil {
		return k
	}
	if k := t.miniFloatKernel(op); k != nil {
		return k
	}
	return t.integerKernel(op, p)
}
