package spec

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// Processor is one of AMD's processors.
type Processor struct {
	Name                   string
	OtherNames             []string
	ID                     uint8
	Major, Minor, Stepping uint8
}

// Feature is an ability that some processors have.
type Feature struct {
	Name, Doc string
	Where     Variants
}

// Variant is a processor at one wave size: twice its index in Spec.Processors, plus 1 for wave64.
type Variant int

// Processor returns the index of the variant's processor.
func (v Variant) Processor() int { return int(v / 2) }

// IsWave64 reports whether the variant's waves have 64 lanes.
func (v Variant) IsWave64() bool { return v&1 == 1 }

// Variants is a set of variants.
type Variants [4]uint64

const maxProcessors = len(Variants{}) * 64 / 2

// Has reports whether v is in the set.
func (s Variants) Has(v Variant) bool { return s[v/64]>>(v%64)&1 != 0 }

// With returns the set with v added.
func (s Variants) With(v Variant) Variants {
	s[v/64] |= 1 << (v % 64)
	return s
}

// And returns the intersection.
func (s Variants) And(t Variants) Variants { return s.Without(s.Without(t)) }

// Or returns the union.
func (s Variants) Or(t Variants) Variants {
	return Variants{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

// Without returns the difference.
func (s Variants) Without(t Variants) Variants {
	return Variants{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

// IsEmpty reports whether the set has no variant.
func (s Variants) IsEmpty() bool { return s == Variants{} }

// Each yields the variants in order.
func (s Variants) Each() iter.Seq[Variant] {
	return func(yield func(Variant) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Variant(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// First returns the first variant, or 0 if there is none.
func (s Variants) First() Variant {
	for v := range s.Each() {
		return v
	}
	return 0
}

// All returns every processor at both wave sizes, whether it has them or not.
func (s *Spec) All() Variants { return span(0, Variant(2*len(s.Processors)-1)) }

// Wave64 returns every processor at wave64.
func (s *Spec) Wave64() Variants {
	const odd = 0xaaaaaaaaaaaaaaaa
	return s.All().And(Variants{odd, odd, odd, odd})
}

func span(first, last Variant) Variants {
	var set Variants
	for v := first; v <= last; v++ {
		set = set.With(v)
	}
	return set
}

func (s *Spec) addProcessor(name string, words []string) error {
	p := Processor{Name: name, OtherNames: words[min(2, len(words)):]}
	if _, err := fmt.Sscanf(strings.Join(words, " "), "%d.%d.%d id=%d", &p.Major, &p.Minor, &p.Stepping, &p.ID); err != nil {
		return fmt.Errorf("a processor needs MAJOR.MINOR.STEPPING and id=N: %w", err)
	}
	if len(s.Processors) == maxProcessors {
		return errors.New("too many processors")
	}
	s.Processors = append(s.Processors, p)
	return nil
}

func (s *Spec) addFeature(line Line) error {
	if line.Words[0] != "feature" || len(line.Words) < 4 {
		return errors.New("expected: feature NAME SET DESCRIPTION")
	}
	where, err := s.variants(line.Words[2], 0)
	s.Features = append(s.Features, Feature{line.Words[1], strings.Join(line.Words[3:], " "), where})
	return err
}

// variants evaluates a set of processors.
func (s *Spec) variants(expr string, depth int) (Variants, error) {
	var set Variants
	if strings.HasPrefix(expr, "!") {
		set = s.All()
	}
	for term := range strings.SplitSeq(expr, ",") {
		term, excluded := strings.CutPrefix(term, "!")
		part, err := s.term(term, depth)
		if err != nil {
			return set, err
		}
		if excluded {
			set = set.Without(part)
		} else {
			set = set.Or(part)
		}
	}
	return set, nil
}

func (s *Spec) term(term string, depth int) (Variants, error) {
	from, to, isRange := strings.Cut(term, "..")
	from, isOpen := strings.CutSuffix(from, "+")
	first, err := s.named(from, depth)
	last := s.All()
	if isRange && err == nil {
		last, err = s.named(to, depth)
	}
	if err != nil || !isRange && !isOpen {
		return first, err
	}
	var end Variant
	for v := range last.Each() {
		end = v
	}
	return span(first.First(), end), nil
}

func (s *Spec) named(name string, depth int) (Variants, error) {
	if i := slices.IndexFunc(s.Processors, func(p Processor) bool { return p.Name == name }); i >= 0 {
		return span(Variant(2*i), Variant(2*i+1)), nil
	}
	switch name {
	case "wave32":
		return s.All().Without(s.Wave64()), nil
	case "wave64":
		return s.Wave64(), nil
	}
	line, ok := s.sets[name]
	if !ok {
		return Variants{}, fmt.Errorf("no processor or set is named %q", name)
	}
	if depth > maxDepth {
		return Variants{}, errTooDeep
	}
	return s.variants(line.Words[0], depth+1)
}
