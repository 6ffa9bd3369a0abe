package emulator

import (
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/race"
)

const maxLanes = 64

// lanes is one vector register.
type lanes [maxLanes]uint32

// A scalarReg is a place in a wave's scalar file, which also holds the special registers. The SGPRs come first.
type scalarReg uint8

const (
	regTTMP       scalarReg = 128
	regSpecial    scalarReg = 144 // by value.SpecialID
	regExceptions scalarReg = 191
	regDiscard    scalarReg = 192 // takes what is written to null

	regVCC         = regSpecial + scalarReg(value.VCCLo)
	regExec        = regSpecial + scalarReg(value.EXECLo)
	regFlatScratch = regSpecial + scalarReg(value.FlatScratchLo)
	regM0          = regSpecial + scalarReg(value.M0)
	regMode        = regSpecial + scalarReg(value.Mode)
	regVCCZ        = regSpecial + scalarReg(value.VCCZ)
	regExecZ       = regSpecial + scalarReg(value.EXECZ)
	regSCC         = regSpecial + scalarReg(value.SCC)

	scalarRegs = 256
)

// The bits of the MODE register, above the rounding and denormal modes.
const (
	modeDX10Clamp    = 1 << 8
	modeIEEE         = 1 << 9
	modeFP16Overflow = 1 << 23
	modeIndexing     = 1 << 27
	modeSkipVector   = 1 << 28
)

type waveState uint8

const (
	running waveState = iota
	waiting           // at a barrier
	ended
	faulted
	givenUp // an earlier work-group has failed
)

// A wave is the state of one wave of a work-group.
type wave struct {
	*group
	index    int
	allLanes uint64

	s [scalarRegs]uint32
	v []lanes // the VGPRs, and then the AGPRs

	// Which bits have no value yet, and why: see undefined.go.
	sUndefined [scalarRegs]uint32
	sOrigins   [scalarRegs]origin
	shadows    []shadow
	vUndefined []lanes
	written    []uint64 // the lanes that have written each variable of the notes

	scratch  []localMemory // by lane
	tracker  hazard.Tracker
	follower *follower  // nil unless the source is followed
	order    *race.Wave // nil if races are not checked

	at     *node
	jumped bool
	pc     uint64 // where it has jumped to
	steps  uint64
	state  waveState
	fault  *Fault

	waitsAt, signalledAt *node
	signalled            bool
	signalPhase          uint64
}

func newWave(g *group, index int) *wave {
	n := g.vgprs + g.agprs
	return &wave{
		group: g, index: index, allLanes: lowBits(g.size),
		v: make([]lanes, n), vUndefined: make([]lanes, n), shadows: make([]shadow, n),
		written: make([]uint64, debuginfo.Of(g.program).Variables),
	}
}

func (w *wave) reset() {
	clear(w.s[:])
	clear(w.v)
	clear(w.written)
	if w.tracksUndefined() {
		fill(w.sUndefined[:], allBits)
		clear(w.sOrigins[:])
		fill(w.shadows, shadow{lanes: w.allLanes, bits: allBits})
	}
	for i := range w.scratch {
		w.scratch[i].reset()
	}
	w.tracker.Reset(w.target, w.rules)
	if w.races != nil {
		w.order = w.races.Wave(w.index)
	}
	w.at, w.jumped, w.steps, w.state, w.fault, w.signalled = w.entry, false, 0, running, nil, false
}

// define gives values to the scalar registers from first on.
func (w *wave) define(first scalarReg, values ...uint32) {
	for i, v := range values {
		w.s[first+scalarReg(i)], w.sUndefined[first+scalarReg(i)] = v, 0
	}
}

func (w *wave) pair(r scalarReg) uint64 { return join(w.s[r], w.s[r+1]) }

func (w *wave) exec() uint64 { return w.pair(regExec) & w.allLanes }

func (w *wave) jump(address uint64) { w.jumped, w.pc = true, address }

// run runs up to limit instructions, and returns how many it ran.
func (w *wave) run(limit uint64) uint64 {
	checksHazards, traces, counts, start := w.Skip&CheckHazards == 0, w.Trace != nil, w.counts, w.steps
	for end := start + limit; w.state == running && w.steps < end; w.steps++ {
		n := w.at
		var active uint64
		if w.follower != nil {
			if active = w.exec(); w.follower.waiting != 0 && !w.printLines(n) {
				break
			}
		}
		if n.problem != nil {
			w.fail(n.problem.kind, noLane, "%s", n.problem.reason)
			break
		}
		if n.notes != nil {
			w.followNotes(n.notes)
		}
		if traces {
			w.trace()
		}
		if w.s[regMode]&modeSkipVector != 0 && w.skips(n) {
			continue
		}
		in := &n.inst
		if in.indexing != nil {
			if in = w.indexed(n); in == nil {
				break
			}
		}
		if checksHazards {
			if v := w.tracker.Step(&n.facts); v != nil {
				w.failHazard(v)
				break
			}
		}
		if n.ordering.matters && w.order != nil {
			w.count(&n.ordering)
		}
		if counts[in.op]++; w.tallies != nil {
			w.profileRun(n)
		}
		if in.computes {
			w.compute(in)
		} else {
			in.run(w, in)
		}
		if w.state < ended {
			if w.follower != nil {
				w.follow(n, active)
			}
			w.advance(n)
		}
	}
	return w.steps - start
}

// skips passes over n if it is one that VSKIP keeps from being issued, and reports whether it is.
func (w *wave) skips(n *node) bool {
	if unit := n.unit; w.gen > arch.GFX9 || unit.IsScalarALU() || unit == layout.SMEM {
		return false
	}
	w.advance(n)
	return true
}

// advance moves from n to the instruction that follows it or that it has jumped to.
func (w *wave) advance(n *node) {
	link := &n.next
	if w.jumped {
		link = &n.target
	}
	next := link.Load()
	if next == nil || w.jumped && next.address != w.pc {
		address := pick(w.jumped, w.pc, n.end())
		if next = w.nodeAt(address); next == nil {
			w.fail(ErrOutOfBounds, noLane, "the wave goes on to %#x, where the program has no code", address)
			return
		}
		link.Store(next)
	}
	w.at, w.jumped = next, false
}
