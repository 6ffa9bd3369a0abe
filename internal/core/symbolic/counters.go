package symbolic

import (
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/scan"
)

// A portable wait has one byte for each counter, in the order of these names: 0 if it does not
// wait for the counter, and otherwise the count plus one.
var (
	waitNames = [...]string{"vmcnt", "expcnt", "lgkmcnt", "loadcnt", "storecnt", "dscnt"}
	depNames  = [...]string{
		"depctr_hold_cnt", "depctr_sa_sdst", "depctr_va_vdst", "depctr_va_sdst",
		"depctr_va_ssrc", "depctr_va_vcc", "depctr_vm_vsrc",
	}
)

// BadCount is the portable byte of a count that no counter holds.
const BadCount = 0xff

// A counter is where a count lies in the bits. Its largest count does not wait.
type counter struct {
	slot    uint8 // its byte of the portable value
	shift   uint8
	most    uint8
	split   bool // gfx9 widened vmcnt by putting its upper two bits at 15:14
	tooHigh string
}

func (c *counter) get(bits uint32) uint32 {
	if c.split {
		return bits&15 | bits>>14&3<<4
	}
	return bits >> c.shift & uint32(c.most)
}

func (c *counter) put(n uint32) uint32 {
	if c.split {
		return n&15 | n>>4<<14
	}
	return n << c.shift
}

// counters is the layout of a wait instruction's immediate.
type counters struct {
	names  []string
	list   []counter
	others string // why a counter that is not in the list cannot be set
	mask   uint32 // the bits of all counters, which is also the immediate that waits for nothing
}

const (
	vmcnt15   = "vmcnt counts to 15 before gfx9"
	vmcnt63   = "vmcnt counts to 63"
	expcnt7   = "expcnt counts to 7"
	lgkmcnt15 = "lgkmcnt counts to 15 before gfx10"
	lgkmcnt63 = "lgkmcnt counts to 63"
	dscnt63   = "dscnt counts to 63"
	waitOnly  = "s_waitcnt has only the counters VM, Exp and LGKM"
)

var (
	waitGFX6 = counters{waitNames[:], []counter{
		{0, 0, 15, false, vmcnt15}, {1, 4, 7, false, expcnt7}, {2, 8, 15, false, lgkmcnt15},
	}, waitOnly, 0x0f7f}
	waitGFX9 = counters{waitNames[:], []counter{
		{0, 0, 63, true, vmcnt63}, {1, 4, 7, false, expcnt7}, {2, 8, 15, false, lgkmcnt15},
	}, waitOnly, 0xcf7f}
	waitGFX10 = counters{waitNames[:], []counter{
		{0, 0, 63, true, vmcnt63}, {1, 4, 7, false, expcnt7}, {2, 8, 63, false, lgkmcnt63},
	}, waitOnly, 0xff7f}
	waitGFX11 = counters{waitNames[:], []counter{
		{0, 10, 63, false, vmcnt63}, {1, 0, 7, false, expcnt7}, {2, 4, 63, false, lgkmcnt63},
	}, waitOnly, 0xfff7}
	waitLoadDS = counters{waitNames[:], []counter{
		{3, 8, 63, false, "loadcnt counts to 63"}, {5, 0, 63, false, dscnt63},
	}, "s_wait_loadcnt_dscnt has only the counters Load and DS", 0x3f3f}
	waitStoreDS = counters{waitNames[:], []counter{
		{4, 8, 63, false, "storecnt counts to 63"}, {5, 0, 63, false, dscnt63},
	}, "s_wait_storecnt_dscnt has only the counters Store and DS", 0x3f3f}

	depList = [...]counter{
		{0, 7, 1, false, "hold_cnt counts to 1"},
		{1, 0, 1, false, "sa_sdst counts to 1"},
		{2, 12, 15, false, "va_vdst counts to 15"},
		{3, 9, 7, false, "va_sdst counts to 7"},
		{4, 8, 1, false, "va_ssrc counts to 1"},
		{5, 1, 1, false, "va_vcc counts to 1"},
		{6, 2, 7, false, "vm_vsrc counts to 7"},
	}
	depGFX101 = counters{depNames[:], depList[1:], "hold_cnt needs gfx1030 or later", 0xff1f}
	depGFX103 = counters{depNames[:], depList[:], "there is no such dependency counter", 0xff9f}
)

func (k Kind) counters(cpu *arch.CPU) *counters {
	switch {
	case k == WaitLoadDS:
		return &waitLoadDS
	case k == WaitStoreDS:
		return &waitStoreDS
	case k == DepCtr && cpu.IsRDNA2OrLater():
		return &depGFX103
	case k == DepCtr:
		return &depGFX101
	case cpu.Gen >= arch.GFX11:
		return &waitGFX11
	case cpu.Gen == arch.GFX10:
		return &waitGFX10
	case cpu.Gen == arch.GFX9:
		return &waitGFX9
	}
	return &waitGFX6
}

func (cs *counters) encode(portable uint64) (bits uint32, why string) {
	bits = cs.mask
	for i := 0; i < len(cs.list) && portable != 0; i++ {
		c := &cs.list[i]
		if p := part(portable, int(c.slot)); p > uint32(c.most)+1 {
			return 0, c.tooHigh
		} else if p != 0 {
			bits, portable = bits&^c.put(uint32(c.most))|c.put(p-1), portable&^(0xff<<(8*c.slot))
		}
	}
	if portable != 0 {
		return 0, cs.others
	}
	return bits, ""
}

func (cs *counters) decode(bits uint32) (portable uint64) {
	for i, waiting := 0, cs.mask&^bits; waiting != 0; i++ {
		c := &cs.list[i]
		if own := c.put(uint32(c.most)); waiting&own != 0 {
			portable, waiting = portable|uint64(c.get(bits)+1)<<(8*c.slot), waiting&^own
		}
	}
	return portable
}

// append writes the counters that wait, or all if none does.
func (cs *counters) append(dst []byte, bits uint32) []byte {
	start, all := len(dst), cs.mask&^bits == 0
	for i := range cs.list {
		c := &cs.list[i]
		if n := c.get(bits); all || n != uint32(c.most) {
			if len(dst) > start {
				dst = append(dst, ' ')
			}
			dst = append(append(dst, cs.names[c.slot]...), '(')
			dst = append(appendUint(dst, n), ')')
		}
	}
	return dst
}

func describeCounts(names []string, portable uint64) (dst []byte) {
	if portable == 0 {
		return []byte("no wait")
	}
	for i, name := range names {
		switch p := part(portable, i); p {
		case 0:
		case BadCount:
			dst = append(dst, " "+name+"("+outOfRange+")"...)
		default:
			dst = append(appendUint(append(dst, " "+name+"("...), p-1), ')')
		}
	}
	return dst[min(1, len(dst)):]
}

const outOfRange = "out of range"

func (k Kind) parseCounters(s *scan.Scanner, cpu *arch.CPU) (uint32, error) {
	pos, name := s.Start(), s.Ident()
	if name == "" || s.Peek() != '(' {
		s.Pos = pos
		return parseImm16(s)
	}
	cs := k.counters(cpu)
	for bits, seen := cs.mask, uint32(0); ; pos, name = s.Start(), s.Ident() {
		c, n, err := cs.parseCount(s, pos, name, k == Waitcnt)
		if err != nil {
			return 0, err
		}
		mask := c.put(uint32(c.most))
		if k == DepCtr && seen&mask != 0 {
			return 0, s.Errorf(pos, "%s is given twice", cs.names[c.slot])
		}
		bits, seen = bits&^mask|c.put(n), seen|mask
		if !s.Accept('&') && !s.Accept(',') && s.AtEnd() {
			return bits, nil
		}
	}
}

// parseCount consumes the rest of name(count), which starts at pos. With maySaturate, name_sat(count) takes any count.
func (cs *counters) parseCount(s *scan.Scanner, pos int, name string, maySaturate bool) (*counter, uint32, error) {
	saturate := false
	if maySaturate {
		name, saturate = strings.CutSuffix(name, "_sat")
	}
	i := 0
	for i < len(cs.list) && cs.names[cs.list[i].slot] != name {
		i++
	}
	if i == len(cs.list) {
		var names []string
		for _, c := range cs.list {
			names = append(names, cs.names[c.slot])
		}
		s.Pos = pos
		return nil, 0, s.Expected("a counter (" + strings.Join(names, ", ") + ")")
	}
	c := &cs.list[i]
	if err := s.Expect('('); err != nil {
		return nil, 0, err
	}
	pos = s.Start()
	n, err := s.Int()
	if err != nil {
		return nil, 0, err
	}
	if uint64(n) > uint64(c.most) {
		if !saturate {
			return nil, 0, s.Errorf(pos, "%d is out of range: %s", n, c.tooHigh)
		}
		n = int64(c.most)
	}
	return c, uint32(n), s.Expect(')')
}
