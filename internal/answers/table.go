// Package answers reads and compares the output of experiments' jobs.
package answers

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Tolerance is the usual relative difference that numbers may have.
const Tolerance = 1e-9

// Table is CSV output, sorted by its key columns.
type Table struct {
	dir        string
	keyColumns int
	tolerance  float64
	header     []string
	rows       [][]string
}

// ReadTable reads part files of CSV, each with the same header. Numbers outside the key columns may differ by a relative tolerance.
func ReadTable(dir string, keyColumns int, tolerance float64) (*Table, error) {
	a := &Table{dir: dir, keyColumns: keyColumns, tolerance: tolerance}
	if err := a.readParts(); err != nil {
		return nil, err
	}
	slices.SortFunc(a.rows, slices.Compare) // by their keys, which need not be unique
	return a, nil
}

// readParts reads the part files by name, or the one file. A table with no rows is an
// error, since it would agree with any other such.
func (a *Table) readParts() error {
	parts := []string{a.dir}
	if entries, err := os.ReadDir(a.dir); err == nil {
		parts = nil
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "part-") {
				parts = append(parts, filepath.Join(a.dir, entry.Name()))
			}
		}
	}
	for _, part := range parts {
		if err := a.readPart(part); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
	}
	if len(a.rows) == 0 {
		return fmt.Errorf("%s holds no rows", a.dir)
	}
	return nil
}

func (a *Table) readPart(path string) error {
	part, err := os.Open(path)
	if err != nil {
		return err
	}
	defer part.Close()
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

func (a *Table) compareKeys(x, y []string) int {
	return slices.Compare(x[:a.keyColumns], y[:a.keyColumns])
}

// Compare returns an error that shows the first difference, if there is one.
func (a *Table) Compare(b *Table) error {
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
func (a *Table) cellsAgree(one, other string) bool {
	if one == other {
		return true
	}
	x, errX := strconv.ParseFloat(one, 64)
	y, errY := strconv.ParseFloat(other, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= a.tolerance*min(math.Abs(x), math.Abs(y))
}
