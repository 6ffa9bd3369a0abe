package object

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
)

// dynamicRelocation is a relocation that is left to the loader. Its Symbol is an index in the linker's symbols.
type dynamicRelocation struct {
	Relocation
	// section is Undefined for the global offset table.
	section SectionID
}

// noSymbol stands for the symbol of a relocation that has none. It is never changed.
var noSymbol = linkedSymbol{Symbol: Symbol{Section: Absolute}}

func (l *linker) symbolOf(r Relocation) *linkedSymbol {
	if r.Symbol == NoSymbol {
		return &noSymbol
	}
	return &l.symbols[r.Symbol]
}

// needsLoader reports whether the symbol's value is unknown until the object is loaded.
func (s *linkedSymbol) needsLoader() bool { return s.preemptible || s.place.section != 0 }

func (l *linker) relocationError(s *Section, r Relocation, err error) error {
	target := l.symbolOf(r)
	name := target.Name
	if target.Type == elf.STT_SECTION && target.Section > 0 {
		name = l.object.Sections[target.Section-1].Name
	}
	return fmt.Errorf("%v against %q at %s+%#x: %w", r.Type, name, s.Name, r.Offset, err)
}

// scanRelocations fills the global offset table and lists the dynamic relocations.
func (l *linker) scanRelocations() error {
	for i := range l.object.Sections {
		s := &l.object.Sections[i]
		if l.places[i+1].section == 0 {
			continue
		}
		for _, r := range s.Relocations {
			if err := l.scan(SectionID(i+1), s, r); err != nil {
				return l.relocationError(s, r, err)
			}
		}
	}
	for i := range l.symbols {
		if s := &l.symbols[i]; s.slot != 0 {
			l.got = append(l.got, i)
			s.slot = len(l.got)
			l.leaveToLoader(Undefined, Relocation{Offset: uint64(s.slot-1) * addressSize, Symbol: i})
		}
	}
	return nil
}

func (l *linker) scan(id SectionID, s *Section, r Relocation) error {
	target := l.symbolOf(r)
	switch {
	case r.Type == NoRelocation:
	case r.Type == Relative64:
		return errors.New("only a loader takes this type")
	case target.Section == Undefined && !target.preemptible && target.Bind != elf.STB_WEAK:
		return errors.New("the symbol is not defined, and its visibility keeps the loader from finding it")
	case usesGOT(r.Type) && r.Symbol == NoSymbol:
		return errors.New("this type needs a symbol")
	case usesGOT(r.Type):
		target.slot = 1
	case s.Flags&elf.SHF_ALLOC == 0: // debugging information holds addresses within the file
	case target.Section > 0 && target.place.section == 0:
		return errors.New("the symbol's section is not linked")
	case isAbsolute(r.Type) && !target.needsLoader():
	case r.Type == Abs64 && s.Flags&elf.SHF_WRITE != 0:
		l.leaveToLoader(id, r)
	case r.Type == Abs64:
		return errors.New("the loader cannot store an address in a read-only section (put it in .data or .data.rel.ro)")
	case isAbsolute(r.Type):
		return errors.New("the address is unknown until the object is loaded (use @rel32 or @gotpcrel32)")
	case target.preemptible:
		return errors.New("the loader decides what the symbol stands for (define it as .hidden or .protected, or use @gotpcrel32)")
	case target.place.section == 0 && target.Section != Undefined:
		return errors.New("the distance to an absolute symbol is unknown until the object is loaded")
	}
	return nil
}

// leaveToLoader has the loader store the address of r's symbol, if only the loader knows it.
func (l *linker) leaveToLoader(section SectionID, r Relocation) {
	switch s := l.symbolOf(r); {
	case s.preemptible:
		r.Type = Abs64
	case s.needsLoader():
		r.Type = Relative64
		l.relativeCount++
	default:
		return
	}
	l.dynamic = append(l.dynamic, dynamicRelocation{Relocation: r, section: section})
}

// apply stores a relocation's value in field, which is at an address in section s.
func (l *linker) apply(field []byte, address uint64, s *Section, r Relocation) error {
	target := l.symbolOf(r)
	value := l.address(target.place)
	if usesGOT(r.Type) {
		value = l.address(place{section: l.made[got], offset: uint64(target.slot-1) * addressSize})
	}
	value += uint64(r.Addend)
	if !isAbsolute(r.Type) {
		value -= address
	}
	if r.Type == Abs64 && s.Flags&elf.SHF_ALLOC != 0 && target.needsLoader() {
		return nil
	}
	return r.Type.store(field, value)
}

func (l *linker) writeDynamicRelocations() {
	for n, i := range l.got {
		if s := &l.symbols[i]; !s.needsLoader() {
			le.PutUint64(l.contents(l.made[got])[n*addressSize:], s.place.offset)
		}
	}
	for i := range l.dynamic {
		r := &l.dynamic[i]
		section := l.places[r.section]
		if r.section == Undefined {
			section = place{section: l.made[got]}
		}
		r.Offset += l.address(section)
		s := &l.symbols[r.Symbol]
		if r.Symbol = s.dynamicIndex; r.Type == Relative64 {
			r.Symbol, r.Addend = 0, r.Addend+int64(l.address(s.place))
		}
	}
	slices.SortStableFunc(l.dynamic, func(a, b dynamicRelocation) int {
		return cmp.Or(cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Offset, b.Offset))
	})
	for i, r := range l.dynamic {
		putRelocation(l.contents(l.made[relaDyn]), i, r.Relocation)
	}
}
