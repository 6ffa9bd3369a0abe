package jit

import (
	"fmt"

	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/operand"
)

// Off is the absent operand, which assembly calls "off".
var Off = operand.Any{}

func inner(x operand.Any) value.Value { return value.Value(x.Value) }

func outer(v value.Value) operand.Any { return operand.Any{Value: operand.Value(v)} }

// VGPR returns a new virtual vector register. It is a variable: write it as often as you like.
// It holds a physical register only while some lane may still read what it has written.
func (b *Builder) VGPR() operand.VReg { return b.register(mir.Vector, 1) }

// SGPR returns a new virtual scalar register, of which the wave has one copy for all lanes. If a portable method
// writes it while some lanes are inactive, and those read it later, the builder also keeps each lane's value in a
// vector register. If the scalar unit would have to read that, Build fails. An instruction method writes the register
// for all lanes.
func (b *Builder) SGPR() operand.SReg { return b.register(mir.Scalar, 1) }

// VGPRs returns a tuple of n virtual vector registers, aligned as the target needs. Its parts,
// from [operand.Value.At] and [operand.Value.Slice], have lifetimes of their own.
func (b *Builder) VGPRs(n int) operand.VReg { return b.tuple(mir.Vector, n) }

// AGPRs returns a tuple of n virtual accumulation registers; see [Builder.VGPRs].
func (b *Builder) AGPRs(n int) operand.VReg { return b.tuple(mir.Accumulator, n) }

// SGPRs returns a tuple of n virtual scalar registers; see [Builder.VGPRs].
func (b *Builder) SGPRs(n int) operand.SReg { return b.tuple(mir.Scalar, n) }

// Mask returns a new virtual lane mask: one or two scalar registers, by the wave size. It becomes VCC where that is
// free and makes an instruction shorter.
//
// A portable method changes only the bits of the active lanes, so each lane keeps its own bit through branches and
// loops; see [Builder.SGPR].
func (b *Builder) Mask() operand.SReg {
	mask := b.register(mir.Scalar, b.f.MaskWidth())
	if !b.closed {
		b.virtual(mask).Traits |= mir.LaneMask
	}
	return mask
}

// hasTrait reports whether x is a virtual register of this builder with a trait.
func (b *Builder) hasTrait(x operand.Any, t mir.Traits) bool {
	return x.IsVirtual() && b.owns(inner(x)) && b.virtual(x).Traits&t != 0
}

func (b *Builder) fileSize(f mir.File) int {
	t := b.config.Target
	return [...]int{t.VGPRs(), t.AGPRs(), t.SGPRs()}[f]
}

func (b *Builder) tuple(f mir.File, n int) operand.Any {
	if n < 1 || n > b.fileSize(f) {
		b.enterAt(2, mir.Portable)
		b.failf("%v has %d %vs, so there is no tuple of %d", b.config.Target, b.fileSize(f), f, n)
		n = min(max(n, 1), mir.FileSize)
	}
	return b.register(f, n)
}

// register returns a new virtual register. That of a closed builder is none of the program's.
func (b *Builder) register(f mir.File, count int) operand.Any {
	// Wide tuples count for more, so that the passes' tables stay in proportion.
	if s := &b.f.Regs; b.full(max(len(s.Virtuals), int(s.Units/4)), "registers") {
		return outer(value.Virtual(value.VGPR+value.Kind(f), s.Owner, len(s.Virtuals), count))
	}
	return outer(b.f.NewRegister(f, count))
}

// virtual returns the tuple of one of the program's virtual registers.
func (b *Builder) virtual(x operand.Any) *mir.Virtual { return b.f.Regs.Of(inner(x)) }

// like returns a new register in the file where arithmetic for x is done.
func (b *Builder) like(x operand.Any, count int) operand.Any {
	if isScalar(x) {
		return b.register(mir.Scalar, count)
	}
	return b.register(mir.Vector, count)
}

// owns reports whether v is no other builder's register, and fails if it is.
func (b *Builder) owns(v value.Value) bool {
	isForeign := b.f.Regs.IsForeign(v)
	if isForeign && !b.closed {
		b.fail(b.f.CheckOwner(v))
	}
	return !isForeign
}

func (b *Builder) virtualOf(x operand.Any, method string) *mir.Virtual {
	if !x.IsVirtual() {
		b.failf("%s needs a virtual register, not %v", method, x)
	} else if b.owns(inner(x)) {
		return b.virtual(x)
	}
	return nil
}

// Align makes the first number of the tuple that reg is part of a multiple of n, which is a power of two.
func (b *Builder) Align(reg operand.Any, n int) {
	b.enter()
	switch r := b.virtualOf(reg, "Align"); {
	case r == nil:
	case n < 1 || n > mir.FileSize || n&(n-1) != 0:
		b.failf("the alignment %d is no power of two up to %d", n, mir.FileSize)
	case r.Is(mir.Pinned) && int(r.Place)%n != 0:
		b.failf("%v is pinned to a place that is no multiple of %d", reg, n)
	default:
		r.Align = max(r.Align, int16(n))
	}
}

// Pin puts a virtual register in the physical one of the same kind and width; a lane mask may go to VCC.
// Other virtual registers have that place while this one is not live.
func (b *Builder) Pin(reg, to operand.Any) {
	b.enter()
	b.pin(reg, to)
}

func (b *Builder) pin(reg, to operand.Any) {
	r := b.virtualOf(reg, "Pin")
	if r == nil {
		return
	}
	f, first, limit := mir.FileOf(inner(to)), to.Index(), b.fileSize(r.File)
	if to.Overlaps(operand.VCC) {
		f, first, limit = mir.Scalar, mir.VCCPlace+int(inner(to).Bits())-int(value.VCCLo), mir.VCCPlace+2
	}
	first -= inner(reg).VirtualPart()
	var err error
	switch {
	case f != r.File || to.Count() != reg.Count() || to.IsVirtual():
		err = fmt.Errorf("that is not %d physical %vs", reg.Count(), r.File)
	case first < 0 || first > limit-int(r.Count) || limit > mir.VCCPlace && f == mir.Scalar && first < mir.VCCPlace:
		err = fmt.Errorf("its tuple would leave the %vs of %v", r.File, b.config.Target)
	case first%int(r.Align) != 0:
		err = fmt.Errorf("its tuple must start at a multiple of %d", r.Align)
	case r.Is(mir.Pinned) && int(r.Place) != first:
		err = fmt.Errorf("it is pinned to %v", b.f.Regs.Resolve(inner(reg)))
	default:
		r.Place = int16(first)
		r.Traits |= mir.Pinned
		return
	}
	b.failf("cannot pin %v to %v: %w", reg, to, err)
}

// Reserve keeps virtual registers out of physical ones, and counts those as used. A physical
// register that an instruction names is reserved by that; this is for those that M0 indexes.
func (b *Builder) Reserve(regs operand.Any) {
	b.enter()
	v := inner(regs)
	if f := mir.FileOf(v); f >= mir.NumFiles || regs.Index() < 0 || regs.Index() > b.fileSize(f)-regs.Count() {
		b.failf("cannot reserve %v: it is not among the numbered registers of %v", regs, b.config.Target)
		return
	}
	b.f.Regs.Reserve(v)
}

func isScalar(x operand.Any) bool {
	k := inner(x).Kind()
	return k >= value.SGPR && k <= value.Special
}

func isVector(x operand.Any) bool {
	k := inner(x).Kind()
	return k == value.VGPR || k == value.AGPR
}
