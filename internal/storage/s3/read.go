package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// A reader does not say how much it wants, and a reply that is dropped costs its connection
// and all that the server has read ahead. So ranges start small, and grow.
const (
	firstRange   = 256 << 10
	largestRange = 64 << 20
)

var errEndOfRange = errors.New("the object goes on in another range")

// Open reads an object from offset to its end.
func (b *Bucket) Open(ctx context.Context, key string, offset int64) (io.ReadCloser, error) {
	etag, length := "", int64(firstRange)
	return remote.Open(ctx, &b.server, b.URI(key), offset, func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		var options minio.GetObjectOptions
		options.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
		body, info, header, err := b.client.GetObject(ctx, b.name, key, options)
		switch beyond := minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable; {
		case beyond && etag != "":
			return nil, remote.ErrReplaced
		case beyond:
			return http.NoBody, nil
		case err != nil:
			return nil, b.explain(err)
		}
		var first, last, size int64
		_, unranged := fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
		reply := &rangeBody{body: body, left: info.Size, isLast: unranged != nil || last+1 >= size}
		if etag != "" && info.ETag != etag {
			err = remote.ErrReplaced
		} else if first != offset {
			err = remote.Refuse(fmt.Errorf("%s does not serve ranges", b.endpoint))
		}
		if err != nil {
			_ = reply.Close()
			return nil, err
		}
		etag, length = info.ETag, min(16*length, largestRange)
		return reply, nil
	})
}

// rangeBody breaks off at its end unless that is the object's, and so has the next range opened.
type rangeBody struct {
	body   io.ReadCloser
	left   int64
	isLast bool
}

func (r *rangeBody) Read(p []byte) (int, error) {
	n, err := r.body.Read(p)
	if r.left -= int64(n); errors.Is(err, io.EOF) && !r.isLast {
		err = errEndOfRange
	}
	return n, err
}

func (r *rangeBody) Close() error {
	if r.left <= firstRange {
		_, _ = io.CopyN(io.Discard, r.body, firstRange+1) // which keeps the connection
	}
	return r.body.Close()
}
