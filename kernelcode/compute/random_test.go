package compute_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// A random program is built twice at once: as a kernel, and as Go functions that run one work-item at a time.

const (
	randomItems = 70
	slotBytes   = 32  // of each result
	memoryBytes = 64  // of each work-item, in each space
	inputBytes  = 512 // that all of them read
	slots       = 256
)

// item is the state of one work-item in Go.
type item struct {
	id       int
	values   [][]uint64
	memories [3][memoryBytes]byte
	out      []byte
	printed  []string
}

// exit says how a statement ends.
type exit uint8

const (
	goesOn exit = iota
	breaks
	continues
	returns
)

type statements []func(*item) exit

func (s statements) run(w *item) exit {
	for _, statement := range s {
		if e := statement(w); e != goesOn {
			return e
		}
	}
	return goesOn
}

// term is a value or a variable, with its place in item.values.
type term struct {
	value
	variable compute.Var
	at       int
}

type program struct {
	*rand.Rand
	k                builder
	input            []byte
	in, out          compute.Buffer
	memories         [3]compute.Buffer
	terms, variables []term
	code             statements
	places, results  int
	budget, loops    int
	prints           bool
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (p *program) do(statement func(w *item)) {
	p.code = append(p.code, func(w *item) exit { statement(w); return goesOn })
}

// define adds a value, of which a function gives each element.
func (p *program) define(v value, element func(w *item, i int) uint64) term {
	t, x := v.Type(), term{value: v, at: p.places}
	p.places++
	p.terms = append(p.terms, x)
	p.do(func(w *item) {
		elements := make([]uint64, t.Len())
		for i := range elements {
			elements[i] = wrap(t, element(w, i))
		}
		w.values[x.at] = elements
	})
	if p.prints && isInteger(t) && t.Len() == 1 && t != compute.U64 && p.IntN(6) == 0 {
		p.k.Printf("%d: %d", x.at, v)
		p.do(func(w *item) { w.printed = append(w.printed, fmt.Sprintf("%d: %d", x.at, int64(x.of(w, 0)))) })
	}
	return x
}

// of returns an element. A scalar stands for each.
func (x term) of(w *item, i int) uint64 { return w.values[x.at][i%len(w.values[x.at])] }

func (p *program) numberType() compute.Type {
	t := pick(p.Rand, pick(p.Rand, [][]compute.Type{integerTypes, integerTypes[4:6], floatTypes, floatTypes, slices.Concat(integerTypes, byteFloats)}))
	if p.IntN(4) == 0 {
		return t.Vector(min(pick(p.Rand, []int{2, 3, 4, 7, 8}), 16/t.Size()))
	}
	return t
}

// interesting returns bits, among which those that break things are frequent.
func (p *program) interesting(t compute.Type) uint64 {
	if isFloat(t) {
		return t.Bits(pick(p.Rand, []float64{0, math.Copysign(0, -1), 1, -2, 0.5, math.Inf(1), 0x1p-130, 0x1p-20, 65520, p.NormFloat64(), 300 * p.NormFloat64()}))
	}
	return wrap(t, pick(p.Rand, []uint64{0, 1, 4, 16, 1<<p.IntN(64) - 1, 1 << p.IntN(64), p.Uint64() >> p.IntN(64), -p.Uint64N(70)}))
}

func (p *program) constant(t compute.Type, bits uint64) term {
	c := compute.Int(int64(bits))
	if isFloat(t) {
		c = compute.Float(t.Float(bits))
	}
	return p.define(p.k.Const(t, c), func(*item, int) uint64 { return bits })
}

// operand returns a value of a type: mostly one that is there, and otherwise a constant or a conversion.
func (p *program) operand(t compute.Type) term {
	for try := range 12 {
		if x := p.terms[len(p.terms)-1-p.IntN(min(len(p.terms), 4<<try))]; x.Type() == t && p.IntN(5) > 0 {
			return x
		}
	}
	x := pick(p.Rand, p.terms)
	switch from := x.Type(); {
	case p.IntN(3) == 0:
		return p.constant(t, p.interesting(t))
	case from.Len() == t.Len():
		return p.define(x.To(t), func(w *item, i int) uint64 { return converted(t.Elem(), from.Elem(), x.of(w, i)) })
	case t.Len() == 1:
		at := p.IntN(from.Len())
		return p.define(x.At(at).To(t), func(w *item, _ int) uint64 { return converted(t, from.Elem(), x.of(w, at)) })
	}
	var elements []term
	var values []value
	for range t.Len() {
		elements = append(elements, p.operand(t.Elem()))
		values = append(values, elements[len(elements)-1].value)
	}
	return p.define(p.k.Vector(values...), func(w *item, i int) uint64 { return elements[i].of(w, 0) })
}

func (p *program) arithmetic() {
	t := p.numberType()
	if p.IntN(2) == 0 {
		t = p.terms[len(p.terms)-1-p.IntN(min(len(p.terms), 5))].Type()
	}
	m, elem := pick(p.Rand, models[:3+p.IntN(2)*(len(models)-3)]), t.Elem()
	if (m.integer == nil || !isInteger(t)) && (m.float == nil || !slices.Contains(floatTypes, elem)) {
		p.operand(t)
		return
	}
	var xs [3]term
	var values []value
	for i := range xs {
		if xs[i] = xs[0]; i < m.arity {
			xs[i] = p.operand([...]compute.Type{t, t, elem}[p.IntN(min(1+2*i, 3))])
			values = append(values, xs[i].value)
		}
	}
	p.define(m.method(values), func(w *item, i int) uint64 {
		if a, b := xs[0].of(w, i), xs[1].of(w, i); isFloat(t) {
			return m.float(elem, []float64{t.Float(a), t.Float(b), t.Float(xs[2].of(w, i))})
		}
		return m.integer(elem, xs[0].of(w, i), xs[1].of(w, i))
	})
}

func (p *program) condition(n int) term {
	t := pick(p.Rand, slices.Concat(integerTypes, floatTypes))
	switch p.IntN(5) {
	case 0:
		return p.operand(compute.Bool.Vector(n))
	case 1:
		a, b := p.condition(n), p.operand(compute.Bool)
		return p.define(a.And(b.Not()).Or(a.Eq(b.value).Not()), func(w *item, i int) uint64 { return a.of(w, i) ^ b.of(w, i) })
	}
	r, a, b := pick(p.Rand, relations), p.operand(t.Vector(n)), p.operand(t)
	return p.define(r.method(a.value, b.value), func(w *item, i int) uint64 { return truth(r.holds(order(t, a.of(w, i), b.of(w, i)))) })
}

func load(t compute.Type, memory []byte, i int) uint64 {
	var element [8]byte
	copy(element[:t.Elem().Size()], memory[i*t.Elem().Size():])
	return binary.LittleEndian.Uint64(element[:])
}

func (x term) bytes(w *item) (all []byte) {
	t := x.Type()
	for _, n := range w.values[x.at] {
		if isFloat(t) && math.IsNaN(t.Float(n)) {
			n = 0
		}
		all = append(all, binary.LittleEndian.AppendUint64(nil, n)[:t.Elem().Size()]...)
	}
	return all
}

// index returns one below n, which is often a constant away from another.
func (p *program) index(n int) term {
	t := pick(p.Rand, integerTypes[2:])
	mask, offset := uint64(1)<<p.IntN(5)-1, p.Uint64N(uint64(n))
	for offset+mask >= uint64(n) {
		mask /= 2
	}
	x := p.operand(t)
	return p.define(x.And(num(int(mask))).Add(num(int(offset))), func(w *item, _ int) uint64 { return x.of(w, 0)&mask + offset })
}

// access loads or stores a few neighbours, which the optimizer may merge.
func (p *program) access() {
	t, space := p.numberType(), p.IntN(len(p.memories)+1)
	size, run, stores := t.Elem().Size(), 1+p.IntN(min(4, memoryBytes/t.Size())), p.IntN(2) == 0
	first := p.index((memoryBytes-run*t.Size())/size + 1)
	buffer, memory := p.in, func(*item) []byte { return p.input }
	if space < len(p.memories) {
		buffer, memory = p.memories[space], func(w *item) []byte { return w.memories[space][:] }
	}
	buffer = buffer.As(t.Elem())
	where := p.constant(compute.Bool, 1)
	if p.IntN(4) == 0 {
		where = p.condition(1)
		buffer = buffer.Where(where.value)
	}
	for j := range run {
		i, at := first.Add(num(j*t.Len())), func(w *item) []byte { return memory(w)[int(first.of(w, 0))*size+j*t.Size():] }
		if !stores || space == len(p.memories) {
			p.define(buffer.LoadVector(i, t.Len()), func(w *item, i int) uint64 { return where.of(w, 0) * load(t, at(w), i) })
			continue
		}
		x := p.operand(t)
		p.k.Store(buffer, i, withoutNaN(x.value))
		p.do(func(w *item) { copy(at(w), x.bytes(w)[:where.of(w, 0)*uint64(t.Size())]) })
	}
}

func (p *program) report(x term) {
	if t := x.Type(); t.Elem() == compute.Bool {
		x = p.define(x.To(compute.U8), x.of)
	}
	if at := p.results * slotBytes; p.results < slots && x.Type().Size() <= slotBytes {
		p.results++
		p.k.Store(p.out.From(num(at)).As(x.Type()), num(0), withoutNaN(x.value))
		p.do(func(w *item) { copy(w.out[at:], x.bytes(w)) })
	}
}

func (p *program) newVariable() {
	x := pick(p.Rand, p.terms)
	v := term{x.value, p.k.Var(x.value), p.places}
	p.places++
	p.variables = append(p.variables, v)
	p.do(func(w *item) { w.values[v.at] = w.values[x.at] })
}

// body returns the statements that a function adds, in a scope of their own.
func (p *program) body(first func()) statements {
	outer, terms, variables := p.code, len(p.terms), len(p.variables)
	p.code = nil
	first()
	for range 1 + p.IntN(10) {
		p.statement()
	}
	p.report(p.terms[len(p.terms)-1])
	inner := p.code
	p.code, p.terms, p.variables = outer, p.terms[:terms], p.variables[:variables]
	return inner
}

func (p *program) branch() {
	c := p.condition(1)
	var arms [2]statements
	arm := func(i int) func() { return func() { arms[i] = p.body(func() {}) } }
	switch e := exit(p.IntN(8)); {
	case e == returns && p.IntN(4) == 0 || (e == breaks || e == continues) && p.loops > 0:
		p.k.If(c.value, func() {
			arm(1)()
			[...]func(){breaks: p.k.Break, continues: p.k.Continue, returns: p.k.Return}[e]()
		})
		arms[1] = append(arms[1], func(*item) exit { return e })
	case e%2 == 0:
		p.k.If(c.value, arm(1))
	default:
		p.k.IfElse(c.value, arm(1), arm(0))
	}
	p.code = append(p.code, func(w *item) exit { return arms[c.of(w, 0)].run(w) })
}

func (p *program) loop() {
	rounds, counter := p.index(4), p.places
	p.places++
	var body statements
	p.loops++
	p.k.For(num(0), rounds.value, num(1), func(i value) {
		body = p.body(func() { p.define(i, func(w *item, _ int) uint64 { return w.values[counter][0] }) })
	})
	p.loops--
	p.code = append(p.code, func(w *item) exit {
		for i := range rounds.of(w, 0) {
			w.values[counter] = []uint64{i}
			if e := body.run(w); e == breaks || e == returns {
				return [...]exit{returns: returns}[e]
			}
		}
		return goesOn
	})
}

func (p *program) statement() {
	p.budget--
	switch v, choice := pick(p.Rand, p.variables), p.IntN(24); {
	case choice < 11:
		p.arithmetic()
	case choice < 12:
		t := p.numberType()
		c, yes, no := p.condition(max(t.Len()*p.IntN(2), 1)), p.operand(t), p.operand(t)
		p.define(c.Select(yes.value, no.value), func(w *item, i int) uint64 { return [...]term{no, yes}[c.of(w, i)].of(w, i) })
	case choice < 13:
		x, t := p.operand(p.numberType()), p.numberType().Elem()
		if size := x.Type().Size(); size%t.Size() == 0 {
			p.define(withoutNaN(x.value).As(t.Vector(size/t.Size())), func(w *item, i int) uint64 { return load(t, x.bytes(w), i) })
		}
	case choice < 15:
		p.access()
	case choice < 17:
		p.define(v.variable.Get(), v.of)
	case choice < 20:
		x := p.operand(v.Type())
		p.k.Set(v.variable, x.value)
		p.do(func(w *item) { w.values[v.at] = w.values[x.at] })
	case choice < 21:
		p.newVariable()
	case p.budget <= 0:
	case choice < 23 || p.loops == 2:
		p.branch()
	default:
		p.loop()
	}
}

func (p *program) write(k builder) {
	p.k = k
	id := p.define(k.GlobalID(compute.X), func(w *item, _ int) uint64 { return uint64(w.id) })
	p.in, p.out = k.Buffer("in", compute.U64), k.Buffer("out", compute.U8).From(id.Mul(num(slots*slotBytes)))
	own := func(b compute.Buffer) compute.Buffer { return b.From(id.Mul(num(memoryBytes / 8))) }
	p.memories = [...]compute.Buffer{own(k.Buffer("memory", compute.U64)), own(k.LDS(compute.U64, randomItems*memoryBytes/8)), k.Scratch(compute.U64, memoryBytes/8)}
	for _, m := range p.memories[1:] {
		k.Store(m, num(0), k.Const(compute.U64.Vector(memoryBytes/8), num(0)))
	}
	p.define(k.Arg("a", compute.I16), func(*item, int) uint64 { return 1<<64 - 300 })
	p.define(k.Arg("b", compute.F32), func(*item, int) uint64 { return compute.F32.Bits(1.5) })
	for range 10 {
		t, varies := p.numberType(), p.IntN(2)
		at := p.IntN(inputBytes/t.Size() - 16*varies)
		x := p.in.As(t).Load(id.And(num(15 * varies)).Add(num(at)))
		p.define(x, func(w *item, i int) uint64 { return load(t, p.input[(at+w.id&15*varies)*t.Size():], i) })
		p.newVariable()
	}
	for p.budget > 0 {
		p.statement()
	}
	for _, v := range p.variables {
		p.report(p.define(v.variable.Get(), v.of))
	}
	for _, x := range p.terms {
		if p.IntN(3) == 0 {
			p.report(x)
		}
	}
}

func checkRandomProgram(t failer, c jit.Config, seed uint64, size int) *jit.Kernel {
	p := program{Rand: rand.New(rand.NewPCG(seed, 0)), budget: size, prints: seed%4 == 3}
	for len(p.input) < inputBytes {
		p.input = binary.LittleEndian.AppendUint64(p.input, pick(p.Rand, []uint64{p.Uint64(), p.Uint64() & 0x47ff47ff47ff47ff, p.interesting(compute.F64)}))
	}
	kernel := build(t, c, p.write)
	var gpu emulator.Device
	out := gpu.Alloc(randomItems * slots * slotBytes)
	printed := run(t, kernel, &gpu, randomItems, emulator.Upload(&gpu, p.input), out, gpu.Alloc(randomItems*memoryBytes), -300, 1.5)
	for id, got := range slices.Collect(slices.Chunk(out.Bytes(), slots*slotBytes)) {
		w := item{id: id, values: make([][]uint64, p.places), out: make([]byte, len(got))}
		if p.code.run(&w); !slices.Equal(printed[id], w.printed) {
			t.Fatalf("%v, seed %d, size %d, %d VGPRs: work-item %d prints\n%q, want\n%q", c.Target, seed, size, c.MaxVGPRs, id, printed[id], w.printed)
		}
		for at := 0; at < len(got); at += slotBytes {
			if got, want := got[at:][:slotBytes], w.out[at:][:slotBytes]; !bytes.Equal(got, want) {
				t.Fatalf("%v, seed %d, size %d, %d VGPRs: result %d of work-item %d is\n%x, want\n%x", c.Target, seed, size, c.MaxVGPRs, at/slotBytes, id, got, want)
			}
		}
	}
	if c.MaxVGPRs > 0 && kernel.Stats.VGPRs > c.MaxVGPRs {
		t.Fatalf("%v: %d VGPRs, with a budget of %d", c.Target, kernel.Stats.VGPRs, c.MaxVGPRs)
	}
	return kernel
}

func TestRandomProgramsAgreeWithGo(t *testing.T) {
	all, turn := targets(), 0
	rapid.Check(t, func(t *rapid.T) {
		c := jit.Config{
			Target: all[rapid.IntRange(0, len(all)-1).Draw(t, "target")], MaxVGPRs: rapid.SampledFrom([]int{24, 0, 40}).Draw(t, "VGPRs"),
			MaxAGPRs: rapid.SampledFrom([]int{0, 8}).Draw(t, "AGPRs"), MaxSGPRs: rapid.SampledFrom([]int{0, 40}).Draw(t, "SGPRs"),
		}
		if turn++; *everyTarget {
			c.Target = all[turn%len(all)]
		}
		checkRandomProgram(t, c, rapid.Uint64().Draw(t, "seed"), 10*rapid.IntRange(1, 15).Draw(t, "size"))
	})
}
