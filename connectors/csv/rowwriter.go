package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/row"
)

// A rowWriter writes untyped rows as those of one file.
type rowWriter struct {
	*encoder
	names   row.Columns // of the file; none until they are settled
	indexes map[string]int
	placed  []row.Value
	filled  []bool
}

func newRowWriter(out io.Writer, s settings) *rowWriter {
	return &rowWriter{encoder: newEncoder(out, &schema{}, s), names: row.NewColumns(s.columns...)}
}

func (w *rowWriter) Write(batch []row.Row) error {
	w.buffer = w.buffer[:0]
	if w.names.Len() == 0 {
		if len(batch) == 0 {
			return nil
		}
		w.names = batch[0].Columns()
	}
	if !w.started && w.header {
		if err := w.appendHeader(); err != nil {
			return err
		}
	}
	w.started = true
	for _, record := range batch {
		if err := w.appendRecord(record); err != nil {
			return err
		}
	}
	return w.flush()
}

func (*rowWriter) Close() error { return nil }

func (w *rowWriter) appendHeader() error {
	var names []row.Value
	for _, name := range w.names.Names() {
		names = append(names, row.Text(name))
	}
	err := w.appendValues(names, w.names)
	if len(names) > 1 {
		w.firstName = w.names.Name(0)
	}
	return err
}

// appendRecord writes a record under the file's columns, if there are any.
func (w *rowWriter) appendRecord(record row.Row) error {
	columns := record.Columns()
	if columns == w.names || w.names.Len() == 0 {
		return w.appendValues(record.Values(), columns)
	}
	if w.indexes == nil {
		w.indexes, w.placed, w.filled = map[string]int{}, make([]row.Value, w.names.Len()), make([]bool, w.names.Len())
		for i, name := range w.names.Names() {
			w.indexes[name] = i
		}
	}
	clear(w.placed)
	clear(w.filled)
	for i, value := range record.Values() {
		at, ok := w.indexes[columns.Name(i)]
		if !ok {
			return fmt.Errorf("csv: a row has the column %.60q, which is not among the file's, %s: give the first row all the columns, or name them with csv.Columns",
				columns.Name(i), naming.List(w.names.Names()))
		} else if w.filled[at] {
			return fmt.Errorf("csv: a row has the column %.60q twice", columns.Name(i))
		}
		w.placed[at], w.filled[at] = value, true
	}
	return w.appendValues(w.placed, w.names)
}

func (w *rowWriter) appendValues(values []row.Value, columns row.Columns) error {
	if len(values) == 0 {
		return errors.New("csv: a row with no columns cannot be written")
	}
	start := len(w.buffer)
	for i, value := range values {
		if i > 0 {
			w.buffer = append(w.buffer, w.syntax...)
		}
		before := len(w.buffer)
		if err := w.appendValue(value, i == 0); err != nil {
			return fmt.Errorf("csv: column %.60q: %w", columns.Name(i), err)
		}
		if len(w.buffer) == before && w.syntax == blankRuns {
			w.buffer = append(w.buffer, `""`...)
		}
	}
	w.endRow(start, len(values))
	return nil
}

func (w *rowWriter) appendValue(value row.Value, first bool) (err error) {
	kind := value.Kind()
	if kind == row.KindText {
		return w.appendChecked(value.Text(), first)
	}
	if w.scratch, err = value.AppendText(w.scratch[:0]); err != nil {
		return err
	}
	if kind != row.KindInt && kind != row.KindFloat && kind != row.KindDecimal {
		w.appendText(scan.View(w.scratch), first)
		return nil
	}
	if point := bytes.IndexByte(w.scratch, '.'); w.decimalComma && point >= 0 {
		w.scratch[point] = ','
	}
	w.appendQuoted(scan.View(w.scratch), w.oddSeparator && slices.Contains(w.scratch, w.syntax[0]), false)
	return nil
}
