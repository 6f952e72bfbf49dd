package operators

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Sample keeps each record with a probability. A seed gives the same sample
// again at the same parallelism, if there is no shuffle between the source and it.
func Sample[T any](in dataflow.DataSet[T], fraction float64, seed uint64, options ...dataflow.Option) dataflow.DataSet[T] {
	flow := build.Flow[T](in)
	config := build.Configure(flow.Env(), "Sample", options)
	if !(0 <= fraction && fraction <= 1) {
		flow.Env().Failf("%s needs a fraction from 0 to 1, not %v", config.Name, fraction)
	}
	_, out := build.Step(flow, config, graph.NeedsEnd|graph.KeepsKeys, func(c *task.Context, out *task.Output[T]) (task.Operator[T], error) {
		d := dice{c: c, seed: seed}
		return task.Operator[T]{Push: filtering(out, func(T) bool { return float64(d.roll()>>11) < fraction*(1<<53) })}, nil
	})
	return dataflow.DataSet[T](out)
}

// SampleN keeps n records, or all if there are fewer, each as likely as any
// other, on one subtask. The seed is as for Sample.
func SampleN[T any](in dataflow.DataSet[T], n int64, seed uint64, options ...dataflow.Option) dataflow.DataSet[T] {
	drawn := MapWith(in, func(s *dataflow.Subtask) (func(T) (Pair[uint64, T], error), error) {
		d := dice{c: contextOf(s), seed: seed}
		return func(record T) (Pair[uint64, T], error) { return Pair[uint64, T]{d.roll(), record}, nil }, nil
	}, dataflow.Name("SampleN (draw)"))
	lowest := TopN(drawn, n, Ascending(func(p Pair[uint64, T]) uint64 { return p.Key }), append([]dataflow.Option{dataflow.Name("SampleN")}, options...)...)
	return Map(lowest, func(p Pair[uint64, T]) T { return p.Value }, dataflow.Name("SampleN (records)"))
}

// dice start afresh with each split, since which subtask reads a split is left to chance.
type dice struct {
	c       *task.Context
	seed    uint64
	split   string
	started bool
	random  rand.PCG
}

func (d *dice) roll() uint64 {
	if split := d.c.Task.Split; split != d.split || !d.started {
		stream := uint64(d.c.Subtask())
		if d.split, d.started = split, true; split != "" {
			stream = xxh3.HashString(split)
		}
		d.random.Seed(d.seed, stream*0x9e3779b97f4a7c15+uint64(d.c.Task.Spec.ID.Round))
	}
	return d.random.Uint64()
}
