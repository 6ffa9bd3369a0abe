package laws

import (
	std "encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// Each target tries every family, and in CI every form, with the spare bits and odd constants that text would lose.
func TestJSONKeepsInstructions(t *testing.T) {
	const perFamily = 12
	onEachTarget(t, func(t *testing.T, g *fuzz.Generator) {
		f, tried, left := failures{TB: t}, map[isa.Family]int{}, g.Period()
		for r := range g.Stream(1) {
			if left--; left < 0 {
				break
			}
			if tried[r.Family()]++; tried[r.Family()] > perFamily && (!llvmtest.Required() || !isLandmark(g.Target())) {
				continue
			}
			f.check(r, comesBackFromJSON(r))
			for o := range r.Operands() {
				f.check(r, throughJSON(o))
			}
			for _, how := range [...]fuzz.Mutation{fuzz.SpareBits, fuzz.OddConstant, fuzz.BrokenRule} {
				if m, ok := g.Mutate(r, how, uint64(left)); ok {
					odd, err := encoding.DecodeRaw(g.Target(), m.Code)
					f.check(odd, errors.Join(err, comesBackFromJSON(odd)))
				}
			}
		}
	})
}

// What a program writes keeps its spelling, even if no target could encode it.
func TestJSONKeepsWhatProgramsWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, bits := rapid.IntRange(-2, 300).Draw(t, "n"), rapid.Uint64().Draw(t, "bits")
		single := rapid.SampledFrom([]float32{math.Float32frombits(uint32(bits)), float32(n) / 8, 1e9, float32(math.NaN())}).Draw(t, "single")
		operands := []operand.Any{
			{}, operand.V(n), operand.ARange(n, n+3), operand.SRange(n, n-1), operand.TTMP(n), operand.VCC, operand.EXECHi, operand.PC, operand.SCC,
			operand.Int(int64(bits)), operand.Int(int64(-n)), operand.F16(single), operand.BF16(single), operand.F32(single), operand.InlineFloat(single),
			operand.F16Bits(uint16(bits)), operand.BF16Bits(uint16(bits)), operand.F64Bits(bits), operand.F64Bits(bits << 52), operand.Lit32(uint32(bits)), operand.Lit64(bits),
		}
		halves := func(x operand.Any) operand.Any { return operand.Halves(x, operand.Half(n&1), operand.Half(n>>1&1)) }
		modifiers := rapid.SliceOf(rapid.SampledFrom([]func(operand.Any) operand.Any{
			operand.Neg, operand.NegHi, operand.Abs, operand.Sext, operand.Lo, operand.Hi, halves,
		})).Draw(t, "modifiers")
		var errs []error
		for _, x := range operands {
			for _, modify := range modifiers {
				x = modify(x)
			}
			errs = append(errs, throughJSON(encoding.VOP2{Op: isa.V_ADD_F32, Dst: x, Src0: x}))
		}
		for _, modifier := range []any{
			encoding.AtMost(n), encoding.Count{}, encoding.MaskOf(uint8(n)), encoding.DPPCtrl{}, encoding.RowShare(n & 15), encoding.WaveRol(), encoding.Raw{},
			encoding.SwizzleOffset(uint16(bits)), encoding.SwizzleOffsetGFX6(uint16(bits)), encoding.SwizzleMasks(n&31, 3, 1),
		} {
			errs = append(errs, throughJSON(modifier))
		}
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	})
}

func TestWhatHasNoTextIsAnError(t *testing.T) {
	virtual := operand.VReg{Value: operand.Value(value.Virtual(value.VGPR, 1, 7, 1))}
	for words, x := range map[string]any{
		"virtual register": encoding.VOP1{Dst: virtual}, "DPP control": encoding.RowShl(99), "swizzle": encoding.SwizzleSwap(3),
	} {
		if err := throughJSON(x); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%v: got %v, want an error about the %s", x, err, words)
		}
	}
	for text, into := range map[string]std.TextUnmarshaler{
		"1.5": new(operand.Value), "v[1:": new(operand.Value), "f16(1e9)": new(operand.Value), "lit(10)": new(operand.Value), "v1.l.h": new(operand.Value),
		"255": new(encoding.Count), "0x100": new(encoding.Mask), "row_shr:1 x": new(encoding.DPPCtrl), "0x10000": new(encoding.Swizzle), "0g": new(encoding.Spare),
		"s_endpgm": new(encoding.Raw), "gfx900 .long 0xbf810000, 0": new(encoding.Raw), "gfx900 .long 0x1bf810000": new(encoding.Raw),
	} {
		if into.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q is read as the %T %v", text, into, into)
		}
	}
}

// rereads reports whether a text that a type takes gives a value whose own text gives it again.
func rereads[T comparable, P interface {
	*T
	std.TextUnmarshaler
}](text string) error {
	var x T
	if P(&x).UnmarshalText([]byte(text)) != nil {
		return differ("what an error leaves", *new(T), x)
	}
	return throughJSON(x)
}

// settles reports whether the JSON that a type takes gives a value whose own JSON is then read and written unchanged.
func settles(t reflect.Type, data []byte) error {
	x, again := reflect.New(t).Interface(), reflect.New(t).Interface()
	if json.Unmarshal(data, x) != nil {
		return nil //nolint:nilerr // it need not take the data
	}
	first, err := json.Marshal(x)
	if err != nil {
		return nil //nolint:nilerr // a value that JSON would change is refused
	}
	if err := json.Unmarshal(first, again); err != nil {
		return fmt.Errorf("%v: %w, in %s", t, err, first)
	}
	second, err := json.Marshal(again)
	if in, ok := x.(encoding.Instruction); ok {
		for _, target := range []isa.Target{isa.GFX803, isa.GFX950, isa.GFX1201} {
			if r, refused := encoding.EncodeRaw(target, reflect.ValueOf(in).Elem().Interface().(encoding.Instruction)); refused == nil {
				err = errors.Join(err, comesBackFromJSON(r))
			}
		}
	}
	return errors.Join(err, differ("the JSON of a "+t.String(), string(first), string(second)))
}

// storedValues returns one of each type that has JSON of its own.
func storedValues() []any {
	extra := object.Other{Extra: map[string]any{".x": []any{int64(1), 1.5, map[string]any{"y": true}}}}
	all := []any{
		encoding.Operand{Value: operand.V(1)}, object.Metadata{Other: extra, Kernels: []object.KernelMetadata{{Name: "k", Args: []object.Arg{{Size: 4, Other: extra}}}}},
		fuzz.Report{Findings: []fuzz.Finding{{Target: isa.GFX900, Ops: []isa.Op{isa.S_ENDPGM}, Want: fuzz.Answer{Code: []byte{0, 0, 0x81, 0xbf}}}}},
	}
	for _, target := range []isa.Target{isa.GFX803, isa.GFX950, isa.GFX1201} {
		g, seen := must.Get(fuzz.New(target, fuzz.Filter{})), map[isa.Family]bool{}
		left := g.Period()
		for r := range g.Stream(1) {
			if left--; left < 0 {
				break
			}
			if !seen[r.Family()] {
				seen[r.Family()], all = true, append(all, r.Instruction())
			}
		}
	}
	return all
}

func FuzzUnmarshal(f *testing.F) {
	for _, text := range []string{
		"neg_hi(-|sext(v[1:2].hl)|)", " F16(1.5) ", "vcc_lo[4]", "lit64(0x10)", "no wait", "0xf", "quad_perm:[0,1,2,3]", "swizzle(SWAP,16)", "gfx6:0xc000",
		"00c0/3", "gfx900 v_mov_b32 v0, v1", "gfx803 .long 0xbf8ccf70 ; s_waitcnt vmcnt(0)",
	} {
		f.Add(uint8(0), text)
	}
	f.Add(uint8(2), "{}")
	values := storedValues()
	for i, x := range values {
		f.Add(uint8(i), string(must.Get(json.Marshal(x))))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		if err := errors.Join(rereads[operand.Value](text), rereads[encoding.Count](text), rereads[encoding.Mask](text), rereads[encoding.DPPCtrl](text),
			rereads[encoding.Swizzle](text), rereads[encoding.Spare](text), rereads[encoding.Raw](text),
			settles(reflect.TypeOf(values[int(which)%len(values)]), []byte(text))); err != nil {
			t.Error(err)
		}
	})
}
