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

// Side implements Edge, with a func() []spill.Block.
func (RunEdge) Side(_ Settings, input *Input) any {
	return func() (blocks []spill.Block) {
		for _, piece := range input.pieces(task.Own) {
			blocks = append(blocks, storedBlock{piece})
		}
		return blocks
	}
}

type storedBlock struct{ *piece }

func (b storedBlock) Label() string { return b.run.text }

func (b storedBlock) StartsRun() bool { return b.run.startsRun }

func (b storedBlock) Size() int { return int(b.Bytes) }

func (b storedBlock) Read(into *spill.Buffer) ([]byte, error) {
	if message := b.load()[0]; message.spilled == nil {
		return message.frame, nil
	}
	return b.owner.file.Read(b.at, into)
}
