package jit_test

import (
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func TestPinsAlignmentAndPhysicalRegisters(t *testing.T) {
	b := bare(isa.GFX90A)
	pinned, aligned, pair, sums := b.VGPR(), b.VGPR(), b.VGPRs(2), b.AGPRs(2)
	b.Pin(pinned, operand.V(20))
	b.Align(aligned, 8)
	b.Reserve(operand.A(0))
	b.V_MOV_B32(operand.V(0), num(1))
	b.Mov(pinned, num(2))
	b.Mov(aligned, num(3))
	b.Mov(pair.At(0), b.V_ADD_U32(b.VGPR(), pinned, aligned)) // computed in place
	b.Mov(pair.At(1), operand.V(0))
	b.Mov(sums, pair)
	wantCode(t, b, "v_mov_b32_e32 v0, 1", "v_mov_b32_e32 v20, 2", "v_mov_b32_e32 v8, 3", "v_add_u32_e32 v2, v20, v8",
		"v_mov_b32_e32 v3, v0", "v_accvgpr_write_b32 a2, v2", "v_accvgpr_write_b32 a3, v3", "s_endpgm")
}

func TestInputsSurviveTheProgramsOwnRegisters(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target isa.Target) {
		b := newBuilder(target)
		b.Mov(operand.SRange(0, 19), num(-1))
		b.Mov(operand.VRange(0, 3), num(-1))
		i := b.GlobalID(jit.X)
		b.Store(b.Buffer("out").Index(i, 4), b.Add(i, i, b.Mov(b.VGPR(), num(0))))
		k, got, want := build(t, b), make([]uint32, 200), make([]uint32, 200)
		for i := range want {
			want[i] = uint32(i)
		}
		run(t, k, len(got), got)
		wantEqual(t, k, got, want)
	})
}

func TestBothArmsOfAnIfShareRegisters(t *testing.T) {
	b := jit.New(jit.Config{Target: isa.GFX1100, Name: "test", MaxVGPRs: 12})
	out, i, round := b.Buffer("out"), b.GlobalID(jit.X), b.VGPR()
	arm := func() {
		for range 50 {
			b.Store(out.Index(i, 32), b.Mov(b.VGPRs(8), num(1)))
		}
	}
	b.For(round, num(0), i, num(1), func() { b.IfElse(b.Compare(round, jit.Eq, num(1)), arm, arm) })
	build(t, b)
}

func TestEveryRegisterCanBeUsed(t *testing.T) {
	b := bare(isa.GFX1030)
	var all []operand.Any
	for i := range 64 { // in this order, first come first served would leave holes
		all = append(all, b.Mov(b.VGPR(), num(i)), b.Mov(b.VGPRs(3), num(i)))
		b.Align(all[len(all)-1], 4)
	}
	for _, v := range all {
		b.V_CMP_EQ_U32(operand.VCCLo, v.At(0), v.At(v.Count()-1))
		b.V_CMP_EQ_U32(operand.VCCLo, v.At(v.Count()/2), v.At(0))
	}
	if k, err := b.Build(); err != nil || k.Stats.VGPRs != 256 {
		t.Fatal(err)
	}
}

// In these, a register looks free to the active lanes while the others still need it.
func TestLanesThatAreSwitchedOffKeepTheirValues(t *testing.T) {
	clutter := func(b *jit.Builder, out jit.Address) {
		b.Store(out.Plus(64), b.Mov(b.VGPRs(8), num(-1)))
	}
	cases := map[string]struct {
		want []uint32
		emit func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any
	}{
		"a read of another lane": {[]uint32{0, 10}, func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any {
			x, result := b.Add(b.VGPR(), i, num(10)), b.Mov(b.VGPR(), num(0))
			b.IfElse(b.Compare(i, jit.Eq, num(0)), func() { clutter(b, out) }, func() { b.Mov(result, b.V_READLANE_B32(b.SGPR(), x, num(0))) })
			return result
		}},
		"a write to another lane": {[]uint32{7, 11}, func(b *jit.Builder, _ jit.Address, i operand.Any) operand.Any {
			x, result := b.Add(b.VGPR(), i, num(10)), b.Mov(b.VGPR(), i)
			b.IfElse(b.Compare(i, jit.Eq, num(0)), func() {
				b.Mov(result, b.V_READLANE_B32(b.SGPR(), b.V_WRITELANE_B32(b.Mov(b.VGPR(), num(0)), num(7), num(1)), num(1)))
			}, func() { b.Mov(result, x) })
			return result
		}},
		"a write under the program's own EXEC": {[]uint32{5, 1}, func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any {
			x, exec := b.Mov(b.VGPR(), num(1)), b.Target().ExecMask()
			clutter(b, out)
			saved := b.Mov(b.Mask(), exec)
			b.And(exec, exec, b.Compare(i, jit.Eq, num(0)))
			b.Mov(x, num(5))
			b.Mov(exec, saved)
			return x
		}},
		"all lanes switched on inside an If": {[]uint32{0, 11}, func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any {
			x, result, exec := b.Add(b.VGPR(), i, num(10)), b.Mov(b.VGPR(), i), b.Target().ExecMask()
			b.IfElse(b.Compare(i, jit.Eq, num(0)), func() {
				saved := b.Mov(b.Mask(), exec)
				b.Mov(exec, num(3))
				clutter(b, out)
				b.Mov(exec, saved)
			}, func() { b.Mov(result, x) })
			return result
		}},
		"DPP that leaves lanes out": {[]uint32{9, 0}, func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any {
			x := b.Mov(b.VGPR(), num(9))
			clutter(b, out)
			b.Emit(encoding.DPP16{Op: isa.V_MOV_B32, Dst: x, Src0: i, Ctrl: encoding.RowShr(1)})
			return x
		}},
		"a write of 16 bits": {[]uint32{0x70000, 0x70001}, func(b *jit.Builder, out jit.Address, i operand.Any) operand.Any {
			x := b.Mov(b.VGPR(), num(0x70000))
			if major, _, _ := b.Target().Version(); major < 10 { // which clear the other half
				return b.Or(x, x, i)
			}
			clutter(b, out)
			return b.V_ADD_NC_U16(x, i, num(0))
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			for _, target := range targets {
				b := newBuilder(target)
				out, i := b.Buffer("out"), b.GlobalID(jit.X)
				b.Store(out.Index(i, 4), c.emit(b, out, i))
				k, got := build(t, b), make([]uint32, 24)
				run(t, k, 2, got)
				wantEqual(t, k, got, c.want)
			}
		})
	}
}

func TestAnIndexedTupleLivesAsAWhole(t *testing.T) {
	b := newBuilder(isa.GFX1030)
	out, table := b.Buffer("out"), b.VGPRs(4)
	for i := range 4 {
		b.Mov(table.At(i), num(10+i))
	}
	b.Store(out, b.Mov(b.VGPRs(4), num(0)))
	b.Mov(operand.M0, num(3))
	b.Store(out, b.V_MOVRELS_B32(b.VGPR(), table.At(0)))
	k, got := build(t, b), make([]uint32, 4)
	run(t, k, 1, got)
	wantEqual(t, k, got, []uint32{13})
}

func TestMasksStayOutOfAVCCThatIsInUse(t *testing.T) {
	v, b := operand.V, bare(isa.GFX900)
	b.V_CMP_EQ_U32(operand.VCC, v(0), v(1))
	b.V_CNDMASK_B32(v(0), v(0), v(1), b.V_CMP_LT_U32(b.Mask(), v(0), v(1)))
	b.V_DIV_FMAS_F32(v(0), v(0), v(0), v(0))
	wantCode(t, b, "v_cmp_eq_u32_e32 vcc, v0, v1", "v_cmp_lt_u32_e64 s[0:1], v0, v1", "v_cndmask_b32_e64 v0, v0, v1, s[0:1]",
		"v_div_fmas_f32 v0, v0, v0, v0", "s_endpgm")
}
