package jit_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

func wantError(t *testing.T, b *jit.Builder, cause error, parts ...string) jit.Error {
	t.Helper()
	k, err := b.Build()
	var first *jit.Error
	if k != nil || !errors.As(err, &first) || cause != nil && !errors.Is(err, cause) {
		t.Fatalf("got %v, want %v with %q", err, cause, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
	return *first
}

func line() int {
	_, _, n, _ := runtime.Caller(1)
	return n
}

func TestEachMistakeNamesItsLineAndItsCause(t *testing.T) {
	type builder = *jit.Builder
	v, other := operand.V(0), newBuilder(isa.GFX900)
	pair, memory := operand.VRange(0, 1), jit.Global.At(operand.SRange(0, 1))
	for _, c := range []struct {
		line  int
		want  string
		cause error
		emit  func(b builder)
	}{
		{line(), "is not on gfx900", nil, func(b builder) { b.V_WMMA_F32_16X16X16_F16(v, v, v, v) }},
		{line(), "%v1[0:1]", nil, func(b builder) { b.V_ADD_F32(b.VGPRs(2), v, v) }},
		{line(), "offset", nil, func(b builder) { b.DS_READ_B32(v, v, jit.Offset(1<<16)) }},
		{line(), "no such modifier", nil, func(b builder) { b.DS_READ_B32(v, v, jit.Clamp()) }},
		{line(), "constant bus", nil, func(b builder) { b.Emit(encoding.VOP3{Op: isa.V_ADD_F32, Dst: v, Src0: b.SGPR(), Src1: b.SGPR()}) }},
		{line(), "struct", nil, func(b builder) { b.Emit(nil) }},
		{line(), "needs a label", nil, func(b builder) { b.Op(isa.S_BRANCH, num(4)) }},
		{line(), "another Builder", nil, func(b builder) { b.V_MOV_B32(v, other.VGPR()) }},
		{line(), "another Builder", nil, func(b builder) { b.Add(v, v, other.VGPR()) }},
		{line(), "not one of this Builder's", nil, func(b builder) { b.Jump(jit.Label{}) }},
		{line(), "never bound", nil, func(b builder) { b.S_BRANCH(b.Label()) }},
		{line(), "bound already", nil, func(b builder) { l := b.Label(); b.Bind(l); b.Bind(l) }},
		{line(), "nothing writes it", nil, func(b builder) { b.V_MOV_B32(v, b.VGPR()) }},
		{line(), "nothing writes it", nil, func(b builder) { b.If(b.Mask(), b.Barrier) }},
		{line(), "no condition", nil, func(b builder) { b.If(b.SGPR(), nil) }},
		{line(), "outside Loop", nil, func(b builder) { b.Break() }},
		{line(), "use Return", nil, func(b builder) { b.If(operand.VCC, func() { b.S_ENDPGM() }); b.S_NOP(0) }},
		{line(), "would pass", nil, func(b builder) { l := b.Label(); b.If(operand.VCC, func() { b.S_BRANCH(l) }); b.S_NOP(0); b.Bind(l) }},
		{line(), "no tuple of 0", nil, func(b builder) { b.VGPRs(0) }},
		{line(), "0 AGPRs", nil, func(b builder) { b.AGPRs(4) }},
		{line(), "multiple of 2", nil, func(b builder) { b.Pin(b.SGPRs(2), operand.SRange(1, 2)) }},
		{line(), "no power of two", nil, func(b builder) { b.Align(b.VGPR(), 3) }},
		{line(), "lanes have values", nil, func(b builder) { b.Add(b.SGPR(), v, v) }},
		{line(), "wider", nil, func(b builder) { b.Mov(v, pair) }},
		{line(), "does not fit", nil, func(b builder) { b.Add(v, v, operand.Int(1<<32)) }},
		{line(), "modifier", nil, func(b builder) { b.Mov(v, operand.Neg(v)) }},
		{line(), "no integer", nil, func(b builder) { b.Add(v, v, operand.F32(1)) }},
		{line(), "V_CMP", nil, func(b builder) { b.Compare(v, jit.Lt, operand.F32(1)) }},
		{line(), "constant 0", nil, func(b builder) { b.Div(v, v, num(0)) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.Min(pair, v, num(5)) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.Max(pair, pair, v) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.Shr(pair, v, v) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.Rem(pair, pair, v) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.Compare(pair, jit.Ge, v) }},
		{line(), "signed operation has 64", nil, func(b builder) { b.For(pair, v, pair, num(1), nil) }},
		{line(), "does not count up", nil, func(b builder) { b.For(v, num(3), num(0), num(-1), nil) }},
		{line(), "use For)", nil, func(b builder) { b.ForU(v, num(-2), num(2), num(1), nil) }},
		{line(), "use ForU", nil, func(b builder) { b.For(v, num(0), operand.Int(1<<31), num(1), nil) }},
		{line(), "outside Loop", nil, func(b builder) { b.If(operand.VCC, b.Break) }},
		{line(), "is an argument", nil, func(b builder) { b.If(b.Arg("flag", jit.U64), nil) }},
		{line(), "is an argument", nil, func(b builder) { b.Select(v, b.Arg("flag", jit.U64), v, v) }},
		{line(), "no first value", nil, func(b builder) { sum := b.VGPR(); b.Loop(func() { b.V_ADD_F32(sum, sum, v) }) }},
		{line(), "no value of the type f32", nil, func(b builder) { b.StoreAs(jit.F32, memory, num(1)) }},
		{line(), "no value of the type f16", nil, func(b builder) { b.StoreAs(jit.F16, memory, operand.F32(0.1)) }},
		{line(), "no value of the type u32", nil, func(b builder) { b.StoreAs(jit.U32, memory, operand.F32(1)) }},
		{line(), "no value of the type u8", nil, func(b builder) { b.StoreAs(jit.U8, memory, num(256)) }},
		{line(), "Convert applies", nil, func(b builder) { b.Store(memory, operand.Neg(v)) }},
		{line(), "use AtomicFloat", nil, func(b builder) { b.Atomic(jit.AtomicAdd, jit.Off, memory, operand.F32(1)) }},
		{line(), "AtomicFloat takes", nil, func(b builder) { b.AtomicFloat(jit.AtomicXor, jit.Off, memory, v) }},
		{line(), "no Relation", nil, func(b builder) { b.Compare(v, 0, v) }},
		{line(), "no Space", nil, func(b builder) { b.Load(v, jit.Address{}) }},
		{line(), "64 bits", nil, func(b builder) { b.Load(v, jit.Global.At(v)) }},
		{line(), "two indices", nil, func(b builder) { b.Load(v, memory.Index(v, 4).Index(v, 4)) }},
		{line(), "differs between lanes", nil, func(b builder) { b.Load(b.SGPR(), memory.Index(v, 4)) }},
		{line(), "nothing may write", nil, func(b builder) { b.Store(memory.ReadOnly(), v) }},
		{line(), "no scratch", nil, func(b builder) { b.Load(v, jit.Scratch.At(v)) }},
		{line(), "no Type", nil, func(b builder) { b.Arg("a", 0) }},
		{line(), "takes numbers", nil, func(b builder) { b.Convert(jit.Pointer, pair, jit.U32, v) }},
		{line(), "64 bits of registers", nil, func(b builder) { b.Convert(jit.F32, v, jit.I64, v) }},
		{line(), "no vector register", nil, func(b builder) { b.Convert(jit.F32, b.SGPR(), jit.I32, num(1)) }},
		{line(), "null", nil, func(b builder) { b.V_ADD_F32(v, operand.Null, v) }},
		{line(), "no Axis", nil, func(b builder) { b.GlobalID(3) }},
		{line(), "no Scope", nil, func(b builder) { b.Release(0) }},
		{line(), "no AtomicOp", nil, func(b builder) { b.Atomic(0, v, memory, v) }},
		{line(), "cannot name", nil, func(b builder) { b.Data(&jit.Data{Name: "a\n", Size: 1}) }},
		{line(), "LDS", jit.ErrLimit, func(b builder) { b.LDS(1<<16+1, 4) }},
		{line(), "scratch", jit.ErrLimit, func(b builder) { b.Scratch(128<<10-255, 4) }},
		{line(), "arguments", jit.ErrLimit, func(b builder) { b.ArgBytes("a", 1<<16+1, 4) }},
		{line(), "data", jit.ErrLimit, func(b builder) { b.Data(&jit.Data{Name: "a", Size: 1<<30 + 1}) }},
		{line(), "places at once", jit.ErrRegisters, func(b builder) { nest(b, 200, line()) }},
	} {
		b := newBuilder(isa.GFX900)
		c.emit(b)
		if err := wantError(t, b, c.cause, c.want); err.Position.Line != c.line || !strings.HasPrefix(err.Error(), "errors_test.go:") {
			t.Errorf("line %d: %v", c.line, err)
		}
	}
}

func nest(b *jit.Builder, depth, line int) {
	if b.SetPosition("errors_test.go", line); depth > 0 {
		b.If(operand.VCC, func() { nest(b, depth-1, line) })
		b.S_NOP(0)
	}
}

func TestBadConfigs(t *testing.T) {
	for want, c := range map[string]jit.Config{
		"unsupported target": {Name: "k"},
		"no Name":            {Target: isa.GFX900},
		"cannot name":        {Target: isa.GFX900, Name: "a\nb"},
		"MaxVGPRs":           {Target: isa.GFX900, Name: "k", MaxVGPRs: -1},
		"work-items":         {Target: isa.GFX900, Name: "k", WorkgroupSize: [3]int{64, 32}},
		"HazardMode":         {Target: isa.GFX900, Name: "k", Hazards: 9},
		"version":            {Target: isa.GFX900, Name: "k", Version: 9},
		"version 2":          {Target: isa.GFX90A, Name: "k", Version: object.V2},
	} {
		b := jit.New(c)
		emitSaxpy(b)
		wantError(t, b, nil, want)
	}
}

func TestErrorsCollect(t *testing.T) {
	b := newBuilder(isa.GFX900)
	for i := range 1000 {
		b.SetPosition("source.txt", i+1)
		b.Break()
	}
	if _, err := b.Build(); strings.Count(err.Error(), "\n") != 20 || !strings.Contains(err.Error(), "source.txt:20: Break") {
		t.Error(err)
	}
	b = saxpy(isa.GFX900)
	build(t, b)
	if _, err := b.Build(); err == nil {
		t.Error("a second Build has succeeded")
	}
}

func TestTheBudgetsErrorNamesWhatIsLive(t *testing.T) {
	b := jit.New(jit.Config{Target: isa.GFX900, Name: "test", MaxVGPRs: 4})
	first, at := b.Mov(b.VGPR(), num(1)), line()
	var more []operand.Any
	for range 4 {
		more = append(more, b.Mov(b.VGPR(), num(2)))
	}
	for _, v := range more {
		b.Add(first, first, v)
	}
	wantError(t, b, jit.ErrRegisters, "5 VGPRs are live", "MaxVGPRs is 4",
		fmt.Sprintf("%v (errors_test.go:%d)", first, at), fmt.Sprintf("%v (errors_test.go:%d) and 3 more", more[0], at+3))

	b = newBuilder(isa.GFX900)
	x, y := b.Mov(b.VGPR(), num(1)), b.Mov(b.VGPR(), num(2))
	b.Pin(x, operand.V(3))
	b.Pin(y, operand.V(3))
	b.Add(x, x, y)
	wantError(t, b, jit.ErrRegisters, x.String(), y.String(), "both must be in v3")
}

func TestHopelessPressureIsRefusedQuickly(t *testing.T) {
	b := newBuilder(isa.GFX900)
	b.SetPosition("many", 1)
	var all []operand.Any
	for range 5000 {
		all = append(all, b.Mov(b.VGPR(), num(1)))
		b.If(operand.SCC, func() { b.S_NOP(0) })
	}
	for _, v := range all {
		b.Add(v, v, v)
	}
	wantError(t, b, jit.ErrRegisters, "VGPRs are live")
}

func TestTheThreeHazardModes(t *testing.T) {
	var at int
	emit := func(mode jit.HazardMode, waits bool) *jit.Builder {
		b := jit.New(jit.Config{Target: isa.GFX942, Name: "test", Hazards: mode})
		data, x := b.Buffer("data"), b.VGPR()
		_, at = b.Load(x, data), line()
		if waits {
			b.S_WAITCNT(encoding.Waitcnt{VM: encoding.AtMost(0)})
		}
		b.Store(data, b.V_ADD_U32(x, x, x))
		return b
	}
	for _, b := range []*jit.Builder{emit(jit.FixHazards, false), emit(jit.FixHazards, true), emit(jit.CheckHazards, true)} {
		k, got := build(t, b), []uint32{21}
		run(t, k, 1, got)
		if wantEqual(t, k, got, []uint32{42}); strings.Count(instructions(k), "vmcnt") != 1 {
			t.Error(instructions(k))
		}
	}
	use, cause := fmt.Sprintf("errors_test.go:%d: ", at+4), fmt.Sprintf("global_load_dword at errors_test.go:%d", at)
	var hazard *jit.Hazard
	if err := wantError(t, emit(jit.CheckHazards, false), jit.ErrHazard, use, cause, "vmcnt(0)"); !errors.As(&err, &hazard) {
		t.Fatal(err)
	}

	k, err := emit(jit.IgnoreHazards, false).Build()
	if err != nil {
		t.Fatal(err)
	}
	if found, err := jit.Check(k.Target, k.Code); err != nil || len(found) != 1 || k.Position(found[0].CauseOffset).Line != at || found[0].Offset != hazard.Offset {
		t.Errorf("Check gives %v, %v", found, err)
	}
	var gpu emulator.Device
	_, err = k.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{1}}, gpu.Alloc(4))
	if !errors.Is(err, emulator.ErrMissingWait) || !strings.HasPrefix(err.Error(), use) || !strings.Contains(err.Error(), cause) {
		t.Errorf("the emulator gives %v", err)
	}
}

func TestCheckingMendsOnlyWithinAPortableMethod(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target isa.Target) {
		b := jit.New(jit.Config{Target: target, Name: "test", Hazards: jit.CheckHazards})
		i := b.Convert(jit.F32, b.VGPR(), jit.U32, b.GlobalID(jit.X))
		b.DivFloat(b.VGPR(), i, b.Arg("d", jit.F32))
		build(t, b)
	})
}

func TestAWaitThatCannotBeInsertedNamesItsLine(t *testing.T) {
	b := newBuilder(isa.GFX1030)
	pointer, at := b.Mov(b.VGPRs(2), num(0)), line()
	b.S_CLAUSE(1)
	b.Load(pointer, jit.Global.At(pointer))
	b.Load(pointer, jit.Global.At(pointer))
	if err := wantError(t, b, nil, "s_clause"); err.Position.Line != at+3 {
		t.Error(err)
	}
}

// Allocation stands in for time, which a test cannot rely on.
func TestCallsAfterTheLastErrorCostLittle(t *testing.T) {
	b := newBuilder(isa.GFX942)
	id, data := b.GlobalID(jit.X), b.Buffer("data")
	calls := func() {
		b.LDS(1<<20, 4)
		b.If(b.Compare(id, jit.Lt, b.Arg("n", jit.I32)), nil)
		b.Store(data.Index(id, 4), b.Div(b.VGPR(), b.Load(b.VGPR(), data), id))
	}
	for range 30 {
		calls()
	}
	if n := testing.AllocsPerRun(100, calls); n > 1 || !errors.Is(b.Err(), jit.ErrLimit) {
		t.Errorf("they allocate %v times, after %v", n, b.Err())
	}
}
