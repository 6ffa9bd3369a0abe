package value

import "fmt"

// The number of a virtual register, from the low end: its place in its tuple, the tuple's ID,
// its owner, and a mark that puts it beyond every physical register.
const (
	partBits, idBits, ownerBits = 10, 26, 26
	virtualMark                 = 1 << (partBits + idBits + ownerBits)
)

// Virtual returns a tuple of count registers whose place a kernel builder has yet to choose.
// Only the low bits of owner are kept.
func Virtual(k Kind, owner uint32, id, count int) Value {
	v := Reg(k, 0, count)
	v.bits = virtualMark | uint64(owner%(1<<ownerBits))<<(partBits+idBits) | uint64(id)<<partBits
	return v
}

// IsVirtual reports whether v is a virtual register.
func (v Value) IsVirtual() bool { return v.bits/virtualMark == 1 && v.IsReg() }

// IsOwnedBy reports whether a virtual register was made for owner.
func (v Value) IsOwnedBy(owner uint32) bool {
	return (uint32(v.bits>>(partBits+idBits))^owner)%(1<<ownerBits) == 0
}

// VirtualID returns the ID of the tuple that a virtual register is part of.
func (v Value) VirtualID() int { return int(v.bits >> partBits % (1 << idBits)) }

// VirtualPart returns where in its tuple a virtual register starts.
func (v Value) VirtualPart() int { return int(v.bits % (1 << partBits)) }

// Slice returns count of v's registers from its register first on, without modifiers.
func (v Value) Slice(first, count int) Value {
	part := Reg(v.Kind(), 0, count)
	part.bits = v.bits + uint64(first)
	return part
}

func (v Value) virtualText() string {
	name, first := fmt.Sprintf("%%%s%d", filePrefixes[v.Kind()].text, v.VirtualID()), v.VirtualPart()
	switch {
	case v.Count() > 1:
		return fmt.Sprintf("%s[%d:%d]", name, first, first+v.Count()-1)
	case first > 0:
		return fmt.Sprintf("%s[%d]", name, first)
	}
	return name
}
