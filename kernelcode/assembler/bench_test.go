package assembler_test

import (
	"fmt"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
)

// BenchmarkScaleAssemble shows time and memory at the usual size of a large kernel, and at ten times that.
func BenchmarkScaleAssemble(b *testing.B) {
	const step = `
l\@:	s_waitcnt vmcnt(\n & 7)
	v_fma_f32 v[acc+\n % 8], v[acc], s[\n % 16], v[acc+\n % 8] ; a comment
	.if \n % 2
		global_load_dwordx2 v[acc:acc+1], v[0:1], off offset:\n % 64 * 8
	.endif
	s_cbranch_scc0 l\@
`
	for _, count := range []int{10000, 100000} {
		macros := fmt.Sprintf("acc = 8\n.macro step n%s.endm\n.rept %d\nstep \\+\n.endr\n", step, count)
		for _, c := range [][2]string{{"macros", macros}, {"plain", list(b, isa.GFX90A, macros, assembler.Options{})}} {
			b.Run(fmt.Sprintf("%s/%dx", c[0], count/10000), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					assemble(b, isa.GFX90A, c[1], assembler.Options{})
				}
			})
		}
	}
}
