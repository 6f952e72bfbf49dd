package exchange

import (
	"errors"
	"slices"
	"sync"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/spill"
)

// readAhead is a stored channel's credit: how many pieces are asked for before they are needed.
const readAhead = 4

var errGone = errors.New("it does not have the result")

// index describes some channels of a partition to another worker.
type index struct {
	Total    spill.Volume
	Channels [][]indexEntry
}

type indexEntry struct {
	spill.Volume
	Earliest         int64
	InRun, StartsRun bool
	Label            string
}

// isSound is false unless there is a channel, and each has either no runs or nothing but whole ones.
func (x *index) isSound() bool {
	return len(x.Channels) > 0 && !slices.ContainsFunc(x.Channels, func(entries []indexEntry) bool {
		return slices.ContainsFunc(entries, func(e indexEntry) bool { return e.InRun != entries[0].StartsRun || e.Bytes < 0 || e.Records < 0 })
	})
}

var indexCodec = sync.OnceValue(func() *codec.Codec[index] {
	c, err := codec.For[index]()
	if err != nil {
		panic(err)
	}
	return c
})

// find returns the partition, which has ended, that has the channel at an address.
func (s *Store) find(at address) (*partition, error) {
	p := s.partition(control.ResultID{Edge: int(at[0]), Round: int(at[1])}, int(at[2]))
	if p == nil || at[3] < everyChannel || int(at[3]) >= len(p.channels) {
		return nil, errGone
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		return nil, errGone
	}
	return p, nil
}

// scratch is what it takes to answer one call.
type scratch struct {
	spill.Buffer
	block []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// answer sends another worker the index or the piece that it has asked for.
func (s *Store) answer(conn *link.Conn, asked head) {
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	var body []byte
	p, err := s.find(asked.at)
	if err == nil && asked.kind == askIndex {
		body, err = indexCodec().Append(nil, p.part(int(asked.at[3])).index())
	} else if err == nil {
		body, err = p.export(int(asked.at[3]), int(asked.at[4]), room)
	}
	if asked.kind = answer; err != nil {
		asked.kind, body = refusal, []byte(err.Error())
	}
	asked.send(conn, body)
}

func (p part) index() *index {
	described := &index{Total: p.total, Channels: make([][]indexEntry, len(p.channels))}
	for i := range p.channels {
		for _, c := range p.channels[i].pieces {
			entry := indexEntry{Volume: c.Volume, Earliest: c.earliest}
			if c.run != nil {
				entry.InRun, entry.StartsRun, entry.Label = true, c.run.startsRun, c.run.text
			}
			described.Channels[i] = append(described.Channels[i], entry)
		}
	}
	return described
}

// export returns a piece as the block that it is, or would be, on disk.
func (p *partition) export(channel, number int, room *scratch) (_ []byte, err error) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	if p.released || channel < 0 || number < 0 || number >= len(p.channels[channel].pieces) {
		return nil, errGone
	}
	c := p.channels[channel].pieces[number]
	switch messages := c.load(); {
	case messages[0].spilled != nil:
		return c.read(&room.Buffer)
	case c.run != nil:
		return messages[0].frame, nil
	default:
		room.block, err = appendFrames(room.block[:0], messages)
		return room.block, err
	}
}

// farPiece is how a task gets a piece from another worker.
type farPiece struct {
	*farChannel
	number int
	// asked is set from when it is read ahead until it is read.
	asked *call
}

type farChannel struct {
	reader *Reader
	holder *peer
	at     address
	pieces []*piece
}

func (r *Reader) receiveIndex(c *call) (part, error) {
	f, err := c.wait(r.task.Context())
	if err != nil {
		return part{}, err
	}
	defer f.recycle()
	var described index
	if _, err := indexCodec().Decode(f.body, &described); err != nil || !described.isSound() {
		return part{}, c.peer.lost(errMalformed)
	}
	channels := make([]storedChannel, len(described.Channels))
	for i, entries := range described.Channels {
		far := &farChannel{reader: r, holder: c.peer, at: c.at}
		far.at[3] = max(c.at[3], int32(i))
		for number, entry := range entries {
			next := &piece{far: &farPiece{farChannel: far, number: number}, Volume: entry.Volume, earliest: entry.Earliest}
			if entry.InRun {
				next.run = &runLabel{entry.Label, entry.StartsRun}
			}
			far.pieces, channels[i].Volume = append(far.pieces, next), channels[i].Plus(entry.Volume)
		}
		channels[i].pieces = far.pieces
	}
	return part{channels, described.Total}, nil
}

func (f *farPiece) ask() *call {
	at := f.at
	at[4] = int32(f.number)
	return f.holder.call(askPiece, at)
}

// fetch gets a far piece, and asks for those after it that the task has room for.
func (c *piece) fetch() (*frame, error) {
	far, r := c.far, c.far.reader
	asked := far.asked
	if far.asked = nil; asked == nil {
		asked = far.ask()
	} else {
		r.ahead -= c.Bytes
	}
	for _, next := range far.pieces[far.number+1 : min(far.number+1+readAhead, len(far.pieces))] {
		if next.run != nil && next.run.startsRun || r.ahead+next.Bytes > int64(r.task.BufferRoom()) {
			break
		}
		if next.far.asked == nil {
			next.far.asked, r.ahead = next.far.ask(), r.ahead+next.Bytes
		}
	}
	return asked.wait(r.task.Context())
}
