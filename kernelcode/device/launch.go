package device

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/kernelcode"
)

// Launch gives the sizes of a launch.
type Launch struct {
	// Grid is the number of work-items, not of work-groups, along x, y and z. Along y and z, 0 counts as 1. Exactly
	// these run: where Group does not divide Grid, the last work-group is smaller. Kernels from HIP's compiler take
	// only whole work-groups, so round their grid up.
	Grid [3]int
	// Group is the work-items of a work-group, up to 1024 in all. If it is zero, it is the size that the kernel
	// requires or, if any will do, up to 256 along x.
	Group [3]int
	// DynamicLDS is the bytes of LDS that follow the kernel's own, as for HIP's extern __shared__.
	DynamicLDS int
}

// LDS is an argument that adds that many bytes to the LDS of each work-group, and passes their address. It is for a
// jit.LDSPointer, or a __local pointer of OpenCL.
type LDS int

// SizeOfLDS returns n. It marks the type for the code that packs arguments, which the PackArgs of package jit shares.
func (n LDS) SizeOfLDS() int { return int(n) }

// Address is an argument that passes a pointer unchecked: 0 for null, or memory that another library has allocated.
type Address uint64

// Launch runs a kernel, and returns when it has ended. The name may be empty if the module has only one kernel.
// There is a value for each of the kernel's arguments but the hidden ones:
//
//	a pointer                  a *Buffer of this device, or an Address
//	a pointer to LDS           an LDS
//	an integer                 any Go integer that is in its range
//	half, float, double        a float32 or a float64, which is rounded; or an int that it holds exactly
//	a struct, a vector         a []byte, or what encoding/binary takes, of just that size
//
// Code from HIP's compiler or from plain C does not say which type a number has, so there it too needs a value of just
// that size: int32(n), float32(a).
//
// If ctx ends first, the error matches ctx.Err(). The emulator then stops the kernel. A GPU cannot, and the device's
// next call waits for it.
func (m *Module) Launch(ctx context.Context, kernel string, l Launch, args ...any) error {
	c, err := m.prepare(kernel, l, args)
	if err != nil {
		return err
	}
	defer c.release()
	if err := cmp.Or(ctx.Err(), m.device.settle(ctx)); err != nil {
		return err
	}
	return m.program.Run(ctx, &c.Dispatch)
}

// A call is a launch that has been checked. It keeps its module and its buffers from ending.
type call struct {
	Dispatch
	plan launch.Plan
	held []*lifetime
}

var calls = sync.Pool{New: func() any { return new(call) }}

func (c *call) hold(l *lifetime) bool {
	if !l.use() {
		return false
	}
	c.held = append(c.held, l)
	return true
}

func (c *call) release() {
	for _, l := range c.held {
		l.done()
	}
	clear(c.held)
	c.held, c.Kernel = c.held[:0], nil
	calls.Put(c)
}

func (m *Module) prepare(name string, l Launch, args []any) (*call, error) {
	if m == nil {
		return nil, errNilModule
	}
	k, err := m.kernel(name)
	if err != nil {
		return nil, err
	}
	c := calls.Get().(*call)
	if !c.hold(&m.life) {
		err = errUnloaded
	} else if err = cmp.Or(c.holdBuffers(m.device, args), k.checkPointers(args)); err == nil {
		err = c.fill(k, l, args)
	}
	if err != nil {
		c.release()
		return nil, launch.Refuse(k.Kernel.Kernel, err)
	}
	return c, nil
}

func (c *call) holdBuffers(d *Device, args []any) error {
	for i, arg := range args {
		switch b, ok := arg.(*Buffer); {
		case !ok:
		case b == nil:
			return fmt.Errorf("argument %d is a nil buffer (for a null pointer, pass Address(0))", i+1)
		case b.device != d:
			return fmt.Errorf("argument %d is a buffer of another device", i+1)
		case !c.hold(b.life):
			return fmt.Errorf("argument %d: %w", i+1, b.gone)
		}
	}
	return nil
}

// checkPointers refuses the plain numbers, and the other memory, that the packer would take for addresses.
func (k *kernel) checkPointers(args []any) error {
	if len(args) != len(k.Params) {
		return nil // the packer says so
	}
	for i, arg := range args {
		param := &k.Params[i]
		switch arg.(type) {
		case *Buffer, LDS, launch.Bytes:
		case Address:
			if param.Size != 8 || param.Kind == launch.Signed {
				return param.Mismatch(arg, "")
			}
		case launch.Buffer:
			return param.Mismatch(arg, "that is not memory of this device")
		default:
			switch param.Kind {
			case launch.Pointer:
				return param.Mismatch(arg, "pass a *device.Buffer, as Upload returns one")
			case launch.LDSPointer:
				return param.Mismatch(arg, "pass a device.LDS")
			}
		}
	}
	return nil
}

func (c *call) fill(k *kernel, l Launch, args []any) error {
	if l.DynamicLDS < 0 {
		return fmt.Errorf("DynamicLDS is %d", l.DynamicLDS)
	}
	if l.Group == [3]int{} {
		l.Group = k.defaultGroup(l.Grid[0])
	}
	p := &c.plan
	if err := k.Plan(p, l.Grid, l.Group, l.DynamicLDS, args); err != nil {
		return err
	}
	own, limit := k.Metadata.GroupSegmentFixedSize, kernelcode.MaxLDS(k.Target) // a runtime goes by the metadata, which may ask for more
	dynamic := p.LDS - int(k.Descriptor.GroupSegmentFixedSize)
	if own > limit-dynamic {
		return launch.OverLimit("a work-group has %d+%d bytes of LDS; on %v it can have 0 to %d", own, dynamic, k.Target, limit)
	}
	if len(args) > 0 && len(k.Params) == 0 {
		return k.CheckCount(len(args)) // a runtime passes only what the metadata declares
	}
	for axis := range p.Grid {
		if k.Metadata.UniformWorkgroupSize != 0 && p.Grid[axis]%p.Group[axis] != 0 {
			return fmt.Errorf("the kernel takes only whole work-groups, and %v does not divide the grid %v (round the grid up)", p.Group, p.Grid)
		}
	}
	c.Dispatch = Dispatch{Kernel: k.Kernel.Kernel, Grid: p.Grid, Group: launch.Clip(p.Group, p.Grid), DynamicLDS: dynamic, Args: p.Args}
	return nil
}

func (k *kernel) defaultGroup(items int) [3]int {
	const usual = 256
	m := k.Metadata
	if m.ReqdWorkgroupSize != [3]int{} {
		return m.ReqdWorkgroupSize
	}
	size := max(min(usual, cmp.Or(m.MaxFlatWorkgroupSize, usual)), 1)
	for m.UniformWorkgroupSize != 0 && items%size != 0 {
		size--
	}
	return [3]int{size}
}
