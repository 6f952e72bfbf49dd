package convert

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/row"
)

// A sample is a piece that will be read again, and is counted then.
type sample struct{ Piece piece }

func (sample) RowCount() int { return 0 }

func (j *job) samplesOf(k kind) format.Input[sample] {
	in, size := samples{Input: j.rowsOf(k), rows: 1}, 1
	switch {
	case k.isColumnar() && j.to.isColumnar():
		in.rows = 0 // Its batches go as they are.
	case k == kindJSONL:
		in.rows, size = math.MaxInt, pieceRows
	default:
		in.sole = j.input
	}
	return gathered[row.Row, sample]{in, size, func(rows []row.Row, header row.Columns) sample { return sample{pieceOfRows(rows, header)} }}
}

// samples reads the first rows of each file, and leaves it to the real reader to report the malformed.
type samples struct {
	format.Input[row.Row]
	rows int
	// sole is the name of a file that needs no survey, and may be a pipe.
	sole string
}

func (s samples) skips(file format.File) bool { return s.rows == 0 || file.Name() == s.sole }

func (s samples) Split(ctx context.Context, file format.File, size int64) ([]format.Part, error) {
	if s.skips(file) {
		return nil, nil
	} else if s.rows == 1 {
		size = file.Size()
	}
	return s.Input.Split(ctx, file, size)
}

func (s samples) Open(file format.File, part format.Part) (format.Reader[row.Row], error) {
	if s.skips(file) {
		return noSamples{part}, nil
	}
	r, err := s.Input.Open(file, part)
	return &sampleReader{r, s.rows}, err
}

type noSamples struct{ part format.Part }

func (noSamples) Read([]row.Row) (int, error) { return 0, io.EOF }

func (n noSamples) Rest() format.Part { return n.part }

func (noSamples) Close() error { return nil }

type sampleReader struct {
	format.Reader[row.Row]
	left int
}

func (r *sampleReader) Read(dst []row.Row) (n int, err error) {
	for n == 0 && err == nil {
		if r.left <= 0 {
			return 0, io.EOF
		}
		n, err = r.Reader.Read(dst)
		if bad, ok := errors.AsType[*format.RecordError](err); ok && !bad.Unskippable {
			err = nil
		}
	}
	r.left -= n
	return n, err
}

func (r *sampleReader) ColumnNames() []string {
	if table, ok := r.Reader.(format.TableReader); ok {
		return table.ColumnNames()
	}
	return nil
}
