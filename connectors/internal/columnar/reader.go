package columnar

import (
	"errors"
	"io"
	"slices"

	"github.com/sluice-engine/sluice/connectors/format"
)

// BatchBytes is about how much a Scanner returns at once.
const BatchBytes = 1 << 20

// Scanner reads some columns of a part of a file.
type Scanner interface {
	// Next returns from one row to that many, which are valid until the next call, or io.EOF.
	Next(rows int) (*Vector, error)
	// Place names a row of the latest vector.
	Place(row int) string
	// Rest is what is left of the part, with that many last rows of the latest vector.
	Rest(unread int) format.Part
	Close() error
}

// reader makes a record of each row.
type reader[T any] struct {
	Scanner
	file  string
	names []string
	// decode returns the first fault of each bad row, in order.
	decode func(v *Vector, dst []T) []fault

	// A vector with faults is handed out in pieces.
	held   []T
	next   int
	faults []fault
}

func rowByRow[T any](columns Type, decode func(*Vector, []T) []fault) Reading[T] {
	return Reading[T]{columns, func(file string, rows Scanner) format.Reader[T] {
		return &reader[T]{Scanner: rows, file: file, names: columns.Names(), decode: decode}
	}}
}

func (r *reader[T]) Read(dst []T) (int, error) {
	if r.next == len(r.held) {
		v, err := r.Next(len(dst))
		if errors.Is(err, ErrNoRows) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		if r.faults = r.decode(v, dst[:v.Len]); len(r.faults) == 0 {
			return v.Len, nil
		}
		r.held, r.next = slices.Clone(dst[:v.Len]), 0
	}
	end := len(r.held)
	if len(r.faults) > 0 {
		end = r.faults[0].index
	}
	n := copy(dst, r.held[r.next:end])
	if r.next += n; r.next < end || len(r.faults) == 0 {
		return n, nil
	}
	bad := r.faults[0]
	r.faults, r.next = r.faults[1:], r.next+1
	return n, &format.RecordError{File: r.file, Place: r.Place(bad.index), Field: bad.column, Err: bad.err}
}

func (r *reader[T]) Rest() format.Part { return r.Scanner.Rest(len(r.held) - r.next) }

func (r *reader[T]) ColumnNames() []string { return r.names }
