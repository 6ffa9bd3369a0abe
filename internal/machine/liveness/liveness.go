// Package liveness finds where each 32 bits of a virtual register, and VCC, hold a value that may still be read.
//
// It follows one unit at a time, backwards from its reads, so its work is in proportion to what is live.
package liveness

import (
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
)

// hopeless is more bytes of registers than any target has, all files together.
const hopeless = 4 * 3 * mir.FileSize

// Analysis is the live ranges of a program. The zero Analysis is ready for [Analysis.Run].
type Analysis struct {
	// Ranges has one for each unit. Units can share theirs, so one may be replaced, and not changed.
	Ranges []Range
	// Unset has the parts of virtual registers that some path may read before it has written them.
	Unset []Unset
	// Crowded is an index of the code at which more is live than any target has registers for, or [mir.None].
	Crowded int32

	f            *mir.Func
	perLane      bool
	hasParts     bool // something writes a part of a unit
	virtualUnits int32
	graph        mir.Graph

	accesses          []Access
	unsorted, scratch []run

	starts  []int32 // of each unit's accesses
	store   Range   // backs the ranges
	states  []blockState
	touched []int32 // the blocks of the unit at hand
	pending []int32
	stamp   int32 // stands for the unit at hand
}

// Unset is some bytes of a virtual register, with their accesses.
type Unset struct {
	Reg      value.Value
	Bytes    effects.Bytes
	Accesses []Access
}

// blockState is what a block does with one unit. Each field holds that unit's stamp if it is true.
type blockState struct {
	seen, writes, liveIn, liveOut int32
	population                    int32 // how many bytes are live at its end
}

// Run analyzes f, and keeps l's memory. It stops early where the code is crowded, unless registers can be spilled.
func (l *Analysis) Run(f *mir.Func) {
	l.run(f, false)
	l.f = nil
}

// RunPerLane is [Analysis.Run] as if each lane had scalar registers of its own. It also follows the numbered ones
// and M0, in units after those of the virtual registers. It reports whether it has finished.
func (l *Analysis) RunPerLane(f *mir.Func) bool {
	l.run(f, true)
	for unit := l.virtualUnits; int(unit) < len(l.Ranges); unit++ {
		l.addUnits(&mir.Virtual{File: mir.Scalar, Traits: mir.Pinned | mir.Initial}, unit, unit+1)
	}
	return l.Crowded == mir.None
}

func (l *Analysis) run(f *mir.Func, perLane bool) {
	l.f, l.perLane, l.virtualUnits, l.stamp, l.Crowded, l.Unset = f, perLane, f.Regs.Units, 0, mir.None, l.Unset[:0]
	units := int(f.Regs.Units)
	if perLane {
		units += physicalUnits
	}
	l.Ranges = reuse.Zeroed(l.Ranges, units)
	l.collect()
	l.graph.Build(f, mir.BothPaths)
	l.store, l.states = reuse.Emptied(l.store, len(l.accesses)), reuse.Zeroed(l.states, len(l.graph.Blocks))
	for id := range f.Regs.Virtuals {
		r := &f.Regs.Virtuals[id]
		for unit, end := r.Unit, r.Unit+int32(r.Count); unit < end && r.Into == 0; {
			unit = l.addUnits(r, unit, end)
		}
	}
}

// Of returns the ranges of a register's units.
func (l *Analysis) Of(r *mir.Virtual) []Range { return l.Ranges[r.Unit : r.Unit+int32(r.Count)] }

// Graph returns the graph of the program, with the paths of the wave and of its lanes.
func (l *Analysis) Graph() *mir.Graph { return &l.graph }

// addUnits finds the range of a unit, which those after it share as long as they have the same accesses. It returns the
// first that does not, or end. Where a unit is written in parts, its range is the union of theirs.
func (l *Analysis) addUnits(r *mir.Virtual, first, end int32) (next int32) {
	own, start := l.Accesses(first), len(l.store)
	if next = first + 1; len(own) == 0 || l.Crowded != mir.None {
		return next
	}
	for !l.hasParts && next < end && slices.Equal(l.Accesses(next), own) {
		next++
	}
	switch {
	case r.Is(mir.AlwaysLive):
		l.store = append(l.store, Segment{0, 2 * Point(len(l.f.Code))})
	case !l.hasParts || len(partsOf(own)) == 1:
		if l.addRange(r, own, effects.Whole, next-first) {
			l.addUnset(r, first, next, own, effects.Whole)
		}
	default:
		for _, part := range partsOf(own) {
			accesses := slices.DeleteFunc(slices.Clone(own), func(a Access) bool { return a.Bytes&part == 0 })
			if len(accesses) > 0 && l.addRange(r, accesses, part, 1) {
				l.addUnset(r, first, next, accesses, part)
			}
		}
		l.store = l.store[:start+len(l.store[start:].normalized())]
	}
	for unit, shared := first, slices.Clip(l.store[start:]); unit < next; unit++ {
		l.Ranges[unit] = shared
	}
	return next
}

func (l *Analysis) addUnset(r *mir.Virtual, first, end int32, accesses []Access, part effects.Bytes) {
	for unit := first; unit < end && !r.Is(mir.Pinned) && !l.f.Trusted; unit++ {
		l.Unset = append(l.Unset, Unset{l.f.Regs.Whole(r).Slice(int(unit-r.Unit), 1), part, accesses})
	}
}

var divisions = [...][]effects.Bytes{{effects.Whole}, {effects.LowHalf, effects.HighHalf}, {1, 2, 4, 8}}

// partsOf returns the largest parts of a unit that each write fills or leaves.
func partsOf(accesses []Access) []effects.Bytes {
	finest := 0
	for _, a := range accesses {
		switch {
		case !a.Write || a.Bytes == effects.Whole:
		case a.Bytes == effects.LowHalf || a.Bytes == effects.HighHalf:
			finest = max(finest, 1)
		default:
			finest = 2
		}
	}
	return divisions[finest]
}

// addRange appends to the store the range of a part of some units, and reports whether that may be read before it is written.
func (l *Analysis) addRange(r *mir.Virtual, own []Access, part effects.Bytes, units int32) (unset bool) {
	g, start := &l.graph, len(l.store)
	first, last := own[0].Index(), own[len(own)-1].Index()
	if own[0].Write && g.BlockAt[first] == g.BlockAt[last] && r.HeldUntil == 0 {
		l.addBlock(start, own, own[0].At, mir.None)
		return false
	}
	if part != effects.Whole && !r.Is(mir.Pinned) && !slices.ContainsFunc(own, func(a Access) bool { return a.Write }) {
		for _, a := range own { // there is nothing to keep
			l.store = append(l.store, Segment{a.At, a.At + 1})
		}
		return true
	}
	// Before its first use a register holds nothing, unless a loop leads back there.
	floor := g.Loops.Around(first).First
	if r.Is(mir.Initial) {
		floor = 0
	}
	wholeWave, unset := l.spread(r, own, floor, units*int32(bits.OnesCount8(uint8(part))))
	if wholeWave || r.HeldUntil != 0 {
		if r.HeldUntil != 0 {
			last = max(last, l.f.Labels[r.HeldUntil].At)
		}
		l.store = append(l.store, Segment{2 * floor, 2*g.Loops.Around(last).Last + 2})
		return unset || wholeWave
	}
	l.sortTouched()
	for _, i := range l.touched {
		block, n, end := &g.Blocks[i], 0, Point(mir.None)
		for n < len(own) && own[n].Index() <= block.Last {
			n++
		}
		if l.states[i].liveOut == l.stamp {
			end = 2*block.Last + 2
		}
		l.addBlock(start, own[:n], 2*max(block.First, floor), end)
		own = own[n:]
	}
	return unset
}

// sortTouched puts the unit's blocks in order. They mostly lie together, and then collecting them again is linear.
func (l *Analysis) sortTouched() {
	const sparse = 8
	if slices.IsSorted(l.touched) {
		return
	}
	first, last := slices.Min(l.touched), slices.Max(l.touched)
	if int(last-first) > sparse*len(l.touched) {
		slices.Sort(l.touched)
		return
	}
	l.touched = l.touched[:0]
	for i := first; i <= last; i++ {
		if l.states[i].seen == l.stamp {
			l.touched = append(l.touched, i)
		}
	}
}

// addBlock adds the segments of one block to the range that starts at l.store[start].
// The unit is live until end, unless that is none.
func (l *Analysis) addBlock(start int, own []Access, begin, end Point) {
	store, current := l.store, Segment{begin, begin}
	for _, a := range own {
		if a.Write {
			store, current = store.extended(start, current), Segment{a.At, a.At | 1 + 1}
		} else {
			current.To = a.At + 1
		}
	}
	l.store = store.extended(start, Segment{current.From, max(current.To, end)})
}

// spread marks the blocks where a unit is live. It reports whether lanes that are switched off matter
// to it, in a way that the paths of lanes do not show, so that no write ends its life; and whether it is live at the floor.
func (l *Analysis) spread(r *mir.Virtual, own []Access, floor, size int32) (wholeWave, unset bool) {
	l.stamp++
	l.touched, l.pending = l.touched[:0], l.pending[:0]
	g, paths := &l.graph, mir.LanePath
	switch {
	case l.perLane:
	case r.File == mir.Scalar:
		paths = mir.WavePath
	case r.Is(mir.CrossesLanes) && l.f.Diverges:
		return true, false
	}
	for _, a := range own {
		i := g.BlockAt[a.Index()]
		if s := l.visit(i); a.Write {
			s.writes = l.stamp
		} else if s.writes != l.stamp && s.liveIn != l.stamp {
			s.liveIn, l.pending = l.stamp, append(l.pending, i)
		}
	}
	for len(l.pending) > 0 {
		block := l.pending[len(l.pending)-1]
		l.pending, unset = l.pending[:len(l.pending)-1], unset || block == 0
		for from := range g.Preds(block, paths) {
			last := g.Blocks[from].Last
			if unset = unset || last < floor; last < floor || l.states[from].liveOut == l.stamp {
				continue
			}
			if paths == mir.LanePath && !l.perLane && l.f.Code[last].Is(mir.WidensEXEC) {
				return true, false
			}
			s := l.visit(from)
			s.liveOut = l.stamp
			if s.population += size; s.population > hopeless && !l.f.Optimizes {
				l.Crowded = last
			}
			if s.writes != l.stamp && s.liveIn != l.stamp {
				s.liveIn, l.pending = l.stamp, append(l.pending, from)
			}
		}
	}
	return false, unset
}

func (l *Analysis) visit(block int32) *blockState {
	s := &l.states[block]
	if s.seen != l.stamp {
		s.seen, l.touched = l.stamp, append(l.touched, block)
	}
	return s
}
