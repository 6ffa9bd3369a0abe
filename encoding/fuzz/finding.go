package fuzz

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/tool/verdict"
	"github.com/amdgpu/amdgpu/isa"
)

// Direction is one of the two jobs of a [Tool].
type Direction string

// The directions.
const (
	Assembler    Direction = Direction(verdict.Assembler)
	Disassembler Direction = Direction(verdict.Disassembler)
)

var directions = []Direction{Assembler, Disassembler}

// Kind is the way in which a tool differs from this library.
type Kind string

// The kinds, the gravest first.
const (
	// Crash is a tool that dies on an input.
	Crash Kind = Kind(verdict.Crash)
	// Hang is one that does not answer it in time.
	Hang Kind = Kind(verdict.Hang)
	// OtherBytes is an assembler that emits other bytes for a legal line.
	OtherBytes Kind = Kind(verdict.OtherBytes)
	// OtherText is a disassembler that prints other text for a legal instruction. Blanks do not count.
	OtherText Kind = Kind(verdict.OtherText)
	// RefusesLegal is a tool that gives no result for a legal input.
	RefusesLegal Kind = Kind(verdict.RefusesLegal)
	// AcceptsIllegal is one that gives a result for an input that is no instruction, or breaks a rule.
	// To print it as a .long directive is not to accept it.
	AcceptsIllegal Kind = Kind(verdict.AcceptsIllegal)
	// DropsBits is a disassembler that prints the usual text where that does not assemble to the same bytes.
	DropsBits Kind = Kind(verdict.DropsBits)
)

var kinds = []Kind{Crash, Hang, OtherBytes, OtherText, RefusesLegal, AcceptsIllegal, DropsBits}

// directions returns those in which the kind can occur.
func (k Kind) directions() []string {
	switch k {
	case OtherBytes:
		return []string{string(Assembler)}
	case OtherText, DropsBits:
		return []string{string(Disassembler)}
	}
	return []string{string(Assembler), string(Disassembler)}
}

// Finding stands for all the inputs on which a tool differs from this library for one cause.
type Finding struct {
	// Target is the target of the run.
	Target isa.Target
	// Direction says which of the tool's jobs it concerns.
	Direction Direction
	// Kind says how the answers differ.
	Kind Kind
	// Cause says what it takes, such as "any operands" or "a misplaced literal", and what became of the input.
	// The package's comment lists the causes.
	Cause string
	// Ops lists the operations that it was seen in.
	Ops []isa.Op
	// Hits is the number of inputs.
	Hits int

	// Input is the simplest input that was found: a line, or bytes in hexadecimal.
	// For a crash that takes several inputs, it has a line for each.
	Input string
	// Want is the library's answer to it.
	Want Answer
	// Got is the tool's. After a crash or a hang, its Message says so.
	Got Answer
	// Command is a shell's command line that gives the tool the input, if the tool is a [Reproducer].
	Command string
	// Source is Go statements that give the library the input, as a struct wherever one can hold it.
	Source string
	// SilencedBy holds lines for [ParseAccepted] that silence the finding. They name the other operations of a family in
	// which the same input shows the same difference too, or the family if many do, so that they hold for other seeds.
	SilencedBy []string
}

func title(d Direction, k Kind, cause string) string {
	return verdict.Title(verdict.Direction(d), verdict.Kind(k), cause)
}

// Title returns the direction, the kind and the cause.
func (f Finding) Title() string { return title(f.Direction, f.Kind, f.Cause) }

func (r *run) newFinding(g []*class, silencedBy []string) Finding {
	lead, h := g[0], g[0].simplest
	f := Finding{
		Target: h.target(), Direction: lead.direction, Kind: lead.kind, Cause: lead.cause,
		Input: h.input(), Want: h.want(), Got: h.got.Answer, Source: goSource(h.probe), SilencedBy: silencedBy,
	}
	if h.got.failure != nil {
		f.Got.Message = h.got.failure.Error()
	}
	for _, c := range g {
		f.Ops = append(f.Ops, c.ops[:]...)
		f.Hits += c.hits
	}
	f.Ops = slices.DeleteFunc(sortOps(f.Ops), func(op isa.Op) bool { return op == 0 })
	switch tool, ok := r.tool.tool.(Reproducer); {
	case lead.together != nil:
		for _, p := range lead.together[1:] {
			f.Input += "\n" + p.input()
		}
	case ok && f.Direction == Assembler:
		f.Command = tool.AssembleCommand(f.Target, h.text)
	case ok:
		f.Command = tool.DisassembleCommand(f.Target, h.code)
	}
	return f
}

func sortOps(ops []isa.Op) []isa.Op {
	slices.SortFunc(ops, func(a, b isa.Op) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(ops)
}

func opNames(ops []isa.Op) []string {
	names := make([]string, len(ops))
	for i, op := range ops {
		names[i] = op.String()
	}
	return names
}

// String returns the whole finding, as lines of text.
func (f Finding) String() string {
	got := f.Got.String()
	if f.Kind == Crash || f.Kind == Hang {
		got = f.Got.Message
	}
	return verdict.Finding{
		Title: f.Title(), Target: f.Target.String(), Input: f.Input, Library: f.Want.String(), Tool: got, Command: f.Command,
		Go: f.Source, Hits: f.Hits, SeenIn: strings.Join(opNames(f.Ops), " "), Silence: strings.Join(f.SilencedBy, "\n"),
	}.String()
}

// findingJSON is a Finding as JSON has it.
type findingJSON struct {
	Target     isa.Target `json:"target"`
	Direction  Direction  `json:"direction"`
	Kind       Kind       `json:"kind"`
	Cause      string     `json:"cause"`
	Ops        []string   `json:"ops"`
	Hits       int        `json:"hits"`
	Input      string     `json:"input"`
	Want       answerJSON `json:"want"`
	Got        answerJSON `json:"got"`
	Command    string     `json:"command"`
	Source     string     `json:"source"`
	SilencedBy []string   `json:"silenced_by"`
}

type answerJSON struct {
	Code    hexBytes `json:"code,omitempty"`
	Text    string   `json:"text,omitempty"`
	Message string   `json:"message,omitempty"`
}

func (a Answer) stored() answerJSON { return answerJSON{a.Code, a.Text, a.Message} }
func (a answerJSON) loaded() Answer { return Answer{Code: a.Code, Text: a.Text, Message: a.Message} }

type hexBytes []byte

func (b hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, b), nil }

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.AppendDecode(nil, text)
	return err
}

// MarshalJSON returns an object with the fields' names in snake case. Targets and operations are names, and bytes are
// hexadecimal.
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(findingJSON{
		f.Target, f.Direction, f.Kind, f.Cause, opNames(f.Ops), f.Hits, f.Input, f.Want.stored(), f.Got.stored(), f.Command, f.Source, f.SilencedBy,
	})
}

// UnmarshalJSON is the inverse of [Finding.MarshalJSON].
func (f *Finding) UnmarshalJSON(data []byte) error {
	var j findingJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	ops, err := verdict.OpsNamed(j.Target, j.Ops)
	if err != nil {
		return err
	}
	*f = Finding{j.Target, j.Direction, j.Kind, j.Cause, ops, j.Hits, j.Input, j.Want.loaded(), j.Got.loaded(), j.Command, j.Source, j.SilencedBy}
	return nil
}
