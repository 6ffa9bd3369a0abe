package hazard_test

import (
	"testing"

	"github.com/amdgpu/amdgpu/internal/hazard"
	"github.com/amdgpu/amdgpu/internal/llvmtest"
)

func TestNoFalseAlarmOnRocRAND(t *testing.T) {
	objects, err := llvmtest.RocRAND()
	llvmtest.Check(t, err)
	for _, o := range objects {
		if hazard.Supported(o.Target) != nil {
			continue
		}
		text, err := o.Text()
		llvmtest.Check(t, err)
		found, err := hazard.CheckBytes(o.Target, text)
		if err != nil {
			t.Fatal(o.Target, err)
		}
		t.Logf("%v: %d bytes, %d violations", o.Target, len(text), len(found))
		for _, v := range found[:min(len(found), 5)] {
			t.Errorf("%v: %v", o.Target, &v)
		}
	}
}
