package operand_test

import (
	"fmt"

	"github.com/amdgpu/amdgpu/operand"
)

func Example() {
	fmt.Println(operand.V(0), operand.SRange(4, 7), operand.VCC, operand.F32(1.5), operand.Int(-1))
	fmt.Println(operand.Neg(operand.Abs(operand.V(1))), operand.Hi(operand.V(2)))
	// Output:
	// v0 s[4:7] vcc 1.5 -1
	// -|v1| v2.h
}

func ExampleF16() {
	x := operand.F16(0.1)
	nearest, _ := x.Float()
	fmt.Printf("%#x %v\n", x.Bits(), nearest)
	// Output: 0x2e66 0.0999755859375
}

func ExampleValue_At() {
	fmt.Println(operand.VRange(4, 7).At(2), operand.EXEC.At(1))
	// Output: v6 exec_hi
}

func ExampleValue_Overlaps() {
	pair := operand.VRange(4, 5)
	fmt.Println(pair.Overlaps(operand.V(5)), pair.Overlaps(operand.A(5)), operand.VCC.Overlaps(operand.VCCLo))
	// Output: true false true
}

func ExampleValue_GoString() {
	fmt.Printf("%#v\n", operand.Neg(operand.SRange(2, 3)))
	// Output: operand.Neg(operand.SRange(2, 3))
}

func ExampleValue_Registers() {
	for r := range operand.VRange(4, 5).Registers() {
		fmt.Println(r)
	}
	// Output:
	// v4
	// v5
}
