package debuginfo

import (
	"runtime"
	"strings"
)

// Helpers are the Go functions that a builder passes over when it looks for the call that emits something.
type Helpers struct {
	own       string
	names     map[string]bool
	functions map[uintptr]string // remembers the names, which are slow to find
}

// NewHelpers returns a set with the builder's own functions, whose names start with own.
func NewHelpers(own string) *Helpers {
	return &Helpers{own, map[string]bool{}, map[uintptr]string{}}
}

// MarkCaller adds the function that has called its caller.
func (h *Helpers) MarkCaller() {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	h.names[h.functionAt(pc[0])] = true
}

// Caller returns the first call, from so many above its caller on, that is in none of the functions.
func (h *Helpers) Caller(skip int) uintptr {
	var room [8]uintptr
	for last := uintptr(0); ; skip += len(room) {
		pcs := room[:runtime.Callers(skip+2, room[:])]
		if len(pcs) == 0 {
			return last
		}
		for _, last = range pcs {
			if name := h.functionAt(last); !h.names[name] && !strings.HasPrefix(name, h.own) {
				return last
			}
		}
	}
}

func (h *Helpers) functionAt(pc uintptr) string {
	name, known := h.functions[pc]
	if !known {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		name, h.functions[pc] = frame.Function, frame.Function
	}
	return name
}
