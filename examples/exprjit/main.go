// Command exprjit makes a kernel of an arithmetic expression that is typed at run time, runs it in the
// emulator or on a GPU, and checks the result against Go.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/amdgpu/amdgpu/examples/demo"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

const defaultExpression = "sqrt(x*x + y*y) / (1 + abs(z)) - max(x, 0.5)"

// compile builds out[i] = e(x[i], y[i], z[i]) for every i of the grid.
func (e *expr) compile(target isa.Target) (*jit.Kernel, error) {
	k := compute.New(jit.Config{Target: target, Name: "expression"})
	out, i := k.Buffer("out", compute.F32), k.GlobalID(compute.X)
	var inputs [len(variables)]compute.Value
	for v, name := range variables {
		inputs[v] = k.Buffer(name, compute.F32).Load(i) // the optimizer drops those that are not used
	}
	k.Store(out, i, e.emit(k, &inputs))
	return k.Build()
}

func (e *expr) emit(k *compute.Builder, inputs *[len(variables)]compute.Value) compute.Value {
	switch {
	case e.variable != 0:
		return inputs[e.variable-1]
	case e.op == nil:
		return k.Const(compute.F32, compute.Float(float64(e.number)))
	case e.op.arity == 1:
		return e.op.emit(e.operands[0].emit(k, inputs), compute.Value{})
	}
	return e.op.emit(e.operands[0].emit(k, inputs), e.operands[1].emit(k, inputs))
}

func (e *expr) eval(inputs [len(variables)]float32) float32 {
	switch {
	case e.variable != 0:
		return inputs[e.variable-1]
	case e.op == nil:
		return e.number
	case e.op.arity == 1:
		return e.op.eval(e.operands[0].eval(inputs), 0)
	}
	return e.op.eval(e.operands[0].eval(inputs), e.operands[1].eval(inputs))
}

func (e *expr) check(dev *device.Device, k *jit.Kernel) (string, error) {
	const n = 500
	x, y, z, want := make([]float32, n), make([]float32, n), make([]float32, n), make([]float32, n)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range want {
		x[i], y[i], z[i] = float32(random.NormFloat64()), float32(10*random.NormFloat64()), float32(i%21-10)
		if i == 0 {
			x[i], y[i], z[i] = 3, 4, 1
		}
		want[i] = e.eval([...]float32{x[i], y[i], z[i]})
	}

	got := make([]float32, n)
	if err := demo.Launch(dev, k, device.Launch{Grid: [3]int{n}, Group: [3]int{64}}, got, x, y, z); err != nil {
		return "", err
	}
	return fmt.Sprintf("all %d results equal Go's; x=%v, y=%v, z=%v gives %v", n, x[0], y[0], z[0], got[0]), demo.Identical(got, want)
}

func example() demo.Example {
	e := new(expr)
	return demo.Example{
		Name: "exprjit", Build: e.compile, CheckOn: e.check,
		Configure: func(args []string) error {
			if len(args) == 0 {
				args = []string{defaultExpression}
			}
			parsed, err := parse(strings.Join(args, " "))
			if err == nil {
				*e = *parsed
			}
			return err
		},
		Usage: `usage: exprjit [flags] [--] [EXPRESSION]

Makes a kernel of an expression in x, y and z, runs it in the emulator or on a GPU, and checks the result
against Go. All is in single precision, with ` + summary + `.
Put -- before an expression that starts with a minus. The default is ` + defaultExpression + `.

Example:
  go run ./examples/exprjit -target gfx1100 -S '(x + 1) * y / 3'
`,
	}
}

func main() { os.Exit(example().Run(os.Args[1:], os.Stdout, os.Stderr)) }
