package syntax

import "fmt"

// check returns what is wrong with the combination of an instruction's modifiers and types, or "".
func (p *parser) check(in *Instruction, op opcode, seen modifierSet) string {
	if problem := checkType(in.Opcode, "", in.Type, op.first); problem != "" {
		return problem
	}
	if problem := checkType(in.Opcode, "source ", in.SourceType, op.second); problem != "" {
		return problem
	}
	switch in.Opcode {
	case "cvt":
		return checkConversion(in, seen)
	case "cmp":
		return checkComparison(in)
	case "atomic", "atomicnoret":
		return checkAtomic(in)
	case "memfence":
		return unless(in.Order > Relaxed && in.Scope != 0, "a fence needs scacq, screl or scar, and a scope")
	case "combine":
		return unless(int(in.Vector)*in.SourceType.Size() == in.Type.Size(), "the parts do not add up to the whole")
	case "expand":
		return unless(int(in.Vector)*in.Type.Size() == in.SourceType.Size(), "the parts do not add up to the whole")
	case "activelanemask":
		return unless(in.Vector == 4, "the mask needs v4")
	case "st":
		return unless(in.Segment != Kernarg && in.Segment != ReadOnly, "the segment cannot be written")
	case "ld":
		return unless(!in.Const || in.Segment <= ReadOnly, "only global, readonly and flat memory can be const")
	case "lda", "nullptr", "kernargbaseptr", "segmentp", "stof", "ftos":
		return p.checkPointer(in)
	case "shuffle", "unpacklo", "unpackhi":
		return unless(in.Type.Size() <= 8, "it takes at most 64 bits")
	case "pack":
		return checkElement(in.Type, in.SourceType)
	case "unpack":
		return checkElement(in.SourceType, in.Type)
	}
	return checkArithmetic(in, op, seen)
}

func unless(holds bool, problem string) string {
	if holds {
		return ""
	}
	return problem
}

func checkType(opcode, role string, t Type, allowed typeSet) string {
	switch {
	case t.Kind == 0 && allowed != 0:
		return fmt.Sprintf("%s needs a %stype", opcode, role)
	case t.Kind != 0 && !allowed.has(t):
		return fmt.Sprintf("%s does not take the %stype %v", opcode, role, t)
	}
	return ""
}

func checkArithmetic(in *Instruction, op opcode, seen modifierSet) string {
	controls := 0
	if in.Type.Lanes > 0 && op.modifiers&mPacking != 0 {
		controls = len(op.operands) - 1
	}
	switch {
	case seen&mExact != 0 && in.Type.Kind != Float:
		return "only floats have ftz and rounding"
	case in.Saturate && !tPackedInt.has(in.Type):
		return "only packed integers saturate"
	case controls == 0:
		return unless(in.Packing == "", "only packed types have a packing control")
	}
	return unless(len(in.Packing) == controls, "the packing control needs a p or an s for each source")
}

func checkConversion(in *Instruction, seen modifierSet) string {
	to, from := in.Type, in.SourceType
	switch {
	case to == from || to.isInteger() && from.isInteger() && to.Bits == from.Bits:
		return "the types have the same size: use mov"
	case in.FTZ && from.Kind != Float:
		return "only a float source has ftz"
	case to.isInteger() && from.Kind == Float:
		return unless(seen&mRounding == 0 && (!in.Saturate || seen&mIntRounding != 0),
			"a float rounds to an integer with neari, upi, downi or zeroi, which sat may follow")
	case seen&(mIntRounding|mSaturate) != 0:
		return "only a conversion from a float to an integer has this rounding"
	}
	rounds := to.Kind == Float && (from.isInteger() || from.Bits > to.Bits)
	return unless(rounds || seen&mRounding == 0, "the conversion does not round")
}

func checkComparison(in *Instruction) string {
	to, from := in.Type, in.SourceType
	switch {
	case !relationTypes(in.Operation).has(from):
		return "it needs a relation that " + from.String() + " has"
	case (in.FTZ || in.Signaling) && from.Kind != Float:
		return "only floats have ftz and signaling relations"
	case from.Lanes == 0:
		return unless(to.Lanes == 0 && in.Packing == "", "only packed sources have a packed result")
	}
	return unless(in.Packing == "pp" && to.Lanes == from.Lanes && to.Bits == from.Bits,
		"packed sources need pp, and a result of their own shape")
}

func checkAtomic(in *Instruction) string {
	returns := in.Opcode == "atomic"
	switch operation := in.Operation; {
	case operation == "" || in.Order == 0 || in.Scope == 0:
		return "an atomic needs an operation, an order and a scope, as in add_global_rlx_agent"
	case !atomicTypes(operation).has(in.Type):
		return fmt.Sprintf("%s does not take the type %v", operation, in.Type)
	case returns && operation == "st", !returns && (operation == "ld" || operation == "cas" || operation == "exch"):
		return fmt.Sprintf("%s has no operation %s", in.Opcode, operation)
	case operation == "ld" && in.Order > Acquire, operation == "st" && in.Order != Relaxed && in.Order != Release:
		return fmt.Sprintf("%s does not take the order %v", operation, in.Order)
	}
	return unless(in.Segment <= Global || in.Segment == Group, "only global, group and flat memory has atomics")
}

func (p *parser) addressBits(s Segment) int {
	if p.module.Small {
		return 32
	}
	return s.AddressBits()
}

func (p *parser) checkPointer(in *Instruction) string {
	flat, inSegment := p.addressBits(Flat), p.addressBits(in.Segment)
	to, from := inSegment, 0
	allowed := in.Segment < Spill
	switch in.Opcode {
	case "segmentp":
		to, from, allowed = 1, flat, in.Segment == Global || in.Segment == Group || in.Segment == Private
	case "stof":
		to, from, allowed = flat, inSegment, in.Segment == Group || in.Segment == Private
	case "ftos":
		from, allowed = flat, in.Segment == Group || in.Segment == Private
	}
	if !allowed {
		return fmt.Sprintf("%s does not take the %v segment", in.Opcode, in.Segment)
	}
	return unless(int(in.Type.Bits) == to && int(in.SourceType.Bits) == from,
		fmt.Sprintf("a %v address has %d bits", in.Segment, inSegment))
}

func checkElement(packed, element Type) string {
	fits := element.Bits == packed.Bits || element.Kind != Float && element.Bits == 32 && packed.Bits < 32
	return unless(element.Kind == packed.Kind && fits, "the types do not go together")
}
