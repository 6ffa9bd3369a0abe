package main

import (
	"bytes"
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/internal/listing"
	"github.com/amdgpu/amdgpu/internal/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

var benchArgs = flag.String("mc", "", "flags and a source for BenchmarkVersusLLVMMC, in place of the listing of rocRAND for gfx90a")

// BenchmarkVersusLLVMMC compares the processor time of whole processes.
func BenchmarkVersusLLVMMC(b *testing.B) {
	tools := []string{filepath.Join(b.TempDir(), "amdgpu-mc"), llvmtest.Tool(b, "llvm-mc-22")}
	must(exec.Command("go", "build", "-o", tools[0], ".").Output())
	args := strings.Fields(*benchArgs)
	if len(args) == 0 {
		code, err := llvmtest.RocRANDFor(isa.GFX90A)
		llvmtest.Check(b, err)
		var source bytes.Buffer
		file := must(object.Parse(code.ELF))
		llvmtest.Check(b, listing.Source(&source, file, must(file.Kernels()), false))
		args = append(llvmtest.Flags(file.Target), llvmtest.TempFile(b, source.Bytes()))
	}
	args = append(args, "-filetype=obj", "-o", filepath.Join(b.TempDir(), "out.o"))
	var spent [2]time.Duration
	for b.Loop() {
		for i, tool := range tools {
			cmd := exec.Command(tool, args...)
			llvmtest.Check(b, cmd.Run())
			spent[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-llvm")
}
