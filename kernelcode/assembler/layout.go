package assembler

// layout has the sizes that depend on what comes later in the source. Every instruction's size is known
// when it is read, so most sources have none and need one pass. Others are read again, with the
// sizes that the last pass found, until those hold.
type layout struct {
	sizes    []guess
	branches []paddedBranch
	// previous is what the last pass found.
	previous findings
	forecast
}

type guess struct {
	placedExpr
	value int64
}

// paddedBranch is a branch that may need an s_nop after it.
type paddedBranch struct {
	fixup  int
	padded bool
}

// findings has an entry for each guess and each branch of a layout.
type findings struct {
	sizes  []int64
	padded []bool
}

// sizeFrom returns the value of an expression that decides a size, or a guess if that comes later.
func (a *assembler) sizeFrom(e placedExpr) (int64, error) {
	if v, _ := a.evaluate(e.expr); !v.waits() { // absolute gives the error
		n, err := a.absolute(e.expr)
		if err != nil {
			return 0, placedError{e.place, err}
		}
		return n, nil
	}
	l, g := &a.layout, guess{placedExpr: e}
	if i := len(l.sizes); i < len(l.previous.sizes) {
		g.value = l.previous.sizes[i]
	}
	if l.sizes = append(l.sizes, g); len(l.sizes) == 1 {
		l.active = !a.repeated && a.listing == nil
	}
	return g.value, nil
}

// faultyDistance is the distance in words at which the branches of gfx10.1 go astray.
const faultyDistance = 0x3f

func (a *assembler) hasFaultyDistance() bool {
	major, minor, _ := a.target.Version()
	return major == 10 && minor == 1
}

// padBranch adds an s_nop after the last fixup's branch, if an earlier pass found that it needs one.
func (a *assembler) padBranch() error {
	l := &a.layout
	i := len(l.branches)
	padded := i < len(l.previous.padded) && l.previous.padded[i]
	l.branches = append(l.branches, paddedBranch{len(a.fixups) - 1, padded})
	if !padded {
		return nil
	}
	return a.emitInteger(nop, wordSize)
}

// reviewLayout returns the sizes for the next pass, and the place of one that this pass had wrong, or nil.
func (a *assembler) reviewLayout() (next findings, changed *place) {
	a.layout.reviewing = true
	for i := range a.layout.sizes {
		g := &a.layout.sizes[i]
		n, err := a.absolute(g.expr)
		if err != nil {
			a.report(g.place, err)
		}
		if next.sizes = append(next.sizes, n); n != g.value {
			changed = &g.place
		}
	}
	for _, b := range a.layout.branches {
		f := &a.fixups[b.fixup]
		if v, err := a.evaluate(f.expr); !b.padded && err == nil && v.plus != nil {
			// Only the linker knows the distance to a label that is not near.
			if distance, near := f.distance(v); !near || distance == wordSize+faultyDistance*wordSize {
				b.padded, changed = true, &f.place
			}
		}
		next.padded = append(next.padded, b.padded)
	}
	return next, changed
}
