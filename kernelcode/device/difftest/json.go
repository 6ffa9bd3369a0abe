package difftest

import (
	"encoding/json"
	"errors"

	"github.com/amdgpu/amdgpu/internal/tool/verdict"
	"github.com/amdgpu/amdgpu/operand"
)

// The fields without the methods. In the types that embed them, operations are names, and a register is an
// operand.Value, since package json cannot fill an operand.Any.
type (
	findingFields Finding
	reportFields  Report
)

type findingJSON struct {
	findingFields
	Register operand.Value `json:"register,omitzero"`
	Ops      []string      `json:"ops"`
}

type reportJSON struct {
	reportFields
	Reached []string `json:"reached"`
	Missed  []string `json:"missed"`
}

// MarshalJSON returns an object with the fields' names in lower case. Operations are names.
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(findingJSON{findingFields(f), f.Register.Value, opNames(f.Ops)})
}

// UnmarshalJSON is the inverse of [Finding.MarshalJSON].
func (f *Finding) UnmarshalJSON(data []byte) error {
	var j findingJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	ops, err := verdict.OpsNamed(j.Inst.Target(), j.Ops)
	if err != nil {
		return err
	}
	*f = Finding(j.findingFields)
	f.Register, f.Ops = operand.Any{Value: j.Register}, ops
	return nil
}

// UnmarshalJSON reads what json.Marshal writes; see [operand.Value.UnmarshalText].
func (v *Input) UnmarshalJSON(data []byte) error {
	var j struct {
		Register operand.Value `json:"register"`
		Lanes    []uint32      `json:"lanes"`
	}
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*v = Input{operand.Any{Value: j.Register}, j.Lanes}
	return nil
}

// MarshalJSON returns an object with the fields' names in lower case. Operations are names.
func (r Report) MarshalJSON() ([]byte, error) {
	r.Findings = append([]Finding{}, r.Findings...) // a list, even if it is empty
	return json.Marshal(reportJSON{reportFields(r), opNames(r.Reached), opNames(r.Missed)})
}

// UnmarshalJSON is the inverse of [Report.MarshalJSON].
func (r *Report) UnmarshalJSON(data []byte) error {
	var j reportJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	reached, errReached := verdict.OpsNamed(j.Target, j.Reached)
	missed, errMissed := verdict.OpsNamed(j.Target, j.Missed)
	if err := errors.Join(errReached, errMissed); err != nil {
		return err
	}
	*r = Report(j.reportFields)
	r.Reached, r.Missed = reached, missed
	return nil
}
