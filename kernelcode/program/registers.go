package program

import (
	"iter"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/operand"
)

// Registers is a set of registers of 32 bits: numbered ones, the halves of VCC and EXEC, M0, SCC and the trap handler's.
// It compares with ==.
type Registers struct{ set liveness.Set }

// Has reports whether a register, or all of a tuple, is in the set.
func (r Registers) Has(reg operand.Any) bool {
	var wanted liveness.Set
	wanted.Add(value.Value(reg.Value))
	missing := wanted
	missing.Subtract(&r.set)
	return wanted != liveness.Set{} && missing == liveness.Set{}
}

// All yields the registers one by one: the VGPRs, the AGPRs, the SGPRs, and the others.
func (r Registers) All() iter.Seq[operand.Any] {
	return func(yield func(operand.Any) bool) {
		for v := range r.set.All() {
			if !yield(public(v)) {
				return
			}
		}
	}
}

// VGPRs returns the number of VGPRs in the set.
func (r Registers) VGPRs() int { return r.set.Count(mir.Vector) }

// AGPRs returns the number of AGPRs in the set.
func (r Registers) AGPRs() int { return r.set.Count(mir.Accumulator) }

// SGPRs returns how many numbered scalar registers the set has.
func (r Registers) SGPRs() int { return r.set.Count(mir.Scalar) }

// String lists the registers, as in "v0 v[4:7] s2 vcc scc".
func (r Registers) String() string {
	var tuples []value.Value
	for v := range r.set.All() {
		if n := len(tuples) - 1; n >= 0 && tuples[n].Kind() == v.Kind() && tuples[n].Bits()+uint64(tuples[n].Count()) == v.Bits() &&
			(v.Kind() != value.Special || tuples[n].Count() == 1 && value.SpecialID(tuples[n].Bits()).IsPairStart()) {
			tuples[n] = tuples[n].Slice(0, tuples[n].Count()+1)
		} else {
			tuples = append(tuples, v)
		}
	}
	names := make([]string, len(tuples))
	for i, v := range tuples {
		names[i] = strings.TrimPrefix(v.String(), "src_")
	}
	return strings.Join(names, " ")
}

func public(v value.Value) operand.Any { return operand.Any{Value: operand.Value(v)} }

// Live returns the registers whose values before the instruction may still be read in any lane, including lanes that
// are inactive for now. Where it cannot tell, a register counts as live. A call counts as a read of all that its
// callees read, and a return as a read of all that is live after any call of its function.
func (i Inst) Live() Registers {
	f := i.Block.Function
	if f.program.crossings == nil {
		f.program.crossings = f.program.findCrossings(false)
	}
	if f.live == nil {
		w := writers.Get().(*writer)
		defer w.release()
		w.write(f, nil)
		f.live = make([]liveness.Set, len(f.code.Insts))
		w.analyze(f.program.crossings).Walk(isOriginal, func(at int32, before, _ *liveness.Set, _ liveness.Modes) { f.live[w.Code[at].Site] = *before })
	}
	return Registers{f.live[i.index]}
}

// Free returns the registers that code before the instruction can overwrite, in all lanes, without changing what the
// kernel does. These are the registers that are not live, among VCC, SCC, M0 and the numbered registers that the wave
// has.
func (i Inst) Free() Registers {
	var free liveness.Set
	free.AddFirst(i.Block.Function.limits().have)
	free.Add(vcc)
	free.Add(scc)
	free.Add(m0)
	live := i.Live()
	free.Subtract(&live.set)
	return Registers{free}
}

var (
	scc  = value.SCC.Reg(1)
	m0   = value.M0.Reg(1)
	vcc  = value.VCCLo.Reg(2)
	exec = value.EXECLo.Reg(2)
)
