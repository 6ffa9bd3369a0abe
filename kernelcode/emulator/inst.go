package emulator

import (
	"fmt"
	"math/bits"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
)

// An inst is an instruction in the form in which waves run it. They share it, and none changes it.
type inst struct {
	run  func(*wave, *inst)
	op   isa.Op
	unit layout.Unit
	// computes says that it only turns registers into registers, those of its footprint. Its run may be repeated.
	computes bool
	indexing *indexing
	footprint

	// parts holds the operands. Packed math and VOPD have two.
	parts   []part
	access  *memoryOp
	product *matmul
	raw     encoding.Raw
}

type file uint8

const (
	absent file = iota
	constant
	scalarFile
	vectorFile
)

// A field is an operand, resolved to the wave's storage.
type field struct {
	file  file
	typ   layout.Type
	mods  value.Mods
	use   effects.Use
	slice slice // the bits of the register that it stands for
	// direct says that a kernel can use the vector register, or the splat, as it is.
	direct bool
	inline bool // it is an inline constant
	reg    int
	words  int
	bits   uint64    // of a constant
	splat  [2]*lanes // likewise
}

// A slice is some of the bits of a register. Zero is all of them.
type slice struct {
	shift, width uint8
	signed       bool
}

func (s slice) mask() uint32 {
	if s.width == 0 {
		return allBits
	}
	return uint32(lowBits(int(s.width))) << s.shift
}

// sliceOf returns the slice of a run of bytes.
func sliceOf(b effects.Bytes) slice {
	if b == effects.Whole || b == 0 {
		return slice{}
	}
	return slice{shift: 8 * uint8(bits.TrailingZeros8(uint8(b))), width: 8 * uint8(bits.OnesCount8(uint8(b)))}
}

func halfSlice(high bool) slice { return slice{shift: 16 * uint8(bit32(high)), width: 16} }

func (f *field) sreg() scalarReg { return scalarReg(f.reg) }

// width returns the bits of the operand, which are more than f has if it is a flag such as SCC.
func (f *field) width() int { return 32 * max(f.words, 1+int(bit32(f.typ.Is64()))) }

func scalarField(r scalarReg, words int) field {
	return field{file: scalarFile, typ: layout.B32, reg: int(r), words: words}
}

// word returns the bits of one register of f in a lane. In a tuple, a constant stands for every element.
func (w *wave) word(f *field, i, lane int) uint32 {
	switch f.file {
	case vectorFile:
		return w.v[f.reg+i][lane]
	case scalarFile:
		if i >= f.words { // SCC, VCCZ and EXECZ are one word in an operand of any width
			return 0
		}
		return w.s[f.sreg()+scalarReg(i)]
	}
	if f.typ.Is64() {
		return uint32(f.bits >> (32 * (i & 1)))
	}
	return uint32(f.bits)
}

// scalar returns a scalar register, a pair or a constant, without sign extension. An absent operand is 0.
func (w *wave) scalar(f *field) uint64 {
	switch {
	case f.file != scalarFile:
		return f.bits
	case f.words == 1:
		return uint64(w.s[f.sreg()])
	}
	return w.pair(f.sreg())
}

func (w *wave) setScalar(f *field, v uint64) {
	if f.file == absent {
		return
	}
	if w.s[f.sreg()] = uint32(v); f.words > 1 {
		w.s[f.sreg()+1] = uint32(v >> 32)
	}
}

// register resolves a register, and says why if the kernel does not have it. The field still has the right shape then,
// since translation goes on to its end.
func (c *code) register(v value.Value, written bool) (field, *problem) {
	f := field{file: scalarFile, reg: int(v.Bits()), words: v.Count()}
	var limit int
	var name string
	switch v.Kind() {
	case value.VGPR:
		f.file, limit, name = vectorFile, c.vgprs, "VGPRs"
		if arch.Target(c.target).CPU().IsCDNA2() { // one file holds both kinds, and a VGPR's number can reach the AGPRs
			limit = min(c.vgprs+c.agprs, c.target.VGPRs())
		}
	case value.AGPR:
		f.file, limit, name = vectorFile, c.agprs, "AGPRs"
		f.reg += c.vgprs
	case value.SGPR:
		limit, name = c.sgprs, "SGPRs"
	case value.TTMP:
		limit, name = c.target.TTMPs(), "trap temporaries"
		f.reg += int(regTTMP)
	default:
		return specialRegister(v, written)
	}
	if v.Bits()+uint64(v.Count()) > uint64(limit) {
		return f, &problem{ErrRegister, fmt.Sprintf("%v is beyond the %d %s that the descriptor gives the kernel", v.WithMods(0), limit, name)}
	}
	return f, nil
}

func specialRegister(v value.Value, written bool) (field, *problem) {
	f := field{file: constant, words: v.Count()}
	switch id := value.SpecialID(v.Bits()); id {
	case value.Null:
		if written {
			return scalarField(regDiscard, 1), nil
		}
	case value.SharedBase:
		f.bits = sharedAperture
	case value.SharedLimit:
		f.bits = sharedAperture | allBits
	case value.PrivateBase:
		f.bits = privateAperture
	case value.PrivateLimit:
		f.bits = privateAperture | allBits
	case value.LDSDirect, value.PopsExitingWaveID, value.PCLo, value.PCHi:
		return f, unsupported(v.WithMods(0).String())
	default:
		return scalarField(regSpecial+scalarReg(id), v.Count()), nil
	}
	return f, nil
}

// A translator turns one instruction into an inst.
type translator struct {
	*code
	in      *inst
	does    effects.Inst
	fields  []engine.Field
	problem *problem
}

// translate fills in in, or says why raw cannot run.
func (c *code) translate(in *inst, raw encoding.Raw) *problem {
	var buf [12]engine.Field
	t := translator{code: c, in: in, does: effects.Of(engine.Raw(raw)), fields: engine.AppendFields(buf[:0], engine.Raw(raw))}
	in.raw, in.op, in.unit = raw, raw.Op(), t.does.Unit
	in.crossesLanes, in.compares = t.does.CrossesLanes(), t.does.IsCompare()
	switch {
	case in.unit.IsScalarALU():
		t.scalarALU()
	case in.unit.IsVectorALU():
		t.vectorALU()
	case in.unit == layout.SMEM, in.unit == layout.VMEM, in.unit == layout.DS:
		t.memory()
	}
	if in.run == nil {
		return unsupported(in.op.Mnemonic(c.target))
	}
	if in.computes && t.problem == nil {
		t.findIndexing()
		in.findFootprint()
	}
	return t.problem
}

func (t *translator) family() layout.Family { return t.does.Shape.Family }

// behaviorOf returns the row of one of the instruction's operations, of which a VOPD has two.
func (t *translator) behaviorOf(op isa.Op) *layout.Behavior {
	return table.BehaviorOf(uint16(op), arch.Target(t.target))
}

func (t *translator) refuse(p *problem) {
	if t.problem == nil {
		t.problem = p
	}
}

func (t *translator) has(key layout.Key) bool {
	_, ok := engine.ModifierBits(engine.Raw(t.in.raw), key)
	return ok
}

func (t *translator) number(key layout.Key) int {
	return int(engine.ModifierNumber(engine.Raw(t.in.raw), key))
}

func (t *translator) flag(key layout.Key) bool { return t.number(key) != 0 }

// implicit returns a register that the instruction uses in the given way although no operand names it, or the absent field.
func (t *translator) implicit(id value.SpecialID, how layout.OperandFlags) field {
	for _, r := range t.does.Implicit() {
		if r.ID == id && r.Flags&how != 0 {
			return scalarField(regSpecial+scalarReg(id), r.On(t.size == maxLanes).Count())
		}
	}
	return field{}
}

// named returns the operand with a role, or the absent field.
func (t *translator) named(role string) field {
	for _, f := range t.fields {
		if f.Operand.Name == role {
			return t.resolve(f)
		}
	}
	return field{}
}

func (t *translator) resolve(e engine.Field) field {
	o, v := e.Operand, e.Value
	typ, constantType := o.Type, o.Const
	if o.Is(layout.Mixed) && !choosesHalf(v.Mods()) {
		typ, constantType = layout.F32, layout.F32
	}
	f := field{file: constant, words: max(int(o.Regs), 1)}
	switch {
	case o.Place == layout.Immediate:
		return field{file: constant, typ: layout.I64, words: 2, bits: v.Bits()}
	case v.IsConst():
		f.bits, f.inline = engine.ConstantAs(engine.Raw(t.in.raw), o, constantType), engine.IsInline(engine.Raw(t.in.raw), o)
	default:
		var problem *problem
		f, problem = t.register(v, o.Is(layout.Written))
		t.refuse(problem)
		if f.file == constant || f.file == scalarFile && f.sreg() == regDiscard {
			f.words = max(int(o.Regs), 1)
		}
	}
	if f.words == 1 {
		f.bits = uint64(uint32(f.bits))
	}
	f.typ, f.mods, f.use = typ, v.Mods(), t.does.Use(o)
	return f
}

// choosesHalf reports whether op_sel_hi is set for a source of the mixed-precision operations.
func choosesHalf(m value.Mods) bool { return m&(value.Lo|value.Hi) != 0 && m&value.UpperLo == 0 }

// sortOperands sorts the operands of one operation of an ALU by their parts in it. The sources are in the order of
// the text, and a result that is also read is the last of them.
func (t *translator) sortOperands(fields []engine.Field) part {
	var p part
	var old field
	for _, e := range fields {
		o, f := e.Operand, t.resolve(e)
		switch isMask := o.Type == layout.LaneMask; {
		case isMask && o.Is(layout.Written):
			p.flags = f
		case isMask:
			p.condition = f
		case o.Is(layout.Written) && p.dst.file == absent:
			if p.dst = f; f.use.Read != 0 {
				old, p.accumulates = f, true
			}
		default:
			p.addSource(f)
		}
	}
	p.addSource(old)
	return p
}
