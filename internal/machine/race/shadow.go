package race

import (
	"bytes"
	"math/bits"
)

const (
	pageBits    = 12
	pageSize    = 1 << pageBits
	maxCellBits = 8
	wordBits    = 2
)

// A page has the histories of some memory, in cells of one size. It has the largest cells that no access has split, so
// the word of each lane of a wave costs one cell in all.
type page struct {
	number   uint64
	cells    []*history
	cellBits int
	original *[pageSize]byte // what the written bytes held before the launch, unless that is all zeros
}

func (p *page) split(cellBits int) {
	cells := make([]*history, pageSize>>cellBits)
	for i := 0; p.cells != nil && i < len(cells); i++ {
		cells[i] = p.cells[i>>(p.cellBits-cellBits)]
	}
	p.cells, p.cellBits = cells, cellBits
}

func stripeOf(page uint64) uint64 { return page * 0x9e3779b97f4a7c15 >> 58 }

func (g *Group) page(number uint64, inLDS bool) *page {
	if inLDS {
		for uint64(len(g.lds)) <= number {
			g.lds = append(g.lds, nil)
		}
		if g.lds[number] == nil {
			g.lds[number] = &page{number: number}
		}
		return g.lds[number]
	}
	stripe := stripeOf(number)
	recent := &g.recent[stripe%uint64(len(g.recent))]
	if *recent == nil || (*recent).number != number {
		s := &g.stripes[stripe]
		if s.pages == nil {
			s.pages = map[uint64]*page{}
		}
		if *recent = s.pages[number]; *recent == nil {
			*recent = &page{number: number}
			s.pages[number] = *recent
		}
	}
	return *recent
}

// A Run is bytes that an instruction reaches.
type Run struct {
	Address uint64
	Size    int
	InLDS   bool
	Data    []byte // the memory itself, if the instruction may write it
}

// instruction is the state of the access between [Wave.Begin] and [Wave.End].
type instruction struct {
	op     Op
	access Access // the op as the current cell sees it
	runs   []Run
	before []byte // what the runs held
	locked uint64 // a bit for each stripe

	signal, observed *signal
	learnt           clock

	// The lanes of an instruction meet few histories, so each is worked on once.
	steps    [8]step
	numSteps int
	lastStep int // the one that was taken last, if there is any
}

type step struct {
	from, to  *history
	unchanged bool
}

// Begin comes before the data of an access moves, and [Wave.End] after. Between them no other goroutine's wave reaches
// the runs. They are all in LDS, or all in global memory.
func (w *Wave) Begin(op Op, runs []Run) {
	g := w.group
	in := &g.current
	in.op, in.runs, in.before, in.locked = op, runs, in.before[:0], 0
	for i := 0; g.Parallel && i < len(runs) && !runs[i].InLDS; i++ {
		for n, last := runs[i].Address>>pageBits, (runs[i].Address+uint64(runs[i].Size)-1)>>pageBits; n <= last; n++ {
			in.locked |= 1 << stripeOf(n)
		}
	}
	for m := in.locked; m != 0; m &= m - 1 {
		g.stripes[bits.TrailingZeros64(m)].Lock()
	}
	for i := 0; op.Kind.Writes() && i < len(runs); i++ {
		in.before = append(in.before, runs[i].Data...)
	}
}

// End returns the first race of the access, or nil.
func (w *Wave) End() *Race {
	g := w.group
	in := &g.current
	var race *Race
	if len(in.runs) > 0 {
		race = w.record()
	}
	for m := in.locked; m != 0; m &= m - 1 {
		g.stripes[bits.TrailingZeros64(m)].Unlock()
	}
	return race
}

func (w *Wave) record() (first *Race) {
	g := w.group
	in := &g.current
	inLDS, counted := in.runs[0].InLDS, in.op.Queue
	switch {
	case in.op.Queue == Copies:
		counted = Loads
	case inLDS:
		in.op.Queue, in.op.Wide, counted = LDS, true, LDS
	}
	in.op.Wave = w.index
	in.access = Access{Group: g.id, Op: in.op, seq: w.issued[counted]}
	if in.numSteps = 0; g.Observes {
		in.signal, in.observed, in.learnt = nil, nil, clock{}
	}
	var p *page
	before, writes := in.before, in.op.Kind.Writes()
	for i := 0; i < len(in.runs); i++ {
		r := &in.runs[i]
		for done := 0; done < r.Size; {
			address := r.Address + uint64(done)
			p = g.page(address>>pageBits, inLDS)
			start := int(address % pageSize)
			size := min(r.Size-done, pageSize-start)
			var was, is []byte
			if writes {
				was, is, before = before[:size], r.Data[done:][:size], before[size:]
			}
			if race := w.recordInPage(p, start, start+size, was, is); first == nil {
				first = race
			}
			done += size
		}
		if !writes && in.numSteps > 0 {
			i += p.repeat(&in.steps[in.lastStep], in.runs[i+1:])
		}
	}
	if in.observed != nil {
		w.expect(in.learnt, counted)
	}
	return first
}

// repeat takes the step of a read for the first runs, as long as they are whole cells of p that are before or after
// that step. It returns how many it has done. The lanes of a scattered read mostly meet one history.
func (p *page) repeat(s *step, runs []Run) int {
	from, to, cells, first, shift := s.from, s.to, p.cells, p.number<<pageBits, uint(p.cellBits)%64
	for i := range runs {
		start := runs[i].Address - first
		end := start + uint64(runs[i].Size)
		if start >= pageSize || end > pageSize || (start|end)&(1<<shift-1) != 0 {
			return i
		}
		for at := start >> shift; at < end>>shift; at++ {
			if old := cells[at]; old != to {
				if old != from {
					return i
				}
				cells[at] = to
			}
		}
	}
	return len(runs)
}

// recordInPage goes on after a race, since all that was written must be undone.
func (w *Wave) recordInPage(p *page, start, end int, was, is []byte) (first *Race) {
	g := w.group
	in := &g.current
	if fits := bits.TrailingZeros(uint(start | end | 1<<maxCellBits)); p.cells == nil || fits < p.cellBits {
		p.split(fits)
	}
	for at := start; at < end; {
		size := 1 << p.cellBits
		cell := &p.cells[at>>p.cellBits]
		old, unchanged := *cell, false
		hasValue := was != nil && old != nil && old.stores != nil && !old.updated
		switch {
		case was == nil:
		case hasValue || in.op.Kind.Observes():
			// Whether a store repeats a value is decided word by word, whatever the size of the cells.
			from, to := max(at&^3, start)-start, min((at+size+3)&^3, end)-start
			if unchanged = bytes.Equal(was[from:to], is[from:to]); !unchanged && size > 4 && anyEqual(was[from:to], is[from:to], 4) {
				p.split(wordBits)
				continue
			}
		}
		if was != nil && in.locked != 0 && !old.isWritten() {
			p.keep(at, was[at-start:][:size])
		}
		h, conflict := w.step(old, unchanged)
		// Where two stores overlap in part, only the bytes that they share need be the same.
		if conflict != nil && conflict.Kind == Store && in.op.Kind == Store && hasValue && !unchanged && anyEqual(was[at-start:][:size], is[at-start:][:size], 1) {
			if size > 1 {
				p.split(0)
				continue
			}
			h, conflict = w.step(old, true)
		}
		if conflict != nil {
			if first == nil {
				first = &Race{Access: *conflict, Address: p.number<<pageBits + uint64(at), InLDS: in.runs[0].InLDS, Lacks: w.lack(conflict)}
			}
			if was != nil && !h.isWritten() {
				h = &history{loads: h.loads, atomics: h.atomics, updated: true}
			}
		}
		if h != old {
			*cell = h
		}
		at += size
	}
	return first
}

func (h *history) isWritten() bool { return h != nil && (h.stores != nil || h.updated) }

// anyEqual reports whether a and b agree in one of their parts of the given size.
func anyEqual(a, b []byte, size int) bool {
	for i := 0; i < len(a); i += size {
		if a[i] == b[i] && bytes.Equal(a[i:i+size], b[i:i+size]) {
			return true
		}
	}
	return false
}

func (w *Wave) step(old *history, unchanged bool) (*history, *Access) {
	in := &w.group.current
	for i := range in.steps[:min(in.numSteps, len(in.steps))] {
		if s := &in.steps[i]; s.from == old && s.unchanged == unchanged {
			in.lastStep = i
			return s.to, nil
		} else if s.to == old && old != nil { // another lane has been here
			in.lastStep = i
			return old, nil
		}
	}
	if in.access.Kind = in.op.Kind; unchanged && in.op.Kind.Observes() {
		in.access.Kind = Poll
	}
	h, conflict := w.after(old, unchanged)
	if conflict == nil {
		in.lastStep = in.numSteps % len(in.steps)
		in.steps[in.lastStep] = step{old, h, unchanged}
		in.numSteps++
	}
	return h, conflict
}

var zeros [pageSize]byte

func (p *page) keep(at int, original []byte) {
	if p.original == nil {
		if bytes.Equal(original, zeros[:len(original)]) {
			return
		}
		p.original = new([pageSize]byte)
	}
	copy(p.original[at:], original)
}

// Undo calls restore with what the global memory that a parallel launch has written held before it. No wave may be running.
func (d *Detector) Undo(restore func(address uint64, original []byte)) {
	for i := range d.stripes {
		for _, p := range d.stripes[i].pages {
			original := p.original
			if original == nil {
				original = &zeros
			}
			for j, h := range p.cells {
				if at := j << p.cellBits; h.isWritten() {
					restore(p.number<<pageBits+uint64(at), original[at:][:1<<p.cellBits])
				}
			}
		}
	}
}
