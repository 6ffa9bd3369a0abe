package assembler

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode"
)

func (a *assembler) openHeader() error {
	if err := a.openBlock(kernelcode.BlockEnd); err != nil {
		return err
	}
	if err := a.needV2(); err != nil {
		return err
	}
	a.block.broken = false
	return a.headerSettings()
}

func (a *assembler) inHeader() bool { return a.block != nil && a.block.end == kernelcode.BlockEnd }

// headerSettings reads "key = value" up to the end of the line.
func (a *assembler) headerSettings() error {
	for s := &a.s; !s.AtEnd(); s.Accept(',') {
		start, name := s.Start(), s.Ident()
		if strings.EqualFold(name, kernelcode.BlockEnd) {
			a.start, a.directive = start, kernelcode.BlockEnd
			return a.closeBlock()
		}
		if name == "" {
			return s.Expected("a key")
		}
		if err := cmp.Or(s.Expect('='), a.addSetting(name, start)); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) reserveHeader(b *block) error {
	return a.fillSection(b.section, kernelcode.AMDKernelCodeSize, 1, 0)
}

// finishHeader hands the settings, with numbers for their expressions, to the parser of such blocks.
func (a *assembler) finishHeader(b *block) {
	text := []byte(kernelcode.BlockStart + "\n")
	for _, s := range b.settings {
		text = fmt.Appendf(text, "%s=%d\n", s.name, s.value.n)
	}
	header, err := kernelcode.ParseAMDKernelCode(a.target, string(text)+kernelcode.BlockEnd, nil)
	if err == nil {
		_, _ = header.AppendBinary(b.section.Data[:b.offset]) // it never fails, and the room is there
		a.listf("%v", header)
		return
	}
	faults := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		faults = joined.Unwrap()
	}
	for _, err := range faults {
		at := b.place
		if fault := (*kernelcode.Error)(nil); errors.As(err, &fault) && fault.Line-2 < len(b.settings) {
			s := b.settings[fault.Line-2]
			if at, err = s.place, fault.Err; fault.Column > 1 {
				at = s.value.place
			}
		}
		a.report(at, err)
	}
}
