package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/batch"
)

// Options sizes a [Run]. The zero value is a run of 30,000 instructions, which has every form of any target.
type Options struct {
	// Seed chooses the instructions. The same seed and count give the same findings, whatever Jobs is.
	Seed uint64
	// Count is how many instructions to try, each as text and as bytes. Every second one is a near miss.
	Count int
	// LegalOnly leaves out the near misses.
	LegalOnly bool
	// Accepted silences the differences that it lists.
	Accepted Accepted
	// Baseline, if it is not nil, silences each difference on which it answers as the tool does.
	// It can be the tool's last release.
	Baseline Tool
	// Jobs is how many calls of the tool can run at once. Zero means one for each processor.
	Jobs int
	// Timeout is how long a call may take. A batch that takes longer is split, and one input that does has hung.
	// Zero means 10 seconds.
	Timeout time.Duration
	// Progress, if it is not nil, is told how many instructions are done, by one goroutine at a time.
	Progress func(done int)
}

// run is the state of one Run.
type run struct {
	Options
	generator      *Generator
	tool, baseline *subject

	acceptedByText, acceptedByCause Accepted

	mu      sync.Mutex
	report  *Report
	classes map[classKey]*class
	toll    *toll
}

// Run gives a tool the generator's instructions and near misses, and reports where it differs from this library.
// An error means that the run did not finish: ctx is done, or the tool does not start or breaks its contract.
func Run(ctx context.Context, g *Generator, tool Tool, options Options) (*Report, error) {
	switch {
	case g == nil || tool == nil:
		return nil, errors.New("a run needs a generator and a tool")
	case options.Count < 0 || options.Jobs < 0 || options.Timeout < 0:
		return nil, errors.New("the count, the jobs and the timeout of a run cannot be negative")
	}
	r := &run{
		Options: options, generator: g, classes: map[classKey]*class{}, toll: &toll{map[account]int{}},
		report: &Report{Target: g.target, Seed: options.Seed, Coverage: g.NewCoverage()},
	}
	r.Count, r.Jobs, r.Timeout = cmp.Or(r.Count, batch.DefaultCount), cmp.Or(r.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(r.Timeout, batch.DefaultTimeout)
	r.acceptedByText, r.acceptedByCause = r.Accepted.about(g.target)
	var err error
	if r.tool, err = newSubject(ctx, tool, g, r.Timeout); err != nil {
		return nil, err
	}
	if r.Baseline != nil {
		if r.baseline, err = newSubject(ctx, r.Baseline, g, r.Timeout); err != nil {
			return nil, fmt.Errorf("the baseline: %w", err)
		}
	}
	if err := r.explore(ctx); err != nil {
		return nil, err
	}
	if r.report.Findings, err = r.conclude(ctx); err != nil {
		return nil, err
	}
	return r.report, nil
}

// explore tries the instructions in rounds of batches. What a round learns of crashes serves the next, but no batch of
// its own, so that the timing of the batches changes nothing. The rounds start small, while there is much to learn.
func (r *run) explore(ctx context.Context) error {
	const firstSize, lastSize, lastBatches = 2048, 8192, 64
	s := r.generator.newStream(r.Seed)
	misses := random(^r.Seed)
	var last sample
	for done, size, batches := 0, firstSize, 1; done < r.Count; {
		samples := make([]sample, min(size*batches, r.Count-done))
		for i := range samples {
			if last.isMiss = (done+i)%2 == 1 && !r.LegalOnly; last.isMiss {
				last.seed = misses.next()
			} else {
				form, raw := s.next()
				last.form, last.legal = form, encoding.Raw(raw)
				r.report.Coverage.reached[form.Number()] = true
			}
			samples[i] = last
		}
		known := r.toll.clone()
		err := inParallel(ctx, r.Jobs, slices.Collect(slices.Chunk(samples, size)), func(ctx context.Context, batch []sample) error {
			return r.try(ctx, batch, known.clone())
		})
		if err != nil {
			return err
		}
		if done += len(samples); batches >= 4 && size < lastSize {
			size *= 2
		} else {
			batches = min(2*batches, lastBatches)
		}
	}
	return nil
}

// try gives the tool a batch in each direction, and records the result.
func (r *run) try(ctx context.Context, samples []sample, toll *toll) error {
	probes := map[Direction][]*probe{}
	for _, s := range samples {
		text, bytes := s.probes(r.generator)
		for _, p := range [...]*probe{text, bytes} {
			if p != nil && r.tool.works[p.direction] {
				probes[p.direction] = append(probes[p.direction], p)
			}
		}
	}
	for _, direction := range directions {
		e, err := r.examine(ctx, probes[direction], toll)
		if err != nil {
			return err
		}
		r.record(direction, e)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.toll.merge(toll)
	if r.report.Instructions += len(samples); r.Progress != nil {
		r.Progress(r.report.Instructions)
	}
	return nil
}

// examination is what came of some probes.
type examination struct {
	hits              []*hit // one for each probe; nil where there is no difference
	pileUps           []pileUp
	skipped, silenced int
}

// examine asks the tool about probes of one direction, and judges its replies.
func (r *run) examine(ctx context.Context, probes []*probe, toll *toll) (e examination, err error) {
	var replies []reply
	if replies, e.pileUps, err = r.tool.ask(ctx, probes, toll); err != nil {
		return e, err
	}
	e.hits = make([]*hit, len(probes))
	for i, p := range probes {
		if kind, effect := judge(p, replies[i]); kind != "" {
			e.hits[i] = &hit{p, replies[i], kind, effect}
		} else if replies[i].skipped {
			e.skipped++
		}
	}
	if r.baseline != nil {
		err = followUp(ctx, r.baseline, e.hits, func(h *hit) *probe { return h.probe }, func(i int, theirs reply) {
			if theirs.equal(e.hits[i].got) {
				e.hits[i] = nil
				e.silenced++
			}
		})
		if err != nil {
			return e, fmt.Errorf("the baseline: %w", err)
		}
	}
	// Whether a tool can read its own text tells a lax disassembler from another opinion of what is legal.
	err = followUp(ctx, r.tool, e.hits, func(h *hit) *probe {
		if h.direction != Disassembler || h.kind != AcceptsIllegal || h.effect != "" {
			return nil
		}
		return &probe{direction: Assembler, form: h.form, text: oneLine(h.got.Text)}
	}, func(i int, again reply) { e.hits[i].effect = roundTrip(e.hits[i].code, again) })
	for i, h := range e.hits {
		if h != nil && len(r.acceptedByText.rules) > 0 && r.acceptedByText.lists(r.newClass(h)) {
			e.hits[i] = nil
			e.silenced++
		}
	}
	return e, err
}

// followUp asks a tool the question that each hit raises, if any, and passes on the reply with the hit's index.
func followUp(ctx context.Context, s *subject, hits []*hit, question func(*hit) *probe, answered func(int, reply)) error {
	var (
		probes  []*probe
		indexes []int
	)
	for i, h := range hits {
		if h == nil {
			continue
		}
		if p := question(h); p != nil && s.works[p.direction] {
			probes, indexes = append(probes, p), append(indexes, i)
		}
	}
	replies, _, err := s.ask(ctx, probes, nil)
	if err != nil {
		return err
	}
	for n, i := range indexes {
		answered(i, replies[n])
	}
	return nil
}

// inParallel does each task, at most jobs at once, until one fails.
func inParallel[Task any](ctx context.Context, jobs int, tasks []Task, do func(context.Context, Task) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var running sync.WaitGroup
	slots := make(chan struct{}, jobs)
	for _, task := range tasks {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		running.Add(1)
		go func() {
			defer running.Done()
			if err := do(ctx, task); err != nil {
				cancel(err)
			}
			<-slots
		}()
	}
	running.Wait()
	return context.Cause(ctx)
}
