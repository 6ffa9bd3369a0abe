package layout

import (
	"encoding/binary"
	"math/bits"
)

// Meaning ties a mnemonic to an operation on some instruction sets.
type Meaning struct {
	Sets     uint64
	Op       uint16
	Suffixes Suffix // the forms for which it is a name
}

// Mnemonic is a name of operations.
type Mnemonic struct {
	Text        string
	Words       Words
	First, Last uint16 // its meanings, Last excluded
}

// Words holds the start of a name, its first byte lowest, and zeros after its end.
type Words [3]uint64

// WordsSize is the length of the longest name that Words hold whole.
const WordsSize = 24

// WordsOf returns the start of a name.
func WordsOf(name string) Words {
	var b [WordsSize]byte
	copy(b[:], name)
	return Words{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:])}
}

// HashSize is the number of slots in the table of mnemonics.
const HashSize = 1 << 14

// Hash returns the slot at which the search starts for the mnemonic with these Words.
func Hash(a, b, c uint64) uint32 {
	const factor = 0x9e3779b97f4a7c15
	return uint32((a ^ bits.RotateLeft64(b*factor, 21) ^ bits.RotateLeft64(c*factor, 43)) * factor >> 50)
}
