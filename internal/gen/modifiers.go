package main

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/symbolic"
)

var modifierWords = newVocabulary(`optional default always required pinned hidden anyorder alias field signed either scale
	inert inverted zeroisone opposite min max kind bits unused nocomma r w rw`)

var modifierFlags = [...]struct {
	name string
	flag layout.ModifierFlags
}{
	{"always", layout.Always}, {"required", layout.Required}, {"hidden", layout.Hidden}, {"anyorder", layout.AnyOrder},
	{"signed", layout.Signed}, {"either", layout.Either}, {"inverted", layout.Inverted}, {"zeroisone", layout.ZeroIsOne},
}

var numericKinds = map[string]layout.Modifier{
	"flag":      {Notation: layout.Flag},
	"uint":      {Notation: layout.Decimal},
	"int":       {Notation: layout.Decimal, Flags: layout.Signed | layout.PrintSigned},
	"hex":       {Notation: layout.Hex},
	"signedhex": {Notation: layout.Hex, Flags: layout.Signed | layout.PrintSigned},
	"small":     {Notation: layout.Small},
	"branch":    {Notation: layout.Decimal, Flags: layout.Signed | layout.Either | layout.Branch, Scale: 2},
	"bitop3":    {Notation: layout.Table},
	"list":      {Notation: layout.List},
}

func isKind(word string) bool {
	_, numeric := numericKinds[word]
	_, named := symbolic.ByName(word)
	return numeric || named
}

func (r *resolver) immediate(w rowOperand, st []string) *layout.Operand {
	kind, own := w.typ, options(st[3:])
	if len(own) > 0 && isKind(own[0]) {
		if kind == "imm" {
			kind = own[0]
		}
		own = own[1:]
	}
	opts := slices.Concat(own, w.flags)
	o := &layout.Operand{Name: w.role, Place: layout.Immediate, Flags: layout.Read, Slot: layout.NoSlot}
	if opts.toggle("optional", false) {
		o.Flags |= layout.Optional
	}
	if opts.toggle("nocomma", false) {
		o.Flags |= layout.NoComma
	}
	kind = cmp.Or(opts.get("kind"), kind)
	o.Number = intern(r.modifierPool, *r.modifier(w.role, st[2], kind, opts, kind, w.role))
	return o
}

// hasModifier reports whether the row has the modifier of a statement.
func (r *resolver) hasModifier(st []string) bool {
	if st[3] == "opsel" {
		return slices.ContainsFunc(r.attributes, func(word string) bool {
			name, _, _ := strings.Cut(word, "=")
			return name == "opsel" || name == "rawopsel"
		}) && r.attributes.toggle(st[1], true)
	}
	_, pinned := r.attributes.value(st[1])
	return r.attributes.toggle(st[1], pinned || !options(st[4:]).has("optional"))
}

func (r *resolver) placeModifiers() {
	for _, st := range r.statements {
		if st[0] != "modifier" {
			continue
		}
		name, text, opts := st[1], st[2], slices.Concat(options(st[4:]), r.flagsFor(st[1]))
		kind := cmp.Or(opts.get("kind"), st[3])
		if v, ok := r.attributes.value(name); ok {
			opts = append(opts, "pinned="+v)
		}
		switch {
		case !r.hasModifier(st):
			if text != "-" {
				r.leave(r.numberFields(text), r.unusedPolicy(opts), name)
			}
		case kind == "opsel":
			r.placeOpSel(name, opts)
		case slices.Contains(modifierBits[:], kind):
			r.placeList(name, append(r.listBits[kind], r.listBits[kind+" of the result"]...), opts)
		default:
			r.modifiers = append(r.modifiers, r.modifier(name, text, kind, opts, name))
		}
	}
}

// placeList adds the text of bits that operands own.
func (r *resolver) placeList(name string, fields []layout.Field, opts options) {
	m := r.newModifier(name, fields, layout.Modifier{Notation: layout.List, Flags: layout.OnOperands}, opts)
	m.Default = m.Get(&r.template)
	r.modifiers = append(r.modifiers, m)
}

// placeOpSel adds VOP3's op_sel: its text, and a field of the struct for the bits that no operand owns.
func (r *resolver) placeOpSel(name string, opts options) {
	fields := slices.Concat(r.listBits["sel"], r.listBits["sel of the result"])
	if text := cmp.Or(r.attributes.get("opsel"), r.attributes.get("rawopsel")); text != "" {
		fields = r.fields(text)
	}
	r.placeList(name, fields, opts)
	rest := slices.Clone(fields)
	for i, f := range rest {
		if r.claimed.Get(f)|r.fixed.Get(f) != 0 {
			rest[i] = layout.Field{}
		}
	}
	if slices.ContainsFunc(rest, func(f layout.Field) bool { return f.Width != 0 }) {
		r.claim(rest...)
		m := r.newModifier(name, rest, layout.Modifier{Notation: layout.List, Flags: layout.Hidden}, nil)
		m.Slot = r.slot(false, name)
		r.modifiers = append(r.modifiers, m)
	}
}

func (r *resolver) newModifier(name string, fields []layout.Field, m layout.Modifier, opts options) *layout.Modifier {
	m.Name, m.Alias, m.Slot, m.Key = name, opts.get("alias"), layout.NoSlot, layout.Key(r.keys.of(name))
	if len(fields) > len(m.Parts) {
		r.fail("%s has too many parts", name)
	}
	m.NumParts = uint8(copy(m.Parts[:], fields))
	for _, f := range fields {
		m.Width += max(f.Width, 1)
	}
	for _, word := range opts {
		if !modifierWords.knows(word) {
			r.fail("%s: unknown option %s", name, word)
		}
	}
	for _, f := range modifierFlags {
		if opts.toggle(f.name, m.Is(f.flag)) {
			m.Flags |= f.flag
		} else {
			m.Flags &^= f.flag
		}
	}
	return &m
}

func (r *resolver) modifier(name, text, kind string, opts options, keys ...string) *layout.Modifier {
	base, ok := numericKinds[kind]
	if !ok {
		base.Notation = layout.Symbolic
		if base.Kind, ok = symbolic.ByName(kind); !ok {
			r.fail("%s: unknown kind %s", name, kind)
		}
	}
	fields := r.numberFields(cmp.Or(opts.get("bits"), text))
	if opts.has("inert") {
		r.leave(fields, "0")
		fields, opts = []layout.Field{{}}, append(opts, "field=-")
	}
	if base.Notation == layout.List {
		slices.Reverse(fields)
	}
	m := r.newModifier(name, fields, base, opts)
	if text, ok := opts.value("scale"); ok {
		m.Scale = uint8(bits.TrailingZeros32(r.number(text)))
	}
	if m.Kind != 0 {
		r.addSymbolic(m)
	}
	if text, ok := opts.value("default"); ok {
		m.Default = r.number(text)
	}
	if opts.get("min")+opts.get("max") != "" {
		m.Min, m.Max = r.number(cmp.Or(opts.get("min"), "0")), r.number(cmp.Or(opts.get("max"), fmt.Sprint(1<<m.Width-1)))
		m.Flags |= layout.Bounded
	}
	if text, ok := opts.value("pinned"); ok {
		m.Default = r.number(text)
		m.Flags |= layout.Pinned
		r.fix(fields, m.Default)
	} else {
		r.claim(fields...)
	}
	if m.Is(layout.Restricted | layout.Bounded) {
		r.shape.Traits |= layout.Narrowed
	}
	if text, ok := opts.value("opposite"); ok {
		m.Opposite = r.bit(text)
		r.claim(m.Opposite.Field())
		r.addOppositeCheck(m)
	}
	kept := r.template
	m.Put(&r.template, m.Default)
	for i := range kept { // bits that identify the instruction win over a default
		r.template[i] = r.template[i]&^r.fixed[i] | kept[i]&r.fixed[i]
	}
	if key, ok := opts.value("field"); ok {
		keys = []string{key}
	}
	if keys[0] != "-" {
		m.Slot = r.slot(false, keys...)
	}
	if keys[0] == "return" {
		m.Flags |= layout.SaysReturn
	}
	m.Least, m.Beyond = plainRange(m)
	return m
}

// addOppositeCheck makes decoding test that a bit and its neighbour differ.
func (r *resolver) addOppositeCheck(m *layout.Modifier) {
	a, b := m.Parts[0].Pos, m.Opposite.Field().Pos
	if max(a, b)-min(a, b) != 1 {
		r.fail("%s: the opposite bit must be next to it", m.Name)
	}
	values := r.valueSet(2, func(v uint32) bool { return v == 1 || v == 2 })
	r.shape.Checks = slices.Insert(r.shape.Checks, 0, layout.Check{Values: values, Field: layout.Field{Pos: min(a, b), Width: 2}, Selects: true})
}

// kindQuery asks what a symbolic kind allows in a field.
type kindQuery struct {
	cpu   *arch.CPU
	kind  symbolic.Kind
	width uint8
}

type kindFacts struct {
	valid              *layout.CodeSet // for a narrow field
	invalid, forbidden bool            // some value is
}

func (r *resolver) addSymbolic(m *layout.Modifier) {
	q := kindQuery{r.cpu, m.Kind, m.Width}
	facts, ok := r.kindCache[q]
	if !ok {
		facts.valid = r.valueSet(m.Width, func(v uint32) bool { return m.Kind.Valid(r.cpu, v) })
		for v := range uint32(1) << min(m.Width, 16) {
			valid := m.Kind.Valid(r.cpu, v)
			facts.invalid = facts.invalid || !valid
			facts.forbidden = facts.forbidden || valid && m.Kind.Legal(r.cpu, v) != ""
		}
		r.kindCache[q] = facts
	}
	switch {
	case !facts.invalid:
	case m.Width <= 9 && m.NumParts == 1:
		r.shape.Checks = append(r.shape.Checks, layout.Check{Values: facts.valid, Field: m.Parts[0]})
	default:
		m.Flags |= layout.Checked
		r.shape.Traits |= layout.Dynamic
	}
	if facts.forbidden {
		m.Flags |= layout.Restricted
	}
	var why string
	if m.Default, why = m.Kind.Encode(r.cpu, 0); why != "" {
		m.Flags |= layout.NoDefault
	}
	var ignored layout.Bits
	m.Put(&ignored, m.Kind.Ignored(r.cpu))
	for i := range r.shape.Ignored {
		r.shape.Ignored[i] |= ignored[i]
	}
}

// symbolicSignature is the same for processors on which addSymbolic finds the same.
func symbolicSignature(cpu *arch.CPU) string {
	var signature []byte
	for kind := symbolic.Kind(1); kind < symbolic.NumKinds; kind++ {
		bits, _ := kind.Encode(cpu, 0)
		signature = fmt.Append(signature, bits, kind.Ignored(cpu))
		forbidden := false
		for v := range uint32(layout.NumCodes) {
			if kind.Valid(cpu, v) {
				signature = append(signature, byte(v), byte(v>>8))
				forbidden = forbidden || kind.Legal(cpu, v) != ""
			}
		}
		signature = fmt.Append(signature, forbidden)
	}
	return string(signature)
}

// unusedPolicy returns what becomes of the bits of a modifier that the row lacks.
func (r *resolver) unusedPolicy(opts options) string {
	policy := opts.get("unused")
	if policy != "floatsonly" {
		return policy
	}
	if slices.ContainsFunc(r.operands, func(o *layout.Operand) bool { return o.Is(layout.Written) && o.Type.IsFloat() }) {
		return ""
	}
	return "ignore"
}
