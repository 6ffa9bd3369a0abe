// Package known is the table of the ways in which this library does not follow LLVM 22. Each is a fault of LLVM, and
// has a section in docs/llvm-differences.md. The sweep and package fuzz excuse these, and nothing else.
package known

import "github.com/amdgpu/amdgpu/internal/core/engine"

// Difference is one class of fault.
type Difference struct {
	// Name is the heading of its section.
	Name string
	// Findings matches what a fuzzing run reports of it, in the syntax of fuzz.ParseAccepted.
	Findings []string
}

// Differences is the whole table.
var Differences = []*Difference{
	Crashes, LaxDisassembler, LostBits, MisreadFields, UnusedOpSel, Misprints, ScratchBase,
	Truncation, Dropping, LaxAssembler, Literal64, Spellings, OwnText, LDSDirect, DualDot, NarrowMatrices, AccumulatorAtomics,
	IgnoredFields, Errata, LegalCode, MissingOps, OtherBehavior,
}

const (
	withConstant    = " | *madak_* *madmk_* *fmaak_* *fmamk_*"
	with16Bits      = " | *16* *_mix* v_alignb* v_sat_pk* v_cvt_*8*"
	withDPPAsSource = " | v_fma_mix* v_cvt_pk_fp8_* v_cvt_pk_bf8_* v_cvt_sr_fp8_* v_cvt_sr_bf8_*"
)

// withEachNumber returns the lines whose text goes on with a number, which no one pattern can say.
func withEachNumber(line string) (lines []string) {
	for _, first := range "-0123456789" {
		lines = append(lines, line+string(first)+"*")
	}
	return lines
}

// The differences of the disassembler.
var (
	Crashes = &Difference{"The disassembler crashes", []string{
		"disassembler: crash: a missing literal",
		"disassembler: crash: a misplaced *",
		"disassembler: crash: a reserved *",
		"disassembler: crash: registers out of line or out of range",
		"disassembler: crash: an unknown opcode or a wrong fixed bit",
	}}
	LaxDisassembler = &Difference{"It decodes what is no instruction, or an illegal one", []string{
		"disassembler: accepts the illegal: *, with a warning",
		"disassembler: accepts the illegal: *, its assembler refuses the text",
		"disassembler: accepts the illegal: *, its assembler gives other bytes",
	}}
	LostBits = &Difference{"Its text loses bits", []string{
		"disassembler: drops bits",
	}}
	MisreadFields = &Difference{"It reads a field as another sort of operand", []string{
		"disassembler: other text: some values of *" + withConstant,
		"disassembler: crash: some values of *" + withConstant,
		"disassembler: other text: forced literal | v_dual_fma?k_f32 | gfx125*",
		// The selectors are a source code only if the last five are 0, and the third makes it 128 or more.
		"disassembler: other text: *dpp8* | * | * | * dpp8:[?,?,2,0,0,0,0,0]*",
		"disassembler: other text: *dpp8* | * | * | * dpp8:[?,?,3,0,0,0,0,0]*",
		"disassembler: crash: dpp8",
		"disassembler: other text: some values of dpp_ctrl" + withDPPAsSource,
		"disassembler: crash" + withDPPAsSource + " | * | *quad_perm:[3,3,3,3*",
		"disassembler: other text: inline constant | v_fmac_*",
	}}
	UnusedOpSel = &Difference{"An unused bit of op_sel confuses it", []string{
		"disassembler: other text: ignored bits, source modifier | v_*16* v_sat_pk4_* | gfx11* gfx12*",
		"disassembler: other text: ignored bits, op_sel | v_*16* v_sat_pk4_* | gfx11* gfx12*",
		"disassembler: other text: a value that its text does not keep, scalar register and source modifier* | v_cndmask_b16",
		"disassembler: refuses the legal: ignored bits | v_*16* v_sat_pk4_* | gfx11* gfx12*",
	}}
	Misprints = &Difference{"It misprints two instructions", []string{
		"disassembler: other text: gds | ds_add_f64 ds_add_rtn_f64",
		"disassembler: other text | v_cndmask_b32 | * | *_dpp *|, vcc*",
	}}
	ScratchBase = &Difference{"It refuses the high half of the scratch base as a 64-bit source", []string{
		"disassembler: refuses the legal | * | gfx125* | *src_flat_scratch_base_hi*",
	}}
)

// The differences of the assembler.
var (
	Truncation = &Difference{"The assembler truncates numbers", []string{
		"assembler: accepts the illegal: an out-of-range *, emits another instruction",
		"assembler: accepts the illegal: the rule BarrierSource, emits another instruction",
		"assembler: other bytes | s_setreg_imm32_b32 | * | *, *.*",
	}}
	Dropping = &Difference{"It drops what the encoding cannot hold", []string{
		"assembler: other bytes | v_* | * | *|lit*",
		"assembler: accepts the illegal: the rule CompressedPairs, emits another instruction",
		"assembler: accepts the illegal: two different literals, emits another instruction | *16* | * | *lit*(*",
	}}
	LaxAssembler = &Difference{"It emits what its disassembler refuses", []string{
		"assembler: accepts the illegal: *, emits no instruction",
		"assembler: other bytes: literal | v_dual_dot2acc_f32_bf16 | gfx125*",
		"assembler: accepts the illegal: a misplaced special register, emits it as written | v_mfma_* v_wmma_*",
		"assembler: accepts the illegal: a misplaced vector register, emits it as written | v_s_*",
		"assembler: accepts the illegal: an unknown opcode *, emits it as written | v_wmma_*scale*",
	}}
	Literal64 = &Difference{"It gives lit() 64 bits where there is no room", []string{
		"assembler: other bytes | v_*64* s_*_i64 v_*qsad_* v_perm_pk16_* | gfx125* | *lit(*",
	}}
	Spellings = &Difference{"It is erratic about spellings", []string{
		"assembler: other bytes | v_dual_* | gfx125* | *neg(*",
		"assembler: refuses the legal | v_dual_* | gfx125* | *neg(*",
		"assembler: accepts the illegal: a misplaced literal, emits another instruction | v_dual_* | gfx125* | *neg(*",
	}}
	OwnText = &Difference{"It refuses the disassembler's text", append(
		withEachNumber("assembler: refuses the legal | v_ldexp_f16 | * | *_sdwa *sext("),
		"assembler: refuses the legal | v_fmac_f16 | gfx11* gfx12* | * op_sel:*",
		"assembler: refuses the legal | v_wmma_bf16_* v_ldexp_f16 | * | *0.15915494*",
	)}
)

// The differences of both.
var (
	LDSDirect = &Difference{"lds_direct is taken where it does not exist", []string{
		"disassembler: accepts the illegal: a reserved operand code, its assembler gives the bytes back | v_dual_* v_wmma_scale*",
	}}
	DualDot = &Difference{"The operands of v_dual_dot2acc are mixed up in a VOPD3", []string{
		"assembler: refuses the legal | VOPD3 | gfx125* | *v_dual_dot2acc_*",
		"*: accepts the illegal: the rule DualBanks, * | v_dual_dot2acc_* | gfx125*",
	}}
	NarrowMatrices = &Difference{"The f8f6f4 matrix operations are checked wrongly", []string{
		"disassembler: refuses the legal: *cbsz | *_f8f6f4",
		"disassembler: refuses the legal: *blgp | *_f8f6f4",
		"disassembler: other text: *cbsz | v_mfma_scale_*",
		"disassembler: other text: *blgp | v_mfma_scale_*",
		"*: accepts the illegal: the rule AddendOverlap, * | *_f8f6f4",
	}}
	AccumulatorAtomics = &Difference{"f64 atomics on AGPRs lose sc1", []string{
		"assembler: other bytes: AGPR and sc1 | flat_atomic_*_f64 global_atomic_*_f64 | gfx94* gfx950 gfx9-4-*",
		"disassembler: refuses the legal: AGPR and sc1 | flat_atomic_*_f64 global_atomic_*_f64 | gfx94* gfx950 gfx9-4-*",
	}}
)

func withEachErratum() (lines []string) {
	for _, rule := range engine.Errata {
		lines = append(lines, "*: accepts the illegal: the rule "+rule+", *")
	}
	return lines
}

// The differences in which measurements, AMD's own code or its manuals overrule LLVM.
var (
	IgnoredFields = &Difference{"It refuses bits that the hardware ignores", []string{
		"disassembler: refuses the legal: ignored bits*",
		"disassembler: refuses the legal: an encoding that its text does not select* | v_nop v_pipeflush v_clrexcp v_dual_* v_cvt_pk_f16_fp8 v_cvt_pk_f16_bf8",
		"disassembler: refuses the legal: a value that its text does not keep* | ds_swizzle_b32",
		"disassembler: other text: an encoding that its text does not select* | v_nop",
		"disassembler: other text: ignored bits* | v_nop v_wmma_scale*",
	}}
	Errata    = &Difference{"It takes what the hardware gets wrong", withEachErratum()}
	LegalCode = &Difference{"It refuses what the hardware runs", []string{
		"assembler: refuses the legal: *shared source*",
		"assembler: refuses the legal: *register* | v_pk_add_f32 v_pk_mul_f32 v_pk_fma_f32 | gfx125*",
		"*: * | v_dot4_i32_iu8 v_dot4_u32_u8 v_dot8_i32_iu4 v_dot8_u32_u4 | gfx11* gfx120* gfx12-generic* | * op_sel*",
	}}
	MissingOps = &Difference{"It lacks some operations", []string{
		"*: refuses the legal | s_set_valu_coexec_mode image_gather4h_pck image_gather8h_pck",
		"*: refuses the legal | *_load_lds_* | gfx115*",
	}}
	OtherBehavior = &Difference{"Its text assembles to an instruction that behaves otherwise", []string{
		"disassembler: other text: *inline constant*" + with16Bits + " | * | *.0*",
		"disassembler: other text: *inline constant*" + with16Bits + " | * | *0.5*",
		"*: *: *inline constant*" + with16Bits + " | * | *0.15915494*",
		"disassembler: other text: * | v_pk_fmac_f16",
		"disassembler: other text: *forced literal*" + with16Bits + " *64*",
		"assembler: refuses the legal: *forced literal*" + with16Bits + " | * | *lit(0x?????*",
		"*: * | v_cndmask_b16 | * | * op_sel:*",
		"disassembler: other text: *offset* | ds_swizzle_b32",
		"disassembler: * | * | * | *TH_ATOMIC_0x*",
		"assembler: other bytes | v_dot2_* v_dual_dot2acc_* | gfx11* gfx12* | *0x*",
	}}
)
