package jit

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strconv"
)

// The causes of errors, for [errors.Is]. An instruction that cannot be encoded is an [*encoding.Error].
var (
	// ErrTarget says that the builder cannot do what is asked for this target.
	ErrTarget = errors.New("unsupported target")
	// ErrRegisters says that the virtual registers do not fit the budget, or their pins.
	ErrRegisters = errors.New("out of registers")
	// ErrHazard says that a wait, a wait state or a workaround is missing.
	ErrHazard = errors.New("hazard")
	// ErrLimit says that a kernel is past one of the package's limits, or the target's.
	ErrLimit = errors.New("too large")
)

// maxErrors is how many errors are kept: one mistake in a generator's loop makes thousands.
const maxErrors = 20

// Position is the place in a program that emitted something.
type Position struct {
	File string
	Line int
}

// String returns the file's last name and the line, as in "saxpy.go:41", or "" for the zero Position.
func (p Position) String() string {
	if p == (Position{}) {
		return ""
	}
	return path.Base(p.File) + ":" + strconv.Itoa(p.Line)
}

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

// site is one call of a public method. Its program counter becomes a Position only on demand.
type site struct {
	pc uintptr
	Position
}

func (s site) position() Position {
	if s.pc == 0 {
		return s.Position
	}
	frame, _ := runtime.CallersFrames([]uintptr{s.pc}).Next()
	return Position{frame.File, frame.Line}
}

// SetPosition makes errors, the listing and the emulator name a place in a source of your own
// for what is emitted from now on, in place of the Go line. That also saves the cost of finding
// the caller. An empty file goes back to Go lines.
func (b *Builder) SetPosition(file string, line int) {
	b.position = site{Position: Position{file, line}}
}

// enter starts the public method that calls it.
func (b *Builder) enter() { b.enterAt(2, true) }

// enterAt starts the public method that is so many calls up from it.
func (b *Builder) enterAt(depth int, portable bool) {
	s := b.position
	if s.File == "" {
		var pc [1]uintptr
		runtime.Callers(depth+2, pc[:])
		s.pc = pc[0]
	}
	if !b.closed {
		b.sites = append(roomy(b.sites, 1), s)
	}
	b.site, b.portable = int32(len(b.sites)-1), portable
}

// resume goes on with a portable method after a callback, or after it has returned.
func (b *Builder) resume(site int32) { b.site, b.portable = site, true }

func (b *Builder) where(site int32) Position { return b.sites[site].position() }

func (b *Builder) fail(err error) { b.failAt(b.site, err) }

func (b *Builder) failf(format string, args ...any) { b.fail(fmt.Errorf(format, args...)) }

func (b *Builder) failfAt(site int32, format string, args ...any) {
	b.failAt(site, fmt.Errorf(format, args...))
}

// failAt keeps the first error of a call: the rest follow from it.
func (b *Builder) failAt(site int32, err error) {
	if b.closed || len(b.errs) > maxErrors || len(b.errs) > 0 && site == b.extras.lastFailure {
		return
	}
	b.extras.lastFailure = site
	if len(b.errs) == maxErrors {
		err = errors.New("too many errors")
	}
	b.errs = append(b.errs, &Error{b.where(site), err})
}

// Err returns the errors so far, or nil.
func (b *Builder) Err() error { return errors.Join(b.errs...) }

// full reports whether the builder takes nothing more, which it does not once it has n of something.
func (b *Builder) full(n int, things string) bool {
	if n >= maxInstructions && !b.closed {
		b.failf("%w: the kernel has more than %d %s", ErrLimit, maxInstructions, things)
		b.closed = true
	}
	return b.closed
}
