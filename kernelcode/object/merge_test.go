package object_test

import (
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/internal/test/must"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

func assembleAll(target string, sources ...string) (all []*object.Object) {
	for _, text := range sources {
		all = append(all, must.Get(assembler.Assemble(must.Get(isa.ParseTarget(target)), "", text, assembler.Options{})))
	}
	return all
}

const inlineFunction = `.section .text.shared,"axG",@progbits,shared,comdat
	.weak shared
	.hidden shared
	shared: s_setpc_b64 s[30:31]
`

var linkedSources = []string{
	`.text
	.globl f
	.protected f
	f: s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, g@rel32@lo+4
	s_add_u32 s0, s0, shared@rel32@lo+12
	s_add_u32 s0, s0, n@gotpcrel32@lo+20
	local: s_endpgm
	.hidden g
	.comm c, 4, 2
	.data
	.weak n
	n: .quad local, elsewhere
	` + inlineFunction,
	`.text
	.globl g
	g: s_nop 1
	local: s_add_u32 s0, s0, shared@rel32@lo
	.comm c, 16, 3
	.data
	.globl n
	n: .quad local, c
	` + inlineFunction,
}

func TestMergeLinksAsLLDDoes(t *testing.T) {
	objects := assembleAll("gfx900", linkedSources...)
	linked := must.Get(must.Get(object.Merge(objects...)).AppendLoadable(nil))
	f := must.Get(object.Parse(linked))
	symbol := func(name string) object.Symbol {
		return f.Symbols[slices.IndexFunc(f.Symbols, func(s object.Symbol) bool { return s.Name == name })]
	}
	if n, g, c := symbol("n"), symbol("g"), symbol("c"); n.Value != 16 || n.Bind != elf.STB_GLOBAL || g.Visibility != elf.STV_HIDDEN || c.Size != 16 || len(f.Section(".text").Data) != 48 {
		t.Errorf("the symbols are %+v, and the code has %d bytes", f.Symbols, len(f.Section(".text").Data))
	}
	want := llvmtest.ImageOf(t, llvmtest.Link(t, must.Get(objects[0].AppendRelocatable(nil)), must.Get(objects[1].AppendRelocatable(nil))))
	got := llvmtest.ImageOf(t, linked)
	for name, data := range want.Sections {
		if strings.HasPrefix(name, ".text") || strings.HasPrefix(name, ".data") || strings.HasPrefix(name, ".got") {
			if diff := cmp.Diff(data, got.Sections[name]); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestMergeJoinsMetadata(t *testing.T) {
	var objects []*object.Object
	for name, target := range map[string]string{"a": "gfx90a", "b": "gfx90a:xnack-"} {
		o := &object.Object{Target: must.Get(isa.ParseTarget(target)), Version: object.V5}
		must.Get(0, o.AddMetadata(object.Metadata{Kernels: []object.KernelMetadata{{Name: name, Symbol: name + ".kd"}}}))
		objects = append(objects, o)
	}
	f := must.Get(object.Parse(must.Get(must.Get(object.Merge(objects...)).AppendLoadable(nil))))
	if m := must.Get(f.Metadata()); len(f.Notes) != 1 || len(m.Kernels) != 2 || !strings.HasSuffix(m.Target, "xnack-") || f.Target.XNACK() != isa.SettingOff {
		t.Errorf("there are %d notes for %v: %+v", len(f.Notes), f.Target, m)
	}
}

func TestMergeRefuses(t *testing.T) {
	for want, objects := range map[string][]*object.Object{
		`object 3: it defines "g", as object 2 does`: assembleAll("gfx900", linkedSources[0], linkedSources[1], linkedSources[1]),
		"it is for gfx906":                           slices.Concat(assembleAll("gfx900", ""), assembleAll("gfx906", "")),
		"it is for gfx900:xnack+":                    slices.Concat(assembleAll("gfx900:xnack-", ""), assembleAll("gfx900:xnack+", "")),
		"it has version 4":                           assembleAll("gfx900", "", ".amdhsa_code_object_version 4"),
		"no object":                                  nil,
	} {
		if _, err := object.Merge(objects...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestAppendPlaced(t *testing.T) {
	for _, first := range []uint64{0x40, 0x300, 0x5000} {
		o := assembleAll("gfx900", ".rodata\n.long 7\n.data\n.globl p\np: .quad p\n.text\ns_endpgm")[0]
		o.Section(".rodata").Address, o.Section(".data").Address, o.Section(".text").Address = first, 0x7008, 0x9100
		f := must.Get(object.Parse(must.Get(o.AppendPlaced(nil))))
		if image := must.Get(f.Load(1 << 32)); image[first] != 7 || image[0x7009] != 0x70 || image[0x700c] != 1 || image[0x9103] != 0xbf {
			t.Errorf("from %#x on, the segments are %+v", first, f.Segments)
		}
		o.Section(".data").Address = first
		if _, err := o.AppendPlaced(nil); err == nil || !strings.Contains(err.Error(), "overlaps") {
			t.Errorf("the error is %v", err)
		}
	}
}

// Whatever is merged can be written, or is refused, and what is written can be read. A placed section stays in its place.
func FuzzMerge(f *testing.F) {
	objects := append(assembleAll("gfx900", linkedSources...), withKernels(isa.GFX900, object.V5, "a"), withKernels(isa.GFX900, object.V5, "b"))
	for i := range objects {
		f.Add(must.Get(objects[i].AppendRelocatable(nil)), must.Get(objects[i^1].AppendRelocatable(nil)), []byte{0, 16, 64})
	}
	f.Fuzz(func(t *testing.T, first, second, places []byte) {
		a, errA := object.Parse(first)
		b, errB := object.Parse(second)
		// The limits allow a gigabyte of padding, which is slow to clear.
		if errA != nil || errB != nil || slices.ContainsFunc(slices.Concat(a.Sections, b.Sections), func(s object.Section) bool { return s.Align > 1<<16 }) {
			return
		}
		merged, err := object.Merge(&a.Object, &b.Object)
		if err != nil {
			return
		}
		for _, write := range []func([]byte) ([]byte, error){merged.AppendRelocatable, merged.AppendLoadable} {
			if data, err := write(nil); err == nil {
				must.Get(object.Parse(data))
			}
		}
		for i := range min(len(places), len(merged.Sections)) {
			merged.Sections[i].Address = uint64(places[i]) << 8
		}
		data, err := merged.AppendPlaced(nil)
		if err != nil {
			return
		}
		const excluded = 1 << 31 // a linker drops such a section
		placed := must.Get(object.Parse(data))
		for _, s := range merged.Sections {
			isIt := func(got object.Section) bool { return got.Address == s.Address && len(got.Data) == len(s.Data) }
			if s.Address != 0 && s.Type == elf.SHT_PROGBITS && s.Flags&(elf.SHF_ALLOC|excluded) == elf.SHF_ALLOC && len(s.Data) > 0 && !slices.ContainsFunc(placed.Sections, isIt) {
				t.Errorf("section %q, with the flags %v, is not at %#x", s.Name, s.Flags, s.Address)
			}
		}
	})
}
