package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// literalWriter writes values of package layout as Go. What they point to goes into an array for its type.
type literalWriter struct {
	arrays map[string]*array
	order  []string
	lists  numbering
	within []string // the arrays whose elements are being written
}

type array struct {
	typ      string
	elements []string
	places   map[string]int // where each element is
}

// list gives a slice a variable of its own, once. The compiler would leave slicing an array to start-up.
func (w *literalWriter) list(text string) string { return fmt.Sprint("list", w.lists.of(text)) }

// place puts an element in the named array, once, and returns its index.
func (w *literalWriter) place(name, typ, element string) int {
	a := w.arrays[name]
	if a == nil {
		a = &array{typ: typ, places: map[string]int{}}
		w.arrays[name], w.order = a, append(w.order, name)
	}
	if _, ok := a.places[element]; !ok {
		a.places[element], a.elements = len(a.elements), append(a.elements, element)
	}
	return a.places[element]
}

// arrayFor names the array for a type. An array may not point into itself, so each link of a chain has its own.
func (w *literalWriter) arrayFor(t reflect.Type) string {
	name := strings.ToLower(t.Name()[:1]) + strings.TrimSuffix(t.Name()[1:], "s") + "s"
	for slices.Contains(w.within, name) {
		name += "Next"
	}
	return name
}

// add puts what a pointer points to in its array, and returns its index.
func (w *literalWriter) add(pointer reflect.Value) int {
	name := w.arrayFor(pointer.Type().Elem())
	w.within = append(w.within, name)
	text := w.text(pointer.Elem())
	w.within = w.within[:len(w.within)-1]
	return w.place(name, pointer.Type().Elem().String(), text)
}

// text returns v as it stands inside a composite literal that gives its type.
func (w *literalWriter) text(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return fmt.Sprintf("&%s[%d]", w.arrayFor(v.Type().Elem()), w.add(v))
	case reflect.Slice:
		return w.list(v.Type().String() + w.elements(v))
	case reflect.Array:
		n := v.Len()
		for n > 0 && v.Index(n-1).IsZero() {
			n--
		}
		for i := range n {
			parts = append(parts, w.text(v.Index(i)))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field, typ := v.Field(i), ""
			if field.Kind() == reflect.Struct || field.Kind() == reflect.Array {
				typ = field.Type().String()
			}
			if !field.IsZero() {
				parts = append(parts, v.Type().Field(i).Name+": "+typ+w.text(field))
			}
		}
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	case reflect.Bool:
		return fmt.Sprint(v.Bool())
	case reflect.Int8, reflect.Int32:
		return fmt.Sprint(v.Int())
	default:
		if v.Uint() > 0xff && v.Type().Size() > 2 {
			return fmt.Sprintf("%#x", v.Uint())
		}
		return fmt.Sprint(v.Uint())
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// elements returns the elements of a slice in braces.
func (w *literalWriter) elements(v reflect.Value) string {
	var parts []string
	for i := range v.Len() {
		parts = append(parts, w.text(v.Index(i)))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// flush declares the arrays. Their lengths are explicit, so that the compiler lays all of it out and nothing runs at start-up.
func (w *literalWriter) flush(f *file) {
	for _, name := range w.order {
		a := w.arrays[name]
		f.printf("\nvar %s = [%d]%s{\n\t%s,\n}", name, len(a.elements), a.typ, strings.Join(a.elements, ",\n\t"))
	}
	f.printf("")
	for i, text := range w.lists.names {
		f.printf("var list%d = %s", i+1, text)
	}
}
