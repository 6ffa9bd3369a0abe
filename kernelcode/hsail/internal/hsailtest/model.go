package hsailtest

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strings"
)

// Modelled returns the operations that the oracle crashes on or gets wrong, and [Operation.Expect] knows:
// high products, rounding other than by default, flushing a narrowed result, and a few more.
func Modelled() []Operation {
	all := slices.Concat(
		family("mulhi", "u32 s32 u64 s64", "t t t"),
		family("mulhi_pp", "u8x4 s8x4 u16x2 s16x4 u32x2 s64x2", "t t t"),
		family("mul24hi", "u32", "t t t", u24), family("mad24hi", "u32", "t t t t", u24),
		family("mul24hi", "s32", "t t t", s24), family("mad24hi", "s32", "t t t t", s24),
		family("class_b1", "f16 f32 f64", "b1 t u32"), family(withFTZ("fract"), "f16", "t t"),
		family("cvt_s32", "b1", "s32 t"), family("cvt_s64", "b1", "s64 t"),
	)
	const floats, integers = "f16 f32 f64", "u8 s16 u32 s32 u64 s64"
	for r := range strings.FieldsSeq("near up down zero") {
		with := func(opcodes string) string { return strings.ReplaceAll(withFTZ(opcodes), " ", "_"+r+" ") }
		all = slices.Concat(all,
			family(with("add sub mul div"), floats, "t t t"), family(with("fma"), floats, "t t t t"), family(with("sqrt"), floats, "t t"),
			family(with("cvt"), "f32_f64", "f32 f64"), family(with("cvt"), "f16_f64", "f16 f64"), family(with("cvt"), "f16_f32", "f16 f32"))
		for float := range strings.FieldsSeq(floats) {
			all = append(all, family("cvt_"+r+"_"+float, integers, float+" t")...)
			for integer := range strings.FieldsSeq(integers) {
				all = append(all, family("cvt_"+r+"i_sat_"+integer+" cvt_ftz_"+r+"i_sat_"+integer, float, integer+" t")...)
			}
		}
	}
	return all
}

// Expect returns the output of a table of a modelled operation, in exact arithmetic.
func (o *Operation) Expect(input []byte) []byte {
	var output []byte
	for row := range slices.Chunk(input, (len(o.Types)-1)*SlotBytes) {
		var result [2]uint64
		bits, lanes := shape(o.Types[0])
		for lane := range lanes {
			var sources []uint64
			for slot := range slices.Chunk(row, SlotBytes) {
				sources = append(sources, binary.LittleEndian.Uint64(slot[lane*bits/64*8:])>>(lane*bits%64))
			}
			size := bits
			if lanes == 1 {
				size = max(bits, 32)
			}
			result[lane*bits/64] |= o.model(sources) & (1<<size - 1) << (lane * bits % 64)
		}
		output = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(output, result[0]), result[1])
	}
	return output
}

func integerOf(t string, v uint64) *big.Int {
	bits, _ := shape(t)
	if v <<= 64 - bits; t[0] == 's' {
		return big.NewInt(int64(v) >> (64 - bits))
	}
	return new(big.Int).SetUint64(v >> (64 - bits))
}

func lowBits(n *big.Int) uint64 {
	return new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}

func (o *Operation) model(s []uint64) uint64 {
	parts, to, from := strings.Split(o.Mnemonic, "_"), o.Types[0], o.Types[1]
	if strings.HasSuffix(parts[0], "hi") {
		a, b := integerOf(from, s[0]), integerOf(from, s[1])
		if strings.Contains(parts[0], "24") && from == "u32" {
			a, b = integerOf("u24", s[0]), integerOf("u24", s[1])
		} else if strings.Contains(parts[0], "24") {
			a, b = integerOf("s24", s[0]>>8), integerOf("s24", s[1]>>8)
		}
		bits, _ := shape(to)
		return lowBits(a.Rsh(a.Mul(a, b), uint(bits))) + append(s, 0)[2]
	}
	r := rounder{ftz: parts[1] == "ftz", mode: strings.TrimSuffix(parts[1], "i")}
	if r.ftz {
		r.mode = strings.TrimSuffix(parts[2], "i")
	}
	switch {
	case from == "b1":
		return -(s[0] & 1)
	case parts[0] == "class":
		return s[1] >> classOf(s[0], from) & 1
	case parts[0] == "fract":
		r.mode = "near"
		return r.fraction(r.fromBits(s[0], from), to)
	case from[0] != 'f':
		return r.toFloat(new(big.Float).SetInt(integerOf(from, s[0])), to)
	}
	x := make([]float64, 3)
	for i := range s {
		x[i] = r.fromBits(s[i], from)
	}
	if to[0] != 'f' {
		return r.toInteger(x[0], to)
	}
	return r.arithmetic(parts[0], x[0], x[1], x[2], to)
}

type rounder struct {
	mode string
	ftz  bool
}

// format returns the bits of a float's fraction, the exponent of its smallest normal number, and its infinity and sign.
func format(t string) (places, lowest int, infinity, sign uint64) {
	bits, _ := shape(t)
	places = map[int]int{16: 10, 32: 23, 64: 52}[bits]
	return places, 2 - 1<<(bits-places-2), 1<<(bits-1) - 1<<places, 1 << (bits - 1)
}

func (r rounder) fromBits(v uint64, t string) float64 {
	places, lowest, infinity, sign := format(t)
	magnitude, x := v&(sign-1), 0.0
	switch exponent := int(magnitude >> places); {
	case magnitude > infinity:
		return math.NaN()
	case magnitude == infinity:
		x = math.Inf(1)
	case exponent > 0:
		x = math.Ldexp(float64(magnitude&(1<<places-1)|1<<places), lowest+exponent-1-places)
	case !r.ftz:
		x = math.Ldexp(float64(magnitude), lowest-places)
	}
	if v&sign != 0 {
		return -x
	}
	return x
}

func (r rounder) goesAway(x *big.Float) bool {
	return r.mode == "up" && !x.Signbit() || r.mode == "down" && x.Signbit()
}

// whole returns the magnitude of x, rounded to an integer.
func (r rounder) whole(x *big.Float) *big.Int {
	magnitude := new(big.Float).Abs(x)
	n, _ := magnitude.Int(nil)
	rest := magnitude.Sub(magnitude, new(big.Float).SetInt(n))
	if half := rest.Cmp(big.NewFloat(0.5)); r.goesAway(x) && rest.Sign() > 0 || r.mode == "near" && half+int(n.Bit(0)) > 0 {
		n.Add(n, big.NewInt(1))
	}
	return n
}

func (r rounder) toFloat(x *big.Float, t string) uint64 {
	places, lowest, infinity, sign := format(t)
	magnitude := infinity
	if x.Sign() == 0 {
		magnitude = 0
	} else if !x.IsInf() {
		exponent := min(max(x.MantExp(nil)-1, lowest), 2-lowest)
		if exponent < 2-lowest {
			magnitude = uint64(exponent-lowest)<<places + r.whole(new(big.Float).SetMantExp(x, places-exponent)).Uint64()
		} else if r.mode != "near" && !r.goesAway(x) {
			magnitude--
		}
	}
	if r.ftz && magnitude < 1<<places {
		magnitude = 0
	}
	if x.Signbit() {
		return magnitude | sign
	}
	return magnitude
}

func (r rounder) toInteger(x float64, t string) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	bits, _ := shape(t)
	least, most := integerOf(t, 0), integerOf(t, math.MaxUint64)
	if t[0] == 's' {
		least, most = integerOf(t, 1<<(bits-1)), integerOf(t, 1<<(bits-1)-1)
	}
	n := r.whole(big.NewFloat(min(max(x, -1e30), 1e30)))
	if x < 0 {
		n.Neg(n)
	}
	return lowBits(slices.MinFunc([]*big.Int{most, slices.MaxFunc([]*big.Int{least, n}, (*big.Int).Cmp)}, (*big.Int).Cmp))
}

func (r rounder) arithmetic(opcode string, a, b, c float64, t string) uint64 {
	const enough = 4400 // bits, for any sum of a product of doubles and a double
	switch opcode {
	case "add":
		b, c = 1, b
	case "sub":
		b, c = 1, -b
	case "mul":
		c = math.Copysign(0, a) * math.Copysign(1, b)
	case "cvt":
		b, c = 1, math.Copysign(0, a)
	}
	rough, z := math.FMA(a, b, c), new(big.Float).SetPrec(enough)
	switch opcode {
	case "div":
		rough = a / b
	case "sqrt":
		rough = math.Sqrt(a)
	}
	places, _, infinity, _ := format(t)
	switch x, y := new(big.Float), new(big.Float); {
	case math.IsNaN(rough):
		return infinity | 1<<(places-1)
	case math.IsInf(c, 0):
		z.SetFloat64(c)
	case opcode == "div":
		z.Quo(x.SetFloat64(a), y.SetFloat64(b))
	case opcode == "sqrt":
		// The second rounding makes an exact root exact.
		z.SetPrec(300).Sqrt(x.SetPrec(300).SetFloat64(a)).SetPrec(200)
	default:
		z.Add(x.SetPrec(enough).Mul(big.NewFloat(a), big.NewFloat(b)), y.SetFloat64(c))
		if z.Sign() == 0 && r.mode == "down" && x.Signbit() != y.Signbit() {
			z.Neg(z)
		}
	}
	return r.toFloat(z, t)
}

func (r rounder) fraction(x float64, t string) uint64 {
	if x == 0 || math.IsInf(x, 0) {
		return r.toFloat(big.NewFloat(math.Copysign(0, x)), t)
	}
	rest := r.arithmetic("sub", x, math.Floor(x), 0, t)
	if r.fromBits(rest, t) == 1 {
		rest--
	}
	return rest
}

// classOf returns the number of a float's bit in the operand of class.
func classOf(v uint64, t string) int {
	places, _, infinity, sign := format(t)
	magnitude := v & (sign - 1)
	if magnitude > infinity {
		return int(magnitude >> (places - 1) & 1)
	}
	rank := slices.IndexFunc([]uint64{0, 1<<places - 1, infinity - 1, infinity}, func(last uint64) bool { return magnitude <= last })
	if v&sign != 0 {
		return 5 - rank
	}
	return 6 + rank
}
