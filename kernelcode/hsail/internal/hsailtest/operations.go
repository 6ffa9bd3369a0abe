package hsailtest

import (
	"fmt"
	"slices"
	"strings"
)

// Operation is one instruction, with the guards that leave HSAIL no choice of its result.
type Operation struct {
	Mnemonic string
	// Types are those of the result and the sources.
	Types []string
	// before has the instructions that make sources safe: {n} is source n, and [n] what is used in its place.
	before []string
	// after has those that make the result {0} definite.
	after []string
	// last is a further operand, which must be a constant.
	last string
}

// Operations returns the arithmetic instructions that the oracle knows, in all their types. [Modelled] has the others.
func Operations() []Operation {
	return slices.Concat(integerOperations(), bitOperations(), floatOperations(), comparisons(), conversions(), packedOperations())
}

// family returns an operation for each opcode and each type. In the shape, t is that type.
func family(opcodes, types, shape string, before ...string) []Operation {
	var all []Operation
	for opcode := range strings.FieldsSeq(opcodes) {
		for t := range strings.FieldsSeq(types) {
			o := Operation{Mnemonic: opcode + "_" + t}
			for role := range strings.FieldsSeq(shape) {
				o.Types = append(o.Types, map[bool]string{true: t, false: role}[role == "t"])
			}
			for _, guard := range before {
				o.before = append(o.before, strings.NewReplacer("_t ", "_"+t+" ", "_b ", "_b"+t[1:]+" ").Replace(guard))
			}
			all = append(all, o)
		}
	}
	return all
}

// These bring two sources into 24 bits.
const u24, s24 = "and_b32 [1], {1}, 0xffffff; and_b32 [2], {2}, 0xffffff;", "shr_s32 [1], {1}, 8; shr_s32 [2], {2}, 8;"

func integerOperations() []Operation {
	const integers, unsigned, signed = "u32 s32 u64 s64", "u32 u64", "s32 s64"
	const nonZero = "cmp_eq_b1_t $c90, {2}, 0; cmov_b [2], $c90, 7, {2};"
	const noOverflow = "add_t [2], {2}, 1; cmp_eq_b1_t $c90, [2], 0; cmp_eq_b1_t $c91, [2], 1; or_b1 $c90, $c90, $c91; cmov_b [2], $c90, -7, {2};"
	return slices.Concat(
		family("add sub mul min max carry borrow", integers, "t t t"),
		family("abs neg", signed, "t t"),
		family("mad", integers, "t t t t"),
		family("div rem", unsigned, "t t t", nonZero),
		family("div rem", signed, "t t t", noOverflow),
		family("shl shr", integers, "t t u32"),
		family("mul24", "u32", "t t t", u24), family("mad24", "u32", "t t t t", u24),
		family("mul24", "s32", "t t t", s24), family("mad24", "s32", "t t t t", s24),
	)
}

func bitOperations() []Operation {
	// A field must end within its word.
	field := func(offset, width, size int) string {
		return fmt.Sprintf("and_b32 $s90, {%d}, %d; sub_u32 $s90, %d, $s90; and_b32 [%d], {%[4]d}, %[2]d; min_u32 [%[4]d], [%[4]d], $s90;",
			offset, size-1, size, width)
	}
	return slices.Concat(
		family("and or xor", "b1 b32 b64", "t t t"),
		family("not mov", "b1 b32 b64", "t t"),
		family("cmov", "b1 b32 b64", "t b1 t t"),
		family("mov", "b128", "t t"),
		family("bitrev", "b32 b64", "t t"),
		family("bitselect", "b32 b64", "t t t t"),
		family("popcount_u32", "b32 b64", "u32 t"),
		family("firstbit_u32 lastbit_u32", "u32 s32 u64 s64", "u32 t"),
		family("bitextract", "u32 s32", "t t u32 u32", field(2, 3, 32)), family("bitextract", "u64 s64", "t t u32 u32", field(2, 3, 64)),
		family("bitinsert", "u32", "t t t u32 u32", field(3, 4, 32)), family("bitinsert", "s64", "t t t u32 u32", field(3, 4, 64)),
		family("bitmask", "b32", "t u32 u32", field(1, 2, 32)), family("bitmask", "b64", "t u32 u32", field(1, 2, 64)),
		family("bitalign bytealign", "b32", "t t t u32"),
	)
}

// withFTZ doubles a list of opcodes.
func withFTZ(opcodes string) string {
	return opcodes + " " + strings.ReplaceAll(opcodes+" ", " ", "_ftz ")
}

func floatOperations() []Operation {
	const floats = "f16 f32 f64"
	all := slices.Concat(
		family(withFTZ("add sub mul div"), floats, "t t t"),
		family(withFTZ("fma"), floats, "t t t t"),
		family(withFTZ("sqrt ceil floor rint trunc"), floats, "t t"),
		family(withFTZ("fract"), "f32 f64", "t t"),
		family("abs neg", floats, "t t"),
		family("copysign", floats, "t t t"),
		family("class_b1", "f32", "b1 t u32"),
	)
	for _, o := range family(withFTZ("min max"), floats, "t t t") {
		// Either zero may be the greater, and a signaling NaN may or may not count as missing.
		t := o.Types[0]
		o.before = []string{plainNaN(t, "[1]", "{1}"), plainNaN(t, "[2]", "{2}")}
		o.after = []string{fmt.Sprintf("add_%s {0}, {0}, %s;", t, Constant(t, 0, 0))}
		all = append(all, o)
	}
	return all
}

// plainNaN returns instructions that replace every NaN by one.
func plainNaN(t, dst, src string) string {
	nan := map[string]string{"f16": "0x7e00", "f32": "0x7fc00000", "f64": "0x7ff8000000000000"}[t]
	if t == "f16" {
		return fmt.Sprintf("mov_f16 $s91, %s; and_b32 $s91, $s91, 0xffff; and_b32 $s90, $s91, 0x7fff; "+
			"cmp_gt_b1_u32 $c90, $s90, 0x7c00; cmov_b32 %s, $c90, %s, $s91;", src, dst, nan)
	}
	return fmt.Sprintf("cmp_nan_b1_%s $c90, %s, %[2]s; cmov_b%s %s, $c90, %s, %[2]s;", t, src, t[1:], dst, nan)
}

func comparisons() []Operation {
	names := func(relations, rest string) string {
		return "cmp_" + strings.Join(strings.Fields(relations), rest+" cmp_") + rest
	}
	all := slices.Concat(
		family(names("eq ne lt le gt ge", "_b1"), "u32 s32 u64 s64 f32 f64", "b1 t t"),
		family(names("eq ne", "_b1"), "b1 b32 b64", "b1 t t"),
		family(names("equ neu ltu leu gtu geu num nan slt", "_b1"), "f32 f64", "b1 t t"),
		family(names("eq lt geu", "_ftz_b1"), "f16 f32 f64", "b1 t t"),
		family(names("eq lt geu", "_b1"), "f16", "b1 t t"),
	)
	for to := range strings.FieldsSeq("u32 s32 u64 s64 f16 f32 f64") {
		all = append(all, family("cmp_lt_"+to, "s32 f64", to+" t t")...)
	}
	return all
}

// conversions has those that round as by default. The oracle has no other rounding.
func conversions() []Operation {
	const types = "b1 u8 s8 u16 s16 u32 s32 u64 s64 f16 f32 f64"
	var all []Operation
	for to := range strings.FieldsSeq(types) {
		for from := range strings.FieldsSeq(types) {
			opcodes := "cvt_" + to
			switch isInteger := to[0] == 'u' || to[0] == 's'; {
			case to == from, isInteger && from[0] != 'f' && to[1:] == from[1:], from == "b1" && (to == "s32" || to == "s64"):
				continue
			case isInteger && from[0] == 'f':
				opcodes = "cvt_zeroi_sat_" + to
			case from[0] == 'f' && (to == "b1" || to > from):
				opcodes += " cvt_ftz_" + to
			}
			all = append(all, family(opcodes, from, to+" t")...)
		}
	}
	return all
}

func packedOperations() []Operation {
	const unsigned, signed = "u8x4 u16x4 u32x2 u64x2", "s8x8 s16x2 s32x4 s64x2"
	const integers = unsigned + " " + signed
	all := slices.Concat(
		family("add_pp sub_ps mul_sp min_pp max_pp add_pp_sat sub_pp_sat mul_pp_sat", integers, "t t t"),
		family("abs_p neg_p", signed+" f32x2", "t t"),
		family("shl shr", integers, "t t u32"),
		family("cmov", unsigned, "t t t t"),
		family("unpacklo unpackhi", "u8x4 s8x8 u16x4 u32x2", "t t t"),
		family("cmp_lt_pp_u8x4", "u8x4 s8x4", "u8x4 t t"), family("cmp_ge_pp_u32x2", "s32x2 f32x2", "u32x2 t t"),
		family("pack_u8x8", "u32", "u8x8 u8x8 t u32"), family("pack_s64x2", "s64", "s64x2 s64x2 t u32"),
		family("unpack_s32", "s8x16 s16x2 s32x4", "s32 t u32"), family("unpack_u64", "u64x2", "u64 t u32"),
		family("lerp", "u8x4", "t t t t"),
		family("sad_u32", "u32 u16x2 u8x4", "u32 t t u32"), family("sadhi_u16x2", "u8x4", "u16x2 t t u16x2"),
	)
	for _, o := range family("shuffle", "u8x4 u8x8 s16x4 u32x2", "t t t") {
		o.last = "0x9c72b6"
		all = append(all, o)
	}
	return append(all, Operation{Mnemonic: "unpackcvt_f32_u8x4", Types: []string{"f32", "u8x4"}, last: "2"})
}

// Text returns the instructions. They use the registers from 90 on too.
func (o *Operation) Text(dst string, sources []string) string {
	guards := strings.Join(o.before, " ")
	operands, names := []string{dst}, []string{"{0}", dst}
	for i, source := range sources {
		given, safe := fmt.Sprintf("{%d}", i+1), fmt.Sprintf("[%d]", i+1)
		names = append(names, given, source, safe, Register(o.Types[i+1], 92+i))
		operands = append(operands, map[bool]string{true: safe, false: given}[strings.Contains(guards, safe)])
	}
	if o.last != "" {
		operands = append(operands, o.last)
	}
	lines := slices.Concat(o.before, []string{o.Mnemonic + " " + strings.Join(operands, ", ") + ";"}, o.after)
	if t := o.Types[0]; t[0] == 'f' && !strings.Contains(t, "x") {
		lines = append(lines, plainNaN(t, dst, dst))
	}
	return strings.NewReplacer(names...).Replace("\t" + strings.Join(lines, "\n\t") + "\n")
}
