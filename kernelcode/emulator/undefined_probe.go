package emulator

import "slices"

// probeBuffers is the memory that probeUndefined works in.
type probeBuffers struct {
	vectors []vectorProbe
	scalars []scalarProbe
}

type vectorProbe struct {
	reg                            int
	changes                        bool
	value, undefined, first, delta lanes
}

type scalarProbe struct {
	reg                            scalarReg
	changes                        bool
	value, undefined, first, delta uint32
}

// filling returns what stands in for the undefined bits of a register in a trial. Beside the extremes there are two
// that differ from register to register, and that as floats are a large number and a small negative one.
func filling(trial, reg int) uint32 {
	mixed := uint32(reg+1)*0x9e3779b1&0x0fff0fff | 0x40004000
	return [...]uint32{allBits, mixed, ^mixed, 0}[trial&3]
}

const trials = 4

func (w *wave) gatherProbes(in *inst) (vectors []vectorProbe, scalars []scalarProbe) {
	vectors, scalars = w.probe.vectors[:0], w.probe.scalars[:0]
	addVector := func(reg int, changes bool) {
		for i := range vectors {
			if vectors[i].reg == reg {
				return
			}
		}
		vectors = slices.Grow(vectors, 1)[:len(vectors)+1]
		p := &vectors[len(vectors)-1]
		p.reg, p.changes, p.value, p.delta = reg, changes, w.v[reg], lanes{}
		for lane := range w.size {
			p.undefined[lane] = w.undefinedInLane(reg, lane)
		}
	}
	for _, reg := range in.vChanges {
		addVector(reg, true)
	}
	for _, u := range in.vReads {
		if w.shadows[u.reg].lanes != 0 {
			addVector(u.reg, false)
		}
	}
	for _, r := range in.sWrites {
		scalars = append(scalars, scalarProbe{reg: r, changes: true, value: w.s[r], undefined: w.sUndefined[r]})
	}
	for _, r := range in.sReads {
		scalars = append(scalars, scalarProbe{reg: r, value: w.s[r], undefined: w.sUndefined[r]})
	}
	w.probe = probeBuffers{vectors, scalars}
	return vectors, scalars
}

// probeUndefined runs an instruction that reads bits without a value, and finds those of its results that depend on them.
func (w *wave) probeUndefined(in *inst, seen uint64) {
	from := w.originOfSources(in, seen)
	vectors, scalars := w.gatherProbes(in)
	first := 0
	if in.compares {
		first = -1
	}
	for trial := first; trial < trials; trial++ {
		for i := range vectors {
			p := &vectors[i]
			reg, pattern := &w.v[p.reg], filling(trial, p.reg)
			for lane, u := range p.undefined[:w.size] {
				reg[lane] = p.value[lane]&^u | pattern&u
			}
		}
		for _, p := range scalars {
			w.s[p.reg] = p.value&^p.undefined | filling(trial, int(p.reg)+len(w.v))&p.undefined
		}
		if trial < 0 {
			w.makeEqual(&in.parts[0].src[0], &in.parts[0].src[1], seen)
			w.makeEqual(&in.parts[0].src[1], &in.parts[0].src[0], seen)
		}
		in.run(w, in)
		w.compareTrial(trial == first)
	}
	w.keepProbes(from)
	if in.steers {
		w.requireScalars("decides which lanes run", regExec, w.size/32)
		w.requireScalars("decides the mode", regMode, 1)
	}
}

// makeEqual gives the undefined bits of one side of a comparison the values of the other, which no filling would hit.
func (w *wave) makeEqual(f, other *field, active uint64) {
	for i := range min(f.words, other.words) {
		for lane := range w.size {
			u, v := w.undefinedBits(f, i, lane), w.word(other, i, lane)>>other.slice.shift<<f.slice.shift
			if f.file == vectorFile {
				w.v[f.reg+i][lane] ^= (w.v[f.reg+i][lane] ^ v) & u
			} else if r := f.sreg() + scalarReg(i); f.file == scalarFile && lane == lowest(active) {
				w.s[r] ^= (w.s[r] ^ v) & u
			}
		}
	}
}

func (w *wave) compareTrial(isFirst bool) {
	for i := range w.probe.vectors {
		switch p := &w.probe.vectors[i]; {
		case !p.changes:
		case isFirst:
			p.first = w.v[p.reg]
		default:
			for lane, v := range w.v[p.reg][:w.size] {
				p.delta[lane] |= v ^ p.first[lane]
			}
		}
	}
	for i := range w.probe.scalars {
		p := &w.probe.scalars[i]
		if isFirst {
			p.first = w.s[p.reg]
		}
		p.delta |= w.s[p.reg] ^ p.first
	}
}

func (w *wave) keepProbes(from origin) {
	for i := range w.probe.vectors {
		p := &w.probe.vectors[i]
		if !p.changes {
			continue
		}
		s := shadow{origin: from}
		for lane, d := range p.delta[:w.size] {
			s.lanes, s.bits = s.lanes|bit64(d != 0)<<lane, s.bits|d
		}
		s.partial = s.lanes
		w.shadows[p.reg], w.vUndefined[p.reg] = s, p.delta
	}
	for _, p := range w.probe.scalars {
		if p.changes {
			w.sUndefined[p.reg], w.sOrigins[p.reg] = p.delta, from
		}
	}
}
