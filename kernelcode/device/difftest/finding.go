package difftest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Kind is the way in which a device differs from the emulator.
type Kind string

// The kinds, the gravest first.
const (
	// Failure is a load or a launch that returns an error or panics.
	Failure Kind = "error"
	// OtherResult is any other difference in a register.
	OtherResult Kind = "other result"
	// LastPlace is a float that is the neighbour of the emulator's.
	LastPlace Kind = "last place"
	// OtherNaN is a NaN with another sign or payload.
	OtherNaN Kind = "other NaN"
)

func (k Kind) gravity() int {
	return slices.Index([]Kind{Failure, OtherResult, LastPlace, OtherNaN, ""}, k)
}

// The phrases of a cause, beside the traits of an instruction.
const (
	causeAnyOperands = "any operands"
	causeSomeValues  = "some values"
	causeAround      = "the loads and stores around the instruction"
	traitMode        = "float mode"
	traitEXEC        = "inactive lanes"
)

// A Finding stands for all the instructions on which a device differs from the emulator for one cause.
type Finding struct {
	// Kind says how they differ.
	Kind Kind `json:"kind"`
	// Cause says what it takes for the results to differ. For a fault of one operation it is "any operands" or "some
	// values". Otherwise it lists traits, joined by " and ": those of package fuzz, such as "clamp" or "literal";
	// "float mode"; "inactive lanes"; or an encoding family. If the device differs even without the instruction, it
	// is "the loads and stores around the instruction".
	Cause string `json:"cause"`
	// Ops lists the operations that it was seen in, and Hits counts the instructions.
	Ops  []isa.Op `json:"-"`
	Hits int      `json:"hits"`

	// Inst is the simplest instruction that was found.
	Inst encoding.Raw `json:"instruction"`
	// Inputs is what its registers held. Those that are left out held zero, but for EXEC, which had all lanes,
	// and MODE, which was that of a usual kernel.
	Inputs []Input `json:"inputs"`
	// Register and Lane are where the two differ afterwards, and Want and Got what the emulator and the device have there.
	Register operand.Any `json:"register,omitzero"`
	Lane     int         `json:"lane"`
	Want     uint32      `json:"want"`
	Got      uint32      `json:"got"`
	// Message is the device's error, for a [Failure]. The four fields above are then zero.
	Message string `json:"message,omitempty"`
}

// An Input is what a register held before the instruction.
type Input struct {
	Register operand.Any `json:"register"`
	// Lanes has a word for each lane, or one if all have the same.
	Lanes []uint32 `json:"lanes"`
}

// String returns the register and its words in hexadecimal.
func (v Input) String() string {
	return fmt.Sprintf("%v = %s", v.Register, strings.Trim(fmt.Sprintf("%#x", v.Lanes), "[]"))
}

// Title returns the kind and the cause.
func (f Finding) Title() string { return fmt.Sprintf("device: %s: %s", f.Kind, f.Cause) }

// String returns the whole finding, as lines of text.
func (f Finding) String() string {
	var text strings.Builder
	row := func(label string, value any) { fmt.Fprintf(&text, "  %-9s %v\n", label+":", value) }
	text.WriteString(f.Title() + "\n")
	row("target", f.Inst.Target())
	row("input", f.Inst)
	for _, v := range f.Inputs {
		row("with", v)
	}
	if f.Kind == Failure {
		row("device", f.Message)
	} else {
		row("emulator", fmt.Sprintf("%v = %#x in lane %d", f.Register, f.Want, f.Lane))
		row("device", fmt.Sprintf("%v = %#x", f.Register, f.Got))
	}
	row("go", fuzz.GoSource(f.Inst.Instruction()))
	row("hits", f.Hits)
	if len(f.Ops) > 0 {
		row("seen in", strings.Join(opNames(f.Ops), " "))
	}
	return text.String()
}

func opNames(ops []isa.Op) []string {
	names := make([]string, len(ops))
	for i, op := range ops {
		names[i] = op.String()
	}
	return names
}

func sortedOps(ops iter.Seq[isa.Op]) []isa.Op {
	return slices.SortedFunc(ops, func(a, b isa.Op) int { return strings.Compare(a.String(), b.String()) })
}

func newFinding(s *suspect, cause string) Finding {
	h := s.simplest
	f := Finding{Kind: h.kind, Cause: cause, Ops: []isa.Op{h.op}, Hits: s.hits, Inst: h.inst, Lane: h.lane, Want: h.want, Got: h.got}
	if h.err != nil {
		f.Message = h.err.Error()
	} else {
		f.Register = h.register.public()
	}
	for i, r := range h.registers {
		lanes := r.in(h.state())
		if !slices.ContainsFunc(lanes, func(word uint32) bool { return word != lanes[0] }) {
			lanes = lanes[:1]
		}
		matters := len(lanes) > 1 || lanes[0] != 0
		switch i {
		case execWord, execHiWord:
			matters = !h.hasAllLanes() && r.compared != 0
		case modeWord:
			lanes, matters = []uint32{h.mode}, !h.hasUsualMode()
		}
		if matters {
			f.Inputs = append(f.Inputs, Input{r.public(), slices.Clone(lanes)})
		}
	}
	return f
}

// needs returns the traits without which a suspect's operation agrees.
func (r *run) needs(s *suspect) []string {
	h := s.simplest
	traits := r.traits(h.inst)
	if !h.hasUsualMode() {
		traits = append(traits, traitMode)
	}
	if !h.hasAllLanes() && h.does.Unit.IsVectorALU() {
		traits = append(traits, traitEXEC)
	}
	// Fewer hits may all be in one family by chance.
	const telling = 3
	if len(traits) == 0 && len(s.families) == 1 && len(r.compared[h.op]) > 1 && s.hits >= telling {
		traits = append(traits, string(h.inst.Family()))
	}
	slices.Sort(traits)
	return traits
}

// findings has one for each operation, but joins those that need the same traits, or more of them.
func (r *run) findings() (findings []Finding) {
	ops, needs := sortedOps(maps.Keys(r.suspects)), map[isa.Op][]string{}
	for _, op := range ops {
		needs[op] = r.needs(r.suspects[op])
	}
	slices.SortStableFunc(ops, func(a, b isa.Op) int {
		return cmp.Or(len(needs[a])-len(needs[b]), compareHits(r.suspects[a].simplest, r.suspects[b].simplest))
	})
	var leaders []isa.Op
	for _, op := range ops {
		s := r.suspects[op]
		if i := slices.IndexFunc(leaders, func(leader isa.Op) bool {
			if len(needs[leader]) == 0 { // which NaN comes out is one rule for all operations
				return s.simplest.kind == OtherNaN && r.suspects[leader].simplest.kind == OtherNaN
			}
			return isSubset(needs[leader], needs[op])
		}); i >= 0 {
			findings[i].Ops, findings[i].Hits = sortedOps(slices.Values(append(findings[i].Ops, op))), findings[i].Hits+s.hits
			continue
		}
		f := newFinding(s, strings.Join(needs[op], " and "))
		if f.Cause == "" {
			f.Cause = [...]string{causeAnyOperands, causeSomeValues}[min(len(f.Inputs), 1)]
		}
		leaders, findings = append(leaders, op), append(findings, f)
	}
	// An operation with a finding of its own can be in both harnesses, where there is no other for its job.
	if r.around != nil && !r.hasSuspect(r.around.simplest.trial, secondHarness) {
		f := newFinding(r.around, causeAround)
		f.Ops = nil
		findings = append(findings, f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Kind.gravity() - b.Kind.gravity() })
	return findings
}
