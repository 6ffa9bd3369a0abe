package sweep

import (
	"cmp"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/llvmtest"
)

// difference is a fault of LLVM 22 that the library does not follow.
type difference struct {
	reason  string
	kinds   []Kind
	applies func(*trial) bool
}

var (
	nullOperand   = regexp.MustCompile(`\bnull\b`)
	namedRegister = regexp.MustCompile(`^(s\d|s\[|ttmp|vcc|exec|m0|flat_scratch|xnack_mask|t[bm]a)`)
	takesK        = regexp.MustCompile(`(mad|fma)[am]k_`)
	// wideCode matches the registers whose codes need 8 bits.
	wideCode = regexp.MustCompile(`^(src_)?(scc|vccz|execz|lds_direct|(shared|private)_(base|limit)|pops_exiting_wave_id|flat_scratch_base_..)$`)
)

// knownDifferences is the whole list. Where LLVM crashes, warns or complains in a comment, its answer counts as a
// refusal, which needs no entry.
var knownDifferences = []difference{
	{
		"LLVM decodes what the processor lacks: the register null before gfx10, and DPP on doubles before gfx90a",
		[]Kind{OnlyLLVMDecode},
		func(c *trial) bool {
			return generationOf(c.target) < 100 && !c.asm.OK() && (nullOperand.MatchString(c.line) || strings.Contains(c.line, "_f64_dpp "))
		},
	},
	{
		"LLVM compares the banks of the wrong operands in a VOPD3 that starts with v_dual_dot2acc_f32_bf16",
		[]Kind{OnlyWeAccept, OnlyWeValidate, OnlyLLVMAccept},
		func(c *trial) bool {
			return generationOf(c.target) == 125 && c.mnemonic() == "v_dual_dot2acc_f32_bf16" &&
				(strings.Contains(c.asm.Error, "VGPR banks") || c.ours.err != nil && strings.Contains(c.ours.err.Error(), "same bank"))
		},
	},
	{
		"LLVM drops the gds bit of ds_add_f64 and ds_add_rtn_f64",
		[]Kind{TextsDiffer},
		func(c *trial) bool {
			return strings.HasPrefix(c.line, "ds_add") && strings.HasSuffix(c.mnemonic(), "_f64") && c.ours.text == c.line+" gds"
		},
	},
	{
		"LLVM reads the constant of v_fmaak and v_fmamk as a source code",
		[]Kind{TextsDiffer},
		func(c *trial) bool {
			k := binary.LittleEndian.Uint32(c.code[c.dis.Size-4:])
			return takesK.MatchString(c.line) && (k >= 128 && k <= 208 || k >= 240 && k <= 248)
		},
	},
	{
		"LLVM assembles bytes that its own disassembler refuses, such as a literal where none can follow",
		[]Kind{OnlyLLVMAccept},
		func(c *trial) bool {
			return (!c.dis.OK() || c.dis.Size != len(c.code)) &&
				(llvmtest.CanDisassemble(c.target) || strings.Contains(c.line, "lit"))
		},
	},
	{
		"LLVM keeps only the low bits of a number that is too wide for its field, or of a float in an integer field",
		[]Kind{OnlyLLVMAccept},
		func(c *trial) bool {
			return c.anyOperand(isTruncation) || overflowsSimm16(c) ||
				c.anyModifier(func(_, given, kept string, _ bool) bool { return isTruncation(given, cmp.Or(kept, "0")) })
		},
	},
	{
		"LLVM cuts the code of a src_* register or a constant to 7 bits, which name another operand",
		[]Kind{OnlyLLVMAccept},
		func(c *trial) bool {
			return c.anyOperand(func(given, kept string) bool {
				_, _, isNumber := parseNumber(given)
				return wideCode.MatchString(given) && !wideCode.MatchString(kept) || isNumber && namedRegister.MatchString(kept)
			})
		},
	},
	{
		"LLVM drops a source modifier that the encoding cannot hold",
		[]Kind{OnlyLLVMAccept},
		func(c *trial) bool {
			return c.anyOperand(func(given, kept string) bool {
				lost := func(marks ...string) bool {
					has := func(text string) bool {
						return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
					}
					return has(given) && !has(kept)
				}
				return lost("sext(") || registerPattern.MatchString(given) && (lost("|", "abs(") || lost("-", "neg("))
			})
		},
	},
}

// overflowsSimm16 reports whether the line gives a SOPP or SOPK a number that does not fit 16 bits.
func overflowsSimm16(c *trial) bool {
	prefix := binary.LittleEndian.Uint32(c.code) >> 23
	if len(c.code) != 4 || prefix>>5 != 0b1011 || prefix == 0b101111101 || prefix == 0b101111110 {
		return false
	}
	return slices.ContainsFunc(parseStatement(c.line).operands, func(operand string) bool {
		n, _, ok := parseNumber(operand)
		return ok && (n < math.MinInt16 || n > math.MaxUint16)
	})
}
