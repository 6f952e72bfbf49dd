package secure

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// DefaultAddress is where a JobManager listens, and is looked for, unless told otherwise.
const DefaultAddress = "127.0.0.1:7470"

const dialTimeout = 10 * time.Second

// Endpoint is a JobManager as those who call it know it.
type Endpoint struct {
	Address string
	Token   Token
	// forced is set by https://, for a port that is forwarded from loopback.
	forced bool
}

// NewEndpoint takes HOST:PORT, or a URL with no path.
func NewEndpoint(address string, token Token) (Endpoint, error) {
	rest, forced := strings.CutPrefix(strings.TrimSuffix(strings.TrimSpace(address), "/"), "https://")
	rest = strings.TrimPrefix(rest, "http://")
	_, port, err := net.SplitHostPort(rest)
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || strings.ContainsAny(rest, "/@ ") {
		return Endpoint{}, fmt.Errorf("--jobmanager must be HOST:PORT, as in %s, several of those with commas, or yarn://APPLICATION_ID, not %q", DefaultAddress, address)
	}
	return Endpoint{rest, token, forced}, nil
}

// Dial connects, offering some application protocols if it takes TLS.
func (e Endpoint) Dial(ctx context.Context, protocols ...string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", e.Address)
	if err != nil {
		return nil, err
	}
	return e.Token.Secure(ctx, conn, e.forced, protocols...)
}

// URL connects, to see whether a browser would need TLS.
func (e Endpoint) URL(ctx context.Context) (string, error) {
	conn, err := e.Dial(ctx)
	if err != nil {
		return "", err
	}
	_, secured := conn.(*tls.Conn)
	return urlOf(e.Address, secured), conn.Close()
}
