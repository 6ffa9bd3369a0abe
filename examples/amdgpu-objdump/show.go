package main

import (
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/text/amdhsa"
	"github.com/amdgpu/amdgpu/internal/text/listing"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// dump shows one code object.
func (d *dumper) dump(in input) error {
	if d.mode == showEntries {
		return d.showEntry(in)
	}
	read := in.Bytes
	if d.mode == showDisassembly && !d.listing.Lines {
		read = in.bytesWithoutDWARF
	}
	data, err := read()
	if err != nil {
		return err
	}
	if d.mode == showBytes {
		_, err := d.out.Write(data)
		return err
	}
	f, err := object.Parse(data)
	if err != nil {
		return err
	}
	switch d.mode { //nolint:exhaustive // the others need the kernels
	case showMetadata:
		return d.showMetadata(in, f)
	case showDisassembly:
		kernels, err := waveSizes(f)
		return errors.Join(err, d.disassemble(in, f, kernels)) // the code can be read even if its descriptors cannot
	}
	kernels, err := f.Kernels()
	switch {
	case err != nil:
		return err
	case d.mode == showSource:
		return listing.Source(d.out, f, kernels, d.movable)
	case d.mode == showHazards:
		return d.checkHazards(in, f, kernels)
	case d.mode == showHeaders:
		d.showHeaders(in, kernels)
		return nil
	}
	return d.showKernels(in, f, kernels)
}

// waveSizes returns the kernels without their metadata, or none if the target has one wave size.
func waveSizes(f *object.File) ([]object.Kernel, error) {
	if !f.Target.Has(isa.Wave32 | isa.Wave64) {
		return nil, nil
	}
	return (&object.File{Object: f.Object, Loadable: f.Loadable, Segments: f.Segments}).Kernels()
}

func (d *dumper) disassemble(in input, f *object.File, kernels []object.Kernel) error {
	if d.listing.Symbols != nil {
		has := false
		for _, s := range f.Symbols {
			if d.listing.Symbols[s.Name] && s.Section > 0 {
				d.found[s.Name], has = true, true
			}
		}
		if !has {
			return nil
		}
	}
	fmt.Fprintf(d.out, "\n%v:\tfile format elf64-amdgpu\n", in)
	return listing.Disassemble(d.out, f, kernels, d.listing)
}

func (d *dumper) showMetadata(in input, f *object.File) error {
	m, err := f.Metadata()
	if err != nil {
		return err
	}
	if m == nil {
		fmt.Fprintf(d.out, "# %v has no metadata\n", in)
		return nil
	}
	text, err := m.AppendYAML(fmt.Appendf(nil, "# %v\n", in), f.Version)
	if err == nil {
		_, err = d.out.Write(text)
	}
	return err
}

func (d *dumper) showHeaders(in input, kernels []object.Kernel) {
	fmt.Fprintf(d.out, "// %v\n", in)
	for _, k := range kernels {
		name := listing.Printable(k.Name)
		if k.Header != nil {
			fmt.Fprintf(d.out, "%s:\n%v", name, k.Header)
			continue
		}
		lines, exact := amdhsa.AppendDirectives(nil, k.Target, k.Descriptor, "\t")
		if !exact {
			stored, _ := k.Descriptor.MarshalBinary() // it never fails
			lines = fmt.Appendf(lines, "\t// These do not give all of its bits: %x\n", stored)
		}
		fmt.Fprintf(d.out, ".amdhsa_kernel %s\n%s.end_amdhsa_kernel\n", name, lines)
	}
}
