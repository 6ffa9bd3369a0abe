package jit

import (
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/unsupported"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
)

// The causes of errors, for [errors.Is]. An instruction that cannot be encoded is an [*encoding.Error].
var (
	// ErrTarget says that the builder cannot do what is asked for this target. It matches [errors.ErrUnsupported].
	ErrTarget error = unsupported.Error("unsupported target")
	// ErrRegisters says that the virtual registers do not fit the budget, or their pins.
	ErrRegisters = mir.ErrRegisters
	// ErrHazard says that a wait, a wait state or a workaround is missing.
	ErrHazard = errors.New("hazard")
	// ErrLimit says that a kernel is past one of the package's limits, or the target's.
	ErrLimit = mir.ErrLimit
)

// Error is a mistake in a kernel. [Builder.Build] joins them, as [errors.Join] does.
type Error struct {
	// Position is the call that made it.
	Position Position
	// Err is what is wrong.
	Err error
}

// Error returns the message, after the position.
func (e *Error) Error() string { return e.Position.String() + ": " + e.Err.Error() }

// Unwrap returns e.Err.
func (e *Error) Unwrap() error { return e.Err }

func (b *Builder) fail(err error) { b.failAt(b.site, err) }

// failAt closes the builder once no further error would be kept, so that a generator's loop ends quickly.
func (b *Builder) failAt(site mir.Site, err error) {
	if !b.closed {
		b.f.Fail(site, err)
		b.closed = len(b.f.Faults) > mir.MaxFaults
	}
}

func (b *Builder) failf(format string, args ...any) { b.failfAt(b.site, format, args...) }

func (b *Builder) failfAt(site mir.Site, format string, args ...any) {
	if !b.closed {
		b.failAt(site, fmt.Errorf(format, args...))
	}
}

// Err returns the errors so far, or nil.
func (b *Builder) Err() error {
	var errs []error
	for _, fault := range b.f.Faults {
		errs = append(errs, &Error{b.calls.position(fault.Site), fault.Err})
	}
	return errors.Join(errs...)
}

// hasRoom reports whether the builder takes another instruction.
func (b *Builder) hasRoom() bool { return !b.full(len(b.f.Code), "instructions") }

// full reports whether the builder takes nothing more, which it does not once it has n of something.
func (b *Builder) full(n int, things string) bool {
	if n >= maxInstructions && !b.closed {
		b.failf("%w: the kernel has more than %d %s", ErrLimit, maxInstructions, things)
		b.closed = true
	}
	return b.closed
}
