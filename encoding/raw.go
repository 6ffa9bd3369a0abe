package encoding

import (
	"encoding/hex"
	"iter"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/isa"
)

// MaxSize is the length in bytes of the longest instruction.
const MaxSize = engine.MaxSize

// Raw is an instruction as its own bits, with the target that gives them their meaning.
// It is a small value without pointers, and compares with ==. The zero Raw is no instruction.
type Raw engine.Raw

func wrap(r engine.Raw, err *engine.Error) (Raw, error) {
	if err != nil {
		return Raw{}, (*Error)(err)
	}
	return Raw(r), nil
}

// DecodeRaw returns the instruction that b starts with. It allocates nothing unless it fails; see [Decode].
func DecodeRaw(t isa.Target, b []byte) (Raw, error) {
	r, err := engine.Decode(t, b, exportError)
	return Raw(r), err
}

func exportError(err *engine.Error) error { return (*Error)(err) }

// EncodeRaw returns the bits of x, which it validates.
func EncodeRaw(t isa.Target, x Instruction) (Raw, error) { return wrap(encodeStruct(t, x, true)) }

// Scan yields the instructions of code in order. For each word that is part of no instruction it yields the zero Raw
// and a [*ScanError]. If the encoding tells how long an unknown instruction is, that goes for all of its words, so that
// its operands are not taken for instructions. To follow the position, add up the instructions' lengths, and 4 for each error.
func Scan(t isa.Target, code []byte) iter.Seq2[Raw, error] {
	return func(yield func(Raw, error) bool) {
		set := table.SetOf(arch.Target(t))
		for offset := 0; offset < len(code); {
			if set != nil {
				if r, size := engine.Screen(set, t, code, offset); size != 0 {
					if !yield(Raw(r), nil) {
						return
					}
					offset += size
					continue
				}
			}
			r, err := wrap(engine.DecodeAny(t, code[offset:]))
			if err == nil {
				if !yield(r, nil) {
					return
				}
				offset += r.Len()
				continue
			}
			for start, end := offset, offset+engine.Size(t, code[offset:]); offset < end; offset += 4 {
				if !yield(Raw{}, &ScanError{Offset: offset, Start: start, Err: err}) || set == nil {
					return
				}
			}
		}
	}
}

// Target returns the target that r is for.
func (r Raw) Target() isa.Target { return engine.Raw(r).Target() }

// Len returns r's length in bytes.
func (r Raw) Len() int { return engine.Raw(r).Len() }

// Op returns r's operation; for a VOPD, the first.
func (r Raw) Op() isa.Op { return engine.Raw(r).Op() }

// OpY returns the second operation of a VOPD, or 0.
func (r Raw) OpY() isa.Op { return engine.Raw(r).OpY() }

// Family returns the name of the struct that [Raw.Instruction] returns.
func (r Raw) Family() isa.Family {
	return isa.Family(table.Families[engine.FamilyOf(engine.Raw(r))].Name)
}

// Instruction returns r as its family's struct, or nil for the zero Raw.
func (r Raw) Instruction() Instruction { return decodeStruct(engine.Raw(r)) }

// Append appends r's bytes.
func (r Raw) Append(dst []byte) []byte { return engine.Raw(r).Append(dst) }

// String returns r as LLVM's disassembler prints it.
func (r Raw) String() string {
	var buf [engine.TextRoom]byte
	return string(engine.AppendText(buf[:0], engine.Raw(r)))
}

// GoString shows r's target, bytes and text, for %#v and so for the logs of property tests.
func (r Raw) GoString() string {
	if r == (Raw{}) {
		return "encoding.Raw{}"
	}
	return "encoding.Raw{ /* " + r.Target().String() + " " + hex.EncodeToString(r.Append(nil)) + " " + r.String() + " */ }"
}

// Equal reports whether r == s. It lets go-cmp compare instructions.
func (r Raw) Equal(s Raw) bool { return r == s }

// Validate reports whether r is legal; see [Validate].
func (r Raw) Validate() error {
	_, err := wrap(engine.Raw{}, engine.Validate(engine.Raw(r)))
	return err
}

// Canonical returns r with the bits that the hardware ignores at their defaults.
func (r Raw) Canonical() Raw { return Raw(engine.Canonical(engine.Raw(r))) }

// Retarget returns the legal instruction that does on t what r does on its own target, or an error that says what t
// lacks. That is an [ErrUnsupported] too where t has the operation and it does something else there: another float
// format, other registers written, the other half of a register kept. It keeps the family where t has it, and else
// picks another. Spare bits are left behind.
//
// It sees one instruction, in a kernel's default float mode. A branch keeps its offset, although the code around it may
// change size; a wait keeps its counts, although t may count other accesses in them; and what the registers hold, such
// as a resource, is not converted.
func (r Raw) Retarget(t isa.Target) (Raw, error) {
	moved, err := wrap(engine.Retarget(engine.Raw(r), t))
	if err != nil || t == r.Target() {
		return moved, err
	}
	if how := effects.Difference(engine.Raw(r), engine.Raw(moved)); how != "" {
		return Raw{}, &Error{
			Target: t, Op: r.Op(), Mnemonic: r.Op().Mnemonic(t), Rule: "SameBehavior", Err: ErrUnsupported,
			Reason: "differs from " + r.Target().String() + " in " + how + " (if that does not matter, encode its struct for " + t.String() + ")",
		}
	}
	return moved, nil
}

// BranchTarget returns the address that r, standing at pc, can branch to. It reports false for
// a branch to what a register holds, and for what is no branch.
func (r Raw) BranchTarget(pc uint64) (uint64, bool) {
	offset, ok := engine.BranchOffset(engine.Raw(r))
	if !ok {
		return 0, false
	}
	return pc + uint64(int64(r.Len())+offset), true
}
