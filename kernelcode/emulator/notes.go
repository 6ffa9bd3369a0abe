package emulator

import (
	"fmt"

	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
)

// followNotes takes the value from the bits that the next instruction reads, in the lanes that have not written
// the virtual register that they stand for.
func (w *wave) followNotes(notes []debuginfo.Note) {
	if !w.tracksUndefined() {
		return
	}
	for _, n := range notes {
		f, _ := w.register(n.Reg, false)
		active := pick(f.file == vectorFile && n.Kind != debuginfo.WritesAll, w.exec(), w.allLanes)
		switch {
		case n.Kind == debuginfo.Writes || n.Kind == debuginfo.WritesAll:
			w.written[n.Variable] |= active
		case n.Kind != debuginfo.Reads || active&^w.written[n.Variable] == 0:
		case f.file == scalarFile:
			w.sUndefined[f.sreg()], w.sOrigins[f.sreg()] = w.sUndefined[f.sreg()]|n.Bits, origin{}
		default:
			for m := active &^ w.written[n.Variable]; m != 0; m &= m - 1 {
				w.setUndefined(f.reg, lowest(m), w.undefinedInLane(f.reg, lowest(m))|n.Bits)
			}
			w.shadows[f.reg].origin = origin{}
		}
	}
}

// unsetAdvice names the virtual register that an undefined value comes from, since the builder's user knows no other.
func (w *wave) unsetAdvice(from origin) string {
	reg := w.registerAt(from.file, int(from.reg))
	for _, n := range from.reader.notes {
		if n.Kind == debuginfo.Reads && n.Reg == reg {
			return fmt.Sprintf("%v is the register that is first used at %s; give it a value on every path", reg, debuginfo.Of(w.program).Where(n.FirstUse))
		}
	}
	return ""
}
