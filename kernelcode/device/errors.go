package device

import (
	"errors"

	"github.com/amdgpu/amdgpu/internal/machine/launch"
)

// The causes of errors, for [errors.Is]. A kernel that goes wrong in the emulator gives an [*emulator.Fault].
var (
	// ErrObject says that a code object is damaged, or is not one that a runtime loads.
	ErrObject = errors.New("unusable code object")
	// ErrTarget says that a code object is for another target than the device's.
	ErrTarget = errors.New("wrong target")
	// ErrNotFound says that a module has no kernel or variable of a name.
	ErrNotFound = errors.New("not found")
	// ErrLaunch says that a launch's sizes or arguments do not suit its kernel. Nothing has run. It is the emulator's ErrLaunch.
	ErrLaunch = launch.ErrLaunch
	// ErrLimit is matched along with ErrLaunch if a size is past a limit. It is the emulator's ErrLimit.
	ErrLimit = launch.ErrLimit
	// ErrRange says that a size or an offset does not suit its buffer.
	ErrRange = errors.New("out of range")
	// ErrMemory says that the device has too little memory left.
	ErrMemory = errors.New("out of device memory")
	// ErrClosed says that a buffer was freed, a module unloaded, or a stream or a device closed.
	ErrClosed = errors.New("closed or freed")
)

// closedError says what has ended.
type closedError string

func (e closedError) Error() string { return string(e) }
func (closedError) Unwrap() error   { return ErrClosed }

const (
	errDeviceClosed closedError = "the device is closed"
	errStreamClosed closedError = "the stream is closed"
	errUnloaded     closedError = "the module was unloaded"
	errFreed        closedError = "the buffer was freed"
	errDropped      closedError = "the device was closed while the stream had launches"
)
