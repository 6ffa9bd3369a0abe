package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/cli"
	"github.com/amdgpu/amdgpu/isa"
)

type options struct {
	target isa.Target
	// hsaTriple is the triple with all four parts if its system is amdhsa, or else empty.
	hsaTriple                        string
	input, output                    string
	disassemble, showEncoding, exact bool
}

const usage = `usage: amdgpu-mc -mcpu=PROCESSOR [flags] [file]

Assembles the instructions in the file, or disassembles its bytes (0x00 0x00 0x81 0xbf).
Without a file, or with -, it reads standard input. The input may have up to %d MiB.

`

func parseOptions(args []string, stdout, stderr io.Writer) (options, error) {
	var (
		opts     options
		features []string
	)
	flags := flag.NewFlagSet("amdgpu-mc", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	triple := flags.String("triple", "", "target `triple`, such as amdgcn or amdgcn-amd-amdhsa")
	arch := flags.String("arch", "", "`architecture`: only amdgcn")
	cpu := flags.String("mcpu", "", "`processor`, such as gfx90a, tonga or gfx1100:wave64")
	flags.Func("mattr", "comma-separated `features`, each with + or -: "+strings.Join(featureNames, ", "), func(list string) error {
		features = append(features, strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' })...)
		return nil
	})
	flags.BoolVar(&opts.disassemble, "disassemble", false, "read bytes instead of instructions")
	flags.BoolVar(&opts.showEncoding, "show-encoding", false, "print each instruction's bytes in a comment")
	flags.BoolVar(&opts.exact, "exact", false, "print text that assembles back to the very same bytes")
	flags.StringVar(&opts.output, "o", "-", "output `file`; it is left alone if there is an error")

	files, err := cli.Parse(flags, args, fmt.Sprintf(usage, maxInput>>20), stdout)
	switch {
	case err != nil:
		return opts, err
	case len(files) > 1:
		return opts, fmt.Errorf("one input file at most, not %q", files)
	case opts.output == "":
		return opts, errors.New("-o needs a file's name")
	}
	opts.input = append(files, "-")[0]
	if opts.hsaTriple, err = parseTriple(*triple, *arch); err != nil {
		return opts, err
	}
	opts.target, err = parseTarget(*cpu, features, stderr)
	return opts, err
}

func parseTriple(triple, arch string) (hsaTriple string, err error) {
	parts := strings.Split(triple, "-")
	if arch = cmp.Or(arch, parts[0], "amdgcn"); arch != "amdgcn" {
		return "", fmt.Errorf("unknown architecture %q (there is only amdgcn)", arch)
	}
	system := slices.Index(parts, "amdhsa")
	if system < 0 {
		return "", nil
	}
	vendor := "unknown"
	if system > 1 {
		vendor = cmp.Or(parts[1], vendor)
	}
	return arch + "-" + vendor + "-amdhsa-" + strings.Join(parts[system+1:], "-"), nil
}

var featureNames = []string{"wavefrontsize32", "wavefrontsize64", "xnack", "sramecc", "real-true16"}

// parseTarget turns -mcpu and -mattr into a target. Of two signs for one feature, the later counts.
func parseTarget(cpu string, features []string, stderr io.Writer) (isa.Target, error) {
	if cpu == "" {
		return 0, errors.New("name the processor, as in -mcpu=gfx90a (see -help)")
	}
	processor, err := isa.ParseTarget(cpu)
	if err != nil {
		return 0, err
	}
	enabled := map[string]bool{}
	for _, feature := range features {
		name, off := strings.CutPrefix(strings.TrimPrefix(feature, "+"), "-")
		if !slices.Contains(featureNames, name) {
			return 0, fmt.Errorf("-mattr: unknown feature %q (there are %s)", feature, strings.Join(featureNames, ", "))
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
	return isa.ParseTarget(cpu)
}
