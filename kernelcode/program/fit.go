package program

import (
	"errors"
	"fmt"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/value"
	"github.com/amdgpu/amdgpu/internal/machine/effects"
	"github.com/amdgpu/amdgpu/internal/machine/liveness"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/internal/machine/regalloc"
	sccpass "github.com/amdgpu/amdgpu/internal/machine/scc"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
)

// A fitter gives a snippet registers that the kernel does not miss, and keeps the kernel's state around it.
type fitter struct {
	code mir.Func
	// need is how many registers the wave must have for the last snippet, and savedBytes how much scratch memory.
	need       counts
	savedBytes int

	function *Function
	snippet  *snippet
	where    *site
	undo     []func() // each restores something, the last first
	// carrier is the VGPR whose lanes hold scalar registers, if any. Unless spare is zero, the kernel's state goes there
	// too, through that SGPR, and has taken so many lanes.
	carrier, spare value.Value
	lanes          int
}

// borrowing says from which files the snippet may take live registers, which are then saved. inLanes is for one
// that names every free SGPR, and so leaves none to keep the kernel's state in.
type borrowing struct{ vectors, scalars, inLanes bool }

// fit returns a snippet's allocated code, which is valid until the next call.
func (t *fitter) fit(f *Function, s *snippet, where *site) (*mir.Func, error) {
	t.function, t.snippet, t.where = f, s, where
	if err := t.check(); err != nil {
		return nil, err
	}
	var failure error
	for _, from := range [...]borrowing{{}, {vectors: true}, {scalars: true}, {vectors: true, scalars: true}, {scalars: true, inLanes: true}} {
		if from.scalars && where.modes&(liveness.MayIndex|liveness.MaySkip) != 0 {
			break // it takes a scalar register to leave those modes
		}
		err := t.try(from)
		switch {
		case err == nil:
			return &t.code, t.checkNeed()
		case !errors.Is(err, jit.ErrRegisters):
			return nil, err
		case failure == nil || errors.Is(err, errCannotSave) || !errors.Is(failure, errCannotSave):
			failure = err
		}
	}
	return nil, failure
}

// check refuses what no choice of registers can mend.
func (t *fitter) check() error {
	s, live, modes := t.snippet, &t.where.live, t.where.modes
	for v := range s.pinned.All() {
		if live.Overlaps(v) {
			return fmt.Errorf("%w: a virtual register is pinned to %v, which is live here (see Inst.Free)", jit.ErrRegisters, v)
		}
	}
	switch replaces := s.replaced.Len() > 0; {
	case modes&liveness.MayIndex != 0 && modes&liveness.MayNotIndex != 0:
		return errors.New("s_set_gpr_idx_on is in force here on some paths only, so no code can be inserted")
	case replaces && modes&liveness.MayIndex != 0 && effects.Of(engine.Raw(s.replaced)).Unit.IsVectorALU():
		return fmt.Errorf("M0 indexes the registers of %v, which code in its place would not follow", s.replaced)
	case modes&liveness.MaySkip != 0 && s.outputs.Overlaps(exec):
		return fmt.Errorf("VSKIP may be set here, so %v, which writes EXEC, cannot be replaced", s.replaced)
	case s.outputs.Overlaps(scc) && live.Overlaps(scc) && s.changes.Overlaps(scc) && !s.setsSCC:
		return fmt.Errorf("the kernel reads the SCC of %v, and no instruction method sets SCC in its place (use S_CMP_… or S_ADD_U32)", s.replaced)
	}
	return nil
}

func (t *fitter) checkNeed() error {
	room := t.function.limits()
	for file := range mir.NumFiles {
		if most := max(room.most[file], room.widest[file]); t.need[file] > most {
			return fmt.Errorf("%w: the code names %v, and the kernel can have only %d %vs", jit.ErrRegisters, mir.Physical(file, t.need[file]-1, 1), most, file)
		}
	}
	return nil
}

func (t *fitter) try(from borrowing) error {
	f, room, taken := &t.code, t.function.limits(), t.where.live
	t.snippet.CopyTo(f)
	f.Regs.Budget, t.savedBytes = room.most, 0
	if f.Target.Processor() == isa.GFX90A { // the amount of a 64-bit shift needs the register after it
		f.Regs.Budget[mir.Vector]--
	}
	if t.carrier, t.spare, t.lanes = (value.Value{}), (value.Value{}), 0; from.scalars {
		if t.carrier = t.chooseCarrier(); t.carrier.IsZero() {
			return fmt.Errorf("%w: no SGPR is free, and the code names every VGPR that one could be saved in", jit.ErrRegisters)
		}
		f.Regs.Reserve(t.carrier)
	}
	for n := 0; from.inLanes && n < room.most[mir.Scalar] && t.spare.IsZero(); n++ {
		if v := mir.Physical(mir.Scalar, n, 1); !taken.Overlaps(v) && !t.snippet.Reads.Overlaps(v) {
			t.spare = v
		}
	}
	for file := range mir.NumFiles {
		if borrows := file == mir.Vector && from.vectors || file == mir.Scalar && from.scalars; !borrows {
			f.Regs.ReserveAll(file, taken.Numbered(file))
		}
	}
	if taken.Overlaps(vcc) || t.snippet.Reads.Overlaps(vcc) {
		for i := range f.Regs.Virtuals {
			f.Regs.Virtuals[i].Traits &^= mir.PrefersVCC
		}
	}
	t.wrap(from.vectors)
	f.Run(mir.Pass{Name: "scc", Run: sccpass.Run}, mir.Pass{Name: "regalloc", Run: regalloc.Run})
	if f.Failed() {
		return fmt.Errorf("%s: %w", f.Where(f.Faults[0].Site), f.Faults[0].Err)
	}
	own := t.snippet.changes
	own.Union(&t.snippet.Reads)
	own.Add(t.carrier)
	own.Add(t.spare)
	var borrowed liveness.Set
	for i := mir.VCCID + 1; i < len(f.Regs.Virtuals); i++ {
		if r := &f.Regs.Virtuals[i]; r.Into == 0 && r.Place != mir.Unplaced {
			borrowed.Add(mir.Physical(r.File, int(r.Place), int(r.Count)))
		}
	}
	own.Union(&borrowed)
	t.need = own.Ends()
	if next := t.need[mir.Vector]; next < room.most[mir.Vector] && f.Regs.IsReserved(mir.Vector, next) { // for such a shift
		t.need[mir.Vector]++
	}
	if from == (borrowing{}) {
		return nil
	}
	return t.save(&borrowed)
}

// chooseCarrier returns a VGPR whose lanes can hold SGPRs, a free one if there is any.
func (t *fitter) chooseCarrier() (carrier value.Value) {
	for n := t.code.Regs.Budget[mir.Vector] - 1; n >= 0; n-- {
		v := mir.Physical(mir.Vector, n, 1)
		if !t.code.Regs.IsReserved(mir.Vector, n) && !t.snippet.pinned.Overlaps(v) && (carrier.IsZero() || !t.where.live.Overlaps(v)) {
			carrier = v
		}
	}
	return carrier
}

// wrap puts the code that keeps the kernel's state around the snippet's own.
func (t *fitter) wrap(savesVectors bool) {
	f, s, live, modes := &t.code, t.snippet, &t.where.live, t.where.modes
	body, readsSCC, skips := f.Rewrite(16), f.ReadsSCC, modes&liveness.MaySkip != 0
	t.undo = t.undo[:0]
	keeps := func(v value.Value) bool { return s.changes.Overlaps(v) && live.Overlaps(v) && !s.outputs.Overlaps(v) }

	var savedSCC home
	restoresSCC := live.Overlaps(scc) && (skips || s.changes.Overlaps(scc))
	saveSCC := func(flags mir.Flags) {
		f.Emit(0, isa.S_CSELECT_B32, savedSCC.reg, mir.Int(1), mir.Int(0)).Flags |= flags
		t.store(savedSCC)
	}
	if restoresSCC || readsSCC {
		savedSCC = t.newHome(1)
		saveSCC(0)
	}
	if restoresSCC {
		t.undo = append(t.undo, func() { f.Emit(0, isa.S_CMP_LG_U32, t.load(savedSCC), mir.Int(0)) })
	}
	switch lo, hi := keeps(vcc.Slice(0, 1)), keeps(vcc.Slice(1, 1)); {
	case lo && hi:
		t.keep(vcc)
	case lo:
		t.keep(vcc.Slice(0, 1))
	case hi:
		t.keep(vcc.Slice(1, 1))
	}
	if s.togglesMode {
		t.keepFloatMode()
	}
	if modes&liveness.MayIndex != 0 {
		t.stopIndexing()
	} else if keeps(m0) {
		t.keep(m0)
	}
	if skips {
		t.stopSkipping()
	} else if s.changes.Overlaps(exec) && !s.outputs.Overlaps(exec) {
		t.keep(f.EXEC())
	}
	if savesVectors {
		t.markTransfer()
		t.undo = append(t.undo, t.markTransfer)
	}
	if readsSCC {
		f.Emit(0, isa.S_CMP_LG_U32, t.load(savedSCC), mir.Int(0)).Flags &^= mir.Portable
	}
	f.Code = append(f.Code, body...)
	if restoresSCC && s.setsSCC && s.outputs.Overlaps(scc) {
		saveSCC(mir.ReadsSCC)
		f.ReadsSCC = true
	}
	for i := len(t.undo) - 1; i >= 0; i-- {
		t.undo[i]()
	}
	f.Reindex()
}

func (t *fitter) move(dst, src value.Value) {
	op := isa.S_MOV_B32
	if dst.Count() == 2 {
		op = isa.S_MOV_B64
	}
	t.code.Emit(0, op, dst, src)
}

// A home is where some of the kernel's state waits: a scalar register, or a lane of the carrier that is reached through one.
type home struct {
	reg  value.Value
	lane int
}

func (t *fitter) newHome(count int) home {
	if t.spare.IsZero() {
		return home{t.code.NewRegister(mir.Scalar, count), mir.None}
	}
	t.lanes++
	return home{t.spare, t.lanes - 1}
}

// store follows a write of a home's register.
func (t *fitter) store(h home) {
	if h.lane != mir.None {
		t.code.Emit(0, isa.V_WRITELANE_B32, t.carrier, h.reg, mir.Int(h.lane))
	}
}

func (t *fitter) load(h home) value.Value {
	if h.lane != mir.None {
		t.code.Emit(0, isa.V_READLANE_B32, h.reg, t.carrier, mir.Int(h.lane))
	}
	return h.reg
}

// keep saves a special register, and returns the copy.
func (t *fitter) keep(v value.Value) value.Value {
	if v.Count() > 1 && !t.spare.IsZero() {
		t.keep(v.Slice(0, 1))
		return t.keep(v.Slice(1, 1))
	}
	saved := t.newHome(v.Count())
	t.move(saved.reg, v)
	t.store(saved)
	t.undo = append(t.undo, func() { t.move(v, t.load(saved)) })
	return saved.reg
}

func (t *fitter) emit(x encoding.Instruction) {
	if raw, operands, err := t.code.FitStruct(x); err != nil {
		t.code.Fail(0, err)
	} else {
		t.code.AppendStruct(0, mir.Portable, raw, operands, x)
	}
}

// keepFloatMode undoes a division's change of the rounding and the denormals, which it takes to be those of the kernel's start.
func (t *fitter) keepFloatMode() {
	saved, field := public(t.code.NewRegister(mir.Scalar, 1)), encoding.HWReg{ID: encoding.HWRegMode, Size: 8}
	t.emit(encoding.SOPK{Op: isa.S_GETREG_B32, Reg: saved, HWReg: field})
	t.undo = append(t.undo, func() { t.emit(encoding.SOPK{Op: isa.S_SETREG_B32, Reg: saved, HWReg: field}) })
}

// stopIndexing leaves the mode of s_set_gpr_idx_on. M0 has all of its settings.
func (t *fitter) stopIndexing() {
	saved := t.keep(m0)
	t.code.Emit(0, isa.S_SET_GPR_IDX_OFF)
	t.undo = append(t.undo, func() { t.emit(encoding.SOPC{Op: isa.S_SET_GPR_IDX_ON, Src0: public(saved)}) })
}

// stopSkipping clears VSKIP. While that was set, no lane counts as active.
func (t *fitter) stopSkipping() {
	const skipBit = 28
	f := &t.code
	skipped := f.NewRegister(mir.Scalar, 1)
	f.Emit(0, isa.S_NOP, mir.Int(1)) // s_setvskip may be just before, and what it has skipped is no wait state
	t.emit(encoding.SOPK{Op: isa.S_GETREG_B32, Reg: public(skipped), HWReg: encoding.HWReg{ID: encoding.HWRegMode, Offset: skipBit, Size: 1}})
	f.Emit(0, isa.S_SETVSKIP, mir.Int(0), mir.Int(0))
	t.undo = append(t.undo, func() { f.Emit(0, isa.S_SETVSKIP, skipped, mir.Int(0)) })
	t.keep(exec)
	f.Emit(0, isa.S_CMP_EQ_U32, skipped, mir.Int(0))
	f.Emit(0, isa.S_CSELECT_B64, exec, exec, mir.Int(0))
}
