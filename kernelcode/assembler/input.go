package assembler

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/source"
)

const includeName = ".include"

// input is a file, or one expansion of some lines of a file.
type input struct {
	text, file string
	line       int // of the text's start
	// call is the statement that brought the input in, and name its macro or directive.
	call  place
	name  string
	depth int
}

// frame is an input that is being read.
type frame struct {
	in     *input
	reader source.Reader
	// conditions is how many were open when it began.
	conditions int
	// recurrences is those of the statement that brought it in.
	recurrences int64
	// macro is nil for a file, and repetition for a macro too.
	macro      *macro
	repetition *repetition
}

// read assembles the source, statement by statement.
func (a *assembler) read(name, text string) {
	const progressStep = 1 << 14
	a.in = &input{text: source.TrimBOM(text), file: name, line: 1}
	a.source = a.in
	if err := checkText(a.in); err != nil {
		a.report(place{}, err)
		return
	}
	a.frames = []frame{{in: a.in, reader: source.NewReader(a.in.text, 1), recurrences: 1}}
	defer func() { a.ahead.stop() }()
	for count := 1; len(a.frames) > 0 && !a.stopped; count++ {
		if count%progressStep == 0 {
			if a.tick(); a.stopped {
				break
			}
		} else if count == lookaheadStart && a.ahead == nil && a.scouting == nil {
			a.ahead = startLookahead(a.target, a.source.text)
		}
		var err error
		if a.spent.statements += int64(min(a.in.depth, 1)); a.nextStatement() {
			if err = a.assembleStatement(); a.spent.overrun != nil && !errors.Is(err, ErrLimit) {
				err = a.spent.overrun
			}
			if a.statement.OpenComment && len(a.frames) > 0 {
				err = placedError{a.at(len(a.statement.Text)), source.ErrOpenComment}
			}
		} else {
			err = a.endFrame()
		}
		if err != nil {
			a.report(a.at(a.start), err)
		}
	}
	if err := a.needTarget(); err != nil && !a.stopped {
		a.report(place{in: a.source, line: 1}, err)
	}
	a.defineSectionNames()
	if n := len(a.conditions); n > 0 {
		a.report(a.conditions[n-1].place, errors.New("this conditional has no .endif"))
	}
	if a.block != nil {
		a.report(a.block.place, fmt.Errorf("this block has no %s", a.block.end))
	}
}

// tick tells the progress. It stops a listing that can no longer be written, and a source that is bound for a limit.
func (a *assembler) tick() {
	if top := &a.frames[0]; a.options.Progress != nil {
		a.options.Progress(int64(top.reader.Offset), int64(len(top.in.text)))
	}
	if a.scoutIfDue(); a.stopped || a.listing != nil && a.listing.Flush() != nil {
		a.frames, a.conditions, a.block = a.frames[:1], nil, nil
		a.stopped = true
	}
}

func checkText(in *input) error {
	if i := strings.IndexByte(in.text, 0); i >= 0 {
		return placedError{place{in: in, line: 1, offset: i}, source.ErrNotText}
	}
	return nil
}

func (a *assembler) top() *frame { return &a.frames[len(a.frames)-1] }

// nextStatement reads a statement of the innermost input, if that has another.
func (a *assembler) nextStatement() bool {
	top := a.top()
	if !top.reader.Next(&a.statement) {
		return false
	}
	a.in, a.s.Text, a.s.Pos = top.in, a.statement.Text, top.reader.Indent
	return true
}

// endFrame leaves the innermost input, or starts its next repetition.
func (a *assembler) endFrame() error {
	top := a.top()
	if r := top.repetition; r != nil && r.done < r.count {
		return a.repeatAgain(top)
	}
	a.frames = a.frames[:len(a.frames)-1]
	return nil
}

// push makes in, which the statement at call brings in, the innermost input.
func (a *assembler) push(in *input, call place, m *macro, r *repetition) error {
	in.call, in.depth = call, call.in.depth+1
	if in.depth > maxNesting {
		why := "macros, repetitions and included files nest"
		for outer := call.in; outer != nil && r == nil; outer = outer.call.in {
			if outer.name == in.name && outer.file == in.file {
				why = "the macro " + in.name + " calls itself"
				if in.name == includeName {
					why = in.file + " includes itself"
				}
			}
		}
		return placedError{call, overLimit("%s more than %d deep", why, maxNesting)}
	}
	a.frames = append(a.frames, frame{in, source.NewReader(in.text, in.line), len(a.conditions), a.recurrences(), m, r})
	return nil
}

// endInput is the directive .end.
func (a *assembler) endInput() error {
	a.frames, a.conditions = nil, nil
	return nil
}

func (a *assembler) include() error {
	name, text, err := a.namedFile()
	if err != nil {
		return err
	}
	call := a.at(a.start)
	in := &input{text: source.TrimBOM(text), file: name, line: 1, name: includeName, call: call, depth: call.in.depth + 1}
	if err := checkText(in); err != nil {
		return err
	}
	if err := a.spendExpansion(1, strings.Count(text, "\n"), len(text)); err != nil {
		return err
	}
	return a.push(in, call, nil, nil)
}

// namedFile reads a file's name from the statement, and finds the file.
func (a *assembler) namedFile() (name, content string, err error) {
	at := a.at(a.s.Start())
	wanted, err := a.stringLiteral()
	if err != nil {
		return "", "", err
	}
	if a.options.FS == nil {
		return "", "", at.errorf("cannot read %q: the options give no file system", wanted)
	}
	dirs := []string{""}
	if !path.IsAbs(wanted) {
		dirs = append(append(dirs, a.options.IncludeDirs...), path.Dir(filepath.ToSlash(a.in.file)))
	}
	for _, dir := range dirs {
		name = path.Join(dir, wanted)
		content, found := a.job.files[name]
		if !found {
			content, err = readFile(a.options.FS, name)
		}
		switch {
		case found || err == nil:
			a.job.files[name] = content
			return name, content, nil
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid):
			return "", "", placedError{at, err}
		}
	}
	return "", "", at.errorf("%q: %w, here or in an include directory", wanted, fs.ErrNotExist)
}

func readFile(fsys fs.FS, name string) (string, error) {
	// A device or a pipe may never end, or never open.
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxData:
		return "", overLimit("%s has more than %d MiB", name, maxData>>20)
	}
	f, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close() //nolint:errcheck // nothing was written
	var content strings.Builder
	content.Grow(int(info.Size()))
	_, err = io.Copy(&content, io.LimitReader(f, info.Size()))
	return content.String(), err
}
