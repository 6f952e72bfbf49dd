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
	// connect joins the changes to a node, and returns what opens a subtask's view of the value.
	connect func(to host) func(*scope) (get func() S)
}

// NewBroadcastState returns the state that update makes of the changes, starting
// from the zero S. If their order matters, they must come from one subtask.
//
// Changes in a DataSet all apply before the first record, as any do in batch
// mode. One in a DataStream applies when it arrives, and does not hold event
// time back.
func NewBroadcastState[E dataflow.Extent, C, S any](name string, changes dataflow.Flow[E, C], update func(state *S, change C)) *BroadcastState[S] {
	apply := func(value *S, changes []C) {
		for _, change := range changes {
			update(value, change)
		}
	}
	return &BroadcastState[S]{func(to host) func(*scope) func() S {
		if set, bounded := any(changes).(dataflow.DataSet[C]); bounded {
			return applyAtStart(to, NewBroadcastSet(set), apply)
		}
		return applyOnArrival(to, name, build.Flow[C](changes), apply)
	}}
}

// applyAtStart stores nothing: each run makes the value again.
func applyAtStart[C, S any](to host, set *BroadcastSet[C], apply func(*S, []C)) func(*scope) func() S {
	set.attach(to)
	return func(in *scope) func() S {
		changes, err := set.Records(subtaskOf(in.c))
		task.Must(err)
		var value S
		apply(&value, changes)
		return func() S { return value }
	}
}

func applyOnArrival[C, S any](to host, name string, changes build.Flow[C], apply func(*S, []C)) func(*scope) func() S {
	spec := build.Declare(to.node, state.Spec[S]{Name: name, Key: textKey(), Scope: state.Replicated})
	input := to.node.NextInput()
	changes.Untimed().Partitioned(graph.Broadcast).Into(to.node, input)
	return func(in *scope) func() S {
		table := state.Open(in.c.Store(), spec)
		in.feeds[input] = func(batch task.Batch[C]) error {
			id, _, err := table.Put("", 0)
			if err != nil {
				return err
			}
			apply(&table.Values[id], batch.Records)
			return in.c.Store().Settle()
		}
		return func() (value S) {
			id, err := table.Get("", 0)
			if task.Must(err); id == state.Absent {
				return value
			}
			return table.Values[id]
		}
	}
}

// Get returns the state, which the caller must not change.
func (b *BroadcastState[S]) Get(in Scope) S { return in.scope().bound(b).(func() S)() }

func (b *BroadcastState[S]) attach(to host) {
	if to.isKeyed("broadcast state") {
		open := b.connect(to)
		to.keyed.bind(b, func(in *scope) any { return open(in) })
	}
}

// textKey is for tables that are not by the records' keys.
func textKey() state.Key {
	encoding, _ := keys.For[string]() // a string can be a key
	return state.KeyOf(encoding)
}
