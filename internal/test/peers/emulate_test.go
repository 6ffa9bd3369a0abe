package peers

import (
	"encoding/binary"
	"testing"

	"github.com/sarchlab/mgpusim/v4/amd/emu"
	"github.com/sarchlab/mgpusim/v4/amd/insts"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

// The kernel keeps to what MGPUSim runs. That starts at the first instruction, and stops where the result is stored.
const source = `
k:	v_cvt_f32_u32 v2, v0
	v_mul_f32 v2, 0x3c000000, v2
	v_mov_b32 v1, v0
	v_mov_b32 v3, 0.5
	s_mov_b32 s4, 1664525
	s_mov_b32 s5, 200
loop:
	v_mul_lo_u32 v0, v0, s4
	v_add_u32 v0, vcc, 1013904223, v0
	v_lshrrev_b32 v4, 7, v0
	v_xor_b32 v1, v1, v4
	v_sub_f32 v5, 1.0, v2
	v_mul_f32 v2, 0x406ccccd, v2
	v_mul_f32 v2, v2, v5
	v_mul_f32 v3, 0.5, v3
	v_add_f32 v3, v3, v2
	s_sub_u32 s5, s5, 1
	s_cmp_lg_u32 s5, 0
	s_cbranch_scc1 loop
	v_xor_b32 v1, v1, v3
	s_load_dwordx2 s[2:3], s[0:1], 0
	v_mbcnt_lo_u32_b32 v2, -1, 0
	v_mbcnt_hi_u32_b32 v2, -1, v2
	v_lshlrev_b32 v2, 2, v2
	s_waitcnt lgkmcnt(0)
	v_add_u32 v2, vcc, s2, v2
	v_mov_b32 v3, s3
	flat_store_dword v[2:3], v1
	s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_float_denorm_mode_32 3
	.amdhsa_next_free_vgpr 8
	.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
`

// theirWave is MGPUSim's wave with the instruction in hand, which only its compute unit can set.
type theirWave struct {
	*emu.Wavefront
	inst *insts.Inst
}

func (w *theirWave) Inst() *insts.Inst { return w.inst }

// BenchmarkVersusALUs runs one wave of arithmetic. The emulator has all its checks on, and its launch counts.
// MGPUSim's ALUs get decoded instructions, and none of its simulator around them.
func BenchmarkVersusALUs(b *testing.B) {
	o, err := assembler.Assemble(isa.GFX803, "k.s", source, assembler.Options{})
	if err != nil {
		b.Fatal(err)
	}
	codeObject, err := o.AppendLoadable(nil)
	if err != nil {
		b.Fatal(err)
	}
	var dev emulator.Device
	program, err := dev.Load(codeObject)
	if err != nil {
		b.Fatal(err)
	}
	out := dev.Alloc(4 * 64)
	var stats emulator.Stats
	ours := func() {
		if stats, err = program.Run(b.Context(), emulator.Launch{Grid: [3]int{64}, Group: [3]int{64}, Args: []emulator.Arg{out}}); err != nil {
			b.Fatal(err)
		}
	}

	code, disassembler := o.Section(".text").Data, insts.NewDisassembler()
	decoded := make([]*insts.Inst, len(code))
	for at := 0; ; at += decoded[at].ByteSize {
		inst, err := disassembler.Decode(code[at:])
		if err != nil {
			b.Fatal(err)
		} else if inst.FormatType == insts.SMEM {
			break
		}
		decoded[at] = inst
	}
	alu, wave := emu.NewALU(nil), &theirWave{Wavefront: emu.NewWavefront(nil)}
	theirs := func() {
		for lane := range 64 {
			wave.WriteReg(insts.VReg(0), 1, lane, binary.LittleEndian.AppendUint32(nil, uint32(lane)))
		}
		wave.SetEXEC(1<<64 - 1)
		for wave.SetPC(0); decoded[wave.PC()] != nil; alu.Run(wave) {
			wave.inst = decoded[wave.PC()]
			wave.SetPC(wave.PC() + uint64(wave.inst.ByteSize))
		}
	}

	ours()
	race(b, "instruction", int(stats.Instructions), ours, theirs)
	for lane, v := range emulator.Download[uint32](out) {
		if want := wave.VRegValue(lane, 1); v != want {
			b.Fatalf("lane %d has %#x, and in MGPUSim %#x", lane, v, want)
		}
	}
}
