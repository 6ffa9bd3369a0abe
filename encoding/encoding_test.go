package encoding_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

func mustParse(t *testing.T, target isa.Target, line string) encoding.Raw {
	t.Helper()
	raw, err := asm.ParseRaw(target, line)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestRefusals(t *testing.T) {
	v0, v1 := operand.V(0), operand.V(1)
	add := encoding.VOP2{Op: isa.V_ADD_F32, Dst: v0, Src0: v1, Src1: v1}
	for _, c := range []struct {
		target       isa.Target
		x            encoding.Instruction
		sort         error
		field, words string
	}{
		{0, add, encoding.ErrUnsupported, "", "no target"},
		{isa.GFX900, nil, encoding.ErrInvalid, "", "nil"},
		{isa.GFX900, &add, encoding.ErrInvalid, "", "pointer"},
		{isa.GFX900, encoding.VOP2{}, encoding.ErrInvalid, "Op", "no operation"},
		{isa.GFX900, encoding.VOP2{Op: 0xffff}, encoding.ErrInvalid, "Op", "no operation"},
		{isa.GFX900, encoding.VOP1{Op: isa.V_ADD_F32}, encoding.ErrUnsupported, "", "has no VOP1 form"},
		{isa.GFX1100, encoding.VOP3P{Op: isa.V_PK_ADD_F32}, encoding.ErrUnsupported, "", "it is on gfx90a"},
		{isa.GFX900, encoding.VOP2{Op: isa.V_ADD_F32, Dst: v0, Src0: v1}, encoding.ErrInvalid, "Src1", "missing"},
		{isa.GFX900, encoding.VOP2{Op: isa.V_ADD_F32, Dst: operand.V(256), Src0: v1, Src1: v1}, encoding.ErrInvalid, "Dst", "v256"},
		{isa.GFX900, encoding.VOP2{Op: isa.V_ADD_F32, Dst: v0, Src0: operand.Neg(v1), Src1: v1}, encoding.ErrInvalid, "Src0", "negation"},
		{isa.GFX900, encoding.VOP2{Op: isa.V_ADD_F32, Dst: v0, Src0: operand.Int(1), Src1: v1}, encoding.ErrInvalid, "Src0", "another number"},
		{isa.GFX900, encoding.VOP1{Op: isa.V_RCP_F64, Dst: operand.VRange(0, 1), Src0: operand.F64(0.1)}, encoding.ErrInvalid, "Src0", "upper 32 bits"},
		{isa.GFX900, encoding.SOP2{Op: isa.S_ADD_U32, Dst: operand.S(0), Src0: operand.Int(100), Src1: operand.Int(200)}, encoding.ErrInvalid, "Src1", "second literal"},
		{isa.GFX900, encoding.DS{Op: isa.DS_READ_B32, Dst: v0, Addr: v1, Offset: 1 << 16}, encoding.ErrInvalid, "Offset", "65535"},
		{isa.GFX1201, encoding.VOP3{Op: isa.V_MOV_B32, Dst: v0, Src0: v1, BitOp3: 1}, encoding.ErrInvalid, "BitOp3", "no such field"},
		{isa.GFX900, encoding.VOP3{Op: isa.V_ADD_F32, Dst: v0, Src0: operand.S(0), Src1: operand.S(1)}, encoding.ErrIllegal, "Src1", "constant bus"},
	} {
		before := []byte{1, 2, 3}
		after, err := encoding.Append(before, c.target, c.x)
		var fault *encoding.Error
		if !errors.Is(err, c.sort) || !errors.As(err, &fault) || fault.Field != c.field || !strings.Contains(err.Error(), c.words) {
			t.Errorf("%v, %#v: got %#v, want %v in the field %q that says %q", c.target, c.x, err, c.sort, c.field, c.words)
		}
		if !bytes.Equal(before, after) {
			t.Errorf("%#v: a failed Append returned %x", c.x, after)
		}
	}
}

func TestSpareBitsDoNotMoveToAnotherTarget(t *testing.T) {
	code := []byte{0x70, 0xcf, 0x8c, 0xbf} // vmcnt(0) on gfx803, vmcnt(48) on gfx900
	x, _, err := encoding.Decode(isa.GFX803, code)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := encoding.Encode(isa.GFX803, x); !bytes.Equal(again, code) {
		t.Errorf("on its own target it encodes as %x, %v", again, err)
	}
	if moved, err := encoding.Encode(isa.GFX900, x); !errors.Is(err, encoding.ErrInvalid) {
		t.Errorf("on gfx900 it encodes as %x, %v", moved, err)
	}
	canonical, _ := encoding.Canonical(isa.GFX803, x)
	if text, err := asm.Format(isa.GFX900, canonical); text != "s_waitcnt vmcnt(0)" {
		t.Errorf("without them it is %q, %v", text, err)
	}
}

func TestScanGoesOnAfterAnError(t *testing.T) {
	var got []string
	for raw, err := range encoding.Scan(isa.GFX900, []byte{0, 0, 0x80, 0xbf, 0xff, 0xff, 0xff, 0xff, 0, 0, 0x81, 0xbf, 1}) {
		var at *encoding.ScanError
		if errors.As(err, &at) {
			got = append(got, fmt.Sprint(at.Offset, errors.Is(err, encoding.ErrTruncated)))
		} else {
			got = append(got, raw.String())
		}
	}
	if want := []string{"s_nop 0", "4 false", "s_endpgm", "12 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestZeroRawIsNoInstruction(t *testing.T) {
	var zero encoding.Raw
	_, branches := zero.BranchTarget(0)
	_, retargetErr := zero.Retarget(isa.GFX900)
	if zero.Len() != 0 || zero.Op() != 0 || zero.OpY() != 0 || zero.Family() != "" || zero.Instruction() != nil || zero.String() != "" ||
		len(zero.Append(make([]byte, 0, 8))) != 0 || zero.Canonical() != zero || branches || zero.Validate() == nil || retargetErr == nil ||
		slices.Collect(zero.Reads()) != nil || asm.AppendExact(nil, zero) != nil {
		t.Error("a method of the zero Raw finds an instruction")
	}
}

func TestReadsAndWrites(t *testing.T) {
	for _, c := range []struct {
		target              isa.Target
		line, reads, writes string
	}{
		{isa.GFX900, "s_add_u32 s0, s1, 5", "[s1]", "[s0 src_scc]"},
		{isa.GFX900, "s_and_saveexec_b64 s[0:1], vcc", "[vcc exec]", "[s[0:1] exec src_scc]"},
		{isa.GFX900, "s_cbranch_vccz 4", "[vcc]", "[]"},
		{isa.GFX1030, "v_cndmask_b32 v0, v1, v2, vcc_lo", "[v1 v2 vcc_lo exec_lo]", "[v0]"},
		{isa.GFX1030, "v_add_co_u32 v0, null, v1, v2", "[v1 v2 exec_lo]", "[v0]"},
		{isa.GFX90A, "global_store_dwordx2 v0, a[2:3], s[4:5]", "[v0 a[2:3] s[4:5] exec]", "[]"},
		{isa.GFX900, "buffer_atomic_add v1, off, s[4:7], 0", "[v1 s[4:7] exec]", "[]"},
		{isa.GFX900, "buffer_atomic_add v1, off, s[4:7], 0 glc", "[v1 s[4:7] exec]", "[v1]"},
		{isa.GFX900, "v_mov_b32_dpp v0, v1 row_shr:1", "[v0 v1 exec]", "[v0]"},
		{isa.GFX900, "v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:1", "[v1 exec]", "[v0]"},
		{isa.GFX900, "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE", "[v0 v1 exec]", "[v0]"},
		{isa.GFX900, "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD", "[v1 exec]", "[v0]"},
		{isa.GFX1100, "v_add_nc_u16 v0.h, v1.l, v2.l", "[v0 v1 v2 exec_lo]", "[v0]"},
		{isa.GFX803, "v_add_u16 v0, v1, v2", "[v1 v2 exec]", "[v0]"},
		{isa.GFX900, "v_mov_b32 v0, src_vccz", "[src_vccz vcc exec]", "[v0]"},
		{isa.GFX1030, "s_mov_b32 s0, src_execz", "[src_execz exec_lo]", "[s0]"},
		{isa.GFX1030, "s_round_mode 0", "[mode]", "[mode]"},
		{isa.GFX803, "ds_write_b32 v0, v1", "[v0 v1 exec m0]", "[]"},
	} {
		raw := mustParse(t, c.target, c.line)
		if reads, writes := fmt.Sprint(slices.Collect(raw.Reads())), fmt.Sprint(slices.Collect(raw.Writes())); reads != c.reads || writes != c.writes {
			t.Errorf("%s reads %s and writes %s, want %s and %s", c.line, reads, writes, c.reads, c.writes)
		}
	}
}

func TestOperands(t *testing.T) {
	v0, v1 := operand.V(0), operand.V(1)
	for line, want := range map[string][]encoding.Operand{
		"v_mul_f16 v0, -v1, 2.0": {
			{Value: v0, Field: "Dst", Type: isa.TypeF16, Written: true, Kept: true},
			{Value: operand.Neg(v1), Field: "Src0", Type: isa.TypeF16, Read: true},
			{Value: operand.F16(2), Field: "Src1", Type: isa.TypeF16, Read: true},
		},
		"v_fmac_f32 v0, v1, v1": {
			{Value: v0, Field: "Dst", Type: isa.TypeF32, Read: true, Written: true},
			{Value: v1, Field: "Src0", Type: isa.TypeF32, Read: true},
			{Value: v1, Field: "Src1", Type: isa.TypeF32, Read: true},
		},
		"v_cmp_eq_u32 vcc_lo, 5, v1": {
			{Value: operand.VCCLo, Type: isa.TypeLaneMask, Written: true},
			{Value: operand.Int(5), Field: "Src0", Type: isa.TypeU32, Read: true},
			{Value: v1, Field: "Src1", Type: isa.TypeU32, Read: true},
		},
		"s_branch 2": {{Value: operand.Int(8), Field: "Offset", Read: true}},
		"s_barrier":  nil,
	} {
		if diff := cmp.Diff(want, slices.Collect(mustParse(t, isa.GFX1030, line).Operands())); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}

func TestGoSyntax(t *testing.T) {
	raw := mustParse(t, isa.GFX900, "v_mov_b32 v0, s1")
	const want = "encoding.Raw{ /* gfx900 0102007e v_mov_b32_e32 v0, s1 */ } encoding.Spare{} encoding.Raw{}"
	if got := fmt.Sprintf("%#v %#v %#v", raw, encoding.Spare{}, encoding.Raw{}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBranchTarget(t *testing.T) {
	for line, want := range map[string]uint64{"s_branch 2": 0x10c, "s_cbranch_scc0 65535": 0x100, "s_call_b64 s[0:1], -3": 0xf8, "s_setpc_b64 s[0:1]": 0, "s_nop 1": 0} {
		if got, ok := mustParse(t, isa.GFX900, line).BranchTarget(0x100); got != want || ok != (want != 0) {
			t.Errorf("%s at 0x100 goes to %#x, %t; want %#x", line, got, ok, want)
		}
	}
}

func TestLongBranchTarget(t *testing.T) {
	for line, want := range map[string]uint64{"s_add_pc_i64 -8": 0xfc, "s_add_pc_i64 0x1000": 0x1108, "s_add_pc_i64 0x100000000": 0x10000010c, "s_add_pc_i64 s[0:1]": 0} {
		if got, ok := mustParse(t, isa.GFX1250, line).BranchTarget(0x100); got != want || ok != (want != 0) {
			t.Errorf("%s at 0x100 goes to %#x, %t; want %#x", line, got, ok, want)
		}
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 128)
	for _, line := range []string{
		"v_add_f32 v0, 1.5, v1", "s_waitcnt vmcnt(1)", "global_load_dword v0, v1, s[2:3] offset:8", "v_mov_b32_dpp v0, v1 row_shl:1",
		"v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", "image_load v[0:3], v0, s[0:7] dmask:0xf",
	} {
		raw := mustParse(t, isa.GFX90A, line)
		x, code := raw.Instruction(), raw.Append(nil)
		if n := testing.AllocsPerRun(10, func() {
			decoded, _ := encoding.DecodeRaw(isa.GFX90A, code)
			buffer = asm.AppendRaw(buffer[:0], decoded)
			buffer, _ = encoding.Append(buffer[:0], isa.GFX90A, x)
			for range decoded.Reads() {
				buffer = buffer[:0]
			}
		}); n != 0 {
			t.Errorf("%s: %v allocations", line, n)
		}
	}
	n := 0
	if allocations := testing.AllocsPerRun(10, func() {
		n++
		buffer, _ = encoding.Append(buffer[:0], isa.GFX90A, encoding.VOP2{Op: isa.V_ADD_F32, Dst: operand.V(n), Src0: operand.S(n), Src1: operand.V(1)})
		buffer, _ = encoding.AppendOp(buffer, isa.GFX90A, isa.V_ADD_F32, operand.V(n), operand.S(n), operand.V(1))
	}); allocations != 0 || len(buffer) != 8 {
		t.Errorf("a struct literal: %v allocations, %d bytes", allocations, len(buffer))
	}
}

// TestConcurrentUse is for the race detector.
func TestConcurrentUse(t *testing.T) {
	var group sync.WaitGroup
	for _, target := range isa.Targets() {
		group.Add(1)
		go func() {
			defer group.Done()
			const line = "v_add_f32_e64 v0, -v1, 0.5 clamp"
			x, _ := asm.Parse(target, line)
			code, _ := encoding.Encode(target, x)
			if raw, err := encoding.DecodeRaw(target, code); raw.String() != line || raw.Instruction() != x {
				t.Errorf("%v: got %v, %v", target, raw, err)
			}
		}()
	}
	group.Wait()
}
