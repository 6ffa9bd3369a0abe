package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/spec"
)

// model is the tables, resolved for every processor.
type model struct {
	spec    *spec.Spec
	real    spec.Variants   // the wave sizes that each processor has
	classes []spec.Variants // processors that differ in nothing but what the tables say of them
	known   map[string]bool // the names of forms and modifiers, to catch misspellings

	ops     []operation // by number; the first is none
	numbers map[string]uint16
	entries []*entry
	merged  map[entryKey]*entry
	names   map[nameKey]spec.Variants
	sets    []spec.Variants

	hooks, keys, params, mnemonics, implicits numbering
	implicitLists                             map[string][]layout.Implicit

	pools
	errs map[string]error
}

type operation struct {
	row   *spec.Row
	class layout.Class
	names []string // its mnemonics
	where spec.Variants
	does  []behaviorOn
}

// entry is a layout.Entry in the making.
type entry struct {
	layout.Entry
	gen   arch.Gen
	rank  int
	where spec.Variants
}

type entryKey struct {
	layout.Entry
	gen arch.Gen
}

type nameKey struct {
	name     string
	op       uint16
	suffixes layout.Suffix
}

// numbering gives names numbers from 1 on, in the order of their first use.
type numbering struct {
	names   []string
	numbers map[string]int
}

func (n *numbering) of(name string) int {
	if n.numbers[name] == 0 {
		if n.numbers == nil {
			n.numbers = map[string]int{}
		}
		n.names = append(n.names, name)
		n.numbers[name] = len(n.names)
	}
	return n.numbers[name]
}

func build(s *spec.Spec) (*model, error) {
	m := &model{
		spec: s, merged: map[entryKey]*entry{}, names: map[nameKey]spec.Variants{}, pools: newPools(),
		implicitLists: map[string][]layout.Implicit{}, errs: map[string]error{},
	}
	m.classify()
	m.learnNames()
	m.numberOps()
	served := m.servedGroups()
	// All that is numbered by its first use follows the order of the operations, in which a new one comes last.
	for _, op := range m.ops {
		if op.row != nil {
			m.addRow(op.row, served)
			m.addPairs(op.row, served)
		}
	}
	slices.SortStableFunc(m.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.gen, b.gen), cmp.Compare(a.rank, b.rank))
	})
	m.findSets()
	m.checkClashes()
	var errs []error
	for _, place := range slices.Sorted(maps.Keys(m.errs)) {
		errs = append(errs, fmt.Errorf("%s: %w", place, m.errs[place]))
	}
	return m, errors.Join(errs...)
}

// report keeps the first error of each place.
func (m *model) report(place string, err error) {
	if err != nil && m.errs[place] == nil {
		m.errs[place] = err
	}
}

func (m *model) cpu(v spec.Variant) *arch.CPU { return &arch.CPUs[m.spec.Processors[v.Processor()].ID] }

func (m *model) classify() {
	const shaping = arch.AGPRs | arch.AlignedTuples | arch.True16 | arch.Inv2Pi | arch.Literal64
	var order numbering
	for v := range m.spec.All().Each() {
		cpu := m.cpu(v)
		if !cpu.HasTables() || v.IsWave64() && !cpu.Has(arch.Wave64) || !v.IsWave64() && !cpu.Has(arch.Wave32) {
			continue
		}
		m.real = m.real.With(v)
		i := order.of(fmt.Sprint(cpu.Gen, cpu.Features&shaping, symbolicSignature(cpu))) - 1
		if i == len(m.classes) {
			m.classes = append(m.classes, spec.Variants{})
		}
		m.classes[i] = m.classes[i].With(v)
	}
}

func (m *model) learnNames() {
	m.known = map[string]bool{}
	for name := range m.spec.FormSets {
		m.known[name] = true
	}
	for _, l := range m.spec.Layouts {
		for _, st := range l.Statements {
			if keyword := st.Words[0].Text; len(st.Words) > 1 && (keyword == "form" || keyword == "modifier") {
				m.known[st.Words[1].Text] = true
			}
		}
	}
}

func (m *model) numberOps() {
	m.ops, m.numbers = make([]operation, 1), map[string]uint16{}
	add := func(name string) {
		m.numbers[name] = uint16(len(m.ops))
		m.ops = append(m.ops, operation{})
	}
	for _, name := range m.spec.OpNumbers {
		add(name)
	}
	for i, row := range m.spec.Rows {
		if m.numbers[row.Name] == 0 {
			add(row.Name)
		}
		op := &m.ops[m.numbers[row.Name]]
		if op.row != nil {
			m.report(row.Place, fmt.Errorf("%s is already at %s", row.Name, op.row.Place))
		}
		op.row = &m.spec.Rows[i]
	}
	for _, name := range m.spec.OpNumbers {
		if m.ops[m.numbers[name]].row == nil {
			m.report("opnumbers.txt "+name, errors.New("has no row; a released constant must stay"))
		}
	}
}

// service is one layout's offer to serve an opcode group.
type service struct {
	layout *spec.Layout
	order  int
	nth    int // its place among the layout's groups
	group  string
	offset uint64
	where  spec.Variants
	splits []spec.Variants // the sets that the layout's conditions name
	second string          // for a VOPD, the group of the second operation
}

func (m *model) servedGroups() map[string][]service {
	served := map[string][]service{}
	for i := range m.spec.Layouts {
		l := &m.spec.Layouts[i]
		offer := service{layout: l, order: i}
		for _, st := range l.Statements {
			offer.splits = appendSplits(offer.splits, st.Words)
			if st.Words[0].Text == "groupy" && len(st.Words) == 2 {
				offer.second = st.Words[1].Text
			}
		}
		for _, st := range l.Statements {
			for _, w := range st.Words[1:] {
				if st.Words[0].Text != "group" {
					break
				}
				var offset string
				offer.group, offset, _ = strings.Cut(w.Text, "+")
				n, err := number(cmp.Or(offset, "0"))
				m.report(st.Place, err)
				offer.offset, offer.where = n, l.Where.And(st.Words[0].Where).And(w.Where).And(m.real)
				served[offer.group] = append(served[offer.group], offer)
				offer.nth++
			}
		}
	}
	return served
}

func appendSplits(splits []spec.Variants, words []spec.Word) []spec.Variants {
	for _, w := range words {
		if !slices.Contains(splits, w.Where) {
			splits = append(splits, w.Where)
		}
	}
	return splits
}

// partition divides the processors into the fewest parts that none of the sets cuts through.
func (m *model) partition(within spec.Variants, sets []spec.Variants) []spec.Variants {
	parts := []spec.Variants{within.And(m.real)}
	for _, set := range slices.Concat(m.classes, sets) {
		for i, part := range parts {
			if inside := part.And(set); !inside.IsEmpty() && inside != part {
				parts[i] = inside
				parts = append(parts, part.Without(set))
			}
		}
	}
	return slices.DeleteFunc(parts, spec.Variants.IsEmpty)
}

// rowSplits returns the sets on which a row differs. Lane masks make it differ by wave size.
func (m *model) rowSplits(row *spec.Row) []spec.Variants {
	splits := appendSplits(appendSplits(nil, row.Operands), row.Attributes)
	for _, w := range slices.Concat(row.Operands, row.Attributes) {
		if strings.Contains(w.Text, ":mask") || strings.HasPrefix(w.Text, "reads=") && strings.Contains(w.Text, "vcc") {
			return append(splits, m.spec.Wave64())
		}
	}
	return splits
}

func (m *model) addRow(row *spec.Row, served map[string][]service) {
	splits, where, paired := m.rowSplits(row), spec.Variants{}, false
	for _, code := range row.Opcodes {
		where = where.Or(code.Where)
		splits = append(splits, code.Where)
		paired = paired || served[code.Group] == nil || served[code.Group][0].second != ""
		for _, offer := range served[code.Group] {
			if !offer.where.And(code.Where).IsEmpty() {
				splits = append(append(splits, offer.where), offer.splits...)
			}
		}
	}
	for _, part := range m.partition(where, splits) {
		var forms []*form
		for _, code := range row.Opcodes {
			for _, offer := range served[code.Group] {
				if offer.second == "" && code.Where.And(offer.where).Has(part.First()) {
					forms = m.appendForm(forms, part.First(), offer, rowAt{row, code.Number + offer.offset})
				}
			}
		}
		if len(forms) == 0 && !paired {
			m.report(row.Place, fmt.Errorf("no layout serves %s on %s", row.Name, m.cpu(part.First()).Name))
		}
		m.addForms(forms, part)
	}
}

// addPairs adds the VOPD instructions whose first operation is the row's.
func (m *model) addPairs(row *spec.Row, served map[string][]service) {
	for _, code := range row.Opcodes {
		for _, offer := range served[code.Group] {
			if offer.second == "" {
				continue
			}
			for y, whereY := range m.rowsOf(offer.second) {
				splits := slices.Concat(offer.splits, m.rowSplits(row), m.rowSplits(y.row))
				for _, part := range m.partition(offer.where.And(code.Where).And(whereY), splits) {
					m.addForms(m.appendForm(nil, part.First(), offer, rowAt{row, code.Number}, y), part)
				}
			}
		}
	}
}

func (m *model) rowsOf(group string) func(func(rowAt, spec.Variants) bool) {
	return func(yield func(rowAt, spec.Variants) bool) {
		for i := range m.spec.Rows {
			for _, code := range m.spec.Rows[i].Opcodes {
				if code.Group == group && !yield(rowAt{&m.spec.Rows[i], code.Number}, code.Where) {
					return
				}
			}
		}
	}
}

func (m *model) appendForm(forms []*form, v spec.Variant, offer service, rows ...rowAt) []*form {
	f, err := m.resolve(v, offer, rows)
	if err != nil {
		m.report(rows[0].row.Place, fmt.Errorf("%s on %s, with the layout at %s: %w", rows[0].row.Name, m.cpu(v).Name, offer.layout.Place, err))
	} else if f != nil {
		forms = append(forms, f)
	}
	return forms
}

// addForms settles what depends on a row's other forms, and makes the entries.
func (m *model) addForms(forms []*form, where spec.Variants) {
	slices.SortStableFunc(forms, func(a, b *form) int { return cmp.Compare(a.rank, b.rank) })
	var present layout.Suffix
	for _, f := range forms {
		present |= f.shape.Own
	}
	named := map[nameKey]layout.Suffix{}
	for i, f := range forms {
		const both = layout.E32 | layout.E64
		if f.bare || !f.suffixed && f.shape.Own&both != 0 && present&both != both {
			f.shape.Shows = 0
		}
		if slices.ContainsFunc(forms[:i], f.resembles) {
			f.shape.Traits |= layout.Loose
		}
		if slices.ContainsFunc(forms[:i], f.mayFit) {
			f.shape.Traits |= layout.Ambiguous
		}
		for j, part := range f.parts {
			op := &m.ops[part.op]
			op.class, op.where = op.class|part.class, op.where.Or(where)
			m.report(op.row.Place, op.addBehavior(part.does, m.processorsOf(where)))
			if !slices.Contains(op.names, part.name) {
				op.names = append(op.names, part.name)
			}
			for _, name := range append(part.aliases, part.name) {
				m.mnemonics.of(name)
				named[nameKey{name: name, op: part.op}] |= f.shape.Own
			}
			if j == 1 {
				f.shape.OpY, f.shape.NameY = part.op, uint16(m.mnemonics.of(part.name))
			}
		}
		implicit := fmt.Sprint(f.implicit)
		m.implicitLists[implicit] = f.implicit
		key := entryKey{gen: m.cpu(where.First()).Gen, Entry: layout.Entry{
			Bits: f.bits, Shape: m.shape(f.shape), Op: f.parts[0].op,
			Name: uint16(m.mnemonics.of(f.parts[0].name)), Implicit: uint8(m.implicits.of(implicit)),
		}}
		if m.merged[key] == nil {
			m.merged[key] = &entry{Entry: key.Entry, gen: key.gen, rank: f.rank}
			m.entries = append(m.entries, m.merged[key])
		}
		m.merged[key].where = m.merged[key].where.Or(where)
	}
	for key, suffixes := range named {
		key.suffixes = suffixes
		m.names[key] = m.names[key].Or(where)
	}
}

// findSets groups the variants that have the same entries and mnemonics.
func (m *model) findSets() {
	cuts := map[spec.Variants]bool{}
	for _, e := range m.entries {
		cuts[e.where] = true
	}
	for _, where := range m.names {
		cuts[where] = true
	}
	m.sets = m.partition(m.real, slices.Collect(maps.Keys(cuts)))
	slices.SortFunc(m.sets, func(a, b spec.Variants) int { return cmp.Compare(a.First(), b.First()) })
	if len(m.sets) > 64 || len(m.entries) >= 1<<16-1 || len(m.spec.Layouts) > 255 || len(m.implicits.names) > 255 {
		m.report("tables", fmt.Errorf("too many instruction sets (%d), entries (%d), layouts or lists of implicit operands", len(m.sets), len(m.entries)))
	}
	for _, e := range m.entries {
		e.Sets = m.setBits(e.where)
	}
}

func (m *model) setBits(where spec.Variants) uint64 {
	var bits uint64
	for i, set := range m.sets {
		if where.Has(set.First()) {
			bits |= 1 << i
		}
	}
	return bits
}

// checkClashes finds two operations that claim the same bits on one processor.
func (m *model) checkClashes() {
	type pattern struct {
		gen        arch.Gen
		mask, bits [3]uint64
	}
	seen := map[pattern][]*entry{}
	for _, e := range m.entries {
		p := pattern{e.gen, e.Shape.Mask, e.fixed()}
		for _, other := range seen[p] {
			if both := e.where.And(other.where); !both.IsEmpty() && other.Op != e.Op {
				m.report(m.ops[e.Op].row.Place, fmt.Errorf("%s has the bits of %s on %s",
					m.ops[e.Op].row.Name, m.ops[other.Op].row.Name, m.cpu(both.First()).Name))
			}
		}
		seen[p] = append(seen[p], e)
	}
}

// fixed returns the values of the bits that identify the entry.
func (e *entry) fixed() [3]uint64 {
	s := e.Shape
	return [3]uint64{e.Bits & s.Mask[0], s.Template[1] & s.Mask[1], s.Template[2] & s.Mask[2]}
}
