package csv

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/row"
)

// Rows returns the format of untyped rows, whose columns are those of each file's
// header. Every cell is read as text, an empty one too. With no header, the columns
// are column1, column2 and so on, unless [Columns] names them.
//
// A file is written with the columns that [Columns] gives, or else with those of its
// first row. Other rows may lack some, but a column that the file lacks is an error.
// Values are spelled as by [row.Value.String].
func Rows(options ...Option) format.InputOutput[row.Row] { return rows{newSettings(options)} }

type rows struct{ settings settings }

func (f rows) Check() error {
	switch s := f.settings; {
	case s.forNumbers() || s.leading:
		return errors.New("csv: Ignore, Width, OneWidth, CheckRows and Leading are not options of Rows")
	case s.columns != nil && (len(s.columns) == 0 || !slices.Equal(s.columns, distinctNames(s.columns, len(s.columns)))):
		return errors.New("csv: Columns needs one or more names, none of them empty or repeated")
	}
	return f.settings.err
}

func (f rows) sniffer() sniffer {
	return sniffer{f.settings.reading, f.settings.lines, rowLayout(f).find}
}

func (f rows) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	return split(ctx, file, size, f.sniffer())
}

func (f rows) Open(file format.File, part format.Part) (format.Reader[row.Row], error) {
	t, err := openTable(file, part, f.sniffer())
	if err != nil {
		return nil, err
	}
	return &rowReader{table: t, maker: rowMaker{verbatim: f.settings.verbatim}, said: f.settings.columns}, nil
}

func (rows) Extension() string { return extension }

func (f rows) Create(w io.Writer) (format.Writer[row.Row], error) {
	writer := newRowWriter(w, f.settings)
	return writer, writer.Write(nil)
}

// distinctNames returns n names. One that is missing or repeated gets its position.
func distinctNames(names []string, n int) []string {
	distinct, taken := make([]string, n), map[string]bool{"": true}
	copy(distinct, names)
	for i, name := range distinct {
		if name == "" {
			name = "column" + strconv.Itoa(i+1)
		}
		for taken[name] {
			name += "_" + strconv.Itoa(i+1)
		}
		distinct[i], taken[name] = name, true
	}
	return distinct
}
