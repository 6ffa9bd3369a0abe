package syntax

import (
	"math"
	"slices"
)

// body is what the parser knows of the kernel or function that it is in.
type body struct {
	function *Function
	locals   map[string]Statement // variables and labels
	block    *ArgBlock            // the one that is open
	actuals  map[string]*Variable // its variables
	calls    int                  // and the number of its calls
	blockOf  map[*Label]*ArgBlock // for the labels that are in one
	branches []branch
}

// isInput does not search the inputs, of which there can be any number.
func (b *body) isInput(v *Variable) bool {
	return v.Segment == Arg && b.actuals[v.Name] != v && !slices.Contains(b.function.Outputs, v)
}

// branch is the use of a label, which may be defined later.
type branch struct {
	name  *Name
	block *ArgBlock
}

func (p *parser) codeBlock(f *Function) {
	p.body = body{function: f, locals: map[string]Statement{}, blockOf: map[*Label]*ArgBlock{}}
	for _, v := range slices.Concat(f.Outputs, f.Inputs) {
		p.declareLocal(v.Name, v)
	}
	p.expect('{')
	f.Body = p.statements()
	for _, use := range p.body.branches {
		label, ok := p.body.locals[use.name.Name].(*Label)
		if !ok {
			p.fail(use.name.Pos, "%s has no label %s", f.Name, use.name.Name)
		}
		if p.body.blockOf[label] != use.block {
			p.fail(use.name.Pos, "the branch to %s enters or leaves an arg block", label.Name)
		}
		use.name.Target = label
	}
	p.body = body{}
}

// statements takes all up to a closing brace, and the brace.
func (p *parser) statements() []Statement {
	var all []Statement
	for !p.accept('}') {
		all = append(all, p.statement())
	}
	return all
}

func (p *parser) statement() Statement {
	if s := p.annotation(); s != nil {
		return s
	}
	switch t := p.token; {
	case t.kind == '@':
		p.next()
		p.expect(':')
		label := &Label{t.pos, t.text}
		p.declareLocal(label.Name, label)
		if p.body.block != nil {
			p.body.blockOf[label] = p.body.block
		}
		return label
	case t.kind == '{':
		return p.argBlock()
	case t.kind != tokenWord:
		p.unexpected(`an instruction or "}"`)
	case p.atVariable():
		return p.localVariable()
	case controlValues(t.text) >= 0:
		return p.control()
	}
	return p.instruction()
}

func (p *parser) localVariable() *Variable {
	v := &Variable{Pos: p.token.pos}
	v.Definition = v
	if p.body.block == nil {
		p.variable(v, '%', Global, ReadOnly, Group, Private, Spill)
		p.declareLocal(v.Name, v)
		return v
	}
	p.variable(v, '%', Arg)
	if earlier := p.body.actuals[v.Name]; earlier != nil {
		p.fail(v.Pos, "%s is already defined, at line %d", v.Name, earlier.Line)
	}
	p.body.actuals[v.Name] = v
	return v
}

func (p *parser) argBlock() *ArgBlock {
	block := &ArgBlock{Pos: p.next().pos}
	if p.body.block != nil {
		p.fail(block.Pos, "arg blocks cannot be nested")
	}
	p.body.block, p.body.actuals, p.body.calls = block, map[string]*Variable{}, 0
	block.Body = p.statements()
	if p.body.calls != 1 {
		p.fail(block.Pos, "an arg block needs exactly one call, and this has %d", p.body.calls)
	}
	p.body.block, p.body.actuals = nil, nil
	return block
}

// controlValues returns how many values a control directive takes, or -1 if the word is none.
func controlValues(word string) int {
	switch word {
	case "requirenopartialworkgroups":
		return 0
	case "enablebreakexceptions", "enabledetectexceptions", "maxdynamicgroupsize", "maxflatgridsize",
		"maxflatworkgroupsize", "requireddim":
		return 1
	case "requiredgridsize", "requiredworkgroupsize":
		return 3
	}
	return -1
}

func controlRange(name string) (least, most uint64) {
	switch name {
	case "requireddim":
		return 1, 3
	case "maxflatgridsize", "maxflatworkgroupsize", "requiredgridsize", "requiredworkgroupsize":
		return 1, math.MaxUint64
	}
	return 0, math.MaxUint64
}

func (p *parser) control() *Control {
	t := p.next()
	control := &Control{Pos: t.pos, Name: t.text}
	for i := range controlValues(t.text) {
		if i > 0 {
			p.expect(',')
		}
		value := p.constant()
		if value.Form != Typed || !value.Type.isInteger() {
			p.checkScalar(value, u64)
		}
		least, most := controlRange(t.text)
		if n := value.Uint64(); value.Form != WaveSize && (n < least || n > most) {
			p.fail(value.Pos, "%s needs a value from %d to %d", t.text, least, most)
		}
		control.Values = append(control.Values, value)
	}
	p.expect(';')
	return control
}

func (p *parser) declareLocal(name string, s Statement) {
	if earlier := p.body.locals[name]; earlier != nil {
		p.fail(s.Position(), "%s is already defined, at line %d", name, earlier.Position().Line)
	}
	p.body.locals[name] = s
}

// lookup returns what a name means here, or nil.
func (p *parser) lookup(name string) Statement {
	if all := p.globals[name]; len(all) > 0 {
		return all[len(all)-1]
	}
	if v := p.body.actuals[name]; v != nil {
		return v
	}
	return p.body.locals[name]
}

// name takes the name of a label, or of something that is already declared.
func (p *parser) name() *Name {
	t := p.token
	name := &Name{Pos: t.pos, Name: t.text}
	switch t.kind {
	case '@':
		p.body.branches = append(p.body.branches, branch{name, p.body.block})
	case '&', '%':
		if name.Target = p.lookup(t.text); name.Target == nil {
			p.fail(t.pos, "%s is not declared", t.text)
		}
	default:
		p.unexpected("a name")
	}
	p.next()
	return name
}

// names takes a list of names that start with the sigil, up to the closing bracket.
func (p *parser) names(sigil, opening, closing byte) *List {
	list := &List{Pos: p.token.pos}
	if p.expect(opening); closing == ')' && p.accept(')') {
		return list
	}
	p.list(closing, func() { list.Items = append(list.Items, p.nameWith(sigil)) })
	return list
}

func (p *parser) nameWith(sigil byte) *Name {
	if p.token.kind != sigil {
		p.unexpected("a name that starts with " + string(rune(sigil)))
	}
	return p.name()
}

// call takes the operands of a call, scall or icall.
func (p *parser) call(in *Instruction) {
	if p.body.calls++; p.body.block == nil {
		p.fail(in.Pos, "a call must stand in an arg block: { ... }")
	}
	var first Operand
	if in.Opcode == "call" {
		first = p.nameWith('&')
	} else {
		first = p.source(in.Type)
	}
	outputs, inputs := &List{Pos: p.token.pos}, p.names('%', '(', ')')
	if p.token.kind == '(' {
		outputs, inputs = inputs, p.names('%', '(', ')')
	}
	in.Operands = []Operand{first, outputs, inputs}
	callees := []Operand{first}
	switch in.Opcode {
	case "scall":
		list := p.names('&', '[', ']')
		in.Operands, callees = append(in.Operands, list), list.Items
	case "icall":
		callees[0] = p.nameWith('&')
		in.Operands = append(in.Operands, callees[0])
	}
	checked := map[*Function]bool{} // a long list can name one callee, with many arguments, again and again
	for _, callee := range callees {
		name := callee.(*Name)
		f, ok := name.Target.(*Function)
		if !ok || f.Kind == Kernel || (f.Kind == Signature) != (in.Opcode == "icall") {
			p.fail(name.Pos, "%s cannot be the target of %s", name.Name, in.Opcode)
		}
		if !checked[f] {
			checked[f] = true
			p.checkActuals(f, "outputs", f.Outputs, outputs)
			p.checkActuals(f, "inputs", f.Inputs, inputs)
		}
	}
	seen := map[string]bool{}
	for _, actual := range slices.Concat(outputs.Items, inputs.Items) {
		name := actual.(*Name)
		if seen[name.Name] {
			p.fail(name.Pos, "%s is passed twice", name.Name)
		}
		seen[name.Name] = true
	}
}

func (p *parser) checkActuals(f *Function, what string, formals []*Variable, actuals *List) {
	if len(formals) != len(actuals.Items) {
		p.fail(actuals.Pos, "%s has %d %s, and the call has %d", f.Name, len(formals), what, len(actuals.Items))
	}
	for i, formal := range formals {
		name := actuals.Items[i].(*Name)
		actual := p.body.actuals[name.Name]
		if actual == nil {
			p.fail(name.Pos, "%s is not a variable of this arg block", name.Name)
		}
		if variadic := formal.Count == 0 && actual.Array && actual.Type == formal.Type; !variadic && !sameShape(actual, formal) {
			p.fail(name.Pos, "%s differs in type or size from the argument of %s at line %d", name.Name, f.Name, formal.Line)
		}
	}
}
