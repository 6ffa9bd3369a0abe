// Package regalloc gives virtual registers their physical places, by linear scan. It spills only in
// a program that asks for that: SGPRs to the lanes of VGPRs, VGPRs to AGPRs, and the rest to scratch memory.
package regalloc

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
)

// allocator gives virtual registers their places: the lowest that is free for their whole live range.
type allocator struct {
	f    *mir.Func
	live liveness.Analysis
	// taken holds, for each place of the file at hand, when it is in use, the earliest segment last.
	// What is over before the register at hand starts has been dropped.
	taken    []liveness.Range
	requests []request
	ranks    []uint64
	hints    []hint // for each virtual register
	notes    []note
	isShared []bool        // for each unit, whether coalescing has put another in it
	unmerged []mir.Virtual // the registers as they were before coalescing
}

// request is a register that needs a place.
type request struct {
	*mir.Virtual
	start liveness.Point
}

var pool = sync.Pool{New: func() any { return new(allocator) }}

// Run replaces the virtual registers of lowered code by physical ones, and encodes the instructions.
// It reserves the registers that it uses.
func Run(f *mir.Func) {
	a := pool.Get().(*allocator)
	defer func() {
		a.f = nil
		pool.Put(a)
	}()
	a.f, a.hints = f, reuse.Zeroed(a.hints, len(f.Regs.Virtuals))
	simplify(f)
	a.live.Run(f)
	a.findUnset()
	if f.Optimizes {
		a.allocateSpilling()
	} else {
		a.coalesce(true)
		a.allocate(true)
	}
	if !f.Failed() {
		a.rewrite()
		a.insertNotes()
	}
}

// allocate returns the files that are short of registers. If it is the last try, that is a fault.
func (a *allocator) allocate(isLast bool) (short [mir.NumFiles]bool) {
	ranks := reuse.Emptied(a.ranks, len(a.f.Regs.Virtuals))
	for id := range a.f.Regs.Virtuals {
		r, start := &a.f.Regs.Virtuals[id], liveness.Point(math.MaxInt32)
		if r.Into != 0 {
			continue
		}
		for _, t := range a.live.Of(r) {
			if len(t) > 0 {
				start = min(start, t[0].From)
			}
		}
		if start != math.MaxInt32 {
			ranks = append(ranks, request{r, start}.rank())
		}
	}
	slices.Sort(ranks)
	requests := reuse.Emptied(a.requests, len(ranks))
	for _, rank := range ranks {
		requests = append(requests, request{&a.f.Regs.Virtuals[rank%(1<<idBits)], liveness.Point(rank >> idBits % (1 << startBits))})
	}
	for a.ranks, a.requests = ranks, requests; len(requests) > 0; {
		n := 1
		for n < len(requests) && requests[n].File == requests[0].File {
			n++
		}
		short[requests[0].File] = !a.allocateFile(requests[:n], isLast)
		requests = requests[n:]
	}
	return short
}

const idBits, startBits = 28, 31

// rank sorts by start. It keeps each file together, with its pinned registers first.
func (r request) rank() uint64 {
	group := 2 * uint64(r.File)
	if !r.Is(mir.Pinned) {
		group++
	}
	return (group<<startBits|uint64(r.start))<<idBits | uint64(r.ID)
}

func byStart(x, y request) int { return cmp.Compare(x.rank(), y.rank()) }

func byWidth(x, y request) int {
	if (x.Traits|y.Traits)&mir.Pinned != 0 {
		return byStart(x, y)
	}
	return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(y.Align, x.Align), byStart(x, y))
}

func (a *allocator) allocateFile(requests []request, isLast bool) bool {
	failed := a.placeAll(requests)
	if failed == nil {
		return true
	}
	if failed.Is(mir.Pinned) {
		a.reportPins(requests, failed.Virtual)
		return false
	}
	// In order of time, narrow registers can leave no room for a tuple.
	slices.SortFunc(requests, byWidth)
	if failed = a.placeAll(requests); failed != nil && isLast {
		a.reportPressure(requests, *failed)
	}
	return failed == nil
}

// placeAll returns the first request that finds no place, or nil.
func (a *allocator) placeAll(requests []request) *request {
	for _, r := range requests {
		if !r.Is(mir.Pinned) {
			r.Place = mir.Unplaced
		}
	}
	for i := range requests {
		r := &requests[i]
		if i == 0 || r.start < requests[i-1].start {
			a.rewind(requests[:i])
		}
		if r.Is(mir.Pinned) && !a.isFree(r, int(r.Place)) || !r.Is(mir.Pinned) && !a.choose(r) {
			return r
		}
		for part, t := range a.live.Of(r.Virtual) {
			a.occupy(int(r.Place)+part, t)
		}
	}
	return nil
}

// rewind goes back to the start of the code, with the given registers in their places.
func (a *allocator) rewind(placed []request) {
	for i := range a.taken {
		a.taken[i] = a.taken[i][:0]
	}
	for _, r := range placed {
		for part, t := range a.live.Of(r.Virtual) {
			list := a.takenAt(int(r.Place) + part)
			*list = append(*list, t...)
		}
	}
	for _, list := range a.taken {
		if len(list) > 1 {
			slices.SortFunc(list, func(x, y liveness.Segment) int { return cmp.Compare(y.From, x.From) })
		}
	}
}

// takenAt returns the list of a place. VCC's come first, so that a small kernel needs few.
func (a *allocator) takenAt(place int) *liveness.Range {
	switch {
	case place < mir.VCCPlace:
		place += 2
	case place < mir.VCCPlace+2:
		place -= mir.VCCPlace
	}
	for place >= len(a.taken) {
		a.taken = append(a.taken, nil)
	}
	return &a.taken[place]
}

func (a *allocator) choose(r *request) bool {
	budget, count := a.f.Regs.Budget[r.File], int(r.Count)
	fits := func(place int) bool {
		if place < 0 || place&int(r.Align-1) != 0 || place+count > budget {
			return false
		}
		for n := place; n < place+count; n++ {
			if a.f.Regs.IsReserved(r.File, n) {
				return false
			}
		}
		return a.take(r, place)
	}
	if r.Is(mir.PrefersVCC) && count <= 2 && r.Align <= 2 && a.take(r, mir.VCCPlace) {
		return true
	}
	if h := a.hints[r.ID]; h.register != 0 {
		other, offset := a.f.Regs.Root(int(h.register))
		if other.Place != mir.Unplaced && other.File == r.File && fits(int(other.Place)+offset+int(h.offset)) {
			return true
		}
	}
	for place := 0; place+count <= budget; place += int(r.Align) {
		if fits(place) {
			return true
		}
	}
	return false
}

func (a *allocator) take(r *request, place int) bool {
	if !a.isFree(r, place) {
		return false
	}
	r.Place = int16(place)
	return true
}

func (a *allocator) isFree(r *request, place int) bool {
	for part, t := range a.live.Of(r.Virtual) {
		at := a.takenAt(place + part)
		list := *at
		i := len(list) - 1
		for i >= 0 && list[i].To <= r.start {
			i--
		}
		for *at = (*at)[:i+1]; i >= 0 && len(t) > 0; {
			switch s := list[i]; {
			case s.To <= t[0].From:
				i--
			case t[0].To <= s.From:
				t = t[1:]
			default:
				return false
			}
		}
	}
	return true
}

// occupy merges a live range into the list of a place. Only the segments that come before its end move.
func (a *allocator) occupy(place int, t liveness.Range) {
	at := a.takenAt(place)
	i, to := len(*at)-1, len(*at)+len(t)-1
	list := reuse.Grown(*at, len(t))[:to+1]
	*at = list
	for _, s := range t {
		for ; i >= 0 && list[i].From < s.From; i, to = i-1, to-1 {
			list[to] = list[i]
		}
		list[to] = s
		to--
	}
}
