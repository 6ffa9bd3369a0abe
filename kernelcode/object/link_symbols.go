package object

import (
	"cmp"
	"debug/elf"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// linkedSymbol is a symbol with what the linker has found out about it.
type linkedSymbol struct {
	Symbol
	// place has section 0 for an absolute or undefined symbol.
	place place
	// preemptible says that the loader decides what the name stands for.
	preemptible bool
	// listed says that the symbol goes to .symtab.
	listed bool
	// slot is its word in the global offset table, from 1, and dynamicIndex its entry in .dynsym.
	slot, dynamicIndex int
	hash, dynamicName  uint32
}

func (s *linkedSymbol) isLocal() bool {
	return s.Bind == elf.STB_LOCAL || s.Visibility == elf.STV_HIDDEN || s.Visibility == elf.STV_INTERNAL
}

// gatherSymbols copies the object's symbols, and gives the common ones the start of .bss.
func (l *linker) gatherSymbols() {
	for i := range l.object.Symbols {
		s := linkedSymbol{Symbol: l.object.Symbols[i], listed: true}
		if s.Section == Common {
			bss := l.draftFor(&Section{Name: ".bss", Type: elf.SHT_NOBITS, Flags: writable, Align: s.Value})
			s.place, s.Type = l.reserve(bss, s.Size, s.Value), elf.STT_OBJECT
		}
		l.symbols = append(l.symbols, s)
	}
}

func (l *linker) resolveSymbols() error {
	for i := range l.symbols {
		s := &l.symbols[i]
		switch s.Section {
		case LDS:
			return fmt.Errorf("symbol %q is in the LDS, which no linker allocates: give it an offset with .set", s.Name)
		case Common:
		case Absolute:
			s.place.offset = s.Value
		case Undefined:
			l.provide(s)
		default:
			s.place = l.places[s.Section]
			s.place.offset += s.Value
			s.listed = s.Type != elf.STT_SECTION && s.place.section != 0
		}
		if s.listed && !s.isLocal() {
			s.preemptible = s.Visibility == elf.STV_DEFAULT
			l.exported = append(l.exported, i)
		}
	}
	l.symbols = append(l.symbols, linkedSymbol{Symbol: Symbol{Name: "_DYNAMIC", Section: Absolute, Visibility: elf.STV_HIDDEN}, listed: true})
	return nil
}

// provide defines s if its name is that of the start or the end of a section.
func (l *linker) provide(s *linkedSymbol) {
	var section string
	visibility := elf.STV_HIDDEN
	switch s.Name {
	case "__init_array_start", "__init_array_end":
		section = ".init_array"
	case "__fini_array_start", "__fini_array_end":
		section = ".fini_array"
	default:
		var ok bool
		if section, ok = strings.CutPrefix(s.Name, "__start_"); !ok {
			section, ok = strings.CutPrefix(s.Name, "__stop_")
		}
		if !ok || l.findDraft(section) == 0 {
			return
		}
		if !s.isLocal() {
			visibility = elf.STV_PROTECTED
		}
	}
	s.Section, s.Bind, s.Visibility = Absolute, elf.STB_GLOBAL, visibility
	if s.place.section = l.findDraft(section); s.place.section == 0 {
		// The two ends of an array that is not there only have to be equal.
		s.place.section = l.draftFor(&Section{Name: ".text", Type: elf.SHT_PROGBITS, Flags: elf.SHF_ALLOC | elf.SHF_EXECINSTR})
	} else if s.Name == "__init_array_end" || s.Name == "__fini_array_end" || strings.HasPrefix(s.Name, "__stop_") {
		s.place.offset = l.drafts[s.place.section].size
	}
}

func (l *linker) countSymbols(local bool) (n int) {
	for i := range l.symbols {
		if s := &l.symbols[i]; s.listed && s.isLocal() == local {
			n++
		}
	}
	return n
}

// gnuHashShape returns how many exported symbols are left out of .gnu.hash, and the sizes of its parts.
func (l *linker) gnuHashShape() (undefined, filterWords, buckets int) {
	for _, i := range l.exported {
		if l.symbols[i].Section == Undefined {
			undefined++
		}
	}
	const filterBitsPerSymbol, symbolsPerBucket = 12, 4
	hashed := len(l.exported) - undefined
	return undefined, 1 << bits.Len(uint(hashed*filterBitsPerSymbol/64)), max(hashed/symbolsPerBucket, 1)
}

func (l *linker) sizeSymbolTables(sizes *[madeSections]uint64) {
	sizes[symtab], sizes[strtab], sizes[dynstr] = symbolSize, 1, 1
	for i := range l.symbols {
		if s := &l.symbols[i]; s.listed {
			sizes[symtab] += symbolSize
			sizes[strtab] += stringSize(s.Name)
		}
	}
	for _, i := range l.exported {
		sizes[dynstr] += stringSize(l.symbols[i].Name)
	}
	undefined, filterWords, buckets := l.gnuHashShape()
	entries := uint64(len(l.exported) + 1)
	sizes[dynsym] = entries * symbolSize
	sizes[gnuHash] = uint64(16 + 8*filterWords + 4*buckets + 4*(len(l.exported)-undefined))
	sizes[sysvHash] = 8 + 8*entries
}

// putLinked writes entry i of a symbol table.
func (l *linker) putLinked(table []byte, i int, name uint32, s *linkedSymbol) {
	stored := s.Symbol
	stored.Value = l.address(s.place)
	if s.place.section != 0 {
		stored.Section = SectionID(s.place.section)
	}
	if s.isLocal() {
		stored.Bind = elf.STB_LOCAL
	}
	putSymbol(table, i, name, &stored)
}

func (l *linker) writeSymbols() {
	table, names := l.contents(l.made[symtab]), stringTable{data: l.contents(l.made[strtab])}
	next := 1
	for _, local := range [...]bool{true, false} {
		for i := range l.symbols {
			if s := &l.symbols[i]; s.listed && s.isLocal() == local {
				l.putLinked(table, next, names.add(s.Name), s)
				next++
			}
		}
	}
}

func (l *linker) writeDynamicSymbols() {
	names := stringTable{data: l.contents(l.made[dynstr])}
	for _, i := range l.exported {
		s := &l.symbols[i]
		s.dynamicName, s.hash = names.add(s.Name), gnuHashOf(s.Name)
	}
	// .gnu.hash needs the undefined symbols first, and the others in the order of their buckets.
	undefined, filterWords, buckets := l.gnuHashShape()
	bucketOf := func(i int) int {
		if l.symbols[i].Section == Undefined {
			return -1
		}
		return int(l.symbols[i].hash % uint32(buckets))
	}
	slices.SortFunc(l.exported, func(a, b int) int { return cmp.Or(cmp.Compare(bucketOf(a), bucketOf(b)), cmp.Compare(a, b)) })
	for n, i := range l.exported {
		s := &l.symbols[i]
		s.dynamicIndex = n + 1
		l.putLinked(l.contents(l.made[dynsym]), s.dynamicIndex, s.dynamicName, s)
	}
	l.writeGNUHash(l.exported[undefined:], uint32(filterWords), uint32(buckets))
	l.writeSysvHash()
}

func (l *linker) writeGNUHash(hashed []int, filterWords, bucketCount uint32) {
	const secondBitShift = 26
	b := l.contents(l.made[gnuHash])
	for i, field := range [...]uint32{bucketCount, uint32(len(l.exported) - len(hashed) + 1), filterWords, secondBitShift} {
		le.PutUint32(b[4*i:], field)
	}
	filter := b[16:]
	buckets := filter[8*filterWords:]
	chains := buckets[4*bucketCount:]
	for n, i := range hashed {
		s := &l.symbols[i]
		word := filter[8*(s.hash/64%filterWords):]
		le.PutUint64(word, le.Uint64(word)|1<<(s.hash%64)|1<<(s.hash>>secondBitShift%64))
		bucket := s.hash % bucketCount
		if le.Uint32(buckets[4*bucket:]) == 0 {
			le.PutUint32(buckets[4*bucket:], uint32(s.dynamicIndex))
		}
		link := s.hash &^ 1
		if n+1 == len(hashed) || l.symbols[hashed[n+1]].hash%bucketCount != bucket {
			link |= 1 // the end of the chain
		}
		le.PutUint32(chains[4*n:], link)
	}
}

func (l *linker) writeSysvHash() {
	b, count := l.contents(l.made[sysvHash]), uint32(len(l.exported)+1)
	le.PutUint32(b, count)
	le.PutUint32(b[4:], count)
	buckets, chains := b[8:], b[8+4*count:]
	for _, i := range l.exported {
		s := &l.symbols[i]
		bucket := buckets[4*(sysvHashOf(s.Name)%count):]
		le.PutUint32(chains[4*s.dynamicIndex:], le.Uint32(bucket))
		le.PutUint32(bucket, uint32(s.dynamicIndex))
	}
}

func gnuHashOf(name string) uint32 {
	h := uint32(5381)
	for i := range len(name) {
		h = h*33 + uint32(name[i])
	}
	return h
}

func sysvHashOf(name string) (h uint32) {
	for i := range len(name) {
		h = h<<4 + uint32(name[i])
		h ^= h >> 24 & 0xf0
	}
	return h & (1<<28 - 1)
}
