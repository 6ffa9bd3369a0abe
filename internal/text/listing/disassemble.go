package listing

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"sort"
	"strconv"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/table"
	"github.com/amdgpu/amdgpu/internal/machine/lines"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Options are the choices of [Disassemble].
type Options struct {
	// Symbols, unless it is nil, has the only symbols to list.
	Symbols map[string]bool
	// WaveSize, unless it is 0, overrules what the kernels' descriptors say.
	WaveSize int
	// Relocations shows each relocation after its instruction, and Zeros decodes runs of zeros too.
	Relocations, Zeros bool
	// Lines shows the line of the source wherever it changes.
	Lines bool
}

type disassembler struct {
	page
	Options
	file   *object.File
	labels [][]label
	// byAddress is the IDs of the sections, in the order of their addresses.
	byAddress []object.SectionID
	kernels   []object.Kernel
	// source is the line table, if it is to be shown, and shown the last line that was.
	source lines.Table
	shown  lines.Row

	id      object.SectionID
	section *object.Section
	// relocations is those of the section that are still to be shown.
	relocations []object.Relocation
}

// Disassemble writes the lines of llvm-objdump -d that follow the file's name. The kernels, in the order
// of [object.File.Kernels], tell the wave size: other code has that of the kernel before it, or of the first.
func Disassemble(w io.Writer, f *object.File, kernels []object.Kernel, opts Options) error {
	d := disassembler{page: newPage(w), Options: opts, file: f, labels: labelsOf(f), kernels: kernels}
	if opts.Lines {
		var err error
		if d.source, err = lines.Read(f); err != nil {
			return err
		}
	}
	for i := range f.Sections {
		d.byAddress = append(d.byAddress, object.SectionID(i+1))
	}
	slices.SortStableFunc(d.byAddress, func(a, b object.SectionID) int { return cmp.Compare(f.Sections[a-1].Address, f.Sections[b-1].Address) })
	for i := range f.Sections {
		if d.id, d.section = object.SectionID(i+1), &f.Sections[i]; isCode(d.section) {
			if err := d.listSection(); err != nil {
				return err
			}
		}
	}
	return d.flush()
}

func (d *disassembler) listSection() error {
	if d.relocations = nil; d.Relocations {
		d.relocations = sortedRelocations(d.section)
	}
	title := "\nDisassembly of section " + Printable(d.section.Name) + ":\n"
	if batches := d.batches(title); batches != nil {
		return d.listBatches(batches)
	}
	return d.listLabels(0, len(d.labels[d.id]), title)
}

// span returns the offsets in the section of what follows a label, up to the next.
func (d *disassembler) span(i int) (start, end uint64) {
	labels, end := d.labels[d.id], uint64(len(d.section.Data))
	if i+1 < len(labels) {
		end = min(labels[i+1].address-d.section.Address, end)
	}
	return labels[i].address - d.section.Address, end
}

// listLabels lists some of the section's labels, with the title before the first that has anything to show.
func (d *disassembler) listLabels(from, to int, title string) error {
	size := uint64(len(d.section.Data))
	for i := from; i < to && d.turn(); i++ {
		l := &d.labels[d.id][i]
		start, end := d.span(i)
		heading, wanted := d.heading(l)
		if start >= end || !wanted {
			continue
		}
		d.text, title = fmt.Appendf(d.text, "%s\n%016x <%s>:\n", title, l.address, heading), ""
		for len(d.relocations) > 0 && d.relocations[0].Offset < start {
			d.relocations = d.relocations[1:]
		}
		var header kernelcode.AMDKernelCode
		if l.hasHeader && header.UnmarshalBinary(d.section.Data[start:min(start+kernelcode.AMDKernelCodeSize, size)]) == nil {
			d.text, start = append(d.text, header.String()...), start+kernelcode.AMDKernelCodeSize
		} else if l.isData {
			d.listData(int(start), int(end))
			continue
		}
		t, err := d.targetAt(start)
		if err != nil {
			return err
		}
		if d.Lines && l.isFunction {
			d.text, d.shown = fmt.Appendf(d.text, "; %s():\n", heading), lines.Row{}
		}
		d.listCode(t, int(start), int(end))
	}
	return d.err
}

func sortedRelocations(s *object.Section) []object.Relocation {
	return slices.SortedStableFunc(slices.Values(s.Relocations), func(a, b object.Relocation) int { return cmp.Compare(a.Offset, b.Offset) })
}

func (d *disassembler) heading(l *label) (name string, wanted bool) {
	if d.Symbols == nil {
		return l.heading, true
	}
	if i := slices.IndexFunc(l.names, func(name string) bool { return d.Symbols[name] }); i >= 0 {
		return Printable(l.names[i]), true
	}
	return "", false
}

func (d *disassembler) targetAt(offset uint64) (isa.Target, error) {
	switch {
	case d.WaveSize != 0:
		return d.file.Target.WithWaveSize(d.WaveSize)
	case len(d.kernels) == 0:
		return d.file.Target, nil
	}
	next := sort.Search(len(d.kernels), func(i int) bool {
		return cmp.Or(cmp.Compare(d.kernels[i].Section, d.id), cmp.Compare(d.kernels[i].Offset, offset)) > 0
	})
	return d.kernels[max(next-1, 0)].Target, nil
}

func (d *disassembler) listData(start, end int) {
	const perLine = 8
	for ; start < end && d.turn(); start += perLine {
		line := d.section.Data[start:min(start+perLine, end)]
		d.text = fmt.Appendf(d.text, "%8x: %-*s", d.section.Address+uint64(start), 4*perLine, fmt.Sprintf("% x", line))
		for _, c := range line {
			if c < ' ' || c > '~' {
				c = '.'
			}
			d.text = append(d.text, c)
		}
		d.text = append(d.text, '\n')
	}
}

// listCode lists the instructions that start between two offsets. The last may run past the end.
func (d *disassembler) listCode(t isa.Target, at, end int) {
	data := d.section.Data
	var banks uint8
	for at < end && d.turn() {
		if zeros := d.padding(at, end); zeros > 0 {
			d.text, at = append(d.text, "\t\t...\n"...), at+zeros
			continue
		}
		if len(d.source) > 0 {
			d.listLine(at)
		}
		raw, err := encoding.DecodeRaw(t, data[at:])
		if size := raw.Len(); err == nil {
			banks, at = d.listInstruction(raw, at, banks), at+size
		} else {
			size = engine.Size(t, data[at:max(end, min(at+4, len(data)))])
			d.listUnknown(d.section.Address+uint64(at), data[at:at+size])
			at += size
		}
		if banks == 0 && len(d.relocations) == 0 && len(d.source) == 0 {
			at = d.listPlain(t, at, end)
		}
		for ; len(d.relocations) > 0 && d.relocations[0].Offset < uint64(at) && d.turn(); d.relocations = d.relocations[1:] {
			d.listRelocation(d.relocations[0])
		}
	}
}

func (d *disassembler) listLine(at int) {
	row, _ := d.source.At(lines.Address(d.file, d.id, uint64(at)))
	if row.Line != 0 && (row.Line != d.shown.Line || row.File != d.shown.File) {
		d.text = fmt.Appendf(d.text, "; %s:%d\n", Printable(row.File), row.Line)
		d.shown = row
	}
}

func (d *disassembler) listUnknown(address uint64, data []byte) {
	d.text = append(appendComment(appendNumbers(append(d.text, '\t'), data), len(d.text)+1, address, data), '\n')
}

// listPlain lists instructions until the page is full or one needs more than its own text, and returns where it stopped.
func (d *disassembler) listPlain(t isa.Target, at, end int) int {
	set, text, data, base := table.SetOf(arch.Target(t)), d.text, d.section.Data, d.section.Address
	for at < end && len(text) < pageSize && set != nil {
		raw, size := engine.Screen(set, t, data, at)
		if op := raw.Op(); size == 0 || op.IsAny(isa.Branch) || op == isa.S_SET_VGPR_MSB || engine.FirstWords(raw) == 0 {
			break
		}
		start := len(text) + 1
		text = engine.AppendText(append(text, '\t'), raw)
		text, at = append(appendComment(text, start, base+uint64(at), data[at:at+size]), '\n'), at+size
	}
	d.text = text
	return at
}

// listInstruction prints a line. banks is the operand of the s_set_vgpr_msb that is in force, and the result is that
// for the next instruction.
func (d *disassembler) listInstruction(raw encoding.Raw, at int, banks uint8) uint8 {
	d.text = append(d.text, '\t')
	text, start, address, op := d.text, len(d.text), d.section.Address+uint64(at), raw.Op()
	if banks == 0 {
		text = asm.AppendRaw(text, raw)
	} else {
		text = engine.AppendBankedText(text, engine.Raw(raw), banks)
	}
	if op.Is(isa.Branch) {
		d.text = append(d.finishBranch(text, start, raw, at), '\n')
	} else {
		d.text = append(appendComment(text, start, address, d.section.Data[at:at+raw.Len()]), '\n')
	}
	switch {
	case op == isa.S_SET_VGPR_MSB:
		return d.section.Data[at]
	case op.IsAny(isa.Branch|isa.End) && !op.Is(isa.Call): // compilers end each block with the first bank
		return 0
	}
	return banks
}

// padding returns how many zero bytes to leave out at an offset.
func (d *disassembler) padding(at, end int) int {
	if d.section.Data[at] != 0 || d.Zeros {
		return 0
	}
	if len(d.relocations) > 0 {
		end = int(min(uint64(end), max(d.relocations[0].Offset, uint64(at))))
	}
	if zeros := leadingZeros(d.section.Data[at:end]); zeros >= longZeros {
		return zeros &^ 3
	}
	return 0
}

// finishBranch adds the comment to the text of a branch, which starts at start, and names its target.
func (d *disassembler) finishBranch(text []byte, start int, raw encoding.Raw, at int) []byte {
	address, code := d.section.Address+uint64(at), d.section.Data[at:at+raw.Len()]
	target, direct := labelledTarget(raw, address)
	l := labelBefore(d.labels[d.id], target)
	if direct && l != nil && l.address == target && l.operand != "" {
		return appendComment(withLastOperand(text, l.operand), start, address, code)
	}
	hasRegister := bytes.IndexByte(text[start:], ',') >= 0
	if text = appendComment(text, start, address, code); !direct || hasRegister {
		return text
	}
	if d.file.Loadable {
		next := sort.Search(len(d.byAddress), func(i int) bool { return d.file.Sections[d.byAddress[i]-1].Address > target })
		if next == 0 {
			l = nil
		} else if d.byAddress[next-1] != d.id {
			l = labelBefore(d.labels[d.byAddress[next-1]], target)
		}
	}
	if l == nil {
		if l = labelBefore(d.labels[0], target); l == nil {
			return text
		}
	}
	if text = append(append(text, " <"...), l.nearby...); target > l.address {
		text = strconv.AppendUint(append(text, "+0x"...), target-l.address, 16)
	}
	return append(text, '>')
}

// labelledTarget is the target of a branch whose operand can be a label. That of s_add_pc_i64 is a plain source.
func labelledTarget(raw encoding.Raw, pc uint64) (uint64, bool) {
	if op := raw.Op(); !op.Is(isa.Branch) || op == isa.S_ADD_PC_I64 {
		return 0, false
	}
	return raw.BranchTarget(pc)
}

// withLastOperand replaces the distance that the text of a branch ends with.
func withLastOperand(text []byte, operand string) []byte {
	return append(text[:bytes.LastIndexByte(text, ' ')+1], operand...)
}

func (d *disassembler) listRelocation(r object.Relocation) {
	name := "*ABS*"
	if r.Symbol != object.NoSymbol {
		s := d.file.Symbols[r.Symbol]
		if name = s.Name; name == "" && s.Section > 0 {
			name = d.file.Sections[s.Section-1].Name
		}
	}
	d.text = fmt.Appendf(d.text, "\t\t%016x:  %v\t%s", d.section.Address+r.Offset, r.Type, Printable(name))
	if r.Addend != 0 {
		d.text = fmt.Appendf(d.text, "%+#x", r.Addend)
	}
	d.text = append(d.text, '\n')
}
