package device_test

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/monkey"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// strict holds a device to what it promises a driver. Behind it the emulator runs the start of each launch.
type strict struct {
	device.Driver
	t    *testing.T
	open atomic.Int32
}

func strictDevice(t *testing.T) *device.Device {
	return device.New(&strict{t: t, Driver: must.Get(device.EmulatorFunc(isa.GFX900, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		l.Grid, l.MaxSteps = l.Group, 200
		_, err := p.Run(ctx, l)
		return err
	})).Driver()})
}

func (d *strict) Close() error {
	if d.open.Load() != 0 {
		d.t.Errorf("the driver is closed with %d things left", d.open.Load())
	}
	return d.Driver.Close()
}

// A loan is something that the driver has handed out.
type loan struct {
	driver *strict
	ended  atomic.Bool
}

func (d *strict) lend() *loan {
	d.open.Add(1)
	return &loan{driver: d}
}

func (l *loan) use(isSound bool, what any) {
	if l.ended.Load() || !isSound {
		l.driver.t.Errorf("the driver gets %+v; after the end: %v", what, l.ended.Load())
	}
}

func (l *loan) end() {
	l.use(true, "a second end")
	l.ended.Store(true)
	l.driver.open.Add(-1)
}

type strictMemory struct {
	device.Memory
	*loan
	size int
}

func (d *strict) Alloc(size int) (device.Memory, error) {
	m, err := d.Driver.Alloc(size)
	if err != nil {
		return nil, err
	}
	return strictMemory{m, d.lend(), size}, nil
}

func (m strictMemory) Read(dst []byte, offset int) error {
	m.use(offset >= 0 && offset+len(dst) <= m.size, "a read")
	return m.Memory.Read(dst, offset)
}

func (m strictMemory) Write(src []byte, offset int) error {
	m.use(offset >= 0 && offset+len(src) <= m.size, "a write")
	return m.Memory.Write(src, offset)
}

func (m strictMemory) Free() error {
	m.end()
	return m.Memory.Free()
}

type strictProgram struct {
	device.Program
	*loan
}

func (d *strict) Load(file *object.File) (device.Program, error) {
	p, err := d.Driver.Load(file)
	if err != nil {
		return nil, err
	}
	return strictProgram{p, d.lend()}, nil
}

func (p strictProgram) Run(ctx context.Context, d *device.Dispatch) error {
	isSound := d.DynamicLDS >= 0 && d.DynamicLDS <= 64<<10 && d.Group[0]*d.Group[1]*d.Group[2] <= 1024
	for axis, n := range d.Group {
		isSound = isSound && n >= 1 && n <= min(d.Grid[axis], 1024) && int64(d.Grid[axis]) < 1<<32
	}
	p.use(isSound, d)
	return p.Program.Run(ctx, d)
}

func (p strictProgram) Unload() error {
	p.end()
	return p.Program.Unload()
}

func withVariable(b *jit.Builder) {
	b.Store(b.Data(&jit.Data{Name: "variable", Size: 8, Writable: true}), b.Load(b.VGPR(), b.Buffer("x")))
}

func FuzzLoad(f *testing.F) {
	f.Add(build(f, jit.Config{Target: isa.GFX900}, step).Object)
	f.Add(build(f, jit.Config{Target: isa.GFX900, Version: object.V2}, withVariable).Object)
	f.Add(withMetadata(f, isa.GFX900))
	f.Fuzz(func(t *testing.T, data []byte) {
		// The limits allow an image of a gigabyte, which is slow to clear.
		if file, err := object.Parse(data); err == nil && isLarge(file) {
			return
		}
		dev := strictDevice(t)
		m, err := dev.Load(data)
		known(t, err, device.ErrObject, device.ErrTarget, device.ErrLaunch)
		if err == nil {
			x := must.Get(dev.Alloc(8))
			for _, name := range m.Kernels() {
				for _, args := range [][]any{{x, 1}, {x}, {int32(1)}} {
					known(t, m.Launch(t.Context(), name, items(1), args...), device.ErrLaunch, errors.ErrUnsupported)
				}
			}
			if v, err := m.Variable("variable"); err == nil {
				_, err = device.Download[uint8](v)
				ok(t, err)
			}
		}
		known(t, dev.Close(), device.ErrLaunch)
	})
}

func isLarge(file *object.File) bool {
	isSlow := func(n uint64) bool { return n > 1<<20 && n <= 1<<30 }
	return slices.ContainsFunc(file.Sections, func(s object.Section) bool { return isSlow(s.Align) || isSlow(s.Size) }) ||
		slices.ContainsFunc(file.Segments, func(p elf.ProgHeader) bool { return isSlow(p.Vaddr + p.Memsz) })
}

// known fails unless an error is nil, a kernel's fault or of one of the kinds.
func known(t *testing.T, err error, kinds ...error) {
	t.Helper()
	if err != nil && !errors.As(err, new(*emulator.Fault)) && !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
		t.Fatal(err)
	}
}

// A user offers a monkey the generic functions, and launches whose sizes it can choose.
type user struct {
	t   *testing.T
	dev *device.Device
}

func (u user) Upload(values []uint16) (*device.Buffer, error) { return device.Upload(u.dev, values) }

func (u user) Copy(b *device.Buffer, values []uint16) error {
	if err := device.Write(b, values); err != nil {
		return err
	}
	got, err := device.Download[uint16](b)
	if err == nil && !slices.Equal(got[:len(values)], values) {
		u.t.Errorf("%v comes back as %v", values, got)
	}
	return errors.Join(err, device.Read(b, make([]float64, len(values))))
}

func (user) Sizes(x, y, z, groupX, groupY, lds int) device.Launch {
	return device.Launch{Grid: [3]int{x, y, z}, Group: [3]int{groupX, groupY}, DynamicLDS: lds}
}

func (user) Args(b *device.Buffer, x any) []any { return []any{b, x} }

// Whatever is called, nothing hangs, and the driver gets only what has been checked.
func FuzzMisuse(f *testing.F) {
	for seed := range uint64(30) {
		f.Add(monkey.Script(seed, 24))
	}
	kernel, other := build(f, jit.Config{Target: isa.GFX900}, step), build(f, jit.Config{Target: isa.GFX900}, withVariable)
	foreign := must.Get(emulated(f, isa.GFX900).Alloc(4))
	f.Fuzz(func(t *testing.T, script []byte) {
		dev, m := strictDevice(t), monkey.New(script)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		u, module, s, x := user{t, dev}, must.Get(dev.Load(kernel.Object)), must.Get(dev.NewStream()), must.Get(dev.Alloc(256))
		m.Note(ended, t.Context(), t.Context(), kernel, (*jit.Kernel)(nil), kernel.Object[:100], other.Object, "x", "variable", "", "k", u, dev, must.Get(dev.Load(other.Object)), module, s, x,
			math.MinInt, math.MaxInt, -1, 1<<16+1, 1024, 4, 64, 0, 1, device.Launch{}, items(64), []any{foreign, 1}, []any{x, 1},
			device.LDS(-1), device.LDS(math.MaxInt), device.Address(0), math.NaN(), float32(1), int64(-1), struct{ X []int }{}, struct{ x int32 }{}, [2]uint16{}, true, new(int32), (*int32)(nil))
		m.After = func(c monkey.Call) {
			if text := fmt.Sprint(c.Results[len(c.Results)-1]); strings.Contains(text, "%!") {
				t.Errorf("%s after %v", text, m.Calls)
			}
		}
		m.Play(u, u, dev, module, module, s, s, x)
		known(t, dev.Close())
	})
}
