package jit_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

// A snippet returns what each of four work-items stores. It has its id, and arguments that hold 10 as a U32 and -1 as an I32.
type snippet func(b *jit.Builder, id, ten, minusOne operand.Any) operand.Any

func (s snippet) run(t *testing.T, target isa.Target) ([]int32, error) {
	t.Helper()
	b := newBuilder(target)
	out, id := b.Buffer("out"), b.WorkitemID(jit.X)
	x := s(b, id, b.Arg("ten", jit.U32), b.Arg("minusOne", jit.I32))
	b.Store(out.Index(id, 4), x)
	k, err := b.Build()
	if err != nil {
		return nil, err
	}
	var gpu emulator.Device
	buffer := gpu.Alloc(16)
	_, err = k.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{4}}, buffer, 10, -1)
	return emulator.Download[int32](buffer), err
}

func firstTwo(b *jit.Builder, id operand.Any) operand.SReg { return b.Compare(id, jit.LtU, num(2)) }

func asNumber(b *jit.Builder, mask operand.Any) operand.Any {
	return b.Select(b.VGPR(), mask, num(1), num(0))
}

// countTo leaves each lane's loop when i is its id.
func countTo(b *jit.Builder, i, id operand.Any, body func()) operand.Any {
	b.For(i, num(0), num(100), num(1), func() {
		body()
		b.If(b.Compare(i, jit.Eq, id), b.Break)
	})
	return i
}

var tableData = &jit.Data{Name: "table", Bytes: []byte{1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0, 5, 0, 0, 0}}

func table(b *jit.Builder) jit.Address { return b.Data(tableData) }

func TestEachWorkitemGetsItsOwn(t *testing.T) {
	type (
		builder = *jit.Builder
		reg     = operand.Any
	)
	for name, c := range map[string]struct {
		want [4]int32
		code snippet
	}{
		"a scalar counter after a break": {[4]int32{0, 1, 2, 3}, func(b builder, id, _, _ reg) reg { return countTo(b, b.SGPR(), id, func() {}) }},
		"a counter of 64 bits": {[4]int32{0, 2, 4, 6}, func(b builder, id, _, _ reg) reg {
			i := countTo(b, b.SGPRs(2), b.Mov(b.VGPRs(2), id), func() {})
			return b.Shl(b.VGPRs(2), i, num(1)).At(0)
		}},
		"a physical counter": {[4]int32{0, 1, 2, 3}, func(b builder, id, _, _ reg) reg { return countTo(b, operand.S(40), id, func() {}) }},
		"an argument changed under an If": {[4]int32{11, 11, 10, 10}, func(b builder, id, ten, _ reg) reg {
			b.If(firstTwo(b, id), func() { b.Add(ten, ten, num(1)) })
			return b.V_MOV_B32(b.VGPR(), ten)
		}},
		"capitals act on the whole wave": {[4]int32{11, 11, 11, 11}, func(b builder, id, ten, _ reg) reg {
			b.If(firstTwo(b, id), func() { b.S_ADD_U32(ten, ten, num(1)) })
			return ten
		}},
		"a comparison of floats, carried out of a loop": {[4]int32{1, 1, 1, 1}, func(b builder, id, _, _ reg) reg {
			x, hit := b.Convert(jit.F32, b.VGPR(), jit.U32, id), b.Mask()
			b.Loop(func() {
				b.If(b.V_CMP_EQ_F32(hit, operand.F32(0), x), b.Break)
				b.V_ADD_F32(x, operand.F32(-1), x)
			})
			return asNumber(b, hit)
		}},
		"a comparison of scalars, carried out of a loop": {[4]int32{0, 0, 7, 0}, func(b builder, id, _, _ reg) reg {
			i, r := b.SGPR(), b.Mov(b.VGPR(), num(0))
			var isTwo reg
			countTo(b, i, id, func() { isTwo = b.Compare(i, jit.Eq, num(2)) })
			b.If(isTwo, func() { b.Mov(r, num(7)) })
			return r
		}},
		"a scalar that is the same in each round": {[4]int32{41, 41, 41, 41}, func(b builder, id, ten, _ reg) reg {
			var forty reg
			countTo(b, b.VGPR(), id, func() { forty = b.Mul(b.SGPR(), ten, num(4)) })
			return b.Add(b.SGPR(), forty, num(1))
		}},
		"an input that is first asked for under an If": {[4]int32{4, 4, 4, 4}, func(b builder, id, _, _ reg) reg {
			var size reg
			b.If(firstTwo(b, id), func() { size = b.GridSize(jit.X) })
			return size
		}},
		"a vector counter that all lanes agree on": {[4]int32{31, 31, 31, 31}, func(b builder, _, ten, _ reg) reg {
			sum := b.Mov(b.SGPR(), num(0))
			b.For(b.VGPR(), num(0), ten, num(1), func() { b.Add(sum, sum, num(3)); b.Barrier() })
			b.Barrier()
			return b.Add(sum, sum, num(1))
		}},
		"a scalar chosen by a comparison of scalar floats": {[4]int32{1, 1, 1, 1}, func(b builder, _, ten, _ reg) reg {
			return b.Select(b.SGPR(), b.V_CMP_LT_F32(b.Mask(), operand.F32(-1), ten), num(1), num(2))
		}},
		"a barrier that the other lanes never need": {[4]int32{1, 0, 2, 3}, func(b builder, id, _, _ reg) reg {
			tile, r := b.LDS(16, 4), b.Mov(b.VGPR(), id)
			b.If(firstTwo(b, id), func() {
				b.Store(tile.Index(id, 4), id)
				b.Barrier()
				b.Load(r, tile.Index(b.Xor(b.VGPR(), id, num(1)), 4))
			})
			return r
		}},

		"SCC inside an If, and after it": {[4]int32{3, 3, 2, 2}, func(b builder, id, ten, _ reg) reg {
			r, m := b.Mov(b.VGPR(), num(0)), b.Compare(id, jit.GeU, num(0))
			b.S_CMP_EQ_U32(ten, num(10))
			b.If(b.And(m, m, firstTwo(b, id)), func() { b.If(operand.SCC, func() { b.Mov(r, num(1)) }) })
			b.Add(b.SGPR(), ten, num(1))
			return b.Add(r, r, b.Select(b.SGPR(), operand.SCC, num(2), num(4)))
		}},
		"SCC as a number and as a mask": {[4]int32{2, 2, 1, 1}, func(b builder, id, ten, _ reg) reg {
			b.S_CMP_EQ_U32(ten, num(10))
			both := asNumber(b, b.And(b.Mask(), firstTwo(b, id), operand.SCC))
			return b.Add(both, both, b.Mul(b.SGPRs(2), operand.SCC, operand.SCC).At(0))
		}},
		"VCC across a division": {[4]int32{1, 1, 0, 0}, func(b builder, id, _, _ reg) reg {
			vcc := b.Mov(b.Target().LaneMask(), firstTwo(b, id))
			b.DivFloat(b.VGPR(), operand.F32(1), operand.F32(3))
			return asNumber(b, vcc)
		}},
		"M0 across LDS": {[4]int32{5, 5, 5, 5}, func(b builder, id, _, _ reg) reg {
			b.Mov(operand.M0, num(5))
			b.Store(b.LDS(16, 4).Index(id, 4), id)
			return operand.M0
		}},

		"a signed number in a wider sum": {[4]int32{-1, 0, 0, 0}, func(b builder, id, _, minusOne reg) reg {
			return b.Add(b.VGPRs(2), id, minusOne).At(1)
		}},
		"a signed number moved to a pair": {[4]int32{-1, -1, -1, -1}, func(b builder, _, _, minusOne reg) reg { return b.Mov(b.SGPRs(2), minusOne).At(1) }},
		"the low word of a signed pair has no sign": {[4]int32{}, func(b builder, _, _, minusOne reg) reg {
			return b.Mov(b.VGPRs(2), b.Convert(jit.I64, b.VGPRs(2), jit.I32, minusOne).At(0)).At(1)
		}},
		"the index of the left neighbour": {[4]int32{1, 2, 3, 4}, func(b builder, id, _, _ reg) reg {
			return b.Load(b.VGPR(), table(b).Plus(4).Index(b.Sub(b.VGPR(), id, num(1)), 4))
		}},
		"a signed result of an instruction": {[4]int32{-1, -1, -1, -1}, func(b builder, _, _, _ reg) reg {
			return b.Mov(b.VGPRs(2), b.V_CVT_I32_F32(b.VGPR(), operand.F32(-2))).At(1)
		}},
		"the upper half of a product with a negative constant": {[4]int32{0, -1, -1, -1}, func(b builder, id, _, _ reg) reg {
			return b.MulHi(b.VGPR(), id, num(-4))
		}},
		"a signed index": {[4]int32{1, 2, 3, 4}, func(b builder, id, _, minusOne reg) reg {
			return b.Load(b.VGPR(), table(b).Plus(4).Index(b.Add(b.VGPR(), id, minusOne), 4))
		}},
		"a signed index of bytes, and a scalar one": {[4]int32{3, 3, 3, 3}, func(b builder, _, _, minusOne reg) reg {
			x := b.LoadAs(jit.U8, b.VGPR(), table(b).Plus(5).Index(b.Mov(b.VGPR(), minusOne), 1))
			return b.Add(x, x, b.Load(b.SGPR(), table(b).Plus(4).Index(minusOne, 4)))
		}},
		"an index that a loop makes negative": {[4]int32{6, 6, 6, 6}, func(b builder, _, _, minusOne reg) reg {
			i, sum, middle := b.Mov(b.VGPR(), num(0)), b.Mov(b.VGPR(), num(0)), table(b).Plus(8)
			b.For(b.SGPR(), num(0), num(3), num(1), func() {
				b.Add(sum, sum, b.Load(b.VGPR(), middle.Index(b.Add(b.VGPR(), i, num(0)), 4)))
				b.Add(i, i, minusOne)
			})
			return sum
		}},
		"the upper half of signed products": {[4]int32{-1, -2, -2, -2}, func(b builder, id, _, minusOne reg) reg {
			return b.Add(b.VGPR(), b.MulHi(b.VGPR(), minusOne, id), b.MulHi(b.SGPRs(2), minusOne, num(2)).At(0))
		}},
		"a register that is a float, and then an integer": {[4]int32{1, 2, 3, 4}, func(b builder, id, _, _ reg) reg {
			x := b.Mov(b.VGPR(), operand.F32(1))
			b.Mov(x, id)
			b.If(firstTwo(b, id), func() { b.Convert(jit.U32, x, jit.F32, b.Convert(jit.F32, x, jit.U32, x)) })
			return b.Add(x, x, num(1))
		}},
		"the bits of a float": {[4]int32{128, 128, 128, 128}, func(b builder, _, _, _ reg) reg {
			x := b.Mov(b.VGPR(), operand.F32(-1))
			return b.Add(x, b.ShrU(x, b.And(x, x, num(math.MaxInt32)), num(23)), num(1))
		}},
		"a literal of 32 bits in 64": {[4]int32{}, func(b builder, _, _, _ reg) reg {
			return b.Convert(jit.U64, b.VGPRs(2), jit.U64, operand.Lit32(5)).At(1)
		}},
		"a scalar at an odd offset": {[4]int32{2 << 24, 2 << 24, 2 << 24, 2 << 24}, func(b builder, _, _, _ reg) reg {
			return b.Load(b.SGPR(), b.AddressOf(b.SGPRs(2), table(b).Plus(1)))
		}},

		"written and read under one mask": {[4]int32{7, 7, 0, 0}, func(b builder, id, _, _ reg) reg {
			m, x, r := firstTwo(b, id), b.VGPR(), b.Mov(b.VGPR(), num(0))
			b.If(m, func() { b.Mov(x, b.Mov(b.VGPR(), num(7))) })
			b.If(m, func() { b.Mov(r, x) })
			return r
		}},
		"read only in later rounds": {[4]int32{3, 3, 3, 3}, func(b builder, _, _, _ reg) reg {
			i, last, sum := b.SGPR(), b.VGPR(), b.Mov(b.VGPR(), num(0))
			b.For(i, num(0), num(4), num(1), func() {
				b.If(b.Compare(i, jit.Ne, num(0)), func() { b.Add(sum, sum, last) })
				b.Mov(last, i)
			})
			return sum
		}},
		"lanes that a loop writes one by one": {[4]int32{0, 1, 2, 3}, func(b builder, _, _, _ reg) reg {
			i, x := b.SGPR(), b.VGPR()
			b.For(i, num(0), num(4), num(1), func() {
				b.Store(b.LDS(4, 4), num(9))
				b.V_WRITELANE_B32(x, i, i)
			})
			return x
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachGeneration(t, func(t *testing.T, target isa.Target) {
				if got, err := c.code.run(t, target); err != nil || !slices.Equal(got, c.want[:]) {
					t.Errorf("got %v, %v; want %v", got, err, c.want)
				}
			})
		})
	}
}

func TestWhatCannotBeRightIsRefused(t *testing.T) {
	type (
		builder = *jit.Builder
		reg     = operand.Any
	)
	floatArg := func(b builder) reg { return b.Arg("x", jit.F32) }
	twice := func(b builder, body func()) { b.For(b.SGPR(), num(0), num(2), num(1), body) }
	for _, c := range []struct {
		want string
		code snippet
	}{
		{"changes for only some lanes", func(b builder, id, _, _ reg) reg { return b.Add(b.SGPR(), countTo(b, b.SGPR(), id, func() {}), num(1)) }},
		{"changes for only some lanes", func(b builder, id, _, _ reg) reg {
			return asNumber(b, b.Compare(countTo(b, b.SGPRs(2), b.Mov(b.VGPRs(2), id), func() {}), jit.Lt, num(2)))
		}},
		{"for all", func(b builder, id, ten, _ reg) reg {
			b.If(firstTwo(b, id), func() { b.Mov(ten, num(1)); b.S_ADD_U32(ten, ten, num(1)) })
			return ten
		}},
		{"Select into a VGPR", func(b builder, id, _, _ reg) reg { return b.Select(b.SGPR(), firstTwo(b, id), num(1), num(2)) }},
		{"this Barrier", func(b builder, id, _, _ reg) reg { b.IfElse(firstTwo(b, id), b.Barrier, b.Barrier); return id }},
		{"this Barrier", func(b builder, id, _, _ reg) reg { countTo(b, b.SGPR(), id, b.Barrier); b.Barrier(); return id }},
		{"this Barrier", func(b builder, id, _, _ reg) reg {
			cell, r := b.LDS(4, 4), b.Mov(b.VGPR(), id)
			b.IfElse(firstTwo(b, id), func() { b.Barrier(); b.Load(r, cell) }, func() { b.Store(cell, num(1)) })
			return r
		}},
		{"scratch memory of its own", func(b builder, _, _, _ reg) reg { return b.Load(b.SGPR(), b.Scratch(4, 4)) }},
		{"may be in scratch", func(b builder, _, _, _ reg) reg { return b.Load(b.SGPR(), b.FlatAddress(b.SGPRs(2), b.Scratch(4, 4))) }},
		{"no instruction in capitals has set it", func(b builder, _, ten, _ reg) reg { b.Add(ten, ten, ten); return asNumber(b, operand.SCC) }},

		{"no condition", func(b builder, _, ten, _ reg) reg { return asNumber(b, b.And(b.SGPRs(b.Mask().Count()), ten, num(2))) }},
		{"no condition", func(b builder, id, ten, _ reg) reg { return asNumber(b, b.And(b.Mask(), firstTwo(b, id), ten)) }},
		{"0 or -1", func(b builder, id, _, _ reg) reg { return asNumber(b, b.Xor(b.Mask(), firstTwo(b, id), num(1))) }},
		{"0 or -1", func(b builder, _, _, _ reg) reg { return asNumber(b, b.Mov(b.Mask(), num(1))) }},
		{"a lane mask, and no number", func(b builder, id, _, _ reg) reg { return b.Add(b.VGPRs(2), id, firstTwo(b, id)).At(0) }},
		{"a lane mask, and no number", func(b builder, id, _, _ reg) reg { return b.Mov(b.VGPRs(2), firstTwo(b, id)).At(0) }},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg { return b.Add(b.VGPR(), floatArg(b), id) }},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg { return asNumber(b, b.Compare(floatArg(b), jit.Eq, id)) }},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg { x := b.V_CVT_F32_U32(b.VGPR(), id); return b.Max(x, x, x) }},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg { return b.Load(b.VGPR(), table(b).Index(b.V_CVT_F32_U32(id, id), 4)) }},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg {
			x := b.Mov(b.VGPR(), floatArg(b))
			b.If(firstTwo(b, id), func() { b.Mov(x, id) })
			return b.Add(x, x, x)
		}},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg {
			x := b.Mov(b.VGPR(), num(0))
			twice(b, func() { b.Add(id, id, x); b.LoadAs(jit.F32, x, table(b)) })
			return id
		}},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg {
			return b.Add(id, b.Load(b.VGPR(), table(b)), b.V_CVT_F32_U32(id, id))
		}},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg {
			older, old := b.Mov(b.VGPR(), num(0)), b.Mov(b.VGPR(), num(0))
			twice(b, func() { b.Mov(older, old); b.LoadAs(jit.F32, old, table(b)) })
			return b.Add(id, id, older)
		}},
		{"extended with zeros", func(b builder, _, _, minusOne reg) reg {
			i, sum := b.Mov(b.VGPR(), num(0)), b.Mov(b.VGPRs(2), num(0))
			twice(b, func() { b.Add(sum, sum, b.Mov(b.VGPR(), i)); b.Add(i, i, minusOne) })
			return sum.At(1)
		}},
		{"a float, and no integer", func(b builder, id, _, _ reg) reg {
			return asNumber(b, b.Compare(b.V_CVT_F32_U32(id, id), jit.Lt, num(100)))
		}},
		{"a float of 16 bits", func(b builder, id, _, _ reg) reg { return b.SqrtFloat(id, b.Convert(jit.F16, id, jit.U32, id)) }},
		{"takes 16 or fewer", func(b builder, id, _, _ reg) reg { b.StoreAs(jit.F16, b.LDS(4, 4), floatArg(b)); return id }},
		{"an integer, and no float", func(b builder, id, _, _ reg) reg { b.StoreAs(jit.F32, b.LDS(4, 4), id); return id }},
		{"an integer, and no float", func(b builder, id, _, _ reg) reg { return b.DivFloat(id, floatArg(b), num(2)) }},
		{"an integer, and no float", func(b builder, id, _, _ reg) reg { return b.Select(id, firstTwo(b, id), num(1), floatArg(b)) }},
		{"a lane mask, and no number", func(b builder, id, _, _ reg) reg { return b.Add(id, id, firstTwo(b, id)) }},
		{"an integer, and no float", func(b builder, id, _, _ reg) reg { return b.SqrtFloat(b.VGPR(), id) }},
		{"extended with zeros", func(b builder, _, _, minusOne reg) reg { return b.MinU(b.VGPRs(2), minusOne, num(5)).At(0) }},
		{"sign is not known", func(b builder, _, ten, minusOne reg) reg { return b.Mov(b.VGPRs(2), b.Add(ten, ten, minusOne)).At(1) }},
		{"Convert both", func(b builder, _, ten, minusOne reg) reg { return b.MulHi(b.VGPR(), ten, minusOne) }},
		{"no signed number of 32 bits", func(b builder, id, _, _ reg) reg { return asNumber(b, b.Compare(id, jit.Lt, operand.Int(3e9))) }},
		{"no signed number of 32 bits", func(b builder, id, _, _ reg) reg { return b.Min(id, id, operand.Int(3e9)) }},
		{"fewer than the 64 bits", func(b builder, id, _, _ reg) reg { return b.Or(b.VGPRs(2), id, operand.F32(1)).At(0) }},
		{"low bits of its offset", func(b builder, _, _, _ reg) reg { return b.S_LOAD_DWORD(b.SGPR(), b.KernargPointer(), num(2)) }},
		{"no multiple of 4", func(b builder, id, _, _ reg) reg { return b.Load(id, b.LDS(64, 4).Index(id, 8).Plus(2)) }},

		{"read before anything has written it", func(b builder, _, _, _ reg) reg {
			sum := b.VGPR()
			twice(b, func() { b.Mov(sum, b.Add(b.VGPR(), sum, num(1))) })
			return sum
		}},
		{"read before anything has written it", func(b builder, id, _, _ reg) reg {
			pair := b.VGPRs(2)
			b.Mov(pair.At(0), id)
			return b.ShrU(pair, pair, num(1)).At(0)
		}},
	} {
		for _, target := range []isa.Target{isa.GFX900, isa.GFX1201} {
			var placed *jit.Error
			if got, err := c.code.run(t, target); !errors.As(err, &placed) || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), "lanes_test.go:") {
				t.Errorf("%v: got %v, %v; want %q", target, got, err, c.want)
			}
		}
	}
}

func TestTheEmulatorKnowsWhatHasNoValue(t *testing.T) {
	type reg = operand.Any
	// dirty leaves a value in the registers that the next ones get.
	dirty := func(b *jit.Builder, id reg) { b.Store(b.LDS(64, 16).Index(id, 16), b.Mov(b.VGPRs(4), num(1))) }
	for name, code := range map[string]snippet{
		"written by only some lanes": func(b *jit.Builder, id, _, _ reg) reg {
			dirty(b, id)
			x := b.VGPR()
			b.If(firstTwo(b, id), func() { b.Mov(x, num(7)) })
			return x
		},
		"a scalar constant that only some lanes were given": func(b *jit.Builder, id, _, _ reg) reg {
			x := b.SGPR()
			b.If(firstTwo(b, id), func() { b.Mov(x, num(7)) })
			return x
		},
		"a scalar written in a branch that is not taken": func(b *jit.Builder, _, ten, _ reg) reg {
			x := b.SGPR()
			b.If(b.Compare(ten, jit.Eq, num(0)), func() { b.Mov(x, num(7)) })
			return x
		},
		"the other half of a fresh result": func(b *jit.Builder, id, _, _ reg) reg {
			dirty(b, id)
			return b.V_CVT_F16_F32(b.VGPR(), operand.F32(1))
		},
		"the lanes that DPP leaves out": func(b *jit.Builder, id, _, _ reg) reg {
			dirty(b, id)
			x := b.VGPR()
			b.Emit(encoding.DPP16{Op: isa.V_MOV_B32, Dst: x, Src0: b.Add(b.VGPR(), id, id), Ctrl: encoding.RowShr(1)})
			return x
		},
	} {
		if got, err := code.run(t, isa.GFX1100); !errors.Is(err, emulator.ErrUninitialized) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestTheEmulatorRefusesAnOddBaseOfAScalarLoad(t *testing.T) {
	got, err := snippet(func(b *jit.Builder, _, _, _ operand.Any) operand.Any {
		return b.Load(b.SGPR(), jit.Constant.At(b.Add(b.SGPRs(2), b.KernargPointer(), num(1))))
	}).run(t, isa.GFX900)
	if !errors.Is(err, emulator.ErrMisaligned) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnOutputModifierWorksOrIsRefused(t *testing.T) {
	code := snippet(func(b *jit.Builder, _, _, _ operand.Any) operand.Any {
		return b.V_ADD_F32(b.VGPR(), operand.F32(1), operand.F32(2), jit.OMod(encoding.OModMul2))
	})
	if got, err := code.run(t, isa.GFX1201); err != nil || got[0] != int32(math.Float32bits(6)) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := code.run(t, isa.GFX1100); err == nil || !strings.Contains(err.Error(), "multiply instead") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestARegisterIsLiveFromItsFirstHalf(t *testing.T) {
	b := newBuilder(isa.GFX1100)
	id, tile := b.WorkitemID(jit.X), b.LDS(1024, 4)
	x := b.V_CVT_F32_U32(b.VGPR(), id)
	b.ForU(b.SGPR(), num(0), num(2), num(1), func() {
		for range 260 {
			pair := b.V_FMA_MIXLO_F16(b.VGPR(), x, operand.F32(1), operand.F32(0))
			b.Store(tile.Index(id, 4), b.V_FMA_MIXHI_F16(pair, x, operand.F32(2), operand.F32(0)))
		}
	})
	if k := build(t, b); k.Stats.VGPRs > 4 {
		t.Errorf("it takes %d VGPRs", k.Stats.VGPRs)
	}
}

func TestAFaultNamesTheFirstUseOfAnUnsetRegister(t *testing.T) {
	type reg = operand.Any
	for _, uses := range []int{0, 1} {
		_, err := snippet(func(b *jit.Builder, id, _, _ reg) reg {
			x := reg(b.VGPR())
			b.SetPosition("first", 7)
			b.If(firstTwo(b, id), func() { b.Mov(x, num(7)) })
			if b.SetPosition("later", 9); uses > 0 {
				x = b.Add(b.VGPR(), x, id)
			}
			return x
		}).run(t, isa.GFX1100)
		if !errors.Is(err, emulator.ErrUninitialized) || !strings.Contains(err.Error(), "the register that is first used at first:7") {
			t.Errorf("after %d uses: got %v", uses, err)
		}
	}
}
