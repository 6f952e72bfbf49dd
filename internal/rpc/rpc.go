// Package rpc carries the link between a TaskManager and its JobManager as a gRPC
// stream, on the port of the REST API. Only the daemons import it, so that no
// job's binary has gRPC in it.
package rpc

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/secure"
)

const (
	service = "sluice.v1.Control"
	method  = "Link"
	// chunkSize is well under gRPC's limit on a message.
	chunkSize = 256 << 10
	// greetingTimeout holds until the JobManager has said what the cluster's is.
	greetingTimeout = 5 * time.Second
)

// IsCall reports whether a request is for the Handler.
func IsCall(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

// Handler passes each TaskManager's link to serve, which has it until it returns.
// The caller checks the token.
func Handler(serve func(*protocol.Link)) http.Handler {
	server := grpc.NewServer()
	server.RegisterService(&grpc.ServiceDesc{ServiceName: service, Streams: []grpc.StreamDesc{{
		StreamName: method, ServerStreams: true, ClientStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error {
			// Only returning from here ends a read that waits.
			closed := make(chan struct{})
			conn := link.NewTyped[protocol.Message](&pipe{stream: stream, close: sync.OnceFunc(func() { close(closed) })}, greetingTimeout)
			go func() {
				defer conn.Close()
				serve(conn)
			}()
			<-closed
			return nil
		},
	}}}, nil)
	return server
}

// Dial opens a link to a JobManager, which lasts until it is closed or ctx ends.
func Dial(ctx context.Context, to secure.Endpoint) (*protocol.Link, error) {
	raw, err := to.Dial(ctx, "h2")
	if err != nil {
		return nil, err
	}
	// The connection is made here, so that its errors keep their causes and gRPC makes no other.
	unused := make(chan net.Conn, 1)
	unused <- raw
	close(unused)
	client, err := grpc.NewClient("passthrough:///"+to.Address, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if conn := <-unused; conn != nil {
				return conn, nil
			}
			return nil, net.ErrClosed
		}))
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	end := func() { _, _ = raw.Close(), client.Close() }
	defer time.AfterFunc(greetingTimeout, end).Stop()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", to.Token.Bearer())
	stream, err := client.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+service+"/"+method)
	if err != nil {
		end()
		return nil, err
	}
	return link.NewTyped[protocol.Message](&pipe{stream: stream, close: end}, greetingTimeout), nil
}

// pipe is a stream of google.protobuf.BytesValue, as bytes.
type pipe struct {
	stream interface {
		SendMsg(any) error
		RecvMsg(any) error
	}
	close  func()
	unread []byte
}

func (p *pipe) Write(data []byte) (int, error) {
	for chunk := range slices.Chunk(data, chunkSize) {
		if err := p.stream.SendMsg(wrapperspb.Bytes(chunk)); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

func (p *pipe) Read(into []byte) (int, error) {
	for len(p.unread) == 0 {
		var chunk wrapperspb.BytesValue
		switch err := p.stream.RecvMsg(&chunk); status.Code(err) {
		case codes.OK:
			p.unread = chunk.Value
		case codes.Unauthenticated:
			return 0, secure.ErrWrongToken
		case codes.Canceled, codes.Unavailable:
			return 0, io.EOF
		default:
			return 0, err
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (p *pipe) Close() error {
	p.close()
	return nil
}
