// Package values connects a job to its own program: slices and generators as
// sources, and sinks that collect or discard records.
package values

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/codec"
)

// Slice is a source of the records of a slice, which it leaves as it is.
func Slice[T any](env *dataflow.Env, records []T, options ...dataflow.Option) dataflow.DataSet[T] {
	copier, _ := codec.For[T]() // Read refuses the type if there is none
	fill := func(dst []T, first, _ int64) error {
		if copier.Mutable() {
			return copier.Clone(dst, records[first:][:len(dst)])
		}
		copy(dst, records[first:])
		return nil
	}
	return dataflow.Read(env, sequence[T]{int64(len(records)), fill}, named("Slice", options)...)
}

// Generate is a source of record(0) to record(n-1). Record is called from many
// goroutines, and again for the same number after a failure.
func Generate[T any](env *dataflow.Env, n int64, record func(i int64) T, options ...dataflow.Option) dataflow.DataSet[T] {
	if n < 0 {
		env.Fail(fmt.Errorf("values.Generate cannot make %d records", n))
	}
	return dataflow.Read(env, sequence[T]{n, calling(record)}, named("Generate", options)...)
}

// Endless is a source of record(0), record(1) and on for ever. Its subtasks take
// the numbers in turn, so they stay close together.
func Endless[T any](env *dataflow.Env, record func(i int64) T, options ...dataflow.Option) dataflow.DataStream[T] {
	return dataflow.ReadStream(env, sequence[T]{endless, calling(record)}, named("Endless", options)...)
}

func named(name string, options []dataflow.Option) []dataflow.Option {
	return slices.Concat([]dataflow.Option{dataflow.Name(name)}, options)
}

func calling[T any](record func(int64) T) func([]T, int64, int64) error {
	return func(dst []T, first, step int64) error {
		for i := range dst {
			dst[i] = record(first + int64(i)*step)
		}
		return nil
	}
}

const endless = math.MaxInt64

// sequence is a source of numbered records.
type sequence[T any] struct {
	n    int64
	fill func(dst []T, first, step int64) error
}

// span is the numbers from Next up to End, Step apart.
type span struct{ Next, End, Step int64 }

func (s sequence[T]) Splits(c *dataflow.Coordinator) ([]dataflow.Split[span], error) {
	p := int64(c.Parallelism())
	splits := make([]dataflow.Split[span], p)
	for i := range p {
		split := dataflow.Split[span]{ID: fmt.Sprintf("sequence %d of %d", i+1, p), Input: "the sequence", Start: span{i, endless, p}}
		if s.n != endless {
			edge := func(i int64) int64 { return s.n/p*i + min(i, s.n%p) }
			split.Start, split.Size, split.Version = span{edge(i), edge(i + 1), 1}, edge(i+1)-edge(i), fmt.Sprintf("%d records", s.n)
		}
		splits[i] = split
	}
	return splits, nil
}

func (s sequence[T]) Open(subtask *dataflow.Subtask, at span) (dataflow.Reader[T, span], error) {
	return &reader[T]{s, subtask, at}, nil
}

type reader[T any] struct {
	sequence[T]
	subtask *dataflow.Subtask
	rest    span
}

func (r *reader[T]) Read(dst []T) (int, error) {
	n := min(int64(len(dst)), (r.rest.End-r.rest.Next)/r.rest.Step)
	if n == 0 {
		return 0, io.EOF
	}
	err := r.fill(dst[:n], r.rest.Next, r.rest.Step)
	r.rest.Next += n * r.rest.Step
	r.subtask.Progress(n)
	return int(n), err
}

func (r *reader[T]) Position() span { return r.rest }

func (r *reader[T]) Close() error { return nil }
