package fuzz

import (
	"slices"
	"strings"
)

// pattern is text in lower case, in which * stands for any bytes and ? for one. Brackets are common in assembly
// language, so they stand for themselves.
type pattern string

func newPattern(text string) pattern {
	text = strings.ToLower(oneLine(text))
	for strings.Contains(text, "**") {
		text = strings.ReplaceAll(text, "**", "*")
	}
	return pattern(text)
}

// matches reports whether the pattern matches any of the texts, in any letter case.
func (p pattern) matches(texts ...string) bool {
	if !strings.ContainsAny(string(p), "*?") {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.EqualFold(text, string(p)) })
	}
	return p == "*" || p.start().after(texts...).isMatch()
}

// progress is the places in a pattern to which some texts lead. With it, a pattern can be held against more
// texts than could be listed.
type progress struct {
	pattern pattern
	places  []int
}

func (p pattern) start() progress { return progress{p, []int{0}} }

func (a progress) or(b progress) progress {
	places := slices.Concat(a.places, b.places)
	slices.Sort(places)
	return progress{a.pattern, slices.Compact(places)}
}

// after returns where any one of the texts leads from a.
func (a progress) after(texts ...string) progress {
	var ends, places, next []int
	for _, text := range texts {
		text, places = strings.ToLower(text), append(places[:0], a.places...)
		for i := 0; i < len(text) && len(places) > 0; i++ {
			places, next = a.pattern.step(next[:0], places, text[i]), places
		}
		ends = append(ends, places...)
	}
	return progress{pattern: a.pattern}.or(progress{places: ends})
}

// step appends the places to which a byte leads from some others. Both are in order.
func (p pattern) step(to, from []int, c byte) []int {
	add := func(place int) {
		if len(to) == 0 || to[len(to)-1] < place {
			to = append(to, place)
		}
	}
	for _, place := range from {
		if place < len(p) && p[place] == '*' {
			to = to[:0] // whatever matches from an earlier place matches from the star
			add(place)
			place++
		}
		if place < len(p) && (p[place] == '?' || p[place] == c) {
			add(place + 1)
		}
	}
	return to
}

func (a progress) isMatch() bool {
	return slices.ContainsFunc(a.places, func(place int) bool { return a.pattern[place:] == "" || a.pattern[place:] == "*" })
}
