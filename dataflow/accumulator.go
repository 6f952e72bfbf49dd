package dataflow

import (
	"fmt"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/task"
)

// Accumulator is a value of any plain type that subtasks add to beside their
// records, such as a histogram, and that the calling program reads after the run.
// What a task added before it failed and was retried does not count.
type Accumulator[A any] struct {
	name  string
	merge func(total *A, part A)
}

// NewAccumulator returns an Accumulator that starts from the zero A. Its name
// must be the only one in the job, and the order of merges must not matter.
func NewAccumulator[A any](name string, merge func(total *A, part A)) *Accumulator[A] {
	return &Accumulator[A]{name, merge}
}

// Part returns the value that a subtask adds to, on the goroutine that it was given to.
func (a *Accumulator[A]) Part(s *Subtask) (*A, error) {
	values, err := codec.For[A]()
	if err != nil {
		return nil, Permanent(fmt.Errorf("the accumulator %q cannot be sent between processes: %w", a.name, err))
	}
	part, ok := s.operator().Task.Accumulator(a.name, func() task.Accumulator {
		part := new(A)
		return task.Accumulator{Value: part, Encode: func() ([]byte, error) { return values.Append(nil, part) }}
	}).Value.(*A)
	if !ok {
		return nil, Permanent(fmt.Errorf("two accumulators are named %q", a.name))
	}
	return part, nil
}

// Total merges the parts of the tasks that finished in a job's latest run.
func (a *Accumulator[A]) Total(r *Result) (total A, err error) {
	values, err := codec.For[A]()
	for i := 0; i < len(r.progress.Accumulated) && err == nil; i++ {
		var part A
		if encoded := r.progress.Accumulated[i]; encoded.Name == a.name {
			if _, err = values.Decode(encoded.Value, &part); err == nil {
				a.merge(&total, part)
			}
		}
	}
	return total, err
}
