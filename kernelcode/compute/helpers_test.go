package compute_test

import (
	"context"
	"errors"
	"flag"
	"log"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

var everyTarget = flag.Bool("targets", false, "run on every processor and wave size, and not on one of each kind")

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true"), flag.Set("rapid.checks", "60")); err != nil {
		log.Fatal(err)
	}
	if flag.Parse(); flag.Lookup("test.bench").Value.String() == "" {
		mir.VerifyPasses = true
		compute.VerifyPasses()
	}
	m.Run()
}

type (
	builder = *compute.Builder
	value   = compute.Value
)

func num(n int) value { return compute.Int(int64(n)) }

func wave64(t isa.Target) isa.Target {
	wide, _ := t.WithWaveSize(64)
	return wide
}

func targets() (all []isa.Target) {
	if !*everyTarget {
		return []isa.Target{
			isa.GFX803, isa.GFX900, isa.GFX908, isa.GFX90A, isa.GFX942, isa.GFX950,
			isa.GFX1030, wave64(isa.GFX1030), isa.GFX1100, wave64(isa.GFX1100), isa.GFX1201, wave64(isa.GFX1201),
		}
	}
	for _, p := range isa.Targets() {
		for _, lanes := range p.WaveSizes() {
			if t, _ := p.WithWaveSize(lanes); jit.New(jit.Config{Target: t, Name: "k"}).Err() == nil {
				all = append(all, t)
			}
		}
	}
	return all
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func build(t failer, c jit.Config, body func(k builder)) *jit.Kernel {
	t.Helper()
	c.Name = "k"
	k := compute.New(c)
	body(k)
	kernel, err := k.Build()
	if err != nil {
		t.Fatalf("%v: %v", c.Target, err)
	}
	return kernel
}

// run launches a kernel in the emulator, with all of its checks. It returns the lines that each work-item prints.
func run(t failer, kernel *jit.Kernel, gpu *emulator.Device, items int, args ...any) map[int][]string {
	t.Helper()
	var output strings.Builder
	if _, err := kernel.Emulate(context.Background(), gpu, emulator.Launch{Grid: [3]int{items}, Output: &output}, args...); err != nil {
		t.Fatalf("%v: %v", kernel.Target, err)
	}
	lines := map[int][]string{}
	for _, match := range printedLine.FindAllStringSubmatch(output.String(), -1) {
		id, _ := strconv.Atoi(match[1])
		lines[id] = append(lines[id], match[2])
	}
	return lines
}

var printedLine = regexp.MustCompile(`(?m)^\w+_test\.go:\d+: work-item (\d+),0,0: (.*)$`)

// each returns the word that a function computes for each work-item, from its id.
func each(t failer, c jit.Config, items int, f func(k builder, id value) value) []uint32 {
	t.Helper()
	kernel := build(t, c, func(k builder) {
		out, id := k.Buffer("out", compute.U32), k.GlobalID(compute.X)
		k.Store(out, id, f(k, id).As(compute.U32))
	})
	var gpu emulator.Device
	out := emulator.Upload(&gpu, make([]uint32, items))
	run(t, kernel, &gpu, items, out)
	return emulator.Download[uint32](out)
}

func wantEach(t *testing.T, what string, c jit.Config, items int, f func(k builder, id value) value, want func(id int) int) {
	t.Helper()
	for id, got := range each(t, c, items, f) {
		if got != uint32(want(id)) {
			t.Errorf("%s on %v: work-item %d has %d, want %d", what, c.Target, id, int32(got), want(id))
			return
		}
	}
}
