package engine

import (
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/symbolic"
	"github.com/amdgpu/amdgpu/internal/core/table"
)

func sizeCounted(x *inst, o *layout.Operand) int { return o.Sizing.Regs(x.bits[0]) }

func checkBufferAddr64(x *inst) string {
	if x.mod(table.KeyAddr64) != 0 && x.mod(table.KeyIdxen)|x.mod(table.KeyOffen) != 0 {
		return x.blameModifier(x.modifierFor(table.KeyAddr64), "excludes idxen and offen")
	}
	return ""
}

func ruleScaleOffset(x *inst) string {
	if x.mod(table.KeyScaleOffset) == 0 {
		return ""
	}
	if addr := x.role("addr"); addr != nil && x.plainValue(addr).Count() == 1 {
		return ""
	}
	return x.blameModifier(x.modifierFor(table.KeyScaleOffset), "needs a 32-bit offset in a VGPR to scale")
}

func ruleHintScope(x *inst) string {
	if hint := x.modifierFor(table.KeyTh); hint != nil && !symbolic.HintFitsScope(hint.Kind, hint.Get(&x.bits), x.mod(table.KeyScope)) {
		return x.blameModifier(hint, wrongScope)
	}
	return ""
}

const wrongScope = "does not go with this scope"

func ruleCompressedPairs(x *inst) string {
	sources := x.shape.Operands[1:]
	for i := 0; i < len(sources); i += 2 {
		if x.bits.Has(sources[i].Enable) != x.bits.Has(sources[i+1].Enable) {
			return x.blame(sources[i+1], "must be the same as the source before it: a compressed export sends both halves of a register")
		}
	}
	return ""
}
