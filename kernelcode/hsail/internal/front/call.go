package front

import (
	"slices"

	"github.com/amdgpu/amdgpu/internal/ssa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// frame is one inlined call, or the kernel itself.
type frame struct {
	exit       *ssa.Block
	labels     map[*syntax.Label]*ssa.Block
	registers  map[register]ssa.Variable
	storage    map[*syntax.Variable]*storage
	lastAlloca syntax.Pos
}

// inline translates a function's body, whose formal arguments live where the storage says.
func (t *translator) inline(f *syntax.Function, arguments map[*syntax.Variable]*storage) {
	caller := t.frame
	t.frame = &frame{labels: map[*syntax.Label]*ssa.Block{}, registers: map[register]ssa.Variable{}, storage: arguments}
	t.running[f] = true
	t.findAddressed(f)
	t.enter(t.NewBlock())
	t.statements(f.Body)
	if t.frame.exit != nil {
		t.enter(t.frame.exit)
	}
	t.frame, t.running[f] = caller, false
}

func variableOf(name syntax.Operand) *syntax.Variable {
	return name.(*syntax.Name).Target.(*syntax.Variable)
}

func definitionOf(name syntax.Operand) *syntax.Function {
	return name.(*syntax.Name).Target.(*syntax.Function).Definition
}

// pairArguments calls pair for each formal argument of the callee with the call's actual one.
func pairArguments(call *syntax.Instruction, callee *syntax.Function, pair func(formal, actual *syntax.Variable)) {
	actuals := slices.Concat(items(call.Operands[1]), items(call.Operands[2]))
	for i, formal := range slices.Concat(callee.Outputs, callee.Inputs) {
		pair(formal, variableOf(actuals[i]))
	}
}

func (t *translator) call(in *syntax.Instruction, name syntax.Operand) {
	t.at(in.Pos)
	callee := definitionOf(name)
	switch {
	case callee == nil:
		t.refuse(name.(*syntax.Name).Name, "calls to functions of other modules are")
	case t.running[callee]:
		t.refuse(callee.Name, "recursion is")
	}
	arguments := map[*syntax.Variable]*storage{}
	pairArguments(in, callee, func(formal, actual *syntax.Variable) { arguments[formal] = t.storageOf(actual) })
	t.Spend(len(arguments))
	if size, known := t.sizes[callee]; known {
		t.Spend(size)
		return
	}
	before := t.Spent()
	if t.inline(callee, arguments); t.sizes != nil {
		t.sizes[callee] = t.Spent() - before
	}
}

// declareActuals puts an actual argument in memory if a callee needs its formal one there.
func (t *translator) declareActuals(block *syntax.ArgBlock) {
	for _, s := range block.Body {
		in, ok := s.(*syntax.Instruction)
		if !ok || in.Opcode != "call" && in.Opcode != "scall" {
			continue
		}
		callees := in.Operands[:1]
		if in.Opcode == "scall" {
			callees = items(in.Operands[3])
		}
		for _, name := range callees {
			if callee := definitionOf(name); callee != nil {
				t.findAddressed(callee)
				pairArguments(in, callee, func(formal, actual *syntax.Variable) {
					t.Spend(1)
					t.addressed[actual] = t.addressed[actual] || t.addressed[formal]
				})
			}
		}
	}
}

// CheckSize refuses kernels that would pass [ssa.MaxOperations], without the work of compiling those that come first
// or of inlining every call: it translates each function once, and counts as much for each further call.
// Its error is a [*syntax.Error].
func (m *Module) CheckSize(kernels []*syntax.Function) (err error) {
	const few = 4096 // so many statements, apart from calls, cannot take long
	defer m.catch(&err)
	defer ssa.Recover(&err)
	trial, sizes, statements := NewModule(m.Module, m.Config), map[*syntax.Function]int{}, 0
	for _, kernel := range kernels {
		statements += len(kernel.Body)
	}
	for _, kernel := range kernels {
		counted := kernel
		if statements <= few {
			counted = callsOf(kernel)
		}
		if len(counted.Body) > 0 {
			t := trial.newTranslator(kernel)
			t.sizes, t.OnlyCounts = sizes, true
			t.placeArgs(counted)
			t.inline(counted, map[*syntax.Variable]*storage{})
			trial.Spent = t.Spent()
		}
	}
	return nil
}

func callsOf(kernel *syntax.Function) *syntax.Function {
	var calls syntax.Function
	for _, s := range kernel.Body {
		if _, isCall := s.(*syntax.ArgBlock); isCall {
			calls.Body = append(calls.Body, s)
		}
	}
	return &calls
}
