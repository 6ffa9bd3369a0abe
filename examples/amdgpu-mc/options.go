package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/assembler"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

type options struct {
	// target is zero if the source must name it.
	target isa.Target
	source assembler.Options
	// hsaTriple is the triple with all four parts if its system is amdhsa, or else empty.
	hsaTriple                string
	inputs                   []string
	output, fileType         string
	disassemble, exact, link bool
}

const usage = `usage: amdgpu-mc -mcpu=PROCESSOR [flags] [file]

Assembles a source file, or disassembles a file of bytes (0x00 0x00 0x81 0xbf).
Without a file, or with -, it reads standard input. The input may have up to %d MiB.

  echo 'v_add_f32 v0, 1.5, v1' | amdgpu-mc -mcpu=gfx90a -show-encoding
  echo 'eb 02 02 7e' | amdgpu-mc -mcpu=gfx900 -disassemble
  amdgpu-mc -mcpu=gfx90a -Iinclude -defsym TILE=64 -link kernel.s -o kernel.hsaco
`

func parseOptions(args []string, stdout, stderr io.Writer) (opts options, err error) {
	var features []string
	flags := flag.NewFlagSet("amdgpu-mc", flag.ContinueOnError)
	triple := flags.String("triple", "", "target `triple`, such as amdgcn-amd-amdhsa")
	arch := flags.String("arch", "", "`architecture`: amdgcn or amdgpu")
	cpu := flags.String("mcpu", "", "`processor`, such as gfx90a, tonga or gfx1100:wave64; a source may name it with .amdgcn_target")
	flags.Func("mattr", "comma-separated `features`, each with + or -: "+strings.Join(featureNames, ", "), func(list string) error {
		features = append(features, strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' })...)
		return nil
	})
	flags.BoolVar(&opts.disassemble, "disassemble", false, "read bytes instead of a source")
	flags.BoolVar(&opts.source.ShowEncoding, "show-encoding", false, "print each instruction's bytes in a comment")
	flags.BoolVar(&opts.source.AllowErrata, "allow-errata", false, "only warn of instructions that the hardware gets wrong")
	flags.BoolVar(&opts.exact, "exact", false, "with -disassemble, print text that assembles back to the very same bytes")
	flags.StringVar(&opts.output, "o", "-", "output `file`; it is left alone if there is an error")
	flags.StringVar(&opts.fileType, "filetype", "", "`type` of the output: asm (the default), obj for a relocatable object, or null")
	flags.BoolVar(&opts.link, "link", false, "write a loadable code object, as ld.lld -shared would link it, of any number of sources and relocatable objects")
	addSourceFlags(flags, &opts.source)

	files, err := cli.Parse(flags, detachIncludeDirs(args), fmt.Sprintf(usage, maxInput>>20), stdout)
	if err != nil {
		return opts, err
	}
	if opts.inputs = files; len(files) == 0 {
		opts.inputs = []string{"-"}
	}
	if err = opts.check(files); err == nil {
		opts.source.OS, opts.hsaTriple, err = parseTriple(*triple, *arch)
	}
	if architecture, _, _ := strings.Cut(cmp.Or(*arch, *triple), "-"); err == nil && len(architecture) > len("amdgpu") {
		*cpu, err = processorOf(architecture, *cpu)
	}
	if err == nil && (*cpu != "" || opts.disassemble || features != nil) {
		err = opts.setTarget(*cpu, features, stderr)
	}
	if err != nil {
		return opts, cli.Usagef("%w", err)
	}
	return opts, cli.RefuseOverwrite(opts.output, opts.inputs...)
}

func addSourceFlags(flags *flag.FlagSet, source *assembler.Options) {
	flags.Func("I", "a `directory` of included files; it may repeat", func(dir string) error {
		source.IncludeDirs = append(source.IncludeDirs, filepath.ToSlash(dir))
		return nil
	})
	source.Symbols = map[string]int64{}
	flags.Func("defsym", "define a symbol, as in `NAME=64`; it may repeat", func(definition string) error {
		name, number, _ := strings.Cut(definition, "=")
		s := scan.Scanner{Text: number}
		n, err := s.Int()
		if name = strings.TrimSpace(name); name == "" || err != nil || !s.AtEnd() {
			return errors.New("expected a name, = and an integer")
		}
		source.Symbols[name] = n
		return nil
	})
	flags.Func("amdhsa-code-object-version", "`version` of the code object, 2 to 6; by default the source's, or 6", func(text string) error {
		n, err := strconv.Atoi(text)
		if source.Version = object.Version(n); err != nil || source.Version < object.V2 || source.Version > object.V6 {
			return errors.New("expected a version from 2 to 6")
		}
		return nil
	})
}

// detachIncludeDirs turns -Idir, which package flag cannot read, into -I=dir.
func detachIncludeDirs(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if dir, found := strings.CutPrefix(args[i], "-I"); found && dir != "" && dir[0] != '=' {
			args[i] = "-I=" + dir
		}
	}
	return args
}

func (o *options) check(files []string) error {
	if o.fileType == "" && o.link {
		o.fileType = "obj"
	}
	switch o.fileType = cmp.Or(o.fileType, "asm"); {
	case len(files) > 1 && !o.link:
		return fmt.Errorf("one input file at most, not %q (-link takes several)", files)
	case o.output == "":
		return errors.New("-o needs a file's name")
	case !slices.Contains([]string{"asm", "obj", "null"}, o.fileType):
		return fmt.Errorf("-filetype is asm, obj or null, not %q", o.fileType)
	case o.link && o.fileType == "asm":
		return errors.New("-link writes an object, which -filetype=asm contradicts")
	case o.disassemble && o.fileType != "asm":
		return errors.New("-disassemble writes only text")
	case o.exact && !o.disassemble:
		return errors.New("-exact needs -disassemble")
	}
	return nil
}

// parseTriple returns the runtime, which is HSA if neither flag is given.
func parseTriple(triple, arch string) (system object.OS, hsaTriple string, err error) {
	parts := strings.Split(triple, "-")
	switch arch = cmp.Or(arch, parts[0]); {
	case arch == "" && triple == "":
		return object.HSA, "", nil
	case arch != "amdgcn" && !strings.HasPrefix(arch, "amdgpu"):
		return 0, "", fmt.Errorf("unknown architecture %q (there is only amdgcn, or amdgpu)", arch)
	case slices.Contains(parts, "amdpal"):
		return object.PAL, "", nil
	case slices.Contains(parts, "mesa3d"):
		return object.Mesa, "", nil
	}
	i := slices.Index(parts, "amdhsa")
	if i < 0 {
		return object.NoOS, "", nil
	}
	vendor := "unknown"
	if i > 1 {
		vendor = cmp.Or(parts[1], vendor)
	}
	return object.HSA, arch + "-" + vendor + "-amdhsa-" + strings.Join(parts[i+1:], "-"), nil
}

// processorOf returns cpu if it belongs to an architecture with a version, such as amdgpu9.0a. Without a cpu, that names one.
func processorOf(architecture, cpu string) (string, error) {
	t, err := object.ParseTargetID(architecture + "-amd-amdhsa--" + cpu)
	return cmp.Or(cpu, t.String()), err
}

var featureNames = []string{"wavefrontsize32", "wavefrontsize64", "xnack", "sramecc", "cumode", "tgsplit", "real-true16"}

var errNoProcessor = errors.New("name the processor, as in -mcpu=gfx90a")

// setTarget turns -mcpu and -mattr into a target. Of two signs for one feature, the later counts.
func (o *options) setTarget(cpu string, features []string, stderr io.Writer) error {
	if cpu == "" {
		return errNoProcessor
	}
	processor, err := isa.ParseTarget(cpu)
	if err != nil {
		return err
	}
	enabled := map[string]bool{}
	for _, feature := range features {
		name, off := strings.CutPrefix(strings.TrimPrefix(feature, "+"), "-")
		if !slices.Contains(featureNames, name) {
			return fmt.Errorf("-mattr: unknown feature %q (there are %s)", feature, strings.Join(featureNames, ", "))
		}
		enabled[name] = !off
	}
	for _, s := range []struct {
		feature, on, off string
		needs            isa.Feature
	}{
		{"wavefrontsize32", ":wave32", "", 0},
		{"wavefrontsize64", ":wave64", "", 0},
		{"sramecc", ":sramecc+", ":sramecc-", isa.SRAMECC},
		{"xnack", ":xnack+", ":xnack-", isa.XNACK},
	} {
		switch on, given := enabled[s.feature]; {
		case on:
			cpu += s.on
		case given && processor.Has(s.needs):
			cpu += s.off
		}
	}
	if on, given := enabled["real-true16"]; given && !on && processor.Has(isa.True16) {
		fmt.Fprintln(stderr, "amdgpu-mc: warning: 16-bit registers print as v1.l and v1.h even with -mattr=-real-true16")
	}
	o.source.CUMode, o.source.TGSplit = enabled["cumode"], enabled["tgsplit"]
	o.target, err = isa.ParseTarget(cpu)
	return err
}
