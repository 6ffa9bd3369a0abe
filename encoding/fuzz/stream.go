package fuzz

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/engine"
)

// Stream yields legal instructions without end. The same seed gives the same instructions on any machine, but
// another release of this library can give others.
func (g *Generator) Stream(seed uint64) iter.Seq[encoding.Raw] {
	return func(yield func(encoding.Raw) bool) {
		for s := g.newStream(seed); ; {
			if _, r := s.next(); !yield(encoding.Raw(r)) {
				return
			}
		}
	}
}

// random is SplitMix64. It is spelled out because it must inline, and not change with Go's release.
type random uint64

func (r *random) next() uint64 {
	*r += engine.Golden
	return engine.Mix(uint64(*r))
}

func (r *random) below(n int) int {
	hi, _ := bits.Mul64(r.next(), uint64(n))
	return int(hi)
}

// stream deals the schedule like a pack of cards, again and again.
type stream struct {
	random random
	deck   []*engine.Form
	dealt  int
	picks  engine.Picks
}

func (g *Generator) newStream(seed uint64) *stream {
	return &stream{random: random(engine.Mix(seed)), deck: slices.Clone(g.schedule)}
}

func (s *stream) next() (*engine.Form, engine.Raw) {
	if s.dealt == len(s.deck) {
		s.dealt = 0
	}
	rest := s.deck[s.dealt:]
	i := s.random.below(len(rest))
	rest[0], rest[i] = rest[i], rest[0]
	s.dealt++
	form := rest[0]
	for i := range form.NumPicks() {
		s.picks[i] = s.random.next()
	}
	return form, form.Build(&s.picks)
}
