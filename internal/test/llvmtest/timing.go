package llvmtest

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/isa"
)

// Timing is how long LLVM took for some instructions, in the fastest of several rounds.
type Timing struct {
	Instructions int
	Elapsed      time.Duration
}

// Nanoseconds returns the time per instruction.
func (t Timing) Nanoseconds() float64 { return float64(t.Elapsed) / float64(t.Instructions) }

// TimeDisassemble measures the CPU time of LLVM's C API decoding and printing all of code, inside one process.
func TimeDisassemble(t isa.Target, code []byte, rounds int) (Timing, error) {
	out, err := runDriver(t, code, strconv.Itoa(max(rounds, 1)))
	if err != nil {
		return Timing{}, err
	}
	var timing Timing
	_, err = fmt.Sscan(out, &timing.Instructions, &timing.Elapsed)
	return timing, err
}

// TimeAssemble measures the CPU time of llvm-mc-22 -filetype=obj on the lines, less that on an empty file.
func TimeAssemble(t isa.Target, lines []string, rounds int) (Timing, error) {
	args := append(Flags(t), "-filetype=obj", "-o", os.DevNull)
	fastest := func(source []byte) (best time.Duration, err error) {
		for round := range max(rounds, 1) {
			cmd, err := command("llvm-mc-22", source, args...)
			if err != nil {
				return 0, err
			}
			if message, err := cmd.CombinedOutput(); err != nil {
				return 0, fmt.Errorf("llvm-mc-22: %w: %.2000s", err, message)
			}
			if elapsed := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(); round == 0 || elapsed < best {
				best = elapsed
			}
		}
		return best, nil
	}
	startUp, err := fastest(nil)
	if err != nil {
		return Timing{}, err
	}
	total, err := fastest([]byte(strings.Join(lines, "\n") + "\n"))
	if err != nil {
		return Timing{}, err
	}
	return Timing{Instructions: len(lines), Elapsed: total - startUp}, nil
}

// RaceCommands reports how many times as long LLVM's command takes as ours, by the clock and in CPU time. The two take
// turns of about the same length, and count their fastest run. Their output is discarded.
func RaceCommands(b *testing.B, ours, theirs []string) {
	const runsOfOurs = 10
	clock, cpu := [2]time.Duration{time.Hour, time.Hour}, [2]time.Duration{time.Hour, time.Hour}
	run := func(side int, args []string) {
		cmd, start := exec.CommandContext(b.Context(), args[0], args[1:]...), time.Now()
		Check(b, cmd.Run())
		clock[side] = min(clock[side], time.Since(start))
		cpu[side] = min(cpu[side], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	for b.Loop() {
		for range runsOfOurs {
			run(0, ours)
		}
		run(1, theirs)
	}
	b.ReportMetric(float64(clock[0]), "ns/op")
	b.ReportMetric(float64(cpu[0]), "cpu-ns/op")
	b.ReportMetric(float64(cpu[1]), "llvm-cpu-ns/op")
	b.ReportMetric(float64(clock[1])/float64(clock[0]), "x-llvm")
	b.ReportMetric(float64(cpu[1])/float64(cpu[0]), "x-llvm-cpu")
}

// Time returns how long job takes: the processor time of all threads, or the time by the clock if that is more.
// A virtual machine books stolen time late, so the processor time of a short job can come out far too low.
func Time(job func()) time.Duration {
	used, start := processorTime(), time.Now()
	job()
	return max(time.Since(start), processorTime()-used)
}

// ReportProcessorTime runs a benchmark of a long job, and reports the least [Time] of its runs.
func ReportProcessorTime(b *testing.B, job func()) {
	least := time.Duration(math.MaxInt64)
	for b.Loop() {
		least = min(least, Time(job))
	}
	b.ReportMetric(least.Seconds(), "cpu-s")
}
