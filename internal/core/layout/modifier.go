package layout

import "github.com/amdgpu/amdgpu/internal/core/symbolic"

// Notation says how a modifier is written.
type Notation uint8

// The notations.
const (
	Flag     Notation = iota // its name alone
	Decimal                  // 12
	Hex                      // 0xc
	Small                    // decimal up to 64, hexadecimal above
	Table                    // decimal up to 10, hexadecimal above
	List                     // [0,1,1], the lowest bit first
	Symbolic                 // as its symbolic.Kind has it
)

// ModifierFlags are the yes-or-no properties of a modifier.
type ModifierFlags uint32

// The flags.
const (
	Signed      ModifierFlags = 1 << iota // its value is signed
	PrintSigned                           // and is printed so
	Either                                // the text may give it signed or unsigned
	Always                                // it is printed even at its default
	Required                              // the text must give it
	Pinned                                // it must have its default, which is printed
	OnOperands                            // some of its bits belong to the operands
	Inverted                              // the struct holds it XOR its default
	Branch                                // it is a distance from the next instruction
	Hidden                                // another modifier's text shows it
	AnyOrder                              // the text may give it before a neighbour that has this flag too
	Checked                               // decoding must ask its Kind whether the bits are valid
	Restricted                            // validating must ask its Kind whether the bits are legal
	ZeroIsOne                             // the text NAME:0 sets it too
	Bounded                               // only Min to Max are legal
	SaysReturn                            // it makes an atomic return the old value
	NoDefault                             // the struct must give it
)

// Modifier describes a field that holds no register or constant.
type Modifier struct {
	Remarks     uint64 // in a Quiet shape, its bits
	Name, Alias string
	Default     uint32
	Min, Max    uint32
	// The numbers from Least to before Beyond are legal, and go as they are into one field of the first 64 bits.
	Least, Beyond int32
	Flags         ModifierFlags
	Parts         [4]Field // the least significant first; in a List an empty one reads as 0
	NumParts      uint8
	Width         uint8
	Scale         uint8 // the struct holds the field shifted left by this much
	Slot          uint8 // its index among the modifiers of the family's struct, or NoSlot
	Notation      Notation
	Kind          symbolic.Kind
	Key           Key
	Opposite      Bit // always holds the complement of its one bit
}

// NoSlot is the Slot of a modifier that only the text shows.
const NoSlot = 0xff

// Key lets the engine's hooks find a modifier. Package table names the keys.
type Key uint8

// Is reports whether the modifier has any of the flags.
func (m *Modifier) Is(f ModifierFlags) bool { return m.Flags&f != 0 }

// Get returns the modifier's bits.
func (m *Modifier) Get(b *Bits) uint32 {
	if m.NumParts == 1 {
		return b.Get(m.Parts[0])
	}
	return m.gather(b)
}

func (m *Modifier) gather(b *Bits) uint32 {
	var v uint32
	shift := uint8(0)
	for _, part := range m.Parts[:m.NumParts] {
		v |= b.Get(part) << shift
		shift += max(part.Width, 1)
	}
	return v
}

// Put replaces the modifier's bits.
func (m *Modifier) Put(b *Bits, v uint32) {
	if m.Opposite != 0 {
		b.Set(m.Opposite, v == 0)
	}
	for _, part := range m.Parts[:m.NumParts] {
		b.Put(part, v)
		v >>= max(part.Width, 1)
	}
}

// Number returns bits as a number, signed if the modifier is.
func (m *Modifier) Number(bits uint32) int64 {
	if m.Flags&Signed != 0 {
		return int64(bits) << (64 - m.Width) >> (64 - m.Width)
	}
	return int64(bits)
}

// Range returns the least and the greatest number that the field holds.
func (m *Modifier) Range() (lo, hi int64) {
	if m.Flags&Signed != 0 {
		return -1 << (m.Width - 1), 1<<(m.Width-1) - 1
	}
	return 0, 1<<m.Width - 1
}

// IsPlain reports whether n is from Least to before Beyond.
func (m *Modifier) IsPlain(n int64) bool { return n >= int64(m.Least) && n < int64(m.Beyond) }

// Placed returns the bits for a number that IsPlain.
func (m *Modifier) Placed(n int64) uint64 {
	return uint64(n) & m.Parts[0].Max() << (m.Parts[0].Pos & 63)
}
