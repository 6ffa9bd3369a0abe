// Command amdgpu-hsail compiles HSAIL 1.0 text to an AMD GPU code object.
//
//	amdgpu-hsail -target gfx90a -o kernels.hsaco kernels.hsail
//	amdgpu-hsail -target gfx1100 -S kernels.hsail
//
// Run it with -h for the flags.
package main

import (
	"cmp"
	"flag"
	"io"
	"os"

	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/hsail"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

const command = "amdgpu-hsail"

const usage = `Usage: amdgpu-hsail -target T [-S] [-o OUT] FILE

Compiles all kernels of an HSAIL 1.0 module to a loadable code object, or with -S
to assembly. The file - is standard input.

  amdgpu-hsail -target gfx90a -o kernels.hsaco kernels.hsail

The status is 0 after success, 1 after an error, and 2 for a bad command line.
`

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	o, err := parseOptions(args, stdout)
	if err == nil {
		err = o.compile(stdin, stdout, cli.NewProgress(stderr, command))
	}
	return cli.Status(command, stderr, err)
}

type options struct {
	hsail.Options
	target        isa.Target
	input, output string
	listing       bool
}

func parseOptions(args []string, stdout io.Writer) (o options, err error) {
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.Func("target", "the `processor`, such as gfx803, gfx942 or gfx1100:wave64", func(name string) (err error) {
		o.target, err = isa.ParseTarget(name)
		return err
	})
	flags.StringVar(&o.output, "o", "", "write to this `file`; - is standard output, where -S writes by default")
	flags.BoolVar(&o.listing, "S", false, "write a listing that llvm-mc assembles, with the line of HSAIL behind each instruction")
	version := flags.Int("code-object-version", 0, "a `number` from 2 (with an amd_kernel_code_t) to 6; the default is 5, or 6 for a generic target")
	flags.IntVar(&o.MaxVGPRs, "max-vgprs", 0, "use at most `n` vector registers, and spill the values that do not fit")
	files, err := cli.Parse(flags, args, usage, stdout)
	switch {
	case err != nil:
		return o, err
	case o.target == 0:
		return o, cli.Usagef("-target is missing")
	case len(files) != 1:
		return o, cli.Usagef("give one file of HSAIL, or - for standard input")
	case o.output == "" && !o.listing:
		return o, cli.Usagef("give -o with the file to write, or -S for a listing")
	case o.output == "-" && !o.listing && cli.IsTerminal(stdout):
		return o, cli.Usagef("an object is not for a terminal: name a file with -o")
	case *version != 0 && (*version < int(object.V2) || *version > int(object.V6)):
		return o, cli.Usagef("there is no code object version %d: they go from 2 to 6", *version)
	case o.MaxVGPRs < 0:
		return o, cli.Usagef("-max-vgprs is negative")
	}
	o.input, o.output, o.Version = files[0], cmp.Or(o.output, "-"), object.Version(*version)
	return o, cli.RefuseOverwrite(o.output, o.input)
}

func (o *options) compile(stdin io.Reader, stdout io.Writer, progress *cli.Progress) error {
	name, text, err := cli.Read(o.input, stdin, int64(syntax.MaxText()))
	if err != nil {
		return err
	}
	o.Progress = progress.Update
	program, err := hsail.Compile(o.target, name, text, o.Options)
	progress.Clear()
	if err != nil {
		return err
	}
	if !o.listing {
		return cli.WriteBytes(o.output, stdout, program.Object)
	}
	listing, err := program.Listing()
	if err != nil {
		return err
	}
	return cli.WriteBytes(o.output, stdout, []byte(listing))
}
