package object

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/amdgpu/amdgpu/isa"
)

// valueSink writes the values of a document in their order.
type valueSink interface {
	// beginMapping is followed by size keys, each with its value, and then by end.
	beginMapping(size int)
	key(name string)
	numberKey(n int64)
	// beginList is followed by size values, and then by end. In text, a short one may go on one line.
	beginList(size int, short bool)
	end()
	integer(n int64)
	text(s string)
	// scalar writes any of the other scalar types of Other.Extra, and reports whether it can.
	scalar(v any) bool
}

// encoder writes the structs to a document. It keeps the first error.
type encoder struct {
	out valueSink
	// strict refuses the values that a runtime would.
	v2, strict bool
	err        error
}

// metadata writes m, whose Version it fills in.
func (e *encoder) metadata(m *Metadata, v Version) error {
	if err := v.check(); err != nil {
		return &MetadataError{Reason: err.Error()}
	}
	if e.v2 = v == V2; !e.v2 && m.isPAL() {
		e.unknown(m.Extra, -1) // depths count from the values of its keys
		return e.err
	}
	if m.Version == [2]int{} {
		m.Version = [2]int{1, int(min(max(v, V3), V5) - V3)}
	}
	encodeMapping(e, m, m.Other, pick(e.v2, rootFieldsV2, rootFields), 0)
	return e.err
}

// noteEncoder has the memory that encoding a note needs, so that a JIT's notes cost no allocation.
type noteEncoder struct {
	encoder
	sink   msgpackSink
	stated Metadata
	// id is the TargetID of target.
	target isa.Target
	id     string
}

var encoders = sync.Pool{New: func() any { return new(noteEncoder) }}

func (e *noteEncoder) release() {
	e.stated = Metadata{}
	encoders.Put(e)
}

func (e *noteEncoder) targetID(t isa.Target) string {
	if t != e.target || e.id == "" {
		e.target, e.id = t, TargetID(t, V4)
	}
	return e.id
}

// encode returns a note whose data lasts until release.
func (e *noteEncoder) encode(m *Metadata, v Version, strict bool) (Note, error) {
	if e.stated = *m; v == V2 {
		text, err := e.stated.appendYAML(nil, v, strict)
		return Note{Name: ownerV2, Type: noteMetadataV2, Data: text}, err
	}
	e.encoder, e.sink.data = encoder{out: &e.sink, strict: strict}, e.sink.data[:0]
	err := e.metadata(&e.stated, v)
	return Note{Name: owner, Type: noteMetadata, Data: e.sink.data}, err
}

func (e *encoder) failf(format string, args ...any) {
	if e.err == nil {
		e.err = &MetadataError{Reason: fmt.Sprintf(format, args...)}
	}
}

// statedFields returns the fields that are to be written, and whether any of them says something.
func statedFields[T any](value *T, other *Other, fields []field[T], firstBit int) (stated KeySet, needed bool) {
	zeros := other.Zeros >> firstBit
	for i := range fields {
		f, own := &fields[i], bit(0, i)
		switch {
		case zeros&own != 0:
		case f.group != nil:
			if _, inGroup := statedFields(value, other, f.group, groupBit(fields, i)); !inGroup && other.Extra[f.key] == nil {
				own = 0
			}
		case needed && f.rules&required != 0:
		case isZero(f.of(value)):
			own = 0
		}
		if stated, needed = stated|own, needed || own != 0; f.rules&required != 0 {
			stated |= bit(0, i)
		}
	}
	return stated, needed
}

// extraKeys returns the keys that have no field, in order.
func extraKeys[T any](e *encoder, extra map[string]any, fields []field[T]) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		i := slices.IndexFunc(fields, func(f field[T]) bool { return f.key == key })
		if _, isMapping := extra[key].(map[string]any); i < 0 {
			keys = append(keys, key)
		} else if fields[i].group == nil || !isMapping {
			e.failf("the key %q has a field, and is in Extra too", key)
		}
	}
	return keys
}

func encodeMapping[T any](e *encoder, value *T, other Other, fields []field[T], firstBit int) {
	var extra []string
	if len(other.Extra) > 0 {
		extra = extraKeys(e, other.Extra, fields)
	}
	stated, _ := statedFields(value, &other, fields, firstBit)
	e.out.beginMapping(bits.OnesCount64(uint64(stated)) + len(extra))
	for ; stated != 0; stated &= stated - 1 {
		i := bits.TrailingZeros64(uint64(stated))
		f := &fields[i]
		for ; !e.v2 && len(extra) > 0 && extra[0] < f.key; extra = extra[1:] {
			e.out.key(extra[0])
			e.unknown(other.Extra[extra[0]], 0)
		}
		e.out.key(f.key)
		if f.group == nil {
			pointer := f.of(value)
			if e.strict {
				e.check(f.key, pointer, f.rules, f.values)
			}
			e.field(pointer, f.values)
			continue
		}
		nested, _ := other.Extra[f.key].(map[string]any)
		encodeMapping(e, value, Other{Extra: nested, Zeros: other.Zeros}, f.group, groupBit(fields, i))
	}
	for _, key := range extra {
		e.out.key(key)
		e.unknown(other.Extra[key], 0)
	}
	e.out.end()
}

// check fails on a value that a runtime would refuse.
func (e *encoder) check(key string, pointer any, rules rule, values []string) {
	switch p := pointer.(type) {
	case *int:
		if *p < 0 {
			e.failf("%s is %d, which is negative", key, *p)
		}
	case *string:
		if values != nil && !slices.Contains(values, *p) {
			e.failf("%s: unknown value %.40q (there are %s)", key, *p, strings.Join(values, ", "))
		} else if *p == "" && rules&required != 0 {
			e.failf("%s is empty", key)
		}
	}
}

func (e *encoder) field(pointer any, values []string) {
	switch p := pointer.(type) {
	case *int:
		e.out.integer(int64(*p))
	case *bool:
		e.out.scalar(*p)
	case *string:
		if e.v2 && values != nil && slices.Contains(values, *p) {
			e.out.text(spellingV2(*p))
		} else {
			e.out.text(*p)
		}
	case *[2]int:
		e.integers(p[:])
	case *[3]int:
		e.integers(p[:])
	case *[]string:
		e.out.beginList(len(*p), false)
		for _, s := range *p {
			e.out.text(s)
		}
		e.out.end()
	case *[]KernelMetadata:
		e.out.beginList(len(*p), false)
		for i := 0; i < len(*p) && e.err == nil; i++ {
			k := &(*p)[i]
			encodeMapping(e, k, k.Other, pick(e.v2, kernelFieldsV2, kernelFields), 0)
			if e.err != nil {
				e.err = inKey(fmt.Sprintf("kernel %.200q", k.Name), e.err)
			}
		}
		e.out.end()
	case *[]Arg:
		e.args(*p)
	}
}

func (e *encoder) integers(numbers []int) {
	e.out.beginList(len(numbers), true)
	for _, n := range numbers {
		e.out.integer(int64(n))
	}
	e.out.end()
}

func (e *encoder) args(args []Arg) {
	if e.v2 {
		args = e.aligned(args)
	}
	e.out.beginList(len(args), false)
	for i := range args {
		encodeMapping(e, &args[i], args[i].Other, pick(e.v2, argFieldsV2, argFields), 0)
	}
	e.out.end()
}

// aligned returns args with the alignments that put each at its offset, where they have none.
func (e *encoder) aligned(args []Arg) []Arg {
	const natural = 16
	args = slices.Clone(args)
	end := 0
	for i := range args {
		a := &args[i]
		if a.Align == 0 {
			both := a.Offset | a.Size | natural
			a.Align = both & -both
			for a.Align < a.Offset && nextOffset(end, a.Align) < a.Offset {
				a.Align *= 2
			}
		} else if a.Offset == 0 {
			a.Offset = nextOffset(end, a.Align)
		}
		if nextOffset(end, a.Align) != a.Offset {
			e.failf("version 2 places arguments by their alignment, and none puts argument %d at offset %d", i, a.Offset)
		}
		end = a.Offset + a.Size
	}
	return args
}

func (e *encoder) unknown(value any, depth int) {
	if depth > maxDepth && e.err == nil {
		e.err = &MetadataError{Reason: fmt.Sprintf(tooDeepFormat, maxDepth), pastLimit: true}
	}
	if e.err != nil {
		return
	}
	switch v := value.(type) {
	case int:
		e.out.integer(int64(v))
	case int64:
		e.out.integer(v)
	case []any:
		e.out.beginList(len(v), false)
		for _, item := range v {
			e.unknown(item, depth+1)
		}
		e.out.end()
	case map[string]any:
		encodeUnknownMapping(e, v, e.out.key, depth)
	case map[int64]any:
		encodeUnknownMapping(e, v, e.out.numberKey, depth)
	default:
		if !e.out.scalar(v) {
			e.failf("a value of type %T cannot be stored", v)
		}
	}
}

func encodeUnknownMapping[K cmp.Ordered](e *encoder, m map[K]any, writeKey func(K), depth int) {
	e.out.beginMapping(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		writeKey(key)
		e.unknown(m[key], depth+1)
	}
	e.out.end()
}
