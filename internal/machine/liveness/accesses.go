package liveness

import (
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
)

// Access is a read or a write of some bytes of one unit, which is 32 bits of a register.
type Access struct {
	At    Point
	Bytes effects.Bytes
	direction
}

// direction stands apart because Go keeps a struct in registers only if it has up to four fields.
type direction struct {
	Write bool
	// Keeps marks a read that only stands for a write's leaving some of the old value.
	Keeps bool
}

// A run is the same access to so many units.
type run struct {
	first, count int32
	Access
}

// Index returns the place of the access in the code.
func (a Access) Index() int32 { return a.At >> 1 }

// Accesses returns those of a unit, in order.
func (l *Analysis) Accesses(unit int32) []Access { return l.accesses[l.starts[unit]:l.starts[unit+1]] }

// physicalUnits are the numbered SGPRs, and then M0.
const physicalUnits = mir.VCCPlace + 1

// UnitsOf returns the units of an operand, and none if the analysis does not follow it.
func (l *Analysis) UnitsOf(v value.Value) (first, count int32) {
	switch {
	case !l.perLane || v.IsVirtual():
	case v.Kind() == value.SGPR && int(v.Bits())+v.Count() < physicalUnits:
		return l.virtualUnits + int32(v.Bits()), int32(v.Count())
	case v == value.M0.Reg(1):
		return l.virtualUnits + physicalUnits - 1, 1
	}
	return l.f.Regs.UnitsOf(v)
}

// collect finds all accesses, by unit and then by time.
func (l *Analysis) collect() {
	f := l.f
	l.unsorted, l.hasParts = reuse.Emptied(l.unsorted, 3*len(f.Code)), false
	for i := range f.Code {
		switch x, now := &f.Code[i], Point(2*i); {
		case x.Kind == mir.Jump:
			unit, count := l.UnitsOf(f.Condition(x))
			l.unsorted = append(l.unsorted, run{unit, count, Access{At: now, Bytes: effects.Whole}})
		case x.IsReal() && (l.perLane || x.Is(mir.HasVirtuals|mir.NamesVCC)):
			l.addAccesses(x, now)
		}
	}
	l.sort()
}

// sort is a counting sort. It counts at the start of each run, and takes that back at its end.
func (l *Analysis) sort() {
	starts := reuse.Zeroed(l.starts, len(l.Ranges)+2)
	next := starts[1:]
	for i := range l.unsorted {
		r := &l.unsorted[i]
		next[r.first]++
		next[r.first+r.count]--
	}
	var count, total int32
	for unit, change := range next {
		count += change
		next[unit], total = total, total+count
	}
	sorted := reuse.Emptied(l.accesses, int(total))[:total]
	for _, r := range l.unsorted {
		for unit := r.first; unit < r.first+r.count; unit++ {
			at := next[unit]
			sorted[at], next[unit] = r.Access, at+1
		}
	}
	l.starts, l.accesses = starts, sorted
}

// addAccesses adds the reads of an instruction, and then its writes.
func (l *Analysis) addAccesses(x *mir.Inst, now Point) {
	does, reads, writes := effects.Of(x.Raw), l.unsorted, l.scratch[:0]
	for i, v := range l.f.Operands(x) {
		if !v.IsReg() {
			continue
		}
		unit, count := l.UnitsOf(v)
		if count == 0 {
			continue
		}
		if x.Is(mir.Indexed) && v.IsVirtual() {
			unit, count = unit-int32(v.VirtualPart()), int32(l.f.Regs.Of(v).Count)
		}
		u := does.Operand(i)
		if u.Read != 0 {
			reads = append(reads, run{unit, count, Access{At: now, Bytes: u.Read}})
		}
		if u.Written == 0 {
			continue
		}
		write := Access{At: now + 1, Bytes: effects.Whole &^ u.Kept, direction: direction{Write: true}}
		kept := Access{At: now, Bytes: write.Bytes, direction: direction{Keeps: true}}
		switch {
		case !v.IsVirtual() || !u.MayKeep && !x.Is(mir.Indexed):
		case l.f.Regs.Of(v).Writes > 1 || x.Is(mir.Indexed) || does.Lanes == layout.WritesLane:
			reads = append(reads, run{unit, count, kept})
		case !l.f.Trusted: // what a register's only write leaves was never a value, and must not pass for a source's
			u.Early = true
			for part := range int(count) {
				l.Unset = append(l.Unset, Unset{v.WithMods(0).Slice(part, 1), kept.Bytes, []Access{kept}})
			}
		}
		if u.Early {
			write.At = now
		}
		writes, l.hasParts = append(writes, run{unit, count, write}), l.hasParts || u.Kept != 0
	}
	for _, reg := range does.Implicit() {
		unit, count := l.UnitsOf(reg.On(l.f.MaskWidth() == 2))
		if count == 0 {
			continue
		}
		if reg.Flags&layout.Read != 0 {
			reads = append(reads, run{unit, count, Access{At: now, Bytes: effects.Whole}})
		}
		if reg.Flags&layout.Written != 0 {
			writes = append(writes, run{unit, count, Access{At: now + 1, Bytes: effects.Whole, direction: direction{Write: true}}})
		}
	}
	reads = append(reads, writes...)
	l.unsorted, l.scratch = reads, writes
}
