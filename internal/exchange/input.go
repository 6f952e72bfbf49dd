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
	reader   *Reader
	consumer *task.Context
	own      []*storedChannel
	// whole is the volume of every producer's part, unless the input is only a side input.
	whole spill.Volume
	// results are those parts, whose channels are looked up if they are wanted.
	results []wholeResult
	all     []*storedChannel
	changes bool
}

type wholeResult struct {
	control.Input
	producers int
}

// NewInput returns an Input with no results.
func (r *Reader) NewInput(consumer *task.Context) *Input {
	return &Input{reader: r, consumer: consumer}
}

// Add adds the result that an edge gives.
func (in *Input) Add(edge *graph.Edge, result control.Input) error {
	from, me := &in.consumer.Task.Plan.Nodes[edge.From], in.consumer.Subtask()
	ownFirst, ownEnd := edge.Peers(me, from.Parallelism)
	if edge.FromStep() {
		ownFirst, ownEnd = result.Producers()
	}
	first, end := ownFirst, ownEnd
	if edge.Role == graph.Stored {
		first, end, in.results = 0, from.Parallelism, append(in.results, wholeResult{result, from.Parallelism})
	}
	parts, err := in.reader.look(result, first, end, edge.ChannelOf(me))
	for i, part := range parts {
		if first+i >= ownFirst && first+i < ownEnd {
			in.own = append(in.own, &part.channels[0])
		}
		if edge.Role == graph.Stored {
			in.whole = in.whole.Plus(part.total)
		}
	}
	in.changes = in.changes || from.Loop != graph.None || in.consumer.Node.Loop == graph.None
	return err
}

func (in *Input) allChannels() []*storedChannel {
	for ; len(in.results) > 0; in.results = in.results[1:] {
		parts, err := in.reader.look(in.results[0].Input, 0, in.results[0].producers, everyChannel)
		task.Must(err)
		for _, part := range parts {
			for i := range part.channels {
				in.all = append(in.all, &part.channels[i])
			}
		}
	}
	return in.all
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
		volume = in.whole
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
	for _, c := range in.allChannels() {
		for _, piece := range c.pieces {
			if share == task.Whole || before/each == int64(in.consumer.Subtask()) {
				pieces = append(pieces, piece)
			}
			before += piece.Records
		}
	}
	return pieces
}

func (in *Input) read(share task.Share, receive Receiver) error {
	for _, piece := range in.pieces(share) {
		for _, message := range in.reader.load(piece) {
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
