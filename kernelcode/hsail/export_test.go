package hsail

import "github.com/amdgpu/amdgpu/isa"

// Thrifts is the number of ways to translate a kernel.
var Thrifts = len(thrifts)

// CompileThriftily is Compile without its first ways, which only large kernels get past.
func CompileThriftily(t isa.Target, name, text string, skipped int) (*Program, error) {
	return compile(t, name, text, Options{}, thrifts[skipped:])
}
