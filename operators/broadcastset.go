package operators

import (
	"errors"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/task"
)

// BroadcastSet is a DataSet that each subtask of an operator can read whole
// before its first record. The operator declares it with Uses.
type BroadcastSet[T any] struct {
	flow build.Flow[T]
	// sides is its number among the side inputs of each node that uses it.
	sides map[int]int
}

// NewBroadcastSet makes a BroadcastSet of a DataSet, which must fit in each subtask's memory.
func NewBroadcastSet[T any](set dataflow.DataSet[T]) *BroadcastSet[T] {
	return &BroadcastSet[T]{build.Flow[T](set), map[int]int{}}
}

func (b *BroadcastSet[T]) attach(to host) { b.sides[to.node.Number] = build.SideInto(b.flow, to.node) }

// Records returns the subtask's own copy of the set.
func (b *BroadcastSet[T]) Records(s *dataflow.Subtask) ([]T, error) {
	c := contextOf(s)
	side, declared := b.sides[c.ID]
	if !declared {
		return nil, errors.New("the operator reads a broadcast set that it has not declared with op.Uses")
	}
	var records []T
	held := c.Reserve("a broadcast set")
	err := c.Sides[side].(task.Side[T]).Read(task.Own, func(batch task.Batch[T]) error {
		records = append(records, batch.Records...)
		return held.Resize(held.Size() + int64(b.flow.Codec().Size(batch.Records)))
	})
	return records, err
}
