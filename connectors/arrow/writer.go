package arrow

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/ipc"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
)

// batchWriter writes a file or a stream, with the schema of its first batch that has rows.
type batchWriter struct {
	settings
	out    countingWriter
	schema *arrow.Schema
	bare   arrow.Record // has the columns, if no row comes
	ipc    interface {
		Write(arrow.Record) error
		Close() error
	}
	err error
}

func (w *batchWriter) Write(batches []Batch) error {
	for i := 0; i < len(batches) && w.err == nil; i++ {
		switch record := batches[i].record; {
		case record == nil || record.NumCols() == 0:
		case record.NumRows() == 0:
			w.bare = record
		default:
			w.err = columnar.Guard(func() error { return w.write(record) })
		}
	}
	return w.err
}

func (w *batchWriter) write(record arrow.Record) error {
	record, err := withoutDictionaries(record)
	if err == nil && w.schema != nil {
		record, err = w.conform(record)
	}
	if err != nil {
		return control.Permanent(err)
	}
	if err = w.begin(record.Schema()); err != nil || record.NumRows() == 0 {
		return err
	}
	return w.ipc.Write(record)
}

func (w *batchWriter) begin(schema *arrow.Schema) (err error) {
	if w.schema != nil {
		return nil
	}
	options := append([]ipc.Option{ipc.WithSchema(schema)}, w.compression...)
	if w.schema = schema; w.stream {
		w.ipc = ipc.NewWriter(&w.out, options...)
	} else {
		w.ipc, err = ipc.NewFileWriter(&w.out, options...)
	}
	return err
}

// conform gives a record the file's schema, if they differ in nothing that matters.
func (w *batchWriter) conform(record arrow.Record) (arrow.Record, error) {
	if record.Schema().Equal(w.schema) {
		return record, nil
	} else if err := tableOf(record.Schema()).CheckSame(tableOf(w.schema)); err != nil {
		return nil, err
	}
	for i, column := range record.Columns() {
		if field := w.schema.Field(i); !arrow.TypeEqual(field.Type, column.DataType()) {
			return nil, fmt.Errorf("one file cannot hold column %.200q as both %.200s and %.200s", field.Name, field.Type, column.DataType())
		} else if !field.Nullable && column.NullN() > 0 {
			return nil, columnar.UnexpectedNull(field.Name)
		}
	}
	return array.NewRecord(w.schema, record.Columns(), record.NumRows()), nil
}

// withoutDictionaries spells out their values: a file has one dictionary for a
// column, and each batch may bring its own.
func withoutDictionaries(record arrow.Record) (arrow.Record, error) {
	fields := record.Schema().Fields()
	if !slices.ContainsFunc(fields, hasDictionary) {
		return record, nil
	}
	fields, columns := slices.Clone(fields), slices.Clone(record.Columns())
	for i, t := range typesOf(fields...) {
		if !hasDictionary(fields[i]) {
			continue
		}
		table := columnar.Type{Kind: columnar.Struct, Fields: []columnar.Type{t}}
		v := columnar.NewVector(table)
		if err := cmp.Or(table.CheckSupported(), fillRows(&v, &table, record, 0, int(record.NumRows()))); err != nil {
			return nil, err
		}
		plain, err := recordOf(table, &v, 0, v.Len)
		if err != nil {
			return nil, err
		}
		fields[i], columns[i] = plain.Schema().Field(0), plain.Column(0)
	}
	return array.NewRecord(arrow.NewSchema(fields, new(record.Schema().Metadata())), columns, record.NumRows()), nil
}

func hasDictionary(field arrow.Field) bool {
	if nested, ok := storageOf(field.Type).(arrow.NestedType); ok {
		return slices.ContainsFunc(nested.Fields(), hasDictionary)
	}
	return storageOf(field.Type).ID() == arrow.DICTIONARY
}

func (w *batchWriter) Close() error {
	if w.err == nil && w.schema == nil && w.bare != nil {
		w.err = columnar.Guard(func() error { return w.write(w.bare) })
	}
	if w.err == nil {
		w.err = w.begin(arrow.NewSchema(nil, nil))
	}
	if w.err == nil && !w.stream && w.out.size > 0 {
		// A file holds a whole stream, and the library leaves out its end.
		_, w.err = io.WriteString(&w.out, continuation+"\x00\x00\x00\x00")
	}
	if w.err != nil {
		return w.err
	}
	return columnar.Guard(w.ipc.Close)
}

// countingWriter answers the only Seek of the library, which asks where it is.
type countingWriter struct {
	out  io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	w.size += int64(n)
	return n, err
}

func (w *countingWriter) Seek(int64, int) (int64, error) { return w.size, nil }

// sink is the [columnar.Sink] of a file or a stream.
type sink struct{ *batchWriter }

func (s sink) Gather() int {
	if s.stream {
		return 0
	}
	return columnar.BatchBytes
}

func (s sink) Write(table columnar.Type, v *columnar.Vector) error {
	record, err := recordOf(table, v, 0, v.Len)
	if err != nil {
		return control.Permanent(err)
	}
	return s.batchWriter.Write([]Batch{{record: record}})
}
