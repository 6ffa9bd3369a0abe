// Command amdgpu-run runs a kernel of a code object on the CPU, strictly, or with -device hip on a GPU.
//
//	amdgpu-run -grid 1000 -group 64 saxpy.hsaco u32:1000 f32:2 buf:x.bin buf:y.bin
//
// If the kernel ends well, the buffers that it has changed are written back to their files. If it does not, no file
// changes, and the status is 1. Run it with -h for the flags.
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/internal/tool/kernelargs"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/emulator/profile"
)

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// run returns the exit status.
func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args, stdout)
	if err == nil {
		err = runKernel(opts, stdin, stdout, stderr)
	}
	return cli.Status("amdgpu-run", stderr, err)
}

func runKernel(opts options, stdin io.Reader, stdout, stderr io.Writer) (err error) {
	buffers := kernelargs.Files{Object: opts.object}
	args, err := buffers.Parse(opts.args)
	if err != nil {
		return err
	}
	if opts.profile != "" {
		inputs := []string{opts.object}
		for _, f := range buffers.List {
			inputs = append(inputs, f.Path)
		}
		if err := cli.RefuseOverwrite(opts.profile, inputs...); err != nil {
			return err
		}
		opts.Profile = new(emulator.Profile)
	}
	name, content, err := cli.ReadObjects(opts.object, stdin, kernelargs.MaxFile)
	if err != nil {
		return err
	}
	if opts.device.IsGPU {
		err = runOnGPU(opts, name, content, buffers.List, args)
	} else {
		err = emulate(opts, name, content, buffers.List, args, stdout, stderr)
	}
	if err == nil && opts.Profile != nil {
		err = cli.Write(opts.profile, stdout, func(w io.Writer) error { return profile.Write(w, opts.Profile) })
	}
	if err != nil {
		return err
	}
	return buffers.WriteBack()
}

// emulate uses the emulator itself, which also runs what no runtime would, such as a kernel without metadata.
func emulate(opts options, name, content string, list []*kernelargs.File, args []any, stdout, stderr io.Writer) error {
	var dev emulator.Device
	var program *emulator.Program
	chosen, err := kernelargs.Choose(content, opts.target)
	if err == nil {
		program, err = dev.LoadParsed(chosen)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	buffers := map[*kernelargs.File]*emulator.Buffer{}
	for _, f := range list {
		buffers[f] = dev.Alloc(len(f.Content))
		f.Result = buffers[f].Bytes()
		copy(f.Result, f.Content)
	}
	for _, arg := range args {
		switch arg := arg.(type) {
		case *kernelargs.File:
			opts.Args = append(opts.Args, buffers[arg])
		case device.LDS:
			opts.Args = append(opts.Args, emulator.LDS(int(arg)))
		case launch.Bytes:
			opts.Args = append(opts.Args, emulator.Bytes(arg.Data, arg.Align))
		}
	}
	return watch(program, opts, stdout, stderr)
}

// watch runs the kernel, and shows what the flags ask for.
func watch(program *emulator.Program, opts options, stdout, stderr io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	out := bufio.NewWriter(stdout)
	if opts.trace {
		opts.Trace = func(s *emulator.Step) {
			if _, err := fmt.Fprintf(out, "%d,%d,%d %d %#x %016x %v\n", s.Group[0], s.Group[1], s.Group[2], s.Wave, s.Address, s.Exec, s.Inst); err != nil {
				stop()
			}
		}
	} else if progress := cli.NewProgress(stderr, "running"); progress != nil {
		defer progress.Clear()
		opts.Progress = progress.Update
	}
	stats, err := program.Run(ctx, opts.Launch)
	if err == nil && opts.stats {
		printStats(out, stats, program.Target())
	}
	return cmp.Or(out.Flush(), err)
}

func printStats(w io.Writer, stats emulator.Stats, t isa.Target) {
	fmt.Fprintf(w, "%d instructions in %d waves of %d work-groups\n", stats.Instructions, stats.Waves, stats.Groups)
	for _, op := range slices.SortedFunc(maps.Keys(stats.ByOp), func(a, b isa.Op) int {
		return cmp.Or(cmp.Compare(stats.ByOp[b], stats.ByOp[a]), cmp.Compare(a, b))
	}) {
		fmt.Fprintf(w, "%12d %s\n", stats.ByOp[op], op.Mnemonic(t))
	}
}
