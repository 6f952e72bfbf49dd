package arrow

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow/go/v14/arrow"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
)

// Pack makes a batch of records, with the columns that [Of] or [Rows] would write.
func Pack[T any](records []T) (Batch, error) {
	binding, err := columnar.Bind[T](tagKey, nil)
	if _, isBatch := any(records).([]Batch); err != nil || isBatch {
		return Batch{}, cmp.Or(err, errors.New("arrow.Pack: the records are batches already"))
	}
	var packed packer
	w, err := binding.NewWriter(&packed)
	if err == nil {
		err = cmp.Or(w.Write(records), w.Close())
	}
	return packed.batch, err
}

// packer is a [columnar.Sink] that is given all its rows at once.
type packer struct{ batch Batch }

func (*packer) Gather() int { return math.MaxInt }

func (p *packer) Write(table columnar.Type, v *columnar.Vector) (err error) {
	p.batch, err = bulk{}.Pack(table, v, 0, v.Len)
	return err
}

func (*packer) Close() error { return nil }

// Unpack returns the rows of a batch, as [Of] or [Rows] would read them.
func Unpack[T any](b Batch) ([]T, error) {
	record := b.Record()
	r, err := Of[T]().newReader("arrow.Unpack", &cursor{input: oneBatch{record}, at: columnar.Position{End: 1}})
	records, filled := make([]T, record.NumRows()), 0
	for n := 0; err == nil && filled < len(records); filled += n {
		n, err = r.Read(records[filled:])
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return records[:filled], nil
}

// oneBatch is an input in memory.
type oneBatch struct{ arrow.Record }

func (oneBatch) starts() []int64                     { return nil }
func (b oneBatch) batch(int64) (arrow.Record, error) { return b.Record, nil }
func (oneBatch) Close() error                        { return nil }

// bulk is the [columnar.Bulk] of Batch, by which other formats read and write it.
type bulk struct{}

func (bulk) Pack(table columnar.Type, v *columnar.Vector, from, to int) (Batch, error) {
	record, err := recordOf(table, v, from, to)
	if err != nil {
		return Batch{}, control.Permanent(err)
	}
	return NewBatch(record), nil
}

func (bulk) Unpack(b Batch, use func(columnar.Type, *columnar.Vector) error) error {
	if b.record == nil || b.record.NumCols() == 0 {
		return nil
	}
	table := tableOf(b.record.Schema())
	if err := table.CheckSupported(); err != nil {
		return control.Permanent(err)
	}
	v, rows := columnar.NewVector(table), int(b.record.NumRows())
	step := min(rowsIn(b.record, columnar.BatchBytes), columnar.BulkRows)
	for from := 0; from == 0 || from < rows; from += step {
		if err := fillRows(&v, &table, b.record, from, min(from+step, rows)); err != nil {
			return control.Permanent(err)
		} else if err := use(table, &v); err != nil {
			return err
		}
	}
	return nil
}
