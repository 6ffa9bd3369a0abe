package jit

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
)

// debugging is what a kernel keeps for the emulator. A build gathers only what would be lost, and Load does the rest.
type debugging struct {
	origins mir.Origins
	owner   uint32
	units   int32
	inputs  []startValue

	messages []message
	// written is the program before the passes, with the condition of each jump. It is kept only if there are messages.
	written    []mir.Inst
	conditions map[int]value.Value

	arrays   []localArray
	arrayUse []arrayUse
	// scopes has the calls that load or store at a coherent address.
	scopes map[mir.Site]Scope
}

// A startValue is a register that has a value when a wave starts, or that would if anything read it.
type startValue struct {
	unit         int32
	place        int16 // of an initial register
	count        int16
	offset, size int32 // of an argument
	file         mir.File
	signed       bool
}

// A localArray is what one call of LDS or Scratch has set aside.
type localArray struct {
	start, end int32
	site       mir.Site
	space      Space
}

// An arrayUse is a call that accesses an array.
type arrayUse struct {
	site  mir.Site
	array int32
}

// noteScope remembers a coherent load or store, which on many targets is the same instruction as a plain one.
func (b *Builder) noteScope(a *Address) {
	if a.scope == 0 {
		return
	}
	if b.scopes == nil {
		b.scopes = map[mir.Site]Scope{}
	}
	b.scopes[b.site] = a.scope
}

// keepSource comes after the prologue is in place. body is the rest as it was written, if there are messages.
func (b *Builder) keepSource(body []mir.Inst) {
	f := b.f
	b.origins, b.owner, b.units = f.MarkOrigins(), f.Regs.Owner, f.Regs.Units
	for i := range f.Regs.Virtuals {
		if r := &f.Regs.Virtuals[i]; r.Is(mir.Initial) {
			b.inputs = append(reserved(b.inputs), startValue{unit: r.Unit, place: r.Place, count: r.Count, file: r.File})
		}
	}
	for _, a := range b.abi.args {
		if !a.reg.IsZero() && b.virtual(a.reg).Reads == 0 {
			b.inputs = append(reserved(b.inputs), startValue{unit: b.origins.Unit(inner(a.reg)), offset: int32(a.Offset), size: int32(a.Size), signed: a.Type.signBit() == 1})
		}
	}
	if body == nil {
		return
	}
	b.written, b.conditions = slices.Concat(f.Code[:f.Prologue], body, []mir.Inst{{Kind: mir.Dead}}), map[int]value.Value{}
	for i := range b.written {
		if x := &b.written[i]; x.Kind == mir.Jump {
			b.conditions[i] = f.Condition(x)
		}
	}
	for i := range b.messages {
		b.messages[i].at += int(f.Prologue)
	}
}

// reserved gives an empty list room for what most kernels have.
func reserved(inputs []startValue) []startValue {
	if inputs == nil {
		return make([]startValue, 0, 4)
	}
	return inputs
}

// describe tells the emulator about the kernel's source.
func (k *Kernel) describe(info *debuginfo.Kernel) {
	info.Source, info.HasMessages, info.Where = k.source, len(k.messages) > 0, k.calls.Where
	info.Frame = func(offset int) debuginfo.Frame {
		site, found := k.siteAt(offset)
		if !found {
			return debuginfo.Frame{}
		}
		return k.calls.frame(site).Named()
	}
	arrays := make([]debuginfo.Array, len(k.arrays))
	for i, a := range k.arrays {
		arrays[i] = debuginfo.Array{Start: int(a.start), End: int(a.end), Where: k.calls.Where(a.site), InScratch: a.space == Scratch}
		if a.space == LDS {
			info.LDS = append(info.LDS, &arrays[i])
		}
	}
	info.ArrayAt, info.CoherentAt = map[int]*debuginfo.Array{}, map[int]effects.Scope{}
	arrayOf, offset := map[mir.Site]int32{}, 0
	for _, use := range k.arrayUse {
		arrayOf[use.site] = use.array
	}
	for i := 0; i < len(k.code) && len(arrayOf)+len(k.scopes) > 0; i++ {
		if x := &k.code[i]; x.IsReal() {
			// A spill has the site of the instruction that it serves, but no origin.
			if array, uses := arrayOf[x.Site]; uses && x.Effects().Space != 0 && x.Origin() >= 0 {
				info.ArrayAt[offset] = &arrays[array]
			}
			if within := k.scopes[x.Site]; within != 0 && x.Effects().Space != 0 && x.Origin() >= 0 {
				info.CoherentAt[offset] = [...]effects.Scope{Workgroup: effects.Workgroup, Device: effects.Device, System: effects.Device}[within]
			}
			offset += x.Raw.Len()
		}
	}
}

// source returns the program as it was written if it has messages. Else the finished one serves as well.
func (k *Kernel) source() *debuginfo.Source {
	program, isWritten := k.written, k.written != nil
	if !isWritten {
		program = k.code
	}
	s := &debuginfo.Source{Steps: make([]debuginfo.Step, len(program)), StepAt: map[int]int32{}, Variables: int(k.units)}
	s.Variable = func(v value.Value) int32 {
		if !v.IsOwnedBy(k.owner) {
			return debuginfo.None
		}
		return k.origins.Unit(v)
	}
	labels := map[mir.Label]int32{}
	for i := range program {
		if x := &program[i]; x.Kind == mir.LabelMark {
			labels[x.Ref] = int32(i) + 1 // past the messages that come before it
		}
	}
	for i := range program {
		origin := i
		if !isWritten {
			origin = program[i].Origin()
		}
		s.Steps[i] = k.idleStep(&program[i], origin, labels, int32(len(program)))
	}
	offset := 0
	for i := range k.code {
		x, at := &k.code[i], i
		if !x.IsReal() {
			continue
		} else if isWritten {
			at = x.Origin()
		}
		if at >= 0 && at < len(program) && program[at].IsReal() {
			s.StepAt[offset] = int32(at)
			k.makeRun(&s.Steps[at], x)
		}
		offset += x.Raw.Len()
	}
	for _, m := range k.messages {
		m.Where = k.calls.Where(m.site)
		s.Steps[m.at].Messages = append(s.Steps[m.at].Messages, &m.Message)
	}
	for _, in := range k.inputs {
		c := debuginfo.Capture{Variable: in.unit, Bits: 1<<32 - 1, AllLanes: true, Offset: int(in.offset), Size: int(in.size), Signed: in.signed}
		if in.size == 0 {
			c.Reg = mir.Physical(in.file, int(in.place), int(in.count))
		}
		s.Start = append(s.Start, c)
	}
	return s
}

// idleStep returns the step of an entry that has no instruction in the code.
func (k *Kernel) idleStep(x *mir.Inst, origin int, labels map[mir.Label]int32, end int32) debuginfo.Step {
	step := debuginfo.Step{Kind: debuginfo.Nothing, Target: end}
	if target, isBound := labels[x.Ref]; isBound && (x.Kind == mir.Jump || x.Kind == mir.Branch) {
		step.Target = target
	}
	if x.Kind == mir.Jump {
		step.Kind, step.Condition = debuginfo.Jump, debuginfo.Condition{Reg: k.conditions[origin], Negated: x.Is(mir.Negated)}
	}
	if x.Raw.Len() == 0 || origin < 0 || k.origins.Results(origin)[0] == mir.NoUnit {
		return step
	}
	// The passes drop copies, and the masks that only served for a branch.
	result := engine.AppendValues(nil, x.Raw)[0]
	step.Captures, step.WholeWave = []debuginfo.Capture{{Variable: k.origins.Results(origin)[0], Reg: result}}, x.IsReal() && !x.Is(mir.Portable)
	switch step.From = k.origins.Copied(origin); {
	case step.From != mir.NoUnit:
		step.Kind = debuginfo.Copy
	case x.Effects().Unit != layout.SALU:
	case x.Is(mir.ReadsSCC):
		step.Kind = debuginfo.MaskOfSavedSCC
	default:
		step.Kind = debuginfo.MaskOfSCC
	}
	return step
}

// makeRun makes a step that of an instruction of the code.
func (k *Kernel) makeRun(step *debuginfo.Step, x *mir.Inst) {
	does := x.Effects()
	step.Kind, step.Captures, step.WholeWave = debuginfo.Runs, nil, !x.Is(mir.Portable)
	step.SetsSCC = step.WholeWave && slices.ContainsFunc(does.Implicit(), func(r layout.Implicit) bool {
		return r.ID == value.SCC && r.Flags&layout.Written != 0
	})
	if x.Origin() < 0 {
		return
	}
	results := k.origins.Results(x.Origin())
	for i, reg := range engine.AppendValues(nil, x.Raw) {
		if !does.Shape.Operands[i].Is(layout.Written|layout.Returns) || len(results) == 0 {
			continue
		}
		if use := does.Operand(i); results[0] != mir.NoUnit && use.Written != 0 {
			if x.Is(mir.Indexed) { // it may write any later register of the tuple
				reg = reg.Slice(0, k.restOfTuple(results[0]))
			}
			step.Captures = append(step.Captures, debuginfo.Capture{Variable: results[0], Reg: reg, Bits: ^use.Kept.Bits(), AllLanes: does.IgnoresEXEC()})
		}
		results = results[1:]
	}
}

func (k *Kernel) restOfTuple(unit int32) int {
	end := k.units
	for _, first := range k.origins.Units() {
		if first > unit {
			end = min(end, first)
		}
	}
	return int(end - unit)
}
