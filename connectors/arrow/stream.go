package arrow

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/ipc"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// streamInput is in the IPC stream format.
type streamInput struct {
	*ipc.Reader
	io.Closer
	messages messageReader
	next     int64
}

func openStream(closer io.Closer, content io.Reader) (*streamInput, error) {
	s := &streamInput{Closer: closer, messages: messageReader{in: content}}
	var err error
	if s.Reader, err = ipc.NewReaderFromMessageReader(&s.messages, ipc.WithAllocator(&boundedAllocator{})); err != nil {
		return nil, s.messages.explain(err)
	}
	return s, nil
}

func (*streamInput) starts() []int64 { return nil }

func (s *streamInput) batch(index int64) (arrow.Record, error) {
	for ; s.next <= index; s.next++ {
		if !s.Next() && s.Err() == nil {
			return nil, io.EOF
		} else if s.Err() != nil {
			return nil, s.messages.explain(fmt.Errorf("batch %d: %w", s.next+1, s.Err()))
		}
	}
	record := s.Record()
	record.Retain()
	if err := columnar.Guard(func() error { return verify(record) }); err != nil {
		return nil, columnar.Damaged(fmt.Errorf("batch %d: %w", index+1, err))
	}
	return record, nil
}

// messageReader cuts a stream into messages. The library's own takes a stream that
// is cut short for a whole one, and ignores what follows the end.
type messageReader struct {
	in     io.Reader
	room   []byte // the library copies all that it keeps
	failed error  // reading in
	// consumed is how far it has come, for progress.
	consumed int64
}

func (*messageReader) Retain()  {}
func (*messageReader) Release() {}

func (m *messageReader) explain(err error) error {
	if m.failed != nil {
		return m.failed
	}
	return columnar.Damaged(err)
}

var errCutShort = errors.New("it ends within a message")

// read returns the next bytes, which are valid until the next call. Its room grows as they arrive.
func (m *messageReader) read(size int) ([]byte, error) {
	m.consumed += int64(size)
	if held, ok := m.in.(*bytes.Buffer); ok && held.Len() >= size {
		return held.Next(size), nil
	}
	for m.room = m.room[:0]; len(m.room) < size; {
		more := columnar.Extend(&m.room, min(size-len(m.room), max(cap(m.room), 4<<10)))
		if n, err := io.ReadFull(m.in, more); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return m.room[:len(m.room)-len(more)+n], errCutShort
		} else if err != nil {
			m.failed = err
			return nil, err
		}
	}
	return m.room, nil
}

func (m *messageReader) Message() (message *ipc.Message, err error) {
	prefix, err := m.read(8)
	switch {
	case errors.Is(err, errCutShort) && len(prefix) == 0:
		return nil, io.EOF // A writer may leave out the mark at the end.
	case err != nil:
		return nil, err
	case string(prefix[:4]) != continuation:
		return nil, errors.New("a message does not start as it must")
	}
	size := int(binary.LittleEndian.Uint32(prefix[4:]))
	if size > maxMetadataSize {
		return nil, fmt.Errorf("the header of a message is said to take %d bytes", size)
	} else if size == 0 {
		if _, err = m.read(1); errors.Is(err, errCutShort) {
			return nil, io.EOF
		}
		return nil, cmp.Or(err, errors.New("it goes on behind the end of its stream"))
	}
	err = columnar.Guard(func() (err error) {
		message, err = m.readMessage(size)
		return err
	})
	return message, err
}

func (m *messageReader) readMessage(headerSize int) (*ipc.Message, error) {
	header, err := m.read(headerSize)
	if err != nil {
		return nil, err
	}
	root := rootOf(bytes.Clone(header))
	if ipc.MessageType(root.GetByteSlot(slot(messageKind), 0)) == ipc.MessageSchema {
		if err := checkSchema(root.table(messageHeader)); err != nil {
			return nil, err
		}
	}
	size := root.GetInt64Slot(slot(messageBodySize), 0)
	if size < 0 || size > maxBatchSize {
		return nil, tooLarge(size)
	}
	body, err := m.read(int(size))
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(root.Bytes), memory.NewBufferBytes(body)), nil
}
