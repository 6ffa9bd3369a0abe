package main

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/amdgpu/amdgpu/operand"
)

// files is the kinds of register that count. The special ones, such as VCC, do not.
var files = [...]operand.Kind{operand.KindVGPR, operand.KindAGPR, operand.KindSGPR}

// registerSet has a bit for each register of each file. On gfx1250 a tuple can run on past v255.
type registerSet [len(files)][256/64 + 1]uint64

// pressure is a count of registers for each file.
type pressure [len(files)]int

func setOf(registers iter.Seq[operand.Any]) (set registerSet) {
	for tuple := range registers {
		for r := range tuple.Registers() {
			if file := slices.Index(files[:], r.Kind()); file >= 0 {
				set[file][r.Index()/64] |= 1 << (r.Index() % 64)
			}
		}
	}
	return set
}

// update returns s without some registers, and then with others.
func (s registerSet) update(without, with registerSet) registerSet {
	for file := range s {
		for i := range s[file] {
			s[file][i] = s[file][i]&^without[file][i] | with[file][i]
		}
	}
	return s
}

func (s registerSet) union(t registerSet) registerSet { return s.update(registerSet{}, t) }

func (s registerSet) count() (p pressure) {
	for file := range s {
		for _, word := range s[file] {
			p[file] += bits.OnesCount64(word)
		}
	}
	return p
}

func (p pressure) max(q pressure) pressure {
	for file := range p {
		p[file] = max(p[file], q[file])
	}
	return p
}

// findPressure finds which registers are live, backwards, until nothing changes.
//
// The counts are an estimate from below: a write ends the life of a vector register's old value here,
// although lanes that EXEC masks out keep theirs, and the registers of a called function are unknown.
func findPressure(blocks []*block) {
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(blocks) {
			live := b.liveOut()
			for i := range slices.Backward(b.instructions) {
				in := &b.instructions[i]
				written := setOf(in.Writes())
				after := live.union(written).count()
				live = live.update(written, setOf(in.Reads()))
				in.pressure = after.max(live.count())
			}
			changed, b.liveIn = changed || live != b.liveIn, live
		}
	}
}

func (b *block) liveOut() (live registerSet) {
	for _, successor := range [...]*block{b.next, b.taken} {
		if successor != nil {
			live = live.union(successor.liveIn)
		}
	}
	return live
}

func (b *block) peak() (p pressure) {
	for _, in := range b.instructions {
		p = p.max(in.pressure)
	}
	return p
}
