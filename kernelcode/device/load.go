package device

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Load loads a code object, loadable or relocatable. Of an offload bundle, as HIP's compiler writes it, it takes the
// object for the device's target. It keeps no reference to codeObject. Load once and launch often: on a GPU, loading
// costs far more than building.
func (d *Device) Load(codeObject []byte) (*Module, error) { return d.load(codeObject, nil) }

// Compiled is a code object together with what is known of its source, for [Device.LoadCompiled]. A *jit.Kernel and
// an *hsail.Program implement it.
type Compiled interface {
	// CodeObject returns the object.
	CodeObject() []byte
	// Load loads it into the emulator, with what it knows of the source.
	Load(*emulator.Device) (*emulator.Program, error)
}

// LoadCompiled is [Device.Load] for a kernel that this library has built. In the emulator, faults and profiles then
// name lines of the source, Printf and Assert work, and the checks that need the source apply. On a GPU there is no
// difference.
func (d *Device) LoadCompiled(c Compiled) (*Module, error) {
	if v := reflect.ValueOf(c); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("%w: it is nil (has building it failed?)", ErrObject)
	}
	return d.load(c.CodeObject(), c)
}

func (d *Device) load(codeObject []byte, compiled Compiled) (*Module, error) {
	file, err := d.read(codeObject)
	if err != nil {
		return nil, err
	}
	m, err := newModule(d, file)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrObject, err)
	}
	if !d.life.use() {
		return nil, errDeviceClosed
	}
	defer d.life.done()
	if e, ok := d.driver.(*emulatorDriver); ok && compiled != nil {
		m.program, err = e.loadCompiled(compiled, m.file)
	} else {
		m.program, err = d.driver.Load(m.file)
	}
	if err != nil {
		return nil, err
	}
	d.locked(func() { d.modules[m] = struct{}{} })
	return m, nil
}

// read returns the object for the device. Of several it prefers one for the very processor to a generic one.
func (d *Device) read(data []byte) (*object.File, error) {
	var exact, generic []object.Entry
	var targets []string
	for e, err := range object.Entries(bytes.NewReader(data), int64(len(data))) {
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrObject, err)
		}
		switch targets = append(targets, e.Target.String()); {
		case e.ID != "" && !runsOn(e.Target, d.Target()):
		case e.ID != "" && e.Target.Has(isa.Generic):
			generic = append(generic, e)
		default:
			exact = append(exact, e)
		}
	}
	if exact == nil {
		exact = generic
	}
	switch {
	case targets == nil:
		return nil, fmt.Errorf("%w: %w: it has no code for an AMD GPU", ErrObject, object.ErrFormat)
	case exact == nil:
		return nil, fmt.Errorf("%w: the bundle has code for %.400s, and the device is %v", ErrTarget, strings.Join(slices.Compact(targets), ", "), d.Target())
	case len(exact) > 1:
		return nil, fmt.Errorf("%w: the file has %d objects for %v (choose one with object.Entries)", ErrObject, len(exact), d.Target())
	}
	file, err := exact[0].Open()
	switch {
	case errors.Is(err, object.ErrUnknownTarget):
		return nil, fmt.Errorf("%w: %w", ErrTarget, err)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrObject, err)
	case !runsOn(file.Target, d.Target()):
		return nil, fmt.Errorf("%w: the code object is for %v, and the device is %v (build for the device's Target)", ErrTarget, file.Target, d.Target())
	}
	return file, nil
}

// runsOn reports whether a device runs code for a target. The wave size is each kernel's own choice.
func runsOn(code, device isa.Target) bool {
	agree := func(a, b isa.Setting) bool { return a == b || a == isa.SettingAny || b == isa.SettingAny }
	if !code.Valid() || !device.Valid() || !agree(code.XNACK(), device.XNACK()) || !agree(code.SRAMECC(), device.SRAMECC()) {
		return false
	}
	if code.Processor() == device.Processor() || !code.Has(isa.Generic) {
		return code.Processor() == device.Processor()
	}
	major, minor, _ := code.Version()
	deviceMajor, deviceMinor, _ := device.Version()
	switch code.Processor() {
	case isa.GFX9_GENERIC:
		return deviceMajor == 9 && !device.Has(isa.AGPRs)
	case isa.GFX9_4_GENERIC:
		return deviceMajor == 9 && deviceMinor >= 4
	case isa.GFX11_GENERIC:
		return deviceMajor == 11 && deviceMinor <= 5
	}
	return deviceMajor == major && deviceMinor == minor
}
