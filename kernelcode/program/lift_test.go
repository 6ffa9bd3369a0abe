package program_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/kernelcode/program"
	"github.com/amdgpu/amdgpu/operand"
)

// These stand around a gfx9 kernel that computes v1 from itself, the work-item's number.
const (
	begin  = "s_load_dwordx2 s[2:3], s[0:1], 0\nv_mov_b32 v1, v0\nv_lshlrev_b32 v0, 2, v0\ns_waitcnt lgkmcnt(0)\n"
	finish = "\nglobal_store_dword v0, v1, s[2:3]\ns_endpgm\n"
)

// addressOf is how LLVM puts that of a symbol in s[4:5].
func addressOf(symbol string) string {
	return fmt.Sprintf("s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, %s@rel32@lo+4\ns_addc_u32 s5, s5, %[1]s@rel32@hi+12\n", symbol)
}

func function(name, code string) string {
	return fmt.Sprintf(".text\n.p2align 2\n.type %s,@function\n%[1]s:\n%s\n.size %[1]s, .-%[1]s\n", name, code)
}

// tensile is how that generator takes the address of a later label.
func tensile(label string) string {
	return "s_getpc_b64 s[4:5]\ns_add_i32 s6, " + label + ", 4\ns_add_u32 s4, s4, s6\ns_addc_u32 s5, s5, 0\n"
}

var addressForms = map[string]source{
	"LLVM's long branch": {code: begin + `s_getpc_b64 s[4:5]
		here: s_add_u32 s4, s4, (far-here)&4294967295
		s_addc_u32 s5, s5, (far-here)>>32
		s_setpc_b64 s[4:5]
		v_mov_b32 v1, 0
		far: v_add_u32 v1, 7, v1` + finish},
	"a distance without a literal": {code: begin + "s_getpc_b64 s[4:5]\ns_add_u32 s4, 16, s4\ns_addc_u32 s5, 0, s5\ns_setpc_b64 s[4:5]\nv_mov_b32 v1, 0" + finish},
	"the program counter itself": {code: begin + `s_mov_b32 s6, 3
		s_getpc_b64 s[4:5]
		v_add_u32 v1, 7, v1
		s_sub_u32 s6, s6, 1
		s_cbranch_scc1 out
		s_setpc_b64 s[4:5]
		out:` + finish},
	"Tensile's long branches": {code: begin + "s_mov_b32 s7, 3\nback: v_add_u32 v1, 7, v1\ns_sub_u32 s7, s7, 1\ns_cbranch_scc0 on\n" + tensile("out-.-4") + `s_setpc_b64 s[4:5]
		.fill 20, 4, 0xbf800000
		on: s_getpc_b64 s[4:5]
		s_add_i32 s6, back-.-4, 4
		s_abs_i32 s6, s6
		s_sub_u32 s4, s4, s6
		s_subb_u32 s5, s5, 0
		s_setpc_b64 s[4:5]
		out:` + finish},
	"Tensile's branch either way": {code: begin + `s_getpc_b64 s[4:5]
		s_add_i32 s6, out-.-4, 4
		s_cmp_ge_i32 s6, 0
		s_cbranch_scc1 forward
		s_abs_i32 s6, s6
		s_sub_u32 s4, s4, s6
		s_subb_u32 s5, s5, 0
		s_setpc_b64 s[4:5]
		forward: s_add_u32 s4, s4, s6
		s_addc_u32 s5, s5, 0
		s_setpc_b64 s[4:5]
		out:` + finish},
	"subroutines that a register chooses": {code: begin + "s_cmp_eq_u32 s2, 1\ns_cbranch_scc1 second\n" + tensile("twice-.-4") + "s_branch chosen\nsecond:" + tensile("zero-.-4") + `
		chosen: s_swappc_b64 s[8:9], s[4:5]
		v_add_u32 v1, 7, v1
		s_swappc_b64 s[8:9], s[4:5]
		s_call_b64 s[10:11], load
		s_waitcnt vmcnt(0)
		v_add_u32 v1, v2, v1` + finish + `
		twice: v_add_u32 v1, v1, v1
		s_setpc_b64 s[8:9]
		zero: v_mov_b32 v1, 0
		s_setpc_b64 s[8:9]
		load: global_load_dword v2, v0, s[2:3] offset:400
		s_setpc_b64 s[10:11]`},
	"one base for several places": {code: begin + `s_getpc_b64 s[4:5]
		base: s_add_u32 s6, s4, one-base
		s_addc_u32 s7, s5, 0
		s_setpc_b64 s[6:7]
		two: v_add_u32 v1, 7, v1` + finish + `
		one: s_mov_b32 s8, two-one
		s_add_u32 s6, s6, s8
		s_addc_u32 s7, s7, -1
		s_setpc_b64 s[6:7]`},
	"data, a function and a pointer": {
		sgprs: 32,
		code: begin + addressOf("table") + "global_load_dword v1, v0, s[4:5]\ns_waitcnt vmcnt(0)\n" + addressOf("double") + "s_swappc_b64 s[30:31], s[4:5]\n" +
			addressOf("pointer") + "s_load_dwordx2 s[4:5], s[4:5], 0\ns_waitcnt lgkmcnt(0)\ns_swappc_b64 s[30:31], s[4:5]\ns_call_b64 s[30:31], double" + finish,
		rest: function("double", "v_add_u32 v1, v1, v1\ns_setpc_b64 s[30:31]") + function("seven", "v_add_u32 v1, 7, v1\n"+addressOf("double")+"s_setpc_b64 s[4:5]") +
			".rodata\ntable: .fill 64, 4, 5\n.data\n.p2align 3\npointer: .quad seven",
	},
	"a table among the instructions": {code: begin + addressOf("table") + "s_add_u32 s4, s4, s2\ns_sub_u32 s4, s4, s2\nglobal_load_dword v1, v0, s[4:5]\ns_waitcnt vmcnt(0)" + finish +
		"table: .fill 64, 4, 0xfffffff5"},
	"preloaded arguments": {
		target: "gfx942", directives: ".amdhsa_user_sgpr_count 4\n.amdhsa_user_sgpr_kernarg_preload_length 2",
		code: "s_load_dwordx2 s[2:3], s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_branch second\n.p2align 8\nsecond: v_mov_b32 v1, v0\nv_lshlrev_b32 v0, 2, v0" + finish,
	},
}

func assembleForm(t failer, name string) []byte {
	s := addressForms[name]
	if s.target == "" {
		s.target = "gfx900"
	}
	return s.assemble(t)
}

func TestUsesOfTheProgramCounter(t *testing.T) {
	for name := range addressForms {
		t.Run(name, func(t *testing.T) {
			codeObject := assembleForm(t, name)
			keepsCode(t, liftAll(t, codeObject))
			compare(t, codeObject, oneBuffer, true)
			p := liftAll(t, codeObject)
			for _, in := range instsOf(p) {
				overwriteFree(in)
				if !in.Op().IsAny(isa.Branch|isa.End) || in.Op().Is(isa.Call) {
					in.After(func(b *jit.Builder) { b.Add(b.SGPR(), operand.Int(1), b.Mov(b.SGPR(), operand.Int(2))) })
				}
			}
			sameResults(t, p, codeObject, oneBuffer)
		})
	}
}

func TestAJumpToTheProgramCounterSkipsCodeAfterIt(t *testing.T) {
	p := liftAll(t, assembleForm(t, "the program counter itself"))
	runs := &jit.Data{Name: "runs", Size: 4, Writable: true}
	find(t, p, "s_getpc").After(func(b *jit.Builder) {
		program.Once(b, func() { b.Atomic(jit.AtomicAdd, jit.Off, b.Data(runs), b.Mov(b.VGPR(), operand.Int(1))) })
	})
	edited, _ := build(t, p)
	_, loaded := workload(oneBuffer).on(t, edited, nil)
	if got := emulator.Download[uint32](must.Get(loaded.Variable("runs")))[0]; got != 1 {
		t.Errorf("the code after s_getpc_b64 has run %d times", got)
	}
}

func TestOneFunctionMovesAlone(t *testing.T) {
	codeObject := assembleForm(t, "data, a function and a pointer")
	p := liftAll(t, codeObject)
	k, double, seven := p.Function("k"), p.Function("double"), p.Function("seven")
	if !slices.Equal(k.Callees, []*program.Function{double}) || !k.CallsUnknown || !slices.Equal(seven.Callees, k.Callees) || p.Function("none") != nil {
		t.Errorf("k calls %v and unknown ones (%v), and seven %v", k.Callees, k.CallsUnknown, seven.Callees)
	}
	double.Blocks[0].Prepend(func(b *jit.Builder) { b.Add(operand.V(1), operand.V(1), operand.Int(1)) })
	edited, _ := build(t, p)
	if got, _ := workload(oneBuffer).on(t, edited, nil); binary.LittleEndian.Uint32(got) != (((5+1)*2+7+1)*2+1)*2 {
		t.Errorf("the result is %d", binary.LittleEndian.Uint32(got))
	}
}

func TestCallThroughTheGlobalOffsetTable(t *testing.T) {
	codeObject := source{
		target: "gfx900", sgprs: 32, rest: ".globl f\n" + function("f", "v_add_u32 v1, 7, v1\ns_setpc_b64 s[30:31]"),
		code: begin + strings.ReplaceAll(addressOf("f"), "@rel", "@gotpcrel") + "s_load_dwordx2 s[4:5], s[4:5], 0\ns_waitcnt lgkmcnt(0)\ns_swappc_b64 s[30:31], s[4:5]" + finish,
	}.assemble(t)
	if k := liftAll(t, codeObject).Function("k"); len(k.Callees) != 1 || k.CallsUnknown {
		t.Errorf("it calls %v, and unknown ones (%v)", k.Callees, k.CallsUnknown)
	}
	compare(t, codeObject, oneBuffer, false)
}

// One of hipBLASLt's kernels fetches its code into the caches so.
func TestPrefetchByALoad(t *testing.T) {
	p := liftAll(t, source{target: "gfx900", code: begin + "s_getpc_b64 s[4:5]\nglobal_load_dword v1, v0, s[4:5]\ns_waitcnt 0\nv_mov_b32 v1, 7" + finish}.assemble(t))
	find(t, p, "s_endpgm").Before(trample)
	edited, _ := build(t, p)
	if size := len(must.Get(object.Parse(edited)).Section(".text").Data); size < 4096 {
		t.Errorf("the load had a page after it, and now has %d bytes", size)
	}
}

func TestStrippedFunctionsAreFound(t *testing.T) {
	codeObject := source{
		target: "gfx900", sgprs: 32, code: begin + addressOf(".Lb") + "s_swappc_b64 s[30:31], s[4:5]\n" + addressOf(".La") + "s_swappc_b64 s[30:31], s[4:5]" + finish,
		rest: ".La: v_add_u32 v1, v1, v1\ns_setpc_b64 s[30:31]\n.Lb: v_add_u32 v1, 7, v1\ns_setpc_b64 s[30:31]",
	}.assemble(t)
	if p := liftAll(t, codeObject); len(p.Functions) != 3 || p.Functions[2].Name != fmt.Sprintf("sub_%x", p.Functions[2].Address) {
		t.Fatalf("the functions are %v", p.Functions)
	}
	compare(t, codeObject, oneBuffer, false)
}

func TestPrefetchBeforeALargeImageIsRefused(t *testing.T) {
	code := begin + "s_getpc_b64 s[4:5]\nglobal_load_dword v1, v0, s[4:5]\ns_waitcnt 0\nv_mov_b32 v1, 7" + finish
	p := liftAll(t, source{target: "gfx900", code: code, rest: ".lcomm large, 1<<29"}.assemble(t))
	find(t, p, "s_endpgm").Before(trample)
	if _, _, err := p.Build(); !errors.Is(err, object.ErrLimit) || !strings.Contains(err.Error(), "prefetches") {
		t.Errorf("got %v", err)
	}
}

func TestWhatCannotBeProvedIsAnError(t *testing.T) {
	for code, want := range map[string]string{
		"s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, s0\ns_addc_u32 s5, s5, 0\ns_setpc_b64 s[4:5]": "+0x4: cannot be lifted: s_add_u32 s4, s4, s0 uses the program counter",
		"s_getpc_b64 s[4:5]\nv_mov_b32 v0, s4\ns_endpgm":                                     "uses the program counter",
		"s_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 8\ns_setpc_b64 s[4:5]":                        "nothing adds its carry",
		"s_getpc_b64 s[4:5]\nglobal_load_dword v1, v0, s[4:5]" + finish:                      "uses the program counter",
		"s_setpc_b64 s[0:1]":                                                   "leads to an address that cannot be known",
		"s_branch 1\nv_mov_b32 v0, 0x12345\ns_endpgm":                          "into the middle of an instruction",
		"s_branch 100\ns_endpgm":                                               "where no function starts",
		"s_nop 0":                                                              "control goes on after it",
		"s_nop 0\n.long 0xffffffff\ns_endpgm":                                  "no instruction",
		"s_cbranch_join s0\ns_endpgm":                                          "cannot be known",
		"s_nop 0\nin: s_endpgm\n.data\n.quad in\n.text":                        "has this address",
		tensile("t-.-4") + "s_add_u32 s4, s4, s0\nt: s_endpgm":                 "computes with the address of an instruction",
		"s_cbranch_scc1 1f\n" + tensile("1f-.+1024") + "1: s_setpc_b64 s[4:5]": "cannot be known",
	} {
		f := lift(t, source{target: "gfx900", code: code}.assemble(t)).Function("k")
		if place := new(*program.Error); !errors.Is(f.Err, program.ErrUnproven) || !errors.As(f.Err, place) || !strings.Contains(f.Err.Error(), want) || len(f.Blocks) > 0 {
			t.Errorf("%q: %v, want %q", code, f.Err, want)
		}
	}
}

func TestTableOfDistancesIsAnError(t *testing.T) {
	p := lift(t, source{target: "gfx900", code: "s_endpgm", rest: function("f", addressOf("table")+`s_load_dword s6, s[4:5], 0
		s_waitcnt lgkmcnt(0)
		s_add_u32 s4, s4, s6
		s_addc_u32 s5, s5, 0
		s_setpc_b64 s[4:5]
		case: s_setpc_b64 s[30:31]`) + ".rodata\ntable: .long case-."}.assemble(t))
	if err := p.Function("f").Err; err == nil || !strings.Contains(err.Error(), "has been computed") {
		t.Errorf("the error is %v", err)
	}
}

// The function finds its table in a way that no tool could follow, so nothing may come between the two.
func TestOthersCanBeEdited(t *testing.T) {
	codeObject := source{
		target: "gfx900", sgprs: 32, code: begin + addressOf("odd") + "s_swappc_b64 s[30:31], s[4:5]" + finish,
		rest: function("odd", `s_getpc_b64 s[4:5]
			s_xor_b32 s6, table@rel32@lo+4, 0
			s_add_u32 s4, s4, s6
			s_addc_u32 s5, s5, 0
			global_load_dword v1, v0, s[4:5]
			s_waitcnt vmcnt(0)
			s_setpc_b64 s[30:31]`) + ".data\ntable: .fill 64, 4, 5",
	}.assemble(t)
	p, s := lift(t, codeObject), new(probes)
	if keepsCode(t, p); p.Function("odd").Err == nil || p.Function("k").Err != nil {
		t.Fatalf("the errors are %v and %v", p.Function("odd").Err, p.Function("k").Err)
	}
	s.countBlocks(p)
	edited, _ := build(t, p)
	want, _ := workload(oneBuffer).on(t, codeObject, nil)
	got, loaded := workload(oneBuffer).on(t, edited, nil)
	if counts := emulator.Download[uint64](must.Get(loaded.Variable("block_counts"))); !bytes.Equal(got, want) || !slices.Equal(counts, []uint64{1, 1}) {
		t.Errorf("the results start with %v, want %v; the counts are %v", got[:8], want[:8], counts)
	}
}

func TestGraph(t *testing.T) {
	f := liftAll(t, source{target: "gfx900", code: `s_nop 0
		outer: s_nop 1
		inner: s_cbranch_scc0 inner
		s_call_b64 s[4:5], sub
		s_cbranch_vccz outer
		s_call_b64 s[4:5], sub
		s_endpgm
		s_nop 7
		sub: s_setpc_b64 s[4:5]`}.assemble(t)).Functions[0]
	var got []string
	for _, b := range f.Blocks {
		text := fmt.Sprint(b.Index, ":")
		for _, next := range b.Successors {
			if text += fmt.Sprint(next.Index); !slices.Contains(next.Predecessors, b) {
				t.Errorf("%d is no predecessor of %d", b.Index, next.Index)
			}
		}
		if l := b.Loop(); l != nil {
			text += fmt.Sprintf("(depth %d from %d)", l.Depth, l.Header.Index)
		}
		got = append(got, text)
	}
	const want = "[0:1 1:2(depth 1 from 1) 2:32(depth 2 from 2) 3:47(depth 1 from 1) 4:51(depth 1 from 1) 5:67 6: 7:46]"
	if loops := f.Loops(); fmt.Sprint(got) != want || len(loops) != 2 || loops[1].Parent != loops[0] || len(loops[0].Blocks) != 4 {
		t.Errorf("the blocks are %v, want %v; the loops are %v", got, want, loops)
	}
}

func TestEveryVersion(t *testing.T) {
	for v := object.V2; v <= object.V6; v++ {
		b := jit.New(jit.Config{Target: isa.GFX900, Name: "k", Version: v})
		out, id := b.Buffer("out"), b.WorkitemID(jit.X)
		table := b.Data(&jit.Data{Name: "table", Bytes: bytes.Repeat([]byte{1, 2, 3}, 100)})
		b.If(b.Compare(id, jit.Lt, operand.Int(40)), func() { b.Store(out.Index(id, 4), b.Load(b.VGPR(), table.Index(id, 4))) })
		k := must.Get(b.Build())
		keepsCode(t, liftAll(t, k.Object))
		file := must.Get(object.Parse(compare(t, k.Object, oneBuffer, true)))
		after := must.Get(file.Kernel("k"))
		if vgprs := after.Descriptor.AllocatedVGPRs(after.Target); file.Version != v || after.Metadata.VGPRCount <= k.Metadata.VGPRCount || after.Metadata.VGPRCount > vgprs ||
			len(after.Code) <= len(k.Code) || after.Address%256 != 0 {
			t.Errorf("version %d has become %d, with %d VGPRs of %d and %d bytes at %#x", v, file.Version, after.Metadata.VGPRCount, vgprs, len(after.Code), after.Address)
		}
	}
}

func TestLinesFollow(t *testing.T) {
	p := liftAll(t, llvmtest.Program(t, isa.GFX90A, "-g"))
	new(probes).countBlocks(p)
	edited, moved := build(t, p)
	lines := map[uint64]program.Line{}
	for _, in := range instsOf(liftAll(t, edited)) {
		lines[in.Address], _ = in.Line()
	}
	var addresses, want []string
	for _, in := range instsOf(p) {
		line, known := in.Line()
		address, _ := moved.New(in.Address)
		if old, inserted, ok := moved.Old(address); !known || lines[address] != line || old != in.Address || inserted || !ok {
			t.Fatalf("%v at %#x was from %v, and at %#x is from %v and was at %#x", in, in.Address, line, address, lines[address], old)
		}
		if line.Line > 0 {
			addresses, want = append(addresses, fmt.Sprintf("%#x", address)), append(want, fmt.Sprintf("%v:%d", line, line.Column))
		}
	}
	path := llvmtest.TempFile(t, edited)
	got := strings.Fields(string(llvmtest.Run(t, "llvm-symbolizer-22", nil, append([]string{"--functions=none", "--obj=" + path}, addresses...)...)))
	if !slices.Equal(got, want) || len(want) < 50 {
		t.Errorf("LLVM finds %.300v, want %.300v", got, want)
	}
	llvmtest.Run(t, "llvm-dwarfdump-22", nil, "--verify", "--quiet", path)
}
