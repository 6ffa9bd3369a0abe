package emulator

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// code is a program as one of its kernels sees it, with that kernel's wave size and registers.
// An instruction is decoded when a wave first reaches it.
type code struct {
	program             *Program
	kernel              *object.Kernel
	rules               hazard.Rules
	target              isa.Target
	gen                 arch.Gen
	size                int // of a wave
	sgprs, vgprs, agprs int
	layout              kernelcode.SGPRLayout
	entry               *node
	survey

	nodesMu sync.Mutex
	nodes   map[uint64]*node
	byID    []*node
	splats  map[uint32]*lanes

	factorTables map[factorKind]*[256]factor
	halfDecoders [2]*halfDecoder // of halves and of bfloats
}

// A node is an instruction at its place, linked to those that have followed it.
type node struct {
	next, target atomic.Pointer[node]
	address      uint64
	id           uint32           // it counts the nodes in the order in which they were reached
	array        *debuginfo.Array // the builder's array that it is meant for, if that is known
	problem      *problem
	inst
	notes    []debuginfo.Note
	ordering ordering
	facts    hazard.Facts
	place    Place
}

func (n *node) end() uint64 { return n.address + uint64(n.raw.Len()) }

func newCode(p *Program, k *object.Kernel, rules hazard.Rules) *code {
	t, d := k.Target, k.Descriptor
	c := &code{
		program: p, kernel: k, rules: rules, target: t, gen: generation(t), size: t.WaveSize(),
		sgprs: min(d.AllocatedSGPRs(t), t.SGPRs()), vgprs: d.AllocatedVGPRs(t), layout: d.SGPRLayout(t),
		nodes: map[uint64]*node{}, splats: map[uint32]*lanes{},
	}
	switch {
	case t.Has(isa.AGPRs | isa.AlignedTuples): // one file holds both kinds
		c.vgprs, c.agprs = min(d.AccumOffset(), c.vgprs), max(c.vgprs-d.AccumOffset(), 0)
	case t.Has(isa.AGPRs):
		c.agprs = c.vgprs
	}
	c.vgprs, c.agprs = min(c.vgprs, t.VGPRs()), min(c.agprs, t.AGPRs())
	if k.Header != nil {
		c.layout = k.Header.SGPRLayout(t)
	}
	c.surveyKernel()
	address := p.base + k.Address
	if c.layout.PreloadedKernargs.Count > 0 {
		address += kernelcode.EntryAlignment // what comes first is for firmware that cannot preload
	}
	if c.entry = c.nodeAt(address); c.entry == nil {
		c.entry = c.newNode(address)
		c.entry.problem = &problem{ErrOutOfBounds, "the kernel starts where the program has no code"}
	}
	return c
}

func (c *code) newNode(address uint64) *node {
	inFile := address - c.program.base
	return &node{address: address, place: Place{Address: inFile, Offset: int(inFile - c.kernel.Address)}}
}

// nodeAt returns the instruction at an address, or nil if that is not in the program's code.
func (c *code) nodeAt(address uint64) *node {
	c.nodesMu.Lock()
	defer c.nodesMu.Unlock()
	if n := c.nodes[address]; n != nil {
		return n
	}
	text := regionBelow(c.program.text, address)
	if text == nil || !text.holds(address, 4) || address%4 != 0 {
		return nil
	}
	n := c.newNode(address)
	c.nodes[address], n.notes = n, debuginfo.Of(&c.program.holder).Notes[n.place.Offset]
	n.array = debuginfo.Of(&c.program.holder).ArrayAt[n.place.Offset]
	n.id, c.byID = uint32(len(c.byID)), append(c.byID, n)
	raw, err := encoding.DecodeRaw(c.target, text.data[address-text.address:])
	if err == nil {
		n.place.Inst, err = raw, raw.Validate()
	}
	if broken := (*encoding.Error)(nil); errors.As(err, &broken) && broken.Rule == "DualOrder" {
		err = nil // clang 22 emits it, so it is left to the hazard rules, which can be switched off
	}
	if err != nil {
		n.problem = &problem{ErrIllegal, err.Error()}
	} else if n.problem = c.translate(&n.inst, raw); n.problem == nil {
		n.facts = c.rules.Describe(raw, int(n.place.Address), c.vgprs+c.agprs)
		c.findOrdering(n)
	}
	return n
}

func (c *code) nodeByID(id uint32) *node {
	c.nodesMu.Lock()
	defer c.nodesMu.Unlock()
	return c.byID[id]
}

// splat returns a vector that has v in every lane. c.nodesMu is held.
func (c *code) splat(v uint32) *lanes {
	if c.splats[v] == nil {
		c.splats[v] = new(lanes)
		fill(c.splats[v][:], v)
	}
	return c.splats[v]
}
