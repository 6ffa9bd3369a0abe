package assembler_test

import (
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func Example() {
	const source = `
.globl clear
.p2align 8
clear:
	.rept COUNT
		v_mov_b32 v[\+], 0
	.endr
	s_endpgm

.rodata
.p2align 6
.amdhsa_kernel clear
	.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
	.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel
`
	options := assembler.Options{Symbols: map[string]int64{"COUNT": 6}}
	o, err := assembler.Assemble(isa.GFX900, "clear.s", source, options)
	if err != nil {
		log.Fatal(err)
	}
	hsaco, err := o.AppendLoadable(nil) // or AppendRelocatable, for a linker
	if err != nil {
		log.Fatal(err)
	}

	file, err := object.Parse(hsaco)
	if err != nil {
		log.Fatal(err)
	}
	kernel, err := file.Kernel("clear")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(kernel.Code), "bytes,", kernel.Descriptor.AllocatedVGPRs(file.Target), "VGPRs")
	// Output: 28 bytes, 8 VGPRs
}

func ExampleError() {
	options := assembler.Options{FS: fstest.MapFS{
		"macros.inc": {Data: []byte(".macro skip to\n  s_branch \\to\n.endm\n")},
	}}
	_, err := assembler.Assemble(isa.GFX900, "kernel.s", ".include \"macros.inc\"\nskip done\n", options)
	fmt.Println(err)
	// Output:
	// macros.inc:2:12: the label done is not defined
	// 	kernel.s:2:1: in the expansion of skip
}

func ExampleList() {
	const source = "start:\n.irp n, 1, 2\n  v_add_f32 v\\n, 0.5, v0\n.endr\n"
	if err := assembler.List(os.Stdout, isa.GFX1100, "kernel.s", source, assembler.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// start:
	// 	v_add_f32_e32 v1, 0.5, v0
	// 	v_add_f32_e32 v2, 0.5, v0
}
