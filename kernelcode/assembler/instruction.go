package assembler

import (
	"debug/elf"
	"errors"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/scan"
)

func (a *assembler) instruction() error {
	if a.block != nil {
		return a.block.errIntruder()
	}
	if a.target == 0 {
		return a.needTarget()
	}
	raw, hole, fault := a.parseInstruction()
	if fault != nil {
		return placedError{a.at(a.start + fault.Pos), (*encoding.Error)(fault.Err)}
	}
	if erratum := a.parser.Erratum; erratum != nil {
		a.parser.Erratum = nil
		a.warn(a.at(a.start), "%v", (*encoding.Error)(erratum))
	}
	s := a.sections.current
	if s.Type == elf.SHT_NOBITS {
		return errNoBits(s)
	}
	if a.listing != nil {
		a.listInstruction(raw, hole)
		s.Size += uint64(raw.Len()) // a listing needs only the places of labels
		return nil
	}
	a.placeLoc()
	offset := s.size()
	if offset%wordSize != 0 && !a.warnedOfAlignment {
		a.warnedOfAlignment = true
		a.warn(a.at(a.start), "this instruction is not at a multiple of 4 bytes, so it cannot run (.p2align 2 moves it)")
	}
	if s.Data = raw.Append(s.Data); hole.Size == 0 {
		return nil
	}
	f := fixup{placedExpr: placedExpr{a.late, a.at(a.start + hole.Pos)}, section: s, offset: offset, size: uint8(hole.Size), kind: branch}
	if !hole.IsBranch() {
		f.offset, f.kind = offset+int64(hole.Offset), literal
	}
	a.fixups = append(a.fixups, f)
	if f.kind == branch && a.hasFaultyDistance() && encoding.Raw(raw).Family() == "SOPP" {
		return a.padBranch()
	}
	return nil
}

func (a *assembler) parseInstruction() (engine.Raw, engine.Hole, *engine.TextError) {
	if found := a.parsedAhead(); found != nil {
		a.parser.Use(found.used)
		return found.raw, engine.Hole{}, nil
	}
	return a.cache.parse(&a.parser, a.s.Text[a.start:])
}

// operand reads an expression for the instruction parser, whose line starts with the mnemonic.
func (a *assembler) operand(line string, pos int, site engine.Site) (n int64, end int, late bool, err error) {
	if n, end, ok := plainInteger(line, pos); ok {
		return n, end, false, nil
	}
	a.s.Pos, a.cache.symbolic = a.start+pos, true
	e, err := a.expression()
	if err == nil && e.node != nil {
		if late = site != engine.InField; late {
			a.late = e
		} else {
			e.n, err = a.absolute(e)
		}
	}
	if err != nil {
		fault := &scan.Error{Pos: a.start + pos, Msg: err.Error()}
		errors.As(err, &fault)
		return 0, 0, false, &scan.Error{Pos: fault.Pos - a.start, Msg: fault.Msg}
	}
	return e.n, a.s.Pos - a.start, late, nil
}

// absoluteSymbol gives the instruction parser the symbols that are numbers.
func (a *assembler) absoluteSymbol(name string) (int64, bool) {
	a.cache.symbolic = true
	sym := a.symbols.byName[name]
	if sym == nil || sym.kind == undefined {
		return a.predefined(name)
	}
	v, err := a.valueOf(sym)
	a.use(v)
	return v.n, err == nil && v.isAbsolute()
}
