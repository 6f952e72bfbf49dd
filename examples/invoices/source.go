package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/sluice-engine/sluice/dataflow"
)

// csvFile is a dataflow.Source of the rows of one file. A position is the offset of a row.
type csvFile[T any] struct {
	path   string
	header []string
	parse  func(row []string) (T, error)
}

// Splits gives the whole file as one split: a quoted field may hold line ends, so not every line starts a row.
func (f csvFile[T]) Splits(*dataflow.Coordinator) ([]dataflow.Split[int64], error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	rows := csv.NewReader(file)
	header, err := rows.Read()
	if err != nil {
		return nil, fmt.Errorf("the header of %s: %w", f.path, err)
	}
	if !slices.Equal(header, f.header) {
		return nil, fmt.Errorf("%s has the columns %q, not %q", f.path, header, f.header)
	}
	start, version := rows.InputOffset(), fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	return []dataflow.Split[int64]{{ID: f.path, Version: version, Start: start, Size: info.Size() - start}}, nil
}

func (f csvFile[T]) Open(s *dataflow.Subtask, at int64) (dataflow.Reader[T, int64], error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(at, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	rows := csv.NewReader(file)
	rows.FieldsPerRecord = len(f.header)
	return &csvReader[T]{f, s, file, rows, at}, nil
}

type csvReader[T any] struct {
	source  csvFile[T]
	subtask *dataflow.Subtask
	file    *os.File
	rows    *csv.Reader
	start   int64
}

func (r *csvReader[T]) Read(dst []T) (int, error) {
	for n := range dst {
		at := r.Position()
		row, err := r.rows.Read()
		if _, malformed := errors.AsType[*csv.ParseError](err); err != nil && !malformed {
			return n, err // the end, or a fault that a retry may not meet
		}
		if err == nil {
			dst[n], err = r.source.parse(row)
		}
		if err != nil {
			return n, dataflow.Permanent(fmt.Errorf("%s, the row at byte %d: %w", r.source.path, at, err))
		}
		r.subtask.Progress(r.Position() - at)
	}
	return len(dst), nil
}

func (r *csvReader[T]) Position() int64 { return r.start + r.rows.InputOffset() }

func (r *csvReader[T]) Close() error { return r.file.Close() }
