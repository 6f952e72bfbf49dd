// Package wire writes and reads protocol buffers by field number. The few messages that
// Sluice exchanges with Hadoop do not warrant generated code in every job's binary.
package wire

import (
	"errors"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// Builder is an encoded message. Its methods append a field, even one with a zero value.
type Builder []byte

// Int adds an int32, an int64, a uint32 or an enum.
func (b Builder) Int(field protowire.Number, value int64) Builder {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(value))
}

// Signed adds a sint32.
func (b Builder) Signed(field protowire.Number, value int32) Builder {
	return b.Int(field, int64(protowire.EncodeZigZag(int64(value))))
}

// Bool adds a bool.
func (b Builder) Bool(field protowire.Number, value bool) Builder {
	return b.Int(field, int64(protowire.EncodeBool(value)))
}

// Float adds a float.
func (b Builder) Float(field protowire.Number, value float32) Builder {
	return protowire.AppendFixed32(protowire.AppendTag(b, field, protowire.Fixed32Type), math.Float32bits(value))
}

// Bytes adds bytes or a message.
func (b Builder) Bytes(field protowire.Number, value []byte) Builder {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), value)
}

// Text adds a string.
func (b Builder) Text(field protowire.Number, value string) Builder {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), value)
}

// ErrMalformed is the error of bytes that are not the message expected.
var ErrMalformed = errors.New("a message is malformed")

// Message reads fields. One that is absent or malformed reads as zero, and Err tells which.
type Message struct {
	data []byte
	err  *error // shared with the messages inside it
}

// Read begins reading a message, whose bytes it keeps.
func Read(data []byte) Message { return Message{data, new(error)} }

// Err is ErrMalformed if any read so far, in the outermost message or one inside it, met bad bytes.
func (m Message) Err() error { return *m.err }

// Reject makes Err report a message whose fields are readable but make no sense.
func (m Message) Reject() { *m.err = ErrMalformed }

// values yields each occurrence of a field, still encoded.
func (m Message) values(field protowire.Number, want protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m.data; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 || number == field && kind != want {
				m.Reject()
				return
			}
			if _, _, tag := protowire.ConsumeTag(rest); number == field && !yield(rest[tag:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

func (m Message) last(field protowire.Number, want protowire.Type) (last []byte) {
	for value := range m.values(field, want) {
		last = value
	}
	return last
}

// Int reads an int32, an int64, a uint32, an enum or a bool.
func (m Message) Int(field protowire.Number) int64 { return m.IntOr(field, 0) }

// IntOr is Int for a field with a default.
func (m Message) IntOr(field protowire.Number, absent int64) int64 {
	if value, n := protowire.ConsumeVarint(m.last(field, protowire.VarintType)); n > 0 {
		return int64(value)
	}
	return absent
}

// Bytes is nil only if the field is absent.
func (m Message) Bytes(field protowire.Number) []byte {
	value, _ := protowire.ConsumeBytes(m.last(field, protowire.BytesType))
	return value
}

// Text reads a string.
func (m Message) Text(field protowire.Number) string { return string(m.Bytes(field)) }

// Child reads a message.
func (m Message) Child(field protowire.Number) Message { return Message{m.Bytes(field), m.err} }

// Required is Child for a field whose absence is an error.
func (m Message) Required(field protowire.Number) Message {
	child := m.Child(field)
	if child.data == nil {
		m.Reject()
	}
	return child
}

// Children reads a repeated message.
func (m Message) Children(field protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for value := range m.values(field, protowire.BytesType) {
			if data, _ := protowire.ConsumeBytes(value); !yield(Message{data, m.err}) {
				return
			}
		}
	}
}
