package lines_test

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/machine/lines"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func read(abbrev, info, line, names []byte) (lines.Table, error) {
	return lines.Read(&object.File{Loadable: true, Object: object.Object{Sections: []object.Section{
		{Name: ".debug_abbrev", Data: abbrev}, {Name: ".debug_info", Data: info}, {Name: ".debug_line", Data: line},
		{Name: ".debug_str", Data: names}, {Name: ".debug_line_str", Data: names},
	}}})
}

func withLength(data string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(data)))) + data
}

// version5 returns a table of one row. Directories have a name in place; files one by its offset, and a directory.
func version5(directories, files string) []byte {
	header := "\x01\x01\x01\xfb\x0e\x0d\x00\x01\x01\x01\x01\x00\x00\x00\x01\x00\x00\x01" + "\x01\x01\x08" + directories + "\x02\x01\x1f\x02\x0f" + files
	return []byte(withLength("\x05\x00\x08\x00" + withLength(header) + "\x04\x00\x14\x08\x00\x01\x01"))
}

func TestCountsAndNamesAreBounded(t *testing.T) {
	const file = "\x00\x00\x00\x00\x00"
	table, err := read(nil, nil, version5("\x01src\x00", "\x01"+file), []byte("a.c\x00"))
	if row, _ := table.At(0); err != nil || row.File != "src/a.c" || row.Line != 3 {
		t.Errorf("got %v, %v", table, err)
	}
	if _, err := read(nil, nil, version5("\xff\xff\xff\xff\xff\x01", ""), nil); !errors.Is(err, object.ErrCorrupt) {
		t.Errorf("with 2³⁶ directories: %v", err)
	}
	long := strings.Repeat("d", 1<<16) + "\x00"
	for _, names := range [][2]string{{long, "a\x00"}, {"d\x00", long}} {
		if _, err := read(nil, nil, version5("\x01"+names[0], "\x80\x80\x01"+strings.Repeat(file, 1<<14)), []byte(names[1])); !errors.Is(err, object.ErrLimit) {
			t.Errorf("with a gigabyte of names: %v", err)
		}
	}
}

func TestRowsAreThoseOfPackageDWARF(t *testing.T) {
	const source = "#line 300 \"sub/a.h\"\nstatic int f(int x) { return x * x; }\n#line 5 \"b.cl\"\nkernel void k(global int *p) {\nfor (int i = 0; i < *p; i++)\np[i] = f(i);\n}"
	for _, flags := range []string{"-gdwarf-2", "-gdwarf-4 -O0", "-gdwarf-4 -gdwarf64", "-gdwarf-5", "-gdwarf-5 -gembed-source -O0"} {
		path := llvmtest.TempFile(t, nil)
		llvmtest.Run(t, "clang-22", []byte(source), append(strings.Fields("--target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -x cl - "+flags), "-o", path)...)
		data := must.Get(os.ReadFile(path))
		table, debug := must.Get(lines.Read(must.Get(object.Parse(data)))), must.Get(must.Get(elf.NewFile(bytes.NewReader(data))).DWARF())
		r, rows := must.Get(debug.LineReader(must.Get(debug.Reader().Next()))), 0
		for address := table[0].Address; address < table[len(table)-1].Address; address += 4 {
			var want dwarf.LineEntry
			r.Reset()
			got, known := table.At(address)
			if err := r.SeekPC(address, &want); err == nil {
				if rows++; !known || got.File != want.File.Name || got.Line != want.Line || got.Column != want.Column || got.IsStatement != want.IsStmt {
					t.Fatalf("%s: at %#x there is %+v, want %+v in %s", flags, address, got, want, want.File.Name)
				}
			}
		}
		if rows < 10 {
			t.Errorf("%s: only %d addresses were compared", flags, rows)
		}
	}
}

// Whatever is read is in order, and is read again from what it writes.
func FuzzRead(f *testing.F) {
	s := lines.Table{{Address: 0x100, File: "a.c", Line: 3}, {Address: 0x110, Ends: true}}.Sections()
	f.Add(s[0].Data, s[1].Data, s[2].Data, []byte{})
	f.Add([]byte{}, []byte{}, version5("\x01src\x00", "\x01\x00\x00\x00\x00\x00"), []byte("a.c\x00"))
	f.Add([]byte{}, []byte{}, []byte(withLength("\x04\x00"+withLength("\x01\x01\x01\x00\x01\x01\x00a\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x00\x00"))), []byte{})
	f.Fuzz(func(t *testing.T, abbrev, info, line, names []byte) {
		table, _ := read(abbrev, info, line, names)
		if !slices.IsSortedFunc(table, func(a, b lines.Row) int { return cmp.Compare(a.Address, b.Address) }) {
			t.Fatalf("the rows are not in order: %v", table)
		}
		if s := table.Sections(); s != nil {
			again := must.Get(read(s[0].Data, s[1].Data, s[2].Data, nil))
			for _, row := range table {
				want, _ := table.At(row.Address)
				if got, _ := again.At(row.Address); got != want && want.File != "" {
					t.Fatalf("%+v comes back as %+v", want, got)
				}
			}
		}
	})
}
