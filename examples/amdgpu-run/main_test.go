package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/amdgpu/amdgpu/internal/test/hiptest"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/tool/deviceflag"
	"github.com/amdgpu/amdgpu/internal/tool/kernelargs"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/device/hip"
)

// echo copies the first 48 bytes of its arguments to the buffer that is the first of them.
const echo = `
echo:
	s_load_dwordx2 s[2:3], s[0:1], 0
	v_lshlrev_b32 v0, 2, v0
	global_load_dword v1, v0, s[0:1]
	s_waitcnt vmcnt(0) lgkmcnt(0)
	global_store_dword v0, v1, s[2:3]
	s_endpgm
.rodata
.p2align 6
.amdhsa_kernel echo
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_next_free_vgpr 2
	.amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
`

const echoArgs = " buf:out i32:-1 u64:0x100000002 f32:1.5 u8:010 i16:-2 f64:0.5 buf:in"

func setUp(t *testing.T, source string) {
	t.Chdir(t.TempDir())
	o, err := assembler.Assemble(isa.GFX900, "echo.s", source, assembler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	data, err := o.AppendRelocatable(nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{"k.o": data, "out": make([]byte, 48), "in": []byte("input")} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func command(line string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = run(strings.Fields(line), nil, &out, &errs)
	return status, out.String(), errs.String()
}

func outFile(t *testing.T) []byte {
	data, err := os.ReadFile("out")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPlacesArgumentsAndWritesBackWhatChanged(t *testing.T) {
	setUp(t, echo)
	old := time.Unix(1e9, 0)
	if err := os.Chtimes("in", old, old); err != nil {
		t.Fatal(err)
	}
	if status, stdout, stderr := command("-grid 12 -group 64 k.o" + echoArgs); status != 0 || stdout+stderr != "" {
		t.Fatalf("status %d: %s%s", status, stdout, stderr)
	}
	want, _ := binary.Append(nil, binary.LittleEndian, []uint32{0xffffffff, 0, 2, 1, 0x3fc00000, 0xfffe000a, 0, 0x3fe00000})
	if got := outFile(t)[8:40]; !bytes.Equal(got, want) {
		t.Errorf("the arguments are % x, want % x", got, want)
	}
	if info, err := os.Stat("in"); err != nil || !info.ModTime().Equal(old) {
		t.Errorf("a buffer that did not change was written (%v)", err)
	}
}

func TestOneFileIsOneBuffer(t *testing.T) {
	setUp(t, echo)
	status, _, stderr := command("-grid 4 -group 4 k.o buf:out buf:./out")
	if got := outFile(t); status != 0 || !bytes.Equal(got[:8], got[8:16]) || got[5] == 0 {
		t.Errorf("status %d, addresses % x: %s", status, got[:16], stderr)
	}
}

func TestFailuresChangeNoFile(t *testing.T) {
	setUp(t, echo)
	for _, c := range []struct {
		line    string
		status  int
		message string
	}{
		{"-grid 13 -group 64 k.o" + echoArgs + " u32:0", 1, "echo+0x18: global_store_dword v0, v1, s[2:3]: the 4-byte write"},
		{"-grid 3 -group 64 k.o buf:out", 1, "uninitialised"},
		{"-grid 1 -group 1 -max-steps 5 k.o buf:out", 1, "after 5 instructions"},
		{"-grid 1 -group 1 -kernel other k.o", 1, `the program has "echo"`},
		{"-grid 1 -group 2048 k.o", 1, "the limit is 1024"},
		{"-grid 1 -group 1 in", 1, "in: "},
		{"-grid 1 -group 1 k.o buf:missing", 1, "missing"},
		{"-grid 1 -group 1 k.o buf:k.o", 2, "k.o"},
		{"-grid 1 -group 1 k.o buf:", 2, "name of a file"},
		{"-grid 1 -group 1 k.o u32:4294967296", 2, "out of range"},
		{"-grid 1 -group 1 k.o u32:-1", 2, "no u32"},
		{"-grid 1 -group 1 k.o f32:1e39", 2, "out of range"},
		{"-grid 1 -group 1 k.o 5", 2, "starts with none"},
		{"-grid 1,0 -group 1 k.o", 2, "positive"},
		{"-grid 1,1,1,1 -group 1 k.o", 2, "three dimensions"},
		{"-grid 1 -group 1 -skip bounds k.o", 2, "none of hazards"},
		{"-grid 1 -group 1 -mcpu gfx1100 k.o", 1, "only for gfx900"},
		{"-grid 1 -group 1 -jobs -1 k.o", 2, "negative"},
		{"-grid 1 -group 1 -lds -1 k.o", 2, "negative"},
		{"-grid 1 -group 1 -stack -1 k.o", 2, "negative"},
		{"-grid 1 -group 1 -device cuda k.o", 2, "emulator, hip or hip:N"},
		{"-grid 1 -group 1 -device hip -trace k.o", 2, "-trace is for the emulator"},
		{"-grid 1 k.o", 2, "-group"},
		{"-grid 1 -group 1", 2, "no object"},
	} {
		if status, _, stderr := command(c.line); status != c.status || !strings.Contains(stderr, c.message) {
			t.Errorf("%s: status %d, %q; want %d, %q", c.line, status, stderr, c.status, c.message)
		}
		if got := outFile(t); !bytes.Equal(got, make([]byte, 48)) {
			t.Fatalf("%s changed the buffer's file", c.line)
		}
	}
}

func TestWritesAllBuffersOrNone(t *testing.T) {
	for name, spoil := range map[string]func() error{
		"read-only": func() error { return os.Chmod("dir/b", 0o400) },
		"gone":      func() error { return os.RemoveAll("dir") },
	} {
		for _, order := range [][]string{{"out", "dir/b"}, {"dir/b", "out"}} {
			t.Run(name, func(t *testing.T) {
				setUp(t, echo)
				err := errors.Join(os.Mkdir("dir", 0o700), os.WriteFile("dir/b", []byte{0}, 0o600))
				buffers := kernelargs.Files{}
				for _, path := range order {
					buffer, openErr := buffers.Open(path)
					if err := errors.Join(err, openErr); err != nil {
						t.Fatal(err)
					}
					buffer.Result = []byte{1}
				}
				if err := spoil(); err != nil {
					t.Fatal(err)
				}
				if err := buffers.WriteBack(); err == nil || outFile(t)[0] != 0 {
					t.Errorf("%q: got %v, and the other file starts with %d", order, err, outFile(t)[0])
				}
			})
		}
	}
}

func TestRefusesAFileBeyondTheLimit(t *testing.T) {
	setUp(t, echo)
	if err := os.Truncate("in", kernelargs.MaxFile+1); err != nil {
		t.Fatal(err)
	}
	for _, files := range []string{"in", "k.o buf:in"} {
		if status, _, stderr := command("-grid 1 -group 1 " + files); status != 1 || !strings.Contains(stderr, "limit of 1024 MiB") {
			t.Errorf("%s: status %d: %s", files, status, stderr)
		}
	}
}

func TestSkipsChecks(t *testing.T) {
	setUp(t, strings.Replace(echo, "s_waitcnt vmcnt(0) lgkmcnt(0)", "", 1))
	for checks, want := range map[string]int{"hazards": 1, "uninitialized": 1, "hazards,uninitialized": 0} {
		if status, _, stderr := command("-skip " + checks + " -grid 3 -group 3 k.o buf:out"); status != want {
			t.Errorf("without %s: status %d, want %d: %s", checks, status, want, stderr)
		}
	}
}

const stepSource = `struct Step { int by; long times; short plus; };
extern "C" __attribute__((global)) void k(int *out, Step s) { out[__builtin_amdgcn_workitem_id_x()] += s.by * s.times + s.plus; }`

func TestRunsABundleFromHIP(t *testing.T) {
	llvmtest.Tool(t, "clang-offload-bundler-22") // clang runs it
	setUp(t, echo)
	flags := strings.Fields("-x hip --cuda-device-only --offload-arch=gfx90a --offload-arch=gfx1100 -nogpulib -nogpuinc -O2 -c -o k.hsaco")
	llvmtest.Run(t, "clang-22", nil, append(flags, llvmtest.TempFile(t, []byte(stepSource)))...)
	const line = " -grid 2 -group 2 k.hsaco buf:out i32:3 i64:5 i16:1"
	if status, _, stderr := command(line); status != 2 || !strings.Contains(stderr, "-mcpu") {
		t.Errorf("without -mcpu: status %d: %s", status, stderr)
	}
	if status, _, stderr := command("-mcpu gfx90a" + strings.Replace(line, "i16:1", "i8:1", 1)); status != 1 || !strings.Contains(stderr, "uninitialised") {
		t.Errorf("with a member that is too short: status %d: %s", status, stderr)
	}
	for i, target := range []string{"gfx90a", "gfx1100"} {
		if status, _, stderr := command("-mcpu " + target + line); status != 0 || outFile(t)[4] != byte(16*(i+1)) {
			t.Errorf("%s: status %d, % x: %s", target, status, outFile(t)[:8], stderr)
		}
	}
}

func TestOnHIP(t *testing.T) {
	hiptest.Run(t, func(t *testing.T) {
		gpus, err := hip.Devices()
		llvmtest.Check(t, err)
		llvmtest.Tool(t, "clang-offload-bundler-22") // clang runs it
		setUp(t, echo)
		flags := strings.Fields("-x hip --cuda-device-only --offload-arch=gfx803 -mcode-object-version=5 -nogpulib -nogpuinc -O2 -c -o k.hsaco")
		llvmtest.Run(t, "clang-22", nil, append(flags, "--offload-arch="+gpus[0].Target.Processor().String(), llvmtest.TempFile(t, []byte(stepSource)))...)
		if status, _, stderr := command("-device hip -grid 2 -group 2 k.hsaco buf:out i32:3 i64:5 i16:1"); status != 0 || outFile(t)[4] != 16 {
			t.Errorf("status %d, % x: %s", status, outFile(t)[:8], stderr)
		}
		for line, want := range map[string]string{"k.hsaco buf:out i32:3": "got 2 in 12 bytes", "-mcpu gfx803 k.hsaco": "wrong target"} {
			if status, _, stderr := command("-device hip -grid 2 -group 2 " + line); status != 1 || !strings.Contains(stderr, want) {
				t.Errorf("%s: status %d: %s", line, status, stderr)
			}
		}
	})
}

func TestShowsHelpTraceAndCounts(t *testing.T) {
	setUp(t, echo)
	for line, want := range map[string]string{
		"-h":                                    "amdgpu-run -grid 1000",
		"-trace -grid 2 -group 2 k.o buf:out":   " 0000000000000003 v_lshlrev_b32_e32 v0, 2, v0\n",
		"-stats -grid 2,3 -group 2 k.o buf:out": "18 instructions in 3 waves of 3 work-groups\n",
	} {
		if status, stdout, stderr := command("-jobs 1 " + line); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: status %d, want %q in\n%s%s", line, status, want, stdout, stderr)
		}
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestStopsQuietlyOnAClosedPipe(t *testing.T) {
	setUp(t, strings.Replace(echo, "s_endpgm", "s_branch -1", 1))
	var stderr strings.Builder
	if status := run(strings.Fields("-trace -grid 1 -group 1 k.o buf:out"), nil, closedPipe{}, &stderr); status != 141 || stderr.Len() != 0 {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestWritesAProfile(t *testing.T) {
	setUp(t, echo)
	for _, input := range []string{"k.o", "in"} {
		if status, _, stderr := command("-profile " + input + " -grid 12 -group 64 k.o" + echoArgs); status == 0 {
			t.Errorf("the profile has overwritten %s: %s", input, stderr)
		}
	}
	if status, _, stderr := command("-profile p.pprof -grid 12 -group 64 k.o" + echoArgs); status != 0 {
		t.Fatal(stderr)
	}
	p := must.Get(profile.ParseData(must.Get(os.ReadFile("p.pprof"))))
	store := p.Sample[4]
	if name := store.Location[0].Line[0].Function.Name; name != "echo+0x18 global_store_dword" || !slices.Equal(store.Value, []int64{1, 12, 0, 1}) {
		t.Errorf("%s has the counts %d", name, store.Value)
	}
}

// Whatever is typed, a run that fails says why and changes no file.
func FuzzCommandLine(f *testing.F) {
	f.Add("-grid 12 -group 12 k.o" + echoArgs)
	f.Add("-grid 4,1,2 -group=4 -kernel echo -mcpu gfx900 -device emulator -skip races,barriers -rules all,-waits -shuffle 3 -stats -profile p k.o" + echoArgs)
	f.Add("-trace -lds 16 -stack 64 -jobs 2 -max-steps 9 -grid 1 -group 1 k.o buf:out lds:0x10")
	f.Add("-device hip:1 -grid 1 -group 1 k.o")
	f.Fuzz(func(t *testing.T, line string) {
		opts, err := parseOptions(strings.Fields(line), io.Discard)
		var again deviceflag.Choice
		if err := again.Set(opts.device.String()); err != nil || again != opts.device {
			t.Errorf("the device %v comes back as %v, %v", opts.device, again, err)
		}
		// The run stays in its directory and in the emulator, and is short.
		if strings.ContainsAny(line, `/\`) || err == nil && (opts.device.IsGPU || opts.object == "-" || max(opts.Grid[0], opts.Grid[1], opts.Grid[2]) > 16) {
			return
		}
		setUp(t, echo)
		if status, _, stderr := command(line); status != 0 && (stderr == "" || !bytes.Equal(outFile(t), make([]byte, 48))) {
			t.Errorf("status %d, with %q, leaves %x", status, stderr, outFile(t))
		}
	})
}
