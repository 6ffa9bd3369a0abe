package program

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/internal/machine/flow"
	"github.com/amdgpu/amdgpu/internal/machine/mir"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/jit"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Build returns a loadable code object with the edits, and where the instructions have gone. Its errors are those of
// all edits so far, each an [*Error]. It changes nothing, so more edits and another Build can follow.
//
// Without edits the code keeps its bytes and its addresses. With any, all code moves to the end of the object, and data
// stays where it is. Branches, addresses in code and in data, symbols, descriptors, metadata and line tables follow.
// The rest of DWARF is left out then, since it would be wrong.
//
// If a function has an [Function.Err], or there is data among the instructions, the old code stays too, in a section
// whose name ends in ".kept". Such a function runs there, and calls the old code of the others.
func (p *Program) Build() (codeObject []byte, addresses *Addresses, err error) {
	if len(p.errs) > 0 {
		return nil, nil, errors.Join(p.errs...)
	}
	b := &builder{Program: p, bodies: map[*Function]*body{}, kernels: map[*object.Kernel]*grownKernel{}}
	b.moves = slices.ContainsFunc(p.Functions, func(f *Function) bool { return len(f.edits) > 0 })
	if b.moves {
		var reader sync.WaitGroup
		reader.Add(1)
		go func() {
			defer reader.Done()
			_, _ = p.lines() // moveLines gets the same answer
		}()
		defer reader.Wait()
	}
	for _, step := range [...]func() error{b.rewriteAll, b.layOut, b.patch, b.describeKernels, b.moveLines} {
		if err := step(); err != nil {
			return nil, nil, err
		}
	}
	if codeObject, err = b.finish().AppendPlaced(nil); err != nil {
		return nil, nil, err
	}
	return codeObject, b.addresses(), nil
}

// builder is the state of one [Program.Build].
type builder struct {
	*Program
	// moves says that there are edits, and keeps that the old code must stay although it moves.
	moves, keeps bool
	bodies       map[*Function]*body
	kernels      map[*object.Kernel]*grownKernel

	oldEnd uint64 // of all that the file loads
	// sections starts with the file's own. moved gives the new section for one of instructions.
	sections []object.Section
	moved    map[object.SectionID]object.SectionID
	headers  map[*part]uint64 // where those of version 2 have gone
	data     map[*jit.Data]uint64
	symbols  []object.Symbol // of that data
	newLines []object.Section
}

// grownKernel is what a kernel has become.
type grownKernel struct {
	kernelcode.Descriptor
	// The registers in use, as metadata counts them, or 0 where nothing has changed.
	vgprs, agprs, sgprs int
}

func (b *builder) rewriteAll() error {
	var edited []*Function
	for _, f := range b.Functions {
		switch {
		case f.Err != nil:
		case len(f.edits) > 0 || b.moves && f.needsWiderSums():
			edited = append(edited, f)
		default:
			b.bodies[f] = &body{f: f, bytes: f.part.Bytes}
		}
	}
	var across *crossings
	if b.moves { // the functions share these answers, so they must be there first
		inParallel(b.Functions, func(_ int, f *Function) { f.registers() })
		for _, f := range b.Functions {
			if f.limits(); f.Kernel != nil && slices.ContainsFunc(f.part.Kernels, func(k object.Kernel) bool { return hasDynamicStack(&k) }) {
				f.stackStart()
			}
		}
		across = b.findCrossings(true)
	}
	bodies, errs := make([]*body, len(edited)), make([][]error, len(edited))
	inParallel(edited, func(i int, f *Function) {
		r := &rewriter{writer: writers.Get().(*writer), crossings: across}
		defer r.release()
		bodies[i] = r.rewrite(f)
		errs[i] = r.errs
	})
	r := &rewriter{writer: writers.Get().(*writer), crossings: across, prologues: map[*Function][]encoding.Raw{}, stacks: map[*Function]encoding.Raw{}}
	defer r.release()
	for i, f := range edited {
		b.bodies[f], r.errs = bodies[i], append(r.errs, errs[i]...)
	}
	for _, f := range b.Functions {
		if len(r.errs) > 0 {
			break
		}
		for i := range f.part.Kernels {
			if err := b.grow(f, &f.part.Kernels[i], r); err != nil {
				r.errs = append(r.errs, &Error{f.Name, 0, err})
			}
		}
		if len(r.prologues[f]) > 0 || r.stacks[f].Len() > 0 {
			b.bodies[f] = r.rewrite(f)
		}
	}
	return errors.Join(r.errs[:min(len(r.errs), maxErrors)]...)
}

// inParallel calls do for each function, on all processors.
func inParallel(all []*Function, do func(i int, f *Function)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(all)) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := next.Add(1) - 1; i < int64(len(all)); i = next.Add(1) - 1 {
				do(int(i), all[i])
			}
		}()
	}
	workers.Wait()
}

// needsWiderSums reports whether the function makes an address outside itself with instructions that have no literal.
func (f *Function) needsWiderSums() bool {
	return slices.ContainsFunc(f.code.Refs, func(r flow.Ref) bool {
		isWithin := f.code.IsReached(r.From) && f.code.IsReached(r.To)
		return r.Form == flow.Sum && !isWithin && (r.Carrier != r.Low || f.code.Insts[r.High].Raw.Len() == 4)
	})
}

// grow gives a kernel what the inserted code of its functions needs.
func (b *builder) grow(f *Function, k *object.Kernel, r *rewriter) error {
	g := &grownKernel{Descriptor: k.Descriptor}
	b.kernels[k] = g
	var need counts
	scratch, isEdited := 0, false
	for _, callee := range f.reached {
		body := b.bodies[callee]
		if body == nil || len(callee.edits) == 0 {
			continue
		}
		isEdited = true
		for file := range need {
			need[file] = max(need[file], body.used[file])
		}
		if body.saved > 0 {
			offset, _ := callee.saveArea() // it has been used
			scratch = max(scratch, offset+body.saved)
		}
	}
	if !isEdited {
		return nil
	}
	t, room := k.Target, f.limits()
	reserved, named := room.reserved, room.named.all.Ends()
	if scratch > 0 {
		prologue, sgprs, err := enableScratch(t, &g.Descriptor, room.resource)
		if err != nil {
			return err
		}
		if hasDynamicStack(k) {
			var skipped int
			if r.stacks[f], skipped, err = f.raiseStack(k, scratch); err != nil {
				return err
			}
			scratch = max(scratch, int(k.Descriptor.PrivateSegmentFixedSize)+skipped)
		}
		if scratch > mir.MaxScratch {
			return fmt.Errorf("%w: no VGPR is free, and %w: the kernel would need %d bytes of scratch memory", jit.ErrRegisters, errCannotSave, scratch)
		}
		r.prologues[f], need[mir.Scalar] = prologue, max(need[mir.Scalar], sgprs)
		g.PrivateSegmentFixedSize, reserved.FlatScratch = uint32(scratch), true
	}
	vgprs, agprs := k.Descriptor.VectorRegisters(t)
	if need[mir.Vector] > vgprs && room.accumOffset == 0 || need[mir.Accumulator] > agprs {
		vgprs, agprs = max(vgprs, need[mir.Vector]), max(room.agprs, need[mir.Accumulator])
		if !fits(k, vgprs, agprs) {
			return fmt.Errorf("%w: with %d VGPRs and %d AGPRs its work-groups would not fit", jit.ErrRegisters, vgprs, agprs)
		}
		if err := g.SetVectorRegisters(t, vgprs, agprs); err != nil {
			return fmt.Errorf("%w: %w", jit.ErrRegisters, err)
		}
	}
	sgprs := max(need[mir.Scalar], named[mir.Scalar], g.SGPRLayout(t).Count)
	if room.named.isOpen {
		sgprs = max(sgprs, room.have[mir.Scalar])
	}
	if sgprs+reserved.Count(t) > g.AllocatedSGPRs(t) {
		if err := g.SetSGPRCount(t, sgprs, reserved); err != nil {
			return fmt.Errorf("%w: %w", jit.ErrRegisters, err)
		}
	}
	g.agprs, g.sgprs = max(room.agprs, need[mir.Accumulator]), sgprs+reserved.Count(t)
	if g.vgprs = min(max(need[mir.Vector], named[mir.Vector]), vgprs); g.agprs > 0 && cpuOf(t).IsCDNA2() {
		g.vgprs = g.AccumOffset()
	}
	g.vgprs = kernelcode.TotalVGPRs(t, g.vgprs, g.agprs)
	return nil
}
