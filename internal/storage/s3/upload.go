package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"
)

const (
	// S3 wants this much in every part but the last, and part numbers up to 10,000.
	minPartSize = 5 << 20
	// Parts double after so many, which lets an object pass 1 TiB within the numbers that Sync leaves.
	partsPerDoubling = 500
	syncNumbers      = 5000
)

// ErrTooManySyncs is returned by a Sync that has done nothing.
var ErrTooManySyncs = errors.New("the file can be synced no more, and must be closed")

// Upload is a multipart upload, and the parts that completing it would make an object of.
type Upload struct {
	Key, ID, Writer string
	Parts           []Part
}

// Part is one that has been stored.
type Part struct {
	Number int
	ETag   string
}

// Complete makes an upload the object at its key. If that is another's, it fails with
// fs.ErrExist. An upload that has ended is no error if there is an object.
func (b *Bucket) Complete(ctx context.Context, u Upload) error {
	parts := make([]minio.CompletePart, len(u.Parts))
	for i, part := range u.Parts {
		parts[i] = minio.CompletePart{PartNumber: part.Number, ETag: part.ETag}
	}
	var options minio.PutObjectOptions
	options.SetMatchETagExcept("*")
	_, err := ask(ctx, b, "publish", u.Key, func(ctx context.Context) (minio.UploadInfo, error) {
		return b.client.CompleteMultipartUpload(ctx, b.name, u.Key, u.ID, parts, options)
	})
	switch {
	case errors.Is(err, fs.ErrExist):
		return b.unlessOwn(ctx, u.Key, u.Writer, err)
	case errors.Is(err, fs.ErrNotExist):
		_, err = b.Head(ctx, u.Key)
	}
	return err
}

// Abort drops an upload's parts, unless it has ended.
func (b *Bucket) Abort(ctx context.Context, u Upload) error {
	_, err := ask(ctx, b, "discard", u.Key, func(ctx context.Context) (none struct{}, _ error) {
		err := b.client.AbortMultipartUpload(ctx, b.name, u.Key, u.ID)
		if minio.ToErrorResponse(err).Code == minio.NoSuchUpload { // which the library gives no status
			err = nil
		}
		return none, err
	})
	return err
}

// Writer fills an upload, and sends full parts in the background.
type Writer struct {
	ctx    context.Context
	bucket *Bucket
	upload Upload
	number int // of the latest part
	full   int // how many parts have been filled
	// tail is what no full part has, and synced the part with all of it, if there is one.
	tail   []byte
	synced *Part

	senders sync.WaitGroup
	mu      sync.Mutex
	sent    []Part
	err     error
}

// Begin starts an upload.
func (b *Bucket) Begin(ctx context.Context, key string) (_ *Writer, err error) {
	w := &Writer{ctx: ctx, bucket: b, upload: Upload{Key: key, Writer: rand.Text()}}
	w.upload.ID, err = ask(ctx, b, "create", key, func(ctx context.Context) (string, error) {
		return b.client.NewMultipartUpload(ctx, b.name, key, markedBy(w.upload.Writer))
	})
	return w, err
}

// Upload has the parts of the last successful Sync.
func (w *Writer) Upload() Upload { return w.upload }

func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		size := minPartSize << (w.full / partsPerDoubling)
		if w.tail == nil && w.full > 0 {
			w.tail = make([]byte, 0, size)
		}
		n := min(len(rest), size-len(w.tail))
		w.tail, w.synced, rest = append(w.tail, rest[:n]...), nil, rest[n:]
		if len(w.tail) == size {
			w.sendTail()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(p), w.err
}

func (w *Writer) sendTail() {
	w.number++
	w.full++
	data, number := w.tail, w.number
	w.tail = nil
	w.bucket.sending <- struct{}{}
	w.senders.Go(func() {
		part, err := w.send(number, data)
		<-w.bucket.sending
		w.mu.Lock()
		defer w.mu.Unlock()
		w.sent, w.err = append(w.sent, part), cmp.Or(w.err, err)
	})
}

func (w *Writer) send(number int, data []byte) (Part, error) {
	options := minio.PutObjectPartOptions{Md5Base64: md5Of(data), DisableContentSha256: true}
	part, err := ask(w.ctx, w.bucket, "write", w.upload.Key, func(ctx context.Context) (minio.ObjectPart, error) {
		return w.bucket.client.PutObjectPart(ctx, w.bucket.name, w.upload.Key, w.upload.ID, number, bytes.NewReader(data), int64(len(data)), options)
	})
	return Part{number, part.ETag}, err
}

// Sync stores all that has been written. A short part can only be the last, so the tail goes under
// a number of its own, which nothing overwrites, and is sent again with what follows it.
func (w *Writer) Sync(last bool) (err error) {
	if w.synced == nil && (len(w.tail) > 0 || w.full == 0) {
		if !last && w.number-w.full >= syncNumbers {
			return ErrTooManySyncs
		}
		w.number++
		var part Part
		if part, err = w.send(w.number, w.tail); err == nil {
			w.synced = &part
		}
	}
	if w.senders.Wait(); cmp.Or(w.err, err) != nil {
		return cmp.Or(w.err, err)
	}
	w.upload.Parts = slices.SortedFunc(slices.Values(w.sent), func(a, b Part) int { return a.Number - b.Number })
	if w.synced != nil {
		w.upload.Parts = append(w.upload.Parts, *w.synced)
	}
	return nil
}

// Release waits for the parts that are on their way, and frees the rest.
func (w *Writer) Release() {
	w.senders.Wait()
	w.tail = nil
}
