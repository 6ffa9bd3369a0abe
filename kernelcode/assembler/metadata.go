package assembler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// yamlBlock is the lines between a directive and its end.
type yamlBlock struct {
	start, end, text string
	head             place
	// lines has the place of each; the first is the rest of the directive's own.
	lines []place
}

// readYAML reads a block. As in LLVM, the assembler's comments are dropped from it. It reads to
// the end even if the directive is out of place, which formatErr says: the lines mean nothing on their own.
func (a *assembler) readYAML(formatErr error) (yamlBlock, error) {
	b := yamlBlock{start: a.directive, end: ".end_" + a.directive[1:], head: a.at(a.start)}
	var text strings.Builder
	for {
		text.WriteString(a.s.Text[a.s.Pos:])
		text.WriteByte('\n')
		b.lines = append(b.lines, a.at(a.s.Start()))
		if !a.nextStatement() {
			return b, b.head.errorf("this block has no %s", b.end)
		}
		if strings.EqualFold(a.s.Ident(), b.end) {
			break
		}
		if a.s.Pos = 0; a.s.AtEnd() { // it may be a comment of many lines
			a.s.Text = ""
		}
		a.s.Pos = 0
	}
	b.text = text.String()
	return b, b.locate(formatErr)
}

// locate places an error, which may be nil, at its line of the block, or else at the block's start.
func (b *yamlBlock) locate(err error) error {
	if fault := (*object.MetadataError)(nil); errors.As(err, &fault) && fault.Line > 0 {
		at := b.lines[min(fault.Line, len(b.lines))-1]
		fault.Line, fault.Column = 0, 0 // they count from the block's start
		return placedError{at, fault}
	} else if err != nil {
		return placedError{b.head, err}
	}
	return nil
}

func (a *assembler) metadata() error {
	b, err := a.readYAML(a.needFormat(a.directive == metadataV2))
	if err != nil {
		return err
	}
	note, err := object.MetadataNote(a.currentVersion(), b.text)
	if err != nil {
		return b.locate(err)
	}
	if a.addNote(note); a.listing == nil {
		return nil
	}
	m, err := note.Metadata()
	if err != nil {
		return b.locate(err)
	}
	text, err := m.AppendYAML(nil, a.currentVersion())
	a.listf("\t%s\n%s\n\t%s\n", b.start, text, b.end)
	a.listBlankLine()
	return b.locate(err)
}

func (a *assembler) needPAL() error {
	if a.os != object.PAL {
		return fmt.Errorf("%s is only for the PAL runtime", a.directive)
	}
	return nil
}

func (a *assembler) palMetadata() error {
	b, err := a.readYAML(a.needPAL())
	if err != nil {
		return err
	}
	note, err := object.PALMetadataNote(b.text)
	if err != nil {
		return b.locate(err)
	}
	a.addNote(note)
	a.listf("\t%s%s\t%s\n", b.start, b.text, b.end)
	return nil
}

// palRegisters reads the older metadata of the PAL runtime: pairs of a register and its value.
func (a *assembler) palRegisters() error {
	if err := a.needPAL(); err != nil {
		return err
	}
	for more := true; more; more = a.s.Accept(',') {
		pair, err := a.words(2)
		if err != nil {
			return err
		}
		a.palValues[pair[0]] |= pair[1]
	}
	return a.listAsWritten(nil)
}

// addPALNote adds one note for all that palRegisters has read.
func (a *assembler) addPALNote() {
	const notePALRegisters = 12
	note := object.Note{Name: "AMD", Type: notePALRegisters}
	for _, register := range slices.Sorted(maps.Keys(a.palValues)) {
		note.Data = le.AppendUint32(le.AppendUint32(note.Data, register), a.palValues[register])
	}
	if note.Data != nil {
		a.addNote(note)
	}
}
