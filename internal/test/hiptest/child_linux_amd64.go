package hiptest

import (
	"errors"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	_ "github.com/amdgpu/amdgpu/kernelcode/emulator" // it sets launch.RunPacket
)

// mapping is that of standin.h.
type mapping struct {
	gpuAddress uint64
	cpuAddress *byte
	size, _    uint64
}

// enter reports whether this is the child. If so, the stand-in's kernels run in the emulator, and a fault fails the test.
func enter(tb testing.TB) bool {
	names, isChild := os.LookupEnv(childVariable)
	if !isChild {
		return false
	}
	// The loader has read these, and they are not for the programs that the test starts.
	llvmtest.Check(tb, errors.Join(os.Unsetenv("LD_PRELOAD"), os.Unsetenv("LD_LIBRARY_PATH")))
	var targets []isa.Target
	for _, name := range strings.Fields(names) {
		t, err := isa.ParseTarget(name)
		llvmtest.Check(tb, err)
		targets = append(targets, t)
	}
	run := purego.NewCallback(func(gpu int32, packet *[64]byte, mappings *mapping, count int) {
		memory := make(map[uint64][]byte, count)
		for _, m := range unsafe.Slice(mappings, count) {
			memory[m.gpuAddress] = unsafe.Slice(m.cpuAddress, m.size)
		}
		if err := launch.RunPacket(targets[gpu], *packet, memory); err != nil {
			tb.Errorf("on the stand-in: %v", err)
		}
	})
	setRunner(run)
	runner = run
	return true
}

var runner uintptr

func setRunner(run uintptr) {
	var set func(uintptr)
	purego.RegisterLibFunc(&set, purego.RTLD_DEFAULT, "standin_set_runner")
	set(run)
}

// WithoutRunning calls f while each kernel on the stand-in ends at once, so that only the cost of launching is left.
func WithoutRunning(f func()) {
	if runner != 0 {
		setRunner(0)
		defer setRunner(runner)
	}
	f()
}
