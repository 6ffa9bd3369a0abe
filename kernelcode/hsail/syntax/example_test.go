package syntax_test

import (
	"fmt"
	"log"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

func ExampleParse() {
	m, err := syntax.Parse("k.hsail", `module &m:1:0:$full:$large:$default;
		kernel &k(kernarg_f32 %x) {
			ld_kernarg_f32 $s0, [%x];
			cvt_neari_sat_u8_f32 $s0, $s0;
		};`)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range m.Statements[0].(*syntax.Function).Body {
		in := s.(*syntax.Instruction)
		fmt.Println(in.Line, in.Opcode, in.Type, len(in.Operands))
	}
	// Output:
	// 3 ld f32 2
	// 4 cvt u8 2
}
