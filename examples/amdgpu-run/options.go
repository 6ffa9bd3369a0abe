package main

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/internal/tool/deviceflag"
	"github.com/amdgpu/amdgpu/internal/tool/kernelargs"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

const usage = `Usage: amdgpu-run [-kernel NAME] -grid X[,Y,Z] -group X[,Y,Z] OBJECT ARG...

Runs a kernel on the CPU, and stops at its first mistake; or, with -device hip, on a GPU.
OBJECT is a code object or an offload bundle. An ARG is one of

  u32:5  i32:-1  u64:0  f32:1.5  f64:1.5   a number; also u8, i8, u16, i16 and i64, and 0x for hexadecimal
  buf:FILE                                 a buffer with the file's contents, written back if the run changes it
  lds:256                                  the address of so many bytes of LDS

Each is placed at the next offset aligned to its size. For example:

  amdgpu-run -grid 1000 -group 64 saxpy.hsaco u32:1000 f32:2 buf:x.bin buf:y.bin

The status is 0 after a successful run, 1 after a fault or another error, and 2 for a bad command line.
`

type options struct {
	emulator.Launch
	device          deviceflag.Choice
	object, profile string
	target          isa.Target
	args            []string
	trace, stats    bool
}

func parseOptions(args []string, stdout io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("amdgpu-run", flag.ContinueOnError)
	flags.StringVar(&opts.Kernel, "kernel", "", "the kernel's `name`, if the object has more than one")
	flags.Func("grid", "the work-items of the grid, as `X[,Y,Z]`", kernelargs.Extent(&opts.Grid))
	flags.Func("group", "the work-items of a work-group, as `X[,Y,Z]`", kernelargs.Extent(&opts.Group))
	flags.Func("mcpu", "the `target` to take from a bundle of several, such as gfx90a", func(name string) (err error) {
		opts.target, err = isa.ParseTarget(name)
		return err
	})
	opts.device.Add(flags)
	flags.Func("skip", "the `checks` to leave out, between commas: hazards, uninitialized, races, barriers", skip(&opts.Skip))
	flags.TextVar(&opts.Rules, "rules", emulator.Rules{}, "the `rules` for waits and hazards, such as waits, all or -dpp-source")
	flags.Lookup("rules").DefValue = "" // or the help would say "default default"
	flags.IntVar(&opts.DynamicLDS, "lds", 0, "`bytes` of LDS to add to the kernel's own")
	flags.IntVar(&opts.StackSize, "stack", 0, "`bytes` of scratch memory to add for each work-item (16384 for a dynamic stack)")
	flags.Uint64Var(&opts.MaxSteps, "max-steps", 0, "the most instructions that a work-group may run (default: 100 million)")
	flags.IntVar(&opts.Workers, "jobs", 0, "how many work-groups run at once (default: one for each processor)")
	flags.Uint64Var(&opts.Shuffle, "shuffle", 0, "the `seed` of another order of waves and work-groups")
	flags.BoolVar(&opts.trace, "trace", false, "print each instruction, after its work-group, wave, address and EXEC")
	flags.BoolVar(&opts.stats, "stats", false, "print how often each operation ran")
	flags.StringVar(&opts.profile, "profile", "", "write the counts of each instruction to this `file`, for go tool pprof")
	others, err := cli.Parse(flags, args, usage, stdout)
	switch {
	case err != nil:
		return opts, err
	case len(others) == 0:
		return opts, cli.Usagef("no object is named")
	case opts.Grid[0] == 0 || opts.Group[0] == 0:
		return opts, cli.Usagef("both -grid and -group are needed")
	case min(opts.DynamicLDS, opts.StackSize, opts.Workers) < 0:
		return opts, cli.Usagef("-lds, -stack and -jobs cannot be negative")
	case opts.profile == "-" && (opts.trace || opts.stats):
		return opts, cli.Usagef("-profile - writes to the standard output, as -trace and -stats do")
	}
	opts.object, opts.args = others[0], others[1:]
	flags.Visit(func(f *flag.Flag) {
		if opts.device.IsGPU && !slices.Contains([]string{"device", "kernel", "grid", "group", "mcpu", "lds"}, f.Name) {
			err = cli.Usagef("-%s is for the emulator, and has no meaning on a GPU", f.Name)
		}
	})
	return opts, err
}

func skip(checks *emulator.Checks) func(string) error {
	return func(names string) error {
		for name := range strings.SplitSeq(names, ",") {
			switch strings.ToLower(strings.TrimSpace(name)) {
			case "hazards":
				*checks |= emulator.CheckHazards
			case "uninitialized", "uninitialised":
				*checks |= emulator.CheckUninitialized
			case "races":
				*checks |= emulator.CheckRaces
			case "barriers":
				*checks |= emulator.CheckBarriers
			default:
				return fmt.Errorf("%q is none of hazards, uninitialized, races and barriers", name)
			}
		}
		return nil
	}
}
