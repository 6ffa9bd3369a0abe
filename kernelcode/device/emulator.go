package device

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// emulatorMemory bounds the emulator's buffers, since a Go program does not survive an allocation that fails.
const emulatorMemory = min(8<<30, math.MaxInt/2)

// Emulator returns a device that runs kernels for a target on the CPU, with all the checks of package emulator.
// A kernel that goes wrong ends with an [*emulator.Fault].
func Emulator(t isa.Target) (*Device, error) {
	return EmulatorFunc(t, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		_, err := p.Run(ctx, l)
		return err
	})
}

// EmulatorFunc is [Emulator] with a function of yours around each launch, which must call p.Run. It gives access to
// the rest of package emulator: the function can change l, for example to skip a check, to trace or to profile, and
// it gets the Stats that p.Run returns. Each stream calls it from a goroutine of its own. It must not call the
// device.
func EmulatorFunc(t isa.Target, run func(ctx context.Context, p *emulator.Program, l emulator.Launch) error) (*Device, error) {
	if !t.Valid() {
		return nil, fmt.Errorf("%w: %v is not a target", ErrTarget, t)
	}
	if err := emulator.Supported(t); err != nil {
		return nil, err
	}
	return New(&emulatorDriver{target: t, run: run}), nil
}

type emulatorDriver struct {
	device emulator.Device
	target isa.Target
	run    func(context.Context, *emulator.Program, emulator.Launch) error
	used   atomic.Int64
}

func (e *emulatorDriver) Info() Info {
	return Info{Name: "emulator", Target: e.target, Memory: emulatorMemory}
}

func (e *emulatorDriver) Close() error { return nil }

func (e *emulatorDriver) Alloc(size int) (Memory, error) {
	for {
		used := e.used.Load()
		if int64(size) > emulatorMemory-used {
			return nil, fmt.Errorf("%w: the emulator has %d MiB, of which %d are in use", ErrMemory, emulatorMemory>>20, used>>20)
		}
		if e.used.CompareAndSwap(used, used+int64(size)) {
			return newEmulatedMemory(e, e.device.Alloc(size)), nil
		}
	}
}

type emulatedMemory struct {
	driver  *emulatorDriver
	buffer  *emulator.Buffer // nil once it is freed, so that a Buffer that is kept does not keep the bytes
	address uint64
}

func newEmulatedMemory(e *emulatorDriver, b *emulator.Buffer) Memory {
	return &emulatedMemory{e, b, b.Address()}
}

func (m *emulatedMemory) Address() uint64 { return m.address }

func (m *emulatedMemory) Read(dst []byte, offset int) error {
	copy(dst, m.buffer.Bytes()[offset:])
	return nil
}

func (m *emulatedMemory) Write(src []byte, offset int) error {
	copy(m.buffer.Bytes()[offset:], src)
	return nil
}

func (m *emulatedMemory) Free() error {
	m.driver.used.Add(-int64(len(m.buffer.Bytes())))
	m.buffer.Free()
	m.buffer = nil
	return nil
}

func (e *emulatorDriver) Load(file *object.File) (Program, error) {
	p, err := e.device.LoadParsed(file)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrObject, err)
	}
	return e.start(p, file)
}

func (e *emulatorDriver) loadCompiled(c Compiled, file *object.File) (Program, error) {
	p, err := c.Load(&e.device)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrObject, err)
	}
	return e.start(p, file)
}

type emulatedProgram struct {
	driver  *emulatorDriver
	program *emulator.Program
	kernels []object.Kernel
}

func (e *emulatorDriver) start(loaded *emulator.Program, file *object.File) (Program, error) {
	kernels, _ := file.Kernels() // the device has read them
	p := &emulatedProgram{e, loaded, kernels}
	if err := p.runAll("init"); err != nil {
		loaded.Unload()
		return nil, err
	}
	return p, nil
}

// runAll runs the constructors or the destructors of the variables, with one work-item, as HIP does.
func (p *emulatedProgram) runAll(kind string) error {
	for _, k := range p.kernels {
		if k.Metadata != nil && k.Metadata.Kind == kind {
			one := [3]int{1, 1, 1}
			if err := p.driver.run(context.Background(), p.program, emulator.Launch{Kernel: k.Name, Grid: one, Group: one}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *emulatedProgram) Run(ctx context.Context, d *Dispatch) error {
	l := emulator.Launch{Kernel: d.Kernel.Name, Grid: d.Grid, Group: d.Group, DynamicLDS: d.DynamicLDS}
	if hasDynamicStack(d.Kernel) {
		l.StackSize = StackSize - int(d.Kernel.Descriptor.PrivateSegmentFixedSize)
	}
	for i := range d.Kernel.Metadata.Args {
		if a := &d.Kernel.Metadata.Args[i]; !launch.IsHidden(a) {
			l.Args = append(l.Args, emulator.Bytes(d.Args[a.Offset:][:a.Size], 1))
		}
	}
	return p.driver.run(ctx, p.program, l)
}

func (p *emulatedProgram) Variable(name string) (Memory, error) {
	b, err := p.program.Variable(name)
	if err != nil {
		return nil, err
	}
	return newEmulatedMemory(p.driver, b), nil
}

func (p *emulatedProgram) Unload() error {
	defer p.program.Unload()
	return p.runAll("fini")
}
