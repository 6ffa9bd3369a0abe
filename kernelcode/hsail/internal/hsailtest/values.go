package hsailtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// shape returns the bits of a type's element, and the number of elements.
func shape(t string) (bits, lanes int) {
	size, count, _ := strings.Cut(t[1:], "x")
	bits, _ = strconv.Atoi(size)
	lanes, _ = strconv.Atoi(count)
	return bits, max(lanes, 1)
}

// registerBits returns the size of the register that holds a type.
func registerBits(t string) int {
	if bits, lanes := shape(t); bits > 1 {
		return max(bits*lanes, 32)
	}
	return 1
}

// Register returns the register of a number that holds a type.
func Register(t string, n int) string {
	return map[int]string{1: "$c", 32: "$s", 64: "$d", 128: "$q"}[registerBits(t)] + strconv.Itoa(n)
}

// Constant spells a value of a type.
func Constant(t string, low, high uint64) string {
	bits, lanes := shape(t)
	switch {
	case t == "b128":
		return Constant("u64x2", low, high)
	case lanes > 1:
		elements := make([]string, lanes)
		for i := range elements {
			elements[lanes-1-i] = Constant(t[:1]+strconv.Itoa(bits), [...]uint64{low, high}[i*bits/64]>>(i*bits%64), 0)
		}
		return t + "(" + strings.Join(elements, ", ") + ")"
	}
	if low &= math.MaxUint64 >> (64 - bits); t[0] == 'f' {
		return fmt.Sprintf("0%c%0*x", "HFD"[bits/32], bits/4, low)
	}
	return fmt.Sprintf("%#x", low)
}

// Value returns the bits of a register that holds a type. The values that break things are frequent.
func Value(r *rand.Rand, t string) (low, high uint64) {
	bits, lanes := shape(t)
	if t == "b128" {
		bits, lanes = 64, 2
	}
	words := [2]uint64{r.Uint64(), r.Uint64()}
	for i := range lanes {
		v, mask := integerValue(r, bits), uint64(math.MaxUint64)>>(64-bits)
		if t[0] == 'f' {
			v = floatValue(r, bits)
		}
		word, shift := &words[i*bits/64], i*bits%64
		*word = *word&^(mask<<shift) | v&mask<<shift
	}
	return words[0], words[1]
}

func integerValue(r *rand.Rand, bits int) uint64 {
	nearby := uint64(r.IntN(3) - 1)
	switch r.IntN(8) {
	case 0:
		return nearby
	case 1:
		return 1<<(bits-1) + nearby
	case 2:
		return 1<<r.IntN(bits) + nearby
	case 3:
		return uint64(r.IntN(70))
	case 4:
		return r.Uint64() >> r.IntN(64)
	case 5:
		return -(r.Uint64() >> r.IntN(64))
	case 6: // a tie, or nearly, when it becomes a float
		top := r.IntN(bits)
		return 1<<top | uint64(r.IntN(4))<<top>>[...]int{11, 24, 53}[r.IntN(3)] + nearby
	}
	return r.Uint64()
}

func floatValue(r *rand.Rand, bits int) uint64 {
	places := map[int]int{16: 10, 32: 23, 64: 52}[bits]
	top := 1<<(bits-1-places) - 1
	bias := top / 2
	fraction := [...]uint64{0, 0, 1, math.MaxUint64, r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64() << r.IntN(places)}[r.IntN(8)]
	exponent := [...]int{
		0, r.IntN(3), top - r.IntN(2), r.IntN(top), bias - 2 + r.IntN(5), bias - 2 + r.IntN(5), bias + r.IntN(66),
		bias + [...]int{7, 8, 15, 16, 31, 32, 63, 64, -14, -24, -126, -149, 127}[r.IntN(13)] - r.IntN(2),
	}[r.IntN(8)]
	return r.Uint64()&1<<(bits-1) | uint64(min(max(exponent, 0), top))<<places | fraction&(1<<places-1)
}
