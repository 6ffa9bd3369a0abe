package assembler

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
)

// byPasses returns the error that reading the source again and again ends with.
func byPasses(text string) error {
	j, known := must.Get(newJob(isa.GFX900, 0)), findings{}
	for range maxPasses {
		a := newAssembler(j, Options{})
		a.layout.previous, a.repeated = known, true
		var changed *place
		if a.read("k.s", text); a.errors == nil {
			known, changed = a.reviewLayout()
		}
		if a.errors != nil || changed == nil {
			return errors.Join(a.errors...)
		}
	}
	return errUnsettled
}

// CheckForesight fails if a scout spends more than a source does, or if a forecast refuses a layout that settles.
func CheckForesight(t *testing.T, text string) {
	pass := func(s *scouting) *assembler {
		a := newAssembler(must.Get(newJob(isa.GFX900, 0)), Options{})
		a.scouting, a.scouted = s, true
		a.read("k.s", text)
		return a
	}
	a := pass(nil)
	if a.errors != nil {
		return
	}
	for _, isHasty := range []bool{true, false} {
		s := pass(&scouting{isHasty: isHasty})
		if !s.scouting.lost && (s.errors != nil || s.spent.lines > a.spent.lines || s.spent.text > a.spent.text || s.calls != a.calls) {
			t.Errorf("a scout spends %+v, with %v, and the source %+v", s.spent, s.errors, a.spent)
		}
	}
	if known, changed := a.reviewLayout(); a.errors == nil && changed != nil {
		if a.foresee(known.sizes); a.errors != nil && byPasses(text) == nil {
			t.Errorf("%v is foreseen for a layout that settles", a.errors)
		}
	}
}

func TestAForecastRefusesOnlyWhatPassesWould(t *testing.T) {
	foreseen := 0
	lines := strings.Split(`.zero (c-a)/4+1 | .zero min(c-b+1, 20) | .fill (c-a+3) & 7, 2 | .zero 5-(d-a)%2 | .uleb128 (c-a)*40 | .sleb128 a-d | .org d+1 | .org 200 | `+
		`.p2align 3 | .p2align 4,,6 | .balignw 8, 1 | .byte 1 | s_nop 0 | .zero (.-a)&3 | .zero (d-.)&31 | .zero min(x+1, 40) | .data; .text | .zero (d-c+1)%33 | `+
		`.if .-a > 12; .byte 1, 2; .endif | .rept (.-a)&1; .long 0; .endr | y = .-a; .zero (d-c+y)&15`, " | ")
	rapid.Check(t, func(t *rapid.T) {
		text := "x = d-b\n"
		for _, label := range []string{"a", "b", "c", "d"} {
			text += label + ":\n" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 2).Draw(t, label), "\n") + "\n"
		}
		text = strings.ReplaceAll(text, "; ", "\n")
		a := newAssembler(must.Get(newJob(isa.GFX900, 0)), Options{})
		if a.read("k.s", text); a.errors != nil {
			return
		}
		known, changed := a.reviewLayout()
		if a.errors != nil || changed == nil {
			return
		}
		if a.foresee(known.sizes); a.errors != nil {
			if foreseen++; !errors.Is(byPasses(text), errors.Unwrap(a.errors[0])) {
				t.Fatalf("%s\nis foreseen to give %v, and gives %v", text, a.errors[0], byPasses(text))
			}
		}
	})
	if foreseen == 0 {
		t.Error("nothing was foreseen")
	}
}

func TestAScoutGivesUpWhereOutputDecides(t *testing.T) {
	const bomb = "\n.rept 1<<30\n.endr\n.endif"
	for text, finds := range map[string]bool{
		"a: s_nop 0\n.ifdef a" + bomb:                                 true,
		"s_nop 0\n.if .amdgcn.gfx_generation_number == 9" + bomb:      true,
		".rept 2\n.ifndef n\nn = 1\n.endif\n.endr\n.if 1" + bomb:      true,
		"n = 0\n.rept 2\nn = n+1\n.endr\n.if n == 0" + bomb:           false,
		".rept 2\n.set n\\+, 1\n.endr\n.ifndef n1" + bomb:             false,
		".rept 2\nn\\+: s_nop 0\n.endr\n.ifndef n1" + bomb:            false,
		".macro m\nn = 1\n.endm\n.rept 2\nm\n.endr\n.ifndef n" + bomb: false,
		"a: s_nop 0\n.if .-a == 0" + bomb:                             false,
		"a: .long 0\nb: n = b-a\n.ifeq n" + bomb:                      false,
		"v_mov_b32 v3, 0\n.if .amdgcn.next_free_vgpr == 0" + bomb:     false,
		"v_mov_b32 v3, 0\nn = .kernel.vgpr_count\n.if n == 0" + bomb:  false,
	} {
		a := newAssembler(must.Get(newJob(isa.GFX900, 0)), Options{})
		a.source = &input{file: "k.s", text: text}
		_, err := Assemble(isa.GFX900, "k.s", text, Options{})
		if a.scout(true); a.stopped != finds || errors.Is(err, ErrLimit) != finds {
			t.Errorf("%q: the scout finds %v, and assembling %v", text, a.errors, err)
		}
	}
}
