package assembler

import (
	"errors"
	"strings"
)

// A conditional or an .exitm can hide from spendExpansion that a source will pass a limit, and most of the time until
// it does goes into output that is then thrown away. So once expansions have given far more output than a real source's,
// a scout reads the source without its output. It gives up where the output could change its way.
const outputBeforeScouting = 1 << 18

// isOutput reports whether all that a directive does is to add to a section.
func isOutput(directive string) bool {
	return directive == ".org" || directive == ".loc" || dataDirective(directive) != nil ||
		strings.HasPrefix(directive, ".p2align") || strings.HasPrefix(directive, ".balign") || directive == ".align"
}

// skipsOutput is called before an instruction or such a directive, and reports whether to leave it out.
func (a *assembler) skipsOutput() bool {
	if a.scouting || a.in.depth == 0 {
		return a.scouting
	}
	if a.spent.output++; a.spent.output == outputBeforeScouting && !a.repeated {
		a.scout()
	}
	return a.stopped
}

func (a *assembler) scout() {
	j := *a.job
	s := newAssembler(&j, a.options.silent())
	s.scouting = true
	if s.read(a.source.file, a.source.text); s.lost {
		return
	}
	for _, err := range s.errors {
		if e := (*Error)(nil); errors.Is(err, ErrLimit) && errors.As(err, &e) {
			a.addError(e)
		}
	}
}

// dependOnOutput notes that the statement asks for an address, or for a count of registers.
func (a *assembler) dependOnOutput() {
	if a.scouting {
		a.lost, a.stopped = true, true
	}
}

func (o Options) silent() Options {
	o.Report, o.Print, o.Progress = nil, nil, nil
	return o
}
