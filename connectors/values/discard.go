package values

import "github.com/sluice-engine/sluice/dataflow"

// Discard ends a flow whose records are only to be counted.
func Discard[E dataflow.Extent, T any](flow dataflow.Flow[E, T], options ...dataflow.Option) {
	dataflow.Write(flow, nowhere[T]{}, named("Discard", options)...)
}

type nowhere[T any] struct{}

func (n nowhere[T]) Open(*dataflow.Subtask) (dataflow.Writer[T], error) { return n, nil }

func (nowhere[T]) Write([]T) error { return nil }

func (nowhere[T]) Flush() error { return nil }

func (nowhere[T]) Close() error { return nil }
