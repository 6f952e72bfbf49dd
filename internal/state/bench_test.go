package state

import (
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/memory"
)

// totals is 40 bytes of a user's state, as a process function stores it.
type totals struct {
	Count   int64
	Sums    [4]float64
	Changed int64
	Watched bool
}

// BenchmarkSave saves a table whose entries have all changed. An operation lasts
// until the file is durable, and its pause is the part that stops the task.
func BenchmarkSave(b *testing.B) {
	const entries = 100_000
	encoding, _ := keys.For[[2]uint64]()
	values, _ := codec.For[totals]()
	backend := &Backend{Memory: memory.NewBudget(1 << 30), Folder: b.TempDir(), Stores: 1}
	store := backend.NewStore(b.Context(), Owner{Parallelism: 1, Durable: true, Streaming: true})
	defer store.Close()
	table := Open(store, Spec[totals]{Name: "totals", Key: KeyOf(encoding), Values: values})
	typed, ids := make([][2]uint64, entries), make([]int32, entries)
	for i := range typed {
		key := uint64(i) * 0x9e3779b97f4a7c15
		typed[i] = [2]uint64{key, ^key}
	}
	if _, err := table.PutAll(hashtable.NewKeys(encoding).Pack(typed), nil, ids); err != nil {
		b.Fatal(err)
	}
	var pause time.Duration
	for barrier := int64(1); b.Loop(); barrier++ {
		for _, id := range ids {
			table.Touch(id)
		}
		began := time.Now()
		stored := store.Save(barrier)
		pause += time.Since(began)
		if err := stored(new(control.State)); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(pause)/float64(b.N), "pause-ns/op")
}
