package emulator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
)

// The limits of a [Launch], and its defaults.
const (
	maxGroupSize     = 1024
	maxScratchSize   = 256 << 10
	maxArgsSize      = 1 << 20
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
	// Workers is how many work-groups run at once, up to 1024. 0 is GOMAXPROCS. With 1, atomics come in the same order
	// every time.
	Workers int
	// Skip is the checks to leave out.
	Skip Checks
	// Trace, if set, is called before each instruction. The work-groups then run one by one.
	Trace func(*Step)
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

	nextGroup atomic.Uint64
	failed    atomic.Uint64 // the lowest work-group that has failed

	mu    sync.Mutex
	done  int64
	fault *Fault
	stats Stats
}

// Run runs a kernel to its end. If the kernel goes wrong, or ctx ends, the error is a [*Fault], that of the lowest
// work-group that has one; the buffers and the Stats then show what had happened by then.
func (p *Program) Run(ctx context.Context, l Launch) (Stats, error) {
	c, err := p.code(l.Kernel)
	if err != nil {
		return Stats{}, err
	}
	d := &dispatch{Launch: l, code: c, stats: Stats{ByOp: map[isa.Op]uint64{}}}
	if err := d.prepare(); err != nil {
		return Stats{}, fmt.Errorf("%.200s: %w: %w", c.kernel.Name, ErrLaunch, err)
	}
	d.failed.Store(noGroup)
	workers := min(cmp.Or(l.Workers, runtime.GOMAXPROCS(0)), maxWorkers)
	if l.Trace != nil {
		workers = 1
	}
	var wg sync.WaitGroup
	for range min(uint64(workers), d.groupCount) - 1 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			d.work(ctx)
		}()
	}
	d.work(ctx)
	wg.Wait()
	if d.fault != nil {
		d.fault.nameSources(c)
		return d.stats, d.fault
	}
	return d.stats, nil
}

func (d *dispatch) prepare() (err error) {
	if min(d.Workers, d.StackSize, d.DynamicLDS) < 0 {
		return fmt.Errorf("one of Workers (%d), StackSize (%d) and DynamicLDS (%d) is negative", d.Workers, d.StackSize, d.DynamicLDS)
	}
	d.MaxSteps = cmp.Or(d.MaxSteps, defaultMaxSteps)
	if err := cmp.Or(d.shapeGrid(), d.checkGroup(), d.checkDescriptor(), d.sizeScratch()); err != nil {
		return err
	}
	if err := d.growLDS(int(d.kernel.Descriptor.GroupSegmentFixedSize), d.DynamicLDS); err != nil {
		return err
	}
	if d.kernarg, err = d.packArgs(); err != nil {
		return err
	}
	d.regions = slices.Concat([]*region{d.packet(), queue(), d.kernarg}, d.program.device.snapshot())
	return nil
}

func (d *dispatch) shapeGrid() error {
	d.groupCount = 1
	for axis, name := range "xyz" {
		if d.Grid[axis] != 0 {
			d.dimensions = axis + 1
		}
		if axis > 0 {
			d.Grid[axis], d.Group[axis] = cmp.Or(d.Grid[axis], 1), cmp.Or(d.Group[axis], 1)
		}
		grid, group := d.Grid[axis], d.Group[axis]
		switch {
		case grid < 1:
			return fmt.Errorf("the grid has %d work-items along %c", grid, name)
		case group < 1:
			return fmt.Errorf("a work-group has %d work-items along %c", group, name)
		case uint64(grid) > math.MaxUint32:
			return overLimit("the grid has %d work-items along %c; the limit is %d", grid, name, uint32(math.MaxUint32))
		case group > maxGroupSize:
			return overLimit("a work-group has %d work-items along %c; the limit is %d", group, name, maxGroupSize)
		}
		d.groups[axis] = (uint64(grid)-1)/uint64(group) + 1
		if axis > 0 && d.groups[axis] > 1<<16 && d.hasGroupIDsInTTMPs() {
			return overLimit("the grid has %d work-groups along %c; %v numbers 65536", d.groups[axis], name, d.target)
		}
		var overflow uint64
		if overflow, d.groupCount = bits.Mul64(d.groupCount, d.groups[axis]); overflow != 0 || d.groupCount > math.MaxInt64 {
			return overLimit("the grid has 2^63 work-groups or more")
		}
	}
	return nil
}

func (d *dispatch) checkGroup() error {
	size, m := d.Group[0]*d.Group[1]*d.Group[2], d.kernel.Metadata
	switch {
	case size > maxGroupSize:
		return overLimit("a work-group has %d work-items; the limit is %d", size, maxGroupSize)
	case m == nil:
	case m.ReqdWorkgroupSize != [3]int{} && m.ReqdWorkgroupSize != d.Group:
		return fmt.Errorf("a work-group is %v; the kernel requires %v", d.Group, m.ReqdWorkgroupSize)
	case m.MaxFlatWorkgroupSize > 0 && size > m.MaxFlatWorkgroupSize:
		return fmt.Errorf("a work-group has %d work-items; the kernel was built for at most %d", size, m.MaxFlatWorkgroupSize)
	}
	return nil
}

func (d *dispatch) checkDescriptor() error {
	k := d.kernel.Descriptor
	if stated, implied := k.UserSGPRs(d.target), k.ImpliedUserSGPRs(); stated < implied {
		return fmt.Errorf("the descriptor asks for values in %d user SGPRs, and says that there are %d", implied, stated)
	}
	return nil
}

func (d *dispatch) sizeScratch() error {
	k := d.kernel.Descriptor
	if k.UsesDynamicStack() || d.kernel.Header != nil && d.kernel.Header.IsDynamicCallstack() {
		d.StackSize = cmp.Or(d.StackSize, defaultStackSize)
	}
	if uint64(k.PrivateSegmentFixedSize)+uint64(d.StackSize) > maxScratchSize {
		return overLimit("a work-item has %d+%d bytes of scratch memory; the limit is %d", k.PrivateSegmentFixedSize, d.StackSize, maxScratchSize)
	}
	d.scratchSize = alignUp(int(k.PrivateSegmentFixedSize)+d.StackSize, 4)
	return nil
}

func (d *dispatch) growLDS(sizes ...int) error {
	limit := kernelcode.MaxLDS(d.target)
	for _, size := range sizes {
		if size < 0 || size > limit-d.ldsSize {
			return overLimit("a work-group has %d+%d bytes of LDS; on %v it can have 0 to %d", d.ldsSize, size, d.target, limit)
		}
		d.ldsSize += size
	}
	return nil
}

// work runs work-groups, in their order, until none is left or one has failed.
func (d *dispatch) work(ctx context.Context) {
	g := newGroup(d)
	defer g.report()
	for {
		index := d.nextGroup.Add(1) - 1
		if index >= d.groupCount || index > d.failed.Load() {
			return
		}
		switch fault := g.run(ctx, index); {
		case fault != nil:
			d.noteFault(index, fault)
		case d.failed.Load() == noGroup: // else it may have been given up
			d.noteProgress(1)
		}
	}
}

func (d *dispatch) noteFault(index uint64, fault *Fault) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if index < d.failed.Load() {
		d.failed.Store(index)
		d.fault = fault
	}
}

// noteProgress counts so many more work-groups as done.
func (d *dispatch) noteProgress(groups int64) {
	if d.Progress == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.done += groups
	d.Progress(d.done, int64(d.groupCount))
}
