package peers

import (
	"io"
	"log"
	"testing"

	"github.com/sarchlab/mgpusim/v4/amd/insts"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/test/llvmtest"
	"github.com/amdgpu/amdgpu/isa"
)

// theyDecode reports whether MGPUSim finds an instruction of the right length. It panics on some that it lacks.
func theyDecode(d *insts.Disassembler, r encoding.Raw) (ok bool) {
	defer func() { ok = recover() == nil && ok }()
	inst, err := d.Decode(append(r.Append(nil), make([]byte, 8)...))
	return err == nil && inst.ByteSize == r.Len()
}

// BenchmarkVersusDecode decodes an even sample of rocRAND's code for gfx803, without what MGPUSim lacks.
func BenchmarkVersusDecode(b *testing.B) {
	const target, sample = isa.GFX803, 10_000
	object, err := llvmtest.RocRANDFor(target)
	llvmtest.Check(b, err)
	text, err := object.Text()
	llvmtest.Check(b, err)
	log.SetOutput(io.Discard)
	disassembler := insts.NewDisassembler()
	var all []encoding.Raw
	for r, err := range encoding.Scan(target, text) {
		if err == nil && r.Validate() == nil && theyDecode(disassembler, r) { // the padding is not valid
			all = append(all, r)
		}
	}
	var code []byte
	for i := range sample {
		code = all[i*len(all)/sample].Append(code)
	}
	end := len(code)
	code = append(code, make([]byte, 8)...)
	race(b, "instruction", sample, func() {
		for at := 0; at < end; {
			r, err := encoding.DecodeRaw(target, code[at:])
			if err != nil {
				b.Fatal(err)
			}
			at += r.Len()
		}
	}, func() {
		for at := 0; at < end; {
			inst, err := disassembler.Decode(code[at:])
			if err != nil {
				b.Fatal(err)
			}
			at += inst.ByteSize
		}
	})
}
