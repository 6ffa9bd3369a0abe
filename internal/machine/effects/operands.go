package effects

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/isa"
)

// Bytes is a set of the four bytes of a register, the lowest in bit 0.
type Bytes uint8

// The usual sets.
const (
	LowHalf  Bytes = 0b0011
	HighHalf Bytes = 0b1100
	Whole          = LowHalf | HighHalf
)

func half(high bool) Bytes {
	if high {
		return HighHalf
	}
	return LowHalf
}

// Use is what an instruction does to each register of an operand.
type Use struct {
	// Read is the bytes that it computes with, Written those that get its result, and Kept those of a result's
	// register that stay as they were. Any others of that register become zeros or, under SDWA, the sign.
	Read, Written, Kept Bytes
	resultUse
}

// resultUse stands apart because Go keeps a struct in registers only if it has up to four fields.
type resultUse struct {
	// MayKeep says that Written bytes can stay too: in some lanes that are active, or in some registers of a tuple.
	MayKeep bool
	// Tied says that the vector ALU fetches the result's old value as it would a source, whether or not any of it stays.
	Tied bool
	// Early says that the result may not share a register with a source.
	Early bool
}

// Keeps reports whether some of a result's old bits can survive, in a lane that is active.
func (u Use) Keeps() bool { return u.Kept != 0 || u.MayKeep }

// Operand returns the use of x's operand i, counted in the order of the text. That of an immediate is zero.
func (x *Inst) Operand(i int) Use { return x.Use(x.Shape.Operands[i]) }

// Use returns the use of one of the operands of x's shape.
func (x *Inst) Use(o *layout.Operand) Use {
	var u Use
	switch {
	case o.Place >= layout.Immediate:
	case o.Is(layout.Written):
		return x.result(o)
	case o.Is(layout.Returns):
		if u.Read = Whole; engine.Returns(x.raw) {
			u.Written, u.Early = Whole, x.isEarly(o)
		}
	default:
		u.Read = x.source(o)
	}
	return u
}

func (x *Inst) source(o *layout.Operand) Bytes {
	switch {
	case x.Shape.Own == layout.SDWA && o.Type != layout.LaneMask:
		key := table.KeySrc0Sel
		if o.Name == "src1" {
			key = table.KeySrc1Sel
		}
		if b := x.selection(key); b != Whole || !o.Type.Is16() {
			return b
		}
		return LowHalf
	case o.Regs != 1:
	case o.Is(layout.Mixed) && !engine.HasBit(x.raw, o.SelHi):
	case o.Type.Is16() && (x.Hazard != layout.HazardInterp || x.modifier(table.KeyHigh) == 0):
		return half(engine.IsHigh(x.raw, o))
	case o.SelHi != 0 && o.Type >= layout.PackedI16 && o.Type <= layout.PackedBF16 && !x.IsMatrix():
		return half(engine.HasBit(x.raw, o.Sel)) | half(engine.HasBit(x.raw, o.SelHi))
	case x.Space != 0 && x.Copy == 0 && (o.Name == "data" || o.Name == "data0"):
		return x.stored()
	}
	return Whole
}

// stored returns the bytes that a store takes from a single register.
func (x *Inst) stored() Bytes {
	b := Whole
	if x.Part != 0 || x.Size == 1 || x.Size == 2 {
		b = half(x.Part == layout.HighPart)
	}
	if x.Size == 1 {
		b &= b >> 1
	}
	return b
}

// selection returns the bytes that a selector of SDWA names.
func (x *Inst) selection(key layout.Key) Bytes {
	sel, ok := engine.ModifierBits(x.raw, key)
	if !ok {
		return Whole
	}
	return [...]Bytes{1, 2, 4, 8, LowHalf, HighHalf, Whole, Whole}[sel&7]
}

func (x *Inst) result(o *layout.Operand) Use {
	u := Use{Written: Whole, resultUse: resultUse{Early: x.isEarly(o)}}
	if o.Type.Is16() && o.Regs == 1 {
		u.Written = half(engine.IsHigh(x.raw, o))
	}
	isVector := o.Is(layout.TakesVGPR | layout.TakesAGPR)
	if isVector {
		u = x.keep(u)
	}
	if x.Index > layout.IndexSource { // it may be another register that is written
		u.MayKeep = true
	}
	if o.Is(layout.Read) && x.Part == 0 {
		u.Read = u.Written
	}
	return u
}

// keep adds to u what a result in a vector register leaves as it was.
func (x *Inst) keep(u Use) Use {
	const allRows, preserve, opSelOfResult = 0xf, 2, 13 // the two bits that choose a byte; the upper one chooses a half
	switch x.Part {
	case layout.LowPart, layout.HighPart:
		u.Written = half(x.Part == layout.HighPart)
	case layout.ChosenHalf:
		chosen := engine.FirstWords(x.raw) >> opSelOfResult
		if !x.IsMatrix() { // a WMMA writes the half in which it has read C
			chosen >>= 1
		}
		u.Written = half(chosen&1 != 0)
	case layout.ChosenByte:
		u.Written = 1 << (engine.FirstWords(x.raw) >> opSelOfResult & 3)
	case layout.SomePart:
		u.MayKeep = true
	}
	if !x.Zeroes {
		u.Kept = Whole &^ u.Written
	}
	u.Tied = x.Tied || x.Part != 0 && x.Unit.IsVectorALU()
	switch {
	case x.Shape.Own == layout.SDWA:
		u.Kept, u.Tied = 0, x.modifier(table.KeyDstUnused) == preserve
		if b := x.selection(table.KeyDstSel); b != Whole {
			if u.Written = b; u.Tied {
				u.Kept = Whole &^ b
			}
		}
	case x.IsDPP():
		rows, isDPP16 := engine.ModifierBits(x.raw, table.KeyRowMask)
		u.Tied = true
		u.MayKeep = u.MayKeep || isDPP16 && (rows&x.modifier(table.KeyBankMask) != allRows || x.modifier(table.KeyBoundCtrl) == 0)
	case x.Unit.IsVectorMemory() && x.modifier(table.KeyTfe)|x.modifier(table.KeyLwe) != 0:
		u.Written, u.Kept, u.MayKeep = Whole, 0, true // a fetch that fails writes only its status
	case x.Space == access.Image && x.modifier(table.KeyD16) != 0:
		u.MayKeep = x.channels()%2 != 0 && x.cpu().Has(arch.PackedD16) // the last half is left over
	case x.Part != 0 && !x.Unit.IsVectorALU():
		if t := x.raw.Target(); t.Has(isa.SRAMECC) && t.SRAMECC() != isa.SettingOff { // ECC covers whole registers
			u.Kept, u.MayKeep = 0, t.SRAMECC() != isa.SettingOn
		}
	}
	return u
}

// channels returns how many channels of an image dmask names.
func (x *Inst) channels() int { return bits.OnesCount32(x.modifier(table.KeyDmask)) }

func (x *Inst) isEarly(o *layout.Operand) bool {
	t := x.raw.Target()
	switch {
	case x.Unit == layout.SMEM: // after a page fault it runs again
		return t.Has(isa.XNACK) && t.XNACK() != isa.SettingOff
	case o.Type == layout.LaneMask && o.Regs == 2 && x.cpu().Gen >= arch.GFX10:
		return true // RDNA runs a wave64 in two passes, and the second would read what the first wrote
	}
	return x.Early
}

// Bits returns the mask of the bits that b's bytes have.
func (b Bytes) Bits() (mask uint32) {
	for i := range 4 {
		mask |= uint32(b>>i&1) * 0xff << (8 * i)
	}
	return mask
}
