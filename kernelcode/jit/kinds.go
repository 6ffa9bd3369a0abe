package jit

import (
	"math"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/reuse"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Registers have no types, but the builder follows what kind of value each holds while the program is emitted,
// since that decides which instructions a portable method needs. operands.go has the rules that use it.

// kind is what a register may hold. Zero is anything.
type kind uint16

const (
	laneMask    kind = 1 << iota
	number           // no lane mask
	integral         // surely not the bits of a float
	signed           // declared so, or computed from what was
	looksSigned      // the result of a signed operation, or a negative constant
	unsigned         // declared so, or computed from what was
	float            // declared so
	looksFloat       // the result of a floating-point instruction
	loaded           // from memory, with no type given
	half             // a float of 16 bits
	wideFloat        // one of 32 or 64
	large            // an integer that may come near 2³¹

	signs = signed | looksSigned | unsigned
	// copiedKinds are those that a copy must not lose: without the others a result is no more wrong.
	copiedKinds = laneMask | number | integral | signed | float | half
)

func (t Type) kind() kind {
	switch {
	case t == F16:
		return number | float | half
	case t.isFloat():
		return number | float | wideFloat
	case t.signBit() == 1:
		return number | integral | signed
	case t.Size() < 4:
		return number | integral
	}
	return number | integral | unsigned
}

// constantKind is the kind of a register that a constant is moved to. 0 and -1 can be masks, and large ones floats.
func constantKind(c operand.Any) kind {
	const leastNormalFloat = 1 << 23
	switch n, isInt := c.Int(); {
	case inner(c).Kind() == value.F16:
		return F16.kind()
	case c.Kind() == operand.KindFloat:
		return number | float
	case !isInt || n == 0:
		return 0
	case n == -1:
		return looksSigned
	case n == math.MaxUint32:
		return unsigned
	case n < 0:
		return number | looksSigned
	case n < leastNormalFloat:
		return number | integral
	case n > math.MaxInt32 && n < math.MaxUint32:
		return number | unsigned
	}
	return number
}

// content is what is known of one unit. Times are lengths of the code, from 1.
type content struct {
	kind    kind
	watched kind  // the kinds that would matter to its assumptions
	gained  kind  // what later rounds of a loop bring to it through other registers
	derived bool  // it may be made of what a loop brings back
	written int32 // when, or 0
}

// overwritten is the kind that a unit had when a jump was made, and has lost since.
type overwritten struct {
	unit, at int32
	kind     kind
}

// assumption is a read to which a later jump back may bring other kinds than those that it has seen.
type assumption struct {
	reg         operand.Any
	at, written int32
	site        mir.Site
	// product is the index of a v_mad_u64_u32 that can become signed to make up for that, or 0.
	product  int32
	rulesOut kind
	// passes is the kinds that go on to a unit of the result, if any.
	passes kind
	result int32
}

// kinds is the state of that analysis.
type kinds struct {
	units       []content
	overwritten []overwritten
	assumptions []assumption
	firstJumps  []int32 // the time of the first jump to each label, or 0

	lastJump, lastLabel int32
	lastBreach          int32 // when a unit last got a kind that is watched
}

func (k *kinds) reset() {
	*k = kinds{units: k.units[:0], overwritten: k.overwritten[:0], assumptions: k.assumptions[:0], firstJumps: k.firstJumps[:0]}
}

func (b *Builder) now() int32 { return int32(len(b.f.Code)) + 1 }

// contents returns what is known of the units of x, and the number of the first. Only virtual registers and VCC have any.
func (b *Builder) contents(x operand.Any) ([]content, int32) {
	if b.closed || b.f.Trusted || b.f.Regs.IsForeign(inner(x)) {
		return nil, 0
	}
	first, count := b.f.Regs.UnitsOf(inner(x))
	k := &b.work.kinds
	if more := int(first+count) - len(k.units); more > 0 {
		const spare = 32 // so that not each new register comes here
		k.units = append(reuse.Grown(k.units, more+spare), make([]content, more+spare)...)
	}
	return k.units[first : first+count], first
}

// kindOf returns what a register may hold.
func (b *Builder) kindOf(x operand.Any) (k kind) {
	units, _ := b.contents(x)
	for _, u := range units {
		k = k&^signs | u.kind
	}
	return k
}

// setKind notes a write of a register, which is returned. Only the upper word of a number has its sign.
func (b *Builder) setKind(dst operand.Any, to kind) operand.Any {
	units, first := b.contents(dst)
	for i := range units {
		u, k, state := &units[i], to, &b.work.kinds
		if i+1 < len(units) {
			k &^= signs
		}
		if u.kind&^k != 0 && u.written <= state.lastJump {
			state.overwritten = append(state.overwritten, overwritten{first + int32(i), b.now(), u.kind})
		}
		if k&^u.kind&u.watched != 0 {
			state.lastBreach = b.now()
		}
		u.kind, u.written, u.derived = k, b.now(), false
	}
	return dst
}

// noteResults follows an instruction in capitals, which may make anything of anything.
func (b *Builder) noteResults(x *mir.Inst) {
	shape := x.Effects().Shape
	for i, v := range b.f.Operands(x) {
		switch o, dst := shape.Operands[i], outer(v); {
		case !o.Is(layout.Written | layout.Returns):
		case o.Type == layout.LaneMask || b.hasTrait(dst, mir.LaneMask):
			b.setKind(dst, laneMask)
		case o.Type == layout.F16:
			b.setKind(dst, number|looksFloat)
		case o.Type == layout.F32 || o.Type == layout.F64:
			b.setKind(dst, number|looksFloat|wideFloat)
		case o.Type == layout.I32 && isVector(dst): // the scalar unit has only these for a plain sum or product
			b.setKind(dst, number|looksSigned)
		case o.Type == layout.I32 || o.Type == layout.U32:
			b.setKind(dst, number)
		default:
			b.setKind(dst, 0)
		}
	}
}

// require fails if a register may hold one of some kinds, and returns all that it may hold.
func (b *Builder) require(x operand.Any, rulesOut kind) kind {
	k := b.kindOf(x)
	if k&rulesOut != 0 {
		b.refuseKind(b.site, x, k&rulesOut)
	} else {
		b.assume(assumption{reg: x, rulesOut: rulesOut})
	}
	return k
}

// assume records a read, and reports whether a loop can bring it anything.
func (b *Builder) assume(a assumption) bool {
	units, _ := b.contents(a.reg)
	if len(units) == 0 {
		return false
	}
	state, last := &b.work.kinds, &units[len(units)-1]
	if last.written > state.lastLabel && !last.derived {
		return false
	}
	a.at, a.written, a.site, last.watched = b.now(), last.written, b.site, last.watched|a.rulesOut|a.passes
	state.assumptions = append(reuse.Grown(state.assumptions, 1), a)
	return true
}

// derive is setKind for a result that takes some kinds over from its sources.
func (b *Builder) derive(dst operand.Any, to, passes kind, x, y operand.Any) operand.Any {
	units, first := b.contents(dst)
	if len(units) == 0 {
		return dst
	}
	last := first + int32(len(units)) - 1
	fromX := b.assume(assumption{reg: x, passes: passes &^ to, result: last})
	fromY := b.assume(assumption{reg: y, passes: passes &^ to, result: last})
	b.setKind(dst, to)
	b.work.kinds.units[last].derived = fromX || fromY
	return dst
}

func (b *Builder) refuseKind(site mir.Site, x operand.Any, k kind) {
	const extend = "Convert extends it as an I32 or a U32"
	var problem string
	switch {
	case k&laneMask != 0:
		problem = "a lane mask, and no number (Select makes 0 or 1 of it; an instruction in capitals takes the bits of all lanes)"
	case k&half != 0:
		problem = "a float of 16 bits, and this takes a wider one (Convert it)"
	case k&wideFloat != 0:
		problem = "a float of 32 bits or more, and this takes 16 or fewer (Convert it)"
	case k&(float|looksFloat) != 0:
		problem = "a float, and no integer (use the instructions, such as V_ADD_F32 and V_CMP_LT_F32; Convert from U32 to U32 gives its bits)"
	case k&number != 0:
		problem = "a number, and no condition (Compare it with 0 or, if it has a bit for each lane, Mov it to a Mask)"
	case k&integral != 0:
		problem = "an integer, and no float (Convert it; from F32 to F32 takes its bits for one)"
	case k&signed != 0:
		problem = "signed, and would be extended with zeros (" + extend + ")"
	default:
		problem = "made of signed and unsigned numbers, so its sign is not known (" + extend + ")"
	}
	b.failfAt(site, "%v is %s", inner(x).WithMods(0), problem)
}

// noteJump follows a jump or a branch to a label.
func (b *Builder) noteJump(to mir.Label) {
	if b.closed {
		return
	}
	state, head := &b.work.kinds, b.f.Labels[to].At+1
	if state.lastJump = b.now(); head == mir.Unbound+1 {
		if more := int(to) + 1 - len(state.firstJumps); more > 0 {
			state.firstJumps = append(state.firstJumps, make([]int32, more)...)
		}
		if state.firstJumps[to] == 0 {
			state.firstJumps[to] = b.now()
		}
		return
	}
	if state.lastBreach > head {
		first, _ := slices.BinarySearchFunc(state.assumptions, head+1, func(a assumption, at int32) int { return int(a.at - at) })
		b.closeLoop(head, state.assumptions[first:])
	}
}

// closeLoop holds the kinds that the registers have at a jump back against the reads since its label.
func (b *Builder) closeLoop(head int32, reads []assumption) {
	brought := func(a *assumption) kind {
		if a.written <= head {
			return b.kindOf(a.reg)
		}
		units, _ := b.contents(a.reg)
		return units[len(units)-1].gained
	}
	for again := true; again; {
		again = false
		for i := range reads {
			if more, u := brought(&reads[i])&reads[i].passes, &b.work.kinds.units[reads[i].result]; more&^u.gained != 0 {
				u.gained, u.kind, again = u.gained|more, u.kind|more, true
			}
		}
	}
	for i := range reads {
		a := &reads[i]
		switch k := brought(a); {
		case k&a.rulesOut == 0:
		case k&a.rulesOut == signed && b.kindOf(a.reg)&unsigned == 0 && a.product != 0:
			x := &b.f.Code[a.product]
			b.f.Replace(x, isa.V_MAD_I64_I32, b.f.Operands(x))
		default:
			b.refuseKind(a.site, a.reg, k&a.rulesOut)
		}
	}
}

// noteLabel gives the registers back the kinds that they had when jumps were made to a label.
func (b *Builder) noteLabel(l mir.Label) {
	state := &b.work.kinds
	if state.lastLabel = b.now(); int(l) >= len(state.firstJumps) || state.firstJumps[l] == 0 {
		return
	}
	for i := len(state.overwritten) - 1; i >= 0 && state.overwritten[i].at > state.firstJumps[l]; i-- {
		state.units[state.overwritten[i].unit].kind |= state.overwritten[i].kind
	}
}
