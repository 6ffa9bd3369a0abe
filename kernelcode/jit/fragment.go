package jit

import (
	"errors"

	"github.com/amdgpu/amdgpu/internal/machine/divergence"
	"github.com/amdgpu/amdgpu/internal/machine/lower"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
)

// fragmenter is a [Builder] as package program ends it. Its method is none of the Builder's own.
type fragmenter Builder

// Fragment runs the passes that need not know the code around the program, and closes the builder.
func (x *fragmenter) Fragment() (mir.Fragment[Data], error) {
	b := (*Builder)(x)
	if b.work == nil {
		return mir.Fragment[Data]{}, errors.New("inserted code has called Build, which is for whole kernels")
	}
	defer b.recycle()
	f := b.f
	f.Run(
		mir.Pass{Name: "finish", Run: b.finishFragment},
		mir.Pass{Name: "divergence", Run: divergence.Run},
		mir.Pass{Name: "lower", Run: lower.Run},
	)
	if f.Failed() {
		return mir.Fragment[Data]{}, b.Err()
	}
	fragment := mir.Fragment[Data]{Func: new(mir.Func), Data: b.data}
	f.CopyTo(fragment.Func)
	// finishFragment's s_endpgm is the last before the exit. Where a wave without lanes skips to the exit, another follows that.
	for i := len(f.Code) - 1; ; i-- {
		if f.Code[i].IsReal() {
			if fragment.Code[i].Kind = mir.Dead; i < int(f.Labels[f.Exit].At) {
				break
			}
		}
	}
	calls := b.calls // so that the fragment does not keep the whole builder
	fragment.Locator = &calls
	return fragment, nil
}

// finishFragment is finish for code that has no prologue, and whose lanes all go on after it.
func (b *Builder) finishFragment(f *mir.Func) {
	b.resume(0)
	for _, in := range b.abi.inputs {
		if !in.IsZero() {
			b.failfAt(b.virtual(in).Site, "inserted code has no prologue to give it ids, sizes, arguments or scratch memory (read the kernel's registers)")
		}
	}
	if len(b.abi.args) > 0 || b.abi.lds > 0 || b.abi.scratch > 0 {
		b.failfAt(int32(len(b.calls.sites)-1), "inserted code cannot add arguments, LDS or scratch memory to a kernel (use Data)")
	}
	if len(b.messages) > 0 {
		b.failfAt(b.messages[0].site, "inserted code cannot use Printf or Assert, which a code object does not hold (store to a Data, or use S_TRAP)")
	}
	b.checkWrites()
	b.checkScalings()
	end := b.newLabel()
	for i := range f.Code {
		if x := &f.Code[i]; x.Kind == mir.Jump && x.Ref == f.Exit {
			x.Ref = end
			f.Use(x.Site, end)
		}
	}
	f.Labels[f.Exit].Used, f.Regs.WritesM0 = false, true
	b.bind(end)
	b.op(isa.S_ENDPGM) // without it the lanes would stay off at the labels before it
	if !f.Failed() {
		b.closeLabels()
	}
}
