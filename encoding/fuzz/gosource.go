package fuzz

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
)

// GoSource returns a Go expression for x: a keyed literal of the fields that are set, which needs the packages
// encoding, isa and operand. It leaves out [encoding.Spare], which no literal can give.
func GoSource(x encoding.Instruction) string {
	if x == nil {
		return "nil"
	}
	return goValue(reflect.ValueOf(x))
}

func goValue(v reflect.Value) string {
	if own, ok := v.Interface().(fmt.GoStringer); ok {
		return own.GoString()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() && !v.Field(i).IsZero() && field.Type != reflect.TypeFor[encoding.Spare]() {
				parts = append(parts, field.Name+": "+goValue(v.Field(i)))
			}
		}
	case reflect.Array:
		n := v.Len()
		for n > 0 && v.Index(n-1).IsZero() {
			n--
		}
		for i := range n {
			parts = append(parts, goValue(v.Index(i)))
		}
	default:
		if v.CanUint() {
			return strconv.FormatUint(v.Uint(), 10)
		}
		return fmt.Sprintf("%#v", v.Interface())
	}
	return v.Type().String() + "{" + strings.Join(parts, ", ") + "}"
}

// goSource returns statements that give the library a probe's input.
func goSource(p *probe) string {
	target, source := "isa."+strings.ToUpper(strings.ReplaceAll(p.target().String(), "-", "_")), ""
	if p.target() != p.target().Processor() || strings.HasSuffix(target, "GENERIC") {
		target, source = "target", fmt.Sprintf("target, _ := isa.ParseTarget(%q)\n", p.target())
	}
	x := p.raw.Instruction()
	if p.direction == Assembler {
		x, _ = asm.Parse(p.target(), p.text)
	}
	switch {
	case x != nil && isLiteral(x):
		return source + fmt.Sprintf("code, err := encoding.Encode(%s, %s)", target, GoSource(x))
	case p.direction == Assembler:
		return source + fmt.Sprintf("x, err := asm.Parse(%s, %q)", target, p.text)
	}
	if source += fmt.Sprintf("x, _, err := encoding.Decode(%s, %#v)", target, p.code); x != nil {
		source += " // " + GoSource(x) + ", with spare bits"
	}
	return source
}

// isLiteral reports whether a keyed literal can give all of x.
func isLiteral(x encoding.Instruction) bool {
	spare := reflect.ValueOf(x).FieldByName("Spare")
	return !spare.IsValid() || spare.IsZero()
}
