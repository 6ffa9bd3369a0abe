package symbolic

import "github.com/amdgpu/amdgpu/internal/core/scan"

// A portable DelayALU has a byte for each of these fields.
var delayFields = [...]struct {
	shift, mask uint32
	names       []string
	what        string
}{
	{0, 15, dependencies[:], "a dependency such as VALU_DEP_1"},
	{4, 7, skips[:], "SAME, NEXT or SKIP_1 to SKIP_4"},
	{7, 15, dependencies[:], "a dependency such as VALU_DEP_1"},
}

var (
	delayNames   = [...]string{"instid0", "instskip", "instid1"}
	skips        = [...]string{"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"}
	dependencies = [...]string{
		"NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4",
		"TRANS32_DEP_1", "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1",
		"SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
	}
)

const (
	delayMask = 1<<11 - 1
	badDelay  = "a dependency of the delay is unknown, or its distance is above 5"
)

// DependencyName returns the name of a dependency of s_delay_alu.
func DependencyName(n uint8) string { return prefixedName("", dependencies[:], n) }

func validDelay(bits uint32) bool {
	return bits>>16 == 0 && bits&15 < uint32(len(dependencies)) &&
		bits>>4&7 < uint32(len(skips)) && bits>>7&15 < uint32(len(dependencies))
}

func encodeDelay(portable uint64) (uint32, string) {
	first, skip, second := part(portable, 0), part(portable, 1), portable>>16
	if first >= uint32(len(dependencies)) || skip >= uint32(len(skips)) || second >= uint64(len(dependencies)) {
		return 0, badDelay
	}
	return first | skip<<4 | uint32(second)<<7, ""
}

func decodeDelay(bits uint32) uint64 { return uint64(bits&15 | bits>>4&7<<8 | bits>>7&15<<16) }

func appendDelay(dst []byte, portable uint64) []byte {
	if portable == 0 {
		return append(dst, '0')
	}
	separator := ""
	for i := range delayFields {
		if n := part(portable, i); n != 0 {
			dst = append(append(append(dst, separator...), delayNames[i]...), '(')
			dst, separator = append(appendName(dst, delayFields[i].names, n), ')'), " | "
		}
	}
	return dst
}

func parseDelay(s *scan.Scanner) (bits uint32, err error) {
	pos := s.Start()
	if bits, ok := readPrintedDelay(s.Text[pos:]); ok {
		s.Pos = len(s.Text)
		return bits, nil
	}
	if atCall(s) {
		bits, err = parseDelayFields(s)
	} else {
		bits, err = parseImm16(s)
	}
	if err == nil && !validDelay(bits) {
		return 0, s.Errorf(pos, badDelay)
	}
	return bits, err
}

// readPrintedDelay reads a text that is just what appendDelay writes, as a tenth of the lines of compiled code are.
func readPrintedDelay(text string) (bits uint32, ok bool) {
	for i := range delayFields {
		f, start := &delayFields[i], len(delayNames[i])+1
		if len(text) <= start || text[start-1] != '(' || text[:start-1] != delayNames[i] {
			continue
		}
		n := scan.IndexOfStart(text[start:], f.names)
		if n < 0 {
			break
		}
		bits, text = bits|uint32(n)<<f.shift, text[start+len(f.names[n]):]
		if len(text) < len(") | ") || text[:len(") | ")] != ") | " {
			return bits, text == ")"
		}
		text = text[len(") | "):]
	}
	return 0, false
}

func parseDelayFields(s *scan.Scanner) (bits uint32, err error) {
	for more := true; more; more = s.Accept('|') {
		pos := s.Start()
		i, err := parseName(s, delayNames[:], "instid0, instskip or instid1")
		if err == nil {
			err = s.Expect('(')
		}
		if err != nil {
			return 0, err
		}
		f := &delayFields[i]
		n, err := parseName(s, f.names, f.what)
		if err == nil {
			err = s.Expect(')')
		}
		if err != nil {
			return 0, err
		}
		if old := bits >> f.shift & f.mask; old != 0 && old != n {
			return 0, s.Errorf(pos, "%s is given twice", delayNames[i])
		}
		bits |= n << f.shift
	}
	return bits, nil
}
