package main

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/spec"
)

// rowAt is a row with its opcode in a layout.
type rowAt struct {
	row    *spec.Row
	opcode uint64
}

// form is one row in one layout on one processor.
type form struct {
	parts          []formPart // two for a VOPD
	shape          layout.Shape
	bits           uint64
	implicit       []layout.Implicit
	rank           int
	suffixed, bare bool
}

type formPart struct {
	op      uint16
	name    string
	aliases []string
	class   layout.Class
	does    layout.Behavior
}

// resembles reports whether one struct might fit both forms.
func (f *form) resembles(g *form) bool { return f.shape.Family == g.shape.Family }

// mayFit reports whether a struct of f's could have nothing that g lacks.
func (f *form) mayFit(g *form) bool {
	return f.resembles(g) && !slices.ContainsFunc(f.shape.Operands, func(o *layout.Operand) bool {
		return o.Place == layout.InField && o.Sizer == 0 && o.Enable == 0 && !o.Is(layout.HasOff) && g.shape.Operand>>o.Slot&1 == 0
	})
}

// rowOperand is an operand as its row gives it.
type rowOperand struct {
	role, name, typ string // in a VOPD the role is the name with x or y
	flags           options
	second          bool
}

// resolver works out one form.
type resolver struct {
	*model
	form
	variant spec.Variant
	cpu     *arch.CPU
	family  *spec.Family
	err     error

	tags       []string
	attributes options
	wanted     []rowOperand
	statements [][]string

	operands  []*layout.Operand
	modifiers []*layout.Modifier
	counted   []counted
	listBits  map[string][]layout.Field // the sources' bits of each list such as neg

	template, fixed, claimed layout.Bits
	overlaps                 layout.Bits // the fields that were claimed when they had an owner
	unused                   []unusedField
}

// unusedField is bits that the layout names and the row does not use.
type unusedField struct {
	fields []layout.Field
	policy string
}

// resolve returns the form, or nil if the layout does not serve the rows.
func (m *model) resolve(v spec.Variant, offer service, rows []rowAt) (*form, error) {
	r := &resolver{model: m, variant: v, cpu: m.cpu(v), tags: []string{offer.group}, listBits: map[string][]layout.Field{}}
	r.shape.Frame = new(layout.Frame)
	family := slices.IndexFunc(m.spec.Families, func(f spec.Family) bool { return f.Name == offer.layout.Family })
	if family < 0 {
		r.fail("no family is named %s", offer.layout.Family)
		return nil, r.err
	}
	r.family, r.shape.Family = &m.spec.Families[family], layout.Family(family+1)
	formTags := r.readForm(offer.layout)
	for i, at := range rows {
		r.readRow(at.row, [...]string{"", "x", "y"}[i+len(rows)-1])
	}
	if !r.readLayout(offer.layout) || !r.hasForm(formTags) {
		return nil, r.err
	}
	r.placeOpcodes(rows)
	r.placeOperands()
	r.placeModifiers()
	r.addSizings()
	r.addImplicit()
	r.addHooks()
	r.finish()
	r.shape.Form = uint8(offer.order + 1)
	r.rank = bits.Len8(uint8(r.shape.Own))<<16 | offer.order<<7 | offer.nth
	if r.attributes.has("late") {
		r.rank |= 1 << 15
	}
	return &r.form, r.err
}

func (r *resolver) holds(w spec.Word) bool {
	return w.Holds(r.variant, func(tag string) bool { return slices.Contains(r.tags, tag) })
}

// readForm adds the tags that name the layout's form, and returns them.
func (r *resolver) readForm(l *spec.Layout) []string {
	var tags []string
	for _, st := range l.Statements {
		if st.Words[0].Text != "form" || len(st.Words) < 2 || !r.holds(st.Words[0]) {
			continue
		}
		name := st.Words[1].Text
		tags = []string{name}
		for set, members := range r.spec.FormSets {
			if slices.Contains(members, name) {
				tags = append(tags, set)
			}
		}
	}
	r.tags = append(r.tags, tags...)
	return tags
}

var rowWords = newVocabulary(strings.Join(layout.ClassNames[:], " ") + " " + behaviorWords +
	" reads writes as renamed alias suffix bare takes ignore zero fix opsel rawopsel bus rule check param is late")

func (r *resolver) readRow(row *spec.Row, suffix string) {
	var attributes options
	for _, w := range row.Attributes {
		if !w.Holds(r.variant, func(tag string) bool { return tag == suffix || slices.Contains(r.tags, tag) }) {
			continue
		}
		name, flags, isFlag := strings.Cut(w.Text, "/")
		switch {
		case isFlag && suffix != "" && !r.known[name]:
			attributes = append(attributes, name+suffix+"/"+flags)
		case strings.HasPrefix(name, "renamed="):
			attributes = append(attributes, "as"+strings.TrimPrefix(name, "renamed"), "alias="+row.Name)
		case isFlag, rowWords.knows(name), vocabulary(r.known).knows(name):
			attributes = append(attributes, w.Text)
		default:
			r.fail("unknown attribute %s", w.Text)
		}
	}
	part := formPart{op: r.numbers[row.Name], name: cmp.Or(attributes.get("as"), row.Name), aliases: attributes.all("alias")}
	var tags []string
	for i, class := range layout.ClassNames {
		if attributes.has(class) || attributes.get(class) != "" {
			part.class |= 1 << i
			tags = append(tags, class)
		}
	}
	first := len(r.wanted)
	for _, w := range row.Operands {
		if r.holds(w) {
			name, rest, _ := strings.Cut(w.Text, ":")
			flags := strings.Split(rest, "/")
			r.wanted = append(r.wanted, rowOperand{name + suffix, name, flags[0], flags[1:], suffix == "y"})
			tags = append(tags, name+suffix)
		}
	}
	part.does = r.readBehavior(row, attributes, r.wanted[first:])
	r.parts = append(r.parts, part)
	r.attributes = append(r.attributes, attributes...)
	r.tags = slices.Concat(r.tags, tags, attributes.all("is"))
}

// flagsFor returns what the row's attributes add to an operand or a modifier.
func (r *resolver) flagsFor(name string) options { return r.attributes.flagsFor(name) }

func (o options) flagsFor(name string) options {
	var flags options
	for _, word := range o {
		if rest, ok := strings.CutPrefix(word, name); ok && strings.HasPrefix(rest, "/") {
			flags = append(flags, strings.Split(rest[1:], "/")...)
		}
	}
	return flags
}

// arguments is the least number of words that follow each keyword of a layout.
var arguments = map[string]int{
	"group": 0, "groupy": 1, "form": 1, "suffix": 1, "only": 0, "size": 1, "match": 0, "opcode": 1, "opcodey": 1,
	"operand": 2, "mask": 1, "literal": 1, "immediate": 2, "drop": 0, "modifier": 3, "default": 0, "bus": 0,
	"reads": 0, "writes": 0, "rule": 0, "check": 0, "param": 0,
}

// readLayout collects the statements that hold, and reports whether the layout serves the row.
func (r *resolver) readLayout(l *spec.Layout) bool {
	for _, st := range l.Statements {
		if !r.holds(st.Words[0]) {
			if st.Words[0].Text == "only" {
				return false
			}
			continue
		}
		words := make([]string, 0, len(st.Words))
		for _, w := range st.Words {
			if r.holds(w) {
				words = append(words, w.Text)
			}
		}
		if least, ok := arguments[words[0]]; !ok || len(words) <= least {
			r.fail("%s: %q is no statement, or lacks words", st.Place, strings.Join(words, " "))
			return false
		}
		r.statements = append(r.statements, words)
	}
	dropped := r.words("drop")
	r.wanted = slices.DeleteFunc(r.wanted, func(w rowOperand) bool { return slices.Contains(dropped, w.role) })
	return !slices.ContainsFunc(r.wanted, func(w rowOperand) bool { return r.statementFor(w.role) == nil })
}

// words returns what follows the keyword in all its statements.
func (r *resolver) words(keyword string) []string {
	var words []string
	for _, st := range r.statements {
		if st[0] == keyword {
			words = append(words, st[1:]...)
		}
	}
	return words
}

func (r *resolver) word(keyword string) string {
	if words := r.words(keyword); len(words) > 0 {
		return words[len(words)-1]
	}
	return ""
}

func (r *resolver) statementFor(role string) []string {
	for _, st := range slices.Backward(r.statements) {
		switch st[0] {
		case "operand", "mask", "literal", "immediate":
			if st[1] == role {
				return st
			}
		}
	}
	return nil
}

func (r *resolver) suffix(text string) layout.Suffix {
	for _, s := range layout.Suffixes {
		if s.String() == text {
			return s
		}
	}
	r.fail("unknown suffix %s", text)
	return 0
}

// hasForm settles the form's suffixes, and reports whether the row has the form.
func (r *resolver) hasForm(names []string) bool {
	s := &r.shape
	if text := r.word("suffix"); text != "" {
		s.Shows = r.suffix(text)
	}
	s.Own = cmp.Or(s.Shows, layout.E32) // LLVM lets _e32 stand on all that is not VOP3
	s.Takes = s.Own
	for _, text := range r.attributes.all("takes") {
		s.Takes |= r.suffix(text)
	}
	for _, text := range r.attributes.all("-takes") {
		s.Takes &^= r.suffix(text)
	}
	r.suffixed, r.bare = r.attributes.has("suffix"), r.attributes.has("bare")

	has := s.Own&(layout.SDWA|layout.DPP|layout.E64DPP) == 0 || !slices.ContainsFunc(r.wanted, func(w rowOperand) bool {
		typ, regs, _ := registerType(w.typ)
		return regs > 1 && typ != layout.LaneMask
	})
	for _, word := range r.attributes {
		if (word[0] == '-' || word[0] == '+') && slices.Contains(names, word[1:]) {
			has = word[0] == '+'
		}
	}
	return has
}

// fix gives bits a value that they must have.
func (r *resolver) fix(fields []layout.Field, v uint32) {
	for _, f := range fields {
		r.fixed.Cover(f)
	}
	r.put(fields, v)
}

func (r *resolver) put(fields []layout.Field, v uint32) {
	rest := uint64(v)
	for _, f := range fields {
		r.template.Put(f, uint32(rest))
		rest >>= max(f.Width, 1)
	}
	if rest != 0 {
		r.fail("%#x does not fit its field", v)
	}
}

// claim marks bits as holding an operand or a modifier.
func (r *resolver) claim(fields ...layout.Field) {
	for _, f := range fields {
		if r.claimed.Get(f)|r.fixed.Get(f) != 0 {
			r.shape.Traits |= layout.Shared | layout.Loose | layout.Ambiguous
			r.overlaps.Cover(f)
		}
		r.claimed.Cover(f)
	}
}

// leave notes that the row does not use bits. The row can name them to override the layout's policy.
func (r *resolver) leave(fields []layout.Field, policy string, names ...string) {
	for _, name := range names {
		for _, word := range r.attributes.all("ignore") {
			if word == name || strings.HasPrefix(word, name+":") {
				policy = "ignore" + word[len(name):]
			}
		}
		if slices.Contains(r.attributes.all("zero"), name) {
			policy = "0"
		}
	}
	r.unused = append(r.unused, unusedField{fields, cmp.Or(policy, "0")})
}

func (r *resolver) placeOpcodes(rows []rowAt) {
	r.shape.Size = uint8(r.number(r.word("size")))
	for _, word := range append(r.words("match"), r.rowValues("fix")...) {
		text, v, _ := strings.Cut(word, "=")
		r.fix(r.numberFields(text), r.number(v))
	}
	for _, word := range r.words("default") {
		text, v, _ := strings.Cut(word, "=")
		r.put(r.numberFields(text), r.number(v))
	}
	for i, at := range rows {
		if text := r.word([...]string{"opcode", "opcodey"}[i]); text != "" {
			r.fix(r.numberFields(text), uint32(at.opcode))
		}
	}
	if limit := cmp.Or(r.attributes.get("bus"), r.word("bus")); limit != "" {
		r.shape.Bus = uint8(r.number(limit))
	}
}

// rowValues returns the whole value of every NAME=VALUE of the row.
func (r *resolver) rowValues(name string) []string {
	var values []string
	for _, word := range r.attributes {
		if v, ok := strings.CutPrefix(word, name+"="); ok {
			values = append(values, v)
		}
	}
	return values
}

var implicitRegisters = map[string]layout.Implicit{
	"scc": {ID: value.SCC, Regs: 1}, "m0": {ID: value.M0, Regs: 1}, "mode": {ID: value.Mode, Regs: 1},
	"vcc": {ID: value.VCCLo}, "vcc32": {ID: value.VCCLo, Regs: 1}, "vcc64": {ID: value.VCCLo, Regs: 2},
	"exec": {ID: value.EXECLo}, "exec32": {ID: value.EXECLo, Regs: 1}, "exec64": {ID: value.EXECLo, Regs: 2},
	"flat_scratch": {ID: value.FlatScratchLo, Regs: 2}, "pc": {ID: value.PCLo, Regs: 2},
}

func (r *resolver) addImplicit() {
	for i, keyword := range [...]string{"reads", "writes"} {
		for name := range strings.SplitSeq(strings.Join(append(r.words(keyword), r.attributes.all(keyword)...), ","), ",") {
			reg, ok := implicitRegisters[name]
			if name == "" || slices.Contains(r.attributes.all("-"+keyword), name) {
				continue
			} else if !ok {
				r.fail("unknown implicit operand %s", name)
			}
			at := slices.IndexFunc(r.implicit, func(other layout.Implicit) bool { return other.ID == reg.ID && other.Regs == reg.Regs })
			if at < 0 {
				at, r.implicit = len(r.implicit), append(r.implicit, reg)
			}
			r.implicit[at].Flags |= layout.Read << i
			if i == 0 && r.shape.Bus != 0 && (reg.ID == value.VCCLo || reg.ID == value.M0) && !r.flagsFor(name).has("-bus") {
				r.shape.BusCode, r.shape.BusRegs = uint8(layout.SpecialCode(r.cpu.Gen, reg.ID)), cmp.Or(reg.Regs, 2) // all of VCC, at either wave size
			}
		}
	}
}

func (r *resolver) maskRegs() uint8 {
	if r.variant.IsWave64() {
		return 2
	}
	return 1
}

func (r *resolver) addHooks() {
	var hooks layout.Hooks
	for keyword, list := range [...]*[8]layout.Hook{&hooks.Checks, &hooks.Rules} {
		prefix := [...]string{"check", "rule"}[keyword]
		used := list[:0]
		for _, name := range append(r.words(prefix), r.attributes.all(prefix)...) {
			if hook := layout.Hook(r.hooks.of(prefix + name)); !slices.Contains(used, hook) && !slices.Contains(r.attributes.all("-"+prefix), name) {
				used = append(used, hook)
			}
		}
		if len(used) > len(list) {
			r.fail("too many %ss", prefix)
		}
	}
	for _, word := range append(r.words("param"), r.attributes.all("param")...) {
		name, v, _ := strings.Cut(word, ":")
		if i := r.params.of(name); i < len(hooks.Params) {
			hooks.Params[i] = uint8(r.number(v))
		} else {
			r.fail("too many params")
		}
	}
	if hooks.Checks[0] != 0 {
		r.shape.Traits |= layout.Dynamic
	}
	if hooks.Rules[0] != 0 {
		r.shape.Traits |= layout.Ruled
	}
	if hooks != (layout.Hooks{}) {
		r.shape.Hooks = intern(r.hookLists, hooks)
	}
}

// finish applies the policies for unused bits, and completes the shape.
func (r *resolver) finish() {
	var ignored layout.Bits
	for _, ignoring := range [...]bool{true, false} { // where policies overlap, ignoring wins
		for _, u := range r.unused {
			text, ignores := strings.CutPrefix(u.policy, "ignore")
			if ignores == ignoring {
				r.applyPolicy(u.fields, r.number(cmp.Or(strings.TrimPrefix(text, ":"), "0")), ignores, &ignored)
			}
		}
	}
	s := &r.shape
	var whole layout.Bits
	for pos := uint8(0); pos < s.Size*8; pos += 32 {
		whole.Cover(layout.Field{Pos: pos, Width: 32})
	}
	for i := range s.Mask {
		if (r.fixed[i]|r.claimed[i])&^whole[i] != 0 {
			r.fail("a field lies beyond the layout's size")
		}
		s.Mask[i], s.Template[i] = r.fixed[i], r.template[i]
		s.Ignored[i] |= whole[i] &^ r.fixed[i] &^ r.claimed[i]
	}
	r.bits, s.Template[0] = s.Template[0], 0
	for _, o := range r.operands {
		if s.Constant == 8 {
			o.Flags |= layout.LongLiteral
		}
	}
	r.addShortcuts()
	for _, o := range r.operands {
		s.Operands = append(s.Operands, intern(r.operandPool, *o))
	}
	for _, m := range r.modifiers {
		s.Modifiers = append(s.Modifiers, intern(r.modifierPool, *m))
	}
}

func (r *resolver) applyPolicy(fields []layout.Field, v uint32, ignores bool, ignored *layout.Bits) {
	for _, f := range fields {
		for i := range f.Width {
			bit := layout.Field{Pos: f.Pos + i, Width: 1}
			if r.claimed.Get(bit)|r.fixed.Get(bit)|ignored.Get(bit) != 0 {
				continue
			}
			r.template.Put(bit, v>>i)
			if ignores {
				ignored.Cover(bit)
			} else {
				r.fixed.Cover(bit)
			}
		}
		v >>= f.Width
	}
}

// slot returns the index of the struct's operand or modifier that has the first of the keys that any has.
func (r *resolver) slot(operand bool, keys ...string) uint8 {
	for _, key := range keys {
		if i := slices.IndexFunc(slots(r.family, operand), func(f spec.StructField) bool { return slices.Contains(f.Keys, key) }); i >= 0 {
			mask := &r.shape.Modifier
			if operand {
				mask = &r.shape.Operand
			}
			if i >= 32 {
				r.fail("%s has too many fields", r.family.Name)
			}
			*mask |= 1 << i
			return uint8(i)
		}
	}
	r.fail("the struct %s has no field for %s", r.family.Name, keys[len(keys)-1])
	return 0
}

// slots returns the fields of a struct that hold its operands, or else its modifiers.
func slots(f *spec.Family, operands bool) []spec.StructField {
	var fields []spec.StructField
	for _, field := range f.Fields {
		if !field.HasParts() && field.IsOperand() == operands {
			fields = append(fields, field)
		}
	}
	return fields
}
