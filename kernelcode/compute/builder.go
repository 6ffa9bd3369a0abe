package compute

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Builder collects a kernel. Make one with [New], and use it and its values from one goroutine at a time.
// It takes about half a million operations, in branches and loops that are nested up to 200 deep.
type Builder struct {
	f     *ssa.Func
	block *ssa.Block
	exit  *ssa.Block
	scope *scope
	loops []loop
	// convergent is the last block that is known to need all lanes.
	convergent *ssa.Block
	argBytes   int
	pool       []*ssa.Value
	regions    map[regionKey]*region
	resolved   map[pendingKey]Value
	resolving  int // how many pending calls wait for their operands

	errs      []error
	closed    bool // it takes no more operations
	built     bool
	hasFailed bool // in the call in progress

	depth    int // of the public methods in progress, since the last callback
	position jit.Position
	lines    map[uintptr]int32
	helpers  *debuginfo.Helpers // nil until there is one
}

// The limits of a kernel. One call makes fewer operations than the limit leaves room for.
const (
	maxOperations = 1 << 19
	maxNesting    = 200
	maxPending    = 10_000
)

// New starts a kernel. The fields Hazards, FlushF32 and FlushF64 of c must be zero. The builder stays within MaxVGPRs
// and the other budgets by spilling. If c is invalid, [Builder.Build] returns the error.
func New(c jit.Config) *Builder {
	k := &Builder{f: &ssa.Func{Config: c, Structured: true, Positions: make([]jit.Position, 1, 32)}, scope: new(scope), lines: make(map[uintptr]int32, 48)}
	k.regions = map[regionKey]*region{}
	defer k.enter().leave()
	k.f.Start, k.exit = k.f.Line, k.f.NewBlock()
	k.begin(k.f.NewBlock())
	switch {
	case !c.Target.Valid() || hazard.Supported(c.Target) != nil:
		k.failConfig()
	case c.Hazards != jit.FixHazards || c.FlushF32 || c.FlushF64:
		k.failf("this package handles hazards itself and keeps denormal numbers (for Hazards, FlushF32 and FlushF64 use package jit)")
	}
	k.closed = len(k.errs) > 0
	return k
}

// failConfig reports whether package jit refuses the configuration, and then fails with that.
func (k *Builder) failConfig() bool {
	var fault *jit.Error
	if errors.As(jit.New(k.f.Config).Err(), &fault) {
		if t := k.Target(); t.Valid() && hazard.Supported(t) != nil { // jit's way out, IgnoreHazards, is none here
			fault.Err = fmt.Errorf("%w: this package builds for gfx8, gfx9, gfx103x, gfx11 and gfx120x, not for %v", jit.ErrTarget, t)
		}
		k.errs = []error{&jit.Error{Position: k.f.Positions[k.f.Start], Err: fault.Err}}
	}
	return fault != nil
}

// Target returns the target that the kernel is for.
func (k *Builder) Target() isa.Target { return k.f.Config.Target }

// Build optimizes the kernel and makes its code object. It returns the mistakes of all earlier calls, each as a
// [*jit.Error]. The Builder cannot be used afterwards.
func (k *Builder) Build() (*jit.Kernel, error) {
	if k.built {
		return nil, errors.New("this Builder has built its kernel already (start another with New)")
	}
	defer k.enter().leave()
	if k.scope.depth > 0 {
		k.failf("Build is called inside a branch or a loop")
	}
	k.built, k.closed = true, true
	kernel, err := k.build()
	if err != nil && k.failConfig() {
		err = k.Err()
	}
	return kernel, err
}

// options is for the tests.
var options ssa.Options

func (k *Builder) build() (*jit.Kernel, error) {
	if err := k.Err(); err != nil {
		return nil, err
	}
	k.fallInto(k.exit)
	var fault *ssa.Error
	switch err := k.f.Optimize(options); {
	case errors.As(err, &fault) && fault.IsLimit:
		return nil, &jit.Error{Position: k.f.Positions[fault.Line], Err: fmt.Errorf("%w: %s", jit.ErrLimit, fault.Reason)}
	case fault != nil:
		return nil, &jit.Error{Position: k.f.Positions[fault.Line], Err: errors.New(fault.Reason)}
	case err != nil:
		return nil, err
	}
	return k.f.Emit().Build()
}

// Err returns the errors so far, or nil.
func (k *Builder) Err() error {
	return errors.Join(k.errs...)
}

// failf records the first error of a call. What it returns causes no further ones.
func (k *Builder) failf(format string, args ...any) Value {
	if !k.closed && !k.hasFailed {
		k.errs, k.hasFailed = append(k.errs, &jit.Error{Position: k.f.Positions[k.f.Line], Err: fmt.Errorf(format, args...)}), true
		k.closed = len(k.errs) == mir.MaxFaults
	}
	return Value{k: k}
}

// SetPosition makes errors, the listing and the emulator name a place in a source of your own for what is built from
// now on, in place of the Go line. That also saves the cost of finding the caller. An empty file goes back to Go lines.
func (k *Builder) SetPosition(file string, line int) {
	k.position = jit.Position{File: file, Line: line}
}

// Helper marks the function that calls it as a helper, as [testing.T.Helper] does. Errors, the listing, the emulator
// and its profiles then name that function's caller for what it builds. A function literal within it must call Helper too.
func (k *Builder) Helper() {
	if k.helpers == nil {
		k.helpers = debuginfo.NewHelpers(ownFunctions)
	}
	k.helpers.MarkCaller()
}

// enter starts a public method, which may call others. Defer leave on its result.
func (k *Builder) enter() *Builder { return k.enterBelow() }

// enterBelow is enter for a function that the public method has called.
func (k *Builder) enterBelow() *Builder {
	if k.depth++; k.depth > 1 || k.closed {
		return k
	}
	if f := k.f; k.position.File == "" && k.helpers != nil {
		k.setLine(k.helpers.Caller(1))
	} else if k.position.File == "" {
		// The caller is the innermost from outside this package. Each frame takes time, and it is mostly the first.
		const own, farthest = 4, 10 // Callers, this, its caller, and the method
		var pc [1]uintptr
		for skip := own; skip < farthest && runtime.Callers(skip, pc[:]) == 1 && !k.setLine(pc[0]); {
			skip++
		}
	} else if f.Positions[f.Line] != k.position {
		f.Line, f.Positions = int32(len(f.Positions)), append(f.Positions, k.position)
	}
	k.hasFailed = false
	k.checkSize()
	return k
}

func (k *Builder) checkSize() {
	if !k.closed && k.f.Spent() > maxOperations {
		k.failf("%w: the kernel has more than %d operations", jit.ErrLimit, maxOperations)
		k.closed = true
	}
}

func (k *Builder) leave() { k.depth-- }

// setLine makes a call the place of what follows, unless it is one in this package.
func (k *Builder) setLine(pc uintptr) bool {
	line, known := k.lines[pc]
	if !known {
		if p := positionOf(pc); p == k.f.Positions[k.f.Line] {
			line = k.f.Line
		} else if p.File != "" {
			line, k.f.Positions = int32(len(k.f.Positions)), append(k.f.Positions, p)
		}
		k.lines[pc] = line
	}
	if line != 0 {
		k.f.Line = line
	}
	return line != 0
}

// positions keeps what positionOf has found, since finding it takes longer than all else that an operation needs.
var positions sync.Map

var ownFunctions = reflect.TypeFor[Builder]().PkgPath() + "."

// positionOf returns the place of a call, or none if that is in this package.
func positionOf(pc uintptr) jit.Position {
	p, known := positions.Load(pc)
	if !known {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		if p = (jit.Position{File: frame.File, Line: frame.Line}); strings.HasPrefix(frame.Function, ownFunctions) {
			p = jit.Position{}
		} else {
			debuginfo.NoteFunction(debuginfo.Frame{Function: frame.Function, File: frame.File, Line: frame.Line})
		}
		positions.Store(pc, p)
	}
	return p.(jit.Position)
}

// These are the terms in which operations are written. They fold nothing: the optimizer does.

func (k *Builder) add(o ssa.Operation, args ...*ssa.Value) *ssa.Value {
	return k.f.Append(k.block, o, args...)
}

// op returns an operation that is as wide as its first argument.
func (k *Builder) op(op ssa.Op, args ...*ssa.Value) *ssa.Value {
	return k.add(ssa.Operation{Op: op, Words: args[0].Words}, args...)
}

// with is op with a constant second argument. That of a shift has one word.
func (k *Builder) with(op ssa.Op, a *ssa.Value, n uint64) *ssa.Value {
	if op == ssa.Shl || op == ssa.ShrU || op == ssa.ShrS {
		return k.op(op, a, k.word(n))
	}
	return k.op(op, a, k.f.Const(a.Words, n))
}

func (k *Builder) word(n uint64) *ssa.Value { return k.f.Const(1, n) }

func (k *Builder) compare(r jit.Relation, a, b *ssa.Value) *ssa.Value {
	return k.add(ssa.Operation{Op: ssa.Compare, Relation: r}, a, b)
}

func (k *Builder) pick(c, yes, no *ssa.Value) *ssa.Value {
	if yes.Words == 0 {
		return k.op(ssa.Or, k.op(ssa.And, c, yes), k.op(ssa.And, k.with(ssa.Xor, c, 1), no))
	}
	return k.add(ssa.Operation{Op: ssa.Select, Words: yes.Words}, c, yes, no)
}

// part returns so many words of v from one on.
func (k *Builder) part(v *ssa.Value, first int, words uint8) *ssa.Value {
	if v.Words == words {
		return v
	}
	return k.add(ssa.Operation{Op: ssa.Part, Words: words, Imm: uint64(first)}, v)
}

func (k *Builder) pack(words ...*ssa.Value) *ssa.Value {
	if len(words) == 1 {
		return words[0]
	}
	return k.add(ssa.Operation{Op: ssa.Pack, Words: uint8(len(words))}, words...)
}

// newParts returns room for the parts of a value.
func (k *Builder) newParts(n int) []*ssa.Value {
	if len(k.pool) < n {
		k.pool = make([]*ssa.Value, max(n, 256))
	}
	parts := k.pool[:n:n]
	k.pool = k.pool[n:]
	return parts
}
