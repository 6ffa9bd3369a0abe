package main

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/spec"
)

// writeTables writes package table. Its data is formatted as it is written, since gofmt would take long over it.
func (m *model) writeTables(out output) {
	w := m.literals
	start := func(name string) *file {
		f := out.source("internal/core/table/"+name+"_gen.go", "table", "internal/core/layout")
		f.format = false
		return f
	}
	m.writeIndex(out.source("internal/core/table/index_gen.go", "table", "internal/core/layout"), w)
	m.writeEntries(start("entries"), w)
	names := start("names")
	writeOperandNames(names, w)
	m.writeNames(names, w)
	shapes := start("shapes")
	shapes.Truncate(shapes.Len() - 1)
	w.flush(shapes)
	m.writeConstants(out.source("internal/core/table/constants_gen.go", "table", "internal/core/layout"))
	numbers := out.plain("internal/spec/opnumbers.txt")
	numbers.printf("# The order of the isa.Op constants. The generator appends to it; nothing else may change it.")
	for _, op := range m.ops[1:] {
		if op.row != nil {
			numbers.printf("%s", op.row.Name)
		}
	}
}

func joinNumbers(numbers []uint16) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

func writeOperandNames(f *file, w *literalWriter) {
	f.printf("var specialsByCode = [%d]string{", arch.NumGens)
	for gen := range arch.Gen(arch.NumGens) {
		var ids [256]byte
		for code := range ids {
			ids[code] = byte(layout.SpecialAt(gen, uint32(code)))
		}
		f.printf("\t%q,", ids)
	}
	f.printf("}\n")
	f.printf("var texts = [...][layout.TextSize]byte{")
	for _, text := range operandTexts() {
		f.printf("\t%s,", w.text(reflect.ValueOf(text)))
	}
	f.printf("}\n")
}

func (m *model) writeEntries(f *file, w *literalWriter) {
	// go vet wants keys in the literals of another package's struct, which would double the file.
	f.printf("type entry = struct {\n\tBits, Sets     uint64\n\tShape          *layout.Shape\n\tOp, Name, Next uint16\n\tImplicit       uint8\n\tShadowed       bool\n}\n")
	f.printf("// Entries holds every form of every operation, by operation and then by generation.")
	f.printf("var Entries = [%d]entry{\n\t{},", len(m.entries)+1)
	shapes := map[*layout.Shape]string{}
	for _, e := range m.entries {
		if shapes[e.Shape] == "" {
			shapes[e.Shape] = w.text(reflect.ValueOf(e.Shape))
		}
		f.printf("\t{%#x, %#x, %s, %d, %d, %d, %d, %t},", e.Bits, e.Sets, shapes[e.Shape], e.Op, e.Name, e.Next, e.Implicit, e.Shadowed)
	}
	f.printf("}")
}

func (m *model) writeNames(f *file, w *literalWriter) {
	list := func(doc, name, typ string, elements []string) {
		f.printf("// %s %s\nvar %[1]s = [%[3]d]%s{\n\t%s,\n}\n", name, doc, len(elements), typ, strings.Join(elements, ",\n\t"))
	}
	ops := []string{"{}"}
	for _, op := range m.ops[1:] {
		var name int
		if op.row != nil {
			name = m.mnemonics.of(op.row.Name)
		}
		ops = append(ops, w.text(reflect.ValueOf(layout.Op{Name: uint16(name), Class: op.class, Sets: m.setBits(op.where)})))
	}
	list("describes the operations, by their numbers.", "Ops", "layout.Op", ops)

	keys := slices.SortedFunc(maps.Keys(m.names), func(a, b nameKey) int {
		return cmp.Or(cmp.Compare(m.mnemonics.of(a.name), m.mnemonics.of(b.name)), cmp.Compare(a.op, b.op), cmp.Compare(a.suffixes, b.suffixes))
	})
	mnemonics, meanings, hash := []string{"{}"}, []string{}, make([]uint16, layout.HashSize)
	for i, name := range m.mnemonics.names {
		mnemonic := layout.Mnemonic{Text: name, Words: layout.WordsOf(name), First: uint16(len(meanings))}
		for ; len(keys) > 0 && keys[0].name == name; keys = keys[1:] {
			meanings = append(meanings, w.text(reflect.ValueOf(layout.Meaning{Sets: m.setBits(m.names[keys[0]]), Op: keys[0].op, Suffixes: keys[0].suffixes})))
		}
		mnemonic.Last = uint16(len(meanings))
		mnemonics = append(mnemonics, w.text(reflect.ValueOf(mnemonic)))
		slot := layout.Hash(mnemonic.Words[0], mnemonic.Words[1], mnemonic.Words[2])
		for hash[slot] != 0 {
			slot = (slot + 1) % layout.HashSize
		}
		hash[slot] = uint16(i + 1)
	}
	list("holds the names of operations.", "Mnemonics", "layout.Mnemonic", mnemonics)
	list("holds what the mnemonics stand for.", "Meanings", "layout.Meaning", meanings)
	f.printf("var mnemonicHash = [...]uint16{")
	for line := range slices.Chunk(hash, 24) {
		f.printf("\t%s,", joinNumbers(line))
	}
	f.printf("}\n")

	implicits := []string{"nil"}
	for _, key := range m.implicits.names {
		implicits = append(implicits, w.elements(reflect.ValueOf(m.implicitLists[key])))
	}
	list("holds the lists of implicit operands.", "Implicits", "[]layout.Implicit", implicits)
	f.Truncate(f.Len() - 1)
}

func exported(name string) string {
	var text strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		text.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return text.String()
}

func (m *model) writeConstants(f *file) {
	constants := func(doc, typ string, names []string) {
		f.printf("// %s\nconst (", doc)
		for i, name := range names {
			f.printf("%s%s layout.%[1]s = %[3]d", typ, exported(name), i+1)
		}
		f.printf(")\n")
	}
	var families []string
	f.printf("// Families describes the families' structs, by their numbers.\nvar Families = [...]layout.FamilyInfo{{},")
	for i := range m.spec.Families {
		family := &m.spec.Families[i]
		families = append(families, family.Name)
		f.printf("{Name: %q, Operands: %#v, Modifiers: %#v},", family.Name, fieldNames(slots(family, true)), fieldNames(slots(family, false)))
	}
	f.printf("}\n")
	constants("The families.", "Family", families)
	constants("The modifiers and immediates, by their names in the layouts.", "Key", m.keys.names)
	constants("The numbers that rows give to hooks.", "Param", m.params.names)
}

func fieldNames(fields []spec.StructField) []string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

// writeHooks writes the switches that call the hooks. Calls through a table would move every instruction to the heap.
func (m *model) writeHooks(out output) {
	f := out.source("internal/core/engine/hooks_gen.go", "engine", "internal/core/layout")
	isSizer := func(name string) bool { return strings.HasPrefix(name, "size") || strings.HasPrefix(name, "widths") }
	f.printf("var hookNames = [...]string{\"\",")
	for _, name := range m.hooks.names {
		f.printf("%q,", name)
	}
	f.printf("}\n\nfunc (x *inst) callSizer(hook layout.Hook, o *layout.Operand) int {\nswitch hook {")
	for i, name := range m.hooks.names {
		if isSizer(name) {
			f.printf("case %d:\nreturn %s(x, o)", i+1, name)
		}
	}
	f.printf("}\nreturn int(o.Regs)\n}\n\nfunc (x *inst) callHook(hook layout.Hook) string {\nswitch hook {")
	for i, name := range m.hooks.names {
		if !isSizer(name) {
			f.printf("case %d:\nreturn %s(x)", i+1, name)
		}
	}
	f.printf("}\nreturn \"\"\n}")
}
