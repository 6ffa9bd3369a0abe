package hiptest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
)

// RaceComgr reports the processor time of build against that of the runtime's comgr, from source to a loadable
// code object. A name that ends in .s is assembly, and one in .cl is OpenCL C. Comgr is called inside a process that has
// loaded it already, as a JIT would call it. The two take turns and count their fastest, so a busy machine favours
// neither. A turn of build is the mean of so many calls, which must be enough to pay for collecting their garbage.
func RaceComgr(b *testing.B, t isa.Target, name, source string, calls int, build func()) {
	const rounds = "20"
	prefix, err := findRuntime()
	llvmtest.Check(b, err)
	dir, lib := b.TempDir(), filepath.Join(prefix, "lib")
	llvmtest.Check(b, os.CopyFS(dir, sources))
	peer := filepath.Join(dir, "comgr")
	llvmtest.Run(b, "gcc", nil, "-O2", "-Wall", "-Werror", "-I", filepath.Join(prefix, "include"), "-o", peer,
		filepath.Join(dir, "testdata", "comgr.c"), "-L", lib, "-Wl,-rpath,"+lib, "-lamd_comgr")
	ours, theirs := time.Hour, time.Hour
	for b.Loop() {
		var log strings.Builder
		cmd := exec.CommandContext(b.Context(), peer, llvmtest.Triple+"--"+t.String(), name, rounds)
		cmd.Stdin, cmd.Stderr = strings.NewReader(source), &log
		output, err := cmd.Output()
		if err != nil {
			b.Fatalf("comgr: %v (AMD_COMGR_REDIRECT_LOGS=stderr shows why)\n%s", err, &log)
		}
		least, err := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
		llvmtest.Check(b, err)
		theirs = min(theirs, time.Duration(least))
		for range 5 {
			turn := llvmtest.Time(func() {
				for range calls {
					build()
				}
			})
			ours = min(ours, turn/time.Duration(calls))
		}
	}
	b.ReportMetric(float64(ours), "ns/op")
	b.ReportMetric(float64(theirs), "comgr-ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "x-comgr")
}
