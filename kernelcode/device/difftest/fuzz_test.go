package difftest_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/device/difftest"
)

// The emulator agrees with itself. A device that damages its code is found out or not, and the report is sound.
func FuzzRun(f *testing.F) {
	f.Add(uint8(0), uint64(700), int8(3), "", uint8(0))
	f.Add(uint8(3), uint64(900), int8(2), "Clamp", uint8(1))
	f.Add(uint8(4), uint64(3), int8(2), "Src0", uint8(1))
	f.Add(uint8(5), uint64(4), int8(-1), "Op", uint8(1))
	targets := []isa.Target{isa.GFX803, isa.GFX90A, isa.GFX950, isa.GFX1030, isa.GFX1100, isa.GFX1201}
	f.Fuzz(func(t *testing.T, which uint8, seed uint64, count int8, field string, every uint8) {
		target, damaged := targets[int(which)%len(targets)], false
		ops := isa.Ops(target)
		g := must.Get(fuzz.New(target, fuzz.Filter{Ops: []isa.Op{isa.V_MAX_F32, ops[seed%uint64(len(ops))], ops[seed/7%uint64(len(ops))]}}))
		dev := device.New(faulty{lenient(g.Target()), func(x encoding.Instruction) encoding.Instruction {
			v := reflect.ValueOf(x).FieldByName(field)
			if !v.IsValid() || every == 0 || uint8(must.Get(encoding.EncodeRaw(g.Target(), x)).Op())%every != 0 {
				return x
			}
			if damaged = true; v.Kind() == reflect.Bool {
				return withField(x, field, !v.Bool())
			}
			return withField(x, field, reflect.Zero(v.Type()).Interface())
		}})
		opts := difftest.Options{Seed: seed, Count: int(count%4 | 1)}
		report, err := difftest.Run(t.Context(), g, dev, opts)
		if err := dev.Close(); err != nil {
			t.Error(err)
		}
		if (report == nil) != (opts.Count < 0) || err != nil && report != nil && report.Reached != nil {
			t.Fatalf("%+v: %v", opts, err)
		} else if err != nil {
			return
		}
		if _, err := json.Marshal(report); err != nil || report.Instructions != opts.Count || !damaged && len(report.Findings) > 0 {
			t.Errorf("%v\n%v", err, report)
		}
		for _, finding := range report.Findings {
			if text := finding.String(); finding.Hits < 1 || finding.Message == "" && finding.Want == finding.Got || strings.Contains(text, "%!") {
				t.Error(text)
			}
		}
	})
}
