package workflow

import (
	"cmp"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

// Map calls a function in a task for each record. It should return once the subtask's context is done.
func Map[T, U any](in Step[T], f func(*dataflow.Subtask, T) (U, error), options ...dataflow.Option) Step[U] {
	return mapAs(in, "Map", f, options)
}

func mapAs[T, U any](in Step[T], name string, f func(*dataflow.Subtask, T) (U, error), options []dataflow.Option) Step[U] {
	return addStep(in, name, options, func(own build.Flow[U]) func(*task.Context) (U, error) {
		fetch := build.FeedStep(in.flow, own.Node())
		return func(c *task.Context) (result U, err error) {
			value, _, err := fetch(c)
			if err != nil {
				return result, err
			}
			return f(subtaskOf(c), value)
		}
	})
}

// Scan is Map for a function that also needs its own result for the record before,
// which for the first is the zero value. Its tasks therefore run one after another.
func Scan[T, U any](in Step[T], f func(s *dataflow.Subtask, previous U, value T) (U, error), options ...dataflow.Option) Step[U] {
	return addStep(in, "Scan", options, func(own build.Flow[U]) func(*task.Context) (U, error) {
		fetch, fetchPrevious := build.FeedStep(in.flow, own.Node()), build.FeedStep(own, own.Node())
		return func(c *task.Context) (result U, err error) {
			value, _, err := fetch(c)
			previous, _, other := fetchPrevious(c)
			if err := cmp.Or(err, other); err != nil {
				return result, err
			}
			return f(subtaskOf(c), previous, value)
		}
	})
}
