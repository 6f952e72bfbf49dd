package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"syscall"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

var errErasureCoded = remote.Refuse(errors.New("erasure coding is not supported: use a folder whose files are replicated"))

// Open reads a file from offset to its end, from whichever DataNodes have it.
func (c *Cluster) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	var first fs.FileInfo
	dataNodes := &remote.Server{Name: "every DataNode with the next block"}
	return remote.Open(ctx, dataNodes, c.URI(path), offset, func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		file, err := ask(ctx, c, func(s *session) (*hdfs.FileReader, error) { return s.Open(path) })
		if err != nil {
			return nil, err
		}
		info := file.Stat()
		if first == nil {
			first = info
		}
		switch {
		case info.IsDir():
			return nil, remote.Refuse(syscall.EISDIR)
		case statusOf(info).GetEcPolicy() != nil: // the library would return the stripes as they lie
			return nil, errErasureCoded
		case statusOf(info).GetFileId() != statusOf(first).GetFileId():
			return nil, remote.ErrReplaced
		}
		// Once a reader has read, its Seek can land in the wrong block.
		if _, err := file.Seek(min(offset, info.Size()), io.SeekStart); err != nil {
			return nil, err
		}
		return sizedFile{file, &io.LimitedReader{R: file, N: info.Size() - offset}}, nil
	})
}

// sizedFile ends at the length that the NameNode gave, and not before.
type sizedFile struct {
	io.Closer
	rest *io.LimitedReader
}

func (f sizedFile) Read(p []byte) (int, error) {
	n, err := f.rest.Read(p)
	if errors.Is(err, io.EOF) && f.rest.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// Block is a stretch of a file, and the DataNodes that have it.
type Block struct {
	Offset, Length int64
	Replicas       []Replica
}

// Replica is a DataNode as the NameNode knows it.
type Replica struct{ Host, Rack string }

// Blocks lists those of a file, in order.
func (c *Cluster) Blocks(ctx context.Context, path string) (blocks []Block, err error) {
	located, err := ask(ctx, c, func(s *session) (message, error) {
		return s.call("getBlockLocations", fields{"src": path, "offset": uint64(0), "length": uint64(math.MaxInt64)})
	})
	if err != nil {
		return nil, c.about("locate", path, err)
	}
	for _, found := range located.child("locations").children("blocks") {
		block := Block{Offset: int64(found.value("offset").Uint()), Length: int64(found.child("b").value("numBytes").Uint())}
		for _, node := range found.children("locs") {
			block.Replicas = append(block.Replicas, Replica{node.child("id").value("hostName").String(), node.value("location").String()})
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}
