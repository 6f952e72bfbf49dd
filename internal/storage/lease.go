package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A server cannot tell that a process has ended. So the holder of a folder keeps
// creating the next of a series of empty files, and one that has stopped is taken for
// dead. That only spares a live run a mistake of its user: epochs are what fence it.
const (
	leasePrefix = ".lock-v1-"
	leaseBeat   = 2 * time.Second
	leaseLapse  = 5 * time.Second
)

func leasePath(dir string, beat int64) string { return path.Join(dir, fmt.Sprint(leasePrefix, beat)) }

// lease is Lock for a store with no locks.
func lease(ctx context.Context, store Store, dir string) (release func(), err error) {
	locked := &fs.PathError{Op: "lock", Path: store.URI(dir), Err: ErrLocked}
	earlier, beat, err := listBeats(ctx, store, dir)
	for began := time.Now(); err == nil && len(earlier) > 0 && time.Since(began) < leaseLapse; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(leaseBeat / 8):
		}
		var newest int64
		if earlier, newest, err = listBeats(ctx, store, dir); newest > beat {
			return nil, locked
		}
	}
	if err != nil {
		return nil, err
	}
	if beat++; len(earlier) == 0 {
		beat = 1 // as for any other who comes now
	}
	if err := store.Create(ctx, leasePath(dir, beat), nil); errors.Is(err, fs.ErrExist) {
		return nil, locked
	} else if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	beating, stop := context.WithCancel(ctx)
	var holder sync.WaitGroup
	holder.Go(func() { keepBeating(beating, store, dir, beat, earlier) })
	return func() {
		stop()
		holder.Wait()
	}, nil
}

func listBeats(ctx context.Context, store Store, dir string) (paths []string, newest int64, err error) {
	infos, err := store.List(ctx, dir)
	for _, info := range infos {
		if digits, ok := strings.CutPrefix(info.Name, leasePrefix); ok {
			beat, _ := strconv.ParseInt(digits, 10, 64)
			paths, newest = append(paths, path.Join(dir, info.Name)), max(newest, beat)
		}
	}
	return paths, newest, unlessGone(err)
}

// keepBeating ends with ctx, or when another has taken the folder. What it fails to remove only delays the next run.
func keepBeating(ctx context.Context, store Store, dir string, beat int64, spent []string) {
	for {
		if store.Remove(ctx, spent...) == nil {
			spent = nil
		}
		select {
		case <-ctx.Done():
			_ = store.Remove(ctx, append(spent, leasePath(dir, beat))...)
			return
		case <-time.After(leaseBeat):
		}
		spent = append(spent, leasePath(dir, beat))
		if beat++; errors.Is(store.Create(ctx, leasePath(dir, beat), nil), fs.ErrExist) {
			return
		}
	}
}
