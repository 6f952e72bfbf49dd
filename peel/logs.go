package peel

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/sluice-engine/sluice/peel/internal/systems"
)

func (e *execution) copyOf(r *systems.Running, log string) string {
	return e.path(filepath.Join("logs", r.Name, filepath.Base(log)))
}

// keepWholeLogs is for a system that did not start.
func (e *execution) keepWholeLogs(r *systems.Running) {
	for _, log := range r.Logs {
		_ = copyFrom(log, 0, e.copyOf(r, log)) // the run's error has the last lines
	}
}

// watchLogs returns what copies the lines that the systems have logged since.
func (e *execution) watchLogs() (keep func() error) {
	starts, copies := map[string]int64{}, map[string]string{}
	for _, r := range e.running {
		for _, log := range r.Logs {
			copies[log] = e.copyOf(r, log)
			if info, err := os.Stat(log); err == nil {
				starts[log] = info.Size()
			}
		}
	}
	return func() (err error) {
		for log, to := range copies {
			err = errors.Join(err, copyFrom(log, starts[log], to))
		}
		return err
	}
}

// copyFrom copies nothing of a file that is not there.
func copyFrom(from string, offset int64, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return nil // the system has logged nothing
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, io.NewSectionReader(source, offset, math.MaxInt64-offset))
	return errors.Join(err, copied.Close())
}
