package debuginfo

import "sync"

// functions has the Go function around each line that a front end has found a call on. Front ends hand the builder
// only files and lines, and a profile needs the function too. It holds facts about the program, so it stays small.
var functions sync.Map // a Frame without its Function to that

// NoteFunction remembers the function of a frame, for [Frame.Named].
func NoteFunction(f Frame) { functions.Store(Frame{File: f.File, Line: f.Line}, f.Function) }

// Named returns f with its function, if it lacks one and [NoteFunction] has seen its line.
func (f Frame) Named() Frame {
	if name, known := functions.Load(f); known {
		f.Function = name.(string)
	}
	return f
}
