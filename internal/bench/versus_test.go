package bench

import (
	"flag"
	"math"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/llvmtest"
)

var llvmRounds = flag.Int("llvm-rounds", 3, "how often to time LLVM; 0 leaves it out, for profiling")

// peer times LLVM on a corpus.
type peer func(*corpus) (llvmtest.Timing, error)

func disassembler(c *corpus) (llvmtest.Timing, error) {
	return llvmtest.TimeDisassemble(c.target, c.code, *llvmRounds)
}

func assembler(c *corpus) (llvmtest.Timing, error) {
	return llvmtest.TimeAssemble(c.target, c.lines, *llvmRounds)
}

// compare reports the time of pass for each instruction, and how many times as long LLVM takes.
// Both sides count their fastest pass over the whole corpus.
func compare(b *testing.B, llvm peer, pass func(*corpus) error) {
	eachCorpus(b, func(b *testing.B, c *corpus) {
		b.ReportAllocs()
		fastest := time.Duration(math.MaxInt64)
		for b.Loop() {
			start := time.Now()
			llvmtest.Check(b, pass(c))
			fastest = min(fastest, time.Since(start))
		}
		ours := float64(fastest) / float64(len(c.lines))
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(c.lines)), "instructions")
		b.ReportMetric(ours, "ns/instruction")
		if *llvmRounds > 0 {
			theirs, err := llvm(c)
			llvmtest.Check(b, err)
			b.ReportMetric(theirs.Nanoseconds(), "llvm-ns/instruction")
			b.ReportMetric(theirs.Nanoseconds()/ours, "x-llvm")
		}
	})
}

func BenchmarkVersusDecode(b *testing.B) {
	compare(b, disassembler, func(c *corpus) error {
		for code := c.code; len(code) > 0; {
			r, err := encoding.DecodeRaw(c.target, code)
			if err != nil {
				return err
			}
			code = code[r.Len():]
		}
		return nil
	})
}

func BenchmarkVersusPrint(b *testing.B) {
	text := make([]byte, 0, 256)
	compare(b, disassembler, func(c *corpus) error {
		for code := c.code; len(code) > 0; {
			r, err := encoding.DecodeRaw(c.target, code)
			if err != nil {
				return err
			}
			text, code = asm.AppendRaw(text[:0], r), code[r.Len():]
		}
		return nil
	})
}

func BenchmarkVersusParse(b *testing.B) {
	code := make([]byte, 0, encoding.MaxSize)
	compare(b, assembler, func(c *corpus) error {
		for _, line := range c.lines {
			x, err := asm.Parse(c.target, line)
			if err == nil {
				code, err = encoding.Append(code[:0], c.target, x)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func BenchmarkVersusParseRaw(b *testing.B) {
	code := make([]byte, 0, encoding.MaxSize)
	compare(b, assembler, func(c *corpus) error {
		for _, line := range c.lines {
			r, err := asm.ParseRaw(c.target, line)
			if err != nil {
				return err
			}
			code = r.Append(code[:0])
		}
		return nil
	})
}

func BenchmarkVersusAppend(b *testing.B) {
	code := make([]byte, 0, encoding.MaxSize)
	compare(b, assembler, func(c *corpus) (err error) {
		for _, x := range c.structs {
			if code, err = encoding.Append(code[:0], c.target, x); err != nil {
				return err
			}
		}
		return nil
	})
}
