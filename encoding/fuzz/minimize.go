package fuzz

import (
	"bytes"
	"context"
	"slices"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/engine"
)

func plainest(form *engine.Form) encoding.Raw { return encoding.Raw(form.Plainest()) }

// shrinker moves a hit towards the plainest instruction of its form, one set of bits at a time.
type shrinker struct {
	best  *hit
	form  *engine.Form
	goal  []byte
	masks [][]byte // the steps that are left
}

func (r *run) newShrinker(h *hit) *shrinker {
	s := &shrinker{best: h, form: h.form, goal: make([]byte, encoding.MaxSize)}
	if decoded, err := encoding.DecodeRaw(h.target(), h.code); err == nil && r.generator.anyFormOf(decoded) != nil {
		s.form = r.generator.anyFormOf(decoded) // a flipped bit can have changed it
	}
	plainest(s.form).Append(s.goal[:0])
	fields := s.form.FieldMasks()
	s.masks = append([][]byte{bytes.Repeat([]byte{0xff}, encoding.MaxSize)}, fields...)
	if h.got.failure != nil { // each step can cost a crash
		return s
	}
	for bit := 8*len(h.code) - 1; bit >= 0; bit-- {
		mask := make([]byte, encoding.MaxSize)
		mask[bit/8] = 1 << (bit % 8)
		s.masks = append(s.masks, mask)
	}
	s.masks = append(s.masks, fields...) // some could not change before others had
	return s
}

// next returns the next input to try, or nil at the end: a simpler one with the same flaw or with none. A crash may
// also lose one flaw and show another.
func (s *shrinker) next() *probe {
	for len(s.masks) > 0 {
		code := make([]byte, encoding.MaxSize)
		copy(code, s.best.code)
		before := slices.Clone(code)
		for i, mask := range s.masks[0] {
			code[i] ^= (code[i] ^ s.goal[i]) & mask
		}
		if s.masks = s.masks[1:]; bytes.Equal(code, before) {
			continue
		}
		switch p := s.probeOf(code); {
		case p == nil || p.ops != s.best.ops || p.input() == s.best.input():
		case p.flaw == s.best.flaw, p.flaw == "" && s.best.kind.fitsLegal(), s.best.got.failure != nil && s.best.flaw != "":
			return p
		}
	}
	return nil
}

// probeOf returns the input that is to code what the best is to its own bytes, or nil. code has the greatest size.
func (s *shrinker) probeOf(code []byte) *probe {
	best := s.best
	decoded, err := encoding.DecodeRaw(best.target(), code)
	if _, before := encoding.DecodeRaw(best.target(), best.code); before != nil && best.direction == Disassembler {
		return bytesProbe(s.form, code[:len(best.code)])
	}
	switch {
	case best.field != "" && err == nil:
		const tries = 32
		source, _ := encoding.DecodeRaw(best.target(), best.code)
		place := changedOperand(source, best.text)
		for dice := range random(tries) {
			if text, field := outOfRange(decoded, &dice); text != "" && field == best.field && changedOperand(decoded, text) == place {
				return textProbe(s.form, decoded.Append(nil), text, field)
			}
		}
	case err == nil && best.direction == Disassembler:
		return bytesProbe(s.form, code)
	case err == nil:
		return textProbe(s.form, decoded.Append(nil), decoded.String(), "")
	case best.direction == Assembler && best.field == "" && bytesProbe(s.form, code).flaw == best.flaw:
		misplaced := encoding.Raw(s.form.Read(code))
		return textProbe(s.form, misplaced.Append(nil), misplaced.String(), "")
	}
	return nil
}

// fitsLegal reports whether a generated instruction can give a finding of this kind.
func (k Kind) fitsLegal() bool { return k != AcceptsIllegal && k != DropsBits }

// minimize returns for each hit the simplest that it finds of the same kind and effect.
func (r *run) minimize(ctx context.Context, hits []*hit) ([]*hit, error) {
	const perBatch = 1024
	var (
		shrinkers []*shrinker
		batches   [][]*shrinker
	)
	together := map[Direction][]*shrinker{}
	for _, h := range hits {
		s := r.newShrinker(h)
		if shrinkers = append(shrinkers, s); h.got.failure != nil {
			batches = append(batches, []*shrinker{s})
		} else {
			together[h.direction] = append(together[h.direction], s)
		}
	}
	for _, direction := range directions {
		batches = slices.AppendSeq(batches, slices.Chunk(together[direction], perBatch))
	}
	err := inParallel(ctx, r.Jobs, batches, r.shrink)
	minimal := make([]*hit, len(hits))
	for i, s := range shrinkers {
		minimal[i] = s.best
	}
	return minimal, err
}

// shrink takes the steps of several shrinkers together, since to start a tool costs more than its answers do.
func (r *run) shrink(ctx context.Context, active []*shrinker) error {
	for len(active) > 0 {
		var (
			probes []*probe
			asking []*shrinker
		)
		for _, s := range active {
			if p := s.next(); p != nil {
				probes, asking = append(probes, p), append(asking, s)
			}
		}
		e, err := r.examine(ctx, probes, nil)
		if err != nil {
			return err
		}
		for i, h := range e.hits {
			if s := asking[i]; h != nil && h.kind == s.best.kind && h.effect == s.best.effect {
				s.best = h
			}
		}
		active = asking
	}
	return nil
}
