package reuse_test

import (
	"testing"

	"github.com/amdgpu/amdgpu/internal/machine/reuse"
)

func TestMemoKeepsTheLastTwoOfAHash(t *testing.T) {
	var m reuse.Memo[int, int]
	for key := range 3 {
		square := key * key
		m.Put(7, &key, &square)
	}
	for key, isKept := range []bool{false, true, true, false} {
		if got := m.Get(7, &key); (got != nil) != isKept || isKept && *got != key*key {
			t.Errorf("the answer for %d is %v", key, got)
		}
	}
}
