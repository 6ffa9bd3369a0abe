package encoding_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

var awkwardOperands = []operand.Any{
	{}, operand.V(0), operand.V(255), operand.V(256), operand.V(-1), operand.A(1), operand.VRange(1, 2), operand.VRange(254, 255),
	operand.VRange(255, 256), operand.S(3), operand.S(101), operand.S(103), operand.S(128), operand.S(130), operand.SRange(2, 3),
	operand.SRange(1, 2), operand.SRange(2, 5), operand.TTMP(0), operand.TTMP(12), operand.TTMP(16), operand.TTMP(-1),
	operand.VCC, operand.VCCLo, operand.VCCHi, operand.EXEC, operand.M0,
	operand.Null, operand.SCC, operand.XNACKMaskLo, operand.XNACKMask, operand.LDSDirect, operand.Mode, operand.Int(0), operand.Int(-16),
	operand.Int(65), operand.Int(1 << 40), operand.F32(1), operand.F32(1.5), operand.F64(0.1), operand.F64(1.5), operand.F16(3),
	operand.Lit32(0), operand.Lit64(1), operand.Neg(operand.V(1)), operand.Abs(operand.S(1)), operand.Neg(operand.F32(3)),
	operand.Hi(operand.V(1)), operand.Sext(operand.V(1)), operand.Neg(operand.Any{}),
	// Around the inline constants, by their bits.
	operand.Int(-17), operand.Int(0xffff_ffef), operand.Int(0xffff_fff0), operand.Int(1<<32 + 65), operand.Int(-1<<31 - 1),
	operand.Int(0x3f80_0000), operand.Int(0x3f80_0001), operand.Int(0x3e22_f983), operand.F32(math.Float32frombits(0x3e22_f983)),
	operand.F32(math.Float32frombits(64)), operand.F32(math.Float32frombits(65)), operand.F32(math.Float32frombits(0xffff_fff0)),
}

// disturbed returns x with a few of its fields changed, or cleared.
func disturbed(x encoding.Instruction, random *rand.Rand) encoding.Instruction {
	changed := reflect.New(reflect.TypeOf(x)).Elem()
	changed.Set(reflect.ValueOf(x))
	clearModifiers := random.IntN(2) == 0
	for i := 1; i < changed.NumField(); i++ {
		field, v := changed.Field(i), reflect.ValueOf(awkwardOperands[random.IntN(len(awkwardOperands))])
		isOperand := v.Type().AssignableTo(field.Type())
		switch {
		case !isOperand && clearModifiers:
			field.SetZero()
		case random.IntN(5) != 0:
		case isOperand:
			field.Set(v)
		case field.CanInt():
			field.SetInt(int64(random.Uint64()) >> (40 + random.IntN(24)))
		case field.Kind() == reflect.Bool:
			field.SetBool(!field.Bool())
		}
	}
	y, _ := changed.Interface().(encoding.Instruction)
	return y
}

func TestPlansAgreeWithTheGeneralWay(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX600, isa.GFX801, isa.GFX803, isa.GFX90A, isa.GFX950, isa.GFX1030, isa.GFX1100, isa.GFX1201, isa.GFX1250} {
		generator, err := fuzz.New(target, fuzz.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		random, left, accepted := rand.New(rand.NewPCG(1, 2)), 8*generator.Period(), 0
		for raw := range generator.Stream(1) {
			if again, err := encoding.EncodeUnplanned(target, raw.Instruction()); again != raw {
				t.Fatalf("%v: %v gives %#v, which the general way encodes as %v, %v", target, raw, raw.Instruction(), again, err)
			}
			x := disturbed(raw.Instruction(), random)
			got, err := encoding.EncodeRaw(target, x)
			if want, wantErr := encoding.EncodeUnplanned(target, x); got != want {
				t.Fatalf("%v: %#v encodes as %x (%v), and the general way as %x (%v)", target, x, got.Append(nil), err, want.Append(nil), wantErr)
			} else if err == nil {
				accepted++
			}
			if left--; left == 0 {
				break
			}
		}
		if accepted < generator.Period() {
			t.Errorf("%v: only %d of the changed instructions were legal", target, accepted)
		}
	}
}
