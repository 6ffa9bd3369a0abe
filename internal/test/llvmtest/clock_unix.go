//go:build unix

package llvmtest

import (
	"syscall"
	"time"
)

// processorTime returns that of all the threads of this process so far.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
