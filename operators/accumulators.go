package operators

import (
	"fmt"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// accumulators keeps an aggregation's table within its allowance. A full table
// is emptied into hash partitions on disk. At the end each partition is merged
// in the table by itself, and divided at the next level if it is too large.
type accumulators[A any] struct {
	c         *task.Context
	table     *state.Table[A]
	merge     func(*A, A)
	allowance *memory.Allowance
	// lone holds a table of one key, which is all there is to do if it passes the allowance.
	lone *memory.Reservation
	// levels has the partitions that each level is writing or merging, or nil.
	levels []*spill.Partitions

	// batch has keys in table form.
	batch  *records.Slice[Pair[string, A]]
	keys   []string
	ids    []int32
	places [][]int32
}

func newAccumulators[A any](c *task.Context, table *state.Table[A], batch *records.Slice[Pair[string, A]], merge func(*A, A)) *accumulators[A] {
	a := &accumulators[A]{c: c, table: table, merge: merge, allowance: c.Allowance(1), lone: c.Reserve("the accumulator of one key"), batch: batch}
	c.Defer(func() error {
		for _, partitions := range a.levels {
			partitions.Close()
		}
		return nil
	})
	return a
}

// settle follows each batch that has been added to the table.
func (a *accumulators[A]) settle(level int) error {
	size, err := a.c.Store().Weigh()
	a.lone.Release()
	// The table's next step of growth must fit too.
	if wanted := size + size/2; err != nil || wanted <= a.allowance.Held() || a.allowance.Fits(wanted) {
		return err
	}
	if a.table.Len() > 1 {
		return a.spill(level)
	}
	a.allowance.Release()
	if err := a.lone.Resize(size); err != nil {
		return fmt.Errorf("%w, or use op.GroupReduce, whose groups spill", err)
	}
	return nil
}

func (a *accumulators[A]) spill(level int) error {
	divider := spill.NewDivider(level, a.allowance.Share())
	if level == len(a.levels) {
		a.levels = append(a.levels, a.c.Task.Disk.NewPartitions(divider.FanOut, a.batch))
	}
	err := a.table.Drain(func() int { return a.c.Task.BatchSize }, func(ids []int32) error {
		a.batch.Reset()
		a.keys = a.keys[:0]
		for _, id := range ids {
			key := a.table.Index().Key(id)
			a.keys, a.batch.Records = append(a.keys, key), append(a.batch.Records, Pair[string, A]{key, a.table.Values[id]})
		}
		a.places = divider.Divide(a.keys, a.places)
		for partition, places := range a.places {
			if err := a.levels[level].Add(partition, a.batch, places); err != nil {
				return err
			}
		}
		return a.c.Task.Context().Err()
	})
	clear(a.batch.Records[:cap(a.batch.Records)])
	a.table.Shrink()
	return err
}

// drain has emit empty the table, once for each part of the keys, with all that was added for them.
func (a *accumulators[A]) drain(level int, emit func() error) error {
	if level == len(a.levels) {
		return emit()
	}
	partitions, err := a.levels[level], a.spill(level)
	if err == nil {
		err = partitions.Flush()
	}
	for partition := 0; partition < len(a.places) && err == nil; partition++ {
		err = partitions.Read(a.c.Task.Context(), partition, func(batch records.Batch) error {
			if err := a.mergeAll(batch); err != nil {
				return err
			}
			return a.settle(level + 1)
		})
		if err == nil {
			err = a.drain(level+1, emit)
		}
	}
	if err == nil {
		partitions.Close()
		a.levels = a.levels[:level]
	}
	return err
}

func (a *accumulators[A]) mergeAll(batch records.Batch) error {
	spilled := records.Of[Pair[string, A]](batch)
	a.keys, a.ids = a.keys[:0], task.Resize(a.ids, len(spilled))
	for i := range spilled {
		a.keys = append(a.keys, spilled[i].Key)
	}
	a.c.Store().Offered(batch.Size())
	if _, err := a.table.PutAll(a.keys, nil, a.ids); err != nil {
		return err
	}
	for i, id := range a.ids {
		a.merge(&a.table.Values[id], spilled[i].Value)
	}
	return nil
}
