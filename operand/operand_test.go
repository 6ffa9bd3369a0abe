package operand_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/operand"
)

func TestDescriptions(t *testing.T) {
	for _, c := range []struct {
		x            operand.Any
		kind         operand.Kind
		index, count int
		text, source string
	}{
		{operand.Any{}, operand.KindNone, -1, 0, "off", "operand.Any{}"},
		{operand.V(0), operand.KindVGPR, 0, 1, "v0", "operand.V(0)"},
		{operand.V(300), operand.KindVGPR, 300, 1, "v300", "operand.V(300)"},
		{operand.V(-2), operand.KindVGPR, -2, 1, "v-2", "operand.V(-2)"},
		{operand.VRange(4, 7), operand.KindVGPR, 4, 4, "v[4:7]", "operand.VRange(4, 7)"},
		{operand.A(3), operand.KindAGPR, 3, 1, "a3", "operand.A(3)"},
		{operand.ARange(0, 31), operand.KindAGPR, 0, 32, "a[0:31]", "operand.ARange(0, 31)"},
		{operand.SRange(5, 5), operand.KindSGPR, 5, 1, "s5", "operand.S(5)"},
		{operand.TTMP(2), operand.KindTTMP, 2, 1, "ttmp2", "operand.TTMP(2)"},
		{operand.TTMPRange(4, 5), operand.KindTTMP, 4, 2, "ttmp[4:5]", "operand.TTMPRange(4, 5)"},
		{operand.VCC, operand.KindSpecial, -1, 2, "vcc", "operand.VCC"},
		{operand.EXECHi, operand.KindSpecial, -1, 1, "exec_hi", "operand.EXECHi"},
		{operand.SharedBase, operand.KindSpecial, -1, 1, "src_shared_base", "operand.SharedBase"},
		{operand.Int(0), operand.KindInt, -1, 0, "0", "operand.Int(0)"},
		{operand.Int(-16), operand.KindInt, -1, 0, "-16", "operand.Int(-16)"},
		{operand.F16(1), operand.KindFloat, -1, 0, "1.0", "operand.F16(1)"},
		{operand.F16(1e6), operand.KindFloat, -1, 0, "1e+06", "operand.F16(1e+06)"},
		{operand.BF16(-0.5), operand.KindFloat, -1, 0, "-0.5", "operand.BF16(-0.5)"},
		{operand.F32(0.1), operand.KindFloat, -1, 0, "0.1", "operand.F32(0.1)"},
		{operand.F32Bits(1 << 31), operand.KindFloat, -1, 0, "-0.0", "operand.F32Bits(0x80000000)"},
		{operand.F16Bits(0x7e01), operand.KindFloat, -1, 0, "NaN", "operand.F16Bits(0x7e01)"},
		{operand.F64(math.Inf(1)), operand.KindFloat, -1, 0, "+Inf", "operand.F64Bits(0x7ff0000000000000)"},
		{operand.InlineFloat(4), operand.KindFloat, -1, 0, "4.0", "operand.InlineFloat(4)"},
		{operand.Lit32(1), operand.KindLiteral, -1, 0, "lit(0x1)", "operand.Lit32(0x1)"},
		{operand.Lit64(1 << 32), operand.KindLiteral, -1, 0, "lit64(0x100000000)", "operand.Lit64(0x100000000)"},
		{operand.Neg(operand.Abs(operand.V(1))), operand.KindVGPR, 1, 1, "-|v1|", "operand.Neg(operand.Abs(operand.V(1)))"},
		{operand.Neg(operand.F32(2)), operand.KindFloat, -1, 0, "neg(2.0)", "operand.Neg(operand.F32(2))"},
		{operand.NegHi(operand.S(1)), operand.KindSGPR, 1, 1, "neg_hi(s1)", "operand.NegHi(operand.S(1))"},
		{operand.Sext(operand.V(1)), operand.KindVGPR, 1, 1, "sext(v1)", "operand.Sext(operand.V(1))"},
		{operand.Hi(operand.V(1)), operand.KindVGPR, 1, 1, "v1.h", "operand.Hi(operand.V(1))"},
		{
			operand.Halves(operand.V(1), operand.High, operand.Low), operand.KindVGPR, 1, 1,
			"v1.hl", "operand.Halves(operand.V(1), operand.High, operand.Low)",
		},
	} {
		if x := c.x; x.Kind() != c.kind || x.Index() != c.index || x.Count() != c.count {
			t.Errorf("%s has kind %d, index %d and count %d", c.source, x.Kind(), x.Index(), x.Count())
		}
		if x := c.x; x.IsZero() != (c.kind == operand.KindNone) || x.IsReg() != (c.count > 0) || x.IsConst() != (c.kind >= operand.KindInt) {
			t.Errorf("%s: IsZero %t, IsReg %t, IsConst %t", c.source, x.IsZero(), x.IsReg(), x.IsConst())
		}
		if got, want := fmt.Sprintf("%v %#v", c.x, c.x), c.text+" "+c.source; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConstantsKeepTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, double, single := rapid.Int64().Draw(t, "n"), rapid.Float64().Draw(t, "double"), rapid.Float32().Draw(t, "single")
		if got, ok := operand.Int(n).Int(); !ok || got != n {
			t.Errorf("Int gives %v, %t", got, ok)
		}
		if got, ok := operand.F64(double).Float(); !ok || got != double {
			t.Errorf("F64 gives %v, %t", got, ok)
		}
		if got, ok := operand.Neg(operand.F32(single)).Float(); !ok || got != float64(single) {
			t.Errorf("F32 gives %v, %t", got, ok)
		}
	})
}

func TestAccessorsOfOtherKinds(t *testing.T) {
	for _, x := range []operand.Any{{}, operand.V(1), operand.M0, operand.Lit32(1)} {
		_, isInt := x.Int()
		_, isFloat := x.Float()
		if isInt || isFloat || x.IsReg() && x.Bits() != 0 {
			t.Errorf("%#v: Int %t, Float %t, Bits %d", x, isInt, isFloat, x.Bits())
		}
	}
}

func TestNarrowConstants(t *testing.T) {
	for _, c := range [][2]operand.Const{
		{operand.F16(1), operand.F16Bits(0x3c00)},
		{operand.F16(65504), operand.F16Bits(0x7bff)},
		{operand.F16(operand.Inv2Pi), operand.F16Bits(0x3118)},
		{operand.F16(float32(math.Inf(-1))), operand.F16Bits(0xfc00)},
		{operand.BF16(1), operand.BF16Bits(0x3f80)},
		{operand.F32(operand.Inv2Pi), operand.F32Bits(0x3e22f983)},
		{operand.F64(operand.Inv2Pi), operand.F64Bits(0x3fc45f306dc9c882)},
	} {
		if c[0] != c[1] {
			t.Errorf("%#v has the bits %#x, want %#x", c[0], c[0].Bits(), c[1].Bits())
		}
	}
	if operand.F16(65520) == operand.F16Bits(0x7c00) {
		t.Error("an overflow passes for infinity")
	}
}

var registers = rapid.Custom(func(t *rapid.T) operand.Any {
	first := rapid.IntRange(0, 8).Draw(t, "first")
	last := first + rapid.IntRange(0, 3).Draw(t, "more")
	return rapid.SampledFrom([]operand.Any{
		operand.VRange(first, last), operand.ARange(first, last), operand.SRange(first, last), operand.TTMPRange(first, last),
		operand.VCC, operand.VCCLo, operand.VCCHi, operand.EXEC, operand.EXECLo, operand.M0,
	}).Draw(t, "register")
})

func TestOverlapsMeansARegisterInCommon(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := registers.Draw(t, "a"), operand.Neg(registers.Draw(t, "b"))
		want := false
		for i := range a.Count() {
			for j := range b.Count() {
				want = want || a.At(i) == b.At(j)
			}
		}
		if a.Overlaps(b) != want || b.Overlaps(a) != want {
			t.Fatalf("Overlaps is not %t", want)
		}
	})
	if operand.Int(1).Overlaps(operand.Int(1)) {
		t.Error("constants overlap")
	}
}

func TestAt(t *testing.T) {
	tuple := operand.Neg(operand.VRange(4, 5))
	got := []operand.Any{tuple.At(-1), tuple.At(0), tuple.At(1), tuple.At(2), operand.VCC.At(1), operand.Int(1).At(0)}
	if diff := cmp.Diff([]operand.Any{{}, operand.V(4), operand.V(5), {}, operand.VCCHi, {}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestModifierLaws(t *testing.T) {
	modifiers := rapid.SampledFrom([]func(operand.Any) operand.Any{
		operand.Neg, operand.NegHi, operand.Abs, operand.Sext, operand.Lo, operand.Hi,
		func(x operand.Any) operand.Any { return operand.Halves(x, operand.High, operand.Low) },
	})
	halves := rapid.SampledFrom([]operand.Half{operand.Low, operand.High})
	rapid.Check(t, func(t *rapid.T) {
		plain := registers.Draw(t, "plain")
		x := plain
		for _, modify := range rapid.SliceOfN(modifiers, 0, 5).Draw(t, "modifiers") {
			x = modify(x)
		}
		low, high := halves.Draw(t, "low"), halves.Draw(t, "high")
		half, chosen := operand.Halves(x, low, high).Half()
		_, chosenByDefault := plain.Half()
		for law, holds := range map[string]bool{
			"Plain undoes all":      x.Plain() == plain,
			"Neg undoes itself":     operand.Neg(operand.Neg(x)) == x && operand.Neg(x).IsNeg() != x.IsNeg(),
			"NegHi undoes itself":   operand.NegHi(operand.NegHi(x)) == x && operand.NegHi(x).IsNegHi() != x.IsNegHi(),
			"Abs absorbs Neg":       operand.Abs(operand.Neg(x)) == operand.Abs(x) && operand.Abs(x).IsAbs(),
			"Sext shows":            operand.Sext(x).IsSext() && !plain.IsSext(),
			"the last half counts":  operand.Lo(operand.Hi(x)) == operand.Lo(x),
			"Halves shows":          half == low && chosen && operand.Halves(x, low, high).UpperHalf() == high,
			"halves feed their own": !chosenByDefault && plain.UpperHalf() == operand.High,
		} {
			if !holds {
				t.Errorf("%s: not for %#v", law, x)
			}
		}
	})
}
