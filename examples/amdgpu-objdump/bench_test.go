package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/internal/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

var benchObject = flag.String("object", "", "the code object for BenchmarkVersusLLVMObjdump, in place of ten copies of rocRAND's kernels")

// rocRANDTimes writes a code object with so many copies of rocRAND's kernels for gfx90a.
func rocRANDTimes(b *testing.B, copies int) (path string) {
	b.Helper()
	original, err := llvmtest.RocRANDFor(isa.GFX90A)
	llvmtest.Check(b, err)
	o := object.Object{Target: original.Target, Version: object.V5}
	kernels := must(must(object.Parse(original.ELF)).Kernels())
	for i := range copies {
		for _, k := range kernels {
			must(o.AddKernel(fmt.Sprint(k.Name, i), k.Code, k.Descriptor))
		}
	}
	return llvmtest.TempFile(b, must(o.AppendLoadable(nil)))
}

// BenchmarkVersusLLVMObjdump compares the processor time of whole processes.
func BenchmarkVersusLLVMObjdump(b *testing.B) {
	tools := []string{filepath.Join(b.TempDir(), command), llvmtest.Tool(b, "llvm-objdump-22")}
	must(exec.Command("go", "build", "-o", tools[0], ".").Output())
	path := *benchObject
	if path == "" {
		path = rocRANDTimes(b, 10)
	}
	var spent [2]time.Duration
	for b.Loop() {
		for i, tool := range tools {
			cmd := exec.Command(tool, "-d", path)
			llvmtest.Check(b, cmd.Run())
			spent[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-llvm")
}

func BenchmarkScaleListing(b *testing.B) {
	for _, mode := range []string{"-d", "-exact"} {
		for _, copies := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", mode[1:], copies), func(b *testing.B) {
				path := rocRANDTimes(b, copies)
				b.ReportAllocs()
				for b.Loop() {
					if status := run([]string{mode, path}, nil, io.Discard, os.Stderr); status != 0 {
						b.Fatal("exit status", status)
					}
				}
			})
		}
	}
}
