package program

import (
	"sync"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// A writer makes a [mir.Func] of a function. The site of an entry is the index of the instruction that it belongs to.
// All instructions but the function's own are flagged as inserted.
type writer struct {
	mir.Func
	f *Function
	// starts has the labels of the instructions, and ends those right after calls.
	starts, ends []mir.Label
	// snippets are those that the marks of the kind mir.Note stand for, in order.
	snippets []*snippet

	graph mir.Graph
	live  liveness.Physical
}

var writers = sync.Pool{New: func() any { return new(writer) }}

func (w *writer) release() {
	clear(w.snippets)
	w.f, w.live.Hidden = nil, nil
	writers.Put(w)
}

func isOriginal(x *mir.Inst) bool { return x.IsReal() && !x.Is(mir.Inserted) }

// changes is what [writer.write] does to a function. Each hook can be nil.
type changes struct {
	edits map[int32]*edit
	// dropped has the hints that the edits make wrong.
	dropped map[int32]bool
	// insert writes a snippet. Without it a mark stands for each.
	insert func(s *snippet, site mir.Site)
	// atEntry writes what comes first, and visit what comes before an instruction, or after one that has gone.
	atEntry      func()
	atExit, gone func(site mir.Site)
}

// write makes the function's code, with changes unless those are nil.
func (w *writer) write(f *Function, c *changes) {
	if c == nil {
		c = new(changes)
	}
	w.Reset(f.Target, 0)
	w.f, w.Stage, w.snippets = f, mir.Allocated, w.snippets[:0]
	w.Code = reuse.Emptied(w.Code, len(f.code.Insts)+len(f.code.Jumps))
	w.makeLabels()
	w.writeEntries(c)
	jumps, exits := f.code.Jumps, f.code.Exits
	for i := range int32(len(f.code.Insts)) {
		if !f.code.Insts[i].Reached {
			continue
		}
		var jump *flow.Jump
		if len(jumps) > 0 && jumps[0].From == i {
			jump, jumps = &jumps[0], jumps[1:]
		}
		leaves := len(exits) > 0 && exits[0].From == i
		if leaves {
			exits = exits[1:]
		}
		if w.starts[i] != 0 {
			w.Bind(i, w.starts[i])
		}
		e := &untouched
		if len(c.edits) > 0 && c.edits[i] != nil {
			e = c.edits[i]
			w.Mark(i, mir.Comment, 0) // where its code starts, whatever comes first
		}
		w.writeSnippets(c, i, e.before...)
		switch {
		case e.removed:
			if e.replacement != nil {
				w.writeSnippets(c, i, e.replacement)
			}
			if c.gone != nil {
				c.gone(i)
			}
		case len(c.dropped) > 0 && c.dropped[i]:
		case len(e.after) > 0 && f.code.Insts[i].Raw.Op() == isa.S_GETPC_B64 && int(i+1) < len(w.starts) && w.starts[i+1] != 0:
			// A jump to its result lands right after it, and must not run the inserted code again.
			w.insert(i, f.code.Insts[i].Raw)
			w.writeSnippets(c, i, e.after...)
			w.writeOriginal(i, nil)
			continue
		default:
			if leaves && c.atExit != nil {
				c.atExit(i)
			}
			w.writeOriginal(i, jump)
		}
		if w.ends[i] != 0 {
			w.Bind(i, w.ends[i])
		}
		w.writeSnippets(c, i, e.after...)
	}
}

var untouched edit

func (w *writer) makeLabels() {
	code := w.f.code
	w.starts, w.ends = reuse.Zeroed(w.starts, len(code.Insts)), reuse.Zeroed(w.ends, len(code.Insts))
	for _, j := range code.Jumps {
		for _, to := range j.To {
			if j.Returns && to > 0 && code.Insts[to-1].Raw.Op().Is(isa.Call) && code.Insts[to-1].Reached {
				w.label(w.ends, to-1)
			} else {
				w.label(w.starts, to)
			}
		}
	}
}

func (w *writer) label(labels []mir.Label, at int32) mir.Label {
	if labels[at] == 0 {
		labels[at] = w.NewLabel()
	}
	return labels[at]
}

// writeEntries keeps a second entry at its distance from the first, however the code between them grows.
func (w *writer) writeEntries(c *changes) {
	if entries := w.f.part.Entries(); len(entries) > 1 {
		first := w.NewLabel()
		second, _ := w.f.code.Index(entries[1])
		w.EmitBranch(0, isa.S_BRANCH, first).Flags = mir.Inserted
		for range flow.PreloadEntry/4 - 1 {
			w.insert(0, w.encode(encoding.SOPP{Op: isa.S_ENDPGM})) // each ends a block, so that nothing seems to lead on
		}
		if c.atEntry != nil {
			c.atEntry()
		}
		w.EmitBranch(0, isa.S_BRANCH, w.label(w.starts, second)).Flags = mir.Inserted
		w.Bind(0, first)
	}
	if c.atEntry != nil {
		c.atEntry()
	}
}

func (w *writer) writeSnippets(c *changes, site mir.Site, all ...*snippet) {
	for _, s := range all {
		if c.insert != nil {
			c.insert(s, site)
		} else {
			w.Mark(site, mir.Note, int32(len(w.snippets)))
			w.snippets = append(w.snippets, s)
		}
	}
}

func (w *writer) writeOriginal(i int32, jump *flow.Jump) {
	x := mir.Inst{Raw: engine.Raw(w.f.code.Insts[i].Raw), Site: i}
	switch {
	case jump == nil:
	case x.Op().Is(isa.Indirect):
		labels := make([]mir.Label, 0, len(jump.To))
		for _, to := range jump.To {
			if jump.Returns && to > 0 && w.ends[to-1] != 0 {
				labels = append(labels, w.ends[to-1])
			} else {
				labels = append(labels, w.starts[to])
			}
		}
		w.SetTargets(&x, labels)
	default:
		w.branch(i, x.Raw, w.starts[jump.To[0]]).Flags = 0
		return
	}
	w.Code = append(w.Code, x)
}

// branch writes one whose distance, its last operand, is left to package relax.
func (w *writer) branch(site mir.Site, raw engine.Raw, to mir.Label) *mir.Inst {
	var room [effects.MaxRegisters]value.Value
	operands := engine.AppendValues(room[:0], raw)
	operands[len(operands)-1] = mir.Int(0)
	x := w.Append(site, 0, raw, operands, nil)
	x.Kind, x.Ref, x.Flags = mir.Branch, to, mir.Inserted
	w.Use(site, to)
	return x
}

func (w *writer) insert(site mir.Site, all ...encoding.Raw) {
	for _, raw := range all {
		w.Code = append(w.Code, mir.Inst{Raw: engine.Raw(raw), Site: site, Flags: mir.Inserted})
	}
}

// encode is for instructions that the target has.
func (w *writer) encode(x encoding.Instruction) encoding.Raw {
	raw, err := encoding.EncodeRaw(w.Target, x)
	if err != nil {
		w.Fail(0, err)
		raw, _ = encoding.EncodeRaw(w.Target, encoding.SOPP{Op: isa.S_NOP}) // every target has it
	}
	return raw
}

// analyze finds the live registers of what has been written.
func (w *writer) analyze(c *crossings) *liveness.Physical {
	f, room := w.f, w.f.limits()
	var call, tail, leave liveness.Hidden
	if len(f.code.Exits) > 0 {
		call.ReadsAllLanes = *c.calls[f]
		call.Writes.AddFirst(counts{mir.Scalar: f.Target.SGPRs()})
		call.Writes.Add(vcc)
		leave.ReadsAllLanes = *c.returns[f]
		tail.ReadsAllLanes = *c.returns[f]
		tail.ReadsAllLanes.Union(c.calls[f])
	}
	w.live.Counts, w.live.AccumOffset, w.live.IsKernel = room.widest, room.accumOffset, f.Kernel != nil
	w.live.Hidden = func(at int32) *liveness.Hidden {
		switch x := &w.Code[at]; {
		case x.Kind == mir.Note:
			return &w.snippets[x.Ref].Hidden
		case x.Kind != mir.Plain || f.code.ExitFrom(x.Site) == nil:
			return nil
		case x.Op().Is(isa.Call):
			return &call
		case len(f.code.ExitFrom(x.Site).To) > 0 || !f.isReturn(x.Site):
			return &tail
		}
		return &leave
	}
	w.live.Run(&w.Func)
	return &w.live
}
