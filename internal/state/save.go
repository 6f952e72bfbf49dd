package state

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	// maxChained bounds the files that one subtask's state is spread over.
	maxChained = 256
	// slack keeps a small state from being rewritten for a few dead entries.
	slack = 4096
	// runOfIDs is how many entries are handed to a file at once.
	runOfIDs = 256
)

// fileName is a state file's name in a checkpoint folder: the epoch, the earliest
// barrier that can refer to it, the node, the subtask and a serial number.
const fileName = "state/%d-%d-%d-%d-%d.state"

// ParseFileName returns the epoch of a state file and the earliest barrier that can refer to it.
func ParseFileName(name string) (epoch, barrier int64, ok bool) {
	var node, subtask, serial int
	_, err := fmt.Sscanf(name, fileName, &epoch, &barrier, &node, &subtask, &serial)
	return epoch, barrier, err == nil
}

// logsChanges is false while the next file will have every entry anyway.
func (s *Store) logsChanges() bool { return s.saved && !s.wantsBase.Load() }

func (s *Store) changeFile() *fileWriter {
	if s.changes == nil {
		s.changes = s.openFile()
	}
	return s.changes
}

func (s *Store) openFile() *fileWriter {
	s.created++
	s.chained++
	return s.newFile(fmt.Sprintf(fileName, s.owner.Epoch, s.barrier+1, s.owner.Node, s.owner.Subtask, s.created))
}

func (s *Store) dropChanges() {
	if s.changes != nil {
		s.changes.abandon()
		s.changes = nil
	}
}

// Save captures what a barrier must keep. The function it returns waits until
// that is durable and fills in the state's files. Those functions are called
// one at a time, in order, from any goroutine.
func (s *Store) Save(barrier int64) func(*control.State) error {
	if !s.saved {
		return func(*control.State) error { return nil }
	}
	entries, live := map[string]int64{}, int64(0)
	for _, t := range s.tables {
		entries[t.Name] = t.live
		live += t.live
	}
	isBase := s.wantsBase.Load() || s.logged > 2*live+slack || s.chained >= maxChained
	var spilled *fileWriter
	if isBase {
		s.chained = 0
		spilled = s.beginBase()
	}
	for _, t := range s.tables {
		t.logEntries(isBase)
	}
	if isBase {
		s.logged = live
	}
	cached := s.changes
	if s.changes, s.barrier = nil, barrier; cached != nil {
		cached.finish()
	}
	return func(state *control.State) error {
		err := s.extend(isBase, spilled, cached)
		state.Files, state.Entries = s.files[:len(s.files):len(s.files)], entries
		return err
	}
}

// beginBase forgets the changes so far. If entries are in Badger, it returns a
// file that they are copied to in the background, as they are now; the cache's
// entries follow in the next file and override them.
func (s *Store) beginBase() (spilled *fileWriter) {
	s.dropChanges()
	s.wantsBase.Store(false)
	var scans []scan
	for _, t := range s.tables {
		if t.disk != nil {
			scans = append(scans, t.disk.snapshot())
		}
	}
	if len(scans) > 0 {
		spilled = s.openFile()
		spilled.copyFrom(scans)
	}
	return spilled
}

func (s *Store) extend(isBase bool, files ...*fileWriter) (failure error) {
	if isBase {
		s.files, s.broken = nil, false
	}
	for _, file := range files {
		if file != nil {
			written, err := file.wait()
			s.files, failure = append(s.files, written), cmp.Or(failure, err)
		}
	}
	if failure == nil && s.broken {
		failure = errors.New("an earlier part of the state was not stored")
	}
	if failure != nil {
		s.broken = true
		s.wantsBase.Store(true)
	}
	return failure
}

// logEntries writes the cached entries, or those that have changed, to the
// store's file.
func (t *table) logEntries(all bool) {
	due := unlogged
	if all {
		due |= logged
	}
	var run [runOfIDs]int32
	n := 0
	for id, flags := range t.flags {
		if all && flags&erased != 0 {
			t.log(int32(id), false)
		} else if flags&due != 0 {
			run[n], t.flags[id] = int32(id), flags&^unlogged|logged
			if n++; n == len(run) {
				t.logAll(run[:], true)
				n = 0
			}
		}
	}
	if n > 0 {
		t.logAll(run[:n], true)
	}
}

// log writes an entry to the store's file, or else its deletion.
func (t *table) log(id int32, present bool) { t.logAll([]int32{id}, present) }

func (t *table) logAll(ids []int32, present bool) {
	t.store.logged += int64(len(ids))
	t.store.changeFile().addCached(t, ids, present)
}
