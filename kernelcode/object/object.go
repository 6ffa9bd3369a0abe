package object

import (
	"debug/elf"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
)

// maxSize is the size of the largest code object that is read or written, in bytes.
const maxSize = 1<<31 - 1

// The causes of errors, for [errors.Is].
var (
	// ErrFormat says that a file is of another kind than the one asked for.
	ErrFormat = errors.New("unknown format")
	// ErrCorrupt says that a file is truncated, or contradicts itself.
	ErrCorrupt = errors.New("corrupt file")
	// ErrLimit says that an input is past one of the package's limits.
	ErrLimit = errors.New("too large")
	// ErrUnknownTarget says that code is for a processor that package isa does not have.
	ErrUnknownTarget = errors.New("unknown processor")
)

// Version is the version of the code object format.
type Version int

// The versions.
const (
	// V2 has a header before each kernel, and metadata in YAML. Version 1 is read as it.
	V2 Version = iota + 2
	// V3 has descriptors, and metadata in MessagePack.
	V3
	// V4 tells "any" from "on" for xnack and sramecc.
	V4
	// V5 has a fixed block of hidden arguments.
	V5
	// V6 has the generic targets.
	V6
)

// OS is the runtime that a code object is for.
type OS uint8

// The runtimes. Only HSA has versions; the others keep their target as [V3] does.
const (
	HSA OS = iota
	NoOS
	PAL
	Mesa
)

// String returns the runtime's part of a target triple: "amdhsa", "unknown", "amdpal" or "mesa3d".
func (os OS) String() string {
	if os > Mesa {
		return "OS(" + strconv.Itoa(int(os)) + ")"
	}
	return [...]string{HSA: "amdhsa", NoOS: "unknown", PAL: "amdpal", Mesa: "mesa3d"}[os]
}

// Object is the contents of a relocatable code object. The writers change nothing in it,
// and give the same bytes for the same contents.
type Object struct {
	// Target's wave size is not stored: each kernel states its own.
	Target  isa.Target
	Version Version
	OS      OS
	// Sections has no tables of symbols, strings, relocations or groups: the writers make those.
	Sections []Section
	// Symbols may be in any order.
	Symbols []Symbol
}

// Section is a named run of code or data.
type Section struct {
	Name  string
	Type  elf.SectionType
	Flags elf.SectionFlag
	// Address is where a loadable [File] has the section. The writers take only 0: what has been linked cannot move.
	Address uint64
	// Align is a power of two, or 0 for 1. EntrySize is for sections of equal records.
	Align, EntrySize uint64
	Data             []byte
	// Size is the size of a section of type SHT_NOBITS, which has no Data.
	Size uint64
	// Group is the name of the symbol that identifies the section's COMDAT group, if it is in one.
	Group string
	// Link is the section that one with SHF_LINK_ORDER describes.
	Link        SectionID
	Relocations []Relocation
}

func (s *Section) size() uint64 {
	if s.Type == elf.SHT_NOBITS {
		return s.Size
	}
	return uint64(len(s.Data))
}

// SectionID says where a symbol is. The ID of Sections[i] is i+1.
type SectionID int

// The places of symbols that are in no section.
const (
	// Undefined is for a symbol of another object.
	Undefined SectionID = -iota
	// Absolute is for a plain number.
	Absolute
	// Common is for zeroed memory that the linker allocates. The symbol's Value is its alignment.
	Common
	// LDS is like Common, but in the LDS. No linker allocates it.
	LDS
)

// SymbolHSAKernel is the type of a kernel's symbol in [V2], which points to its header.
const SymbolHSAKernel elf.SymType = 10

// Symbol is a name for a place or a number.
type Symbol struct {
	Name    string
	Section SectionID
	// Value is an offset in the section, even in a loadable [File].
	Value, Size uint64
	Type        elf.SymType
	Bind        elf.SymBind
	Visibility  elf.SymVis
}

// NoSymbol is the [Relocation.Symbol] of a relocation that has none.
const NoSymbol = -1

// Relocation is a place whose value depends on an address.
type Relocation struct {
	// Offset is the place in its section.
	Offset uint64
	Type   RelocationType
	// Symbol is an index in Symbols, or [NoSymbol].
	Symbol int
	Addend int64
}

// RelocationType says what a relocation stores.
type RelocationType uint32

// The types of relocation. S is the symbol's address, A the addend, P the address of the
// place, and G that of a word which the loader sets to S.
const (
	NoRelocation RelocationType = 0
	Abs32Lo      RelocationType = 1  // the low half of S+A
	Abs32Hi      RelocationType = 2  // the high half of S+A
	Abs64        RelocationType = 3  // S+A
	Rel32        RelocationType = 4  // S+A-P
	Rel64        RelocationType = 5  // S+A-P
	Abs32        RelocationType = 6  // S+A
	GOTPCRel     RelocationType = 7  // G+A-P
	GOTPCRel32Lo RelocationType = 8  // the low half of G+A-P
	GOTPCRel32Hi RelocationType = 9  // the high half of G+A-P
	Rel32Lo      RelocationType = 10 // the low half of S+A-P
	Rel32Hi      RelocationType = 11 // the high half of S+A-P
	Relative64   RelocationType = 13 // the address that the object is loaded at, plus A
	Rel16        RelocationType = 14 // (S+A-P-4)/4, for a branch
)

var relocationTypes = [...]struct {
	name string
	size int
}{
	NoRelocation: {"NONE", 0}, Abs32Lo: {"ABS32_LO", 4}, Abs32Hi: {"ABS32_HI", 4}, Abs64: {"ABS64", 8},
	Rel32: {"REL32", 4}, Rel64: {"REL64", 8}, Abs32: {"ABS32", 4}, GOTPCRel: {"GOTPCREL", 4},
	GOTPCRel32Lo: {"GOTPCREL32_LO", 4}, GOTPCRel32Hi: {"GOTPCREL32_HI", 4}, Rel32Lo: {"REL32_LO", 4},
	Rel32Hi: {"REL32_HI", 4}, Relative64: {"RELATIVE64", 8}, Rel16: {"REL16", 2},
}

func (t RelocationType) known() bool {
	return t < RelocationType(len(relocationTypes)) && relocationTypes[t].name != ""
}

// String returns the type's name in the ABI, such as R_AMDGPU_REL32_LO.
func (t RelocationType) String() string {
	if !t.known() {
		return "RelocationType(" + strconv.FormatUint(uint64(t), 10) + ")"
	}
	return "R_AMDGPU_" + relocationTypes[t].name
}

// Size returns how many bytes the relocation stores, or 0 for an unknown type.
func (t RelocationType) Size() int {
	if !t.known() {
		return 0
	}
	return relocationTypes[t].size
}

const (
	// maxAlign bounds the padding that one section can cause.
	maxAlign = 1 << 30
	// maxZeroed bounds what takes no room in the file, so that no sum of sizes overflows.
	maxZeroed = 1 << 40
)

func validAlign(align uint64) bool { return bits.OnesCount64(align) <= 1 && align <= maxAlign }

// check finds what would make either writer's file a lie.
func (o *Object) check() error {
	for i := range o.Sections {
		if err := o.checkSection(&o.Sections[i]); err != nil {
			return fmt.Errorf("section %q: %w", o.Sections[i].Name, err)
		}
	}
	for i := range o.Symbols {
		if err := o.checkSymbol(&o.Symbols[i]); err != nil {
			return fmt.Errorf("symbol %q: %w", o.Symbols[i].Name, err)
		}
	}
	return o.checkUniqueNames()
}

var errNUL = errors.New("the name has a NUL byte")

func (o *Object) checkSection(s *Section) error {
	switch {
	case strings.IndexByte(s.Name, 0) >= 0 || strings.IndexByte(s.Group, 0) >= 0:
		return errNUL
	case s.Type == elf.SHT_NULL:
		return errors.New("it has no type (code and data are elf.SHT_PROGBITS)")
	case s.Address != 0:
		return errors.New("it has an address, so it has been linked already")
	case isTable(s.Type):
		return fmt.Errorf("the writer makes the sections of type %v itself", s.Type)
	case !validAlign(s.Align):
		return fmt.Errorf("its alignment %d is no power of two up to %d", s.Align, maxAlign)
	case s.Type == elf.SHT_NOBITS && (len(s.Data) > 0 || len(s.Relocations) > 0):
		return errors.New("a section of type SHT_NOBITS has no data and no relocations")
	case s.Size > maxZeroed:
		return fmt.Errorf("%w: it has more than 1 TiB", ErrLimit)
	case s.Link < 0 || int(s.Link) > len(o.Sections):
		return fmt.Errorf("it is linked to section %d of %d", s.Link, len(o.Sections))
	}
	for _, r := range s.Relocations {
		switch {
		case !r.Type.known():
			return fmt.Errorf("the relocation at %#x has the unknown type %d", r.Offset, uint32(r.Type))
		case !within(r.Offset, uint64(r.Type.Size()), s.size()):
			return fmt.Errorf("the %v at %#x lies beyond its %#x bytes", r.Type, r.Offset, s.size())
		case r.Symbol < NoSymbol || r.Symbol >= len(o.Symbols):
			return fmt.Errorf("the %v at %#x refers to symbol %d of %d", r.Type, r.Offset, r.Symbol, len(o.Symbols))
		}
	}
	return nil
}

// isTable reports whether sections of a type describe other sections, and hold indices that only one file's layout gives.
func isTable(t elf.SectionType) bool {
	switch t {
	case elf.SHT_SYMTAB, elf.SHT_DYNSYM, elf.SHT_RELA, elf.SHT_REL, elf.SHT_GROUP, elf.SHT_DYNAMIC,
		elf.SHT_HASH, elf.SHT_GNU_HASH, elf.SHT_SYMTAB_SHNDX:
		return true
	}
	return false
}

func (o *Object) checkSymbol(s *Symbol) error {
	switch {
	case strings.IndexByte(s.Name, 0) >= 0:
		return errNUL
	case s.Section < LDS || int(s.Section) > len(o.Sections):
		return fmt.Errorf("it is in section %d of %d", s.Section, len(o.Sections))
	case s.Type < 0 || s.Type > 15 || s.Bind < 0 || s.Bind > 15 || s.Visibility < 0 || s.Visibility > elf.STV_PROTECTED:
		return errors.New("its type, binding or visibility is out of range")
	case s.Section == Undefined && s.Bind == elf.STB_LOCAL:
		return errors.New("it is local, and not defined")
	case s.Section == Common && (!validAlign(s.Value) || s.Size > maxZeroed):
		return fmt.Errorf("a common symbol cannot have %d bytes aligned to %d", s.Size, s.Value)
	}
	return nil
}

func (o *Object) checkUniqueNames() error {
	seen := map[string]bool{}
	for i := range o.Symbols {
		if s := &o.Symbols[i]; s.Bind != elf.STB_LOCAL {
			if seen[s.Name] {
				return fmt.Errorf("two global symbols are named %q", s.Name)
			}
			seen[s.Name] = true
		}
	}
	return nil
}

// within reports whether size bytes from offset on end by limit.
func within(offset, size, limit uint64) bool { return offset <= limit && size <= limit-offset }

func alignUp(n, align uint64) uint64 {
	align = max(align, 1)
	return (n + align - 1) &^ (align - 1)
}
