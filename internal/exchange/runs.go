package exchange

import (
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// RunBlock is a block of a sorted run, on its way to a range edge.
type RunBlock struct {
	// Entries is lent, unlike what other records point to.
	Entries   []byte
	Label     string
	StartsRun bool
}

// RunEdge is the code of a range edge. It stores blocks as they are, and its
// consumers read those that they want by their labels.
type RunEdge struct{}

type runLabel struct {
	text      string
	startsRun bool
}

// Writer implements Edge.
func (RunEdge) Writer(_ *task.Context, _ Settings, outlets []Outlet) task.Instance {
	return task.Operator[RunBlock]{
		Push: func(batch task.Batch[RunBlock]) error {
			for _, block := range batch.Records {
				if err := outlets[0].Send(Message{frame: block.Entries, bytes: len(block.Entries), run: &runLabel{block.Label, block.StartsRun}}); err != nil {
					return err
				}
			}
			return nil
		},
		Handle: func(event task.Event) error { return outlets[0].Send(Message{Event: event}) },
	}.Instance()
}

// Receiver implements Edge. A range edge is never pushed, so it has none.
func (RunEdge) Receiver(*task.Context, Settings, int) Receiver { return nil }

// Side implements Edge, with a func() []spill.ExportedRun.
func (RunEdge) Side(_ Settings, input *Input) any {
	return func() (runs []spill.ExportedRun) {
		for _, channel := range input.own {
			var last *storedRun
			for i, piece := range channel.pieces {
				if piece.run.startsRun {
					last = &storedRun{reader: input.reader, blocks: channel.pieces[i:i]}
					runs = append(runs, last)
				}
				last.blocks, last.bytes = last.blocks[:len(last.blocks)+1], last.bytes+piece.Bytes
			}
		}
		return runs
	}
}

type storedRun struct {
	reader *Reader
	blocks []*piece
	bytes  int64
}

func (r *storedRun) Blocks() int { return len(r.blocks) }

func (r *storedRun) Bytes() int64 { return r.bytes }

func (r *storedRun) Label(block int) string { return r.blocks[block].run.text }

func (r *storedRun) Size(block int) int { return int(r.blocks[block].Bytes) }

func (r *storedRun) Read(block int, into *spill.Buffer) ([]byte, error) {
	piece := r.blocks[block]
	if message := r.reader.load(piece)[0]; message.spilled == nil {
		return message.frame, nil
	}
	return piece.read(into)
}
