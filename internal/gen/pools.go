package main

import (
	"fmt"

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
	return pools{
		map[layout.CodeSet]*layout.CodeSet{}, map[layout.Operand]*layout.Operand{}, map[layout.Modifier]*layout.Modifier{},
		map[layout.Hooks]*layout.Hooks{}, map[string]*layout.Shape{}, map[string]*layout.Frame{}, map[string]*layout.Sizing{},
		map[layout.Plan]*layout.Plan{},
		map[layout.Verdicts]*layout.Verdicts{},
		map[fieldQuery]*layout.CodeSet{}, map[checkQuery]*layout.CodeSet{}, map[kindQuery]kindFacts{}, map[familyOn]bool{},
		map[*layout.Shape]*layout.Screen{},
	}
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
