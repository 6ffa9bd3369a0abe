package object

import (
	"debug/elf"
	"slices"
)

// segmentKinds says which ranks of section share a loadable segment, and its permissions.
var segmentKinds = [rankUnloaded]struct {
	first int
	flags elf.ProgFlag
}{
	rankNote:          {rankNote, elf.PF_R},
	rankTable:         {rankNote, elf.PF_R},
	rankReadOnly:      {rankNote, elf.PF_R},
	rankReadOnlyZeros: {rankNote, elf.PF_R},
	rankCode:          {rankCode, elf.PF_R | elf.PF_X},
	rankWritableCode:  {rankWritableCode, elf.PF_R | elf.PF_W | elf.PF_X},
	rankRelro:         {rankRelro, elf.PF_R | elf.PF_W},
	rankRelroZeros:    {rankRelro, elf.PF_R | elf.PF_W},
	rankData:          {rankData, elf.PF_R | elf.PF_W},
	rankZeros:         {rankData, elf.PF_R | elf.PF_W},
}

// segmentEnd returns the index of the first section after those that share a segment with the given one.
func (l *linker) segmentEnd(first int) int {
	kind := segmentKinds[l.sections[first].rank]
	for end := first + 1; ; end++ {
		if r := l.sections[end].rank; r == rankUnloaded || segmentKinds[r] != kind {
			return end
		}
	}
}

// layOut gives the loaded sections their addresses and offsets, and lists the segments.
// It returns the first section that is not loaded, and the offset that it can have.
func (l *linker) layOut() (next int, offset uint64) {
	// The headers come first and their number is in their size, so the first pass only counts them.
	// LLD counts empty segments too, and then leaves them out.
	l.listSegments(0)
	size := uint64(len(l.segments)) * programHeaderSize
	l.segments = l.segments[:0]
	next, offset = l.listSegments(fileHeaderSize + size)
	l.segments = slices.DeleteFunc(l.segments, func(p elf.ProgHeader) bool { return p.Type == elf.PT_LOAD && p.Memsz == 0 })
	l.segments[0].Filesz, l.segments[0].Memsz = size, size
	return next, offset
}

func (l *linker) listSegments(offset uint64) (next int, end uint64) {
	l.segments = append(l.segments, elf.ProgHeader{Type: elf.PT_PHDR, Flags: elf.PF_R, Off: fileHeaderSize, Vaddr: fileHeaderSize, Align: addressSize})
	address := offset
	var relro elf.ProgHeader
	for next = 1; l.sections[next].rank != rankUnloaded; {
		first := next
		next = l.segmentEnd(first)
		p := l.placeSegment(first, next, address, offset)
		l.segments = append(l.segments, p)
		address, offset = p.Vaddr+p.Memsz, p.Off+p.Filesz
		if segmentKinds[l.sections[first].rank].first == rankRelro {
			relro, address = p, l.sections[l.made[relroPadding]].address // the padding needs no page of its own
		}
	}
	relro.Type, relro.Flags, relro.Align = elf.PT_GNU_RELRO, elf.PF_R, 1
	l.segments = append(l.segments,
		segmentOf(&l.sections[l.made[dynamic]], elf.PT_DYNAMIC, elf.PF_R|elf.PF_W),
		relro,
		elf.ProgHeader{Type: elf.PT_GNU_STACK, Flags: elf.PF_R | elf.PF_W})
	for i := 1; i < next; i++ {
		s, last := &l.sections[i], &l.segments[len(l.segments)-1]
		switch {
		case s.typ != elf.SHT_NOTE:
		case l.sections[i-1].typ == elf.SHT_NOTE && l.sections[i-1].align == s.align:
			last.Filesz = s.offset + s.size - last.Off
			last.Memsz = last.Filesz
		default:
			l.segments = append(l.segments, segmentOf(s, elf.PT_NOTE, segmentKinds[s.rank].flags))
		}
	}
	return next, offset
}

// placeSegment places the sections from first up to end after an address and an offset.
func (l *linker) placeSegment(first, end int, address, offset uint64) elf.ProgHeader {
	p := elf.ProgHeader{Type: elf.PT_LOAD, Flags: segmentKinds[l.sections[first].rank].flags, Align: pageSize}
	for i := first; i < end; i++ {
		p.Align = max(p.Align, l.sections[i].align)
	}
	if first > 1 { // the first segment starts at 0, with the headers
		// A segment starts on a new page of memory, but the file needs no gap for that.
		address = alignUp(alignUp(address, pageSize)+address%pageSize, l.sections[first].align)
		offset += (address - offset) & (p.Align - 1)
		p.Vaddr, p.Off = address, offset
	}
	for i := first; i < end; i++ {
		s := &l.sections[i]
		s.address, s.offset = alignUp(address, s.align), offset
		if i == l.made[relroPadding] {
			s.size = alignUp(address, pageSize) - address
		}
		if s.typ != elf.SHT_NOBITS {
			s.offset = p.Off + s.address - p.Vaddr
			offset = s.offset + s.size
		}
		address = s.address + s.size
	}
	p.Filesz, p.Memsz = offset-p.Off, address-p.Vaddr
	return p
}

func segmentOf(s *outputSection, typ elf.ProgType, flags elf.ProgFlag) elf.ProgHeader {
	return elf.ProgHeader{Type: typ, Flags: flags, Off: s.offset, Vaddr: s.address, Filesz: s.size, Memsz: s.size, Align: max(s.align, 1)}
}

func (l *linker) writeSegments() {
	b := l.image[:fileHeaderSize]
	for _, p := range l.segments {
		b = le.AppendUint32(le.AppendUint32(b, uint32(p.Type)), uint32(p.Flags))
		for _, field := range [...]uint64{p.Off, p.Vaddr, p.Vaddr, p.Filesz, p.Memsz, p.Align} {
			b = le.AppendUint64(b, field)
		}
	}
}

const maxDynamicEntries = 16

func (l *linker) appendDynamicEntries(entries []elf.Dyn64) []elf.Dyn64 {
	add := func(tag elf.DynTag, value uint64) { entries = append(entries, elf.Dyn64{Tag: int64(tag), Val: value}) }
	made := func(kind int) *outputSection { return &l.sections[l.made[kind]] }
	if len(l.dynamic) > 0 {
		add(elf.DT_RELA, made(relaDyn).address)
		add(elf.DT_RELASZ, made(relaDyn).size)
		add(elf.DT_RELAENT, relaSize)
	}
	if l.relativeCount > 0 {
		add(elf.DT_RELACOUNT, uint64(l.relativeCount))
	}
	add(elf.DT_SYMTAB, made(dynsym).address)
	add(elf.DT_SYMENT, symbolSize)
	add(elf.DT_STRTAB, made(dynstr).address)
	add(elf.DT_STRSZ, made(dynstr).size)
	add(elf.DT_GNU_HASH, made(gnuHash).address)
	add(elf.DT_HASH, made(sysvHash).address)
	for _, array := range [...]struct {
		name          string
		address, size elf.DynTag
	}{{".init_array", elf.DT_INIT_ARRAY, elf.DT_INIT_ARRAYSZ}, {".fini_array", elf.DT_FINI_ARRAY, elf.DT_FINI_ARRAYSZ}} {
		if i := l.findDraft(array.name); i != 0 {
			s := &l.sections[l.drafts[i].final]
			add(array.address, s.address)
			add(array.size, s.size)
		}
	}
	add(elf.DT_NULL, 0)
	return entries
}

func (l *linker) writeDynamic() {
	var entries [maxDynamicEntries]elf.Dyn64
	b := l.contents(l.made[dynamic])[:0]
	for _, entry := range l.appendDynamicEntries(entries[:0]) {
		b = le.AppendUint64(le.AppendUint64(b, uint64(entry.Tag)), entry.Val)
	}
}
