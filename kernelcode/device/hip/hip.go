// Package hip opens an AMD GPU as a [device.Device], through the HIP runtime of ROCm 5, 6 or 7.
//
// It needs no cgo, and no ROCm to build. At run time it loads libamdhip64 from wherever the system's loader finds it,
// so set LD_LIBRARY_PATH if ROCm's lib directory is not known to that. It works on 64-bit Linux. Elsewhere it
// builds, and [Open] returns [ErrNoRuntime].
//
// It has been tried with AMD's own runtime on a stand-in for the kernel driver, and never on a GPU.
//
// A kernel that touches memory which is not its own makes the runtime end the process. Run it in the emulator first.
package hip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
)

// The reasons that there is no device, for [errors.Is].
var (
	// ErrNoRuntime says that HIP's library cannot be loaded.
	ErrNoRuntime = errors.New("no HIP runtime")
	// ErrNoGPU says that HIP is installed, but finds no GPU with that index.
	ErrNoGPU = errors.New("no AMD GPU")
)

// An Error is a call of HIP that has failed.
type Error struct {
	// Function is the one that was called, such as "hipMalloc".
	Function string
	// Code is its hipError_t, and Name that of the constant. Versions of HIP give different codes for the same cause.
	Code int
	Name string
}

// Error names the function and the code.
func (e *Error) Error() string { return fmt.Sprintf("%s returns %s (%d)", e.Function, e.Name, e.Code) }

// Is makes hipErrorOutOfMemory match [device.ErrMemory].
func (e *Error) Is(target error) bool { return target == device.ErrMemory && e.Code == codeOutOfMemory }

// Devices describes the GPUs that HIP has, in the order of their indices. One whose processor this library does not
// know has no Target. Without any, the error is [ErrNoRuntime] or [ErrNoGPU].
func Devices() ([]device.Info, error) {
	lib, err := load()
	if err != nil {
		return nil, err
	}
	infos := make([]device.Info, lib.gpus)
	for i := range infos {
		if infos[i], _, err = lib.describe(i); err != nil {
			return nil, err
		}
	}
	return infos, nil
}

// Open returns the GPU with an index, which counts from 0 among those that HIP_VISIBLE_DEVICES allows. If there is
// none, the error matches [ErrNoRuntime] or [ErrNoGPU].
func Open(index int) (*device.Device, error) {
	lib, err := load()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= lib.gpus {
		return nil, fmt.Errorf("%w has the index %d: HIP has %d, from 0", ErrNoGPU, index, lib.gpus)
	}
	info, processor, err := lib.describe(index)
	if err != nil {
		return nil, err
	}
	if !info.Target.Valid() {
		return nil, fmt.Errorf("%w: GPU %d is a %q, which this library does not know", errors.ErrUnsupported, index, processor)
	}
	g := &gpu{library: lib, index: index, info: info}
	if g.main, err = g.newStream(); err != nil {
		return nil, err
	}
	return device.New(g), nil
}

// A propertyLayout is where hipDeviceProp_t has totalGlobalMem and gcnArchName. It starts with the name.
type propertyLayout struct{ memory, processor int }

// HIP 6 changed the struct, and gave the function that fills the new one the suffix R0600.
var (
	properties5 = propertyLayout{256, 396}
	properties6 = propertyLayout{288, 1160}
)

func (l *library) describe(index int) (info device.Info, processor string, err error) {
	const nameSize = 256
	var p [4096]byte // the larger struct has 1,472
	if err := l.getProperties.call(uintptr(unsafe.Pointer(&p)), uintptr(index)); err != nil {
		return info, "", err
	}
	text := func(at int) string {
		name, _, _ := bytes.Cut(p[at:][:nameSize], []byte{0})
		return string(name)
	}
	processor = text(l.layout.processor)
	info = device.Info{Name: text(0), Memory: int64(binary.NativeEndian.Uint64(p[l.layout.memory:]))}
	info.Target, _ = isa.ParseTarget(processor) // zero if it is unknown
	return info, processor, nil
}
