package assembler

import (
	"errors"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/text/source"
)

// A conditional or an .exitm can hide from spendExpansion that a source will pass a limit, and most of the time until
// it does goes into work that is then thrown away. So once expansions have done more than a real source's, a scout reads
// the source without its output, and without the innermost repetitions. It gives up where those could change its way.
const (
	// workBeforeScouting counts statements, and one that gives output for outputWork more.
	workBeforeScouting = 1 << 21
	outputWork         = 7
)

// scouting is the state of a pass that is a scout.
type scouting struct {
	// isHasty lets it skip repetitions that set symbols.
	isHasty bool
	// lost says that it has needed what it left out.
	lost bool
}

// isOutput reports whether all that a directive does is to add to a section.
func isOutput(directive string) bool {
	return directive == ".org" || directive == ".loc" || dataDirective(directive) != nil ||
		strings.HasPrefix(directive, ".p2align") || strings.HasPrefix(directive, ".balign") || directive == ".align"
}

// skipsOutput is called before an instruction or such a directive, and reports whether to leave it out.
func (a *assembler) skipsOutput() bool {
	if a.in.depth > 0 {
		a.spent.output++
	}
	return a.scouting != nil
}

func (a *assembler) scoutIfDue() {
	if a.scouted || a.repeated || a.scouting != nil || a.spent.statements+outputWork*a.spent.output < workBeforeScouting {
		return
	}
	// Without haste a scout saves only the output.
	if a.scouted = true; !a.scout(true) && a.spent.output > a.spent.statements/16 {
		a.scout(false)
	}
}

// scout reports the limit that the source runs into, if it does. It returns false if it cannot tell.
func (a *assembler) scout(isHasty bool) bool {
	j := *a.job
	s := newAssembler(&j, a.options.silent())
	s.scouting = &scouting{isHasty: isHasty}
	if s.read(a.source.file, a.source.text); s.scouting.lost {
		return false
	}
	for _, err := range s.errors {
		if e := (*Error)(nil); errors.Is(err, ErrLimit) && errors.As(err, &e) {
			a.addError(e)
		}
	}
	return true
}

// skipsRepetition reports whether a scout leaves out a repetition that has been paid for. It does if that has only
// output, conditionals and assignments. The symbols that it may set become addresses, which a scout cannot use.
func (a *assembler) skipsRepetition(r *repetition) bool {
	if a.scouting == nil || r.parameters != nil || r.count < 2 {
		return false
	}
	var assigned []string
	open := 0
	for statement := range source.Statements(r.body) {
		s := scan.Scanner{Text: statement.Text}
		name := s.Ident()
		directive, next := strings.ToLower(name), s.Peek()
		switch {
		case name == "" && next == 0:
		case name == "" || next == ':' || next == '\\' || a.macros[name] != nil:
			return false
		case next == '=':
			assigned = append(assigned, name)
		case directive == ".set" || directive == ".equ":
			if assigned = append(assigned, s.Ident()); s.Peek() != ',' {
				return false
			}
		case conditionalDirective(directive) != nil && (open > 0 || strings.HasPrefix(directive, ".if")):
			if strings.HasPrefix(directive, ".if") {
				open++
			} else if directive == ".endif" {
				open--
			}
		case name[0] == '.' && !isOutput(directive):
			return false
		}
	}
	if open > 0 || assigned != nil && !a.scouting.isHasty {
		return false
	}
	for _, name := range assigned {
		sym := a.symbol(name)
		sym.kind, sym.value, sym.memo = variable, (&symbol{kind: label}).expr(), nil
	}
	return true
}

// dependOnOutput notes that the statement asks for an address, or for a count of registers.
func (a *assembler) dependOnOutput() {
	if a.scouting != nil {
		a.scouting.lost, a.stopped = true, true
	}
}

func (o Options) silent() Options {
	o.Report, o.Print, o.Progress = nil, nil, nil
	return o
}
