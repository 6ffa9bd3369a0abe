package front

import (
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
)

// The offsets in an AQL dispatch packet.
const (
	packetDimensions    = 2
	packetWorkgroupSize = 4
	packetGridSize      = 12
)

// query returns what an instruction asks of the dispatch, or nil if it does not.
func (t *translator) query(in *syntax.Instruction) *ir.Value {
	words := wordsOf(in.Type)
	var ofAxis func(int) *ir.Value
	switch in.Opcode {
	case "dim":
		return t.packetField(packetDimensions, 2)
	case "packetid":
		return t.Input(ir.DispatchID, 0, 2)
	case "workitemflatid":
		return t.flatID(1, t.workitemID, t.workgroupSize)
	case "currentworkitemflatid":
		return t.flatID(1, t.workitemID, t.currentWorkgroupSize)
	case "workitemflatabsid":
		return t.flatID(words, t.absoluteID, t.gridSize)
	case "workitemid":
		ofAxis = t.workitemID
	case "workitemabsid":
		ofAxis = t.absoluteID
	case "workgroupid":
		ofAxis = t.workgroupID
	case "workgroupsize":
		ofAxis = t.workgroupSize
	case "currentworkgroupsize":
		ofAxis = t.currentWorkgroupSize
	case "gridsize":
		ofAxis = t.gridSize
	case "gridgroups":
		ofAxis = t.gridGroups
	default:
		return nil
	}
	return t.resize(ofAxis(int(t.count(in, 1).Imm)), words, false)
}

func (t *translator) packetField(offset, bits int) *ir.Value {
	return t.field(t.Input(ir.DispatchWord, offset&^3, 1), 8*(offset&3), bits, false)
}

func (t *translator) workgroupID(axis int) *ir.Value { return t.Input(ir.WorkgroupID, axis, 1) }

func (t *translator) gridSize(axis int) *ir.Value { return t.packetField(packetGridSize+4*axis, 32) }

func (t *translator) workitemID(axis int) *ir.Value {
	if t.WorkgroupSize[axis] == 1 {
		return t.word(0)
	}
	return t.Input(ir.WorkitemID, axis, 1)
}

func (t *translator) workgroupSize(axis int) *ir.Value {
	if n := t.WorkgroupSize[axis]; n != 0 {
		return t.word(n)
	}
	return t.packetField(packetWorkgroupSize+2*axis, 16)
}

func (t *translator) firstID(axis int) *ir.Value {
	return t.op(ir.Mul, t.workgroupID(axis), t.workgroupSize(axis))
}

func (t *translator) absoluteID(axis int) *ir.Value {
	return t.op(ir.Add, t.firstID(axis), t.workitemID(axis))
}

func (t *translator) currentWorkgroupSize(axis int) *ir.Value {
	return t.op(ir.MinU, t.op(ir.Sub, t.gridSize(axis), t.firstID(axis)), t.workgroupSize(axis))
}

func (t *translator) gridGroups(axis int) *ir.Value {
	return t.opWith(ir.Add, t.op(ir.DivU, t.opWith(ir.Add, t.gridSize(axis), -1), t.workgroupSize(axis)), 1)
}

func (t *translator) flatID(words uint8, id, size func(int) *ir.Value) *ir.Value {
	flat := t.resize(id(2), words, false)
	for axis := 1; axis >= 0; axis-- {
		flat = t.op(ir.Add, t.multiply(flat, t.resize(size(axis), words, false)), t.resize(id(axis), words, false))
	}
	return flat
}

func (t *translator) ballot(c *ir.Value) *ir.Value {
	return t.add(ir.Operation{Op: ir.Ballot, Words: 2}, c)
}

func (t *translator) crossLane(in *syntax.Instruction) *ir.Value {
	rank := func(mask *ir.Value) *ir.Value { return t.add(ir.Operation{Op: ir.LaneRank, Words: 1}, mask) }
	switch in.Opcode {
	case "laneid":
		return rank(t.Const(2, 1<<64-1))
	case "activelaneid":
		return rank(t.ballot(t.Const(0, 1)))
	case "activelanecount":
		return t.popCount(t.ballot(t.other(in, 1)))
	}
	if !t.CanPermute {
		t.refuse(in.Opcode, "from gfx10 on, reading across a wave of 64 is")
	}
	v, lane := t.source(in, 1), t.opWith(ir.And, t.count(in, 2), int64(t.WaveSize-1))
	fetch := func(word *ir.Value) *ir.Value { return t.op(ir.Permute, t.shift(ir.Shl, lane, 2), word) }
	if v.Words == 0 {
		v = t.isSet(fetch(t.oneIf(v, 1)))
	} else {
		whole := v
		v = t.gather(int(v.Words), func(i int) *ir.Value { return fetch(t.part(whole, i)) })
	}
	isActive := t.isSet(t.field(t.low(t.op(ir.ShrU, t.ballot(t.Const(0, 1)), lane)), 0, 1, false))
	return t.pick(t.op(ir.And, isActive, t.not(t.read(in.Operands[4], b1))), v, t.source(in, 3))
}
