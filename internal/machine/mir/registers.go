package mir

import (
	"math/bits"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
)

// File is a register file.
type File uint8

// The files.
const (
	Vector File = iota
	Accumulator
	Scalar
	NumFiles
)

// FileOf returns the file of a numbered or a virtual register.
func FileOf(v value.Value) File { return File(v.Kind() - value.VGPR) }

func (f File) kind() value.Kind { return value.VGPR + value.Kind(f) }

// String returns what a register of the file is called.
func (f File) String() string { return [...]string{"VGPR", "AGPR", "SGPR"}[f] }

const (
	// FileSize is the most registers that a file has.
	FileSize = 256
	// VCCPlace is VCC's place in the scalar file, past every numbered register.
	VCCPlace = 106
	// Unplaced is the place of a register that has none yet.
	Unplaced = -1
	// VCCID is the virtual register that stands for VCC where the program names it, so that it has a live range.
	VCCID = 0
)

// Virtual is a virtual register or tuple. Each 32 bits of it are a unit, with a live range of its own.
type Virtual struct {
	ID   int32
	Into int32 // the register that it is a part of, if not 0
	Unit int32 // the number of its first unit among those of all
	Site Site  // of its first use
	// HeldUntil is a label, if not 0: it is written without regard to EXEC while lanes wait there.
	HeldUntil     Label
	Writes, Reads int32
	Offset        int16 // where it starts in Into
	Place         int16 // its first physical register, once it is pinned or allocated
	Count, Align  int16
	File          File
	Traits        Traits
}

// Traits are the yes-or-no properties of a [Virtual].
type Traits uint16

// The traits.
const (
	Pinned       Traits = 1 << iota
	PrefersVCC          // an instruction is shorter if it is there
	UniformMask         // its first write sets all of its bits to one value
	CrossesLanes        // a lane may read another lane's value
	Initial             // it has a value when the wave starts
	Constant            // only the prologue writes it
	Named               // its site is set
	LaneMask            // it has a bit for each lane
	Argument            // the prologue loads it
	NeverSpilled        // a home in memory could not stand for it, or would gain nothing
	AlwaysLive          // it holds its place through the whole program
	Defined             // some write of it does not depend on what it held
)

// Is reports whether r has any of the traits.
func (r *Virtual) Is(t Traits) bool { return r.Traits&t != 0 }

// Name gives r a site, unless it has one.
func (r *Virtual) Name(site Site) {
	if !r.Is(Named) {
		r.Site, r.Traits = site, r.Traits|Named
	}
}

// Registers are those that a program uses.
type Registers struct {
	Virtuals []Virtual
	Units    int32
	Owner    uint32
	// Budget is how many numbered registers of each file may be used.
	Budget     [NumFiles]int
	WritesM0   bool // after the prologue
	WritesMode bool // with an instruction of the program's own

	physical [NumFiles][FileSize / 64]uint64 // those that the program names or reserves
	specials uint32                          // likewise, a bit for each value.SpecialID
}

func (s *Registers) start() {
	s.Virtuals = append(s.Virtuals, Virtual{File: Scalar, Count: 2, Align: 2, Place: VCCPlace, Traits: Pinned})
	s.Units = 2
}

// NewRegister returns a tuple of virtual registers, aligned as the target needs.
func (f *Func) NewRegister(file File, count int) value.Value {
	s, align := &f.Regs, 1
	switch {
	case file == Scalar:
		align = ScalarAlignment(count)
	case count > 1 && f.Target.Has(isa.AlignedTuples):
		align = 2
	}
	id := len(s.Virtuals)
	r := reuse.Next(&s.Virtuals)
	r.ID, r.Unit, r.File, r.Count, r.Align, r.Place = int32(id), s.Units, file, int16(count), int16(align), Unplaced
	s.Units += int32(count)
	return value.Virtual(file.kind(), s.Owner, id, count)
}

// NewMask returns a virtual lane mask.
func (f *Func) NewMask() value.Value {
	mask := f.NewRegister(Scalar, f.MaskWidth())
	f.Regs.Of(mask).Traits |= LaneMask
	return mask
}

// ScalarAlignment returns what the first number of a tuple of SGPRs is a multiple of.
func ScalarAlignment(count int) int {
	if count > 2 {
		return 4
	}
	return count
}

// IsForeign reports whether v is a virtual register of another program.
func (s *Registers) IsForeign(v value.Value) bool {
	return v.IsVirtual() && (!v.IsOwnedBy(s.Owner) || v.VirtualID() >= len(s.Virtuals))
}

// Of returns the tuple that a virtual register is part of.
func (s *Registers) Of(v value.Value) *Virtual { return &s.Virtuals[v.VirtualID()] }

// Whole returns r as an operand.
func (s *Registers) Whole(r *Virtual) value.Value {
	return value.Virtual(r.File.kind(), s.Owner, int(r.ID), int(r.Count))
}

// UnitsOf returns the units of a virtual register or of VCC, and none for any other operand.
func (s *Registers) UnitsOf(v value.Value) (first, count int32) {
	if v.IsVirtual() {
		r, offset := s.Root(v.VirtualID())
		return r.Unit + int32(offset+v.VirtualPart()), int32(v.Count())
	}
	if v.Kind() == value.Special {
		switch id := value.SpecialID(v.Bits()); id {
		case value.VCCLo, value.VCCHi:
			return int32(id - value.VCCLo), int32(v.Count())
		case value.VCCZ:
			return 0, 2
		}
	}
	return 0, 0
}

// Root returns the register that has the place of a virtual one, and where in it that one starts.
func (s *Registers) Root(id int) (*Virtual, int) {
	r := &s.Virtuals[id]
	if r.Into == 0 {
		return r, 0
	}
	for s.Virtuals[r.Into].Into != 0 {
		r.Into, r.Offset = s.Virtuals[r.Into].Into, r.Offset+s.Virtuals[r.Into].Offset
	}
	return &s.Virtuals[r.Into], int(r.Offset)
}

// Embed makes r a part of another register, from the start of at on, if it fits there.
func (s *Registers) Embed(r *Virtual, at value.Value) bool {
	host, offset := s.Root(at.VirtualID())
	return r.EmbedIn(host, offset+at.VirtualPart())
}

// EmbedIn makes r a part of host, from an offset on, if it fits there.
func (r *Virtual) EmbedIn(host *Virtual, offset int) bool {
	if !r.FitsIn(host, offset) {
		return false
	}
	r.Into, r.Offset = host.ID, int16(offset)
	host.Traits |= r.Traits & CrossesLanes
	return true
}

// FitsIn reports whether r can be a part of host, from an offset on.
func (r *Virtual) FitsIn(host *Virtual, offset int) bool {
	return r != host && r.File == host.File && offset >= 0 && offset+int(r.Count) <= int(host.Count) &&
		r.Align <= host.Align && offset%int(r.Align) == 0 && !r.Is(Pinned) && !host.Is(Pinned)
}

// Resolve returns the physical register that stands for v, with v's modifiers.
func (s *Registers) Resolve(v value.Value) value.Value {
	if !v.IsVirtual() {
		return v
	}
	r, offset := s.Root(v.VirtualID())
	return Physical(r.File, int(r.Place)+offset+v.VirtualPart(), v.Count()).WithMods(v.Mods())
}

// Physical returns the registers at a place.
func Physical(f File, first, count int) value.Value {
	if f == Scalar && first >= VCCPlace {
		return (value.VCCLo + value.SpecialID(first-VCCPlace)).Reg(count)
	}
	return value.Reg(f.kind(), first, count)
}

// Reserve keeps virtual registers out of physical ones, and counts those as used.
func (s *Registers) Reserve(v value.Value) {
	switch first := int(v.Bits()); v.Kind() {
	case value.VGPR, value.AGPR, value.SGPR:
		set := &s.physical[FileOf(v)]
		for n, end := uint(first), uint(min(first+v.Count(), FileSize)); n < end; n++ {
			set[n/64] |= 1 << (n % 64)
		}
	case value.Special:
		s.specials |= (1<<v.Count() - 1) << first
	}
}

// ReserveAll is [Registers.Reserve] for the registers of a file whose bits are set.
func (s *Registers) ReserveAll(f File, set [FileSize / 64]uint64) {
	for i, word := range set {
		s.physical[f][i] |= word
	}
}

// IsReserved reports whether a numbered register is.
func (s *Registers) IsReserved(f File, n int) bool {
	return s.physical[f][uint(n)/64]>>(uint(n)%64)&1 != 0
}

// Used returns how many registers of a file it takes to have those that are reserved.
func (s *Registers) Used(f File) int {
	for word := len(s.physical[f]) - 1; word >= 0; word-- {
		if set := s.physical[f][word]; set != 0 {
			return 64*word + bits.Len64(set)
		}
	}
	return 0
}

// UsesPair reports whether a half of a special pair is reserved.
func (s *Registers) UsesPair(lo value.SpecialID) bool { return s.specials>>lo&3 != 0 }
