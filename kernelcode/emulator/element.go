package emulator

import (
	"math"

	"github.com/amdgpu/amdgpu/internal/core/layout"
)

// setElement is the inverse of element, for vector registers.
func (w *wave) setElement(f *field, lane, i, width int, v uint64) {
	if width == 32 {
		w.v[f.reg+i][lane] = uint32(v)
		return
	}
	at := i * width
	reg, mask := f.reg+at/32, lowBits(width)<<(at%32)
	v <<= at % 32
	if w.v[reg][lane] = insert(uint32(mask), uint32(v), w.v[reg][lane]); mask>>32 != 0 {
		w.v[reg+1][lane] = insert(uint32(mask>>32), uint32(v>>32), w.v[reg+1][lane])
	}
}

// element returns element i of an operand whose elements have the given width, in a lane.
func (w *wave) element(f *field, lane, i, width int) uint64 {
	if width == 32 && f.file == vectorFile {
		return uint64(w.v[f.reg+i][lane])
	}
	at := i * width
	v := uint64(w.word(f, at/32, lane))
	if at%32+width > 32 {
		v |= uint64(w.word(f, at/32+1, lane)) << 32
	}
	return v >> (at % 32) & lowBits(width)
}

// An elementKind is a type of the elements of dot products, matrices and conversions.
type elementKind struct {
	width           int
	isFloat, signed bool
	typ             layout.Type // of a float of 16 bits or more
	leastExponent   int32       // of a normal number
	decode          func(bits uint64) float64
	// encode rounds a float to nearest, and wraps an integer around. If saturate, a float that overflows is the largest.
	encode func(x float64, saturate bool) uint64
}

// kindOf returns the type of the elements of a format, or the zero type for none. signed decides for iu8 and iu4.
func kindOf(format layout.Format, signed bool) elementKind {
	switch format {
	case layout.FormatF64:
		return elementKind{
			width: 64, isFloat: true, typ: layout.F64,
			decode: math.Float64frombits, encode: func(x float64, _ bool) uint64 { return math.Float64bits(x) },
		}
	case layout.FormatF32:
		return floatKind(layout.F32, 32)
	case layout.FormatXF32:
		kind := floatKind(layout.F32, 32)
		kind.decode = func(bits uint64) float64 { return widen(layout.F32, uint32(bits)&^0x1fff) }
		return kind
	case layout.FormatF16:
		return floatKind(layout.F16, 16)
	case layout.FormatBF16:
		return floatKind(layout.BF16, 16)
	case layout.FormatI32:
		return integerKind(32, true)
	case layout.FormatI16, layout.FormatU16:
		return integerKind(16, format == layout.FormatI16)
	case layout.FormatI8, layout.FormatU8, layout.FormatIU8:
		return integerKind(8, format == layout.FormatI8 || format == layout.FormatIU8 && signed)
	case layout.FormatI4, layout.FormatU4, layout.FormatIU4:
		return integerKind(4, format == layout.FormatI4 || format == layout.FormatIU4 && signed)
	}
	if m, ok := miniFloats[format]; ok {
		return elementKind{width: m.width(), isFloat: true, leastExponent: int32(1 - m.bias), decode: m.decode, encode: m.encode}
	}
	return elementKind{}
}

func floatKind(typ layout.Type, width int) elementKind {
	return elementKind{
		width: width, isFloat: true, typ: typ, leastExponent: int32(math.Ilogb(smallestNormal(typ))),
		decode: func(bits uint64) float64 { return widen(typ, uint32(bits)) },
		encode: func(x float64, saturate bool) uint64 {
			if saturate && typ == layout.F32 && isFinite(x) {
				x = min(max(x, -math.MaxFloat32), math.MaxFloat32)
			}
			return uint64((&floatEnv{saturatesHalves: saturate}).narrow(typ, x))
		},
	}
}

func integerKind(width int, signed bool) elementKind {
	return elementKind{
		width: width, signed: signed,
		decode: func(bits uint64) float64 {
			if signed {
				return float64(signExtend(bits, width))
			}
			return float64(bits)
		},
		encode: func(x float64, _ bool) uint64 { return uint64(int64(x)) },
	}
}
