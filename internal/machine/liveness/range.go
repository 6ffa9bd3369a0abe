package liveness

import (
	"cmp"
	"slices"
	"sort"
)

// Point is a program point: entry i of the code reads at 2i, and writes at 2i+1.
type Point = int32

// Segment is the points from From on, up to and without To.
type Segment struct{ From, To Point }

// Range is a live range: segments in order.
type Range []Segment

// Overlaps reports whether two ranges have a point in common.
func (r Range) Overlaps(other Range) bool {
	for len(r) > 0 && len(other) > 0 {
		switch {
		case r[0].To <= other[0].From:
			r = r[1:]
		case other[0].To <= r[0].From:
			other = other[1:]
		default:
			return true
		}
	}
	return false
}

// Has reports whether a point is in the range.
func (r Range) Has(at Point) bool {
	i := sort.Search(len(r), func(i int) bool { return r[i].To > at })
	return i < len(r) && r[i].From <= at
}

// normalized sorts segments in place, and joins those that meet.
func (r Range) normalized() Range {
	slices.SortFunc(r, func(x, y Segment) int { return cmp.Compare(x.From, y.From) })
	joined := r[:0]
	for _, s := range r {
		if n := len(joined); n > 0 && joined[n-1].To >= s.From {
			joined[n-1].To = max(joined[n-1].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// extended adds a segment to the range that starts at r[start].
func (r Range) extended(start int, s Segment) Range {
	if n := len(r); n > start && r[n-1].To >= s.From {
		r[n-1].To = max(r[n-1].To, s.To)
	} else if s.To > s.From {
		return append(r, s)
	}
	return r
}
