package bench

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
)

// corpus is real code in each form that a benchmark starts from.
type corpus struct {
	target  isa.Target
	code    []byte
	lines   []string
	structs []encoding.Instruction
}

var corpora = []struct {
	name string
	load func() (*corpus, error)
}{
	{"rocRAND/gfx803", source(rocRAND, isa.GFX803)},
	{"rocRAND/gfx90a", source(rocRAND, isa.GFX90A)},
	{"rocRAND/gfx1030", source(rocRAND, isa.GFX1030)},
	{"clang/gfx942", source(clang, isa.GFX942)},
	{"clang/gfx1100", source(clang, isa.GFX1100)},
	{"clang/gfx1201", source(clang, isa.GFX1201)},
}

func source(text func(isa.Target) ([]byte, error), t isa.Target) func() (*corpus, error) {
	return sync.OnceValues(func() (*corpus, error) {
		code, err := text(t)
		if err != nil {
			return nil, err
		}
		return newCorpus(t, code)
	})
}

func rocRAND(t isa.Target) ([]byte, error) {
	object, err := llvmtest.RocRANDFor(t)
	if err != nil {
		return nil, err
	}
	return object.Text()
}

// clang compiles the C kernels of the module's tests.
func clang(t isa.Target) (code []byte, err error) {
	for _, name := range []string{
		"examples/layers/testdata/gelu.c", "examples/layers/testdata/gemm.c", "examples/layers/testdata/q4.c",
		"examples/layers/testdata/rmsnorm.c", "kernelcode/compute/testdata/blur.c", "kernelcode/compute/testdata/gravity.c",
		"kernelcode/compute/testdata/histogram.c", "kernelcode/emulator/testdata/kernels.c",
	} {
		if t == isa.GFX1201 && strings.HasSuffix(name, "gemm.c") { // it has the matrix instructions of gfx11
			continue
		}
		path := filepath.Join("..", "..", "..", name)
		args := []string{"-include", path}
		if strings.Contains(name, "emulator") {
			args = append([]string{"-include", filepath.Join(filepath.Dir(path), "harness.h")}, args...)
		}
		object, err := llvmtest.Compile(t, nil, args...)
		if err != nil {
			return nil, err
		}
		text, err := object.Text()
		if err != nil {
			return nil, err
		}
		code = append(code, text...)
	}
	return code, nil
}

// newCorpus leaves out the padding, which would flatter the figures. Zeros are an illegal instruction on some targets.
func newCorpus(t isa.Target, text []byte) (*corpus, error) {
	c, last := &corpus{target: t}, isa.Op(0)
	for r, err := range encoding.Scan(t, text) {
		if err != nil {
			return nil, err
		}
		if op := r.Op(); op == isa.S_CODE_END || op == isa.V_ILLEGAL || op == isa.S_NOP && last == isa.S_ENDPGM || r.Validate() != nil {
			continue
		}
		last = r.Op()
		c.code, c.lines, c.structs = r.Append(c.code), append(c.lines, r.String()), append(c.structs, r.Instruction())
	}
	c.lines = strings.Split(strings.Join(c.lines, "\n"), "\n") // side by side in memory, as those of a file are
	return c, nil
}

func eachCorpus(b *testing.B, run func(*testing.B, *corpus)) {
	for _, source := range corpora {
		b.Run(source.name, func(b *testing.B) {
			c, err := source.load()
			llvmtest.Check(b, err)
			run(b, c)
		})
	}
}
