package device_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/amdgpu/amdgpu/internal/test/hiptest"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/device/hip"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func TestInTheEmulator(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX90A, isa.GFX942, isa.GFX1030, isa.GFX1100, isa.GFX1201} {
		t.Run(target.String(), func(t *testing.T) { suite(t, func() (*device.Device, error) { return device.Emulator(target) }) })
	}
}

func TestOnHIP(t *testing.T) {
	hiptest.Run(t, func(t *testing.T) { suite(t, func() (*device.Device, error) { return hip.Open(0) }) })
}

// suite is what every device must do alike.
func suite(t *testing.T, open func() (*device.Device, error)) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, *device.Device)
	}{
		{"copies", testCopies}, {"arguments", testArguments}, {"grids", testGrids}, {"LDS pointers", testLDSPointers},
		{"variables", testVariables}, {"HIP's kernels", testHIPKernels}, {"OpenCL's kernels", testOpenCLKernels},
		{"four streams", testFourStreams}, {"time and context", testTimeAndContext},
		{"bad objects", testBadObjects}, {"bad launches", testBadLaunches}, {"ends", testEnds},
	} {
		t.Run(test.name, func(t *testing.T) {
			dev, err := open()
			ok(t, err)
			test.run(t, dev)
			ok(t, dev.Close())
		})
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t testing.TB, err, kind error, message string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v; want %q, with %q", err, kind, message)
	}
}

func holds[T device.Number](t testing.TB, b *device.Buffer, want []T) {
	t.Helper()
	got, err := device.Download[T](b)
	if ok(t, err); !slices.Equal(got, want) {
		t.Errorf("the buffer differs (-want +got):\n%s", cmp.Diff(want, got))
	}
}

func filled[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func items(n int) device.Launch { return device.Launch{Grid: [3]int{n}} }

func oneGroup(n int) device.Launch { return device.Launch{Grid: [3]int{n}, Group: [3]int{n}} }

func testCopies(t *testing.T, dev *device.Device) {
	for _, n := range []int{0, 1, 1001, 1<<20 + 3} { // HIP stages small copies, and pins large ones
		values := filled(n, func(i int) uint16 { return uint16(i*i + 1) })
		b := must.Get(device.Upload(dev, values))
		holds(t, b, values)
		ok(t, b.Free())
		holds(t, must.Get(dev.Alloc(2*n)), make([]uint16, n)) // where the other was
	}
	b := must.Get(device.Upload(dev, []int32{1, 2, 3, 4}))
	middle := must.Get(b.Slice(4, 8))
	ok(t, device.Write(middle, []int32{-5}))
	ok(t, loadBuilt(t, dev, jit.Config{}, step).Launch(t.Context(), "k", items(1), must.Get(middle.Slice(4, 4)), 1))
	holds(t, b, []int32{1, -5, 10, 4})

	refused(t, device.Write(middle, []int32{1, 2, 3}), device.ErrRange, "12 bytes, and the buffer 8")
	refused(t, device.Read(middle, make([]uint8, 9)), device.ErrRange, "9 bytes")
	for _, bounds := range [][2]int{{-1, 1}, {0, -1}, {5, 4}, {math.MaxInt, math.MaxInt}} {
		_, err := middle.Slice(bounds[0], bounds[1])
		refused(t, err, device.ErrRange, "in a buffer of 8")
	}
	_, err := device.Download[float64](must.Get(b.Slice(0, 12)))
	refused(t, err, device.ErrRange, "not a whole number of float64")
	_, err = dev.Alloc(-1)
	refused(t, err, device.ErrRange, "-1")
	_, err = dev.Alloc(int(min(2*dev.Info().Memory, math.MaxInt)))
	refused(t, err, device.ErrMemory, "allocating")
	if middle.Free() == nil {
		t.Error("a slice was freed")
	}
}

func testArguments(t *testing.T, dev *device.Device) {
	args := []struct {
		typ   jit.Type
		value any
		want  uint64
	}{
		{jit.I8, -2, 0xfffffffe}, {jit.U16, 0x8000, 0x8000}, {jit.U64, uint64(1 << 63), 1 << 63}, {jit.F16, 1 + 0x1p-11 + 0x1p-30, 0x3c01},
		{jit.I32, int64(-4), 0xfffffffc}, {jit.F32, 2, 0x40000000}, {jit.U8, 255, 255}, {jit.F64, float32(1), 0x3ff << 52},
		{jit.Pointer, device.Address(0), 0},
	}
	out := must.Get(dev.Alloc(8 * (len(args) + 1)))
	values, want := []any{out}, []uint64(nil)
	m := loadBuilt(t, dev, jit.Config{}, func(b *jit.Builder) {
		out := b.Buffer("out")
		for i, a := range args {
			b.Store(out.Plus(8*i), b.Arg(fmt.Sprint("a", i), a.typ))
			values, want = append(values, a.value), append(want, a.want)
		}
		b.Store(out.Plus(8*len(args)), b.Load(b.SGPR(), b.ArgBytes("struct", 12, 32).Plus(8)))
	})
	ok(t, m.Launch(t.Context(), "", items(1), append(values, [3]uint32{1, 2, 3})...))
	holds(t, out, append(want, 3))
	ok(t, loadBuilt(t, dev, jit.Config{}, func(*jit.Builder) {}).Launch(t.Context(), "k", items(1)))
}

// testGrids has each work-item say where it is, and how large it finds its work-group.
func testGrids(t *testing.T, dev *device.Device) {
	where := func(b *jit.Builder) {
		index, word := b.Mov(b.VGPR(), operand.Int(0)), b.Mov(b.VGPR(), b.WorkgroupSize(jit.X))
		for _, axis := range []jit.Axis{jit.Z, jit.Y, jit.X} {
			b.Add(index, b.Mul(index, index, b.GridSize(axis)), b.GlobalID(axis))
			b.Add(word, b.Shl(word, word, operand.Int(4)), b.WorkgroupID(axis))
		}
		b.Atomic(jit.AtomicAdd, jit.Off, b.Buffer("out").Index(index, 4), word)
	}
	for _, c := range []struct {
		grid, group, required, used [3]int
		seen                        int
	}{
		{grid: [3]int{600}, used: [3]int{256, 1, 1}, seen: 256},
		{grid: [3]int{70, 3}, group: [3]int{32, 2}, used: [3]int{32, 2, 1}, seen: 32},
		{grid: [3]int{11, 9, 7}, group: [3]int{8, 5, 3}, used: [3]int{8, 5, 3}, seen: 8},
		{grid: [3]int{5, 9}, group: [3]int{64, 4}, used: [3]int{64, 4, 1}, seen: 5},
		{grid: [3]int{5, 9}, required: [3]int{64, 4, 1}, used: [3]int{64, 4, 1}, seen: 64},
	} {
		x, y, z := c.grid[0], max(c.grid[1], 1), max(c.grid[2], 1)
		out := must.Get(dev.Alloc(4 * (x*y*z + 64)))
		ok(t, loadBuilt(t, dev, jit.Config{WorkgroupSize: c.required}, where).Launch(t.Context(), "k", device.Launch{Grid: c.grid, Group: c.group}, out))
		holds(t, out, append(filled(x*y*z, func(i int) uint32 {
			return uint32(c.seen<<12 | i/x/y/c.used[2]<<8 | i/x%y/c.used[1]<<4 | i%x/c.used[0])
		}), make([]uint32, 64)...))
	}
}

func testLDSPointers(t *testing.T, dev *device.Device) {
	const n = 100
	m := loadBuilt(t, dev, jit.Config{}, func(b *jit.Builder) {
		out, i := b.Buffer("out"), b.WorkitemID(jit.X)
		arrays := []jit.Address{b.LDS(4*n, 4), jit.LDS.At(b.Arg("a", jit.LDSPointer)), jit.LDS.At(b.Arg("b", jit.LDSPointer))}
		for j, array := range arrays {
			b.Store(array.Index(i, 4), b.Shl(b.VGPR(), i, operand.Int(int64(8*j))))
		}
		b.Barrier()
		sum, mirror := b.Mov(b.VGPR(), operand.Int(0)), b.Sub(b.VGPR(), operand.Int(n-1), i)
		for _, array := range arrays {
			b.Add(sum, sum, b.Load(b.VGPR(), array.Index(mirror, 4)))
		}
		b.Store(out.Index(i, 4), sum)
	})
	out := must.Get(dev.Alloc(4 * n))
	ok(t, m.Launch(t.Context(), "k", device.Launch{Grid: [3]int{n}, DynamicLDS: 6}, out, device.LDS(4*n), device.LDS(4*n)))
	holds(t, out, filled(n, func(i int) uint32 { return uint32(n-1-i) * 0x010101 }))

	refused(t, m.Launch(t.Context(), "k", items(n), out, 400, device.LDS(4)), device.ErrLaunch, "pass a device.LDS")
	refused(t, m.Launch(t.Context(), "k", items(n), out, device.LDS(4), device.LDS(1<<20)), device.ErrLimit, `argument 3, "b", does not fit`)
	refused(t, m.Launch(t.Context(), "k", items(n), out, device.LDS(-4), device.LDS(4)), device.ErrLaunch, "-4")
}

func testVariables(t *testing.T, dev *device.Device) {
	total := &jit.Data{Name: "total", Bytes: []byte{5, 0, 0, 0}, Align: 4, Writable: true}
	m := loadBuilt(t, dev, jit.Config{}, func(b *jit.Builder) { b.Atomic(jit.AtomicAdd, jit.Off, b.Data(total), b.GlobalID(jit.X)) })
	v, err := m.Variable("total")
	ok(t, err)
	ok(t, m.Launch(t.Context(), "k", items(10)))
	holds(t, v, []uint32{50})
	ok(t, device.Write(v, []uint32{100}))
	ok(t, m.Launch(t.Context(), "k", items(3)))
	ok(t, loadBuilt(t, dev, jit.Config{}, step).Launch(t.Context(), "k", items(1), v, 1))
	holds(t, v, []uint32{310})

	for _, name := range []string{"none", "k", "k.kd", ""} {
		_, err := m.Variable(name)
		refused(t, err, device.ErrNotFound, "no variable")
	}
	ok(t, m.Unload())
	refused(t, device.Write(v, []uint32{1}), device.ErrClosed, "unloaded")
}

func testHIPKernels(t *testing.T, dev *device.Device) {
	llvmtest.Tool(t, "clang-offload-bundler-22") // clang runs it
	m, err := dev.Load(clang(t, hipSource, "-x hip --cuda-device-only -nogpuinc --offload-arch=gfx900 --offload-arch="+dev.Target().Processor().String()))
	ok(t, err)
	ctx := t.Context()

	out := must.Get(dev.Alloc(4 * 8))
	ok(t, m.Launch(ctx, "hidden", device.Launch{Grid: [3]int{12, 10}, Group: [3]int{4, 5}, DynamicLDS: 24}, out))
	holds(t, out, []uint32{3, 2, 1, 4, 5, 1, 3, 24})
	ok(t, m.Launch(ctx, "hidden", device.Launch{Grid: [3]int{1000}, DynamicLDS: 4}, out))
	holds(t, out, []uint32{4, 1, 1, 250, 1, 1, 3, 4})
	refused(t, m.Launch(ctx, "hidden", device.Launch{Grid: [3]int{100}, Group: [3]int{64}}, out), device.ErrLaunch, "round the grid up")

	out = must.Get(dev.Alloc(4 * 70))
	ok(t, m.Launch(ctx, "scratch", oneGroup(70), out, int32(37)))
	holds(t, out, filled(70, func(i int) int32 { return int32((i*7%37)*(i*7%37) + i) }))
	refused(t, m.Launch(ctx, "scratch", oneGroup(70), out, 37), device.ErrLaunch, "int32(n)")

	ok(t, m.Launch(ctx, "recursive", oneGroup(70), out, int32(50))) // some 4 KiB of stack
	holds(t, out, filled(70, func(int) int32 { return 50 * 51 / 2 }))

	x := must.Get(device.Upload(dev, filled(150, func(i int) float32 { return float32(i) })))
	ok(t, m.Launch(ctx, "reverse", device.Launch{Grid: [3]int{150}, DynamicLDS: 4 * 150}, x, int32(150)))
	holds(t, x, filled(150, func(i int) float32 { return float32(149 - i + i%5*1000) }))

	type line struct {
		Sign  int8
		_     [7]byte
		Slope float64
		Out   uint64
	}
	x = must.Get(x.Slice(0, 12))
	ok(t, m.Launch(ctx, "line", oneGroup(3), int16(10), line{Sign: -1, Slope: 0.5, Out: x.Address()}))
	holds(t, x, []float32{10, 9.5, 9})
	holds(t, must.Get(m.Variable("calls")), []int32{10})
	refused(t, m.Launch(ctx, "line", oneGroup(3), int16(10), struct {
		Sign  int8
		Slope float64
		Out   uint64
	}{}), device.ErrLaunch, "padding")
	_, err = m.Variable("_ZL6unseen")
	refused(t, err, device.ErrNotFound, "static or hidden")
}

func testOpenCLKernels(t *testing.T, dev *device.Device) {
	m, err := dev.Load(clang(t, openCLSource, "-x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -c -mcpu="+dev.Target().Processor().String()))
	ok(t, err)
	out := must.Get(dev.Alloc(400))
	ok(t, m.Launch(t.Context(), "locals", oneGroup(100), out, device.LDS(400), 3, device.LDS(400)))
	holds(t, out, filled(100, func(i int) int32 { return int32(4 * (99 - i)) }))
	refused(t, m.Launch(t.Context(), "picture", oneGroup(1), out), device.ErrLaunch, "needs an OpenCL runtime")
}

func testFourStreams(t *testing.T, dev *device.Device) {
	const n, launches = 70, 50
	m := loadBuilt(t, dev, jit.Config{}, step)
	work := func(id int) error {
		s, err := dev.NewStream()
		x, uploadErr := device.Upload(dev, slices.Repeat([]uint32{uint32(id)}, n))
		if err := errors.Join(err, uploadErr); err != nil {
			return err
		}
		want := uint32(id)
		for i := range launches {
			if err := s.Launch(m, "k", items(n), x, i); err != nil {
				return err
			}
			want = 3*want + uint32(i)
		}
		if id%2 == 0 { // the others leave it to Download
			err = s.Wait(t.Context())
		}
		got, downloadErr := device.Download[uint32](x)
		if !slices.Equal(got, slices.Repeat([]uint32{want}, n)) {
			t.Errorf("stream %d gives %d, want %d", id, got, want)
		}
		return errors.Join(err, downloadErr, x.Free(), s.Close())
	}
	var wg sync.WaitGroup
	for id := range 4 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if err := work(id); err != nil {
				t.Error(err)
			}
		}()
	}
	wg.Wait()
}

func testTimeAndContext(t *testing.T, dev *device.Device) {
	const rounds = 20_000
	m := loadBuilt(t, dev, jit.Config{}, func(b *jit.Builder) {
		out, i := b.Buffer("out"), b.SGPR()
		b.ForU(i, operand.Int(0), operand.Int(rounds), operand.Int(1), func() { b.Atomic(jit.AtomicAdd, jit.Off, out, operand.Int(1)) })
	})
	out, s := must.Get(dev.Alloc(4)), must.Get(dev.NewStream())
	start := time.Now()
	took, err := s.Time(t.Context(), func() error { return s.Launch(m, "k", items(1), out) })
	if ok(t, err); took < rounds*time.Nanosecond || took > 2*time.Since(start) {
		t.Errorf("the kernel took %v by the device, and the call %v", took, time.Since(start))
	}
	_, err = s.Time(t.Context(), func() error { return s.Launch(m, "none", items(1)) })
	refused(t, err, device.ErrNotFound, "none")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, m.Launch(ended, "k", items(1), out), context.Canceled, "")
	ok(t, s.Launch(m, "k", items(1), out))
	if err := s.Wait(ended); err != nil { // the kernel may have ended, and else goes on
		refused(t, err, context.Canceled, "")
	}
	holds(t, out, []uint32{2 * rounds})
}
