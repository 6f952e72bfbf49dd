package exchange

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/task"
)

// Store keeps a job's blocking results in one process: in whatever memory is
// free, and on disk once that is wanted. A result can be read any number of times
// until it is released, which is how a loop's input is cached.
type Store struct {
	job *task.Job

	mu      sync.Mutex
	results map[control.ResultID]map[int]*partition
}

// NewStore returns an empty Store.
func NewStore(job *task.Job) *Store {
	return &Store{job: job, results: map[control.ResultID]map[int]*partition{}}
}

// Create starts a producer's part of a result, with so many channels, in place
// of what an earlier attempt of the producer wrote. Ended is given its size.
func (s *Store) Create(result control.ResultID, producer, channels int, timed bool, ended func(bytes int64)) []Outlet {
	p := newPartition(s.job.Memory, s.job.Disk, channels, s.job.BufferRoom(), timed)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results[result] == nil {
		s.results[result] = map[int]*partition{}
	}
	if earlier := s.results[result][producer]; earlier != nil {
		earlier.release()
	}
	s.results[result][producer] = p
	outlets := make([]Outlet, channels)
	for i := range outlets {
		outlets[i] = storeOutlet{p, i, ended}
	}
	return outlets
}

func (s *Store) partition(result control.ResultID, producer int) *partition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.results[result][producer]
}

// Reclaim moves results to disk, largest first, until so many bytes are free. It
// returns how many it freed.
func (s *Store) Reclaim(bytes int64) (freed int64, err error) {
	held := map[*partition]int64{}
	s.mu.Lock()
	for _, result := range s.results {
		for _, p := range result {
			if size := p.reserved.Load(); size > 0 {
				held[p] = size
			}
		}
	}
	s.mu.Unlock()
	for _, p := range slices.SortedFunc(maps.Keys(held), func(a, b *partition) int { return cmp.Compare(held[b], held[a]) }) {
		if freed >= bytes {
			break
		}
		if err := p.evict(); err != nil {
			return freed, err
		}
		freed += held[p]
	}
	return freed, nil
}

// Release drops a result that no task is using.
func (s *Store) Release(result control.ResultID) {
	s.ReleaseAll(func(other control.ResultID) bool { return other == result })
}

// ReleaseAll drops the results that match, which no task is using.
func (s *Store) ReleaseAll(match func(control.ResultID) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, result := range s.results {
		if match(id) {
			for _, p := range result {
				p.release()
			}
			delete(s.results, id)
		}
	}
}

type storeOutlet struct {
	*partition
	channel int
	ended   func(bytes int64)
}

func (o storeOutlet) Send(message Message) error {
	switch message.Event.Kind {
	case 0:
		return o.add(o.channel, message)
	case task.End:
		o.ended(o.total.Bytes)
		return o.end()
	}
	return nil
}
