package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
)

const bufferSize = 32 << 10

// ErrReplaced is the refusal of a file that is no longer the one first opened.
var ErrReplaced = Refuse(errors.New("it was replaced while it was being read"))

// Opener reads a file from an offset to its end, or fails with ErrReplaced. Its reader
// must not give io.EOF before the end.
type Opener func(ctx context.Context, offset int64) (io.ReadCloser, error)

// Open reads a file from offset, and opens it again wherever the reading breaks off.
func Open(ctx context.Context, s *Server, uri string, offset int64, open Opener) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, server: s, uri: uri, offset: offset, open: open, buffered: bufio.NewReaderSize(nil, bufferSize)}
	if err := r.connect(); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	ctx    context.Context
	server *Server
	uri    string
	offset int64
	open   Opener

	body     io.Closer // nil after a failure
	buffered *bufio.Reader
}

// connect succeeds only with a byte or the end in hand, so that Read always gets further.
func (r *reader) connect() error {
	err := Do(r.ctx, r.server, func(ctx context.Context) error {
		body, err := r.open(ctx, r.offset)
		if err != nil {
			return err
		}
		r.buffered.Reset(body)
		if _, err := r.buffered.Peek(1); err != nil && !isEnd(err) {
			_ = body.Close()
			return err
		}
		r.body = body
		return nil
	})
	if err != nil {
		return &fs.PathError{Op: "read", Path: r.uri, Err: err}
	}
	return nil
}

func isEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // a wrapped io.EOF is a lost connection
}

func (r *reader) Read(p []byte) (int, error) {
	for {
		if r.body == nil {
			if err := r.connect(); err != nil {
				return 0, err
			}
		}
		n, err := r.buffered.Read(p)
		if r.offset += int64(n); err == nil || isEnd(err) {
			return n, err
		}
		if _ = r.Close(); n > 0 {
			return n, nil
		}
	}
}

func (r *reader) Close() error {
	if r.body != nil {
		_ = r.body.Close() // nothing that was read depends on it
		r.body = nil
	}
	return nil
}
