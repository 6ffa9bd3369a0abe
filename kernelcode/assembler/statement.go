package assembler

import (
	"errors"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/amdhsa"
)

// assembleStatement reads any labels, and then an assignment, a macro's call, a directive or an instruction.
func (a *assembler) assembleStatement() error {
	s := &a.s
	if s.AtEnd() {
		if a.block == nil {
			a.listBlankLine()
		}
		return nil
	}
	if a.skipping() {
		return a.skipStatement()
	}
	for {
		if a.start = s.Start(); len(a.macros) == 0 && a.parsedAhead() != nil {
			return a.instruction()
		}
		name := s.Ident()
		if name == "" {
			if c := s.Peek(); c == 0 || c == '#' { // after a label, # starts a comment
				return nil
			} else if c-'0' < 10 {
				if err := a.numberedLabel(); err != nil {
					return err
				}
				continue
			} else if c != '"' {
				return s.Expected("a label, a directive or an instruction")
			}
			var err error
			if name, err = a.symbolName(); err != nil {
				return err
			}
		}
		switch c := s.Peek(); {
		case c == ':':
			s.Pos++
			if err := a.label(name); err != nil {
				return err
			}
		case c == '=' && a.inHeader():
			s.Pos = a.start
			return a.thenEnd(a.headerSettings())
		case c == '=':
			s.Pos++
			return a.thenEnd(a.assignment(name))
		default:
			return a.operation(name)
		}
	}
}

func (a *assembler) operation(name string) error {
	if m := a.macros[name]; m != nil {
		return a.callMacro(m)
	}
	if name[0] != '.' {
		if a.skipsOutput() {
			return nil
		}
		return a.instruction()
	}
	if a.directive = strings.ToLower(name); (a.scouting != nil || a.in.depth > 0) && isOutput(a.directive) && a.skipsOutput() {
		return nil
	}
	do := findDirective(a.directive)
	if do == nil {
		return fmt.Errorf("%.64s is no directive and no macro", name)
	}
	return a.thenEnd(do(a))
}

// thenEnd returns err, or else an error if more follows in the statement.
func (a *assembler) thenEnd(err error) error {
	if err == nil && !a.s.AtEnd() {
		return a.s.Expected("the end of the line")
	}
	return err
}

// directive reads what follows a directive's name, and acts on it.
type directive func(*assembler) error

func findDirective(name string) directive {
	for _, find := range [...]func(string) directive{
		conditionalDirective, symbolDirective, macroDirective, dataDirective, sectionDirective, codeObjectDirective, otherDirective,
	} {
		if do := find(name); do != nil {
			return do
		}
	}
	if strings.HasPrefix(name, amdhsa.Prefix) {
		return (*assembler).descriptorSetting
	}
	return nil
}

func otherDirective(name string) directive {
	switch name {
	case ".include":
		return (*assembler).include
	case ".end":
		return (*assembler).endInput
	case ".error", ".err", ".abort", ".warning", ".print":
		return (*assembler).message
	case ".ident":
		return (*assembler).ident
	case ".file":
		return (*assembler).file
	case ".reloc":
		return (*assembler).reloc
	case ".loc":
		return (*assembler).loc
	case ".addrsig", ".addrsig_sym", ".no_dead_strip", ".cg_profile":
		return (*assembler).ignore // hints that let a linker optimize
	case ".subsection", ".symver", ".weakref", ".version", ".tdata", ".tbss", ".loc_label":
		return func(a *assembler) error {
			return fmt.Errorf("%w: LLVM's directive %s", errors.ErrUnsupported, a.directive)
		}
	}
	if strings.HasPrefix(name, ".cfi_") {
		return (*assembler).callFrame
	}
	return nil
}

func (a *assembler) ignore() error {
	if a.s.Pos = len(a.s.Text); a.directive == ".no_dead_strip" { // a listing has one after each .set
		return nil
	}
	return a.listAsWritten(nil)
}

// listAsWritten prints the statement's directive, unless reading it has failed with err.
func (a *assembler) listAsWritten(err error) error {
	if err == nil && a.listing != nil {
		a.listf("\t%s\n", strings.TrimSpace(a.s.Text[a.start:]))
	}
	return err
}

func (a *assembler) message() (err error) {
	name := a.directive
	text := "the source has " + name
	if name == ".print" || !a.s.AtEnd() {
		if text, err = a.s.Quoted(); err != nil {
			return err
		}
	}
	switch name {
	case ".print":
		if a.options.Print != nil && !a.repeated {
			a.options.Print(text)
		}
	case ".warning":
		a.warn(a.at(a.start), "%s", text)
	case ".abort":
		return errors.Join(errors.New(text), a.endInput())
	default:
		return errors.New(text)
	}
	return nil
}

// each reads a list, which may be empty, of items between commas.
func (a *assembler) each(item func() error) error {
	for more := !a.s.AtEnd(); more; more = a.s.Accept(',') {
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}
