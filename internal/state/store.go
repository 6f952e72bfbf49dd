package state

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
)

// Backend is what all of a job's stores in one process share.
type Backend struct {
	Memory *memory.Budget
	// Folder is where checkpoints go, or "" if the job keeps none.
	Folder string
	// Badger lets durable stores move entries to disk, in SpillFolder. Those of
	// batch operators always may.
	Badger      bool
	SpillFolder string
	// Stores is how many durable stores the process may have at once.
	Stores int

	mu    sync.Mutex
	spill *spillDB
}

// Close removes what the stores, which must be closed, have spilled.
func (b *Backend) Close() error {
	spill := b.spill
	if b.spill = nil; spill == nil {
		return nil
	}
	return spill.close()
}

// share is the memory for the cache of one store that can spill. It leaves room
// for a table to double as it passes its share.
func (b *Backend) share() int64 { return b.Memory.Unit() / 3 / int64(max(1, b.Stores)) }

// Owner is the subtask that a Store belongs to.
type Owner struct {
	Node, Subtask, Parallelism int
	Epoch                      int64
	// Durable is set for an operator's state proper, and unset for scratch tables.
	Durable   bool
	Streaming bool
	Restore   *control.Restore
}

// Store is one subtask's tables. It is for the task's goroutine.
type Store struct {
	ctx           context.Context
	backend       *Backend
	owner         Owner
	tables        []*table
	reservation   *memory.Reservation
	saved, spills bool

	// changes is the file that will hold what has changed since the last barrier.
	changes *fileWriter
	barrier int64
	// created numbers files; since the last base, chained were begun and logged entries written.
	created, chained int
	logged           int64
	// wantsBase is set when the next file must hold every entry.
	wantsBase atomic.Bool
	// files is the base and its changes. Save's results keep it, one at a time.
	files       []control.StateFile
	broken      bool
	writers     sync.WaitGroup
	spareBlocks chan []byte
}

// NewStore returns a store with no tables.
func (b *Backend) NewStore(ctx context.Context, owner Owner) *Store {
	s := &Store{
		ctx: ctx, backend: b, owner: owner, reservation: b.Memory.Reserve("its tables"),
		saved: owner.Durable && owner.Streaming && b.Folder != "", spills: owner.Durable && (b.Badger || !owner.Streaming),
	}
	if s.saved {
		s.spareBlocks = make(chan []byte, b.queueLength())
	}
	s.wantsBase.Store(true)
	return s
}

// Prefetch makes it quicker to Get and Put the keys' entries one by one, in the
// tables that have one entry for each key.
func (s *Store) Prefetch(keys []string) {
	for _, t := range s.tables {
		if t.Scope == Keyed && t.order == nil {
			t.Prefetch(keys, nil)
		}
	}
}

// Offered says that records of so many bytes may have gone into the tables.
func (s *Store) Offered(bytes int) {
	for _, t := range s.tables {
		t.offered += bytes
	}
}

// Size is the memory that the tables held when the store last settled.
func (s *Store) Size() int64 { return s.reservation.Size() }

// Weigh is the memory that the tables hold now, for an operator that accounts for it itself.
func (s *Store) Weigh() (int64, error) { return s.size() }

// Settle accounts for the tables' memory, spilling if need be. It is called
// between batches, and ends the life of every id.
func (s *Store) Settle() error {
	size, err := s.size()
	if err != nil {
		return err
	}
	if s.spills && (size > s.backend.share() || s.reservation.Resize(size) != nil) {
		if err := s.evict(); err != nil {
			return err
		}
		for _, t := range s.tables {
			t.Shrink()
		}
		if size, err = s.size(); err != nil {
			return err
		}
	}
	err = s.reservation.Resize(size)
	if _, full := errors.AsType[*memory.ExhaustedError](err); full && s.owner.Durable && !s.spills {
		return fmt.Errorf("%w, or keep state on disk with --state badger", err)
	}
	return err
}

func (s *Store) size() (total int64, err error) {
	for _, t := range s.tables {
		size, err := t.size()
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

func (s *Store) evict() error {
	for _, t := range s.tables {
		if err := t.evict(); err != nil {
			return fmt.Errorf("moving state to Badger: %w", err)
		}
	}
	return nil
}

// Close gives up what is not yet saved, and the tables' memory.
func (s *Store) Close() error {
	s.dropChanges()
	s.writers.Wait()
	for _, t := range s.tables {
		if t.disk != nil {
			t.disk.close()
		}
	}
	s.reservation.Release()
	return nil
}
