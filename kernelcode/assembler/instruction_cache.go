package assembler

import (
	"hash/maphash"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/scan"
)

// instructionCache keeps the instructions of recent lines that name no symbol. Two in three
// lines of compiled code repeat an earlier one, and finding a line is far quicker than parsing it.
type instructionCache struct {
	// table is nil until uses shows that the source is long enough to pay for it.
	table *cacheTable
	uses  int
	seed  maphash.Seed
	// symbolic says that the line which is being parsed has asked for a symbol or an expression.
	symbolic bool
}

const cacheSlots = 1 << 13

type cacheTable struct {
	// tags has more of each line's hash. It is small, and spares a line that is not there two reads of cold memory.
	tags  [cacheSlots]uint16
	slots [cacheSlots]cachedInstruction
}

type cachedInstruction struct {
	line string
	raw  engine.Raw
	used engine.Registers
}

// parse is p.Parse, with the hole that the instruction has. If p cannot evaluate, it gives the zero Raw for a line that
// is not usual.
func (c *instructionCache) parse(p *engine.File, line string) (raw engine.Raw, hole engine.Hole, fault *engine.TextError) {
	const worthwhile = 1024
	if c.uses++; c.uses == worthwhile {
		c.table, c.seed = new(cacheTable), maphash.MakeSeed()
	}
	c.symbolic = false
	var hash uint64
	if c.table != nil {
		hash = maphash.String(c.seed, line)
		if slot := &c.table.slots[hash%cacheSlots]; c.table.tags[hash%cacheSlots] == uint16(hash>>48) && slot.line == line && slot.raw.Target() == p.Target {
			p.Use(slot.used)
			return slot.raw, engine.Hole{}, nil
		}
	}
	if p.Evaluate == nil {
		raw = p.ParseUsual(line)
	} else {
		raw, fault = p.Parse(line)
	}
	if c.table != nil && raw.Len() != 0 && !c.symbolic && p.Erratum == nil {
		c.table.tags[hash%cacheSlots], c.table.slots[hash%cacheSlots] = uint16(hash>>48), cachedInstruction{line, raw, p.Last}
	}
	return raw, p.Hole, fault
}

// plainInteger reads an operand that is one number and no more, which means the same on any line.
func plainInteger(line string, pos int) (n int64, end int, ok bool) {
	s := scan.Scanner{Text: line, Pos: pos}
	n, ok = s.PlainInt()
	return n, s.Pos, ok && (s.Pos == len(line) || line[s.Pos] == ',')
}
