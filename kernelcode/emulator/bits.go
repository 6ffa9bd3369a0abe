package emulator

import (
	"math/bits"
	"slices"

	"golang.org/x/exp/constraints"
)

const allBits = 1<<32 - 1

func join(lo, hi uint32) uint64 { return uint64(lo) | uint64(hi)<<32 }

// lowBits returns a mask of n bits, or of all 64.
func lowBits(n int) uint64 { return 1<<uint(n) - 1 }

func bit32(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func bit64(b bool) uint64 { return uint64(bit32(b)) }

func has(mask uint64, lane int) bool { return mask>>(lane&63)&1 != 0 }

// lowest returns the lowest lane of a mask that is not 0.
func lowest(mask uint64) int { return bits.TrailingZeros64(mask) & 63 }

// signExtend extends the low width bits of v. A width of 0 gives 0.
func signExtend(v uint64, width int) int64 {
	if width == 0 {
		return 0
	}
	spare := max(64-width, 0)
	return int64(v<<spare) >> spare
}

// firstOne returns the number of the lowest set bit, or -1.
func firstOne(v uint64) uint32 {
	if v == 0 {
		return allBits
	}
	return uint32(bits.TrailingZeros64(v))
}

// leadingZeros counts the zeros above the highest set bit of a value of the given width, or returns -1 if it has none.
func leadingZeros(v uint64, width int) uint32 {
	if v &= lowBits(width); v == 0 {
		return allBits
	}
	return uint32(width - bits.Len64(v))
}

// leadingSigns counts the bits that equal the sign, from the top, or returns -1 if all do.
func leadingSigns(v int64, width int) uint32 { return leadingZeros(uint64(v^v>>63), width) }

func distance(a, b uint32) uint32 { return max(a, b) - min(a, b) }

func pick(condition bool, a, b uint64) uint64 {
	if condition {
		return a
	}
	return b
}

func alignUp[T constraints.Integer](n, align T) T { return (n + align - 1) / align * align }

// resize gives a buffer n elements, whatever they hold, and returns it.
func resize[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer
}

// fill sets every element of s to v, by copies of doubling length.
func fill[T any](s []T, v T) {
	if len(s) > 0 {
		s[0] = v
	}
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}
