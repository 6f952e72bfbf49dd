// Package savepoints numbers the savepoints in the folder that --savepoint names,
// so that one command can stop and resume a job again and again and never
// replace a savepoint.
package savepoints

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/storage"
)

const prefix = "savepoint-"

// Next returns where in a folder the next savepoint goes.
func Next(ctx context.Context, folder string) (string, error) {
	last, err := lastNumber(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the savepoint folder cannot be used: %w", err)
	}
	return numbered(folder, last+1), nil
}

// Newest returns the last savepoint in a folder, whole or not: an older one would
// repeat output. It returns anything else as it is, for its reader to judge.
func Newest(ctx context.Context, uri string) string {
	if last, _ := lastNumber(ctx, uri); last > 0 {
		return numbered(uri, last)
	}
	return uri
}

func numbered(folder string, number uint64) string {
	return fmt.Sprint(strings.TrimSuffix(folder, "/"), "/", prefix, number)
}

func lastNumber(ctx context.Context, folder string) (last uint64, err error) {
	store, path, err := storage.For(ctx, folder)
	if err != nil {
		return 0, err
	}
	entries, err := store.List(ctx, path)
	for _, entry := range entries {
		if digits, ours := strings.CutPrefix(entry.Name, prefix); ours {
			number, _ := strconv.ParseUint(digits, 10, 32)
			last = max(last, number)
		}
	}
	return last, err
}

// For returns where the savepoint of a request goes, or "" for a stop that gets none. Given and
// checkpoints are the job's --savepoint and --checkpoint-dir, and resolve makes a folder absolute.
func For(ctx context.Context, how api.Stop, stop bool, given, checkpoints string, resolve func(string) string) (string, error) {
	switch folder := cmp.Or(how.Folder, given); {
	case folder == "" && !stop:
		return "", errors.New("name a folder for the savepoint, since the job was started without --savepoint")
	case folder == "" || how.Drain && how.Folder == "":
		// Nothing could go on from a drained job's savepoint, so it gets none unasked.
		return "", nil
	case resolve(folder) == resolve(checkpoints):
		return "", errors.New("savepoints need another folder than the job's --checkpoint-dir")
	default:
		return Next(ctx, resolve(folder))
	}
}
