package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const relativeTolerance = 1e-9

// An answer is a job's output, sorted by its key columns.
type answer struct {
	dir        string
	keyColumns int
	header     []string
	rows       [][]string
}

// readAnswer reads the part files in dir: CSV, each with the same header. An
// answer with no rows is an error, since it would agree with any other such.
func readAnswer(dir string, keyColumns int) (*answer, error) {
	parts, err := filepath.Glob(filepath.Join(dir, "part-*"))
	if err != nil {
		return nil, err
	}
	a := &answer{dir: dir, keyColumns: keyColumns}
	for _, part := range parts {
		if err := a.readPart(part); err != nil {
			return nil, fmt.Errorf("%s: %w", part, err)
		}
	}
	if len(a.rows) == 0 {
		return nil, fmt.Errorf("%s holds no rows", dir)
	}
	slices.SortFunc(a.rows, a.compareKeys)
	return a, nil
}

func (a *answer) readPart(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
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

func (a *answer) compareKeys(x, y []string) int {
	return slices.Compare(x[:a.keyColumns], y[:a.keyColumns])
}

// compare returns an error that shows the first difference, if there is one.
func (a *answer) compare(b *answer) error {
	differ := func(inA, inB []string) error {
		return fmt.Errorf("%s has %q among %d rows where %s has %q among %d", a.dir, inA, len(a.rows), b.dir, inB, len(b.rows))
	}
	if !slices.Equal(a.header, b.header) {
		return differ(a.header, b.header)
	}
	shared := min(len(a.rows), len(b.rows))
	for i := range shared {
		x, y := a.rows[i], b.rows[i]
		if a.compareKeys(x, y) != 0 || !slices.EqualFunc(x[a.keyColumns:], y[a.keyColumns:], cellsAgree) {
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
func cellsAgree(a, b string) bool {
	if a == b {
		return true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= relativeTolerance*min(math.Abs(x), math.Abs(y))
}
