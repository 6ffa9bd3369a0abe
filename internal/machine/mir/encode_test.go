package mir

import (
	"math/rand/v2"
	"testing"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/isa"
)

// TestFitRemembersRightly draws from few operands, so that patterns repeat with other registers.
func TestFitRemembersRightly(t *testing.T) {
	ops := []isa.Op{isa.V_ADD_F32, isa.V_ADD_F64, isa.V_FMA_F32, isa.V_CNDMASK_B32, isa.S_AND_B64, isa.V_CMP_LT_U32}
	random, fitting := rand.New(rand.NewPCG(1, 0)), 0
	for _, target := range []isa.Target{isa.GFX803, isa.GFX90A, isa.GFX1100} {
		var f Func
		f.Reset(target, 1)
		pool := []value.Value{Int(1), Int(1000), value.Reg(value.VGPR, 0, 1), value.Reg(value.SGPR, 0, 2), value.VCCLo.Reg(f.MaskWidth())}
		for i, file := range []File{Vector, Vector, Vector, Scalar, Scalar, Scalar} {
			r := f.NewRegister(file, 8)
			if i%3 == 0 {
				f.Regs.Of(r).Place, f.Regs.Of(r).Traits = 4, Pinned
			}
			pool = append(pool, r.Slice(0, 1), r.Slice(4, 1), r.Slice(0, 1).WithMods(value.Neg), r.Slice(0, 2), r.Slice(1, 2))
		}
		for range 50_000 {
			op, operands := ops[random.IntN(len(ops))], make([]value.Value, 3+random.IntN(2))
			for i := range operands {
				operands[i] = pool[random.IntN(len(pool))]
			}
			want, wantMisfit := f.search(op, operands, nil)
			if got, misfit := f.Fit(op, operands, nil); got != want || misfit != wantMisfit {
				t.Fatalf("%v: %v %v is remembered wrongly", target, op, operands)
			}
			fitting += min(want.Len(), 1)
		}
	}
	if fitting < 1000 {
		t.Errorf("only %d requests fit", fitting)
	}
}
