package hazard

import (
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
)

// Instructions that differ only in the numbers of their registers, and in their literals, have the same facts but for
// the places of their uses. Code has few such patterns, so each is derived once.

// A pattern is the bits of an instruction, without its literal, and with 0 for the number of each register.
type pattern struct {
	words      uint64
	shape      *layout.Shape
	globalFlat bool
}

// A template is the facts of a pattern.
type template struct {
	facts Facts
	// operands has the index of each use's operand, or one that no operand has.
	operands [maxUses]uint8
}

// numbers has those of an instruction's registers by operand, and 0 where the pattern keeps the field.
type numbers [1 << 5]uint8

// patternOf takes the numbers out of an instruction of up to 64 bits.
func patternOf(words uint64, shape *layout.Shape, taken *numbers) uint64 {
	left := words
	if shape.Size == 4 {
		left = uint64(uint32(words))
	}
	for i, o := range shape.Operands {
		if o.Place != layout.InField || !o.Is(layout.Plain) || o.Enable != 0 {
			continue
		}
		at, shift := o.Field.Pos%64, o.Shift%8
		code := uint32(words>>at&o.Field.Max())<<shift + uint32(o.Base)
		if (code < regFlatScratch || code >= layout.CodeVGPR) && uint8(o.Base) == 0 {
			taken[i%len(taken)], left = uint8(code), left&^(uint64(uint8(code))>>shift<<at)
		}
	}
	return left
}

// describe fills in f, which is zero. globalFlat says that a flat address is taken not to be in LDS.
func (m *model) describe(f *Facts, r encoding.Raw, at int, globalFlat bool) {
	shape, _ := engine.ShapeOf(engine.Raw(r))
	if shape.Size > 8 || shape.Family == table.FamilyMIMG { // the width of an image's operand can depend on its number
		m.derive(f, r, at, globalFlat)
		return
	}
	var taken numbers
	p := pattern{patternOf(engine.FirstWords(engine.Raw(r)), shape, &taken), shape, globalFlat}
	t := m.templates.Get(p.words, &p)
	if t == nil {
		if operands := m.derive(f, r, at, globalFlat); !f.is(dual | indexed) { // whose uses depend on the numbers
			m.remember(&p, f, &operands, &taken)
		}
		return
	}
	*f = t.facts
	f.raw, f.at = r, at
	var touches sketch
	for i := range f.all() {
		u, by := &f.uses[i], 2*uint16(taken[int(t.operands[i])%len(taken)])
		u.span = span{u.first + by, u.end + by}
		touches = touches.with(u.sketch())
	}
	if f.touches = touches; f.is(valu) && m.is(rdna) { // there it matters which registers overlap
		x := effects.Of(engine.Raw(r))
		m.findErratum(f, &x)
	}
}

func (m *model) remember(p *pattern, f *Facts, operands *[maxUses]*layout.Operand, taken *numbers) {
	t := template{facts: *f}
	for i := range f.all() {
		t.operands[i] = uint8(slices.Index(p.shape.Operands, operands[i]))
		u, by := &t.facts.uses[i], 2*uint16(taken[int(t.operands[i])%len(taken)])
		u.span = span{u.first - by, u.end - by}
	}
	m.templates.Put(p.words, p, &t)
}
