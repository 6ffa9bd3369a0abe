package emulator

import "github.com/amdgpu/amdgpu/isa"

func (t *translator) matrix() bool                         { return t.in.op.Is(isa.Matrix) }
func (t *translator) scaledConversion() bool               { return false }
func (t *translator) miniFloatKernel(isa.Op, *part) kernel { return nil }
