package object

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/amdgpu/amdgpu/isa"
)

// Merge joins relocatable objects into one, which [Object.AppendLoadable] then links. It resolves their symbols as a
// linker does: a strong definition overrules weak and common ones, two strong ones are an error, and of the COMDAT
// groups of one name the first stays. Their metadata becomes one note. They must have one processor, version and
// runtime; where one takes any xnack or sramecc setting, the result has that of the others.
//
// The result shares the sections' data. An error counts the objects from 1.
func Merge(objects ...*Object) (*Object, error) {
	if len(objects) == 0 || slices.Contains(objects, nil) {
		return nil, errors.New("there is no object to merge, or one is nil")
	}
	m := merger{
		Object: &Object{Target: objects[0].Target, Version: objects[0].Version, OS: objects[0].OS},
		groups: map[string]int{}, globals: map[string]int{}, definers: map[string]int{}, described: map[string]int{}, noted: map[string]bool{},
	}
	for m.number = 1; m.number <= len(objects); m.number++ {
		if err := m.add(objects[m.number-1]); err != nil {
			return nil, fmt.Errorf("object %d: %w", m.number, err)
		}
	}
	for _, n := range m.notes {
		m.AddNote(n)
	}
	if m.metadata == nil {
		return m.Object, nil
	}
	if m.metadata.Target != "" {
		m.metadata.Target = TargetID(m.Target, m.Version)
	}
	note, err := m.metadata.Note(m.Version)
	if err != nil {
		return nil, err
	}
	m.AddNote(note)
	return m.Object, nil
}

type merger struct {
	*Object
	number int // of the object at hand
	// groups and definers give the object that has a group or a symbol, globals the index of a symbol, and
	// described that of a kernel in the metadata.
	groups, definers, globals, described map[string]int
	notes                                []Note
	noted                                map[string]bool // by their bytes
	metadata                             *Metadata
}

func (m *merger) add(o *Object) error {
	if err := cmp.Or(o.check(), m.agree(o)); err != nil {
		return err
	}
	ids, first := make([]SectionID, len(o.Sections)+1), len(m.Sections)
	for i, s := range o.Sections {
		if s.Group != "" {
			if m.groups[s.Group] = cmp.Or(m.groups[s.Group], m.number); m.groups[s.Group] != m.number {
				continue
			}
		}
		if s.Type != elf.SHT_NOTE || s.Name != ".note" {
			m.Sections = append(m.Sections, s)
			ids[i+1] = SectionID(len(m.Sections))
		}
	}
	indices := make([]int, len(o.Symbols))
	for i, s := range o.Symbols {
		if s.Section > 0 {
			s.Section = ids[s.Section]
		}
		var err error
		if indices[i], err = m.addSymbol(s); err != nil {
			return err
		}
	}
	for i := first; i < len(m.Sections); i++ {
		s := &m.Sections[i]
		s.Link, s.Relocations = ids[s.Link], slices.Clone(s.Relocations)
		for j, r := range s.Relocations {
			if r.Symbol == NoSymbol {
				continue
			}
			// Debugging information may describe what has been dropped. It then says address 0.
			if s.Relocations[j].Symbol = indices[r.Symbol]; indices[r.Symbol] == NoSymbol && s.Flags&elf.SHF_ALLOC != 0 {
				return fmt.Errorf("section %.100q refers to %.200q, which is local to a group that an earlier object has too", s.Name, o.Symbols[r.Symbol].Name)
			}
		}
	}
	return m.addNotes(o)
}

func (m *merger) agree(o *Object) error {
	xnack, sramecc := joinSettings(m.Target.XNACK(), o.Target.XNACK()), joinSettings(m.Target.SRAMECC(), o.Target.SRAMECC())
	switch {
	case o.Target.Processor() != m.Target.Processor() || xnack == nil || sramecc == nil:
		return fmt.Errorf("it is for %v, and those before it are for %v", o.Target, m.Target)
	case o.Version != m.Version || o.OS != m.OS:
		return fmt.Errorf("it has version %d for %v, and those before it have version %d for %v", o.Version, o.OS, m.Version, m.OS)
	}
	signs := map[isa.Setting]string{isa.SettingOn: "+", isa.SettingOff: "-"}
	name := m.Target.Processor().String()
	if sign, ok := signs[*sramecc]; ok {
		name += ":sramecc" + sign
	}
	if sign, ok := signs[*xnack]; ok {
		name += ":xnack" + sign
	}
	var err error
	m.Target, err = isa.ParseTarget(name)
	return err
}

// joinSettings returns nil if the two exclude each other.
func joinSettings(a, b isa.Setting) *isa.Setting {
	switch {
	case a == isa.SettingAny:
		return &b
	case b == isa.SettingAny || a == b:
		return &a
	}
	return nil
}

// strength says which of two definitions of a name stays.
func strength(s *Symbol) int {
	switch {
	case s.Section == Undefined:
		return 0
	case s.Bind == elf.STB_WEAK:
		return 1
	case s.Section == Common || s.Section == LDS:
		return 2
	}
	return 3
}

func (m *merger) addSymbol(s Symbol) (index int, err error) {
	index, known := m.globals[s.Name]
	switch {
	case s.Bind == elf.STB_LOCAL && s.Section == Undefined: // its section has been dropped
		return NoSymbol, nil
	case s.Bind == elf.STB_LOCAL || !known:
		if m.Symbols = append(m.Symbols, s); s.Bind != elf.STB_LOCAL {
			m.globals[s.Name], m.definers[s.Name] = len(m.Symbols)-1, m.number
		}
		return len(m.Symbols) - 1, nil
	}
	old := &m.Symbols[index]
	// The narrowest visibility holds: internal, hidden, protected, and then the default, which is 0.
	visibility := min((old.Visibility+3)%4, (s.Visibility+3)%4)
	switch has, gets := strength(old), strength(&s); {
	case gets > has:
		*old, m.definers[s.Name] = s, m.number
	case gets < has:
	case gets == 0 && s.Bind != elf.STB_WEAK:
		old.Bind = s.Bind
	case gets == 2:
		old.Size, old.Value = max(old.Size, s.Size), max(old.Value, s.Value)
	case gets == 3 && (s.Section != Absolute || old.Section != Absolute || s.Value != old.Value):
		return 0, fmt.Errorf("it defines %.200q, as object %d does", s.Name, m.definers[s.Name])
	}
	old.Visibility = (visibility + 1) % 4
	return index, nil
}

func (m *merger) addNotes(o *Object) (err error) {
	var notes []Note
	for i := range o.Sections {
		if s := &o.Sections[i]; s.Type == elf.SHT_NOTE && s.Name == ".note" && err == nil {
			notes, err = appendNotes(notes, s.Data, min(max(s.Align, noteAlign), addressSize))
		}
	}
	for _, n := range notes {
		if n.IsMetadata() {
			err = cmp.Or(err, m.addMetadata(n))
		} else if whole := string(n.Append(nil)); !m.noted[whole] {
			m.notes, m.noted[whole] = append(m.notes, n), true
		}
	}
	return err
}

func (m *merger) addMetadata(n Note) error {
	own, err := n.Metadata()
	if err != nil {
		return err
	}
	kernels := own.Kernels
	switch {
	case m.metadata == nil:
		m.metadata, own.Kernels = own, nil
	case len(own.Printf) > 0 && len(m.metadata.Printf) > 0 && !slices.Equal(own.Printf, m.metadata.Printf):
		return errors.New("it numbers its calls of printf as an earlier object does (link the two as bitcode)")
	case len(own.Printf) > 0:
		m.metadata.Printf = own.Printf
	}
	for _, k := range kernels {
		name := cmp.Or(k.Symbol, k.Name)
		if i, known := m.described[name]; !known {
			m.described[name], m.metadata.Kernels = len(m.metadata.Kernels), append(m.metadata.Kernels, k)
		} else if definer, isGlobal := cmp.Or(m.definers[name], m.definers[k.Name]), m.definers[name]+m.definers[k.Name] > 0; !isGlobal {
			return fmt.Errorf("it has a local kernel %.200q, as an earlier object does, and metadata cannot tell them apart", k.Name)
		} else if definer == m.number {
			m.metadata.Kernels[i] = k
		}
	}
	return nil
}
