package program_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/kernelcode/program"
	"github.com/amdgpu/amdgpu/operand"
)

func words(t failer, p *program.Program) []uint32 {
	t.Helper()
	edited, _ := build(t, p)
	got, _ := workload(oneBuffer).on(t, edited, nil)
	all := make([]uint32, len(got)/4)
	must.Get(binary.Decode(got, binary.LittleEndian, all))
	return all
}

func textOf(t failer, p *program.Program) (text string) {
	t.Helper()
	edited, _ := build(t, p)
	for _, in := range instsOf(liftAll(t, edited)) {
		text += in.String() + "\n"
	}
	return text
}

// trample changes all the state that inserted code may, and needs some registers of each kind.
func trample(b *jit.Builder) {
	x, y := b.Mov(b.VGPRs(4), b.Mov(b.SGPRs(4), b.Mov(b.SGPRs(4), operand.Int(0)))), b.Mov(b.SGPRs(2), operand.Int(9))
	b.Mov(b.Target().ExecMask(), operand.Int(-1))
	b.Mov(x.At(0), b.Add(y, y, y).At(0))
	b.Mov(operand.VCC, operand.Int(5))
	b.Mov(operand.M0, operand.Int(77))
	b.S_CMP_EQ_U32(y.At(0), operand.Int(0))
}

func TestStateIsKept(t *testing.T) {
	codeObject := source{target: "gfx900", code: begin + `v_cmp_gt_u32 vcc, 20, v1
		s_mov_b32 m0, 3
		s_mov_b64 exec, 0xffff
		s_cmp_eq_u32 0, 0
		s_cselect_b32 s4, 100, 0
		v_cndmask_b32 v1, 9, v1, vcc
		v_add_u32 v1, m0, v1
		v_add_u32 v1, s4, v1
		v_mov_b32 v2, 11
		v_mov_b32 v3, 12
		s_mov_b32 s5, 1
		s_set_gpr_idx_on s5, gpr_idx(SRC0)
		v_add_u32 v1, v2, v1
		s_set_gpr_idx_off
		s_setvskip s5, 0
		v_mov_b32 v1, 0
		s_setvskip s5, 1
		v_add_u32 v1, 1, v1
		s_setvskip 0, 0` + finish}.assemble(t)
	p := liftAll(t, codeObject)
	for _, in := range instsOf(p) {
		in.Before(trample)
	}
	if got := words(t, p); got[5] != 5+3+100+12+1 || got[16] != 16 {
		t.Errorf("the results are %v", got[:20])
	}
	compare(t, codeObject, oneBuffer, true)
}

func TestCodeReadsTheKernelsState(t *testing.T) {
	p := liftAll(t, source{target: "gfx900", code: begin + "v_cmp_gt_u32 vcc, 2, v1\nv_mov_b32 v2, 1000\ns_cmp_eq_u32 0, 0\ns_nop 1\ns_nop 2" + finish}.assemble(t))
	find(t, p, "s_nop 1").Before(trample) // all that the next reads is dead in the kernel
	find(t, p, "s_nop 2").Before(func(b *jit.Builder) {
		ten := b.Add(b.SGPR(), b.Mov(b.SGPR(), operand.Int(4)), operand.Int(6))
		b.If(operand.SCC, func() { b.Add(operand.V(1), operand.V(1), ten) })
		b.If(operand.VCC, b.Return)
		b.Add(operand.V(1), operand.V(1), operand.V(2))
	})
	if got := words(t, p); !slices.Equal(got[:4], []uint32{10, 11, 1012, 1013}) {
		t.Errorf("the results are %v", got[:4])
	}
}

func TestOrderOfEdits(t *testing.T) {
	p := liftAll(t, source{target: "gfx900", code: "s_sleep 3\ns_sleep 9\ns_endpgm"}.assemble(t))
	sleep := func(n int) func(*jit.Builder) { return func(b *jit.Builder) { b.S_SLEEP(n) } }
	block := p.Functions[0].Blocks[0]
	block.Append(sleep(7))
	block.Insts[0].After(sleep(4))
	block.Insts[0].Before(sleep(2))
	block.Prepend(sleep(0))
	block.Prepend(sleep(1))
	block.Insts[1].Before(sleep(5))
	block.Insts[1].Replace(sleep(6))
	if got := strings.ReplaceAll(textOf(t, p), "s_sleep ", ""); got != "0\n1\n2\n3\n4\n5\n6\n7\ns_endpgm\n" {
		t.Errorf("the code is\n%s", got)
	}
	_, moved := build(t, p)
	start, _ := moved.New(block.Address)
	if _, ok := moved.New(block.Insts[1].Address); ok {
		t.Errorf("a replaced instruction has an address")
	}
	var got []string
	for address := start - 16; address < start+28; address += 4 {
		old, inserted, ok := moved.Old(address)
		if got = append(got, "-"); ok {
			got[len(got)-1] = fmt.Sprint(old-block.Address, inserted)
		}
	}
	if want := "[- 0 true 0 true 0 true 0 false 0 true 4 true 4 true 8 true 8 false -]"; fmt.Sprint(got) != want {
		t.Errorf("the old addresses are %v, want %v", got, want)
	}
}

func TestReplaceAndRemove(t *testing.T) {
	p := liftAll(t, source{target: "gfx900", code: begin + `v_mov_b32 v2, 5
		v_mov_b32 v2, 6
		v_cmp_gt_u32 vcc, 1, v1
		s_cmp_eq_u32 0, 1
		s_cselect_b32 s4, 100, 0
		v_cndmask_b32 v1, 0, v2, vcc
		s_cbranch_scc1 skip
		v_add_u32 v1, s4, v1
		skip:` + finish}.assemble(t))
	find(t, p, "v_mov_b32_e32 v2, 6").Before(trample)
	find(t, p, "v_mov_b32_e32 v2, 6").Remove()
	find(t, p, "s_cbranch").Remove()
	find(t, p, "v_cmp").Replace(func(b *jit.Builder) { b.Mov(operand.VCC, b.Compare(operand.V(1), jit.Eq, operand.Int(1))) })
	find(t, p, "s_cmp").Replace(func(b *jit.Builder) {
		b.S_CMP_EQ_U32(operand.Int(1), operand.Int(1))
		b.Add(b.SGPR(), b.Mov(b.SGPR(), operand.Int(1)), operand.Int(1))
	})
	if got := words(t, p); !slices.Equal(got[:3], []uint32{100, 105, 100}) {
		t.Errorf("the results are %v", got[:3])
	}
}

func TestWaitsFollow(t *testing.T) {
	codeObject := source{target: "gfx900", code: begin + `global_load_dword v1, v0, s[2:3] offset:400
		global_load_dword v2, v0, s[2:3] offset:800
		s_waitcnt vmcnt(1)
		v_add_u32 v1, 1, v1` + finish}.assemble(t)
	p := liftAll(t, codeObject)
	find(t, p, "global_load_dword v2").Remove()
	if got := words(t, p); got[0] != 101 {
		t.Errorf("the result is %d", got[0])
	}
	p = liftAll(t, codeObject)
	find(t, p, "s_waitcnt vmcnt(1)").Before(func(b *jit.Builder) { b.Add(operand.V(1), operand.V(1), operand.V(2)) })
	if got := words(t, p); got[0] != 301 {
		t.Errorf("the result is %d", got[0])
	}
}

func TestHintsFollow(t *testing.T) {
	p := liftAll(t, source{target: "gfx1201", directives: ".amdhsa_wavefront_size32 1", code: `s_prefetch_inst_pc_rel 0x40, null, 0
		s_clause 1
		s_load_b32 s4, s[0:1], 0
		s_load_b32 s5, s[0:1], 4
		s_clause 0x1
		s_load_b32 s6, s[0:1], 0
		s_load_b32 s7, s[0:1], 4
		s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)
		v_mov_b32 v1, v0
		v_mov_b32 v2, v1
		s_delay_alu instid0(VALU_DEP_2)
		v_mov_b32 v3, v1
		s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
		last: s_endpgm`}.assemble(t))
	for _, text := range []string{"s_load_b32 s5", "v_mov_b32_e32 v2", "s_endpgm"} {
		find(t, p, text).Before(func(b *jit.Builder) { b.S_SLEEP(1) })
	}
	text := textOf(t, p)
	if strings.Count(text, "s_clause") != 1 || !strings.Contains(text, "s_clause 0x1\ns_load_b32 s6") || strings.Count(text, "s_delay_alu") != 1 ||
		strings.Contains(text, "DEALLOC") || !strings.HasPrefix(text, "s_prefetch_inst_pc_rel 0x3c,") {
		t.Errorf("the code is\n%s", text)
	}
}

func TestFarBranches(t *testing.T) {
	codeObject := source{target: "gfx900", code: begin + `s_mov_b32 s4, 1
		again: s_call_b64 s[6:7], sub
		s_sub_u32 s4, s4, 1
		s_cbranch_scc1 out
		s_nop 1
		s_branch again
		out:` + finish + "sub: v_add_u32 v1, 7, v1\ns_setpc_b64 s[6:7]"}.assemble(t)
	p := liftAll(t, codeObject)
	find(t, p, "s_nop 1").Before(func(b *jit.Builder) {
		for range 20_000 {
			b.V_ADD_U32(operand.V(1), operand.Int(1000), operand.V(1))
		}
	})
	if got := words(t, p); got[0] != 14+20_000_000 {
		t.Errorf("the result is %d", got[0])
	}
}

// crowded has every VGPR live at its s_nop, and so many SGPRs.
func crowded(on string, vgprs, sgprs int, directives string) source {
	s := source{target: on, vgprs: vgprs, sgprs: max(sgprs, 8), directives: directives}
	add, cmp := "v_add_nc_u32", "v_cmp_gt_u32 vcc, 9, v1\ns_mov_b64 exec, vcc\n"
	if strings.HasPrefix(on, "gfx9") {
		add = "v_add_u32"
	}
	s.code = "s_mov_b32 s4, s2\n" + strings.Replace(begin, "s_waitcnt lgkmcnt(0)", "s_waitcnt 0", 1)
	sum := ""
	for n := 2; n < vgprs; n++ {
		s.code += fmt.Sprintf("%s v%d, %d, v1\n", add, n, n)
		sum += fmt.Sprintf("%s v1, v%d, v1\n", add, n)
	}
	for n := range sgprs {
		if n < 2 || n > 4 {
			s.code += fmt.Sprintf("s_mov_b32 s%d, %d\n", n, 1000*n)
		}
		if n != 2 && n != 3 {
			sum += fmt.Sprintf("%s v1, s%d, v1\n", add, n)
		}
	}
	s.code += cmp + "s_cmp_eq_u32 0, 0\ns_nop 1\ns_cselect_b64 exec, -1, 0\nv_cndmask_b32 v1, 0, v1, vcc\n" + sum + finish
	if on == "gfx803" {
		s.code = strings.ReplaceAll(s.code, "v_add_nc_u32", "v_xor_b32")
		s.code = strings.Replace(s.code, "global_store_dword v0, v1, s[2:3]", "v_mov_b32 v3, s3\nv_add_u32 v2, vcc, s2, v0\nflat_store_dword v[2:3], v1", 1)
	}
	return s
}

func TestRegistersGrowOrAreSaved(t *testing.T) {
	const wave64 = ".amdhsa_wavefront_size32 0"
	for _, c := range []struct {
		source
		saves bool
		err   string
	}{
		{source: crowded("gfx900", 8, 10, "")},
		{source: crowded("gfx900", 8, 102, "")},
		{source: crowded("gfx90a", 8, 102, "")},
		{source: crowded("gfx803", 64, 8, ""), saves: true},
		{source: crowded("gfx900", 64, 8, ""), saves: true}, // with more, 1024 work-items would not fit
		{source: crowded("gfx90a", 256, 8, ".amdhsa_private_segment_fixed_size 12"), saves: true},
		{source: crowded("gfx942", 256, 102, ""), saves: true},
		{source: crowded("gfx1030:wave64", 256, 8, wave64), saves: true},
		{source: crowded("gfx1100:wave64", 256, 106, wave64), saves: true},
		{source: crowded("gfx942", 256, 8, ".amdhsa_uses_dynamic_stack 1"), err: "no known end"},
		{source: crowded("gfx900", 256, 102, ""), err: "none can be saved"},
	} {
		t.Run(fmt.Sprint(c.target, "/", c.vgprs, "/", c.sgprs), func(t *testing.T) {
			codeObject := c.assemble(t)
			p := liftAll(t, codeObject)
			in := find(t, p, "s_nop 1")
			if in.Before(trample); in.Free().VGPRs() > 0 {
				t.Fatalf("%v are free", in.Free())
			}
			edited, _, err := p.Build()
			if c.err != "" {
				if !errors.Is(err, jit.ErrRegisters) || !strings.Contains(err.Error(), c.err) {
					t.Fatalf("%v, want %q", err, c.err)
				}
				return
			}
			check(t, err)
			sameResults(t, p, codeObject, oneBuffer)
			before, after := p.Functions[0].Kernel.Descriptor, must.Get(must.Get(object.Parse(edited)).Kernel("k")).Descriptor
			check(t, after.Validate(p.Functions[0].Target))
			saves, grows := after.PrivateSegmentFixedSize > before.PrivateSegmentFixedSize, after.GranulatedWorkitemVGPRCount() > before.GranulatedWorkitemVGPRCount()
			if saves != c.saves || grows == c.saves {
				t.Errorf("it saves (%v) or grows (%v)", saves, grows)
			}
		})
	}
}

// What the kernel loads through a resource, inserted code must find at the address that it computes.
func TestBufferAddresses(t *testing.T) {
	const stride, swizzle, addLane = 16 << 16, 1 << 31, 1 << 23
	for _, on := range []string{"gfx803", "gfx942", "gfx1030:wave64", "gfx1201:wave64"} {
		for _, c := range []struct {
			second, records, last uint32
			operands              string
		}{
			{0, 200, 3 << 28, "v0, s[4:7], s8 offen offset:12"},
			{0, 4096, 2 << 28, "off, s[4:7], s8 offset:12"},
			{stride, 40, 1 << 28, "v1, s[4:7], s8 idxen offset:4"},
			{stride, 600, 0, "v[4:5], s[4:7], s8 idxen offen"},
			{stride | swizzle, 50, 1<<21 | 1<<19, "v[4:5], s[4:7], s8 idxen offen offset:4"},
			{stride, 4096, addLane | 2<<28, "off, s[4:7], s8 offset:4"},
		} {
			s := source{target: on}
			if strings.Contains(on, "wave64") {
				s.directives = ".amdhsa_wavefront_size32 0"
			}
			if strings.HasPrefix(on, "gfx12") && c.second&swizzle != 0 {
				c.second ^= 3 << 30
			}
			s.code = begin + fmt.Sprintf("v_mov_b32 v4, v1\nv_and_b32 v5, 4, v0\ns_mov_b32 s4, s2\ns_or_b32 s5, s3, %d\ns_mov_b32 s6, %d\ns_mov_b32 s7, %d\ns_mov_b32 s8, 24\n"+
				"s_nop 0\nbuffer_load_dword v3, %s\ns_endpgm", c.second, c.records, c.last, c.operands)
			p := liftAll(t, s.assemble(t))
			load, results := find(t, p, "buffer_load"), &jit.Data{Name: "results", Size: 8 * 64, Writable: true}
			load.Before(func(b *jit.Builder) {
				a := load.Accesses(b)[0]
				b.If(a.InRange, func() { b.Store(b.Data(results).Index(operand.V(1), 8), b.Load(b.VGPR(), jit.Global.At(a.Address))) })
			})
			load.After(func(b *jit.Builder) { b.Store(b.Data(results).Index(operand.V(1), 8).Plus(4), operand.V(3)) })
			edited, _ := build(t, p)
			_, loaded := workload(oneBuffer).on(t, edited, nil)
			got := emulator.Download[uint32](must.Get(loaded.Variable("results")))
			for pair := range slices.Chunk(got, 2) {
				if pair[0] != pair[1] || got[0] == 0 {
					t.Fatalf("%s, %+v: the pairs differ: %v", on, c, got)
				}
			}
		}
	}
}

// The kernel keeps a word at the start of its stack, where registers would otherwise be saved.
func TestRegistersAreSavedBeforeADynamicStack(t *testing.T) {
	s := crowded("gfx942", 256, 8, ".amdhsa_uses_dynamic_stack 1\n.amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 16")
	s.sgprs = 40
	s.code = strings.NewReplacer("v_cmp_gt", "s_mov_b32 s32, 16\ns_nop 0\nscratch_store_dword off, v9, s32\nv_cmp_gt",
		"v_cndmask", "scratch_load_dword v9, off, s32\ns_waitcnt 0\nv_cndmask").Replace(s.code)
	codeObject := s.assemble(t)
	p := liftAll(t, codeObject)
	find(t, p, "s_nop 1").Before(trample)
	sameResults(t, p, codeObject, oneBuffer)
}

func TestMistakesAreErrors(t *testing.T) {
	before := func(code func(*jit.Builder)) func(*program.Program) {
		return func(p *program.Program) { find(t, p, "s_nop").Before(code) }
	}
	for want, edit := range map[string]func(*program.Program){
		"edit_test.go":            before(func(b *jit.Builder) { b.Add(b.VGPR(), b.VGPR(), operand.Int(1)) }),
		"no prologue":             before(func(b *jit.Builder) { b.WorkitemID(jit.X) }),
		"cannot add arguments":    before(func(b *jit.Builder) { b.LDS(4, 4) }),
		"Printf or Assert":        before(func(b *jit.Builder) { b.Assert(operand.VCC, "") }),
		"has called Build":        before(func(b *jit.Builder) { _, _ = b.Build() }),
		"is nil":                  before(nil),
		"never bound":             before(func(b *jit.Builder) { b.Jump(b.Label()) }),
		"cannot use s_setpc_b64":  before(func(b *jit.Builder) { b.S_SETPC_B64(operand.SRange(0, 1)) }),
		"leaves the body of Once": before(func(b *jit.Builder) { program.Once(b, b.Return) }),
		"can have only 64 VGPRs":  before(func(b *jit.Builder) { b.Mov(operand.V(100), operand.Int(0)) }),
		"has the name of one":     before(func(b *jit.Builder) { b.Data(&jit.Data{Name: "k", Size: 4}) }),
		"which is live here":      before(func(b *jit.Builder) { b.Pin(b.Mov(b.VGPR(), operand.Int(1)), operand.V(1)) }),
		"has no address": func(p *program.Program) {
			in := find(t, p, "s_nop")
			in.Before(func(b *jit.Builder) { in.Accesses(b) })
		},
		"only just before it": func(p *program.Program) {
			in := find(t, p, "s_load")
			in.After(func(b *jit.Builder) { in.Accesses(b) })
		},
		"nothing runs after":    func(p *program.Program) { find(t, p, "s_endpgm").After(trample) },
		"into what is not code": func(p *program.Program) { find(t, p, "s_endpgm").Remove() },
		"is part of an address": func(p *program.Program) { find(t, p, "s_addc").Remove() },
		"removed or replaced":   func(p *program.Program) { in := find(t, p, "s_nop"); in.Remove(); in.Replace(trample) },
		"no instruction method": func(p *program.Program) {
			find(t, p, "s_cmp").Replace(func(b *jit.Builder) { b.Add(operand.S(6), operand.S(2), operand.S(3)) })
		},
	} {
		p := liftAll(t, source{target: "gfx900", code: begin + addressOf("k.kd") + "s_nop 0\ns_cmp_eq_u32 0, 0\ns_cselect_b32 s2, s2, s2" + finish, rest: ".protected k.kd"}.assemble(t))
		edit(p)
		if codeObject, _, err := p.Build(); err == nil || !strings.Contains(err.Error(), want) || codeObject != nil {
			t.Errorf("%v, want %q", err, want)
		}
	}
	p := liftAll(t, source{target: "gfx1010", code: "s_nop 0\ns_endpgm"}.assemble(t))
	before(func(b *jit.Builder) { b.Op(isa.S_NOP, operand.Int(0)) })(p)
	if _, _, err := p.Build(); !errors.Is(err, jit.ErrTarget) {
		t.Errorf("a target without hazard rules: %v", err)
	}
}

// Each of these has a join at which no lane may be left, and from which the wave then skips to the end of the code.
func TestTheKernelGoesOnAfterLanesHaveParted(t *testing.T) {
	original := source{target: "gfx900", code: begin + "v_add_u32 v1, 7, v1" + finish}.assemble(t)
	want, _ := workload(oneBuffer).on(t, original, nil)
	for name, code := range map[string]func(b *jit.Builder, few operand.SReg, count func()){
		"IfElse": func(b *jit.Builder, few operand.SReg, count func()) { b.IfElse(few, count, count) },
		"Return": func(b *jit.Builder, few operand.SReg, count func()) {
			b.If(few, func() { count(); b.Return() })
			count()
		},
		"Break": func(b *jit.Builder, few operand.SReg, count func()) {
			b.Loop(func() { b.If(few, b.Break); b.Break() })
			count()
		},
		"then more": func(b *jit.Builder, few operand.SReg, count func()) { b.IfElse(few, nil, nil); count() },
	} {
		p := liftAll(t, original)
		find(t, p, "v_add").Before(func(b *jit.Builder) {
			lanes := b.Data(&jit.Data{Name: "lanes", Size: 4, Writable: true})
			code(b, b.Compare(b.LaneID(), jit.Lt, operand.Int(3)), func() { b.Atomic(jit.AtomicAdd, jit.Off, lanes, b.Mov(b.VGPR(), operand.Int(1))) })
		})
		edited, _ := build(t, p)
		got, loaded := workload(oneBuffer).on(t, edited, nil)
		if lanes := emulator.Download[uint32](must.Get(loaded.Variable("lanes")))[0]; !bytes.Equal(got, want) || lanes != 64 {
			t.Errorf("%s: the results have changed, or %d lanes of 64 were counted", name, lanes)
		}
	}
}
