package jit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// allocator gives virtual registers their places: the lowest that is free for their whole lifetime.
type allocator struct {
	b         *Builder
	lifetimes []lifetime
	// taken holds, for each place of the file at hand, when it is in use, the earliest stretch last.
	// What is over before the register at hand starts has been dropped.
	taken []lifetime
}

// request is a register that needs a place.
type request struct {
	*virtual
	start moment
}

func (a *allocator) lifetimesOf(r *virtual) []lifetime {
	return a.lifetimes[r.unit : r.unit+int32(r.count)]
}

func (b *Builder) allocate() {
	a := allocator{b: b, lifetimes: b.findLifetimes(), taken: b.work.taken}
	a.coalesce()
	requests := emptied(&b.work.requests, len(b.registers.virtuals))
	for id := range b.registers.virtuals {
		r, start := &b.registers.virtuals[id], moment(math.MaxInt32)
		for _, t := range a.lifetimesOf(r) {
			if len(t) > 0 {
				start = min(start, t[0].from)
			}
		}
		if r.into == 0 && start != math.MaxInt32 {
			requests = append(requests, request{r, start})
		}
	}
	slices.SortFunc(requests, byStart)
	for len(requests) > 0 {
		n := 1
		for n < len(requests) && requests[n].file == requests[0].file {
			n++
		}
		a.allocateFile(requests[:n])
		requests = requests[n:]
	}
	b.work.taken = a.taken
}

// byStart keeps each file together, with its pinned registers first.
func byStart(x, y request) int {
	switch {
	case x.file != y.file:
		return int(x.file) - int(y.file)
	case (x.traits^y.traits)&pinned != 0:
		return int(y.traits&pinned) - int(x.traits&pinned)
	case x.start != y.start:
		return int(x.start - y.start)
	}
	return int(x.id - y.id)
}

func byWidth(x, y request) int {
	if (x.traits|y.traits)&pinned != 0 {
		return byStart(x, y)
	}
	return cmp.Or(cmp.Compare(y.count, x.count), cmp.Compare(y.align, x.align), byStart(x, y))
}

func (a *allocator) allocateFile(requests []request) {
	failed := a.placeAll(requests)
	if failed == nil {
		return
	}
	if failed.traits&pinned != 0 {
		a.reportPins(requests, failed.virtual)
		return
	}
	// In order of time, narrow registers can leave no room for a tuple.
	slices.SortFunc(requests, byWidth)
	if failed = a.placeAll(requests); failed != nil {
		a.reportPressure(requests, *failed)
	}
}

// placeAll returns the first request that finds no place, or nil.
func (a *allocator) placeAll(requests []request) *request {
	for _, r := range requests {
		if r.traits&pinned == 0 {
			r.place = unplaced
		}
	}
	for i := range requests {
		r := &requests[i]
		if i == 0 || r.start < requests[i-1].start {
			a.rewind(requests[:i])
		}
		if r.traits&pinned != 0 && !a.isFree(r, int(r.place)) || r.traits&pinned == 0 && !a.choose(r) {
			return r
		}
		for part, t := range a.lifetimesOf(r.virtual) {
			a.occupy(int(r.place)+part, t)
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
		for part, t := range a.lifetimesOf(r.virtual) {
			list := a.takenAt(int(r.place) + part)
			*list = append(*list, t...)
		}
	}
	for _, list := range a.taken {
		if len(list) > 1 {
			slices.SortFunc(list, func(x, y stretch) int { return cmp.Compare(y.from, x.from) })
		}
	}
}

// takenAt returns the list of a place. VCC's come first, so that a small kernel needs few.
func (a *allocator) takenAt(place int) *lifetime {
	switch {
	case place < vccPlace:
		place += 2
	case place < vccPlace+2:
		place -= vccPlace
	}
	for place >= len(a.taken) {
		a.taken = append(a.taken, nil)
	}
	return &a.taken[place]
}

func (a *allocator) choose(r *request) bool {
	budget, count := a.b.budget(r.file), int(r.count)
	fits := func(place int) bool {
		if place < 0 || place&int(r.align-1) != 0 || place+count > budget {
			return false
		}
		for n := place; n < place+count; n++ {
			if a.b.registers.isPhysical(r.file, n) {
				return false
			}
		}
		return a.take(r, place)
	}
	if r.traits&prefersVCC != 0 && count <= 2 && r.align <= 2 && a.take(r, vccPlace) {
		return true
	}
	if r.hint != 0 {
		other, offset := a.b.registers.root(int(r.hint))
		if other.place != unplaced && other.file == r.file && fits(int(other.place)+offset+int(r.hintOffset)) {
			return true
		}
	}
	for place := 0; place+count <= budget; place += int(r.align) {
		if fits(place) {
			return true
		}
	}
	return false
}

func (b *Builder) budget(f file) int {
	return [...]int{b.config.MaxVGPRs, b.config.MaxAGPRs, b.config.MaxSGPRs}[f]
}

func (a *allocator) take(r *request, place int) bool {
	if !a.isFree(r, place) {
		return false
	}
	r.place = int16(place)
	return true
}

func (a *allocator) isFree(r *request, place int) bool {
	for part, t := range a.lifetimesOf(r.virtual) {
		list := a.takenAt(place + part)
		i := len(*list) - 1
		for i >= 0 && (*list)[i].to <= r.start {
			i--
		}
		for *list = (*list)[:i+1]; i >= 0 && len(t) > 0; {
			switch s := (*list)[i]; {
			case s.to <= t[0].from:
				i--
			case t[0].to <= s.from:
				t = t[1:]
			default:
				return false
			}
		}
	}
	return true
}

// occupy merges a lifetime into the list of a place. Only the stretches that come before its end move.
func (a *allocator) occupy(place int, t lifetime) {
	list := a.takenAt(place)
	i := len(*list) - 1
	*list = append(*list, t...)
	for to := len(*list) - 1; len(t) > 0; to-- {
		if i >= 0 && (*list)[i].from < t[0].from {
			(*list)[to], i = (*list)[i], i-1
		} else {
			(*list)[to], t = t[0], t[1:]
		}
	}
}

func (a *allocator) describe(r *virtual) string {
	if r.id == vccID {
		return "vcc"
	}
	return fmt.Sprintf("%v (%v)", a.b.whole(r), a.b.where(r.site))
}

func (a *allocator) reportPins(requests []request, r *virtual) {
	for _, other := range requests {
		for part, t := range a.lifetimesOf(r) {
			at := int(r.place) + part - int(other.place)
			if other.virtual == r || other.traits&pinned == 0 || at < 0 || at >= int(other.count) || !t.overlaps(a.lifetimesOf(other.virtual)[at]) {
				continue
			}
			a.b.failfAt(max(r.site, other.site), "%w: %s and %s are live at once, and both must be in %v",
				ErrRegisters, a.describe(other.virtual), a.describe(r), physical(r.file, int(r.place)+part, 1))
			return
		}
	}
}

// reportPressure names what is live where most is, or else where a tuple found no room.
func (a *allocator) reportPressure(requests []request, failed request) {
	f, changes := failed.file, make([]int32, 2*len(a.b.code)+1)
	requests = slices.DeleteFunc(slices.Clone(requests), func(r request) bool { return f == scalarFile && r.place >= vccPlace })
	for _, r := range requests {
		for _, t := range a.lifetimesOf(r.virtual) {
			for _, s := range t {
				changes[s.from]++
				changes[s.to]--
			}
		}
	}
	peak, most := moment(0), 0
	for at, live := 0, 0; at < len(changes); at++ {
		if live += int(changes[at]); live > most {
			peak, most = moment(at), live
		}
	}
	room, limit := a.b.budget(f), fmt.Sprintf("Max%vs is %d", f, a.b.budget(f))
	for n := range a.b.budget(f) {
		if a.b.registers.isPhysical(f, n) {
			room--
		}
	}
	if room < a.b.budget(f) {
		limit += fmt.Sprintf(", of which the program names %d itself", a.b.budget(f)-room)
	}
	if f == scalarFile && peak/2 <= a.b.prologueEnd {
		limit += " (Arg loads at the start of the kernel, and ArgInMemory leaves that to you)"
	}
	problem := fmt.Sprintf("%d %vs are live here", most, f)
	if most <= room {
		peak, problem = failed.start, fmt.Sprintf("no %d free %vs in a row start at a multiple of %d, for %s", failed.count, f, failed.align, a.describe(failed.virtual))
	}
	a.b.failfAt(a.b.code[peak/2].site, "%w: %s, and %s; live are %s", ErrRegisters, problem, limit, a.liveAt(requests, peak))
}

// liveAt names the registers that are live at a moment. Those that one line of the program made count as one.
func (a *allocator) liveAt(requests []request, at moment) string {
	const mostNamed = 12
	type group struct {
		first  *virtual
		others int
	}
	var groups []*group
	byPosition := map[Position]*group{}
	slices.SortFunc(requests, func(x, y request) int { return cmp.Compare(x.id, y.id) })
	for _, r := range requests {
		if !slices.ContainsFunc(a.lifetimesOf(r.virtual), func(t lifetime) bool { return t.has(at) }) {
			continue
		}
		if p := a.b.where(r.site); byPosition[p] != nil {
			byPosition[p].others++
		} else {
			byPosition[p] = &group{first: r.virtual}
			groups = append(groups, byPosition[p])
		}
	}
	slices.SortStableFunc(groups, func(x, y *group) int { return y.others - x.others })
	var names []string
	for _, g := range groups[:min(len(groups), mostNamed)] {
		if names = append(names, a.describe(g.first)); g.others > 0 {
			names[len(names)-1] += fmt.Sprintf(" and %d more from that line", g.others)
		}
	}
	if len(groups) > mostNamed {
		names = append(names, fmt.Sprintf("and those of %d other lines", len(groups)-mostNamed))
	}
	return strings.Join(names, ", ")
}
