package archive

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/sluice-engine/sluice/internal/blobs"
)

// unusedFor is the age from which a file goes once no job needs it.
const unusedFor = 24 * time.Hour

// SaveFile copies an upload from a local path, unless the archive has it.
func (a *Archive) SaveFile(ctx context.Context, hash, from string) error {
	name := a.path("files", hash)
	if _, err := a.store.Stat(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	staged, err := a.store.Stage(ctx, name)
	if err != nil {
		return err
	}
	defer staged.Abandon()
	if _, err = bufio.NewReaderSize(struct{ io.Reader }{file}, pieceSize).WriteTo(staged); err == nil {
		err = staged.Close()
	}
	if err == nil {
		err = a.store.Publish(ctx, staged.Ticket())
	}
	if err != nil {
		_ = a.store.Discard(ctx, staged.Ticket()) // or a sweep does
	}
	if errors.Is(err, fs.ErrExist) {
		return nil // another job has brought the same
	}
	return err
}

// OpenFile reads an upload.
func (a *Archive) OpenFile(ctx context.Context, hash string) (io.ReadCloser, error) {
	return a.store.Open(ctx, a.path("files", hash), 0)
}

// SweepFiles removes old uploads that are not needed, and what a crash has left of others. No SaveFile may be under way.
func (a *Archive) SweepFiles(ctx context.Context, needed map[string]bool) error {
	files, err := a.list(ctx, a.path("files"))
	var old []string
	for _, file := range files {
		if blobs.IsHash(file.Name) && !needed[file.Name] && time.Since(file.ModTime) > unusedFor {
			old = append(old, a.path("files", file.Name))
		}
	}
	leftovers, other := a.store.ListStaged(ctx, a.path("files"))
	if err := errors.Join(err, other); err != nil || len(old)+len(leftovers) == 0 {
		return err
	} else if err := a.Confirm(ctx); err != nil {
		return err
	}
	for _, leftover := range leftovers {
		err = errors.Join(err, a.store.Discard(ctx, leftover.Ticket))
	}
	return errors.Join(err, a.store.Remove(ctx, old...))
}
