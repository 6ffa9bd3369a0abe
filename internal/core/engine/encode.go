package engine

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/exp/constraints"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// Fields is the content of a family's struct.
type Fields struct {
	Family    layout.Family
	Op, OpY   isa.Op
	Operands  []value.Value
	Modifiers []uint64 // each packed so that zero is its default
	Spare     *Spare

	GivenOperands uint32 // those that are not zero, a bit each
	HasModifiers  bool   // some modifier is not zero
}

// Spare is how a decoded instruction differs from what its other fields encode to.
type Spare struct {
	lo, hi uint64 // XORed with its bits
	top    uint32
	form   uint8 // its layout, if an earlier one holds the same fields
}

// IsZero reports whether there is no difference.
func (s *Spare) IsZero() bool { return s.lo|s.hi|uint64(s.top)|uint64(s.form) == 0 }

// Text returns the flipped bits in memory order and in hexadecimal, and after a slash any layout's number.
func (s *Spare) Text() []byte {
	flipped := newRaw(0, 0, MaxSize, &layout.Bits{s.lo, s.hi, uint64(s.top)}).Append(nil)
	text := hex.AppendEncode([]byte{}, bytes.TrimRight(flipped, "\x00"))
	if s.form != 0 {
		text = fmt.Appendf(text, "/%d", s.form)
	}
	return text
}

// ParseSpare is the inverse of Spare.Text.
func ParseSpare(text string) (Spare, bool) {
	digits, number, hasForm := strings.Cut(text, "/")
	flipped, err := hex.DecodeString(digits)
	form, formErr := strconv.ParseUint(number, 10, 8)
	b := PaddedBits(flipped)
	return Spare{b[0], b[1], uint32(b[2]), uint8(form)}, err == nil && len(flipped) <= MaxSize && (!hasForm || formErr == nil)
}

// Given returns 1 for a field that is not zero, and else 0.
func Given[T constraints.Unsigned](field T) uint32 {
	if field != 0 {
		return 1
	}
	return 0
}

// fieldsOf returns the struct of an instruction that is like r but for its family, operands and modifiers.
func fieldsOf(r Raw, family layout.Family, operands []value.Value, modifiers []uint64, spare *Spare) Fields {
	f := Fields{Family: family, Op: r.Op(), OpY: r.OpY(), Operands: operands, Modifiers: modifiers, Spare: spare}
	for i, v := range operands {
		f.GivenOperands |= Given(v.Tag()) << (i & 31)
	}
	f.HasModifiers = f.givenModifiers() != 0
	return f
}

func (f *Fields) givenModifiers() (given uint32) {
	for i, v := range f.Modifiers {
		given |= Given(v) << (i & 31)
	}
	return given
}

func (f *Fields) isOf(e *layout.Entry, set *layout.Set) bool {
	s := e.Shape
	return e.Sets&set.Bit != 0 && s.Family == f.Family && isa.Op(s.OpY) == f.OpY && (f.Spare.form == 0 || f.Spare.form == s.Form)
}

// Encode returns the instruction that the fields describe.
func Encode(t isa.Target, f *Fields, validate bool) (Raw, *Error) {
	set := table.SetOf(arch.Target(t))
	if set == nil {
		return Raw{}, BadTarget(t)
	}
	var x inst
	x.target = arch.Target(t)
	x.cpu = x.target.CPU()
	var modifiers uint32
	if f.HasModifiers {
		modifiers = f.givenModifiers()
	}
	for i, last := table.EntriesOf(set, uint16(f.Op)); i < last; i++ {
		e := table.Entry(i)
		if !f.isOf(e, set) || f.GivenOperands&^e.Shape.Operand|modifiers&^e.Shape.Modifier != 0 {
			continue
		}
		x.start(i)
		if x.putFields(f) != "" {
			continue
		}
		if !f.Spare.IsZero() && !x.putSpare(f.Spare) {
			return Raw{}, x.fault(notSpare, ErrInvalid)
		}
		if validate && !x.isSurelyLegal() {
			if err := x.validate(); err != nil {
				return Raw{}, err
			}
		}
		return x.raw(), nil
	}
	return Raw{}, explainFields(t, set, f)
}

const notSpare = "Spare holds bits that this operation does not ignore on this target (clear it, as Canonical does)"

func (x *inst) putFields(f *Fields) string {
	s := x.shape
	for i, o := range s.Operands {
		var why string
		if o.Place <= layout.InLiteral {
			v := f.Operands[o.Slot]
			if code := v.Code(o.Regs); o.Simple.Has(code) {
				x.putNumbered(o, code)
				continue
			}
			why = x.putValue(i, o, v)
		} else if m := o.Number; m != nil && m.Slot != layout.NoSlot {
			why = x.putPacked(m, f.Modifiers[m.Slot])
		}
		if why != "" {
			return why
		}
	}
	if !f.HasModifiers && x.needsNoFinish() {
		return ""
	}
	for _, m := range s.Modifiers {
		if m.Slot == layout.NoSlot {
			continue
		}
		if v := f.Modifiers[m.Slot]; v != 0 || m.Is(layout.NoDefault|layout.Pinned) {
			if why := x.putPacked(m, v); why != "" {
				return why
			}
		}
	}
	if s.Is(layout.Shared) { // a modifier's struct field leaves out the bits that tell forms apart
		x.bits[0] ^= (x.bits[0] ^ x.entry().Bits) & s.Mask[0]
		x.bits[1] ^= (x.bits[1] ^ s.Template[1]) & s.Mask[1]
	}
	return x.finish()
}

// needsNoFinish reports whether x is complete once it has its operands, if no modifier is given.
func (x *inst) needsNoFinish() bool {
	return x.shape.Traits&(layout.Quiet|layout.Shared|layout.Dynamic|layout.Sized) == layout.Quiet && !x.entry().Shadowed
}

// finish makes sure that the bits decode, and makes x the entry that they decode as.
func (x *inst) finish() string {
	if x.shape.Is(layout.Sized) {
		if why := x.checkWidths(); why != "" {
			return why
		}
	}
	if x.shape.Is(layout.Dynamic) {
		if why := x.checkDynamic(); why != "" {
			return why
		}
	}
	if x.entry().Shadowed {
		r := x.redecode()
		if r.Op() != x.op() || r.Len() != x.raw().Len() {
			return "has the bits of another instruction"
		}
		x.load(r)
	}
	return ""
}

func (x *inst) redecode() Raw {
	return match(x.target, table.SetOf(x.target), &x.bits, int(x.shape.Size+x.literal))
}

// putPacked stores a modifier or immediate as a struct gives it.
func (x *inst) putPacked(m *layout.Modifier, packed uint64) string {
	v, why := unpacked(x.cpu, m, packed)
	switch {
	case why != "":
	case m.Is(layout.Pinned):
		if v != m.Default {
			why = notPinned
		}
	default:
		if m.Put(&x.bits, v); m.Get(&x.bits) != v {
			why = "has a bit set that this form lacks, or that belongs to an operand (see operand.Hi)"
		}
	}
	if why != "" {
		x.culprit, x.culpritModifier, x.culpritValue = nil, m, value.Const(value.Int, packed)
	}
	return why
}

const notPinned = "has a fixed value"

func unpacked(cpu *arch.CPU, m *layout.Modifier, packed uint64) (uint32, string) {
	if m.Kind != 0 {
		v, why := m.Kind.Encode(cpu, packed)
		if why == "" && uint64(v)>>m.Width != 0 {
			why = "does not fit its field"
		}
		return v, why
	}
	n := int64(packed) >> (m.Scale & 63)
	if lo, hi := m.Range(); n < lo || n > hi || n<<(m.Scale&63) != int64(packed) {
		return 0, outOfRange
	}
	if m.Is(layout.Inverted) {
		n ^= int64(m.Default)
	}
	return uint32(n & (1<<(m.Width&63) - 1)), ""
}

// packed returns a modifier or immediate as a struct holds it.
func packed(cpu *arch.CPU, m *layout.Modifier, v uint32) uint64 {
	switch {
	case m.Kind != 0:
		return m.Kind.Decode(cpu, v)
	case m.Is(layout.Inverted):
		v ^= m.Default
	}
	return uint64(m.Number(v) << (m.Scale & 63))
}

// getFields fills in the fields of x's struct, and reports whether an absent operand has bits that are not zero.
func (x *inst) getFields(operands []value.Value, modifiers []uint64) (stray bool) {
	changed := x.bits[0] ^ x.entry().Bits
	for _, o := range x.shape.Operands {
		if code := o.FieldCode(&x.bits); o.IsNumbered(code) && changed&o.Remarks == 0 {
			operands[o.Slot] = value.FromCode(code, o.Regs)
		} else if o.Place <= layout.InLiteral {
			v := x.value(o)
			operands[o.Slot] = v
			stray = stray || v.IsZero() && (code != uint32(o.Base) && !o.Is(layout.HasOff) || changed&o.Remarks != 0)
		}
	}
	getModifiers(x.cpu, x.entry(), &x.bits, modifiers)
	return stray
}

func getModifiers(cpu *arch.CPU, e *layout.Entry, bits *layout.Bits, modifiers []uint64) {
	for _, o := range e.Shape.Operands {
		if o.Place == layout.Immediate && o.Number.Slot != layout.NoSlot {
			modifiers[o.Number.Slot] = packed(cpu, o.Number, o.Number.Get(bits))
		}
	}
	quiet, changed := e.Shape.Is(layout.Quiet), bits[0]^e.Bits
	for _, m := range e.Shape.Modifiers {
		if (!quiet || changed&m.Remarks != 0) && m.Slot != layout.NoSlot {
			modifiers[m.Slot] = packed(cpu, m, m.Get(bits))
		}
	}
}

// Unpack fills in the fields of r's struct, which must be zero, and returns what they leave out.
func Unpack(r Raw, operands []value.Value, modifiers []uint64) Spare {
	var x inst
	x.load(r)
	stray, s := x.getFields(operands, modifiers), x.shape
	if !stray && !s.Is(layout.Ambiguous) &&
		(r.lo^x.entry().Bits)&s.Ignored[0]|(r.hi^s.Template[1])&s.Ignored[1]|(uint64(r.top)^s.Template[2])&s.Ignored[2] == 0 {
		return Spare{}
	}
	var spare Spare
	f := fieldsOf(r, s.Family, operands, modifiers, &spare)
	again, _ := Encode(r.Target(), &f, false)
	if again.index() != r.index() {
		spare.form = s.Form
		again, _ = Encode(r.Target(), &f, false)
	}
	return Spare{r.lo ^ again.lo, r.hi ^ again.hi, r.top ^ again.top, spare.form}
}

// view holds the fields of any family's struct.
type view struct {
	operands  [maxSlots]value.Value
	modifiers [maxSlots]uint64
}

func (x *inst) view() view {
	var v view
	x.getFields(v.operands[:], v.modifiers[:])
	return v
}

// putSpare flips the spare bits, and reports whether x still means the same.
func (x *inst) putSpare(spare *Spare) bool {
	before, size, own := x.view(), x.raw().Len(), &sizeMasks[x.shape.Size/4]
	for i, flip := range [...]uint64{spare.lo, spare.hi, uint64(spare.top)} {
		if flip&^own[i] != 0 {
			return false
		}
		x.bits[i] ^= flip
	}
	r := x.redecode()
	return r.index() == x.index && r.Len() == size && x.view() == before
}

// Canonical returns r with the bits that the hardware ignores at their defaults.
func Canonical(r Raw) Raw {
	if r.head == 0 {
		return r
	}
	var x inst
	x.load(r)
	v := x.view()
	canonical, _ := v.encode(r, r.Target(), x.shape.Family, false)
	return canonical
}

// encode returns r's operation, with the fields of v, in a family of t.
func (v *view) encode(r Raw, t isa.Target, family layout.Family, validate bool) (Raw, *Error) {
	f := fieldsOf(r, family, v.operands[:], v.modifiers[:], &Spare{})
	return Encode(t, &f, validate)
}

// explainFields says why no entry holds the fields. It blames the entry that got furthest.
func explainFields(t isa.Target, set *layout.Set, f *Fields) *Error {
	operands, modifiers := f.GivenOperands, f.givenModifiers()
	family := &table.Families[f.Family]
	var best *Error
	progress := 0
	for i, last := table.EntriesOf(set, uint16(f.Op)); i < last; i++ {
		if !f.isOf(table.Entry(i), set) {
			continue
		}
		x := inst{target: arch.Target(t), cpu: arch.Target(t).CPU()}
		x.start(i)
		var err *Error
		reached := 1
		const lacks = " is set, but this operation has no such field on this target (leave it zero)"
		if extra := operands &^ x.shape.Operand; extra != 0 {
			err = x.faultIn(family.Operands[bits.TrailingZeros32(extra)], lacks)
		} else if extra := modifiers &^ x.shape.Modifier; extra != 0 {
			err, reached = x.faultIn(family.Modifiers[bits.TrailingZeros32(extra)], lacks), 2
		} else {
			err, reached = x.fault(x.putFields(f), ErrInvalid), 3+maxOperands
			if at := slices.Index(x.shape.Operands, x.culprit); at >= 0 {
				reached = 3 + at
			}
		}
		if reached > progress {
			best, progress = err, reached
		}
	}
	if best == nil {
		return noForm(t, f)
	}
	return best
}
