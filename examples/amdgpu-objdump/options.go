package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/listing"
	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

const usage = `Usage: amdgpu-objdump [flags] file...

Shows the AMD GPU code in code objects, offload bundles and host libraries.
Without a flag for something else, it lists the kernels. The file - is standard input.

  amdgpu-objdump -d -mcpu=gfx90a /usr/lib/x86_64-linux-gnu/librocrand.so.1
`

// mode is what to show, by the name of its flag.
type mode string

const (
	showKernels     mode = "kernels"
	showEntries     mode = "list"
	showDisassembly mode = "d"
	showHeaders     mode = "headers"
	showMetadata    mode = "metadata"
	showSource      mode = "exact"
	showBytes       mode = "extract"
	showHazards     mode = "check"
)

type options struct {
	inputs []string
	output string
	mode   mode
	// target and bundle choose code objects: 0 and -1 stand for all.
	target        isa.Target
	bundle        int
	json, movable bool
	listing       listing.Options
	rules         emulator.Rules
}

func parseOptions(args []string, stdout io.Writer) (o options, err error) {
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	choose := func(m mode) func(string) error {
		return func(value string) error {
			if value != "true" {
				return errors.New("it takes no value")
			}
			if o.mode != "" && o.mode != m {
				return fmt.Errorf("it does not go with -%s", o.mode)
			}
			o.mode = m
			return nil
		}
	}
	for m, help := range map[mode]string{
		showKernels:     "list the kernels with their registers, LDS, scratch and occupancy",
		showEntries:     "list the code objects, without reading them",
		showDisassembly: "disassemble, as llvm-objdump -d does",
		showHeaders:     "print each kernel's descriptor, or its amd_kernel_code_t",
		showMetadata:    "print the metadata as YAML",
		showSource:      "write one code object as source text that assembles back to it",
		showHazards:     "report missing waits and hazards, and exit with 1 if there are any",
		showBytes:       "write one code object as it is",
	} {
		flags.BoolFunc(string(m), help, choose(m))
	}
	flags.BoolFunc("disassemble", "the same as -d", choose(showDisassembly))
	flags.BoolFunc("dr", "the same as -d -r", func(value string) error {
		o.listing.Relocations = true
		return choose(showDisassembly)(value)
	})
	flags.Func("disassemble-symbols", "-d for only these `names`, between commas", func(names string) error {
		if o.listing.Symbols == nil {
			o.listing.Symbols = map[string]bool{}
		}
		for name := range strings.SplitSeq(names, ",") {
			o.listing.Symbols[name] = true
		}
		return choose(showDisassembly)("true")
	})
	flags.BoolVar(&o.listing.Relocations, "r", false, "with -d, show relocations")
	for _, name := range [...]string{"l", "line-numbers", "dl"} {
		flags.BoolFunc(name, "-d with the lines of the source", func(value string) error {
			o.listing.Lines = true
			return choose(showDisassembly)(value)
		})
	}
	flags.TextVar(&o.rules, "rules", emulator.Rules{}, "with -check, the `rules` to apply, such as waits, all or -dpp-source")
	flags.Lookup("rules").DefValue = "" // or the help would say "default default"
	flags.BoolVar(&o.listing.Zeros, "z", false, "with -d, decode runs of zeros too")
	flags.BoolVar(&o.listing.Zeros, "disassemble-zeroes", false, "the same as -z")
	flags.Func("mattr", "with -d, the `features` +wavefrontsize32 or +wavefrontsize64 overrule the kernels' own", o.setFeatures)
	flags.BoolVar(&o.json, "json", false, "with -kernels, -list or -check, write JSON")
	flags.BoolVar(&o.movable, "movable", false, "with -exact, turn the distances after s_getpc into labels, so that the text can be edited")
	flags.Func("mcpu", "take only the code objects for this `target`, such as gfx90a or gfx90a:xnack-", func(name string) (err error) {
		o.target, err = isa.ParseTarget(name)
		return err
	})
	flags.IntVar(&o.bundle, "bundle", -1, "take only the bundle of this `number`, as -list shows it")
	flags.StringVar(&o.output, "o", "-", "write to this `file`")
	if o.inputs, err = cli.Parse(flags, args, usage, stdout); err != nil {
		return o, err
	}
	if o.mode == "" {
		o.mode = showKernels
	}
	return o, o.check(stdout)
}

func (o *options) setFeatures(features string) error {
	for feature := range strings.SplitSeq(features, ",") {
		switch feature {
		case "+wavefrontsize32":
			o.listing.WaveSize = 32
		case "+wavefrontsize64":
			o.listing.WaveSize = 64
		case "", "-wavefrontsize32", "-wavefrontsize64", "+real-true16", "+xnack", "-xnack", "+sramecc", "-sramecc": // no line depends on them
		default:
			return fmt.Errorf("the feature %q is not supported", feature)
		}
	}
	return nil
}

func (o *options) check(stdout io.Writer) error {
	switch {
	case len(o.inputs) == 0:
		return cli.Usagef("name a file")
	case len(o.inputs) > 1 && o.takesOne():
		return cli.Usagef("-%s takes one file", o.mode)
	case o.bundle < -1:
		return cli.Usagef("bundles are numbered from 0")
	case o.json && o.mode != showKernels && o.mode != showEntries && o.mode != showHazards:
		return cli.Usagef("-json does not go with -%s", o.mode)
	case o.rules != emulator.Rules{} && o.mode != showHazards:
		return cli.Usagef("-rules needs -check")
	case o.movable && o.mode != showSource:
		return cli.Usagef("-movable needs -exact")
	case (o.listing.Relocations || o.listing.Zeros || o.listing.WaveSize != 0) && o.mode != showDisassembly:
		return cli.Usagef("-r, -z and -mattr need -d")
	case o.mode == showBytes && o.output == "-" && cli.IsTerminal(stdout):
		return cli.Usagef("-extract writes a binary file: name it with -o")
	}
	return cli.RefuseOverwrite(o.output, o.inputs...)
}

func (o *options) takesOne() bool { return o.mode == showSource || o.mode == showBytes }
