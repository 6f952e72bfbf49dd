package csv

import (
	"github.com/sluice-engine/sluice/connectors/row"
)

// A rowMaker turns cells into untyped rows.
type rowMaker struct {
	columns  row.Columns
	verbatim bool
	slab     []row.Value
}

func (m *rowMaker) make(cells []field) row.Row {
	n := len(cells)
	if n > len(m.slab) {
		m.slab = make([]row.Value, max(n, slabLength))
	}
	values := m.slab[:n]
	m.slab = m.slab[n:]
	for i, f := range cells {
		values[i] = row.Text(unguarded(f.text, m.verbatim))
	}
	return row.New(m.columns, values...)
}

// A rowReader reads the rows of one part as untyped rows.
type rowReader struct {
	*table
	maker  rowMaker
	said   []string // by Columns
	record *row.Row // where useRow stores; nil before the first Read
}

func (r *rowReader) Read(dst []row.Row) (n int, err error) {
	if r.record == nil {
		if err := r.begin(); err != nil {
			return 0, err
		}
	}
	start := r.window.Offset()
	for n < len(dst) && (n == 0 || r.window.Offset()-start < batchBytes) {
		r.record = &dst[n]
		made, stop, err := r.step(r, n > 0)
		if n += made; stop {
			return n, err
		}
	}
	return n, nil
}

func (r *rowReader) begin() error {
	if err := r.settle(); err != nil {
		return err
	}
	names := r.said
	if names == nil {
		for _, name := range r.Names {
			names = append(names, unguarded(name, r.maker.verbatim))
		}
	}
	r.maker.columns, r.watchHeader = row.NewColumns(distinctNames(names, len(r.Targets))...), len(r.Names) > 1
	return nil
}

func (r *rowReader) useRow(cells []field) (int, error) {
	*r.record = r.maker.make(cells)
	return 0, nil
}

func (r *rowReader) columnName(target int) string { return r.maker.columns.Name(target) }

// ColumnNames implements format.TableReader.
func (r *rowReader) ColumnNames() []string {
	if r.said == nil && len(r.Names) == 0 {
		return nil
	}
	return r.maker.columns.Names()
}
