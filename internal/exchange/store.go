package exchange

import (
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/task"
)

// Store keeps a job's blocking results in one process. A result can be read any
// number of times until it is released, which is how a loop's input is cached.
type Store struct {
	budget  *memory.Budget
	mu      sync.Mutex
	results map[control.ResultID]map[int]*partition
}

// partition is what one producer subtask wrote.
type partition struct {
	reservation *memory.Reservation
	channels    [][]Message
}

// NewStore returns an empty Store.
func NewStore(budget *memory.Budget) *Store {
	return &Store{budget: budget, results: map[control.ResultID]map[int]*partition{}}
}

// Create starts a producer's part of a result, with so many channels.
func (s *Store) Create(result control.ResultID, producer, channels int) []Outlet {
	p := &partition{reservation: s.budget.Reserve("output that waits for the next stage"), channels: make([][]Message, channels)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results[result] == nil {
		s.results[result] = map[int]*partition{}
	}
	s.results[result][producer] = p
	outlets := make([]Outlet, channels)
	for i := range outlets {
		outlets[i] = storeOutlet{p, i}
	}
	return outlets
}

// Open reads one channel of a producer that has ended. If asked, it adds
// watermarks, which are exact because all that follows is known.
func (s *Store) Open(result control.ResultID, producer, channel int, watermarks bool) Inlet {
	s.mu.Lock()
	defer s.mu.Unlock()
	messages := s.results[result][producer].channels[channel]
	if watermarks {
		messages = withWatermarks(messages)
	}
	return &storeInlet{messages}
}

func withWatermarks(batches []Message) (messages []Message) {
	earliest := int64(eventtime.End)
	for _, batch := range slices.Backward(batches) {
		if batch.earliest < earliest && earliest != eventtime.End {
			messages = append(messages, Message{Event: task.Event{Kind: task.Watermark, Value: earliest - 1}})
		}
		messages, earliest = append(messages, batch), min(earliest, batch.earliest)
	}
	slices.Reverse(messages)
	return messages
}

// Release drops a result that no task is using.
func (s *Store) Release(result control.ResultID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.results[result] {
		p.reservation.Release()
	}
	delete(s.results, result)
}

// Close drops every result. No task may be running.
func (s *Store) Close() {
	for result := range s.results {
		s.Release(result)
	}
}

type storeOutlet struct {
	*partition
	channel int
}

func (o storeOutlet) Send(message Message) error {
	if message.Event.Kind != 0 {
		return nil
	}
	o.channels[o.channel] = append(o.channels[o.channel], message)
	return o.reservation.Resize(o.reservation.Size() + int64(message.size))
}

type storeInlet struct{ rest []Message }

func (i *storeInlet) Poll() (Message, bool) {
	if len(i.rest) == 0 {
		return Message{Event: task.Event{Kind: task.End}}, true
	}
	message := i.rest[0]
	i.rest = i.rest[1:]
	return message, true
}
