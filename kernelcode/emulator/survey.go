package emulator

import (
	"debug/elf"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/race"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// A survey is how some code synchronizes, as far as can be seen before it runs.
type survey struct {
	habits
	// Some atomic loads are plain instructions, and only the code around them tells. These are their kinds, by address.
	loads map[uint64]race.Kind
}

type habits uint8

const (
	observes  habits = 1 << iota // see [race.Config]
	acquires                     // likewise
	takesFlag                    // it may read a plain store to global memory as an atomic one
	updates                      // it has an atomic that writes
	meets                        // it has a barrier
	calls
)

// accessOp returns what an instruction that reaches memory does there, by its bits alone.
func accessOp(x *effects.Inst, op isa.Op) race.Op {
	scope := x.Scope()
	o := race.Op{Wide: scope == effects.Device}
	switch returns := x.Atomic != 0 && x.Returns(); {
	case x.Atomic != 0:
		if o.Kind, o.Wide = race.Update, true; returns && (x.Atomic == access.Swap || x.Atomic == access.CompareSwap) {
			o.Kind = race.Exchange
		} else if returns {
			o.Kind = race.Fetch
		}
	case op.IsAny(isa.Store) && x.AsksForScope():
		o.Kind = race.AtomicStore
	case op.IsAny(isa.Store):
		o.Kind = race.Store
	case scope != effects.Wave && x.Copy == 0:
		o.Kind = race.Poll
	}
	return o
}

// surveyKernel surveys the kernel and, if that calls any, the program's functions.
func (c *code) surveyKernel() {
	address := c.program.base + c.kernel.Address
	if c.kernel.Code != nil {
		c.scan(c.target, address, c.kernel.Code, false)
	} else {
		c.scan(c.target, address, memoryFrom(c.program.text, address), true)
	}
	if len(debuginfo.Of(&c.program.holder).CoherentAt) > 0 {
		c.habits |= observes
	}
	if c.habits&calls != 0 {
		c.habits |= c.program.surveyFunctions(c.target).habits
	}
}

// surveyFunctions is called with p.mu held.
func (p *Program) surveyFunctions(t isa.Target) *survey {
	if p.functions != nil {
		return p.functions
	}
	p.functions = new(survey)
	isKernel, found := map[uint64]bool{}, false
	for _, k := range p.kernels {
		isKernel[k.Address] = true
	}
	for _, s := range p.file.Symbols {
		if at := p.file.Address(s); s.Type == elf.STT_FUNC && s.Section > 0 && !isKernel[at] {
			data := memoryFrom(p.text, p.base+at)
			if isKernel[at], found = true, true; s.Size != 0 {
				data = data[:min(uint64(len(data)), s.Size)]
			}
			p.functions.scan(t, p.base+at, data, s.Size == 0)
		}
	}
	if !found { // the callees could do anything
		p.functions.habits = observes | acquires | takesFlag | updates | meets
	}
	return p.functions
}

// A placed is an instruction with its address.
type placed struct {
	encoding.Raw
	address uint64
}

// scan surveys the code at an address. If its end is not known, that is the first end of a path that no branch passes.
func (s *survey) scan(t isa.Target, address uint64, data []byte, findEnd bool) {
	const reach = 128 // the instructions before one that can matter to it
	var recent []placed
	furthest := address
	for len(data) >= 4 {
		r, err := encoding.DecodeRaw(t, data)
		if err != nil && findEnd {
			return
		} else if err != nil {
			data, address = data[4:], address+4
			continue
		}
		if len(recent) == 2*reach {
			recent = append(recent[:0], recent[reach:]...)
		}
		recent = append(recent, placed{r, address})
		s.note(recent[max(len(recent)-reach, 0):])
		if target, ok := r.BranchTarget(address); ok {
			furthest = max(furthest, target)
		}
		if op := r.Op(); findEnd && furthest <= address && op.IsAny(isa.End|isa.Branch) && !op.IsAny(isa.Conditional|isa.Call) {
			return
		}
		data, address = data[r.Len():], address+uint64(r.Len())
	}
}

// note surveys the last of some instructions.
func (s *survey) note(code []placed) {
	last := code[len(code)-1]
	op, x := last.Op(), effects.Of(engine.Raw(last.Raw))
	switch {
	case op.IsAny(isa.Call):
		s.habits |= calls
	case op.IsAny(isa.Barrier):
		s.habits |= meets
	case op.IsAny(isa.Branch):
		if target, ok := last.BranchTarget(last.address); ok && target <= last.address {
			s.notePolls(code, target)
		}
	case invalidates(op) && x.Scope() == effects.Device:
		s.habits |= acquires
	case x.Space != 0 && x.Space != access.Scratch:
		o := accessOp(&x, op)
		if o.Kind.Observes() {
			s.habits |= observes
		}
		if x.Atomic != 0 {
			s.habits |= updates
		}
		if o.Kind == race.Poll && o.Wide {
			s.habits |= acquires
		}
		if (o.Kind == race.Poll && o.Wide || o.Kind == race.Exchange) && x.Space != access.LDS {
			s.habits |= takesFlag
		}
		if x.Atomic == access.CompareSwap {
			s.noteSeeds(code)
		}
	}
}

func (s *survey) mark(load placed, kind race.Kind) {
	if s.loads == nil {
		s.loads = map[uint64]race.Kind{}
	}
	s.loads[load.address] = max(s.loads[load.address], kind)
}

// noteSeeds marks the loads before a compare-and-swap. Compilers start its loop with a plain one.
func (s *survey) noteSeeds(code []placed) {
	for _, in := range slices.Backward(code) {
		if op := in.Op(); op.IsAny(isa.Barrier | isa.End) {
			return
		} else if op.IsAny(isa.Load) && !op.IsAny(isa.Atomic) {
			s.mark(in, race.Seed)
		}
	}
}

// notePolls marks the loads with which a short loop waits for another wave: it stores nothing, and they read the same
// place each time. No compiler leaves a load there unless it is atomic or volatile.
func (s *survey) notePolls(code []placed, start uint64) {
	const longestLoop, longestPrelude = 24, 12
	first := slices.IndexFunc(code, func(in placed) bool { return in.address == start })
	if first < 0 || len(code)-first > longestLoop {
		return
	}
	loop := code[first:]
	if slices.ContainsFunc(loop, func(in placed) bool { return in.Op().IsAny(isa.Store | isa.Atomic | isa.Barrier | isa.Call) }) {
		return
	}
	offset := func(in placed) int64 { return engine.ModifierNumber(engine.Raw(in.Raw), table.KeyOffset) }
	for _, load := range loop {
		x := effects.Of(engine.Raw(load.Raw))
		if !load.Op().IsAny(isa.Load) || x.Unit == layout.SMEM || x.Space == access.Scratch || !isInvariant(load, loop) {
			continue
		}
		s.habits |= observes
		s.mark(load, race.Poll)
		for _, peeled := range code[max(first-longestPrelude, 0):first] { // the first round can stand before the loop
			if peeled.Op() == load.Op() && offset(peeled) == offset(load) {
				s.mark(peeled, race.Poll)
			}
		}
	}
}

// isInvariant reports whether a loop sets the numbered registers that a load reads, if at all, only to constants.
func isInvariant(load placed, loop []placed) bool {
	for _, in := range loop {
		isConstant := !in.Op().IsAny(isa.Load)
		for r := range in.Reads() {
			isConstant = isConstant && r.Overlaps(operand.EXEC)
		}
		for written := range in.Writes() {
			for r := range load.Reads() {
				if !isConstant && !r.Overlaps(operand.EXEC) && r.Overlaps(written) {
					return false
				}
			}
		}
	}
	return true
}

// isUnused reports whether nothing reads the result of a load. Compilers make such a load of an atomic that changes nothing.
func (c *code) isUnused(load *node) bool {
	const mostInstructions = 256
	for result := range load.raw.Writes() {
		if result.Count() > 2 {
			return false
		}
		seen := map[uint64]bool{}
		for paths := []uint64{load.end()}; len(paths) > 0; {
			address := paths[0]
			if paths = paths[1:]; seen[address] {
				continue
			}
			r, err := encoding.DecodeRaw(c.target, memoryFrom(c.program.text, address))
			if seen[address] = true; err != nil || len(seen) > mostInstructions || r.Op().IsAny(isa.Indirect|isa.Call) ||
				slices.ContainsFunc(slices.Collect(r.Reads()), result.Overlaps) {
				return false
			}
			if r.Op().IsAny(isa.End) || slices.ContainsFunc(slices.Collect(r.Writes()), result.At(0).Overlaps) {
				continue
			}
			target, branches := r.BranchTarget(address)
			if branches {
				paths = append(paths, target)
			}
			if !branches || r.Op().IsAny(isa.Conditional) {
				paths = append(paths, address+uint64(r.Len()))
			}
		}
	}
	return true
}

// invalidates reports whether an operation empties a vector cache.
func invalidates(op isa.Op) bool {
	switch op {
	case isa.BUFFER_INV, isa.BUFFER_WBINVL1, isa.BUFFER_WBINVL1_VOL, isa.BUFFER_GL0_INV, isa.BUFFER_GL1_INV, isa.GLOBAL_INV, isa.GLOBAL_WBINV:
		return true
	}
	return false
}
