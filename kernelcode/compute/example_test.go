package compute_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// emulate builds a kernel whose one argument is a buffer, and returns what it makes of some numbers.
func emulate[T float32 | uint32](k *compute.Builder, items int, numbers []T) []T {
	kernel, err := k.Build()
	if err != nil {
		log.Fatal(err)
	}
	var gpu emulator.Device
	buffer := emulator.Upload(&gpu, numbers)
	if _, err := kernel.Emulate(context.Background(), &gpu, emulator.Launch{Grid: [3]int{items}}, buffer); err != nil {
		log.Fatal(err)
	}
	return emulator.Download[T](buffer)
}

func Example() {
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "sigmoid"})
	data, n := k.Buffer("data", compute.F32), k.Arg("n", compute.U32)
	i, one := k.GlobalID(compute.X), compute.Int(1)
	k.If(i.Lt(n), func() {
		k.Store(data, i, one.Div(data.Load(i).Neg().Exp().Add(one)))
	})
	kernel, err := k.Build()
	if err != nil {
		log.Fatal(err)
	}

	var gpu emulator.Device
	numbers := emulator.Upload(&gpu, []float32{-1, 0, 1})
	if _, err := kernel.Emulate(context.Background(), &gpu, emulator.Launch{Grid: [3]int{64}}, numbers, 3); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", emulator.Download[float32](numbers))
	// Output: [0.2689 0.5000 0.7311]
}

// Each work-item counts the steps that take its number to 1.
func ExampleBuilder_While() {
	k := compute.New(jit.Config{Target: isa.GFX1100, Name: "collatz"})
	data, i := k.Buffer("data", compute.U32), k.GlobalID(compute.X)
	one, three := compute.Int(1), compute.Int(3)

	n, steps := k.Var(data.Load(i)), k.Var(k.Const(compute.U32, compute.Int(0)))
	k.While(func() compute.Value { return n.Get().Gt(one) }, func() {
		x := n.Get()
		k.Set(n, x.And(one).Eq(one).Select(x.Mul(three).Add(one), x.Shr(one)))
		k.Set(steps, steps.Get().Add(one))
	})
	k.Store(data, i, steps.Get())
	fmt.Println(emulate(k, 3, []uint32{1, 6, 27}))
	// Output: [0 8 111]
}

func ExampleBuilder_Build_mistake() {
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "mistake"})
	k.SetPosition("model.lang", 7)
	k.Arg("x", compute.F32).Add(k.GlobalID(compute.X))
	_, err := k.Build()
	fmt.Println(err)
	// Output: model.lang:7: Add has operands of two types, f32 and u32 (convert one with To)
}

// The grid is larger than the array, and the hardware drops what lies outside.
func ExampleBuffer_Bounded() {
	k := compute.New(jit.Config{Target: isa.GFX1201, Name: "shift"})
	data, i := k.Buffer("data", compute.U32).Bounded(compute.Int(3)), k.GlobalID(compute.X)
	k.Store(data, i, data.Load(i.Add(compute.Int(1))))
	fmt.Println(emulate(k, 32, []uint32{10, 20, 30}))
	// Output: [20 30 0]
}

func ExampleBuilder_GroupReduce() {
	k := compute.New(jit.Config{Target: isa.GFX90A, Name: "shares", WorkgroupSize: [3]int{256}})
	data, i := k.Buffer("data", compute.F32), k.GlobalID(compute.X)
	x := data.Load(i)
	k.Store(data, i, x.Div(k.GroupReduce(compute.Sum, x)))
	numbers := make([]float32, 256)
	numbers[0], numbers[1], numbers[255] = 1, 2, 5
	fmt.Println(emulate(k, 256, numbers)[:2])
	// Output: [0.125 0.25]
}

// One wave squares a matrix of 16 rows and 16 columns, and cuts off what is negative.
func ExampleBuilder_MulAdd() {
	target := isa.GFX942
	k := compute.New(jit.Config{Target: target, Name: "square", WorkgroupSize: [3]int{target.WaveSize()}})
	m, first, stride := k.Buffer("m", compute.F32), compute.Int(0), compute.Int(16)
	a, b := m.LoadA(first, stride, 16, compute.RowMajor), m.LoadB(first, stride, 16, compute.RowMajor)
	k.StoreTile(m, first, stride, k.MulAdd(a, b, compute.Int(0)).Max(compute.Int(0)))

	numbers := make([]float32, 256)
	numbers[0], numbers[1], numbers[2] = 2, 3, -1
	fmt.Println(emulate(k, target.WaveSize(), numbers)[:3])
	// Output: [4 6 0]
}

func ExampleBuilder_Instruction() {
	k := compute.New(jit.Config{Target: isa.GFX942, Name: "mirror"})
	data, i := k.Buffer("data", compute.U32), k.GlobalID(compute.X)

	x := k.Instruction(isa.V_BFREV_B32, compute.U32, data.Load(i))
	x = k.Inline(compute.U32, func(b *jit.Builder, result operand.Any, args []operand.Any) {
		b.S_SLEEP(1)
		b.V_NOT_B32(result, args[0])
	}, x)
	k.Store(data, i, x)
	fmt.Printf("%x\n", emulate(k, 1, []uint32{1}))
	// Output: [7fffffff]
}

func ExampleBuilder_Printf() {
	k := compute.New(jit.Config{Target: isa.GFX1100, Name: "debug"})
	k.SetPosition("debug.lang", 1)
	data, i := k.Buffer("data", compute.F32), k.GlobalID(compute.X)

	x := data.LoadVector(i, 2).To(compute.F16)
	k.Printf("%.2f, rising: %v", x, x.At(0).Lt(x.At(1)))
	k.Assert(i.Lt(compute.Int(1)), "%d is too far", i)
	kernel, err := k.Build()
	if err != nil {
		log.Fatal(err)
	}

	var gpu emulator.Device
	_, err = kernel.Emulate(context.Background(), &gpu, emulator.Launch{Grid: [3]int{2}}, emulator.Upload(&gpu, []float32{1, 2.5, -3}))
	fmt.Println(errors.Is(err, emulator.ErrAssert))
	// Output:
	// debug.lang:1: work-item 0,0,0: [1.00 2.50], rising: true
	// debug.lang:1: work-item 1,0,0: [2.50 -3.00], rising: false
	// true
}

func ExampleType_Bits() {
	bits := compute.F8E4M3.Bits(0.3)
	fmt.Printf("%#x %v\n", bits, compute.F8E4M3.Float(bits))
	// Output: 0x2a 0.3125
}
