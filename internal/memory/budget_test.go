package memory

import (
	"errors"
	"sync"
	"testing"
)

func TestReservationsShareHalfOfTheMemory(t *testing.T) {
	budget := NewBudget(64 << 20)
	first, second := budget.Reserve("a table"), budget.Reserve("a buffer")
	if err := errors.Join(first.Resize(20<<20), second.Resize(12<<20)); err != nil {
		t.Fatal(err)
	}
	const want = "out of memory: 13MiB for a buffer and 20MiB held elsewhere pass the 32MiB that --memory 64MiB leaves for data; raise --memory"
	if err := second.Resize(13 << 20); err == nil || err.Error() != want || second.Size() != 12<<20 {
		t.Fatalf("got %v with %d bytes", err, second.Size())
	}
	first.Release()
	if err := second.Resize(32 << 20); err != nil || budget.Used() != 32<<20 {
		t.Fatalf("got %v with %d bytes used", err, budget.Used())
	}
}

func TestConcurrentReservationsNeverPassTheLimit(t *testing.T) {
	budget := NewBudget(2000)
	var holders sync.WaitGroup
	for range 8 {
		holders.Go(func() {
			held := budget.Reserve("a share")
			defer held.Release()
			for size := range int64(5000) {
				if _ = held.Resize(size % 400); budget.Used() > budget.Limit() {
					t.Errorf("%d bytes are reserved", budget.Used())
				}
			}
		})
	}
	if holders.Wait(); budget.Used() != 0 {
		t.Fatalf("%d bytes are still reserved", budget.Used())
	}
}

func TestTableHasTheLengthAskedFor(t *testing.T) {
	table := Table[uint64](1<<20, 1<<21)
	if table[len(table)-1] = 1; len(table) != 1<<20 || cap(table) != 1<<21 || table[0] != 0 {
		t.Fatalf("length %d, capacity %d", len(table), cap(table))
	}
}
