package assembler

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
)

// block is the settings of a kernel's descriptor, or of its header. Their values may depend on later symbols.
type block struct {
	place place
	// end is the directive that closes the block.
	end      string
	settings []setting
	// kernel is nil in a header.
	kernel *symbol
	// section and offset are where the bytes go.
	section *section
	offset  int64
	// broken says that an error has been reported, so that a missing setting is no news.
	broken bool
}

type setting struct {
	name  string
	place place
	value placedExpr
}

func (b *block) errIntruder() error {
	return fmt.Errorf("expected a setting or %s", b.end)
}

func (a *assembler) openBlock(end string) error {
	if a.block != nil {
		return a.block.errIntruder()
	}
	a.block = &block{place: a.at(a.start), end: end, broken: true}
	return nil
}

// addSetting reads the value of a setting.
func (a *assembler) addSetting(name string, start int) error {
	value, err := a.placedExpression()
	if err == nil {
		a.countRecords(1)
		a.block.settings = append(a.block.settings, setting{name, a.at(start), value})
	}
	return cmp.Or(err, a.spent.overrun)
}

func (a *assembler) closeBlock() error {
	b, name := a.block, a.directive
	if b == nil || b.end != name {
		return fmt.Errorf("this %s closes nothing", name)
	}
	if a.block = nil; b.broken {
		return nil
	}
	b.section, b.offset = a.sections.current, int64(len(a.sections.current.Data))
	if b.section.Type == elf.SHT_NOBITS {
		return errNoBits(b.section)
	}
	reserve := a.reserveHeader
	if b.kernel != nil {
		reserve = a.reserveDescriptor
	}
	if err := reserve(b); err != nil {
		return placedError{b.place, err}
	}
	if slices.ContainsFunc(b.settings, func(s setting) bool { v, _ := a.evaluate(s.value.expr); return v.waits() }) {
		a.deferred = append(a.deferred, b)
		a.listSettings(b)
	} else {
		a.finishBlock(b)
	}
	a.listBlankLine()
	return nil
}

// listSettings prints a block whose values come later, as the source has it.
func (a *assembler) listSettings(b *block) {
	separator := " = "
	if b.kernel != nil {
		separator = " "
		a.listf("\t.amdhsa_kernel %v\n", b.kernel)
	} else {
		a.listf("\t.amd_kernel_code_t\n")
	}
	for _, s := range b.settings {
		a.listf("\t\t%s%s%v\n", s.name, separator, s.value.expr)
	}
	a.listf("\t%s\n", b.end)
}

// finishBlock stores the block's bytes, or reports why it cannot.
func (a *assembler) finishBlock(b *block) {
	for i := range b.settings {
		value := &b.settings[i].value
		n, err := a.absolute(value.expr)
		if value.expr = (expr{n: n}); err != nil {
			b.broken = true
			a.report(value.place, err)
		}
	}
	switch {
	case b.broken:
	case b.kernel == nil:
		a.finishHeader(b)
	default:
		if err := a.finishDescriptor(b); err != nil {
			a.report(b.place, err)
		}
	}
}
