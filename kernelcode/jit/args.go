package jit

import (
	"unicode/utf8"

	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/operand"
)

// Arg is one of a kernel's arguments.
type Arg struct {
	Name string
	// Type is zero for one from [Builder.ArgBytes].
	Type Type
	// Offset is its place in the block of arguments. All three are in bytes.
	Offset, Size, Align int
}

// argument is an Arg with the register that it is loaded to, if there is one.
type argument struct {
	Arg
	reg  operand.Any
	site int32
}

// Arg declares the kernel's next argument, and returns a new register that holds it from the start of the kernel.
// A number of 8 or 16 bits is extended to 32. An argument that nothing reads is not loaded.
// All arguments together may have 64 KiB.
func (b *Builder) Arg(name string, t Type) operand.SReg {
	b.enter()
	return b.arg(name, t)
}

// Buffer declares the kernel's next argument as a [Pointer], and returns the address that it holds.
func (b *Builder) Buffer(name string) Address {
	b.enter()
	return Global.At(b.arg(name, Pointer))
}

func (b *Builder) arg(name string, t Type) operand.Any {
	reg := b.register(mir.Scalar, t.registers())
	if b.isType(t) && !b.closed {
		b.declare(Arg{Name: name, Type: t, Size: t.Size(), Align: t.Size()}, reg)
		r := b.virtual(reg)
		r.Site, r.Writes, r.Traits = b.site, 1, mir.Named|mir.Argument|mir.Defined
		b.setKind(reg, t.kind())
	}
	return reg
}

// ArgInMemory declares the kernel's next argument, and returns its [Constant] address. Nothing is loaded,
// so it takes no register until you do that.
func (b *Builder) ArgInMemory(name string, t Type) Address {
	b.enter()
	b.isType(t)
	return b.argAddress(Arg{Name: name, Type: t, Size: t.Size(), Align: t.Size()})
}

// ArgBytes is [Builder.ArgInMemory] for a struct, an array or a vector.
func (b *Builder) ArgBytes(name string, size, align int) Address {
	b.enter()
	return b.argAddress(Arg{Name: name, Size: size, Align: align})
}

func (b *Builder) argAddress(a Arg) Address {
	return Constant.At(b.copyOf(kernargPointer)).Plus(b.declare(a, Off))
}

func (b *Builder) declare(a Arg, reg operand.Any) (offset int) {
	if !utf8.ValidString(a.Name) {
		b.failf("the name %q is not UTF-8", a.Name)
	}
	if a.Size == 0 {
		b.failf("the argument %q has no size", a.Name)
	}
	var ok bool
	if a.Offset, ok = b.reserveBytes(&b.abi.argBytes, a.Size, a.Align, maxArgBytes, "arguments"); ok && a.Size > 0 {
		b.abi.args = append(b.abi.args, argument{a, reg, b.site})
	}
	return a.Offset
}

// maxDataAlign is the largest alignment of anything that a kernel declares.
const maxDataAlign = 1 << 12

func isAlignment(n int) bool { return n >= 1 && n <= maxDataAlign && n&(n-1) == 0 }

func roundUp(n, align int) int { return (n + align - 1) &^ (align - 1) }

// reserveBytes adds to a segment, and returns where the new part starts.
func (b *Builder) reserveBytes(used *int, size, align, limit int, what string) (int, bool) {
	switch {
	case b.closed:
	case size < 0:
		b.failf("the size %d is negative", size)
	case !isAlignment(align):
		b.failf("the alignment %d is no power of two up to %d", align, maxDataAlign)
	case size > limit-roundUp(*used, align):
		b.failf("%w: %d bytes of %s after %d are more than the %d that a kernel can have", ErrLimit, size, what, *used, limit)
	default:
		start := roundUp(*used, align)
		*used = start + size
		return start, true
	}
	return 0, false
}

// LDS sets aside so many bytes for each work-group, and returns their address. They start with no value.
// The emulator stops at an access through that address that leaves them.
func (b *Builder) LDS(size, align int) Address {
	b.enter()
	start, _ := b.reserveBytes(&b.abi.lds, size, align, kernelcode.MaxLDS(b.config.Target), "LDS")
	b.f.UsesLDS = true
	return b.addArray(LDS, start, size)
}

// Scratch sets aside so many bytes for each work-item, and returns their address. They start with no value.
// A kernel may have 130,816 bytes in all. The emulator stops at an access through that address that leaves them.
func (b *Builder) Scratch(size, align int) Address {
	b.enter()
	start, _ := b.reserveBytes(&b.abi.scratch, size, align, mir.MaxScratch, "scratch memory")
	return b.addArray(Scratch, start, size)
}

func (b *Builder) addArray(space Space, start, size int) Address {
	a := space.At(integer(start))
	if !b.closed {
		b.arrays = append(b.arrays, localArray{int32(start), int32(start + size), b.site, space})
		a.array = int32(len(b.arrays))
	}
	return a
}

// loadArgs loads the arguments that are read, neighbours together.
func (b *Builder) loadArgs() {
	const widest = 16
	args := b.abi.args
	isRead := func(a *argument) bool { // an instruction can read a pinned one without naming it
		return !a.reg.IsZero() && (b.virtual(a.reg).Reads > 0 || b.hasTrait(a.reg, mir.Pinned))
	}
	for len(args) > 0 {
		if !isRead(&args[0]) {
			args = args[1:]
			continue
		}
		// From a multiple of 8, pairs stay aligned.
		first, n := args[0].Offset/8*2, 1
		for n < len(args) && isRead(&args[n]) && args[n].Offset+args[n].Size <= 4*(first+widest) {
			n++
		}
		if n == 1 {
			first = args[0].Offset / 4
		}
		b.resume(args[0].site)
		words := b.register(mir.Scalar, (args[n-1].Offset+args[n-1].Size+3)/4-first)
		b.loadScalars(words, Constant.At(b.input(kernargPointer)).Plus(4*first))
		for i := range args[:n] {
			b.resume(args[i].site)
			b.extract(&args[i], words.Slice(args[i].Offset/4-first, args[i].reg.Count()))
		}
		args = args[n:]
	}
}

func (b *Builder) extract(a *argument, words operand.Any) {
	switch {
	case b.closed:
	case a.Size < 4:
		op := [...]isa.Op{isa.S_BFE_U32, isa.S_BFE_I32}[a.Type.signBit()]
		b.op(op, a.reg, words, integer(8*a.Size<<16|8*(a.Offset%4)))
	case !b.f.Regs.Embed(b.virtual(a.reg), inner(words)):
		b.move(a.reg, words)
	}
}
