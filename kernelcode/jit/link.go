package jit

import (
	"errors"
	"fmt"
	"sync"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Link returns one loadable code object with several kernels and their [Data]. They must have
// the same version and target, but for its wave size.
func Link(kernels ...*Kernel) ([]byte, error) {
	data, err := checkLinkable(kernels)
	if err != nil {
		return nil, err
	}
	o := objects.Get().(*object.Object)
	o.Reset(kernels[0].Target, kernels[0].Version)
	file, err := link(o, kernels, data)
	if err == nil && len(file) <= largestKeptObject {
		objects.Put(o)
	}
	return file, err
}

// objects keeps the sections of small code objects for the next.
var objects = sync.Pool{New: func() any { return new(object.Object) }}

const largestKeptObject = 1 << 20

func link(o *object.Object, kernels []*Kernel, data []*Data) (file []byte, err error) {
	symbols := map[*Data]int{}
	for _, d := range data {
		symbols[d] = d.addTo(o)
	}
	starts := make([]uint64, len(kernels))
	for i, k := range kernels {
		o.Target = k.Target
		if starts[i], err = o.AddKernel(k.Name, k.Code, k.Descriptor); err != nil {
			return nil, err
		}
	}
	text := o.Section(".text")
	for i, k := range kernels {
		for _, r := range k.references {
			text.Relocations = append(text.Relocations, object.Relocation{
				Offset: starts[i] + uint64(r.offset), Type: r.half, Symbol: symbols[r.data], Addend: int64(r.addend),
			})
		}
	}
	if err := o.AddMetadata(metadataOf(kernels)); err != nil {
		return nil, err
	}
	return o.AppendLoadable(nil)
}

// checkLinkable returns the data of kernels that can share a code object.
func checkLinkable(kernels []*Kernel) ([]*Data, error) {
	if len(kernels) == 0 {
		return nil, errors.New("there is no kernel")
	}
	for _, k := range kernels {
		if k == nil || len(k.code) == 0 {
			return nil, errors.New("a kernel does not come from Build")
		}
		t, first := k.Target, kernels[0]
		if t.Processor() != first.Target.Processor() || t.XNACK() != first.Target.XNACK() || t.SRAMECC() != first.Target.SRAMECC() || k.Version != first.Version {
			return nil, fmt.Errorf("%q is for %v in version %d, but %q for %v in version %d", first.Name, first.Target, first.Version, k.Name, t, k.Version)
		}
	}
	return dataOf(kernels)
}

func metadataOf(kernels []*Kernel) object.Metadata {
	m := object.Metadata{Kernels: make([]object.KernelMetadata, len(kernels))}
	for i, k := range kernels {
		m.Kernels[i] = k.Metadata
	}
	return m
}
