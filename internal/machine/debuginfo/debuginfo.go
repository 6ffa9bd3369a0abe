// Package debuginfo is what the kernel builder tells the emulator about its code, beyond what the bits can say.
package debuginfo

import (
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
)

// Kernel is what is known of one kernel.
type Kernel struct {
	// Notes holds those of each instruction, by its offset in the code. They take effect in order, before it runs.
	Notes map[int][]Note
	// Variables is more than any [Note.Variable].
	Variables int

	// Source makes what a trace needs, and what a kernel that HasMessages always does. It is nil for other code.
	Source      func() *Source
	HasMessages bool
	// Frame returns the call that emitted the instruction at an offset.
	Frame func(offset int) Frame
	// Where names the line of a call of the builder.
	Where func(site int32) string
	// LDS has the arrays there, in the order of their addresses. ArrayAt has, by its offset, the one that an access is meant for.
	LDS     []*Array
	ArrayAt map[int]*Array
	// CoherentAt has, by their offsets, the scopes of the loads and stores that are atomic although their bits may not say so.
	CoherentAt map[int]effects.Scope
}

// Note is a fact about an instruction.
type Note struct {
	Kind Kind
	// Variable numbers some bits of a virtual register that a lane may read before it has written them.
	// The physical register then holds what another virtual register has left there, which is no value.
	Variable int32
	Reg      value.Value // where they are
	Bits     uint32
	// FirstUse is the first call that names the virtual register, for [Kernel.Where].
	FirstUse int32
}

// Kind says what a [Note] tells.
type Kind uint8

// The kinds.
const (
	Reads     Kind = iota + 1 // the active lanes read the variable
	Writes                    // the active lanes write it
	WritesAll                 // any lane may write it
	Aligned                   // the address of a scalar load must be a multiple of 4
)

// String returns the kind's name.
func (k Kind) String() string { return [...]string{"", "reads", "writes", "writes-all", "aligned"}[k] }

// Holder gives a public type a [Kernel] that only this module can reach. Embed it under a name that is not exported.
type Holder struct{ kernel Kernel }

func (h *Holder) debugInfo() *Kernel { return &h.kernel }

// Of returns what x, which embeds a [Holder], holds.
func Of(x interface{ debugInfo() *Kernel }) *Kernel { return x.debugInfo() }
