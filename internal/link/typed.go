package link

import (
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// chunkSize is the most of a message that goes in one frame.
const chunkSize = 1 << 20

// Typed is a Conn that carries values, in order, as one stream of gob.
type Typed[M any] struct {
	*Conn
	sending sync.Mutex
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// NewTyped is New for a Typed.
func NewTyped[M any](raw io.ReadWriteCloser, timeout time.Duration) *Typed[M] {
	s := &stream{Conn: New(raw, timeout)}
	return &Typed[M]{Conn: s.Conn, encoder: gob.NewEncoder(s), decoder: gob.NewDecoder(s)}
}

// Send queues a message. One that cannot be encoded fails the link.
func (t *Typed[M]) Send(message M) {
	t.sending.Lock()
	defer t.sending.Unlock()
	if err := t.encoder.Encode(&message); err != nil {
		_ = t.Fail(fmt.Errorf("a %T could not be sent: %w", message, err))
	}
}

// Receive returns the next message.
func (t *Typed[M]) Receive() (message M, err error) {
	if err := t.decoder.Decode(&message); err != nil {
		return message, t.Fail(fmt.Errorf("it sent a malformed message: %w", err))
	}
	return message, nil
}

type stream struct {
	*Conn
	frame, unread []byte
}

func (s *stream) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkSize) {
		s.Send(chunk)
	}
	return len(p), nil
}

func (s *stream) Read(p []byte) (_ int, err error) {
	if len(s.unread) == 0 {
		s.frame, err = s.Receive(s.frame)
		s.unread = s.frame
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, err
}
