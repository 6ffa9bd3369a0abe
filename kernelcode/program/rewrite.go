package program

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/relax"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// A body is the code of a function as it will be written, but for the distances that depend on where things go.
type body struct {
	f       *Function
	bytes   []byte
	address uint64
	// starts has, for each instruction, the offset of the code that was inserted before it, and places its own, or
	// where it would be. Both are nil if the bytes are the old ones.
	starts, places []int32
	gone           map[int32]bool
	references     []reference

	used  counts
	saved int // bytes of scratch memory
}

// reference is the two literals that lead inserted code to its data.
type reference struct {
	data            *jit.Data
	from, low, high int32
}

func (b *body) start(i int32) int32 {
	if b.starts == nil {
		return b.f.code.Insts[i].Offset
	}
	return b.starts[i]
}

func (b *body) place(i int32) int32 {
	if b.places == nil {
		return b.f.code.Insts[i].Offset
	}
	return b.places[i]
}

// rewriter applies the edits of one function after another.
type rewriter struct {
	*writer
	*body
	fitter
	crossings *crossings
	// prologues has the code that kernels start with, once it is known what their functions need,
	// and stacks the new first value of their stack pointer.
	prologues map[*Function][]encoding.Raw
	stacks    map[*Function]encoding.Raw
	data      []*jit.Data
	errs      []error
}

// site is what a snippet finds where it stands.
type site struct {
	live  liveness.Set // after it
	modes liveness.Modes
}

// rewrite returns the function with its edits, or nil after an error.
func (r *rewriter) rewrite(f *Function) *body {
	if err := hazard.Supported(f.Target); err != nil {
		r.errs = append(r.errs, &Error{f.Name, 0, fmt.Errorf("%w, so it cannot be edited: %w", jit.ErrTarget, err)})
		return nil
	}
	r.body = &body{f: f, gone: f.wrongHints()}
	r.write(f, &changes{edits: f.edits})
	sites := make([]site, len(r.snippets))
	r.analyze(r.crossings).Walk(func(x *mir.Inst) bool { return x.Kind == mir.Note }, func(at int32, _, after *liveness.Set, modes liveness.Modes) {
		sites[r.Code[at].Ref] = site{*after, modes}
	})

	before := len(r.errs)
	r.write(f, &changes{
		edits: f.edits, dropped: r.gone, atExit: r.settle, gone: r.keepCounts,
		atEntry: func() {
			if r.markEntry(); f.Kernel == nil {
				r.settle(0)
			}
			r.insert(0, r.prologues[f]...)
		},
		insert: func(s *snippet, at mir.Site) {
			if err := r.writeSnippet(s, at, &sites[0]); err != nil && len(r.errs) < maxErrors {
				r.errs = append(r.errs, f.errorAt(at, err))
			}
			sites = sites[1:]
		},
	})
	if len(r.errs) > before || len(r.errs) >= maxErrors {
		return nil
	}
	r.finish()
	for _, fault := range r.Faults {
		r.errs = append(r.errs, f.errorAt(fault.Site, fault.Err))
	}
	if r.Failed() {
		return nil
	}
	r.assemble()
	return r.body
}

// keptRules returns the hazard rules that the function keeps without its edits.
func (f *Function) keptRules() hazard.Rules {
	w := writers.Get().(*writer)
	defer w.release()
	w.write(f, &changes{atEntry: w.markEntry})
	return hazard.KeptBy(&w.Func)
}

// markEntry starts a function with a call that finish takes out again. To the hazard rules that says that other
// code has run before.
func (w *writer) markEntry() {
	if w.f.Kernel == nil {
		w.insert(0, w.encode(encoding.SOP1{Op: isa.S_SWAPPC_B64, Dst: operand.SRange(30, 31), Src0: operand.SRange(30, 31)}))
	}
}

// settle lets all that is under way end, where control passes between functions: the rules see only one at a time.
func (r *rewriter) settle(at mir.Site) {
	const longest = 7 // wait states, but for those of matrices, which compilers do not carry across calls
	switch r.insert(at, hazard.Drain(r.Target)...); {
	case r.CPU().Gen < arch.GFX10:
		r.insert(at, r.encode(encoding.SOPP{Op: isa.S_NOP, Imm: longest}))
	case r.CPU().Gen > arch.GFX10:
		r.insert(at, hazard.SettleALU(r.Target))
	}
}

// keepCounts stands in for a memory instruction that has gone. Later waits count on it to be younger than what they
// are for, and some of those order memory, of which the hazard rules know nothing.
func (r *rewriter) keepCounts(at mir.Site) {
	f := r.writer.f
	raw := f.code.Insts[at].Raw
	unit := effects.Of(engine.Raw(raw)).Unit
	if s := f.edits[at].replacement; (unit.IsVectorMemory() || unit == layout.DS) && (s == nil || !s.countsAs(raw)) {
		r.insert(at, hazard.Drain(r.Target)...)
	}
}

// writeSnippet gives a snippet its registers, and writes it.
func (r *rewriter) writeSnippet(s *snippet, at mir.Site, where *site) error {
	code, err := r.fit(r.writer.f, s, where)
	if err != nil {
		return err
	}
	for file := range mir.NumFiles {
		r.used[file] = max(r.used[file], r.need[file])
	}
	r.saved = max(r.saved, r.savedBytes)
	labels := make([]mir.Label, len(code.Labels))
	for i := range code.Code {
		switch x := &code.Code[i]; {
		case x.Kind == mir.LabelMark:
			r.Bind(at, r.label(labels, x.Ref))
		case x.Kind == mir.Branch:
			r.branch(at, x.Raw, r.label(labels, x.Ref))
		case x.Kind == mir.DataRef:
			r.Code = append(r.Code, mir.Inst{Raw: x.Raw, Site: at, Flags: mir.Inserted, Kind: mir.DataRef, Ref: int32(len(r.data))})
			r.data = append(r.data, s.Data[x.Ref])
		case x.IsReal():
			r.insert(at, encoding.Raw(x.Raw))
		}
	}
	return nil
}

// finish runs the passes that end every kernel's way.
func (r *rewriter) finish() {
	f := r.writer.f
	for _, ref := range f.code.Refs {
		r.widen(ref)
	}
	if move, ok := r.stacks[f]; ok {
		if e := f.edits[f.stackStart()]; e != nil && e.removed {
			r.Failf(f.stackStart(), "%w: registers are saved before the stack, and what sets its start has been removed", jit.ErrRegisters)
			return
		}
		r.original(f.stackStart()).Raw = engine.Raw(move)
	}
	if hazard.Mend(&r.Func, f.keptRules) && !r.Failed() {
		violations, _ := hazard.Check(&r.Func, hazard.Rules{}) // the target is supported
		for i := range violations {
			if v := &violations[i]; r.Code[v.At].Is(mir.Inserted) {
				r.Failf(r.Code[v.At].Site, "%w: %s", jit.ErrHazard, v.Explain(func(int) string { return "an earlier place" }))
			}
		}
	}
	if r.Failed() {
		if errors.Is(r.Faults[0].Err, errors.ErrUnsupported) {
			r.Faults[0].Err = fmt.Errorf("%w: %w", jit.ErrTarget, r.Faults[0].Err)
		}
		return
	}
	if f.Kernel == nil {
		r.Code[slices.IndexFunc(r.Code, func(x mir.Inst) bool { return x.Op() == isa.S_SWAPPC_B64 })].Kind = mir.Dead
	}
	relax.Run(&r.Func)
}

// original finds one of the function's own instructions, as long as the sites are in order.
func (r *rewriter) original(index int32) *mir.Inst {
	at, _ := slices.BinarySearchFunc(r.Code, index, func(x mir.Inst, index int32) int { return int(x.Site - index) })
	for !isOriginal(&r.Code[at]) {
		at++
	}
	return &r.Code[at]
}

// widen gives the instructions of a sum room for any distance.
func (r *rewriter) widen(ref flow.Ref) {
	if ref.Form != flow.Sum {
		return
	}
	for half, index := range [...]int32{ref.Low, ref.High} {
		x := r.original(index)
		x.Raw = engine.Raw(r.encode(withAddend(encoding.Raw(x.Raw), ref.Swapped[half], operand.Lit32(0))))
	}
}

func withAddend(add encoding.Raw, first bool, addend operand.Any) encoding.SOP2 {
	x, _ := add.Instruction().(encoding.SOP2)
	if first {
		x.Src0 = addend
	} else {
		x.Src1 = addend
	}
	return x
}

// assemble gives the body its bytes, and notes where the instructions have gone.
func (r *rewriter) assemble() {
	b, count := r.body, len(r.body.f.code.Insts)
	b.bytes, b.starts, b.places = make([]byte, 0, 8*len(r.Code)), make([]int32, count), slices.Repeat([]int32{-1}, count)
	next, pc := int32(0), int32(0)
	isLow := true
	for i := range r.Code {
		x, here := &r.Code[i], int32(len(b.bytes))
		// The hops of a far branch have its site, wherever they stand. What comes before the first label is no instruction's.
		if x.Kind == mir.Comment || x.IsReal() && !x.Is(mir.Inserted) || x.Kind == mir.Plain && x.Site > 0 {
			for ; next <= x.Site; next++ {
				b.starts[next] = here
			}
		}
		if !x.IsReal() {
			continue
		}
		b.bytes = x.Raw.Append(b.bytes)
		switch literal := int32(len(b.bytes)) - 4; {
		case isOriginal(x):
			b.places[x.Site] = here
		case x.Op() == isa.S_GETPC_B64:
			pc = int32(len(b.bytes))
		case x.Kind == mir.DataRef && isLow:
			b.references, isLow = append(b.references, reference{data: r.data[x.Ref], from: pc, low: literal}), false
		case x.Kind == mir.DataRef:
			b.references[len(b.references)-1].high, isLow = literal, true
		}
	}
	for ; int(next) < count; next++ {
		b.starts[next] = int32(len(b.bytes))
	}
	for i, place := range b.places {
		if place < 0 {
			b.places[i], b.gone[int32(i)] = b.starts[i], true
		}
	}
	r.data = r.data[:0]
}

// wrongHints returns the instructions that say something of those after them, which the edits make untrue.
func (f *Function) wrongHints() map[int32]bool {
	edited, wrong := slices.Sorted(maps.Keys(f.edits)), map[int32]bool{}
	// disturbs reports whether anything changes between one instruction and a later one.
	disturbs := func(first, last int32) bool {
		i, _ := slices.BinarySearch(edited, first)
		for ; i < len(edited) && edited[i] <= last; i++ {
			e := f.edits[edited[i]]
			if edited[i] > first && (len(e.before) > 0 || e.removed) || edited[i] < last && len(e.after) > 0 {
				return true
			}
		}
		return false
	}
	for i := range int32(len(f.code.Insts)) {
		raw := f.code.Insts[i].Raw
		if op := raw.Op(); op != isa.S_CLAUSE && op != isa.S_DELAY_ALU && op != isa.S_SENDMSG {
			continue
		}
		const clauseLength = 63
		switch x, _ := raw.Instruction().(encoding.SOPP); x.Op {
		case isa.S_CLAUSE:
			wrong[i] = disturbs(i, i+1+int32(x.Imm&clauseLength))
		case isa.S_DELAY_ALU:
			wrong[i] = disturbs(i, i+1+int32(x.Delay.Distance))
		default: // inserted code may need the VGPRs after it, or have scratch memory under way
			wrong[i] = x.Msg.Msg == encoding.MsgDeallocVGPRs
		}
	}
	maps.DeleteFunc(wrong, func(_ int32, is bool) bool { return !is })
	return wrong
}
