package back

import (
	"github.com/amdgpu/amdgpu/kernelcode/hsail/internal/ir"
	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/operand"
)

var (
	spaces = [...]jit.Space{ir.Global: jit.Global, ir.Flat: jit.Flat, ir.Group: jit.LDS, ir.Private: jit.Scratch}
	scopes = [...]jit.Scope{syntax.Wave: jit.Workgroup, syntax.WorkGroup: jit.Workgroup, syntax.Agent: jit.Device, syntax.System: jit.System}
)

func (e *emitter) address(v *ir.Value) jit.Address {
	return spaces[v.Space].At(e.operand(v.Args[0])).Plus(int(int64(v.Imm))).Aligned(int(v.Align))
}

// step returns in pieces of how many bytes a misaligned access is made, or 0. Only global memory takes any address.
func step(v *ir.Value) int {
	if v.Space == ir.Global || v.Align >= min(v.Bytes, 4) {
		return 0
	}
	return int(v.Align)
}

func narrowType(bytes int, signed bool) jit.Type {
	if signed {
		return [...]jit.Type{1: jit.I8, 2: jit.I16}[bytes]
	}
	return [...]jit.Type{1: jit.U8, 2: jit.U16}[bytes]
}

func (e *emitter) load(v *ir.Value) {
	dst, a := e.register(v), e.address(v)
	if v.IsScalarLoad() && v.Level == ir.Scalar {
		e.b.Load(dst, a.ReadOnly())
		return
	}
	result := dst
	if v.Level == ir.Scalar || step(v) != 0 {
		result = e.b.VGPRs(int(v.Words))
	}
	switch {
	case step(v) != 0:
		e.loadInPieces(result, a, v)
	case v.Bytes < 4:
		e.b.LoadAs(narrowType(int(v.Bytes), v.Signed), result, a)
	default:
		e.b.Load(result, a)
	}
	e.settle(dst, result)
}

func (e *emitter) loadInPieces(dst operand.Any, a jit.Address, v *ir.Value) {
	for at := 0; at < int(v.Bytes); at += step(v) {
		word, t := dst.At(at/4), narrowType(step(v), v.Signed && at+step(v) == int(v.Bytes))
		if at%4 == 0 {
			e.b.LoadAs(t, word, a.Plus(at))
		} else {
			piece := e.b.LoadAs(t, e.b.VGPR(), a.Plus(at))
			e.b.Or(word, word, e.b.Shl(piece, piece, operand.Int(int64(at%4*8))))
		}
	}
}

func (e *emitter) store(v *ir.Value) {
	a, data := e.address(v), e.inVGPRs(v.Args[1])
	switch {
	case step(v) != 0:
		for at := 0; at < int(v.Bytes); at += step(v) {
			e.b.StoreAs(narrowType(step(v), false), a.Plus(at), e.b.ShrU(e.b.VGPR(), data.At(at/4), operand.Int(int64(at%4*8))))
		}
	case v.Bytes < 4:
		e.b.StoreAs(narrowType(int(v.Bytes), false), a, data)
	default:
		e.b.Store(a, data)
	}
}

func acquires(o syntax.Order) bool { return o == syntax.Acquire || o == syntax.AcquireRelease }

func (e *emitter) fence(v *ir.Value) {
	if v.Order != syntax.Acquire {
		e.b.Release(scopes[v.Scope])
	}
	if acquires(v.Order) {
		e.b.Acquire(scopes[v.Scope])
	}
}

func (e *emitter) atomic(v *ir.Value) {
	scope := scopes[v.Scope]
	if v.Space == ir.Group {
		scope = jit.Workgroup
	}
	// HSAIL's orders are sequentially consistent, so even an acquiring load waits for an earlier store.
	if v.Order != syntax.Relaxed {
		e.b.Release(scope)
	}
	a, dst := e.address(v).Aligned(int(v.Bytes)).Coherent(scope), jit.Off
	if v.Words > 0 {
		dst = e.register(v)
	}
	switch v.Update {
	case ir.AtomicLoad:
		e.b.Load(dst, a)
	case ir.AtomicStore:
		e.b.Store(a, e.inVGPRs(v.Args[1]))
	case ir.AtomicCompareSwap:
		e.b.CompareSwap(dst, a, e.inVGPRs(v.Args[2]), e.inVGPRs(v.Args[1]))
	default:
		e.b.Atomic(atomicOp(v), dst, a, e.inVGPRs(v.Args[1]))
	}
	if acquires(v.Order) {
		e.b.Acquire(scope)
	}
}

func atomicOp(v *ir.Value) jit.AtomicOp {
	switch {
	case v.Signed && v.Update == ir.AtomicMin:
		return jit.AtomicMin
	case v.Signed && v.Update == ir.AtomicMax:
		return jit.AtomicMax
	}
	return [...]jit.AtomicOp{
		ir.AtomicAdd: jit.AtomicAdd, ir.AtomicSub: jit.AtomicSub, ir.AtomicAnd: jit.AtomicAnd, ir.AtomicOr: jit.AtomicOr,
		ir.AtomicXor: jit.AtomicXor, ir.AtomicMin: jit.AtomicMinU, ir.AtomicMax: jit.AtomicMaxU, ir.AtomicInc: jit.AtomicInc,
		ir.AtomicDec: jit.AtomicDec, ir.AtomicSwap: jit.AtomicSwap,
	}[v.Update]
}
