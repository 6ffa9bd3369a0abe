package hsail_test

import (
	"context"
	"fmt"
	"log"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/hsail"
)

func ExampleCompile() {
	text := `module &m:1:0:$full:$large:$default;
		prog kernel &squares(kernarg_u64 %out) {
			ld_kernarg_u64 $d0, [%out];
			workitemabsid_u32 $s0, 0;
			cvt_u64_u32 $d1, $s0;
			mad_u64 $d0, $d1, 4, $d0;
			mul_u32 $s0, $s0, $s0;
			st_global_align(4)_u32 $s0, [$d0];
			ret;
		};`
	program, err := hsail.Compile(isa.GFX1100, "squares.hsail", text, hsail.Options{})
	if err != nil {
		log.Fatal(err)
	}

	var device emulator.Device
	loaded, err := program.Load(&device) // its faults name lines of the HSAIL
	if err != nil {
		log.Fatal(err)
	}
	out := device.Alloc(4 * 6)
	_, err = loaded.Run(context.Background(), emulator.Launch{Grid: [3]int{6}, Group: [3]int{32}, Args: []emulator.Arg{out}})
	fmt.Println(emulator.Download[uint32](out), err)
	// Output: [0 1 4 9 16 25] <nil>
}

func ExampleCompile_refusal() {
	text := `module &m:1:0:$full:$large:$default;
function &forever()() { { call &forever()(); } };
kernel &k() { { call &forever()(); } };`
	_, err := hsail.Compile(isa.GFX90A, "k.hsail", text, hsail.Options{})
	fmt.Println(err)
	// Output: k.hsail:2:27: &forever: recursion is not supported
}
