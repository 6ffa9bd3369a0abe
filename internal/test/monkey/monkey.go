// Package monkey calls methods with arguments of the right Go types, and no more care than that. A script of bytes
// makes all its choices, so that a fuzzer can steer it.
package monkey

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
)

// A script is steps of this many bytes, so that a change in one leaves the others as they were.
const (
	stepSize = 12
	maxSteps = 24
)

// Script returns a random script.
func Script(seed uint64, steps int) []byte {
	r, script := rand.New(rand.NewPCG(seed, 0)), make([]byte, steps*stepSize)
	for i := range script {
		script[i] = byte(r.Uint32())
	}
	return script
}

// A Monkey plays a script. Its receivers and arguments are what it has been given, and what earlier calls have returned.
type Monkey struct {
	// Failed, if set, reports whether a call has gone wrong so far; see [Persist].
	Failed func() bool
	// After, if set, sees each call that has returned.
	After func(Call)
	// Calls has each call that has begun.
	Calls []Call

	steps     [][]byte // nil for one that is left out
	next      int
	choices   []byte // what is left of the step at hand
	failedAt  int    // the step's number, from 1
	receivers []reflect.Type
	seen      []reflect.Value
}

// A Call is one of a method.
type Call struct {
	Receiver      reflect.Value
	Name          string
	Args, Results []reflect.Value
}

func (c Call) String() string {
	return fmt.Sprintf("\n%v.%s%v", c.Receiver.Type(), c.Name, interfaces(c.Args))
}

func interfaces(values []reflect.Value) (all []any) {
	for _, v := range values {
		if _, prints := v.Interface().(fmt.Stringer); prints || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Struct, reflect.Func, reflect.Slice}, v.Kind()) {
			all = append(all, v.Interface())
		} else {
			all = append(all, v.Type())
		}
	}
	return all
}

// New returns a monkey with a script.
func New(script []byte) *Monkey {
	return &Monkey{steps: slices.Collect(slices.Chunk(script[:min(len(script), maxSteps*stepSize)], stepSize))}
}

// Persist calls play with a new monkey until none of its calls fails, and leaves out one more step each time: the first
// that has failed. So a script also reaches what lies behind the checks of a builder, which one mistake would end.
func Persist(script []byte, play func(m *Monkey)) {
	for steps := New(script).steps; ; {
		m := &Monkey{steps: steps}
		if play(m); m.failedAt == 0 {
			return
		}
		steps[m.failedAt-1] = nil
	}
}

// Note adds to the values that the monkey has. It prefers the latest.
func (m *Monkey) Note(values ...any) {
	for _, x := range values {
		m.seen = append(m.seen, reflect.ValueOf(x))
	}
}

// Called reports whether a method of one of the names has been called.
func (m *Monkey) Called(names ...string) bool {
	return slices.ContainsFunc(m.Calls, func(c Call) bool { return slices.Contains(names, c.Name) })
}

// Play makes the script's calls, on values of the types that the receivers have. A function that it passes makes the
// next few calls when it is called.
func (m *Monkey) Play(receivers ...any) {
	for _, r := range receivers {
		m.receivers = append(m.receivers, reflect.TypeOf(r))
	}
	for m.next < len(m.steps) {
		m.step()
	}
}

func (m *Monkey) choose(n int) (i int) {
	for span := 1; span < n && len(m.choices) > 0; span <<= 8 {
		i, m.choices = i<<8|int(m.choices[0]), m.choices[1:]
	}
	return i % n
}

func (m *Monkey) step() {
	if m.next >= len(m.steps) {
		return
	}
	m.choices, m.next = m.steps[m.next], m.next+1
	if m.choices == nil {
		return
	}
	number, t := m.next, m.receivers[m.choose(len(m.receivers))]
	receiver, ok := m.recall(t)
	if !ok {
		return
	}
	methods := methodsOf(t)
	at := methods[m.choose(len(methods))]
	c, method := Call{Receiver: receiver, Name: at.Name}, receiver.Method(at.Index)
	for i := range method.Type().NumIn() {
		c.Args = append(c.Args, m.value(method.Type().In(i)))
	}
	if m.Calls = append(m.Calls, c); method.Type().IsVariadic() {
		c.Results = method.CallSlice(c.Args)
	} else {
		c.Results = method.Call(c.Args)
	}
	for _, result := range c.Results {
		if !slices.Contains([]reflect.Kind{reflect.Interface, reflect.Func, reflect.String}, result.Kind()) && (result.Kind() != reflect.Pointer || !result.IsNil()) {
			m.seen = append(m.seen, result)
		}
	}
	if m.After != nil {
		m.After(c)
	}
	if m.failedAt == 0 && m.Failed != nil && m.Failed() {
		m.failedAt = number
	}
}

// IsInstruction reports whether a method of the kernel builder is named for an instruction.
func IsInstruction(method string) bool { return strings.Contains(method, "_") }

var methodLists = map[reflect.Type][]reflect.Method{}

// methodsOf repeats a type's other methods until those for instructions are at most a fifth.
func methodsOf(t reflect.Type) []reflect.Method {
	if methodLists[t] == nil {
		var all, own []reflect.Method
		for i := range t.NumMethod() {
			if all = append(all, t.Method(i)); !IsInstruction(all[i].Name) {
				own = append(own, all[i])
			}
		}
		for instructions := len(all) - len(own); len(all) < 5*instructions; {
			all = append(all, own...)
		}
		methodLists[t] = all
	}
	return methodLists[t]
}

func (m *Monkey) recall(t reflect.Type) (v reflect.Value, ok bool) {
	var suitable []reflect.Value
	for _, v := range slices.Backward(m.seen) {
		if v.Type().AssignableTo(t) || t.Kind() == reflect.Struct && v.Kind() == reflect.Struct && v.Type().ConvertibleTo(t) {
			suitable = append(suitable, v)
		}
	}
	if len(suitable) == 0 {
		return v, false
	}
	i := m.choose(256)
	if i < 96 {
		i %= 4
	}
	return suitable[i%len(suitable)].Convert(t), true
}

func (m *Monkey) value(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	if len(m.choices) > 0 && m.choices[0] >= 250 && t.String() != "context.Context" { // which Go forbids to be nil
		m.choices = m.choices[1:]
		return v
	}
	if seen, ok := m.recall(t); ok {
		return seen
	}
	switch {
	case t.Kind() == reflect.Func:
		return m.function(t, m.choose(4))
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			if v.Field(i).CanSet() && (i == 0 || m.choose(3) == 0) {
				v.Field(i).Set(m.value(t.Field(i).Type))
			}
		}
	case t.Kind() == reflect.Slice:
		for range max(m.choose(7)-2, 0) {
			v = reflect.Append(v, m.value(t.Elem()))
		}
	case t.Kind() == reflect.Bool:
		v.SetBool(m.choose(2) == 1)
	case v.CanUint() && t.Size() == 1:
		v.SetUint(uint64(m.choose(16) >> m.choose(3)))
	case v.CanUint():
		v.SetUint(uint64(m.choose(4000)))
	}
	return v
}

func (m *Monkey) function(t reflect.Type, steps int) reflect.Value {
	return reflect.MakeFunc(t, func(args []reflect.Value) (results []reflect.Value) {
		m.seen = append(m.seen, args...)
		for range steps {
			m.step()
		}
		for i := range t.NumOut() {
			results = append(results, m.value(t.Out(i)))
		}
		return results
	})
}
