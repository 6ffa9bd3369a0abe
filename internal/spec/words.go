package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Line is a line of a table, split at blanks.
type Line struct {
	Place string
	Words []string
}

func (l Line) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", l.Place, err)
}

func splitLines(file, text string) []Line {
	var lines []Line
	continued := false
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		line, more := strings.CutSuffix(strings.TrimSpace(line), `\`)
		words := strings.Fields(line)
		if continued {
			lines[len(lines)-1].Words = append(lines[len(lines)-1].Words, words...)
		} else if len(words) > 0 {
			lines = append(lines, Line{fmt.Sprintf("%s:%d", file, i+1), words})
		}
		continued = more && len(lines) > 0
	}
	return lines
}

// Word is a word of a table with the conditions under which it is there.
type Word struct {
	Text  string
	Where Variants
	Tags  [][]string // each a list of which one must apply or, after !, none
}

// Holds reports whether the word is there for variant v, given which tags apply.
func (w Word) Holds(v Variant, tagged func(string) bool) bool {
	if !w.Where.Has(v) {
		return false
	}
	for _, list := range w.Tags {
		found := slices.ContainsFunc(list, func(tag string) bool { return tagged(strings.TrimPrefix(tag, "!")) })
		if found == strings.HasPrefix(list[0], "!") {
			return false
		}
	}
	return true
}

func (w Word) under(outer Word) Word {
	return Word{w.Text, w.Where.And(outer.Where), slices.Concat(w.Tags, outer.Tags)}
}

// maxDepth bounds how deeply sets and defs refer to each other, which stops cycles.
const maxDepth = 8

var errTooDeep = errors.New("definitions refer to each other in a circle, or too deeply")

// words reads the conditions of texts and expands the defs among them.
func (s *Spec) words(texts []string, depth int) ([]Word, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var words []Word
	for _, text := range texts {
		parts := strings.Split(text, "@")
		word := Word{Text: parts[0], Where: s.All()}
		for _, condition := range parts[1:] {
			where, err := s.variants(condition, 0)
			if first := strings.TrimLeft(condition, "!"); err != nil && !strings.HasPrefix(first, "gfx") && first != "" {
				word.Tags = append(word.Tags, strings.Split(condition, ","))
				continue
			} else if err != nil {
				return nil, err
			}
			word.Where = word.Where.And(where)
		}
		name, isDef := strings.CutPrefix(word.Text, "$")
		if !isDef {
			words = append(words, word)
			continue
		}
		def, ok := s.defs[name]
		if !ok {
			return nil, fmt.Errorf("no def is named %s", name)
		}
		inner, err := s.words(def.Words, depth+1)
		if err != nil {
			return nil, err
		}
		for _, w := range inner {
			words = append(words, w.under(word))
		}
	}
	return words, nil
}

func splitAt(words []Word, separator string) [][]Word {
	parts := [][]Word{nil}
	for _, w := range words {
		if w.Text == separator {
			parts = append(parts, nil)
		} else {
			parts[len(parts)-1] = append(parts[len(parts)-1], w)
		}
	}
	return parts
}
