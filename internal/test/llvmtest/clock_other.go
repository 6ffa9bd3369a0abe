//go:build !unix

package llvmtest

import "time"

var started = time.Now()

// processorTime goes by the clock here.
func processorTime() time.Duration { return time.Since(started) }
