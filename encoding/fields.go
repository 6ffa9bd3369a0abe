package encoding

import "unsafe"

// fieldsOf returns the address of the struct in x, to be read only. A type switch would copy the struct, and waiting for
// that copy is a seventh of the time that encoding takes.
func fieldsOf(x Instruction) unsafe.Pointer {
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&x))[1] //nolint:gosec // an interface is a type and then a pointer to its value
}
