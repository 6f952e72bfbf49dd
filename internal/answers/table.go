package answers

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// Tolerance is the usual relative difference that numbers may have.
const Tolerance = 1e-9

// A tableAnswer is CSV output, sorted by its key columns.
type tableAnswer struct {
	dir        string
	keyColumns int
	tolerance  float64
	header     []string
	rows       [][]string
}

// ReadTable reads part files of CSV, each with the same header. Numbers outside the key columns may differ by a relative tolerance.
func ReadTable(dir string, keyColumns int, tolerance float64) (Answer, error) {
	a := &tableAnswer{dir: dir, keyColumns: keyColumns, tolerance: tolerance}
	if err := readParts(dir, a); err != nil {
		return nil, err
	}
	slices.SortFunc(a.rows, a.compareKeys)
	return a, nil
}

func (a *tableAnswer) Count() int { return len(a.rows) }

func (a *tableAnswer) readPart(part io.Reader) error {
	rows, err := csv.NewReader(part).ReadAll()
	if err != nil || len(rows) == 0 {
		return err
	}
	if a.header == nil {
		a.header = rows[0]
	}
	if !slices.Equal(rows[0], a.header) {
		return fmt.Errorf("the header is %q, but %q in an earlier part", rows[0], a.header)
	}
	if len(a.header) < a.keyColumns {
		return fmt.Errorf("the header %q lacks the %d key columns", a.header, a.keyColumns)
	}
	a.rows = append(a.rows, rows[1:]...)
	return nil
}

func (a *tableAnswer) compareKeys(x, y []string) int {
	return slices.Compare(x[:a.keyColumns], y[:a.keyColumns])
}

func (a *tableAnswer) Compare(other Answer) error {
	b := other.(*tableAnswer)
	differ := func(inA, inB []string) error {
		return fmt.Errorf("%s has %q among %d rows where %s has %q among %d", a.dir, inA, len(a.rows), b.dir, inB, len(b.rows))
	}
	if !slices.Equal(a.header, b.header) {
		return differ(a.header, b.header)
	}
	shared := min(len(a.rows), len(b.rows))
	for i := range shared {
		x, y := a.rows[i], b.rows[i]
		if a.compareKeys(x, y) != 0 || !slices.EqualFunc(x[a.keyColumns:], y[a.keyColumns:], a.cellsAgree) {
			return differ(x, y)
		}
	}
	switch {
	case len(a.rows) > shared:
		return differ(a.rows[shared], nil)
	case len(b.rows) > shared:
		return differ(nil, b.rows[shared])
	}
	return nil
}

// cellsAgree reports whether two cells are the same text or nearly the same number.
func (a *tableAnswer) cellsAgree(one, other string) bool {
	if one == other {
		return true
	}
	x, errX := strconv.ParseFloat(one, 64)
	y, errY := strconv.ParseFloat(other, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= a.tolerance*min(math.Abs(x), math.Abs(y))
}
