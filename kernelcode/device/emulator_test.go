package device_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func emulated(t testing.TB, target isa.Target) *device.Device {
	dev, err := device.Emulator(target)
	ok(t, err)
	t.Cleanup(func() { ok(t, dev.Close()) })
	return dev
}

func TestAFaultNamesItsLine(t *testing.T) {
	dev := emulated(t, isa.GFX1100)
	err := loadBuilt(t, dev, jit.Config{}, step).Launch(t.Context(), "k", items(2), must.Get(dev.Alloc(4)), 1)
	refused(t, err, emulator.ErrOutOfBounds, "kernels_test.go:")
}

func TestAStreamsFailureIsNeverLost(t *testing.T) {
	dev := emulated(t, isa.GFX90A)
	m, s := loadBuilt(t, dev, jit.Config{}, step), must.Get(dev.NewStream())
	small, x := must.Get(dev.Alloc(4)), must.Get(dev.Alloc(4))
	ok(t, s.Launch(m, "k", items(2), small, 1))
	ok(t, s.Launch(m, "k", items(1), x, 1))
	_, err := device.Download[uint32](x)
	for _, err := range []error{err, m.Launch(t.Context(), "k", items(1), x, 1), s.Launch(m, "k", items(1), x, 1)} {
		refused(t, err, emulator.ErrOutOfBounds, "an earlier launch")
	}
	refused(t, s.Wait(t.Context()), emulator.ErrOutOfBounds, "")
	ok(t, s.Launch(m, "k", items(1), x, 5))
	ok(t, s.Wait(t.Context()))
	holds(t, x, []uint32{5})

	ok(t, s.Launch(m, "k", items(2), small, 1))
	refused(t, s.Close(), emulator.ErrOutOfBounds, "")
}

func TestAKernelThatNeverEndsCanBeLeft(t *testing.T) {
	started := make(chan struct{}, 1)
	dev, err := device.EmulatorFunc(isa.GFX900, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		started <- struct{}{}
		l.MaxSteps = 1 << 62
		_, err := p.Run(ctx, l)
		return err
	})
	ok(t, err)
	m, s := must.Get(dev.Load(withMetadata(t, isa.GFX900, "k: s_endpgm", "k: s_branch k"))), must.Get(dev.NewStream())
	for _, wait := range []func(context.Context) error{
		func(ctx context.Context) error { return m.Launch(ctx, "k", items(1), int32(0)) },
		func(ctx context.Context) error { return errors.Join(s.Launch(m, "k", items(1), int32(0)), s.Wait(ctx)) },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-started
			cancel()
		}()
		refused(t, wait(ctx), context.Canceled, "")
	}
	ok(t, dev.Close())
}

func TestClosingWhileTiming(t *testing.T) {
	dev := emulated(t, isa.GFX900)
	s, other := must.Get(dev.NewStream()), must.Get(dev.NewStream())
	_, err := s.Time(t.Context(), nil)
	if err == nil {
		t.Error("a nil function is timed")
	}
	_, err = s.Time(t.Context(), s.Close)
	refused(t, err, device.ErrClosed, "")
	_, err = other.Time(t.Context(), dev.Close)
	refused(t, err, device.ErrClosed, "")
}

func TestConstructorsAndDestructorsRun(t *testing.T) {
	runs := 0
	dev := must.Get(device.EmulatorFunc(isa.GFX900, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		runs++
		_, err := p.Run(ctx, l)
		return err
	}))
	for kind, want := range map[string][2]int{"normal": {0, 0}, "init": {1, 1}, "fini": {0, 1}} {
		runs = 0
		m := must.Get(dev.Load(withMetadata(t, isa.GFX900, ".args: [{.offset: 0, .size: 4, .value_kind: by_value}]", ".kind: "+kind)))
		loaded := runs
		if ok(t, m.Unload()); [2]int{loaded, runs} != want {
			t.Errorf("%s: %d runs after loading and %d after unloading, want %d", kind, loaded, runs, want)
		}
	}
}

func TestTargetsThatADeviceTakes(t *testing.T) {
	for name, objects := range map[string]string{
		"gfx90a:sramecc+:xnack-": "gfx90a gfx90a:xnack- gfx90a:sramecc+ !gfx90a:xnack+ !gfx90a:sramecc- !gfx908 !gfx9-generic !gfx9-4-generic",
		"gfx90a":                 "gfx90a:xnack+ gfx90a:xnack-",
		"gfx90c":                 "gfx9-generic !gfx900 !gfx9-4-generic",
		"gfx950":                 "gfx9-4-generic !gfx942 !gfx9-generic",
		"gfx1036":                "gfx10-3-generic gfx1036:wave64 !gfx1030 !gfx11-generic",
		"gfx1151":                "gfx11-generic !gfx12-generic",
		"gfx1201":                "gfx12-generic !gfx1200",
	} {
		dev := emulated(t, must.Get(isa.ParseTarget(name)))
		for _, word := range strings.Fields(objects) {
			target, isWrong := strings.CutPrefix(word, "!")
			_, err := dev.Load(build(t, jit.Config{Target: must.Get(isa.ParseTarget(target)), Version: object.V6}, step).Object)
			if isWrong && !errors.Is(err, device.ErrTarget) || !isWrong && err != nil {
				t.Errorf("%s on %s: %v", target, name, err)
			}
		}
	}
	_, err := device.Emulator(0)
	refused(t, err, device.ErrTarget, "")
	_, err = device.Emulator(isa.GFX700)
	refused(t, err, errors.ErrUnsupported, "gfx700")
}

// Whichever call comes first, the other succeeds or says what has ended.
func TestConcurrentEnds(t *testing.T) {
	object := build(t, jit.Config{Target: isa.GFX900}, step).Object
	for range 50 {
		dev := emulated(t, isa.GFX900)
		m, s := must.Get(dev.Load(object)), must.Get(dev.NewStream())
		x, y, z := must.Get(dev.Alloc(4)), must.Get(dev.Alloc(4)), must.Get(dev.Alloc(4))
		var wg sync.WaitGroup
		for _, call := range []func() error{
			func() error { return errors.Join(s.Launch(m, "k", items(1), x, 1), s.Wait(t.Context())) },
			func() error { return m.Launch(t.Context(), "k", items(1), y, 1) },
			func() error { return device.Write(z, []uint32{1}) },
			x.Free, y.Free, z.Free, m.Unload, s.Close, dev.Close,
		} {
			wg.Add(1)
			go func() {
				defer wg.Done()
				if err := call(); err != nil && !errors.Is(err, device.ErrClosed) {
					t.Error(err)
				}
			}()
		}
		wg.Wait()
	}
}
