package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

const (
	skippedCounter = "malformed records skipped"
	goneCounter    = "splits of missing files skipped"
	skippedToLog   = 5
)

func (s *source[T]) Open(subtask *dataflow.Subtask, at position) (dataflow.Reader[T, position], error) {
	stored, err := s.bytesAt(subtask.Context(), at)
	if errors.Is(err, fs.ErrNotExist) && s.skipMalformed {
		subtask.Counter(goneCounter).Add(1)
		subtask.Logger().Warn("skipped the rest of a file that has gone", "file", at.Name)
		return goneReader[T]{at}, nil
	} else if err != nil {
		return nil, err
	}
	file := newFile(at, s.charset, stored)
	records, err := s.format.Open(file, at.Part)
	if err != nil {
		return nil, file.explain(err)
	}
	return &reader[T]{source: s, subtask: subtask, at: at, file: file, records: records}, nil
}

// bytesAt finds the file of a position, which must be as it was when listed.
func (s *source[T]) bytesAt(ctx context.Context, at position) (opener, error) {
	if at.Size < 0 {
		return func(offset int64) (io.ReadCloser, error) {
			switch {
			case s.pipeOpened.Swap(true) || offset > 0 || at.Counted > 0:
				return nil, errReadTwice(at.Name)
			case s.isStdin():
				return interruptible(ctx, s.stdin())
			}
			return openPipe(ctx, at.URI)
		}, nil
	}
	store, path, err := storage.For(ctx, at.URI)
	if err != nil {
		return nil, err
	}
	info, err := store.Stat(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("input %s has gone since it was listed (--skip-malformed goes on without it): %w", at.Name, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case versionOf(info) != at.Version:
		return nil, fmt.Errorf("input %s has changed since it was listed: it had %s, and now has %s", at.Name, at.Version, versionOf(info))
	}
	return storedBytes(ctx, store, path, at), nil
}

// goneReader reads a file that the user has removed, to get a job past it.
type goneReader[T any] struct{ at position }

func (goneReader[T]) Read([]T) (int, error) { return 0, io.EOF }

func (r goneReader[T]) Position() position { return r.at }

func (goneReader[T]) Close() error { return nil }

type reader[T any] struct {
	source  *source[T]
	subtask *dataflow.Subtask
	at      position
	file    *file
	records format.Reader[T]
	skipped *dataflow.Counter
}

func (r *reader[T]) Read(dst []T) (n int, err error) {
	n, err = r.records.Read(dst)
	for err != nil && !isEnd(err) {
		if err = r.skip(err); err != nil || n > 0 {
			break
		}
		n, err = r.records.Read(dst)
	}
	reached := min(r.file.reached.Load(), r.at.Until)
	if isEnd(err) && r.at.Size >= 0 {
		reached = r.at.Until
	} else if r.file.Size() >= 0 {
		reached = min(reached, r.records.Rest().Start) // what is read ahead is not yet done
	}
	if reached > r.at.Counted {
		r.subtask.Progress(reached - r.at.Counted)
		r.at.Counted = reached
	}
	return n, err
}

func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // a wrapped io.EOF is a failure
}

// skip passes over a malformed record if the job allows it, and otherwise
// returns the error to fail with.
func (r *reader[T]) skip(err error) error {
	malformed, ok := errors.AsType[*format.RecordError](err)
	switch {
	case !ok || r.skipped == nil && r.file.isMisnamedGzip():
		return r.file.explain(err)
	case !r.source.skipMalformed || malformed.Unskippable:
		// The line is found now, while the format's reader is still open.
		shown, line := *malformed, malformed.Line()
		shown.Line = func() int64 { return line }
		if malformed.Unskippable {
			return dataflow.Permanent(&shown)
		}
		return dataflow.Permanent(fmt.Errorf("%w (--skip-malformed skips such records)", &shown))
	case r.skipped == nil:
		r.skipped = r.subtask.Counter(skippedCounter)
	}
	r.skipped.Add(1)
	if logged := &r.source.logged; logged.Load() < skippedToLog && logged.Add(1) <= skippedToLog {
		r.subtask.Logger().Warn("skipped a malformed record", "error", err.Error())
	}
	return r.subtask.Context().Err()
}

func (r *reader[T]) Position() position {
	at := r.at
	at.Part = r.records.Rest()
	return at
}

func (r *reader[T]) Close() error { return r.records.Close() }
