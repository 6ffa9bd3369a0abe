package emulator

import "slices"

// A footprint is the registers that an instruction of an ALU uses.
type footprint struct {
	vReads   []vectorUse // with the bits of a result that is written in part
	vWrites  []int       // those that the active lanes write as a whole
	vChanges []int       // all that it writes
	sReads   []scalarReg
	sWrites  []scalarReg
	// crossesLanes says that it reads or writes other lanes than the active ones.
	crossesLanes bool
	compares     bool
	readsZeroes  bool // VCCZ or EXECZ
	steers       bool // it writes EXEC or MODE
}

type vectorUse struct {
	reg  int
	bits uint32
}

func (in *inst) findFootprint() {
	in.footprint = footprint{crossesLanes: in.crossesLanes, compares: in.compares}
	halves := len(in.parts) == 2 && in.parts[0].dst.reg == in.parts[1].dst.reg
	for i := range in.parts {
		p := &in.parts[i]
		for j := range p.sources {
			in.read(&p.src[j])
		}
		in.read(&p.condition)
		in.write(&p.dst, p.keepsRest && !halves || in.crossesLanes)
		in.write(&p.flags, false)
		in.write(&p.exec, false)
		if p.swaps {
			in.write(&p.src[0], true)
		}
	}
}

func (fp *footprint) read(f *field) {
	for i := range f.words {
		switch r := f.sreg() + scalarReg(i); f.file {
		case vectorFile:
			fp.vReads = append(fp.vReads, vectorUse{f.reg + i, f.slice.mask()})
		case scalarFile:
			fp.sReads = append(fp.sReads, r)
			fp.readsZeroes = fp.readsZeroes || r == regVCCZ || r == regExecZ
		}
	}
}

func (fp *footprint) write(f *field, inPart bool) {
	for i := range f.words {
		switch r := f.sreg() + scalarReg(i); {
		case f.file == scalarFile:
			fp.sWrites = append(fp.sWrites, r)
			fp.steers = fp.steers || r == regExec || r == regExec+1 || r == regMode
		case f.file != vectorFile || slices.Contains(fp.vChanges, f.reg+i):
		case inPart:
			fp.vChanges, fp.vReads = append(fp.vChanges, f.reg+i), append(fp.vReads, vectorUse{f.reg + i, f.slice.mask()})
		default:
			fp.vChanges, fp.vWrites = append(fp.vChanges, f.reg+i), append(fp.vWrites, f.reg+i)
		}
	}
}
