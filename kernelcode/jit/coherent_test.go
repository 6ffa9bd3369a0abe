package jit_test

import (
	"errors"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// On many targets a coherent access is the same instruction as a plain one, so only the builder can tell the emulator.
func TestCoherentAccessesDoNotRace(t *testing.T) {
	global := func(b *jit.Builder, out jit.Address, within jit.Scope) {
		b.Store(out.Coherent(within), b.GlobalID(jit.X))
	}
	inLDS := func(b *jit.Builder, out jit.Address, within jit.Scope) {
		flag := b.LDS(4, 4).Coherent(within)
		b.Store(flag, b.GlobalID(jit.X))
		b.Store(out.Index(b.GlobalID(jit.X), 4), b.Load(b.VGPR(), flag))
	}
	for _, target := range []isa.Target{isa.GFX900, isa.GFX942, isa.GFX1100, isa.GFX1201} {
		for i, c := range []struct {
			body   func(b *jit.Builder, out jit.Address, within jit.Scope)
			within jit.Scope
			groups int
			want   error
		}{
			{global, jit.Device, 2, nil},
			{global, jit.Workgroup, 1, nil},
			{global, jit.Workgroup, 2, emulator.ErrRace},
			{global, 0, 1, emulator.ErrRace},
			{inLDS, jit.Workgroup, 2, nil},
			{inLDS, 0, 2, emulator.ErrRace},
		} {
			b := newBuilder(target)
			c.body(b, b.Buffer("out"), c.within)
			var gpu emulator.Device
			l := emulator.Launch{Grid: [3]int{128 * c.groups}, Group: [3]int{128}}
			if _, err := build(t, b).Emulate(t.Context(), &gpu, l, gpu.Alloc(1024)); !errors.Is(err, c.want) {
				t.Errorf("case %d on %v: got %v, want %v", i, target, err, c.want)
			}
		}
	}
}
