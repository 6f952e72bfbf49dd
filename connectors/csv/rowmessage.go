package csv

import (
	"cmp"

	"github.com/sluice-engine/sluice/connectors/internal/scan"
	"github.com/sluice-engine/sluice/connectors/row"
)

func (f rows) NewDecoder() func([]row.Row, []byte) ([]row.Row, error) {
	width := len(f.settings.columns)
	cutter := newMessageCutter(f.settings, width, cmp.Or(width, maxColumns))
	m := &rowMessages{maker: rowMaker{columns: row.NewColumns(f.settings.columns...), verbatim: f.settings.verbatim}, said: f.settings.columns}
	return func(dst []row.Row, message []byte) ([]row.Row, error) {
		m.records = dst
		if err := cutter.cut(scan.View(message), m); err != nil {
			return dst, err
		}
		return m.records, nil
	}
}

// rowMessages reads messages into untyped rows.
type rowMessages struct {
	maker   rowMaker
	said    []string // by Columns
	records []row.Row
}

func (m *rowMessages) useRow(cells []field) (int, error) {
	if len(cells) != m.maker.columns.Len() {
		m.maker.columns = row.NewColumns(distinctNames(nil, len(cells))...)
	}
	m.records = append(m.records, m.maker.make(cells))
	return 0, nil
}

func (m *rowMessages) columnName(index int) string {
	if index < len(m.said) {
		return m.said[index]
	}
	return ""
}

func (f rows) NewEncoder() func([]byte, row.Row) ([]byte, error) {
	w := newRowWriter(nil, f.settings.forMessages())
	return func(dst []byte, record row.Row) ([]byte, error) {
		return w.withoutLineEnd(dst, func() error { return w.appendRecord(record) })
	}
}
