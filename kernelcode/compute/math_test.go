package compute_test

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/compute"
	"github.com/amdgpu/amdgpu/kernelcode/compute/internal/exact"
	"github.com/amdgpu/amdgpu/kernelcode/emulator"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

var inputs = flag.Int("inputs", 2000, "how many random inputs each function gets")

// scaled is a number times a power of two.
type scaled struct {
	exact.Number
	exponent int
}

func plain(f func(exact.Number) exact.Number) func(x, _ float64) scaled {
	return func(x, _ float64) scaled { return scaled{Number: f(exact.Of(x))} }
}

func scaledBy(x exact.Number, n int) scaled { return scaled{x, n} }

// A function has Go's for its special values, and a reference for the others. The bound is OpenCL's, less one unit
// where the hardware's own approximation has a part in the result.
var functions = []struct {
	name      string
	method    func(x, y value) value
	inGo      func(x, y float64) float64
	reference func(x, y float64) scaled
	bounds    [2]float64
}{
	{"exp", one(value.Exp), ofOne(math.Exp), func(x, _ float64) scaled { return scaledBy(exact.Exp(exact.Of(x))) }, [2]float64{2, 3}},
	{"exp2", one(value.Exp2), ofOne(math.Exp2), func(x, _ float64) scaled { return scaledBy(exact.Exp2(exact.Of(x))) }, [2]float64{2, 3}},
	{"log", one(value.Log), ofOne(math.Log), plain(exact.Log), [2]float64{1.6, 3}},
	{"log2", one(value.Log2), ofOne(math.Log2), plain(exact.Log2), [2]float64{2, 3}},
	{"pow", value.Pow, math.Pow, func(x, y float64) scaled {
		power, n := exact.Exp(exact.Log(exact.Of(math.Abs(x))).Mul(exact.Of(y)))
		if x < 0 && math.Mod(y, 2) != 0 {
			power = power.Neg()
		}
		return scaled{power, n}
	}, [2]float64{15, 16}},
	{"sin", one(value.Sin), ofOne(math.Sin), plain(func(x exact.Number) exact.Number { return exact.Sin(x, 0) }), [2]float64{4, 4}},
	{"cos", one(value.Cos), ofOne(math.Cos), plain(func(x exact.Number) exact.Number { return exact.Sin(x, 1) }), [2]float64{4, 4}},
	{"tanh", one(value.Tanh), ofOne(math.Tanh), plain(func(x exact.Number) exact.Number { return exact.Tanh(within(x, 40)) }), [2]float64{3, 5}},
	{"erf", one(value.Erf), ofOne(math.Erf), plain(func(x exact.Number) exact.Number { return exact.Erf(within(x, 8)) }), [2]float64{15, 16}},
	{"sqrt", one(value.Sqrt), ofOne(math.Sqrt), func(x, _ float64) scaled { return scaledBy(root(x)) }, [2]float64{0.5, 0.5}},
	{"rsqrt", one(value.Rsqrt), ofOne(func(x float64) float64 { return 1 / math.Sqrt(x) }), func(x, _ float64) scaled {
		y, n := root(x)
		return scaled{exact.Of(1).Div(y), -n}
	}, [2]float64{1, 2}},
}

func one(m func(value) value) func(x, _ value) value { return func(x, _ value) value { return m(x) } }

func ofOne(f func(float64) float64) func(x, _ float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

func within(x exact.Number, limit float64) exact.Number {
	return exact.Of(max(min(x.High, limit), -limit))
}

func root(x float64) (exact.Number, int) {
	m, n := math.Frexp(x)
	return exact.Of(math.Ldexp(m, n&1)).Sqrt(), n >> 1
}

// arguments returns each pair of special values, and random ones: any bits, moderate numbers, neighbours of 1 and of
// multiples of π/2, and powers whose results span the range.
func arguments(t compute.Type, n int) (xs, ys []float64) {
	largest, least := t.Float(t.Bits(math.Inf(1))-1), t.Float(1)
	special := []float64{math.NaN(), 6381956970095103 * 0x1p797, 16367173 * 0x1p72} // the nearest to a multiple of π/2, of each type
	for _, x := range []float64{0, least, 0x1p-126, 0.5, 0.625, 1, 2, 3, math.Pi, 88.75, 104, 709.9, 745.2, 0x1p16, 0x1p30, 0x1p945, largest, math.Inf(1)} {
		special = append(special, x, -x)
	}
	add := func(x, y float64) { xs, ys = append(xs, t.Float(t.Bits(x))), append(ys, t.Float(t.Bits(y))) }
	for _, x := range special {
		for _, y := range special {
			add(x, y)
		}
	}
	r := rand.New(rand.NewPCG(1, uint64(t)))
	for range n {
		x := [...]float64{
			t.Float(r.Uint64()), math.Abs(t.Float(r.Uint64())), 3 * r.NormFloat64(), 2 * r.Float64(), (2*r.Float64() - 1) * 1.5 * math.Log(largest),
			1 + math.Ldexp(r.NormFloat64(), -r.IntN(30)), math.Pi / 2 * float64(r.Int64N(1<<r.IntN(40))), math.Ldexp(r.Float64(), r.IntN(80)-40),
		}[r.IntN(8)]
		y := (2*r.Float64() - 1) * 1.2 * math.Log(largest) / math.Log(math.Abs(x))
		add(x, [...]float64{y, math.Round(y), r.NormFloat64()}[r.IntN(3)])
	}
	return xs, ys
}

// apply returns the results of a method.
func apply(tb *testing.T, target isa.Target, t compute.Type, method func(x, y value) value, xs, ys []float64) []float64 {
	kernel := build(tb, jit.Config{Target: target}, func(k builder) {
		x, y, i := k.Buffer("x", compute.F64), k.Buffer("y", compute.F64), k.GlobalID(compute.X)
		k.Store(x, i, method(x.Load(i).To(t), y.Load(i).To(t)).To(compute.F64))
	})
	var gpu emulator.Device
	results := emulator.Upload(&gpu, xs)
	run(tb, kernel, &gpu, len(xs), results, emulator.Upload(&gpu, ys))
	return emulator.Download[float64](results)
}

// unitsOff returns the error in units of the last place. An infinity stands for the first number that is too large.
func unitsOff(t compute.Type, got float64, want scaled) float64 {
	least, largest := t.Float(1), t.Float(t.Bits(math.Inf(1))-1)
	places := -math.Ilogb(t.Float(t.Bits(1)+1) - 1)
	exponent := math.Ilogb(want.High) + want.exponent
	if math.IsInf(got, 0) {
		if exponent > math.Ilogb(largest) && math.Signbit(got) == math.Signbit(want.High) {
			return 0
		}
		return 1 + unitsOff(t, math.Copysign(largest, got), want)
	}
	unit := max(exponent-places, math.Ilogb(least))
	return math.Abs(want.Ldexp(want.exponent - unit).Sub(exact.Of(math.Ldexp(got, -unit))).High)
}

func TestFunctionsAreWithinTheirBounds(t *testing.T) {
	for precision, typ := range []compute.Type{compute.F32, compute.F64} {
		xs, ys := arguments(typ, *inputs)
		for i, f := range functions {
			worst, at := 0.0, 0
			for j, got := range apply(t, targets()[(2*i+precision)%len(targets())], typ, f.method, xs, ys) {
				x, y, off := xs[j], ys[j], 0.0
				want := f.inGo(x, y)
				isSpecial := func(x float64) bool { return x == 0 || math.IsNaN(x) || math.IsInf(x, 0) }
				switch {
				case !isSpecial(x) && !math.IsNaN(want) && (f.name != "pow" || !isSpecial(y) && math.Abs(y*math.Log(math.Abs(x))) < 2000 && math.Abs(x) != 1) &&
					(f.name[0] != 'e' || f.name == "erf" || math.Abs(x) < 2000) && (f.name[0] != 'l' || x != 1):
					off = unitsOff(typ, got, f.reference(x, y))
				case math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)):
					off = math.Inf(1)
				}
				if !(off <= worst) && !math.IsNaN(worst) {
					worst, at = off, j
				}
			}
			if t.Logf("%s of %v: %.2f", f.name, typ, worst); !(worst <= f.bounds[precision]) {
				t.Errorf("%s of the %v %v (and %v) is %.2f units off", f.name, typ, xs[at], ys[at], worst)
			}
		}
	}
}

func TestFunctionsAreTheSameOnEveryTarget(t *testing.T) {
	all := func(x, y value) value {
		sum := x.Sub(x)
		for _, f := range functions {
			sum = sum.Add(f.method(x, y))
		}
		return sum
	}
	xs, ys := []float64{0.1, 0.7, 1.3, 2.9, 11}, []float64{3, -2, 0.5, 1.25, -0.1}
	for _, typ := range floatTypes {
		want := apply(t, isa.GFX900, typ, all, xs, ys)
		for _, target := range targets()[int(typ)%2:] {
			if got := apply(t, target, typ, all, xs, ys); !slices.Equal(got, want) {
				t.Errorf("%v on %v: got %v, want %v", typ, target, got, want)
			}
		}
	}
}

func TestFastFormsAreClose(t *testing.T) {
	const x, y = 7, 1.5
	for name, c := range map[string]struct {
		method func(x, y value) value
		want   float64
	}{
		"exp": {one(value.FastExp), math.Exp(x)}, "exp2": {one(value.FastExp2), 128}, "log": {one(value.FastLog), math.Log(x)},
		"log2": {one(value.FastLog2), math.Log2(x)}, "sin": {one(value.FastSin), math.Sin(x)}, "cos": {one(value.FastCos), math.Cos(x)},
		"sqrt": {one(value.FastSqrt), math.Sqrt(x)}, "rsqrt": {one(value.FastRsqrt), 1 / math.Sqrt(x)},
		"pow": {value.FastPow, math.Pow(x, y)}, "div": {value.FastDiv, x / y},
	} {
		if got := apply(t, isa.GFX803, compute.F32, c.method, []float64{x}, []float64{y})[0]; !(math.Abs(got/c.want-1) < 1e-5) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestReferenceAgreesWithGo(t *testing.T) {
	for _, f := range functions {
		for _, x := range []float64{0.001, 0.3, 1.7, 5, 33} {
			if off := unitsOff(compute.F64, f.inGo(x, 2.5), f.reference(x, 2.5)); !(off < 4) {
				t.Errorf("%s of %v is %v units from Go's", f.name, x, off)
			}
		}
	}
	for want, got := range map[string]exact.Number{
		"0.693147180559945309417232121458176568": exact.Log(exact.Of(2)), "0.841470984807896506652502321630298999": exact.Sin(exact.Of(1), 0),
		"0.842700792949714869341220635082609259": exact.Erf(exact.Of(1)), "0.761594155955764888119458282604793590": exact.Tanh(exact.Of(1)),
	} {
		x, _, _ := big.ParseFloat(want, 10, 200, big.ToNearestEven)
		if miss, _ := x.Sub(x, got.Big()).Float64(); math.Abs(miss) > 1e-30 {
			t.Errorf("%s is missed by %v", want, miss)
		}
	}
}

func TestNarrowFloatsOnTheHost(t *testing.T) {
	for typ, largest := range map[compute.Type]float64{
		compute.F16: 65504, compute.BF16: 0x1.fep127, compute.F8E4M3: 448, compute.F8E5M2: 57344, compute.F8E4M3FNUZ: 240, compute.F8E5M2FNUZ: 57344,
	} {
		sign := uint64(1) << (widthOf(typ) - 1)
		for bits := uint64(0); typ.Float(bits) < largest; bits++ {
			x, next := typ.Float(bits), typ.Float(bits+1)
			middle := (x + next) / 2
			got := [...]uint64{typ.Bits(x), typ.Bits(-next), typ.Bits(middle), typ.Bits(math.Nextafter(middle, 0)), typ.Bits(math.Nextafter(middle, next))}
			if want := [...]uint64{bits, sign | (bits + 1), bits + bits%2, bits, bits + 1}; got != want || next > largest {
				t.Fatalf("%v from %v to %v: got %x, want %x", typ, x, next, got, want)
			}
		}
		if past := typ.Float(typ.Bits(2 * largest)); !math.IsNaN(typ.Float(typ.Bits(math.NaN()))) || (past == largest) != (typ.Size() == 1) {
			t.Errorf("%v: twice the largest number gives %v", typ, past)
		}
	}
}

func TestNarrowFloatsConvertAsOnTheHost(t *testing.T) {
	for i, typ := range slices.Concat(byteFloats, floatTypes[:2]) {
		xs := []float64{math.Inf(1), math.Inf(-1), math.NaN(), 1e300, -1e-300}
		for bits := uint64(0); bits < 1<<widthOf(typ); bits += max(1, 251*uint64(typ.Size()-1)) {
			middle := (typ.Float(bits) + typ.Float(bits+1)) / 2
			xs = append(xs, typ.Float(bits), middle, math.Nextafter(middle, 0), middle*(1+0x1p-40))
		}
		for _, target := range []isa.Target{targets()[i], isa.GFX942, isa.GFX950, isa.GFX1201} {
			for j, got := range apply(t, target, typ, func(x, _ value) value { return x }, xs, xs) {
				if want := typ.Float(typ.Bits(xs[j])); math.Float64bits(got) != math.Float64bits(want) && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Fatalf("%v as %v on %v: got %v, want %v", xs[j], typ, target, got, want)
				}
			}
		}
	}
}
