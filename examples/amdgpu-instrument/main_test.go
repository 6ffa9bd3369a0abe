package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/hiptest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device/hip"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
	"github.com/amdgpu/amdgpu/operand"
)

// setUp writes a kernel whose first 70 work-items store a word of a table five times, and a buffer for it.
func setUp(t *testing.T, target isa.Target) {
	b := jit.New(jit.Config{Target: target, Name: "k"})
	out, id, i := b.Buffer("out"), b.GlobalID(jit.X), b.SGPR()
	word := b.Load(b.SGPR(), b.Data(&jit.Data{Name: "table", Bytes: []byte{1, 2, 3, 4}}))
	b.If(b.Compare(id, jit.Lt, operand.Int(70)), func() {
		b.For(i, operand.Int(0), operand.Int(5), operand.Int(1), func() { b.Store(out.Index(id, 4), word) })
	})
	t.Chdir(t.TempDir())
	must.Get(0, os.WriteFile("k.hsaco", must.Get(b.Build()).Object, 0o600))
	must.Get(0, os.WriteFile("out", make([]byte, 4*70), 0o600))
}

func instrumentWith(args string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(strings.Fields(args), nil, &out, &errs)
	return status, out.String(), errs.String()
}

func checkRun(t *testing.T, target isa.Target, flags string) {
	setUp(t, target)
	status, stdout, stderr := instrumentWith(flags + " -blocks -memory -grid 256 -group 64 k.hsaco buf:out")
	waves := (70 + target.WaveSize() - 1) / target.WaveSize()
	for _, want := range []string{fmt.Sprintf(`(?m)^ +%d  0x\w+  \w+_store`, 5*waves), fmt.Sprintf(`(?m)^ +%d  0x\w+  s_endpgm`, 256/target.WaveSize())} {
		if status != 0 || !regexp.MustCompile(want).MatchString(stdout) {
			t.Fatalf("%d, %s: no %s in\n%.3000s", status, stderr, want, stdout)
		}
	}
	stores, first := map[uint64]int{}, ^uint64(0)
	for _, match := range regexp.MustCompile(`lane +\d+  \w+ (0x\w+)  \w+_store`).FindAllStringSubmatch(stdout, -1) {
		address := must.Get(strconv.ParseUint(match[1], 0, 64))
		stores[address]++
		first = min(first, address)
	}
	for i := range uint64(70) {
		if stores[first+4*i] != 5 || len(stores) != 70 {
			t.Fatalf("the stores are %v", stores)
		}
	}
}

func TestRun(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX803, isa.GFX942, isa.GFX1201} {
		checkRun(t, target, "")
	}
}

func TestOnHIP(t *testing.T) {
	hiptest.Run(t, func(t *testing.T) {
		dev := must.Get(hip.Open(0))
		target := dev.Target()
		must.Get(0, dev.Close())
		checkRun(t, target, "-device hip")
	})
}

func TestWritesTheObject(t *testing.T) {
	setUp(t, isa.GFX90A)
	status, stdout, stderr := instrumentWith("-blocks -list -o counted.hsaco k.hsaco")
	f := must.Get(object.Parse(must.Get(os.ReadFile("counted.hsaco"))))
	if counts := f.Section(".bss.added"); status != 0 || stderr != "" || counts.Size != 8*uint64(strings.Count(stdout, "\n")) || !strings.Contains(stdout, " k+0x0\n1 ") {
		t.Errorf("%d, %s: %d bytes of counters for\n%s", status, stderr, counts.Size, stdout)
	}
}

func TestErrors(t *testing.T) {
	setUp(t, isa.GFX90A)
	for args, want := range map[string]string{
		"-o new k.hsaco":                                        "2 say what to measure",
		"-blocks k.hsaco":                                       "2 name the new object",
		"-blocks -o k.hsaco k.hsaco":                            "2 k.hsaco",
		"-blocks -o out -grid 1 k.hsaco buf:out":                "2 out",
		"-blocks -o new k.hsaco u32:1":                          "2 needs -grid",
		"-memory -records 0 -o new k.hsaco":                     "2 -records",
		"-blocks -o new out":                                    "1 unknown format",
		"-blocks -o new -kernel x k.hsaco":                      "1 no such kernel",
		"-blocks -o new -mcpu gfx900 k.hsaco":                   "1 only for gfx90a",
		"-memory -records 3 -o new -grid 64 k.hsaco buf:out":    "1 only the first 3 of 323",
		"-blocks -o new -grid 64 k.hsaco buf:out u32:1 buf:out": "1 argument",
	} {
		status, _, stderr := instrumentWith(args)
		if _, err := os.Stat("new"); err == nil || strconv.Itoa(status) != want[:1] || !strings.Contains(stderr, want[2:]) {
			t.Errorf("%s: %d %s, want %s", args, status, stderr, want)
		}
	}
}

// Whatever is typed, a run that fails says why, and none changes its input.
func FuzzCommandLine(f *testing.F) {
	f.Add("-blocks -memory -records 400 -grid 64 -group 64 -lds 4 -device emulator k.hsaco buf:out")
	f.Add("-blocks -list -kernel k -mcpu gfx900 -o new k.hsaco")
	f.Fuzz(func(t *testing.T, line string) {
		opts, err := parseOptions(strings.Fields(line), io.Discard)
		// The run stays in its directory and in the emulator, and is short.
		if grid := opts.launch.Grid; strings.ContainsAny(line, `/\`) ||
			err == nil && (opts.device.IsGPU || opts.input == "-" || opts.memory && opts.records > 1<<20 || grid[0] > 256 || max(grid[1], grid[2]) > 2) {
			return
		}
		setUp(t, isa.GFX900)
		inputs := func() string { return string(must.Get(os.ReadFile("k.hsaco"))) }
		before := inputs()
		if status, _, stderr := instrumentWith(line); status != 0 && stderr == "" || inputs() != before {
			t.Errorf("status %d, with %q, or the object has changed", status, stderr)
		}
	})
}
