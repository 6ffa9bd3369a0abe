// Command transpose profiles a transposition through LDS in the emulator. Its tile has a bank conflict, which -pad 1 removes.
//
//	go run ./examples/transpose -profile transpose.pprof
//	go tool pprof -sample_index=bank_conflicts -list main.transpose transpose.pprof
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/amdgpu/amdgpu/internal/tool/cli"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/emulator/profile"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// The matrix has size×size words. A work-group moves side×side of them.
const size, side = 128, 32

// transpose reads rows and writes rows, and turns the tile in LDS. A row of the tile has pad more words than it needs.
func transpose(target isa.Target, pad int) (*jit.Kernel, error) {
	b := jit.New(jit.Config{Target: target, Name: "transpose", WorkgroupSize: [3]int{side, side}})
	in, out := b.Buffer("in"), b.Buffer("out")
	x, y := b.WorkitemID(jit.X), b.WorkitemID(jit.Y)
	left, top := b.WorkgroupID(jit.X), b.WorkgroupID(jit.Y)
	row := 4 * (side + pad)
	tile := b.LDS(side*row, 4)

	from := b.AddressOf(b.SGPRs(2), b.AddressOf(b.SGPRs(2), in.Index(top, 4*side*size)).Index(left, 4*side))
	to := b.AddressOf(b.SGPRs(2), b.AddressOf(b.SGPRs(2), out.Index(left, 4*side*size)).Index(top, 4*side))
	word := b.Load(b.VGPR(), b.AddressOf(b.VGPRs(2), from.Index(y, 4*size)).Index(x, 4))
	b.Store(b.AddressOf(b.VGPR(), tile.Index(y, row)).Index(x, 4), word)
	b.Barrier()
	b.Load(word, b.AddressOf(b.VGPR(), tile.Index(x, row)).Index(y, 4))
	b.Store(b.AddressOf(b.VGPRs(2), to.Index(y, 4*size)).Index(x, 4), word)
	return b.Build()
}

// measure runs the kernel, checks its result, and returns its counts.
func measure(kernel *jit.Kernel) (*emulator.Profile, error) {
	var gpu emulator.Device
	words := make([]uint32, size*size)
	for i := range words {
		words[i] = uint32(i)
	}
	in, out := emulator.Upload(&gpu, words), gpu.Alloc(4*len(words))

	var counts emulator.Profile
	launch := emulator.Launch{Grid: [3]int{size, size}, Profile: &counts}
	if _, err := kernel.Emulate(context.Background(), &gpu, launch, in, out); err != nil {
		return nil, err
	}

	for i, got := range emulator.Download[uint32](out) {
		if want := words[i%size*size+i/size]; got != want {
			return nil, fmt.Errorf("word %d is %d, and should be %d", i, got, want)
		}
	}
	return &counts, nil
}

const usage = `Usage: transpose [-pad WORDS] [-profile FILE]

Transposes a matrix through tiles in LDS, in the emulator, and counts its bank conflicts and cache lines.
`

func main() { os.Exit(cli.Status("transpose", os.Stderr, run(os.Args[1:], os.Stdout))) }

func run(args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("transpose", flag.ContinueOnError)
	target := isa.GFX90A
	flags.TextVar(&target, "target", target, "the `processor`")
	pad := flags.Int("pad", 0, "the `words` to add to each row of the tile")
	path := flags.String("profile", "", "write a profile to this `file`")
	switch others, err := cli.Parse(flags, args, usage, stdout); {
	case err != nil:
		return err
	case len(others) > 0:
		return cli.Usagef("%q is no flag", others[0])
	case *pad < 0 || *pad > size:
		return cli.Usagef("-pad is from 0 to %d", size)
	}
	kernel, err := transpose(target, *pad)
	if err != nil {
		return err
	}
	counts, err := measure(kernel)
	if err != nil {
		return err
	}
	var conflicts, lines uint64
	for _, s := range counts.Samples {
		conflicts, lines = conflicts+s.BankConflicts, lines+s.CacheLines
	}
	if *path != "-" {
		if _, err := fmt.Fprintf(stdout, "%d bank conflicts, %d cache lines\n", conflicts, lines); err != nil || *path == "" {
			return err
		}
	}
	return cli.Write(*path, stdout, func(w io.Writer) error { return profile.Write(w, counts) })
}
