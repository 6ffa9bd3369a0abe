package engine

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/internal/arch"
	"github.com/amdgpu/amdgpu/internal/layout"
	"github.com/amdgpu/amdgpu/internal/table"
	"github.com/amdgpu/amdgpu/isa"
)

// Users' lists of accepted differences match the phrases in this file, so they must not change.

var classPhrases = [numClasses]string{
	classVector: "vector register", classSGPR: "scalar register", classTTMP: "scalar register", classSpecial: "special register",
	classInlineInt: "inline constant", classInlineFloat: "inline constant", classLiteral: "literal",
}

// Traits names what r has beyond registers of the usual file and modifiers at their defaults.
func Traits(r Raw) []string {
	var x inst
	x.load(r)
	var traits []string
	for _, o := range x.shape.Operands {
		code, present := x.code(o)
		if o.Place != layout.InField || !present || x.regs(o) == 0 {
			continue
		}
		class := classOf(x.cpu, code)
		if class > classTTMP || class != classVector && o.Codes.Has(layout.CodeVGPR) {
			traits = append(traits, classPhrases[class])
		}
		if class == classTTMP {
			traits = append(traits, "ttmp")
		}
		if class == classVector && x.bits.Has(o.Acc) {
			traits = append(traits, "AGPR")
		}
		if x.value(o).Mods() != 0 {
			traits = append(traits, "source modifier")
		}
	}
	for _, m := range x.shape.Modifiers {
		if !m.Is(layout.NoDefault|layout.OnOperands) && m.Get(&x.bits) != m.Default {
			traits = append(traits, m.Name)
		}
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

// Flaw says, in words that do not depend on the operation, why code does not decode, for which operation it may be
// meant, and how many of the bytes belong to that. err is the error of Decode.
func Flaw(code []byte, err *Error) (flaw string, op isa.Op, size int) {
	x, found := nearestForm(arch.Target(err.Target), err.Op, paddedBits(code))
	switch isTruncated := errors.Is(err.Err, ErrTruncated); {
	case isTruncated && found && int(x.shape.Size) <= len(code):
		return "a missing literal", err.Op, len(code)
	case isTruncated:
		return "too few bytes", err.Op, len(code)
	case !found:
		return "an unknown opcode or a wrong fixed bit", 0, len(code)
	}
	flaw = x.flaw()
	x.chooseLiteral(0)
	return flaw, err.Op, min(len(code), x.raw().Len())
}

// nearestForm returns b as the form of op whose identifying bits it has. Of several, it takes the one with the most.
func nearestForm(t arch.Target, op isa.Op, b layout.Bits) (best inst, found bool) {
	set, most := table.SetOf(t), 0
	for i, last := table.EntriesOf(set, uint16(op)); i < last; i++ {
		x := inst{target: t, cpu: t.CPU()}
		x.start(i)
		mask := layout.Bits{x.shape.Mask[0], x.shape.Mask[1], x.shape.Mask[2]}
		if x.entry().Sets&set.Bit == 0 || blend(b, x.bits, mask) != b {
			continue
		}
		x.bits = b
		if slices.ContainsFunc(x.shape.Checks, func(c layout.Check) bool { return c.Selects && !c.Values.Has(b.Get(c.Field)) }) {
			continue
		}
		if n := bits.OnesCount64(mask[0]) + bits.OnesCount64(mask[1]) + int(x.shape.Size); n > most {
			best, most = x, n
		}
	}
	return best, most > 0
}

func (x *inst) flaw() string {
	for _, o := range x.shape.Operands {
		if o.Number != nil && x.isReserved(o.Number) {
			return "a reserved modifier value"
		}
		code, present := x.code(o)
		if o.Place != layout.InField || !present || x.regs(o) == 0 {
			continue
		}
		switch class := classOf(x.cpu, code); {
		case code < layout.NumCodes && o.Codes.Has(code) && (class != classVector || x.checkTuple(o, code, x.regs(o)) == ""):
		case class == classReserved:
			return "a reserved operand code"
		case class == classVector && o.Codes.Has(layout.CodeVGPR), (class == classSGPR || class == classTTMP) && o.Codes.Has(0):
			return "registers out of line or out of range"
		default:
			return "a misplaced " + classPhrases[class]
		}
	}
	if slices.ContainsFunc(x.shape.Modifiers, x.isReserved) {
		return "a reserved modifier value"
	}
	return "fields that exclude each other"
}

// isReserved reports whether a modifier has a value that does not decode.
func (x *inst) isReserved(m *layout.Modifier) bool {
	return m.Kind != 0 && !m.Kind.Valid(x.cpu, m.Get(&x.bits)) || slices.ContainsFunc(x.shape.Checks, func(c layout.Check) bool {
		return c.Field == m.Parts[0] && !c.Values.Has(x.bits.Get(c.Field))
	})
}

// FieldMasks returns the bits of each of the form's fields, in memory order.
func (f *Form) FieldMasks() [][]byte {
	masks := make([][]byte, len(f.fields))
	for i, field := range f.fields {
		masks[i] = newRaw(f.target, f.index, MaxSize, &field.mask).Append(nil)
	}
	return masks
}

// Read returns code as an instruction of the form, whether or not it decodes, with as much of a literal as it asks for.
func (f *Form) Read(code []byte) Raw {
	var x inst
	x.load(f.plainest)
	x.bits, x.literal = paddedBits(code), 0
	x.chooseLiteral(0)
	x.bits = blend(layout.Bits{}, paddedBits(code), sizeMasks[(x.shape.Size+x.literal)/4])
	return x.raw()
}

func paddedBits(code []byte) layout.Bits {
	var padded [MaxSize + 4]byte
	copy(padded[:], code)
	return layout.Bits{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), binary.LittleEndian.Uint64(padded[16:])}
}

// Departures names the fields in which r, an instruction of the form, differs from the plainest.
func (f *Form) Departures(r Raw) []string {
	var names []string
	for _, field := range f.fields {
		if field.differs(r.bits(), f.plainest.bits()) {
			names = append(names, field.name())
		}
	}
	if words := sizeMasks[r.entry().Shape.Size/4]; blend(r.bits(), f.plainest.bits(), words) != f.plainest.bits() {
		names = append(names, "the literal")
	}
	return names
}
