package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Cross gives a result for each record of left with each record of right. Right
// is stored, and read once for each batch of left: make it the smaller.
func Cross[L, R, O any](left dataflow.DataSet[L], right dataflow.DataSet[R], combine func(L, R) O, options ...dataflow.Option) dataflow.DataSet[O] {
	lefts, rights := build.Flow[L](left).Untimed(), build.Flow[R](right)
	var input int
	node, out := build.Step(lefts, build.Configure(lefts.Env(), "Cross", options), graph.NeedsEnd, func(c *task.Context, out *task.Output[O]) (task.Operator[L], error) {
		emitter, stored := task.NewEmitter(out), c.Sides[input].(task.Side[R])
		pair := combine
		if !c.Node.Is(graph.ReadOnly) && (lefts.Codec().Mutable() || rights.Codec().Mutable()) {
			pair = func(l L, r R) O { return combine(copyOf(lefts.Codec(), l), copyOf(rights.Codec(), r)) }
		}
		return task.Operator[L]{Handle: atEnd(c, emitter.Flush), Push: func(ls task.Batch[L]) error {
			return stored.Read(task.Own, func(rs task.Batch[R]) error {
				for i := range ls.Records {
					for j := range rs.Records {
						emitter.Emit(pair(ls.Records[i], rs.Records[j]))
					}
				}
				return nil
			})
		}}, nil
	})
	input = build.WholeInto(rights, node)
	return dataflow.DataSet[O](out)
}
