// Package program turns a compiled code object into functions and blocks that can be inspected and edited, and writes
// it again. It is for profilers, instrumentation and binary rewriters.
//
// [Lift] reads the object. An [Inst] tells which registers are live and free before it, and its line in the source.
// [Inst.Before], [Inst.After], [Inst.Replace] and [Block.Prepend] take code that is written with a [jit.Builder], and
// [Program.Build] returns the new object. Kernels keep their arguments and their launch.
//
// # Inserted code
//
// Inserted code uses virtual registers, which get places that the kernel does not need just there. If there are too
// few, the kernel gets more registers or, at its limit, some are saved and restored.
//
// The kernel's own registers are the physical ones, such as operand.V(1) and operand.VCC. The code can read all of
// them. What it writes to a numbered one stays. SCC, VCC, EXEC and M0 get their old values back after it.
//
// The code runs in the lanes that are active in the kernel, which can be none: see [Once]. [jit.Builder.Return] ends
// it for a lane. It can have [jit.Data], which become variables of the object, but no arguments, ids, LDS or scratch
// memory of its own, and no Printf or Assert. Waits and wait states are added for it.
package program
