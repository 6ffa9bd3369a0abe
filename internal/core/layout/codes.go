package layout

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// Source codes: the one numbering in which every operand field names a register or a constant.
const (
	CodeVCC        = 106
	CodeEXEC       = 126
	CodeZero       = 128 // 0 to 64 follow, then -1 to -16
	CodeLastInt    = 208
	CodeFirstFloat = 240
	CodeInv2Pi     = 248
	CodeLiteral64  = 254 // lds_direct before gfx11
	CodeLiteral    = 255
	CodeVGPR       = 256
	NumCodes       = 512

	lastTTMP = 123
)

// FirstTTMP returns the code of ttmp0.
func FirstTTMP(cpu *arch.CPU) uint32 { return uint32(lastTTMP + 1 - cpu.TTMPs()) }

// IsInline reports whether code is an inline constant.
func IsInline(code uint32) bool {
	return code-CodeZero <= CodeLastInt-CodeZero || code-CodeFirstFloat <= CodeInv2Pi-CodeFirstFloat
}

// InlineFloatTexts has the inline constants from CodeFirstFloat on, as a 32-bit operand shows them.
var InlineFloatTexts = [...]string{"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"}

// InlineInt returns the integer that an inline constant below CodeFirstFloat stands for.
func InlineInt(code uint32) int64 {
	if code <= CodeZero+64 {
		return int64(code - CodeZero)
	}
	return CodeZero + 64 - int64(code)
}

// InlineIntCode returns the code of n, or 0 if n is no inline constant.
func InlineIntCode(n int64) uint32 {
	switch {
	case n < -16 || n > 64:
		return 0
	case n >= 0:
		return uint32(CodeZero + n)
	}
	return uint32(CodeZero + 64 - n)
}

// codesByGen gives a special register's code on each generation, or 0 where it has none.
type codesByGen [arch.NumGens]uint8

var specialCodes = [value.NumSpecials]codesByGen{
	//                          gfx6 gfx7 gfx8 gfx9 10   11   12   12.5
	value.VCCLo:             {0, 106, 106, 106, 106, 106, 106, 106, 106},
	value.VCCHi:             {0, 107, 107, 107, 107, 107, 107, 107, 107},
	value.EXECLo:            {0, 126, 126, 126, 126, 126, 126, 126, 126},
	value.EXECHi:            {0, 127, 127, 127, 127, 127, 127, 127, 127},
	value.FlatScratchLo:     {0, 0, 104, 102, 102},
	value.FlatScratchHi:     {0, 0, 105, 103, 103},
	value.XNACKMaskLo:       {0, 0, 0, 104, 104},
	value.XNACKMaskHi:       {0, 0, 0, 105, 105},
	value.TBALo:             {0, 108, 108, 108},
	value.TBAHi:             {0, 109, 109, 109},
	value.TMALo:             {0, 110, 110, 110},
	value.TMAHi:             {0, 111, 111, 111},
	value.M0:                {0, 124, 124, 124, 124, 124, 125, 125, 125}, // from gfx11 on, M0 and NULL trade places
	value.Null:              {0, 0, 0, 0, 0, 125, 124, 124, 124},
	value.FlatScratchBaseLo: {arch.GFX125: 230},
	value.FlatScratchBaseHi: {arch.GFX125: 231},
	value.SharedBase:        {0, 0, 0, 0, 235, 235, 235, 235, 235},
	value.SharedLimit:       {0, 0, 0, 0, 236, 236, 236, 236, 236},
	value.PrivateBase:       {0, 0, 0, 0, 237, 237, 237, 237, 237},
	value.PrivateLimit:      {0, 0, 0, 0, 238, 238, 238, 238, 238},
	value.PopsExitingWaveID: {0, 0, 0, 0, 239, 239},
	value.VCCZ:              {0, 251, 251, 251, 251, 251},
	value.EXECZ:             {0, 252, 252, 252, 252, 252},
	value.SCC:               {0, 253, 253, 253, 253, 253, 253, 253, 253},
	value.LDSDirect:         {0, 254, 254, 254, 254, 254},
}

// SpecialCode returns the code of a special register, or 0 if the generation lacks it.
func SpecialCode(gen arch.Gen, id value.SpecialID) uint32 { return uint32(specialCodes[id][gen]) }

// IsRetired reports whether a special register decodes on a processor although it is not legal there.
func IsRetired(cpu *arch.CPU, id value.SpecialID) bool {
	return id == value.LDSDirect && cpu.IsCDNA2()
}

// SpecialAt returns the special register with the given code, if the generation has one.
func SpecialAt(gen arch.Gen, code uint32) value.SpecialID {
	for id := value.VCCLo; id < value.NumSpecials; id++ {
		if uint32(specialCodes[id][gen]) == code && code != 0 {
			return id
		}
	}
	return value.NoSpecial
}
