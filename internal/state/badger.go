package state

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/scratch"
)

const (
	minMemtable = 1 << 20
	maxMemtable = 64 << 20
	// memtablesHeld is about how many memtables' worth of memory Badger takes,
	// counting those being flushed and the tables being compacted.
	memtablesHeld = 8

	residencyInterval = 10 * time.Millisecond
	residencyLookups  = 64
)

// spillDB is a process's one Badger database. It is scratch: checkpoints never
// refer to it, and it goes when the run does.
type spillDB struct {
	*badger.DB
	folder      *scratch.Folder
	reservation *memory.Reservation
	tables      uint32
	closing     chan struct{}
	limiter     sync.WaitGroup
	residency   struct {
		mu sync.Mutex
		// floor is what was mapped after pages were last dropped.
		floor, allowance int64
	}
}

func openSpillDB(budget *memory.Budget, parent string) (*spillDB, error) {
	memtable := min(max(budget.Limit()/4/memtablesHeld, minMemtable), maxMemtable)
	reservation := budget.Reserve("Badger")
	if err := reservation.Resize(min(memtable*memtablesHeld, budget.Limit()/4)); err != nil {
		return nil, err
	}
	folder, err := scratch.New(parent)
	if err != nil {
		reservation.Release()
		return nil, err
	}
	db, err := badger.Open(badger.DefaultOptions(folder.Path()).
		WithBypassLockGuard(true). // the folder is locked already
		WithLogger(nil).WithMetricsEnabled(false).WithDetectConflicts(false).
		WithMemTableSize(memtable).WithNumMemtables(2).WithNumCompactors(2).
		WithBaseTableSize(memtable / 2).WithBaseLevelSize(4 * memtable).WithLevelSizeMultiplier(5).WithMaxLevels(10).
		WithValueThreshold(min(memtable/16, 1<<20)).WithValueLogFileSize(64 << 20).
		WithCompression(options.None).WithBlockCacheSize(0).WithBlockSize(1 << 10))
	if err != nil {
		reservation.Release()
		return nil, errors.Join(fmt.Errorf("opening Badger in %s: %w", folder.Path(), err), folder.Remove())
	}
	spill := &spillDB{DB: db, folder: folder, reservation: reservation, closing: make(chan struct{})}
	spill.residency.allowance = budget.Limit() / 8
	spill.limiter.Go(spill.watchResidency)
	return spill, nil
}

// watchResidency covers what Badger reads by itself. Look-ups map pages far
// faster, and so check for themselves.
func (db *spillDB) watchResidency() {
	ticker := time.NewTicker(residencyInterval)
	defer ticker.Stop()
	for {
		select {
		case <-db.closing:
			return
		case <-ticker.C:
			db.limitResidency()
		}
	}
}

func (b *Backend) newSpillTable(name string, newForm func() hashtable.Form) (_ *spillTable, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spill == nil {
		if b.spill, err = openSpillDB(b.Memory, cmp.Or(b.SpillFolder, os.TempDir())); err != nil {
			return nil, err
		}
	}
	b.spill.tables++
	return &spillTable{
		db: b.spill, name: name, newForm: newForm, prefix: binary.BigEndian.AppendUint32(nil, b.spill.tables),
		view: b.spill.NewTransaction(false), filter: newFilter(b.Memory, min(b.share()/6, 64<<20)),
	}, nil
}

// collect frees the disk space of large values that were replaced, which Badger
// does only when asked.
func (db *spillDB) collect() error {
	if err := db.RunValueLogGC(0.5); !errors.Is(err, badger.ErrNoRewrite) && !errors.Is(err, badger.ErrRejected) {
		return err
	}
	return nil
}

func (db *spillDB) close() error {
	defer db.reservation.Release()
	close(db.closing)
	db.limiter.Wait()
	return errors.Join(db.Close(), db.folder.Remove())
}
