package back

import (
	"slices"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func (e *emitter) block(b *ir.Block) {
	e.b.Bind(e.labels[b.Index])
	for _, v := range b.Values {
		if !v.IsVirtual() {
			e.at(v.Line)
			e.value(v)
		}
	}
	e.at(b.Line)
	e.setMode(e.usualMode)
	switch {
	case len(b.Succs) == 0:
		if b.Index+1 < len(e.labels) {
			e.b.Return()
		}
	case b.Cond == nil:
		e.leave(b, newEdge(b, b.Succs[0]))
	case b.Cond.Op == ir.Const:
		e.leave(b, newEdge(b, b.Succs[1-b.Cond.Imm]))
	default:
		e.branch(b)
	}
}

// edge is a way out of a block, with the phis at its end that need a copy.
type edge struct {
	to     *ir.Block
	copies []phiCopy
}

type phiCopy struct{ phi, source *ir.Value }

func newEdge(from, to *ir.Block) edge {
	way, i := edge{to: to}, to.PredIndex(from)
	for _, phi := range to.Phis {
		if source := phi.Args[i]; source.Register() != phi.Register() {
			way.copies = append(way.copies, phiCopy{phi, source})
		}
	}
	return way
}

func (e *emitter) leave(b *ir.Block, way edge) {
	if e.copyAll(way.copies); way.to.Index != b.Index+1 {
		e.b.Jump(e.labels[way.to.Index])
	}
}

// branch emits a jump two ways. Lanes that wait must get their copies first: the others' may overwrite a scalar source.
func (e *emitter) branch(b *ir.Block) {
	far, near := newEdge(b, b.Succs[0]), newEdge(b, b.Succs[1])
	if far.to.Index < near.to.Index {
		far, near = near, far
	}
	goesBack := near.to.Index <= b.Index
	switch {
	case goesBack && canCopyEarly(b, near):
		e.copyAll(near.copies)
		e.jumpIfLeadsTo(b, near.to, e.labels[near.to.Index])
		e.leave(b, far)
	case canCopyEarly(b, far):
		e.copyAll(far.copies)
		e.jumpIfLeadsTo(b, far.to, e.labels[far.to.Index])
		e.leave(b, near)
	default:
		other := e.b.Label()
		e.jumpIfLeadsTo(b, near.to, other)
		e.copyAll(far.copies)
		e.b.Jump(e.labels[far.to.Index])
		e.b.Bind(other)
		e.leave(b, near)
	}
}

// canCopyEarly reports whether the lanes that go the other way would not mind an edge's copies.
func canCopyEarly(b *ir.Block, way edge) bool {
	return !slices.ContainsFunc(way.copies, func(c phiCopy) bool { return !c.phi.IsFreeAtEnd(b) })
}

// jumpIfLeadsTo sends the lanes that go from b to a successor to a label.
func (e *emitter) jumpIfLeadsTo(b, successor *ir.Block, label jit.Label) {
	var cond operand.Any = operand.SCC
	if b.Cond.Level == ir.Scalar && !b.Cond.IsScalarCompare() {
		e.activeLanes(b.Cond)
	} else {
		cond = e.operand(b.Cond)
	}
	if successor == b.Succs[0] {
		e.b.JumpIf(cond, label)
	} else {
		e.b.JumpUnless(cond, label)
	}
}

// copyAll makes the copies as if at once: a source that another of them overwrites goes through a register of its own.
func (e *emitter) copyAll(copies []phiCopy) {
	if len(copies) == 0 {
		return
	}
	written := make(map[*ir.Value]bool, len(copies))
	for _, c := range copies {
		written[c.phi.Register()] = true
	}
	var isWritten func(v *ir.Value) bool
	isWritten = func(v *ir.Value) bool {
		return written[v.Register()] || v.IsVirtual() && slices.ContainsFunc(v.Args, isWritten)
	}
	saved := make([]operand.Any, len(copies))
	for i, c := range copies {
		if isWritten(c.source) {
			saved[i] = e.newRegister(c.source)
			e.fill(saved[i], c.source)
		}
	}
	for i, c := range copies {
		if saved[i].IsZero() {
			e.fill(e.register(c.phi), c.source)
		} else {
			e.b.Mov(e.register(c.phi), saved[i])
		}
	}
}
