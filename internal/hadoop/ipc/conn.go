// Package ipc is the client's side of Hadoop RPC, version 9, as a claimed user or with a token.
package ipc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

const (
	dialTimeout = 5 * time.Second

	contextCall, saslCall = -3, -33
	authNone, authSASL    = 0, 0xDF
)

// Caller is who calls: the holder of Token if there is one, or else User.
type Caller struct {
	User  string
	Token *Token
}

// Conn makes one call at a time. After an error it is good only for closing.
type Conn struct {
	socket   net.Conn
	protocol string
	clientID [16]byte
	nextCall int32
	// unsent goes out with the next frame. A server that refuses the preamble has then
	// read all that was sent, and no reset overtakes its reason.
	unsent []byte
}

// Dial connects for version 1 of a protocol, named by its Java interface. Only ctx limits
// how long a server may take to answer, here and in Call.
func Dial(ctx context.Context, address, protocol string, caller Caller) (*Conn, error) {
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: socket, protocol: protocol}
	rand.Read(c.clientID[:])
	var greeting wire.Builder
	if caller.Token == nil {
		c.unsent = preamble(authNone)
		greeting = greeting.Bytes(2, wire.Builder{}.Text(1, caller.User))
	} else { // the token names the user, and the server refuses any other
		c.unsent = preamble(authSASL)
		if err := c.within(ctx, func() error { return c.authenticate(*caller.Token) }); err != nil {
			_ = c.Close()
			return nil, err
		}
	}
	c.unsent = appendFrame(c.unsent, requestHeader(contextCall, c.clientID[:]), greeting.Text(3, protocol))
	return c, nil
}

func preamble(auth byte) []byte { return []byte{'h', 'r', 'p', 'c', 9, 0, auth} }

// Call sends a request and returns the reply. What the server throws is an *Exception.
func (c *Conn) Call(ctx context.Context, method string, request []byte) (reply []byte, err error) {
	id := c.nextCall
	c.nextCall = (id + 1) & math.MaxInt32
	err = c.within(ctx, func() error {
		reply, err = c.exchange(id, c.clientID[:], wire.Builder{}.Text(1, method).Text(2, c.protocol).Int(3, 1), request)
		return err
	})
	return reply, err
}

// within closes the socket under talk if ctx ends first.
func (c *Conn) within(ctx context.Context, talk func() error) error {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	if err := talk(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (c *Conn) exchange(id int32, clientID []byte, messages ...[]byte) ([]byte, error) {
	frame := appendFrame(c.unsent, append([][]byte{requestHeader(id, clientID)}, messages...)...)
	c.unsent = nil
	if _, err := c.socket.Write(frame); err != nil {
		return nil, fmt.Errorf("sending a request: %w", err)
	}
	return readReply(c.socket, id)
}

// Close may be called during a call, which then fails.
func (c *Conn) Close() error { return c.socket.Close() }
