package fuzz_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/encoding/fuzz"
	"github.com/amdgpu/amdgpu/isa"
)

// myAssembler stands for the assembler under test. It forgets glc.
func myAssembler(t isa.Target, line string) ([]byte, error) {
	r, err := asm.ParseRaw(t, strings.Replace(line, " glc", "", 1))
	return r.Append(nil), err
}

func Example() {
	g, err := fuzz.New(isa.GFX90A, fuzz.Filter{Ops: []isa.Op{isa.GLOBAL_LOAD_DWORD}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := fuzz.Run(context.Background(), g, fuzz.Funcs(myAssembler, nil), fuzz.Options{Seed: 1, Count: 1000, LegalOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Findings {
		fmt.Println(f.Title())
		fmt.Println(f.Input, "is", f.Want, "and not", f.Got)
		fmt.Println(f.Source)
	}
	// Output:
	// assembler: other bytes: glc
	// global_load_dword v0, v0, s[0:1] glc is 008051dc00000000 and not 008050dc00000000
	// code, err := encoding.Encode(isa.GFX90A, encoding.FLAT{Op: isa.GLOBAL_LOAD_DWORD, Dst: operand.V(0), Addr: operand.V(0), SAddr: operand.SRange(0, 1), Cache: encoding.CachePolicy{GLC: true}})
}

func ExampleGenerator_Stream() {
	g, err := fuzz.New(isa.GFX1100, fuzz.Filter{Classes: isa.Load | isa.Store})
	if err != nil {
		log.Fatal(err)
	}
	coverage, left := g.NewCoverage(), g.Period()
	for r := range g.Stream(1) {
		coverage.Add(r)
		if left--; left == 0 {
			break
		}
	}
	fmt.Println(len(coverage.Missing()), "forms are missing")
	// Output: 0 forms are missing
}

func ExampleGenerator_Mutate() {
	g, err := fuzz.New(isa.GFX900, fuzz.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := asm.ParseRaw(isa.GFX900, "v_add3_u32 v0, s1, s1, v2")
	if err != nil {
		log.Fatal(err)
	}
	m, _ := g.Mutate(r, fuzz.BrokenRule, 1)
	_, err = asm.ParseRaw(isa.GFX900, m.Text)
	fmt.Println(m.Mutation, errors.Is(err, encoding.ErrIllegal))
	// Output: broken rule true
}

func ExampleCheck() {
	g, err := fuzz.New(isa.GFX90A, fuzz.Filter{})
	if err != nil {
		log.Fatal(err)
	}
	// In a test it would come from g.Rapid or g.FromBytes, or be a near miss.
	r, err := asm.ParseRaw(isa.GFX90A, "global_load_dword v7, v9, s[4:5] offset:16 glc slc")
	if err != nil {
		log.Fatal(err)
	}
	findings, err := fuzz.Check(context.Background(), g, fuzz.Funcs(myAssembler, nil), r, fuzz.Accepted{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(findings[0].Input)
	fmt.Println(findings[0].SilencedBy[0])
	// Output:
	// global_load_dword v0, v0, s[0:1] glc
	// assembler: other bytes: glc | FLAT | gfx90a
}

// The guide shows the last of these.

func TestProperty(t *testing.T) {
	g := generator(t, isa.GFX1201, fuzz.Filter{})
	rapid.Check(t, func(t *rapid.T) {
		x := g.Rapid().Draw(t, "x").Instruction()
		if err := encoding.Validate(g.Target(), x); err != nil {
			t.Fatalf("%s: %v", fuzz.GoSource(x), err)
		}
	})
}

func FuzzAssembler(f *testing.F) {
	g := generator(f, isa.GFX1201, fuzz.Filter{})
	tool := fuzz.Funcs(myAssembler, nil)
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		findings, err := fuzz.Check(t.Context(), g, tool, g.FromBytes(data), fuzz.Accepted{})
		if err != nil || len(findings) > 0 {
			t.Fatal(findings, err)
		}
	})
}
