package jobtest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sluice-engine/sluice/dataflow"
)

// Output is a sink that shows records as soon as the job emits them. A crash
// takes back those since the last checkpoint, as it does a committing sink's.
type Output[T any] struct {
	job  *Job
	name string

	mu      sync.Mutex
	entries []entry[T]
}

type entry[T any] struct {
	record    T
	piece     piece
	committed bool
}

// piece is what one subtask wrote between two barriers.
type piece struct {
	Run             dataflow.RunID
	Subtask, Serial int
}

// NewOutput returns an empty output.
func NewOutput[T any](job *Job) *Output[T] {
	o := &Output[T]{job: job, name: fmt.Sprintf("output-%d", len(job.outputs)+1)}
	job.outputs = append(job.outputs, o)
	return o
}

// Collect sends a flow of the job being built to the output.
func (o *Output[T]) Collect(flow dataflow.DataStream[T]) {
	dataflow.WriteCommitted(flow, sink[T]{o}, dataflow.Name(o.name), dataflow.ID(o.name))
}

// Records returns all the output so far, in the order in which it came. Within
// one step, the order among subtasks differs from run to run.
func (o *Output[T]) Records() []T {
	o.mu.Lock()
	defer o.mu.Unlock()
	var records []T
	for _, e := range o.entries {
		records = append(records, e.record)
	}
	return records
}

// Expect ends the test unless all the output so far is just these records, in any
// order. Times are equal if they are the same instant, floats if they are within
// a relative 1e-9, and an empty slice or map equals nil.
func (o *Output[T]) Expect(want ...T) {
	o.job.t.Helper()
	alike := cmp.Options{
		cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty(), cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-9, 0),
	}
	var report strings.Builder
	got := o.Records()
	for _, wanted := range want {
		if at := slices.IndexFunc(got, func(record T) bool { return cmp.Equal(record, wanted, alike) }); at >= 0 {
			got = slices.Delete(got, at, at+1)
		} else {
			fmt.Fprintf(&report, "\n   missing: %+v", wanted)
		}
	}
	for _, record := range got {
		fmt.Fprintf(&report, "\nunexpected: %+v", record)
	}
	if report.Len() > 0 {
		o.job.t.Fatalf("the output is not as expected:%s", &report)
	}
}

func (o *Output[T]) forgetUncommitted() {
	o.entries = slices.DeleteFunc(o.entries, func(e entry[T]) bool { return !e.committed })
}

type sink[T any] struct{ *Output[T] }

func (sink[T]) Begin(*dataflow.Coordinator) error { return nil }

func (sink[T]) Abort(*dataflow.Coordinator) error { return nil }

func (s sink[T]) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[T, piece], error) {
	return &writer[T]{s.Output, piece{Run: subtask.Run(), Subtask: subtask.Index()}}, nil
}

func (s sink[T]) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[piece]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, e := range s.entries {
		s.entries[i].committed = e.committed || slices.Contains(commit.Prepared, e.piece)
	}
	return nil
}

type writer[T any] struct {
	*Output[T]
	piece piece
}

func (w *writer[T]) Write(batch []T) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, record := range batch {
		w.entries = append(w.entries, entry[T]{record: record, piece: w.piece})
	}
	return nil
}

func (w *writer[T]) Prepare() ([]piece, error) {
	prepared := w.piece
	w.piece.Serial++
	return []piece{prepared}, nil
}

func (w *writer[T]) Close() error { return nil }
