package exchange

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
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
// of what an earlier attempt of the producer wrote.
func (s *Store) Create(result control.ResultID, producer, channels int, timed bool) []Outlet {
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
		outlets[i] = storeOutlet{p, i}
	}
	return outlets
}

func (s *Store) partition(result control.ResultID, producer int) *partition {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.results[result][producer]
}

// Open reads one channel of a producer that has ended. If asked, it adds
// watermarks, which are exact because all that follows is known.
func (s *Store) Open(result control.ResultID, producer, channel int, watermarks bool) Inlet {
	inlet := &storeInlet{pieces: s.partition(result, producer).channels[channel].pieces, sent: eventtime.None}
	if watermarks {
		inlet.watermarks = make([]int64, len(inlet.pieces))
		earliest := int64(eventtime.End)
		for i, piece := range slices.Backward(inlet.pieces) {
			earliest = min(earliest, piece.earliest)
			inlet.watermarks[i] = earliest - 1
		}
	}
	return inlet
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
}

func (o storeOutlet) Send(message Message) error {
	switch message.Event.Kind {
	case 0:
		return o.add(o.channel, message)
	case task.End:
		return o.end()
	}
	return nil
}

type storeInlet struct {
	pieces []*piece
	next   int
	// messages is the rest of the piece before next.
	messages []Message
	// watermarks is what holds before each piece, or nil.
	watermarks []int64
	sent       int64
}

func (i *storeInlet) Poll() (Message, bool) {
	if len(i.messages) == 0 {
		if i.next == len(i.pieces) {
			return Message{Event: task.Event{Kind: task.End}}, true
		}
		if i.watermarks != nil && i.watermarks[i.next] > i.sent {
			i.sent = i.watermarks[i.next]
			return Message{Event: task.Event{Kind: task.Watermark, Value: i.sent}}, true
		}
		i.messages = i.pieces[i.next].load()
		i.next++
	}
	message := i.messages[0]
	i.messages = i.messages[1:]
	return message, true
}
