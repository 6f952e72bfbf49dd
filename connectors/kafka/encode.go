package kafka

import (
	"bytes"
	"errors"

	"github.com/sluice-engine/sluice/connectors/format"
)

// Encoder turns records into messages. An error fails the job.
type Encoder[T any] struct {
	// open returns, for one goroutine, what fills in a message. Its bytes last until the next call.
	open    func() func(record *T, m *Message) error
	invalid error
}

// Encode is an Encoder of the user's own, which is called from many goroutines at once.
func Encode[T any](encode func(T) (Message, error)) Encoder[T] {
	return Encoder[T]{open: func() func(*T, *Message) error {
		return func(record *T, m *Message) (err error) {
			*m, err = encode(*record)
			return err
		}
	}}
}

// AsValues writes each record as the value of a message with no key. Unless the
// format is a [format.MessageOutput], each value is a whole file of one record.
func AsValues[T any](f format.Output[T]) Encoder[T] {
	return Encoder[T]{invalid: f.Check(), open: func() func(*T, *Message) error {
		encode := valueEncoder(f)
		return func(record *T, m *Message) (err error) {
			m.Value, err = encode(m.Value[:0], *record)
			return err
		}
	}}
}

// AsRecords is AsValues with each record's key, headers and time, and with tombstones.
func AsRecords[T any](f format.Output[T]) Encoder[Record[T]] {
	return Encoder[Record[T]]{invalid: f.Check(), open: func() func(*Record[T], *Message) error {
		encode := valueEncoder(f)
		return func(record *Record[T], m *Message) (err error) {
			if *m = withValue(record, m.Value[:0]); !m.Tombstone {
				m.Value, err = encode(m.Value, record.Value)
			}
			return err
		}
	}}
}

func valueEncoder[T any](f format.Output[T]) func([]byte, T) ([]byte, error) {
	if quick, ok := f.(format.MessageOutput[T]); ok {
		return quick.NewEncoder()
	}
	return func(dst []byte, record T) ([]byte, error) {
		file := bytes.NewBuffer(dst)
		w, err := f.Create(file)
		if err == nil {
			err = errors.Join(w.Write([]T{record}), w.Close())
		}
		return file.Bytes(), err
	}
}
