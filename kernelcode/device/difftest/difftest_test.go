package difftest_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/device/difftest"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

var full = flag.Bool("full", false, "give each device 30,000 instructions of all operations")

// faulty is the emulator, but that it runs other instructions than it is given.
type faulty struct {
	device.Driver
	change func(encoding.Instruction) encoding.Instruction
}

func (d faulty) Load(file *object.File) (device.Program, error) {
	own := must.Get(object.Parse(slices.Clone(file.Bytes())))
	for _, k := range must.Get(own.Kernels()) {
		for offset := 0; offset < len(k.Code); {
			x, size, err := encoding.Decode(k.Target, k.Code[offset:])
			if err != nil {
				return nil, err
			}
			if code, err := encoding.Encode(k.Target, d.change(x)); err == nil && len(code) == size {
				copy(k.Code[offset:], code)
			}
			offset += size
		}
	}
	return d.Driver.Load(own)
}

func withField(x encoding.Instruction, name string, value any) encoding.Instruction {
	changed := reflect.New(reflect.TypeOf(x)).Elem()
	changed.Set(reflect.ValueOf(x))
	if field := changed.FieldByName(name); field.IsValid() {
		field.Set(reflect.ValueOf(value))
	}
	return changed.Interface().(encoding.Instruction)
}

func confusing(op, with isa.Op) func(encoding.Instruction) encoding.Instruction {
	return func(x encoding.Instruction) encoding.Instruction {
		for _, name := range []string{"Op", "OpX", "OpY"} {
			if field := reflect.ValueOf(x).FieldByName(name); field.IsValid() && field.Interface() == op {
				x = withField(x, name, with)
			}
		}
		return x
	}
}

// lenient is like a GPU in that it runs what it is given.
func lenient(t isa.Target) device.Driver {
	return must.Get(device.EmulatorFunc(t, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		l.Skip = ^emulator.Checks(0)
		_, err := p.Run(ctx, l)
		return err
	})).Driver()
}

// test runs the operations among a few others, or with -full among all.
func test(t *testing.T, driver device.Driver, ops ...isa.Op) (*difftest.Report, error) {
	var filter fuzz.Filter
	opts := difftest.Options{Seed: 1}
	if !*full {
		filter.Ops, opts.Count = slices.Concat(ops, []isa.Op{isa.V_MAX_F32, isa.S_ANDN2_B64, isa.V_CMP_LT_I32}), 80
	}
	return difftest.Run(t.Context(), must.Get(fuzz.New(driver.Info().Target, filter)), device.New(driver), opts)
}

func onlyFinding(t *testing.T, driver device.Driver, ops ...isa.Op) difftest.Finding {
	t.Helper()
	report, err := test(t, driver, ops...)
	if err != nil || len(report.Findings) != 1 {
		t.Fatalf("%v\n%v", err, report)
	}
	t.Log(report.Findings[0])
	return report.Findings[0]
}

func TestAFaultInOneOperationIsOneFinding(t *testing.T) {
	for _, c := range []struct {
		target   isa.Target
		op, with isa.Op
	}{
		{isa.GFX90A, isa.V_SUB_F32, isa.V_SUBREV_F32},
		{isa.GFX1030, isa.V_MUL_F32, isa.V_MUL_LEGACY_F32}, // only 0 times an infinity or a NaN differs, and the sign of 0
		{isa.GFX803, isa.S_ADD_U32, isa.S_ADD_I32},         // only SCC
		{isa.GFX1201, isa.V_RCP_F32, isa.V_RSQ_F32},
		{isa.GFX1100, isa.V_WMMA_F32_16X16X16_F16, isa.V_WMMA_F32_16X16X16_BF16},
		{isa.GFX1100, isa.V_DUAL_MUL_F32, isa.V_DUAL_ADD_F32},
		// The code around each instruction has these.
		{isa.GFX1100, isa.V_MOV_B32, isa.V_NOT_B32},
		{isa.GFX900, isa.V_LSHLREV_B32, isa.V_LSHRREV_B32},
		{isa.GFX942, isa.S_OR_B32, isa.S_NOR_B32},
		{isa.GFX1201, isa.S_CSELECT_B32, isa.S_ADD_U32},
	} {
		t.Run(c.op.String(), func(t *testing.T) {
			t.Parallel()
			f := onlyFinding(t, faulty{lenient(c.target), confusing(c.op, c.with)}, c.op)
			if !slices.Equal(f.Ops, []isa.Op{c.op}) || f.Inst.Op() != c.op && f.Inst.OpY() != c.op || f.Want == f.Got || len(f.Inputs) > 3 && !c.op.IsAny(isa.Matrix) {
				t.Errorf("this is not the fault, or not minimal:\n%v", f)
			}
		})
	}
}

func TestAFaultOfAModifierIsOneFinding(t *testing.T) {
	noClamp := func(x encoding.Instruction) encoding.Instruction { return withField(x, "Clamp", false) }
	f := onlyFinding(t, faulty{lenient(isa.GFX1030), noClamp}, isa.V_ADD_F32, isa.V_FMA_F64, isa.V_PK_MUL_F16)
	if f.Cause != "clamp" || len(f.Ops) < 3 || !strings.HasSuffix(f.Inst.String(), " clamp") {
		t.Errorf("got\n%v", f)
	}
	var decoded struct {
		Cause, Instruction string
		Ops                []string
	}
	if err := json.Unmarshal(must.Get(json.Marshal(f)), &decoded); err != nil || decoded.Cause != "clamp" || len(decoded.Ops) != len(f.Ops) {
		t.Errorf("the JSON has %+v (%v)", decoded, err)
	}
	report := difftest.Report{Target: f.Inst.Target(), Reached: f.Ops, Missed: []isa.Op{isa.S_MOV_B32}, Findings: []difftest.Finding{f}}
	var back difftest.Report
	if err := json.Unmarshal(must.Get(json.Marshal(report)), &back); err != nil || !reflect.DeepEqual(back, report) {
		t.Errorf("the report comes back from JSON as %+v (%v)", back, err)
	}
}

func TestAFaultInTheStoresIsOneFinding(t *testing.T) {
	f := onlyFinding(t, faulty{lenient(isa.GFX900), confusing(isa.BUFFER_LOAD_DWORD, isa.BUFFER_LOAD_USHORT)})
	if !strings.Contains(f.Cause, "around the instruction") {
		t.Errorf("got\n%v", f)
	}
}

// on returns an emulator that calls instead when it comes to an operation.
func on(op isa.Op, instead func(ctx context.Context) error) device.Driver {
	return must.Get(device.EmulatorFunc(isa.GFX900, func(ctx context.Context, p *emulator.Program, l emulator.Launch) error {
		stats, err := p.Run(ctx, l)
		if stats.ByOp[op] > 0 {
			return instead(ctx)
		}
		return err
	})).Driver()
}

func TestDevicesThatFail(t *testing.T) {
	const op = isa.V_XOR_B32
	if f := onlyFinding(t, on(op, func(context.Context) error { panic("no such opcode") }), op); f.Kind != difftest.Failure || f.Message != "panic: no such opcode" {
		t.Errorf("got\n%v", f)
	}
	report, err := test(t, on(op, func(context.Context) error { return errors.ErrUnsupported }), op)
	if err != nil || len(report.Findings) != 0 || !slices.Contains(report.Missed, op) || report.Skipped == 0 {
		t.Errorf("with an operation that the device lacks: %v\n%v", err, report)
	}
	hangs := device.New(on(op, func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}))
	g := must.Get(fuzz.New(isa.GFX900, fuzz.Filter{Ops: []isa.Op{op}}))
	if _, err := difftest.Run(t.Context(), g, hangs, difftest.Options{Count: 1, Timeout: 50 * time.Millisecond}); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "v_xor_b32") {
		t.Errorf("with a hang: %v", err)
	}
	for _, op := range []isa.Op{isa.S_BRANCH, isa.V_INTERP_P1_F32} {
		if _, err := difftest.Run(t.Context(), must.Get(fuzz.New(isa.GFX900, fuzz.Filter{Ops: []isa.Op{op}})), hangs, difftest.Options{Count: 9}); err == nil {
			t.Errorf("a run that compares nothing, on %v, passes", op)
		}
	}
}

// choosy calls instead when it is to load an operation.
type choosy struct {
	device.Driver
	op      isa.Op
	instead func() error
}

func (d choosy) Load(file *object.File) (device.Program, error) {
	for _, k := range must.Get(file.Kernels()) {
		for inst, err := range encoding.Scan(k.Target, k.Code) {
			if err == nil && inst.Op() == d.op {
				return nil, d.instead()
			}
		}
	}
	return d.Driver.Load(file)
}

func TestDevicesThatFailToLoad(t *testing.T) {
	const op = isa.V_XOR_B32
	for message, instead := range map[string]func() error{
		"panic: no such opcode": func() error { panic("no such opcode") }, "cannot decode": func() error { return errors.New("cannot decode") },
	} {
		if f := onlyFinding(t, choosy{lenient(isa.GFX900), op, instead}, op); f.Kind != difftest.Failure || f.Message != message || f.Inst.Op() != op {
			t.Errorf("got\n%v", f)
		}
	}
	// The kernels that share a code object with the one that it lacks are still compared.
	wrong := faulty{lenient(isa.GFX900), confusing(isa.V_SUB_F32, isa.V_SUBREV_F32)}
	report, err := test(t, choosy{wrong, op, func() error { return errors.ErrUnsupported }}, op, isa.V_SUB_F32)
	if err != nil || len(report.Findings) != 1 || report.Findings[0].Inst.Op() != isa.V_SUB_F32 || !slices.Contains(report.Missed, op) {
		t.Errorf("with an operation that the device lacks: %v\n%v", err, report)
	}
	if _, err := test(t, choosy{wrong, op, func() error { return device.ErrMemory }}, op); !errors.Is(err, device.ErrMemory) {
		t.Errorf("without memory: %v", err)
	}
}

// TestTheEmulatorAgreesWithItself also finds a missing wait in the code around the instructions: none would be compared.
func TestTheEmulatorAgreesWithItself(t *testing.T) {
	for _, name := range strings.Fields("gfx803 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1100:wave64 gfx1201") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target, opts := must.Get(isa.ParseTarget(name)), difftest.Options{Seed: 2, Count: 50}
			isThorough := *full || llvmtest.Required() && (target == isa.GFX942 || target == isa.GFX1100)
			if *full {
				opts.Count = 0
			} else if isThorough {
				opts.Count = 7000
			}
			report, err := difftest.Run(t.Context(), must.Get(fuzz.New(target, fuzz.Filter{})), must.Get(device.Emulator(target)), opts)
			if t.Log(report); err != nil || len(report.Findings) != 0 || report.Skipped > report.Instructions/6 {
				t.Fatal(err)
			}
			if isThorough {
				checkMissed(t, target, report.Missed)
			}
		})
	}
}

// checkMissed holds the operations to the list of those that the emulator lacks.
func checkMissed(t *testing.T, target isa.Target, missed []isa.Op) {
	_, lacking, _ := strings.Cut(string(must.Get(os.ReadFile("../../../docs/emulator-instructions.md"))), "ErrUnsupported")
	names := strings.FieldsFunc(lacking, func(r rune) bool { return strings.ContainsRune(" \n/`,", r) })
	noResult := []isa.Op{isa.S_SENDMSG_RTN_B32, isa.S_SENDMSG_RTN_B64, isa.V_ILLEGAL} // a clock, and a fault
	for _, op := range missed {
		if !slices.Contains(names, op.Mnemonic(target)) && !slices.Contains(noResult, op) {
			t.Errorf("the emulator runs %v, which was not reached", op)
		}
	}
}
