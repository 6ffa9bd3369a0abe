package jit_test

import (
	"errors"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func TestSelectBlendsLaneMasks(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target isa.Target) {
		b := newBuilder(target)
		out, i := b.Buffer("out"), b.GlobalID(jit.X)
		first, last := b.Compare(i, jit.Eq, num(0)), b.Compare(i, jit.Eq, num(3))
		b.If(b.Select(b.Mask(), b.Compare(i, jit.Lt, num(2)), first, last), func() { b.Store(out.Index(i, 4), num(1)) })
		k, got := build(t, b), make([]uint32, 4)
		run(t, k, len(got), got)
		wantEqual(t, k, got, []uint32{1, 0, 0, 1})
	})
}

func TestAnArgumentThatNoInstructionNamesIsLoaded(t *testing.T) {
	b := newBuilder(isa.GFX900)
	out, lanes, i := b.Buffer("out"), b.Arg("lanes", jit.U64), b.GlobalID(jit.X)
	b.Pin(lanes, operand.VCC)
	b.If(operand.VCC, func() { b.Store(out.Index(i, 4), num(1)) })
	var gpu emulator.Device
	k, buffer := build(t, b), emulator.Upload(&gpu, make([]uint32, 4))
	if _, err := k.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{4}}, buffer, emulator.Value(uint64(5))); err != nil {
		t.Fatal(err, instructions(k))
	}
	wantEqual(t, k, emulator.Download[uint32](buffer), []uint32{1, 0, 1, 0})
}

func TestForIsSignedAndForUIsNot(t *testing.T) {
	b := newBuilder(isa.GFX1100)
	out, minusOne := b.Buffer("out"), b.Mov(b.VGPR(), num(-1))
	for n, c := range []struct {
		loop        func(i, from, limit, step operand.Any, body func())
		from, limit operand.Any
	}{{b.For, num(-2), num(2)}, {b.For, num(0), minusOne}, {b.For, minusOne, num(1)}, {b.ForU, minusOne, num(1)}, {b.ForU, operand.Int(1<<32 - 4), minusOne}} {
		rounds := b.Mov(b.VGPR(), num(0))
		c.loop(b.VGPR(), c.from, c.limit, num(1), func() { b.Add(rounds, rounds, num(1)) })
		b.Store(out.Plus(4*n), rounds)
	}
	k, got := build(t, b), make([]uint32, 5)
	run(t, k, 1, got)
	wantEqual(t, k, got, []uint32{4, 0, 2, 0, 3})
}

func TestTooManyFarBranchesAreRefused(t *testing.T) {
	const most = 7167
	for _, n := range []int{most, most + 1} {
		b := bare(isa.GFX900)
		b.SetPosition("far", 1)
		labels := make([]jit.Label, n)
		for i := range labels {
			labels[i] = b.Label()
			b.S_CBRANCH_SCC0(labels[i])
		}
		for range 1 << 15 {
			b.S_NOP(0)
		}
		for _, l := range labels {
			b.Bind(l)
			b.S_NOP(0)
		}
		if _, err := b.Build(); (err != nil) != (n > most) || err != nil && !errors.Is(err, jit.ErrLimit) {
			t.Errorf("%d branches: %v", n, err)
		}
	}
}
