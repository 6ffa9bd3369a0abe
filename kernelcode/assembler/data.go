package assembler

import (
	"debug/elf"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
)

var le = binary.LittleEndian

const wordSize = 4

func dataDirective(name string) directive {
	switch name {
	case ".byte", ".dc.b":
		return func(a *assembler) error { return a.integers(1) }
	case ".short", ".2byte", ".value", ".dc", ".dc.w":
		return func(a *assembler) error { return a.integers(2) }
	case ".long", ".int", ".4byte", ".dc.l":
		return func(a *assembler) error { return a.integers(4) }
	case ".quad", ".8byte", ".dc.a":
		return func(a *assembler) error { return a.integers(8) }
	case ".octa":
		return func(a *assembler) error { return a.each(a.octa) }
	case ".float", ".single", ".dc.s":
		return func(a *assembler) error { return a.each(func() error { return a.float(4) }) }
	case ".double", ".dc.d":
		return func(a *assembler) error { return a.each(func() error { return a.float(8) }) }
	case ".ascii", ".asciz", ".string":
		return (*assembler).ascii
	case ".base64":
		return func(a *assembler) error { return a.each(a.base64) }
	case ".uleb128", ".sleb128":
		return func(a *assembler) error { return a.each(a.leb128) }
	case ".zero", ".space", ".skip":
		return (*assembler).space
	case ".fill":
		return (*assembler).fill
	case ".incbin":
		return (*assembler).incbin
	}
	return nil
}

func errNoBits(s *section) error {
	return fmt.Errorf("the section %s takes no room in the file, so it can hold only zeros", s.Name)
}

// emit adds bytes to the current section.
func (a *assembler) emit(data []byte) error {
	a.placeLoc()
	s := a.sections.current
	if s.Type == elf.SHT_NOBITS {
		if slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) {
			return errNoBits(s)
		}
		return a.fillSection(s, int64(len(data)), 1, 0)
	}
	if err := a.spendData(1, int64(len(data))); err != nil {
		return err
	}
	s.grow(len(data))
	s.Data = append(s.Data, data...)
	return nil
}

// emitInteger adds the low bytes of n.
func (a *assembler) emitInteger(n int64, size int) error {
	var buffer [8]byte
	le.PutUint64(buffer[:], uint64(n))
	return a.emit(buffer[:size])
}

// fillSection adds count copies of the low bytes of pattern.
func (a *assembler) fillSection(s *section, count int64, size int, pattern int64) error {
	switch {
	case count == 0 || size == 0:
		return nil
	case s.Type != elf.SHT_NOBITS:
	case pattern != 0:
		return errNoBits(s)
	case count > (maxZeroed-s.size())/int64(size):
		return overLimit("the section %s has more than 1 TiB", s.Name)
	default:
		s.Size += uint64(count) * uint64(size)
		return nil
	}
	if err := a.spendData(count, int64(size)); err != nil {
		return err
	}
	start := len(s.Data)
	s.grow(int(count) * size)
	s.Data = append(s.Data, make([]byte, int(count)*size)...)
	if room := s.Data[start:]; pattern != 0 {
		for filled := copy(room[:size], le.AppendUint64(nil, uint64(pattern))); filled < len(room); {
			filled += copy(room[filled:], room[:filled])
		}
	}
	return nil
}

// checkFit refuses a number that so many bytes hold neither with a sign nor without.
func checkFit(n int64, size int) error {
	if width := 8 * size; size > 0 && size < 8 && (n < -1<<(width-1) || n >= 1<<width) {
		return fmt.Errorf("%d does not fit in %d bits", n, width)
	}
	return nil
}

// pattern reads an integer that must fit in so many bytes.
func (a *assembler) pattern(size int) (int64, error) {
	at := a.s.Start()
	n, err := a.integer()
	if err != nil {
		return 0, err
	}
	if err := checkFit(n, size); err != nil {
		return 0, placedError{a.at(at), err}
	}
	return n, nil
}

var integerDirectives = [...]string{1: ".byte", 2: ".short", 4: ".long", 8: ".quad"}

func (a *assembler) integers(size int) error {
	return a.each(func() error {
		e, err := a.placedExpression()
		if err != nil {
			return err
		}
		return a.emitExpression(e, size)
	})
}

func (a *assembler) emitExpression(e placedExpr, size int) error {
	if err := checkFit(e.n, size); err != nil {
		return placedError{e.place, err}
	}
	if a.listing != nil {
		a.listf("\t%s\t%v\n", integerDirectives[size], e.expr)
	}
	s := a.sections.current
	if e.node != nil && s.Type == elf.SHT_NOBITS {
		return errNoBits(s)
	}
	if e.node != nil {
		a.fixups = append(a.fixups, fixup{placedExpr: e, section: s, offset: s.size(), size: uint8(size)})
	}
	return a.emitInteger(e.n, size)
}

// number128 reads a number of 128 bits, and returns its highest byte first.
func (a *assembler) number128() ([]byte, error) {
	const longest = len("0b") + 128
	at, word := a.s.Start(), a.s.Word()
	var n big.Int
	if _, ok := n.SetString(word[:min(len(word), longest)], 0); !ok || len(word) > longest || n.BitLen() > 128 {
		return nil, a.s.Errorf(at, "expected a number of up to 128 bits")
	}
	return n.FillBytes(make([]byte, 16)), nil
}

func (a *assembler) octa() error {
	data, err := a.number128()
	if err != nil {
		return err
	}
	slices.Reverse(data)
	a.listf("\t.quad\t%d\n\t.quad\t%d\n", int64(le.Uint64(data)), int64(le.Uint64(data[8:])))
	return a.emit(data)
}

func (a *assembler) base64() error {
	at := a.s.Start()
	text, err := a.s.Quoted()
	if err != nil {
		return err
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return a.s.Errorf(at, "%v", err)
	}
	a.listBytes(string(data))
	return a.emit(data)
}

func (a *assembler) float(size int) error {
	s := &a.s
	negative := !s.Accept('+') && s.Accept('-')
	at := s.Start()
	if _, found, err := s.Float(); err != nil {
		return err
	} else if !found {
		s.Word()
	}
	token := s.Text[at:s.Pos]
	f, err := strconv.ParseFloat(token, 8*size) // from the text, so that it rounds once
	if err != nil {
		s.Pos = at
		return s.Expected(fmt.Sprintf("a floating-point number of %d bits", 8*size))
	}
	bits, sign := math.Float64bits(f), uint64(1)<<(8*size-1)
	if size == 4 {
		bits = uint64(math.Float32bits(float32(f)))
	}
	if math.IsNaN(f) {
		bits = sign - 1
	}
	if negative {
		bits ^= sign
	}
	return a.emitExpression(placedExpr{expr: expr{n: int64(bits)}}, size)
}

func (a *assembler) ascii() error {
	terminated := a.directive != ".ascii"
	return a.each(func() error {
		for more := true; more; more = !terminated && a.s.Peek() == '"' {
			text, err := a.stringLiteral()
			if err != nil {
				return err
			}
			a.listBytes(text)
			if terminated {
				a.listBytes("\x00")
				text += "\x00"
			}
			if err := a.emit([]byte(text)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *assembler) leb128() error {
	name := a.directive
	e, err := a.placedExpression()
	if err != nil {
		return err
	}
	n, err := a.sizeFrom(e)
	if err != nil {
		return err
	}
	encode := appendSLEB128
	if name == ".uleb128" {
		encode = func(dst []byte, n int64) []byte { return binary.AppendUvarint(dst, uint64(n)) }
	}
	data := encode(nil, n)
	if a.layout.active && e.node != nil {
		a.stretch(e.expr, false, func(_, n int64) int64 { return int64(len(encode(nil, n))) })
	}
	if e.node != nil {
		a.listf("\t%s %v\n", name, e.expr)
	} else {
		a.listBytes(string(data))
	}
	return a.emit(data)
}

func appendSLEB128(dst []byte, n int64) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		dst = append(dst, byte(n)|0x80)
	}
	return append(dst, byte(n)&0x7f)
}

// count reads how many times to repeat something, which later labels may decide.
func (a *assembler) count() (placedExpr, int64, error) {
	e, err := a.placedExpression()
	if err != nil {
		return e, 0, err
	}
	n, err := a.sizeFrom(e)
	if err == nil && n < 0 {
		err = e.place.errorf("the count is %d, and cannot be negative", n)
	}
	return e, n, err
}

func (a *assembler) space() error {
	e, count, err := a.count()
	var pattern int64
	if err == nil && a.s.Accept(',') {
		pattern, err = a.pattern(1)
	}
	switch {
	case err != nil:
		return err
	case pattern != 0:
		a.listf("\t.zero\t%v,%d\n", e.expr, pattern)
	case count != 0 || e.node != nil:
		a.listf("\t.zero\t%v\n", e.expr)
	}
	if a.layout.active && e.node != nil {
		a.stretch(e.expr, false, times(1))
	}
	return a.fillSection(a.sections.current, count, 1, pattern)
}

func (a *assembler) fill() error {
	e, count, err := a.count()
	size, pattern := int64(1), int64(0)
	if err == nil && a.s.Accept(',') {
		size, err = a.integerIn(0, 8, "the size")
	}
	switch {
	case err != nil || !a.s.Accept(','):
	case size > wordSize: // LLVM drops the upper half
		pattern, err = a.integerIn(0, math.MaxUint32, "the value of a .fill")
	default:
		pattern, err = a.pattern(int(size))
	}
	if err != nil {
		return err
	}
	a.listf("\t.fill\t%v, %d, %#x\n", e.expr, size, uint32(pattern))
	if a.layout.active && e.node != nil {
		a.stretch(e.expr, false, times(size))
	}
	return a.fillSection(a.sections.current, count, int(size), pattern)
}

func (a *assembler) incbin() error {
	_, content, err := a.namedFile()
	if err != nil {
		return err
	}
	if a.s.Accept(',') && a.s.Peek() != ',' {
		skip, err := a.integerIn(0, int64(len(content)), "the number of bytes to skip")
		if err != nil {
			return err
		}
		content = content[skip:]
	}
	if a.s.Accept(',') {
		count, err := a.integerFrom(0, "the count")
		if err != nil {
			return err
		}
		content = content[:min(count, int64(len(content)))]
	}
	if err := a.spendExpansion(1, 0, len(content)); err != nil {
		return err
	}
	a.listBytes(content)
	return a.emit([]byte(content))
}

// ident adds a string to the section .comment.
func (a *assembler) ident() error {
	text, err := a.stringLiteral()
	if err != nil {
		return err
	}
	s := a.stringSection(".comment")
	if s.Type == elf.SHT_NOBITS {
		return errNoBits(s)
	}
	if len(s.Data) == 0 {
		s.Data = []byte{0}
	}
	s.Data = append(append(s.Data, text...), 0)
	a.listf("\t.ident\t%s\n", quoteString(text))
	return nil
}
