package assembler

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/text/source"
	"github.com/amdgpu/amdgpu/isa"
)

// lookahead parses the instructions of a long source on another core, from the end backwards until it meets the
// assembler. It knows nothing of macros, conditionals or comments of many lines, and need not: an instruction that names
// no symbol depends only on its text and the target, and the assembler takes one only for those very bytes of the source.
type lookahead struct {
	text  string
	parts []atomic.Pointer[[]parsedLine]
	// reached is the part that the assembler is in, and rest is what it has not passed of that.
	reached atomic.Int64
	rest    []parsedLine
	done    chan struct{}
}

type parsedLine struct {
	raw  engine.Raw
	used engine.Registers
	// offset is counted from the start of the part.
	offset, size uint16
}

const (
	lookaheadPart, fewestLookaheadParts = 32 << 10, 8
	// lookaheadStart is the statement by which a source has usually named its target.
	lookaheadStart = 32
	// mostLinesAhead bounds the memory.
	mostLinesAhead = 1 << 20
)

// startLookahead returns nil if it would not pay.
func startLookahead(t isa.Target, text string) *lookahead {
	if t == 0 || len(text) < fewestLookaheadParts*lookaheadPart || runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	l := &lookahead{text: text, parts: make([]atomic.Pointer[[]parsedLine], len(text)/lookaheadPart+1), done: make(chan struct{})}
	go l.run(t)
	return l
}

func (l *lookahead) stop() {
	if l != nil {
		l.reached.Store(int64(len(l.parts)))
		<-l.done
	}
}

func (l *lookahead) run(t isa.Target) {
	defer close(l.done)
	var cache instructionCache
	parser := engine.File{Target: t}
	parser.Symbols = func(string) (int64, bool) {
		cache.symbolic = true
		return 0, false
	}
	var lines []parsedLine
	for i, total := len(l.parts)-1, 0; int64(i) > l.reached.Load() && total < mostLinesAhead; i-- {
		start := i * lookaheadPart
		lines = parseLines(lines[:0], &cache, &parser, l.text[start:min(start+lookaheadPart, len(l.text))])
		kept := slices.Clone(lines)
		l.parts[i].Store(&kept)
		total += len(lines)
	}
}

// parseLines appends the statements of text that are usual instructions without symbols.
func parseLines(lines []parsedLine, cache *instructionCache, parser *engine.File, text string) []parsedLine {
	var statement source.Statement
	for r := source.NewReader(text, 1); r.Next(&statement); {
		start := r.Indent
		if start >= len(statement.Text) || statement.Text[start]-'a' >= 26 {
			continue
		}
		line := statement.Text[start:]
		if raw, _, _ := cache.parse(parser, line); raw.Len() != 0 && !cache.symbolic {
			lines = append(lines, parsedLine{raw, parser.Last, uint16(statement.Offset + start), uint16(len(line))})
		}
	}
	return lines
}

// parsedAhead returns the rest of the statement if the lookahead has read it as an instruction, or nil.
func (a *assembler) parsedAhead() *parsedLine {
	if a.ahead == nil || a.in != a.source {
		return nil
	}
	return a.ahead.find(a.target, a.statement.Offset+a.start, len(a.s.Text)-a.start)
}

// find returns the instruction for t that is so many bytes at an offset of the source, or nil. Offsets must rise.
func (l *lookahead) find(t isa.Target, offset, size int) *parsedLine {
	if part := int64(offset / lookaheadPart); part != l.reached.Load() {
		l.reached.Store(part)
		l.rest = nil
		if lines := l.parts[part].Swap(nil); lines != nil {
			l.rest = *lines
		}
	}
	at := uint16(offset % lookaheadPart)
	for len(l.rest) > 0 && l.rest[0].offset < at {
		l.rest = l.rest[1:]
	}
	if len(l.rest) == 0 || l.rest[0].offset != at || int(l.rest[0].size) != size || l.rest[0].raw.Target() != t {
		return nil
	}
	return &l.rest[0]
}
