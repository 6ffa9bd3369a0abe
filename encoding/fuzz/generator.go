package fuzz

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/engine"
	"github.com/amdgpu/amdgpu/isa"
)

// Filter narrows what a [Generator] makes. An instruction must pass each part that is not zero.
// A VOPD passes if either of its operations does. No near miss is another instruction than those that pass.
type Filter struct {
	// Families lists the encoding families to make.
	Families []isa.Family
	// Ops lists the operations to make.
	Ops []isa.Op
	// Classes asks for operations that are in any of these classes.
	Classes isa.Class
}

func (f Filter) passesForm(form *engine.Form) bool {
	x, y := form.Ops()
	return f.passes(form.Family(), x, y)
}

func (f Filter) passes(family isa.Family, x, y isa.Op) bool {
	return (len(f.Families) == 0 || slices.Contains(f.Families, family)) &&
		(len(f.Ops) == 0 || slices.Contains(f.Ops, x) || y != 0 && slices.Contains(f.Ops, y)) &&
		(f.Classes == 0 || x.Is(f.Classes) || y.Is(f.Classes))
}

// Generator makes instructions for one target. It is safe for concurrent use.
//
// Its legal instructions pass [encoding.Validate], and set no bit that the hardware ignores. They favour
// edges: the first and the last register, the widest offset, each modifier. Their text assembles to the
// same bytes, but where two encodings share one text, as v_nop does in VOP1 and VOP3.
type Generator struct {
	target   isa.Target
	filter   Filter
	all      []engine.Form
	wanted   []*engine.Form // the forms that pass the filter
	schedule []*engine.Form // each of those, some more than once
}

// New returns a generator of the target's instructions that pass the filter.
// It is an error if none does, or if the filter lists an operation or a family that the target lacks.
func New(t isa.Target, filter Filter) (*Generator, error) {
	all, err := engine.Forms(t)
	if err != nil {
		return nil, (*encoding.Error)(err)
	}
	for _, op := range filter.Ops {
		if !op.On(t) {
			return nil, fmt.Errorf("%v is not on %v", op, t)
		}
	}
	families := map[isa.Family]bool{}
	for i := range all {
		families[all[i].Family()] = true
	}
	for _, family := range filter.Families {
		if !families[family] {
			return nil, fmt.Errorf("%v has no family %q (it has %v)", t, family, slices.Sorted(maps.Keys(families)))
		}
	}
	g := &Generator{target: t, filter: Filter{slices.Clone(filter.Families), slices.Clone(filter.Ops), filter.Classes}, all: all}
	for i := range all {
		if filter.passesForm(&all[i]) {
			g.wanted = append(g.wanted, &all[i])
		}
	}
	if g.schedule = schedule(g.wanted); len(g.schedule) == 0 {
		return nil, errors.New("no instruction of " + t.String() + " passes the filter")
	}
	return g, nil
}

// schedule repeats the forms of operations that have few, so that the vector ALU does not crowd them out.
func schedule(forms []*engine.Form) []*engine.Form {
	const turnsPerOp = 3
	formsOf := map[isa.Op]int{}
	for _, f := range forms {
		op, _ := f.Ops()
		formsOf[op]++
	}
	var turns []*engine.Form
	for _, f := range forms {
		op, _ := f.Ops()
		for range max(turnsPerOp/formsOf[op], 1) {
			turns = append(turns, f)
		}
	}
	return turns
}

// formOf returns r's form, or nil if that is not one of the generator's.
func (g *Generator) formOf(r encoding.Raw) *engine.Form {
	if form := g.anyFormOf(r); form != nil && g.filter.passesForm(form) {
		return form
	}
	return nil
}

// anyFormOf is formOf without the filter.
func (g *Generator) anyFormOf(r encoding.Raw) *engine.Form {
	i, found := slices.BinarySearchFunc(g.all, engine.FormNumber(engine.Raw(r)), func(f engine.Form, n int) int { return f.Number() - n })
	if !found || r.Target() != g.target {
		return nil
	}
	return &g.all[i]
}

// Target returns the target that g is for.
func (g *Generator) Target() isa.Target { return g.target }

// Period returns the length of a round of [Generator.Stream]. Each round has every operation in every form.
func (g *Generator) Period() int { return len(g.schedule) }

// Rapid returns a generator of legal instructions for property tests.
// A failure shrinks field by field, towards register 0 and no modifiers.
func (g *Generator) Rapid() *rapid.Generator[encoding.Instruction] {
	return rapid.Custom(func(t *rapid.T) encoding.Instruction {
		_, r := g.draw(t)
		return encoding.Raw(r).Instruction()
	})
}

func (g *Generator) draw(t *rapid.T) (*engine.Form, engine.Raw) {
	// Rapid's integers favour small numbers, which would starve the later operations. Its booleans are fair.
	const extraBits = 3
	width, turn := bits.Len(uint(len(g.schedule)))+extraBits, 0
	for range width {
		if turn <<= 1; rapid.Bool().Draw(t, "form") {
			turn++
		}
	}
	form := g.schedule[turn*len(g.schedule)>>width]
	var picks engine.Picks
	for i := range form.NumPicks() {
		picks[i] = rapid.Uint64().Draw(t, "field")
	}
	return form, form.Build(&picks)
}

// FromBytes returns the legal instruction that any bytes stand for, for a native fuzz target.
// The first two choose the form and each further eight one field, so that a small change to
// the bytes is a small change to the instruction. Bytes that are missing count as zero.
func (g *Generator) FromBytes(data []byte) encoding.Raw {
	_, r := g.read(data)
	return encoding.Raw(r)
}

func (g *Generator) read(data []byte) (*engine.Form, engine.Raw) {
	form := g.schedule[take(&data, 2)%uint64(len(g.schedule))]
	var picks engine.Picks
	for i := range form.NumPicks() {
		picks[i] = take(&data, 8)
	}
	return form, form.Build(&picks)
}

// take consumes a little-endian number of up to n bytes.
func take(data *[]byte, n int) uint64 {
	var buf [8]byte
	*data = (*data)[copy(buf[:n], *data):]
	return binary.LittleEndian.Uint64(buf[:])
}
