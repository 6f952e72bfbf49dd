package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
)

// AsCommitted is the checkpoint as it stands once its output is committed.
func (c Checkpoint) AsCommitted() *Checkpoint {
	c.Committed, c.First, c.Operators = true, false, slices.Clone(c.Operators)
	for i := range c.Operators {
		c.Operators[i].Prepared = nil
	}
	return &c
}

// CheckVacant reports why a savepoint cannot be written to a folder.
func CheckVacant(ctx context.Context, uri string) error {
	p, err := placeOf(ctx, uri)
	if err != nil {
		return err
	}
	files, err := p.store.List(ctx, p.root)
	if len(files) > 0 {
		return fmt.Errorf("the savepoint folder %s is not empty", uri)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Export copies a checkpoint whose output is committed to an empty folder, which
// then needs nothing else and can be moved. The record is written last, and a
// failure leaves the folder empty again.
func (s *Stored) Export(ctx context.Context, uri string) error {
	if err := CheckVacant(ctx, uri); err != nil {
		return err
	}
	to, err := placeOf(ctx, uri)
	if err != nil {
		return err
	}
	if err = s.copyTo(ctx, to); err != nil {
		for _, folder := range []string{logFolder, stateFolder} {
			err = errors.Join(err, to.store.RemoveAll(ctx, path.Join(to.root, folder)))
		}
	}
	return err
}

func (s *Stored) copyTo(ctx context.Context, to place) error {
	for _, file := range s.Checkpoint.Files() {
		if err := copyFile(ctx, s.place, to, file.Name); err != nil {
			return err
		}
	}
	record := *s.Record
	record.Previous, record.Savepoint, record.Checkpoint = 0, true, s.Checkpoint.AsCommitted()
	file, err := record.encode()
	if err != nil {
		return err
	}
	return to.store.Create(ctx, to.record(1), file)
}

func copyFile(ctx context.Context, from, to place, name string) error {
	original, err := from.store.Open(ctx, path.Join(from.root, name), 0)
	if err != nil {
		return err
	}
	defer original.Close()
	copied, err := to.store.Stage(ctx, path.Join(to.root, name))
	if err != nil {
		return err
	}
	defer copied.Abandon()
	if _, err := io.Copy(copied, original); err != nil {
		return err
	}
	if err := copied.Close(); err != nil {
		return err
	}
	return to.store.Publish(ctx, copied.Ticket())
}
