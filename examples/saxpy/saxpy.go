// Command saxpy builds a kernel for y = a·x + y, runs it in the emulator or on a GPU, and checks the result against Go.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/amdgpu/amdgpu/examples/demo"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

func saxpy(target isa.Target) (*jit.Kernel, error) {
	k := compute.New(jit.Config{Target: target, Name: "saxpy"})
	n, a := k.Arg("n", compute.U32), k.Arg("a", compute.F32)
	x, y := k.Buffer("x", compute.F32), k.Buffer("y", compute.F32)

	i := k.GlobalID(compute.X)
	k.If(i.Lt(n), func() {
		k.Store(y, i, a.FMA(x.Load(i), y.Load(i)))
	})
	return k.Build() // instructions, registers, waits, descriptor, metadata, ELF
}

// dev is from hip.Open(0), or in a test from device.Emulator(isa.GFX90A). kernel is from saxpy(dev.Target()).
func run(dev *device.Device, kernel *jit.Kernel, a float32, x, y []float32) ([]float32, error) {
	module, err := dev.LoadCompiled(kernel)
	xs, errX := device.Upload(dev, x)
	ys, errY := device.Upload(dev, y)
	if err := errors.Join(err, errX, errY); err != nil {
		return nil, err
	}
	if err := module.Launch(context.Background(), "saxpy", device.Launch{Grid: [3]int{len(x)}}, len(x), a, xs, ys); err != nil {
		return nil, err
	}
	return device.Download[float32](ys)
}

func check(dev *device.Device, k *jit.Kernel) (string, error) {
	const n, a = 1000, 2.5
	x, y, want := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = float32(i), float32(n-i)/4
		want[i] = a*x[i] + y[i]
	}
	got, err := run(dev, k, a, x, y)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("all %d results equal Go's", n), demo.Identical(got, want)
}

var example = demo.Example{
	Name: "saxpy", Build: saxpy, CheckOn: check,
	Usage: `usage: saxpy [flags]

Builds a kernel for y = a*x + y, runs it in the emulator or on a GPU, and checks the result against Go.

Example:
  go run ./examples/saxpy -target gfx1100 -S -o saxpy.hsaco
`,
}

func main() { os.Exit(example.Run(os.Args[1:], os.Stdout, os.Stderr)) }
