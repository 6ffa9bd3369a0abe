// Package symbolic prints, parses and converts the instruction fields that have named parts.
//
// A field has two forms. Its bits are what one processor stores. Its portable value is what a
// modifier type of package encoding packs to: it means the same on every processor, and 0 is the
// assembler's default, or an error where there is none. Each kind's file gives its portable layout.
//
// Nothing allocates unless it fails.
package symbolic

import (
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/scan"
)

// Kind is a sort of field. Zero is none.
type Kind uint8

// The kinds.
const (
	Waitcnt Kind = iota + 1
	WaitLoadDS
	WaitStoreDS
	HWReg
	SendMsg
	SendMsgRtn
	Swizzle
	Format
	DepCtr
	DelayALU
	GPRIdx
	Version
	ExpTarget
	InterpAttr
	InterpSlot
	DPPCtrl
	DPP8
	SDWASel
	SDWAUnused
	OMod
	Dim
	THLoad
	THStore
	THAtomic
	Scope
	MatrixFormat
	MatrixScale
	ScaleFormat
	NumKinds = iota + 1
)

var kinds = [NumKinds]struct {
	name  string
	width uint8
}{
	Waitcnt: {"Waitcnt", 16}, WaitLoadDS: {"WaitLoadDS", 16}, WaitStoreDS: {"WaitStoreDS", 16},
	HWReg: {"HWReg", 16}, SendMsg: {"SendMsg", 16}, SendMsgRtn: {"SendMsgRtn", 8},
	Swizzle: {"Swizzle", 16}, Format: {"Format", 7}, DepCtr: {"DepCtr", 16}, DelayALU: {"DelayALU", 16},
	GPRIdx: {"GPRIdx", 16}, Version: {"Version", 16},
	ExpTarget: {"ExpTarget", 6}, InterpAttr: {"InterpAttr", 8}, InterpSlot: {"InterpSlot", 8},
	DPPCtrl: {"DPPCtrl", 9}, DPP8: {"DPP8", 24}, SDWASel: {"SDWASel", 3}, SDWAUnused: {"SDWAUnused", 2},
	OMod: {"OMod", 2}, Dim: {"Dim", 3},
	THLoad: {"THLoad", 3}, THStore: {"THStore", 3}, THAtomic: {"THAtomic", 3}, Scope: {"Scope", 2},
	MatrixFormat: {"MatrixFormat", 3}, MatrixScale: {"MatrixScale", 1}, ScaleFormat: {"ScaleFormat", 2},
}

// ByName returns the kind whose name, in lower case, is name.
func ByName(name string) (Kind, bool) {
	for k := Kind(1); k < NumKinds; k++ {
		if strings.ToLower(kinds[k].name) == name {
			return k, true
		}
	}
	return 0, false
}

// String returns the name of the kind's constant.
func (k Kind) String() string {
	if k == 0 || k >= NumKinds {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return kinds[k].name
}

// Width returns the number of bits in the widest field of this kind.
func (k Kind) Width() int { return int(kinds[k].width) }

// Valid reports whether the bits decode at all. The methods that take bits need valid ones.
func (k Kind) Valid(cpu *arch.CPU, bits uint32) bool {
	switch k {
	case DPPCtrl:
		return dppModeOn(cpu, bits) != nil
	case SDWASel:
		return bits <= selDword
	case DelayALU:
		return validDelay(bits)
	}
	return bits>>kinds[k].width == 0
}

// Legal returns why the assembler refuses bits that are valid, or "".
func (k Kind) Legal(cpu *arch.CPU, bits uint32) string {
	switch k {
	case GPRIdx:
		if bits > gprIdxMask {
			return "the index mode has only four bits"
		}
	case ExpTarget:
		return legalExpTarget(cpu, bits)
	case InterpAttr:
		if bits>>2 > lastAttr {
			return attrRange
		}
	case THLoad, THAtomic:
		if k.hints()[bits].name == "" {
			return "this temporal hint is reserved"
		}
	case InterpSlot, SDWAUnused, MatrixFormat, ScaleFormat:
		if e := &enums[k]; int(bits) >= len(e.names) {
			return e.choices
		}
	}
	return ""
}

// Ignored returns a superset of the bits that Decode loses.
func (k Kind) Ignored(cpu *arch.CPU) uint32 {
	switch k {
	case Waitcnt, WaitLoadDS, WaitStoreDS, DepCtr:
		return 0xffff &^ k.counters(cpu).mask
	case SendMsg, SendMsgRtn:
		return (1<<kinds[k].width - 1) &^ messageMask(cpu)
	case DelayALU:
		return 0xffff &^ delayMask
	case GPRIdx:
		return 0xffff &^ gprIdxMask
	case Version:
		return versionUnused
	case THAtomic:
		return atomicReturn
	}
	return 0
}

// Encode returns the bits of a portable value, or why cpu has none.
func (k Kind) Encode(cpu *arch.CPU, portable uint64) (bits uint32, why string) {
	switch k {
	case Waitcnt, WaitLoadDS, WaitStoreDS, DepCtr:
		return k.counters(cpu).encode(portable)
	case HWReg:
		return encodeHWReg(cpu, portable)
	case SendMsg, SendMsgRtn:
		return encodeMessage(cpu, portable)
	case Swizzle:
		return encodeSwizzle(cpu, portable)
	case Format:
		return encodeFormat(cpu, portable)
	case DelayALU:
		return encodeDelay(portable)
	case GPRIdx:
		return within(portable, gprIdxMask, "the index mode has only four bits")
	case Version:
		return within(portable, 0xffff&^versionUnused, "the version has reserved bits set")
	case ExpTarget:
		return within(portable, 63, "there is no such export target")
	case InterpAttr:
		return encodeAttr(portable)
	case DPPCtrl:
		return encodeDPP(cpu, portable)
	case DPP8:
		return encodeLanes(portable)
	case THLoad, THStore, THAtomic:
		return k.encodeHint(portable)
	}
	return k.encodeEnum(portable)
}

// Decode returns the portable value of the bits.
func (k Kind) Decode(cpu *arch.CPU, bits uint32) uint64 {
	switch k {
	case Waitcnt, WaitLoadDS, WaitStoreDS, DepCtr:
		return k.counters(cpu).decode(bits)
	case HWReg:
		return decodeHWReg(cpu, bits)
	case SendMsg, SendMsgRtn:
		return decodeMessage(cpu, bits)
	case Swizzle:
		return decodeSwizzle(cpu, bits)
	case Format:
		return decodeFormat(cpu, bits)
	case DelayALU:
		return decodeDelay(bits)
	case GPRIdx, Version, ExpTarget:
		return uint64(bits &^ k.Ignored(cpu))
	case InterpAttr:
		return uint64(bits>>2 | bits&3<<8)
	case DPPCtrl:
		return uint64(bits | DPPSet)
	case DPP8:
		return decodeLanes(bits)
	case THLoad, THStore, THAtomic:
		return uint64(k.hints()[bits].portable)
	}
	return k.decodeEnum(bits)
}

// Append appends the text of the bits: an operand, or what follows a modifier's colon.
// The text of a temporal hint also depends on the scope: see AppendHint.
func (k Kind) Append(dst []byte, cpu *arch.CPU, bits uint32) []byte {
	switch k {
	case Waitcnt:
		return k.counters(cpu).append(dst, bits)
	case WaitLoadDS, WaitStoreDS:
		return appendHex(dst, bits)
	case DepCtr:
		if bits&k.Ignored(cpu) != 0 {
			return appendHex(dst, bits)
		}
		return k.counters(cpu).append(dst, bits)
	case HWReg:
		return appendHWReg(dst, cpu, bits)
	case SendMsg, SendMsgRtn:
		return appendMessage(dst, cpu, bits)
	case Swizzle:
		return appendSwizzle(dst, decodeSwizzle(cpu, bits))
	case Format:
		return appendFormat(dst, cpu, bits)
	case DelayALU:
		return appendDelay(dst, decodeDelay(bits))
	case GPRIdx:
		return appendGPRIdx(dst, bits)
	case Version:
		return appendVersion(dst, bits)
	case ExpTarget:
		return appendExpTarget(dst, generation(cpu), bits)
	case InterpAttr:
		return appendAttr(dst, bits>>2, bits&3)
	case DPPCtrl:
		return dppModeOn(cpu, bits).append(dst, bits)
	case DPP8:
		return appendList(dst, uint64(bits), 8, 3)
	case THLoad, THStore, THAtomic:
		return k.AppendHint(dst, bits, scopeDevice)
	}
	return k.appendEnum(dst, bits)
}

// Parse consumes what Append writes, or any other spelling that the assembler takes.
func (k Kind) Parse(s *scan.Scanner, cpu *arch.CPU) (uint32, error) {
	switch k {
	case Waitcnt, DepCtr:
		return k.parseCounters(s, cpu)
	case WaitLoadDS, WaitStoreDS, Version:
		return parseImm16(s)
	case HWReg:
		return parseHWReg(s, cpu)
	case SendMsg, SendMsgRtn:
		return parseMessage(s, cpu, 1<<kinds[k].width-1)
	case Swizzle:
		return parseSwizzle(s, cpu)
	case Format:
		return parseFormat(s, cpu)
	case DelayALU:
		return parseDelay(s)
	case GPRIdx:
		return parseGPRIdx(s)
	case ExpTarget:
		return parseExpTarget(s, cpu)
	case InterpAttr:
		return parseAttr(s)
	case DPPCtrl:
		return parseDPP(s, cpu)
	case DPP8:
		return parseList(s, 8, 3)
	case OMod:
		return parseOMod(s)
	case Dim:
		return parseDim(s)
	case THLoad, THStore, THAtomic:
		bits, _, err := k.ParseHint(s)
		return bits, err
	}
	return k.parseEnum(s)
}

// OwnsKeyword reports whether Append and Parse deal with the modifier's name too, because it varies.
func (k Kind) OwnsKeyword() bool { return k == OMod || k == DPPCtrl }

// HasKeyword reports whether name starts a modifier of a kind that owns its keyword, on any processor.
func (k Kind) HasKeyword(name string) bool {
	switch k {
	case OMod:
		return name == "mul" || name == "div"
	case DPPCtrl:
		return dppModeNamed(name) != nil
	}
	return false
}

// Describe returns text for any portable value, in range or not, without regard to a processor.
// Kinds that share a portable layout give the same text.
func (k Kind) Describe(portable uint64) string {
	var dst []byte
	switch k {
	case Waitcnt, WaitLoadDS, WaitStoreDS:
		dst = describeCounts(waitNames[:], portable)
	case DepCtr:
		dst = describeCounts(depNames[:], portable)
	case HWReg:
		dst = describeHWReg(portable)
	case SendMsg, SendMsgRtn:
		dst = describeMessage(portable)
	case Swizzle:
		dst = appendSwizzle(nil, portable)
	case Format:
		return describeFormat(portable)
	case DelayALU:
		dst = appendDelay(nil, portable)
	case GPRIdx:
		dst = appendGPRIdx(nil, uint32(portable))
	case Version:
		dst = appendVersion(nil, uint32(portable))
	case ExpTarget:
		dst = appendExpTarget(nil, always, uint32(portable))
	case InterpAttr:
		dst = appendAttr(nil, part(portable, 0), part(portable, 1))
	case DPPCtrl:
		return describeDPP(portable)
	case DPP8:
		dst = appendList(nil, portable, 8, 8)
	case THLoad, THStore, THAtomic:
		dst = appendName(nil, hintNames[:], uint32(portable))
	default:
		return k.describeEnum(portable)
	}
	return string(dst)
}
