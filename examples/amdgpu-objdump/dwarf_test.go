package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"testing"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func TestOnlyUnusedBytesAreLeftOut(t *testing.T) {
	const source = ".text\ns_endpgm\n.section .debug_info\n.fill 4096, 1, 7\n"
	whole := must.Get(must.Get(assembler.Assemble(isa.GFX90A, "a.s", source, assembler.Options{})).AppendRelocatable(nil))
	read := func() []byte {
		r := bytes.NewReader(whole)
		for e, err := range object.Entries(r, r.Size()) {
			return must.Get(input{Entry: must.Get(e, err), from: r}.bytesWithoutDWARF())
		}
		return nil
	}
	sections := must.Get(elf.NewFile(bytes.NewReader(whole))).Sections
	want, text, dwarf := bytes.Clone(whole), 0, uint64(0)
	for i, s := range sections {
		switch s.Name {
		case ".text":
			text = i
		case ".debug_info":
			dwarf = s.Offset
			clear(want[s.Offset:][:s.Size])
		}
	}
	if dwarf == 0 || !bytes.Equal(read(), want) {
		t.Error("other bytes than those of .debug_info are left out, or not those")
	}

	// The code now lies inside the debug section.
	at, header := dwarf+2048, binary.LittleEndian.Uint64(whole[40:])+64*uint64(text)
	binary.LittleEndian.PutUint64(whole[header+24:], at)
	if got := read()[at:][:4]; !bytes.Equal(got, whole[at:][:4]) {
		t.Errorf("the code is %x", got)
	}
}
