package assembler

import (
	"cmp"
	"debug/elf"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/text/amdhsa"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
)

const descriptorEnd = ".end_amdhsa_kernel"

// The directives that are not stored as they are.
const (
	userSGPRCount      = amdhsa.Prefix + "user_sgpr_count"
	nextFreeVGPR       = amdhsa.Prefix + "next_free_vgpr"
	nextFreeSGPR       = amdhsa.Prefix + "next_free_sgpr"
	accumOffset        = amdhsa.Prefix + "accum_offset"
	reserveVCC         = amdhsa.Prefix + "reserve_vcc"
	reserveFlatScratch = amdhsa.Prefix + "reserve_flat_scratch"
	reserveXNACKMask   = amdhsa.Prefix + "reserve_xnack_mask"
)

// descriptorField finds a directive. Its field is nil if it is not stored as it is.
func descriptorField(t isa.Target, name string) (field *amdhsa.Field, most int64, err error) {
	gen, known, onTarget := arch.Target(t).CPU().Gen, true, true
	switch most = math.MaxInt16; name {
	case userSGPRCount, nextFreeVGPR, nextFreeSGPR:
	case accumOffset:
		onTarget = amdhsa.HasAccumOffset(t)
	case reserveVCC:
		most = 1
	case reserveFlatScratch:
		most, onTarget = 1, gen >= arch.GFX7 && !kernelcode.HasArchitectedFlatScratch(t)
	case reserveXNACKMask:
		most, onTarget = 1, gen >= arch.GFX8
	default:
		known, onTarget = false, false
		for i := range amdhsa.Fields {
			if f := &amdhsa.Fields[i]; f.Name == name[len(amdhsa.Prefix):] {
				if known = true; f.On(t) {
					return f, int64(f.Max()), nil
				}
			}
		}
	}
	switch {
	case !known:
		return nil, 0, fmt.Errorf("%.64s is no setting of a kernel descriptor", name)
	case !onTarget:
		return nil, 0, fmt.Errorf("%w: %v has no %s", kernelcode.ErrUnsupported, t, name)
	}
	return nil, most, nil
}

func (a *assembler) openDescriptor() (err error) {
	if err = a.openBlock(descriptorEnd); err != nil {
		return err
	}
	if a.block.kernel, err = a.namedSymbol(); err == nil {
		err = a.needFormat(false)
	}
	a.block.broken = err != nil
	return err
}

func (b *block) find(name string) (setting, bool) {
	if i := slices.IndexFunc(b.settings, func(s setting) bool { return s.name == name }); i >= 0 {
		return b.settings[i], true
	}
	return setting{place: b.place, value: placedExpr{place: b.place}}, false
}

// valueOr returns the value of a setting in a finished block.
func (b *block) valueOr(name string, fallback int) int {
	if s, given := b.find(name); given {
		return int(s.value.n)
	}
	return fallback
}

// fault places an error, which may be nil, at a setting's value.
func (b *block) fault(name string, err error) error {
	if err == nil {
		return nil
	}
	s, _ := b.find(name)
	return placedError{s.value.place, err}
}

func (a *assembler) descriptorSetting() error {
	b, name := a.block, a.directive
	if b == nil || a.inHeader() {
		return fmt.Errorf("%.64s belongs between .amdhsa_kernel and %s", name, descriptorEnd)
	}
	_, _, err := descriptorField(a.target, name)
	if _, given := b.find(name); given {
		err = fmt.Errorf("%s is given twice", name)
	}
	if err == nil {
		err = a.addSetting(name, a.start)
	}
	b.broken = b.broken || err != nil
	return err
}

// reserveDescriptor adds the descriptor's symbol, its room, and the offset of the kernel's entry.
func (a *assembler) reserveDescriptor(b *block) error {
	for _, name := range [...]string{nextFreeVGPR, nextFreeSGPR, accumOffset} {
		if _, given := b.find(name); !given && (name != accumOffset || amdhsa.HasAccumOffset(a.target)) {
			return fmt.Errorf("the block needs %s", name)
		}
	}
	kernel, sym := b.kernel, a.symbol(b.kernel.name+".kd")
	if err := sym.checkUndefined(); err != nil {
		return err
	}
	sym.kind, sym.section, sym.offset = label, b.section, b.section.size()
	a.layout.addLabel(sym)
	sym.typ, sym.size, sym.visibility = uint8(elf.STT_OBJECT), &placedExpr{expr{n: kernelcode.DescriptorSize}, b.place}, kernel.visibility
	sym.setBinding(kernel.binding())
	// The descriptor leads to this very code, so no other object may take the kernel's name over.
	kernel.visibility = cmp.Or(kernel.visibility, uint8(elf.STV_PROTECTED))
	if sym.offset%kernelcode.DescriptorSize != 0 {
		a.warn(b.place, "the descriptor is not at a multiple of %d bytes, so no dispatch can use it (.p2align 6 moves it)", kernelcode.DescriptorSize)
	}
	entry := expr{node: &node{kind: specified, op: "rel64", operands: []expr{kernel.expr()}}}
	a.fixups = append(a.fixups, fixup{
		placedExpr: placedExpr{difference(entry, sym.expr()), b.place}, section: b.section, offset: b.offset + kernelcode.DescriptorEntryOffset, size: 8,
	})
	return a.fillSection(b.section, kernelcode.DescriptorSize, 1, 0)
}

func (a *assembler) finishDescriptor(b *block) error {
	t := a.target
	d, err := kernelcode.NewDescriptor(t)
	if err != nil {
		return err
	}
	if a.options.TGSplit && amdhsa.HasAccumOffset(a.target) {
		d.SetTGSplit(true)
	}
	if a.options.CUMode {
		d.SetEnableWGPMode(false)
	}
	for _, s := range b.settings {
		field, most, _ := descriptorField(t, s.name) // it was found when it was read
		if n := s.value.n; n < 0 || n > most {
			return s.value.place.errorf("%w: %s holds 0 to %d, not %d", kernelcode.ErrRange, s.name, most, n)
		} else if field != nil {
			field.Set(&d, uint32(n))
		}
	}
	reserved := kernelcode.ReservedSGPRs{
		VCC:         b.valueOr(reserveVCC, 1) != 0,
		FlatScratch: b.valueOr(reserveFlatScratch, 1) != 0,
		XNACKMask:   t.Has(isa.XNACK) && t.XNACK() != isa.SettingOff,
	}
	if s, given := b.find(reserveXNACKMask); given && (s.value.n != 0) != reserved.XNACKMask {
		return s.value.place.errorf("%s must be %d for %v, as its xnack setting decides it", s.name, 1-s.value.n, t)
	}
	userSGPRs, sgprs := b.valueOr(userSGPRCount, d.ImpliedUserSGPRs()), b.valueOr(nextFreeSGPR, 0)
	if d.KernargPreloadLength() > 0 { // the arguments arrive even if no instruction names their registers
		sgprs = max(sgprs, userSGPRs)
	}
	err = cmp.Or(
		b.fault(userSGPRCount, d.SetUserSGPRs(t, userSGPRs)),
		b.fault(nextFreeVGPR, d.SetVGPRCount(t, b.valueOr(nextFreeVGPR, 0))),
		b.fault(nextFreeSGPR, d.SetSGPRCount(t, sgprs, reserved)),
	)
	if offset := b.valueOr(accumOffset, 0); err == nil && amdhsa.HasAccumOffset(t) {
		err = b.fault(accumOffset, d.SetAccumOffset(offset))
	}
	if err = cmp.Or(err, d.Validate(t)); err != nil {
		return err
	}
	if d.WaveSize() != t.WaveSize() {
		a.warn(b.place, "the kernel runs in wave%d, but its instructions are read as those of wave%d", d.WaveSize(), t.WaveSize())
	}
	_, _ = d.AppendBinary(b.section.Data[:b.offset]) // it never fails, and the room is there
	if a.listing != nil {
		a.listDescriptor(b, d)
	}
	return nil
}

// listDescriptor prints every setting, in the order of llvm-mc.
func (a *assembler) listDescriptor(b *block, d kernelcode.Descriptor) {
	a.listf("\t.amdhsa_kernel %v\n", b.kernel)
	for _, f := range amdhsa.Fields {
		if f.On(a.target) && !strings.HasPrefix(f.Name, "named_barrier") {
			a.listf("\t\t%s%s %d\n", amdhsa.Prefix, f.Name, f.Get(d))
		}
		switch f.Name {
		case "kernarg_size":
			a.listf("\t\t%s %d\n", userSGPRCount, d.UserSGPRs(a.target))
		case "named_barrier_count":
			for _, name := range [...]string{nextFreeVGPR, nextFreeSGPR, accumOffset, amdhsa.Prefix + f.Name, reserveVCC, reserveFlatScratch} {
				if field, _, err := descriptorField(a.target, name); field != nil {
					a.listf("\t\t%s %d\n", name, field.Get(d))
				} else if err == nil {
					a.listf("\t\t%s %d\n", name, b.valueOr(name, 1))
				}
			}
		}
	}
	a.listf("\t%s\n", descriptorEnd)
}
