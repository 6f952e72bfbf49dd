package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sluice-engine/sluice/dataflow"
)

// jsonLines is a dataflow.CommittingSink. Subtasks write files in a hidden folder, and a commit moves them out of it.
// A prepared piece is a file's name.
type jsonLines[T any] struct{ folder string }

func (j jsonLines[T]) staging() string { return filepath.Join(j.folder, ".staging") }

func (j jsonLines[T]) Begin(c *dataflow.Coordinator) error {
	if err := os.RemoveAll(j.staging()); err != nil {
		return err
	}
	if earlier, _ := os.ReadDir(j.folder); len(earlier) > 0 && !c.Resumed() {
		return fmt.Errorf("%s is not empty", j.folder)
	}
	return os.MkdirAll(j.staging(), 0o777)
}

func (j jsonLines[T]) Open(s *dataflow.Subtask) (dataflow.PreparingWriter[T, string], error) {
	return &jsonWriter[T]{staging: j.staging(), subtask: s.Index()}, nil
}

func (j jsonLines[T]) Commit(_ *dataflow.Coordinator, commit dataflow.Commit[string]) error {
	for _, name := range commit.Prepared {
		target := filepath.Join(j.folder, name)
		err := os.Rename(filepath.Join(j.staging(), name), target)
		if errors.Is(err, fs.ErrNotExist) {
			_, err = os.Stat(target) // a repeated commit finds it moved
		}
		if err != nil {
			return err
		}
	}
	if commit.Last {
		// Whatever is still staged is of attempts that failed.
		if err := os.RemoveAll(j.staging()); err != nil {
			return err
		}
	}
	return syncFolder(j.folder)
}

func (j jsonLines[T]) Abort(*dataflow.Coordinator) error { return os.RemoveAll(j.staging()) }

type jsonWriter[T any] struct {
	staging string
	subtask int
	file    *os.File // nil if nothing has been written since the last Prepare
	buffer  *bufio.Writer
}

func (w *jsonWriter[T]) Write(batch []T) error {
	if w.file == nil {
		// The random part keeps this file apart from those of other checkpoints, runs and attempts.
		file, err := os.Create(filepath.Join(w.staging, fmt.Sprintf("part-%d-%s.jsonl", w.subtask, rand.Text())))
		if err != nil {
			return err
		}
		w.file, w.buffer = file, bufio.NewWriter(file)
	}
	encoder := json.NewEncoder(w.buffer)
	encoder.SetEscapeHTML(false)
	for _, record := range batch {
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	return nil
}

func (w *jsonWriter[T]) Prepare() ([]string, error) {
	if w.file == nil {
		return nil, nil
	}
	file := w.file
	w.file = nil
	return []string{filepath.Base(file.Name())}, errors.Join(w.buffer.Flush(), file.Sync(), file.Close(), syncFolder(w.staging))
}

func (w *jsonWriter[T]) Close() error {
	if w.file == nil {
		return nil
	}
	return errors.Join(w.file.Close(), os.Remove(w.file.Name()))
}

// syncFolder makes the names in a folder outlast a power cut.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
