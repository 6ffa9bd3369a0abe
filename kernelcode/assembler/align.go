package assembler

import (
	"cmp"
	"debug/elf"
	"fmt"
	"math/bits"
	"strings"
)

// nop is s_nop 0, which has these bits on every target.
const nop = 0xbf800000

// align reads an alignment, and perhaps what to fill with and the most bytes to skip.
func (a *assembler) align() (err error) {
	name, size := a.directive, 1
	_, suffix, _ := strings.Cut(name, "align")
	if suffix != "" {
		size = 2 << strings.Index("wl", suffix)
	}
	var boundary, pattern, most int64
	if strings.HasPrefix(name, ".p2") {
		boundary, err = a.exponent()
		boundary = 1 << boundary
	} else if boundary, err = a.alignment(0); boundary == 0 {
		boundary = 1
	}
	filled := err == nil && a.s.Accept(',') && a.s.Peek() != ','
	if filled {
		pattern, err = a.pattern(size)
	}
	if err == nil && a.s.Accept(',') {
		most, err = a.integerFrom(1, "the most bytes to skip")
	}
	if err != nil {
		return err
	}
	s := a.sections.current
	withNops := !filled && s.Flags&elf.SHF_EXECINSTR != 0
	if a.listing != nil {
		a.listAlignment(suffix, boundary, pattern&(1<<(8*size)-1), most, withNops)
	}
	if err := a.raiseAlignment(s, boundary); err != nil {
		return err
	}
	if a.layout.active {
		a.stretch(expr{}, false, padding(boundary, most, size, withNops))
	}
	switch gap := -s.size() & (boundary - 1); {
	case most != 0 && gap > most:
		return nil
	case withNops:
		return cmp.Or(a.fillSection(s, gap%wordSize, 1, 0), a.fillSection(s, gap/wordSize, wordSize, nop))
	case gap%int64(size) != 0:
		return fmt.Errorf("a gap of %d bytes cannot be filled with values of %d", gap, size)
	default:
		return a.fillSection(s, gap/int64(size), size, pattern)
	}
}

func padding(boundary, most int64, size int, withNops bool) func(offset, _ int64) int64 {
	return func(offset, _ int64) int64 {
		switch gap := -offset & (boundary - 1); {
		case most != 0 && gap > most:
			return 0
		case withNops || gap%int64(size) == 0:
			return gap
		}
		return -1
	}
}

// raiseAlignment accounts for the padding that the file may need before the section.
func (a *assembler) raiseAlignment(s *section, boundary int64) error {
	more := max(boundary-int64(s.Align), 0)
	s.Align += uint64(more)
	return a.spendData(more, 1)
}

func (a *assembler) listAlignment(suffix string, boundary, pattern, most int64, withNops bool) {
	separator := "\t"
	if suffix != "" {
		separator = " "
	}
	a.listf("\t.p2align%s%s%d", suffix, separator, bits.TrailingZeros64(uint64(boundary)))
	if !withNops {
		a.listf(", %#x", pattern)
	} else if most != 0 {
		a.listf(", ")
	}
	if most != 0 {
		a.listf(", %d", most)
	}
	a.listf("\n")
}

// org moves on to an offset in the section, or to a place that its labels give.
func (a *assembler) org() error {
	e, err := a.placedExpression()
	var pattern int64
	if err == nil && a.s.Accept(',') {
		pattern, err = a.pattern(1)
	}
	if err != nil {
		return err
	}
	a.listf(".org %v, %d\n", e.expr, pattern)
	s := a.sections.current
	distance := difference(a.sectionOffset(e.expr), expr{n: s.size()})
	gap, err := a.sizeFrom(placedExpr{distance, e.place})
	if err == nil && gap < 0 {
		err = e.place.errorf("this lies %d bytes back, and a section cannot shrink", -gap)
	}
	if err != nil {
		return err
	}
	if a.layout.active {
		a.stretch(distance, true, times(1))
	}
	return a.fillSection(s, gap, 1, pattern)
}

// sectionOffset turns an address in the current section into its offset there. A number stays as it is.
func (a *assembler) sectionOffset(e expr) expr {
	start := symbol{name: a.sections.current.Name, kind: label, section: a.sections.current}
	return expr{node: &node{kind: offsetIn, symbol: &start, operands: []expr{e}}}
}
