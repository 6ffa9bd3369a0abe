// Command amdgpu-instrument makes the kernels of a code object count how often each block runs, or trace their
// accesses to memory.
//
//	amdgpu-instrument -blocks -o counted.hsaco kernels.hsaco
//	amdgpu-instrument -blocks -grid 1000 -group 64 saxpy.hsaco u32:1000 f32:2 buf:x.bin buf:y.bin
//
// The results go to global variables of the object, so a kernel keeps its arguments and its launch. With -grid the
// command runs a kernel, and prints them. Run it with -h for the flags.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/internal/tool/deviceflag"
	"github.com/amdgpu/amdgpu/internal/tool/kernelargs"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/program"
)

const command = "amdgpu-instrument"

const usage = `Usage: amdgpu-instrument [-blocks] [-memory] [-o OUT] [-list] [-grid X[,Y,Z]] OBJECT [ARG...]

Makes the kernels of a code object, or of the one that -mcpu chooses from a bundle or a library, count their blocks or
trace their addresses. The results go to variables of the object. With -grid it runs a kernel and prints them. Its ARGs
are those of amdgpu-run, such as u32:5, f32:1.5 and buf:FILE, but no file is written back.

  amdgpu-instrument -blocks -o counted.hsaco kernels.hsaco
  amdgpu-instrument -blocks -grid 1000 -group 64 saxpy.hsaco u32:1000 f32:2 buf:x.bin buf:y.bin
`

type options struct {
	blocks, memory, list  bool
	records               int
	input, output, kernel string
	target                isa.Target
	device                deviceflag.Choice
	launch                device.Launch
	args                  []string
}

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args, stdout)
	if err == nil {
		err = instrumentFile(opts, stdin, stdout, stderr)
	}
	return cli.Status(command, stderr, err)
}

func parseOptions(args []string, stdout io.Writer) (o options, err error) {
	flags := flag.NewFlagSet(command, flag.ContinueOnError)
	flags.BoolVar(&o.blocks, "blocks", false, "count how often a wave runs each block, in the variable "+countsName)
	flags.BoolVar(&o.memory, "memory", false, "record the address of each access, in the variable "+traceName)
	flags.IntVar(&o.records, "records", 1<<20, "how many `accesses` the trace has room for")
	flags.StringVar(&o.output, "o", "", "write the new object to this `file`")
	flags.BoolVar(&o.list, "list", false, "print the address, the function and the source of each counter")
	flags.StringVar(&o.kernel, "kernel", "", "take only the kernel of this `name`, and what it calls")
	flags.TextVar(&o.target, "mcpu", o.target, "the `target` to take from a bundle or a library, such as gfx90a")
	flags.Func("grid", "run the kernel with so many work-items, as `X[,Y,Z]`", kernelargs.Extent(&o.launch.Grid))
	flags.Func("group", "the work-items of a work-group, as `X[,Y,Z]`", kernelargs.Extent(&o.launch.Group))
	flags.IntVar(&o.launch.DynamicLDS, "lds", 0, "`bytes` of LDS to add to the kernel's own")
	o.device.Add(flags)
	others, err := cli.Parse(flags, args, usage, stdout)
	switch runs := o.launch.Grid[0] > 0; {
	case err != nil:
		return o, err
	case len(others) == 0:
		return o, cli.Usagef("no object is named")
	case !o.blocks && !o.memory:
		return o, cli.Usagef("say what to measure, with -blocks or -memory")
	case o.list && !o.blocks:
		return o, cli.Usagef("-list needs -blocks")
	case o.output == "" && !runs && !o.list:
		return o, cli.Usagef("name the new object with -o, or run it with -grid")
	case !runs && (len(others) > 1 || o.device.IsGPU || o.launch != device.Launch{}):
		return o, cli.Usagef("arguments, -device, -group and -lds are for a run, which needs -grid")
	case o.output == "-" && (runs || o.list || cli.IsTerminal(stdout)):
		return o, cli.Usagef("the object is a binary file: name it with -o")
	case o.records < 1 || o.records > maxRecords:
		return o, cli.Usagef("-records is from 1 to %d", maxRecords)
	}
	o.input, o.args = others[0], others[1:]
	return o, cli.RefuseOverwrite(o.output, o.input)
}

func instrumentFile(opts options, stdin io.Reader, stdout, stderr io.Writer) error {
	buffers := kernelargs.Files{Object: opts.input}
	args, err := buffers.Parse(opts.args)
	for i := 0; err == nil && i < len(buffers.List); i++ {
		err = cli.RefuseOverwrite(opts.output, buffers.List[i].Path)
	}
	if err != nil {
		return err
	}
	name, content, err := cli.ReadObjects(opts.input, stdin, kernelargs.MaxFile)
	if err != nil {
		return err
	}
	var p *program.Program
	file, err := kernelargs.Choose(content, opts.target)
	if err == nil {
		p, err = program.Lift(file)
	}
	var s *probes
	if err == nil {
		s, err = instrument(p, opts, func(err error) { fmt.Fprintf(stderr, "%s: warning: %s\n", command, cli.Escape(err.Error())) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	out := bufio.NewWriter(stdout)
	if opts.list {
		s.list(out)
	}
	if opts.launch.Grid[0] > 0 {
		err = s.measure(out, p.File.Target, opts, buffers.List, args)
	}
	if err = cmp.Or(out.Flush(), err); err != nil || opts.output == "" {
		return err
	}
	return cli.WriteBytes(opts.output, stdout, s.codeObject)
}

var errNothing = errors.New("it has no function that can be instrumented")
