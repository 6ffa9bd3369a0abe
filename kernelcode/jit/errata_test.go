package jit_test

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func floatBits(all ...float32) (words []uint32) {
	for _, x := range all {
		words = append(words, math.Float32bits(x))
	}
	return words
}

func pinned(b *jit.Builder, first, count int) operand.Any {
	reg := b.VGPRs(count)
	b.Pin(reg, operand.VRange(first, first+count-1))
	return reg
}

// TestErrataAreAvoided wants the right value from code that no rule objects to, not even one on request.
func TestErrataAreAvoided(t *testing.T) {
	for _, c := range []struct {
		name, targets string
		emit          func(b *jit.Builder) operand.Any
		want          []uint32
		never         string
	}{
		{"a shift by the last VGPR", "gfx90a gfx942 gfx950", func(b *jit.Builder) operand.Any {
			return b.V_LSHLREV_B64(pinned(b, 4, 2), b.Mov(pinned(b, 7, 1), num(33)), b.Mov(pinned(b, 2, 2), num(3)))
		}, []uint32{0, 6}, `v7, v\[|v8`},
		{"the same in place", "gfx942 gfx9-4-generic", func(b *jit.Builder) operand.Any {
			x := b.Mov(pinned(b, 2, 2), num(12))
			return b.V_LSHRREV_B64(x, b.Mov(pinned(b, 7, 1), num(1)), x)
		}, []uint32{6, 0}, `v7, v\[`},
		{"an 8-bit float", "gfx940 gfx942", func(b *jit.Builder) operand.Any {
			return b.V_CVT_F32_FP8(b.VGPR(), num(0x1248))
		}, floatBits(2), `fp8_e32`},
		{"op_sel of packed singles", "gfx942 gfx950", func(b *jit.Builder) operand.Any {
			x := b.VGPRs(2)
			b.Mov(x.At(0), operand.F32(2))
			b.Mov(x.At(1), operand.F32(3))
			b.V_PK_MUL_F32(x, x, operand.Neg(operand.Halves(x, operand.High, operand.Low)))
			return b.V_PK_ADD_F32(x, x, operand.Halves(x, operand.High, operand.High))
		}, floatBits(0, 12), ``},
		{"a wide product in place", "gfx1100 gfx1100:wave64 gfx11-generic", func(b *jit.Builder) operand.Any {
			x := b.Mov(b.VGPRs(2), num(5))
			return b.V_MAD_U64_U32(x, b.Mask(), x.At(0), x.At(0), x)
		}, []uint32{30, 0}, `v_mad_u64_u32 v\[(0:1\].* v\[?0|1:2\].* v\[?1|2:3\].* v\[?2)\b`},
		{"a mask over its own source", "gfx1030:wave64 gfx1201:wave64", func(b *jit.Builder) operand.Any {
			mask := b.Mov(b.SGPRs(2), num(0))
			return b.V_CNDMASK_B32(b.VGPR(), num(1), num(2), b.V_CMP_EQ_U32(mask, mask.At(0), b.WorkitemID(jit.X)))
		}, []uint32{2}, ``},
		{"an inline half", "gfx1201", func(b *jit.Builder) operand.Any {
			return b.And(b.VGPR(), b.V_S_RCP_F16(b.SGPR(), operand.F16(2)), num(0xffff))
		}, []uint32{0x3800}, `v_s_rcp_f16 \S+ 2\.0`},
		{"a long clause", "gfx1100 gfx1201", func(b *jit.Builder) operand.Any {
			x := b.Mov(b.VGPR(), num(0))
			b.S_CLAUSE(39)
			for range 40 {
				b.V_ADD_U32(x, num(1), x)
			}
			return x
		}, []uint32{40}, `s_clause 0x27`},
		{"a VOPD with like sources", "gfx1100 gfx1150", func(b *jit.Builder) operand.Any {
			v := b.Mov(pinned(b, 4, 6), operand.F32(2))
			b.Emit(encoding.VOPD{
				OpX: isa.V_DUAL_ADD_F32, DstX: v.At(4), Src0X: v.At(0), Src1X: v.At(1),
				OpY: isa.V_DUAL_MOV_B32, DstY: v.At(5), Src0Y: b.Mov(v.At(2), operand.F32(7)),
			})
			return v.At(5)
		}, floatBits(7), `0x40e00000\nv_dual`},
	} {
		for name := range strings.FieldsSeq(c.targets) {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				b := newBuilder(must.Get(isa.ParseTarget(name)))
				out := b.Buffer("out")
				b.Store(out, c.emit(b))
				k, got := build(t, b), make([]uint32, len(c.want))
				if found, err := jit.CheckWith(k.Target, k.Code, must.Get(emulator.ParseRules("all"))); err != nil || len(found) > 0 {
					t.Errorf("%v %v", found, err)
				}
				if code := instructions(k); c.never != "" && regexp.MustCompile(c.never).MatchString(code) {
					t.Errorf("%s is in\n%s", c.never, code)
				}
				run(t, k, 1, got)
				wantEqual(t, k, got, c.want)
			})
		}
	}
}

func TestMatrixResultAvoidsItsFactors(t *testing.T) {
	b := newBuilder(must.Get(isa.ParseTarget("gfx1201:wave64")))
	x, y := b.Mov(b.VGPRs(2), num(1)), b.Mov(b.VGPRs(2), num(2))
	b.V_WMMA_F16_16X16X16_F16(x, x, y, x)
	b.Store(b.Buffer("out"), b.V_WMMA_F16_16X16X16_F16(b.VGPRs(2), x, y, b.Mov(b.VGPRs(2), num(0))))
	found := regexp.MustCompile(`v_wmma\S+ (\S+), (\S+), (\S+),`).FindAllStringSubmatch(instructions(build(t, b)), -1)
	if len(found) != 2 || slices.ContainsFunc(found, func(x []string) bool { return x[1] == x[2] || x[1] == x[3] }) {
		t.Errorf("got %q", found)
	}
}

func TestAtomicsThatCrossPCIe(t *testing.T) {
	onEachGeneration(t, func(t *testing.T, target isa.Target) {
		const items = 20
		b := newBuilder(target)
		out, i := b.Buffer("out").Coherent(jit.System), b.GlobalID(jit.X)
		b.Atomic(jit.AtomicOr, jit.Off, out, b.Shl(b.VGPR(), num(1), i))
		b.Atomic(jit.AtomicSub, jit.Off, out.Plus(4), i)
		b.Atomic(jit.AtomicInc, jit.Off, out.Plus(8), num(6))
		b.Atomic(jit.AtomicDec, jit.Off, out.Plus(12), num(6))
		k, got := build(t, b), make([]uint32, 4)
		run(t, k, items, got)
		wantEqual(t, k, got, []uint32{1<<items - 1, 1<<32 - items*(items-1)/2, items % 7, 7 - items%7})
		if other := regexp.MustCompile(`_atomic_(or|sub|inc|dec)`).FindString(instructions(k)); other != "" {
			t.Errorf("%s cannot cross PCIe", other)
		}
	})
}

func TestWideFlatAtomicInScratch(t *testing.T) {
	onEachGeneration(t, func(t *testing.T, target isa.Target) {
		b := newBuilder(target)
		out, i := b.Buffer("out"), b.WorkitemID(jit.X)
		private, global := b.VGPRs(2), b.VGPRs(2)
		own := b.FlatAddress(private, b.Scratch(8, 8))
		b.FlatAddress(global, out.Plus(64))
		b.Store(own, b.Mov(b.VGPRs(2), num(100)))
		p := b.Select(b.VGPRs(2), b.Compare(i, jit.LtU, num(3)), private, global)
		old := b.Atomic(jit.AtomicAdd, b.VGPRs(2), jit.Flat.At(p), num(5))
		b.CompareSwap(jit.Off, own, b.Mov(b.VGPRs(2), num(105)), num(7))
		b.Store(out.Index(i, 16), old)
		b.Store(out.Index(i, 16).Plus(8), b.Load(b.VGPRs(2), own))
		k, got := build(t, b), make([]uint64, 9)
		run(t, k, 4, got)
		wantEqual(t, k, got, []uint64{100, 7, 100, 7, 100, 7, 0, 100, 5})
	})
}

func TestFirstCDNA3StoresWriteThrough(t *testing.T) {
	for target, want := range map[isa.Target]bool{isa.GFX940: true, isa.GFX941: true, isa.GFX942: false, isa.GFX9_4_GENERIC: false} {
		b := newBuilder(target)
		b.Store(b.Buffer("out"), num(1))
		if code := instructions(build(t, b)); strings.Contains(code, "sc0 sc1") != want {
			t.Errorf("%v: got\n%s", target, code)
		}
	}
}

// An erratum in a struct is the program's to mend, unless it has switched the rule off.
func TestRulesChooseTheErrors(t *testing.T) {
	for _, c := range []struct {
		mode        jit.HazardMode
		rules, want string
	}{
		{jit.FixHazards, "", "fp8-vop1"}, {jit.FixHazards, "-fp8-vop1", ""}, {jit.IgnoreHazards, "all", ""},
		{jit.CheckHazards, "-errata", "trans-result"}, {jit.CheckHazards, "waits", ""}, {jit.CheckHazards, "valu-sgpr-strict", "valu-sgpr-strict"},
	} {
		b := jit.New(jit.Config{Target: isa.GFX942, Name: "k", Hazards: c.mode, Rules: must.Get(emulator.ParseRules(c.rules))})
		x := b.V_RCP_F32(b.VGPR(), b.WorkitemID(jit.X))
		b.Emit(encoding.VOP1{Op: isa.V_CVT_F32_FP8, Dst: x, Src0: x})
		b.V_CNDMASK_B32(x, num(0), x, b.V_CMP_EQ_U32(b.Mask(), num(0), x))
		got := new(jit.Hazard)
		if _, err := b.Build(); err != nil && (!errors.Is(err, jit.ErrHazard) || !errors.As(err, &got)) || got.Rule != c.want {
			t.Errorf("mode %d with %q: got %v, want the rule %q", c.mode, c.rules, err, c.want)
		}
	}
}
