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

const goneCounter = "splits of missing files skipped"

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
	return &reader[T]{subtask: subtask, at: at, file: file, records: records}, nil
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
	subtask *dataflow.Subtask
	at      position
	file    *file
	records format.Reader[T]
	// rejected is set once a record has been malformed.
	rejected bool
}

func (r *reader[T]) Read(dst []T) (n int, err error) {
	if n, err = r.records.Read(dst); err != nil && !isEnd(err) {
		err = r.explain(err)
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

func (r *reader[T]) explain(err error) error {
	malformed, ok := errors.AsType[*format.RecordError](err)
	switch {
	case !ok || !r.rejected && r.file.misnamed() != nil:
		return r.file.explain(err)
	case malformed.Unskippable && malformed.Place != "":
		return dataflow.Permanent(malformed)
	case malformed.Unskippable:
		// The line is found now, while the format's reader is still open.
		shown, line := *malformed, malformed.Line()
		shown.Line = func() int64 { return line }
		return dataflow.Permanent(&shown)
	}
	r.rejected = true
	return dataflow.Reject(malformed, func() dataflow.Malformed {
		return dataflow.Malformed{Where: malformed.Where(), Reason: malformed.Err.Error(), Data: malformed.Data}
	})
}

func (r *reader[T]) Position() position {
	at := r.at
	at.Part = r.records.Rest()
	return at
}

func (r *reader[T]) Close() error { return r.records.Close() }
