package lines

import (
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/row"
)

// Rows returns the same format with untyped rows of one column as its records. They are
// read as text named "line", and written as [row.Value.String] spells them.
func (f Format) Rows() format.InputOutput[row.Row] { return rows{f} }

type rows struct{ Format }

var lineColumn = row.NewColumns("line")

func asRow(line string, record *row.Row) (bool, *scan.Fault) {
	*record = row.New(lineColumn, row.Text(line))
	return true, nil
}

func appendRow(dst []byte, record row.Row) ([]byte, error) {
	if columns := record.Columns(); columns.Len() != 1 {
		return dst, fmt.Errorf("lines: a row must have one column, not %.200s", fmt.Sprintf("%q", columns.Names()))
	}
	return record.Values()[0].AppendText(dst)
}

func (f rows) Open(file format.File, part format.Part) (format.Reader[row.Row], error) {
	if err := f.Check(); err != nil {
		return nil, err
	}
	return scan.OpenLines(f.ending, file, part, asRow)
}

func (f rows) Create(w io.Writer) (format.Writer[row.Row], error) {
	return scan.NewLineWriter(w, f.ending, appendRow), f.Check()
}

func (f rows) NewDecoder() func([]row.Row, []byte) ([]row.Row, error) {
	return scan.NewLineDecoder(f.ending, asRow)
}

func (rows) NewEncoder() func([]byte, row.Row) ([]byte, error) { return appendRow }
