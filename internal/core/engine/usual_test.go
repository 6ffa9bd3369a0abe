package engine

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/isa"
)

// These tests hold each short path to the answer of the general one.

var oneOfEach = []isa.Target{isa.GFX600, isa.GFX700, isa.GFX803, isa.GFX900, isa.GFX90A, isa.GFX950, isa.GFX1010, isa.GFX1100, isa.GFX1201, isa.GFX1250}

// nearEntries yields bytes with the opcode of each entry, random operand fields, and mostly no modifier.
func nearEntries(t isa.Target, each int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		random, set := rand.New(rand.NewPCG(1, uint64(t))), table.SetOf(arch.Target(t))
		edges := [...]uint32{0, 100, 102, 106, 124, 126, 128, 192, 240, 248, 254, 255, 256, 510}
		for i := range uint16(len(table.Entries)) {
			for round := 0; table.Entry(i).Sets&set.Bit != 0 && round < each; round++ {
				var x inst
				x.start(i)
				for _, o := range x.shape.Operands {
					v := random.Uint32() &^ (3 * random.Uint32N(2))
					if random.IntN(3) == 0 {
						v = edges[random.IntN(len(edges))]
					}
					x.bits.Put(o.Field, v)
				}
				if round%4 == 3 {
					x.bits[0] ^= 1 << random.IntN(64)
				}
				x.putLiteralBits(random.Uint64()>>random.IntN(64), 4)
				b, _ := binary.Append(nil, binary.LittleEndian, x.bits)
				if !yield(b) {
					return
				}
			}
		}
	}
}

func eachDecoded(t *testing.T, each int, check func(*testing.T, Raw)) {
	t.Helper()
	for _, target := range oneOfEach {
		t.Run(target.String(), func(t *testing.T) {
			for b := range nearEntries(target, each) {
				if r, _ := DecodeAny(target, b); r.head != 0 {
					check(t, r)
				}
			}
		})
	}
}

func TestScreensAgreeWithChecks(t *testing.T) {
	for _, target := range oneOfEach {
		for b := range nearEntries(target, 8) {
			got, _ := Decode(target, b, func(err *Error) error { return err.Err })
			if want, _ := DecodeAny(target, b); got != want {
				t.Fatalf("%v: %x decodes as %#v, and the general way as %#v", target, b, got, want)
			}
		}
	}
}

func TestEveryDelayIsScreenedAsItIsChecked(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX1100, isa.GFX1201} {
		for immediate := range 1 << 16 {
			b := []byte{byte(immediate), byte(immediate >> 8), 0x87, 0xbf, 11: 0}
			got, _ := Decode(target, b, func(err *Error) error { return err.Err })
			if want, _ := DecodeAny(target, b); got != want || immediate == 0 && got.Op() != isa.S_DELAY_ALU {
				t.Fatalf("%v: %x decodes as %#v, and the general way as %#v", target, b, got, want)
			}
		}
	}
}

func TestMatricesAgreeWithBehaviors(t *testing.T) {
	for _, target := range oneOfEach {
		for i := range table.All(table.SetOf(arch.Target(target))) {
			op := table.Entry(i).Op
			if b := table.BehaviorOf(op, arch.Target(target)); table.MatrixOf(op) != (table.Matrix{M: b.M, N: b.N, Sparse: b.Sparse}) {
				t.Errorf("%v, %v: %v is not %+v", target, isa.Op(op), table.MatrixOf(op), b)
			}
		}
	}
}

func TestQuietShapesAgreeWithTheirOperands(t *testing.T) {
	eachDecoded(t, 8, func(t *testing.T, r Raw) {
		var quiet, general printer
		quiet.load(r)
		general.load(r)
		shape := *general.shape
		shape.Traits &^= layout.Quiet
		shape.Operands = nil
		for _, o := range general.shape.Operands {
			plain := *o
			plain.Text, plain.Simple = layout.Probe{}, new(layout.CodeSet)
			shape.Operands = append(shape.Operands, &plain)
		}
		general.shape = &shape
		want := string(general.appendText(nil))
		for _, room := range [...]int{0, 20, 33, 256} {
			if got := string(AppendText(make([]byte, 0, room), r)); got != want {
				t.Fatalf("with room for %d bytes the text is %q, want %q", room, got, want)
			}
		}
		if quiet.view() != general.view() {
			t.Fatalf("%s: the fields are %v, want %v", want, quiet.view(), general.view())
		}
	})
}

// misspelt returns a line with one small change, as a careless user would make it.
func misspelt(line string, random *rand.Rand) string {
	pieces := [...]string{
		"", " ", ",", "0", "1", "9", "-", "|", ".", ".5", "e1", "0x", "v", "s", "a", "[", "]", ":", "_lo", ".l", "+1", "off", "null", "vcc",
		" glc", " offen", " offset:4", " clamp", " ::", ";", "\x00", "\n",
	}
	at := random.IntN(len(line) + 1)
	if random.IntN(2) == 0 { // at the end of a word
		at += strings.IndexAny(line[at:]+" ", ", ")
	}
	return line[:at] + pieces[random.IntN(len(pieces))] + line[min(at+random.IntN(3), len(line)):]
}

// takesShortWay reports whether a line does, and fails the test if the general way then gives anything else.
func takesShortWay(t *testing.T, target isa.Target, line string, validate bool) bool {
	t.Helper()
	got := parseUsual(target, line, nil, validate)
	if got.head == 0 {
		return false
	}
	if want, err := parseAny(target, line, nil, validate); got != want {
		t.Fatalf("%v: %q parses as %x, and the general way as %x (%v)", target, line, got.Append(nil), want.Append(nil), err)
	}
	return true
}

func TestUsualSpellingAgreesWithAnyOther(t *testing.T) {
	random, lines, usual := rand.New(rand.NewPCG(1, 2)), 0, 0
	eachDecoded(t, 3, func(t *testing.T, r Raw) {
		text := string(AppendText(nil, r))
		for _, line := range [...]string{text, misspelt(text, random)} {
			if lines++; takesShortWay(t, r.Target(), line, random.IntN(2) == 0) {
				usual++
			}
		}
	})
	if usual < lines/10 {
		t.Errorf("only %d of %d lines took the short way", usual, lines)
	}
}

// compiled has lines of each sort that compilers write often.
var compiled = []struct {
	target isa.Target
	line   string
}{
	{isa.GFX803, "v_mad_u64_u32 v[3:4], s[2:3], s6, v5, v[0:1]"},
	{isa.GFX803, "\ts_waitcnt vmcnt(0) lgkmcnt(1) ; comment"},
	{isa.GFX90A, "v_cndmask_b32_e32 v16, -1, v14, vcc"},
	{isa.GFX90A, "v_fma_f64 v[0:1], -v[2:3], |s[4:5]|, -0.5"},
	{isa.GFX90A, "s_add_i32 s26, s12, 0xdaa66d2b"},
	{isa.GFX90A, "s_cbranch_execz 65494\n"},
	{isa.GFX90A, "s_endpgm"},
	{isa.GFX90A, "v_pk_fma_f32 v[0:1], v[0:1], s[2:3], v[4:5] op_sel:[0,1,0] op_sel_hi:[1,0,1]"},
	{isa.GFX942, "global_load_dword v1, v[2:3], off offset:-256 sc0 nt"},
	{isa.GFX942, "global_store_dword v1, v3, s[4:5]"},
	{isa.GFX942, "buffer_store_short v35, v34, s[4:7], 0 offen offset:2"},
	{isa.GFX1100, "v_dual_mov_b32 v19, 1.0 :: v_dual_add_f32 v18, s1, v14"},
	{isa.GFX1100, "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)"},
	{isa.GFX1100, "v_add_co_ci_u32_e64 v2, null, v3, v8, vcc_lo"},
	{isa.GFX1201, "v_mad_co_u64_u32 v[0:1], null, 0x60, ttmp9, v[0:1]"},
	{isa.GFX1201, "scratch_store_b16 off, v5, off offset:246"},
	{isa.GFX1201, "global_load_b64 v[0:1], v2, s[0:1] offset:-8"},
}

func TestCompiledLinesTakeTheShortWay(t *testing.T) {
	for _, c := range compiled {
		if !takesShortWay(t, c.target, c.line, true) {
			t.Errorf("%v: %q does not", c.target, c.line)
		}
	}
}

func FuzzUsualSpelling(f *testing.F) {
	for _, c := range compiled {
		f.Add(uint16(c.target), c.line, true)
	}
	f.Fuzz(func(t *testing.T, target uint16, line string, validate bool) {
		takesShortWay(t, isa.Target(target), line, validate)
	})
}

func TestPlansUnpackAsTheGeneralWay(t *testing.T) {
	eachDecoded(t, 4, func(t *testing.T, r Raw) {
		plan, changes, bare := PlanToUnpack(r)
		if plan == nil {
			return
		}
		var got, want view
		for i := range plan.Slots {
			if got.operands[i] = plan.Slots[i].Get(changes); !IsUsual(&plan.Slots[i], changes) {
				got.operands[i] = Unusual(r, &plan.Slots[i])
			}
		}
		if !bare {
			UnpackModifiers(r, got.modifiers[:])
		}
		if spare := Unpack(r, want.operands[:], want.modifiers[:]); got != want || !spare.IsZero() {
			t.Fatalf("%s: the fields are %v, want %v and the spare bits %v", AppendText(nil, r), got, want, spare)
		}
	})
}
