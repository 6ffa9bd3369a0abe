package object

import (
	"debug/elf"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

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
	case packedRelocations[s.Type] != "":
		return fmt.Errorf("the writers cannot renumber the relocations of %s: give them as Relocations", packedRelocations[s.Type])
	case s.Flags&elf.SHF_COMPRESSED != 0:
		return errors.New("it has the flag SHF_COMPRESSED, and the writers compress nothing")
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
