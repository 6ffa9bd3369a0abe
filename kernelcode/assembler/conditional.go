package assembler

import (
	"errors"
	"strings"
)

// condition is an .if that is open.
type condition struct {
	place place
	// active says that the current branch is assembled, and taken that no later one may be.
	active, taken, sawElse bool
}

func conditionalDirective(name string) directive {
	switch name {
	case ".if", ".ifne", ".ifeq", ".ifge", ".ifgt", ".ifle", ".iflt", ".ifdef", ".ifndef", ".ifnotdef",
		".ifb", ".ifnb", ".ifc", ".ifnc", ".ifeqs", ".ifnes":
		return (*assembler).openCondition
	case ".elseif", ".else":
		return (*assembler).nextBranch
	case ".endif":
		return (*assembler).closeCondition
	}
	return nil
}

func (a *assembler) skipping() bool {
	return len(a.conditions) > 0 && !a.conditions[len(a.conditions)-1].active
}

// skipStatement heeds only conditionals.
func (a *assembler) skipStatement() error {
	if a.s.Peek() != '.' {
		return nil
	}
	a.start = a.s.Pos
	a.directive = strings.ToLower(a.s.Ident())
	if do := conditionalDirective(a.directive); do != nil {
		return a.thenEnd(do(a))
	}
	return nil
}

func (a *assembler) openCondition() error {
	a.conditions = append(a.conditions, condition{place: a.at(a.start), taken: a.skipping()})
	return a.decide()
}

func (a *assembler) nextBranch() error {
	if len(a.conditions) == 0 {
		return errors.New("there is no .if before this branch")
	}
	c := &a.conditions[len(a.conditions)-1]
	if c.sawElse {
		return errors.New("this branch comes after the .else")
	}
	return a.decide()
}

// decide enters or skips the branch that the statement starts. After an error, it skips all that are left.
func (a *assembler) decide() (err error) {
	c, name := &a.conditions[len(a.conditions)-1], a.directive
	c.active, c.sawElse = false, name == ".else"
	if c.taken {
		if !c.sawElse {
			a.s.Pos = len(a.s.Text)
		}
		return nil
	}
	holds, err := a.test(name)
	c.active, c.taken = holds && err == nil, holds || err != nil
	return err
}

func (a *assembler) closeCondition() error {
	if len(a.conditions) == 0 {
		return errors.New("there is no .if before this .endif")
	}
	a.conditions = a.conditions[:len(a.conditions)-1]
	return nil
}

func (a *assembler) test(name string) (bool, error) {
	s := &a.s
	switch name {
	case ".else":
		return true, nil
	case ".ifdef", ".ifndef", ".ifnotdef":
		symbolName, err := a.symbolName()
		return a.isDefined(symbolName) == (name == ".ifdef"), err
	case ".ifb", ".ifnb":
		blank := s.AtEnd()
		s.Pos = len(s.Text)
		return blank == (name == ".ifb"), nil
	case ".ifc", ".ifnc":
		left := a.textToComma()
		err := s.Expect(',')
		right := strings.TrimSpace(s.Text[s.Start():])
		s.Pos = len(s.Text)
		return (left == right) == (name == ".ifc"), err
	case ".ifeqs", ".ifnes":
		left, err := s.Quoted()
		if err == nil {
			err = s.Expect(',')
		}
		if err != nil {
			return false, err
		}
		right, err := s.Quoted()
		return (left == right) == (name == ".ifeqs"), err
	}
	n, err := a.integer()
	switch name {
	case ".ifeq":
		return n == 0, err
	case ".ifge":
		return n >= 0, err
	case ".ifgt":
		return n > 0, err
	case ".ifle":
		return n <= 0, err
	case ".iflt":
		return n < 0, err
	}
	return n != 0, err
}

// textToComma consumes what stands before the next comma outside a string.
func (a *assembler) textToComma() string {
	s := &a.s
	start := s.Start()
	for s.Pos < len(s.Text) && s.Text[s.Pos] != ',' {
		s.Pos = quotedEnd(s.Text, s.Pos)
	}
	return strings.TrimSpace(s.Text[start:s.Pos])
}
