package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// label turns lines into a string that Graphviz shows as they are, flush left.
var label = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\l`).Replace

func (p pressure) String() string {
	return fmt.Sprintf("%d VGPRs, %d AGPRs, %d SGPRs", p[0], p[1], p[2])
}

// draw returns the graph in Graphviz's language. The more vector registers a block needs, the redder it is.
func draw(k object.Kernel, blocks []*block) string {
	var peak pressure
	for _, b := range blocks {
		peak = peak.max(b.peak())
	}
	usage := k.Usage()
	occupancy := usage.Occupancy(k.Target)
	title := fmt.Sprintf("%s on %v\nlive at most: %v\nallocated: %d vector registers, for %d of %d waves\n",
		strconv.Quote(k.Name), k.Target, peak, usage.VGPRs, occupancy.Waves, occupancy.Max)

	var out strings.Builder
	fmt.Fprintf(&out, "digraph kernel {\n\tlabel=\"%s\" labelloc=t fontname=monospace\n", label(title))
	fmt.Fprintf(&out, "\tnode [shape=box style=filled fontname=monospace]\n")
	for _, b := range blocks {
		p := b.peak()
		heat := 0.5 * float64(p[0]+p[1]) / float64(max(peak[0]+peak[1], 1))
		fmt.Fprintf(&out, "\tb%x [fillcolor=\"0 %.2f 1\" label=\"%s\"", b.address, heat, label(fmt.Sprintf("%#x: %v\n", b.address, p)))
		for _, in := range b.instructions { // Graphviz takes no long strings, but joins short ones
			fmt.Fprintf(&out, " +\n\t\t\"%s\"", label(fmt.Sprintf("%3d %3d  %v\n", in.pressure[0]+in.pressure[1], in.pressure[2], in.Raw)))
		}
		fmt.Fprintf(&out, "]\n")
		if b.next != nil {
			fmt.Fprintf(&out, "\tb%x -> b%x\n", b.address, b.next.address)
		}
		if b.taken != nil {
			fmt.Fprintf(&out, "\tb%x -> b%x [color=blue]\n", b.address, b.taken.address)
		}
		if b.leaves {
			fmt.Fprintf(&out, "\tb%x -> elsewhere [style=dashed]\n", b.address)
		}
	}
	return out.String() + "}\n"
}
