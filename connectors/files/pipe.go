package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openPipe opens a named pipe or a device without waiting for a writer.
func openPipe(ctx context.Context, path string) (io.ReadCloser, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	polled, err := newPolledFile(ctx, file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	polled.owned = file
	return polled, nil
}

// interruptible returns a reader of in whose Read returns once ctx is done. For
// that, a reader that is not a file but can be closed is closed if ctx ends while
// it is being read. Any other is trusted not to wait.
func interruptible(ctx context.Context, in io.Reader) (io.ReadCloser, error) {
	switch in := in.(type) {
	case *os.File:
		return newPolledFile(ctx, in)
	case io.ReadCloser:
		return io.NopCloser(closedOnCancel{ctx, in}), nil
	}
	return io.NopCloser(in), nil
}

type closedOnCancel struct {
	ctx context.Context
	in  io.ReadCloser
}

func (c closedOnCancel) Read(p []byte) (int, error) {
	stop := context.AfterFunc(c.ctx, func() { _ = c.in.Close() })
	n, err := c.in.Read(p)
	if !stop() {
		err = c.ctx.Err()
	}
	return n, err
}

// polledFile waits in poll rather than in read. Go's own poller would need the
// file to be non-blocking, a mode that standard input shares with other processes.
type polledFile struct {
	ctx   context.Context
	name  string
	file  syscall.RawConn
	owned io.Closer
	// Closing the writing end of this pipe ends the wait.
	woken, wake *os.File
	wokenFD     int32
	stop        func() bool
}

func newPolledFile(ctx context.Context, file *os.File) (*polledFile, error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	woken, wake, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = wake.Close() })
	return &polledFile{ctx: ctx, name: file.Name(), file: raw, woken: woken, wake: wake, wokenFD: int32(woken.Fd()), stop: stop}, nil
}

func (f *polledFile) Read(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	if closed := f.file.Control(func(fd uintptr) { n, err = f.read(int(fd), p) }); closed != nil {
		return 0, closed
	}
	return n, err
}

func (f *polledFile) read(fd int, p []byte) (n int, err error) {
	for {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: f.wokenFD, Events: unix.POLLIN}}, -1)
		if f.ctx.Err() != nil {
			return 0, f.ctx.Err()
		}
		if err == nil {
			n, err = unix.Read(fd, p)
		}
		switch {
		case errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN):
		case err != nil:
			return 0, &fs.PathError{Op: "read", Path: f.name, Err: err}
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (f *polledFile) Close() error {
	if f.stop() {
		_ = f.wake.Close()
	}
	err := f.woken.Close()
	if f.owned != nil {
		err = errors.Join(err, f.owned.Close())
	}
	return err
}
