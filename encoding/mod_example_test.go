package encoding_test

import (
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
)

func ExampleWaitcnt() {
	// Wait for every load, and until at most one LDS or scalar access is outstanding.
	wait := encoding.Waitcnt{VM: encoding.AtMost(0), LGKM: encoding.AtMost(1)}
	fmt.Println(wait)
	fmt.Println(wait.LGKM.Limit())
	fmt.Println(wait.Exp.Limit())
	// Output:
	// vmcnt(0) lgkmcnt(1)
	// 1 true
	// 0 false
}

func ExampleDPPCtrl() {
	ctrl := encoding.RowShr(4)
	fmt.Println(ctrl, ctrl.Mode(), ctrl.Arg())
	fmt.Printf("%#v\n", encoding.QuadPerm(1, 0, 3, 2))
	// Output:
	// row_shr:4 RowShr 4
	// encoding.QuadPerm(1, 0, 3, 2)
}

func ExampleSwizzle() {
	swap := encoding.SwizzleSwap(16)
	fmt.Println(swap)
	fmt.Println(swap.Masks())
	// Output:
	// swizzle(SWAP,16)
	// 31 0 16
}
