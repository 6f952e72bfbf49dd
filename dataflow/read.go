package dataflow

import (
	"cmp"
	"math"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/source"
	"github.com/sluice-engine/sluice/internal/task"
)

// Read adds a source whose splits end.
func Read[T, P any](env *Env, from Source[T, P], options ...Option) DataSet[T] {
	_, flow := addSource(env, from, graph.Source, options)
	return DataSet[T](flow)
}

// ReadStream adds a source that may go on for ever, which makes the job a streaming one.
func ReadStream[T, P any](env *Env, from Source[T, P], options ...Option) DataStream[T] {
	node, flow := addSource(env, from, graph.Source|graph.Unbounded, options)
	if growing, ok := from.(GrowingSource); ok {
		node.ListEvery = max(growing.ListEvery(), 1)
	}
	return DataStream[T](flow)
}

func addSource[T, P any](env *Env, from Source[T, P], traits graph.Traits, options []Option) (*build.Node, build.Flow[T]) {
	var config build.SourceConfig
	var targets build.DropTargets
	options = ApplyOptions(&config, ApplyOptions(&targets, options))
	node := build.NewNode((*build.Env)(env), build.Configure((*build.Env)(env), "Read", options), traits)
	if node.Kind, node.MaxRate = "source", config.MaxRate; !(config.MaxRate >= 0 && config.MaxRate <= math.MaxFloat64) {
		node.Env.Failf("the MaxRate of %s must be a number, and not negative", node.Name)
	}
	flow := build.OutputOf[T](node, 0, false)
	positions, rejects := build.DeclareOpaque[P](node, "positions"), rejectsOf(node, config, targets)
	if told, ok := from.(CheckpointedSource[P]); ok {
		node.Checkpointed = func(call *build.Call, encoded [][]byte) error {
			decoded, err := decodeAll(positions, encoded)
			if err != nil {
				return err
			}
			return told.Checkpointed((*Coordinator)(call), decoded)
		}
	}
	node.List = func(call *build.Call) ([]build.Listed, error) { return list(from, positions, (*Coordinator)(call)) }
	node.Open = func(c *task.Context) (task.Instance, error) {
		judge := rejects.open(c)
		return source.New(c, flow.Codec(), func(position []byte) (source.Reader[T], error) {
			var at P
			if _, err := positions.Decode(position, &at); err != nil {
				return nil, err
			}
			reader, err := from.Open((*Subtask)(c.Handle()), at)
			if err != nil {
				return nil, err
			}
			return encodingReader[T, P]{reader, positions, judge}, nil
		}), nil
	}
	return node, flow
}

func list[T, P any](from Source[T, P], positions *codec.Codec[P], c *Coordinator) ([]build.Listed, error) {
	splits, err := from.Splits(c)
	if err != nil {
		return nil, err
	}
	listed := make([]build.Listed, len(splits))
	for i, split := range splits {
		position, err := positions.Append(nil, &split.Start)
		if err != nil {
			return nil, err
		}
		listed[i] = build.Listed{Input: cmp.Or(split.Input, split.ID), Version: split.Version, Split: control.Split{
			ID: split.ID, Position: position, Size: split.Size, Hosts: split.Hosts, Racks: split.Racks, Live: split.Live, Watermark: eventtime.None,
		}}
	}
	return listed, nil
}

type encodingReader[T, P any] struct {
	Reader[T, P]
	positions *codec.Codec[P]
	judge     func(error) (func() error, error)
}

func (r encodingReader[T, P]) Read(dst []T) (n int, then func() error, err error) {
	if n, err = r.Reader.Read(dst); err != nil {
		then, err = r.judge(err)
	}
	return n, then, err
}

func (r encodingReader[T, P]) Position() ([]byte, error) {
	at := r.Reader.Position()
	return r.positions.Append(nil, &at)
}

func decodeAll[V any](values *codec.Codec[V], encoded [][]byte) ([]V, error) {
	decoded := make([]V, len(encoded))
	for i := range encoded {
		if _, err := values.Decode(encoded[i], &decoded[i]); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}
