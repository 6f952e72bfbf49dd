package operators

import (
	"bytes"
	"container/heap"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// FirstN keeps n records, or all if there are fewer, on one subtask. They are the
// first in order of their subtasks: after Sort the least, and otherwise any.
func FirstN[T any](in dataflow.DataSet[T], n int64, options ...dataflow.Option) dataflow.DataSet[T] {
	flow := build.Flow[T](in).Untimed()
	config := configureOnOne(flow.Env(), "FirstN", n, options)
	return dataflow.DataSet[T](limit(limit(flow, config.Before("partial"), n), config, n))
}

func configureOnOne(env *build.Env, name string, n int64, options []dataflow.Option) build.Config {
	config := build.Configure(env, name, options)
	if n < 0 {
		env.Failf("%s cannot keep %d records", config.Name, n)
	}
	if config.Parallelism > 1 {
		env.Failf("%s gives its result on one subtask, so it takes no Parallelism", config.Name)
	}
	config.Parallelism = 1
	return config
}

// limit keeps each subtask's first n records.
func limit[T any](in build.Flow[T], config build.Config, n int64) build.Flow[T] {
	_, out := build.Step(in, config, graph.NeedsEnd, func(_ *task.Context, out *task.Output[T]) (task.Operator[T], error) {
		left := n
		return task.Operator[T]{Push: func(batch task.Batch[T]) error {
			taken := min(left, int64(len(batch.Records)))
			left -= taken
			return out.Push(batch.Slice(0, int(taken)))
		}}, nil
	})
	return out
}

// TopN gives the n records that come first in an order, in that order and on one
// subtask. Which of equal records are kept is not defined.
func TopN[T any](in dataflow.DataSet[T], n int64, order Order[T], options ...dataflow.Option) dataflow.DataSet[T] {
	flow := build.Flow[T](in).Untimed()
	config := configureOnOne(flow.Env(), "TopN", n, options)
	_, candidates := build.Step(flow, config.Before("partial"), graph.NeedsEnd|graph.Spills, func(c *task.Context, out *task.Output[T]) (task.Operator[T], error) {
		allowance, least := c.Allowance(1), leastKeys{n: n}
		var key []byte
		var kept []T
		return task.Operator[T]{Push: func(batch task.Batch[T]) error {
			if least.n < 0 {
				return out.Push(batch)
			}
			kept = kept[:0]
			for i := range batch.Records {
				if key = order.appendKey(key[:0], &batch.Records[i]); least.admit(key) {
					kept = append(kept, batch.Records[i])
				}
			}
			if !allowance.Fits(least.size) {
				least = leastKeys{n: -1} // the sort that follows does without
				allowance.Release()
			}
			return out.Push(task.With(batch, kept))
		}}, nil
	})
	sorted := sortAll(candidates, config.Name+" (sort)", order, []dataflow.Option{dataflow.Parallelism(1)})
	return dataflow.DataSet[T](limit(build.Flow[T](sorted), config, n))
}

// leastKeys is the n least keys so far, as a heap with the greatest on top.
type leastKeys struct {
	keys    [][]byte
	n, size int64
}

// admit reports whether a key is among the least so far.
func (h *leastKeys) admit(key []byte) bool {
	const overhead = 48
	switch {
	case int64(len(h.keys)) < h.n:
		h.keys, h.size = append(h.keys, bytes.Clone(key)), h.size+overhead+int64(len(key))
		heap.Fix(h, len(h.keys)-1)
	case h.n > 0 && bytes.Compare(key, h.keys[0]) < 0:
		h.size += int64(len(key) - len(h.keys[0]))
		h.keys[0] = append(h.keys[0][:0], key...)
		heap.Fix(h, 0)
	default:
		return false
	}
	return true
}

func (h *leastKeys) Len() int           { return len(h.keys) }
func (h *leastKeys) Less(i, j int) bool { return bytes.Compare(h.keys[i], h.keys[j]) > 0 }
func (h *leastKeys) Swap(i, j int)      { h.keys[i], h.keys[j] = h.keys[j], h.keys[i] }
func (h *leastKeys) Push(key any)       { h.keys = append(h.keys, key.([]byte)) }
func (h *leastKeys) Pop() any {
	last := h.keys[len(h.keys)-1]
	h.keys = h.keys[:len(h.keys)-1]
	return last
}
