package program_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/monkey"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/kernelcode/program"
	"github.com/amdgpu/amdgpu/operand"
)

func seedObjects(f *testing.F) (all [][]byte) {
	for _, name := range slices.Sorted(maps.Keys(addressForms)) {
		all = append(all, assembleForm(f, name))
	}
	for _, name := range []string{"gfx803", "gfx90a", "gfx1030", "gfx1100:wave64", "gfx1201"} {
		b := jit.New(jit.Config{Target: target(name), Name: "k"})
		id, i := b.GlobalID(jit.X), b.SGPR()
		out, lds := b.Buffer("out").Index(id, 4), b.LDS(256, 4).Index(id, 4)
		b.For(i, operand.Int(0), operand.Int(3), operand.Int(1), func() {
			b.Store(lds, b.Add(b.VGPR(), b.Load(b.VGPR(), out), i))
			b.If(b.Compare(id, jit.Gt, i), func() { b.Store(out, b.Load(b.VGPR(), lds)) })
		})
		all = append(all, must.Get(b.Build()).Object)
	}
	return all
}

// attempt is oneBuffer for a kernel that may go wrong.
func attempt(codeObject []byte, steps uint64) (result []byte, err error) {
	var dev emulator.Device
	loaded, err := dev.Load(codeObject)
	if err != nil {
		return nil, err
	}
	result = oneBuffer(&dev, func(l emulator.Launch) {
		l.MaxSteps, l.Output = steps, io.Discard
		_, err = loaded.Run(context.Background(), l)
	})
	return result, err
}

// Whatever can be lifted and built is an object, in which each instruction that stays is found again.
func FuzzLift(f *testing.F) {
	for _, seed := range seedObjects(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := object.Parse(data)
		// The limits allow a gigabyte of padding, which is slow to clear.
		if err != nil || slices.ContainsFunc(file.Sections, func(s object.Section) bool { return s.Align > 1<<16 }) {
			return
		}
		p, err := program.Lift(file)
		if err != nil {
			return
		}
		for _, in := range instsOf(p) {
			in.Line()
			in.Block.Loop()
			for r := range in.Free().All() {
				if in.Live().Has(r) {
					t.Fatalf("%v is free and live at %v", r, in)
				}
			}
		}
		s := new(probes)
		s.countBlocks(p)
		s.sumAddresses(p)
		if codeObject, moved, err := p.Build(); err == nil {
			mapsBack(t, p, codeObject, moved)
		}
	})
}

func mapsBack(t *testing.T, p *program.Program, codeObject []byte, moved *program.Addresses) {
	_, err := object.Parse(codeObject)
	check(t, err)
	for _, in := range instsOf(p) {
		if address, stays := moved.New(in.Address); stays {
			if old, inserted, ok := moved.Old(address); old != in.Address || inserted || !ok {
				t.Fatalf("%v has gone from %#x to %#x, which leads back to %#x, %v, %v", in, in.Address, address, old, inserted, ok)
			}
		}
	}
}

// Whatever is inserted, Build gives an object or an error with a place. Code that keeps to its own registers and data
// changes no result.
func FuzzEdits(f *testing.F) {
	objects := seedObjects(f)
	for seed := range uint64(2 * len(objects)) {
		f.Add(uint8(seed), seed%3 == 0, monkey.Script(seed, 16))
	}
	f.Fuzz(func(t *testing.T, which uint8, meddles bool, script []byte) {
		original := objects[int(which)%len(objects)]
		monkey.Persist(script, func(m *monkey.Monkey) { edit(t, original, meddles, m) })
	})
}

// An editor offers a monkey the edits. It starts each piece of code with some values.
type editor struct {
	m       *monkey.Monkey
	insts   []program.Inst
	data    *jit.Data
	builder *jit.Builder // of the latest piece
}

func (e *editor) Insert(at uint16, how uint8, body, more func()) {
	in := e.insts[int(at)%len(e.insts)]
	[]func(func(*jit.Builder)){in.Before, in.After, in.Block.Prepend, in.Block.Append}[how%4](func(b *jit.Builder) {
		if in.HasAddress() && how%4 == 0 {
			for _, a := range in.Accesses(b) {
				e.m.Note(a.InRange, b.Mov(b.VGPRs(a.Address.Count()), a.Address))
			}
		}
		e.m.Note(b, b.Data(e.data), b.Mov(b.VGPRs(2), operand.Int(1)), b.Mov(b.SGPR(), operand.Int(2)), b.Compare(b.LaneID(), jit.Lt, operand.Int(3)), b.LaneID())
		for _, code := range []func(){body, more} {
			if how > 7 {
				program.Once(b, code)
			} else if code != nil {
				code()
			}
		}
		e.builder = b
	})
}

// Once may be given the builder of a piece that has ended.
func (e *editor) Once(body func()) {
	if e.builder != nil {
		program.Once(e.builder, body)
	}
}

func edit(t *testing.T, original []byte, meddles bool, m *monkey.Monkey) {
	p := liftAll(t, original)
	e := &editor{m: m, insts: instsOf(p), data: &jit.Data{Name: "own", Size: 256, Writable: true}}
	m.Note(e, -1, 1<<30, 0, 1, 4, "", "k", "own", operand.Int(-1), operand.Int(7), operand.F32(0.1))
	receivers := []any{e, (*jit.Builder)(nil), (*jit.Builder)(nil), (*jit.Builder)(nil)}
	if meddles {
		m.Note(p, operand.VCC, operand.EXEC, operand.M0, operand.SCC, operand.S(101), operand.SRange(4, 5), operand.V(255), operand.V(1), &jit.Data{Name: "k", Size: 4})
		for _, in := range e.insts {
			m.Note(in, in.Block, in.Block.Function)
		}
		receivers = append(receivers, p, program.Inst{}, (*program.Block)(nil), (*program.Function)(nil), program.Registers{})
	}
	m.Failed = func() bool { return e.builder != nil && e.builder.Err() != nil }
	m.Play(receivers...)
	codeObject, moved, err := p.Build()
	if err != nil {
		if !errors.As(err, new(*program.Error)) && !meddles {
			t.Fatalf("%v has no place, after %v", err, m.Calls)
		}
		return
	}
	mapsBack(t, p, codeObject, moved)
	if meddles || m.Called("Emit", "Op", "OpWith", "Pin") || slices.ContainsFunc(m.Calls, func(c monkey.Call) bool { return monkey.IsInstruction(c.Name) }) {
		return
	}
	got, err := attempt(codeObject, 20000)
	var fault *emulator.Fault
	if errors.As(err, &fault) && !errors.Is(err, emulator.ErrHazard) && !errors.Is(err, emulator.ErrMissingWait) && !errors.Is(err, emulator.ErrRegister) {
		if _, inserted, _ := moved.Old(fault.Address); inserted || errors.Is(err, emulator.ErrStepLimit) {
			return
		}
	}
	if err != nil || !bytes.Equal(got, must.Get(attempt(original, 0))) {
		t.Fatalf("the results have changed, or %v, after %v", err, m.Calls)
	}
}
