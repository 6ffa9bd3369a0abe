package compute_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// The last wave is partial, and the work-items that take no part have values of their own to keep.
const waveItems = 150

func takesPart(id int) bool { return id < waveItems && id%3 != 0 && id%32 < 27 }

func numberOf(id int) int { return id*37%101 - 50 }

// wantAmongSome checks a function of the work-items that take part, which get numberOf as an I32.
func wantAmongSome(t *testing.T, what string, target isa.Target, f func(k builder, id, x value) value, want func(id int) int) {
	t.Helper()
	wantEach(t, what, jit.Config{Target: target, WorkgroupSize: [3]int{128}}, waveItems, func(k builder, id value) value {
		x := id.Mul(num(37)).Rem(num(101)).To(compute.I32).Sub(num(50))
		result := k.Var(x)
		k.IfElse(id.Rem(num(3)).Ne(num(0)).And(id.Rem(num(32)).Lt(num(27))),
			func() { k.Set(result, f(k, id, x).To(compute.I32)) },
			func() { k.Set(result, x.Add(id.To(compute.I32))) })
		return result.Get()
	}, func(id int) int {
		if takesPart(id) {
			return want(id)
		}
		return numberOf(id) + id
	})
}

var reductions = map[jit.Reduction]func(a, b int) int{
	compute.Sum: func(a, b int) int { return a + b }, compute.Min: func(a, b int) int { return min(a, b) }, compute.Max: func(a, b int) int { return max(a, b) },
	compute.And: func(a, b int) int { return a & b }, compute.Or: func(a, b int) int { return a | b }, compute.Xor: func(a, b int) int { return a ^ b },
}

func reduce(r jit.Reduction, first, end int, counts func(id int) bool) (result int) {
	isFirst := true
	for id := first; id < end; id++ {
		if counts(id) && isFirst {
			result, isFirst = numberOf(id), false
		} else if counts(id) {
			result = reductions[r](result, numberOf(id))
		}
	}
	return result
}

func TestWavesReduceAndScanTheActiveLanes(t *testing.T) {
	for i, target := range targets() {
		lanes := target.WaveSize()
		for r := compute.Sum; r <= compute.Xor; r++ {
			types := []compute.Type{compute.I32, compute.I64, compute.I16, compute.F32, compute.F64, compute.F16}
			if r >= compute.And {
				types = types[:3]
			}
			for _, typ := range []compute.Type{types[(i+int(r))%len(types)], types[(i+int(r)+4)%len(types)]} {
				what := fmt.Sprintf("reduction %d of %v", r, typ)
				wantAmongSome(t, what, target, func(k builder, _, x value) value { return k.WaveReduce(r, x.To(typ)).Sub(k.WaveScan(r, x.To(typ))) }, func(id int) int {
					first := id / lanes * lanes
					return reduce(r, first, first+lanes, takesPart) - reduce(r, first, id+1, takesPart)
				})
			}
		}
	}
}

func TestGroupsReduceAndScan(t *testing.T) {
	const size, items = 200, 470
	for i, target := range targets() {
		r, typ := compute.Sum+jit.Reduction(i%3), []compute.Type{compute.I32, compute.F32, compute.I64, compute.F64}[i%4]
		wantEach(t, fmt.Sprintf("reduction %d of %v", r, typ), jit.Config{Target: target, WorkgroupSize: [3]int{size}}, items, func(k builder, id value) value {
			x := id.Mul(num(37)).Rem(num(101)).To(compute.I32).Sub(num(50)).To(typ)
			sum := k.Var(k.GroupScan(r, x))
			k.For(num(0), num(2), num(1), func(value) { k.Set(sum, sum.Get().Add(k.GroupReduce(r, x))) })
			return sum.Get().To(compute.I32)
		}, func(id int) int {
			first, exists := id/size*size, func(id int) bool { return id < items }
			return reduce(r, first, id+1, exists) + 2*reduce(r, first, first+size, exists)
		})
	}
}

func TestShufflesGiveZeroForALaneThatIsNotActive(t *testing.T) {
	for i, target := range targets() {
		lanes := target.WaveSize()
		from := func(id, lane int) int {
			if other := id/lanes*lanes + lane%lanes; takesPart(other) {
				return numberOf(other)
			}
			return 0
		}
		typ := []compute.Type{compute.I32, compute.F64, compute.I8}[i%3]
		wantAmongSome(t, "Shuffle", target, func(k builder, id, x value) value { return k.Shuffle(x.To(typ), id.Mul(num(7))) }, func(id int) int { return from(id, 7*id) })
		wantAmongSome(t, "a broadcast", target, func(k builder, _, x value) value {
			return k.Shuffle(x, num(70)).Mul(num(100)).Add(k.Shuffle(x, k.WorkgroupID(compute.X).Add(num(67))))
		}, func(id int) int { return 100*from(id, 70) + from(id, 67+id/128) })
		masks := []int{1, 2, 3, 4, 7, 15, 16, lanes - 1, lanes / 2}
		wantAmongSome(t, "ShuffleXor", target, func(k builder, _, x value) value {
			sum := x
			for _, mask := range masks {
				sum = sum.Mul(num(3)).Add(k.ShuffleXor(x, mask))
			}
			return sum
		}, func(id int) int {
			sum := numberOf(id)
			for _, mask := range masks {
				sum = 3*sum + from(id, id^mask)
			}
			return sum
		})
		wantAmongSome(t, "Ballot and FirstLane", target, func(k builder, _, x value) value {
			return k.Ballot(x.Lt(num(0))).Shr(k.LaneID().To(compute.U64)).OnesCount().To(compute.I32).Add(k.FirstLane(x).Mul(num(100)))
		}, func(id int) (sum int) {
			for other := id/lanes*lanes + lanes - 1; other >= id/lanes*lanes; other-- {
				if takesPart(other) {
					sum = (sum%100+100)%100 + 100*numberOf(other) + int(truth(other >= id && numberOf(other) < 0))
				}
			}
			return sum
		})
	}
}

func TestLanesOfOneRoundLeaveALoopTogether(t *testing.T) {
	wantEach(t, "a sum before Break", jit.Config{Target: isa.GFX1100}, 32, func(k builder, id value) value {
		count := k.Var(id)
		k.For(num(0), num(8), num(1), func(i value) {
			k.If(id.Shr(num(2)).Eq(i), func() {
				k.Set(count, k.WaveReduce(compute.Sum, k.Const(compute.U32, num(1))))
				k.Break()
			})
		})
		return k.WaveReduce(compute.Sum, count.Get())
	}, func(int) int { return 32 * 4 })
}

func TestMatricesMultiply(t *testing.T) {
	const stride = 40
	a := func(row, k int) float64 { return float64((3*row+5*k)%7 - 3) }
	b := func(k, column int) float64 { return float64((k*column+k)%5-2) / 2 }
	for i, target := range targets() {
		for j, typ := range []compute.Type{compute.F16, compute.BF16, compute.F32} {
			depth, orderOfA, orderOfB := 16+(i+j)%2*16, compute.RowMajor+compute.Order((i+j)/2%2), compute.ColumnMajor-compute.Order((i+j)/3%2)
			kernel := build(t, jit.Config{Target: target, WorkgroupSize: [3]int{target.WaveSize()}, MaxVGPRs: 48 * (i % 2)}, func(k builder) {
				left, right, out := k.Buffer("a", typ), k.Buffer("b", typ), k.Buffer("out", compute.F32)
				if j == i%3 {
					left = left.Bounded(num(stride * stride))
				}
				sum := k.Var(out.LoadTile(num(1), num(stride)))
				k.For(num(0), num(2), num(1), func(value) {
					k.Set(sum, k.MulAdd(left.LoadA(num(0), num(stride), depth, orderOfA), right.LoadB(num(0), num(stride), depth, orderOfB), sum.Get().Mul(num(2))))
				})
				place := k.TileRows().Mul(num(100)).Add(k.TileColumns()).To(compute.F32)
				k.StoreTile(out, num(1), num(stride), sum.Get().Add(k.ReduceRows(compute.Max, place)).Add(place))
			})
			var gpu emulator.Device
			matrix := func(order compute.Order, element func(row, column int) float64) *emulator.Buffer {
				var data []byte
				for at := range stride * stride {
					x := element(at/stride, at%stride)
					if order == compute.ColumnMajor {
						x = element(at%stride, at/stride)
					}
					data = append(data, binary.LittleEndian.AppendUint64(nil, typ.Bits(x))[:typ.Size()]...)
				}
				return emulator.Upload(&gpu, data)
			}
			out := emulator.Upload(&gpu, slices.Repeat([]float32{1}, 16*stride))
			run(t, kernel, &gpu, target.WaveSize(), matrix(orderOfA, a), matrix(orderOfB, b), out)
			for at, got := range emulator.Download[float32](out) {
				row, column, want := at/stride, at%stride-1, 1.0
				if column >= 0 && column < 16 {
					want = float64(4 + 200*row + column + 15)
					for k := range depth {
						want += 3 * a(row, k) * b(k, column)
					}
				}
				if math.Abs(float64(got)-want) > 0.01 {
					t.Fatalf("%v on %v, depth %d: row %d, column %d is %v, want %v", typ, target, depth, row, column, got, want)
				}
			}
		}
	}
}

func TestMatricesTrapInAPartialWave(t *testing.T) {
	kernel := build(t, jit.Config{Target: isa.GFX942, WorkgroupSize: [3]int{64}}, func(k builder) {
		k.StoreTile(k.Buffer("out", compute.U32), num(0), num(16), k.TileRows())
	})
	var gpu emulator.Device
	if _, err := kernel.Emulate(t.Context(), &gpu, emulator.Launch{Grid: [3]int{40}}, gpu.Alloc(1024)); !errors.Is(err, emulator.ErrTrap) {
		t.Errorf("got %v", err)
	}
}
