// Package reuse helps a pass to keep its slices, and its answers about single instructions, for the next kernel.
// For a small kernel, allocating and collecting the slices would be a quarter of the work.
package reuse

import "slices"

// Emptied returns no elements, in the memory of s if that has room for n.
func Emptied[T any](s []T, n int) []T { return slices.Grow(s[:0], n) }

// Zeroed returns n zero elements, in the memory of s if that has room.
func Zeroed[T any](s []T, n int) []T {
	s = Emptied(s, n)[:n]
	clear(s)
	return s
}

// Copied returns the elements of from, in the memory of s if that has room.
func Copied[T any](s, from []T) []T { return append(s[:0], from...) }

// Grown returns s with room for n more. It doubles: append grows a long slice by a quarter, and so copies it five times over.
func Grown[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return append(make([]T, 0, 2*len(s)+n), s...)
	}
	return s
}

// Next appends a zero element, and returns it. Filling that in saves the copy of one that is built elsewhere.
func Next[T any](s *[]T) *T {
	if len(*s) == cap(*s) {
		*s = Grown(*s, 1)
	}
	*s = (*s)[:len(*s)+1]
	next := &(*s)[len(*s)-1]
	*next = *new(T)
	return next
}
