package encoding

import (
	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/isa"
)

// EncodeUnplanned encodes a struct whose family has plans without them, and then applies every rule.
func EncodeUnplanned(t isa.Target, x Instruction) (Raw, error) {
	r, err := wrap(encodeUnplanned(t, x))
	if err == nil {
		err = r.Validate()
	}
	if err != nil {
		return Raw{}, err
	}
	return r, nil
}

func encodeUnplanned(t isa.Target, x Instruction) (engine.Raw, *engine.Error) {
	switch x := x.(type) {
	case SOP1:
		return encodeSOP1(t, &x, false)
	case SOP2:
		return encodeSOP2(t, &x, false)
	case SOPC:
		return encodeSOPC(t, &x, false)
	case SOPK:
		return encodeSOPK(t, &x, false)
	case SOPP:
		return encodeSOPP(t, &x, false)
	case SMEM:
		return encodeSMEM(t, &x, false)
	case VOP1:
		return encodeVOP1(t, &x, false)
	case VOP2:
		return encodeVOP2(t, &x, false)
	case VOPC:
		return encodeVOPC(t, &x, false)
	case VOP3:
		return encodeVOP3(t, &x, false)
	case VOP3B:
		return encodeVOP3B(t, &x, false)
	case VOP3P:
		return encodeVOP3P(t, &x, false)
	case DS:
		return encodeDS(t, &x, false)
	case FLAT:
		return encodeFLAT(t, &x, false)
	case MUBUF:
		return encodeMUBUF(t, &x, false)
	case VOPD:
		return encodeVOPD(t, &x, false)
	}
	return encodeRare(t, x, false)
}
