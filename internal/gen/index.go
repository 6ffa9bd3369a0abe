package main

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
)

// index is how decoding finds the entries of one generation.
type index struct {
	prefixes [512]layout.Prefix
	heads    []uint16
	ways     [][]int  // for each of the heads, the prefixes that lead to it
	places   []string // for each of the heads, its index as a constant expression
}

// prefixShift is how many bits of the first word lie below the prefix.
const prefixShift = 23

// buildIndex also links the entries that decoding tries in turn. Entry i has the number i+1.
func (m *model) buildIndex(gen arch.Gen) *index {
	x := &index{heads: []uint16{0}}
	var members []int
	for i, e := range m.entries {
		if e.gen == gen {
			members = append(members, i)
		}
	}

	// An entry has one successor, so chains that share an entry become one.
	leader := map[int]int{}
	var find func(int) int
	find = func(i int) int {
		if next, ok := leader[i]; ok && next != i {
			leader[i] = find(next)
			return leader[i]
		}
		return i
	}
	var previous []int
	for prefix := range x.prefixes {
		matching := slices.DeleteFunc(slices.Clone(members), func(i int) bool {
			e := m.entries[i]
			return (uint32(prefix)<<prefixShift^uint32(e.Bits))&uint32(e.Shape.Mask[0])>>prefixShift != 0
		})
		if len(matching) == 0 {
			continue
		} else if slices.Equal(matching, previous) && x.prefixes[prefix-1].Base != 0 {
			x.prefixes[prefix] = x.prefixes[prefix-1]
			continue
		}
		p := m.selector(matching)
		p.Base, previous = uint16(len(x.heads)), matching
		x.prefixes[prefix], x.heads = p, append(x.heads, make([]uint16, p.Mask+1)...)
		x.prefixes[prefix].Size = math.MaxUint16
		for _, i := range matching {
			x.prefixes[prefix].Size = min(x.prefixes[prefix].Size, uint16(m.entries[i].Shape.Size))
			head := &x.heads[p.Place(uint32(m.entries[i].Bits))]
			if *head == 0 {
				*head = uint16(i + 1)
			}
			leader[find(i)] = find(int(*head) - 1)
		}
	}
	x.ways = make([][]int, len(x.heads))
	for prefix, p := range x.prefixes {
		for place := range p.Mask + 1 {
			x.ways[p.Base+place] = append(x.ways[p.Base+place], prefix)
		}
	}
	chains := map[int][]int{}
	for _, i := range members {
		chains[find(i)] = append(chains[find(i)], i)
	}
	for _, chain := range chains {
		m.link(chain)
	}
	for i, head := range x.heads {
		if head != 0 {
			x.heads[i] = uint16(chains[find(int(head)-1)][0] + 1)
		}
	}
	return x
}

// ownHeads returns the entries of a layout.Set's Heads.
func (m *model) ownHeads(set uint64, x *index) []uint16 {
	heads := slices.Clone(x.heads)
	for i := range heads {
		for heads[i] != 0 && m.entries[heads[i]-1].Sets&set == 0 {
			heads[i] = m.entries[heads[i]-1].Next
		}
	}
	return heads
}

// screenAt returns the screen for an entry at a place among the heads, unless the way there can contradict the entry.
func (m *model) screenAt(x *index, place uint16, e *entry) (layout.Screen, bool) {
	known, word, mask := uint32(0), uint32(e.Bits), uint32(e.Shape.Mask[0])
	for _, prefix := range x.ways[place] {
		p := &x.prefixes[prefix]
		if (uint32(prefix)<<prefixShift^word)&mask>>prefixShift != 0 || p.Place(word) != place || p.Size != uint16(e.Shape.Size) {
			return layout.Screen{}, false
		}
		known = math.MaxUint32&^(1<<prefixShift-1) | uint32(p.Mask)<<p.Shift
	}
	return m.screenOf(e, uint64(known))
}

// numberScreens gives each head of each set its screen. Screens are numbered in the order of the entries, in which a
// new operation comes last.
func (m *model) numberScreens(indexes *[arch.NumGens]*index, w *literalWriter) [][]layout.Head {
	type head struct{ set, place int }
	heads, uses := make([][]layout.Head, len(m.sets)), make([][]head, len(m.entries)+1)
	for i, set := range m.sets {
		for place, entry := range m.ownHeads(1<<i, indexes[m.cpu(set.First()).Gen]) {
			heads[i], uses[entry] = append(heads[i], layout.Head(entry)<<16), append(uses[entry], head{i, place})
		}
	}
	numbers := map[layout.Screen]layout.Head{}
	number := func(s layout.Screen) layout.Head {
		if _, ok := numbers[s]; !ok {
			numbers[s] = layout.Head(w.place("Screens", "layout.Screen", w.text(reflect.ValueOf(s))))
		}
		return numbers[s]
	}
	none := layout.Sieve{Verdicts: intern(m.verdicts, layout.Verdicts{})}
	number(layout.Screen{Value: 1, Fields: [...]layout.Sieve{none, none, none, none}})
	for i, e := range m.entries {
		for _, h := range uses[i+1] {
			if screen, ok := m.screenAt(indexes[e.gen], uint16(h.place), e); ok {
				heads[h.set][h.place] |= number(screen)
			}
		}
	}
	return heads
}

// writeIndex writes the ways into the entries. A new operation adds to the end of each list, or changes one line of it.
func (m *model) writeIndex(f *file, w *literalWriter) {
	var indexes [arch.NumGens]*index
	for gen := arch.GFX6; gen <= arch.LastWithTables; gen++ {
		indexes[gen] = m.buildIndex(gen)
		indexes[gen].writePrefixes(f, gen)
	}
	heads := m.numberScreens(&indexes, w)
	var sets, setOf strings.Builder
	for i, set := range m.sets {
		gen := m.cpu(set.First()).Gen
		m.writeHeads(f, i, heads[i], indexes[gen])
		fmt.Fprintf(&sets, "{Bit: 1 << %d, Prefixes: &prefixes%d, Heads: heads%[1]d, Number: %[1]d, Gen: %[2]d},\n", i, gen)
		for v := range set.Each() {
			t := arch.Target(m.cpu(v).ID)
			if v.IsWave64() != t.IsWave64() {
				t |= arch.OtherWave
			}
			for settings := arch.Target(0); settings < arch.NumTargets; settings += arch.XNACKOn {
				if (t | settings).Valid() {
					fmt.Fprintf(&setOf, "%#04x: %d,\n", uint16(t|settings), i+1)
				}
			}
		}
	}
	f.printf("var sets = [%d]layout.Set{\n%s}\n", len(m.sets), &sets)
	f.printf("// setsByTarget counts the sets from 1.\nvar setsByTarget = [%d]uint8{\n%s}\n", arch.NumTargets, &setOf)
	m.writeFirsts(f)
	m.writeEnds(f)
}

// writePrefixes names each block of heads by a constant, so that the compiler moves the others when one grows.
func (x *index) writePrefixes(f *file, gen arch.Gen) {
	x.places = []string{""}
	var prefixes strings.Builder
	next := "1"
	f.printf("const (")
	for i, p := range x.prefixes {
		if int(p.Base) == len(x.places) {
			name := fmt.Sprintf("g%dp%03d", gen, i)
			f.printf("%s = %s", name, next)
			next = fmt.Sprintf("%s + %d", name, p.Mask+1)
			x.places = append(x.places, name)
			for n := range p.Mask {
				x.places = append(x.places, fmt.Sprintf("%s + %d", name, n+1))
			}
		}
		if p.Base != 0 {
			fmt.Fprintf(&prefixes, "{Base: %s, Mask: %d, Shift: %d, Size: %d},", x.places[p.Base], p.Mask, p.Shift, p.Size)
		} else {
			prefixes.WriteString("{},")
		}
		if i%4 == 3 {
			prefixes.WriteString("\n")
		}
	}
	f.printf("g%dsize = %s\n)\n", gen, next)
	f.printf("var prefixes%d = [512]layout.Prefix{\n%s}\n", gen, strings.NewReplacer(", Mask: 0", "", ", Shift: 0", "").Replace(prefixes.String()))
}

// writeHeads writes a layout.Set's Heads. A line holds the places that lead to a few operations of neighbouring numbers.
func (m *model) writeHeads(f *file, set int, heads []layout.Head, x *index) {
	const opsPerLine = 16
	lines := make([][]int, len(m.ops)/opsPerLine+1)
	for place, head := range heads {
		if head != 0 {
			line := &lines[m.entries[head.Entry()-1].Op/opsPerLine]
			*line = append(*line, place)
		}
	}
	f.printf("var heads%d = []layout.Head{\ng%dsize: 0,", set, m.cpu(m.sets[set].First()).Gen)
	for _, line := range lines {
		for i, place := range line {
			if i == 0 || place != line[i-1]+1 {
				f.WriteString(x.places[place] + ": ")
			}
			fmt.Fprintf(f, "%#x,", heads[place])
		}
		if len(line) > 0 {
			f.printf("")
		}
	}
	f.printf("}\n")
}

// entriesFrom returns the number of the first entry that is not before those of an operation in a generation.
func (m *model) entriesFrom(op int, gen arch.Gen) uint16 {
	i, _ := slices.BinarySearchFunc(m.entries, op, func(e *entry, op int) int {
		return cmp.Or(cmp.Compare(int(e.Op), op), cmp.Compare(e.gen, gen))
	})
	return uint16(i + 1)
}

func (m *model) writeFirsts(f *file) {
	f.printf("// firsts has, for each operation, its first entry in each set, or 0.\nvar firsts = [...][%d]uint16{", len(m.sets))
	for op := range m.ops {
		row := make([]uint16, len(m.sets))
		for number := m.entriesFrom(op+1, 0) - 1; number >= m.entriesFrom(op, 0); number-- {
			for set := range row {
				if m.entries[number-1].Sets&(1<<set) != 0 {
					row[set] = number
				}
			}
		}
		f.printf("{%s},", joinNumbers(row))
	}
	f.printf("}\n")
}

func (m *model) writeEnds(f *file) {
	f.printf("// ends has, for each operation, the end of its entries in each generation.\nvar ends = [...][%d]uint16{", arch.NumGens)
	for op := range m.ops {
		var row []uint16
		for gen := range arch.Gen(arch.NumGens) {
			row = append(row, m.entriesFrom(op, gen+1))
		}
		f.printf("{%s},", joinNumbers(row))
	}
	f.printf("}")
}

// selector picks the run of bits below the prefix that all the entries fix and that best tells them apart. It takes
// eight bits even if no opcode uses them all yet, so that a new operation changes the screen of no other.
func (m *model) selector(entries []int) layout.Prefix {
	const longest, spare = 10, 1<<8 - 1
	common, differing := uint32(1)<<prefixShift-1, uint32(0)
	for _, i := range entries {
		common &= uint32(m.entries[i].Shape.Mask[0])
		differing |= uint32(m.entries[i].Bits ^ m.entries[entries[0]].Bits)
	}
	var best layout.Prefix
	most := 0
	for shift := range prefixShift {
		run := uint32(1)<<min(bits.TrailingZeros32(^(common>>shift)), longest) - 1
		useful := differing >> shift & run
		if n := bits.OnesCount32(useful); useful&1 == 1 && n > most {
			best, most = layout.Prefix{Shift: uint8(shift), Mask: uint16(run&spare | (1<<bits.Len32(useful) - 1))}, n
		}
	}
	return best
}

// link orders a chain. The usual forms come first, unless they could take the bits of a form that fixes more.
func (m *model) link(chain []int) {
	fixedBits := func(i int) int {
		mask := m.entries[i].Shape.Mask
		return bits.OnesCount64(mask[0]) + bits.OnesCount64(mask[1]) + bits.OnesCount64(mask[2])
	}
	slices.SortStableFunc(chain, func(a, b int) int {
		return cmp.Or(cmp.Compare(m.entries[b].Shape.Size, m.entries[a].Shape.Size), cmp.Compare(fixedBits(b), fixedBits(a)))
	})
	for i := range chain {
		for j := i; j > 0; j-- {
			earlier, later := m.entries[chain[j-1]], m.entries[chain[j]]
			if later.rank >= earlier.rank || !excludes(later, earlier) {
				break
			}
			chain[j-1], chain[j] = chain[j], chain[j-1]
		}
	}
	for i := 1; i < len(chain); i++ {
		m.entries[chain[i-1]].Next = uint16(chain[i] + 1)
		e := m.entries[chain[i]]
		e.Shadowed = slices.ContainsFunc(chain[:i], func(j int) bool {
			earlier := m.entries[j]
			return earlier.Shape.Size <= e.Shape.Size && !excludes(earlier, e) && !excludes(e, earlier)
		})
	}
}

// excludes reports whether no bits that could be b's decode as a.
func excludes(a, b *entry) bool {
	fixedA, fixedB := a.fixed(), b.fixed()
	for i := range fixedA {
		if (fixedA[i]^fixedB[i])&a.Shape.Mask[i]&b.Shape.Mask[i] != 0 {
			return true
		}
	}
	var mask, values layout.Bits
	copy(mask[:], b.Shape.Mask[:])
	copy(values[:], fixedB[:])
	return a.Sets&b.Sets == 0 || slices.ContainsFunc(a.Shape.Checks, func(c layout.Check) bool {
		for v := range uint32(c.Field.Max()) + 1 {
			if v&mask.Get(c.Field) == values.Get(c.Field) && c.Values.Has(v) && b.allows(c.Field, v) {
				return false
			}
		}
		return true
	})
}

// allows reports whether a value of a field passes the entry's checks that lie within that field.
func (e *entry) allows(f layout.Field, v uint32) bool {
	var bits layout.Bits
	bits.Put(f, v)
	return !slices.ContainsFunc(e.Shape.Checks, func(c layout.Check) bool {
		return c.Field.Pos >= f.Pos && c.Field.Pos+c.Field.Width <= f.Pos+f.Width && !c.Values.Has(bits.Get(c.Field))
	})
}
