package kernelcode_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
)

func Example() {
	k, err := kernelcode.NewAMDKernelCode(isa.GFX1030)
	if err != nil {
		log.Fatal(err)
	}
	k.KernargSegmentByteSize = 24
	k.SetEnableSGPRKernargSegmentPtr(true)
	if err := k.SetUserSGPRCount(2); err != nil {
		log.Fatal(err)
	}
	data, _ := k.MarshalBinary()
	fmt.Println(k.EnableWavefrontSize32(), len(data))
	fmt.Printf("% x\n", data[0x30:0x3c])
	fmt.Println(k.SetUserSGPRCount(32))
	// Output:
	// true 256
	// 00 00 00 60 04 00 00 00 08 04 00 00
	// value out of range: UserSGPRCount holds 0 to 31, not 32
}

func ExampleParseAMDKernelCode() {
	const text = `
.amd_kernel_code_t
    workitem_vgpr_count = vgprs
    granulated_workitem_vgpr_count = (vgprs - 1) / 4
    float_mode = 0xc0 // keep double-precision denormals
.end_amd_kernel_code_t`
	k, err := kernelcode.ParseAMDKernelCode(isa.GFX803, text, func(name string) (int64, bool) {
		return 128, name == "vgprs"
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(k.WorkitemVGPRCount, k.GranulatedWorkitemVGPRCount(), k.FloatDenormMode16And64() == kernelcode.FlushNone)
	// Output: 128 31 true
}

func ExampleError() {
	_, err := kernelcode.ParseAMDKernelCode(isa.GFX900, ".amd_kernel_code_t\n  priority = 4\n.end_amd_kernel_code_t", nil)
	var fault *kernelcode.Error
	if errors.As(err, &fault) {
		fmt.Println(fault.Line, fault.Column, errors.Is(err, kernelcode.ErrRange))
	}
	fmt.Printf("kernel.s:%v\n", err)
	// Output:
	// 2 14 true
	// kernel.s:2:14: value out of range: priority holds 0 to 3, not 4
}

func ExampleAMDKernelCode_Keys() {
	var k kernelcode.AMDKernelCode
	k.SetIsPtr64(true)
	if err := k.SetKey("compute_pgm_rsrc2_user_sgpr", 6); err != nil {
		log.Fatal(err)
	}
	for name, value := range k.Keys() {
		if value != 0 {
			fmt.Println(name, "=", value)
		}
	}
	// Output:
	// user_sgpr_count = 6
	// is_ptr64 = 1
}

func ExampleDescriptor() {
	const t = isa.GFX90A
	d, err := kernelcode.NewDescriptor(t)
	if err != nil {
		log.Fatal(err)
	}
	d.GroupSegmentFixedSize = 4096
	d.SetEnableSGPRDispatchPtr(true)
	d.SetEnableSGPRKernargSegmentPtr(true)
	err = errors.Join(
		d.SetUserSGPRs(t, d.ImpliedUserSGPRs()),
		d.SetVectorRegisters(t, 70, 32), // VGPRs and AGPRs
		d.SetSGPRCount(t, 40, kernelcode.ReservedSGPRs{VCC: true}),
		d.Validate(t),
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(d.AllocatedVGPRs(t), d.AccumOffset())    // allocated, and where the AGPRs start
	fmt.Println(d.SGPRLayout(t).KernargSegmentPtr.First) // it is in s[2:3]
	fmt.Println(d.Usage(t, 256).Occupancy(t).Waves)      // for work-groups of 256
	// Output:
	// 104 72
	// 2
	// 4
}
