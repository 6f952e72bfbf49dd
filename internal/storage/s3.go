package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/storage/s3"
)

// objects is the Store of a bucket. A folder is there while it holds an object.
type objects struct{ bucket *s3.Bucket }

func keyOf(path string) string { return strings.TrimPrefix(path, "/") }

func prefixOf(dir string) string { return keyOf(strings.TrimSuffix(dir, "/") + "/") }

func (o objects) URI(path string) string { return o.bucket.URI(keyOf(path)) }

func (objects) Resolve(_ context.Context, path string) (string, error) { return path, nil }

// LeastSplit takes about as long to receive as a request takes to be answered.
func (objects) LeastSplit() int64 { return 8 << 20 }

func (objects) Blocks(context.Context, string) ([]Block, error) { return nil, nil }

func (o objects) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	return o.bucket.Open(ctx, keyOf(path), offset)
}

func describeObject(object s3.Object) Info {
	if strings.HasSuffix(object.Key, "/") {
		return Info{Name: path.Base(object.Key), Dir: true}
	}
	// Only a list has fractions of a second.
	return Info{Name: path.Base(object.Key), Size: object.Size, ModTime: object.LastModified.Truncate(time.Second), Tag: object.ETag}
}

func (o objects) Stat(ctx context.Context, name string) (Info, error) {
	var notFile error
	if name != "/" {
		object, err := o.bucket.Head(ctx, keyOf(name))
		if err == nil {
			return describeObject(object), nil
		} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return Info{}, err
		}
		notFile = err
	}
	// A list also tells a missing bucket and a wrong credential from a missing key.
	if found, err := o.bucket.HasAny(ctx, prefixOf(name)); err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: o.URI(name), Err: errors.Unwrap(err)}
	} else if !found && notFile != nil {
		return Info{}, notFile
	}
	return Info{Name: path.Base(name), Dir: true}, nil
}

func (o objects) List(ctx context.Context, dir string) (infos []Info, err error) {
	found, err := o.bucket.List(ctx, prefixOf(dir), false)
	for _, object := range found {
		switch name := strings.TrimPrefix(object.Key, prefixOf(dir)); strings.TrimSuffix(name, "/") {
		case "", ".", "..":
			if name != "" { // which is only another tool's mark for the folder
				return nil, fmt.Errorf("%s cannot be read: an element of its key is empty or only dots", o.bucket.URI(object.Key))
			}
		default:
			if publishedName(name) == "" {
				infos = append(infos, describeObject(object))
			}
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, err
}

func (o objects) Create(ctx context.Context, path string, data []byte) error {
	return o.bucket.Create(ctx, keyOf(path), data)
}

func (o objects) Remove(ctx context.Context, paths ...string) error {
	keys := make([]string, len(paths))
	for i, path := range paths {
		keys[i] = keyOf(path)
	}
	return o.bucket.Remove(ctx, keys...)
}

func (o objects) RemoveAll(ctx context.Context, dir string) error {
	found, err := o.bucket.List(ctx, prefixOf(dir), true)
	if err != nil {
		return err
	}
	var keys []string
	for _, object := range found {
		if keys = append(keys, object.Key); isStagedPath(object.Key) {
			err = cmp.Or(err, o.abort(ctx, objectTicket{Marker: object.Key}))
		}
	}
	if err != nil {
		return err
	} else if dir != "/" {
		keys = append(keys, keyOf(dir))
	}
	return o.bucket.Remove(ctx, keys...)
}

// Lock also refuses a server that ignores the condition of a write, on which nothing would fence a run.
func (o objects) Lock(ctx context.Context, dir string) (func(), error) {
	release, err := lease(ctx, o, dir)
	if err != nil {
		return nil, err
	}
	probe := path.Join(dir, ".probe-"+newTag())
	if err = o.Create(ctx, probe, nil); err == nil {
		if err = o.Create(ctx, probe, nil); err == nil {
			err = fmt.Errorf("the server of %s ignores If-None-Match, which checkpoints depend on", o.URI(dir))
		} else if errors.Is(err, fs.ErrExist) {
			err = nil
		}
	}
	if err = cmp.Or(err, o.Remove(ctx, probe)); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
