package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/hashjoin"
	"github.com/sluice-engine/sluice/internal/records"
	"github.com/sluice-engine/sluice/internal/task"
)

type joinKind struct {
	name string
	lone [2]hashjoin.Lone
	// keepsKey is set if the results are Pairs with the join's key.
	keepsKey bool
}

// joiner makes one subtask's results. Its functions are nil for what the join does not give.
type joiner[L, R, O any] struct {
	pairs func(left []L, right []R, emit func(O)) error
	left  func(record L, emit func(O))
	right func(record R, emit func(O))
}

// joinAs adds a join. Both sides are stored before it starts, unless one is broadcast by a hint.
func joinAs[K, L, R, O any](left keyed[K, L], right keyed[K, R], kind joinKind, options []dataflow.Option, open func(*dataflow.Subtask) (joiner[L, R, O], error)) dataflow.DataSet[O] {
	env := left.flow.Env()
	var hint broadcastHint
	config, used := configure(env, kind.name, build.Apply(&hint, options))
	node := build.NewNode(env, config, graph.NeedsEnd|graph.Spills)
	if hint.given && kind.lone[hint.side] != hashjoin.NoneAlone {
		env.Failf("%s cannot broadcast its %s side, since each subtask would give those records by themselves", config.Name, [...]string{"left", "right"}[hint.side])
	} else if !hint.given && kind.keepsKey {
		node.KeyedBy = graph.PairKey
	}
	openLeft, openRight := joinInput(left, node, hint, hashjoin.Left), joinInput(right, node, hint, hashjoin.Right)
	used.attach(host{node: node})
	results := build.OutputOf[O](node, 0, false)
	node.Open = func(c *task.Context) (task.Instance, error) {
		joiner, err := open(subtaskOf(c))
		if err != nil {
			return task.Instance{}, err
		}
		emitter := task.NewEmitter(results.Output(c))
		s := &joinSubtask{Join: newHashJoin(c, left, right, joiner, emitter), c: c}
		s.Lone, s.inputs = kind.lone, [2]storedInput{openLeft(s), openRight(s)}
		return s.instance(hint, emitter.Flush), nil
	}
	return dataflow.DataSet[O](results)
}

// joinInput connects one side, and returns what opens it in a subtask.
func joinInput[K, T any](in keyed[K, T], node *build.Node, hint broadcastHint, side int) func(*joinSubtask) storedInput {
	var number int
	switch {
	case !hint.given:
		number = build.StoreInto(in.flow, node, routingOf(in))
	case hint.side == side:
		number = build.WholeInto(in.flow, node)
	default:
		in.flow.Untimed().Into(node, 0)
	}
	return func(s *joinSubtask) storedInput {
		lent := records.New(in.flow.Codec())
		if number == 0 {
			s.push = func(batch task.Batch[T]) error {
				lent.Records = batch.Records
				return s.probe.Push(lent)
			}
			return storedInput{}
		}
		stored := s.c.Sides[number].(task.Side[T])
		return storedInput{stored.Stored, func(share task.Share, consume func(records.Batch) error) error {
			return stored.Read(share, func(batch task.Batch[T]) error {
				lent.Records = batch.Records
				s.c.Took(lent.Len())
				return consume(lent)
			})
		}}
	}
}

// newHashJoin returns a join that gives its records to a joiner, each with its own
// copy of what it points to unless the operator only reads.
func newHashJoin[K, L, R, O any](c *task.Context, left keyed[K, L], right keyed[K, R], joiner joiner[L, R, O], emitter *task.Emitter[O]) *hashjoin.Join {
	copies := !c.Node.Is(graph.ReadOnly) && (left.flow.Codec().Mutable() || right.flow.Codec().Mutable())
	join := &hashjoin.Join{Context: c.Task.Context(), Disk: c.Task.Disk, Allowance: c.Allowance(1), Sides: [2]hashjoin.Side{sideOf(left), sideOf(right)}}
	if joiner.pairs != nil {
		join.Pairs = func(l, r records.Batch) error {
			lefts, rights := records.Of[L](l), records.Of[R](r)
			if !copies {
				return joiner.pairs(lefts, rights, emitter.Emit)
			}
			// One at a time, since a large record may be in every pair.
			for i := range lefts {
				if err := joiner.pairs(owned(left.flow.Codec(), lefts[i:i+1]), owned(right.flow.Codec(), rights[i:i+1]), emitter.Emit); err != nil {
					return err
				}
			}
			return nil
		}
	}
	join.Alone = func(side int, batch records.Batch) error {
		if copies {
			task.Must(batch.Detach())
		}
		for i := range batch.Len() {
			if side == hashjoin.Left {
				joiner.left(records.Of[L](batch)[i], emitter.Emit)
			} else {
				joiner.right(records.Of[R](batch)[i], emitter.Emit)
			}
		}
		return c.Task.Context().Err()
	}
	return join
}
