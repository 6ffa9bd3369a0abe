package main

import (
	"fmt"
	"reflect"

	"github.com/amdgpu/amdgpu/internal/core/layout"
	"github.com/amdgpu/amdgpu/internal/spec"
)

// pools keep one copy of each value, so that pointers compare as the values do.
type pools struct {
	codeSets     map[layout.CodeSet]*layout.CodeSet
	operandPool  map[layout.Operand]*layout.Operand
	modifierPool map[layout.Modifier]*layout.Modifier
	hookLists    map[layout.Hooks]*layout.Hooks
	shapes       map[string]*layout.Shape
	frames       map[string]*layout.Frame
	sizings      map[string]*layout.Sizing
	plans        map[layout.Plan]*layout.Plan
	verdicts     map[layout.Verdicts]*layout.Verdicts

	// literals has begun with the operands that plans refer to by their numbers.
	literals       *literalWriter
	operandNumbers map[layout.Operand]uint16

	// Answers that are slow to find.
	codeCache    map[fieldQuery]*layout.CodeSet
	checkCache   map[checkQuery]*layout.CodeSet
	kindCache    map[kindQuery]kindFacts
	addressLists map[familyOn]bool
	screenCache  map[*layout.Shape]*layout.Screen
}

type familyOn struct {
	family  string
	variant spec.Variant
}

func newPools() pools {
	p := pools{
		codeSets: map[layout.CodeSet]*layout.CodeSet{}, operandPool: map[layout.Operand]*layout.Operand{},
		modifierPool: map[layout.Modifier]*layout.Modifier{}, hookLists: map[layout.Hooks]*layout.Hooks{},
		shapes: map[string]*layout.Shape{}, frames: map[string]*layout.Frame{}, sizings: map[string]*layout.Sizing{},
		plans: map[layout.Plan]*layout.Plan{}, verdicts: map[layout.Verdicts]*layout.Verdicts{},
		literals: &literalWriter{arrays: map[string]*array{}}, operandNumbers: map[layout.Operand]uint16{},
		codeCache: map[fieldQuery]*layout.CodeSet{}, checkCache: map[checkQuery]*layout.CodeSet{},
		kindCache: map[kindQuery]kindFacts{}, addressLists: map[familyOn]bool{}, screenCache: map[*layout.Shape]*layout.Screen{},
	}
	p.numberOperand(layout.Operand{Simple: new(layout.CodeSet)})
	return p
}

func intern[T comparable](pool map[T]*T, v T) *T {
	if pool[v] == nil {
		kept := v
		pool[v] = &kept
	}
	return pool[v]
}

// internByText is intern for a type that has slices. The pointers in it print as addresses.
func internByText[T any](pool map[string]*T, v T) *T {
	key := fmt.Sprint(v)
	if pool[key] == nil {
		kept := v
		pool[key] = &kept
	}
	return pool[key]
}

func (p *pools) shape(s layout.Shape) *layout.Shape {
	s.Frame = internByText(p.frames, *s.Frame)
	return internByText(p.shapes, s)
}

// numberOperand returns the index that an operand will have among all. The first is the absent one.
func (p *pools) numberOperand(o layout.Operand) uint16 {
	n, ok := p.operandNumbers[o]
	if !ok {
		n = uint16(p.literals.add(reflect.ValueOf(&o)))
		p.operandNumbers[o] = n
	}
	return n
}
