// Package demo is the command line that the kernel builder's examples share. It is public so that a copy of
// an example builds in any module.
package demo

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/internal/tool/deviceflag"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/device"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// Example is a kernel with its test.
type Example struct {
	// Name is the command's, and Usage what -h prints before the flags.
	Name, Usage string
	// Flags, if it is set, adds the command's own flags.
	Flags func(*flag.FlagSet)
	// Configure takes the arguments that are no flags. If it is nil, there may be none.
	Configure func(args []string) error
	// Build makes the kernel.
	Build func(isa.Target) (*jit.Kernel, error)
	// CheckOn runs the kernel on the device that the flag -device names, compares the result with plain Go, and
	// returns a sentence about what it has compared. Set either CheckOn or Check.
	CheckOn func(*device.Device, *jit.Kernel) (string, error)
	// Check is CheckOn for an example that calls package emulator itself. The command then has no flag -device.
	Check func(*jit.Kernel) (string, error)
}

// Run runs the command, and returns its exit status.
func (e Example) Run(args []string, stdout, stderr io.Writer) int {
	return cli.Status(e.Name, stderr, e.run(args, stdout, stderr))
}

func (e Example) run(args []string, stdout, stderr io.Writer) (err error) {
	flags := flag.NewFlagSet(e.Name, flag.ContinueOnError)
	target := flags.String("target", "", "the `processor`, such as gfx942, gfx1100 or gfx1201:wave64 (default: the GPU's, or gfx90a)")
	var choice deviceflag.Choice
	if e.CheckOn != nil {
		choice.Add(flags)
	}
	output := flags.String("o", "", "save the code object in this `file`")
	list := flags.Bool("S", false, "print the listing")
	if e.Flags != nil {
		e.Flags(flags)
	}
	others, err := cli.Parse(flags, args, e.Usage, stdout)
	if err != nil {
		return err
	}
	t, err := e.configure(*target, choice, others)
	if err != nil {
		return cli.Usagef("%v", err)
	}
	if *list && *output == "-" {
		return cli.Usagef("-S and -o - both write to the standard output")
	}
	dev, t, err := choice.Open(t)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()

	start := time.Now()
	k, err := e.Build(t)
	if err != nil {
		return err
	}
	took := time.Since(start).Round(time.Microsecond)
	report := stdout
	if *list || *output == "-" {
		report = stderr
	}
	if *list {
		if _, err := io.WriteString(stdout, k.Listing()); err != nil {
			return err
		}
	}
	compared, err := e.check(dev, k)
	if err == nil && *output != "" {
		err = cli.WriteBytes(*output, stdout, k.Object)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(report, "%s for %v: %d instructions, %d VGPRs, a code object of %d bytes, built in %v\nok: %s, %s\n",
		k.Name, t, k.Stats.Instructions, k.Stats.VGPRs, len(k.Object), took, choice.Where(dev), compared)
	return err
}

func (e Example) check(dev *device.Device, k *jit.Kernel) (string, error) {
	if e.CheckOn == nil {
		return e.Check(k)
	}
	return e.CheckOn(dev, k)
}

func (e Example) configure(target string, choice deviceflag.Choice, args []string) (t isa.Target, err error) {
	if target != "" {
		t, err = isa.ParseTarget(target)
	}
	switch {
	case err != nil:
	case e.Configure != nil:
		err = e.Configure(args)
	case len(args) > 0:
		err = fmt.Errorf("%q is no flag", args[0])
	}
	if err == nil && t != 0 && !choice.IsGPU {
		err = emulator.Supported(t)
	}
	return t, err
}

// Launch loads a kernel and runs it once. It uploads each argument that is a []float32, a []uint32 or a []uint16, and
// afterwards reads the buffer back into it. The others are as for [device.Module.Launch].
func Launch(dev *device.Device, k *jit.Kernel, l device.Launch, args ...any) error {
	module, err := dev.LoadCompiled(k)
	if err != nil {
		return err
	}
	args, finishers := slices.Clone(args), []func() error{module.Unload}
	for i := 0; i < len(args) && err == nil; i++ {
		switch values := args[i].(type) {
		case []float32:
			args[i], err = mirror(dev, values, &finishers)
		case []uint32:
			args[i], err = mirror(dev, values, &finishers)
		case []uint16:
			args[i], err = mirror(dev, values, &finishers)
		}
	}
	if err == nil {
		err = module.Launch(context.Background(), k.Name, l, args...)
	}
	for _, finish := range finishers {
		err = errors.Join(err, finish())
	}
	return err
}

// mirror uploads values, and adds the function that reads them back.
func mirror[T device.Number](dev *device.Device, values []T, finishers *[]func() error) (*device.Buffer, error) {
	b, err := device.Upload(dev, values)
	if err == nil {
		*finishers = append(*finishers, func() error { return errors.Join(device.Read(b, values), b.Free()) })
	}
	return b, err
}

// Compare returns an error for the first element that differs. Any NaN equals any other. A float may be off by 2⁻¹⁸ of
// the largest finite one in want, since the matrix units of gfx11 err by that much even where a sum is exact.
func Compare[T float32 | uint32](got, want []T) error {
	margin := 0.0
	for _, w := range want {
		if x, isFloat := any(w).(float32); isFloat && math.Abs(float64(x)) <= math.MaxFloat32 {
			margin = max(margin, math.Abs(float64(x))*0x1p-18)
		}
	}
	return compare(got, want, margin)
}

// Identical is [Compare] with no margin.
func Identical[T float32 | uint32](got, want []T) error { return compare(got, want, 0) }

func compare[T float32 | uint32](got, want []T, margin float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("the number of elements is %d on the device, and %d in Go", len(got), len(want))
	}
	for i, w := range want {
		g := float64(got[i])
		if agrees := got[i] == w || math.Abs(g-float64(w)) <= margin || math.IsNaN(g) && math.IsNaN(float64(w)); !agrees {
			return fmt.Errorf("element %d is %v on the device, and %v in Go", i, got[i], w)
		}
	}
	return nil
}
