package hsailtest

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
)

// The shape of a random program.
const (
	registersPerClass = 8
	inputWords        = 256
	bytesPerItem      = 256 // of output: the registers, then 16 words that the program writes as it goes
	arrayWords        = 16
)

// generator writes one function. Half of its registers lean to uniform values, so that scalar code gets its share.
type generator struct {
	*rand.Rand
	strings.Builder
	operations []Operation
	callees    []string
	isKernel   bool
	labels     int
	budget     int // of statements
	// exits are the labels that break and continue the loops around the statement.
	exits []string
}

// Random returns a program of random operations, memory accesses and calls, under random control flow:
// nested branches and loops, and gotos between any of a run of labels. It ends, and its output is definite.
func Random(seed uint64, operations []Operation, statements int) Program {
	r := rand.New(rand.NewPCG(seed, 1))
	group := [...]int{64, 48, 96}[r.IntN(3)]
	p := Program{Name: fmt.Sprintf("random%d", seed), Grid: [3]int{group + r.IntN(40)}, Group: [3]int{group}}
	p.OutputBytes = p.Grid[0] * bytesPerItem
	for range inputWords / 2 {
		low, _ := Value(r, [...]string{"u32x2", "f32x2", "u64", "f64"}[r.IntN(4)])
		p.Input = binary.LittleEndian.AppendUint64(p.Input, low)
	}
	var callees []string
	for i := range r.IntN(3) {
		g := generator{Rand: r, operations: operations, callees: callees, budget: statements / 6}
		name := fmt.Sprintf("&%s_f%d", p.Name, i)
		p.Text, callees = p.Text+g.function(name), append(callees, name)
	}
	g := generator{Rand: r, operations: operations, callees: callees, budget: statements, isKernel: true}
	p.Text += g.kernel(p.Name)
	return p
}

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, "\t"+format+"\n", args...) }

func (g *generator) newLabel() string {
	g.labels++
	return fmt.Sprintf("@L%d", g.labels)
}

func (g *generator) bind(label string) { g.WriteString(label + ":\n") }

func (g *generator) kernel(name string) string {
	fmt.Fprintf(g, prologue, name,
		fmt.Sprintf("\n\talign(8) private_u32 %%array[%d]; spill_u64 %%slot; align(8) group_u32 %%shared[%d];", arrayWords, 96*arrayWords))
	g.line("workitemabsid_u32 $s81, 0; cvt_u64_u32 $d82, $s81; mad_u64 $d80, $d82, %d, $d80;", bytesPerItem)
	g.line("workitemid_u32 $s82, 0; mul_u32 $s82, $s82, %d; workgroupid_u32 $s83, 0;", 4*arrayWords)
	for i := range arrayWords {
		g.line("st_private_align(4)_u32 %d, [%%array][%d]; st_group_align(4)_u32 %[1]d, [%%shared][$s82+%[2]d];", i*i, 4*i)
	}
	g.line("st_spill_u64 1, [%%slot];")
	for n := range registersPerClass {
		g.line("mad_u32 $s80, %s, %d, %d; and_b32 $s80, $s80, %d; cvt_u64_u32 $d83, $s80; add_u64 $d83, $d81, $d83;",
			[...]string{"$s83", "$s81"}[2*n/registersPerClass], 8+16*g.IntN(9), 8*g.IntN(99), 4*inputWords-8)
		g.line("ld_global_align(8)_const_u64 $d%d, [$d83]; ld_global_align(4)_const_u32 $s%[1]d, [$d83+4];", n)
	}
	g.body()
	for n := range registersPerClass {
		g.WriteString(store("u64", n, fmt.Sprintf("[$d80+%d]", 16*n)) + store("u32", n, fmt.Sprintf("[$d80+%d]", 16*n+8)) +
			store("b1", n, fmt.Sprintf("[$d80+%d]", 16*n+12)))
	}
	return g.String() + "};\n"
}

func (g *generator) function(name string) string {
	fmt.Fprintf(g, "function %s(arg_u64 %%result)(arg_u32 %%words[2], arg_u64 %%long) {\n", name)
	g.line("ld_arg_u32 $s0, [%%words]; ld_arg_u64 $d0, [%%long]; st_arg_u64 $d0, [%%result];")
	if g.IntN(4) == 0 {
		g.line("and_b32 $s80, $s0, 4; ld_arg_align(4)_u32 $s4, [%%words][$s80];")
	} else {
		g.line("ld_arg_u32 $s4, [%%words][4];")
	}
	for n := 1; n < registersPerClass; n++ {
		g.line("mul_u32 $s80, $s%d, %d; cvt_u64_u32 $d%d, $s80;", n&4, 2*g.IntN(1<<20)+1, n)
		if n != 4 {
			g.line("shr_u32 $s%d, $s80, %d;", n, g.IntN(9))
		}
	}
	g.body()
	g.line("cvt_u64_u32 $d83, %s; xor_b64 $d83, $d83, %s; st_arg_u64 $d83, [%%result];", g.register("u32", false), g.register("u64", false))
	return g.String() + "\tret;\n};\n"
}

// body has the fuel that backward jumps burn in $s70 and up: one for all gotos, and one for each depth of loops.
func (g *generator) body() {
	for n := range registersPerClass {
		g.line("and_b32 $s80, $s%d, 2; cmp_eq_b1_u32 $c%[1]d, $s80, 0;", n)
	}
	g.line("mov_u32 $s70, %d;", 4+g.IntN(12))
	for g.budget > 0 {
		g.statement(0)
	}
}

func (g *generator) register(t string, uniform bool) string {
	if uniform {
		return Register(t, g.IntN(registersPerClass/2))
	}
	return Register(t, g.IntN(registersPerClass))
}

// destination returns a register to write, and whether its sources should lean to uniform values.
func (g *generator) destination(t string) (string, bool) {
	n := g.IntN(registersPerClass)
	return Register(t, n), n < registersPerClass/2 && g.IntN(12) > 0
}

func (g *generator) statements(depth int) {
	for range 1 + g.IntN(4) {
		g.statement(depth)
	}
}

func (g *generator) statement(depth int) {
	g.budget--
	switch choice := g.IntN(24); {
	case choice < 10 || g.budget <= 0:
		g.operation()
	case choice < 13:
		g.simple()
	case choice < 15 && g.isKernel:
		g.memory()
	case choice < 16 && len(g.callees) > 0:
		g.call()
	case choice < 18 && len(g.exits) > 0:
		g.line("cbr_b1 %s, %s;", g.condition(), g.exits[g.IntN(len(g.exits))])
	case depth < 4:
		g.control(depth + 1)
	}
}

func (g *generator) operation() {
	o := &g.operations[g.IntN(len(g.operations))]
	dst, uniform := g.destination(o.Types[0])
	var sources []string
	for _, t := range o.Types[1:] {
		if low, high := Value(g.Rand, t); g.IntN(5) == 0 {
			sources = append(sources, Constant(t, low, high))
		} else {
			sources = append(sources, g.register(t, uniform))
		}
	}
	g.WriteString(o.Text(dst, sources))
}

// simple writes the copies, sums and widenings that phis and addresses are made of.
func (g *generator) simple() {
	t := [...]string{"b32", "b64", "b1"}[g.IntN(3)]
	dst, uniform := g.destination(t)
	switch src := g.register(t, uniform); {
	case g.IntN(3) == 0:
		g.line("mov_%s %s, %s; mov_%[1]s %[3]s, %s; mov_%[1]s %[4]s, %[2]s;", t, Register(t, 90), src, dst)
	case t == "b1":
		g.line("mov_b1 %s, %s;", dst, g.condition())
	case t == "b32":
		g.line("expand_v2_b32_b64 ($s90, $s91), %s; add_u32 %s, %s, $s9%d;", g.register("u64", uniform), dst, src, g.IntN(2))
	case g.IntN(3) < 1:
		g.line("expand_v2_b32_b64 ($s90, $s91), %s; combine_v2_b64_b32 %s, ($s91, %s);", src, dst, [...]string{"$s90", g.register("u32", uniform)}[g.IntN(2)])
	default:
		g.line("cvt_%c64_%[1]c32 $d90, %s; shl_u64 $d90, $d90, %d; add_u64 %s, %s, $d90;", "us"[g.IntN(2)], g.register("u32", uniform), g.IntN(4), dst, src)
	}
}

func (g *generator) condition() string {
	uniform := g.IntN(3) == 0
	if g.IntN(3) == 0 {
		return g.register("b1", uniform)
	}
	g.line("shr_u32 $s80, %s, %d; and_b32 $s80, $s80, 3; cmp_%s_b1_u32 $c80, $s80, %d;",
		g.register("u32", uniform), g.IntN(6), [...]string{"eq", "ne", "lt", "ge"}[g.IntN(4)], 1+g.IntN(2))
	return "$c80"
}

func (g *generator) memory() {
	t := [...]string{"u8", "s8", "u16", "s16", "u32", "u32", "f32", "u64"}[g.IntN(8)]
	bits, _ := shape(t)
	dst, uniform := g.destination(t)
	size, align, operand := bits/8, bits/8, dst
	vector := ""
	if n := 2 + g.IntN(3); g.IntN(4) == 0 && bits >= 32 {
		registers := make([]string, n)
		for i, number := range g.Perm(registersPerClass)[:n] {
			registers[i] = Register(t, number)
		}
		size, vector, operand = n*size, fmt.Sprintf("_v%d", n), "("+strings.Join(registers, ", ")+")"
	}
	if g.IntN(6) == 0 {
		align = 1
	}
	opcode, segment, address := [...]string{"ld", "st"}[g.IntN(2)], "_global", "[$d83]"
	g.line("and_b32 $s80, %s, %d; min_u32 $s80, $s80, %d;", g.register("u32", uniform), 4*arrayWords-align, 4*arrayWords-size)
	switch g.IntN(7) {
	case 0:
		g.line("cvt_u64_u32 $d83, $s80; add_u64 $d83, $d81, $d83;")
		opcode = "ld"
	case 1, 2:
		g.line("cvt_u64_u32 $d83, $s80; add_u64 $d83, $d80, $d83;")
		segment, address = [...]string{"_global", ""}[g.IntN(2)], "[$d83+128]"
	case 3:
		segment, address = "_private", "[%array][$s80]"
	case 4:
		g.line("add_u32 $s80, $s80, $s82;")
		segment, address = "_group", "[%shared][$s80]"
	case 5:
		if vector == "" {
			segment, address, align = "_spill", fmt.Sprintf("[%%slot][%d]", size*g.IntN(8/size)), size
			break
		}
		fallthrough
	default:
		g.line("lda_private_u32 $s84, [%%array][$s80]; stof_private_u64_u32 $d83, $s84;")
		g.line("add_u32 $s80, $s80, $s82; lda_group_u32 $s84, [%%shared][$s80]; stof_group_u64_u32 $d84, $s84;")
		g.line("cmov_b64 $d83, %s, $d83, $d84;", g.register("b1", false))
		segment = ""
	}
	g.line("%s%s%s_align(%d)_%s %s, %s;", opcode, vector, segment, align, t, operand, address)
}

func (g *generator) call() {
	dst, uniform := g.destination("u64")
	g.line("{ arg_u64 %%r; arg_u32 %%a[2]; arg_u64 %%b;")
	g.line("st_v2_arg_u32 (%s, %s), [%%a]; st_arg_u64 %s, [%%b];", g.register("u32", true), g.register("u32", uniform), g.register("u64", uniform))
	g.line("call %s(%%r)(%%a, %%b); ld_arg_u64 %s, [%%r]; }", g.callees[g.IntN(len(g.callees))], dst)
}

func (g *generator) control(depth int) {
	end := g.newLabel()
	switch g.IntN(9) {
	case 0, 1:
		g.line("cbr_b1 %s, %s;", g.condition(), end)
		g.statements(depth)
	case 2, 3:
		other := g.newLabel()
		g.line("cbr_b1 %s, %s;", g.condition(), other)
		g.statements(depth)
		g.line("br %s;", end)
		g.bind(other)
		g.statements(depth)
	case 4, 5:
		g.loop(depth, end)
	case 6:
		if g.IntN(2) == 0 {
			g.line("cbr_b1 %s, %s;", g.condition(), end)
			g.line("cbr_b1 %s, %s;", g.condition(), end)
			g.line("ret;")
			break
		}
		fallthrough
	default:
		g.tangle(depth, end)
	}
	g.bind(end)
}

func (g *generator) loop(depth int, end string) {
	top, next, fuel := g.newLabel(), g.newLabel(), Register("u32", 70+depth)
	g.line("and_b32 %s, %s, 3;", fuel, g.register("u32", g.IntN(2) == 0))
	test := func(relation, to string) {
		g.line("sub_u32 %s, %[1]s, 1; cmp_%s_b1_s32 $c80, %[1]s, 0; cbr_b1 $c80, %[3]s;", fuel, relation, to)
	}
	testsFirst := g.IntN(2) == 0
	if g.bind(top); testsFirst {
		test("lt", end)
		next = top
	}
	g.exits = append(g.exits, end, next)
	g.statements(depth)
	if g.exits = g.exits[:len(g.exits)-2]; testsFirst {
		g.line("br %s;", top)
	} else {
		g.bind(next)
		test("ge", top)
	}
}

// tangle writes blocks that jump to one another at random, which makes loops with several entries.
func (g *generator) tangle(depth int, end string) {
	var labels []string
	for range 2 + g.IntN(5) {
		labels = append(labels, g.newLabel())
	}
	labels = append(labels, end)
	g.line("rem_u32 $s80, %s, %d; sbr_u32 $s80 [%s];", g.register("u32", g.IntN(3) == 0), len(labels), strings.Join(labels, ", "))
	for i, label := range labels[:len(labels)-1] {
		g.bind(label)
		g.statement(depth)
		c, to := g.condition(), g.IntN(len(labels))
		if to <= i {
			g.line("sub_u32 $s70, $s70, 1; cmp_gt_b1_s32 $c81, $s70, 0; and_b1 $c81, $c81, %s;", c)
			c = "$c81"
		}
		if g.line("cbr_b1 %s, %s;", c, labels[to]); g.IntN(3) == 0 {
			g.line("br %s;", labels[i+1+g.IntN(len(labels)-i-1)])
		}
	}
}
