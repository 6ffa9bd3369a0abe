package emulator

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/machine/race"
	"github.com/amdgpu/amdgpu/isa"
)

const (
	// timeSlice is how many instructions a wave runs before the next has its turn. Waves may poll each other.
	timeSlice = 4096
	// shuffledSlice is the most that it runs under a shuffle.
	shuffledSlice = 32
	// grace is how many more instructions a work-group gets to reach a fault of its own after a later one has failed.
	// It may be waiting for that one.
	grace = 1 << 22
	// progressSteps is how many instructions of a work-group lie between two calls of [Launch.Progress].
	progressSteps = 1 << 20
)

// A group runs work-groups, one after the other, with the same memory.
type group struct {
	*schedule
	rank  uint64
	id    [3]int
	waves []*wave // those of this work-group; its capacity holds the others
	lds   localMemory

	groupFault *Fault // the first of its waves'
	barrier
	races *race.Group // nil if they are not checked

	turn        int    // 0 until it has had the turn, and then one more than what it has used of it
	hasPassed   bool   // it has passed on the turn
	late        uint64 // how much of its grace it has used
	spawnWorker func()

	runs       []race.Run
	lines      []uint64 // the cache lines of the current instruction
	lastRegion *region
	window     window // of the current access
	laneList   [maxLanes]uint8
	alu        alu
	addresses  [maxLanes]uint64
	probe      probeBuffers
	factors    [3][]factor // A, B, and the part of a column that a sparse row chooses
	sums       []float64
	strips     [3][]strip // as factors
	stripSums  []lanes
	step       Step

	counts                      []uint64 // by operation
	tallies                     []tally  // by node; nil without a profile
	groupsStarted, wavesStarted uint64
}

func newGroup(s *schedule) *group {
	g := &group{schedule: s, counts: make([]uint64, len(table.Ops)), lastRegion: s.kernarg}
	if s.detector != nil {
		g.races = s.detector.NewGroup()
	}
	if s.Profile != nil {
		g.tallies = []tally{}
	}
	return g
}

// report adds the group's counts to those of the schedule. g.mu is held.
func (g *group) report() {
	g.schedule.tallies = addTallies(g.schedule.tallies, g.tallies)
	g.stats.Groups += g.groupsStarted
	g.stats.Waves += g.wavesStarted
	for op, n := range g.counts {
		if n != 0 {
			g.stats.ByOp[isa.Op(op)] += n
			g.stats.Instructions += n
		}
	}
}

func (g *group) start() {
	var extent [3]int
	g.id, g.groupFault = g.groupID(g.rank), nil
	for axis := range g.id {
		extent[axis] = min(g.Group[axis], g.Grid[axis]-g.id[axis]*g.Group[axis])
	}
	if g.waves == nil {
		g.waves = make([]*wave, g.wavesPerGroup())
	}
	g.waves = g.waves[:(extent[0]*extent[1]*extent[2]-1)/g.size+1]
	g.lds.reset()
	if g.resetBarrier(); g.races != nil {
		g.races.Start(g.rank)
	}
	for i := range g.waves {
		if g.waves[i] == nil {
			g.waves[i] = newWave(g, i)
		}
		g.waves[i].start(extent)
	}
	g.groupsStarted++
	g.wavesStarted += uint64(len(g.waves))
}

// run runs a work-group, and returns its fault if it has one.
func (g *group) run(ctx context.Context) *Fault {
	g.start()
	waves, slice := g.waves, func() uint64 { return timeSlice }
	var random *rand.Rand
	if g.Shuffle != 0 {
		random = rand.New(rand.NewPCG(g.Shuffle, g.rank)) //nolint:gosec // it must repeat
		waves, slice = slices.Clone(waves), func() uint64 { return 1 + random.Uint64N(shuffledSlice) }
	}
	for steps := uint64(0); ; {
		before := steps
		if random != nil {
			random.Shuffle(len(waves), func(i, j int) { waves[i], waves[j] = waves[j], waves[i] })
		}
		for _, w := range waves {
			if w.state != running {
				continue
			}
			switch {
			case ctx.Err() != nil:
				w.fail(ctx.Err(), noLane, "the run was stopped: %v", context.Cause(ctx))
			case steps == g.MaxSteps:
				g.failAtStepLimit(w)
			default:
				steps += w.run(min(slice(), g.MaxSteps-steps))
			}
			if g.groupFault != nil || w.state == givenUp {
				return g.explain(g.groupFault)
			}
		}
		if steps == before {
			return g.deadlock()
		}
		if steps/progressSteps != before/progressSteps {
			g.mu.Lock()
			g.noteProgress()
			g.mu.Unlock()
		}
		if failed := g.failed.Load(); failed != noGroup {
			if g.late += steps - before; g.rank > failed || g.late > grace {
				return nil
			}
		}
	}
}

// explain returns the race behind a fault, if there is one, and else the fault. A wave that reads LDS too early finds
// no value there, before the wave that it races with has run.
func (g *group) explain(f *Fault) *Fault {
	const reach = 1 << 20
	for i := 0; f != nil && f.fromMemory && g.races != nil && i < len(g.waves); i++ {
		w := g.waves[i]
		if w.run(min(reach, g.MaxSteps)); w.fault != nil && w.fault.Race != nil {
			return w.fault
		}
	}
	return f
}
