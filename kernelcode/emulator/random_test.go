package emulator_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var randomKernels = flag.Int("random", 10, "how many random kernels to compile")

// A generator writes C that has one meaning, given strictC.
type generator struct{ *rand.Rand }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

var (
	integerTypes = []string{"u8", "i8", "u16", "i16", "u32", "i32", "u32", "i32", "u64", "i64"}
	floatTypes   = []string{"f16", "f32", "f32", "f64"}
)

// expand replaces, in a pattern, I and F with expressions of integer and float types, X with one of typ, and T with typ.
// V is a vector of typ, and W one of any integer type.
func (g generator) expand(pattern, typ string, depth int) string {
	var b strings.Builder
	for i, part := range strings.Split(pattern, "$") {
		switch {
		case i == 0:
			b.WriteString(part)
			continue
		case part[0] == 'T':
			b.WriteString(typ)
		case part[0] == 'X':
			b.WriteString(g.expression(typ, depth-1))
		case part[0] == 'V':
			b.WriteString(g.vector(typ, depth-1))
		case part[0] == 'W':
			b.WriteString(g.vector(g.oneOf(integerTypes...), depth-1))
		case part[0] == 'I':
			b.WriteString(g.expression(g.oneOf(integerTypes...), depth-1))
		default:
			b.WriteString(g.expression(g.oneOf(floatTypes...), depth-1))
		}
		b.WriteString(part[1:])
	}
	return b.String()
}

func (g generator) expression(typ string, depth int) string {
	// The words of in[] are the same in every lane.
	word := g.oneOf("a", "b", "c", "a", "b", "c", "(a >> 16)", "(b >> 32)", fmt.Sprintf("in[%d]", g.IntN(3*items)))
	var pattern string
	switch isFloat, isLeaf := typ[0] == 'f', depth <= 0 || g.IntN(8) == 0; {
	case isLeaf && isFloat:
		bits := "AS($T, (u" + typ[1:] + ")" + word + ")"
		pattern = g.oneOf(bits, bits, bits, g.oneOf("0.5", "1", "-2", "4", "0.1", "-0.0", "1000"))
	case isLeaf:
		pattern = g.oneOf(word, word, word, "i", fmt.Sprint(g.IntN(80)-16), fmt.Sprintf("%#xul", g.Uint64()>>g.IntN(64)))
	case isFloat:
		pattern = g.oneOf("$X + $X", "$X - $X", "$X * $X", "$X * $X + $X", "$X / $X", "-$X", "(i32)$I", "$F", "$I & 1 ? $X : $X", "$F < $F ? $X : $X",
			"__builtin_elementwise_abs($X)", "__builtin_elementwise_floor($X)", "__builtin_elementwise_sqrt($X)", "(u8)$I",
			"({ $T x = $X, y = $X; __builtin_elementwise_"+g.oneOf("minnum", "maxnum")+"(($T)PLAIN(x), ($T)PLAIN(y)); })",
			"__builtin_fmaf($X, $X, $X)", "__builtin_fma($X, $X, $X)")
	default:
		pattern = g.oneOf("$X + $X", "$X - $X", "$X * $X", "$X * $X + $X", "$X & $X", "$X | $X", "$X ^ $X", "~$X", "$I", "(u64)$X << ($I & 63)",
			"$X >> ($I & (8 * sizeof($T) - 1))", fmt.Sprintf("(u32)$X >> %d & %d", g.IntN(32), 1<<g.IntN(17)-1), "$X / (($X & 0x3f3f3f3f3f) | 2)", "$X % (($X & 0x3f3f) | 2)",
			"$X "+g.oneOf("<", "==", ">=", "!=")+" $X ? $X : $X", "$F "+g.oneOf("<", "==", ">=", "!=")+" $F",
			"__builtin_elementwise_"+g.oneOf("min", "max", "add_sat", "sub_sat")+"($X, $X)", "__builtin_popcountl($I)",
			"({ f64 x = $F; TO($T, x, -1, 127); })", "({ $T x = $X; for (u32 k = $I & 3; k; k--) x = x * 3 + $X; x; })")
	}
	return "((" + typ + ")(" + g.expand(pattern, typ, depth) + "))"
}

// vector returns an expression of four elements, for packed math and the selection of halves and bytes.
func (g generator) vector(typ string, depth int) string {
	swizzle := "$V." + g.oneOf("xxyy", "yxwz", "yyzz", "wzyx", "xzyw", "wwww")
	var pattern string
	switch isFloat := typ[0] == 'f'; {
	case depth <= 0:
		loaded := fmt.Sprintf("((const VECTOR($T, 4) *)in)[%s]", g.oneOf("i % 128", "n % 128"))
		pattern = g.oneOf(loaded, loaded, loaded, "(VECTOR($T, 4)){$X, $X, $X, $X}", "$X", fmt.Sprintf("(VECTOR($T, 4)){%d, %d, 1, -2}", g.IntN(3), g.IntN(5)))
	case isFloat:
		pattern = g.oneOf(swizzle, "$V + $V", "$V - $V", "$V * $V", "$V * $V + $V", "-$V", "__builtin_elementwise_abs($V)",
			"__builtin_convertvector(__builtin_convertvector($W, VECTOR(i16, 4)), VECTOR($T, 4))")
	default:
		pattern = g.oneOf(swizzle, "$V + $V", "$V - $V", "$V * $V + $V", "$V ^ $V", "$V & ~$V", "$V << ($V & 7)", "$V >> ($V & 7)", "$V < $V",
			"__builtin_elementwise_"+g.oneOf("min", "max", "add_sat", "sub_sat")+"($V, $V)", "__builtin_convertvector($W, VECTOR($T, 4))")
	}
	return "((VECTOR(" + typ + ", 4))(" + g.expand(pattern, typ, depth) + "))"
}

func TestRandomKernels(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(*seedFlag, 2))}
	var source strings.Builder
	for k := range *randomKernels {
		fmt.Fprintf(&source, "KERNEL(random%d) {\n", k)
		for slot := range 4 {
			fmt.Fprintf(&source, "\to[%d] = %s;\n", slot, g.expand(g.oneOf("$I", "$I", "D($F)"), "", 4))
		}
		typ, bits := g.oneOf("u8", "i8", "u16", "i16", "i16", "u32", "f16", "f16", "f32"), ""
		if typ[0] == 'f' {
			bits = "D"
		}
		fmt.Fprintf(&source, "\tVECTOR(%s, 4) v = %s;\n\tfor (u32 k = 0; k < 4; k++) o[4 + k] = %s(v[k]);\n}\n", typ, g.vector(typ, 3), bits)
	}
	if compareWithNative(t, withHarness(t, source.String()), *seedFlag, builds(t, "gfx900 -O2,gfx1100 -O2", "gfx803 -O2,gfx900 -O2,gfx950 -O2,gfx1030 -O0,gfx1100 -O2,gfx1201 -O2")); t.Failed() {
		t.Log(source.String())
	}
}
