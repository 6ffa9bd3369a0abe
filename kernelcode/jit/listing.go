package jit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/text/amdhsa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Listing returns the kernel as a source file for llvm-mc, which assembles it to the same code,
// descriptor and metadata. Comments name the call that each instruction comes from.
func (k *Kernel) Listing() string {
	text, err := Listing(k)
	if err != nil { // only if its fields have been changed
		return "; " + oneLine(err.Error()) + "\n"
	}
	return text
}

// Listing is [Kernel.Listing] for the code object that [Link] makes of several kernels.
func Listing(kernels ...*Kernel) (string, error) {
	data, err := checkLinkable(kernels)
	if err != nil {
		return "", err
	}
	t, version := kernels[0].Target, kernels[0].Version
	l, m := lister{positions: map[[2]uintptr]string{}}, metadataOf(kernels)
	directive := ".amdgpu_metadata"
	if version == object.V2 {
		v := object.ISAVersionOf(t)
		directive = ".amd_amdgpu_hsa_metadata"
		l.printf("\t.hsa_code_object_version 2,1\n\t.hsa_code_object_isa %d,%d,%d,%q,%q\n", v.Major, v.Minor, v.Stepping, v.Vendor, v.Architecture)
	} else {
		if version >= object.V4 { // the assemblers that have the directive no longer have version 3
			m.Target = object.TargetID(t, version)
			l.printf("\t.amdhsa_code_object_version %d\n", version)
		}
		l.printf("\t.amdgcn_target %q\n", object.TargetID(t, version))
	}
	for _, d := range data {
		l.data(d)
	}
	for i, k := range kernels {
		if err := l.kernel(k, i); err != nil {
			return "", err
		}
	}
	l.printf("\n\t%s\n", directive)
	if l.text, err = m.AppendYAML(l.text, version); err != nil {
		return "", err
	}
	l.text = bytes.TrimRight(l.text, "\n")
	l.printf("\n\t.end_%s\n", directive[1:])
	return string(l.text), nil
}

type lister struct {
	text      []byte
	positions map[[2]uintptr]string
}

func (l *lister) printf(format string, args ...any) { l.text = fmt.Appendf(l.text, format, args...) }

// symbol returns a name as an assembler reads it in a directive.
func symbol(name string) string {
	isPlain := len(name) > 1 && !strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if isPlain && !unicode.IsDigit(rune(name[0])) {
		return name
	}
	return quoted(name)
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// quoted returns a name as an assembler reads it anywhere: an operand vcc would be the register.
func quoted(name string) string { return `"` + escapes.Replace(name) + `"` }

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func (l *lister) kernel(k *Kernel, number int) error {
	name := symbol(k.Name)
	filler, line, guard := amdhsa.CodePadding(k.Target)
	l.printf("\n\t.text\n\t.protected %[1]s\n\t.globl %[1]s\n\t.balignl %[2]d, %#[3]x\n\t.type %[1]s,@function\n", name, kernelcode.EntryAlignment, filler)
	if k.Version != object.V2 {
		l.printf("%s:\n", name)
	} else {
		header, err := k.Descriptor.AMDKernelCode(k.Target)
		if err != nil {
			return err
		}
		l.printf("\t.amdgpu_hsa_kernel %[1]s\n%[1]s:\n", name)
		if l.text, err = header.AppendBlock(l.text); err != nil {
			return err
		}
	}
	l.code(k, number)
	l.printf(".L%d_end:\n\t.size %[2]s, .L%[1]d_end-%[2]s\n", number, name)
	if guard > 0 {
		l.printf("\t.balignl %d, %#x\n\t.fill %d, 4, %#[2]x\n", line, filler, guard/4)
	}
	if k.Version == object.V2 {
		return nil
	}
	return l.descriptor(k)
}

func (l *lister) descriptor(k *Kernel) error {
	l.printf("\n\t.section .rodata,\"a\",@progbits\n\t.balign %d\n", kernelcode.DescriptorSize)
	if escapes.Replace(k.Name) == k.Name {
		l.printf("\t.amdhsa_kernel %s\n", symbol(k.Name))
		l.text, _ = amdhsa.AppendDirectives(l.text, k.Target, k.Descriptor, "\t\t")
		l.printf("\t.end_amdhsa_kernel\n")
		return nil
	}
	// LLVM reads no escapes in the name after .amdhsa_kernel.
	const entry = 16 // where the distance to the code stands
	name := quoted(k.Name + ".kd")
	data, err := k.Descriptor.MarshalBinary()
	if err != nil {
		return err
	}
	l.object(name, kernelcode.DescriptorSize)
	l.bytes(data[:entry])
	l.printf("\t.quad %s-%s\n", quoted(k.Name), name)
	l.bytes(data[entry+8:])
	return nil
}

func (l *lister) code(k *Kernel, number int) {
	targets := map[int32]bool{}
	for i := range k.code {
		if k.code[i].Kind == mir.Branch {
			targets[k.code[i].Ref] = true
		}
	}
	references, last := k.references, ""
	for i := range k.code {
		x, start := &k.code[i], len(l.text)
		switch {
		case x.Kind == mir.LabelMark && targets[x.Ref]:
			l.printf(".L%d_%d:\n", number, x.Ref)
		case x.Kind == mir.Comment:
			for line := range strings.Lines(k.comments[x.Ref]) {
				l.printf("\t; %s\n", oneLine(strings.TrimRight(line, "\r\n")))
			}
		}
		if !x.IsReal() {
			continue
		}
		l.text = asm.AppendExact(append(l.text, '\t'), encoding.Raw(x.Raw))
		switch x.Kind {
		case mir.Branch:
			l.dropLastOperand()
			l.printf(".L%d_%d", number, x.Ref)
		case mir.DataRef:
			r := references[0]
			l.dropLastOperand()
			l.printf("%s@rel32@%s+%d", quoted(r.data.Name), [...]string{"lo", "hi"}[r.half-object.Rel32Lo], r.addend)
			references = references[1:]
		}
		if where := l.position(k, x.Site); where != last && !x.Is(mir.Inserted) {
			const column = 56
			l.printf("%*s; %s", max(column-(len(l.text)-start), 1), "", where)
			last = where
		}
		l.text = append(l.text, '\n')
	}
}

func (l *lister) dropLastOperand() { l.text = l.text[:bytes.LastIndexByte(l.text, ' ')+1] }

func (l *lister) position(k *Kernel, i int32) string {
	s := k.calls.sites[i]
	if s.pc[0] == 0 {
		return oneLine(k.calls.given[s.given].String())
	}
	key := [2]uintptr{s.pc[0], k.calls.sites[s.within].pc[0]}
	text, known := l.positions[key]
	if !known {
		text = oneLine(k.calls.position(i).String())
		l.positions[key] = text
	}
	return text
}

func (l *lister) data(d *Data) {
	name, kind := symbol(d.Name), map[string]string{".rodata": `"a",@progbits`, ".data": `"aw",@progbits`, ".bss": `"aw",@nobits`}
	l.printf("\n\t.section %s,%s\n", d.section().Name, kind[d.section().Name])
	l.printf("\t.balign %d\n", d.align())
	l.object(name, d.size())
	l.bytes(d.Bytes)
	if zeros := d.size() - len(d.Bytes); zeros > 0 {
		l.printf("\t.zero %d\n", zeros)
	}
}

// object starts a symbol of so many bytes.
func (l *lister) object(name string, size int) {
	l.printf("\t.protected %[1]s\n\t.globl %[1]s\n\t.type %[1]s,@object\n\t.size %[1]s, %[2]d\n%[1]s:\n", name, size)
}

func (l *lister) bytes(data []byte) {
	const perLine = 16
	for line := range slices.Chunk(data, perLine) {
		l.printf("\t.byte %s\n", strings.ReplaceAll(fmt.Sprintf("% #x", line), " ", ","))
	}
}
