package emulator

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/isa"
)

// A Profile has what each instruction did in one or more runs. The zero Profile is empty. Package profile writes one for pprof.
type Profile struct {
	// Samples has one for each instruction that has run, by address. Each run appends its own.
	Samples []Sample
}

// A Sample counts what one instruction did in one run. It says nothing about time.
type Sample struct {
	Kernel string
	Place
	// Function, File and Line are its source: the Go code that emitted it, or else what the object's symbols and
	// line table say. File is empty if that is not known.
	Function, File string
	Line           int

	// Runs is how often a wave ran it, and Lanes the sum of the active lanes if it is a vector instruction.
	Runs, Lanes uint64
	// BankConflicts is the number of extra passes through LDS, which are needed when lanes reach different words of
	// one bank.
	BankConflicts uint64
	// CacheLines is the number of cache lines of global memory that it touched, summed over the times that it ran.
	CacheLines uint64
}

// A tally is the counts of an instruction.
type tally struct{ runs, lanes, conflicts, lines uint64 }

func (w *wave) profileRun(n *node) {
	if int(n.id) >= len(w.tallies) {
		w.tallies = append(w.tallies, make([]tally, int(n.id)+1-len(w.tallies))...)
	}
	t := &w.tallies[n.id]
	if t.runs++; !n.unit.IsScalarALU() && n.unit != layout.SMEM {
		t.lanes += uint64(bits.OnesCount64(w.exec()))
	}
	w.lines = w.lines[:0]
}

func (w *wave) profileAccess(size int, active uint64) {
	t := &w.tallies[w.at.id]
	if inLDS(w.addresses[lowest(active)]) {
		t.conflicts += w.bankConflicts(size, active)
		return
	}
	lineSize, before := uint64(64), len(w.lines)
	if cpu := arch.Target(w.target).CPU(); w.at.unit != layout.SMEM && (cpu.IsCDNA3() || cpu.Gen >= arch.GFX10) {
		lineSize = 128
	}
	for m := active; m != 0; m &= m - 1 {
		address := w.addresses[lowest(m)]
		for line := address / lineSize; line <= (address+uint64(size)-1)/lineSize; line++ {
			w.lines = append(w.lines, line)
		}
	}
	slices.Sort(w.lines)
	w.lines = slices.Compact(w.lines)
	t.lines += uint64(len(w.lines) - before)
}

// bankConflicts takes the lanes in order, as many at a time as could move one word of each bank. Lanes that reach the
// same word share a pass.
func (w *wave) bankConflicts(size int, active uint64) (conflicts uint64) {
	const mostBanks = 64
	banks := uint32(32) // of RDNA's 64, a wave's compute unit has 32
	if w.target.Processor() == isa.GFX950 {
		banks = mostBanks
	}
	together := int(banks) >> bits.Len(uint(size-1)/4)
	var room [2 * mostBanks]uint32
	for first := 0; first < w.size; first += together {
		words := room[:0]
		for m := active & (lowBits(together) << first); m != 0; m &= m - 1 {
			offset := uint32(w.addresses[lowest(m)])
			for word := offset / 4; word <= (offset+uint32(size)-1)/4; word++ {
				words = append(words, word)
			}
		}
		slices.Sort(words)
		var passes [mostBanks]uint64
		for _, word := range slices.Compact(words) {
			passes[word%banks]++
		}
		conflicts += max(slices.Max(passes[:]), 1) - 1
	}
	return conflicts
}

func addTallies(to, from []tally) []tally {
	to = append(to, make([]tally, max(len(from)-len(to), 0))...)
	for i, t := range from {
		to[i] = tally{to[i].runs + t.runs, to[i].lanes + t.lanes, to[i].conflicts + t.conflicts, to[i].lines + t.lines}
	}
	return to
}

func (p *Profile) add(c *code, tallies []tally) {
	first := len(p.Samples)
	for id, t := range tallies {
		if t.runs == 0 {
			continue
		}
		s := Sample{Kernel: c.kernel.Name, Place: c.nodeByID(uint32(id)).place, Runs: t.runs, Lanes: t.lanes, BankConflicts: t.conflicts, CacheLines: t.lines}
		s.Function, s.File, s.Line = c.sourceLine(&s.Place)
		c.nameSource(&s.Place)
		p.Samples = append(p.Samples, s)
	}
	slices.SortFunc(p.Samples[first:], func(a, b Sample) int { return cmp.Compare(a.Address, b.Address) })
}
