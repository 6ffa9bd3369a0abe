package jit

import (
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
)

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

// site is one call of a public method. Its program counter becomes a Position only on demand.
type site struct {
	pc     [1]uintptr
	given  int32 // where pc is 0, the index of its Position
	within int32 // the site whose callback made it
}

// siteList is the calls that made a kernel.
type siteList struct {
	sites []site
	given []Position // by SetPosition
}

var ownFunctions = reflect.TypeFor[Builder]().PkgPath() + ".(*Builder)."

func (l *siteList) position(i int32) Position {
	frame := l.frame(i)
	return Position{frame.File, frame.Line}
}

func (l *siteList) frame(i int32) debuginfo.Frame {
	s := l.sites[i]
	if s.pc[0] == 0 {
		return debuginfo.Frame{File: l.given[s.given].File, Line: l.given[s.given].Line}
	}
	frame := frameAt(s.pc[0])
	if strings.HasPrefix(frame.Function, ownFunctions) && s.within < i { // the method was itself the callback, as in If(done, b.Break)
		return l.frame(s.within)
	}
	return debuginfo.Frame{Function: frame.Function, File: frame.File, Line: frame.Line}
}

func frameAt(pc uintptr) runtime.Frame {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	return frame
}

// Helper marks the function that calls it as a helper, as [testing.T.Helper] does. Errors, the listing, the emulator
// and its profiles then name that function's caller for what it emits. A function literal within it must call Helper too.
func (b *Builder) Helper() {
	if b.helpers == nil {
		b.helpers = debuginfo.NewHelpers(ownFunctions)
	}
	b.helpers.MarkCaller()
}

// SetPosition makes errors, the listing and the emulator name a place in a source of your own
// for what is emitted from now on, in place of the Go line. That also saves the cost of finding
// the caller. An empty file goes back to Go lines.
func (b *Builder) SetPosition(file string, line int) {
	b.position = Position{file, line}
	if l := &b.calls; b.f.Trusted && len(l.sites) == 1 && len(l.given) == 0 { // the optimizer's call of New is no line of the user's
		l.sites[0], l.given = site{}, append(l.given, b.position)
	}
}

// enter starts the public method that calls it. Like enterAt it is short, since runtime.Callers scans the tables of each
// function that it passes.
func (b *Builder) enter() { runtime.Callers(3, b.newSite(2, mir.Portable)) }

// enterAt starts the public method that is so many calls up from it.
func (b *Builder) enterAt(depth int, flags mir.Flags) {
	runtime.Callers(depth+2, b.newSite(depth+1, flags))
}

// newSite adds that of the method which is so many calls up. It returns the room for its caller, unless that is known.
func (b *Builder) newSite(depth int, flags mir.Flags) []uintptr {
	if b.flags = flags; b.closed {
		return nil
	}
	l := &b.calls
	s := reuse.Next(&l.sites)
	s.within, b.site = b.within, int32(len(l.sites)-1)
	switch {
	case b.position.File != "":
		if len(l.given) == 0 || l.given[len(l.given)-1] != b.position {
			l.given = append(reuse.Grown(l.given, 1), b.position)
		}
		s.given = int32(len(l.given) - 1)
	case b.helpers != nil:
		s.pc[0] = b.helpers.Caller(depth + 1)
	default:
		return s.pc[:]
	}
	return nil
}

// resume goes on with a portable method after a callback, or after it has returned.
func (b *Builder) resume(site int32) { b.site, b.flags = site, mir.Portable }

// Where names a site for the messages of the passes.
func (l *siteList) Where(site mir.Site) string { return l.position(site).String() }
