package object_test

import (
	"bytes"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// BenchmarkBuild is a JIT's way from code, a descriptor and metadata to a loadable object.
func BenchmarkBuild(b *testing.B) {
	code := bytes.Repeat([]byte{0, 0, 0x80, 0xbf}, 40)
	d, err := kernelcode.NewDescriptor(isa.GFX90A)
	if err != nil {
		b.Fatal(err)
	}
	m := object.Metadata{Kernels: []object.KernelMetadata{{
		Name: "saxpy", Symbol: "saxpy.kd", KernargSegmentSize: 24, KernargSegmentAlign: 8, WavefrontSize: 64, MaxFlatWorkgroupSize: 256,
		Args: []object.Arg{
			{Name: "x", Size: 8, ValueKind: "global_buffer", AddressSpace: "global"},
			{Name: "y", Offset: 8, Size: 8, ValueKind: "global_buffer", AddressSpace: "global"},
			{Name: "a", Offset: 16, Size: 4, ValueKind: "by_value"},
			{Name: "n", Offset: 20, Size: 4, ValueKind: "by_value"},
		},
	}}}
	var file []byte
	var o object.Object
	b.ReportAllocs()
	for b.Loop() {
		o.Reset(isa.GFX90A, object.V5)
		if _, err := o.AddKernel("saxpy", code, d); err != nil {
			b.Fatal(err)
		}
		if err := o.AddMetadata(m); err != nil {
			b.Fatal(err)
		}
		if file, err = o.AppendLoadable(file[:0]); err != nil {
			b.Fatal(err)
		}
	}
}
