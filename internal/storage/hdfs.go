package storage

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/internal/storage/hdfs"
)

// hadoop is the Store of an HDFS name space, which stages and publishes as a local disk does.
type hadoop struct{ *hdfs.Cluster }

func (h hadoop) in(ctx context.Context) tree {
	return tree{hadoopFiles{ctx, h.Cluster}, new(sync.Mutex)}
}

func (hadoop) Resolve(_ context.Context, path string) (string, error) { return path, nil }

func (hadoop) LeastSplit() int64 { return 1 << 20 }

func (h hadoop) Stat(ctx context.Context, path string) (Info, error) {
	return h.in(ctx).Stat(ctx, path)
}

// List also leaves out the files that Hadoop's own shell has staged.
func (h hadoop) List(ctx context.Context, dir string) ([]Info, error) {
	infos, err := h.in(ctx).List(ctx, dir)
	return slices.DeleteFunc(infos, func(info Info) bool { return strings.HasSuffix(info.Name, "._COPYING_") }), err
}

func (h hadoop) Create(ctx context.Context, path string, data []byte) error {
	return h.in(ctx).Create(ctx, path, data)
}

func (h hadoop) Stage(ctx context.Context, path string) (Staged, error) {
	return h.in(ctx).Stage(ctx, path)
}

func (h hadoop) Publish(ctx context.Context, tickets ...Ticket) error {
	return h.in(ctx).Publish(ctx, tickets...)
}

func (h hadoop) IsStaged(ctx context.Context, ticket Ticket) (bool, error) {
	return h.in(ctx).IsStaged(ctx, ticket)
}

func (h hadoop) ListStaged(ctx context.Context, dir string) ([]Leftover, error) {
	return h.in(ctx).ListStaged(ctx, dir)
}

func (h hadoop) Discard(ctx context.Context, tickets ...Ticket) error {
	return h.in(ctx).Discard(ctx, tickets...)
}

func (h hadoop) Remove(ctx context.Context, paths ...string) error {
	return h.in(ctx).Remove(ctx, paths...)
}

func (h hadoop) Lock(ctx context.Context, dir string) (func(), error) { return lease(ctx, h, dir) }

// hadoopFiles is the treeFiles of one call.
type hadoopFiles struct {
	ctx     context.Context
	cluster *hdfs.Cluster
}

// Open takes a staged file from its writer, since only a closed one is sure to be readable.
func (h hadoopFiles) Open(path string, offset int64) (io.ReadCloser, error) {
	if isStagedPath(path) {
		if err := h.cluster.Seize(h.ctx, path); err != nil {
			return nil, err
		}
	}
	return h.cluster.Open(h.ctx, path, offset)
}

func (h hadoopFiles) Create(path string) (File, error) {
	return h.cluster.Create(h.ctx, path, isStagedPath(path))
}

func (h hadoopFiles) Stat(path string) (Info, error) {
	info, err := h.cluster.Stat(h.ctx, path)
	if err != nil {
		return Info{}, err
	}
	return describe(info), nil
}

func (h hadoopFiles) List(dir string) (infos []Info, err error) {
	found, err := h.cluster.List(h.ctx, dir)
	for _, info := range found {
		infos = append(infos, describe(info))
	}
	return infos, err
}

func (h hadoopFiles) Mkdir(path string) error      { return h.cluster.Mkdir(h.ctx, path) }
func (h hadoopFiles) Rename(from, to string) error { return h.cluster.Rename(h.ctx, from, to) }
func (h hadoopFiles) Remove(path string) error     { return h.cluster.Remove(h.ctx, path) }

// SyncDir has nothing to do, since a NameNode logs each change before it answers.
func (hadoopFiles) SyncDir(string) error { return nil }
