package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// Aggregate gives one result for each key of a DataSet. Records are folded
// before the shuffle too, so a key with many records costs no more than others.
func Aggregate[K, T, A, R any](in Keyed[dataflow.Bounded, K, T], aggregator Aggregator[T, A, R], options ...dataflow.Option) dataflow.DataSet[Pair[K, R]] {
	return aggregate(in.keyed, "Aggregate", aggregator, options)
}

// Count counts the records of each key.
func Count[K, T any](in Keyed[dataflow.Bounded, K, T], options ...dataflow.Option) dataflow.DataSet[Pair[K, int64]] {
	return aggregate(in.keyed, "Count", Counting[T](), options)
}

// Reduce combines the records of each key, as Reducing does.
func Reduce[K, T any](in Keyed[dataflow.Bounded, K, T], combine func(a, b T) T, options ...dataflow.Option) dataflow.DataSet[Pair[K, T]] {
	return aggregate(in.keyed, "Reduce", Reducing(combine), options)
}

// AggregateAll gives one result for a whole DataSet, or none if it is empty.
func AggregateAll[T, A, R any](in dataflow.DataSet[T], aggregator Aggregator[T, A, R], options ...dataflow.Option) dataflow.DataSet[R] {
	options = append([]dataflow.Option{dataflow.Parallelism(1)}, options...)
	one := aggregate(KeyBy(in, noKey[T]).keyed, "AggregateAll", aggregator, options)
	return Map(one, func(p Pair[struct{}, R]) R { return p.Value }, dataflow.Name("AggregateAll (result)"))
}

func noKey[T any](T) struct{} { return struct{}{} }

func aggregate[K, T, A, R any](in keyed[K, T], name string, aggregator Aggregator[T, A, R], options []dataflow.Option) dataflow.DataSet[Pair[K, R]] {
	config := build.Configure(in.flow.Env(), name, options)
	in.flow.Env().Fail(aggregator.check())
	if in.flow = in.flow.Untimed(); aggregator.gathers {
		return finish(folding[K, T, A]{in, aggregator.addBatch}, config, aggregator.Merge, aggregator.Result)
	}
	return finish(combine(in, config, aggregator, nil), afterCombiner(config), aggregator.Merge, aggregator.Result)
}

// Distinct keeps one record of each key, whichever.
func Distinct[K, T any](in Keyed[dataflow.Bounded, K, T], options ...dataflow.Option) dataflow.DataSet[T] {
	firsts := aggregate(in.keyed, "Distinct", Reducing(func(first, _ T) T { return first }), options)
	node, out := build.Step(build.Flow[Pair[K, T]](firsts), build.Config{Name: "Distinct (records)"}, graph.PerRecord, func(_ *task.Context, out *task.Output[T]) (task.Operator[Pair[K, T]], error) {
		var values []T
		return task.Operator[Pair[K, T]]{Push: func(batch task.Batch[Pair[K, T]]) error {
			values = values[:0]
			for i := range batch.Records {
				values = append(values, batch.Records[i].Value)
			}
			return out.Push(task.With(batch, values))
		}}, nil
	})
	node.KeyedBy = in.id
	return dataflow.DataSet[T](out)
}

// finish adds the operator that folds after the shuffle.
func finish[K, T, A, R any](in folding[K, T, A], config build.Config, merge func(*A, A), result func(A) R) dataflow.DataSet[Pair[K, R]] {
	node := build.NewNode(in.flow.Env(), config, graph.NeedsEnd|graph.Spills)
	node.KeyedBy = graph.PairKey
	routeInto(in.keyed, node, 0)
	results := build.OutputOf[Pair[K, R]](node, 0, false)
	spec := state.Spec[A]{Key: state.KeyOf(in.encoding), Values: build.CodecOf[A](node.Env, "accumulators of type")}
	spilled := build.CodecOf[Pair[string, A]](node.Env, "accumulators of type")
	node.Open = func(c *task.Context) (task.Instance, error) {
		f, out := newFolder(c, in, spec), results.Output(c)
		all, emitter := newAccumulators(c, f.table, records.New(spilled), merge), task.NewEmitter(out)
		emit := func(ids []int32) error {
			keys, err := f.keysAt(f.table.Index(), ids)
			if err != nil {
				return err
			}
			for i, id := range ids {
				emitter.Emit(Pair[K, R]{keys[i], result(f.table.Values[id])})
			}
			if err := emitter.Flush(); err != nil {
				return err
			}
			return c.Task.Context().Err()
		}
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error {
				if _, err := f.fold(batch.Records, nil); err != nil {
					return err
				}
				return all.settle(0)
			},
			Handle: atEnd(c, func() error { return all.drain(0, func() error { return f.table.Drain(out.Limit, emit) }) }),
		}.Instance(), nil
	}
	return dataflow.DataSet[Pair[K, R]](results)
}
