package hsailtest

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
)

// Form is a way to give an operation its sources. Each leads to other code, and all have the same output.
type Form int

// The forms.
const (
	Divergent Form = iota // each work-item loads those of its own row
	Uniform               // the wave goes through the first rows together
	Constants             // the first rows are written out
)

// SlotBytes is the size of each source and each result in a table.
const SlotBytes = 16

const prologue = `prog kernel &%s(kernarg_u64 %%out, kernarg_u64 %%in) {%s
	ld_kernarg_u64 $d80, [%%out];
	ld_kernarg_u64 $d81, [%%in];
`

// Table returns a program that applies the operation to rows of sources, the same ones for every form.
func (o *Operation) Table(form Form, rows int) Program {
	r := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(o.Mnemonic))), 0))
	p := Program{Name: o.Mnemonic, Grid: [3]int{3}, Group: [3]int{64}, OutputBytes: rows * SlotBytes}
	var text strings.Builder
	fmt.Fprintf(&text, prologue, p.Name, "")
	sources := make([]string, len(o.Types)-1)
	for row := range rows {
		for i, t := range o.Types[1:] {
			low, high := Value(r, t)
			p.Input = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(p.Input, low), high)
			if form == Constants {
				sources[i] = Constant(t, low, high)
			}
		}
		if form == Constants {
			text.WriteString(o.Text(Register(o.Types[0], 0), sources))
			text.WriteString(store(o.Types[0], 0, fmt.Sprintf("[$d80+%d]", row*SlotBytes)))
		}
	}
	switch form {
	case Divergent:
		p.Grid[0] = rows
		text.WriteString("\tworkitemabsid_u64 $d82, 0;\n" + o.row(""))
	case Uniform:
		fmt.Fprintf(&text, "\tmov_u64 $d82, 0;\n@row:\n%s\tadd_u64 $d82, $d82, 1;\n\tcmp_lt_b1_u64 $c80, $d82, %d;\n\tcbr_b1 $c80, @row;\n", o.row("_const"), rows)
	}
	p.Text = text.String() + "};\n"
	return p
}

// row returns the instructions for the row that $d82 counts.
func (o *Operation) row(modifier string) string {
	sources := make([]string, len(o.Types)-1)
	text := fmt.Sprintf("\tmad_u64 $d83, $d82, %d, $d81;\n\tmad_u64 $d84, $d82, %d, $d80;\n", len(sources)*SlotBytes, SlotBytes)
	for i, t := range o.Types[1:] {
		sources[i] = Register(t, i+1)
		if t == "b1" {
			text += fmt.Sprintf("\tld_global_align(4)%s_u32 $s80, [$d83+%d];\n\tand_b32 $s80, $s80, 1;\n\tcmp_ne_b1_u32 %s, $s80, 0;\n", modifier, i*SlotBytes, sources[i])
		} else {
			text += fmt.Sprintf("\tld_global_align(16)%s_%s %s, [$d83+%d];\n", modifier, memoryType(t), sources[i], i*SlotBytes)
		}
	}
	return text + o.Text(Register(o.Types[0], 0), sources) + store(o.Types[0], 0, "[$d84]")
}

func memoryType(t string) string {
	return map[int]string{32: "u32", 64: "u64", 128: "b128"}[registerBits(t)]
}

func store(t string, register int, address string) string {
	if t == "b1" {
		return fmt.Sprintf("\tcmov_b32 $s80, $c%d, 1, 0;\n\tst_global_align(4)_u32 $s80, %s;\n", register, address)
	}
	return fmt.Sprintf("\tst_global_align(%d)_%s %s, %s;\n", registerBits(t)/8, memoryType(t), Register(t, register), address)
}
