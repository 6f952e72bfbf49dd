package task

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	// keysAtOnce are sampled after each reading of the counters, and the latest keysKept count.
	keysAtOnce, keysKept = 16, 256
	// keyLength is the most characters that are kept of one. It is far more than is shown, so that a secret in it is whole when it is hidden.
	keyLength = 4096
)

// KeySampler finds the commonest key on an edge, at a cost that does not grow with the records.
type KeySampler struct {
	task  *Task
	edge  int
	fresh atomic.Bool
	// The task's lock guards these.
	keys  [keysKept]string
	taken int
}

// NewKeySampler returns one whose finding is among the task's counters.
func (t *Task) NewKeySampler(edge int) *KeySampler {
	s := &KeySampler{task: t, edge: edge}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.samplers = append(t.samplers, s)
	return s
}

// Wanted reports whether Take should be given the next batch.
func (s *KeySampler) Wanted() bool { return !s.fresh.Load() }

// Take samples a batch of n records.
func (s *KeySampler) Take(n int, keyOf func(record int) string) {
	var picked []string
	for range min(n, keysAtOnce) {
		picked = append(picked, fmt.Sprintf("%.*s", keyLength, keyOf(rand.IntN(n))))
	}
	s.fresh.Store(n >= keysAtOnce || s.taken >= keysKept)
	s.task.mu.Lock()
	defer s.task.mu.Unlock()
	for _, key := range picked {
		s.keys[s.taken%keysKept] = key
		s.taken++
	}
}

// commonest also asks for more keys. The caller holds the task's lock.
func (s *KeySampler) commonest() control.KeySample {
	s.fresh.Store(false)
	found, counts := control.KeySample{Edge: s.edge, Of: min(s.taken, keysKept)}, make(map[string]int, keysKept)
	for _, key := range s.keys[:found.Of] {
		if counts[key]++; counts[key] > found.Count {
			found.Key, found.Count = key, counts[key]
		}
	}
	return found
}
