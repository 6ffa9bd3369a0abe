package symbolic

import (
	"math"
	"strconv"

	"github.com/amdgpu/amdgpu/internal/core/scan"
)

// part returns byte i of a portable value.
func part(portable uint64, i int) uint32 { return uint32(uint8(portable >> (8 * i))) }

// within returns a portable value that equals its bits, if those lie in mask.
func within(portable, mask uint64, why string) (uint32, string) {
	if portable&^mask != 0 {
		return 0, why
	}
	return uint32(portable), ""
}

func appendUint(dst []byte, n uint32) []byte {
	if n < 10 {
		return append(dst, '0'+byte(n))
	}
	return strconv.AppendUint(dst, uint64(n), 10)
}

func appendHex(dst []byte, n uint32) []byte {
	return strconv.AppendUint(append(dst, "0x"...), uint64(n), 16)
}

// appendName appends names[n], or n if there is none.
func appendName(dst []byte, names []string, n uint32) []byte {
	if n < uint32(len(names)) && names[n] != "" {
		return append(dst, names[n]...)
	}
	return appendUint(dst, n)
}

// appendItems appends count numbers of width bits each, the lowest first, with commas between.
func appendItems(dst []byte, items uint64, count, width int) []byte {
	for i := range count {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendUint(dst, uint32(items>>(i*width))&(1<<width-1))
	}
	return dst
}

func appendList(dst []byte, items uint64, count, width int) []byte {
	return append(appendItems(append(dst, '['), items, count, width), ']')
}

// parseItems consumes what appendItems writes.
func parseItems(s *scan.Scanner, count, width int) (uint32, error) {
	var items uint32
	for i := range count {
		if i > 0 {
			if err := s.Expect(','); err != nil {
				return 0, err
			}
		}
		n, err := parseRange(s, "a lane", 0, 1<<width-1)
		if err != nil {
			return 0, err
		}
		items |= n << (i * width)
	}
	return items, nil
}

func parseList(s *scan.Scanner, count, width int) (uint32, error) {
	if err := s.Expect('['); err != nil {
		return 0, err
	}
	items, err := parseItems(s, count, width)
	if err != nil {
		return 0, err
	}
	return items, s.Expect(']')
}

// parseRange consumes an expression whose value must lie between least and most.
func parseRange(s *scan.Scanner, what string, least, most int64) (uint32, error) {
	pos := s.Start()
	n, err := s.Int()
	switch {
	case err != nil:
		return 0, err
	case least == most && n != least:
		return 0, s.Errorf(pos, "%s must be %d, not %d", what, least, n)
	case n < least || n > most:
		return 0, s.Errorf(pos, "%s must be from %d to %d, not %d", what, least, most, n)
	}
	return uint32(n), nil
}

// parseAfter consumes a separator and what parseRange does.
func parseAfter(s *scan.Scanner, separator byte, what string, least, most int64) (uint32, error) {
	if err := s.Expect(separator); err != nil {
		return 0, err
	}
	return parseRange(s, what, least, most)
}

// parseImm16 consumes 16 bits, written signed or unsigned.
func parseImm16(s *scan.Scanner) (uint32, error) {
	n, err := parseRange(s, "a 16-bit immediate", math.MinInt16, math.MaxUint16)
	return n & math.MaxUint16, err
}

// acceptBefore consumes name and the byte after it, or nothing.
func acceptBefore(s *scan.Scanner, name string, next byte) bool {
	pos := s.Pos
	if s.AcceptIdent(name) && s.Accept(next) {
		return true
	}
	s.Pos = pos
	return false
}

// atCall reports whether an identifier and an opening parenthesis are next.
func atCall(s *scan.Scanner) bool {
	pos := s.Pos
	found := s.Ident() != "" && s.Peek() == '('
	s.Pos = pos
	return found
}

// parseName consumes one of names and returns its index.
func parseName(s *scan.Scanner, names []string, what string) (uint32, error) {
	if i := scan.IndexOfStart(s.Text[s.Start():], names); i >= 0 {
		s.Pos += len(names[i])
		return uint32(i), nil
	}
	return 0, s.Expected(what)
}
