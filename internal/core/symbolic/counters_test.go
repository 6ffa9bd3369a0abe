package symbolic

import "testing"

func TestMasksCoverTheCounters(t *testing.T) {
	for _, cs := range []*counters{&waitGFX6, &waitGFX9, &waitGFX10, &waitGFX11, &waitLoadDS, &waitStoreDS, &depGFX101, &depGFX103} {
		var want uint32
		for _, c := range cs.list {
			want |= c.put(uint32(c.most))
		}
		if cs.mask != want {
			t.Errorf("%v: the mask is %#x, want %#x", cs.list, cs.mask, want)
		}
	}
}
