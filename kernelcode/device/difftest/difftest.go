// Package difftest tests a device against the emulator: a GPU, or an emulator of your own behind a [device.Driver].
//
// [Run] gives both the same generated instructions of the scalar and the vector ALU, with edge values, modifiers,
// float modes and partial EXEC masks. It compares the registers afterwards, and returns one minimal [Finding] for each
// cause of difference.
//
// Each instruction is a kernel of one wave, with code around it that loads and stores its registers. That code comes in
// two forms that share no ALU operation, and a difference counts only if it shows with both. So a device that gets
// v_mov_b32 wrong has one finding, and not one for everything.
package difftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/core/mutate"
	"github.com/amdgpu/amdgpu/internal/tool/batch"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
)

// Options sizes a [Run]. The zero value is a run of 30,000 instructions.
type Options struct {
	// Seed chooses the instructions and their inputs. The same seed and count give the same findings.
	Seed uint64
	// Count is the number of instructions. 0 is 30,000, which has every operation several times.
	Count int
	// Timeout is the time after which a kernel has hung, which ends the run. 0 is 10 seconds.
	Timeout time.Duration
	// Progress, if set, is called now and then with the number of instructions that are done.
	Progress func(done, total int64)
	// Trace, if set, is called before the device runs each instruction. If a runtime ends the process, the last call
	// names the instruction that is to blame.
	Trace func(encoding.Raw)
}

// batchSize is the number of kernels in a code object.
const batchSize = 250

type run struct {
	Options
	dev, reference *device.Device
	target         isa.Target
	random         *rand.Rand
	report         *Report

	lines    map[string][]byte // the harnesses' instructions, by their text
	forms    []mutate.Form
	compared map[isa.Op]map[isa.Family]bool
	suspects map[isa.Op]*suspect
	around   *suspect // the differences that stay when the instruction is left out
}

// Run compares a device with the emulator, on those of g's instructions that belong to the scalar or the vector ALU.
// The generator's target must be one that the device runs, such as dev.Target().
//
// If the device returns an error or panics as it loads or launches an instruction's kernel, that is a finding, unless
// the error matches [errors.ErrUnsupported], which skips the instruction. If ctx ends, a kernel hangs, or another
// call of the device fails, Run returns the error together with the report so far, whose findings may not be minimal.
func Run(ctx context.Context, g *fuzz.Generator, dev *device.Device, opts Options) (report *Report, err error) {
	if opts.Count < 0 || opts.Timeout < 0 {
		return nil, fmt.Errorf("the count (%d) or the timeout (%v) is negative", opts.Count, opts.Timeout)
	}
	opts.Count, opts.Timeout = cmp.Or(opts.Count, batch.DefaultCount), cmp.Or(opts.Timeout, batch.DefaultTimeout)
	r := &run{
		Options: opts, dev: dev, target: g.Target(), random: rand.New(rand.NewPCG(opts.Seed, 0)),
		report: &Report{Target: g.Target(), Device: dev.Info().Name, Seed: opts.Seed},
		lines:  map[string][]byte{}, compared: map[isa.Op]map[isa.Family]bool{}, suspects: map[isa.Op]*suspect{},
	}
	if r.reference, err = device.Emulator(r.target); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.reference.Close()) }()
	offered := aluOps(g)
	if len(offered) == 0 {
		return nil, errors.New("none of the generator's instructions is one of the ALUs")
	}
	if err = r.explore(ctx, g); err == nil {
		err = r.minimizeAll(ctx)
	} else if errors.Is(err, device.ErrTarget) {
		err = fmt.Errorf("%w: the generator is for %v, and the device is %v", device.ErrTarget, r.target, dev.Target())
	}
	r.report.Findings = r.findings()
	r.report.Reached = sortedOps(maps.Keys(r.compared))
	r.report.Missed = slices.DeleteFunc(offered, func(op isa.Op) bool { return r.compared[op] != nil })
	if err == nil && len(r.compared) == 0 {
		err = errors.New("nothing was compared: the emulator or the device runs none of the instructions")
	}
	return r.report, err
}

// aluOps returns the operations that a generator has for a run.
func aluOps(g *fuzz.Generator) []isa.Op {
	ops, left := map[isa.Op]bool{}, g.Period()
	for inst := range g.Stream(0) {
		if isALU(inst) {
			ops[inst.Op()], ops[inst.OpY()] = true, true
		}
		if left--; left == 0 {
			break
		}
	}
	delete(ops, 0)
	return sortedOps(maps.Keys(ops))
}

func (r *run) explore(ctx context.Context, g *fuzz.Generator) error {
	var trials []*trial
	patience := 100 * g.Period() // a filter may leave only what cannot be compared
	for inst := range g.Stream(r.Seed) {
		if s := newSubject(tame(inst)); s != nil {
			trials, patience = append(trials, r.newTrial(s)), 100*g.Period()
		}
		patience--
		if done := r.report.Instructions + len(trials); len(trials) == batchSize || done == r.Count || patience == 0 {
			if err := r.examineWithRetries(ctx, trials); err != nil {
				return err
			}
			if trials, r.report.Instructions = nil, done; r.Progress != nil {
				r.Progress(int64(done), int64(r.Count))
			}
			if done == r.Count || patience == 0 {
				break
			}
		}
	}
	return nil
}

// examineWithRetries gives an operation that has only been skipped its plainest instruction, since the emulator
// refuses most values of some modifiers.
func (r *run) examineWithRetries(ctx context.Context, trials []*trial) error {
	skipped, err := r.examine(ctx, trials)
	if r.report.Skipped += len(skipped); err != nil {
		return err
	}
	var retries []*trial
	for _, t := range skipped {
		if s := newSubject(tame(encoding.Raw(r.formOf(t.inst).Plainest()))); s != nil && r.compared[t.inst.Op()] == nil {
			retries = append(retries, r.newTrial(s))
		}
	}
	_, err = r.examine(ctx, retries)
	return err
}

// examine tries a batch, and notes what has come of it.
func (r *run) examine(ctx context.Context, trials []*trial) (skipped []*trial, err error) {
	outcomes, err := r.confirm(ctx, trials, firstHarness, secondHarness)
	if err != nil {
		return nil, err
	}
	var hits []*hit
	var controls []*trial
	for i, o := range outcomes {
		inst := trials[i].inst
		if !o.isCompared {
			skipped = append(skipped, trials[i])
			continue
		}
		if o.isApproximate {
			r.report.Approximate++
		}
		for _, op := range [...]isa.Op{inst.Op(), inst.OpY()} {
			if op != 0 && r.compared[op] == nil {
				r.compared[op] = map[isa.Family]bool{}
			}
			if op != 0 {
				r.compared[op][inst.Family()] = true
			}
		}
		if o.hit != nil {
			hits, controls = append(hits, o.hit), append(controls, o.hit.without())
		}
	}
	if outcomes, err = r.confirm(ctx, controls, firstHarness, secondHarness); err != nil {
		return nil, err
	}
	for i, h := range hits {
		if control := outcomes[i].hit; control != nil {
			r.around = r.around.with(control)
		} else {
			r.suspects[h.op] = r.suspects[h.op].with(h)
		}
	}
	return skipped, nil
}

// confirm returns the hits that show in both harnesses, as they do in the last.
func (r *run) confirm(ctx context.Context, trials []*trial, first, last *harness) ([]outcome, error) {
	outcomes, err := r.try(ctx, trials, first)
	var again []*trial
	var places []int
	for i, o := range outcomes {
		if o.hit != nil || o.isDeclined {
			again, places = append(again, trials[i]), append(places, i)
		}
	}
	if err != nil {
		return nil, err
	}
	second, err := r.try(ctx, again, last)
	for i, o := range second {
		outcomes[places[i]] = o
	}
	return outcomes, err
}
