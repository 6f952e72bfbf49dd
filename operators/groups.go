package operators

import (
	"bytes"
	"errors"
	"iter"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// groups sorts one input of a subtask by key, and gives it back a key at a time.
//
// Most groups lie within one of the sorter's batches. A longer one is gathered,
// on disk once it passes its share of memory, so that any can be read again.
type groups[K, T any] struct {
	keyed[K, T]
	order  Order[T]
	sorter *sorter[T]
	// bundler is nil if a group's records have an order, and once the input has ended.
	bundler *bundler[K, T]
	// next is the place in the sorter's batch of the next group's first entry.
	next int

	// The current group is spilled, if that is not nil, and then held.
	spilled  *spill.Partitions
	held     []T
	gathered *records.Slice[T]
	room     int
	// all reads the current group.
	all iter.Seq[T]
}

// groupRoom is the part of an input's memory that one group may take.
const groupRoom = 8

// newGroups returns one of so many inputs. Within is the order of a key's records.
func newGroups[K, T any](c *task.Context, in keyed[K, T], within Order[T], inputs int) *groups[K, T] {
	allowance := c.Allowance(inputs)
	g := &groups[K, T]{
		keyed: in, order: Ascending(in.key).Then(within), sorter: newSorter(c, in.flow.Codec(), allowance),
		gathered: records.New(in.flow.Codec()), room: int(min(allowance.Share()/groupRoom, 64<<20)),
	}
	if g.all = g.read; len(within.parts) == 0 {
		g.bundler = newBundler(in, g.sorter, c.Own(allowance.Split(4)))
	}
	c.Defer(func() error {
		g.spilled.Close()
		return nil
	})
	return g
}

func (g *groups[K, T]) push(batch task.Batch[T]) error {
	if g.bundler != nil && g.bundler.takes(len(batch.Records)) {
		return g.bundler.add(batch.Records)
	}
	return g.sorter.addAll(batch.Records, g.order)
}

// peek returns the first record of the next group, or nil. It ends the current group.
func (g *groups[K, T]) peek() (*T, error) {
	if last := g.bundler; last != nil {
		g.bundler = nil
		if err := last.close(); err != nil {
			return nil, err
		}
	}
	if g.next == g.sorter.entries() {
		g.next = 0
		if err := g.sorter.read(true); err != nil || len(g.sorter.records) == 0 {
			return nil, err
		}
	}
	return &g.sorter.records[g.sorter.firsts[g.next]], nil
}

// peeked is the sort key of the record that peek returned. It starts with its group's key.
func (g *groups[K, T]) peeked() []byte { return g.sorter.keyAt(g.next) }

// takePeeked is take for the key of the record that peek returned.
func (g *groups[K, T]) takePeeked(canonical []byte) error {
	if !bytes.HasPrefix(g.peeked(), canonical) {
		return dataflow.Permanent(errors.New("the key function gave two different keys for one record"))
	}
	return g.take(canonical)
}

// take makes the records of a key, which may be none, the current group.
func (g *groups[K, T]) take(canonical []byte) error {
	g.spilled.Close()
	g.spilled = nil
	g.gathered.Reset()
	for size := 0; ; {
		entries, from := g.sorter.entries(), g.next
		for g.next < entries && bytes.HasPrefix(g.sorter.keyAt(g.next), canonical) {
			g.next++
		}
		ends := g.next < entries || entries == 0
		if g.held = g.sorter.records[g.sorter.firsts[from]:g.sorter.firsts[g.next]]; ends && size == 0 {
			return nil
		}
		g.gathered.Records, size = append(g.gathered.Records, g.held...), size+1+g.flow.Codec().Size(g.held)
		if g.held = g.gathered.Records; ends {
			return g.flush()
		}
		if size > g.room || g.spilled != nil {
			if err := g.spill(); err != nil {
				return err
			}
		}
		if _, err := g.peek(); err != nil {
			return err
		}
	}
}

func (g *groups[K, T]) spill() error {
	if g.spilled == nil {
		g.spilled = g.sorter.c.Task.Disk.NewPartitions(1, g.gathered)
	}
	all, part := g.gathered.Records, records.New(g.flow.Codec())
	perBatch := len(all)*task.MaxBatchBytes/(g.gathered.Size()+1) + 1
	for part.Records = range slices.Chunk(all, perBatch) {
		if err := g.spilled.AddAll(0, part); err != nil {
			return err
		}
	}
	clear(all)
	g.gathered.Reset()
	return nil
}

func (g *groups[K, T]) flush() error {
	if g.spilled == nil {
		return nil
	}
	return g.spilled.Flush()
}

var errStopped = errors.New("the loop over a group has ended")

func (g *groups[K, T]) read(yield func(T) bool) {
	if g.spilled != nil && !g.readSpilled(yield) {
		return
	}
	for i := range g.held {
		if !yield(g.held[i]) {
			return
		}
	}
}

func (g *groups[K, T]) readSpilled(yield func(T) bool) (more bool) {
	err := g.spilled.Read(g.sorter.c.Task.Context(), 0, func(batch records.Batch) error {
		for _, record := range records.Of[T](batch) {
			if !yield(record) {
				return errStopped
			}
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		return false
	}
	task.Must(err)
	return true
}
