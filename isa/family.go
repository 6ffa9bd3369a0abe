package isa

// Family is an encoding family: the name of a struct in package encoding.
type Family string

// Unit is a part of the processor that instructions are sent to.
type Unit string

// The units.
const (
	UnitControl      Unit = "control" // direct branches, waits, barriers and messages without an operand register
	UnitScalarALU    Unit = "scalar ALU"
	UnitScalarMemory Unit = "scalar memory"
	UnitVectorALU    Unit = "vector ALU"    // with the matrix operations and interpolation
	UnitVectorMemory Unit = "vector memory" // with the flat instructions, which can also reach LDS
	UnitLDS          Unit = "LDS"           // with GDS, and the permutes that go through it
	UnitExport       Unit = "export"
)

// Unit returns the unit that runs the family's instructions, or "" if f is no family.
func (f Family) Unit() Unit {
	switch f {
	case FamilySOPP:
		return UnitControl
	case FamilySOP1, FamilySOP2, FamilySOPC, FamilySOPK:
		return UnitScalarALU
	case FamilySMEM:
		return UnitScalarMemory
	case FamilyVOP1, FamilyVOP2, FamilyVOPC, FamilyVOP3, FamilyVOP3B, FamilyVOP3P, FamilyVOP3PScaled, FamilyVOPD, FamilyVOPD3,
		FamilySDWA, FamilyDPP16, FamilyDPP8, FamilyVOP3DPP16, FamilyVOP3DPP8, FamilyVOP3PDPP16, FamilyVOP3PDPP8,
		FamilyVINTRP, FamilyVINTERP:
		return UnitVectorALU
	case FamilyMUBUF, FamilyMTBUF, FamilyMIMG, FamilyFLAT, FamilyTENSOR:
		return UnitVectorMemory
	case FamilyDS, FamilyLDSDIR:
		return UnitLDS
	case FamilyEXP:
		return UnitExport
	}
	return ""
}
