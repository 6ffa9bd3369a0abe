package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/listing"
	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// maxPiped is the most bytes that are read from a pipe, all of which are held in memory. A test lowers it.
var maxPiped int64 = 1 << 30

// input is a code object of a file.
type input struct {
	object.Entry
	file string
	from io.ReaderAt
}

// String returns the name that listings and messages give it.
func (in input) String() string {
	switch {
	case in.ID == "" && in.Offset == 0:
		return listing.Printable(in.file)
	case in.ID == "": // a member of an archive
		return fmt.Sprintf("%s(%d)", listing.Printable(in.file), in.Bundle)
	}
	return fmt.Sprintf("%s(%d:%s)", listing.Printable(in.file), in.Bundle, listing.Printable(in.ID))
}

func (d *dumper) dumpFile(path string) error {
	in, err := cli.Open(path, d.stdin)
	if err != nil {
		return err
	}
	defer in.Close()
	r := in.File
	if r == nil {
		if r, err = in.SpoolObjects(maxPiped); err != nil {
			return err
		}
	}
	return d.dumpEntries(in.Name, r, r.Size())
}

func (d *dumper) dumpEntries(name string, r io.ReaderAt, size int64) error {
	inputs, err := d.choose(name, r, size)
	if err == nil && d.takesOne() && len(inputs) > 1 {
		return fmt.Errorf("%s: -%s takes one code object, and there are %d: choose with -mcpu and -bundle (see -list)", listing.Printable(name), d.mode, len(inputs))
	}
	if err == nil || !d.takesOne() { // what comes before the damage is still worth showing
		for i := 0; i < len(inputs) && d.out.err == nil; i++ {
			d.progress.Update(int64(i), int64(len(inputs)))
			if err := d.dump(inputs[i]); err != nil {
				d.report(fmt.Errorf("%v: %w", inputs[i], err))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", listing.Printable(name), err)
	}
	return nil
}

// choose returns the code objects that the flags ask for.
func (d *dumper) choose(name string, r io.ReaderAt, size int64) (inputs []input, err error) {
	var targets []string
	bundles := 0
	for e, err := range object.Entries(r, size) {
		if err == nil && e.ID == "" && (d.target != 0 || d.mode == showEntries) { // only the code object itself knows
			var f *object.File
			if f, err = e.Open(); err == nil {
				e.Target = f.Target
			}
		}
		if err != nil {
			return inputs, err
		}
		if bundles = e.Bundle + 1; e.Target != 0 && !slices.Contains(targets, e.Target.String()) {
			targets = append(targets, e.Target.String())
		}
		if (d.bundle < 0 || d.bundle == e.Bundle) && (d.target == 0 || matches(d.target, e.Target)) {
			inputs = append(inputs, input{Entry: e, file: name, from: r})
		}
	}
	switch {
	case len(inputs) > 0:
		return inputs, nil
	case bundles == 0:
		return nil, errors.New("it has no code for an AMD GPU")
	case d.bundle >= bundles:
		return nil, fmt.Errorf("there is no bundle %d: the last is %d", d.bundle, bundles-1)
	}
	return nil, fmt.Errorf("no code object is the one asked for (the file has code for %s)", strings.Join(targets, ", "))
}

// matches reports whether t is the wanted processor, and has no setting against the wanted ones.
func matches(wanted, t isa.Target) bool {
	agree := func(a, b isa.Setting) bool { return a == isa.SettingAny || b == isa.SettingAny || a == b }
	return t != 0 && t.Processor() == wanted.Processor() && agree(wanted.XNACK(), t.XNACK()) && agree(wanted.SRAMECC(), t.SRAMECC())
}
