package dataflow

import (
	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/task"
)

// Write sends a flow to a sink that writes as it goes.
func Write[E Extent, T any](flow Flow[E, T], to Sink[T], options ...Option) {
	node := addSink(build.Flow[T](flow), graph.Sink, options)
	node.Open = func(c *task.Context) (task.Instance, error) {
		writer, err := to.Open((*Subtask)(c.Handle()))
		if err != nil {
			return task.Instance{}, err
		}
		c.Defer(writer.Close)
		written := false
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error {
				written = true
				return writer.Write(batch.Records)
			},
			Handle: func(event task.Event) error {
				if event.Kind != task.Barrier && event.Kind != task.End && (event.Kind != task.Flush || !written) {
					return nil
				}
				written = false
				return writer.Flush()
			},
		}.Instance(), nil
	}
}

// WriteCommitted sends a flow to a sink whose output appears exactly once: at
// each checkpoint, and when the input ends.
func WriteCommitted[E Extent, T, C any](flow Flow[E, T], to CommittingSink[T, C], options ...Option) {
	node := addSink(build.Flow[T](flow), graph.Sink|graph.Commits, options)
	node.Kind = "sink"
	pieces := build.DeclareOpaque[C](node, "prepared output")
	node.Committer = committer[T, C]{to, pieces}
	node.Open = func(c *task.Context) (task.Instance, error) {
		writer, err := to.Open((*Subtask)(c.Handle()))
		if err != nil {
			return task.Instance{}, err
		}
		c.Defer(writer.Close)
		return task.Operator[T]{
			Push: func(batch task.Batch[T]) error { return writer.Write(batch.Records) },
			Handle: func(event task.Event) error {
				if event.Kind != task.Barrier && event.Kind != task.End {
					return nil
				}
				return prepare(c, writer, pieces, event.Whole || event.Kind == task.End)
			},
		}.Instance(), nil
	}
}

func addSink[T any](flow build.Flow[T], traits graph.Traits, options []Option) *build.Node {
	node := build.NewNode(flow.Env(), build.Configure(flow.Env(), "Write", options), traits)
	flow.Untimed().Into(node, 0)
	return node
}

func prepare[T, C any](c *task.Context, writer PreparingWriter[T, C], pieces *codec.Codec[C], whole bool) error {
	if spanning, ok := writer.(SpanningWriter); ok && whole {
		if err := spanning.EndPieces(); err != nil {
			return err
		}
	}
	prepared, err := writer.Prepare()
	if err != nil {
		return err
	}
	for i := range prepared {
		piece, err := pieces.Append(nil, &prepared[i])
		if err != nil {
			return err
		}
		c.Prepare(piece)
	}
	return nil
}

type committer[T, C any] struct {
	sink   CommittingSink[T, C]
	pieces *codec.Codec[C]
}

func (c committer[T, C]) Begin(call *build.Call) error { return c.sink.Begin((*Coordinator)(call)) }

func (c committer[T, C]) Abort(call *build.Call) error { return c.sink.Abort((*Coordinator)(call)) }

func (c committer[T, C]) Commit(call *build.Call, encoded build.Commit) error {
	prepared, err := decodeAll(c.pieces, encoded.Prepared)
	if err != nil {
		return err
	}
	return c.sink.Commit((*Coordinator)(call), Commit[C]{
		Checkpoint: CheckpointID(encoded.Checkpoint), Prepared: prepared, First: encoded.First, Closed: encoded.Closed, Last: encoded.Last,
	})
}
