package remote

import (
	"context"
	"net"
	"time"
)

const (
	dialTimeout  = 5 * time.Second
	stallTimeout = 30 * time.Second
)

// Dial makes a connection that fails when a read or write gets nowhere for half a minute.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn}, nil
}

type watchedConn struct{ net.Conn }

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(stallTimeout)) // if it is closed, Read says so
	return c.Conn.Read(p)
}

// Write also gives more time to a read that is waiting for the reply.
func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallTimeout))
	return c.Conn.Write(p)
}
