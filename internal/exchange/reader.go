package exchange

import (
	"slices"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

// everyChannel stands for all the channels of a producer's part.
const everyChannel = -1

// Reader reads blocking results for one task, wherever they are.
type Reader struct {
	network *Network
	task    *task.Task
	// ahead is the bytes that it has asked other workers for before they are needed.
	ahead int64
}

// part is some channels of what one producer wrote, and the volume of them all.
type part struct {
	channels []storedChannel
	total    spill.Volume
}

// NewReader returns a Reader for a task's own goroutine.
func (n *Network) NewReader(t *task.Task) *Reader { return &Reader{network: n, task: t} }

// look finds a channel, or every channel, of some producers that have ended.
func (r *Reader) look(in control.Input, first, end, channel int) ([]part, error) {
	parts, calls := make([]part, end-first), make([]*call, end-first)
	for i := range parts {
		at := address{int32(in.Result.Edge), int32(in.Result.Round), int32(first + i), int32(channel), 0}
		if holder := in.Holder(first + i); holder.Worker != r.network.self {
			calls[i] = r.network.peer(holder).call(askIndex, at)
			continue
		}
		p, err := r.network.store.find(at)
		if err != nil {
			return nil, err
		}
		parts[i] = p.part(channel)
	}
	for i, c := range calls {
		if c != nil {
			var err error
			if parts[i], err = r.receiveIndex(c); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

func (p *partition) part(channel int) part {
	if channel == everyChannel {
		return part{p.channels, p.total}
	}
	return part{p.channels[channel : channel+1], p.total}
}

func (r *Reader) load(c *piece) []Message {
	if c.far != nil {
		r.task.RemoteBytes.Add(c.Bytes)
	} else {
		r.task.LocalBytes.Add(c.Bytes)
	}
	return c.load()
}

// Open reads one channel of each of some producers. If asked, it adds
// watermarks, which are exact because all that follows is known.
func (r *Reader) Open(in control.Input, first, end, channel int, watermarks bool) (inlets []Inlet, err error) {
	parts, err := r.look(in, first, end, channel)
	for _, part := range parts {
		inlet := &storeInlet{reader: r, pieces: part.channels[0].pieces, sent: eventtime.None}
		if inlets = append(inlets, inlet); !watermarks {
			continue
		}
		inlet.watermarks = make([]int64, len(inlet.pieces))
		earliest := int64(eventtime.End)
		for i, piece := range slices.Backward(inlet.pieces) {
			earliest = min(earliest, piece.earliest)
			inlet.watermarks[i] = earliest - 1
		}
	}
	return inlets, err
}

type storeInlet struct {
	reader *Reader
	pieces []*piece
	next   int
	// messages is the rest of the piece before next.
	messages []Message
	// watermarks is what holds before each piece, or nil.
	watermarks []int64
	sent       int64
}

func (i *storeInlet) Poll() (Message, bool) {
	if len(i.messages) == 0 {
		if i.next == len(i.pieces) {
			return Message{Event: task.Event{Kind: task.End}}, true
		}
		if i.watermarks != nil && i.watermarks[i.next] > i.sent {
			i.sent = i.watermarks[i.next]
			return Message{Event: task.Event{Kind: task.Watermark, Value: i.sent}}, true
		}
		i.messages = i.reader.load(i.pieces[i.next])
		i.next++
	}
	message := i.messages[0]
	i.messages = i.messages[1:]
	return message, true
}
