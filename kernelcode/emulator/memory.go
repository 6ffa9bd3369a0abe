package emulator

import (
	"encoding/binary"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/arch"
)

// Every access is resolved to addresses of the flat address space, in which LDS and scratch memory have their apertures.
// From there on, all kinds of instruction share the code in this file.

// A memoryOp is what a memory instruction moves.
type memoryOp struct {
	size   int // in bytes
	signed bool
	// data is what is stored or combined, second what an atomic compares with, and dst what is loaded.
	data, second, dst field
	combine           atomicFunc // nil unless it is an atomic on integers
	floats            *floatAtomic
	transposed        *transposition
	clearsRest        bool // a load of 16 bits makes the other half of the register zero
	coherent          bool // it bypasses a cache, and so may be meant to meet another work-group's access
	isFlat            bool // some lanes may reach LDS, and others not
	overwrites        bool // the atomic is an exchange

	address, base, scalarOffset field
	offset                      int64
}

func (a *memoryOp) isAtomic() bool { return a.combine != nil || a.floats != nil }

// after returns what an address holds after the atomic.
func (a *memoryOp) after(w *wave, address, old, data, second uint64) uint64 {
	if a.floats != nil {
		return a.floats.after(w.s[regMode], inLDS(address), old, data, second)
	}
	return a.combine(old, data, second)
}

// localMemory is the LDS of a work-group or the scratch memory of a work-item. It grows as far as it is used.
type localMemory struct{ data, undefined []byte }

func (m *localMemory) reset() { m.data, m.undefined = m.data[:0], m.undefined[:0] }

func (m *localMemory) slice(offset, size int, tracked bool) (data, undefined []byte) {
	if old := len(m.data); offset+size > old {
		more := alignUp(offset+size, 64) - old
		m.data, m.undefined = append(m.data, make([]byte, more)...), append(m.undefined, make([]byte, more)...)
		if tracked {
			fill(m.undefined[old:], 0xff)
		}
	}
	return m.data[offset:][:size], m.undefined[offset:][:size]
}

func inLDS(address uint64) bool     { return address>>32 == sharedAperture>>32 }
func inScratch(address uint64) bool { return address>>32 == privateAperture>>32 }

// locate returns the bytes at an address and, unless they all have values, the bits of them that do not.
// After a fault data is nil.
func (w *wave) locate(address uint64, size, lane int, writes bool) (data, undefined []byte) {
	offset := uint64(uint32(address))
	switch {
	case inLDS(address):
		if offset+uint64(size) <= uint64(alignUp(w.ldsSize, 4)) {
			return w.lds.slice(int(offset), size, w.tracksUndefined())
		}
		w.fail(ErrOutOfBounds, lane, "%s at LDS address %#x is beyond the work-group's %d bytes of LDS", describeAccess(size, writes), offset, w.ldsSize)
		return nil, nil
	case inScratch(address):
		if offset+uint64(size) <= uint64(w.scratchSize) {
			if w.scratch == nil {
				w.scratch = make([]localMemory, w.size)
			}
			return w.scratch[lane].slice(int(offset), size, w.tracksUndefined())
		}
		w.fail(ErrOutOfBounds, lane, "%s at scratch address %#x is beyond the work-item's %d bytes of scratch memory", describeAccess(size, writes), offset, w.scratchSize)
		return nil, nil
	}
	r := w.regionAt(address)
	if r == nil || !r.holds(address, size) {
		w.failOutside(address, size, lane, writes)
		return nil, nil
	}
	if writes && r.readOnly {
		w.fail(ErrOutOfBounds, lane, "%s at %#x is in the %s, which is read-only", describeAccess(size, writes), address, r.nameAt(address))
		return nil, nil
	}
	if offset = address - r.address; r.undefined != nil && w.tracksUndefined() {
		undefined = r.undefined[offset:][:size]
	}
	return r.data[offset:][:size], undefined
}

func describeAccess(size int, writes bool) string {
	if writes {
		return fmt.Sprintf("the %d-byte write", size)
	}
	return fmt.Sprintf("the %d-byte read", size)
}

func (w *wave) failOutside(address uint64, size, lane int, writes bool) {
	const near = 1 << 28
	where := ""
	if r := nearest(w.regions, address); r != nil && r.distance(address) <= near {
		r = r.narrowed(address)
		where = fmt.Sprintf(": it is at offset %d of the %s at %#x, which has %d bytes", int64(address-r.address), r.name, r.address, len(r.data))
	}
	const privateBase, sharedBase = 0xc0, 0xc4 // among the hidden arguments
	if w.gen == arch.GFX8 && lane == noLane && (address == privateBase || address == sharedBase) {
		where = " (for gfx8, LLVM 22 makes functions look for an aperture there; -mcode-object-version=4 avoids it)"
	}
	w.fail(ErrOutOfBounds, lane, "%s at %#x is outside every buffer%s", describeAccess(size, writes), address, where)
}

// getWord returns up to four bytes from the start of b, extended.
func getWord(b []byte, signed bool) uint32 {
	switch {
	case len(b) >= 4:
		return binary.LittleEndian.Uint32(b)
	case len(b) == 2 && signed:
		return uint32(int16(binary.LittleEndian.Uint16(b)))
	case len(b) == 2:
		return uint32(binary.LittleEndian.Uint16(b))
	case len(b) == 1 && signed:
		return uint32(int8(b[0]))
	case len(b) == 1:
		return uint32(b[0])
	}
	return 0
}

func (a *memoryOp) getWord(b []byte) uint32 { return getWord(b, a.signed) }

// putWord stores as much of v as b holds.
func putWord(b []byte, v uint32) {
	switch len(b) {
	case 0:
	case 1:
		b[0] = byte(v)
	case 2:
		binary.LittleEndian.PutUint16(b, uint16(v))
	default:
		binary.LittleEndian.PutUint32(b, v)
	}
}

func tail(b []byte, offset int) []byte { return b[min(offset, len(b)):] }

// transfer does an access in the active lanes, at w.addresses.
func (w *wave) transfer(a *memoryOp, active uint64) {
	if lds := w.lanesInLDS(a, active); lds != 0 && lds != active {
		w.transfer(a, lds)
		active &^= lds
	}
	w.access(a, w.at.ordering.Op, a.size, active, func() { w.move(a, active) })
}

func (w *wave) lanesInLDS(a *memoryOp, active uint64) (lds uint64) {
	for m := active; m != 0 && a.isFlat; m &= m - 1 {
		lds |= bit64(inLDS(w.addresses[lowest(m)])) << lowest(m)
	}
	return lds
}

func (w *wave) move(a *memoryOp, active uint64) {
	switch {
	case a.isAtomic():
		w.atomic(a, active)
	case a.transposed != nil:
		a.transposed.load(w, a)
	case a.dst.file != absent:
		w.load(a, active)
	default:
		w.store(a, active)
	}
}

func (w *wave) load(a *memoryOp, active uint64) {
	if w.loadInWindow(a, active) {
		return
	}
	for m := active; m != 0; m &= m - 1 {
		data, undefined := w.locate(w.addresses[lowest(m)], a.size, lowest(m), false)
		if data == nil {
			return
		}
		w.deliver(a, lowest(m), data, undefined)
	}
}

// deliver puts loaded bytes in one lane of the result. Words that data lacks are 0.
func (w *wave) deliver(a *memoryOp, lane int, data, undefined []byte) {
	mask, shift := a.dst.slice.mask(), a.dst.slice.shift
	written := mask | allBits*bit32(a.clearsRest)
	for i := range a.dst.words {
		reg := a.dst.reg + i
		w.v[reg][lane] = insert(written, a.getWord(tail(data, 4*i))<<shift&mask, w.v[reg][lane])
		loaded := a.getWord(tail(undefined, 4*i)) << shift & mask
		if loaded == 0 && !has(w.shadows[reg].lanes, lane) {
			continue
		}
		if w.setUndefined(reg, lane, insert(written, loaded, w.undefinedInLane(reg, lane))); loaded != 0 {
			w.shadows[reg].origin = origin{reader: w.at}
		}
	}
}

const isStored = "is stored to memory"

func (w *wave) store(a *memoryOp, active uint64) {
	var suspect uint64
	regs, shift := w.v[a.data.reg:][:a.data.words], a.data.slice.shift
	for i := range regs {
		suspect |= w.shadows[a.data.reg+i].lanes
	}
	if suspect&active == 0 && w.storeInWindow(a) {
		return
	}
	for m := active; m != 0; m &= m - 1 {
		lane := lowest(m)
		address := w.addresses[lane]
		if has(suspect, lane) && !w.mayStoreUndefined(a, address, lane) && !w.require(isStored, &a.data, 1<<lane) {
			return
		}
		data, undefined := w.locate(address, a.size, lane, true)
		if data == nil {
			return
		}
		for i := range regs {
			if putWord(data[4*i:], regs[i][lane]>>shift); undefined != nil {
				putWord(undefined[4*i:], w.undefinedInLane(a.data.reg+i, lane)>>shift)
			}
		}
	}
}

// mayStoreUndefined reports whether a lane's store is in order although some of its bits have no value. They are then
// followed through memory. Registers are spilled to scratch memory whether they have values or not, and a store to LDS
// can have a struct's padding or the neighbours of a bit field in it.
func (w *wave) mayStoreUndefined(a *memoryOp, address uint64, lane int) bool {
	for i := 0; inLDS(address) && i < a.data.words; i++ {
		if ^w.undefinedInLane(a.data.reg+i, lane)&a.data.slice.mask() != 0 {
			return true
		}
	}
	return inScratch(address)
}

// wide returns an operand of one or two registers in a lane.
func (w *wave) wide(f *field, lane int) uint64 {
	if f.words > 1 {
		return join(w.word(f, 0, lane), w.word(f, 1, lane))
	}
	return uint64(w.word(f, 0, lane))
}

func (w *wave) atomic(a *memoryOp, active uint64) {
	if !w.require(isStored, &a.data, active) || !w.require(isStored, &a.second, active) {
		return
	}
	for m := active; m != 0; m &= m - 1 {
		lane := lowest(m)
		var old [8]byte
		if !w.combineAt(a, w.addresses[lane], lane, old[:a.size]) {
			return
		}
		w.deliver(a, lane, old[:a.size], nil)
	}
}

// combineAt does one atomic, and copies what memory held to old.
func (w *wave) combineAt(a *memoryOp, address uint64, lane int, old []byte) bool {
	data, undefined := w.locate(address, a.size, lane, true)
	switch {
	case data == nil:
		return false
	case address%uint64(a.size) != 0:
		w.fail(ErrMisaligned, lane, "the address %#x of an atomic is no multiple of its size, %d", address, a.size)
		return false
	case a.getWord(undefined)|a.getWord(tail(undefined, 4)) != 0 && !a.overwrites:
		w.fail(ErrUninitialized, lane, "the atomic combines with memory that was never given a value, at offset %#x", uint32(address)).fromMemory = true
		return false
	}
	copy(old, data)
	clear(undefined)
	v := a.after(w, address, join(a.getWord(data), a.getWord(tail(data, 4))), w.wide(&a.data, max(lane, 0)), w.wide(&a.second, max(lane, 0)))
	putWord(data, uint32(v))
	putWord(tail(data, 4), uint32(v>>32))
	return true
}
