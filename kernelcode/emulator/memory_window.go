package emulator

import (
	"encoding/binary"
	"math/bits"
)

// A window is a buffer, or the LDS, that has the bytes of all active lanes. Most accesses have one, and then no lane
// needs checks of its own.
type window struct {
	address         uint64
	data, undefined []byte // data is nil if there is no window
	readOnly        bool
	lanes           []uint8 // the active ones
}

var everyLane = func() (all [maxLanes]uint8) {
	for i := range all {
		all[i] = uint8(i)
	}
	return all
}()

// listLanes returns the lanes of a mask, until the next call. A loop over them is quicker than one over the bits.
func (w *wave) listLanes(mask uint64) []uint8 {
	if mask&(mask+1) == 0 {
		return everyLane[:bits.Len64(mask)]
	}
	list := w.laneList[:0]
	for ; mask != 0; mask &= mask - 1 {
		list = append(list, uint8(lowest(mask)))
	}
	return list
}

// regionAt returns the region that has a byte, or nil.
func (w *wave) regionAt(address uint64) *region {
	if !w.lastRegion.holds(address, 1) {
		r := regionBelow(w.regions, address)
		if r == nil || !r.holds(address, 1) {
			return nil
		}
		w.lastRegion = r
	}
	return w.lastRegion
}

// findWindow sets w.window for an access at w.addresses.
func (w *wave) findWindow(size int, active uint64) {
	win, first := &w.window, w.addresses[lowest(active)]
	switch win.lanes, win.data = w.listLanes(active), nil; {
	case active == 0:
	case inLDS(first):
		if furthest := w.furthestFrom(sharedAperture); furthest <= allBits && furthest+uint64(size) <= uint64(alignUp(w.ldsSize, 4)) {
			win.address, win.readOnly = sharedAperture, false
			win.data, win.undefined = w.lds.slice(0, int(furthest)+size, w.tracksUndefined())
		}
	case first < sharedAperture:
		if r := w.regionAt(first); r != nil && r.holds(r.address+w.furthestFrom(r.address), size) {
			win.address, win.readOnly, win.data, win.undefined = r.address, r.readOnly, r.data, r.undefined
		}
	}
}

// furthestFrom returns the largest offset of an active lane's address. One that is below start wraps around.
func (w *wave) furthestFrom(start uint64) (furthest uint64) {
	addresses := w.addresses[:]
	for _, lane := range w.window.lanes {
		furthest = max(furthest, addresses[lane%maxLanes]-start)
	}
	return furthest
}

// gather loads a word of data for each lane, from an offset after its address.
func (w *wave) gather(reg *lanes, data []byte, offset int) {
	start, dst, addresses := w.window.address-uint64(offset), reg[:], w.addresses[:]
	for _, lane := range w.window.lanes {
		at := addresses[lane%maxLanes] - start
		dst[lane%maxLanes] = binary.LittleEndian.Uint32(data[at : at+4])
	}
}

// scatter is the inverse of gather.
func (w *wave) scatter(reg *lanes, data []byte, offset int) {
	start, src, addresses := w.window.address-uint64(offset), reg[:], w.addresses[:]
	for _, lane := range w.window.lanes {
		at := addresses[lane%maxLanes] - start
		binary.LittleEndian.PutUint32(data[at:at+4], src[lane%maxLanes])
	}
}

// hasValues reports whether all bits have values, among so many bytes of each lane. That is a multiple of four.
func (w *wave) hasValues(size uint64) bool {
	start, undefined, addresses, all := w.window.address, w.window.undefined, w.addresses[:], uint64(0)
	for offset := uint64(0); undefined != nil && offset+8 <= size; offset += 8 {
		for _, lane := range w.window.lanes {
			at := addresses[lane%maxLanes] - start + offset
			all |= binary.LittleEndian.Uint64(undefined[at : at+8])
		}
	}
	if undefined != nil && size%8 != 0 {
		for _, lane := range w.window.lanes {
			at := addresses[lane%maxLanes] - start + size - 4
			all |= uint64(binary.LittleEndian.Uint32(undefined[at : at+4]))
		}
	}
	return all == 0
}

// loadInWindow reports whether it has done a load. It leaves bits without a value to the general way.
func (w *wave) loadInWindow(a *memoryOp, active uint64) bool {
	if w.window.data == nil || a.size != 4*a.dst.words || !w.hasValues(uint64(a.size)) {
		return false
	}
	for i := range a.dst.words {
		w.gather(&w.v[a.dst.reg+i], w.window.data, 4*i)
		w.shadows[a.dst.reg+i].lanes &^= active
	}
	return true
}

// storeInWindow reports whether it has done a store, whose data must all have values.
func (w *wave) storeInWindow(a *memoryOp) bool {
	win, regs := &w.window, w.v[a.data.reg:][:a.data.words]
	switch {
	case win.data == nil || win.readOnly:
		return false
	case a.size >= 4 && win.undefined == nil:
		for i := range regs {
			w.scatter(&regs[i], win.data, 4*i)
		}
		return true
	}
	for _, lane := range win.lanes {
		at := w.addresses[lane%maxLanes] - win.address
		data := win.data[at:][:a.size]
		for i := range regs {
			putWord(data[4*i:], regs[i][lane%maxLanes]>>a.data.slice.shift)
		}
		if win.undefined != nil {
			clear(win.undefined[at:][:a.size])
		}
	}
	return true
}
