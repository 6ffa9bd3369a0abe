package reuse

import "sync/atomic"

const memoBits = 10

// Memo remembers recent answers of a function that has no other input than its key. Its size is fixed, and it
// is safe for concurrent use. The zero Memo is empty.
type Memo[K comparable, V any] struct {
	// A key has two slots, so that two which share their hash do not drive each other out.
	slots [1 << memoBits / 2][2]atomic.Pointer[answer[K, V]]
}

type answer[K comparable, V any] struct {
	key   K
	value V
}

func (m *Memo[K, V]) slotsOf(hash uint64) *[2]atomic.Pointer[answer[K, V]] {
	return &m.slots[Mix(0, hash)>>(64-memoBits+1)]
}

// Get returns the answer for a key, which must not be changed, or nil.
func (m *Memo[K, V]) Get(hash uint64, key *K) *V {
	slots := m.slotsOf(hash)
	for i := range slots {
		if a := slots[i].Load(); a != nil && a.key == *key {
			return &a.value
		}
	}
	return nil
}

// Put remembers an answer.
func (m *Memo[K, V]) Put(hash uint64, key *K, value *V) {
	slots := m.slotsOf(hash)
	slots[1].Store(slots[0].Load())
	slots[0].Store(&answer[K, V]{*key, *value})
}

// Mix adds a word to a hash.
func Mix(hash, word uint64) uint64 { return (hash ^ hash>>32 ^ word) * 0x9e3779b97f4a7c15 }
