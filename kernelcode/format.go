package kernelcode

import (
	"errors"
	"fmt"
	"strconv"
)

// The directives around a block.
const (
	// BlockStart opens the text form of an [AMDKernelCode].
	BlockStart = ".amd_kernel_code_t"
	// BlockEnd closes it.
	BlockEnd = ".end_amd_kernel_code_t"
)

// ErrNoKey is the cause of an error about set bits that a .amd_kernel_code_t block cannot express.
var ErrNoKey = errors.New("a " + BlockStart + " block has no key for them")

// AppendBlock appends the header's .amd_kernel_code_t block to dst, as llvm-mc prints it.
//
// A block has no key for reserved bits, nor for a few fields, such as ControlDirectives and Bulky.
// If one of those is set, AppendBlock returns dst as it was and [ErrNoKey]: use [AMDKernelCode.String]
// to show such a header, and [AMDKernelCode.MarshalBinary] to keep it.
func (k AMDKernelCode) AppendBlock(dst []byte) ([]byte, error) {
	b := k.image()
	for offset, set := range b.withoutKeys() {
		if set != 0 {
			return dst, fmt.Errorf("bits %#02x of the header's byte %#02x are set: %w", set, offset, ErrNoKey)
		}
	}
	return append(b.appendKeys(dst), "\t"+BlockEnd+"\n"...), nil
}

// String returns the header's .amd_kernel_code_t block. Set bits that have no key appear as comments.
func (k AMDKernelCode) String() string {
	b := k.image()
	text := b.appendKeys(nil)
	for offset, set := range b.withoutKeys() {
		if set != 0 {
			text = fmt.Appendf(text, "\t\t// no key for bits %#02x of byte %#02x\n", set, offset)
		}
	}
	return string(text) + "\t" + BlockEnd + "\n"
}

// appendKeys appends all of the block but its last line.
func (b *image) appendKeys(dst []byte) []byte {
	dst = append(dst, "\t"+BlockStart+"\n"...)
	for i := range keys {
		key := &keys[i]
		dst = append(dst, "\t\t"...)
		dst = append(dst, key.name...)
		dst = append(dst, " = "...)
		if value := key.get(b); key.kind == signed {
			dst = strconv.AppendInt(dst, value, 10)
		} else {
			dst = strconv.AppendUint(dst, uint64(value), 10)
		}
		dst = append(dst, '\n')
	}
	return dst
}

// withoutKeys returns the bits of b that no key stands for.
func (b *image) withoutKeys() image {
	rest := *b
	for i := range keys {
		keys[i].store(&rest, 0)
	}
	return rest
}
