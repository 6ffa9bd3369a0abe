package object

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// valueSource reads the values of a document in their order. Each method takes the next value.
type valueSource interface {
	// mapping calls each with every key, a string or an int64, and each takes that key's value.
	mapping(each func(key any) error) error
	// list calls each for every item, which each takes.
	list(each func() error) error
	text() (string, error)
	// scalar takes anything but a mapping or a list, as one of the types of Other.Extra.
	scalar() (any, error)
	// peek tells the sort of the next value.
	peek() (isMapping, isList bool)
	// errorf returns an error at the place of the last key or value.
	errorf(format string, args ...any) *MetadataError
}

// decoder fills the structs from a document.
type decoder struct {
	in valueSource
	// strict applies the assembler's rules for source text.
	v2, strict bool
	read       *tally
}

func (d decoder) metadata(in valueSource, read *tally) (*Metadata, error) {
	m := new(Metadata)
	d.in, d.read = in, read
	if err := decodeStruct(d, m, &m.Other, pick(d.v2, rootFieldsV2, rootFields)); err != nil {
		return nil, err
	}
	return m, nil
}

func pick[T any](v2 bool, old, later []field[T]) []field[T] {
	if v2 {
		return old
	}
	return later
}

func decodeStruct[T any](d decoder, value *T, other *Other, fields []field[T]) (err error) {
	other.Extra, err = decodeMapping(d, value, &other.Zeros, fields, 0)
	return err
}

func decodeMapping[T any](d decoder, value *T, zeros *KeySet, fields []field[T], firstBit int) (extra map[string]any, err error) {
	var seen KeySet
	keep := func(key string, v any) {
		if extra == nil {
			extra = map[string]any{}
		}
		if !d.read.only {
			extra[key] = v
		}
	}
	err = d.in.mapping(func(anyKey any) error {
		key, ok := anyKey.(string)
		i := indexOfKey(fields, key)
		_, repeated := extra[key]
		switch {
		case !ok:
			return d.in.errorf("the key %v is no string", anyKey)
		case repeated || i >= 0 && seen&bit(0, i) != 0:
			return d.in.errorf("the key %q is there twice", key)
		case i < 0 && d.v2 && d.strict && !strings.Contains(key, "."):
			return d.in.errorf("unknown key %q (one of your own needs a prefix, as in vendor.Key)", key)
		case i < 0:
			v, err := d.unknown(0)
			keep(key, v)
			return err
		}
		seen |= bit(0, i)
		f := &fields[i]
		if f.group != nil {
			nested, err := decodeMapping(d, value, zeros, f.group, groupBit(fields, i))
			if nested != nil {
				keep(key, nested)
			}
			if !d.strict {
				markIfEmpty(zeros, bit(firstBit, i), value, f.group)
			}
			return err
		}
		pointer := f.of(value)
		if err := d.field(pointer, f.rules, f.values); err != nil {
			return inKey(key, err)
		}
		if f.rules&required == 0 && isZero(pointer) && (!d.v2 || !d.strict || f.rules&zeroIsValue != 0) {
			*zeros |= bit(firstBit, i)
		}
		return nil
	})
	for i := 0; err == nil && i < len(fields); i++ {
		if f := &fields[i]; seen&bit(0, i) == 0 && (f.rules&essential != 0 || d.strict && f.rules&required != 0) {
			err = d.in.errorf("the key %q is missing", f.key)
		} else if d.strict && f.rules&implied != 0 {
			markIfEmpty(zeros, bit(firstBit, i), value, f.group)
		}
	}
	return extra, err
}

func indexOfKey[T any](fields []field[T], key string) int {
	for i := range fields { // IndexFunc would copy each
		if fields[i].key == key {
			return i
		}
	}
	return -1
}

// markIfEmpty notes that a group was stated although all of it is zero.
func markIfEmpty[T any](zeros *KeySet, member KeySet, value *T, group []field[T]) {
	if !slices.ContainsFunc(group, func(f field[T]) bool { return !isZero(f.of(value)) }) {
		*zeros |= member
	}
}

// inKey adds the key that an error is under to its reason.
func inKey(key string, err error) error {
	var e *MetadataError
	if errors.As(err, &e) {
		e.Reason = key + ": " + e.Reason
	}
	return err
}

func (d decoder) field(pointer any, rules rule, values []string) (err error) {
	switch p := pointer.(type) {
	case *int:
		*p, err = d.integer()
	case *bool:
		*p, err = d.boolean()
	case *string:
		*p, err = d.enumerated(values)
		if d.strict && rules&obsolete != 0 {
			*p = ""
		}
	case *[2]int:
		err = d.integers(p[:])
	case *[3]int:
		err = d.integers(p[:])
	case *[]string:
		err = d.in.list(func() error {
			if err := d.read.addItem(); err != nil {
				return err
			}
			s, err := d.in.text()
			*p = appendKept(d, *p, s)
			return err
		})
	case *[]KernelMetadata:
		err = d.in.list(func() error {
			if err := d.read.addKernel(); err != nil {
				return err
			}
			*p = appendKept(d, *p, KernelMetadata{})
			k := &(*p)[len(*p)-1]
			return decodeStruct(d, k, &k.Other, pick(d.v2, kernelFieldsV2, kernelFields))
		})
	case *[]Arg:
		err = d.args(p)
	}
	return err
}

// appendKept keeps only the last item while the decoder counts.
func appendKept[T any](d decoder, list []T, item T) []T {
	if d.read.only {
		list = list[:0]
	}
	return append(list, item)
}

func (d decoder) args(args *[]Arg) error {
	end := 0
	return d.in.list(func() error {
		if err := d.read.addItem(); err != nil {
			return err
		}
		*args = appendKept(d, *args, Arg{})
		a := &(*args)[len(*args)-1]
		err := decodeStruct(d, a, &a.Other, pick(d.v2, argFieldsV2, argFields))
		if d.v2 {
			a.Offset = nextOffset(end, a.Align)
			end = a.Offset + a.Size
		}
		return err
	})
}

// nextOffset returns the place of an argument in V2, from the end of the one before it.
func nextOffset(end, align int) int {
	align = max(align, 1)
	return (end + align - 1) / align * align
}

func (d decoder) integer() (int, error) {
	v, err := d.in.scalar()
	if err != nil {
		return 0, err
	}
	if n, ok := v.(int64); ok && n >= math.MinInt && n <= math.MaxInt && (n >= 0 || !d.v2 && !d.strict) {
		return int(n), nil
	}
	if on, ok := v.(bool); ok && !d.strict { // some compilers store the keys that mean yes or no like this
		if on {
			return 1, nil
		}
		return 0, nil
	}
	return 0, d.in.errorf("expected a whole number, not %s", describe(v))
}

func (d decoder) boolean() (bool, error) {
	v, err := d.in.scalar()
	if text, ok := v.(string); ok && parseBool(text) != nil {
		v = parseBool(text)
	}
	on, ok := v.(bool)
	if err == nil && !ok {
		err = d.in.errorf("expected true or false, not %s", describe(v))
	}
	return on, err
}

func describe(v any) string {
	switch v.(type) {
	case nil:
		return "nothing"
	case string, []byte:
		return fmt.Sprintf("%.40q", v)
	}
	return fmt.Sprint(v)
}

func (d decoder) enumerated(values []string) (string, error) {
	s, err := d.in.text()
	if err != nil || values == nil {
		return s, err
	}
	spelled := values
	if d.v2 {
		spelled = make([]string, len(values))
		for i, value := range values {
			spelled[i] = spellingV2(value)
		}
	}
	if i := slices.Index(spelled, s); i >= 0 {
		return values[i], nil
	}
	if d.strict {
		return "", d.in.errorf("unknown value %.40q (there are %s)", s, strings.Join(spelled, ", "))
	}
	return s, nil
}

func (d decoder) integers(into []int) error {
	found := 0
	err := d.in.list(func() error {
		n, err := d.integer()
		if found < len(into) {
			into[found] = n
		}
		found++
		return err
	})
	if err == nil && found != len(into) && (found != 0 || !d.v2) {
		return d.in.errorf("expected %d numbers, not %d", len(into), found)
	}
	return err
}

// unknown reads the value of a key that has no field.
func (d decoder) unknown(depth int) (any, error) {
	if err := d.read.addItem(); err != nil {
		return nil, err
	}
	isMapping, isList := d.in.peek()
	switch {
	case depth > maxDepth:
		return nil, tooDeep(d.in)
	case isMapping:
		return d.unknownMapping(depth)
	case isList:
		items := []any{}
		err := d.in.list(func() error {
			item, err := d.unknown(depth + 1)
			items = appendKept(d, items, item)
			return err
		})
		return items, err
	}
	return d.in.scalar()
}

func (d decoder) unknownMapping(depth int) (any, error) {
	named := map[string]any{}
	var numbered map[int64]any
	err := d.in.mapping(func(key any) error {
		before := len(named) + len(numbered)
		value, err := d.unknown(depth + 1)
		if d.read.only {
			return err
		}
		switch key := key.(type) {
		case string:
			named[key] = value
		case int64:
			if numbered == nil {
				numbered = map[int64]any{}
			}
			numbered[key] = value
		}
		switch {
		case err != nil:
			return err
		case len(named)+len(numbered) == before:
			return d.in.errorf("the key %s is there twice", describe(key))
		case len(named) > 0 && len(numbered) > 0:
			return d.in.errorf("a mapping has both numbers and strings as keys")
		}
		return nil
	})
	if numbered != nil {
		return numbered, err
	}
	return named, err
}
