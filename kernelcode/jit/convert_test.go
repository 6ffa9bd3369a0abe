package jit_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

var numberTypes = []jit.Type{jit.I8, jit.U8, jit.I16, jit.U16, jit.I32, jit.U32, jit.I64, jit.U64, jit.F16, jit.F32, jit.F64}

func isSigned(t jit.Type) bool { return t.String()[0] == 'i' }

func registersOf(t jit.Type) int { return (t.Size() + 3) / 4 }

// wrapped returns the low bits of n as the registers of an integer type hold them.
func wrapped(t jit.Type, n uint64) uint64 {
	if spare := 64 - 8*t.Size(); isSigned(t) {
		n = uint64(int64(n<<spare) >> spare)
	} else {
		n = n << spare >> spare
	}
	return n & (1<<(32*registersOf(t)) - 1)
}

// valueOf returns the number that bits stand for, or nil for a NaN.
func valueOf(t jit.Type, bits uint64) *big.Float {
	f := math.Float64frombits(bits)
	switch spare := 64 - 8*t.Size(); {
	case isSigned(t):
		return new(big.Float).SetInt64(int64(bits<<spare) >> spare)
	case t < jit.F16:
		return new(big.Float).SetUint64(wrapped(t, bits))
	case t == jit.F32:
		f = float64(math.Float32frombits(uint32(bits)))
	case t == jit.F16:
		exponent, fraction := int(bits>>10&31), float64(bits&1023)
		if f = math.Ldexp(fraction+float64(1024*min(exponent, 1)), max(exponent, 1)-25); exponent == 31 {
			f = math.Inf(1) * (1 - min(fraction, 1))
		}
		f = math.Copysign(f, float64(int16(bits)))
	}
	if math.IsNaN(f) {
		return nil
	}
	return big.NewFloat(f)
}

// converted returns the bits of the result. Those of a NaN are not fixed.
func converted(to, from jit.Type, bits uint64) (result uint64, isNaN bool) {
	x := valueOf(from, bits)
	switch {
	case x == nil:
		return 0, to >= jit.F16
	case to == jit.F32:
		f, _ := x.Float32()
		return uint64(math.Float32bits(f)), false
	case to == jit.F64:
		f, _ := x.Float64()
		return math.Float64bits(f), false
	case to == jit.F16:
		f, _ := x.Float64()
		_, exponent := math.Frexp(min(math.Abs(f), 65536))
		step := max(exponent-11, -24)
		if f != 0 {
			result = uint64((step+24)<<10) + uint64(math.RoundToEven(math.Ldexp(min(math.Abs(f), 65536), -step)))
		}
		return result | math.Float64bits(f)>>63<<15, false
	}
	n, _ := x.Int64()
	u, _ := x.Uint64()
	switch most := uint64(math.MaxUint64) >> (64 - 8*to.Size()); {
	case from < jit.F16 && isSigned(from):
		u = uint64(n)
	case from < jit.F16:
	case isSigned(to):
		u = uint64(max(min(n, int64(most>>1)), -int64(most>>1)-1))
	default:
		u = min(u, most)
	}
	return wrapped(to, u), false
}

// hardToConvert returns bits that are often near a tie of some precision, or near the end of some range.
func hardToConvert(random *rand.Rand, t jit.Type) uint64 {
	n := awkward(random)
	if random.IntN(3) == 0 {
		n = (1<<63|1<<[...]int{52, 39, 10}[random.IntN(3)])>>random.IntN(8) + uint64(random.IntN(3)) - 1
	}
	if t < jit.F32 || random.IntN(8) == 0 {
		return n * uint64(1-2*random.IntN(2))
	}
	f := math.Ldexp(float64(n), -random.IntN(2)*random.IntN(90))
	if random.IntN(12) == 0 {
		f = [...]float64{math.NaN(), math.Inf(1), 0x1p63, 0x1p64, 65520}[random.IntN(5)]
	}
	if f *= float64(1 - 2*random.IntN(2)); t == jit.F32 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f) + uint64(random.IntN(3)) - 1
}

func TestConvertBetweenAllTypes(t *testing.T) {
	const n = 256
	onEachTarget(t, func(t *testing.T, target isa.Target) {
		random := rand.New(rand.NewPCG(uint64(target), 2))
		for _, from := range numberTypes {
			b := newBuilder(target)
			in, out, i := b.Buffer("in"), b.Buffer("out"), b.GlobalID(jit.X)
			x := b.Load(b.VGPRs(registersOf(from)), in.Index(i, 8))
			for column, to := range numberTypes {
				b.Store(out.Index(i, 8).Plus(8*n*column), b.Convert(to, b.VGPRs(registersOf(to)), from, x))
			}
			k, inputs, got := build(t, b), make([]uint64, n), make([]uint64, n*len(numberTypes))
			for i := range inputs {
				inputs[i] = hardToConvert(random, from)
			}
			run(t, k, n, inputs, got)
			for i, result := range got {
				to, input := numberTypes[i/n], inputs[i%n]
				if want, isNaN := converted(to, from, input); isNaN && valueOf(to, result) != nil || !isNaN && result != want {
					t.Fatalf("%v %#x as %v is %#x, want %#x", from, input, to, result, want)
				}
			}
		}
	})
}

func TestConvertIntegersFromEverySortOfOperand(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target isa.Target) {
		random, b := rand.New(rand.NewPCG(uint64(target), 3)), newBuilder(target)
		out := b.Buffer("out")
		var want []uint64
		for len(want) < 200 {
			from, to, uniform := numberTypes[random.IntN(8)], numberTypes[random.IntN(11)], random.IntN(2) == 0
			x, bits := holding(b, random, awkward(random), registersOf(from), uniform)
			dst := operand.Any(b.VGPRs(registersOf(to)))
			switch {
			case x.IsReg() && x.Count() != registersOf(from):
				continue
			case uniform && to < jit.F16:
				dst = b.SGPRs(registersOf(to))
			case x.Kind() == operand.KindVGPR && x.Count() == dst.Count():
				dst = x
			}
			b.Store(out.Plus(8*len(want)), b.Convert(to, dst, from, x))
			result, _ := converted(to, from, bits)
			want = append(want, result)
		}
		k, got := build(t, b), make([]uint64, len(want))
		run(t, k, 1, got)
		wantEqual(t, k, got, want)
	})
}
