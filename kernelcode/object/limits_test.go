package object_test

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// noteWithList returns metadata whose one key has so many copies of an item.
func noteWithList(key, item string, copies int) object.Note {
	note := must.Get(new(object.Metadata).Note(object.V5))
	note.Data = msgp.AppendArrayHeader(msgp.AppendString([]byte{0x81}, key), uint32(copies))
	note.Data = append(note.Data, strings.Repeat(item, copies)...)
	return note
}

func TestMetadataLimits(t *testing.T) {
	for words, note := range map[string]object.Note{
		"131072 kernels":     noteWithList("amdhsa.kernels", "\x81\xa5.name\xa0", 1<<17+1),
		"1048576 arguments":  noteWithList("amdhsa.printf", "\xa0", 1<<20+1),
		"unknown keys":       noteWithList("x", "\xc0", 1<<20),
		"nested more than 6": noteWithList("x", strings.Repeat("\x91", 64)+"\xc0", 1),
	} {
		_, err := note.Metadata()
		wantError(t, err, object.ErrLimit, words)
	}
	_, err := object.ParseMetadata(object.V5, "x: ["+strings.Repeat("a,", 1<<22)+"]")
	wantError(t, err, object.ErrLimit, "4194304 keys and values")
	_, err = object.ParseMetadata(object.V5, `y: "\t"`+"\nx: ["+strings.Repeat("a,", 1<<20)+"]")
	wantError(t, err, object.ErrLimit, "unknown keys")
	_, err = object.ParseMetadata(object.V5, strings.Repeat("[", 1<<20))
	wantError(t, err, object.ErrLimit, "depth")
	cycle := map[string]any{}
	cycle["a"], cycle["b"] = cycle, cycle
	_, err = (&object.Metadata{Other: object.Other{Extra: cycle}}).Note(object.V5)
	wantError(t, err, object.ErrLimit, "nested more than 64")
}

func BenchmarkRefusal(b *testing.B) {
	var keys strings.Builder
	for i := range 1 << 20 {
		fmt.Fprintf(&keys, "  k%d: 1\n", i)
	}
	const kernel = "- {.name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4, .group_segment_fixed_size: 0, " +
		".private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 1, .vgpr_count: 1, .max_flat_workgroup_size: 64}\n"
	for name, text := range map[string]string{
		"bytes":   strings.Repeat(" ", 64<<20+1),
		"tokens":  "x: [" + strings.Repeat("aaaaaaaaaaaaa, ", 1<<22) + "]",
		"values":  "x: [" + strings.Repeat("a,", 1<<22-9) + "]",
		"keys":    "x:\n" + keys.String(),
		"formats": "amdhsa.printf:\n" + strings.Repeat("  - '1:1:4:%d\\n'\n", 1<<20+1),
		"kernels": "amdhsa.kernels:\n" + strings.Repeat(kernel, 1<<17+1),
	} {
		b.Run(name, func(b *testing.B) {
			llvmtest.ReportProcessorTime(b, func() {
				if _, err := object.ParseMetadata(object.V5, text); !errors.Is(err, object.ErrLimit) {
					b.Fatal(err)
				}
			})
		})
	}
}

func TestTheNotesOfAFileShareTheLimits(t *testing.T) {
	o := object.Object{Target: isa.GFX900, Version: object.V5}
	for _, want := range []bool{true, false} {
		o.AddNote(noteWithList("x", "\xc0", 1<<19))
		if _, err := must.Get(object.Parse(must.Get(o.AppendRelocatable(nil)))).Metadata(); (err == nil) != want {
			t.Errorf("the error is %v", err)
		}
	}
}

// withCompressedSection returns an object whose last section claims to inflate to size bytes, and has 1000.
func withCompressedSection(size uint64) []byte {
	var contents bytes.Buffer
	check(binary.Write(&contents, binary.LittleEndian, elf.Chdr64{Type: uint32(elf.COMPRESS_ZLIB), Size: size, Addralign: 1}))
	z := zlib.NewWriter(&contents)
	must.Get(z.Write(make([]byte, 1000)))
	check(z.Close())
	// The writer refuses the flag, so another stands in for it.
	const standIn elf.SectionFlag = 0x0ab00000
	o := withData()
	o.Sections = append(o.Sections, object.Section{Name: ".debug_x", Type: elf.SHT_PROGBITS, Flags: standIn, Data: contents.Bytes()})
	word := func(flags elf.SectionFlag) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(flags)) }
	return bytes.Replace(must.Get(o.AppendRelocatable(nil)), word(standIn), word(elf.SHF_COMPRESSED), 1)
}

func TestACompressedSectionThatLiesAboutItsSize(t *testing.T) {
	if s := must.Get(object.Parse(withCompressedSection(1000))).Section(".debug_x"); len(s.Data) != 1000 {
		t.Errorf("the honest one has %d bytes", len(s.Data))
	}
	for _, size := range []uint64{999, 1001} {
		_, err := object.Parse(withCompressedSection(size))
		wantError(t, err, object.ErrCorrupt, ".debug_x")
	}
	_, err := object.Parse(withCompressedSection(1 << 30))
	wantError(t, err, object.ErrLimit, "inflates to")
}

func TestTooManySections(t *testing.T) {
	o := object.Object{Target: isa.GFX900, Version: object.V5, Sections: make([]object.Section, elf.SHN_LORESERVE)}
	for i := range o.Sections {
		o.Sections[i] = object.Section{Name: fmt.Sprint("s", i), Type: elf.SHT_PROGBITS}
	}
	_, err := o.AppendRelocatable(nil)
	wantError(t, err, object.ErrLimit, "65279")
	_, err = o.AppendLoadable(nil)
	wantError(t, err, object.ErrLimit, "4096")
	o.Sections = append(o.Sections[:4096], o.Sections[0])
	if _, err = o.AppendLoadable(nil); err != nil {
		t.Errorf("a section that is merged into another counts: %v", err)
	}
}

func TestLimitsOfASection(t *testing.T) {
	o := object.Object{Target: isa.GFX900, Version: object.V5, Sections: []object.Section{{Type: elf.SHT_NOBITS, Size: 1<<40 + 1}}}
	_, err := o.AppendRelocatable(nil)
	wantError(t, err, object.ErrLimit, "1 TiB")
	o.Sections[0] = object.Section{Type: elf.SHT_NOBITS, Align: 1 << 31}
	_, err = o.AppendRelocatable(nil)
	wantError(t, err, nil, "up to 1073741824")
}

func TestASymbolPastTheLastSectionNumber(t *testing.T) {
	data := must.Get(withKernels(isa.GFX900, object.V5, "k").AppendRelocatable(nil))
	const firstSymbolsSection = 24 + 6
	le.PutUint16(data[must.Get(elf.NewFile(bytes.NewReader(data))).Section(".symtab").Offset+firstSymbolsSection:], uint16(elf.SHN_XINDEX))
	_, err := object.Parse(data)
	wantError(t, err, object.ErrLimit, "65279")
}

// Many symbols can share the bytes of one long name.
func TestOverlappingNames(t *testing.T) {
	o := object.Object{Target: isa.GFX900, Version: object.V5, Symbols: make([]object.Symbol, 1000)}
	for i := range o.Symbols {
		o.Symbols[i].Section = object.Absolute
	}
	o.Symbols[0].Name = strings.Repeat("a", 1<<16)
	data := must.Get(o.AppendRelocatable(nil))
	const symbolSize = 24
	header := must.Get(elf.NewFile(bytes.NewReader(data))).Section(".symtab")
	table := data[header.Offset:][symbolSize:header.Size]
	for at := 0; at < len(table); at += symbolSize {
		copy(table[at:], table[:4])
	}
	_, err := object.Parse(data)
	wantError(t, err, object.ErrLimit, "overlap")
}

func TestACodeObjectPastMaxSizeIsNotRead(t *testing.T) {
	data := loadable(isa.GFX900, object.V5, "k")
	var err error
	for entry, listErr := range object.Entries(bytes.NewReader(data), 1<<31) {
		check(listErr)
		_, err = entry.Open()
	}
	wantError(t, err, object.ErrLimit, "2147483647")
}
