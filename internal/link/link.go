// Package link turns a connection into a stream of frames or typed messages,
// whose senders never wait and whose receiver learns when the other end falls silent.
package link

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// maxFrame is the most bytes in a frame: enough for the largest record.
	maxFrame = 256 << 20
	// A frame is its length and its bytes. An empty one is a heartbeat.
	lengthSize = 4
	// beats is how many heartbeats are sent in a time-out.
	beats = 5
	// room is the unsent bytes above which WaitForRoom waits.
	room = 4 << 20
)

// ErrClosed is the error of a Conn that either end has closed.
var ErrClosed = errors.New("the connection was closed")

// Conn is one end of a link. One goroutine at a time receives, and any may send.
type Conn struct {
	raw io.ReadWriteCloser
	in  *bufio.Reader
	// waiting is set while the connection is being read, and heard whenever that gives anything.
	waiting, heard atomic.Bool
	timeout        atomic.Int64
	ticker         *time.Ticker

	mu      sync.Mutex
	changed sync.Cond
	unsent  []byte
	writing bool
	// done is closed once err is set.
	err  error
	done chan struct{}
}

// New starts a link that fails when the other end has been silent for timeout.
func New(raw io.ReadWriteCloser, timeout time.Duration) *Conn {
	c := &Conn{raw: raw, ticker: time.NewTicker(timeout), done: make(chan struct{})}
	c.in, c.changed.L = bufio.NewReaderSize(listener{c}, 16<<10), &c.mu
	c.SetTimeout(timeout)
	go c.write()
	go c.watch()
	return c
}

// SetTimeout changes the time-out. Both ends need the same.
func (c *Conn) SetTimeout(timeout time.Duration) {
	c.timeout.Store(int64(timeout))
	c.ticker.Reset(timeout / beats)
}

// Send queues a frame made of some parts. It is dropped if the link has failed.
func (c *Conn) Send(parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		return
	}
	c.unsent = binary.LittleEndian.AppendUint32(c.unsent, uint32(length))
	for _, part := range parts {
		c.unsent = append(c.unsent, part...)
	}
	c.changed.Broadcast()
}

// WaitForRoom is back-pressure, for a sender that has no credits to go by.
func (c *Conn) WaitForRoom() { c.waitUntil(func() bool { return len(c.unsent) < room }) }

// Flush waits until all that was sent is written, or the link has failed.
func (c *Conn) Flush() { c.waitUntil(func() bool { return len(c.unsent) == 0 && !c.writing }) }

func (c *Conn) waitUntil(holds func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.err == nil && !holds() {
		c.changed.Wait()
	}
}

// write sends whatever has gathered in one call.
func (c *Conn) write() {
	var batch []byte
	for {
		c.mu.Lock()
		c.writing = false
		c.changed.Broadcast()
		for c.err == nil && len(c.unsent) == 0 {
			c.changed.Wait()
		}
		if cap(batch) > 2*room {
			batch = nil
		}
		batch, c.unsent, c.writing = c.unsent, batch[:0], true
		failed := c.err != nil
		c.mu.Unlock()
		if failed {
			return
		}
		// If this fails, so does reading, once it has given what the other end said last.
		_, _ = c.raw.Write(batch)
	}
}

// watch counts beats rather than time, so that a process that was suspended
// does not take its own silence for the other's.
func (c *Conn) watch() {
	defer c.ticker.Stop()
	for missed := 0; missed < beats; {
		select {
		case <-c.done:
			return
		case <-c.ticker.C:
		}
		if missed++; c.heard.Swap(false) || !c.waiting.Load() {
			missed = 0
		}
		c.Send()
	}
	_ = c.Fail(fmt.Errorf("it sent no heartbeat for %v", time.Duration(c.timeout.Load())))
}

type listener struct{ *Conn }

func (l listener) Read(p []byte) (int, error) {
	l.waiting.Store(true)
	n, err := l.raw.Read(p)
	l.waiting.Store(false)
	l.heard.Store(true)
	return n, err
}

// Receive returns the next frame, in the memory of into if that is large enough.
func (c *Conn) Receive(into []byte) (frame []byte, err error) {
	for len(frame) == 0 && err == nil {
		into = slices.Grow(into[:0], lengthSize)[:lengthSize]
		_, err = io.ReadFull(c.in, into)
		if length := int(binary.LittleEndian.Uint32(into)); err == nil && length > maxFrame {
			err = fmt.Errorf("it sent a malformed frame, of %d bytes", length)
		} else if err == nil {
			frame, err = c.readBody(into[:0], length)
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		err = ErrClosed
	}
	if err != nil {
		return nil, c.Fail(err)
	}
	return frame, nil
}

// readBody takes memory as the bytes come, so that a false length costs little.
func (c *Conn) readBody(body []byte, length int) (_ []byte, err error) {
	for len(body) < length && err == nil {
		read, more := len(body), min(length-len(body), max(room, len(body)))
		body = slices.Grow(body, more)[:read+more]
		_, err = io.ReadFull(c.in, body[read:])
	}
	return body, err
}

// Fail closes the link, and returns the first cause that it has been given.
func (c *Conn) Fail(cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err, c.unsent = cause, nil
		close(c.done)
		c.changed.Broadcast()
		go c.raw.Close() // which over TLS may wait for the other end
	}
	return c.err
}

// Close ends the link at once, without sending what is queued.
func (c *Conn) Close() { _ = c.Fail(ErrClosed) }
