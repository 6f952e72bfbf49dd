// Package protobuf reads and writes Protocol Buffers. A message of Kafka's is one
// record. In a file each record follows its length as a varint, as Java's
// writeDelimitedTo has it.
package protobuf

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"

	"google.golang.org/protobuf/proto"

	"github.com/sluice-engine/sluice/connectors/format"
)

// batchBytes is about the most that one Read takes in.
const batchBytes = 1 << 20

// Of returns the format of a generated message type, as in Of[*pb.Click](). A file
// is not split, since nothing in it marks where a record starts.
func Of[M proto.Message]() format.InputOutput[M] { return delimited[M]{} }

type delimited[M proto.Message] struct{}

func (delimited[M]) Binary()           {}
func (delimited[M]) Extension() string { return ".binpb" }

func (delimited[M]) Check() error {
	if kind := reflect.TypeFor[M](); kind.Kind() != reflect.Pointer {
		return fmt.Errorf("protobuf.Of needs a pointer to a generated message, not %v", kind)
	}
	return nil
}

func (delimited[M]) NewDecoder() func([]M, []byte) ([]M, error) {
	kind := (*new(M)).ProtoReflect().Type()
	return func(dst []M, message []byte) ([]M, error) {
		record := kind.New().Interface()
		if err := proto.Unmarshal(message, record); err != nil {
			return dst, err
		}
		return append(dst, record.(M)), nil
	}
}

func (delimited[M]) NewEncoder() func([]byte, M) ([]byte, error) {
	return func(dst []byte, record M) ([]byte, error) { return proto.MarshalOptions{}.MarshalAppend(dst, record) }
}

func (delimited[M]) Split(context.Context, format.File, int64) ([]format.Part, error) {
	return []format.Part{{End: -1}}, nil
}

func (f delimited[M]) Open(file format.File, part format.Part) (format.Reader[M], error) {
	source, err := file.Open(part.Start)
	return &reader[M]{source, bufio.NewReaderSize(source, 64<<10), file.Name(), part, f.NewDecoder()}, err
}

type reader[M proto.Message] struct {
	io.Closer
	source *bufio.Reader
	name   string
	rest   format.Part
	decode func([]M, []byte) ([]M, error)
}

func (r *reader[M]) Rest() format.Part { return r.rest }

func (r *reader[M]) Read(dst []M) (n int, _ error) {
	for from := r.rest.Start; n < len(dst) && (n == 0 || r.source.Buffered() > 0 && r.rest.Start-from < batchBytes); n++ {
		at := r.rest.Start
		stored, err := r.next()
		if err != nil {
			return n, err
		}
		if _, err := r.decode(dst[:n], stored); err != nil {
			return n, &format.RecordError{File: r.name, Place: fmt.Sprint("byte ", at), Err: err, Data: stored}
		}
	}
	return n, nil
}

// ReadByte counts the bytes of a length, which need not be the fewest.
func (r *reader[M]) ReadByte() (byte, error) {
	b, err := r.source.ReadByte()
	if err == nil {
		r.rest.Start++
	}
	return b, err
}

func (r *reader[M]) next() (stored []byte, err error) {
	at := r.rest.Start
	size, err := binary.ReadUvarint(r)
	if err == nil && size > format.MaxRecordSize {
		err = fmt.Errorf("its length is over the limit of %d MiB", format.MaxRecordSize>>20)
	} else if err == nil {
		stored, r.rest.Start = make([]byte, size), r.rest.Start+int64(size)
		_, err = io.ReadFull(r.source, stored)
	}
	if r.rest.Start > at && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		err = errors.New("the file ends within it")
	} else if err == nil || err == io.EOF { //nolint:errorlint // a wrapped io.EOF is a failure
		return stored, err
	}
	return nil, fmt.Errorf("%s: the record at byte %d, which must follow its length as a varint: %w", r.name, at, err)
}

func (delimited[M]) Create(w io.Writer) (format.Writer[M], error) { return &writer[M]{to: w}, nil }

type writer[M proto.Message] struct {
	to      io.Writer
	encoded []byte
}

func (w *writer[M]) Close() error { return nil }

func (w *writer[M]) Write(batch []M) (err error) {
	w.encoded = w.encoded[:0]
	for _, record := range batch {
		w.encoded = binary.AppendUvarint(w.encoded, uint64(proto.Size(record)))
		if w.encoded, err = (proto.MarshalOptions{UseCachedSize: true}).MarshalAppend(w.encoded, record); err != nil {
			return err
		}
	}
	_, err = w.to.Write(w.encoded)
	return err
}
