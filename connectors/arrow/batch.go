package arrow

import (
	"bytes"
	"errors"
	"io"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/ipc"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

// Batch is an Arrow record batch as one record of a job. Within a process it is
// handed on as it is. Between processes and to disk it goes as Arrow IPC. The zero
// Batch has no columns and no rows.
type Batch struct {
	_      [0]func() // not comparable, so that it can gain any field
	frozen typeinfo.Frozen
	_      bulk
	record arrow.Record
}

// NewBatch retains record for good, so the caller may release it. Its memory must
// never change, and must come from Go's allocator, since only the collector frees it.
func NewBatch(record arrow.Record) Batch {
	b := Batch{record: record}
	record.Retain()
	for _, column := range record.Columns() {
		countNulls(column)
		b.frozen.Bytes += weigh(column.Data(), 0, column.Len())
	}
	return b
}

// countNulls has arrays work out now what they would otherwise note later, while goroutines share them.
func countNulls(a arrow.Array) {
	a.NullN()
	switch a := a.(type) {
	case *array.Struct:
		for i := range a.NumField() {
			countNulls(a.Field(i))
		}
	case *array.Dictionary:
		countNulls(a.Indices())
		countNulls(a.Dictionary())
	case array.ListLike:
		countNulls(a.ListValues())
	case array.ExtensionArray:
		countNulls(a.Storage())
	}
}

// Record returns the Arrow library's form of the batch, with no copy. It must not be
// changed. Releasing it is allowed, and not needed.
func (b Batch) Record() arrow.Record {
	if b.record == nil {
		return array.NewRecord(arrow.NewSchema(nil, nil), nil, 0)
	}
	b.record.Retain()
	return b.record
}

// RowCount is the number of rows. A job counts a batch as that many where it is read or written.
func (b Batch) RowCount() int {
	if b.record == nil {
		return 0
	}
	return int(b.record.NumRows())
}

// MarshalBinary returns an IPC stream of the one batch.
func (b Batch) MarshalBinary() ([]byte, error) { return b.AppendBinary(nil) }

// AppendBinary appends what MarshalBinary returns.
func (b Batch) AppendBinary(dst []byte) ([]byte, error) {
	if b.record == nil {
		return dst, nil
	}
	out := bytes.NewBuffer(dst)
	out.Grow(b.frozen.Bytes)
	w := ipc.NewWriter(out, ipc.WithSchema(b.record.Schema()))
	err := errors.Join(w.Write(b.record), w.Close())
	return out.Bytes(), err
}

// UnmarshalBinary reads what MarshalBinary returned.
func (b *Batch) UnmarshalBinary(data []byte) error {
	if *b = (Batch{}); len(data) == 0 {
		return nil
	}
	in, err := openStream(io.NopCloser(nil), bytes.NewBuffer(data))
	if err != nil {
		return err
	}
	record, err := in.batch(0)
	if err != nil {
		return columnar.Damaged(err)
	}
	*b = NewBatch(record)
	if _, err = in.batch(1); err == nil {
		return errors.New("the stream has more than one batch")
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// weigh is how many bytes some values take. Each slice answers for all of a dictionary.
func weigh(data arrow.ArrayData, from, to int) int {
	const overhead = 200
	weight := overhead + (to-from)/8
	if from == to {
		return weight
	}
	from, to = from+data.Offset(), to+data.Offset()
	switch t := storageOf(data.DataType()).(type) {
	case *arrow.DictionaryType:
		return weight + (to-from)*t.BitWidth()/8 + weigh(data.Dictionary(), 0, data.Dictionary().Len())
	case arrow.FixedWidthDataType:
		return weight + (to-from)*t.BitWidth()/8
	case arrow.BinaryDataType:
		ends := offsetsOf(data)
		return weight + 4*(to-from) + ends.at(to) - ends.at(from)
	case *arrow.ListType, *arrow.LargeListType, *arrow.MapType, *arrow.FixedSizeListType:
		ends := offsetsOf(data)
		return weight + 4*(to-from) + weigh(data.Children()[0], ends.at(from), ends.at(to))
	case *arrow.StructType:
		for _, child := range data.Children() {
			weight += weigh(child, from, to)
		}
		return weight
	}
	for i := range data.Buffers() {
		weight += len(bufferOf(data, i))
	}
	for _, child := range data.Children() {
		weight += weigh(child, 0, child.Len())
	}
	return weight
}
