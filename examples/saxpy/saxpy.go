// Command saxpy builds a kernel for y = a·x + y, runs it in the emulator, and checks the result against Go.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/amdgpu/amdgpu/examples/demo"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

func saxpy(target isa.Target) (*jit.Kernel, error) {
	b := jit.New(jit.Config{Target: target, Name: "saxpy"})
	n, a := b.Arg("n", jit.U32), b.Arg("a", jit.F32)
	x, y := b.Buffer("x"), b.Buffer("y")

	i := b.GlobalID(jit.X)
	b.If(b.Compare(i, jit.LtU, n), func() {
		xi := b.Load(b.VGPR(), x.Index(i, 4))
		yi := b.Load(b.VGPR(), y.Index(i, 4))
		b.V_FMA_F32(yi, a, xi, yi)
		b.Store(y.Index(i, 4), yi)
	})
	return b.Build() // registers, waits, hazards, descriptor, metadata, ELF
}

func check(k *jit.Kernel) (string, error) {
	const n, a = 1000, 2.5
	x, y, want := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range x {
		x[i], y[i] = float32(i), float32(n-i)/4
		want[i] = a*x[i] + y[i]
	}

	var gpu emulator.Device
	xs, ys := emulator.Upload(&gpu, x), emulator.Upload(&gpu, y)
	launch := emulator.Launch{Grid: [3]int{1024}, Group: [3]int{256}}
	if _, err := k.Emulate(context.Background(), &gpu, launch, n, a, xs, ys); err != nil {
		return "", err
	}
	return fmt.Sprintf("all %d results equal Go's", n), demo.Compare(emulator.Download[float32](ys), want)
}

var example = demo.Example{
	Name: "saxpy", Build: saxpy, Check: check,
	Usage: `usage: saxpy [flags]

Builds a kernel for y = a*x + y, runs it in the emulator, and checks the result against Go.

Example:
  go run ./examples/saxpy -target gfx1100 -S -o saxpy.hsaco
`,
}

func main() { os.Exit(example.Run(os.Args[1:], os.Stdout, os.Stderr)) }
