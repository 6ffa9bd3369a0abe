package emulator_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// Any code runs under any rules, in any order and with a profile, and ends with a fault at worst. The check of the same
// code without a run names only instructions that it has.
func FuzzChecks(f *testing.F) {
	var generators []*fuzz.Generator
	for i, target := range listedTargets {
		b := jit.New(jit.Config{Target: target, Name: "k"})
		id := b.WorkitemID(jit.X)
		out, lds := b.Buffer("out").Index(id, 4), b.LDS(1024, 4).Index(id, 4)
		b.Store(lds, id)
		b.Barrier()
		b.If(b.Compare(id, jit.Lt, operand.Int(9)), func() { b.Atomic(jit.AtomicAdd, jit.Off, out, b.Load(b.VGPR(), lds)) })
		f.Add(uint8(i), "all,-waits, +lds-wait", []byte{}, must.Get(b.Build()).Code)
		f.Add(uint8(i), "", []byte(strings.Repeat(target.String(), 10)), []byte{})
		generators = append(generators, generatorFor(f, target))
	}
	f.Fuzz(func(t *testing.T, which uint8, list string, choices, rest []byte) {
		g := generators[int(which)%len(generators)]
		rules, err := emulator.ParseRules(list)
		if again, _ := emulator.ParseRules(rules.String()); err == nil && again != rules {
			t.Errorf("%q does not come back from %q", list, rules)
		}
		var code []byte
		for chunk := range slices.Chunk(choices[:min(len(choices), 512)], 32) {
			code = g.FromBytes(chunk).Append(code)
		}
		code = append(code, rest[:len(rest)&^3]...)
		hazards, _ := jit.CheckWith(g.Target(), code, rules)
		for _, h := range hazards {
			if !bytes.HasPrefix(code[h.Offset:], h.Inst.Append(nil)) {
				t.Errorf("%v is not in the code", h)
			}
		}
		dev, p := load(t, wrap(t, g.Target(), code, 4))
		l := emulator.Launch{
			Grid: [3]int{100}, Group: [3]int{70}, Args: []emulator.Arg{dev.Alloc(4096)}, Skip: emulator.CheckUninitialized,
			Rules: rules, MaxSteps: 300, Shuffle: uint64(which >> 6), Profile: new(emulator.Profile),
		}
		stats, err := p.Run(t.Context(), l)
		if err != nil && (!errors.As(err, new(*emulator.Fault)) || strings.Contains(err.Error(), "%!")) {
			t.Fatalf("% x on %v: %v", code, g.Target(), err)
		}
		total := uint64(0)
		for _, s := range l.Profile.Samples {
			total += s.Runs
		}
		if err == nil && total != stats.Instructions {
			t.Errorf("the profile has %d instructions of %d", total, stats.Instructions)
		}
	})
}
