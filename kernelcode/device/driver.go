package device

import (
	"context"
	"time"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// A Driver does the work of a [Device]: it is this library's emulator, a GPU's runtime, or an emulator of your own
// that you give to [New]. Its methods can be called from any goroutine. The device checks each call first, and makes
// none on what has been freed.
type Driver interface {
	// Info describes the device.
	Info() Info
	// Alloc returns so many bytes, all of them zero; size may be 0. If there is no room, the error matches [ErrMemory].
	Alloc(size int) (Memory, error)
	// Load loads a linked code object, which it may keep and must not change.
	Load(file *object.File) (Program, error)
	// Close is the last call, after all that the driver has returned has been freed.
	Close() error
}

// Info describes a device.
type Info struct {
	// Name is the product's, such as "AMD Instinct MI210", or "emulator".
	Name string
	// Target is what to build kernels for. That of a GPU has its xnack and sramecc settings.
	Target isa.Target
	// Memory is its size in bytes.
	Memory int64
}

// Memory is a [Driver]'s implementation of a [Buffer].
type Memory interface {
	// Address returns the address that kernels know it by.
	Address() uint64
	// Read copies from an offset in it, and Write to one. Both return when the copy is done.
	Read(dst []byte, offset int) error
	Write(src []byte, offset int) error
	// Free is not called for the memory of a variable.
	Free() error
}

// A Program is a [Driver]'s implementation of a [Module].
type Program interface {
	// Run runs a kernel to its end, and does not keep d. If ctx ends first, Run may return while the kernel goes on;
	// the driver's later calls must then wait for it.
	Run(ctx context.Context, d *Dispatch) error
	// Variable returns the memory of a global data symbol.
	Variable(name string) (Memory, error)
	// Unload is the last call.
	Unload() error
}

// StackSize is the scratch memory, in bytes, that each work-item gets if its kernel has a dynamic stack, as a
// recursive kernel does. HIP 6 allows no more.
const StackSize = 16 << 10

// A Dispatch is a launch that has been checked, for a [Driver].
type Dispatch struct {
	// Kernel is one of those of the file that was loaded. It has metadata.
	Kernel *object.Kernel
	// Grid and Group count work-items along all three axes, from 1. Group is no larger than Grid, and need not divide it.
	Grid, Group [3]int
	// DynamicLDS is the bytes of LDS that follow the kernel's own. They include those of the arguments.
	DynamicLDS int
	// Args is the whole block of arguments. The driver must fill in the hidden ones.
	Args []byte
}

// A QueueDriver is a [Driver] that has queues of its own. With any other driver, each [Stream] is a goroutine that
// calls [Program.Run].
type QueueDriver interface {
	Driver
	// NewQueue returns a queue that waits for no other.
	NewQueue() (Queue, error)
}

// A Queue is a [QueueDriver]'s implementation of a [Stream].
type Queue interface {
	// Enqueue has a kernel run after those before it. It does not keep d.
	Enqueue(p Program, d *Dispatch) error
	// Wait returns when those kernels have ended, with the first error since the last Wait, or with ctx.Err().
	Wait(ctx context.Context) error
	// Start notes the time at which the device reaches this point of the queue. The function that it returns is called
	// once: it notes a second point, waits for it, and returns the time between the two.
	Start() (stop func(context.Context) (time.Duration, error), err error)
	// Close is the last call, after a Wait.
	Close() error
}
