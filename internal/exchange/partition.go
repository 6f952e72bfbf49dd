package exchange

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/spill"
)

const (
	// pieceSize is about how many bytes of a channel make one block on disk.
	pieceSize = 128 << 10
	// messageOverhead is about what a message takes beside its records.
	messageOverhead = 256
)

// partition is what one producer subtask wrote. It has one file however many
// consumers there are, and each write to that is sorted by consumer.
type partition struct {
	// channels and total do not change once the producer has ended.
	channels []storedChannel
	total    spill.Volume
	// timed keeps each batch a piece of its own, so that watermarks can pass between them.
	timed bool
	// reserved is the reservation's size, for those who do not hold mu.
	reserved atomic.Int64

	// serving is held to read the file for another worker, which may ask at any time.
	serving  sync.RWMutex
	released bool

	mu          sync.Mutex
	reservation *memory.Reservation
	// unwritten is the bytes that wait, outside the budget, until there are writeAt.
	unwritten, writeAt int64
	spilling, ended    bool
	file               *spill.File
	block              []byte
}

type storedChannel struct {
	pieces []*piece
	spill.Volume
	// settled is how many of the pieces are on disk, or stay in memory until that is wanted.
	settled int
}

// piece is consecutive batches of a channel, which go to disk together.
type piece struct {
	// owner is nil, and far is set, if another worker has the piece.
	owner *partition
	far   *farPiece
	spill.Volume
	earliest int64
	run      *runLabel
	// messages is nil once the piece is on disk. The owner's mutex guards it.
	messages []Message
	at       spill.Extent
}

func newPartition(budget *memory.Budget, disk *spill.Disk, channels, writeAt int, timed bool) *partition {
	return &partition{
		channels: make([]storedChannel, channels), timed: timed, file: disk.NewFile(),
		reservation: budget.Reserve("output that waits for the next stage"), writeAt: int64(writeAt),
	}
}

// add keeps messages for as long as memory is free, and from then on writes them.
func (p *partition) add(channel int, message Message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := messageOverhead + int64(len(message.frame))
	if message.typed != nil {
		size += int64(message.bytes + 8*len(message.typed.times))
	}
	if !p.spilling && !p.reservation.TryResize(p.reservation.Size()+size) {
		p.startSpilling()
	}
	c, volume := &p.channels[channel], spill.Volume{Records: int64(message.records), Bytes: int64(message.bytes)}
	if n := len(c.pieces); n == c.settled || p.timed || message.run != nil || c.pieces[n-1].Bytes >= pieceSize {
		c.pieces = append(c.pieces, &piece{owner: p, earliest: message.earliest, run: message.run})
	}
	last := c.pieces[len(c.pieces)-1]
	last.Volume, c.Volume, p.total = last.Plus(volume), c.Plus(volume), p.total.Plus(volume)
	if message.run != nil && !p.spilling {
		message.frame = slices.Clone(message.frame)
	}
	if last.messages = append(last.messages, message); !p.spilling {
		p.reserved.Store(p.reservation.Size())
	} else if p.unwritten += size; message.run != nil || p.unwritten >= p.writeAt {
		return p.write()
	}
	return nil
}

func (p *partition) startSpilling() {
	p.spilling, p.unwritten = true, 0
	for i := range p.channels {
		p.channels[i].settled = len(p.channels[i].pieces)
	}
}

func (p *partition) end() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spilling && !p.ended {
		err = p.write()
		p.rest()
	}
	p.ended = true
	return err
}

// evict moves every piece to the file. If it fails, the partition is still whole.
func (p *partition) evict() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reservation.Size() == 0 {
		return nil
	}
	defer p.rest()
	p.startSpilling()
	for i := range p.channels {
		for _, piece := range p.channels[i].pieces {
			if err := p.writePiece(piece); err != nil {
				return err
			}
		}
	}
	p.reservation.Release()
	p.reserved.Store(0)
	return nil
}

func (p *partition) rest() {
	p.file.Rest()
	p.block = nil
}

// write moves every piece that is not settled to the file.
func (p *partition) write() error {
	for i := range p.channels {
		for c := &p.channels[i]; c.settled < len(c.pieces); c.settled++ {
			if err := p.writePiece(c.pieces[c.settled]); err != nil {
				return err
			}
		}
	}
	p.unwritten = 0
	return nil
}

func (p *partition) writePiece(piece *piece) (err error) {
	if piece.messages == nil {
		return nil
	}
	block := piece.messages[0].frame
	if piece.run == nil {
		if p.block, err = appendFrames(p.block[:0], piece.messages); err != nil {
			return err
		}
		block = p.block
	}
	if piece.at, err = p.file.Append(block); err != nil {
		return err
	}
	for _, message := range piece.messages {
		if message.typed != nil && !p.ended { // or a consumer may be reading it
			message.typed.owner.recycle(message.typed)
		}
	}
	piece.messages = nil
	return nil
}

const frameHeadSize = 4

func appendFrames(block []byte, messages []Message) (_ []byte, err error) {
	for _, message := range messages {
		start := len(block) + frameHeadSize
		block = append(binary.LittleEndian.AppendUint32(block, 0), message.frame...)
		if message.typed != nil {
			if block, err = message.typed.owner.encode(block, message.typed); err != nil {
				return nil, err
			}
		}
		binary.LittleEndian.PutUint32(block[start-frameHeadSize:], uint32(len(block)-start))
	}
	return block, nil
}

func (p *partition) release() {
	p.serving.Lock()
	defer p.serving.Unlock()
	p.released = true
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reservation.Release()
	p.reserved.Store(0)
	p.file.Close()
}

// load returns the piece's messages, or one that stands for them if they are on disk or far away.
func (c *piece) load() []Message {
	if c.far != nil {
		return []Message{{spilled: c}}
	}
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	if c.messages == nil {
		return []Message{{spilled: c}}
	}
	return c.messages
}

// read returns the block of a piece that is not in memory, good until into is next used.
func (c *piece) read(into *spill.Buffer) ([]byte, error) {
	if c.far == nil {
		return c.owner.file.Read(c.at, into)
	}
	f, err := c.fetch()
	if err != nil {
		return nil, err
	}
	defer f.recycle()
	f.memory = into.Trade(f.memory)
	return f.body, nil
}

func (c *piece) damaged() error {
	if c.far != nil {
		return c.far.holder.lost(errMalformed)
	}
	return errors.New("a block of a stored result is damaged")
}

// eachFrame reads a piece that is not in memory.
func (c *piece) eachFrame(into *spill.Buffer, visit func(frame []byte) error) error {
	block, err := c.read(into)
	for err == nil && len(block) > 0 {
		if len(block) < frameHeadSize || len(block)-frameHeadSize < int(binary.LittleEndian.Uint32(block)) {
			return c.damaged()
		}
		end := frameHeadSize + int(binary.LittleEndian.Uint32(block))
		err, block = visit(block[frameHeadSize:end]), block[end:]
	}
	return err
}
