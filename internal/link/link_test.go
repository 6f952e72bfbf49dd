package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const timeout = 10 * time.Second

// pair returns both ends of a link.
func pair(t *testing.T) (a, b *Conn) {
	a, raw := half(t)
	b = New(raw, timeout)
	t.Cleanup(b.Close)
	return a, b
}

// half returns one end of a link, and the bare connection at the other.
func half(t *testing.T) (*Conn, net.Conn) {
	near, far := net.Pipe()
	c := New(near, timeout)
	t.Cleanup(c.Close)
	return c, far
}

func lengthOf(bytes int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(bytes)) }

func TestFramesOfAnySizeArriveWholeAndInOrder(t *testing.T) {
	a, b := pair(t)
	sizes := []int{1, 3, lengthSize, 100, 16 << 10, 1<<20 + 1, 5, 9 << 20, 2}
	content := func(size int) []byte { return bytes.Repeat([]byte{byte(size), 1, 2}, size)[:size] }
	for _, size := range sizes {
		a.Send(content(size)[:size/2], nil, content(size)[size/2:])
	}
	var frame []byte
	for _, size := range sizes {
		var err error
		if frame, err = b.Receive(frame); err != nil || !bytes.Equal(frame, content(size)) {
			t.Fatalf("a frame of %d bytes arrives as %d: %v", size, len(frame), err)
		}
	}
}

func TestHeartbeatsKeepAnIdleLinkAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := pair(t)
		time.AfterFunc(100*timeout, func() { a.Send([]byte("late")) })
		if frame, err := b.Receive(nil); string(frame) != "late" {
			t.Fatalf("got %q, %v", frame, err)
		}
	})
}

func TestSilenceFailsTheLinkAfterItsTimeout(t *testing.T) {
	for name, last := range map[string][]byte{"between frames": lengthOf(0), "within a frame": append(lengthOf(9), "half"...)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const shorter = timeout / 4
				c, raw := half(t)
				c.SetTimeout(shorter)
				go raw.Write(last) //nolint:errcheck // only what arrives matters
				began := time.Now()
				_, err := c.Receive(nil)
				if took := time.Since(began); fmt.Sprint(err) != "it sent no heartbeat for 2.5s" || took < shorter || took > shorter+shorter/beats {
					t.Fatalf("after %v: %v", took, err)
				}
			})
		})
	}
}

func TestAFrameThatTricklesInIsNotSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, raw := half(t)
		go func() {
			for _, b := range append(lengthOf(4), "slow"...) {
				time.Sleep(timeout / 2)
				_, _ = raw.Write([]byte{b})
			}
		}()
		if frame, err := c.Receive(nil); string(frame) != "slow" {
			t.Fatalf("got %q, %v", frame, err)
		}
	})
}

func TestAReceiverThatIsBusyDoesNotBlameTheSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := pair(t)
		a.Send([]byte("waiting"))
		time.Sleep(10 * timeout)
		if frame, err := b.Receive(nil); string(frame) != "waiting" {
			t.Fatalf("got %q, %v", frame, err)
		}
	})
}

func TestABadFrameFailsTheLinkAndCostsLittleMemory(t *testing.T) {
	for _, c := range []struct {
		name string
		sent []byte
		want string
	}{
		{"too long", lengthOf(maxFrame + 1), "malformed frame, of 268435457 bytes"},
		{"another protocol", []byte("GET / HTTP/1.1\r\n"), "malformed frame"},
		{"half a length", []byte{1, 0}, ErrClosed.Error()},
		{"far shorter than it says", append(lengthOf(maxFrame), "little"...), ErrClosed.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			conn, raw := half(t)
			go func() { _, _ = raw.Write(c.sent); _ = raw.Close() }()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			frame, err := conn.Receive(nil)
			if runtime.ReadMemStats(&after); frame != nil || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %d bytes and %v, want %q", len(frame), err, c.want)
			}
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 16<<20 {
				t.Errorf("it took %d MB", taken>>20)
			}
			if first := conn.Fail(io.ErrNoProgress); !errors.Is(first, err) {
				t.Errorf("its cause has become %v", first)
			}
		})
	}
}

func TestWhatWasFlushedArrivesBeforeTheClose(t *testing.T) {
	a, b := pair(t)
	go func() {
		a.Send([]byte("last words"))
		a.Flush()
		a.Close()
	}()
	if frame, err := b.Receive(nil); string(frame) != "last words" {
		t.Fatalf("got %q, %v", frame, err)
	}
	if _, err := b.Receive(nil); !errors.Is(err, ErrClosed) {
		t.Fatalf("got %v", err)
	}
}

func TestWaitForRoomEndsWhenTheReceiverReadsOrTheLinkFails(t *testing.T) {
	for name, release := range map[string]func(sender, receiver *Conn){
		"it reads": func(_, receiver *Conn) { _, _ = receiver.Receive(nil) },
		"it fails": func(sender, _ *Conn) { sender.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a, b := pair(t)
				a.Send([]byte("being written"))
				synctest.Wait()
				a.Send(make([]byte, room))
				returned := make(chan struct{}, 1)
				go func() { a.WaitForRoom(); returned <- struct{}{} }()
				if synctest.Wait(); len(returned) > 0 {
					t.Fatal("a full link has room")
				}
				release(a, b)
				if synctest.Wait(); len(returned) == 0 {
					t.Fatal("it still waits")
				}
			})
		})
	}
}

type note struct {
	Sender, Number int
	Body           any
}

func typedPair(t *testing.T) (a, b *Typed[note]) {
	near, far := net.Pipe()
	a, b = NewTyped[note](near, timeout), NewTyped[note](far, timeout)
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b
}

func TestMessagesOfSeveralSendersKeepTheirOrder(t *testing.T) {
	const senders, each = 4, 20
	a, b := typedPair(t)
	body := func(number int) string { return strings.Repeat("x", 1+number/(each-1)*2*chunkSize) }
	var sending sync.WaitGroup
	defer sending.Wait()
	for sender := range senders {
		sending.Go(func() {
			for number := range each {
				a.Send(note{sender, number, body(number)})
			}
		})
	}
	var next [senders]int
	for range senders * each {
		got, err := b.Receive()
		if err != nil || got.Number != next[got.Sender] || got.Body != body(got.Number) {
			t.Fatalf("got number %d of sender %d, with %v next: %v", got.Number, got.Sender, next, err)
		}
		next[got.Sender]++
	}
}

func TestAMessageThatCannotTravelFailsTheLink(t *testing.T) {
	a, b := typedPair(t)
	a.Conn.Send([]byte("\x03not gob"))
	if _, err := b.Receive(); !strings.Contains(fmt.Sprint(err), "malformed message") {
		t.Errorf("receiving: %v", err)
	}
	a, b = typedPair(t)
	a.Send(note{Body: func() {}})
	if _, err := a.Receive(); !strings.Contains(fmt.Sprint(err), "could not be sent") {
		t.Errorf("sending: %v", err)
	}
	if _, err := b.Receive(); !errors.Is(err, ErrClosed) {
		t.Errorf("at the other end: %v", err)
	}
}
