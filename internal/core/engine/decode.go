package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/isa"
)

// sizeMasks covers an instruction of so many words.
var sizeMasks = [8]layout.Bits{
	1: {1<<32 - 1}, 2: {1<<64 - 1}, 3: {1<<64 - 1, 1<<32 - 1}, 4: {1<<64 - 1, 1<<64 - 1}, 5: {1<<64 - 1, 1<<64 - 1, 1<<32 - 1},
}

// Screen is the short way of decoding, for the usual case: there is room for two words and a literal, and the first
// candidate passes its screen. It returns the instruction at an offset and its size, or else the size 0.
func Screen(set *layout.Set, t isa.Target, code []byte, at int) (Raw, int) {
	if at < 0 || at > len(code)-12 {
		return Raw{}, 0
	}
	words := (*[12]byte)(code[at : at+12])
	lo := binary.LittleEndian.Uint64(words[:])
	// The caller needs the size before it can go on, and the prefix has it long before the checks are done.
	p := &set.Prefixes[uint32(lo)>>23]
	head, size := set.Heads[p.Place(uint32(lo))], uint32(p.Size)
	s := &table.Screens[head.Screen()]
	if lo&s.Mask != s.Value {
		return Raw{}, 0
	}
	r := Raw{lo: lo, head: newHead(arch.Target(t), head.Entry(), uint8(size))}
	switch s.Fields[0].Verdict(lo) | s.Fields[1].Verdict(lo) | s.Fields[2].Verdict(lo) | s.Fields[3].Verdict(lo) {
	case 0:
		if size == 4 {
			r.lo = uint64(uint32(lo))
		}
		return r, int(size)
	case 4:
		if literal := uint64(binary.LittleEndian.Uint32(words[8:])); size == 8 {
			r.hi = literal
		}
		r.head += 1 << sizeShift
		return r, int(size) + 4
	}
	return Raw{}, 0
}

// Decode reads the instruction that b starts with. That export makes the error lets its caller be inlined.
func Decode(target isa.Target, b []byte, export func(*Error) error) (Raw, error) {
	if set := table.SetOf(arch.Target(target)); set != nil {
		if r, size := Screen(set, target, b, 0); size != 0 {
			return r, nil
		}
	}
	r, err := DecodeAny(target, b)
	if err != nil {
		return Raw{}, export(err)
	}
	return r, nil
}

// DecodeAny is Decode without its short way, and with the engine's own error.
func DecodeAny(target isa.Target, b []byte) (Raw, *Error) {
	t, n := arch.Target(target), len(b)
	var padded [MaxSize]byte
	if n < MaxSize {
		copy(padded[:], b)
		b = padded[:]
	}
	bits := layout.Bits{binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[8:]), uint64(binary.LittleEndian.Uint32(b[16:]))}
	set := table.SetOf(t)
	if set == nil {
		return Raw{}, BadTarget(target)
	}
	if r := match(t, set, &bits, n); r.head != 0 {
		return r, nil
	}
	return Raw{}, diagnose(t, set, bits, n)
}

func firstCandidate(set *layout.Set, word uint32) uint16 {
	return set.Heads[set.Prefixes[word>>23].Place(word)].Entry()
}

// match returns the instruction in the first n bytes of bits, or the zero Raw.
func match(t arch.Target, set *layout.Set, bits *layout.Bits, n int) Raw {
	var e *layout.Entry
	var least uint8
candidates:
	for i := firstCandidate(set, uint32(bits[0])); i != 0; i = e.Next {
		e = table.Entry(i)
		s := e.Shape
		if e.Sets&set.Bit == 0 || (bits[0]^e.Bits)&s.Mask[0] != 0 ||
			s.Size > 8 && (bits[1]^s.Template[1])&s.Mask[1]|(bits[2]^s.Template[2])&s.Mask[2] != 0 {
			continue
		}
		if s.Size < least {
			break
		}
		literal := s.Constant
		for j := range s.Checks {
			c := &s.Checks[j]
			v := bits.Get(c.Field)
			if !c.Values.Has(v) {
				least = max(least, committedSize(s, c, n))
				continue candidates
			}
			if below := layout.CodeLiteral - v; below < uint32(c.Literals) {
				literal |= 4 << (below & 1)
			}
		}
		size := s.Size + literal
		if int(size) > n || literal > 8 {
			continue
		}
		mask := &sizeMasks[size/4&7]
		r := newRaw(t, i, size, &layout.Bits{bits[0] & mask[0], bits[1] & mask[1], bits[2] & mask[2]})
		if !s.Is(layout.Dynamic) || passesDynamic(r) {
			return r
		}
		least = s.Size
	}
	return Raw{}
}

// committedSize returns the least size that an instruction can still have after it has failed a check. A bad
// field does not make the first words an instruction by themselves.
func committedSize(s *layout.Shape, failed *layout.Check, n int) uint8 {
	if failed.Selects || int(s.Size) > n {
		return 0
	}
	return s.Size
}

func passesDynamic(r Raw) bool {
	var x inst
	x.load(r)
	return x.checkDynamic() == ""
}

// checkDynamic makes the tests of decoding that a look at single fields cannot.
func (x *inst) checkDynamic() string {
	for _, o := range x.shape.Operands {
		if o.IsDynamic() {
			if why := x.checkOperand(o); why != "" {
				return why
			}
		} else if m := o.Number; m != nil && m.Is(layout.Checked) && !m.Kind.Valid(x.cpu, m.Get(&x.bits)) {
			return x.blameModifier(m, reservedValue)
		}
	}
	for _, m := range x.shape.Modifiers {
		if m.Is(layout.Checked) && !m.Kind.Valid(x.cpu, m.Get(&x.bits)) {
			return x.blameModifier(m, reservedValue)
		}
	}
	if x.shape.Hooks != nil {
		return x.runHooks(&x.shape.Hooks.Checks)
	}
	return ""
}

const reservedValue = "has a reserved value"

func (x *inst) checkOperand(o *layout.Operand) string {
	code, present := x.code(o)
	regs := x.regs(o)
	switch {
	case !present || regs == 0:
		return ""
	case code >= layout.NumCodes || !o.Codes.Has(code):
		return x.blame(o, notAllowed)
	case code >= layout.CodeVGPR:
		return x.checkTuple(o, code, regs)
	}
	return ""
}

func (x *inst) checkTuple(o *layout.Operand, code uint32, regs int) string {
	if int(code-layout.CodeVGPR)+regs > x.cpu.VGPRs() || regs > 1 && code&1 != 0 && o.Is(layout.Aligned) {
		return x.blame(o, notAllowed)
	}
	return ""
}

// diagnose says why the first n bytes of bits are no instruction.
func diagnose(t arch.Target, set *layout.Set, bits layout.Bits, n int) *Error {
	err := &Error{Target: isa.Target(t), Err: ErrTruncated}
	if n < 4 {
		err.Reason = fmt.Sprintf("an instruction has at least 4 bytes, and %d are left", n)
		return err
	}
	err.Err, err.Reason = ErrInvalid, fmt.Sprintf("no instruction starts with the word %#08x", uint32(bits[0]))
	known := &sizeMasks[min(n, MaxSize)/4]
	progress, blamed, fewest := 0, uint8(0), 0
	for i := firstCandidate(set, uint32(bits[0])); i != 0; i = table.Entry(i).Next {
		x := inst{target: t, cpu: t.CPU()}
		x.start(i)
		s := x.shape
		var wrong layout.Bits
		for j, mask := range s.Mask {
			wrong[j] = (bits[j] ^ x.bits[j]) & mask & known[j]
		}
		if x.entry().Sets&set.Bit == 0 {
			continue
		}
		x.bits = bits
		why, reached := x.explain(wrong, n)
		if why == "" && int(s.Size+x.literal) > n {
			err = x.fault(fmt.Sprintf("needs %d bytes, and %d are left", s.Size+x.literal, n), ErrTruncated)
			return err
		}
		// A longer form that the bits select explains more than the short one, which only lacks the selecting code.
		// Of those that the bits do not select, the nearest does.
		distance := wrong.Count()
		if why != "" && (reached > progress || reached == progress && (reached > 1 && s.Size > blamed || distance > 0 && distance < fewest)) {
			err, progress, blamed, fewest = x.fault(why, ErrInvalid), reached, s.Size, distance
		}
	}
	return err
}

// explain says why the first n bytes cannot start x's entry, and how far decoding got.
func (x *inst) explain(wrong layout.Bits, n int) (why string, reached int) {
	s := x.shape
	if wrong != (layout.Bits{}) {
		return fmt.Sprintf("bit %d has a value that this form does not allow", wrong.First()), 1
	}
	x.literal = s.Constant
	for _, c := range s.Checks {
		v := x.bits.Get(c.Field)
		if int(c.Field.Pos+c.Field.Width) > n&^3*8 {
			continue
		}
		if below := layout.CodeLiteral - v; below < uint32(c.Literals) && c.Values.Has(v) {
			x.literal |= 4 << below
		}
		if !c.Values.Has(v) && c.Selects {
			return "has bits that select no form", 1
		} else if !c.Values.Has(v) {
			return fmt.Sprintf("%s cannot hold %d (bits %d:%d)", x.nameOfField(c.Field), v, c.Field.Pos+c.Field.Width-1, c.Field.Pos), 2
		}
	}
	if x.literal > 8 {
		return "asks for a 32-bit and a 64-bit literal at once", 3
	}
	if int(s.Size) <= n {
		return x.checkDynamic(), 3
	}
	return "", 0
}

func (x *inst) nameOfField(f layout.Field) string {
	for _, o := range x.shape.Operands {
		if o.Field == f || o.Number != nil && o.Number.Parts[0] == f {
			return o.Name
		}
	}
	for _, m := range x.shape.Modifiers {
		if m.Parts[0] == f {
			return m.Name
		}
	}
	return "a field"
}
