package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/scan"
	"github.com/amdgpu/amdgpu/internal/source"
	"github.com/amdgpu/amdgpu/kernelcode"
)

func assemble(l *listing, text string) {
	if l.hsaTriple != "" {
		// A target ID has no wave size.
		id := strings.TrimSuffix(l.target.String(), ":wave64")
		l.write(fmt.Appendf(nil, "\t.amdgcn_target \"%s-%s\"\n", l.hsaTriple, id))
	}
	var blockStart source.Statement // its Line is 0 outside a .amd_kernel_code_t block
	for statement := range source.Statements(text) {
		s := scan.Scanner{Text: statement.Text}
		end := statement.Offset + len(statement.Text)
		switch {
		case blockStart.Line != 0:
			if s.AcceptIdent(kernelcode.BlockEnd) {
				assembleHeader(l, blockStart.Line, text[blockStart.Offset:end])
				blockStart.Line = 0
				keepBlankLine(l, &s)
			}
		case s.AcceptIdent(kernelcode.BlockStart):
			blockStart = statement
		case s.AtEnd():
			if end < len(text) && !statement.OpenComment {
				keepBlankLine(l, &s)
			}
		default:
			assembleInstruction(l, statement)
		}
		if statement.OpenComment && blockStart.Line == 0 {
			line, column := statement.Position(len(statement.Text))
			l.fault(line, column, source.ErrOpenComment)
		}
	}
	if blockStart.Line != 0 {
		assembleHeader(l, blockStart.Line, text[blockStart.Offset:])
	}
}

// keepBlankLine prints an empty line where llvm-mc does: for the rest of a line that has no line comment.
func keepBlankLine(l *listing, s *scan.Scanner) {
	if s.Start() == len(s.Text) {
		l.write([]byte{'\n'})
	}
}

func assembleInstruction(l *listing, statement source.Statement) {
	raw, err := asm.ParseRaw(l.target, statement.Text)
	if err == nil {
		l.instruction(raw)
		return
	}
	s := scan.Scanner{Text: statement.Text}
	offset, word := s.Start(), s.Word()
	var fault *asm.Error
	switch {
	case word != "" && s.Accept(':'):
		err = fmt.Errorf("labels such as %.40q are not supported (a branch takes its distance in words)", word)
	case word != "" && s.Accept('='):
		err = fmt.Errorf("symbols such as %.40q are not supported", word)
	case word == kernelcode.BlockEnd:
		err = fmt.Errorf("%s has no %s before it", word, kernelcode.BlockStart)
	case strings.HasPrefix(word, "."):
		err = fmt.Errorf("the directive %.40q is not supported (only %s is)", word, kernelcode.BlockStart)
	case errors.As(err, &fault):
		offset, err = fault.Column-1, fault.Err
	}
	line, column := statement.Position(offset)
	l.fault(line, column, err)
}

func assembleHeader(l *listing, firstLine int, block string) {
	header, err := kernelcode.ParseAMDKernelCode(l.target, block, nil)
	if err == nil {
		l.write([]byte(header.String()))
		return
	}
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = joined.Unwrap()
	}
	for _, err := range errs {
		fault := &kernelcode.Error{Line: 1, Column: 1, Err: err}
		errors.As(err, &fault)
		l.fault(firstLine+fault.Line-1, fault.Column, fault.Err)
	}
}
