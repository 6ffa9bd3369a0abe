package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/core/symbolic"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// TextError is an Error at a byte offset of a line.
type TextError struct {
	Pos int
	Err *Error
}

// parser reads a line as one form after another, until one fits.
type parser struct {
	inst
	scanner scan.Scanner
	set     *layout.Set
	file    *File // nil for a line on its own
	hole    Hole

	body   int                // where the operands start
	starts [maxOperands]int32 // where each of them does
	seen   uint32             // the modifiers that the text has, a bit each
	halves uint32             // the operands that it writes with .l or .h
	wholes uint32             // those that it could have and does not

	mixedFloats uint32 // the sources of a mixed-precision operation that are floats, stored as halves

	scopes    symbolic.Scopes // those that its temporal hint, as it is spelt, goes with
	skipMasks bool            // read the line as if it left out the optional registers

	// After a failure:
	at      int
	scanErr error
}

// attempt is one way to read a line.
type attempt struct {
	index     uint16
	skipMasks bool
}

// Parse reads one instruction. Symbols, which may be nil, gives the values of names in expressions.
func Parse(t isa.Target, line string, symbols func(string) (int64, bool), validate bool) (Raw, *TextError) {
	if r := parseUsual(t, line, symbols, validate); r.head != 0 {
		return r, nil
	}
	return parseAny(t, line, symbols, validate)
}

// parseAny is Parse without its short way.
func parseAny(t isa.Target, line string, symbols func(string) (int64, bool), validate bool) (Raw, *TextError) {
	var p parser
	return p.parse(t, line, symbols, validate)
}

func (p *parser) parse(t isa.Target, line string, symbols func(string) (int64, bool), validate bool) (Raw, *TextError) {
	p.target = arch.Target(t)
	if p.set = table.SetOf(p.target); p.set == nil {
		return Raw{}, &TextError{0, BadTarget(t)}
	}
	p.cpu = p.target.CPU()
	p.scanner.Text, p.scanner.Symbols = strings.TrimSuffix(line, "\n"), symbols
	if strings.HasPrefix(line, byteOrderMark) {
		p.scanner.Pos = len(byteOrderMark)
	}
	name := p.scanner.Ident()
	meanings, suffix := table.Find(name)
	p.body = p.scanner.Pos

	var best attempt
	var unpaired uint16 // a pair whose second operation is another than the line's
	furthest, partner := -1, uint16(0)
	for _, meaning := range meanings {
		if meaning.Sets&p.set.Bit == 0 {
			continue
		}
		for i, last := table.EntriesOf(p.set, meaning.Op); i < last; i++ {
			e := table.Entry(i)
			s := e.Shape
			if !isSpelt(e, p.set, &meaning, suffix) {
				continue
			}
			if s.OpY != 0 && unpaired == 0 && partner == 0 {
				partner = p.findPartner()
			}
			if s.OpY != 0 && s.OpY != partner {
				unpaired = cmp.Or(unpaired, i)
				continue
			}
			for a := (attempt{index: i}); ; a.skipMasks = true {
				if p.read(a) == "" {
					return p.accept(validate)
				}
				// Of two forms that fail at one place, VOP3 takes more, so its refusal says more.
				if p.at > furthest || p.at == furthest && s.Own == layout.E64 {
					best, furthest = a, p.at
				}
				if a.skipMasks || !s.Is(layout.Skips) {
					break
				}
			}
		}
	}
	if best.index = cmp.Or(best.index, unpaired); best.index == 0 {
		return Raw{}, p.unknownMnemonic(name, meanings, suffix)
	}
	return Raw{}, p.refusal(best)
}

// isSpelt reports whether a mnemonic with a suffix can stand for one of its operation's entries.
func isSpelt(e *layout.Entry, set *layout.Set, meaning *layout.Meaning, suffix layout.Suffix) bool {
	return e.Sets&set.Bit != 0 && e.Shape.Own&meaning.Suffixes != 0 && e.Shape.Takes&suffix == suffix
}

const byteOrderMark = "\ufeff"

func (p *parser) accept(validate bool) (Raw, *TextError) {
	if validate && !p.isSurelyLegal() {
		if err := p.validate(); err != nil {
			return Raw{}, &TextError{p.placeOfCulprit(), err}
		}
	}
	return p.raw(), nil
}

func (p *parser) placeOfCulprit() int {
	if i := slices.Index(p.shape.Operands, p.culprit); i >= 0 {
		return int(p.starts[i])
	}
	text := p.scanner.Text
	if m := p.culpritModifier; m != nil {
		if i := strings.Index(text[p.body:], m.Name); i >= 0 {
			return p.body + i
		}
	}
	return len(text) - len(strings.TrimLeft(text, byteOrderMark+" \t"))
}

// findPartner returns the operation after the :: of a VOPD, or 0.
func (p *parser) findPartner() uint16 {
	i := strings.Index(p.scanner.Text, "::")
	if i < 0 {
		return 0
	}
	p.scanner.Pos = i + len("::")
	return p.readPartner()
}

func (p *parser) readPartner() uint16 {
	meanings, suffix := table.Find(p.scanner.Ident())
	for _, meaning := range meanings {
		if meaning.Sets&p.set.Bit != 0 && suffix&^layout.E32 == 0 {
			return meaning.Op
		}
	}
	return 0
}

// fail notes where the text does not fit.
func (p *parser) fail(at int, why string) string {
	p.at = at
	return why
}

// failScan notes an error of the scanner.
func (p *parser) failScan(err error) string {
	p.scanErr, p.at = err, p.scanner.Pos
	return "is no valid text"
}

// read parses the operands and modifiers as those of one entry.
func (p *parser) read(a attempt) string {
	p.start(a.index)
	p.scanner.Pos, p.skipMasks, p.seen, p.halves, p.wholes, p.scopes = p.body, a.skipMasks, 0, 0, 0, 0
	p.hole.Size, p.mixedFloats = 0, 0
	operands := p.shape.Operands
	for i := 0; i < len(operands); i++ {
		o := operands[i]
		p.starts[i] = int32(p.scanner.Start())
		before := p.scanner.Pos
		var why string
		switch {
		case o.Is(layout.OpensList):
			i, why = p.readList(i)
		case o.Place < layout.Immediate:
			why = p.readOperand(i, o)
		case o.Place == layout.Immediate:
			why = p.readImmediate(o)
		default:
			why = p.readSecondName()
		}
		if why != "" {
			return why
		}
		if p.scanner.Pos != before {
			p.scanner.Accept(',') // LLVM does not insist on commas
		}
	}
	if p.scanner.Pos == len(p.scanner.Text) && p.wholes|p.mixedFloats == 0 && p.needsNoFinish() {
		return ""
	}
	why := p.readModifiers()
	if why != "" {
		return why
	}
	if p.wholes|p.mixedFloats != 0 {
		why = cmp.Or(p.checkHalves(), p.checkMixedFloats())
	}
	if why == "" {
		why = p.finish()
	}
	if why != "" {
		return p.fail(len(p.scanner.Text)+1, why)
	}
	return ""
}

func (p *parser) readSecondName() string {
	s := &p.scanner
	if !strings.HasPrefix(s.Text[s.Pos:], "::") {
		return p.fail(s.Pos, "expected :: and a second operation")
	}
	s.Pos += len("::")
	if at := s.Start(); p.readPartner() != p.shape.OpY {
		return p.fail(at, "this is no second operation that can go with the first")
	}
	return ""
}

// checkHalves refuses a line that names the halves of only some of its 16-bit registers.
func (p *parser) checkHalves() string {
	if p.wholes == 0 || p.halves == 0 && (p.unusedOpSel() == 0 || !p.hasSeen(table.KeyOpSel)) {
		return ""
	}
	for i, o := range p.shape.Operands {
		if p.wholes>>i&1 != 0 {
			p.blame(o, "")
		}
	}
	return "needs .l or .h, since the line chooses halves elsewhere"
}

// checkMixedFloats refuses a float that the text stores as a half where the hardware would read a single.
func (p *parser) checkMixedFloats() string {
	for rest := p.mixedFloats; rest != 0; rest &= rest - 1 {
		if o := p.shape.Operands[bits.TrailingZeros32(rest)]; !p.bits.Has(o.SelHi) || p.bits.Has(o.Sel) {
			p.culpritValue = value.Value{}
			return p.blame(o, "is stored in the low 16 bits, which op_sel and op_sel_hi do not choose (set its op_sel_hi alone, or write all 32 bits in lit())")
		}
	}
	return ""
}

func (p *parser) hasSeen(key layout.Key) bool {
	i := slices.IndexFunc(p.shape.Modifiers, func(m *layout.Modifier) bool { return m.Key == key })
	return i >= 0 && p.seen>>i&1 != 0
}

func (p *parser) unknownMnemonic(name string, meanings []layout.Meaning, suffix layout.Suffix) *TextError {
	t, at := isa.Target(p.target), p.body-len(name)
	var sets uint64
	for _, meaning := range meanings {
		sets |= meaning.Sets
	}
	err := &Error{Target: t, Err: ErrInvalid}
	switch {
	case name == "" && p.scanner.AtEnd():
		err.Reason = "the line has no instruction"
	case name == "":
		err.Reason = fmt.Sprintf("expected a mnemonic, found %.12q", p.scanner.Text[p.scanner.Pos:])
	case sets == 0:
		err.Reason = fmt.Sprintf("%.64s is no instruction", strings.Clone(name))
	case sets&p.set.Bit == 0:
		err = notOnTarget(t, isa.Op(meanings[0].Op), strings.Clone(name), sets)
	default:
		i := slices.IndexFunc(meanings, func(m layout.Meaning) bool { return m.Sets&p.set.Bit != 0 })
		err.Op, err.Err = isa.Op(meanings[i].Op), ErrUnsupported
		err.Mnemonic, err.Reason = err.Op.Mnemonic(t), "cannot be the first operation of a pair"
		if suffix != 0 {
			err.Reason = "has no " + suffix.String() + " form"
		}
	}
	return &TextError{at, err}
}

// refusal reads the line again as the entry that got furthest, and reports what stopped it.
func (p *parser) refusal(best attempt) *TextError {
	p.culprit, p.culpritModifier, p.culpritValue, p.scanErr = nil, nil, value.Value{}, nil
	why := p.read(best)
	at, text := p.at, p.scanner.Text
	if scanErr := (*scan.Error)(nil); errors.As(p.scanErr, &scanErr) {
		at, why, p.culprit, p.culpritModifier = scanErr.Pos, scanErr.Msg, nil, nil
	} else if at > len(text) {
		at = p.placeOfCulprit()
	} else if why == unexpected {
		word, _, _ := strings.Cut(text[at:], " ")
		why = fmt.Sprintf("%.40q is no operand or modifier that can stand here", strings.Clone(word))
	}
	err := p.fault(why, ErrInvalid)
	if lower := strings.ToLower(text); lower[min(p.body, len(lower)):] != text[p.body:] {
		if _, again := Parse(err.Target, lower, nil, false); again == nil {
			err.Reason += " (registers and modifiers are written in lower case)"
		}
	}
	return &TextError{at, err}
}

const unexpected = "is unexpected"
