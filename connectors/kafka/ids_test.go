package kafka

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A recovery repeats the commit of the newest checkpoint, which has all the
// transactions since the one before. An id of those must not have been taken again.
func TestAnIDIsNotTakenWhileItsCommitMayBeRepeated(t *testing.T) {
	for seed := range uint64(200) {
		random, pool := rand.New(rand.NewPCG(seed, 0)), idPool{}
		// Prepared ids wait for a checkpoint, and the first done of its ids are committed.
		var prepared, newest []string
		var done int
		for range 300 {
			switch step := random.IntN(4); {
			case step == 0 && done == len(newest) && len(prepared) > 0:
				newest, prepared, done = prepared, nil, 0
			case step <= 2:
				done = min(done+1+random.IntN(3), len(newest))
			default:
				id, _ := pool.take(func(id string) (bool, error) {
					return !slices.Contains(prepared, id) && !slices.Contains(newest[done:], id), nil
				})
				if slices.Contains(prepared, id) || slices.Contains(newest, id) {
					t.Fatalf("seed %d: %s is taken again, with %q in the newest checkpoint and %q prepared", seed, id, newest, prepared)
				}
				prepared = append(prepared, id)
			}
		}
		if pool.made > pool.taken/2 {
			t.Errorf("seed %d: %d ids were made for %d transactions", seed, pool.made, pool.taken)
		}
	}
}
