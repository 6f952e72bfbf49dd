// Package hdfs is the files of an HDFS name space. To the client library it adds
// timeouts, retries through a failover, a rename that replaces nothing, block
// locations, and writing around a dead DataNode.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// Cluster is a name space. It connects at its first call, for the life of the process.
type Cluster struct {
	config
	nameNodes remote.Server
	dead      deadNodes

	mu      sync.Mutex
	session *session
}

// session is a client, whose name holds the leases of the files being written.
type session struct {
	*hdfs.Client
	rpc
	defaults hdfs.ServerDefaults
}

var clusters sync.Map // by authority and environment

// At returns the name space of a URI's authority, which may be empty.
func At(authority string) (*Cluster, error) {
	key := [...]string{authority, os.Getenv("HADOOP_CONF_DIR"), os.Getenv("HADOOP_HOME"), os.Getenv("HADOOP_USER_NAME")}
	known, ok := clusters.Load(key)
	if !ok {
		config, err := readConfig(authority)
		if err != nil {
			return nil, err
		}
		c := &Cluster{config: config}
		c.nameNodes.Name = "the NameNode at " + strings.Join(c.options.Addresses, " or ")
		if _, _, err := net.SplitHostPort(authority); err != nil && authority != "" && authority != c.authority {
			c.nameNodes.Name += fmt.Sprintf(" (HADOOP_CONF_DIR has no nameservice %q)", authority)
		}
		known, _ = clusters.LoadOrStore(key, c)
	}
	return known.(*Cluster), nil
}

// URI names a path in any process.
func (c *Cluster) URI(path string) string { return "hdfs://" + c.authority + path }

func (c *Cluster) connect() (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != nil {
		return c.session, nil
	}
	client, err := hdfs.NewClient(c.options)
	if err != nil {
		return nil, err
	}
	s := &session{Client: client}
	// The client keeps the defaults without a lock, so it must have them before it is shared.
	if s.defaults, err = client.ServerDefaults(); err == nil {
		s.rpc, err = rpcOf(client)
	}
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	c.session = s
	return s, nil
}

// ask repeats a call until a NameNode has answered it.
func ask[T any](ctx context.Context, c *Cluster, call func(*session) (T, error)) (T, error) {
	return remote.Call(ctx, &c.nameNodes, func(context.Context) (result T, err error) {
		s, err := c.connect()
		if err == nil {
			result, err = call(s)
		}
		return result, c.explain(err)
	})
}

func (c *Cluster) tell(ctx context.Context, call func(*session) error) error {
	_, err := ask(ctx, c, func(s *session) (struct{}, error) { return struct{}{}, call(s) })
	return err
}

// about names the file in an error, if there is one.
func (c *Cluster) about(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: c.URI(path), Err: err}
}

// Stat describes a file or folder.
func (c *Cluster) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	info, err := ask(ctx, c, func(s *session) (fs.FileInfo, error) { return s.Stat(path) })
	return info, c.about("stat", path, err)
}

// List describes what is in a folder.
func (c *Cluster) List(ctx context.Context, dir string) ([]fs.FileInfo, error) {
	infos, err := ask(ctx, c, func(s *session) ([]fs.FileInfo, error) { return s.ReadDir(dir) })
	return infos, c.about("list", dir, err)
}

// Mkdir makes a folder, unless it exists.
func (c *Cluster) Mkdir(ctx context.Context, dir string) error {
	return c.about("mkdir", dir, c.tell(ctx, func(s *session) error { return s.MkdirAll(dir, 0o777&^c.umask) }))
}

// Chmod sets who may use a file or folder.
func (c *Cluster) Chmod(ctx context.Context, path string, mode fs.FileMode) error {
	return c.about("chmod", path, c.tell(ctx, func(s *session) error { return s.Chmod(path, mode) }))
}

// Remove removes a file or an empty folder.
func (c *Cluster) Remove(ctx context.Context, path string) error {
	return c.about("remove", path, c.tell(ctx, func(s *session) error { return s.Remove(path) }))
}

// RemoveAll removes path and all that is under it.
func (c *Cluster) RemoveAll(ctx context.Context, path string) error {
	return c.about("remove", path, c.tell(ctx, func(s *session) error { return s.RemoveAll(path) }))
}

// Rename gives a file another name in one step, or fails with fs.ErrExist.
func (c *Cluster) Rename(ctx context.Context, from, to string) error {
	moved, err := c.Stat(ctx, from)
	if err != nil {
		return err
	}
	return c.about("rename to", to, c.tell(ctx, func(s *session) error {
		_, err := s.call("rename2", fields{"src": from, "dst": to, "overwriteDest": false})
		if !errors.Is(c.explain(err), fs.ErrNotExist) {
			return err
		}
		// An attempt whose reply was lost may have done it.
		there, other := s.Stat(to)
		if other == nil && statusOf(there).GetFileId() == statusOf(moved).GetFileId() {
			return nil
		}
		return cmp.Or(other, err)
	}))
}

// Seize closes a file that someone may still be writing, who can then add no more.
func (c *Cluster) Seize(ctx context.Context, path string) error {
	return c.about("close", path, c.tell(ctx, func(s *session) error { return s.seize(ctx, path) }))
}

func statusOf(info fs.FileInfo) *hdfs.FileStatus { return info.Sys().(*hdfs.FileStatus) }
