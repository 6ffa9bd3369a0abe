package assembler

import (
	"errors"
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/text/source"
)

// Position is a place in a source file.
type Position struct {
	File string
	// Line and Column count from 1. Column is a byte of Text.
	Line, Column int
	// Text is the line. In a macro it has the arguments in place of the parameters.
	Text string
}

// String returns the position as in "kernel.s:14:23".
func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Call is a statement that brought in other lines.
type Call struct {
	Position
	// Name is that of a macro, or else one of .rept, .irp, .irpc and .include.
	Name string
}

// Note says what the call does, as in "in the expansion of load_row".
func (c Call) Note() string {
	if c.Name == includeName {
		return "in the file included here"
	}
	return "in the expansion of " + c.Name
}

// Error is a fault or a warning at one place in a source.
type Error struct {
	Position
	// Err is the cause. For an instruction it is an [*encoding.Error].
	Err error
	// Calls leads from the innermost macro, repetition or included file out to the source.
	// Of more than twenty it has the first and the last ten.
	Calls []Call
	// Warning says that the assembly can succeed all the same. Only [Options.Report] gets warnings.
	Warning bool
}

// Error returns the place and the cause, and a further line for each call.
func (e *Error) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v: %v", e.Position, e.Err)
	for _, call := range e.Calls {
		fmt.Fprintf(&text, "\n\t%v: %s", call.Position, call.Note())
	}
	return text.String()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// place is a Position that costs nothing until it is needed.
type place struct {
	in *input
	// statement and offset are in the input's text, and line is that of the statement.
	statement, line, offset int
}

// at returns the place of a byte of the current statement.
func (a *assembler) at(pos int) place {
	return place{a.in, a.statement.Offset, a.statement.Line, a.statement.Offset + min(pos, len(a.statement.Text))}
}

func (p place) position() Position {
	line, column := source.Position(p.in.text[p.statement:], p.offset-p.statement)
	return Position{File: p.in.file, Line: p.line + line - 1, Column: column, Text: source.LineAt(p.in.text, p.offset)}
}

// placedError is a fault that is not at the start of the current statement.
type placedError struct {
	place
	error
}

func (e placedError) Unwrap() error { return e.error }

func (p place) errorf(format string, args ...any) error {
	return placedError{p, fmt.Errorf(format, args...)}
}

// newError places err at p, unless it has a place of its own.
func (a *assembler) newError(p place, err error) *Error {
	const shownCalls = 10
	var placed placedError
	if scanned := (*scan.Error)(nil); errors.As(err, &placed) {
		p, err = placed.place, placed.error
	} else if errors.As(err, &scanned) {
		p, err = a.at(scanned.Pos), errors.New(scanned.Msg)
	}
	e := &Error{Position: p.position(), Err: err}
	for in := p.in; in.depth > 0; in = in.call.in {
		if in.depth <= shownCalls || len(e.Calls) < shownCalls {
			e.Calls = append(e.Calls, Call{in.call.position(), in.name})
		}
	}
	return e
}

func (a *assembler) report(p place, err error) {
	if a.stopped && a.errors != nil {
		return
	}
	e := a.newError(p, err)
	if len(e.Calls) > 0 {
		if a.expandedErrors++; a.expandedErrors > maxExpandedErrors {
			e.Err = overLimit("macros, repetitions and included files have more than %d errors", maxExpandedErrors)
		}
	}
	a.addError(e)
}

func (a *assembler) addError(e *Error) {
	a.stopped = a.scouting != nil && a.scouting.lost || errors.Is(e, ErrLimit) || errors.Is(e, ErrNoTarget)
	if len(a.errors) < maxReturnedErrors || a.stopped {
		a.errors = append(a.errors, e)
	}
	if a.options.Report != nil {
		a.options.Report(e)
	}
}

// warn reports a warning, unless an earlier pass has, or too many have come from expansions.
func (a *assembler) warn(p place, format string, args ...any) {
	if p.in.depth > 0 {
		if a.expandedWarnings++; a.expandedWarnings > maxExpandedErrors {
			return
		}
	}
	if a.options.Report != nil && !a.repeated {
		e := a.newError(p, fmt.Errorf(format, args...))
		e.Warning = true
		a.options.Report(e)
	}
}
