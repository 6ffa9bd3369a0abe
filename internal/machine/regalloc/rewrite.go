package regalloc

import (
	"github.com/amdgpu/amdgpu/internal/machine/mir"
)

// rewrite encodes the instructions with their physical registers, and drops the copies that have become idle.
func (a *allocator) rewrite() {
	f := a.f
	for i := range f.Code {
		x := &f.Code[i]
		if !x.IsReal() {
			continue
		}
		operands := f.Operands(x)
		for j, v := range operands {
			if v.IsVirtual() {
				operands[j] = f.Regs.Resolve(v)
			}
		}
		if x.Is(mir.Copy) && operands[0] == operands[1] {
			x.Kind = mir.Dead
			continue
		}
		for _, v := range operands {
			if v.IsReg() {
				f.Regs.Reserve(v)
			}
		}
		if x.Is(mir.HasVirtuals) {
			f.Encode(x)
			x.Flags &^= mir.HasVirtuals
		}
	}
	f.Stage = mir.Allocated
	moveShiftAmounts(f)
}
