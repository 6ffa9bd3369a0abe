package jit

import (
	"context"
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

// Load loads the kernel into an emulated device. The program's errors name the calls that emitted the instructions.
func (k *Kernel) Load(device *emulator.Device) (*emulator.Program, error) {
	p, err := device.Load(k.Object)
	if err != nil {
		return nil, err
	}
	p.Source = func(_ string, offset int) string { return k.Position(offset).String() }
	k.addNotes(debuginfo.Of(p))
	k.describe(debuginfo.Of(p))
	return p, nil
}

// addNotes tells the emulator what it must check beyond the rules of the hardware.
func (k *Kernel) addNotes(info *debuginfo.Kernel) {
	info.Notes = map[int][]debuginfo.Note{}
	offset := 0
	for i := range k.code {
		switch x := &k.code[i]; {
		case x.Kind == mir.Note:
			n := k.notes[x.Ref]
			info.Notes[offset], info.Variables = append(info.Notes[offset], n), max(info.Variables, int(n.Variable)+1)
		case x.IsReal():
			if x.Is(mir.Portable) && x.Effects().Unit == layout.SMEM {
				info.Notes[offset] = append(info.Notes[offset], debuginfo.Note{Kind: debuginfo.Aligned})
			}
			offset += x.Raw.Len()
		}
	}
}

// Emulate loads the kernel, runs it once and unloads it. The arguments are as for [Kernel.PackArgs], or an [emulator.Arg]:
// an [LDSPointer] needs [emulator.LDS]. A launch without a Group gets the kernel's WorkgroupSize or, if it has none, one wave.
func (k *Kernel) Emulate(ctx context.Context, device *emulator.Device, l emulator.Launch, args ...any) (emulator.Stats, error) {
	if l.Group == [3]int{} {
		if l.Group = k.Metadata.ReqdWorkgroupSize; l.Group == [3]int{} {
			l.Group[X] = k.Target.WaveSize()
		}
	}
	var err error
	if len(l.Args) == 0 {
		l.Args, err = k.emulatorArgs(args)
	} else if len(args) > 0 {
		err = errors.New("there are arguments both in the launch and after it")
	}
	if err != nil {
		return emulator.Stats{}, err
	}
	p, err := k.Load(device)
	if err != nil {
		return emulator.Stats{}, err
	}
	defer p.Unload()
	return p.Run(ctx, l)
}

func (k *Kernel) emulatorArgs(values []any) ([]emulator.Arg, error) {
	packer, err := k.packer()
	if err == nil {
		err = packer.CheckCount(len(values))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.Name, err)
	}
	args := make([]emulator.Arg, len(values))
	for i, a := range k.Args {
		own, isOwn := values[i].(emulator.Arg)
		_, isBuffer := own.(*emulator.Buffer)
		switch {
		case isOwn && isBuffer == (a.Type == Pointer):
			args[i] = own
		case a.Type == LDSPointer:
			return nil, fmt.Errorf("%s: argument %d, %q, needs emulator.LDS", k.Name, i+1, a.Name)
		default:
			data := make([]byte, a.Size)
			if err := packer.Params[i].Encode(data, values[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", k.Name, err)
			}
			args[i] = emulator.Bytes(data, a.Align)
		}
	}
	return args, nil
}

// CodeObject returns k.Object. Together with [Kernel.Load], it implements the interface Compiled of package device.
func (k *Kernel) CodeObject() []byte { return k.Object }
