package front

import (
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

func (t *translator) instruction(in *syntax.Instruction) {
	if what := leftOut(in.Opcode); what != "" {
		name, _, _ := strings.Cut(in.Mnemonic, "(") // what follows may span lines
		t.refuse(name, what)
	}
	t.checkType(in.Opcode, in.Type)
	if !t.flow(in) && !t.effect(in) {
		t.write(in.Operands[0], t.result(in))
	}
}

// leftOut returns the part of HSAIL that an opcode belongs to, with its verb, if that is not compiled.
func leftOut(opcode string) string {
	switch opcode {
	case "rdimage", "ldimage", "stimage", "queryimage", "querysampler", "imagefence":
		return "images and samplers are"
	case "signal", "signalnoret", "packetcompletionsig":
		return "signals are"
	case "addqueuewriteindex", "casqueuewriteindex", "ldqueuereadindex", "ldqueuewriteindex", "stqueuereadindex", "stqueuewriteindex":
		return "queues are"
	case "initfbar", "joinfbar", "waitfbar", "arrivefbar", "leavefbar", "releasefbar", "ldf":
		return "fine-grain barriers are"
	case "cleardetectexcept", "getdetectexcept", "setdetectexcept":
		return "exceptions are"
	case "gcn", "amd":
		return "the instructions of vendor extensions are"
	case "icall":
		return "indirect calls are"
	case "cuid", "maxcuid", "waveid", "maxwaveid":
		return "queries of where a wave runs are"
	}
	return ""
}

// effect translates an instruction that does not just write its first operand, and reports whether in is one.
func (t *translator) effect(in *syntax.Instruction) bool {
	switch in.Opcode {
	case "ld":
		t.load(in)
	case "st":
		t.store(in)
	case "atomic", "atomicnoret":
		t.atomic(in)
	case "memfence":
		t.add(ir.Operation{Op: ir.Fence, Access: ir.Access{Order: in.Order, Scope: in.Scope}})
	case "barrier":
		t.add(ir.Operation{Op: ir.Barrier})
	case "debugtrap":
		t.add(ir.Operation{Op: ir.Trap})
	case "wavebarrier":
		t.add(ir.Operation{Op: ir.WaveBarrier})
	case "nop":
	case "expand":
		whole := t.other(in, 1)
		for i, dst := range items(in.Operands[0]) {
			t.write(dst, t.element(whole, in.Type, i))
		}
	case "activelanemask":
		mask := t.ballot(t.other(in, 1))
		for i, dst := range items(in.Operands[0]) {
			t.write(dst, either(i == 0, mask, t.Const(2, 0)))
		}
	default:
		return false
	}
	return true
}

func (t *translator) result(in *syntax.Instruction) *ir.Value {
	switch in.Opcode {
	case "mov":
		return t.source(in, 1)
	case "combine":
		parts := items(in.Operands[1])
		return t.assemble(in.SourceType, len(parts), func(i int) *ir.Value { return t.read(parts[i], in.SourceType) })
	case "cvt":
		return t.convert(in, t.other(in, 1), in.SourceType, in.Type)
	case "lda", "nullptr", "stof", "ftos", "segmentp", "kernargbaseptr", "groupbaseptr":
		return t.pointer(in)
	case "shuffle", "unpacklo", "unpackhi", "pack", "unpack":
		return t.rearrange(in)
	case "lerp", "packcvt", "unpackcvt", "sad", "sadhi":
		return t.multimedia(in)
	case "alloca":
		return t.alloca(in)
	case "clock":
		return t.add(ir.Operation{Op: ir.Clock, Words: 2})
	case "class":
		return t.classify(t.other(in, 1), in.SourceType, t.count(in, 2))
	}
	if strings.HasPrefix(in.Opcode, "activelane") || in.Opcode == "laneid" {
		return t.crossLane(in)
	}
	if v := t.query(in); v != nil {
		return v
	}
	var buf [4]*ir.Value
	sources := buf[:len(in.Operands)-1]
	for i := range sources {
		sources[i] = t.read(in.Operands[i+1], sourceType(in, i))
	}
	if in.Type.Lanes > 0 {
		return t.packed(in, sources)
	}
	return t.compute(in, sources)
}

// sourceType returns the type of an arithmetic instruction's source.
func sourceType(in *syntax.Instruction, i int) syntax.Type {
	firstCount := len(in.Operands)
	switch in.Opcode {
	case "cmov":
		if i == 0 && in.Type.Lanes == 0 {
			return b1
		}
	case "bitmask":
		firstCount = 0
	case "shl", "shr", "bitextract":
		firstCount = 1
	case "bitinsert":
		firstCount = 2
	}
	if i >= firstCount {
		return u32
	}
	return either(in.SourceType.Kind != 0, in.SourceType, in.Type)
}

// compute returns the result of an arithmetic instruction that is not packed.
func (t *translator) compute(in *syntax.Instruction, s []*ir.Value) *ir.Value {
	switch {
	case in.Opcode == "cmov":
		return t.pick(s[0], s[1], s[2])
	case in.Opcode == "cmp":
		return t.fromCondition(t.comparison(in, s[0], s[1]), in.Type, -1)
	case in.Type.Kind == syntax.Float:
		return t.float(in, s)
	}
	if v := t.integer(in.Opcode, in.Type.Kind == syntax.Signed, s); v != nil {
		return v
	}
	return t.bitString(in, s)
}

func (t *translator) comparison(in *syntax.Instruction, a, b *ir.Value) *ir.Value {
	r := relation(in.Operation)
	switch of := in.SourceType; {
	case of.Kind == syntax.Float:
		return t.compareFloats(in, r, a, b)
	case of == b1:
		return t.opWith(ir.Xor, t.op(ir.Xor, a, b), either[int64](r == ir.Equal, 1, 0))
	case of.Kind == syntax.Signed:
		r |= ir.Signed
	}
	return t.compare(r, a, b)
}

// unordered is the fourth outcome of a comparison of floats.
const unordered ir.Relation = 8

func relation(name string) ir.Relation {
	switch name {
	case "eq":
		return ir.Equal
	case "ne":
		return ir.NotEqual
	case "lt":
		return ir.Less
	case "le":
		return ir.Less | ir.Equal
	case "gt":
		return ir.Greater
	case "ge":
		return ir.Greater | ir.Equal
	case "num":
		return ir.Less | ir.Equal | ir.Greater
	case "nan":
		return unordered
	}
	return relation(strings.TrimSuffix(name, "u")) | unordered
}

// fromCondition returns c as a number: 1.0 or the given integer where it holds, and zero elsewhere.
func (t *translator) fromCondition(c *ir.Value, to syntax.Type, truth int64) *ir.Value {
	words := wordsOf(to)
	switch {
	case to == b1:
		return c
	case to.Kind == syntax.Float:
		truth = either(to.Bits == 16, 0x3c00, int64(floatBits(words, 1)))
	}
	return t.pick(c, t.Const(words, uint64(truth)), t.Const(words, 0))
}
