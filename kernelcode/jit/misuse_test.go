package jit_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/test/monkey"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/emulator/profile"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

func misuse(t *testing.T, c jit.Config, m *monkey.Monkey) {
	b := jit.New(c)
	failedAtOnce := b.Err() != nil
	m.Note(math.MinInt, math.MaxInt, -1, 0, 256, 3, 16, 4, 2, 1, "", "a\n", "%d", "%v %x", "name", &jit.Data{Name: "data", Size: 4}, b.Label(),
		jit.Offset(-4), jit.Clamp(), jit.OffEn(), jit.Offset(4), jit.Flat.At(operand.VRange(0, 1)), jit.Scratch.At(num(0)), b.LDS(64, 4), b.Buffer("buffer"),
		encoding.VOP3{Op: isa.V_ADD_F32}, encoding.SOPP{Op: isa.S_BRANCH}, encoding.SOPK{Op: isa.S_MOVK_I32}, encoding.VOPD{}, encoding.FLAT{},
		newBuilder(isa.GFX900).VGPR(), operand.V(-1), operand.V(255), operand.VRange(1, 40), operand.SRange(1, 2), operand.S(105), operand.TTMP(0),
		operand.Null, operand.SharedBase, operand.M0, operand.EXEC, operand.VCC, operand.SCC, operand.Neg(operand.V(0)), operand.Lit32(1),
		operand.F16(1), operand.F32(0.1), operand.F64(0.1), operand.Int(math.MinInt64), num(-1), num(0), num(7), b,
		b.Compare(b.LaneID(), jit.Lt, num(3)), b.Mov(b.SGPRs(2), num(1)), b.Mov(b.VGPRs(2), num(1)), b.WorkgroupID(jit.X), b.WorkitemID(jit.X))
	m.Failed = func() bool { return !failedAtOnce && b.Err() != nil }
	m.Play(b, b, b, b, b, b, jit.Address{}, jit.Resource{})
	var placed *jit.Error
	switch k, err := b.Build(); {
	case err == nil && c.Hazards != jit.IgnoreHazards:
		if hazards, err := jit.Check(k.Target, k.Code); err != nil || len(hazards) > 0 {
			t.Errorf("%v: %v %v after %v\n%s", c.Target, hazards, err, m.Calls, instructions(k))
		}
		fallthrough
	case err == nil:
		if _, err := jit.Listing(k); err != nil {
			t.Errorf("%v: %v after %v", c.Target, err, m.Calls)
		}
		runMisused(t, k)
	case errors.As(err, &placed) && placed.Position.Line == 0 && placed.Position.File == "":
		t.Errorf("%v: %v has no position, after %v", c.Target, err, m.Calls)
	}
	again := monkey.New(monkey.Script(uint64(len(m.Calls)), 1)) // on a Builder that has built
	again.Note(b)
	again.Play(b)
}

// runMisused runs two work-groups of several waves, with printing, the check for races and a profile.
func runMisused(t *testing.T, k *jit.Kernel) {
	var gpu emulator.Device
	var args []any
	for _, a := range k.Metadata.Args {
		if a.ValueKind == "global_buffer" {
			args = append(args, gpu.Alloc(1024))
		} else if !strings.HasPrefix(a.ValueKind, "hidden") {
			args = append(args, emulator.Bytes(make([]byte, a.Size), 1))
		}
	}
	l := emulator.Launch{Grid: [3]int{100}, Group: [3]int{70}, MaxSteps: 300, Output: io.Discard, Profile: new(emulator.Profile)}
	stats, err := k.Emulate(t.Context(), &gpu, l, args...)
	if err != nil && !errors.As(err, new(*emulator.Fault)) && !errors.Is(err, emulator.ErrLaunch) && !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("%v\n%s", err, instructions(k))
	} else if err != nil {
		return
	}
	var file bytes.Buffer
	written := profile.Write(&file, l.Profile)
	p, err := pprof.Parse(&file)
	if err = errors.Join(written, err); err != nil {
		t.Fatal(err)
	}
	total := uint64(0)
	for _, s := range p.Sample {
		total += uint64(s.Value[0])
	}
	if total != stats.Instructions {
		t.Errorf("the profile has %d instructions of %d\n%s", total, stats.Instructions, instructions(k))
	}
}

func misuseWith(t *testing.T, which uint16, script []byte) {
	n := int(which / 4)
	c := jit.Config{Target: targets[n%len(targets)], Name: "monkey"}
	if all := isa.Targets(); which%4 == 0 {
		c = jit.Config{Target: all[n%len(all)], Name: "monkey", Hazards: jit.HazardMode(n / len(all) % 3), Version: object.Version(n / len(all) % 7)}
	}
	monkey.Persist(script, func(m *monkey.Monkey) { misuse(t, c, m) })
}

func TestMisuseNeverPanics(t *testing.T) {
	for seed := range uint64(250) {
		misuseWith(t, uint16(seed*163), monkey.Script(seed, 5))
	}
}

func FuzzMisuse(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(uint16(4*seed+1), monkey.Script(seed, 16))
	}
	f.Fuzz(misuseWith)
}
