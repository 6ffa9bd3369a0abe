package emulator

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/isa"
)

// The limits of a [Launch], and its defaults.
const (
	maxScratchSize   = 256 << 10
	maxWorkers       = 1024 // each holds the registers of a work-group
	defaultStackSize = 16 << 10
	defaultMaxSteps  = 100_000_000
)

// Checks is a set of the strict checks that can be left out. Sets combine with |.
type Checks uint8

// The checks. The others cannot be left out, since the run could not go on.
const (
	CheckHazards       Checks = 1 << iota // [ErrMissingWait] and [ErrHazard]
	CheckUninitialized                    // [ErrUninitialized]; without it, registers, LDS and scratch memory start at 0
	CheckRaces                            // [ErrRace]
	CheckBarriers                         // the [ErrBarrier] of a barrier that only some waves reach
)

// Launch says what to run, and how.
type Launch struct {
	// Kernel is the kernel's name. It may be empty if the program has only one.
	Kernel string
	// Grid is the number of work-items along x, y and z, and Group that of a work-group. Along y and z, 0 counts as 1.
	// Where Group does not divide Grid, the last work-group is smaller. A work-group has at most 1024 work-items.
	Grid, Group [3]int
	// Args are the kernel's arguments, without the hidden ones. Each goes to the next offset that suits its alignment,
	// or to the one that the kernel's metadata gives it. A nil *Buffer is a null pointer. They can take 1 MiB in all.
	Args []Arg
	// DynamicLDS is the bytes of LDS that follow the kernel's own, as for HIP's extern __shared__.
	DynamicLDS int
	// StackSize is the scratch memory that a work-item gets on top of the descriptor's, in bytes.
	// If it is 0, a kernel that says that it has a dynamic stack gets 16 KiB. A work-item can have 256 KiB in all.
	StackSize int

	// MaxSteps is the most instructions that the waves of one work-group may run in all. 0 is 100 million.
	MaxSteps uint64
	// Workers is how many work-groups run at once, up to 1024. 0 is GOMAXPROCS. It does not change the result: atomics
	// come in the same order every time. A work-group can wait for one that is less than 64, or Workers, after it.
	Workers int
	// Shuffle, unless it is 0, is a seed that runs the work-groups in another order, and interleaves their waves
	// differently.
	Shuffle uint64
	// Skip is the checks to leave out.
	Skip Checks
	// Rules chooses among the rules behind [CheckHazards].
	Rules Rules
	// Trace, if set, is called before each instruction. The work-groups then run one by one.
	Trace func(*Step)
	// Output gets what a built kernel prints, a line at a time and in the same order in every run. nil is os.Stdout.
	Output io.Writer
	// Profile, if set, gets the counts of each instruction. It must not be given to two runs at once.
	Profile *Profile
	// Progress, if set, is called with a count of work-groups after each one, and now and then during a long one.
	// There is one call at a time.
	Progress func(done, total int64)
}

// Stats counts what a run did.
type Stats struct {
	// Groups and Waves are those that started.
	Groups, Waves uint64
	// Instructions counts an instruction once for each time that a wave ran it.
	Instructions uint64
	// ByOp splits Instructions by operation. A VOPD counts under its first.
	ByOp map[isa.Op]uint64
}

// A dispatch is one run of a kernel.
type dispatch struct {
	Launch
	*code
	dimensions  int
	groups      [3]uint64
	groupCount  uint64
	ldsSize     int
	scratchSize int // of a work-item
	kernarg     *region
	regions     []*region

	source *debuginfo.Source // nil unless it is followed

	mostDone    int64 // what Progress has been told
	mostPrinted int   // the lines in Output
}

// Run runs a kernel to its end. If the kernel goes wrong, or ctx ends, the error is a [*Fault], that of the first
// work-group that has one; the buffers and the Stats then show what had happened by then.
func (p *Program) Run(ctx context.Context, l Launch) (Stats, error) {
	c, err := p.code(l.Kernel, l.Rules)
	if err != nil {
		return Stats{}, err
	}
	d := &dispatch{Launch: l, code: c}
	if err := d.prepare(); err != nil {
		return Stats{}, launch.Refuse(c.kernel, err)
	}
	return d.execute(ctx)
}

func (d *dispatch) execute(ctx context.Context) (Stats, error) {
	workers := int(min(uint64(cmp.Or(d.Workers, runtime.GOMAXPROCS(0))), maxWorkers, d.groupCount))
	if d.Trace != nil {
		workers = 1
	}
	if info := debuginfo.Of(d.program); info.HasMessages || info.Source != nil && d.Trace != nil {
		d.source = info.Source()
	}
	s := &schedule{dispatch: d, stats: Stats{ByOp: map[isa.Op]uint64{}}}
	s.run(ctx, workers)
	if workers > 1 && s.racesAcross.Load() {
		// Which of two work-groups came second was chance. Run one by one, they give the same fault every time.
		s.detector.Undo(func(address uint64, original []byte) { copy(memoryFrom(d.regions, address), original) })
		s = &schedule{dispatch: d, stats: Stats{ByOp: map[isa.Op]uint64{}}}
		s.run(ctx, 1)
	}
	if d.Profile != nil {
		d.Profile.add(d.code, s.tallies)
	}
	if s.fault != nil {
		s.fault.nameSources(d.code)
		return s.stats, s.fault
	}
	return s.stats, nil
}

func (d *dispatch) wavesPerGroup() int { return (d.Group[0]*d.Group[1]*d.Group[2]-1)/d.size + 1 }

func (d *dispatch) prepare() error {
	if min(d.Workers, d.StackSize, d.DynamicLDS) < 0 {
		return fmt.Errorf("one of Workers (%d), StackSize (%d) and DynamicLDS (%d) is negative", d.Workers, d.StackSize, d.DynamicLDS)
	}
	d.MaxSteps = cmp.Or(d.MaxSteps, defaultMaxSteps)
	k, err := launch.NewKernel(d.kernel)
	if err != nil {
		return err
	}
	values, err := d.argValues()
	if err != nil {
		return err
	}
	var p launch.Plan
	if err := cmp.Or(k.Plan(&p, d.Grid, d.Group, d.DynamicLDS, values), d.sizeScratch()); err != nil {
		return err
	}
	d.follow(&p)
	d.kernarg = d.completeArgs(k, &p)
	d.regions = slices.Concat([]*region{d.packet(), queue(), d.kernarg}, d.program.device.snapshot())
	return nil
}

func (d *dispatch) follow(p *launch.Plan) {
	d.Grid, d.Group, d.dimensions, d.groups, d.groupCount, d.ldsSize = p.Grid, p.Group, p.Dimensions, p.Groups, p.GroupCount, p.LDS
}

func (d *dispatch) sizeScratch() error {
	k := d.kernel.Descriptor
	if k.UsesDynamicStack() || d.kernel.Header != nil && d.kernel.Header.IsDynamicCallstack() {
		d.StackSize = cmp.Or(d.StackSize, defaultStackSize)
	}
	if uint64(k.PrivateSegmentFixedSize)+uint64(d.StackSize) > maxScratchSize {
		return launch.OverLimit("a work-item has %d+%d bytes of scratch memory; the limit is %d", k.PrivateSegmentFixedSize, d.StackSize, maxScratchSize)
	}
	d.scratchSize = alignUp(int(k.PrivateSegmentFixedSize)+d.StackSize, 4)
	return nil
}
