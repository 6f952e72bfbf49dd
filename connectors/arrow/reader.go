package arrow

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v14/arrow"
	"github.com/apache/arrow/go/v14/arrow/array"
	"github.com/apache/arrow/go/v14/arrow/memory"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
)

// A cursor goes through the rows of a part.
type cursor struct {
	input
	part format.Part
	at   columnar.Position

	record arrow.Record // the batch at the position, once it is read
	step   int          // how many of its rows make BatchBytes
	// fresh says that the part is a whole file, and no row has been found in it.
	fresh bool
}

// rowsIn is how many rows of a record take about that many bytes.
func rowsIn(record arrow.Record, size int) int {
	weight := 1
	for _, column := range record.Columns() {
		weight += weigh(column.Data(), 0, column.Len())
	}
	return max(1, int(float64(size)*float64(record.NumRows())/float64(weight)))
}

// advance finds a batch that has rows left.
func (c *cursor) advance() (err error) {
	c.fresh = c.fresh || c.at == columnar.Position{End: -1}
	for c.record == nil || c.at.Row >= c.record.NumRows() {
		if c.record != nil {
			c.at.Group, c.at.Row, c.record = c.at.Group+1, 0, nil
		}
		if c.at.Group == c.at.End {
			return io.EOF
		} else if c.record, err = c.batch(c.at.Group); errors.Is(err, io.EOF) && c.fresh {
			c.fresh, c.at.End = false, c.at.Group
			return columnar.ErrNoRows
		} else if err != nil {
			return err
		}
		c.step = rowsIn(c.record, columnar.BatchBytes)
	}
	c.fresh = false
	return nil
}

// take returns where the next rows are in the current batch.
func (c *cursor) take(rows int) (from, to int) {
	from = int(c.at.Row)
	c.at.Row = min(c.at.Row+int64(rows), c.record.NumRows())
	return from, int(c.at.Row)
}

func (c *cursor) rest(unread int) format.Part {
	at, start := c.at, c.part.Start
	if at.Row -= int64(unread); c.part.End >= 0 && at.Group < int64(len(c.starts())) {
		start = min(max(start, c.starts()[at.Group]), c.part.End)
	} else if stream, ok := c.input.(*streamInput); ok && c.part.End >= 0 {
		start = min(max(start, stream.messages.consumed), c.part.End)
	}
	return at.Part(start, c.part.End)
}

// scanner is the [columnar.Scanner] of a part.
type scanner struct {
	*cursor
	columns columnar.Type
	rows    columnar.Vector
}

func (s *scanner) Next(rows int) (*columnar.Vector, error) {
	if err := s.advance(); err != nil {
		return nil, err
	}
	from, to := s.take(min(rows, s.step))
	if err := fillRows(&s.rows, &s.columns, s.record, from, to); err != nil {
		return nil, control.Permanent(err)
	}
	return &s.rows, nil
}

func (s *scanner) Place(row int) string {
	return fmt.Sprintf("batch %d, row %d", s.at.Group+1, s.at.Row-int64(s.rows.Len-row)+1)
}

func (s *scanner) Rest(unread int) format.Part { return s.rest(unread) }

// batchReader hands on batches as they are stored.
type batchReader struct {
	*cursor
	schema  *arrow.Schema
	columns []columnar.Type
}

func (r *batchReader) choose(table columnar.Type, names []string) error {
	table, err := columnar.Select(table, names)
	if err != nil {
		return control.Permanent(err)
	}
	var fields []arrow.Field
	for _, column := range table.Fields {
		fields = append(fields, r.Schema().Field(column.Index))
	}
	r.columns, r.schema = table.Fields, arrow.NewSchema(fields, new(r.Schema().Metadata()))
	return nil
}

func (r *batchReader) Read(dst []Batch) (int, error) {
	err := r.advance()
	isEmpty := errors.Is(err, columnar.ErrNoRows)
	if isEmpty && len(r.columns) == 0 {
		return 0, io.EOF
	} else if err != nil && !isEmpty {
		return 0, err
	}
	var from, to int
	if !isEmpty {
		from, to = r.take(4 * r.step)
	}
	columns := make([]arrow.Array, len(r.columns))
	for i, column := range r.columns {
		if isEmpty {
			columns[i] = array.NewBuilder(memory.NewGoAllocator(), r.schema.Field(i).Type).NewArray()
		} else {
			columns[i] = array.NewSlice(r.record.Column(column.Index), int64(from), int64(to))
		}
	}
	dst[0] = NewBatch(array.NewRecord(r.schema, columns, int64(to-from)))
	return 1, nil
}

func (r *batchReader) Rest() format.Part { return r.rest(0) }
