package front

import (
	"slices"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// mostBytes is the size of the widest access.
const mostBytes = 16

// cellsOf returns the storage that an access goes to, if that is not memory.
func (t *translator) cellsOf(in *syntax.Instruction, a *syntax.Address) *storage {
	if a.Variable == nil || spaceOf(in.Segment) != ir.Private {
		return nil
	}
	if s := t.storageOf(t.definition(a.Variable)); s.cells != nil {
		return s
	}
	return nil
}

func (t *translator) access(in *syntax.Instruction, bytes int) ir.Access {
	t.accessesPrivate = t.accessesPrivate || in.Segment == syntax.Private
	return ir.Access{
		Space: spaceOf(in.Segment), Bytes: uint8(bytes), Align: uint8(min(max(in.Align, 1), mostBytes)),
		Signed:   in.Type.Kind == syntax.Signed && bytes < 4,
		Constant: in.Const || in.Segment == syntax.ReadOnly || in.Segment == syntax.Kernarg,
	}
}

// piece returns the operation and the address of the part of an access that starts at an offset.
func (t *translator) piece(op ir.Op, in *syntax.Instruction, address *ir.Value, offset, bytes int) (ir.Operation, *ir.Value) {
	o := ir.Operation{Op: op, Access: t.access(in, bytes)}
	if offset != 0 {
		o.Align = uint8(min(int(o.Align), offset&-offset))
	}
	if op == ir.Load {
		o.Words, o.IsFloat = uint8(bytes+3)/4, in.Type.Kind == syntax.Float
	}
	return o, t.opWith(ir.Add, address, int64(offset))
}

func (t *translator) load(in *syntax.Instruction) {
	a, destinations, size := in.Operands[1].(*syntax.Address), items(in.Operands[0]), in.Type.Size()
	var wordAt func(offset int) *ir.Value // the word that holds the byte at an offset from the start
	start := int(a.Offset)
	if s := t.cellsOf(in, a); s != nil {
		wordAt = func(offset int) *ir.Value { return t.get(t.cellAt(s, offset)) }
	} else if in.Segment == syntax.Kernarg && isWordwise(in, a) && !t.Frugal {
		start += t.offsets[a.Variable]
		if size == 8 && start%8 == 0 {
			for i, dst := range destinations {
				t.write(dst, t.Input(ir.KernargWord, start+8*i, 2))
			}
			return
		}
		if start%min(size, 4) == 0 {
			wordAt = func(offset int) *ir.Value { return t.Input(ir.KernargWord, offset&^3, 1) }
		}
	}
	if wordAt == nil {
		t.loadFromMemory(in, t.address(in.Segment, a), destinations)
		return
	}
	for i, dst := range destinations {
		at := start + i*size
		v := t.gather((size+3)/4, func(word int) *ir.Value { return wordAt(at + 4*word) })
		t.write(dst, t.field(v, 8*(at%4), 8*size, in.Type.Kind == syntax.Signed))
	}
}

// perPiece returns how many elements one access takes.
func perPiece(size int) int {
	if size < 4 {
		return 1
	}
	return mostBytes / size
}

func (t *translator) loadFromMemory(in *syntax.Instruction, address *ir.Value, destinations []syntax.Operand) {
	size := in.Type.Size()
	for first := 0; first < len(destinations); first += perPiece(size) {
		some := destinations[first:min(first+perPiece(size), len(destinations))]
		v := t.add(t.piece(ir.Load, in, address, first*size, len(some)*size))
		if len(some) == 1 {
			t.write(some[0], v)
			continue
		}
		for i, dst := range some {
			t.write(dst, t.element(v, in.Type, i))
		}
	}
}

func (t *translator) store(in *syntax.Instruction) {
	a, sources, size := in.Operands[1].(*syntax.Address), items(in.Operands[0]), in.Type.Size()
	if s := t.cellsOf(in, a); s != nil {
		for i, source := range sources {
			t.storeInCells(s, int(a.Offset)+i*size, size, t.read(source, in.Type))
		}
		return
	}
	address := t.address(in.Segment, a)
	for first := 0; first < len(sources); first += perPiece(size) {
		some := sources[first:min(first+perPiece(size), len(sources))]
		var v *ir.Value
		if len(some) == 1 {
			v = t.read(some[0], in.Type)
		} else {
			v = t.assemble(in.Type, len(some), func(i int) *ir.Value { return t.read(some[i], in.Type) })
		}
		o, at := t.piece(ir.Store, in, address, first*size, len(some)*size)
		t.add(o, at, v)
	}
}

func (t *translator) storeInCells(s *storage, offset, size int, v *ir.Value) {
	if size < 4 {
		v = t.withField(t.get(t.cellAt(s, offset)), v, 8*(offset%4), 8*size)
	}
	for word := range int(v.Words) {
		t.set(t.cellAt(s, offset+4*word), t.part(v, word))
	}
}

func updateOf(operation string) ir.Update {
	names := [...]string{
		ir.AtomicLoad: "ld", ir.AtomicStore: "st", ir.AtomicAdd: "add", ir.AtomicSub: "sub", ir.AtomicAnd: "and",
		ir.AtomicOr: "or", ir.AtomicXor: "xor", ir.AtomicMin: "min", ir.AtomicMax: "max", ir.AtomicInc: "wrapinc",
		ir.AtomicDec: "wrapdec", ir.AtomicSwap: "exch", ir.AtomicCompareSwap: "cas",
	}
	return ir.Update(slices.Index(names[:], operation))
}

func (t *translator) atomic(in *syntax.Instruction) {
	o := ir.Operation{Op: ir.Atomic, Access: t.access(in, in.Type.Size())}
	o.Update, o.Order, o.Scope, o.Signed = updateOf(in.Operation), in.Order, in.Scope, in.Type.Kind == syntax.Signed
	operands := in.Operands
	if in.Opcode == "atomic" {
		o.Words, operands = wordsOf(in.Type), operands[1:]
	}
	args := []*ir.Value{t.address(in.Segment, operands[0].(*syntax.Address))}
	for _, source := range slices.Backward(operands[1:]) {
		args = append(args, t.read(source, in.Type))
	}
	if old := t.add(o, args...); o.Words > 0 {
		t.write(in.Operands[0], old)
	}
}
