package arrow

import (
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/connectors/row"
)

// Shape finds the columns and types that hold all of some untyped rows, so that
// batches of any of them have one schema. The zero Shape has seen no row. It can
// be a record or an accumulator. Only Columns and Pack may be called concurrently.
type Shape struct{ seen columnar.Shape }

// Add notes a row.
func (s *Shape) Add(r row.Row) { s.seen.Add(r) }

// Merge notes all that other has seen.
func (s *Shape) Merge(other Shape) { s.seen.Merge(&other.seen) }

// Columns are those of all the rows, in the order in which they were first seen.
func (s *Shape) Columns() row.Columns { return row.NewColumns(s.seen.Names()...) }

// Pack makes a batch of rows like those that were seen. A column that a row lacks is null.
func (s *Shape) Pack(rows []row.Row) (Batch, error) {
	encoder, err := s.seen.NewEncoder()
	if err != nil {
		return Batch{}, err
	}
	v := columnar.NewVector(encoder.Type)
	if err := encoder.Append(&v, rows); err != nil {
		return Batch{}, err
	}
	return bulk{}.Pack(encoder.Type, &v, 0, v.Len)
}
