package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/spec"
)

// writeOps writes the constants of package isa.
func (m *model) writeOps(out output) {
	f := out.source("isa/ops_gen.go", "isa")
	f.printf("// The operations, each with the processors that have it.\nconst (")
	renamed := map[string]operation{}
	for i, op := range m.ops {
		if op.row == nil {
			continue
		}
		if i%8 == 0 { // gofmt aligns a paragraph, so a long name would otherwise change every line
			f.printf("")
		}
		f.printf("%s Op = %d // %s", goName(op.row.Name), i, m.describe(op.where))
		for _, name := range op.names {
			// Of two operations that bore a name, the later one keeps it.
			if other, taken := renamed[name]; m.numbers[name] == 0 && (!taken || other.where.First() < op.where.First()) {
				renamed[name] = op
			}
		}
	}
	f.printf(")\n\n// The other names that operations have on some generations.\nconst (")
	for _, name := range slices.Sorted(maps.Keys(renamed)) {
		f.printf("%s = %s", goName(name), goName(renamed[name].row.Name))
	}
	f.printf(")\n\n// The encoding families, each named after its struct in package encoding.\nconst (")
	for _, family := range m.spec.Families {
		f.printf("Family%s Family = %[1]q", family.Name)
	}
	f.printf(")")
}

// describe names the processors of a set as ranges, without the generic ones.
func (m *model) describe(where spec.Variants) string {
	var ranges []string
	var first string
	for i, p := range m.spec.Processors {
		switch {
		case strings.HasSuffix(p.Name, "generic"):
		case !where.Has(spec.Variant(2*i)) && !where.Has(spec.Variant(2*i+1)):
			first = ""
		case first == "":
			first, ranges = p.Name, append(ranges, p.Name)
		default:
			ranges[len(ranges)-1] = first + "–" + p.Name
		}
	}
	return strings.Join(ranges, ", ")
}

// The shapes of these families have plans where they can. Encoding tests for the common ones in turn, in this order. A type
// switch would be a jump table, which some processors never predict under a hypervisor: that costs a fifth of the time.
var (
	commonFamilies = strings.Fields("VOP2 VOP3 VOP1 SOPP SOP2 SOP1 VOPC DS SMEM VOP3B VOP3P SOPC SOPK")
	casedFamilies  = strings.Fields("FLAT MUBUF VOPD")
)

func isPlanned(family string) bool {
	return slices.Contains(commonFamilies, family) || slices.Contains(casedFamilies, family)
}

// writeStructs writes the families' structs, and the glue that hands their fields to the engine.
func (m *model) writeStructs(out output) {
	structs := out.source("encoding/families_gen.go", "encoding", "isa", "operand")
	glue := out.source("encoding/convert_gen.go", "encoding", "internal/core/engine", "internal/core/table", "internal/core/value", "isa")
	marshal := out.source("encoding/marshal_gen.go", "encoding")
	marshal.printf("import (\n\"encoding/json\"\n\n%q\n)\n", module+"/operand")
	var encodeRare, decode strings.Builder
	encodeCommon := make([]string, len(commonFamilies))
	for i := range m.spec.Families {
		family := &m.spec.Families[i]
		ops := []string{"Op"}
		if slices.ContainsFunc(family.Fields, func(f spec.StructField) bool { return f.Keys[0] == "dsty" }) {
			ops = []string{"OpX", "OpY"}
		}
		writeStruct(structs, family, ops)
		writeGlue(glue, family, ops)
		writeUnmarshal(marshal, family)
		switch rank := slices.Index(commonFamilies, family.Name); {
		case rank >= 0:
			encodeCommon[rank] = fmt.Sprintf("if _, is := x.(%s); is {\n%s}\n", family.Name, plannedSteps(family, ops))
		case slices.Contains(casedFamilies, family.Name):
			fmt.Fprintf(&encodeRare, "case %s:\n%s", family.Name, plannedSteps(family, ops))
		default:
			fmt.Fprintf(&encodeRare, "case %s:\nreturn encode%[1]s(t, (*%[1]s)(fields), validate)\n", family.Name)
		}
		fmt.Fprintf(&decode, "case table.Family%s:\nreturn decode%[1]s(r)\n", family.Name)
	}
	glue.printf("func encodeStruct(t isa.Target, x Instruction, validate bool) (engine.Raw, *engine.Error) {")
	glue.printf("var d engine.Draft\nfields := fieldsOf(x)\n%sreturn encodeRare(t, x, validate)\n}\n", strings.Join(encodeCommon, ""))
	glue.printf("func encodeRare(t isa.Target, x Instruction, validate bool) (engine.Raw, *engine.Error) {")
	glue.printf("var d engine.Draft\nswitch fields := fieldsOf(x); x.(type) {\n%s}\nreturn engine.Raw{}, engine.NotAStruct(t)\n}\n", &encodeRare)
	glue.printf("func decodeStruct(r engine.Raw) Instruction {\nswitch engine.FamilyOf(r) {\n%s}\nreturn nil\n}", &decode)
}

func comment(text string) string {
	const width = 116
	var lines []string
	line := "//"
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > width {
			lines, line = append(lines, line), "//"
		}
		line += " " + word
	}
	return strings.Join(append(lines, line), "\n")
}

func writeStruct(f *file, family *spec.Family, ops []string) {
	f.printf("%s\ntype %s struct {", comment(family.Name+" "+family.Doc), family.Name)
	for i, name := range ops {
		f.printf("// %s is the %s.\n%[1]s isa.Op", name, [...]string{"operation", "first operation", "second operation"}[i+len(ops)-1])
	}
	for _, field := range family.Fields {
		if !field.IsPart() {
			f.printf("%s\n%s %s", comment(field.Name+" "+field.Doc), field.Name, field.Type)
		}
	}
	f.printf("// Spare holds the ignored bits of a decoded instruction.\nSpare Spare\n}\n")
	f.printf("// Opcode returns x.%s.\nfunc (x %s) Opcode() isa.Op { return x.%[1]s }\n", ops[0], family.Name)
	f.printf("// Family returns [isa.Family%s].\nfunc (%[1]s) Family() isa.Family { return isa.Family%[1]s }\n", family.Name)
	f.printf("func (%s) sealed() {}\n", family.Name)
}

// writeUnmarshal lets package json fill the fields of the type operand.Any, whose methods it does not see.
func writeUnmarshal(f *file, family *spec.Family) {
	var names, pointers []string
	for _, field := range family.Fields {
		if field.Type == "operand.Any" {
			names, pointers = append(names, field.Name), append(pointers, "&x."+field.Name+".Value")
		}
	}
	if len(names) == 0 {
		return
	}
	f.printf("// UnmarshalJSON reads what [json.Marshal] writes; see [operand.Value.UnmarshalText].")
	f.printf("func (x *%s) UnmarshalJSON(data []byte) error {\ntype fields %[1]s", family.Name)
	f.printf("return json.Unmarshal(data, &struct {\n*fields\n%s *operand.Value\n}{(*fields)(x), %s})\n}\n", strings.Join(names, ", "), strings.Join(pointers, ", "))
}

// conversions gives, for the plain types of fields, the expressions that pack and unpack one.
var conversions = map[string][2]string{
	"bool":   {"oneIf(%s)", "%s != 0"},
	"int":    {"uint64(%s)", "int(int64(%s))"},
	"int64":  {"uint64(%s)", "int64(%s)"},
	"uint8":  {"uint64(%s)", "uint8(%s)"},
	"uint16": {"uint64(%s)", "uint16(%s)"},
	"uint32": {"uint64(%s)", "uint32(%s)"},
}

func conversionOf(field spec.StructField) [2]string {
	if conversion, ok := conversions[field.Type]; ok {
		return conversion
	}
	return [2]string{"%s.pack()", "unpack" + field.Type + "(%s)"}
}

// plannedSteps returns the code that encodes a family's struct: a step of its plan for each field, and else the general way.
func plannedSteps(family *spec.Family, ops []string) string {
	w, both := new(strings.Builder), "x.Op, 0"
	if len(ops) == 2 {
		both = "x.OpX, x.OpY"
	}
	fmt.Fprintf(w, "x := (*%s)(fields)\nif !(*engine.Spare)(&x.Spare).IsZero() {\nreturn encode%[1]s(t, x, validate)\n}\n", family.Name)
	if begin := fmt.Sprintf("plan, bits := d.Begin(t, table.Family%s, %s); plan != nil", family.Name, both); slices.Contains(casedFamilies, family.Name) {
		fmt.Fprintf(w, "for %s; plan, bits = d.Next(plan) {\n", begin)
	} else {
		fmt.Fprintf(w, "if %s {\n", begin)
	}
	for i, field := range slots(family, true) {
		fmt.Fprintf(w, "if s, v := &plan.Slots[%d], value.Value(x.%s.Value); s.Holds(v) { bits |= s.Put(v) } else { bits = d.Operand(bits, s, v) }\n", i, field.Name)
	}
	// Skipping a step is a jump, so one skips all but those of offsets and immediates, which are often there.
	var rareFields []string
	var rareSteps strings.Builder
	for i, field := range slots(family, false) {
		step := fmt.Sprintf("if m := "+conversionOf(field)[0]+"; m != 0 { bits = d.Modifier(bits, %d, m) }\n", "x."+field.Name, i)
		if whole, _, _ := strings.Cut(field.Name, "."); whole == "Offset" || whole == "Imm" {
			w.WriteString(step)
		} else {
			rareFields = append(rareFields, "isSet(x."+whole+")")
			rareSteps.WriteString(step)
		}
	}
	if len(rareFields) > 0 {
		fmt.Fprintf(w, "if %s {\n%s}\n", strings.Join(slices.Compact(rareFields), " || "), &rareSteps)
	}
	fmt.Fprintf(w, "if d.Done() { return d.Raw(bits), nil }\nif d.Settles(plan, bits, validate) { return d.Raw(bits), nil }\n}\nreturn encode%s(t, x, validate)\n", family.Name)
	return w.String()
}

func writeGlue(f *file, family *spec.Family, ops []string) {
	var operands, modifiers, setOperands, setModifiers []string
	for i, field := range slots(family, true) {
		operands = append(operands, fmt.Sprintf("value.Value(x.%s.Value)", field.Name))
		setOperands = append(setOperands, fmt.Sprintf("x.%s = public(operands[%d])", field.Name, i))
	}
	for i, field := range slots(family, false) {
		conversion := conversionOf(field)
		modifiers = append(modifiers, fmt.Sprintf(conversion[0], "x."+field.Name))
		setModifiers = append(setModifiers, fmt.Sprintf("x.%s = "+conversion[1], field.Name, fmt.Sprintf("modifiers[%d]", i)))
	}
	second, opFields := "0", "x.Op = r.Op()"
	if len(ops) == 2 {
		second, opFields = "x.OpY", "x.OpX, x.OpY = r.Op(), r.OpY()"
	}
	f.printf("func encode%s(t isa.Target, x *%[1]s, validate bool) (engine.Raw, *engine.Error) {", family.Name)
	f.printf("var operands [%d]value.Value\nvar modifiers [%d]uint64\nvar f engine.Fields", len(operands), len(modifiers))
	// Field by field: the compiler would build a composite literal aside and copy it, and that copy stalls.
	var givenOperands, givenModifiers []string
	for i, text := range operands {
		f.printf("operands[%d] = %s", i, text)
		givenOperands = append(givenOperands, fmt.Sprintf("engine.Given(operands[%d].Tag())<<%[1]d", i))
	}
	for i, text := range modifiers {
		f.printf("modifiers[%d] = %s", i, text)
		givenModifiers = append(givenModifiers, fmt.Sprintf("modifiers[%d]", i))
	}
	f.printf("f.Family, f.Op, f.OpY, f.Spare = table.Family%s, x.%s, %s, (*engine.Spare)(&x.Spare)", family.Name, ops[0], second)
	f.printf("f.Operands, f.GivenOperands = operands[:], %s", cmp.Or(strings.Join(givenOperands, "|"), "0"))
	f.printf("f.Modifiers, f.HasModifiers = modifiers[:], %s != 0", cmp.Or(strings.Join(givenModifiers, "|"), "len(modifiers)"))
	f.printf("return engine.Encode(t, &f, validate)\n}\n")

	f.printf("func decode%s(r engine.Raw) Instruction {\nvar x %[1]s", family.Name)
	f.printf("%s", opFields)
	f.printf("var modifiers [%d]uint64", len(modifiers))
	general := fmt.Sprintf("var operands [%d]value.Value\nx.Spare = Spare(engine.Unpack(r, operands[:], modifiers[:]))\n%s", len(operands), strings.Join(setOperands, "\n"))
	if isPlanned(family.Name) {
		f.printf("if plan, %s, bare := engine.PlanToUnpack(r); plan != nil {", [...]string{"_", "changes"}[min(len(operands), 1)])
		for i, field := range slots(family, true) {
			f.printf("if s := &plan.Slots[%d]; engine.IsUsual(s, changes) { x.%s = public(s.Get(changes)) } else { x.%[2]s = public(engine.Unusual(r, s)) }", i, field.Name)
		}
		f.printf("if bare { return x }\nengine.UnpackModifiers(r, modifiers[:])\n} else {\n%s\n}", general)
	} else {
		f.printf("%s", general)
	}
	f.printf("%s\nreturn x\n}\n", strings.Join(setModifiers, "\n"))
}
