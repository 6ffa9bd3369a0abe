package compute_test

import (
	"math"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

func TestBoundedBuffersCheckEachIndex(t *testing.T) {
	for _, target := range targets() {
		kernel := build(t, jit.Config{Target: target}, func(k builder) {
			in, out, n := k.Buffer("in", compute.U16), k.Buffer("out", compute.U16.Vector(4)), k.Arg("n", compute.I32)
			in, out = in.Bounded(n), out.Bounded(n.Add(num(1)))
			i := k.GlobalID(compute.X).To(compute.I32)
			far := in.Load(i.Add(num(math.MinInt32))).Add(in.Load(i.To(compute.U64).Add(compute.Int(1 << 32)))) // as bytes they would wrap
			pair := in.LoadVector(i.Sub(num(1)), 2)
			k.Store(out.Where(i.Ne(num(1))), i, k.Vector(pair.At(0), pair.At(1), far, in.Where(i.Eq(num(0))).Load(i)))
		})
		var gpu emulator.Device
		out := emulator.Upload(&gpu, slices.Repeat([]uint16{9}, 20))
		run(t, kernel, &gpu, 8, emulator.Upload(&gpu, []uint16{1, 2, 3, 4, 5}), out, 3)
		if got, want := emulator.Download[uint16](out), []uint16{0, 1, 0, 1, 9, 9, 9, 9, 2, 3, 0, 0, 3, 0, 0, 0, 9, 9, 9, 9}; !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", target, got, want)
		}
	}
}

func TestAtomicsFollowTheType(t *testing.T) {
	const items = 100
	for _, target := range targets() {
		kernel := build(t, jit.Config{Target: target, WorkgroupSize: [3]int{128}}, func(k builder) {
			out, id, shared := k.Buffer("out", compute.U32), k.GlobalID(compute.X), k.LDS(compute.U64, 1)
			k.If(id.Eq(num(0)), func() { k.Store(shared, num(0), num(0)) })
			k.BarrierLDS()
			ticket := k.Atomic(jit.AtomicAdd, shared, num(0), num(1)).To(compute.U32)
			k.Atomic(jit.AtomicAdd, out, num(0), ticket)
			k.Atomic(jit.AtomicMax, out, num(1), id.Sub(num(1)))
			k.Atomic(jit.AtomicMin, out.As(compute.I32), num(2), id.To(compute.I32).Sub(num(5)))
			k.Atomic(jit.AtomicAdd, out.As(compute.F32), num(3), compute.Float(0.5))
			k.Atomic(jit.AtomicAdd, out.Where(k.CompareSwap(out, num(4), num(0), num(7)).Eq(num(0))), num(5), num(1))
			k.Atomic(jit.AtomicAdd, out.From(num(6)).Bounded(num(1)), id, num(3))
			k.Barrier()
			k.If(id.Eq(num(0)), func() { k.Store(out.Coherent(jit.Device), num(7), shared.Load(num(0)).To(compute.U32)) })
		})
		var gpu emulator.Device
		out := emulator.Upload(&gpu, make([]int32, 8))
		run(t, kernel, &gpu, items, out)
		want := []int32{items * (items - 1) / 2, -1, -5, int32(compute.F32.Bits(items / 2)), 7, 1, 3, items}
		if got := emulator.Download[int32](out); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", target, got, want)
		}
	}
}

func TestTablesAndGathers(t *testing.T) {
	table := &jit.Data{Name: "squares", Bytes: []byte{0, 1, 4, 9, 16, 25, 36, 49}}
	wantEach(t, "a gather", jit.Config{Target: isa.GFX1201}, 8, func(k builder, id value) value {
		return k.Data(table, compute.U8).Load(k.Vector(id, num(2), num(7).Sub(id), num(0)))
	}, func(id int) int { return id*id | 4<<8 | (7-id)*(7-id)<<16 })
}

func TestIDsInThreeDimensions(t *testing.T) {
	grid, group := [3]int{11, 7, 5}, [3]int{8, 5, 3}
	for _, c := range []jit.Config{{Target: isa.GFX803}, {Target: isa.GFX1201}, {Target: isa.GFX942, WorkgroupSize: group}} {
		kernel := build(t, c, func(k builder) {
			at := k.GlobalID(compute.Z).Mul(k.GridSize(compute.Y)).Add(k.GlobalID(compute.Y)).Mul(k.GridSize(compute.X)).Add(k.GlobalID(compute.X))
			k.Store(k.Buffer("out", compute.U32), at, k.WaveID().Mul(num(c.Target.WaveSize())).Add(k.LaneID()))
		})
		var gpu emulator.Device
		out := gpu.Alloc(4 * 11 * 7 * 5)
		if _, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: grid, Group: group}, out); err != nil {
			t.Fatal(err)
		}
		for at, got := range emulator.Download[uint32](out) {
			x, y, z := at%11, at/11%7, at/77
			if want := x%8 + min(8, 11-x/8*8)*(y%5+min(5, 7-y/5*5)*(z%3)); int(got) != want {
				t.Fatalf("%v: work-item %d,%d,%d is number %d of its work-group, want %d", c.Target, x, y, z, got, want)
			}
		}
	}
}

func TestDotProducts(t *testing.T) {
	for _, target := range targets() {
		for typ, sum := range map[compute.Type]compute.Type{compute.F16: compute.F32, compute.I8: compute.I32, compute.U8: compute.U32} {
			sign := 1 - 2*int(truth(typ != compute.U8))
			wantEach(t, "Dot of "+typ.String(), jit.Config{Target: target}, 20, func(k builder, id value) value {
				x := id.To(typ)
				return k.Vector(x, num(2*sign), x, num(1), x).Dot(k.Vector(num(3), x, x, num(100), num(sign)), k.Const(sum, num(5))).To(compute.I32)
			}, func(id int) int { return 3*id + 3*sign*id + id*id + 105 })
		}
	}
}

func TestAnyInstructionIsWithinReach(t *testing.T) {
	for _, target := range []isa.Target{isa.GFX900, isa.GFX1100} {
		wantEach(t, "Instruction", jit.Config{Target: target}, 20, func(k builder, id value) value {
			x := id.To(compute.F32)
			middle := k.Instruction(isa.V_MED3_F32, compute.F32, x, k.Const(compute.F32, num(5)), k.Const(compute.F32, num(11)))
			return k.Instruction(isa.V_CMP_LG_F32, compute.Bool, middle, x).Select(middle.Neg(), middle).To(compute.I32)
		}, func(id int) int { return min(max(id, 5), 11) * (1 - 2*int(truth(id < 5 || id > 11))) })

		wantEach(t, "Inline", jit.Config{Target: target}, 20, func(k builder, id value) value {
			return k.Inline(compute.U32, func(b *jit.Builder, result operand.Any, args []operand.Any) {
				b.S_SLEEP(1)
				b.V_ADD_CO_U32(result, b.Mask(), b.V_NOT_B32(args[0], args[0]), args[1])
			}, id, id.Lt(num(3))).Add(id.Mul(num(2)))
		}, func(id int) int { return id - 1 + int(truth(id < 3)) })
	}
}

func TestManyLiveValuesAreSpilled(t *testing.T) {
	for _, c := range []struct {
		config         jit.Config
		n              int
		varies         bool
		agprs, scratch bool
	}{
		{jit.Config{Target: isa.GFX942}, 300, true, true, false},
		{jit.Config{Target: isa.GFX908, MaxVGPRs: 24}, 300, true, true, true},
		{jit.Config{Target: isa.GFX1100}, 300, true, false, true},
		{jit.Config{Target: isa.GFX1030}, 300, false, false, false},
		{jit.Config{Target: isa.GFX900}, 1500, true, false, true}, // past the reach of an offset
		{jit.Config{Target: isa.GFX1201, MaxVGPRs: 24}, 1100, true, false, true},
	} {
		f := func(k builder, id value) value {
			values := []value{k.WorkgroupID(compute.X)}
			if c.varies {
				values[0] = id
			}
			for i := range c.n {
				values = append(values, values[i].Mul(num(3)).Xor(num(i)))
			}
			sum := id
			for _, x := range slices.Backward(values) {
				sum = sum.Mul(num(5)).Add(x)
			}
			return sum
		}
		wantEach(t, "a long sum", c.config, 3, f, func(id int) int {
			values, sum := []int{id * int(truth(c.varies))}, id
			for i := range c.n {
				values = append(values, values[i]*3^i)
			}
			for _, x := range slices.Backward(values) {
				sum = sum*5 + x
			}
			return sum
		})
		s := build(t, c.config, func(k builder) { k.Store(k.Buffer("out", compute.U32), num(0), f(k, k.GlobalID(compute.X))) }).Stats
		if s.AGPRs > 0 != c.agprs || s.Scratch > 0 != c.scratch {
			t.Errorf("%d values on %v: %+v", c.n, c.config.Target, s)
		}
	}
}

// The lanes leave the inner loop at different times, and the address that it has stepped is used after it.
func TestAddressesThatFollowCounters(t *testing.T) {
	table := &jit.Data{Name: "table", Bytes: make([]byte, 1024)}
	for i := range 256 {
		table.Bytes[4*i] = byte(3 * i)
	}
	for _, target := range targets() {
		for _, counter := range []compute.Type{compute.U32, compute.I32} {
			wantEach(t, "sums of a table", jit.Config{Target: target}, 70, func(k builder, id value) value {
				words, sum := k.Data(table, compute.U32), k.Var(k.Const(compute.U32, num(0)))
				k.For(num(0), k.GridSize(compute.X).Shr(num(5)).To(counter), num(1), func(i value) {
					last := k.Var(k.Const(counter, num(0)))
					k.For(num(0), k.GridSize(compute.X).To(counter), num(1), func(j value) {
						k.Set(sum, sum.Get().Add(words.From(i).Load(j)))
						k.Set(last, j)
						k.If(j.Eq(id.To(counter)), k.Break)
					})
					k.Set(sum, sum.Get().Add(words.From(i).Load(last.Get())))
				})
				return sum.Get()
			}, func(id int) int { return 3*id*(id+1) + 3*(id+1) + 6*id + 3 })
		}
	}
}

func TestShiftedBytesAndHalves(t *testing.T) {
	const spread = 0x9e3779b1
	for _, target := range targets() {
		for _, field := range [][2]int{{0, 0xff}, {8, 0xff}, {16, 0xff}, {24, 0xff}, {0, 0xffff}, {8, 0xffff}, {16, 0xffff}} {
			wantEach(t, "a field", jit.Config{Target: target}, 8, func(_ builder, id value) value {
				return id.Mul(num(spread)).Shr(num(field[0])).And(num(field[1])).Shl(num(3))
			}, func(id int) int { return int(uint32(id*spread)) >> field[0] & field[1] << 3 })
		}
	}
}

// There are more of them than the lanes of all VGPRs could hold, and the first lane is not among those that use them.
func TestHundredsOfLiveScalars(t *testing.T) {
	for i, target := range targets() {
		count := 8 * target.WaveSize()
		if i%6 == 0 {
			count += 1100 // past the reach of an offset
		}
		wantEach(t, "a hash", jit.Config{Target: target, MaxVGPRs: 8 + i%2*16}, 3, func(k builder, id value) value {
			scalars, hash := []value{k.GridSize(compute.X)}, k.Var(id)
			for i := range count {
				scalars = append(scalars, scalars[i].Mul(scalars[0]).Add(num(i)))
			}
			k.For(num(0), id, num(1), func(value) {
				for _, x := range scalars {
					k.Set(hash, hash.Get().Mul(num(5)).Xor(x))
				}
			})
			return hash.Get()
		}, func(id int) int {
			hash := id
			for range id {
				for i, x := 0, 3; i <= count; i, x = i+1, x*3+i {
					hash = hash*5 ^ x
				}
			}
			return hash
		})
	}
}
