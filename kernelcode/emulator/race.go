package emulator

import (
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/access"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/race"
	"github.com/amdgpu/amdgpu/isa"
)

// A Race says more about a [Fault] of the kind [ErrRace]. The other access is that fault's Cause.
type Race struct {
	// Address is the first byte that both reach, in LDS or in global memory.
	Address uint64
	InLDS   bool
	// Group and Wave made the other access.
	Group [3]int
	Wave  int
}

// ordering is an instruction's part in the order of accesses.
type ordering struct {
	hazard.Order
	race.Op
	matters bool // it raises a counter or waits for one
}

func (c *code) findOrdering(n *node) {
	x, o := effects.Of(engine.Raw(n.raw)), &n.ordering
	if o.Order = n.facts.Order(); n.access != nil {
		o.Op = accessOp(&x, n.op)
	}
	if n.access != nil && o.Kind == race.Load && x.Copy == 0 {
		if o.Kind = c.loads[n.address]; c.habits&calls != 0 {
			o.Kind = max(o.Kind, c.program.functions.loads[n.address])
		}
		if o.Kind == race.Load && c.habits&updates != 0 && x.Unit != layout.SMEM && x.Space != access.Scratch && c.isUnused(n) {
			o.Kind = race.Seed
		}
	}
	scope := x.Scope()
	switch within, ok := debuginfo.Of(&c.program.holder).CoherentAt[n.place.Offset]; {
	case ok && o.Kind == race.Load:
		o.Kind = race.Poll
	case ok && o.Kind == race.Store:
		o.Kind, o.Wide, scope = race.AtomicStore, false, within
	}
	switch o.Site, o.Wide = n.id, o.Wide || o.Kind == race.Seed || scope == effects.Device; {
	case x.Unit == layout.SMEM:
		o.Queue = race.Scalar
	case o.Joins[race.Stores]:
		o.Queue = race.Stores
	default:
		o.Queue = race.Loads
	}
	o.matters = o.Order != hazard.Order{} || o.Queue == race.Scalar
}

func (d *dispatch) newDetector(parallel bool) *race.Detector {
	if d.Skip&CheckRaces != 0 {
		return nil
	}
	cpu, k := arch.Target(d.target).CPU(), &d.kernel.Descriptor
	return race.New(race.Config{
		Groups: d.groupCount, Waves: d.wavesPerGroup(), Parallel: parallel,
		SplitCache: cpu.Gen >= arch.GFX10 && k.EnableWGPMode() || cpu.IsCDNA2() && k.TGSplit(), WriteBack: cpu.IsCDNA3(),
		Barriers: d.habits&meets != 0, Observes: d.habits&observes != 0, Acquires: d.habits&(observes|acquires) == observes|acquires,
	})
}

// count tells the detector what an instruction does to the counters.
func (w *wave) count(o *ordering) {
	if o.Queue == race.Scalar {
		w.order.Issue(race.Scalar)
	}
	for q := range race.Queue(len(o.Joins)) {
		if o.Joins[q] {
			w.order.Issue(q)
		} else if o.WaitsFor[q] != 0 {
			w.order.Wait(q, uint32(o.WaitsFor[q]-1))
		}
	}
}

// fence orders the host's accesses as the kernel asks the caches to order its own.
func fence(w *wave, in *inst) {
	switch isWide := w.at.ordering.Wide; {
	case w.order == nil:
	case invalidates(in.op):
		w.order.Invalidate(isWide)
	case in.op == isa.BUFFER_WBL2 && isWide:
		w.order.WriteBack()
	}
	w.program.device.coherence.Lock()
	defer w.program.device.coherence.Unlock()
}

// access calls move, which reaches size bytes at each active lane's w.addresses, in its place among the other waves'
// accesses. Either all of the addresses are in LDS, or none.
func (w *wave) access(a *memoryOp, op race.Op, size int, active uint64, move func()) {
	if !w.checkArrays(size, active, op.Kind.Writes()) {
		return
	}
	// What can tell in which order the work-groups run waits for its turn.
	takesTurn := op.Kind != race.Load && (op.Kind != race.Store || w.habits&takesFlag != 0)
	var runs []race.Run
	if w.findWindow(size, active); active != 0 && (w.order != nil || takesTurn) {
		runs = w.findRuns(size, op.Kind.Writes())
	}
	if takesTurn && len(runs) > 0 && !runs[0].InLDS && !w.takeTurn(op.Kind != race.Store) {
		return
	}
	if a.coherent {
		w.program.device.coherence.Lock()
		defer w.program.device.coherence.Unlock()
	}
	if w.order == nil || len(runs) == 0 {
		move()
	} else {
		w.checkRaces(op, runs, size, active, move)
	}
	if active != 0 && !inScratch(w.addresses[lowest(active)]) && w.state == running {
		w.noteAccess(op, size, active)
	}
}

// noteAccess is for the checks and counts that an access which is in order still has.
func (w *wave) noteAccess(op race.Op, size int, active uint64) {
	if w.tallies != nil {
		w.profileAccess(size, active)
	}
	if op.Queue != race.Scalar && len(w.waves) > 1 && w.Skip&CheckBarriers == 0 {
		w.checkBypass()
	}
}

func (w *wave) checkRaces(op race.Op, runs []race.Run, size int, active uint64, move func()) {
	if runs[0].InLDS && op.Queue != race.Copies && !w.at.ordering.Joins[race.LDS] { // a flat access before gfx10
		w.order.Issue(race.LDS)
	}
	w.order.Begin(op, runs)
	move()
	if r := w.order.End(); r != nil && w.state == running {
		w.failRace(r, op, size, active)
	}
}

// findRuns joins the lanes' bytes where they follow each other. It leaves out what no wave can write, and what is
// out of bounds.
func (w *wave) findRuns(size int, writes bool) []race.Run {
	win, addresses, step := &w.window, w.addresses[:], uint64(size)
	if win.data != nil && win.readOnly {
		return nil
	}
	runs, n := resize(&w.runs, len(win.lanes)), 0
	start := addresses[win.lanes[0]]
	end := start + step
	for _, lane := range win.lanes[1:] {
		if next := addresses[lane%maxLanes]; next == end {
			end += step
		} else if next != end-step {
			runs[n].Address, runs[n].Size = start, int(end-start)
			n, start, end = n+1, next, next+step
		}
	}
	runs[n].Address, runs[n].Size = start, int(end-start)
	if runs = runs[:n+1]; win.data == nil {
		return w.placeRuns(runs, writes)
	}
	isInLDS := win.address == sharedAperture
	for i := range runs {
		r := &runs[i]
		if writes {
			r.Data = win.data[r.Address-win.address:][:r.Size]
		}
		r.Address, r.InLDS = r.Address%sharedAperture, isInLDS
	}
	return runs
}

// placeRuns finds the memory of runs that have no window.
func (w *wave) placeRuns(runs []race.Run, writes bool) []race.Run {
	placed := runs[:0]
	for _, run := range runs {
		start := run.Address
		if run.InLDS = start >= sharedAperture; !run.InLDS {
			r := w.regionAt(start)
			if r == nil || r.readOnly {
				continue
			}
			run.Data = r.data[start-r.address:]
			run.Size = min(run.Size, len(run.Data))
			run.Data = run.Data[:run.Size]
		} else {
			run.Address = uint64(uint32(start))
			if all := alignUp(w.ldsSize, 4); !inLDS(start) || run.Address+uint64(run.Size) > uint64(all) {
				continue
			} else if writes {
				data, _ := w.lds.slice(0, all, w.tracksUndefined()) // so that it does not move while it is written
				run.Data = data[run.Address:][:run.Size]
			}
		}
		placed = append(placed, run)
	}
	return placed
}

var raceAdvice = [...]string{
	race.Barrier:      "put a barrier between them",
	race.Wait:         "it may still be in flight; wait for its counter first",
	race.Invalidation: "a cache may hold the old value; invalidate it first, as an acquire does",
	race.Fences:       "only a release, an atomic and an acquire order two work-groups",
}

func (w *wave) failRace(r *race.Race, op race.Op, size int, active uint64) {
	lane, place, address := noLane, fmt.Sprintf("LDS %#x", r.Address), r.Address|sharedAperture
	if !r.InLDS {
		w.racesAcross.Store(true)
		in := regionBelow(w.regions, r.Address)
		place, address = fmt.Sprintf("%#x, at offset %d of its %s", r.Address, r.Address-in.address, in.name), r.Address
	}
	for m := active; m != 0 && lane == noLane && op.Queue != race.Scalar; m &= m - 1 {
		if address-w.addresses[lowest(m)] < uint64(size) {
			lane = lowest(m)
		}
	}
	details := &Race{Address: r.Address, InLDS: r.InLDS, Group: w.groupID(uint64(r.Group)), Wave: int(r.Wave)}
	other := fmt.Sprint("wave ", r.Wave)
	if id := details.Group; id != w.id {
		other += fmt.Sprintf(" of work-group %d,%d,%d", id[0], id[1], id[2])
	}
	does, did := "reads", "read"
	if op.Kind.Writes() {
		does = "writes"
	}
	if r.Kind.Writes() {
		did = "wrote"
	}
	f := w.fail(ErrRace, lane, "a race: wave %d %s %s", w.index, does, place)
	f.because(w.nodeByID(r.Site), "%s %s it with", other, did)
	f.Race, f.advice = details, raceAdvice[r.Lacks]
}
