// Package yarnrpc speaks to Apache Hadoop YARN, as a client and as an application master.
// The field numbers are those of yarn_protos.proto and yarn_service_protos.proto.
package yarnrpc

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
	"github.com/sluice-engine/sluice/internal/hadoop/wire"
	"github.com/sluice-engine/sluice/internal/storage/remote"
)

const (
	// replyTimeout is short because every call can be repeated.
	replyTimeout = 20 * time.Second
	// firstTimeout is shared among addresses of which none has answered yet, and which may be wrong.
	firstTimeout = 10 * time.Second
	pollInterval = 100 * time.Millisecond
)

var (
	errClosed  = errors.New("the connection to YARN has been closed")
	errTimeout = errors.New("no reply in time")
)

// service is one protocol, at whichever of some addresses answers. It is safe for concurrent use.
type service struct {
	protocol  string
	addresses []string
	outage    remote.Server

	mu       sync.Mutex
	caller   ipc.Caller
	active   int       // the address that answered last
	idle     *ipc.Conn // to that address, or nil
	answered bool
	closed   bool
}

func newService(server, protocol string, addresses []string, caller ipc.Caller) *service {
	s := &service{protocol: "org.apache.hadoop.yarn.api." + protocol, addresses: addresses, caller: caller}
	s.outage.Name = "the " + server + " at " + strings.Join(addresses, " or ")
	return s
}

// answer is a reply, or an error that another attempt would meet again.
type answer struct {
	reply []byte
	err   error
}

// call repeats a request through an outage of bounded length, so the server may get it twice.
func (s *service) call(ctx context.Context, method string, request []byte) (wire.Message, error) {
	a, err := remote.Call(ctx, &s.outage, func(ctx context.Context) (answer, error) { return s.tryEach(ctx, method, request) })
	if err == nil {
		err = a.err
	} else if !errors.Is(err, ctx.Err()) {
		err = marked{err, ErrUnreachable}
	}
	return wire.Read(a.reply), err
}

func (s *service) tryEach(ctx context.Context, method string, request []byte) (answer, error) {
	s.mu.Lock()
	first, timeout := s.active, replyTimeout
	if !s.answered {
		timeout = firstTimeout / time.Duration(len(s.addresses))
	}
	s.mu.Unlock()
	var failures []string
	for i := range s.addresses {
		at := (first + i) % len(s.addresses)
		limited, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
		reply, err := s.try(limited, at, method, request)
		cancel()
		if errors.Is(err, ipc.ErrAuthentication) {
			return answer{err: fmt.Errorf("%s: %w", s.outage.Name, err)}, nil
		} else if !mayPass(err) {
			return answer{reply, err}, nil
		}
		failures = append(failures, err.Error())
	}
	return answer{}, errors.New(strings.Join(failures, "; "))
}

func (s *service) try(ctx context.Context, at int, method string, request []byte) ([]byte, error) {
	conn, err := s.take(ctx, at)
	if err != nil {
		return nil, err
	}
	reply, err := conn.Call(ctx, method, request)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !mayPass(err) {
		s.dropIdle()
		s.active, s.answered = at, true
	}
	if err == nil && !s.closed {
		s.idle = conn
	} else {
		_ = conn.Close()
	}
	return reply, err
}

// take gives a connection that no other call has, so that none waits for another.
func (s *service) take(ctx context.Context, at int) (conn *ipc.Conn, err error) {
	s.mu.Lock()
	caller, closed := s.caller, s.closed
	if at == s.active {
		conn, s.idle = s.idle, nil
	}
	s.mu.Unlock()
	if closed {
		return nil, errClosed
	} else if conn != nil {
		return conn, nil
	}
	return ipc.Dial(ctx, s.addresses[at], s.protocol, caller)
}

// useToken concerns the connections yet to be made.
func (s *service) useToken(token ipc.Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller.Token = &token
}

func (s *service) dropIdle() {
	if s.idle != nil {
		_ = s.idle.Close() // it carries no call
		s.idle = nil
	}
}

func (s *service) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.dropIdle()
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
