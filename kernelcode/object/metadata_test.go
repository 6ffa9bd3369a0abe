package object_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

const fullYAML = `---
amdhsa.version: [ 1, 2 ]
amdhsa.target: amdgcn-amd-amdhsa--gfx900
amdhsa.printf: [ '1:1:4:%d' ]
vendor.extra: { list: [1, -2, 0.5, true, text, [], {}], big: 18446744073709551615 }
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .language: OpenCL C
    .language_version: [ 2, 0 ]
    .kernarg_segment_size: 0x10
    .group_segment_fixed_size: 70000
    .private_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .wavefront_size: 64
    .sgpr_count: 14
    .vgpr_count: 200
    .agpr_count: 0
    .uses_dynamic_stack: false
    .max_flat_workgroup_size: 256
    .reqd_workgroup_size: [ 64, 2, 1 ]
    .new_key: 5
    .args:
      - { .name: p, .size: 8, .offset: 0, .value_kind: global_buffer, .address_space: global, .is_const: true, .type_name: 'float*' }
      - { .size: 4, .offset: 8, .value_kind: by_value, .value_type: i32, .a_flag: yes }
...
`

// fullYAMLV2 is in the style of AMD's hand-written kernels, which is not standard YAML.
const fullYAMLV2 = `{ Version: [ 1, 0 ],
  Kernels:
    - { Name: k, SymbolName: 'k@kd', Language: OpenCL C, LanguageVersion: [ 1, 2 ],
        Attrs: { ReqdWorkGroupSize: [ 64, 1, 1 ] }
        CodeProps: { KernargSegmentSize: 16, GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0, KernargSegmentAlign: 8, WavefrontSize: 64, NumVGPRs: 7, MaxFlatWorkGroupSize: 64 }
        Args:
        - { Name: n, Size: 4, Align: 4, ValueKind: ByValue, ValueType: I32, TypeName: 'int', AccQual: Default, IsConst: true }
        - { Name: p, Size: 8, Align: 8, ValueKind: GlobalBuffer, ValueType: F32, TypeName: 'float*', AddrSpaceQual: Global }
      }
}
`

func TestMetadataIsTyped(t *testing.T) {
	m := must.Get(must.Get(object.MetadataNote(object.V5, fullYAML)).Metadata())
	k := m.Kernels[0]
	if k.KernargSegmentSize != 16 || k.ReqdWorkgroupSize != [3]int{64, 2, 1} || k.Args[1].Offset != 8 || !k.Args[0].IsConst ||
		k.Extra[".new_key"] != int64(5) || k.Args[1].Extra[".a_flag"] != "yes" || m.Extra["vendor.extra"] == nil {
		t.Errorf("read %+v", m)
	}
	k = must.Get(must.Get(object.MetadataNote(object.V2, fullYAMLV2)).Metadata()).Kernels[0]
	if p := k.Args[1]; k.VGPRCount != 7 || p.Offset != 8 || p.ValueKind != "global_buffer" || p.AddressSpace != "global" {
		t.Errorf("read %+v", k)
	}
}

func TestMetadataAsPeopleSaveIt(t *testing.T) {
	for v, clean := range map[object.Version]string{object.V2: fullYAMLV2, object.V5: fullYAML} {
		want := must.Get(object.MetadataNote(v, clean))
		for name, text := range map[string]string{
			"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "no newline": strings.TrimSpace(clean),
			"tabs": strings.ReplaceAll(clean, ": ", ":\t"), "comments": strings.ReplaceAll(clean, "\n", " # größe\n\n"),
		} {
			if got, err := object.MetadataNote(v, text); err != nil || !bytes.Equal(got.Data, want.Data) {
				t.Errorf("v%d with %s: %v, %q", v, name, err, got.Data)
			}
		}
	}
}

func TestAnyNameStaysText(t *testing.T) {
	syntax := []string{"", " ", "a: b", "- x", "'", `"`, "\n...\n", "#", "a #b", "{", "null", "~", "1", "0x1f", "1e3", "yes", "*a", "!str", "|", "a\tb", "é", "\x00", "a, b", "---", "\u2028", "<<", "inf", ".5"}
	syntax = append(syntax, "... a", strings.Repeat("k", 999), strings.Repeat("k", 1025), strings.Repeat("\x00", 300))
	names := rapid.OneOf(rapid.SampledFrom(syntax), rapid.String(), rapid.StringOfN(rapid.RuneFrom([]rune("a1 :-,'\"#\n.[]")), 0, 5, -1))
	rapid.Check(t, func(t *rapid.T) {
		v, name := rapid.SampledFrom([]object.Version{object.V2, object.V5}).Draw(t, "version"), names.Draw(t, "name")
		m := &object.Metadata{Version: [2]int{1, 0}, Printf: []string{name}, Kernels: []object.KernelMetadata{{
			Name: name, Symbol: name, Args: []object.Arg{{Name: name, TypeName: name, Size: 4, ValueKind: "by_value"}},
		}}}
		m.Extra = map[string]any{"x." + name: map[string]any{name: []any{name, map[string]any{name: name}}}}
		text := must.Get(m.AppendYAML(nil, v))
		fromText, textErr := object.ParseMetadata(v, string(text))
		fromNote, noteErr := must.Get(m.Note(v)).Metadata()
		for _, got := range []*object.Metadata{fromText, fromNote} {
			if diff := cmp.Diff(m, got, cmpopts.IgnoreFields(object.Arg{}, "Align"), cmpopts.IgnoreTypes(object.KeySet(0))); diff != "" {
				t.Fatalf("%v, %v in\n%s\n%s", textErr, noteErr, text, diff)
			}
		}
	})
}

func TestBadMetadataText(t *testing.T) {
	for _, c := range []struct {
		from, to, words string
		line            int
	}{
		{".sgpr_count: 14", ".sgpr_count: many", `.sgpr_count: expected a whole number, not "many"`, 16},
		{".sgpr_count: 14", ".vgpr_count: 14", "twice", 17},
		{"    .sgpr_count: 14\n", "", `".sgpr_count" is missing`, 7},
		{"global_buffer", "buffer", `unknown value "buffer"`, 25},
		{"[ 64, 2, 1 ]", "[ 64, 2 ]", "expected 3 numbers", 21},
		{".new_key: 5", ".new_key: [&a [1], *a]", "aliases", 22},
		{".new_key: 5", ".new_key: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than 64", 22},
	} {
		_, err := object.ParseMetadata(object.V5, strings.Replace(fullYAML, c.from, c.to, 1))
		wantError(t, err, object.ErrCorrupt, c.words)
		if e := new(object.MetadataError); !errors.As(err, &e) || e.Line != c.line && e.Line != c.line-1 {
			t.Errorf("%v: want line %d", err, c.line)
		}
	}
	_, err := object.ParseMetadata(object.V5, strings.Repeat("[", 1<<20))
	wantError(t, err, object.ErrCorrupt, "depth")
	_, err = object.ParseMetadata(object.V5, strings.Repeat(" ", 64<<20+1))
	wantError(t, err, object.ErrLimit, "limit")
}

func TestMetadataOfNoVersion(t *testing.T) {
	_, err := object.ParseMetadata(0, fullYAML)
	wantError(t, err, nil, "no code object version 0")
}

func TestBadMessagePack(t *testing.T) {
	note := must.Get(object.MetadataNote(object.V5, fullYAML))
	whole := note.Data
	for size := range whole {
		note.Data = whole[:size]
		_, err := note.Metadata()
		wantError(t, err, object.ErrCorrupt, "at byte")
	}
	for _, data := range []string{"\x81\xa1x\xdd\xff\xff\xff\xff", "\x81\xa1x\xc6\xff\xff\xff\xff", "\x81\xa1x" + strings.Repeat("\x91", 1000)} {
		note.Data = []byte(data)
		_, err := note.Metadata()
		wantError(t, err, object.ErrCorrupt, "at byte")
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add([]byte(fullYAML))
	f.Add([]byte(fullYAMLV2))
	f.Add(must.Get(object.MetadataNote(object.V5, fullYAML)).Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if note, err := object.PALMetadataNote(string(data)); err == nil && !note.IsMetadata() {
			t.Errorf("the note for PAL is %+v", note)
		}
		for _, v := range []object.Version{object.V2, object.V5} {
			note := must.Get(new(object.Metadata).Note(v))
			note.Data = data
			fromNote, _ := note.Metadata()
			fromText, _ := object.ParseMetadata(v, string(data))
			for _, m := range []*object.Metadata{fromNote, fromText} {
				if m == nil {
					continue
				}
				first, err := m.Note(v)
				if err != nil {
					continue // as for arguments that no alignment places
				}
				again, err := first.Metadata()
				if err != nil {
					t.Fatalf("%v in what was written: %q", err, first.Data)
				}
				if second := must.Get(again.Note(v)); !bytes.Equal(first.Data, second.Data) {
					t.Fatalf("%q is written again as %q", first.Data, second.Data)
				}
			}
		}
	})
}

func TestAddMetadataRefusesWhatARuntimeWould(t *testing.T) {
	for _, c := range []struct {
		version object.Version
		kernel  object.KernelMetadata
		words   string
	}{
		{object.V5, object.KernelMetadata{Symbol: "k.kd"}, ".name is empty"},
		{object.V5, object.KernelMetadata{Name: "k"}, `kernel "k": .symbol is empty`},
		{object.V5, object.KernelMetadata{Name: "k", Symbol: "k.kd", VGPRCount: -1}, ".vgpr_count is -1"},
		{object.V5, object.KernelMetadata{Name: "k", Symbol: "k.kd", Args: []object.Arg{{Size: 4}}}, "there are by_value,"},
		{object.V2, object.KernelMetadata{Name: "k", Symbol: "k@kd", Args: []object.Arg{{Size: 4, ValueKind: "hidden_grid_dims"}}}, "hidden_grid_dims"},
	} {
		o, m := object.Object{Version: c.version}, object.Metadata{Kernels: []object.KernelMetadata{c.kernel}}
		if wantError(t, o.AddMetadata(m), nil, c.words); len(o.Sections) > 0 {
			t.Errorf("%s: the object has changed", c.words)
		}
		must.Get(m.Note(c.version))
	}
}

// YAML has no escape for a byte: \xff is the character U+00FF.
func TestANameThatIsNoUTF8IsNotAltered(t *testing.T) {
	m := object.Metadata{Kernels: []object.KernelMetadata{{Name: "k\xff", Symbol: "k.kd"}}}
	if got := must.Get(must.Get(m.Note(object.V5)).Metadata()).Kernels[0].Name; got != "k\xff" {
		t.Errorf("the name is %q", got)
	}
	_, err := m.Note(object.V2)
	wantError(t, err, nil, "UTF-8")
}

func TestMetadataComesBackFromJSON(t *testing.T) {
	m := must.Get(object.ParseMetadata(object.V5, fullYAML))
	extra := map[string]any{".dims": []any{int64(1), int64(-1 << 62), uint64(1<<64 - 1)}, ".more": map[string]any{".ratio": 0.5, ".on": true, ".name": "7"}}
	m.Extra, m.Kernels[0].Extra, m.Kernels[0].Args[0].Extra = extra, extra, extra
	var back object.Metadata
	if err := json.Unmarshal(must.Get(json.Marshal(m)), &back); err != nil || !cmp.Equal(*m, back) {
		t.Errorf("%v\n%s", err, cmp.Diff(*m, back))
	}
	for _, lost := range []any{[]byte{1}, map[int64]any{1: true}, []any{2.0}} {
		m.Kernels[0].Args[0].Extra = map[string]any{".lost": lost}
		if _, err := json.Marshal(m); err == nil || !strings.Contains(err.Error(), ".lost") {
			t.Errorf("%v: got %v, want an error that names the key", lost, err)
		}
	}
}

// A File that was not parsed, such as one from JSON, still has what its fields say.
func TestFileComesBackFromJSON(t *testing.T) {
	f := must.Get(object.Parse(loadable(isa.GFX1100, object.V5, "k")))
	var back object.File
	if err := json.Unmarshal(must.Get(json.Marshal(f)), &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(must.Get(f.Kernels()), must.Get(back.Kernels())); diff != "" {
		t.Error(diff)
	}
}
