// Package table holds the generated instruction tables and the ways into them.
// All of it is static data: nothing runs at start-up.
package table

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// SetOf returns the instruction set of a target, or nil if the target is invalid.
func SetOf(t arch.Target) *layout.Set {
	if int(t) < len(setsByTarget) {
		if i := uint(setsByTarget[t]) - 1; i < uint(len(sets)) {
			return &sets[i]
		}
	}
	return nil
}

// BitOf returns the Bit of a valid target's set.
func BitOf(t arch.Target) uint64 { return 1 << ((setsByTarget[t%arch.NumTargets] - 1) % 64) }

// Entry returns the entry with the given number.
func Entry(i uint16) *layout.Entry { return (*layout.Entry)(&Entries[i]) }

// EntriesOf returns the numbers of an operation's entries in a set's generation, from first to before last.
// The caller tests whether each is in the set itself.
func EntriesOf(set *layout.Set, op uint16) (first, last uint16) {
	if int(op) >= len(firsts) || firsts[op][set.Number] == 0 {
		return 0, 0
	}
	return firsts[op][set.Number], ends[op][set.Gen]
}

// FirstOf returns the number of an operation's first entry for a target, or 0. It is quicker than SetOf and EntriesOf.
func FirstOf(t arch.Target, op uint16) uint16 {
	if int(t) < len(setsByTarget) && int(op) < len(firsts) {
		if i := uint(setsByTarget[t]) - 1; i < uint(len(sets)) {
			return firsts[op][i]
		}
	}
	return 0
}

// All yields the numbers of a set's entries in rising order, which is that of their operations.
func All(set *layout.Set) iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		for op := range uint16(len(ends)) {
			for i, last := EntriesOf(set, op); i < last; i++ {
				if Entries[i].Sets&set.Bit != 0 && !yield(i) {
					return
				}
			}
		}
	}
}

// OperandAt returns the operand of a slot.
func OperandAt(s *layout.Slot) *layout.Operand { return &operands[s.Operand] }

// TextAt returns an element of the table of operands; see layout.TextSize.
func TextAt(i uint32) *[layout.TextSize]byte { return &texts[i] }

// SpecialAt returns the special register that has a scalar code, if there is one.
func SpecialAt(gen arch.Gen, code uint32) value.SpecialID {
	return value.SpecialID(specialsByCode[gen][code])
}

// Find returns what a mnemonic stands for on any target, and the suffix that ends it, if one does.
// It takes any letter case.
func Find(text string) ([]layout.Meaning, layout.Suffix) {
	if meanings, suffix := findExactly(text); meanings != nil {
		return meanings, suffix
	}
	return findExactly(strings.ToLower(text))
}

func findExactly(text string) ([]layout.Meaning, layout.Suffix) {
	name, suffix := cutSuffix(text)
	words := layout.WordsOf(name)
	for slot := layout.Hash(words[0], words[1], words[2]); mnemonicHash[slot] != 0; slot = (slot + 1) % layout.HashSize {
		if m := &Mnemonics[mnemonicHash[slot]]; m.Text == name {
			return Meanings[m.First:m.Last], suffix
		}
	}
	return nil, 0
}

// FindWords returns the mnemonic that starts with these Words and has this length, or nil.
func FindWords(a, b, c uint64, length int) *layout.Mnemonic {
	for slot := layout.Hash(a, b, c); mnemonicHash[slot] != 0; slot = (slot + 1) % layout.HashSize {
		if m := &Mnemonics[mnemonicHash[slot]]; m.Words[0] == a && m.Words[1] == b && m.Words[2] == c && len(m.Text) == length {
			return m
		}
	}
	return nil
}

func cutSuffix(text string) (string, layout.Suffix) {
	for _, suffix := range &layout.Suffixes {
		end := suffix.String()
		if n := len(text) - len(end); n > 1 && text[n+1] == end[1] && text[n:] == end {
			return text[:n], suffix
		}
	}
	return text, 0
}

// Processors names the processors, but for the generic ones, whose instruction sets are among sets.
func Processors(sets uint64) string {
	const longestList = 4
	var names, run []string
	endRun := func() {
		if len(run) > longestList {
			run = []string{run[0] + " to " + run[len(run)-1]}
		}
		names, run = append(names, run...), nil
	}
	cpus := slices.SortedFunc(slices.Values(arch.CPUs[:]), func(a, b arch.CPU) int {
		return cmp.Or(cmp.Compare(a.Gen, b.Gen), cmp.Compare(a.Minor, b.Minor), cmp.Compare(orderOf(&a), orderOf(&b)))
	})
	for _, cpu := range cpus {
		switch t := arch.Target(cpu.ID); {
		case cpu.Has(arch.Generic) || !cpu.HasTables():
		case SetOf(t).Bit&sets != 0:
			run = append(run, t.String())
		default:
			endRun()
		}
	}
	endRun()
	return strings.Join(names, ", ")
}

// orderOf places a processor among those of its version. The IDs of gfx90x follow their abilities, and others' their age.
func orderOf(cpu *arch.CPU) uint8 {
	if cpu.Gen == arch.GFX9 && cpu.Minor == 0 {
		return cpu.ID
	}
	return cpu.Stepping
}
