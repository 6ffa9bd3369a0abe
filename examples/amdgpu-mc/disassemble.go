package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/source"
)

const (
	wordSize           = 4
	longestInstruction = 20
	// windowSize is how many bytes wait to be decoded at most.
	windowSize = 4096
)

type place struct{ line, column int }

// disassembler decodes a stream of bytes. Lines mean nothing to it: only brackets cut it into pieces.
type disassembler struct {
	*listing
	code   []byte
	places []place // of each byte of code
	// bracket is the place of the open bracket, or zero.
	bracket place
	// dropping says that an invalid instruction has spoilt the rest of the brackets.
	dropping bool
}

func disassemble(l *listing, text string) {
	d := disassembler{listing: l}
	for number, line := range source.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		d.readLine(number, line)
	}
	d.endPiece()
	if d.bracket != (place{}) {
		d.fault(d.bracket.line, d.bracket.column, errors.New("this [ is never closed"))
	}
}

func isSeparator(c byte) bool { return c == ' ' || c == ',' || c == '\t' || c == '[' || c == ']' }

func (d *disassembler) readLine(number int, line string) {
	for i := 0; i < len(line); i++ {
		at := place{number, i + 1}
		switch c := line[i]; {
		case c == '[':
			d.setBracket(at, at, "brackets do not nest")
		case c == ']':
			d.setBracket(at, place{}, "this ] closes nothing")
		case !isSeparator(c):
			start := i
			for i+1 < len(line) && !isSeparator(line[i+1]) {
				i++
			}
			if !d.readByte(at, line[start:i+1]) {
				// Only a closing bracket still counts in the rest of the line.
				for i+1 < len(line) && line[i+1] != ']' {
					i++
				}
			}
		}
	}
}

// setBracket ends a piece at a bracket, and complains if that bracket changes nothing.
func (d *disassembler) setBracket(at, open place, complaint string) {
	d.endPiece()
	if (open == place{}) == (d.bracket == place{}) {
		d.fault(at.line, at.column, errors.New(complaint))
	}
	d.bracket = open
}

func (d *disassembler) readByte(at place, token string) (ok bool) {
	value, err := strconv.ParseUint(token, 0, 8)
	if err != nil || strings.Contains(token, "_") {
		// An instruction that the token cuts short needs no message of its own.
		d.decode(true)
		d.code, d.places = d.code[:0], d.places[:0]
		d.fault(at.line, at.column, fmt.Errorf("expected a byte such as 0xbf, found %.40q", token))
		return false
	}
	if d.dropping {
		return true
	}
	d.code, d.places = append(d.code, byte(value)), append(d.places, at)
	if len(d.code) == windowSize {
		d.decode(true)
	}
	return true
}

func (d *disassembler) endPiece() {
	d.decode(false)
	d.dropping = false
}

// decode prints the instructions in code. If more bytes may come, it keeps those of an unfinished one.
func (d *disassembler) decode(more bool) {
	done := 0
	for done < len(d.code) {
		raw, err := encoding.DecodeRaw(d.target, d.code[done:])
		if err == nil {
			d.instruction(raw)
			done += raw.Len()
			continue
		}
		if more && errors.Is(err, encoding.ErrTruncated) {
			break
		}
		d.fault(d.places[done].line, d.places[done].column, err)
		done = min(done+wordSize, len(d.code))
		if d.bracket != (place{}) {
			done, d.dropping = len(d.code), true
		}
	}
	d.code, d.places = append(d.code[:0], d.code[done:]...), append(d.places[:0], d.places[done:]...)
}
