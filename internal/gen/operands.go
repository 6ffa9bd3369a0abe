package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
)

// registerType reads a type such as f32, b128 or pk_f16x4. A lane mask counts as one register.
func registerType(text string) (typ layout.Type, regs int, ok bool) {
	name, count := text, 1
	if i := strings.LastIndexByte(text, 'x'); i > 0 {
		if n, err := strconv.Atoi(text[i+1:]); err == nil {
			name, count = text[:i], n
		}
	}
	if i := slices.Index(layout.TypeNames[:], name); i > 0 {
		typ = layout.Type(i)
		switch {
		case typ.Is16():
			return typ, (count + 1) / 2, true
		case typ.Is64() || typ == layout.PackedF32 || typ == layout.PackedB32:
			return typ, 2 * count, true
		}
		return typ, count, true
	}
	width, err := strconv.Atoi(strings.TrimPrefix(text, "b"))
	return layout.B32, width / 32, err == nil && width%32 == 0
}

var operandWords = newVocabulary(`r w rw returns legal illegal neg abs sext mods sel selhi neghi whole mixed align bus
	optional open close nocomma size gap anysext nolit widths least more const spelt shift opposite acc scalar enable off orvcc omit short unused unusedmods
	unusedneg unusedabs unusedsext unusedsel unusedselhi unusedneghi unusedacc fold ` + strings.Join(layout.PartNames[1:], " ") + " " + strings.Join(classNames[:], " "))

var operandFlags = [...]struct {
	name string
	flag layout.OperandFlags
}{
	{"mixed", layout.Mixed}, {"optional", layout.Optional}, {"open", layout.OpensList}, {"close", layout.ClosesList},
	{"nocomma", layout.NoComma},
	{"gap", layout.Gap}, {"nolit", layout.NoLit}, {"anysext", layout.AnySext}, {"orvcc", layout.OrVCC}, {"omit", layout.Omitted},
}

// modifierBits are the options that place an operand's source modifiers.
var modifierBits = [...]string{"neg", "abs", "sext", "sel", "selhi", "neghi"}

func isLetters(word string) bool { return word != "" && strings.Trim(word, "vasckl") == "" }

func (r *resolver) placeOperands() {
	for i, w := range r.wanted {
		if w.second && !r.wanted[max(i-1, 0)].second {
			r.operands = append(r.operands, &layout.Operand{Place: layout.SecondName})
		}
		st := r.statementFor(w.role)
		w.flags = slices.Concat(w.flags, r.flagsFor(w.role))
		if st[0] == "immediate" {
			r.operands = append(r.operands, r.immediate(w, st))
		} else {
			r.operands = append(r.operands, r.operand(w, st))
		}
	}
	for _, st := range r.statements {
		if st[0] != "operand" && st[0] != "immediate" || slices.ContainsFunc(r.wanted, func(w rowOperand) bool { return w.role == st[1] }) {
			continue
		}
		opts := options(st[3:])
		r.leave(r.numberFields(st[2]), cmp.Or(opts.get("unused"), "ignore"), st[1])
		for _, name := range [...]string{"scalar", "enable"} {
			if text, ok := opts.value(name); ok {
				r.leave(r.fields(text), "ignore", st[1])
			}
		}
		for _, name := range append(modifierBits[:], "acc") {
			r.leaveBit(st[1], name, "ignore", opts)
		}
	}
}

// leaveBit notes that an operand does not use its bit for a source modifier. The policy holds unless the layout has one.
func (r *resolver) leaveBit(role, name, policy string, opts options) {
	text, ok := opts.value(name)
	if !ok || text == "neg" {
		return
	}
	policy = cmp.Or(opts.get("unusedmods"), policy)
	if name == "selhi" {
		policy = "ignore:1"
	}
	r.leave(r.fields(text), cmp.Or(opts.get("unused"+name), policy), name, role+"."+name)
}

func (r *resolver) operand(w rowOperand, st []string) *layout.Operand {
	typ, regs, ok := registerType(w.typ)
	if !ok {
		r.fail("%s: unknown type %s", w.role, w.typ)
	}
	o := &layout.Operand{Name: w.role, Type: typ, Regs: uint8(regs)}
	o.Const = typ
	if typ == layout.LaneMask {
		o.Regs = r.maskRegs()
		o.Const = [...]layout.Type{1: layout.B32, 2: layout.B64}[o.Regs]
	}
	own := options(st[2:])
	if st[0] == "operand" {
		own = own[1:]
	}
	opts := slices.Concat(own, w.flags)
	for _, word := range opts {
		if !operandWords.knows(word) && !isLetters(strings.TrimLeft(word, "+-")) {
			r.fail("%s: unknown flag %s", w.role, word)
		}
	}
	o.Const = r.typeOption(opts, "const", o.Const)
	o.Spelt = r.typeOption(opts, "spelt", o.Const)
	r.setFlags(o, w, opts)
	switch st[0] {
	case "mask":
		o.Place, o.Slot = layout.ImplicitMask, layout.NoSlot
	case "literal":
		o.Place, o.Slot = layout.InLiteral, r.slot(true, w.role)
		r.shape.Constant = 4 * o.Regs
	default:
		r.placeInField(o, st[2], own, w.flags)
		r.placeSourceModifiers(o, w, opts)
		keys := []string{w.role + "/s", w.role}
		if o.Is(layout.TakesVGPR | layout.TakesAGPR) {
			keys = keys[1:]
		}
		o.Slot = r.slot(true, keys...)
	}
	return o
}

func (r *resolver) typeOption(opts options, name string, byDefault layout.Type) layout.Type {
	text, given := opts.value(name)
	if !given {
		return byDefault
	}
	typ, _, ok := registerType(text)
	if !ok {
		r.fail("%s: unknown type %s", name, text)
	}
	return typ
}

func (r *resolver) setFlags(o *layout.Operand, w rowOperand, opts options) {
	o.Flags = layout.Read
	if strings.Contains(w.name, "dst") {
		o.Flags = layout.Written
	}
	isSource := o.Flags == layout.Read
	for _, word := range opts {
		switch word {
		case "r":
			o.Flags = layout.Read
		case "w":
			o.Flags = layout.Written
		case "rw":
			o.Flags = layout.Read | layout.Written
		case "returns":
			o.Flags = layout.Read | layout.Returns
		}
	}
	if o.Is(layout.Written) && partIn(opts) != 0 {
		o.Flags |= layout.Read // the rest of the register goes through
	}
	for _, f := range operandFlags {
		if opts.toggle(f.name, false) {
			o.Flags |= f.flag
		}
	}
	if o.Is(layout.Optional) {
		r.shape.Traits |= layout.Skips
	}
	if r.shape.Bus != 0 && opts.toggle("bus", isSource) {
		o.Flags |= layout.OnBus
	}
	if _, hasFormat := r.listState("format"); hasFormat && w.role == "soffset" {
		o.Flags |= layout.AfterFormat
	}
	if strings.HasPrefix(w.role, "addr") && r.hasAddressLists() {
		o.Flags |= layout.NoRegList
	}
}

// hasAddressLists reports whether the family has a layout with operands in brackets on this processor.
func (r *resolver) hasAddressLists() bool {
	key := familyOn{r.family.Name, r.variant}
	has, ok := r.addressLists[key]
	if ok {
		return has
	}
	for _, l := range r.spec.Layouts {
		for _, st := range l.Statements {
			for _, w := range st.Words {
				has = has || w.Text == "open" && l.Family == key.family && l.Where.Has(r.variant)
			}
		}
	}
	r.addressLists[key] = has
	return has
}

// setSizers notes what decides the width of an operand, where other fields do.
func (r *resolver) setSizers(o *layout.Operand, opts options) {
	if name, ok := opts.value("size"); ok {
		o.Sizer = layout.Hook(r.hooks.of("size" + name))
	}
	if least, more := opts.get("least"), opts.all("more"); least != "" || more != nil {
		o.Sizer = layout.Hook(r.hooks.of("sizeCounted"))
		r.counted = append(r.counted, counted{o, cmp.Or(least, strconv.Itoa(int(o.Regs))), more})
	}
	if name, ok := opts.value("widths"); ok {
		o.Widths = layout.Hook(r.hooks.of("widths" + name))
	}
	if o.Sizer|o.Widths != 0 {
		r.shape.Traits |= layout.Sized
	}
}

func (r *resolver) placeInField(o *layout.Operand, bits string, own, fromRow options) {
	opts := slices.Concat(own, fromRow)
	o.Field = r.fields(bits)[0]
	r.claim(o.Field)
	o.Shift = uint8(r.number(cmp.Or(opts.get("shift"), "0")))
	o.Span, o.Turn = uint16(o.Field.Max()<<o.Shift), (o.Field.Pos-o.Shift)%64
	for _, b := range [...]struct {
		name string
		bit  *layout.Bit
	}{{"scalar", &o.Scalar}, {"enable", &o.Enable}, {"opposite", &o.Opposite}} {
		if text, ok := opts.value(b.name); ok {
			if *b.bit = r.bit(text); b.bit != &o.Opposite { // that one belongs to an earlier operand
				r.claim(b.bit.Field())
			}
		}
	}
	if text, ok := opts.value("off"); ok {
		o.Flags, o.Off = o.Flags|layout.HasOff, uint8(r.number(text))
	}
	r.setSizers(o, opts)

	takes := r.classesOf(o, own, fromRow)
	if o.Field.Width+o.Shift <= 8 && takes&vector != 0 {
		o.Base = layout.CodeVGPR
	}
	o.Flags |= layout.OperandFlags(takes&vector) * layout.TakesVGPR
	if text, ok := opts.value("acc"); ok {
		switch takes & vector {
		case vector:
			o.Acc = r.bit(text)
			r.claim(o.Acc.Field())
		case agprs:
			r.fix(r.fields(text), 1)
		default:
			r.leaveBit(o.Name, "acc", "", opts)
		}
	}
	if r.cpu.Has(arch.True16) && o.Type.Is16() && o.Regs == 1 && opts.toggle("short", false) && !opts.toggle("whole", false) && takes&vgprs != 0 {
		o.Flags |= layout.HalfInField | layout.Halves
	}
	if o.Scalar|o.Opposite == 0 && !o.Is(layout.HalfInField) {
		o.Flags |= layout.Plain
	}
	if opts.toggle("align", r.cpu.Has(arch.AlignedTuples)) {
		o.Flags |= layout.Aligned
	}
	r.setCodes(o, takes, opts)
	if o.IsDynamic() {
		r.shape.Traits |= layout.Dynamic
	}
	if o.Sizer != 0 || o.Enable != 0 {
		r.shape.Traits |= layout.Loose
	}
	if o.Acc != 0 && takes&^vector != 0 || o.Is(layout.OrVCC) || o.Widths != 0 {
		r.shape.Traits |= layout.Loose | layout.Ambiguous
	}
}

// counted is an operand with the options least and more, which wait for the modifiers.
type counted struct {
	operand *layout.Operand
	least   string
	more    []string
}

func (r *resolver) addSizings() {
	for _, c := range r.counted {
		sizing := layout.Sizing{Least: uint8(r.number(c.least))}
		for _, name := range c.more {
			if name == "off" {
				sizing.More = append(sizing.More, r.isOff())
			} else if i := slices.IndexFunc(r.modifiers, func(m *layout.Modifier) bool { return m.Name == name }); i >= 0 {
				sizing.More = append(sizing.More, r.condition(r.modifiers[i].Parts[0], 1))
			} else if !r.known[name] {
				r.fail("%s: unknown modifier %s", c.operand.Name, name)
			}
		}
		c.operand.Sizing = internByText(r.sizings, sizing)
	}
}

// isOff returns the condition that the operand which can be off is off. It always holds if there is none.
func (r *resolver) isOff() layout.Condition {
	for _, o := range r.operands {
		if o.Is(layout.HasOff) {
			return r.condition(o.Field, o.Off)
		}
	}
	return layout.Condition{}
}

func (r *resolver) condition(f layout.Field, v uint8) layout.Condition {
	if f.Pos >= 64 {
		r.fail("only the first 64 bits can decide a width")
	}
	return layout.Condition{Mask: f.Max() << f.Pos, Value: uint64(v) << f.Pos}
}
