package operators

import (
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/state"
	"github.com/sluice-engine/sluice/internal/task"
)

// BroadcastState is one value that a flow of changes keeps up to date in every
// subtask of a process function, such as a set of rules. It is declared with Uses.
type BroadcastState[S any] struct {
	name    string
	connect func(node *build.Node, input int) (feed func(edit func() *S, settle func() error) any)
}

// NewBroadcastState returns the state that update makes of the changes, starting
// from the zero S.
//
// In streaming mode a change applies when it arrives, and does not hold event
// time back. In batch mode all changes apply before the first record. If their
// order matters, they must come from one subtask.
func NewBroadcastState[E dataflow.Extent, C, S any](name string, changes dataflow.Flow[E, C], update func(state *S, change C)) *BroadcastState[S] {
	return &BroadcastState[S]{name, func(node *build.Node, input int) func(func() *S, func() error) any {
		build.Flow[C](changes).Untimed().Partitioned(graph.Broadcast).Into(node, input)
		return func(edit func() *S, settle func() error) any {
			return func(batch task.Batch[C]) error {
				value := edit()
				for _, change := range batch.Records {
					update(value, change)
				}
				return settle()
			}
		}
	}}
}

// Get returns the state, which the caller must not change.
func (b *BroadcastState[S]) Get(in Scope) (value S) {
	table := in.scope().bound(b).(*state.Table[S])
	id, err := table.Get("", 0)
	if task.Must(err); id == state.Absent {
		return value
	}
	return table.Values[id]
}

func (b *BroadcastState[S]) attach(to host) {
	if !to.isKeyed("broadcast state") {
		return
	}
	spec := build.Declare(to.node, state.Spec[S]{Name: b.name, Key: textKey(), Scope: state.Replicated})
	to.keyed.bind(b, func(in *scope) any { return state.Open(in.c.Store(), spec) })
	input := to.node.NextInput()
	feed := b.connect(to.node, input)
	to.keyed.feeds[input] = func(in *scope) any {
		table := in.bound(b).(*state.Table[S])
		return feed(func() *S {
			id, _, err := table.Put("", 0)
			task.Must(err)
			return &table.Values[id]
		}, in.c.Store().Settle)
	}
}

// textKey is for tables that are not by the records' keys.
func textKey() state.Key {
	encoding, _ := keys.For[string]() // a string can be a key
	return state.KeyOf(encoding)
}
