package exchange

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/sluice-engine/sluice/internal/link"
)

// frameKind says what a frame between two workers is.
type frameKind uint8

const (
	// From the worker that reads:
	giveCredit frameKind = iota + 1
	askIndex
	askPiece
	// From the worker that writes:
	sendBatch
	sendEvent
	answer
	refusal
)

// address is a pipelined channel as {edge, producer, consumer}, or a stored
// piece as {edge, round, producer, channel, piece}.
type address [5]int32

// head starts every frame. Number is a call's, a count of credits or a batch's size.
type head struct {
	kind   frameKind
	number int64
	at     address
}

const headSize = 1 + 8 + 4*len(address{})

var errMalformed = errors.New("it sent a malformed frame")

func (h head) send(conn *link.Conn, body []byte) {
	var room [headSize]byte
	encoded := binary.LittleEndian.AppendUint64(append(room[:0], byte(h.kind)), uint64(h.number))
	for _, field := range h.at {
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(field))
	}
	conn.Send(encoded, body)
}

// frame is one that has arrived. Its memory is used again once it is recycled.
type frame struct {
	head
	body, memory []byte
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func receiveFrame(conn *link.Conn) (f *frame, err error) {
	f = frames.Get().(*frame)
	if f.memory, err = conn.Receive(f.memory); err != nil {
		return nil, err
	} else if len(f.memory) < headSize {
		return nil, errMalformed
	}
	f.kind, f.number, f.body = frameKind(f.memory[0]), int64(binary.LittleEndian.Uint64(f.memory[1:])), f.memory[headSize:]
	for i := range f.at {
		f.at[i] = int32(binary.LittleEndian.Uint32(f.memory[9+4*i:]))
	}
	return f, nil
}

func (f *frame) recycle() {
	if f != nil {
		frames.Put(f)
	}
}
