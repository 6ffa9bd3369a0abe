package amdgpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// An instruction goes from a struct to bytes, back, and to text.
func Example() {
	add := encoding.VOP2{Op: isa.V_ADD_F32, Dst: operand.V(0), Src0: operand.F32(1.5), Src1: operand.V(1)}
	code, _ := encoding.Encode(isa.GFX90A, add)    // ff 02 00 02 00 00 c0 3f
	got, _, _ := encoding.Decode(isa.GFX90A, code) // got == add
	text, _ := asm.Format(isa.GFX90A, got)         // v_add_f32_e32 v0, 0x3fc00000, v1
	fmt.Printf("% x\n%v\n%s\n", code, got == add, text)
	// Output:
	// ff 02 00 02 00 00 c0 3f
	// true
	// v_add_f32_e32 v0, 0x3fc00000, v1
}

// One struct serves every generation that has the operation.
func Example_targets() {
	load := encoding.FLAT{Op: isa.GLOBAL_LOAD_DWORD, Dst: operand.V(1), Addr: operand.VRange(2, 3), Offset: 16}
	for _, t := range []isa.Target{isa.GFX900, isa.GFX1201} {
		raw, err := encoding.EncodeRaw(t, load)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(raw.Len(), raw)
	}
	_, err := encoding.Encode(isa.GFX803, load)
	fmt.Println(errors.Is(err, encoding.ErrUnsupported))
	// Output:
	// 8 global_load_dword v1, v[2:3], off offset:16
	// 12 global_load_b32 v1, v[2:3], off offset:16
	// true
}

// Fields with parts have types, and a part that is left out has the assembler's default.
func Example_modifiers() {
	wait := encoding.SOPP{Op: isa.S_WAITCNT, Wait: encoding.Waitcnt{VM: encoding.AtMost(0)}}
	shift := encoding.DPP16{Op: isa.V_MOV_B32, Dst: operand.V(0), Src0: operand.V(1), Ctrl: encoding.RowShr(1)}
	for _, x := range []encoding.Instruction{wait, shift} {
		fmt.Println(asm.Format(isa.GFX900, x))
	}
	// Output:
	// s_waitcnt vmcnt(0) <nil>
	// v_mov_b32_dpp v0, v1 row_shr:1 row_mask:0xf bank_mask:0xf <nil>
}

// A kernel is built from typed values, and launched.
func Example_launch() {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	dev, err := device.Emulator(isa.GFX1100) // or hip.Open(0) for a GPU
	check(err)
	defer dev.Close()

	k := compute.New(jit.Config{Target: dev.Target(), Name: "saxpy"})
	n, a := k.Arg("n", compute.U32), k.Arg("a", compute.F32)
	x, y := k.Buffer("x", compute.F32), k.Buffer("y", compute.F32)
	i := k.GlobalID(compute.X)
	k.If(i.Lt(n), func() {
		k.Store(y, i, a.FMA(x.Load(i), y.Load(i)))
	})
	kernel, err := k.Build() // chooses instructions, registers and waits, and writes a code object
	check(err)

	module, err := dev.LoadCompiled(kernel)
	check(err)
	xs, err := device.Upload(dev, []float32{1, 2, 3})
	check(err)
	ys, err := device.Upload(dev, []float32{10, 20, 30})
	check(err)
	check(module.Launch(context.Background(), "saxpy", device.Launch{Grid: [3]int{3}}, 3, 2.0, xs, ys))
	fmt.Println(device.Download[float32](ys)) // [12 24 36] <nil>
	// Output: [12 24 36] <nil>
}

// A kernel is built instruction by instruction, run in the emulator, and read back from its code object.
func Example_kernel() {
	b := jit.New(jit.Config{Target: isa.GFX942, Name: "square"})
	element := b.Buffer("data").Index(b.GlobalID(jit.X), 4)
	x := b.Load(b.VGPR(), element)
	b.Store(element, b.V_MUL_F32(x, x, x))
	kernel, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}

	var gpu emulator.Device
	data := emulator.Upload(&gpu, []float32{1, 2, 3})
	if _, err := kernel.Emulate(context.Background(), &gpu, emulator.Launch{Grid: [3]int{3}, Group: [3]int{64}}, data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(emulator.Download[float32](data))

	file, err := object.Parse(kernel.Object)
	if err != nil {
		log.Fatal(err)
	}
	kernels, err := file.Kernels()
	if err != nil {
		log.Fatal(err)
	}
	for raw, err := range encoding.Scan(kernels[0].Target, kernels[0].Code) {
		if err == nil && raw.Op().Is(isa.Store) {
			fmt.Println(kernels[0].Name, "stores with", raw.Op())
		}
	}
	// Output:
	// [1 4 9]
	// square stores with global_store_dword
}
