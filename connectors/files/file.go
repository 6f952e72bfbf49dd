package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
)

// An opener reads the bytes of a file as they are stored.
type opener func(offset int64) (io.ReadCloser, error)

// storedBytes reads exactly as much of a file as it had when it was listed.
func storedBytes(ctx context.Context, store storage.Store, path string, at position) opener {
	return func(offset int64) (io.ReadCloser, error) {
		stored, err := store.Open(ctx, path, offset)
		if err != nil {
			return nil, err
		}
		return &sizedReader{ReadCloser: stored, name: at.Name, left: at.Size - offset}, nil
	}
}

type sizedReader struct {
	io.ReadCloser
	name string
	left int64
}

func (r *sizedReader) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, io.EOF
	}
	n, err := r.ReadCloser.Read(p[:min(int64(len(p)), r.left)])
	if r.left -= int64(n); r.left > 0 && errors.Is(err, io.EOF) {
		err = fmt.Errorf("input %s has become shorter since it was listed", r.name)
	}
	return n, err
}

// file is a [format.File]: the stored bytes, decompressed and decoded.
type file struct {
	name       string
	storedSize int64
	stored     opener
	method     *method // nil if it is not compressed
	charset    *charset

	reached  atomic.Int64 // the stored offset behind the latest read
	pipeHead []byte       // a pipe's first bytes, which cannot be read again
}

func newFile(at position, charset *charset, stored opener) *file {
	return &file{name: at.Name, storedSize: at.Size, stored: stored, method: methodOfFile(at.Name), charset: charset}
}

func (f *file) Name() string { return f.name }

func (f *file) isTransformed() bool { return f.method != nil || f.charset != nil }

func (f *file) Size() int64 {
	if f.isTransformed() {
		return -1
	}
	return f.storedSize
}

func (f *file) Open(offset int64) (io.ReadCloser, error) {
	if !f.isTransformed() {
		return f.openStored(offset)
	}
	stored, err := f.openStored(0)
	if err != nil {
		return nil, err
	}
	var content io.Reader = stored
	if f.method != nil {
		content = &decompressor{name: f.name, method: f.method, stored: content}
	}
	if f.charset != nil {
		content = f.charset.decode(f.name, content)
	}
	if f.storedSize >= 0 {
		content = fillingReader{content}
	}
	if _, err := io.CopyN(io.Discard, content, offset); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, stored.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{content, stored}, nil
}

// fillingReader keeps a decoder's short reads from looking like a pipe's, from
// whose first few rows a format would settle what holds for the whole file.
type fillingReader struct{ io.Reader }

func (r fillingReader) Read(p []byte) (n int, err error) {
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = r.Reader.Read(p[n:])
	}
	return n, err
}

func (f *file) openStored(offset int64) (io.ReadCloser, error) {
	stored, err := f.stored(offset)
	if err != nil {
		return nil, err
	}
	return &trackedReader{ReadCloser: stored, file: f, offset: offset}, nil
}

type trackedReader struct {
	io.ReadCloser
	file   *file
	offset int64
}

func (r *trackedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if f := r.file; f.storedSize < 0 && len(f.pipeHead) < magicSize {
		f.pipeHead = append(f.pipeHead, p[:min(n, magicSize)]...)
	}
	r.offset += int64(n)
	r.file.reached.Store(r.offset)
	return n, err
}

// misnamed returns the compression that the file has and its name does not show, or nil.
// It is asked only of a file that has given trouble, since any bytes may start a binary file.
func (f *file) misnamed() *method {
	head := f.pipeHead
	if f.storedSize >= 0 {
		stored, err := f.stored(0)
		if err != nil {
			return nil
		}
		defer stored.Close()
		head, _ = io.ReadAll(io.LimitReader(stored, magicSize))
	}
	if found := methodOfData(head); found != f.method {
		return found
	}
	return nil
}

// explain makes an error from reading the file name it and its likely cause.
func (f *file) explain(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if found := f.misnamed(); found != nil {
		return dataflow.Permanent(fmt.Errorf("%s is compressed with %s: decompress it, or give it a name that ends in %s", f.name, found.name, found.extensions[0]))
	}
	if err = finalIfDenied(err); strings.Contains(err.Error(), f.name) {
		return err
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// finalIfDenied spares a task further attempts at what it may not do.
func finalIfDenied(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return dataflow.Permanent(err)
	}
	return err
}
