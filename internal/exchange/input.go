package exchange

import (
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// Input is the stored results that one subtask of an operator reads when it
// wishes, as one input. It implements task.Stored.
type Input struct {
	store    *Store
	consumer *task.Context
	own      []*storedChannel
	// all has the part of every producer, unless the input is only a side input.
	all     []*partition
	changes bool
}

// NewInput returns an Input with no results.
func (s *Store) NewInput(consumer *task.Context) *Input { return &Input{store: s, consumer: consumer} }

// Add adds the result that an edge gives.
func (in *Input) Add(edge *graph.Edge, result control.ResultID) {
	from, me := &in.consumer.Task.Plan.Nodes[edge.From], in.consumer.Subtask()
	for producer, end := edge.Peers(me, from.Parallelism); producer < end; producer++ {
		in.own = append(in.own, &in.store.partition(result, producer).channels[edge.ChannelOf(me)])
	}
	for producer := 0; producer < from.Parallelism && edge.Role == graph.Stored; producer++ {
		in.all = append(in.all, in.store.partition(result, producer))
	}
	in.changes = in.changes || from.Loop != graph.None || in.consumer.Node.Loop == graph.None
}

// Invariant implements task.Stored.
func (in *Input) Invariant() bool { return !in.changes }

// Measure implements task.Stored.
func (in *Input) Measure(share task.Share) (volume spill.Volume) {
	switch share {
	case task.Own:
		for _, c := range in.own {
			volume = volume.Plus(c.Volume)
		}
	case task.Whole:
		for _, p := range in.all {
			volume = volume.Plus(p.total)
		}
	case task.Even:
		for _, piece := range in.pieces(share) {
			volume = volume.Plus(piece.Volume)
		}
	}
	return volume
}

func (in *Input) pieces(share task.Share) (pieces []*piece) {
	if share == task.Own {
		for _, c := range in.own {
			pieces = append(pieces, c.pieces...)
		}
		return pieces
	}
	var before int64
	each := in.Measure(task.Whole).Records/int64(in.consumer.Node.Parallelism) + 1
	for _, p := range in.all {
		for i := range p.channels {
			for _, piece := range p.channels[i].pieces {
				if share == task.Whole || before/each == int64(in.consumer.Subtask()) {
					pieces = append(pieces, piece)
				}
				before += piece.Records
			}
		}
	}
	return pieces
}

func (in *Input) read(share task.Share, receive Receiver) error {
	for _, piece := range in.pieces(share) {
		for _, message := range piece.load() {
			if err := receive(message, 0); err != nil {
				return err
			}
		}
		if err := in.consumer.Task.Context().Err(); err != nil {
			return err
		}
	}
	return nil
}
