package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/sluice-engine/sluice/internal/storage"
)

// writeWhole makes the files that write creates appear in folder only once all are complete.
func writeWhole(folder string, overwrite bool, write func(createFunc) error) error {
	ctx := context.Background()
	store, dir, err := storage.For(ctx, folder)
	if err != nil {
		return err
	}
	var paths []string
	var files []storage.Staged
	err = write(func(name string) (io.Writer, error) {
		name = path.Join(dir, name)
		if err := makeWay(ctx, store, name, overwrite); err != nil {
			return nil, err
		}
		file, err := store.Stage(ctx, name)
		if err == nil {
			paths, files = append(paths, name), append(files, file)
		}
		return file, err
	})
	var tickets []storage.Ticket
	for _, file := range files {
		if err == nil {
			err = file.Close()
		}
		file.Abandon()
		tickets = append(tickets, file.Ticket())
	}
	if err == nil {
		err = store.Remove(ctx, paths...)
	}
	if err == nil {
		err = store.Publish(ctx, tickets...)
	}
	if err != nil {
		_ = store.Discard(ctx, tickets...) // or the next attempt does
	}
	return err
}

// makeWay checks that a file may be replaced, and removes what an interrupted attempt left.
func makeWay(ctx context.Context, store storage.Store, name string, overwrite bool) error {
	switch info, err := store.Stat(ctx, name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.Dir || info.Special:
		return fmt.Errorf("%s is not a regular file", store.URI(name))
	case info.Size > 0 && !overwrite:
		return fmt.Errorf("%s exists; --overwrite replaces it", store.URI(name))
	}
	leftovers, err := store.ListStaged(ctx, path.Dir(name))
	for _, leftover := range leftovers {
		if err == nil && leftover.Path == name {
			err = store.Discard(ctx, leftover.Ticket)
		}
	}
	return err
}
