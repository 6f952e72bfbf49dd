package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// Writer appends to a new file. It closes the file after each block and opens it
// again for the next, so that a block that cannot be started holds nothing, and can
// be given up for one on other DataNodes. A DataNode lost within a block is an error.
type Writer struct {
	ctx       context.Context
	cluster   *Cluster
	path      string
	blockSize int64
	written   int64
	file      *hdfs.FileWriter // nil between blocks
	failed    bool
}

// Create makes a file, which must not exist, in a folder that must. If nobody else
// can have the name, then a file found there is that of an attempt whose reply was lost.
func (c *Cluster) Create(ctx context.Context, path string, ownName bool) (*Writer, error) {
	w, again := &Writer{ctx: ctx, cluster: c, path: path}, false
	return w, c.about("create", path, c.tell(ctx, func(s *session) (err error) {
		if again {
			if err := s.RemoveAll(path); err != nil {
				return err
			}
		}
		again, w.blockSize = ownName, cmp.Or(c.blockSize, s.defaults.BlockSize)
		w.file, err = s.CreateFile(path, cmp.Or(c.replication, s.defaults.Replication), w.blockSize, 0o666&^c.umask)
		return err
	}))
}

func (w *Writer) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var took int
		if used := w.written % w.blockSize; used > 0 {
			took, err = w.file.Write(p[n:][:min(int64(len(p)-n), w.blockSize-used)])
		} else if err = w.startBlock(p[n]); err == nil {
			took = 1
		}
		n, w.written = n+took, w.written+int64(took)
		if err == nil && w.written%w.blockSize == 0 {
			err = cmp.Or(w.sync(), w.close())
		}
	}
	return n, w.note("write", err)
}

func (w *Writer) note(op string, err error) error {
	w.failed = w.failed || err != nil
	return w.cluster.about(op, w.path, err)
}

// startBlock writes a block's first byte, which is what connects its DataNodes.
func (w *Writer) startBlock(first byte) error {
	dataNodes := &remote.Server{Name: "a DataNode for the next block"}
	return remote.Do(w.ctx, dataNodes, func(ctx context.Context) error {
		if err := w.reopen(ctx); err != nil {
			return err
		}
		var pipeline []message
		err := w.cluster.tell(ctx, func(s *session) (err error) {
			if w.written == 0 {
				pipeline, err = w.placeFirstBlock(s)
			}
			if err == nil {
				_, err = w.file.Write([]byte{first})
			}
			return err
		})
		if !hdfs.IsErrWritePipelineFailed(err) {
			return err
		}
		_ = w.file.Abandon() // or seizing the file drops the empty block
		w.file = nil
		w.cluster.dead.lookAmong(ctx, pipeline, w.cluster.options.UseDatanodeHostname)
		// The NameNode has refused nothing, and another pipeline may do.
		return cmp.Or(w.cluster.tell(ctx, func(s *session) error { return s.seize(w.ctx, w.path) }), errors.Unwrap(err))
	})
}

// placeFirstBlock keeps a block off the dead DataNodes, as the library cannot. The NameNode
// takes the library's own request for a repetition of this one, but only at the start of a file.
func (w *Writer) placeFirstBlock(s *session) (pipeline []message, err error) {
	dead := w.cluster.dead.list()
	added, err := s.call("addBlock", fields{"src": w.path, "clientName": s.Name(), "excludeNodes": dead})
	if err != nil {
		if len(dead) > 0 {
			w.cluster.dead.forget() // they may be all that is left, and back by now
			return w.placeFirstBlock(s)
		}
		return nil, err
	}
	if len(added.child("block").value("blockIndices").Bytes()) > 0 {
		return nil, errErasureCoded
	}
	return added.child("block").children("locs"), nil
}

func (w *Writer) reopen(ctx context.Context) error {
	if w.file != nil {
		return nil
	}
	again := false
	return w.cluster.tell(ctx, func(s *session) (err error) {
		if again { // the last attempt may have taken the lease
			err = s.seize(w.ctx, w.path)
		}
		if again = true; err == nil {
			w.file, err = s.Append(w.path)
		}
		return err
	})
}

// Sync has the DataNodes put all on their disks, and the NameNode record the length.
func (w *Writer) Sync() error { return w.note("sync", w.sync()) }

func (w *Writer) sync() error {
	if w.file == nil {
		return nil
	}
	return w.cluster.tell(w.ctx, func(*session) error { return w.file.Hsync() })
}

// Close ends the file. After a failure it only lets go of the DataNodes.
func (w *Writer) Close() error {
	if w.failed && w.file != nil {
		_ = w.file.Close()
		w.file = nil
	}
	return w.note("close", w.close())
}

func (w *Writer) close() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	err := file.Close()
	// The DataNodes tell the NameNode of the last block by themselves, a moment later.
	for pause := time.Millisecond; hdfs.IsErrReplicating(err) && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		err = file.Close()
	}
	if err == nil {
		return nil
	}
	// The library forgets the last block with its first request, so that cannot be repeated.
	return w.cluster.tell(w.ctx, func(s *session) error {
		if err := s.seize(w.ctx, w.path); err != nil {
			return err
		}
		info, other := s.Stat(w.path)
		if other == nil && info.Size() != w.written {
			return remote.Refuse(fmt.Errorf("it has %d of its %d bytes: %w", info.Size(), w.written, err))
		}
		return other
	})
}

// seize has the NameNode close a file at what its DataNodes have.
func (s *session) seize(ctx context.Context, path string) error {
	// Asking again sooner would start the recovery anew, and a DataNode hears of it only with its heartbeat.
	const askAgainAfter, attempts = 20 * time.Second, 3
	for range attempts {
		closed, err := s.RecoverLease(path)
		for began := time.Now(); !closed && err == nil && time.Since(began) < askAgainAfter; {
			if time.Sleep(50 * time.Millisecond); ctx.Err() != nil {
				return ctx.Err()
			}
			var reply message
			if reply, err = s.call("isFileClosed", fields{"src": path}); err == nil {
				closed = reply.value("result").Bool()
			}
		}
		if closed || err != nil {
			return err
		}
	}
	return remote.Refuse(errors.New("its last block has not been recovered in a minute"))
}
