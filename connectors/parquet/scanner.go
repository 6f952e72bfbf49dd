package parquet

import (
	"fmt"
	"io"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/internal/columnar"
)

// Columns are read ahead by this many bytes between them, and each within these bounds.
// On a remote store, each read is a request.
const readAhead, minReadAhead, maxReadAhead = 16 << 20, 32 << 10, 4 << 20

// scanner is the [columnar.Scanner] of some row groups.
type scanner struct {
	*table
	part   format.Part
	at     columnar.Position
	fields *assembler
	chunks []*chunk
	rows   columnar.Vector

	isOpen bool // the chunks are at the position
	step   int  // the rows of the current group that make a batch
}

func newScanner(t *table, columns columnar.Type, part format.Part, at columnar.Position) *scanner {
	s := &scanner{table: t, part: part, at: at, rows: columnar.NewVector(columns)}
	if groups := int64(len(t.starts)); at.End < 0 || at.End > groups {
		s.at.End = groups
	}
	s.fields = newAssembler(columns, t.root, "", &s.chunks)
	return s
}

func (s *scanner) groupRows() int64 { return s.footer.RowGroups[s.at.Group].NumRows }

func (s *scanner) Next(rows int) (*columnar.Vector, error) {
	if s.footer.NumRows == 0 && s.at.Group == 0 && s.at.Row == 0 {
		s.at.Row++
		return nil, columnar.ErrNoRows
	}
	for s.at.Group < s.at.End && s.at.Row >= s.groupRows() {
		s.at.Group, s.at.Row, s.isOpen = s.at.Group+1, 0, false
	}
	if s.at.Group >= s.at.End {
		return nil, io.EOF
	}
	if err := columnar.Guard(func() error { return s.next(rows) }); err != nil {
		return nil, s.source.Explain(fmt.Errorf("row group %d: %w", s.at.Group+1, err))
	}
	return &s.rows, nil
}

func (s *scanner) next(rows int) error {
	if !s.isOpen {
		if err := s.openGroup(); err != nil {
			return err
		}
	}
	if err := s.read(min(int64(rows), s.groupRows()-s.at.Row)); err != nil {
		return err
	}
	s.at.Row += int64(s.rows.Len)
	for i := 0; s.at.Row == s.groupRows() && i < len(s.chunks); i++ {
		if err := s.chunks[i].finish(); err != nil {
			return s.chunks[i].blame(err)
		}
	}
	return nil
}

func (s *scanner) openGroup() error {
	group, size := s.footer.RowGroup(int(s.at.Group)), 1.0
	for _, c := range s.chunks {
		if s.footer.RowGroups[s.at.Group].Columns[c.column].IsSetCryptoMetadata() {
			return columnar.Refusef("column %.200q is encrypted, which is not supported", c.path)
		}
		meta, err := group.ColumnChunk(c.column)
		if err == nil {
			err = c.open(s.table, meta, min(max(int64(readAhead/len(s.chunks)), minReadAhead), maxReadAhead))
		}
		if err != nil {
			return c.blame(err)
		}
		size += max(float64(meta.TotalUncompressedSize()), 8*float64(meta.NumValues()), 0)
	}
	s.isOpen, s.step = true, int(min(max(columnar.BatchBytes*float64(s.groupRows())/size, 1), columnar.BulkRows))
	for skip := s.at.Row; skip > 0; skip -= int64(s.rows.Len) {
		if err := s.read(skip); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) read(rows int64) error {
	s.rows.Reset()
	s.rows.Len = int(min(rows, int64(s.step)))
	for _, c := range s.chunks {
		if err := c.advance(s.rows.Len); err != nil {
			return c.blame(err)
		}
	}
	for i, field := range s.fields.parts {
		if err := field.assemble(&s.rows.Children[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) Place(row int) string {
	return fmt.Sprint("row ", s.firstRows[s.at.Group]+s.at.Row-int64(s.rows.Len-row)+1)
}

func (s *scanner) Rest(unread int) format.Part {
	at, start := s.at, s.part.End
	if at.Row -= int64(unread); s.part.End < 0 {
		return at.Part(0, -1)
	}
	if at.Group < at.End {
		// Columns are read side by side, so this is a share of the group and no place in it.
		from, to := s.starts[at.Group], s.part.End
		if at.Group+1 < at.End {
			to = s.starts[at.Group+1]
		}
		start = from + int64(float64(to-from)*float64(at.Row)/float64(max(1, s.groupRows())))
	}
	return at.Part(min(max(start, s.part.Start), s.part.End), s.part.End)
}

func (s *scanner) Close() error { return s.source.Close() }
