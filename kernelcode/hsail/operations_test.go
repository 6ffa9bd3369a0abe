package hsail_test

import (
	"flag"
	"testing"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/hsailtest"
)

const rows = 192

var modelRows = flag.Int("rows", rows, "the rows of sources for each operation that has a model")

// checkForms runs an operation on divergent, uniform and constant sources.
func checkForms(t *testing.T, turn int, o *hsailtest.Operation, want []byte) {
	t.Helper()
	for form, n := range [...]int{hsailtest.Divergent: len(want) / hsailtest.SlotBytes, hsailtest.Uniform: 24, hsailtest.Constants: 8} {
		if !isDue(turn+form, 3) {
			continue
		}
		p := o.Table(hsailtest.Form(form), n)
		for _, target := range someTargets(3*turn+form+1, 1) {
			if !check(t, &p, build{Target: target}, want[:p.OutputBytes]) {
				t.Logf("that was form %d", form)
				return
			}
		}
	}
}

func TestOperationsAgreeWithTheOracle(t *testing.T) {
	operations := hsailtest.Operations()
	programs := make([]hsailtest.Program, len(operations))
	for i := range operations {
		programs[i] = operations[i].Table(hsailtest.Divergent, rows)
	}
	for i, want := range answers(t, "operations.txt", programs) {
		if want != nil {
			checkForms(t, i, &operations[i], want)
		}
	}
}

func TestOperationsAgreeWithExactArithmetic(t *testing.T) {
	for i, o := range hsailtest.Modelled() {
		checkForms(t, i, &o, o.Expect(o.Table(hsailtest.Divergent, *modelRows).Input))
	}
}
