package encoding

import (
	"unsafe"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/operand"
)

// fieldsOf returns the address of the struct in x, to be read only. A type switch would copy the struct, and waiting for
// that copy is a seventh of the time that encoding takes.
func fieldsOf(x Instruction) unsafe.Pointer {
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&x))[1] //nolint:gosec // an interface is a type and then a pointer to its value
}

func public(v value.Value) operand.Any { return operand.Any{Value: operand.Value(v)} }

func isSet[T comparable](field T) bool {
	var zero T
	return field != zero
}
