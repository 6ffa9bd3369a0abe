package program

import (
	"errors"
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// edit is what happens to one instruction.
type edit struct {
	before, after []*snippet
	// prepended is how many of those before it belong to its block.
	prepended   int
	removed     bool
	replacement *snippet
}

// Before inserts code before the instruction, after any that is there already. Branches to the instruction run it too.
//
// Like the other edits it calls code at once, and leaves its errors to [Program.Build]. The builder is valid only
// during the call. See the package's comment for what the code may do.
func (i Inst) Before(code func(b *jit.Builder)) {
	if s := i.compile(code); s != nil {
		e := i.edit()
		e.before = append(e.before, s)
	}
}

// After inserts code after the instruction, and after any that is there already. After a conditional branch it runs
// if that is not taken, and after a call when that has returned.
func (i Inst) After(code func(b *jit.Builder)) {
	if !flow.FallsThrough(i.Op()) {
		i.failf("nothing runs after %v (use Before)", i.Raw)
	} else if s := i.compileAt(Inst{}, code); s != nil {
		e := i.edit()
		e.after = append(e.after, s)
	}
}

// Replace puts code in the place of the instruction. If the instruction writes VCC, EXEC, M0 or SCC, that register
// keeps what the code leaves in it; the others are restored. To set SCC, use an instruction method such as
// S_CMP_EQ_U32. Code that replaces a branch falls through.
func (i Inst) Replace(code func(b *jit.Builder)) {
	s := i.compile(code)
	if s == nil {
		return
	}
	if op := i.Op(); op == isa.S_SET_GPR_IDX_ON || op == isa.S_SET_GPR_IDX_OFF || op == isa.S_SETVSKIP {
		i.failf("%v changes how later instructions run, and cannot be replaced", i.Raw)
	} else if i.remove(s.fallsThrough) {
		s.replaces(i.Raw)
		i.edit().replacement = s
	}
}

// Remove takes the instruction out. Code that was inserted around it stays.
func (i Inst) Remove() { i.remove(true) }

func (i Inst) remove(fallsThrough bool) bool {
	f := i.Block.Function
	isPart := func(r flow.Ref) bool {
		return r.Form != flow.Operand && (r.Low == i.index || r.High == i.index || r.Base == i.index)
	}
	switch next := int(i.index) + 1; {
	case f.edits[i.index] != nil && f.edits[i.index].removed:
		i.failf("%v has been removed or replaced already", i.Raw)
	case slices.ContainsFunc(f.code.Refs, isPart):
		i.failf("%v is part of an address that counts from the program counter, and cannot go", i.Raw)
	case fallsThrough && !flow.FallsThrough(i.Op()) && (next == len(f.code.Insts) || !f.code.Insts[next].Reached):
		i.failf("without %v the wave would run on into what is not code", i.Raw)
	default:
		i.edit().removed = true
		return true
	}
	return false
}

// Prepend inserts code that runs whenever the block is entered: after any that was prepended before, and ahead of that
// of [Inst.Before].
func (b *Block) Prepend(code func(b *jit.Builder)) {
	if s := b.Insts[0].compile(code); s != nil {
		e := b.Insts[0].edit()
		e.before, e.prepended = slices.Insert(e.before, e.prepended, s), e.prepended+1
	}
}

// Append inserts code at the end of the block, but before the branch, the call or the s_endpgm that ends it.
func (b *Block) Append(code func(b *jit.Builder)) {
	if last := b.Insts[len(b.Insts)-1]; last.Op().IsAny(isa.Branch | isa.End) {
		last.Before(code)
	} else {
		last.After(code)
	}
}

// Once emits body for lane 0 alone, whichever lanes are active, and even if none is. Inserted code uses it to do
// something once for the whole wave, such as counting the wave.
func Once(b *jit.Builder, body func()) {
	f, saved := mir.FuncOf(b), b.Mask()
	setEXEC := func(to operand.Any) {
		n := len(f.Code)
		if b.Op(f.ForMask(isa.S_MOV_B32, isa.S_MOV_B64), b.Target().ExecMask(), to); len(f.Code) > n {
			f.Code[len(f.Code)-1].Flags |= mir.Inserted
		}
	}
	b.Op(f.ForMask(isa.S_MOV_B32, isa.S_MOV_B64), saved, b.Target().ExecMask())
	setEXEC(operand.Int(1))
	start := len(f.Code)
	if body != nil {
		body()
	}
	leaves := slices.ContainsFunc(f.Code[min(start, len(f.Code)):], func(x mir.Inst) bool {
		return (x.Kind == mir.Jump || x.Kind == mir.Branch) && (x.Ref == f.Exit || int(f.Labels[x.Ref].At) < start)
	})
	if leaves {
		f.Failf(f.Code[start-1].Site, "a jump leaves the body of Once, and would skip the end of it (use If)")
	}
	setEXEC(saved)
}

func (i Inst) edit() *edit {
	f := i.Block.Function
	if f.edits == nil {
		f.edits = map[int32]*edit{}
	}
	if f.edits[i.index] == nil {
		f.edits[i.index] = new(edit)
	}
	return f.edits[i.index]
}

// maxErrors is how many are kept: one mistake in a tool is made at every instruction.
const maxErrors = 20

func (i Inst) fail(err error) {
	if f := i.Block.Function; len(f.program.errs) < maxErrors {
		f.program.errs = append(f.program.errs, f.errorAt(i.index, err))
	}
}

func (i Inst) failf(format string, args ...any) { i.fail(fmt.Errorf(format, args...)) }

// compile is for code that runs just before the instruction. It returns nil after an error.
func (i Inst) compile(code func(*jit.Builder)) *snippet { return i.compileAt(i, code) }

func (i Inst) compileAt(next Inst, code func(*jit.Builder)) *snippet {
	if code == nil {
		i.fail(errors.New("the code to insert is nil"))
		return nil
	}
	f := i.Block.Function
	config := jit.Config{Target: f.Target, Name: "inserted", Hazards: jit.IgnoreHazards}
	if len(f.kernels) > 0 {
		d := &f.kernels[0].Kernel.Descriptor
		config.FlushF32, config.FlushF64 = d.FloatDenormMode32() != kernelcode.FlushNone, d.FloatDenormMode16And64() != kernelcode.FlushNone
	}
	b := jit.New(config)
	outer := f.program.next
	f.program.next = next
	code(b)
	f.program.next = outer
	fragment, err := mir.FragmentOf(b)
	if err != nil {
		i.fail(err)
		return nil
	}
	s, err := newSnippet(fragment)
	if err != nil {
		i.fail(err)
	}
	return s
}
