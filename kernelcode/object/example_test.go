package object_test

import (
	"bytes"
	"fmt"
	"log"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// oneKernel returns a loadable code object.
func oneKernel() []byte {
	code := []byte{0x80, 0x02, 0x00, 0x7e, 0x00, 0x00, 0x81, 0xbf} // v_mov_b32 v0, 0; s_endpgm
	d, err := kernelcode.NewDescriptor(isa.GFX90A)
	if err != nil {
		log.Fatal(err)
	}
	o := object.Object{Target: isa.GFX90A, Version: object.V5}
	if _, err := o.AddKernel("clear", code, d); err != nil {
		log.Fatal(err)
	}
	err = o.AddMetadata(object.Metadata{Kernels: []object.KernelMetadata{{
		Name: "clear", Symbol: "clear.kd", KernargSegmentAlign: 4,
		WavefrontSize: 64, VGPRCount: 1, MaxFlatWorkgroupSize: 256,
	}}})
	if err != nil {
		log.Fatal(err)
	}
	data, err := o.AppendLoadable(nil)
	if err != nil {
		log.Fatal(err)
	}
	return data
}

func Example() {
	f, err := object.Parse(oneKernel())
	if err != nil {
		log.Fatal(err)
	}
	kernels, err := f.Kernels()
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range kernels {
		fmt.Println(k.Name, k.Target, k.Metadata.MaxFlatWorkgroupSize)
		for raw, err := range encoding.Scan(k.Target, k.Code) {
			fmt.Println(raw, err)
		}
	}
	// Output:
	// clear gfx90a 256
	// v_mov_b32_e32 v0, 0 <nil>
	// s_endpgm <nil>
}

func ExampleEntries() {
	data := oneKernel() // a bundle or a host library is read in the same way
	for entry, err := range object.Entries(bytes.NewReader(data), int64(len(data))) {
		if err != nil {
			log.Fatal(err)
		}
		f, err := entry.Open()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(f.Target, f.Version, f.Loadable)
	}
	// Output: gfx90a 5 true
}

func ExampleFile_Replace() {
	f, err := object.Parse(oneKernel())
	if err != nil {
		log.Fatal(err)
	}
	k, err := f.Kernel("clear")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Replace(k, 0, encoding.VOP1{Op: isa.V_MOV_B32, Dst: operand.V(0), Src0: operand.F32(1.5)}))
	fmt.Println(f.Replace(k, 0, encoding.VOP1{Op: isa.V_MOV_B32, Dst: operand.V(0), Src0: operand.F32(1)}))
	fmt.Printf("% x\n", k.Code)
	// Output:
	// clear+0x0: v_mov_b32_e32 v0, 0x3fc00000 has 8 bytes, and cannot replace v_mov_b32_e32 v0, 0, which has 4
	// <nil>
	// f2 02 00 7e 00 00 81 bf
}

func ExampleFile_Kernels() {
	f, err := object.Parse(oneKernel())
	if err != nil {
		log.Fatal(err)
	}
	kernels, err := f.Kernels()
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range kernels {
		fmt.Println(k.Name, k.Usage().Occupancy(k.Target).Waves)
		for raw, err := range encoding.Scan(k.Target, k.Code) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(raw, slices.Collect(raw.Reads()), slices.Collect(raw.Writes()))
		}
	}
	// Output:
	// clear 8
	// v_mov_b32_e32 v0, 0 [exec] [v0]
	// s_endpgm [] []
}

func ExampleObject_AppendLoadable() {
	code, err := encoding.Encode(isa.GFX1100, encoding.SOPP{Op: isa.S_ENDPGM})
	if err != nil {
		log.Fatal(err)
	}
	d, err := kernelcode.NewDescriptor(isa.GFX1100)
	if err != nil {
		log.Fatal(err)
	}
	o := object.Object{Target: isa.GFX1100, Version: object.V5}
	if _, err := o.AddKernel("nothing", code, d); err != nil {
		log.Fatal(err)
	}
	err = o.AddMetadata(object.Metadata{Kernels: []object.KernelMetadata{{
		Name: "nothing", Symbol: "nothing.kd", KernargSegmentAlign: 4, WavefrontSize: 32, MaxFlatWorkgroupSize: 256,
	}}})
	if err != nil {
		log.Fatal(err)
	}
	data, err := o.AppendLoadable(nil)
	fmt.Printf("%q %v\n", data[:4], err)
	// Output: "\x7fELF" <nil>
}
