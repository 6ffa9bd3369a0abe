package bench

import (
	"flag"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

var llvmRounds = flag.Int("llvm-rounds", 3, "how often to time LLVM in each of its turns; 0 leaves it out, for profiling")

// peer times LLVM on a corpus.
type peer func(*corpus) (llvmtest.Timing, error)

func disassembler(c *corpus) (llvmtest.Timing, error) {
	return llvmtest.TimeDisassemble(c.target, c.code, *llvmRounds)
}

func assembler(c *corpus) (llvmtest.Timing, error) {
	return llvmtest.TimeAssemble(c.target, c.lines, *llvmRounds)
}

func compare(b *testing.B, llvm peer, pass func(*corpus) error) {
	eachCorpus(b, func(b *testing.B, c *corpus) { measure(b, c, llvm, pass) })
}

// measure reports the processor time of pass for each instruction, and how many times as long LLVM takes.
// The two take turns and count their fastest pass over the whole corpus, so a machine whose speed drifts favours neither.
func measure(b *testing.B, c *corpus, llvm peer, pass func(*corpus) error) {
	const turn = 250 * time.Millisecond
	b.ReportAllocs()
	ours, theirs, nextTurn := math.Inf(1), math.Inf(1), time.Duration(0)
	for b.Loop() {
		if *llvmRounds > 0 && b.Elapsed() >= nextTurn {
			b.StopTimer()
			timing, err := llvm(c)
			llvmtest.Check(b, err)
			theirs, nextTurn = min(theirs, timing.Nanoseconds()), b.Elapsed()+turn
			b.StartTimer()
		}
		elapsed := llvmtest.Time(func() { llvmtest.Check(b, pass(c)) })
		ours = min(ours, float64(elapsed)/float64(len(c.lines)))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(c.lines)), "instructions")
	b.ReportMetric(ours, "ns/instruction")
	if *llvmRounds > 0 {
		b.ReportMetric(theirs, "llvm-ns/instruction")
		b.ReportMetric(theirs/ours, "x-llvm")
	}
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

func BenchmarkVersusScan(b *testing.B) {
	compare(b, disassembler, func(c *corpus) error {
		size := 0
		for r, err := range encoding.Scan(c.target, c.code) {
			if err != nil {
				return err
			}
			size += r.Len()
		}
		if size != len(c.code) {
			return fmt.Errorf("the instructions have %d bytes, not %d", size, len(c.code))
		}
		return nil
	})
}

func BenchmarkVersusPrint(b *testing.B) {
	text := make([]byte, 0, 256)
	compare(b, disassembler, func(c *corpus) error {
		for r, err := range encoding.Scan(c.target, c.code) {
			if err != nil {
				return err
			}
			text = asm.AppendRaw(text[:0], r)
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

// BenchmarkVersusLiteral writes its structs in place, as a code generator does. LLVM gets the text of the same instructions.
func BenchmarkVersusLiteral(b *testing.B) {
	const rounds = 5000
	for _, target := range []isa.Target{isa.GFX90A, isa.GFX1030, isa.GFX1201} {
		b.Run(target.String(), func(b *testing.B) {
			c := &corpus{target: target}
			pass := func(c *corpus) (err error) {
				c.code = c.code[:0]
				for i := 0; i < rounds && err == nil; i++ {
					c.code, err = appendLiterals(c.code, c.target, i%100)
				}
				return err
			}
			llvmtest.Check(b, pass(c))
			for r, err := range encoding.Scan(c.target, c.code) {
				llvmtest.Check(b, err)
				c.lines = append(c.lines, r.String())
			}
			measure(b, c, assembler, pass)
		})
	}
}

// appendLiterals has about the mix of families that rocRAND has.
func appendLiterals(code []byte, t isa.Target, n int) ([]byte, error) {
	var errs [8]error
	v, w, s := operand.V(n), operand.V(n+1), operand.S(n)
	code, errs[0] = encoding.Append(code, t, encoding.VOP2{Op: isa.V_XOR_B32, Dst: v, Src0: w, Src1: v})
	code, errs[1] = encoding.Append(code, t, encoding.VOP2{Op: isa.V_ADD_F32, Dst: v, Src0: operand.F32(1.5), Src1: w})
	code, errs[2] = encoding.Append(code, t, encoding.VOP1{Op: isa.V_MOV_B32, Dst: w, Src0: s})
	code, errs[3] = encoding.Append(code, t, encoding.VOP3{Op: isa.V_MUL_LO_U32, Dst: v, Src0: v, Src1: s})
	code, errs[4] = encoding.Append(code, t, encoding.VOP3{Op: isa.V_FMA_F32, Dst: v, Src0: operand.Neg(v), Src1: w, Src2: w})
	code, errs[5] = encoding.Append(code, t, encoding.SOP2{Op: isa.S_ADD_I32, Dst: s, Src0: s, Src1: operand.Int(4)})
	code, errs[6] = encoding.Append(code, t, encoding.DS{Op: isa.DS_READ_B32, Dst: v, Addr: w, Offset: 4 * n})
	code, errs[7] = encoding.Append(code, t, encoding.SOPP{Op: isa.S_CBRANCH_EXECZ, Offset: 4 * n})
	for _, err := range &errs {
		if err != nil {
			return code, err
		}
	}
	return code, nil
}
