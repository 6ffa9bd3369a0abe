package emulator

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
)

// A matmul computes D = A×B + C for some blocks, each with an m×k A and a k×n B. It ignores EXEC.
type matmul struct {
	blocks, m, n, k int
	depth           int    // the products of each element: k, or half as many
	a, b, c         matrix // D lies as C does; B is held transposed
	summation
	quick *quickMatmul // or nil
	// A sparse A has two of every four elements. Their positions, two bits each, start at this element of src2.
	sparse     bool
	firstIndex int
	scaled     bool
	scaleBytes [2]int
	negates    [2]bool    // the even and the odd products
	addendMods value.Mods // NegHi takes the absolute value
	clamps     bool
	byMode     bool // the factors are singles, which MODE can flush
	replicated bool // every 16 lanes must hold the same A and B
}

// matrix translates MFMA and WMMA, and reports whether the instruction is one.
func (t *translator) matrix() bool {
	in, p := t.in, &t.in.parts[0]
	if !t.does.IsMatrix() {
		return false
	}
	formats := t.does.Formats()
	x := &matmul{
		m: int(t.does.M), n: int(t.does.N), k: int(t.does.K), depth: int(t.does.K) >> bit32(t.does.Sparse),
		sparse: t.does.Sparse, scaled: t.does.Scaled, clamps: p.clamp, byMode: formats[1] == layout.FormatF32,
	}
	x.a.elementKind = kindOf(formats[1], p.src[0].mods&value.Sext != 0)
	x.b.elementKind = kindOf(formats[2], p.src[1].mods&value.Sext != 0)
	x.c.elementKind = kindOf(formats[0], true)
	if in.product, in.run = x, multiplyMatrices; x.a.width == 0 || x.b.width == 0 {
		t.refuse(&problem{ErrIllegal, "cbsz or blgp names no format"})
		return true
	}
	if x.a.isFloat && x.a.width > 8 { // bytes ignore even the modifiers of C
		differs := p.src[0].mods ^ p.src[1].mods
		x.negates, x.addendMods = [2]bool{differs&value.Neg != 0, differs&value.NegHi != 0}, p.src[2].mods
		if x.a.width == 64 {
			x.negates[1] = x.negates[0]
		}
	}
	perLane := 32 * p.src[0].words / x.a.width
	if in.unit == layout.WMMA {
		t.placeWMMA(x, p, perLane)
	} else {
		t.placeMFMA(x, p, perLane)
	}
	x.summation = t.matrixSummation(x, x.depth, perLane)
	x.a.factors, x.b.factors = t.factorTable(x, &x.a, formats[1]), t.factorTable(x, &x.b, formats[2])
	x.quick = t.quickMatmul(x, p)
	return true
}

// factorTable returns the factor for each pattern of bits, or nil unless whole elements fill a byte. c.nodesMu is held.
func (t *translator) factorTable(x *matmul, m *matrix, format layout.Format) *[256]factor {
	if 8%m.width != 0 || x.scaled {
		return nil
	}
	kind := factorKind{format, m.signed}
	if t.factorTables[kind] == nil {
		all := new([256]factor)
		for bits := range all {
			all[bits] = x.factor(m.decode(uint64(bits)&lowBits(m.width)), m.leastExponent)
		}
		if t.factorTables == nil {
			t.factorTables = map[factorKind]*[256]factor{}
		}
		t.factorTables[kind] = all
	}
	return t.factorTables[kind]
}

type factorKind struct {
	format layout.Format
	signed bool
}

// read returns the elements of A, or of B if side is 1, scaled.
func (x *matmul) read(w *wave, p *part, side int) []factor {
	const perScale = 32
	m, f := [...]*matrix{&x.a, &x.b}[side], &p.src[side]
	factors := resize(&w.factors[side], len(m.cells))
	if m.factors != nil && f.file == vectorFile {
		for i, at := range m.cells {
			bit := uint(at.item) * uint(m.width)
			factors[i] = m.factors[uint8(w.v[f.reg+int(bit/32)][at.lane]>>(bit%32))]
		}
		return factors
	}
	flushed, _ := flushes(w.s[regMode], layout.F32, byMode)
	for i, at := range m.cells {
		e, least := m.decode(w.element(f, int(at.lane), int(at.item), m.width)), m.leastExponent
		switch {
		case x.scaled:
			scale := w.element(&p.src[3+side], i/x.k+x.m*(i%x.k/perScale), x.scaleBytes[side], 8)
			e, least = e*powerOfTwo(uint32(scale)), least+int32(scale)-127
		case x.byMode && flushed:
			e = flush(e, smallestNormal(layout.F32))
		case side == 0 && x.negates[i&1]:
			e = -e
		}
		factors[i] = x.factor(e, least)
	}
	return factors
}

// addends returns the operand that holds C.
func (x *matmul) addends(p *part) *field {
	if x.sparse {
		return &p.dst
	}
	return &p.src[2]
}

// addend returns an element of C.
func (x *matmul) addend(w *wave, p *part, at cell) float64 {
	f := x.addends(p)
	if f.file == constant {
		at.item = 0
	}
	c := x.c.decode(w.element(f, int(at.lane), int(at.item), x.c.width))
	if x.addendMods&value.NegHi != 0 {
		c = math.Abs(c)
	}
	if x.addendMods&value.Neg != 0 {
		c = -c
	}
	return c
}

// position returns where along k element i of a row of a sparse A belongs.
func (x *matmul) position(w *wave, p *part, row, i int) int {
	at := x.a.cells[row*x.depth+i]
	return i/2*4 + int(w.element(&p.src[2], int(at.lane), x.firstIndex+int(at.item), 2))
}

func multiplyMatrices(w *wave, in *inst) {
	x, p := in.product, &in.parts[0]
	if x.replicated && (!w.requireReplicated(&p.src[0]) || !w.requireReplicated(&p.src[1])) {
		return
	}
	if x.quick == nil || !x.quick.run(w, x, p) {
		x.run(w, p)
	}
}

func (x *matmul) run(w *wave, p *part) {
	const maxDepth = 64 // of a sparse A
	a, b := x.read(w, p, 0), x.read(w, p, 1)
	saturates := w.s[regMode]&modeFP16Overflow != 0
	if !x.c.isFloat && w.gen > arch.GFX9 {
		saturates = x.clamps
	}
	var room [maxDepth]uint8
	sums := w.sums[:0]
	for row := range x.blocks * x.m {
		left, columns, positions := a[row*x.depth:][:x.depth], b[row/x.m*x.n*x.k:], room[:0]
		if x.sparse {
			for i := range x.depth {
				positions = append(positions, uint8(x.position(w, p, row, i)))
			}
		}
		for column, at := range x.c.cells[row*x.n:][:x.n] {
			right, c := columns[column*x.k:][:x.k], x.addend(w, p, at)
			if x.sparse {
				chosen := w.factors[2][:0]
				for _, k := range positions {
					chosen = append(chosen, right[k])
				}
				right, w.factors[2] = chosen, chosen
			}
			sum := x.sum(left, right, c, saturates)
			if saturates && w.gen == arch.GFX9 && x.c.width == 32 && math.IsInf(sum, 0) && isFinite(c) && topExponent(left, right) < -noExponent {
				sum = math.Copysign(math.MaxFloat32, sum)
			}
			sums = append(sums, sum)
		}
	}
	w.sums = sums
	for i, at := range x.c.cells {
		w.setElement(&p.dst, int(at.lane), int(at.item), x.c.width, x.c.encode(sums[i], false))
	}
}

func (w *wave) requireReplicated(f *field) bool {
	for reg := f.reg; reg < f.reg+f.words; reg++ {
		v := w.v[reg][:w.size]
		if w.size == 32 && [16]uint32(v) == [16]uint32(v[16:]) {
			continue
		}
		for lane := 16; lane < len(v); lane++ {
			if v[lane] != v[lane%16] {
				w.fail(ErrIllegal, lane, "%v differs from lane %d; on gfx11 every 16 lanes must hold the same A and B", w.registerAt(vectorFile, reg), lane%16)
				return false
			}
		}
	}
	return true
}
