package jit

import (
	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/operand"
)

// Scope is the work-items that must agree on what memory holds.
type Scope uint8

// The scopes. The lanes of one wave agree without any.
const (
	// Workgroup is the work-items of a work-group.
	Workgroup Scope = iota + 1
	// Device is all work-items on the GPU.
	Device
	// System is all devices, and the host.
	System
)

// Barrier waits until all waves of the work-group have reached it. Whatever any of them wrote to memory before it,
// all of them can read after it. All work-items that have not ended must get there. It is an error if the lanes of
// one wave might reach barriers separately, or if some might pass one without other lanes that they share memory
// with.
func (b *Builder) Barrier() {
	b.enter()
	b.release(Workgroup)
	b.meet()
	b.invalidate(Workgroup)
}

// BarrierLDS is [Builder.Barrier] for LDS alone, so loads from global memory stay in flight across it. On gfx8, and
// on gfx9 before gfx90a, it still waits for them, because there a wave that waits for memory at a barrier can hang
// the others.
func (b *Builder) BarrierLDS() {
	b.enter()
	switch {
	case !b.canOrder(Workgroup):
		return
	case b.cpu.Gen <= arch.GFX9 && !b.cpu.IsCDNA2():
		b.drain()
	case b.has(isa.S_WAIT_DSCNT):
		b.op(isa.S_WAIT_DSCNT, integer(0))
	default:
		b.waitForScalarLoads() // LDS shares their counter
	}
	b.meet()
}

func (b *Builder) meet() {
	if b.has(isa.S_BARRIER) {
		b.op(isa.S_BARRIER)
	} else {
		const wholeGroup = -1
		b.op(isa.S_BARRIER_SIGNAL, integer(wholeGroup))
		b.op(isa.S_BARRIER_WAIT, integer(wholeGroup))
	}
}

// Release makes earlier accesses visible within a scope before any later write. Put it before the
// atomic or [Address.Coherent] store that tells others to look.
func (b *Builder) Release(within Scope) {
	b.enter()
	b.release(within)
}

// Acquire makes later loads see what others have released within a scope. Put it after the atomic or
// [Address.Coherent] load that has seen their signal.
func (b *Builder) Acquire(within Scope) {
	b.enter()
	if b.canOrder(within) {
		b.drain()
		b.invalidate(within)
	}
}

func (b *Builder) canOrder(within Scope) bool {
	switch {
	case within < Workgroup || within > System:
		b.failf("%d is no Scope", within)
	case hazard.Supported(b.config.Target) != nil:
		b.failf("%w: the memory model of %v is not known (write its waits and cache controls yourself)", ErrTarget, b.config.Target)
	default:
		return true
	}
	return false
}

func (b *Builder) release(within Scope) {
	if !b.canOrder(within) {
		return
	}
	switch policy := b.scoped(within); {
	case b.cpu.IsCDNA3() && within >= Device || b.cpu.IsCDNA2() && within == System:
		b.opWith(isa.BUFFER_WBL2, []Modifier{policy})
	case b.cpu.Gen == arch.GFX12 && within == System:
		b.opWith(isa.GLOBAL_WB, []Modifier{policy})
	}
	b.drain()
}

// drain waits for all accesses. Their order is no matter of registers, so this holds in every HazardMode.
func (b *Builder) drain() {
	for _, wait := range hazard.Drain(b.config.Target) {
		if b.hasRoom() {
			b.f.Append(b.site, b.flags, engine.Raw(wait), nil, nil)
		}
	}
}

// invalidate empties the caches that are not shared within a scope. A work-group of RDNA spans two of the first level.
func (b *Builder) invalidate(within Scope) {
	switch gen := b.cpu.Gen; {
	case gen == arch.GFX12:
		b.opWith(isa.GLOBAL_INV, []Modifier{b.scoped(within)})
	case gen >= arch.GFX10:
		if within >= Device {
			b.op(isa.BUFFER_GL1_INV)
		}
		b.op(isa.BUFFER_GL0_INV)
	case within == Workgroup:
	case b.cpu.IsCDNA3():
		b.opWith(isa.BUFFER_INV, []Modifier{b.scoped(within)})
	default:
		if b.cpu.IsCDNA2() && within == System {
			b.op(isa.BUFFER_INVL2)
		}
		b.op(isa.BUFFER_WBINVL1_VOL)
	}
}

// scoped returns the modifier that names a scope, on the targets that have one.
func (b *Builder) scoped(within Scope) Modifier {
	switch {
	case b.cpu.IsCDNA3():
		return Cache(encoding.CachePolicy{SC0: within != Device, SC1: within >= Device})
	case b.cpu.Gen >= arch.GFX12:
		return Cache(encoding.CachePolicy{Scope: [...]encoding.Scope{encoding.ScopeSE, encoding.ScopeDevice, encoding.ScopeSystem}[within-Workgroup]})
	}
	return Modifier{}
}

type accessKind uint8

const (
	loading accessKind = iota
	storing
	updating
)

// cacheFor returns the policy that makes an access as coherent as its address asks.
func (b *Builder) cacheFor(a *Address, kind accessKind) Modifier {
	within, gen := a.scope, b.cpu.Gen
	if within == 0 && kind == updating {
		within = Device
	}
	switch {
	case kind == storing && a.space != LDS && b.cpu.IsCDNA3() && b.cpu.Minor == 4 && b.cpu.Stepping < 2 && !b.cpu.Has(arch.Generic):
		return b.scoped(System) // gfx940 and gfx941 must write every store through
	case within == 0 || a.space.width() == 1:
	case kind == updating && b.cpu.IsCDNA3():
		return Cache(encoding.CachePolicy{SC1: within == System})
	case b.cpu.IsCDNA3() || gen >= arch.GFX12:
		return b.scoped(within)
	case kind == loading:
		return Cache(encoding.CachePolicy{GLC: within >= Device || gen >= arch.GFX10, DLC: within >= Device && gen == arch.GFX10})
	}
	return Modifier{}
}

// LaneID returns a new register with each lane's number in its wave.
func (b *Builder) LaneID() operand.VReg {
	b.enter()
	return b.setKind(b.laneID(), number|integral)
}

func (b *Builder) laneID() operand.Any {
	id := b.op(isa.V_MBCNT_LO_U32_B32, b.VGPR(), integer(-1), integer(0))
	if b.f.MaskWidth() == 2 {
		b.op(isa.V_MBCNT_HI_U32_B32, id, integer(-1), id)
	}
	return id
}
